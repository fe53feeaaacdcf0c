from itertools import cycle

import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from coterie import InputError, algorithms, benchmark, ensemble, readwrite
from tests.support import as_sets, karate, shared_network


@pytest.mark.parametrize(("method", "mixing"), [("leiden", 0.6), ("label_propagation", 0.45)])
def test_it_is_steadier_and_truer_than_single_runs(method, mixing):
    graph, truth = benchmark.LFR(1000, 2, 1, mixing, seed=1)
    singles = [getattr(algorithms, method)(graph, seed=seed).labels for seed in range(6)]
    first, second = (ensemble.consensus(graph, method, seed=seed).labels for seed in (1, 2))
    assert adjusted_rand_score(first, second) > np.mean(list(map(adjusted_rand_score, singles, singles[1:])))
    assert adjusted_rand_score(first, truth.labels) > np.mean(
        [adjusted_rand_score(each, truth.labels) for each in singles]
    )


def test_it_stays_at_the_scale_of_the_runs():
    graph = shared_network("cora")
    agreed = ensemble.consensus(graph, "infomap", runs=6, seed=1)
    assert adjusted_rand_score(agreed.labels, algorithms.infomap(graph, seed=1).labels) > 0.7


def test_confidence_is_the_mean_of_the_co_association_matrix():
    graph, seen = karate(), []

    def method(graph, seed):
        seen.append(algorithms.louvain(graph, resolution=3, seed=seed).labels)
        return seen[-1]

    agreed = ensemble.consensus(graph, method, runs=10, seed=1, threads=1)
    together = np.mean([labels[:, None] == labels for labels in seen[:10]], axis=0)
    fellows = (agreed.labels[:, None] == agreed.labels) & ~np.eye(34, dtype=bool)
    alone = np.mean([np.bincount(labels)[labels] == 1 for labels in seen[:10]], axis=0)
    expected = [together[node][row].mean() if row.any() else alone[node] for node, row in enumerate(fellows)]
    assert min(expected) < 0.9
    np.testing.assert_allclose(agreed.to_frame()["confidence"], expected)


def test_a_node_that_most_runs_leave_out_stays_out():
    answers = cycle([[[0, 1], [2, 3]], [[0, 1], [2, 3]], [[0, 1], [2, 3, 4]]])
    agreed = ensemble.consensus(nx.path_graph(5), lambda graph: next(answers), runs=3, seed=1, threads=1)
    assert agreed.to_frame().rows() == [(0, 0, 1), (1, 0, 1), (2, 1, 1), (3, 1, 1)]


def test_demands_hold():
    graph = nx.gnm_random_graph(100, 400, seed=1)
    agreed = ensemble.consensus(graph, runs=5, n_communities=4, max_size=30, seed=1)
    assert (agreed.n_communities, agreed.sizes.max() <= 30) == (4, True)


def test_it_repeats_at_any_thread_count_and_through_json():
    graph = nx.gnm_random_graph(200, 600, seed=1, directed=True)
    first, second = (ensemble.consensus(graph, algorithms.leiden, 6, seed=1, threads=n) for n in (1, 3))
    assert readwrite.read_community_from_json_string(first.to_json()).to_frame().equals(second.to_frame())
    assert first.graph is graph


def test_edge_cases():
    assert ensemble.consensus(nx.Graph(), seed=1).communities == []
    assert as_sets(ensemble.consensus([(0, 1, 1), (1, 2, -1)], "cpm", seed=1)) == as_sets([[0, 1], [2]])
    assert "no random choices" in ensemble.consensus(karate(), "greedy_modularity", 2).notes[0]
    with pytest.raises(InputError, match="overlap"):
        ensemble.consensus(karate(), "slpa")
