"""Natural communities: sets grown from a node to a local maximum of `inside / volume**alpha`.

`inside` is twice the weight within the set and `volume` the sum of its nodes' strengths. Among nodes
of one strength, the best to add has the most weight to the set and the best to expel the least. So
nodes wait on shelves, one heap for each narrow range of strengths, and a step reads little more than
the top of each, however long the frontier is.
"""

import math
from typing import NamedTuple

import numpy as np

from coterie.core.arrays import NO_ID, Flags, Floats, Ids, Ints, frozen
from coterie.core.csr import Csr, arc_range, arc_weight
from coterie.core.groups import Groups
from coterie.core.jit import inline, tight_kernel
from coterie.core.progress import Progress
from coterie.core.workers import require_memory
from coterie.kernels.heap import Heap, child_range, heap_clear, heap_remove, heap_set

_WORK_A_CALL = 2 * 10**6
_LEAST_GAIN = 1 + 1e-12
_NEGLIGIBLE = 1e-9  # Less than this share of a sum, left by subtraction, may be round-off.
_EXPULSIONS_A_NODE = 16  # Only round-off can lead this far, by going in a circle.


class _Nodes(NamedTuple):
    """`links` is a node's weight to the community plus its loop, and `n_links` counts those arcs."""

    strengths: Floats
    loops: Floats
    shelf: Ids
    links: Floats
    n_links: Ints
    is_member: Flags


class _Shelves(NamedTuple):
    """Heaps that share their arrays. Shelf `2 * r` has the frontier of range `r`, the next its members.

    A move adds `-2 * key` to `inside`, and at least `least_change` to `volume`.
    """

    heaps: Heap
    starts: Ints
    least_change: Floats
    is_used: Flags
    used: Ids
    n_used: Ints
    pending: Ids


def natural_cover(csr: Csr, loops: Floats, alpha: float, order: Ids) -> tuple[Groups, Ints]:
    """Grow a community from each node of `order` that is in none yet, and count the nodes new to each.

    A community may expel its seed, and is dropped if it then has no new node. Seeds that are still
    uncovered at the end get a second turn, in which they cannot be expelled.
    """
    nodes, shelves = _arrange(csr, loops)
    order, covered = frozen(np.tile(order, 2), np.uint32), np.zeros(csr.n_nodes, np.bool_)
    sizes, n_new = np.zeros((2, order.size), np.int64)
    members, parts, done, n_held = np.empty(2 * csr.n_nodes, np.uint32), [np.empty(0, np.uint32)], 0, 0
    with Progress("Growing communities", order.size) as progress:
        while done < order.size:
            first = done
            done = _cover(csr, float(alpha), order, first, nodes, shelves, covered, sizes, n_new, members)
            parts.append(members[: sizes[first:done].sum()].copy())
            n_held += parts[-1].size
            require_memory(32 * n_held, "A cover that overlaps this much", "raise alpha, or use slpa.")
            progress.advance(done - first)
    return Groups.from_sizes(sizes[sizes > 0], np.concatenate(parts)), n_new[sizes > 0]


def _arrange(csr: Csr, loops: Floats) -> tuple[_Nodes, _Shelves]:
    """Cut the strengths into ranges that hold a single value or under √n nodes."""
    n_nodes, strengths = csr.n_nodes, csr.strengths() + 2 * loops
    ascending = np.sort(strengths)
    marks = ascending[:: math.isqrt(n_nodes) + 1]
    starts = np.union1d(np.searchsorted(ascending, marks), np.searchsorted(ascending, marks, "right"))
    starts = starts[starts < n_nodes]
    ends = np.append(starts, n_nodes)[1:]
    shelf = (2 * np.searchsorted(ascending[starts], strengths, "right") - 2).astype(np.uint32)
    nodes = _Nodes(
        strengths, loops.copy(), shelf, loops.copy(), np.zeros(n_nodes, np.int64), np.zeros(n_nodes, np.bool_)
    )
    n_shelves = 2 * starts.size
    return nodes, _Shelves(
        Heap.empty(2 * n_nodes)._replace(size=np.zeros(n_shelves, np.int64)),
        np.column_stack((starts, starts + n_nodes)).ravel(),
        np.column_stack((ascending[starts], -ascending[ends - 1])).ravel(),
        np.zeros(n_shelves, np.bool_),
        np.empty(n_shelves, np.uint32),
        np.zeros(1, np.int64),
        np.empty(n_nodes, np.uint32),
    )


@tight_kernel
def _cover(
    csr: Csr,
    alpha: float,
    order: Ids,
    first: int,
    nodes: _Nodes,
    shelves: _Shelves,
    covered: Flags,
    sizes: Ints,
    n_new: Ints,
    members: Ids,
) -> int:
    """Go on from `order[first]` while `members` has room and time is left, and return where to resume."""
    n_listed = work = 0
    for turn in range(first, order.size):
        seed = order[turn]
        if covered[seed]:
            continue
        if n_listed > covered.size or work > _WORK_A_CALL:
            return turn
        pinned = seed if 2 * turn >= order.size else NO_ID
        work += _grow(csr, alpha, seed, pinned, nodes, shelves)
        size = _collect(pinned, nodes, shelves, members[n_listed:])
        for member in members[n_listed : n_listed + size]:
            n_new[turn] += not covered[member]
            covered[member] = True
        sizes[turn] = size if n_new[turn] else 0
        n_listed += sizes[turn]
    return order.size


