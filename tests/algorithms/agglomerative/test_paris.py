import networkx as nx
import numpy as np
import pytest
from hypothesis import given

from coterie import algorithms
from coterie.algorithms.agglomerative import cluster_rows
from tests.support import as_sets, karate, small_graphs, with_random_weights


def assert_every_merge_is_a_nearest_pair(graph):
    """Replay the tree on a dense matrix, which also settles ties."""
    tree, weights = algorithms.paris(graph).dendrogram, nx.to_numpy_array(graph)
    weights += np.diag(weights.diagonal())
    volumes, total = weights.sum(axis=1), weights.sum()
    for (kept, absorbed), height in zip(tree.merges, tree.heights, strict=True):
        np.fill_diagonal(weights, 0)
        firsts, seconds = weights.nonzero()
        nearest = (volumes[firsts] * volumes[seconds] / weights[firsts, seconds]).min() / total
        assert height == pytest.approx(nearest, rel=1e-5)
        assert height == pytest.approx(
            volumes[kept] * volumes[absorbed] / weights[kept, absorbed] / total, rel=1e-5
        )
        weights[kept] += weights[absorbed]
        weights[:, kept] += weights[:, absorbed]
        weights[absorbed] = weights[:, absorbed] = 0
        volumes[kept] += volumes[absorbed]
    assert tree.n_trees == nx.number_connected_components(graph)


@given(small_graphs(weighted=True, loops=True))
def test_the_tree_is_that_of_greedy_merging(graph):
    assert_every_merge_is_a_nearest_pair(graph)


@pytest.mark.parametrize("weighted", [False, True])
def test_hubs_with_heaps_merge_as_greedily(weighted, shrink, monkeypatch):
    rng = np.random.default_rng(1)
    graph = nx.Graph((node, int(hub)) for node in range(4, 300) for hub in rng.zipf(1.6, 2) % 300 - 1)
    made, make = [], cluster_rows.ClusterRows.of
    monkeypatch.setattr(cluster_rows.ClusterRows, "of", lambda *given: made.append(make(*given)) or made[-1])
    shrink(8)
    assert_every_merge_is_a_nearest_pair(with_random_weights(graph, 1) if weighted else graph)
    assert len(made[0].heaps) > 1


def test_known_heights_and_cuts():
    assert algorithms.paris(karate()).dendrogram.heights[0] == pytest.approx(0.051282, abs=1e-6)
    assert algorithms.paris(nx.ring_of_cliques(6, 5)).sizes.tolist() == 6 * [5]
    apart = nx.disjoint_union_all([nx.complete_graph(size) for size in (4, 5, 6)])
    assert as_sets(algorithms.paris(apart)) == as_sets(nx.connected_components(apart))


@pytest.mark.parametrize("count", [1, 3, 20])
def test_a_cut_has_the_count_and_its_modularity(count):
    graph = nx.les_miserables_graph()
    graph.add_edge("Myriel", "Myriel", weight=3)
    found = algorithms.paris(graph, n_communities=count)
    assert len(found) == count
    assert found.quality == pytest.approx(nx.community.modularity(graph, found.communities), abs=1e-6)


def test_a_lopsided_gap_gives_way_to_the_cut_by_modularity():
    graph = nx.relaxed_caveman_graph(12, 8, 0.3, seed=1)
    graph.add_edge(0, 96, weight=1e-4)
    graph.add_edge(96, 97)
    at_gap, found = algorithms.paris(graph, cut="gap"), algorithms.paris(graph)
    assert at_gap.sizes.tolist() == [96, 2]
    assert "cut='modularity'" in repr(at_gap)
    assert found.quality == found.dendrogram.scores.max() > 0.5
    assert found.communities == algorithms.paris(graph, cut="modularity").communities
    assert "cut by modularity instead" in repr(found)
