"""Methods against each other: their mean scores, with intervals."""

import numbers
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from scipy.special import stdtrit

from coterie.benchmark.results import Runs
from coterie.benchmark.runner import run
from coterie.core.arrays import Floats
from coterie.core.errors import InputError, counted, suggest
from coterie.evaluation.registry import measure_of
from coterie.graphs.convert import GraphLike
from coterie.results.coerce import ClusteringLike, as_clustering
from coterie.viz.canvas import (
    Destination,
    add_legend,
    drawing,
    mid_sentence,
    set_caption,
    set_categories,
    style_chart,
)
from coterie.viz.palette import series_style
from coterie.viz.scores import ScoreLike, comparison_score, score_name

_SIZE = (7.4, 4.4)
_AXIS_NAMES = {
    "mu": "Mixing μ",
    "seconds": "Seconds",
    "graph": "Graph",
    "n_nodes": "Nodes",
    "n_edges": "Edges",
}


def plot_scoring(
    graphs: Sequence[GraphLike],
    ref_partitions: Sequence[ClusteringLike],
    graph_names: Sequence[Any],
    methods: Any,
    scoring: ScoreLike = "adjusted_mutual_information",
    nbRuns: int = 5,  # noqa: N803
    *,
    seed: int = 0,
    timeout: float | None = None,
    threads: int | None = None,
    ax: Axes | None = None,
    path: Destination = None,
) -> Axes:
    """Run methods on graphs, draw their scores against the known communities, and return the axes.

    A run that fails is left out and counted. To keep the numbers, use `benchmark.run` and its `plot`.

    Parameters
    ----------
    graphs, ref_partitions, graph_names
        The graphs, with the true communities and a name for each. Graphs of one name are averaged.
    methods, seed, timeout, threads
        As in `benchmark.run`.
    scoring
        A comparison, or its name.
    nbRuns
        How often each method runs on each graph.
    ax, path
        The axes to draw on, and a file to write, in the format of its extension.
    """
    if not len(graphs) == len(ref_partitions) == len(graph_names):
        raise InputError(
            f"Give a truth and a name for each graph: there are {counted(len(graphs), 'graph')}, "
            f"{counted(len(ref_partitions), 'truth')} and {counted(len(graph_names), 'name')}."
        )
    pairs = {
        str(number): (graph, as_clustering(truth, graph))
        for number, (graph, truth) in enumerate(zip(graphs, ref_partitions, strict=True))
    }
    score = scoring if measure_of(scoring) else _against_truth(comparison_score(scoring))
    with drawing(ax, path, _SIZE) as ax:
        runs = run(methods, pairs, {"y": score}, repeats=nbRuns, seed=seed, timeout=timeout, threads=threads)
        are_numbers = all(isinstance(name, numbers.Real) for name in graph_names)
        names = pl.Series(list(map(float if are_numbers else str, graph_names)))
        frame = runs.to_frame()
        _draw(ax, frame.with_columns(x=names.gather(frame["graph"].cast(int))), "Graph", score_name(scoring))
    return ax


def _against_truth(score: Callable[[Any, Any], float]) -> Callable[[Any, Any], float]:
    """A study tells what a function wants by the names of its parameters."""
    return lambda found, truth: score(found, truth)


def plot_runs(
    runs: Runs, x: str | None = None, y: Any = None, *, ax: Axes | None = None, path: Destination = None
) -> Axes:
    """Draw each method's mean score with its 95% interval, and return the axes. This is `runs.plot()`.

    Parameters
    ----------
    runs
        The result of `benchmark.run`.
    x
        A column of `runs.to_frame()`. By default, the one parameter in which the graphs differ, or else
        the graph.
    y
        A score, by default the first, or another numeric column such as "seconds".
    ax, path
        The axes to draw on, and a file to write, in the format of its extension.
    """
    if not isinstance(runs, Runs):
        raise InputError(f"Pass the result of benchmark.run, not a {type(runs).__name__}.")
    frame = runs.to_frame()
    x = _find_varied_parameter(frame) if x is None else x
    y = next(iter(runs.scores), "seconds") if y is None else y
    y = y if isinstance(y, str) and y in frame.columns else runs.column_of(y)
    if x not in frame.columns:
        raise InputError(f"The runs have no column {x!r}; {suggest(str(x), frame.columns)}")
    if not frame[y].dtype.is_numeric():
        raise InputError(f"The column {y!r} holds no numbers; choose a score or 'seconds' for y.")
    table = frame.select("method", "graph", "error", x=pl.col(x), y=pl.col(y).cast(pl.Float64))
    with drawing(ax, path, _SIZE) as ax:
        if y == "seconds":
            ax.set_yscale("log")
        _draw(ax, table, _AXIS_NAMES.get(x, x), _AXIS_NAMES.get(y) or score_name(y))
    return ax


