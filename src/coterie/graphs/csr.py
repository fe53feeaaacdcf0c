"""Adjacency in compressed rows, as kernels see it."""

import math
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from coterie.core.arrays import Array, Floats, Ids, Ints, Offsets, frozen
from coterie.runtime.jit import inline, tight_kernel

if TYPE_CHECKING:
    import scipy.sparse

UNIT_WEIGHTS: Floats = frozen(np.empty(0))
_LEAST = 1e-30  # A normalized weight must not round to 0 as a float32.


class Csr(NamedTuple):
    """Node `u` has the arcs `indptr[u]:indptr[u + 1]`. `weights` is empty if all weigh 1.

    Build one with `Csr.of`: Numba compiles a kernel again for any other dtype or write flag.
    """

    indptr: Offsets
    neighbors: Ids
    weights: Floats

    @classmethod
    def of(cls, indptr: Array, neighbors: Array, weights: Array = UNIT_WEIGHTS) -> Self:
        return cls(frozen(indptr, np.uint64), frozen(neighbors, np.uint32), frozen(weights, np.float64))

    def __reduce__(self) -> tuple[object, ...]:
        return Csr.of, tuple(self)

    @property
    def n_nodes(self) -> int:
        return self.indptr.size - 1

    def degrees(self) -> Ints:
        """Count the arcs of each node."""
        return (self.indptr[1:] - self.indptr[:-1]).view(np.int64)

    def strengths(self) -> Floats:
        """Sum the weights of each node's arcs."""
        if not self.weights.size:
            return self.degrees().astype(np.float64)
        sums = np.empty(self.n_nodes)
        _sum_rows(self, sums)
        return sums

    def arc_sources(self) -> Ids:
        """Return the node that each arc leaves."""
        return np.repeat(np.arange(self.n_nodes, dtype=np.uint32), self.degrees())

    def arc_weights(self) -> Floats:
        """Return a weight for each arc, also where all are 1."""
        return self.weights if self.weights.size else frozen(np.ones(self.neighbors.size))

    def unweighted(self) -> "Csr":
        return Csr(self.indptr, self.neighbors, UNIT_WEIGHTS)

    def take(self, arcs: Ints) -> "Csr":
        """Keep only the arcs at these positions, which must be in rising order."""
        weights = self.weights[arcs] if self.weights.size else UNIT_WEIGHTS
        return Csr.of(np.searchsorted(arcs, self.indptr.view(np.int64)), self.neighbors[arcs], weights)

    def normalized(self) -> "Csr":
        """Scale weights to at most 1 and round them, so that their unit cannot decide a tie."""
        if not self.weights.size:
            return self
        scaled = np.empty(self.weights.size)
        are_all_one = _scale(frozen(self.weights), weight_unit(self), scaled)
        return Csr(self.indptr, self.neighbors, UNIT_WEIGHTS if are_all_one else frozen(scaled))

    def transposed(self) -> "Csr":
        """Reverse every arc. The rows of the result are sorted, whether or not these are."""
        indptr = np.zeros(self.n_nodes + 2, np.uint64)
        neighbors, weights = np.empty_like(self.neighbors), np.empty_like(self.weights)
        _transpose(self, indptr, neighbors, weights)
        return Csr.of(indptr[:-1], neighbors, weights)

    def is_symmetric(self) -> bool:
        """Tell whether each arc has a reverse of the same weight. The rows must be sorted."""
        return bool(_is_symmetric(self, self.indptr[:-1].copy()))

    def to_scipy(self) -> "scipy.sparse.csr_array":
        """Copy the arcs into a SciPy matrix."""
        import scipy.sparse

        index = np.int32 if self.neighbors.size < 2**31 else np.int64
        parts = (self.arc_weights().copy(), self.neighbors.astype(index), self.indptr.astype(index))
        return scipy.sparse.csr_array(parts, shape=(self.n_nodes, self.n_nodes))


def weight_unit(csr: Csr, loops: Floats = UNIT_WEIGHTS) -> float:
    """Return the unit in which methods measure weights: the largest size of an arc, or else of a loop."""
    weights = csr.weights if csr.neighbors.size else loops
    return (float(max(weights.max(), -weights.min())) if weights.size else 0.0) or 1.0


@inline
def arc_range(csr: Csr, node: int) -> tuple[np.uint64, np.uint64]:
    """Return the bounds of a node's arcs, for `range(*...)`. Unsigned indices need no sign test."""
    return csr.indptr[np.uint64(node)], csr.indptr[np.uint64(node) + np.uint64(1)]


@inline
def arc_weight(csr: Csr, arc: int) -> float:
    return csr.weights[arc] if csr.weights.size else 1.0


@tight_kernel
def _sum_rows(csr: Csr, sums: Floats) -> None:
    for node in range(sums.size):
        total = 0.0
        for arc in range(csr.indptr[node], csr.indptr[node + 1]):
            total += csr.weights[arc]
        sums[node] = total


@tight_kernel
def _scale(weights: Floats, unit: float, scaled: Floats) -> bool:
    are_all_one = True
    for arc in range(weights.size):
        share = weights[arc] / unit
        scaled[arc] = np.float32(math.copysign(_LEAST, share) if math.fabs(share) < _LEAST else share)
        are_all_one &= scaled[arc] == 1
    return are_all_one


@tight_kernel
def _transpose(csr: Csr, indptr: Offsets, neighbors: Ids, weights: Floats) -> None:
    # `indptr` is one entry too long: shifted by one, it serves as each row's write cursor.
    counts, cursors = indptr[2:], indptr[1:]
    for target in csr.neighbors:
        counts[target] += np.uint64(1)
    for node in range(counts.size):
        counts[node] += cursors[node]
    for node in range(counts.size):
        for arc in range(csr.indptr[node], csr.indptr[node + 1]):
            target = csr.neighbors[arc]
            slot = cursors[target]
            cursors[target] = slot + np.uint64(1)
            neighbors[slot] = node
            if weights.size:
                weights[slot] = csr.weights[arc]


@tight_kernel
def _is_symmetric(csr: Csr, cursors: Offsets) -> bool:
    # Rows are visited in order, so an arc's reverse is the next unmatched arc of its target.
    for node in range(cursors.size):
        row_end = csr.indptr[node + 1]
        for arc in range(cursors[node], row_end):
            target = csr.neighbors[arc]
            reverse = cursors[target]
            if reverse == arc_range(csr, target)[1] or csr.neighbors[reverse] != node:
                return False
            if csr.weights.size and csr.weights[reverse] != csr.weights[arc]:
                return False
            cursors[target] = reverse + np.uint64(1)
        cursors[node] = row_end
    return True
