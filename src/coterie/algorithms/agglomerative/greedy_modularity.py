"""Greedy merging by modularity."""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import NO_ID, Floats, Ids, Ints
from coterie.core.clustering import NodeClustering
from coterie.core.csr import Csr
from coterie.core.graph import Graph, Weight
from coterie.core.jit import inline, tight_kernel
from coterie.core.progress import Progress
from coterie.core.registry import algorithm
from coterie.kernels.components import find_root
from coterie.kernels.heap import Heap, heap_pop, heap_remove, heap_set
from coterie.kernels.hierarchy import cut_into, scored_by_modularity
from coterie.kernels.scaling import unit_free

_BLOCK = np.uint64(32)
_WORK_A_CALL = 2**26


@algorithm(directed=True)
def greedy_modularity(graph: Graph, weight: Weight = "weight") -> NodeClustering:
    """Merge the two communities that raise modularity most, until no merge raises it.

    Choose it for a hierarchy without random choices. It tends to grow a few very large
    communities, and `leiden` reaches a higher modularity sooner.

    Returns
    -------
    NodeClustering
        With its modularity in `quality`, and a `dendrogram` that goes on past the best cut.

    Notes
    -----
    O(m·d) time for a dendrogram of depth d, so O(m·n) at worst, and O(m log n) memory at worst.
    A directed graph is scored by directed modularity.

    References
    ----------
    .. [1] Clauset, Newman and Moore (2004). doi:10.1103/PhysRevE.70.066111

    Examples
    --------
    >>> triangles = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (3, 5)]
    >>> greedy_modularity(triangles).communities
    [[0, 1, 2], [3, 4, 5]]
    """
    return cut_into(graph, scored_by_modularity(graph, _merge_all(graph)))


class _Communities(NamedTuple):
    """Of two adjacent communities, the one that changed last answers for their gain in the heap.

    A gain only falls while neither changes, so a key stays a bound without being updated.
    """

    parents: Ids
    changed_at: Ints
    leaving: Floats
    entering: Floats
    total_weight: float


class _Rows(NamedTuple):
    """Each community's weight to others, under the names that those had when the row was stored."""

    starts: Ints
    sizes: Ints
    capacities: Ints
    neighbors: Ids
    weights: Floats
    end: Ints


class _Front(NamedTuple):
    """The row of the community that is growing, which it often does for many merges on end.

    `bounds` holds, for each block of slots, a gain that none of them exceeds. It falls as the community
    grows, by what the least `leaving` and `entering` in the block lose, so that a hub's many equal leaves
    need not be read again after each merge.
    """

    neighbors: Ids
    weights: Floats
    leaving: Floats
    entering: Floats
    slots: Ids
    bounds: Floats
    least_leaving: Floats
    least_entering: Floats


