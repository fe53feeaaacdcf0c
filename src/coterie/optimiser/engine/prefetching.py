"""Loading what the next nodes need while the present one is at work.

Each load leads to the address of another, so the later ones are started fewer nodes ahead.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from coterie.core.arrays import Array, Ids
from coterie.optimiser.engine.level import Level
from coterie.optimiser.engine.objective import INLINED, Objective
from coterie.runtime.intrinsics import keep_rolled, prefetch, prefetch_for_writing
from coterie.runtime.jit import inline

# How many nodes ahead each kind of load is started.
_BOUNDS_AHEAD, _ROW_AHEAD, _LABELS_AHEAD, _TOTALS_AHEAD = 12, 7, 3, 1
_UNCACHED_NODES = 400_000  # From here on it pays to fetch for each arc, too.


@inline
def prefetch_rows(level: Level, nodes: Ids, position: int, labels: Ids) -> None:
    """Fetch rows, and the labels that they lead to."""
    far = _ahead(nodes, position, _BOUNDS_AHEAD)
    prefetch(level.starts, far)
    prefetch(level.ends, far)
    first = level.starts[_ahead(nodes, position, _ROW_AHEAD)]
    prefetch(level.neighbors, first)
    prefetch(level.neighbors, first + np.uint64(16))
    if level.weights.size:
        prefetch(level.weights, first)
        prefetch(level.weights, first + np.uint64(16))
    if labels.size >= _UNCACHED_NODES:
        near = _ahead(nodes, position, _LABELS_AHEAD)
        for arc in range(level.starts[near], level.ends[near]):
            keep_rolled()
            prefetch(labels, level.neighbors[arc])


@inline
def prefetch_communities(
    level: Level, nodes: Ids, position: int, labels: Ids, objective: Objective, slots: Array
) -> None:
    """Fetch the nodes' masses, and the totals and slots of the communities that they will weigh."""
    _prefetch_own(nodes, position, labels, objective, _ROW_AHEAD, _LABELS_AHEAD)
    if labels.size >= _UNCACHED_NODES:
        near = _ahead(nodes, position, _TOTALS_AHEAD)
        for arc in range(level.starts[near], level.ends[near]):
            keep_rolled()
            prefetch(slots, labels[level.neighbors[arc]])
            _prefetch_row(objective.totals, labels[level.neighbors[arc]])


@inline
def prefetch_moves(nodes: Ids, targets: Ids, position: int, labels: Ids, objective: Objective) -> None:
    """Fetch what it takes to move nodes to their targets. That is quick, so it looks further ahead."""
    prefetch_for_writing(labels, _ahead(nodes, position, 4 * _ROW_AHEAD))
    _prefetch_row(objective.masses, _ahead(nodes, position, 4 * _ROW_AHEAD))
    _prefetch_row_for_writing(objective.totals, labels[_ahead(nodes, position, 4 * _LABELS_AHEAD)])
    _prefetch_row_for_writing(objective.totals, _ahead(targets, position, 4 * _LABELS_AHEAD))


@inline
def _prefetch_own(nodes: Ids, position: int, labels: Ids, objective: Objective, far: int, near: int) -> None:
    prefetch(labels, _ahead(nodes, position, far))
    _prefetch_row(objective.masses, _ahead(nodes, position, far))
    _prefetch_row(objective.totals, labels[_ahead(nodes, position, near)])


@inline
def _ahead(nodes: Ids, position: int, steps: int) -> np.uint32:
    return nodes[min(np.uint64(position + steps), np.uint64(nodes.size - 1))]


def _prefetch_by_row(fetch: Any) -> Any:
    """Return a function that fetches a row of masses or totals, unless they are sparse."""

    def in_python(_rows: Any, _row: Any) -> None:
        pass

    @overload(in_python, strict=False, jit_options=INLINED)
    def _(rows: Any, _row: Any) -> Any:
        if not isinstance(rows, types.Array):
            return lambda _rows, _row: None
        return lambda rows, row: fetch(rows, row * (1 if rows.ndim == 1 else rows.shape[-1]))

    return in_python


_prefetch_row, _prefetch_row_for_writing = map(_prefetch_by_row, (prefetch, prefetch_for_writing))
