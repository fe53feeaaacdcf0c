"""Splitting large communities again and again, each by the modularity of its own subgraph.

All subgraphs of one depth are one search: no arc joins them, and masses scaled by the root of a
subgraph's weight give each its own null model.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from coterie.algorithms.multilevel.arcs import level_of, within_groups
from coterie.algorithms.multilevel.demands import alone_where_missing
from coterie.algorithms.multilevel.objectives.limited import Limited
from coterie.algorithms.multilevel.objectives.potts import CrossedPotts, Potts
from coterie.algorithms.multilevel.optimiser.level import Level, weight_of
from coterie.algorithms.multilevel.optimiser.search import optimise
from coterie.algorithms.multilevel.problem import Problem
from coterie.algorithms.multilevel.resuming import resume
from coterie.core.arrays import Array, Floats, Ids, Ints
from coterie.core.graph import Graph
from coterie.core.jit import tight_kernel

_MAX_DEPTH = 16  # Whatever is still too large here is cut to size.


def split_until(
    graph: Graph,
    top: Ints,
    max_size: int,
    resolution: float,
    earlier: Sequence[Ints],
    inertia: float,
    **options: Any,
) -> Iterator[Ints]:
    """Yield labels for each depth below `top`, with -1 for the nodes of communities that are small enough.

    `earlier` has such labels to resume from, for as many depths as it has. `options` go to `improve`.
    """
    problem = Problem(graph)
    level, labels, nodes = problem.level, top.astype(np.uint32), np.arange(top.size)
    outgoing = level_of(graph.csr, None, problem.unit) if graph.directed else None
    for depth in range(_MAX_DEPTH):
        kept = _positions(np.bincount(labels)[labels] > max_size)
        if not kept.size:
            return
        level = within_groups(level, labels, kept)
        outgoing = None if outgoing is None else within_groups(outgoing, labels, kept)
        nodes, groups = nodes[kept], labels[kept]
        objective = _own_modularity(level, outgoing, graph.loops[nodes] / problem.unit, groups, resolution)
        before = earlier[depth][nodes] if depth < len(earlier) else np.full(nodes.size, -1)
        labels = _search(level, objective, groups, before, inertia, options)

        is_whole = np.bincount(labels)[labels] == np.bincount(groups)[groups]
        stuck = _positions(is_whole | (depth == _MAX_DEPTH - 1))
        if stuck.size:  # Such as a clique or a star, which no split improves.
            inner = objective._replace(masses=objective.masses[stuck])
            capped = Limited.of(inner, np.zeros(stuck.size, bool), max_size)
            fitting = np.where(np.bincount(before + 1)[before + 1] > max_size, -1, before)[stuck]
            pieces = _search(
                within_groups(level, groups, stuck),
                capped,
                groups[stuck],
                fitting,
                inertia,
                options | {"thorough": True},
            )
            labels[stuck] = labels.size + pieces
        by_node = np.full(top.size, -1)
        by_node[nodes] = labels
        yield by_node


def _positions(flags: Array) -> Ids:
    return np.flatnonzero(flags).astype(np.uint32)


def _search(
    level: Level, objective: Any, groups: Ids, before: Ints, inertia: float, options: dict[str, Any]
) -> Ids:
    if before.max() < 0:
        return optimise(level, objective, **options)
    pairs = np.unique(groups.astype(np.int64) * (before.max() + 2) + before, return_inverse=True)[1]
    start = alone_where_missing(np.where(before < 0, -1, pairs))
    return resume(level, objective, start=start, inertia=inertia, n_iterations=1, **options)


def _own_modularity(
    level: Level, outgoing: Level | None, loops: Floats, groups: Ids, resolution: float
) -> Any:
    strengths = _strengths(level) + 2 * loops
    volumes = np.maximum(np.bincount(groups, strengths), np.finfo(float).tiny)[groups]
    if outgoing is None:
        masses = strengths / np.sqrt(volumes)
        return Potts(masses, masses, resolution)
    leaving = _strengths(outgoing) + loops
    masses = np.column_stack((leaving, np.maximum(strengths - leaving, 0))) / np.sqrt(volumes / 2)[:, None]
    return CrossedPotts(masses, masses, resolution)


def _strengths(level: Level) -> Floats:
    sums = np.empty(level.starts.size)
    _sum_rows(level, sums)
    return sums


@tight_kernel
def _sum_rows(level: Level, sums: Floats) -> None:
    for node in range(sums.size):
        sums[node] = 0.0
        for arc in range(level.starts[node], level.ends[node]):
            sums[node] += weight_of(level, arc)
