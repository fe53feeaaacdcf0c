"""The scores of single communities, across clusterings."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.collections import PathCollection

from coterie.core.arrays import Floats
from coterie.results.coerce import ClusteringLike
from coterie.viz.canvas import (
    INK,
    MOST_VECTOR_MARKS,
    Destination,
    add_legend,
    drawing,
    mid_sentence,
    set_caption,
    set_categories,
    style_chart,
    use_log_scale,
)
from coterie.viz.palette import series_style
from coterie.viz.scene import count_communities
from coterie.viz.scores import ScoreLike, community_scores, named_clusterings, score_name

_MOST_DOTS = 300
_LEAST_FOR_VIOLIN = 10


def plot_com_stat(
    com_clusters: Sequence[ClusteringLike] | Mapping[Any, ClusteringLike],
    com_fitness: ScoreLike,
    *,
    ax: Axes | None = None,
    path: Destination = None,
) -> Axes:
    """Draw how a score is spread over the communities of each clustering, and return the axes.

    Parameters
    ----------
    com_clusters
        Results, which go by their methods' names, or a mapping from a name to each.
    com_fitness
        A fitness score that has one value per community, or its name.
    ax, path
        The axes to draw on, and a file to write, in the format of its extension.
    """
    names, results = named_clusterings(com_clusters)
    scores = [community_scores(com_fitness, found) for found in results]
    everything, name = np.concatenate(scores), score_name(com_fitness)
    is_log, rng = _spans_decades(everything), np.random.default_rng(0)
    with drawing(ax, path, (7, 1.5 + 0.65 * len(names))) as ax:
        style_chart(ax, f"{name} of each community", name, "")
        for place, values in enumerate(each[np.isfinite(each)] for each in scores):
            color = series_style(place)["color"]
            if values.size >= _LEAST_FOR_VIOLIN:
                _draw_violin(ax, place, values, is_log, color)
            if values.size <= _MOST_DOTS:
                ax.scatter(values, place + rng.uniform(-0.13, 0.13, values.size), 14, color, alpha=0.75, lw=0)
            if values.size:
                ax.vlines(np.median(values), place - 0.25, place + 0.25, INK, linewidth=1.6)
        if is_log:
            use_log_scale(ax, "x")
        ax.set_ylim(len(names) - 0.4, -0.6)
        set_categories(
            ax, [f"{name}, n = {each.size:,}" for name, each in zip(names, scores, strict=True)], "y"
        )
        dots = f" (where n is at most {_MOST_DOTS})" * (max(map(len, scores)) > _MOST_DOTS)
        set_caption(
            ax,
            [f"A dot is a community{dots}, and a bar the median.", *_note_undefined(np.isfinite(everything))],
        )
    return ax


def _draw_violin(ax: Axes, place: int, values: Floats, is_log: bool, color: str) -> None:
    from scipy.stats import gaussian_kde

    spread = np.log(values) if is_log else values
    if np.ptp(spread) > 1e-9 * np.abs(spread).max():
        levels = np.linspace(spread.min(), spread.max(), 100)
        widths = gaussian_kde(spread)(levels)
        widths *= 0.4 / widths.max()
        levels = np.exp(levels) if is_log else levels
        ax.fill_between(
            levels, place - widths, place + widths, facecolor=(color, 0.22), edgecolor=color, lw=0.8
        )


def plot_com_properties_relation(
    com_clusters: Sequence[ClusteringLike] | Mapping[Any, ClusteringLike],
    com_fitness_x: ScoreLike,
    com_fitness_y: ScoreLike,
    *,
    ax: Axes | None = None,
    path: Destination = None,
    **kwargs: Any,
) -> Axes:
    """Draw one score of each community against another, and return the axes.

    The parameters are those of `plot_com_stat`; any others go to Matplotlib's `scatter`.
    """
    names, results = named_clusterings(com_clusters)
    xs, ys = (
        [community_scores(score, found) for found in results] for score in (com_fitness_x, com_fitness_y)
    )
    x_name, y_name = score_name(com_fitness_x), score_name(com_fitness_y)
    all_x, all_y = np.concatenate(xs), np.concatenate(ys)
    look: dict[str, Any] = {"s": np.clip(400 / np.sqrt(all_x.size), 6, 36), "alpha": 0.7, "linewidth": 0}
    look |= {"rasterized": all_x.size > MOST_VECTOR_MARKS, **normalize_kwargs(kwargs, PathCollection)}
    if "c" in look:  # Matplotlib refuses it beside the colour of a series.
        look["color"] = None
    with drawing(ax, path, (7, 4.2)) as ax:
        style_chart(ax, f"{y_name} against {mid_sentence(x_name)}", x_name, y_name)
        dots = [
            ax.scatter(x, y, **series_style(index) | look)
            for index, (x, y) in enumerate(zip(xs, ys, strict=True))
        ]
        for axis, values in (("x", all_x), ("y", all_y)):
            if _spans_decades(values):
                use_log_scale(ax, axis)
        add_legend(ax, dots, names)
        set_caption(ax, ["A mark is a community.", *_note_undefined(np.isfinite(all_x) & np.isfinite(all_y))])
    return ax


def _spans_decades(values: Floats) -> bool:
    finite = values[np.isfinite(values)]
    return bool(finite.size and finite.min() > 0 and finite.max() > 50 * finite.min())


def _note_undefined(is_defined: Any) -> list[str]:
    n_undefined = int(np.sum(~is_defined))
    return [f"Left out: {count_communities(n_undefined)} without a value."] if n_undefined else []
