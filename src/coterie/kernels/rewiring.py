"""Random graphs with the degrees of a given one, by swapping the ends of edges."""

import numpy as np

from coterie.core.arrays import Floats, Ids, Ints, frozen
from coterie.core.graph import Graph
from coterie.core.groups import Groups
from coterie.core.jit import inline, tight_kernel
from coterie.kernels.draws import random_below

_SWEEPS = 6  # Each edge takes part in twice as many attempts.


class Rewiring:
    """A graph's edges, ready to be shuffled many times.

    Pairs that are joined both ways swap only with each other, so that a directed graph keeps its
    reciprocity as well as its in- and out-degrees. Loops stay where they are.
    """

    def __init__(self, graph: Graph) -> None:
        sources, targets, weights = graph.edge_arrays()
        self._directed = graph.directed
        n_links = sources.size - int(np.count_nonzero(graph.loops))
        self._loops = sources[n_links:], weights[n_links:]
        forward = backward = np.arange(n_links)
        self._n_mutual = n_links
        if graph.directed:
            tails, heads = sources[:n_links].astype(np.int64), targets[:n_links].astype(np.int64)
            keys, reversed_keys = tails * graph.n_nodes + heads, heads * graph.n_nodes + tails
            backward = np.minimum(np.searchsorted(keys, reversed_keys), n_links - 1)
            is_mutual = keys[backward] == reversed_keys
            mutual = np.flatnonzero(is_mutual & (tails < heads))
            forward, self._n_mutual = np.append(mutual, np.flatnonzero(~is_mutual)), mutual.size
        self._ends = np.column_stack((sources[forward], targets[forward]))
        self._weights = np.column_stack((weights[forward], weights[backward[forward]]))
        rows = Groups.from_labels(self._ends.ravel(), graph.n_nodes)
        self._starts, self._neighbors = rows.starts, self._ends.ravel()[rows.members ^ 1]
        self._slots = np.empty(self._ends.shape, np.uint32)
        self._slots.ravel()[rows.members] = np.arange(self._ends.size)

    def shuffled(self, share: float, seed: int) -> tuple[Ids, Ids, Floats]:
        """Return sources, targets and weights, after a share of the edges have traded ends and weights."""
        rng = np.random.default_rng(seed)
        ends, slots, neighbors = self._ends.copy(), self._slots.copy(), self._neighbors.copy()
        weights, n_mutual = self._weights.copy(), self._n_mutual
        for first, end, mutual in ((0, n_mutual, True), (n_mutual, len(ends), False)):
            count = min(end - first, max(2, round(share * (end - first))))
            drawn = first + rng.choice(end - first, count, replace=False)
            picked = frozen(np.sort(drawn))
            weights[picked] = weights[drawn]
            for _ in range(_SWEEPS):
                _swap_ends(picked, mutual, int(rng.integers(2**63)), self._starts, neighbors, ends, slots)
        back, (looped, loop_weights) = slice(n_mutual if self._directed else 0), self._loops
        return (
            np.concatenate((ends[:, 0], ends[back, 1], looped)),
            np.concatenate((ends[:, 1], ends[back, 0], looped)),
            np.concatenate((weights[:, 0], weights[back, 1], loop_weights)),
        )


@inline
def _are_joined(starts: Ints, neighbors: Ids, first: int, second: int) -> bool:
    if starts[first + 1] - starts[first] > starts[second + 1] - starts[second]:
        first, second = second, first
    joined = first == second
    for slot in range(np.uint64(starts[first]), np.uint64(starts[first + 1])):
        joined |= neighbors[slot] == second
    return joined


@tight_kernel
def _swap_ends(
    picked: Ints, mutual: bool, seed: int, starts: Ints, neighbors: Ids, ends: Ids, slots: Ids
) -> None:
    """Offer each picked edge the end of another. `slots` says where in its node's row each end lies."""
    for edge in picked:
        draw = np.int64(random_below(seed, edge, 2 * picked.size))
        other, side = picked[draw // 2], draw % 2 if mutual else 1
        tail, head = ends[edge, 0], ends[edge, 1]
        other_tail, other_head = ends[other, 1 - side], ends[other, side]
        if _are_joined(starts, neighbors, tail, other_head) or _are_joined(
            starts, neighbors, other_tail, head
        ):
            continue
        neighbors[slots[edge, 0]], neighbors[slots[other, side]] = other_head, tail
        neighbors[slots[edge, 1]], neighbors[slots[other, 1 - side]] = other_tail, head
        ends[edge, 1], ends[other, side] = other_head, head
        slots[edge, 1], slots[other, side] = slots[other, side], slots[edge, 1]
