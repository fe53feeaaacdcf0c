import tracemalloc

import networkx as nx
import numpy as np
import pytest

from coterie import as_graph, benchmark
from coterie.algorithms import markov_clustering
from tests.algorithms.hierarchies import followers
from tests.support import as_sets, karate, with_random_weights


def dense(graph, expansion=2, inflation=2, loop_value=1, pruning_threshold=0.001, pruning_frequency=1):
    flow = nx.to_numpy_array(graph)
    np.fill_diagonal(flow, flow.max(axis=0) if loop_value is None else loop_value)
    flow += np.diag(~flow.any(axis=0))
    flow /= flow.sum(axis=0)
    for done in range(1, 101):
        before, flow = flow, np.linalg.matrix_power(flow, expansion) ** inflation
        flow /= flow.sum(axis=0)
        if done % pruning_frequency == 0:
            flow[(flow < pruning_threshold) & (flow < flow.max(axis=0))] = 0
        if np.abs(flow - before).max() < 1e-9:
            break
    clusters, taken = [], set()
    for attractor in np.flatnonzero(flow.diagonal() > 1e-6):
        if members := set(np.flatnonzero(flow[attractor] > 1e-6).tolist()) - taken:
            clusters.append(members)
            taken |= members
    return as_sets(clusters)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"inflation": 1.5},
        {"inflation": 4, "expansion": 3},
        {"loop_value": 3},
        {"loop_value": None},
        {"pruning_threshold": 0},
        {"pruning_threshold": 0.05, "pruning_frequency": 2},
    ],
    ids=str,
)
@pytest.mark.parametrize("seed", range(3))
def test_equals_a_dense_version(options, seed):
    plain = nx.powerlaw_cluster_graph(120, 3, 0.5, seed=seed)
    for graph in (plain, with_random_weights(plain, seed), followers(seed, 60, 1 + seed)):
        found = markov_clustering(graph, **options)
        assert found.converged
        assert as_sets(found) == dense(graph, **options)


def test_karate_club_splits_as_with_the_mcl_program():
    assert markov_clustering(karate()).communities[1] == [0, 1, 3, 4, 5, 6, 7, 10, 11, 12, 13, 16, 17, 19, 21]


def test_a_node_drawn_equally_to_two_clusters_joins_the_first():
    assert markov_clustering(nx.path_graph(5)).communities == [[0, 1, 2], [3, 4]]


def test_a_large_sparse_graph_breaks_ties_by_its_own_order():
    paths = np.random.default_rng(1).permutation(40_000).reshape(-1, 5)
    found = markov_clustering(np.column_stack((paths[:, :-1].ravel(), paths[:, 1:].ravel())).tolist())
    paths = np.where(paths[:, [1]] < paths[:, [3]], paths, paths[:, ::-1])
    assert as_sets(found) == as_sets(paths[:, :3].tolist() + paths[:, 3:].tolist())


def test_memory_follows_the_edges():
    graph = as_graph(nx.ring_of_cliques(5000, 5))
    markov_clustering(karate())
    tracemalloc.start()
    found = markov_clustering(graph, threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert as_sets(found) == as_sets(range(at, at + 5) for at in range(0, 25_000, 5))
    assert peak < 20e6


def test_threads_do_not_matter_where_the_work_is_split():
    graph, _ = benchmark.LFR(3000, 2, 1, 0.4, seed=1)
    assert markov_clustering(graph, threads=1).communities == markov_clustering(graph, threads=3).communities


def test_too_few_rounds_and_heavy_loops_are_noted():
    assert "raise iterations" in repr(markov_clustering(karate(), iterations=2))
    light = [(*edge, 1e-6) for edge in karate().edges]
    assert "loop_value=None" in repr(markov_clustering(light))
    assert markov_clustering(light, loop_value=None).communities == markov_clustering(karate()).communities


def test_heavy_loops_are_noted_without_weights_too():
    assert "loop_value=None" in repr(markov_clustering(karate(), loop_value=50))


def test_flow_that_settles_after_the_last_check_has_converged():
    found = markov_clustering(karate(), iterations=50, convergence_check_frequency=60)
    assert (found.converged, found.notes) == (True, [])
