"""Methods ranked over the graphs of a study, and that table for a paper."""

import os
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from coterie.core.arrays import Floats
from coterie.core.errors import InputError, counted
from coterie.core.frames import FrameLibrary, to_library
from coterie.evaluation.ranking import Ranking
from coterie.readwrite.output import write_bytes

_SIGNIFICANT_BITS = 40  # Scores that differ only by round-off are a tie.
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # After the end of a row, a bracket or a star would be read as its option.
    "*": "{*}",
}


class Ranks(Ranking):
    """A `Ranking` of methods, with a criterion a graph: the mean score of a method's runs on it.

    A method that lacks the score in any run on a graph comes last on that graph.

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
        # A study lists its runs by graph, then method, then repeat.
        values = runs[score].to_numpy().reshape(runs["graph"].n_unique(), len(methods), -1)
        present = np.isfinite(values)
        kept = present.all(axis=2).any(axis=1)
        if not kept.any():
            raise InputError(f"No method has {score} in all its runs on any graph; see the column 'error'.")
        values, present = np.where(present, values, np.nan)[kept], present[kept]
        fractions, exponents = np.frexp(values.mean(axis=2) * (1 if higher_is_better else -1))
        gains = np.ldexp(np.round(fractions * 2**_SIGNIFICANT_BITS), exponents - _SIGNIFICANT_BITS)
        last = np.nextafter(np.nanmin(gains, axis=1, keepdims=True), -np.inf)
        gains = np.where(np.isnan(gains), last, gains)
        super().__init__(
            {name: dict(enumerate(row)) for name, row in zip(methods, gains.T, strict=True)}, True
        )

        self.score, self.n_graphs = score, int(kept.sum())
        self._n_failed = (~present).sum(axis=(0, 2))
        self._means = [float(each.mean()) if each.size else None for each in _by_method(values)]
        self.p_value = self.friedman_p_value() if min(len(methods), self.n_graphs) > 1 else None
        self.notes = []
        if self._n_failed.any():
            self.notes.append("A method comes last on a graph where one of its runs has no score.")
        if not kept.all():
            self.notes.append(
                f"Left out: {counted(int((~kept).sum()), 'graph')} on which all methods failed."
            )

    def to_frame(self, library: FrameLibrary = "polars") -> Any:
        """Return a row a method, the best first.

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

    def _cells(self, escape: Callable[[str], str], p_value: Callable[[float | None], str]) -> list[list[str]]:
        header = [
            "Method",
            "Mean rank",
            f"Mean {self.score}",
            "TOPSIS",
            "p (Bonferroni-Dunn)",
            "p (Holm)",
            "Failed",
        ]
        rows = [
            [
                escape(name),
                f"{rank:.2f}",
                _number(mean),
                f"{topsis:.3f}",
                p_value(dunn),
                p_value(holm),
                str(failed),
            ]
            for name, rank, mean, topsis, dunn, holm, failed in self.to_frame().iter_rows()
        ]
        return [list(map(escape, header)), *rows]

    def _caption(self, escape: Callable[[str], str], p_value: Callable[[float | None], str]) -> str:
        head = f"Ranks by {escape(self.score)} over {counted(self.n_graphs, 'graph')}."
        test = [] if self.p_value is None else [f"Friedman test, p-value: {p_value(self.p_value)}."]
        return " ".join([head, *test, *self.notes])

    def to_markdown(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return the table and its caption as Markdown, and write them to `path` if one is given."""
        header, *rows = self._cells(_markdown_text, _plain_p_value)
        widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
        rule = ["-" * widths[0], *(":".rjust(width, "-") for width in widths[1:])]
        lines = [
            f"| {' | '.join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])} |"
            for name, *cells in (header, rule, *rows)
        ]
        return _written([*lines, "", self._caption(_markdown_text, _plain_p_value)], path)

    def to_latex(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return a LaTeX table that needs no package, and write it to `path` if one is given."""
        header, *rows = (" & ".join(cells) + r" \\" for cells in self._cells(_latex_text, _latex_p_value))
        caption = rf"\caption{{{self._caption(_latex_text, _latex_p_value)}}}"
        tabular = [
            r"\begin{tabular}{lrrrrrr}",
            r"\hline",
            header,
            r"\hline",
            *rows,
            r"\hline",
            r"\end{tabular}",
        ]
        return _written([r"\begin{table}", r"\centering", caption, *tabular, r"\end{table}"], path)

    def __repr__(self) -> str:
        return self.to_markdown().rstrip()


def _by_method(values: Floats) -> list[Floats]:
    return [each[~np.isnan(each)] for each in values.swapaxes(0, 1)]


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:#.4g}"


def _plain_p_value(value: float | None) -> str:
    if value is None:
        return ""
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


def _latex_p_value(value: float | None) -> str:
    return "" if value is None else f"${_plain_p_value(value)}$"


def _one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _markdown_text(text: str) -> str:
    # An underscore inside a word is no markup.
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _one_line(text))


def _latex_text(text: str) -> str:
    return _one_line(text).translate(str.maketrans(_LATEX))


def _written(lines: list[str], path: str | os.PathLike[str] | None) -> str:
    text = "\n".join(lines) + "\n"
    if path is not None:
        write_bytes(text.encode(), path)
    return text
