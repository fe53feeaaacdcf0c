"""Sweep cuts: rank some nodes, and find the conductance of every prefix of that ranking."""

import numpy as np

from coterie.core.arrays import Array, Flags, Floats, Ids, frozen
from coterie.graphs.csr import Csr, arc_range
from coterie.runtime.jit import inline, tight_kernel

# In a graph without structure, half of the edges of half of the nodes leave them. With this value, the
# whole graph, whose conductance is 0 / 0, is chosen only if no cut does better than that.
_CONDUCTANCE_OF_WHOLE_GRAPH = 0.5
_ROUND_OFF = 1e-9


def rank_nodes(nodes: Array, scores: Array) -> Ids:
    """Sort nodes by falling score, and then by their position in the graph.

    Scores are compared to seven digits, so that round-off does not decide a tie. Negative ones count as 0.
    """
    bits = np.abs(np.maximum(scores, 0)).astype(np.float32).view(np.uint32)  # They sort as the numbers do.
    keys = (~bits).astype(np.uint64) << np.uint64(32) | nodes.astype(np.uint64)
    keys.sort()
    return keys.astype(np.uint32)


def sweep(csr: Csr, order: Ids, total_volume: float, is_inside: Flags) -> Floats:
    """Return the conductance of each prefix of `order`, in time proportional to the volume of `order`.

    `is_inside` is scratch space with one false flag per node, and is left as it was.
    """
    conductances = np.empty(order.size)
    _sweep(csr, frozen(order, np.uint32), float(total_volume), is_inside, conductances)
    return conductances


def find_best_cut(conductances: Floats) -> int:
    """Return the position of the least conductance, or of the first that differs from it by round-off."""
    return int(np.argmax(conductances <= conductances.min() * (1 + _ROUND_OFF)))


@inline
def extend_prefix(
    neighbors: Ids, weights: Floats, start: int, end: int, is_inside: Flags, cut: float, volume: float
) -> tuple[float, float]:
    """Return the cut and the volume of a prefix after adding the node that has the arcs `start:end`.

    `weights` is empty if all weigh 1. The neighbors of the first node are not read, so need not be known.
    """
    is_first = not volume
    for arc in range(start, end):
        weight = weights[arc] if weights.size else 1.0
        volume += weight
        cut += weight if is_first else weight * (1 - 2 * is_inside[neighbors[arc]])
    return cut, volume


@inline
def conductance_of(cut: float, volume: float, total_volume: float) -> float:
    """Divide a set's cut by its volume, or by the volume of the other nodes if that is less."""
    lesser = min(volume, total_volume - volume)
    return _CONDUCTANCE_OF_WHOLE_GRAPH if lesser <= _ROUND_OFF * volume else max(cut, 0.0) / lesser


@tight_kernel
def _sweep(csr: Csr, order: Ids, total_volume: float, is_inside: Flags, conductances: Floats) -> None:
    cut = volume = 0.0
    for position in range(order.size):
        start, end = arc_range(csr, order[position])
        cut, volume = extend_prefix(csr.neighbors, csr.weights, start, end, is_inside, cut, volume)
        is_inside[order[position]] = True
        conductances[position] = conductance_of(cut, volume, total_volume)
    for node in order:
        is_inside[node] = False
