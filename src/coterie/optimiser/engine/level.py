"""One level of the hierarchy, and the ways in which kernels read its rows."""

from typing import NamedTuple, Self

import numpy as np

from coterie.core.arrays import Array, Floats, Floats32, Ids, Offsets, frozen
from coterie.kernels.containers.tally import Tally, add
from coterie.runtime.intrinsics import keep_rolled, pick
from coterie.runtime.jit import inline

SHORT_ROW = 64  # A longer row repeats so many labels that listing each once pays.


class Level(NamedTuple):
    """A symmetric graph without loops; a row may repeat a neighbour. No `weights` means all are 1.

    Rows have their own ends, so that threads can write them with gaps and nothing is copied.
    """

    starts: Offsets
    ends: Offsets
    neighbors: Ids
    weights: Floats32
    n_arcs: int

    @classmethod
    def of(cls, starts: Array, ends: Array, neighbors: Array, weights: Array, n_arcs: int) -> Self:
        return cls(frozen(starts), frozen(ends), frozen(neighbors), frozen(weights, np.float32), n_arcs)

    def total_weight(self) -> float:
        """Sum the sizes of the edges' weights, on a level whose rows have no gaps."""
        return (float(np.abs(self.weights).sum()) if self.weights.size else self.n_arcs) / 2


@inline
def weight_of(level: Level, arc: int) -> float:
    return np.float64(level.weights[arc]) if level.weights.size else 1.0


@inline
def tally_row(level: Level, node: int, labels: Ids, tally: Tally, n_keys: np.uint64) -> np.uint64:
    """Add a node's weight to each label among its neighbours."""
    for arc in range(level.starts[node], level.ends[node]):
        keep_rolled()
        n_keys = add(tally, n_keys, labels[level.neighbors[arc]], weight_of(level, arc))
    return n_keys


@inline
def list_row(level: Level, node: int, labels: Ids, own: np.uint32, keys: Ids) -> tuple[float, float]:
    """Write the label of each arc into `keys`. Return the weight to `own`, and a bound on all others."""
    first, own_sum, whole_sum = level.starts[node], 0.0, 0.0
    for key in range(level.ends[node] - first):
        keep_rolled()
        keys[key] = label = labels[level.neighbors[first + key]]
        own_sum += pick(label == own, weight_of(level, first + key), 0.0)
        whole_sum += abs(weight_of(level, first + key))
    return own_sum, whole_sum - own_sum


@inline
def sum_listed(level: Level, node: int, own: np.uint32, keys: Ids, slots: Array, weights: Floats) -> None:
    """Sum the weights of the keys that `list_row` wrote at each label's last key. The rest and `own` get 0.

    Repeats stay in the list, so that loops over it have a length that the processor can foresee.
    """
    first, degree = level.starts[node], level.ends[node] - level.starts[node]
    for key in range(degree):
        keep_rolled()
        slots[keys[key]], weights[key] = key, 0.0
    slots[own] = degree
    for key in range(degree):
        keep_rolled()
        weights[slots[keys[key]]] += weight_of(level, first + key)


@inline
def weight_to(level: Level, node: int, labels: Ids, label: np.uint32) -> float:
    """Return a node's weight to one label."""
    total = 0.0
    for arc in range(level.starts[node], level.ends[node]):
        keep_rolled()
        total += pick(labels[level.neighbors[arc]] == label, weight_of(level, arc), 0.0)
    return total
