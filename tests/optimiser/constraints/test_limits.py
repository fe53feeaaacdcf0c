import itertools
from collections import Counter

import igraph
import leidenalg
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coterie import InputError, algorithms
from tests.optimiser.test_search import assert_connected, planted
from tests.support import as_sets, karate, small_graphs

METHODS = ["leiden", "louvain", "cpm"]


def partitions_of(n_nodes):
    labelings = [[0]]
    for _ in range(n_nodes - 1):
        labelings = [[*labels, new] for labels in labelings for new in range(max(labels) + 2)]
    return labelings


def meets(labels, n_communities=None, min_size=None, max_size=None, fixed=None):
    sizes = Counter(labels).values()
    return (
        n_communities in (None, len(sizes))
        and (min_size or 1) <= min(sizes) <= max(sizes) <= (max_size or len(labels))
        and all(
            (labels[u] == labels[v]) == (fixed[u] == fixed[v])
            for u, v in itertools.combinations(fixed or (), 2)
        )
    )


@settings(max_examples=300)
@given(
    st.sampled_from(METHODS),
    st.booleans().flatmap(lambda way: small_graphs(directed=way, max_nodes=7)),
    st.data(),
)
def test_demands_are_met_from_any_start_or_refused_only_if_impossible(name, graph, data):
    node, count = st.sampled_from(list(graph)), st.none() | st.integers(1, len(graph))
    demands = data.draw(
        st.fixed_dictionaries(dict.fromkeys(["n_communities", "min_size", "max_size"], count))
    )
    demands["fixed"] = data.draw(st.none() | st.dictionaries(node, st.integers(0, 2), min_size=1, max_size=4))
    start = data.draw(st.none() | st.lists(st.integers(0, 2), min_size=len(graph), max_size=len(graph)))
    refusal = "it was not refused"
    try:
        assert meets(getattr(algorithms, name)(graph, start, seed=0, **demands).labels.tolist(), **demands)
        return
    except InputError as error:
        refusal = str(error)
    if "no edge connects" in refusal:
        assert not nx.is_connected(graph.to_undirected())
    else:
        assert not any(meets(labels, **demands) for labels in partitions_of(len(graph))), refusal


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize(
    "demands",
    [
        {"max_size": 30},
        {"min_size": 700},
        {"min_size": 45, "max_size": 45},
        {"n_communities": 7},
        {"n_communities": 2000, "min_size": 20},
        {"fixed": {0: "a", 1: "a", 2: "b", 3: "c"}, "max_size": 70},
    ],
)
def test_demands_hold_where_threads_propose_moves(name, demands):
    graph = planted(72_000)[0]
    assert meets(getattr(algorithms, name)(graph, seed=0, **demands).labels.tolist(), **demands)


@pytest.mark.parametrize(
    "source",
    [
        karate(),
        nx.ring_of_cliques(9, 4),
        nx.powerlaw_cluster_graph(300, 3, 0.5, seed=1),
        nx.grid_2d_graph(12, 12),
    ],
)
def test_exactly_k_connected_communities_beat_the_greedy_cut(source):
    graph = igraph.Graph.from_networkx(source)
    dendrogram = graph.community_fastgreedy()
    for count in (1, 2, 3, 4, 5, 6, 8, 12, 20, 33):
        found = algorithms.leiden(graph, n_communities=count, seed=0)
        assert found.n_communities == count
        cut, resolution = dendrogram.as_clustering(count).membership, found.method_parameters["resolution"]
        assert found.quality >= graph.modularity(cut, resolution=resolution) - 1e-12
        assert_connected(found)


@pytest.mark.parametrize("max_size", [10, 40])
def test_modularity_under_a_cap_matches_leidenalg(max_size):
    graph = igraph.Graph.from_networkx(nx.powerlaw_cluster_graph(2000, 3, 0.6, seed=1))
    optimiser, theirs = leidenalg.Optimiser(), leidenalg.ModularityVertexPartition(graph)
    optimiser.max_comm_size, optimiser.community_constraint_enforcement = max_size, 10
    optimiser.set_rng_seed(0)
    optimiser.optimise_partition(theirs)
    found = algorithms.leiden(graph, max_size=max_size, seed=0)
    assert found.quality >= 0.995 * theirs.quality()
    assert_connected(found)


def test_a_clique_that_starts_whole_is_cut_to_the_cap():
    found = algorithms.leiden(nx.complete_graph(10), [0] * 10, max_size=4, seed=0)
    assert max(map(len, found.communities)) <= 4


def test_fixed_comes_as_nodes_flags_groups_or_a_mapping():
    start = [0, 1, *range(2, 33), 0]  # The two leaders together, and apart from node 1.
    flags = [node in (0, 1, 33) for node in range(34)]
    for fixed in ([0, 1, 33], np.array([0, 1, 33]), flags, [[0, 33], [1]], {0: "a", 33: "a", 1: "b"}):
        labels = algorithms.leiden(karate(), start, fixed=fixed, seed=0).labels
        assert labels[0] == labels[33] != labels[1]


def test_flags_by_node_are_a_mask_and_not_two_groups():
    start, flags = list(range(34)), {node: node in (0, 1) for node in range(34)}
    expected = algorithms.leiden(karate(), start, fixed=[0, 1], seed=0).communities
    for fixed in (flags, pd.Series(flags)[::-1]):
        assert algorithms.leiden(karate(), start, fixed=fixed, seed=0).communities == expected


def test_small_components_are_pooled_whole_and_noted():
    graph = nx.disjoint_union_all([nx.complete_graph(6), *[nx.path_graph(2)] * 4])
    found = algorithms.leiden(graph, min_size=4, seed=0)
    assert as_sets(found) == as_sets([range(6), range(6, 10), range(10, 14)])
    assert found.notes == ["2 communities are not connected."]


@pytest.mark.parametrize(
    ("demands", "message"),
    [
        ({"n_communities": 35}, "35 groups from 34 nodes"),
        ({"min_size": 18, "max_size": 20}, "cannot be divided"),
        ({"fixed": [0, 1]}, "initial_membership"),
        ({"fixed": [True] * 33, "initial_membership": [0] * 34}, "33 flags for 34 nodes"),
        ({"fixed": {0: 1, "nobody": 1}}, "'nobody' is not in the graph"),
        ({"time_limit": 1}, "effort='best'"),
    ],
)
def test_impossible_demands_say_why(demands, message):
    with pytest.raises(InputError, match=message):
        algorithms.leiden(karate(), **demands)


def test_a_least_size_above_the_graph_is_named_as_the_cause():
    with pytest.raises(InputError, match="min_size=50 is above the graph's 34 nodes"):
        algorithms.leiden(karate(), min_size=50)
