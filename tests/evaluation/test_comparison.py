import math
from collections import Counter
from itertools import product

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.stats import chisquare
from sklearn import metrics

from coterie import InputError, NodeClustering, as_clustering, evaluation
from coterie.evaluation.comparison import covers as cover_scores
from coterie.evaluation.comparison import sampling
from tests.evaluation import naive
from tests.evaluation.strategies import covers, labellings, pairs_of

ASYMMETRIC = {"f1", "nf1", "geometric_accuracy"}
UNBOUNDED = {"mi", "rmi", "variation_of_information", "southwood_index", "overlap_quality"}
MAY_BE_NEGATIVE = {"adjusted_mutual_information", "adjusted_rand_index", "omega", "rmi"}


def near(expected):
    return pytest.approx(expected, abs=1e-9)


def random_labels(n_nodes, n_communities, seed):
    rng = np.random.default_rng(seed)
    labels = (n_communities * rng.random(n_nodes) ** 3).astype(int)
    return labels.tolist(), np.where(rng.random(n_nodes) < 0.3, labels, rng.permutation(labels)).tolist()


@given(pairs_of(labellings, 30))
@example(random_labels(3000, 60, 0))
@example(random_labels(3000, 700, 1))
@example(random_labels(200_000, 2, 2))
def test_partition_scores_are_those_of_the_peers(pair):
    report = evaluation.compare(*pair)
    assert report["nmi"] == near(metrics.normalized_mutual_info_score(*pair))
    assert report["ari"] == report["omega"] == near(metrics.adjusted_rand_score(*pair))
    assert report["rand"] == near(metrics.rand_score(*pair))
    assert report["fmi"] == near(metrics.fowlkes_mallows_score(*pair))
    assert report["mi"] == near(metrics.mutual_info_score(*pair) / math.log(2))
    assert report["vi"] == near(igraph.compare_communities(*pair, "vi") / math.log(2))
    if len(set(pair[0])) < len(pair[0]):  # Between two sets of singletons it is 0/0.
        assert report["ami"] == near(metrics.adjusted_mutual_info_score(*pair))
    table = metrics.cluster.contingency_matrix(*pair)
    matched = table[linear_sum_assignment(table, maximize=True)].sum()
    assert report["classification_error"] == near(1 - matched / table.sum())


@given(pairs_of(covers, 12) | pairs_of(covers, 60))
@example(([set(range(80)), {95}], [set(range(80, 95)), {97}, {0, 99, 98, 96}]))
def test_cover_scores_follow_their_definitions(pair):
    report = evaluation.compare(*pair)
    assert report["omega"] == near(naive.omega(*pair))
    assert (report["onmi_lfk"], report["onmi_mgh"]) == near(naive.overlapping_nmis(*pair))
    assert report["f1"] == near(naive.f1(*pair))


@given(pairs_of(covers, 12), st.sampled_from([0.1, 0.9, 0.999]))
def test_ecs_follows_its_definition(pair, alpha):
    nodes = set(naive.universe(*pair))
    first, second = (cover + [{node} for node in nodes.difference(*cover)] for cover in pair)
    assert evaluation.ecs(first, second, alpha).score == near(naive.ecs(first, second, alpha))


def test_work_cut_into_pieces_gives_the_same_scores(monkeypatch, shrink):
    rng = np.random.default_rng(0)
    pair = [[set(range(40))] + [set(rng.choice(40, 12).tolist()) for _ in range(9)] for _ in range(2)]
    whole = evaluation.compare(*pair).scores
    shrink(20)
    monkeypatch.setattr(cover_scores, "_CELLS_AT_ONCE", 7)
    assert evaluation.compare(*pair).scores == near(whole)
    assert "ecs" in whole


@given(pairs_of(labellings, 20) | pairs_of(covers, 12))
def test_symmetry_bounds_and_relabelling(pair):
    first, second = map(as_clustering, pair)
    scores, swapped = evaluation.compare(first, second).scores, evaluation.compare(second, first).scores
    for name, score in scores.items():
        assert name in ASYMMETRIC or swapped[name] == near(score), name
        assert name in UNBOUNDED or score <= 1, name
        assert score >= (-math.inf if name in MAY_BE_NEGATIVE else 0), name
    renamed = (
        [[(node, "x") if node % 2 else str(-node) for node in members] for members in each.communities]
        for each in (first, second)
    )
    assert evaluation.compare(*renamed).scores == near(scores)


