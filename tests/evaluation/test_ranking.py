import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from coterie import InputError, NodeClustering, evaluation
from coterie.evaluation import ComparisonRanking, FitnessRanking, Ranking
from tests.evaluation.golden import GOLDEN, close_to, clustering_named

KARATE = [clustering_named(f"karate_{name}") for name in ("mod3", "optimum", "club")]


def ranking_of(record):
    if "ranker" not in record:
        table = pd.DataFrame(record["scores"], record["alternatives"], record["criteria"])
        return Ranking(table, record["higher_is_better"])
    found = list(map(clustering_named, record["clusterings"]))
    ranking = FitnessRanking(found[0].graph, found) if "Fit" in record["ranker"] else ComparisonRanking(found)
    for name, scores in zip(record["criteria"], np.transpose(record["scores"]), strict=True):
        ranked, by_alternative = ranking.rank(getattr(evaluation, name))
        assert ranked == name
        assert [by_alternative[each] for each in record["alternatives"]] == close_to(scores)
    return ranking


@pytest.mark.parametrize("record", GOLDEN["rankings"], ids=lambda record: record["name"])
def test_reference_values(record):
    ranking = ranking_of(record)

    def in_order_given(rows):
        assert rows[0].rk == 1
        return [next(row.score for row in rows if row.alg == name) for name in record["alternatives"]]

    rows, nothing = ranking.topsis()
    assert (in_order_given(rows), nothing) == (close_to(record["topsis"]["expected"]), None)
    assert rows[0].score == close_to(max(record["topsis"]["expected"]))
    rows, p_value = ranking.friedman_ranking()
    expected = record["friedman"]["expected"]
    assert (in_order_given(rows), p_value) == (
        close_to(expected["mean_ranks"]),
        close_to(expected["p_value"]),
    )
    assert ranking.to_frame()["mean_rank"].to_list() == [row.score for row in rows]
    expected = record["bonferroni_dunn"]["expected"]
    for test, values in zip(ranking.bonferroni_post_hoc(), expected["comparisons"], strict=True):
        other, *numbers = values.values()
        assert (test.comparison, list(test[1:])) == (f"{expected['control']} vs {other}", close_to(numbers))


@given(
    arrays(
        int, st.tuples(st.integers(3, 6), st.integers(2, 6)), elements=st.integers(0, 4), fill=st.nothing()
    )
)
def test_the_friedman_test_is_that_of_scipy(scores):
    assume(np.ptp(scores, axis=0).any())
    k, n = scores.shape
    chi2 = stats.friedmanchisquare(*scores).statistic
    assume(chi2 < n * (k - 1) - 1e-9)
    expected = stats.f.sf((n - 1) * chi2 / (n * (k - 1) - chi2), k - 1, (k - 1) * (n - 1))
    assert Ranking(pd.DataFrame(scores)).friedman_ranking()[1] == pytest.approx(expected)


def test_the_best_comes_first_whichever_way_a_measure_points():
    ranking = FitnessRanking(KARATE[0].graph, KARATE)
    assert list(ranking.rank(evaluation.conductance)[1]) == ["karate_club", "karate_optimum", "karate_mod3"]
    assert next(iter(ranking.rank("modularity")[1])) == "karate_optimum"
    assert (
        next(iter(ranking.rank(lambda graph, found: graph.size() * found.n_communities, False)[1]))
        == "karate_club"
    )
    pairs = ComparisonRanking(KARATE).rank(evaluation.variation_of_information)[1]
    assert next(iter(pairs)) == "karate_optimum vs karate_club"


def test_settings_and_repeats_of_one_method_stay_apart():
    settings = [{"resolution": 0.5}, {"resolution": 2}, {"resolution": 2}]
    found = [
        NodeClustering(each.communities, None, "rb_pots", own)
        for each, own in zip(KARATE, settings, strict=True)
    ]
    ranking = FitnessRanking(KARATE[0].graph, found)
    assert len(ranking.rank("modularity")[1]) == 3
    assert [row[:3] for row in ranking.topsis()[0]] == [(rk, "rb_pots", settings[rk % 3]) for rk in (1, 2, 3)]


def test_ranking_a_measure_again_does_not_count_it_twice():
    ranking = FitnessRanking(KARATE[0].graph, KARATE)
    for measure in ("conductance", evaluation.conductance):
        ranking.rank(measure)
    with pytest.raises(InputError, match="at least 2"):
        ranking.friedman_ranking()


def test_a_table_of_methods_by_graphs_takes_the_direction_of_its_measure():
    table = pl.DataFrame({"method": ["a", "b"], "karate": [2.0, 1.0], "football": [3, 0]})
    assert Ranking(table, "vi").to_frame().rows() == [("b", 1, 1), ("a", 2, 0)]
    assert Ranking(table).to_frame().rows() == [("a", 1, 1), ("b", 2, 0)]
    assert Ranking(table, {"karate": False}).to_frame()["mean_rank"].to_list() == [1.5, 1.5]


def test_equal_alternatives_tie():
    ranking = Ranking({name: {"x": 0, "y": 1e300} for name in "ab"})
    assert ranking.topsis()[0] == [(1, "a", None, 0.5), (1, "b", None, 0.5)]
    assert ranking.friedman_ranking()[1] == 1


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (({"a": {"x": 1}, "b": {}},), "b has the score None on x"),
        (({"a": {"x": float("nan")}},), "a has the score nan on x"),
        (([[1, 2]],), "Give a table"),
        ((pl.DataFrame({"x": [1], "y": [2]}),), "first column"),
        (({"a": {"x": 1}}, [True, False]), "each of the 1 criteria"),
        (({"a": {"x": 1}}, {"y": True}), "no criterion 'y'"),
    ],
)
def test_what_cannot_be_ranked_is_refused(arguments, reason):
    with pytest.raises(InputError, match=reason):
        Ranking(*arguments)
