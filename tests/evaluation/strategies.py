"""Random clusterings."""

from hypothesis import strategies as st

from tests.support import small_graphs


def covers(n_nodes):
    """Lists of sets, largest first, that may overlap, repeat and leave nodes out."""
    communities = st.lists(st.sets(st.integers(0, n_nodes - 1), min_size=1), min_size=1, max_size=6)
    return communities.map(lambda cover: sorted(cover, key=len, reverse=True))


def labellings(n_nodes):
    return st.integers(1, n_nodes).flatmap(
        lambda bound: st.lists(st.integers(0, bound - 1), min_size=n_nodes, max_size=n_nodes)
    )


def pairs_of(clusterings, most_nodes):
    return st.integers(1, most_nodes).flatmap(lambda n: st.tuples(clusterings(n), clusterings(n)))


@st.composite
def graphs_with(draw, clusterings, min_edges=0):
    """A graph of any kind, and a clustering of its nodes."""
    kind = {name: draw(st.booleans()) for name in ("directed", "weighted", "loops")}
    graph = draw(small_graphs(**kind, min_edges=min_edges))
    return graph, draw(clusterings(len(graph)))
