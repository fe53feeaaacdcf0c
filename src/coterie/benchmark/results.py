"""The table of a study's runs."""

import numbers
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from coterie.benchmark.instances import as_text
from coterie.benchmark.plan import Cell
from coterie.benchmark.ranks import Ranks
from coterie.benchmark.scores import Score
from coterie.benchmark.trial import Outcome
from coterie.core.errors import InputError, counted, suggest
from coterie.core.frames import FrameLibrary, to_library
from coterie.evaluation.registry import Measure, measure_of

_GRAPH_FACTS = {"n_nodes": pl.Int64, "n_edges": pl.Int64, "mixing": pl.Float64}
FIXED_COLUMNS = (
    "method",
    "graph",
    "graph_seed",
    "repeat",
    "seed",
    *_GRAPH_FACTS,
    "n_communities",
    "seconds",
    "error",
)


@dataclass(frozen=True, eq=False, repr=False)
class Runs:
    """What `run` returns.

    Attributes
    ----------
    scores
        The names of the columns of scores, each with its measure, or None for the user's own function.
    n_reused
        How many of the runs came whole from the store.
    """

    _frame: pl.DataFrame
    scores: Mapping[str, Measure | None]
    n_reused: int

    @classmethod
    def of(
        cls,
        cells: Sequence[Cell],
        outcomes: Sequence[Outcome],
        scores: Sequence[Score],
        score_keys: Sequence[str],
        n_reused: int,
    ) -> Self:
        """Lay out the outcome of each run, whose scores go by these keys."""
        key_of = {score.name: key for score, key in zip(scores, score_keys, strict=True)}
        taken = {*FIXED_COLUMNS, *key_of}
        of_graphs = _parameter_columns([cell.instance.parameters for cell in cells], taken, "graph_")
        taken |= {column.name for column in of_graphs}
        of_methods = _parameter_columns([cell.variant.method.arguments for cell in cells], taken, "method_")
        # A run that lost its process has not described its graph, but another run has.
        facts = {cell.instance: each.graph for cell, each in zip(cells, outcomes, strict=True) if each.graph}
        columns = [
            pl.Series("method", [cell.variant.label for cell in cells]),
            pl.Series("graph", [cell.instance.name for cell in cells]),
            *of_graphs,
            pl.Series("graph_seed", [cell.instance.seed for cell in cells], pl.Int64),
            *(
                pl.Series(name, [facts.get(cell.instance, {}).get(name) for cell in cells], kind)
                for name, kind in _GRAPH_FACTS.items()
            ),
            *of_methods,
            pl.Series("repeat", [cell.repeat for cell in cells]),
            pl.Series("seed", [cell.seed for cell in cells]),
            pl.Series("n_communities", [each.n_communities for each in outcomes], pl.Int64),
            pl.Series("seconds", [each.seconds for each in outcomes], pl.Float64),
            *(
                pl.Series(name, [each.scores.get(key, {}).get("value") for each in outcomes], pl.Float64)
                for name, key in key_of.items()
            ),
            pl.Series("error", [_error_of(each, key_of) for each in outcomes], pl.String),
        ]
        frame = pl.DataFrame(columns)
        if all(cell.instance.generator is None for cell in cells):
            frame = frame.drop(name for name in ("graph_seed", "mixing") if frame[name].is_null().all())
        return cls(frame, {score.name: measure_of(score.function) for score in scores}, n_reused)

    def to_frame(self, library: FrameLibrary = "polars") -> Any:
        """Return one row per run, by graph, then method, then repeat."""
        return to_library(self._frame.clone(), library)

    def column_of(self, score: Any) -> str:
        """Return the column that holds "seconds" or a score, which may go by any of its names."""
        known = [*self.scores, "seconds"]
        if score in known:
            return score
        measure = measure_of(score)
        for name, own in self.scores.items():
            if (own is measure is not None) or name == getattr(score, "__name__", None):
                return name
        raise InputError(f"The study has no score {score!r}; {suggest(str(score), known)}")

    def rank(self, score: Any = None, higher_is_better: bool | None = None) -> Ranks:
        """Rank the methods over the graphs by a score, by default the first, or by "seconds".

        The direction is the measure's own, and up for a function that is not registered.
        """
        column = self.column_of(next(iter(self.scores), "seconds") if score is None else score)
        if higher_is_better is None:
            measure = self.scores.get(column)
            higher_is_better = column != "seconds" and (measure is None or measure.higher_is_better)
        return Ranks(self._frame, column, higher_is_better)

    def plot(self, x: str | None = None, y: Any = None, *, ax: Any = None, path: Any = None) -> Any:
        """Draw each method's mean of `y` against `x` with 95% intervals; see `viz.plot_runs`."""
        from coterie.viz.studies import plot_runs

        return plot_runs(self, x, y, ax=ax, path=path)

    def __len__(self) -> int:
        return self._frame.height

    def __repr__(self) -> str:
        methods, graphs = (counted(self._frame[name].n_unique(), name) for name in ("method", "graph"))
        head = (
            f"<Runs: {counted(len(self), 'run')} of {methods} on {graphs}, {self.n_reused:,} from the store>"
        )
        failed = self._frame.drop_nulls("error").group_by("method", maintain_order=True)
        notes = [
            f"Note: {counted(count, 'run')} of {method} had an error, such as: {first}"
            for method, count, first in failed.agg(pl.len(), pl.col("error").first()).iter_rows()
        ]
        return "\n".join([head, *notes])


def _error_of(outcome: Outcome, key_of: Mapping[str, str]) -> str | None:
    errors = {name: outcome.scores.get(key, {}).get("error") for name, key in key_of.items()}
    return outcome.error or " ".join(f"{name}: {error}" for name, error in errors.items() if error) or None


def _parameter_columns(
    rows: Sequence[Mapping[str, Any]], taken: Collection[str], prefix: str
) -> list[pl.Series]:
    """Return one column per parameter. One whose name is taken gets the prefix. Seeds have their own."""
    names = dict.fromkeys(name for row in rows for name in row if name != "seed")
    return [_column(prefix * (name in taken) + name, [row.get(name) for row in rows]) for name in names]


def _column(name: str, values: list[Any]) -> pl.Series:
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {bool}:
        return pl.Series(name, values, pl.Boolean)
    if kinds and bool not in kinds and all(issubclass(kind, numbers.Real) for kind in kinds):
        is_whole = kinds == {int} and all(abs(value or 0) < 2**63 for value in values)
        return pl.Series(name, values, pl.Int64 if is_whole else pl.Float64, strict=False)
    return pl.Series(name, [None if value is None else as_text(value) for value in values], pl.String)
