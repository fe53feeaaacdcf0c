import json
import threading
import time
from functools import partial

import networkx as nx
import numpy as np
import pytest
import scipy.sparse
from sklearn.neighbors import kneighbors_graph

from coterie import (
    BiNodeClustering,
    FuzzyNodeClustering,
    InputError,
    algorithms,
    benchmark,
    evaluation,
    readwrite,
)
from coterie.ensemble.assessment import assess as assessment
from tests.support import karate, shared_network, with_random_weights


def assessed(graph, method=algorithms.leiden, runs=19, **options):
    return evaluation.assess(graph, method(graph, seed=1), runs=runs, seed=1, **options)


def skewed_random_graph(seed):
    degrees = np.minimum(np.random.default_rng(seed).zipf(2.3, 150) + 1, 20)
    degrees[0] += degrees.sum() % 2
    graph = nx.Graph(nx.configuration_model(degrees.tolist(), seed=seed))
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    return graph


def largest_component(graph):
    return graph.subgraph(max(nx.connected_components(graph), key=len)).copy()


def flows(seed, inside=1, noise=0.0, n_nodes=160):
    """Flows in proportion to the sizes of both ends, and `inside` times that within four groups."""
    rng, truth = np.random.default_rng(seed), np.arange(n_nodes) // (n_nodes // 4)
    sizes = rng.lognormal(0, 1.5, n_nodes)
    matrix = np.outer(sizes, sizes) * np.where(truth[:, None] == truth, inside, 1)
    matrix = np.triu(matrix * rng.lognormal(0, noise, matrix.shape), 1)
    return matrix + matrix.T


def heavy_tailed_weights(seed):
    matrix = np.triu(np.random.default_rng(seed).lognormal(0, 2.5, (60, 60)), 1)
    return matrix + matrix.T


def neighbors(points):
    near = kneighbors_graph(points, 15)
    return near + near.T


def table(seed, inside=0.0):
    """Each of 200 rows picks four of 60 columns, a share `inside` of them from its own of four groups."""
    rng, rows = np.random.default_rng(seed), np.repeat(np.arange(200), 4)
    columns = (
        4 * rng.integers(15, size=800) + np.where(rng.random(800) < inside, rows, rng.permutation(rows)) % 4
    )
    return (scipy.sparse.csr_array((np.ones(800), (rows, columns))) > 0).astype(float)


@pytest.mark.parametrize(
    "draw",
    [
        lambda seed: nx.gnm_random_graph(100, 200, seed=seed),
        skewed_random_graph,
        lambda seed: with_random_weights(nx.gnm_random_graph(100, 200, seed=seed), seed),
        lambda seed: nx.gnm_random_graph(100, 200, seed=seed).to_directed(),
        lambda seed: largest_component(nx.gnm_random_graph(2000, 2000, seed=seed)),
        lambda seed: nx.random_labeled_tree(500, seed=seed),
        heavy_tailed_weights,
    ],
    ids=["even", "skewed", "weighted", "mutual arcs", "largest component", "tree", "heavy tails"],
)
def test_noise_is_seldom_significant(draw):
    verdicts = [assessed(draw(seed), threads=1) for seed in range(10)]
    assert min(each.modularity for each in verdicts) > 0.4
    assert sum(each.significant for each in verdicts) <= 2
    worst = max(verdicts, key=lambda each: each.p_value)
    assert worst.verdict == "chance"
    assert worst.sentence.startswith("Chance: these communities cannot be told from chance")


def test_planted_and_real_groups_are_stable():
    trust = assessed(benchmark.LFR(500, 2, 1, 0.5, seed=1)[0])
    assert (trust.verdict, trust.significant, trust.p_value) == ("stable", True, 1 / 20)
    assert trust.sentence.startswith("Stable: ")
    assert assessed(shared_network("football")).verdict == "stable"


def test_groups_in_flows_between_unequal_nodes_are_told_from_mere_sizes():
    assert assessed(flows(0, inside=5)).verdict == "stable"
    assert assessed(flows(0, noise=0.5, n_nodes=80)).verdict == "chance"


def test_groups_that_are_whole_components_are_stable():
    assert assessed(nx.caveman_graph(6, 8)).verdict == "stable"


@pytest.mark.parametrize(
    "draw",
    [
        lambda: neighbors(np.random.default_rng(0).normal(size=(2000, 20))),
        lambda: nx.powerlaw_cluster_graph(1000, 4, 0.9, seed=1),
        lambda: scipy.sparse.csr_array(table(0) @ table(0).T - np.diag(table(0).sum(axis=1))),
    ],
    ids=["one blob", "triangles", "projection"],
)
def test_a_graph_that_is_not_random_but_has_no_groups_is_unstable(draw):
    trust = assessed(draw())
    assert (trust.significant, trust.verdict) == (True, "unstable")
    assert trust.sentence.startswith("Unstable: ")
    assert "sweep the resolution" in trust.sentence


