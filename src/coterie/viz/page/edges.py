"""The edges that a report holds: all of them, or each node's strongest and a sample inside each community."""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Array, Floats, Ints, frozen
from coterie.description.ties import Ties
from coterie.graphs.csr import Csr, arc_range
from coterie.graphs.groups import Groups
from coterie.kernels.draws import random_below
from coterie.results.leaders import first_members
from coterie.runtime.intrinsics import prefetch
from coterie.runtime.jit import tight_kernel
from coterie.runtime.progress import checkpoint
from coterie.runtime.work import split_into_calls

MOST_EDGES_DRAWN = 2000
_AHEAD = 16


class EdgeLimits(NamedTuple):
    """About how many edges may be kept, how many members of a community are drawn, and the sample's seed."""

    budget: int
    most_members: int
    seed: int


def choose_arcs(ties: Ties, limits: EdgeLimits) -> Ints:
    """Return positions in `ties.adjacency`. An edge may come twice, in either direction."""
    rows, (budget, most_members, seed) = ties.adjacency, limits
    if rows.neighbors.size <= 2 * budget:
        return np.flatnonzero(rows.arc_sources() < rows.neighbors)
    starts = frozen(np.append(0, np.cumsum(np.minimum(ties.degrees, budget // rows.n_nodes))))
    strongest = np.empty(starts[-1], np.int64)
    for span in split_into_calls(rows.indptr):
        _pick_strongest(rows, frozen(ties.strengths), starts, *span, strongest)
        checkpoint()

    ranked = ties.ranking.groups
    drawn = first_members(ranked, np.full(ranked.n_groups, most_members))
    sizes = drawn.sizes()
    sample = np.empty(np.minimum(sizes * (sizes - 1) // 2, MOST_EDGES_DRAWN).sum(), np.int64)
    n_kept = _sample_inside(rows, drawn, seed, np.zeros(rows.n_nodes, np.bool_), sample)
    return np.append(strongest, sample[:n_kept])


@tight_kernel
def _pick_strongest(rows: Csr, strengths: Floats, starts: Ints, first: int, end: int, arcs: Ints) -> None:
    """Fill each node's part of `arcs` with its strongest arcs, as a heap with the weakest of them on top."""
    for node in range(first, end):
        top, size, start = starts[node], starts[node + 1] - starts[node], np.int64(rows.indptr[node])
        for arc in range(start, np.int64(rows.indptr[node + 1]) if size else start):
            if arc + _AHEAD < rows.neighbors.size:
                prefetch(strengths, rows.neighbors[arc + _AHEAD])
            slot = max(size - 1 - (arc - start), 0)  # The heap is built from its last slot up.
            if arc - start >= size and _is_weaker(rows, strengths, arc, arcs[top]):
                continue
            while 2 * slot + 1 < size:
                child = 2 * slot + 1
                if child + 1 < size and _is_weaker(rows, strengths, arcs[top + child + 1], arcs[top + child]):
                    child += 1
                if _is_weaker(rows, strengths, arc, arcs[top + child]):
                    break
                arcs[top + slot], slot = arcs[top + child], child
            arcs[top + slot] = arc


@tight_kernel
def _is_weaker(rows: Csr, strengths: Floats, arc: int, other: int) -> bool:
    """Of equal weights, the arc to the neighbor with more weight in all wins, and then the earlier arc."""
    if rows.weights.size and rows.weights[arc] != rows.weights[other]:
        return rows.weights[arc] < rows.weights[other]
    own, theirs = strengths[rows.neighbors[arc]], strengths[rows.neighbors[other]]
    return own < theirs or (own == theirs and arc > other)


@tight_kernel
def _sample_inside(rows: Csr, drawn: Groups, seed: int, is_member: Array, arcs: Ints) -> int:
    """Keep a uniform sample of each community's edges in `arcs`, and return how many that is."""
    n_kept = 0
    for community in range(drawn.starts.size - 1):
        members = drawn.members[drawn.starts[community] : drawn.starts[community + 1]]
        for node in members:
            is_member[node] = True
        n_seen = 0
        for node in members:
            is_member[node] = False  # So that each pair is met once.
            for arc in range(*arc_range(rows, node)):
                if is_member[rows.neighbors[arc]]:
                    slot = n_seen if n_seen < MOST_EDGES_DRAWN else random_below(seed, n_seen, n_seen + 1)
                    n_seen += 1
                    if slot < MOST_EDGES_DRAWN:
                        arcs[n_kept + slot] = arc
        n_kept += min(n_seen, MOST_EDGES_DRAWN)
    return n_kept
