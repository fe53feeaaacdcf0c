from collections import Counter

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from coterie import as_graph
from coterie.kernels.rewiring import Rewiring
from tests.support import small_graphs


def rewired(graph, share, seed):
    sources, targets, weights = Rewiring(as_graph(graph)).shuffled(share, seed)
    result = nx.empty_graph(graph, type(graph))
    result.add_weighted_edges_from(zip(sources.tolist(), targets.tolist(), weights.tolist(), strict=True))
    assert result.number_of_edges() == sources.size
    return result


def kept_facts(graph):
    mutual = Counter(tail for tail, head in graph.edges if graph.is_directed() and graph.has_edge(head, tail))
    return (
        dict(graph.degree),
        {node: len(graph[node]) for node in graph},
        mutual,
        sorted(nx.selfloop_edges(graph, data="weight")),
        sorted(weight for *_, weight in graph.edges(data="weight")),
    )


@pytest.mark.parametrize("directed", [False, True])
@given(data=st.data(), share=st.sampled_from([0.2, 1]))
def test_degrees_reciprocity_loops_and_weights_are_kept(directed, data, share):
    graph = data.draw(small_graphs(directed=directed, weighted=True, loops=True))
    assert kept_facts(rewired(graph, share, 1)) == kept_facts(graph)


def test_every_graph_with_the_degrees_is_equally_likely():
    edges = Rewiring(as_graph(nx.cycle_graph(6)))
    drawn = Counter(
        frozenset(map(frozenset, zip(*edges.shuffled(1, seed)[:2], strict=True))) for seed in range(2100)
    )
    assert len(drawn) == 70  # 60 hexagons and 10 pairs of triangles.
    assert chisquare(list(drawn.values())).pvalue > 0.001


@pytest.mark.parametrize("share", [0.1, 1])
def test_the_share_of_edges_that_change(share):
    graph = nx.gnm_random_graph(1000, 2000, seed=1)
    changed = nx.difference(rewired(graph, share, 1), graph).number_of_edges()
    assert changed == pytest.approx(2000 * share, rel=0.03)


@pytest.mark.parametrize("directed", [False, True])
def test_no_pair_repeats_in_a_dense_graph_whose_swaps_mostly_fail(directed):
    graph = nx.gnm_random_graph(46, 1000, seed=1, directed=directed)
    nx.set_edge_attributes(graph, 1, "weight")
    assert kept_facts(rewired(graph, 1, 1)) == kept_facts(graph)