def test_cuts_through_a_small_flat_cloud_need_a_higher_stability():
    points = np.random.default_rng(3).uniform(size=(300, 2))
    trust = assessed(neighbors(points))
    assert np.average(trust.stability >= 0.75, weights=trust.clustering.sizes) > 0.5
    assert (trust.stable_from, trust.verdict) == (0.9, "unstable")
    assert "continuous cloud" in trust.notes[0]
    assert assessed(nx.planted_partition_graph(4, 20, 0.9, 0.4, seed=1)).stable_from == 0.75


def test_isolated_nodes_are_not_communities():
    graph = nx.ring_of_cliques(6, 10)
    graph.add_nodes_from(range(100, 119))
    trust = assessed(graph)
    assert "6 of 6 communities, with 100% of the members" in trust.sentence
    assert trust.to_frame()["stable"].to_list() == [True] * 6 + [False] * 19
    triangles = nx.powerlaw_cluster_graph(300, 4, 0.9, seed=1)
    triangles.add_nodes_from(range(300, 1000))
    assert assessed(triangles).verdict == "unstable"


def test_a_two_sided_result_is_tested_by_barbers_modularity_on_two_sided_graphs():
    trust = assessed(table(0, inside=0.8), partial(algorithms.bipartite_leiden, resolution=0.8))
    assert (trust.verdict, trust.method_name) == ("stable", "bipartite_leiden")
    assert trust.modularity == pytest.approx(trust.clustering.quality)
    assert sum(assessed(table(seed), algorithms.bipartite_leiden).significant for seed in range(6)) <= 1


@pytest.mark.parametrize("known_to", ["graph", "result"])
def test_sides_are_kept_for_any_method(known_to):
    graph = nx.bipartite.gnmk_random_graph(20, 30, 150, seed=1)
    found = [range(10), range(10, 50)]
    if known_to == "result":
        graph = nx.Graph(list(graph.edges))
        found = BiNodeClustering([range(20)], [range(20, 50)], graph)

    def halves(other):
        assert all(min(edge) < 20 <= max(edge) for edge in other.edges)
        return [range(25), range(25, 50)]

    assert evaluation.assess(graph, found, method=halves, runs=19, threads=1).stability.size == 2


def test_larger_graphs_get_fewer_runs(monkeypatch):
    cliques, noise = nx.ring_of_cliques(6, 6), nx.gnm_random_graph(200, 500, seed=1)
    assert assessed(cliques, runs=None).null_modularities.size == 50
    assert assessed(cliques, runs=None, level=0.01).p_value == 0.01
    monkeypatch.setattr(assessment, "_SMALL_GRAPH_EDGES", 10)
    assert assessed(cliques, runs=None).null_modularities.size == 19
    monkeypatch.setattr(assessment, "_LARGE_GRAPH_EDGES", 10)
    trust = assessed(cliques, runs=None)
    assert (trust.null_modularities.size, trust.verdict) == (8, "stable")
    assert "mean and the spread" in trust.notes[0]
    assert assessed(noise, runs=None).verdict == "chance"
    assert assessed(nx.star_graph(20), runs=None).verdict == "chance"  # All its runs are equal.


def test_p_from_few_runs_is_uniform_under_chance():
    draws = np.random.default_rng(0).normal(size=(4000, 9))
    p_values = np.array([assessment._p_from_spread(row[0], row[1:]) for row in draws])
    assert np.mean(p_values <= 0.05) == pytest.approx(0.05, abs=0.01)


def test_at_most_three_graphs_are_held_at_once_and_other_threads_go_to_the_method():
    workers, granted = set(), set()

    def whole(graph, threads):
        workers.add(threading.get_ident())
        granted.add(threads)
        time.sleep(0.002)
        return [list(graph)]

    evaluation.assess(karate(), [range(34)], method=whole, runs=19, threads=16, executor="threads")
    assert (len(workers), granted) == (3, {5})


def test_an_assessment_that_was_stored_without_a_verdict_gets_one():
    found = algorithms.leiden(nx.ring_of_cliques(2, 5), seed=1)
    # An archive of release 0.2.0 has only these fields.
    stored = evaluation.Assessment(found, "leiden", 0.02, 0.05, 0.4, np.full(50, 0.2), np.full(2, 0.8), 1, [])
    written = stored.to_dict()
    assert (written.pop("version"), written.pop("verdict"), written.pop("stable_from")) == (1, "stable", 0.75)
    assert " ".join(written) == (
        "significant p_value level sentence method_name seed modularity notes null_modularities communities"
    )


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


def test_fuzzy_shares_count_although_the_crisp_communities_are_apart():
    graph = nx.ring_of_cliques(2, 5)
    shares = np.repeat([[0.9, 0.1], [0.2, 0.8]], 5, axis=0)
    allocation = {node: dict(enumerate(row)) for node, row in enumerate(shares)}
    found = FuzzyNodeClustering([range(5), range(5, 10)], allocation, graph)
    expected = np.trace(shares.T @ nx.modularity_matrix(graph) @ shares) / (2 * graph.number_of_edges())
    assert evaluation.assess(graph, found, runs=19, seed=1).modularity == pytest.approx(expected)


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
