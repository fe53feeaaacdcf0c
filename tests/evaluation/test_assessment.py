import json
from functools import partial

import networkx as nx
import numpy as np
import pytest

from coterie import InputError, algorithms, benchmark, evaluation, readwrite
from tests.support import karate, shared_network, with_random_weights


def assessed(graph, method=algorithms.leiden, runs=19, **options):
    return evaluation.assess(graph, method(graph, seed=1), runs=runs, seed=1, **options)


def skewed_random_graph(seed):
    degrees = np.minimum(np.random.default_rng(seed).zipf(2.3, 150) + 1, 20)
    degrees[0] += degrees.sum() % 2
    graph = nx.Graph(nx.configuration_model(degrees.tolist(), seed=seed))
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    return graph


@pytest.mark.parametrize(
    "draw",
    [
        lambda seed: nx.gnm_random_graph(100, 200, seed=seed),
        skewed_random_graph,
        lambda seed: with_random_weights(nx.gnm_random_graph(100, 200, seed=seed), seed),
        lambda seed: nx.gnm_random_graph(100, 200, seed=seed).to_directed(),
    ],
    ids=["even", "skewed", "weighted", "mutual arcs"],
)
def test_noise_is_seldom_significant(draw):
    verdicts = [assessed(draw(seed), threads=1) for seed in range(8)]
    assert min(each.modularity for each in verdicts) > 0.4
    assert sum(each.significant for each in verdicts) <= 1
    assert "cannot be told from chance" in max(verdicts, key=lambda each: each.p_value).sentence


def test_planted_and_real_structure_is_significant():
    trust = assessed(benchmark.LFR(500, 2, 1, 0.5, seed=1)[0])
    assert (trust.significant, trust.p_value) == (True, 1 / 20)
    assert assessed(shared_network("football")).significant


def test_structure_in_the_weights_alone_is_significant():
    graph = nx.complete_graph(24)
    nx.set_edge_attributes(graph, {(u, v): 10 if u // 8 == v // 8 else 0.1 for u, v in graph.edges}, "emails")
    assert assessed(graph, partial(algorithms.leiden, weight="emails")).significant
    assert not assessed(graph).significant


def test_planted_groups_are_stable_and_those_of_a_random_region_are_not():
    chances = np.full((5, 5), 0.002) + np.diag([0.5, 0.5, 0.5, 0.5, 0.025])
    graph = nx.stochastic_block_model([30, 30, 30, 30, 300], chances, seed=1)
    trust = assessed(graph)
    planted = [np.median(members) < 120 for members in trust.clustering.communities]
    assert sum(planted) == 4 < len(planted)
    assert trust.to_frame()["stable"].to_list() == planted


def test_a_better_search_than_the_reruns_gains_nothing():
    graph = nx.gnm_random_graph(200, 500, seed=1)
    polished = algorithms.leiden(graph, effort="best", seed=1)
    trust = evaluation.assess(graph, polished, method="louvain", runs=19, seed=1)
    assert trust.modularity > trust.null_modularities.max()
    assert not trust.significant
    assert "A new run of louvain" in repr(trust)


def test_the_recorded_method_and_its_settings_are_rerun_also_from_a_file():
    graph = karate()
    found = algorithms.leiden(graph, resolution=2, seed=1)
    trust = evaluation.assess(graph, found, runs=19, seed=1, threads=1)
    assert trust.modularity == pytest.approx(nx.community.modularity(graph, found.communities, resolution=2))
    loaded = readwrite.read_community_from_json_string(found.to_json())
    again = evaluation.assess(graph, loaded, runs=19, seed=1, threads=3)
    assert json.dumps(again.to_dict()) == json.dumps(trust.to_dict())
    assert loaded.graph is None


def test_an_exact_count_survives_copies_that_fall_apart():
    assert assessed(nx.cycle_graph(40), partial(algorithms.leiden, n_communities=2)).stability.size == 2


def test_overlapping_communities_count_by_share():
    graph = nx.ring_of_cliques(5, 6)
    cliques = [list(range(first, first + 6)) for first in range(0, 30, 6)]
    trust = evaluation.assess(graph, cliques + cliques, runs=19, seed=1)
    inside = 75 / 80
    assert trust.modularity == pytest.approx((inside - 5 / 25) / 2)
    assert "stood in" in trust.notes[0]
    assert assessed(graph, partial(algorithms.kclique, k=4)).significant


def test_a_function_of_ones_own_gets_the_kind_of_graph_that_was_passed():
    graph = nx.ring_of_cliques(5, 5)
    mine = nx.community.louvain_communities
    assert evaluation.assess(graph, mine(graph, seed=1), method=mine, runs=19, seed=1, threads=1).significant


@pytest.mark.parametrize(
    ("graph", "communities", "options", "message"),
    [
        (karate(), [[0, 1]], {"runs": 5}, "it takes 19 runs"),
        (karate(), [[0, 1]], {"level": 2}, "level=2"),
        (karate(), [[0, 99]], {}, "99"),
        (karate(), [], {}, "no communities"),
        (karate(), [[0, 1]], {"method": "multiplex_leiden"}, "layers"),
        (nx.empty_graph(2), [[0], [1]], {}, "without edges"),
        ([(0, 1, -1), (1, 2, 1)], [[0], [1, 2]], {}, "negative weight"),
    ],
)
def test_refusals(graph, communities, options, message):
    with pytest.raises(InputError, match=message):
        evaluation.assess(graph, communities, **options)
