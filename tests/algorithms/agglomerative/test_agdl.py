import networkx as nx
import numpy as np
import pytest

from coterie import InputError
from coterie.algorithms import agdl
from tests.algorithms.hierarchies import planted, untied_graph
from tests.support import as_sets


def naive_partitions(graph, kc):
    """Yield the initial clusters, and those after each merge."""
    weights = nx.to_numpy_array(graph)
    heaviest = nx.empty_graph(len(graph))
    heaviest.add_edges_from((node, row.argmax()) for node, row in enumerate(weights) if row.any())

    def affinity(first, second):
        there, back = weights[np.ix_(list(first), list(second))], weights[np.ix_(list(second), list(first))]
        return (there @ back).sum() / len(first) ** 2 + (back @ there).sum() / len(second) ** 2

    def best_of(cluster, others):
        ranked = sorted(others - {cluster}, key=lambda other: -affinity(cluster, other))
        return {other for other in ranked[:kc] if affinity(cluster, other) > 0}

    lists = {cluster: set() for cluster in as_sets(nx.connected_components(heaviest))}
    while True:
        yield set(lists)
        if not any(lists.values()):
            lists = {cluster: best_of(cluster, set(lists)) for cluster in lists}
        pairs = [(cluster, other) for cluster in lists for other in lists[cluster]]
        if not pairs:
            return
        pair = set(max(pairs, key=lambda pair: affinity(*pair)))
        union, inherited = frozenset().union(*pair), set().union(*map(lists.pop, pair))
        lists = {
            cluster: listed - pair | {union} if listed & pair else listed for cluster, listed in lists.items()
        }
        lists[union] = best_of(union, inherited - pair)


def nearest_neighbor_digraph(seed):
    rng = np.random.default_rng(seed)
    points = rng.random((70, 2))
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    ranks = distances.argsort().argsort()
    weights = np.exp(-10 * distances) * rng.uniform(0.9, 1, distances.shape) * ((ranks > 0) & (ranks < 7))
    return nx.DiGraph(weights)


@pytest.mark.parametrize("kc", [1, 3, 1000])
@pytest.mark.parametrize("seed", range(6))
def test_equals_the_naive_version(seed, kc):
    graph = untied_graph(seed, 90) if seed < 3 else nearest_neighbor_digraph(seed)
    dendrogram, partitions = agdl(graph, 1, kc).dendrogram, list(naive_partitions(graph, kc))
    assert len(partitions) > 3
    assert dendrogram.n_trees == len(partitions[-1])
    for expected in partitions:
        assert as_sets(dendrogram.cut(len(expected))) == expected


def test_unweighted_groups_are_found():
    graph, truth = planted()
    assert as_sets(agdl(graph, len(truth))) == truth
    assert as_sets(agdl(nx.ring_of_cliques(6, 5), 6)) == as_sets(np.arange(30).reshape(6, 5).tolist())


def test_a_mesh_is_divided_into_comparable_parts():
    assert len(agdl(nx.grid_2d_graph(30, 30), 6).communities[-1]) > 40


def test_any_number_up_to_the_nodes_is_delivered():
    graph = nx.ring_of_cliques(3, 4)
    assert [agdl(graph, count).n_communities for count in range(1, 13)] == list(range(1, 13))
    with pytest.raises(InputError, match="12 nodes"):
        agdl(graph, 13)


def test_components_stay_apart_and_the_result_says_so():
    found = agdl(nx.disjoint_union_all(3 * [nx.complete_graph(4)]), 2)
    assert found.n_communities == 3
    assert "3 communities, not 2" in repr(found)
