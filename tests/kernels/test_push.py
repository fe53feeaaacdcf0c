import networkx as nx
import numpy as np
import pytest

from coterie import as_graph
from coterie.kernels.push import PushPageRank


def ranks_of(walk, tolerance, n_nodes):
    nodes, ranks, _ = walk.refine(tolerance)
    return np.bincount(nodes, ranks, n_nodes)


@pytest.mark.parametrize("alpha", [0.5, 0.85, 0.99])
def test_ranks_fall_short_of_a_linear_solve_by_the_tolerance_at_most(alpha):
    graph = nx.powerlaw_cluster_graph(300, 3, 0.3, seed=1)
    adjacency, sources = nx.to_numpy_array(graph), np.array([3, 50, 299], np.uint32)
    degrees, restart = adjacency.sum(axis=0), np.bincount(sources) / 3
    exact = np.linalg.solve(np.eye(300) - alpha * adjacency / degrees, (1 - alpha) * restart)
    walk = PushPageRank(as_graph(graph).csr, sources, alpha)
    for tolerance in (1e-2, 1e-4, 1e-8):
        shortfall = exact - ranks_of(walk, tolerance, 300)
        assert (shortfall > -1e-14).all()
        assert (shortfall <= tolerance * degrees).all()


def test_a_walk_that_outgrows_its_room_loses_nothing():
    graph = nx.barabasi_albert_graph(20_000, 3, seed=1)
    exact = nx.pagerank(graph, 0.5, {0: 1}, tol=1e-16)
    ranks = ranks_of(PushPageRank(as_graph(graph).csr, np.zeros(1, np.uint32), 0.5), 1e-11, 20_000)
    np.testing.assert_allclose(ranks, [exact[node] for node in graph], atol=1e-8)


def test_an_isolated_source_keeps_its_share():
    graph = as_graph(nx.Graph({0: [], 1: [2]}))
    ranks = ranks_of(PushPageRank(graph.csr, np.arange(2, dtype=np.uint32), 0.5), 1e-12, 3)
    np.testing.assert_allclose(ranks, [1 / 2, 1 / 3, 1 / 6])
