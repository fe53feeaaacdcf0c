from functools import cache
from importlib import import_module

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coterie import InputError, algorithms
from coterie.runtime.work import shrink_thresholds
from tests.support import karate, small_graphs

OPTIMA = [
    (karate(), 0.419790),
    (nx.florentine_families_graph(), 0.398750),
    (nx.Graph(nx.les_miserables_graph().edges), 0.560008),
]


@cache
def all_partitions(n_nodes):
    rows = [[0]]
    for _ in range(n_nodes - 1):
        rows = [[*row, label] for row in rows for label in range(max(row) + 2)]
    labels = np.array(rows)
    return labels[:, :, None] == labels[:, None, :]


def highest_sum(matrix):
    return np.tensordot(all_partitions(len(matrix)), matrix).max()


def modularity_matrix(graph, resolution):
    weights = nx.to_numpy_array(graph)
    weights += 0 if graph.is_directed() else np.diag(weights.diagonal())
    shares = weights / weights.sum()
    return shares - resolution * np.outer(shares.sum(axis=1), shares.sum(axis=0))


@pytest.mark.parametrize(("graph", "optimum"), OPTIMA)
def test_known_optima_are_found_and_proven(graph, optimum):
    proven = algorithms.bayan(graph, 0, seed=1)
    assert (proven.optimal, proven.gap) == (True, 0)
    for value in (proven.quality, proven.upper_bound, algorithms.pycombo(graph, random_seed=42).quality):
        assert value == pytest.approx(optimum, abs=1e-6)


@settings(max_examples=60)
@given(small_graphs(weighted=True, loops=True, max_nodes=8, min_edges=3), st.sampled_from([0, 0.5, 1, 2.5]))
def test_bayan_equals_enumeration_even_from_a_bad_start(graph, resolution):
    with pytest.MonkeyPatch.context() as patch:
        module = import_module("coterie.algorithms.modularity.bayan")
        patch.setattr(module, "_search", lambda csr, *_: np.arange(csr.n_nodes))
        found = algorithms.bayan(graph, 0, resolution=resolution)
    assert found.optimal
    assert found.quality == pytest.approx(highest_sum(modularity_matrix(graph, resolution)), abs=1e-5)
    assert found.quality == pytest.approx(
        nx.community.modularity(graph, found, resolution=resolution), abs=1e-6
    )


@pytest.mark.parametrize("position", [0, 2, 5, 34])
def test_bayan_leaves_a_node_with_only_a_loop_alone(position):
    graph = nx.empty_graph([*range(position), "looped"])
    graph.add_edges_from([*karate().edges, ("looped", "looped", {"weight": 20})])
    found = algorithms.bayan(graph, 0, seed=1)
    assert ["looped"] in found.communities
    assert (found.optimal, found.quality) == (True, pytest.approx(0.550396, abs=1e-6))


def test_bayan_branches_where_the_relaxation_is_not_tight():
    found = algorithms.bayan(nx.cycle_graph(10), 0, seed=1)
    assert (found.optimal, found.quality) == (True, pytest.approx(0.36))


def test_bayan_reports_its_gap_when_it_stops_early():
    hurried = algorithms.bayan(karate(), time_allowed=1e-9, seed=1)
    assert hurried.quality < 0.41980 < hurried.upper_bound
    assert hurried.gap == pytest.approx(1 - hurried.quality / hurried.upper_bound)
    assert not hurried.optimal
    assert "Raise time_allowed" in repr(hurried)
    content = algorithms.bayan(karate(), threshold=0.5, seed=1)
    assert 0 < content.gap <= 0.5
    assert not content.notes
    with pytest.raises(InputError, match="up to 3,000 nodes"):
        algorithms.bayan(nx.path_graph(3001))


@given(
    st.booleans().flatmap(
        lambda directed: small_graphs(weighted=True, loops=True, directed=directed, min_edges=2)
    ),
    st.sampled_from([0.5, 1, 2]),
    st.booleans(),
)
def test_after_combo_no_single_move_or_merge_gains(graph, resolution, start_separate):
    found = algorithms.pycombo(graph, modularity_resolution=resolution, start_separate=start_separate, seed=1)
    matrix, members = modularity_matrix(graph, resolution), np.eye(len(found) + 1)[found.labels]
    assert found.quality == pytest.approx(np.trace(members.T @ matrix @ members), abs=1e-6)
    pairs = matrix + matrix.T - 2 * np.diag(matrix.diagonal())
    assert ((pairs @ members).max(axis=1) <= (pairs @ members * members).sum(axis=1) + 1e-6).all()
    assert np.triu(members.T @ pairs @ members, 1).max() <= 1e-6


@pytest.mark.parametrize("seed", range(5))
def test_combo_solves_a_given_matrix(seed):
    matrix = np.triu(np.random.default_rng(seed).normal(size=(8, 8)), 1)
    found = algorithms.pycombo(nx.Graph(matrix + matrix.T), treat_as_modularity=True, seed=1)
    assert found.quality == pytest.approx(highest_sum(matrix))


@pytest.mark.parametrize(("limit", "count"), [(1, 1), (2, 2), (3, 3), (9, 4), (0, 4), (-1, 4)])
def test_combo_keeps_to_the_most_communities(limit, count):
    assert len(algorithms.pycombo(karate(), max_communities=limit, seed=1)) == count


def test_combo_gives_the_same_result_if_it_pauses_often():
    graph = nx.powerlaw_cluster_graph(150, 2, 0.5, seed=1)
    expected = algorithms.pycombo(graph, seed=1).communities
    with shrink_thresholds(500):
        assert algorithms.pycombo(graph, seed=1).communities == expected


def test_combo_balances_components_under_a_limit():
    graph = nx.disjoint_union_all(6 * [nx.complete_graph(4)])
    assert algorithms.pycombo(graph, max_communities=2, seed=1).sizes.tolist() == [12, 12]
    with pytest.raises(InputError, match="start_separate"):
        algorithms.pycombo(graph, max_communities=2, start_separate=True)
