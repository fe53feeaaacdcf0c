import networkx as nx
import numpy as np
import pytest

from coterie import as_graph
from coterie.kernels.walks.sweep_cut import find_best_cut, rank_nodes, sweep
from tests.support import karate, with_random_weights


@pytest.mark.parametrize("graph", [karate(), with_random_weights(karate(), 1)])
def test_conductances_equal_those_of_networkx(graph):
    order, is_inside = np.random.default_rng(1).permutation(34), np.zeros(34, bool)
    found = sweep(as_graph(graph).csr, order, 2 * graph.size("weight"), is_inside)
    assert not is_inside.any()
    expected = [nx.conductance(graph, order[:size].tolist(), weight="weight") for size in range(1, 34)]
    np.testing.assert_allclose(found, [*expected, 0.5])


def test_round_off_decides_neither_a_rank_nor_a_cut():
    scores = np.array([0.3, 0.1 + 0.2, -1e-17, np.inf, 0.0, -0.0, 2])
    assert rank_nodes(np.arange(10, 17), scores).tolist() == [13, 16, 10, 11, 12, 14, 15]
    assert find_best_cut(np.array([1, 0.1 + 0.2, 0.3])) == 1
