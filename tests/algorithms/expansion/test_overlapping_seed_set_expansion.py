import math

import networkx as nx
import pytest

from coterie import as_graph, benchmark, evaluation
from coterie.algorithms import overlapping_seed_set_expansion as expand
from tests.support import as_sets, karate


def two_cliques():
    graph = nx.disjoint_union(nx.complete_graph(30), nx.complete_graph(20))
    graph.add_edges_from([(0, 30), (1, 31)])
    return graph


@pytest.mark.parametrize("options", [{}, {"ninf": True}, {"expansion": "vppr"}, {"maxexpand": math.inf}])
def test_a_seed_gets_its_clique(options):
    assert as_sets(expand(two_cliques(), [5, 40], **options)) == as_sets([range(30), range(30, 50)])


def test_whiskers_join_the_community_that_they_hang_off():
    graph = two_cliques()
    nx.add_path(graph, [45, "a", "b", "c", "d", "b"])
    assert as_sets(expand(graph, [40])) == as_sets([[*range(30, 50), *"abcd"]])
    assert as_sets(expand(graph, [5])) == as_sets([range(30)])


def test_seeds_outside_the_largest_core_get_communities_too():
    graph = nx.disjoint_union(nx.barbell_graph(8, 0), nx.complete_graph(4))
    graph.add_edge(0, "leaf")
    graph.add_node("lone")
    assert as_sets(expand(graph, [12, 17, "lone"])) == as_sets([range(8, 16), range(16, 20), ["lone"]])


def test_repeated_edges_are_ignored_outside_the_core_too():
    graph = nx.MultiGraph(nx.barbell_graph(8, 0))
    graph.add_edges_from(50 * [(7, 8), (7, 0), (8, 12)])
    assert expand(graph, [12]).communities == [list(range(8, 16))]


def test_the_leaders_of_the_karate_club_get_their_factions():
    for leader in (0, 33):
        (members,) = expand(karate(), [leader]).communities
        assert leader in members
        assert nx.conductance(karate(), members) < 0.16


def test_near_duplicates_are_dropped_and_noted():
    found = expand(two_cliques(), [5, 6, 7, 40])
    assert found.n_communities == 2
    assert "2 seeds" in repr(found)


def test_recovers_planted_overlaps_with_and_without_seeds():
    graph, truth = benchmark.LFR(
        6000, 2, 1, 0.1, 20, None, 50, 20, 100, seed=1, overlapping_nodes=600, memberships=2
    )
    seeds = [members[0] for members in truth.communities]
    assert evaluation.f1(expand(graph, seeds), truth).score > 0.8
    found = expand(graph, threads=1)
    assert found.shares_nodes
    assert evaluation.f1(truth, found).score > 0.75
    assert expand(graph, threads=3).communities == found.communities


@pytest.mark.parametrize("size", [3, 20, 150])
def test_cliques_that_stand_alone_come_back_whole(size):
    graph = nx.caveman_graph(3, size)
    assert as_sets(expand(graph)) == as_sets(nx.connected_components(graph))


def test_a_seed_gets_the_same_set_whatever_was_expanded_before_it():
    # The hub's sources, and several walks, outgrow the first patch.
    graph = nx.powerlaw_cluster_graph(9000, 3, 0.5, seed=1)
    graph.add_edges_from((8000, node) for node in range(5000))
    graph, seeds = as_graph(graph), [0, 10, 7000, 8000, 8999]
    options = {"ninf": True, "stopping": "ncut", "delta": 0, "alpha": 0.9}
    alone = {frozenset(expand(graph, [seed], **options).communities[0]) for seed in seeds}
    together = as_sets(expand(graph, seeds, threads=1, **options))
    assert together <= alone
    assert all(any(members <= kept or kept <= members for kept in together) for members in alone)
