import itertools
import math

import numpy as np
import polars as pl
import pytest
from scipy import stats

from coterie import InputError, benchmark, evaluation
from coterie.benchmark import Ranks
from tests.support import karate


def ranks_of(by_method, higher_is_better=True):
    rows = [
        {
            "method": method,
            "graph": str(graph),
            "score": None if scores[graph] is None else float(scores[graph]),
        }
        for graph in range(len(next(iter(by_method.values()))))
        for method, scores in by_method.items()
    ]
    return Ranks(pl.DataFrame(rows), "score", higher_is_better)


def test_ranks_and_tests_are_those_of_scipy():
    scores = np.random.default_rng(1).random((4, 12)) + np.array([[0], [0.5], [0.2], [0.25]])
    ranks = ranks_of(dict(zip("abcd", scores, strict=True)))
    frame = ranks.to_frame()
    means = stats.rankdata(-scores, axis=0).mean(axis=1)
    assert frame["method"].to_list() == ["abcd"[each] for each in means.argsort()]
    assert frame["mean_rank"].to_list() == pytest.approx(sorted(means))
    assert frame["mean"].to_list() == pytest.approx(scores.mean(axis=1)[means.argsort()])
    chi2 = stats.friedmanchisquare(*scores).statistic
    assert ranks.p_value == pytest.approx(stats.f.sf(11 * chi2 / (36 - chi2), 3, 33))
    raw = 2 * stats.norm.sf((np.sort(means)[1:] - means.min()) / math.sqrt(20 / 72))
    assert frame["bonferroni_dunn"][1:].to_list() == pytest.approx(np.minimum(1, 3 * raw))
    holm = [max((later + 1) * raw[later] for later in range(each, 3)) for each in range(3)]
    assert frame["holm"][1:].to_list() == pytest.approx(holm)
    assert frame.row(0)[4:6] == (None, None)


def test_a_few_unanimous_graphs_give_the_exact_p_value_and_not_zero():
    orders = list(itertools.product(itertools.permutations(range(3)), repeat=2))
    exact = sum(first == second for first, second in orders) / len(orders)
    assert ranks_of({"a": [3, 3], "b": [2, 2], "c": [1, 1]}).p_value == pytest.approx(exact)


@pytest.mark.parametrize("higher_is_better", [True, False])
def test_a_failure_comes_last_and_a_graph_without_scores_is_left_out(higher_is_better):
    ranks = ranks_of({"fails": [None, None, None], "works": [0, 5, None]}, higher_is_better)
    assert ranks.to_frame().select("method", "mean_rank", "mean", "failed").rows() == [
        ("works", 1, 2.5, 0),
        ("fails", 2, None, 2),
    ]
    assert "Left out: 1 graph" in ranks.to_markdown()


def test_a_stopped_study_is_ranked_over_the_graphs_that_it_finished():
    runs = pl.DataFrame(
        {"graph": list("11112222"), "method": list("aabbaabb"), "score": [1.0, 1, 2, 2, 9, 9, 0, 0]}
    )
    for n_finished in (5, 6, 7):
        ranks = Ranks(runs.head(n_finished), "score", True)
        assert ranks.to_frame().select("method", "mean_rank", "mean").rows() == [("b", 1, 2), ("a", 2, 1)]
        assert ranks.notes == ["Left out: 1 graph on which some runs did not finish."]
    for n_finished in (0, 3):
        with pytest.raises(InputError, match="stopped before all runs"):
            Ranks(runs.head(n_finished), "score", True)


def test_round_off_decides_nothing():
    assert ranks_of({"a": [1], "b": [1 - 2e-16]}).to_frame()["mean_rank"].to_list() == [1.5, 1.5]


def test_names_stay_text_in_both_exports(tmp_path):
    ranks = ranks_of({"my_way|<b>\n*": [2, 2], r"[\input{x}] 5% & $": [1, 1]})
    assert r"| my_way\|\<b\> \* " in ranks.to_markdown(tmp_path / "ranks.md")
    assert r"{[}\textbackslash{}input\{x\}] 5\% \& \$ & 2.00 &" in ranks.to_latex(tmp_path / "ranks.tex")
    assert (tmp_path / "ranks.md").read_text() == ranks.to_markdown()
    assert (tmp_path / "ranks.tex").read_text() == ranks.to_latex()


def test_a_study_is_ranked_in_the_direction_of_its_measure(warm):
    methods = {"coarse": ("leiden", {"resolution": 0.5}), "fine": ("leiden", {"resolution": 5})}
    runs = benchmark.run(methods, karate(), ["conductance", "size", "modularity"], repeats=2, executor=warm)

    def order(*arguments):
        return runs.rank(*arguments).to_frame()["method"].to_list()

    assert order() == order(evaluation.conductance) == order("newman_girvan_modularity") == ["coarse", "fine"]
    assert order("conductance", True) == ["fine", "coarse"]
    fastest = runs.to_frame().group_by("method").agg(pl.mean("seconds")).sort("seconds")["method"]
    assert order("seconds") == fastest.to_list()
    assert runs.rank().p_value is None
    with pytest.raises(InputError, match="no score 'ami'"):
        runs.rank("ami")


@pytest.mark.parametrize("higher_is_better", [True, False])
def test_an_infinite_score_is_a_score(higher_is_better):
    scores = {"up": [math.inf] * 2, "one": [1, None], "down": [-math.inf] * 2, "fails": [None] * 2}
    frame = ranks_of(scores, higher_is_better).to_frame()
    best, worst = ("up", "down") if higher_is_better else ("down", "up")
    assert dict(frame.select("method", "mean_rank").rows()) == {
        best: 1,
        worst: 2.5,
        "one": 2.75,
        "fails": 3.75,
    }
    assert frame.row(0, named=True).items() >= {"mean": scores[best][0], "topsis": 1, "failed": 0}.items()
    assert "inf |" in ranks_of(scores).to_markdown()