@inline
def _grow(csr: Csr, alpha: float, seed: int, pinned: int, nodes: _Nodes, shelves: _Shelves) -> int:
    """Leave the seed's community on the shelves, but for `pinned`, and return a measure of the work."""
    inside = volume = 0.0
    node, expelling, n_expelled, work = np.uint32(seed), False, 0, 0
    while node != NO_ID:
        sign = -1.0 if expelling else 1.0
        inside += 2 * sign * nodes.links[node]
        volume = max(volume + sign * nodes.strengths[node], volume * _NEGLIGIBLE)
        n_expelled += expelling
        heap_remove(_heap(shelves, nodes.shelf[node] + expelling), node)
        nodes.is_member[node] = not expelling
        if node != pinned:
            _shelve(node, nodes, shelves)
        for arc in range(*arc_range(csr, node)):
            neighbor = csr.neighbors[arc]
            nodes.links[neighbor] += sign * arc_weight(csr, arc)
            nodes.n_links[neighbor] += np.int64(sign)
            if neighbor != pinned:
                _shelve(neighbor, nodes, shelves)
            work += 1
        work += shelves.n_used[0]
        node = NO_ID
        if n_expelled < _EXPULSIONS_A_NODE * nodes.shelf.size:
            node = _best_move(np.bool_(True), inside, volume, alpha, nodes.strengths, shelves)
        expelling = node != NO_ID
        if not expelling:
            node = _best_move(expelling, inside, volume, alpha, nodes.strengths, shelves)
    return work


@inline
def _heap(shelves: _Shelves, shelf: int) -> Heap:
    heaps, start = shelves.heaps, shelves.starts[shelf]
    return Heap(heaps.keys[start:], heaps.items[start:], heaps.slots, heaps.size[shelf:])


@inline
def _shelve(node: int, nodes: _Nodes, shelves: _Shelves) -> None:
    """Put a node where its links now place it; one that has lost touch leaves the shelves."""
    is_member = nodes.is_member[node]
    shelf = nodes.shelf[node] + np.uint32(is_member)
    if not nodes.n_links[node]:
        nodes.links[node] = nodes.loops[node]
        if not is_member:
            heap_remove(_heap(shelves, shelf), node)
            return
    if not shelves.is_used[shelf]:
        shelves.is_used[shelf] = True
        shelves.used[shelves.n_used[0]] = shelf
        shelves.n_used[0] += 1
    heap_set(_heap(shelves, shelf), node, nodes.links[node] if is_member else -nodes.links[node])


@inline
def _fitness_above(bar: float, inside: float, growth: float, alpha: float) -> float:
    """Return `inside / growth**alpha`, or 0 where Bernoulli's inequality shows it to be `bar` at most."""
    if alpha >= 1:
        if inside <= bar * (1 + alpha * (growth - 1)):
            return 0.0
    elif inside * (1 + (1 - alpha) * (growth - 1)) <= bar * growth:
        return 0.0
    return inside / (growth if alpha == 1 else growth**alpha)


@tight_kernel
def _best_move(
    expelling: bool, inside: float, volume: float, alpha: float, strengths: Floats, shelves: _Shelves
) -> np.uint32:
    """Return the node whose move raises the fitness most, or `NO_ID` if none raises it."""
    best, bar, pending, per_volume = NO_ID, inside * _LEAST_GAIN, shelves.pending, 1 / volume
    for shelf in shelves.used[: shelves.n_used[0]]:
        start, size = shelves.starts[shelf], shelves.heaps.size[shelf]
        if shelf % 2 != expelling or not size:
            continue
        least_growth = max(1 + shelves.least_change[shelf] * per_volume, _NEGLIGIBLE)
        pending[0], n_pending = 0, 1
        while n_pending:
            n_pending -= 1
            slot = np.int64(pending[n_pending])
            new_inside = inside - 2 * shelves.heaps.keys[start + slot]
            if (
                new_inside <= inside * _NEGLIGIBLE
                or _fitness_above(bar, new_inside, least_growth, alpha) <= bar
            ):
                continue  # So is all that lies below it in the heap.
            node = shelves.heaps.items[start + slot]
            change = -strengths[node] if expelling else strengths[node]
            fitness = _fitness_above(bar, new_inside, max(1 + change * per_volume, _NEGLIGIBLE), alpha)
            if fitness > bar:
                best, bar = node, fitness * _LEAST_GAIN
            for child in range(*child_range(slot, size)):
                pending[n_pending] = child
                n_pending += 1
    return best


@inline
def _collect(pinned: int, nodes: _Nodes, shelves: _Shelves, members: Ids) -> int:
    """List the members and count them, leaving nodes and shelves ready for the next seed."""
    size = 0
    if pinned != NO_ID:
        members[0], size = pinned, 1
        _forget(pinned, nodes)
    for shelf in shelves.used[: shelves.n_used[0]]:
        heap = _heap(shelves, shelf)
        for node in heap.items[: heap.size[0]]:
            if nodes.is_member[node]:
                members[size] = node
                size += 1
            _forget(node, nodes)
        heap_clear(heap)
        shelves.is_used[shelf] = False
    shelves.n_used[0] = 0
    return size


@inline
def _forget(node: int, nodes: _Nodes) -> None:
    nodes.links[node], nodes.n_links[node], nodes.is_member[node] = nodes.loops[node], 0, False
