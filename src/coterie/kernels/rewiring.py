"""Random graphs with the degrees of a given one, by swapping the ends of edges."""

import numpy as np

from coterie.core.arrays import Floats, Ids, Ints, frozen
from coterie.core.graph import Graph
from coterie.core.jit import inline, tight_kernel
from coterie.kernels.draws import random_below
from coterie.kernels.intrinsics import prefetch
from coterie.kernels.pair_table import PairTable, enter_link, expect_link, free_slot, has_link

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
        self._pairs = PairTable.empty(2 * len(self._ends), n_sums=0)  # Spare room shortens searches.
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


@tight_kernel
def _add_pairs(pairs: PairTable, ends: Ids) -> None:
    for edge in range(len(ends)):
        enter_link(pairs, ends[edge, 0], ends[edge, 1])


@inline
def _offer(picked: Ints, mutual: bool, seed: int, edge: int) -> np.int64:
    """Draw the end that an edge is offered, as a position in the flat list of ends."""
    return np.int64(random_below(seed, picked[edge], 2 * picked.size)) | (not mutual)


@tight_kernel
def _swap_ends(picked: Ints, mutual: bool, seed: int, ends: Ids, pairs: PairTable) -> None:
    """Offer each edge another's end for its head. `pairs` is a hash set of all the joined pairs."""
    for edge in range(picked.size):
        if edge + 2 * _AHEAD < picked.size:
            prefetch(ends, _offer(picked, mutual, seed, edge + 2 * _AHEAD))
            offered = _offer(picked, mutual, seed, edge + _AHEAD)
            for tail in ends[2 * (edge + _AHEAD)], ends[offered ^ 1]:
                for head in ends[2 * (edge + _AHEAD) + 1], ends[offered]:
                    expect_link(pairs, tail, head)
        offered = _offer(picked, mutual, seed, edge)
        tail, head = ends[2 * edge], ends[2 * edge + 1]
        other_tail, other_head = ends[offered ^ 1], ends[offered]
        if tail == other_head or other_tail == head:
            continue
        if not has_link(pairs, tail, other_head) and not has_link(pairs, other_tail, head):
            for end, old, new in (tail, head, other_head), (other_tail, other_head, head):
                free_slot(pairs, enter_link(pairs, end, old))
                enter_link(pairs, end, new)
            ends[2 * edge + 1], ends[offered] = other_head, head
