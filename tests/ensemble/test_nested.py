import json
import statistics

import networkx as nx
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coterie import InputError, algorithms, ensemble, evaluation, readwrite
from tests.ensemble.graphs import check_tree, two_levels
from tests.support import as_sets, small_graphs, with_random_weights


@given(
    st.booleans().flatmap(
        lambda directed: small_graphs(directed=directed, weighted=True, loops=True, max_nodes=30)
    ),
    st.integers(1, 8),
    st.sampled_from([0, 1, 3]),
)
def test_levels_nest_and_leaves_are_connected_and_small(graph, max_size, resolution):
    check_tree(ensemble.hierarchy(graph, max_size, resolution=resolution, seed=1), graph, max_size)


@pytest.mark.parametrize("graph", [nx.complete_graph(100), nx.star_graph(100), nx.empty_graph(3), nx.Graph()])
def test_the_cap_holds_where_no_split_is_natural(graph):
    tree = ensemble.hierarchy(graph, max_size=7, seed=1)
    check_tree(tree, graph, 7)
    assert tree.n_levels <= 2
    assert readwrite.read_community_from_json_string(tree.to_json()).to_frame().equals(tree.to_frame())


def test_both_planted_levels_are_found_and_the_top_is_leiden():
    graph, coarse, fine = two_levels()
    tree = ensemble.hierarchy(graph, max_size=30, seed=1)
    assert [as_sets(level) for level in tree.levels] == [coarse, fine]
    assert tree.levels[0].communities == algorithms.leiden(graph, seed=1).communities


@pytest.mark.parametrize("directed", [False, True])
def test_a_split_is_about_the_best_for_the_communitys_own_subgraph(directed):
    graph = with_random_weights(nx.gnm_random_graph(90, 260, seed=1, directed=directed), 1)
    graph.add_weighted_edges_from((node, node, 2) for node in range(0, 90, 9))
    shortfalls = []
    for seed in range(3):
        top, below, *_ = ensemble.hierarchy(graph, max_size=8, seed=seed).levels
        for parent in (set(members) for members in top.communities if len(members) > 8):
            parts = [set(part) for part in below.communities if part[0] in parent]
            own = nx.community.modularity(graph.subgraph(parent), parts)
            shortfalls.append(algorithms.leiden(graph.subgraph(parent), effort="best", seed=1).quality - own)
    assert len(shortfalls) > 10
    assert statistics.median(shortfalls) < 1e-9
    assert statistics.mean(shortfalls) < 0.005


def test_row_order_threads_and_the_unit_of_weights_do_not_matter():
    edges = list(with_random_weights(nx.powerlaw_cluster_graph(400, 3, 0.5, seed=1), 1).edges(data="weight"))
    other = [(v, u, weight * 2.0**40) for u, v, weight in reversed(edges)]
    first, second = (
        ensemble.hierarchy(each, 10, seed=1, threads=n) for n, each in enumerate((edges, other), 1)
    )
    assert first.to_frame().equals(second.to_frame())


def test_leaves_are_assessed_against_leaves():
    graph = nx.les_miserables_graph()
    trust = evaluation.assess(graph, ensemble.hierarchy(graph, 10, seed=1), runs=19, seed=1)
    assert (trust.method_name, trust.significant) == ("hierarchy", True)


def test_leaves_under_a_soft_cap_are_assessed_against_their_like():
    graph = nx.ring_of_cliques(6, 12)
    tree = ensemble.hierarchy(graph, 5, soft=True, seed=1)
    assert evaluation.assess(graph, tree, runs=19, seed=1).stability.min() > 0.9


def test_json_keeps_everything_and_a_broken_tree_is_refused():
    tree = ensemble.hierarchy(nx.grid_2d_graph(8, 8), max_size=4, seed=1)
    loaded = readwrite.read_community_from_json_string(tree.to_json())
    assert loaded.to_json() == tree.to_json()
    assert [level.communities for level in loaded.levels] == [level.communities for level in tree.levels]
    assert loaded.to_frame().filter(pl.col("level") == 0)["parent"].is_null().all()
    document = json.loads(tree.to_json())
    document["paths"][0][0] = document["paths"][1][-1]
    with pytest.raises(InputError, match="not a tree"):
        readwrite.read_community_from_json_string(json.dumps(document))


def test_a_hierarchy_is_scored_on_its_own_graph():
    graph = nx.karate_club_graph()
    tree = ensemble.hierarchy(graph, seed=1)
    score = evaluation.newman_girvan_modularity(None, tree).score
    assert score == pytest.approx(nx.community.modularity(graph, tree.communities))
    with pytest.raises(InputError, match="graph first"):
        evaluation.conductance(tree, graph)
