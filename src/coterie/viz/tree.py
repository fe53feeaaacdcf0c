"""The dendrogram."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from coterie.core.arrays import Floats, Ints
from coterie.core.errors import InputError
from coterie.graphs.names import shown_names
from coterie.results.clustering import Clustering
from coterie.results.dendrogram import Dendrogram
from coterie.viz.canvas import (
    GREY,
    Destination,
    applying,
    drawing,
    literal,
    printable,
    set_caption,
    style_chart,
)
from coterie.viz.palette import PALETTE
from coterie.viz.scene import check_count, count_communities


def plot_dendrogram(
    result: Clustering | Dendrogram,
    n_communities: int | None = None,
    *,
    max_leaves: int = 80,
    by_step: bool = False,
    ax: Axes | None = None,
    path: Destination = None,
) -> Axes:
    """Draw the tree of a hierarchical method with one cut in colour, and return the axes.

    Parameters
    ----------
    result
        The result of a method such as `walktrap`, or its `dendrogram`.
    n_communities
        Where to cut; by default where the method did.
    max_leaves
        A larger tree is drawn from its top down to so many branches.
    by_step
        Whether merges are spaced evenly, in their order, in place of at their heights.
    ax, path
        The axes to draw on, and a file to write, in the format of its extension.
    """
    tree = result if isinstance(result, Dendrogram) else getattr(result, "dendrogram", None)
    if tree is None or tree.result is None or tree.n_leaves - tree.n_unordered < 2:
        raise InputError("This has no tree to draw; pass the result of a method such as walktrap.")
    found, most = tree.result, tree.n_leaves - tree.n_unordered
    n_cut = min(found.n_communities, most) if n_communities is None else n_communities
    communities = tree.labels(n_cut)
    n_branches = max(2, min(most, check_count("max_leaves", max_leaves) or most))
    linkage, n_hidden = tree.to_linkage(), tree.n_leaves - n_branches
    heights = np.arange(1.0, n_branches) if by_step else linkage[n_hidden:, 2]
    children = linkage[:, :2].astype(np.int64)
    tips = _tips(children, n_hidden)
    leaves = _first_leaves(children, tips)
    is_log = not by_step and 0 < 300 * heights[0] < heights[-1]
    base = heights[0] / 2 if is_log else 0.0

    order = list(dict.fromkeys(communities[leaves].tolist()))
    places: dict[int, tuple[float, float, str]] = {
        tip: (base, row, PALETTE[order.index(communities[leaf]) % len(PALETTE)])
        for row, (tip, leaf) in enumerate(zip(tips, leaves, strict=True))
    }
    forks, colors, is_real = [], [], []
    for step, height in enumerate(heights, n_hidden):
        (left, top, color), (right, bottom, _) = (places[child] for child in children[step])
        color = color if step < tree.n_leaves - n_cut else GREY
        places[tree.n_leaves + step] = height, (top + bottom) / 2, color
        forks.append([(left, top), (height, top), (height, bottom), (right, bottom)])
        colors.append(color)
        is_real.append(step < len(tree.merges))

    with drawing(ax, path, (6.4, 1.6 + 0.125 * n_branches)) as ax:
        title = f"The merges of {found.method_name or 'the method'}, cut into {count_communities(n_cut)}"
        style_chart(ax, title, "Order of the merge" if by_step else "Height of the merge", "")
        dashes: Any = ["-" if each else ":" for each in is_real]
        ax.add_collection(LineCollection(forks, colors=colors, linewidths=1.4, linestyles=dashes))
        ax.scatter(
            [base] * n_branches,
            range(n_branches),
            12,
            [places[tip][2] for tip in tips],
            clip_on=False,
            zorder=3,
        )
        if 1 < n_cut < n_branches:
            around = heights[n_branches - n_cut - 1 :][:2]
            ax.axvline(np.sqrt(around.prod()) if is_log else around.mean(), color=GREY, ls="--", lw=0.8)
        ax.set(xscale="log" if is_log else "linear", ylim=(n_branches - 0.3, -0.7))
        ax.set_xlim(base, (heights[-1] or 1) * (1.3 if is_log else 1.03))
        ax.set_yticks(range(n_branches), _tip_names(tree, found, linkage, tips, leaves), fontsize=7.5)
        literal(*ax.get_yticklabels())
        ax.tick_params("y", length=0, pad=5)
        ax.spines["left"].set_visible(False)
        ax.grid(False)
        notes = {
            f"Drawn: the top {n_branches:,} branches of {tree.n_leaves:,} leaves.": n_hidden,
            "The cut lies below them.": n_cut > n_branches,
            "Dotted lines join trees that the method left apart.": not all(is_real),
        }
        set_caption(ax, applying(notes))
    return ax


def _tips(children: Ints, n_hidden: int) -> list[int]:
    """List, in drawing order, the clusters that exist after so many merges, by SciPy's numbers."""
    n_leaves = len(children) + 1
    tips, pending = [], [2 * n_leaves - 2]
    while pending:
        cluster = pending.pop()
        if cluster < n_leaves + n_hidden:
            tips.append(cluster)
        else:
            pending += children[cluster - n_leaves].tolist()
    return tips


def _first_leaves(children: Ints, clusters: list[int]) -> list[int]:
    n_leaves, leaves = len(children) + 1, []
    for cluster in clusters:
        while cluster >= n_leaves:
            cluster = int(children[cluster - n_leaves, 0])
        leaves.append(cluster)
    return leaves


def _tip_names(
    tree: Dendrogram, found: Clustering, linkage: Floats, tips: list[int], leaves: list[int]
) -> list[str]:
    shown = shown_names(found.nodes, found.snapshot, tree.leaves[leaves].ravel())
    names, n_ends = [], len(shown) // len(leaves)  # A leaf is a node, or the two ends of an edge.
    for row, (tip, leaf) in enumerate(zip(tips, leaves, strict=True)):
        name = " – ".join(printable(end, 24) for end in shown[n_ends * row : n_ends * (row + 1)])
        names.append(name if tip == leaf else f"{name} and {linkage[tip - tree.n_leaves, 3] - 1:,.0f} more")
    return names