def _merge_all(graph: Graph) -> Ids:
    n_nodes = graph.n_nodes
    csr, loops, strengths = unit_free(graph)
    if graph.directed:
        matrix = csr.to_scipy()
        leaving, entering = matrix.sum(axis=1) + loops, matrix.sum(axis=0) + loops
        both_ways = matrix + matrix.T
        csr = Csr.of(both_ways.indptr, both_ways.indices, both_ways.data)
    else:
        leaving, entering = strengths / 2, strengths / 2
    names = np.arange(n_nodes, dtype=np.uint32)
    communities = _Communities(names, np.arange(n_nodes), leaving, entering, float(leaving.sum()))
    starts, n_arcs = csr.indptr[:-1].astype(np.int64), csr.neighbors.size
    rows = _Rows(starts, csr.degrees(), csr.degrees(), csr.neighbors, csr.arc_weights(), np.array([n_arcs]))
    floats = np.empty((3, n_nodes))
    no_slots, by_block = np.full(n_nodes, NO_ID), np.empty((3, n_nodes // int(_BLOCK) + 1))
    front = _Front(np.empty_like(names), floats[0], floats[1], floats[2], no_slots, *by_block)
    heap = Heap(np.full(n_nodes, -np.inf), names.copy(), names.copy(), np.array([n_nodes]))
    merges, n_merges = np.empty((n_nodes, 2), np.uint32), 0
    with Progress("Merging communities", n_nodes) as progress:
        while heap.size[0]:
            if rows.end[0] + 2 * n_nodes > rows.neighbors.size:
                rows = _with_room(rows, 2 * (n_arcs + n_nodes))
            before, n_merges = n_merges, _merge_some(communities, rows, front, heap, merges, n_merges)
            progress.advance(n_merges - before)
    return merges[:n_merges]


def _with_room(rows: _Rows, room: int) -> _Rows:
    end = rows.end[0]
    neighbors, weights = np.empty(end + room, np.uint32), np.empty(end + room)
    neighbors[:end], weights[:end] = rows.neighbors[:end], rows.weights[:end]
    return rows._replace(neighbors=neighbors, weights=weights)


@tight_kernel
def _merge_some(
    communities: _Communities, rows: _Rows, front: _Front, heap: Heap, merges: Ids, n_merges: int
) -> int:
    n_nodes, work = communities.parents.size, 0
    while heap.size[0] and work < _WORK_A_CALL and rows.end[0] + 2 * n_nodes <= rows.neighbors.size:
        grower = heap_pop(heap)
        size = _add_row(communities, rows, front, grower, grower, np.uint64(0))
        work += 8 * int(rows.sizes[grower])
        best, best_gain = np.uint64(0), -np.inf
        for slot in range(size):
            gain = _gain(communities, front, grower, slot)
            if (
                gain > best_gain
                and communities.changed_at[front.neighbors[slot]] < communities.changed_at[grower]
            ):
                best, best_gain = np.uint64(slot), gain
        while (
            best_gain > -np.inf and (not heap.size[0] or -best_gain <= heap.keys[0]) and work < _WORK_A_CALL
        ):
            absorbed = front.neighbors[best]
            merges[n_merges, 0], merges[n_merges, 1] = grower, absorbed
            communities.parents[absorbed], communities.changed_at[grower] = grower, n_nodes + n_merges
            communities.leaving[grower] += communities.leaving[absorbed]
            communities.entering[grower] += communities.entering[absorbed]
            _lower_bounds(front, size, communities.leaving[absorbed], communities.entering[absorbed])
            n_merges += 1
            heap_remove(heap, absorbed)
            size -= np.uint64(1)
            _replace_slot(communities, front, grower, best, size)
            size = _add_row(communities, rows, front, grower, absorbed, size)
            if rows.capacities[absorbed] > rows.capacities[grower]:
                rows.starts[grower], rows.capacities[grower] = (
                    rows.starts[absorbed],
                    rows.capacities[absorbed],
                )
            best, best_gain = _best_slot(communities, front, grower, size)
            work += 8 * rows.sizes[absorbed] + np.int64(size) // 8
        _store_row(rows, front, grower, np.int64(size))
        if best_gain > -np.inf:
            heap_set(heap, grower, -best_gain)
    return n_merges


@inline
def _gain(communities: _Communities, front: _Front, grower: int, slot: np.uint64) -> float:
    """Return the gain in modularity times m², which is exact for whole weights."""
    expected = (
        communities.leaving[grower] * front.entering[slot]
        + communities.entering[grower] * front.leaving[slot]
    )
    return front.weights[slot] * communities.total_weight - expected


@inline
def _raise_bound(communities: _Communities, front: _Front, grower: int, slot: np.uint64) -> None:
    block = slot // _BLOCK
    front.bounds[block] = max(front.bounds[block], _gain(communities, front, grower, slot))
    front.least_leaving[block] = min(front.least_leaving[block], front.leaving[slot])
    front.least_entering[block] = min(front.least_entering[block], front.entering[slot])


@inline
def _lower_bounds(front: _Front, size: np.uint64, leaving: float, entering: float) -> None:
    for block in range((size + _BLOCK - np.uint64(1)) // _BLOCK):
        front.bounds[block] -= leaving * front.least_entering[block] + entering * front.least_leaving[block]


@inline
def _add_row(
    communities: _Communities, rows: _Rows, front: _Front, grower: int, owner: int, size: np.uint64
) -> np.uint64:
    start = np.uint64(rows.starts[owner])
    for entry in range(start, start + np.uint64(rows.sizes[owner])):
        neighbor = find_root(communities.parents, rows.neighbors[entry])
        if neighbor == grower:
            continue
        slot = np.uint64(front.slots[neighbor])
        if slot == NO_ID:
            slot = size
            size += np.uint64(1)
            front.slots[neighbor], front.neighbors[slot], front.weights[slot] = slot, neighbor, 0.0
            front.leaving[slot], front.entering[slot] = (
                communities.leaving[neighbor],
                communities.entering[neighbor],
            )
            if slot % _BLOCK == 0:
                front.bounds[slot // _BLOCK] = -np.inf
                front.least_leaving[slot // _BLOCK] = front.least_entering[slot // _BLOCK] = np.inf
        front.weights[slot] += rows.weights[entry]
        _raise_bound(communities, front, grower, slot)
    return size


@inline
def _replace_slot(
    communities: _Communities, front: _Front, grower: int, slot: np.uint64, last: np.uint64
) -> None:
    leaver, mover = front.neighbors[slot], front.neighbors[last]
    front.neighbors[slot], front.weights[slot] = mover, front.weights[last]
    front.leaving[slot], front.entering[slot] = front.leaving[last], front.entering[last]
    front.slots[mover] = slot
    front.slots[leaver] = NO_ID
    _raise_bound(communities, front, grower, slot)


@inline
def _best_slot(
    communities: _Communities, front: _Front, grower: int, size: np.uint64
) -> tuple[np.uint64, float]:
    n_blocks = (size + _BLOCK - np.uint64(1)) // _BLOCK
    likeliest, highest = np.uint64(0), -np.inf
    for block in range(n_blocks):
        if front.bounds[block] > highest:
            likeliest, highest = np.uint64(block), front.bounds[block]
    best, best_gain = _scan_block(communities, front, grower, likeliest, size)
    for block in range(n_blocks):
        if front.bounds[block] > best_gain:
            slot, gain = _scan_block(communities, front, grower, block, size)
            if gain > best_gain:
                best, best_gain = np.uint64(slot), gain
    return best, best_gain


@inline
def _scan_block(
    communities: _Communities, front: _Front, grower: int, block: np.uint64, size: np.uint64
) -> tuple[np.uint64, float]:
    best, best_gain = block * _BLOCK, -np.inf
    for slot in range(best, min(best + _BLOCK, size)):
        gain = _gain(communities, front, grower, slot)
        if gain > best_gain:
            best, best_gain = np.uint64(slot), gain
    front.bounds[block] = best_gain
    return best, best_gain


@inline
def _store_row(rows: _Rows, front: _Front, owner: int, size: int) -> None:
    if size > rows.capacities[owner]:
        rows.starts[owner], rows.capacities[owner] = rows.end[0], 2 * size
        rows.end[0] += 2 * size
    start, rows.sizes[owner] = np.uint64(rows.starts[owner]), size
    for slot in range(np.uint64(size)):
        rows.neighbors[start + slot], rows.weights[start + slot] = front.neighbors[slot], front.weights[slot]
        front.slots[front.neighbors[slot]] = NO_ID