@given(labellings(9) | covers(9))
@example([{1, 2, 3, 4}, {3, 4, 5, 6}])
@example([0])
def test_a_clustering_matches_itself_exactly(given):
    found = as_clustering(given)
    report = evaluation.compare(found, found.communities[::-1])
    for name in ("nmi", "ami", "ari", "rand", "onmi_lfk", "onmi_mgh", "omega", "f1", "nf1"):
        assert name not in report or report[name] == 1, name
    assert report["ecs"] == near(1)
    assert found.shares_nodes or report["vi"] == report["classification_error"] == 0


def test_bare_labels_follow_the_order_of_the_other_clusterings_graph():
    found = NodeClustering([["d", "a"], ["c", "b"]], nx.path_graph("dacb"))
    assert found.adjusted_rand_index([0, 0, 1, 1]).score == 1
    assert evaluation.adjusted_rand_index(np.array([0, 1, 1, 0]), found).score == -0.5


@pytest.mark.parametrize(
    ("second", "reason"),
    [
        ([[0, 1], [1, 2]], "overlap; use overlapping_normalized"),
        ([[0, 1]], "same nodes.*partial=True"),
        ([["0", "1"], ["2"]], "no node in common"),
        ([], "no communities"),
    ],
)
def test_what_has_no_nmi_is_refused(second, reason):
    with pytest.raises(InputError, match=reason):
        evaluation.normalized_mutual_information([[0, 1], [2]], second)


def partition_of(labels):
    return tuple(labels.index(label) for label in labels)


@pytest.mark.parametrize(
    ("model", "fits"),
    [
        ("perm", lambda sizes: sizes == [2, 3]),
        ("num", lambda sizes: len(sizes) == 2),
        ("all", lambda sizes: True),
    ],
)
def test_random_partitions_are_uniform_over_their_kind(model, fits):
    rng = np.random.default_rng(0)
    drawn = Counter(
        partition_of(sampling._MODELS[model](np.array([3, 2]), rng).tolist()) for _ in range(1500)
    )
    every = map(partition_of, product(range(5), repeat=5))
    assert set(drawn) == {each for each in every if fits(sorted(Counter(each).values()))}
    assert chisquare(list(drawn.values())).pvalue > 0.01


def test_sampling_repeats_by_seed_and_keeps_samples():
    pair = random_labels(60, 4, 0)
    samples = evaluation.sample_expected_sim(*pair, "ecs", "num1", 5, True, seed=3).score
    assert len(set(samples)) == 5
    assert evaluation.sample_expected_sim(*pair, "ecs", "num1", 5, seed=3).score == near(np.mean(samples))
    with pytest.raises(InputError, match="no comparison measure 'conductance'"):
        evaluation.sample_expected_sim(*pair, "conductance")


def test_a_giant_community_beside_small_ones():
    small = [[node, node + 1, node + 2] for node in range(0, 88, 2)]
    first, second = [list(range(80)), *small, [89]], [list(range(10, 90)), *small[::3], list(range(12))]
    assert evaluation.omega(first, second).score == near(naive.omega(first, second))


def test_covers_of_many_islands_take_linear_time():
    first, second = [[0, 1, 2], [2, 3], [4], [5, 6], [6]], [[0, 1], [1, 2, 3], [4, 5], [6]]
    copies = [
        [[node + shift for node in members] for shift in range(0, 70_000, 7) for members in cover]
        for cover in (first, second)
    ]
    assert evaluation.compare(*copies)["ecs"] == near(naive.ecs(first, second, 0.9))


def test_ecs_is_not_quadratic_in_lone_nodes_inside_large_communities():
    def covers_of(n_nodes):
        alone = [{node} for node in range(n_nodes)]
        return [set(range(n_nodes // 2 + 1)), set(range(n_nodes // 2, n_nodes)), *alone], alone

    assert evaluation.ecs(*covers_of(20)).score == near(naive.ecs(*covers_of(20), 0.9))
    assert "ecs" in evaluation.compare(*covers_of(40_000))
