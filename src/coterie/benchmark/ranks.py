"""Methods ranked over the graphs of a study."""

import os
from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from coterie.benchmark.tables import LATEX, MARKDOWN, Markup
from coterie.core.arrays import Floats
from coterie.core.errors import InputError, counted
from coterie.core.frames import FrameLibrary, to_library
from coterie.evaluation.ranking import Ranking
from coterie.readwrite.output import write_bytes

_SIGNIFICANT_BITS = 40  # Scores that differ only by round-off are a tie.


class Ranks(Ranking):
    """A `Ranking` of methods, with one criterion per graph: the mean score of a method's runs on it.

    A method that lacks the score in any run on a graph comes last on that graph. An infinite score is
    ranked just beyond the finite ones, which is also what TOPSIS sees of it.

    Attributes
    ----------
    score
        The column that was ranked.
    p_value
        That of the Friedman test, or None with only one method or graph.
    notes
        What was left out or put last.
    """

    def __init__(self, runs: pl.DataFrame, score: str, higher_is_better: bool) -> None:
        methods = runs["method"].unique(maintain_order=True).to_list()
        values = _scores_of_finished_graphs(runs, score, len(methods))
        n_unfinished = runs["graph"].n_unique() - len(values)
        means = _mean(values, axis=2)
        kept = ~np.isnan(means).all(axis=1)
        if not kept.any():
            raise InputError(f"No method has {score} in all its runs on any graph; see the column 'error'.")
        values, gains = values[kept], _finite(means[kept] * (1 if higher_is_better else -1))
        super().__init__(
            {name: dict(enumerate(row)) for name, row in zip(methods, gains.T, strict=True)}, True
        )

        self.score, self.n_graphs = score, int(kept.sum())
        self._n_failed = np.isnan(values).sum(axis=(0, 2))
        self._means = [float(_mean(each)) if each.size else None for each in _by_method(values)]
        self.p_value = self.friedman_p_value() if min(len(methods), self.n_graphs) > 1 else None
        self.notes = []
        if self._n_failed.any():
            self.notes.append("A method comes last on a graph where one of its runs has no score.")
        if not kept.all():
            self.notes.append(
                f"Left out: {counted(int((~kept).sum()), 'graph')} on which all methods failed."
            )
        if n_unfinished:
            self.notes.append(
                f"Left out: {counted(n_unfinished, 'graph')} on which some runs did not finish."
            )

    def to_frame(self, library: FrameLibrary = "polars") -> Any:
        """Return one row per method, the best first.

        The columns are `method`, `mean_rank`, the `mean` of the runs that have a score, `topsis`, the
        p-values against the best method after the corrections of `bonferroni_dunn` and of `holm`, and the
        number of runs that `failed` to give a score.
        """
        own = pl.DataFrame(
            {
                "method": self.alternatives,
                "mean": pl.Series(self._means, dtype=pl.Float64),
                "failed": self._n_failed,
            }
        )
        frame = super().to_frame().rename({"alternative": "method"})
        frame = frame.join(own, "method", maintain_order="left")
        # The tests come with the worst mean rank first, and equal ranks have equal p-values.
        tests = [] if self.p_value is None else self.bonferroni_post_hoc()
        steps = [min(1.0, test.p_value * (len(tests) - done)) for done, test in enumerate(tests)]
        adjusted = {
            "bonferroni_dunn": [test.adj_p_value for test in tests],
            "holm": np.maximum.accumulate(steps).tolist(),
        }
        untested = [None] * (frame.height - len(tests))
        frame = frame.with_columns(
            pl.Series(name, untested + values[::-1], pl.Float64) for name, values in adjusted.items()
        )
        return to_library(frame.select("method", "mean_rank", "mean", "topsis", *adjusted, "failed"), library)

    def to_markdown(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return the table and its caption as Markdown, and write them to `path` if one is given."""
        return self._export(MARKDOWN, path)

    def to_latex(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return a LaTeX table that needs no package, and write it to `path` if one is given."""
        return self._export(LATEX, path)

    def _export(self, markup: Markup, path: str | os.PathLike[str] | None) -> str:
        score = markup.text(self.score)
        cells = [
            ["Method", "Mean rank", f"Mean {score}", "TOPSIS", "p (Bonferroni-Dunn)", "p (Holm)", "Failed"]
        ]
        for name, rank, mean, topsis, *p_values, failed in self.to_frame().iter_rows():
            figures = [f"{rank:.2f}", "" if mean is None else f"{mean:#.4g}", f"{topsis:.3f}"]
            cells.append([markup.text(name), *figures, *map(markup.p_value, p_values), str(failed)])
        test = [] if self.p_value is None else [f"Friedman test, p-value: {markup.p_value(self.p_value)}."]
        caption = [f"Ranks by {score} over {counted(self.n_graphs, 'graph')}.", *test, *self.notes]
        text = "\n".join(markup.lay_out(cells, " ".join(caption))) + "\n"
        if path is not None:
            write_bytes(text.encode(), path)
        return text

    def __repr__(self) -> str:
        return self.to_markdown().rstrip()


def _scores_of_finished_graphs(runs: pl.DataFrame, score: str, n_methods: int) -> Floats:
    """Return the scores by graph, method and repeat, as a study lists them. A stopped one lacks some runs."""
    n_repeats = max(Counter(runs.select("graph", "method").iter_rows()).values(), default=0)
    finished = runs.filter(pl.len().over("graph") == n_methods * n_repeats) if n_repeats else runs
    if finished.is_empty():
        raise InputError("The study stopped before all runs on any graph had finished; run it again.")
    return finished[score].to_numpy().reshape(-1, n_methods, n_repeats)


def _mean(values: Floats, axis: int | None = None) -> Floats:
    with np.errstate(invalid="ignore"):  # Infinities of both signs have no mean.
        return values.mean(axis)


def _finite(gains: Floats) -> Floats:
    """Round the gains of each graph, put infinite ones just beyond the others, and missing ones last."""
    fractions, exponents = np.frexp(gains)
    gains = np.ldexp(np.round(fractions * 2**_SIGNIFICANT_BITS), exponents - _SIGNIFICANT_BITS)
    finite = np.ma.masked_invalid(gains)
    top = np.nextafter(finite.max(axis=1, keepdims=True).filled(0), np.inf)
    bottom = np.nextafter(finite.min(axis=1, keepdims=True).filled(0), -np.inf)
    return np.where(np.isnan(gains), np.nextafter(bottom, -np.inf), np.clip(gains, bottom, top))


def _by_method(values: Floats) -> list[Floats]:
    return [each[~np.isnan(each)] for each in values.swapaxes(0, 1)]
