"""Personalized PageRank by pushing residuals (Andersen, Chung and Lang), on unweighted graphs.

Nodes get numbers of their own as they are reached, and the row of a node is copied under those
numbers when it first pushes. So nothing has the size of the graph, and later pushes stay in cache.
"""

from typing import NamedTuple, Self

import numpy as np

from coterie.core.arrays import NO_ID, Floats, Ids, Ints, Offsets, frozen
from coterie.core.csr import Csr, arc_range
from coterie.core.jit import inline, tight_kernel
from coterie.kernels.node_table import empty_table, slot_of

_FIRST_ROOM = 2**12
_ARCS_A_NODE = 4
_WORK_A_CALL = 2 * 10**8
_DONE, _PAUSED, _FULL = 0, 1, 2


class _Patch(NamedTuple):
    """The reached part of a graph. `counts` has the nodes, and the arcs copied; 0 starts no row."""

    counts: Ints
    table: Ids
    nodes: Ids
    degrees: Floats
    ranks: Floats
    residuals: Floats
    limits: Floats
    row_starts: Offsets
    neighbors: Ids
    queue: Ids

    @classmethod
    def empty(cls, room: int) -> Self:
        """`room` is a power of two, and one more than the nodes that fit."""
        return cls(
            np.array([0, 1], np.int64),
            empty_table(room // 2 - 1),
            np.empty(room, np.uint32),
            np.empty(room),
            np.empty(room),
            np.empty(room),
            np.empty(room),
            np.empty(room, np.uint64),
            np.empty(_ARCS_A_NODE * room, np.uint32),
            np.empty(room, np.uint32),
        )


class PushPageRank:
    """The walk that goes on with probability `alpha`, and otherwise restarts at one of `sources`."""

    def __init__(self, csr: Csr, sources: Ids, alpha: float) -> None:
        self._csr, self._alpha = csr, float(alpha)
        self._patch = _Patch.empty(max(_FIRST_ROOM, 2 << sources.size.bit_length()))
        _enter(csr, frozen(sources, np.uint32), self._patch)
        self._patch.residuals[: sources.size] = 1 / sources.size

    def refine(self, tolerance: float) -> tuple[Ids, Floats, Floats]:
        """Push on until each rank is short by at most `tolerance` times the node's degree.

        Return the nodes of positive rank, their ranks and their degrees. All calls together take
        O(1 / (tolerance (1 - alpha))) time.
        """
        while (outcome := _push(self._csr, self._alpha, float(tolerance), self._patch)) != _DONE:
            if outcome == _FULL:
                self._enlarge()
        patch = self._patch
        pushed = np.flatnonzero(patch.ranks[: patch.counts[0]])
        return patch.nodes[pushed], patch.ranks[pushed], patch.degrees[pushed]

    def _enlarge(self) -> None:
        old, new = self._patch, _Patch.empty(4 * self._patch.nodes.size)
        n_nodes, n_arcs = old.counts
        _enter(self._csr, frozen(old.nodes[:n_nodes]), new)
        for name in ("ranks", "residuals", "row_starts"):
            getattr(new, name)[:n_nodes] = getattr(old, name)[:n_nodes]
        new.neighbors[:n_arcs], new.counts[1] = old.neighbors[:n_arcs], n_arcs
        self._patch = new


@inline
def _number(csr: Csr, node: int, tolerance: float, patch: _Patch) -> np.uint32:
    slot = slot_of(patch.table, patch.nodes, node)
    if patch.table[slot] == NO_ID:
        number = patch.counts[0]
        start, end = arc_range(csr, node)
        patch.table[slot], patch.nodes[number], patch.degrees[number] = number, node, end - start
        patch.ranks[number] = patch.residuals[number] = 0.0
        patch.limits[number], patch.row_starts[number] = tolerance * (end - start), 0
        patch.counts[0] += 1
    return np.uint32(patch.table[slot])


@tight_kernel
def _enter(csr: Csr, nodes: Ids, patch: _Patch) -> None:
    for node in nodes:
        _number(csr, node, 0.0, patch)


@tight_kernel
def _push(csr: Csr, alpha: float, tolerance: float, patch: _Patch) -> int:
    """A node is in the ring `queue` just while its residual is over its limit."""
    residuals, limits, queue = patch.residuals, patch.limits, patch.queue
    head = tail = work = np.uint64(0)
    one, mask = np.uint64(1), np.uint64(queue.size - 1)
    for number in range(patch.counts[0]):
        limits[number] = tolerance * patch.degrees[number]
        queue[tail] = number
        tail += np.uint64(residuals[number] > limits[number])
    while head != tail:
        number = queue[head]
        head, degree = (head + one) & mask, np.int64(patch.degrees[number])
        if not patch.row_starts[number]:
            if patch.counts[0] + degree >= queue.size or patch.counts[1] + degree > patch.neighbors.size:
                return _FULL
            patch.row_starts[number] = patch.counts[1]
            for arc in range(*arc_range(csr, patch.nodes[number])):
                patch.neighbors[patch.counts[1]] = _number(csr, csr.neighbors[arc], tolerance, patch)
                patch.counts[1] += 1
        moved = residuals[number] - limits[number] / 2
        residuals[number] = limits[number] / 2
        patch.ranks[number] += (1 - alpha) * moved if degree else moved
        share, start = alpha * moved / degree, patch.row_starts[number]
        for arc in range(start, start + np.uint64(degree)):
            neighbor = patch.neighbors[arc]
            before, limit = residuals[neighbor], limits[neighbor]
            residuals[neighbor] = before + share
            queue[tail] = neighbor
            tail = (tail + np.uint64((before <= limit) & (before + share > limit))) & mask
        work += np.uint64(degree)
        if work > _WORK_A_CALL:
            return _PAUSED
    return _DONE
