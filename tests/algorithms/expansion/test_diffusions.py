import networkx as nx
import numpy as np
import pytest
from scipy.linalg import expm

import coterie
from coterie import InputError
from coterie.algorithms import clauset, hk_sweep, l1_ppr
from coterie.algorithms.expansion.diffusions import diffuse_heat
from coterie.kernels.walks.push import push_pagerank
from tests.support import karate, with_random_weights

GRAPHS = [
    karate(),
    with_random_weights(karate(), 1),
    with_random_weights(nx.powerlaw_cluster_graph(90, 2, 0.8, seed=1), 2),
]


def exact(graph, seeds):
    """Return personalized PageRank and the heat kernel at their defaults."""
    matrix, identity = nx.to_numpy_array(graph), np.eye(len(graph))
    walk, start = matrix / matrix.sum(axis=0), identity[seeds].mean(axis=0)
    return {
        l1_ppr: 0.15 * np.linalg.solve(identity - 0.85 * walk, start),
        hk_sweep: expm(5 * (walk - identity)) @ start,
    }


@pytest.mark.parametrize("seeds", [[0], [5, 16, 33]])
@pytest.mark.parametrize("graph", GRAPHS)
def test_the_diffusions_miss_the_exact_vectors_by_at_most_epsilon(graph, seeds):
    given, starts, degrees = coterie.as_graph(graph), np.array(seeds, np.uint32), np.array(graph.degree)[:, 1]
    found = {
        l1_ppr: push_pagerank(given.csr, starts, 0.85, 1e-4)[:2],
        hk_sweep: diffuse_heat(given, starts, 5, 25, 1e-4),
    }
    for method, vector in exact(graph, seeds).items():
        missing = vector - np.bincount(*found[method], len(graph))
        assert missing.min() > -1e-9
        assert (missing <= 1e-4 * degrees).all() or (given.weighted and missing.sum() <= 1e-4 * degrees.sum())


@pytest.mark.parametrize("method", [l1_ppr, hk_sweep])
@pytest.mark.parametrize("graph", GRAPHS[1:])
def test_the_community_is_the_best_prefix_of_the_exact_vector(graph, method):
    scores = exact(graph, [8])[method] / np.array(graph.degree(weight="weight"))[:, 1]
    order = sorted(graph, key=lambda node: (node != 8, -scores[node]))
    best = min(
        (order[:size] for size in range(4, 21)),
        key=lambda nodes: nx.conductance(graph, nodes, weight="weight"),
    )
    found = method(graph, [8], 4, 20, epsilon=1e-9)
    assert found.communities == [sorted(best)]
    assert found.conductance == pytest.approx(nx.conductance(graph, best, weight="weight"))


@pytest.mark.parametrize("method", [l1_ppr, hk_sweep])
def test_karate_gives_the_community_of_cdlib(method):
    found = method(karate(), [0])
    assert found.communities == [[*range(8), 10, 11, 12, 13, 16, 17, 19, 21]]
    assert found.conductance == pytest.approx(0.131579, abs=1e-6)


@pytest.mark.parametrize("method", [l1_ppr, hk_sweep])
@pytest.mark.parametrize("weight", [50, 1e12])
def test_a_loop_does_not_push_a_node_out_of_its_clique(method, weight):
    graph = nx.ring_of_cliques(9, 8)
    graph.add_edge(12, 12, weight=weight)
    assert method(graph, [10], max_comm_size=12).communities == [list(range(8, 16))]


@pytest.mark.parametrize("method", [l1_ppr, hk_sweep, clauset])
def test_a_small_component_is_not_padded(method):
    found = method(nx.disjoint_union(nx.path_graph(2), karate()), [0])
    assert found.communities == [[0, 1]]
    assert "only 2 nodes" in found.notes[0]


@pytest.mark.parametrize("method", [l1_ppr, hk_sweep, clauset])
def test_sizes_that_cannot_be_met_are_refused(method):
    with pytest.raises(InputError, match=r"max_comm_size is 3.*number of seeds \(4\)"):
        method(karate(), [0, 1, 2, 3], max_comm_size=3)


@pytest.mark.parametrize("method", [l1_ppr, hk_sweep])
def test_a_hub_and_thousands_of_seeds_spread_their_mass(method):
    star = coterie.as_graph(nx.star_graph(20_000))
    assert method(star, [0]).sizes[0] >= 3
    assert method(star, list(range(1, 5001)), 5001, 6000).communities[0][:5001] == list(range(5001))