def _draw(ax: Axes, table: pl.DataFrame, x_name: str, y_name: str) -> None:
    usable = table.filter(pl.col("y").is_finite() & pl.col("x").is_not_null())
    if usable.is_empty():
        errors = table["error"].drop_nulls()
        cause = f"the first failed with: {errors[0]}" if len(errors) else "choose another score."
        raise InputError(f"No run has a value to draw; {cause}")
    means = _means(usable)
    is_scale = table["x"].dtype.is_numeric()
    levels = table["x"].drop_nulls().unique(maintain_order=True)
    levels = levels.sort() if is_scale else levels
    methods = table["method"].unique(maintain_order=True).to_list()
    style_chart(ax, f"{y_name} by {mid_sentence(x_name)}", x_name, y_name)
    handles = []
    for index, method in enumerate(methods):
        own = levels.to_frame().join(means.filter(method=method), "x", "left", maintain_order="left")
        mean, margin, style = own["mean"].to_numpy(), own["margin"].to_numpy(), series_style(index)
        if is_scale:
            places, dashes = levels.to_numpy(), ("-", "--", ":")[index // 9 % 3]
        else:
            shift = (index - (len(methods) - 1) / 2) * min(0.12, 0.7 / len(methods))
            places, dashes = np.arange(len(levels)) + shift, ""
        handles.append(
            ax.errorbar(places, mean, margin, ms=5, ls=dashes, lw=1.4, elinewidth=0.9, capsize=2, **style)[0]
        )
    if not is_scale:
        ax.set_xlim(-0.5, len(levels) - 0.5)
        set_categories(ax, levels.to_list())
    elif 0 < 30 * levels[0] < levels[-1]:
        ax.set_xscale("log")
    if ax.get_yscale() == "linear":
        _keep_to_range(ax, usable["y"].to_numpy())
    add_legend(ax, handles, methods)
    set_caption(ax, _notes(means, table.height - usable.height))


def _keep_to_range(ax: Axes, scores: Floats) -> None:
    """An interval may reach past the end of a score's range, where an axis should not follow it."""
    low, high = ax.get_ylim()
    if low < -0.04 * high and scores.min() >= 0:
        ax.set_ylim(bottom=-0.04 * high)
    if high > 1.04 and scores.max() <= 1:
        ax.set_ylim(top=1.04)


def _find_varied_parameter(frame: pl.DataFrame) -> str:
    """Name the generator's parameter that tells the graphs apart, if there is just one."""
    names = frame.columns
    parameters = names[2 : names.index("graph_seed")] if "graph_seed" in names else []
    varied = [name for name in parameters if frame[name].n_unique() > 1]
    return varied[0] if len(varied) == 1 else "graph"


def _means(table: pl.DataFrame) -> pl.DataFrame:
    """Average by method and x. Runs on one graph are not independent, so several graphs count once each."""
    point = ["method", "x"]
    unit = pl.when(pl.col("graph").n_unique().over(point) == 1).then(pl.int_range(pl.len()))
    units = table.with_columns(unit=unit).group_by(*point, "graph", "unit").agg(pl.col("y").mean())
    means = units.group_by(point).agg(
        mean=pl.col("y").mean(),
        std=pl.col("y").std(),
        count=pl.len(),
        of_graphs=pl.col("unit").is_null().any(),
    )
    counts = means["count"].to_numpy().astype(float)
    return means.with_columns(margin=stdtrit(counts - 1, 0.975) * means["std"].to_numpy() / np.sqrt(counts))


def _notes(means: pl.DataFrame, n_failed: int) -> list[str]:
    fewest, most = means["count"].sort()[[0, -1]]
    unit = " or ".join(("runs", "graphs")[kind] for kind in sorted(set(means["of_graphs"])))
    count = f"{fewest} to {most}" if fewest < most else most
    notes = [f"Means of {count} {unit}, with 95% confidence intervals." if most > 1 else "A mark is one run."]
    return notes + [f"Left out: {counted(n_failed, 'run')} without a value."] * (n_failed > 0)
