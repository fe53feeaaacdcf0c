from collections import Counter
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import normalized_mutual_info_score

from coterie import InputError
from coterie.algorithms import async_fluid
from coterie.benchmark import LFR
from tests.support import as_sets, karate, small_graphs


@given(small_graphs(loops=True, max_nodes=25), st.data())
def test_gives_exactly_k_communities(graph, data):
    k = data.draw(st.integers(1, len(graph)))
    found = async_fluid(graph, k, seed=1)
    assert (found.n_communities, found.node_coverage) == (k, 1)


@pytest.mark.parametrize("k", [2, 5, 30])
@pytest.mark.parametrize("seed", range(4))
def test_ends_at_a_fixed_point_of_the_rule(k, seed):
    graph = nx.powerlaw_cluster_graph(200, 3, 0.5, seed=seed)
    found = async_fluid(graph, k, seed=seed)
    assert found.converged
    sizes = Counter(found.labels.tolist())
    for node in graph:
        votes = Counter(found.labels[[node, *graph[node]]].tolist())
        densities = {label: Fraction(count, sizes[label]) for label, count in votes.items()}
        assert densities[found.labels[node]] == max(densities.values())


def test_agrees_with_planted_communities_as_networkx_does():
    graph, truth = LFR(400, 2, 1, 0.3, seed=1)
    network, k = graph.to_networkx(), truth.n_communities
    ours, theirs = [], []
    for seed in range(10):
        ours.append(normalized_mutual_info_score(truth.labels, async_fluid(graph, k, seed=seed).labels))
        found = nx.community.asyn_fluidc(network, k, seed=seed)
        homes = {node: label for label, members in enumerate(found) for node in members}
        theirs.append(normalized_mutual_info_score(truth.labels, [homes[node] for node in range(400)]))
    assert np.mean(ours) == pytest.approx(np.mean(theirs), abs=0.03)


def test_each_sizeable_component_gets_a_fluid():
    graph = nx.disjoint_union_all([karate(), nx.complete_graph(5), nx.path_graph(3)])
    assert as_sets(async_fluid(graph, 3, seed=1)) == as_sets(nx.connected_components(graph))


def test_isolated_nodes_use_up_no_fluid():
    graph = nx.disjoint_union(karate(), nx.empty_graph(5))
    found = async_fluid(graph, 3, seed=1)
    assert all(min(community) < 34 for community in found.communities)
    assert "5 components without a fluid" in found.notes[0]


def test_nodes_out_of_reach_of_the_sweeps_join_the_nearest_fluid():
    found = async_fluid(nx.path_graph(3000), 3, seed=1)
    assert not found.converged
    assert found.n_communities == 3
    assert np.count_nonzero(np.diff(found.labels)) == 2


def test_more_fluids_than_nodes_are_refused():
    with pytest.raises(InputError, match="k=35 groups from 34 nodes"):
        async_fluid(karate(), 35)


def test_parallel_edges_add_up_but_never_empty_a_fluid():
    graph = nx.MultiGraph([(0, 1), (2, 3)] + 5 * [(1, 2), (3, 0)])
    results = [async_fluid(graph, 2, seed=seed) for seed in range(20)]
    assert all(found.n_communities == 2 for found in results)
    assert as_sets([[1, 2], [0, 3]]) in map(as_sets, results)
    assert as_sets([[0, 1], [2, 3]]) not in map(as_sets, results)
