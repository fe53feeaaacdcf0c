"""Random graphs with the degrees of a given one, by swapping the ends of edges."""

import numpy as np

from coterie.core.arrays import Array, Floats, Ids, Ints, frozen
from coterie.core.graph import Graph
from coterie.core.jit import inline, tight_kernel
from coterie.kernels.draws import random_below
from coterie.kernels.intrinsics import prefetch

_SWEEPS = 6  # Each edge takes part in twice as many attempts.
_AHEAD = 8  # So many swaps pass while memory answers.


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
        self._pairs = np.zeros(1 << (2 * len(self._ends)).bit_length(), np.uint64)
        _add_pairs(self._pairs, self._ends)

    def shuffled(self, share: float, seed: int) -> tuple[Ids, Ids, Floats]:
        """Return sources, targets and weights, after a share of the edges have traded ends and weights."""
        rng = np.random.default_rng(seed)
        ends, pairs = self._ends.copy(), self._pairs.copy()
        weights, n_mutual = self._weights.copy(), self._n_mutual
        for first, end, mutual in ((0, n_mutual, True), (n_mutual, len(ends), False)):
            count = min(end - first, max(2, round(share * (end - first))))
            drawn = first + rng.choice(end - first, count, replace=False)
            picked = frozen(np.sort(drawn))
            weights[picked], own_ends = weights.take(drawn, axis=0), ends.take(picked, axis=0)
            for _ in range(_SWEEPS):
                _swap_ends(picked, mutual, int(rng.integers(2**63)), own_ends.ravel(), pairs)
            ends[picked] = own_ends
        back, (looped, loop_weights) = slice(n_mutual if self._directed else 0), self._loops
        return (
            np.concatenate((ends[:, 0], ends[back, 1], looped)),
            np.concatenate((ends[:, 1], ends[back, 0], looped)),
            np.concatenate((weights[:, 0], weights[back, 1], loop_weights)),
        )


@inline
def _key(first: int, second: int) -> np.uint64:
    """Name a pair in either order. No pair has the key 0, which marks a free slot."""
    return np.uint64(min(first, second)) << np.uint64(32) | np.uint64(max(first, second))


@inline
def _home(pairs: Array, key: np.uint64) -> np.uint64:
    return (key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) & np.uint64(pairs.size - 1)


@inline
def _slot(pairs: Array, key: np.uint64) -> np.uint64:
    """Return the slot that has the key, or else the free one to put it in."""
    slot = _home(pairs, key)
    while pairs[slot] != 0 and pairs[slot] != key:
        slot = (slot + np.uint64(1)) & np.uint64(pairs.size - 1)
    return slot


@inline
def _replace(pairs: Array, old_key: np.uint64, new_key: np.uint64) -> None:
    """Keys that had to pass the old one move up, so that no search ends early at its hole."""
    mask, hole = np.uint64(pairs.size - 1), _slot(pairs, old_key)
    slot = (hole + np.uint64(1)) & mask
    while pairs[slot] != 0:
        if (slot - _home(pairs, pairs[slot])) & mask >= (slot - hole) & mask:
            pairs[hole], hole = pairs[slot], slot
        slot = (slot + np.uint64(1)) & mask
    pairs[hole] = 0
    pairs[_slot(pairs, new_key)] = new_key


@tight_kernel
def _add_pairs(pairs: Array, ends: Ids) -> None:
    for edge in range(len(ends)):
        key = _key(ends[edge, 0], ends[edge, 1])
        pairs[_slot(pairs, key)] = key


@inline
def _offer(picked: Ints, mutual: bool, seed: int, edge: int) -> np.int64:
    """Draw the end that an edge is offered, as a position in the flat list of ends."""
    return np.int64(random_below(seed, picked[edge], 2 * picked.size)) | (not mutual)


@tight_kernel
def _swap_ends(picked: Ints, mutual: bool, seed: int, ends: Ids, pairs: Array) -> None:
    """Offer each edge another's end for its head. `pairs` is a hash set of all the joined pairs."""
    for edge in range(picked.size):
        if edge + 2 * _AHEAD < picked.size:
            prefetch(ends, _offer(picked, mutual, seed, edge + 2 * _AHEAD))
            offered = _offer(picked, mutual, seed, edge + _AHEAD)
            for tail in ends[2 * (edge + _AHEAD)], ends[offered ^ 1]:
                for head in ends[2 * (edge + _AHEAD) + 1], ends[offered]:
                    prefetch(pairs, _home(pairs, _key(tail, head)))
        offered = _offer(picked, mutual, seed, edge)
        tail, head = ends[2 * edge], ends[2 * edge + 1]
        other_tail, other_head = ends[offered ^ 1], ends[offered]
        if tail == other_head or other_tail == head:
            continue
        own, others = _key(tail, other_head), _key(other_tail, head)
        if pairs[_slot(pairs, own)] == 0 and pairs[_slot(pairs, others)] == 0:
            _replace(pairs, _key(tail, head), own)
            _replace(pairs, _key(other_tail, other_head), others)
            ends[2 * edge + 1], ends[offered] = other_head, head
