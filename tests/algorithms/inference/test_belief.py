import networkx as nx
import numpy as np
import pytest

from coterie import algorithms
from tests.support import as_sets, karate


def naive_marginals(graph, q, start):
    """Iterate the equations of the paper, with a dictionary of messages."""
    degrees = np.array([degree for _, degree in graph.degree])
    beta = np.log(1 + q / (np.sqrt(degrees.mean()) - 1))
    marginals = 0.9 * np.eye(q)[start] + 0.1 / q
    messages = {(u, v): marginals[u].copy() for u in graph for v in graph[u]}
    for node in 60 * list(graph):
        factors = {other: 1 + np.expm1(beta) * messages[other, node] for other in graph[node]}
        field = np.exp(-beta * degrees[node] * (degrees @ marginals) / degrees.sum())
        product = field * np.prod(list(factors.values()), axis=0)
        marginals[node] = product / product.sum()
        messages |= {(node, other): product / own / (product / own).sum() for other, own in factors.items()}
    return marginals


def test_karate_has_two_groups_with_the_marginals_of_the_paper():
    found = algorithms.belief(karate(), eps=1e-6, seed=1)
    assert found.sizes.tolist() == [18, 16]
    assert found.quality == pytest.approx(0.371466, abs=1e-6)
    np.testing.assert_allclose(
        found.confidence, naive_marginals(karate(), 2, found.labels).max(axis=1), atol=1e-4
    )


def test_the_number_of_groups_is_found_or_its_limit_is_noted():
    graph = nx.planted_partition_graph(4, 50, 0.25, 0.02, seed=1)
    found = algorithms.belief(graph, seed=1)
    assert (as_sets(found), found.notes) == (as_sets(graph.graph["partition"]), [])
    assert "q_max=2" in repr(algorithms.belief(graph, q_max=2, seed=1))


def test_a_random_graph_stays_whole():
    assert len(algorithms.belief(nx.random_regular_graph(4, 2000, seed=1), seed=1)) == 1


@pytest.mark.parametrize("piece", [nx.path_graph(2), nx.path_graph(4), nx.complete_graph(5)])
def test_components_are_not_joined(piece):
    graph = nx.disjoint_union_all(10 * [piece])
    found = algorithms.belief(graph, seed=1)
    assert as_sets(found) == as_sets(nx.connected_components(graph))
    assert found.quality == pytest.approx(0.9)


def test_small_components_stay_whole_beside_a_divided_one():
    graph = nx.disjoint_union_all([nx.barbell_graph(20, 0), *3 * [nx.path_graph(3)], nx.empty_graph(1)])
    assert algorithms.belief(graph, seed=1).sizes.tolist() == [20, 20, 3, 3, 3, 1]


def test_a_hub_does_not_overflow():
    graph = nx.barbell_graph(30, 0)
    graph.add_edges_from((0, leaf) for leaf in range(60, 3000))
    assert np.isfinite(algorithms.belief(graph, reruns_if_not_conv=0, seed=1).confidence).all()
