"""The best subset of a community to move to another, by Kernighan-Lin passes."""

from typing import NamedTuple, Self

import numpy as np

from coterie.core.arrays import Flags, Floats, Ids, Ints
from coterie.graphs.csr import Csr, arc_range, arc_weight
from coterie.graphs.groups import Groups
from coterie.kernels.draws import random_bits, random_fraction
from coterie.runtime.jit import inline, tight_kernel
from coterie.runtime.progress import checkpoint
from coterie.runtime.work import steps_per_call

_PATIENCE = 24  # A pass ends after this many flips without a new best.
# Choosing each flip reads all members. In a larger community, plain sweeps take the easy gains first.
_SWEEP_FROM = 128
# The entries of `Scratch.cursor` and `Scratch.pass_gains`.
_SOURCE, _N_TARGETS, _TARGET, _ATTEMPT, _N_FLIPPED, _N_KEPT, _STEPS_LEFT = range(7)
_BEST, _BEFORE, _RUNNING = range(3)


class Gains(NamedTuple):
    """Two nodes of one community gain their weight in `links`, less `costs[:, i] @ masses[:, j]`.

    A gain of no more than `tolerance` is rounding.
    """

    links: Csr
    costs: Floats
    masses: Floats
    tolerance: float


class Search(NamedTuple):
    """How many random starts a split and another move get, and whether a community may be split at all."""

    split_attempts: int
    transfer_attempts: int
    can_split: bool
    seed: int


class Moves(NamedTuple):
    """The best move from each community, and whether each node is part of it.

    The target of a split is the number of nodes.
    """

    gains: Floats
    targets: Ints
    is_moving: Flags

    @classmethod
    def none(cls, n_nodes: int) -> Self:
        return cls(np.zeros(n_nodes), np.zeros(n_nodes, np.int64), np.zeros(n_nodes, bool))


class Scratch(NamedTuple):
    """One source community, with its members numbered from 0.

    `starts`, `neighbors` and `weights` hold its inner arcs, with the weights doubled. The arcs that leave it
    are in linked lists by target: `heads` has each target's first, and `next_exit` the one after each.
    `leaving` is a member's gain if it alone left, and `joining` adds its gain in the target. `fields` is its
    gain given the members that have moved, whose `directions` are -1. A search can pause after any flip of a
    pass, and `cursor` and `pass_gains` then say where it stands.
    """

    positions: Ids
    starts: Ints
    neighbors: Ids
    weights: Floats
    targets: Ids
    heads: Ints
    next_exit: Ints
    exit_members: Ids
    exit_weights: Floats
    costs: Floats
    masses: Floats
    shifts: Floats
    leaving: Floats
    joining: Floats
    fields: Floats
    directions: Floats
    locks: Floats
    flipped: Ids
    cursor: Ints
    pass_gains: Floats

    @classmethod
    def empty(cls, gains: Gains) -> Self:
        (n_columns, n_nodes), n_arcs = gains.masses.shape, gains.links.neighbors.size
        return cls(
            positions=np.empty(n_nodes, np.uint32),
            starts=np.empty(n_nodes + 1, np.int64),
            neighbors=np.empty(n_arcs, np.uint32),
            weights=np.empty(n_arcs),
            targets=np.empty(n_nodes + 1, np.uint32),
            heads=np.full(n_nodes + 1, -1),
            next_exit=np.empty(n_arcs, np.int64),
            exit_members=np.empty(n_arcs, np.uint32),
            exit_weights=np.empty(n_arcs),
            costs=np.empty((n_columns, n_nodes)),
            masses=np.empty((n_columns, n_nodes)),
            shifts=np.empty(n_columns),
            leaving=np.empty(n_nodes),
            joining=np.empty(n_nodes),
            fields=np.empty(n_nodes),
            directions=np.empty(n_nodes),
            locks=np.empty(n_nodes),
            flipped=np.empty(n_nodes, np.uint32),
            cursor=np.zeros(7, np.int64),
            pass_gains=np.empty(3),
        )


def revise_moves(
    gains: Gains,
    groups: Groups,
    labels: Ids,
    totals: Floats,
    is_stale: Flags,
    changed: Ids,
    search: Search,
    scratch: Scratch,
    moves: Moves,
) -> None:
    """Search all moves from the stale communities, and from the others those to the `changed` ones."""
    is_due = is_stale[: groups.n_groups].copy()
    _mark_adjacent(gains.links, groups, labels, changed, is_due)
    sources, is_changed = np.flatnonzero(is_due), np.zeros(labels.size + 1, bool)
    is_changed[changed] = True
    scratch.cursor[_SOURCE], scratch.cursor[_STEPS_LEFT] = 0, steps_per_call()
    while not _revise(gains, groups, labels, totals, sources, is_stale, is_changed, search, scratch, moves):
        scratch.cursor[_STEPS_LEFT] = steps_per_call()
        checkpoint()
    is_stale[:] = False


@tight_kernel
def _mark_adjacent(links: Csr, groups: Groups, labels: Ids, changed: Ids, is_due: Flags) -> None:
    for community in changed:
        if community < is_due.size:
            for node in groups.members[groups.starts[community] : groups.starts[community + 1]]:
                for arc in range(*arc_range(links, node)):
                    is_due[labels[links.neighbors[arc]]] = True


@tight_kernel
def _revise(
    gains: Gains,
    groups: Groups,
    labels: Ids,
    totals: Floats,
    sources: Ints,
    is_stale: Flags,
    is_changed: Flags,
    search: Search,
    scratch: Scratch,
    moves: Moves,
) -> bool:
    """Revise the best move of each source. Return False if the steps ran out; another call continues."""
    new_community, cursor = labels.size, scratch.cursor
    for position in range(cursor[_SOURCE], sources.size):
        source = sources[position]
        members = groups.members[groups.starts[source] : groups.starts[source + 1]]
        size = members.size
        if not cursor[_N_FLIPPED]:
            n_targets = _load_source(gains, members, labels, source, totals, scratch)
            if is_stale[source]:
                moves.gains[source], scratch.targets[n_targets] = 0, new_community
                n_targets += search.can_split and size > 1
            cursor[_N_TARGETS], cursor[_TARGET] = n_targets, 0
        for slot in range(cursor[_TARGET], cursor[_N_TARGETS]):
            target = scratch.targets[slot]
            exit_arc, scratch.heads[target] = scratch.heads[target], -1
            if not (is_stale[source] or is_changed[target]):
                continue
            is_split = target == new_community
            if not cursor[_N_FLIPPED]:
                _load_target(scratch, size, totals, target, exit_arc)
                # The attempts -2 and -1 start from all members and from none.
                cursor[_ATTEMPT] = is_split - 2
            n_attempts = search.split_attempts if is_split else search.transfer_attempts
            for attempt in range(cursor[_ATTEMPT], n_attempts):
                if not cursor[_N_FLIPPED]:
                    seed = random_bits(random_bits(random_bits(search.seed, source), target), attempt + 2)
                    _start_subset(scratch, size, attempt, seed)
                if not _improve_subset(scratch, size, gains.tolerance):
                    cursor[_SOURCE], cursor[_TARGET], cursor[_ATTEMPT] = position, slot, attempt
                    return False
                if scratch.pass_gains[_BEST] > moves.gains[source] + gains.tolerance:
                    moves.gains[source], moves.targets[source] = scratch.pass_gains[_BEST], target
                    for member in range(size):
                        moves.is_moving[members[member]] = scratch.directions[member] < 0
    return True


@tight_kernel
def _load_source(
    gains: Gains, members: Ids, labels: Ids, source: int, totals: Floats, scratch: Scratch
) -> int:
    """Copy a community into the scratch space, and return the number of adjacent communities."""
    for member, node in enumerate(members):
        scratch.positions[node] = member
    n_inner = n_exits = n_targets = scratch.starts[0] = 0
    for member, node in enumerate(members):
        leaving = 0.0
        for column in range(len(totals)):
            cost, mass = gains.costs[column, node], gains.masses[column, node]
            scratch.costs[column, member], scratch.masses[column, member] = cost, mass
            leaving += cost * (totals[column, source] - mass)
        for arc in range(*arc_range(gains.links, node)):
            neighbor, weight = gains.links.neighbors[arc], arc_weight(gains.links, arc)
            target = labels[neighbor]
            if target == source:
                scratch.neighbors[n_inner], scratch.weights[n_inner] = scratch.positions[neighbor], 2 * weight
                n_inner, leaving = n_inner + 1, leaving - weight
            else:
                scratch.targets[n_targets] = target
                n_targets += scratch.heads[target] < 0
                scratch.exit_members[n_exits], scratch.exit_weights[n_exits] = member, weight
                scratch.next_exit[n_exits], scratch.heads[target] = scratch.heads[target], n_exits
                n_exits += 1
        scratch.starts[member + 1], scratch.leaving[member] = n_inner, leaving
    return n_targets


@inline
def _load_target(scratch: Scratch, size: int, totals: Floats, target: int, exit_arc: int) -> None:
    """Fill in `joining`, given the first of the arcs that lead to the target."""
    for member in range(size):
        scratch.joining[member] = scratch.leaving[member]
    for column in range(len(totals)):
        for member in range(size):
            scratch.joining[member] -= scratch.costs[column, member] * totals[column, target]
    while exit_arc >= 0:
        scratch.joining[scratch.exit_members[exit_arc]] += scratch.exit_weights[exit_arc]
        exit_arc = scratch.next_exit[exit_arc]


@inline
def _gain_of_flip(scratch: Scratch, member: int) -> float:
    """`shifts` is the null model's part of the fields that has not been added to them yet."""
    field = scratch.fields[member]
    for column in range(scratch.shifts.size):
        field -= scratch.costs[column, member] * scratch.shifts[column]
    return field * scratch.directions[member]


@inline
def _flip(scratch: Scratch, member: int) -> float:
    """Move a member to the target or back, and return the gain."""
    gain, direction = _gain_of_flip(scratch, member), scratch.directions[member]
    scratch.directions[member] = -direction
    for column in range(scratch.shifts.size):
        shift = 2 * direction * scratch.masses[column, member]
        scratch.shifts[column] += shift
        scratch.fields[member] += scratch.costs[column, member] * shift  # A node is no pair with itself.
    for arc in range(np.uint64(scratch.starts[member]), np.uint64(scratch.starts[member + 1])):
        scratch.fields[scratch.neighbors[arc]] += direction * scratch.weights[arc]
    return gain


@inline
def _start_subset(scratch: Scratch, size: int, attempt: int, seed: np.uint64) -> None:
    scratch.shifts[:] = 0.0
    for member in range(size):
        scratch.fields[member], scratch.directions[member] = scratch.joining[member], 1.0
    total = 0.0
    if attempt != -1:
        for member in range(size):
            if attempt == -2 or random_fraction(seed, member) < 0.5:
                total += _flip(scratch, member)
    scratch.pass_gains[_BEST], scratch.pass_gains[_BEFORE] = total, -np.inf
    scratch.cursor[_STEPS_LEFT] -= size + scratch.starts[size]


@tight_kernel
def _improve_subset(scratch: Scratch, size: int, tolerance: float) -> bool:
    """Make passes until they no longer raise the gain, or return False if the steps run out first.

    `directions` then marks the subset.
    """
    fields, directions, locks = scratch.fields[:size], scratch.directions[:size], scratch.locks[:size]
    cursor, gains = scratch.cursor, scratch.pass_gains
    total, before, running = gains[_BEST], gains[_BEFORE], gains[_RUNNING]
    n_flipped, n_kept = cursor[_N_FLIPPED], cursor[_N_KEPT]
    while n_flipped or total > before + tolerance:
        if not n_flipped:
            while size >= _SWEEP_FROM and total > before + tolerance:
                before = total
                cursor[_STEPS_LEFT] -= size
                for member in range(size):
                    if _gain_of_flip(scratch, member) > tolerance:
                        total += _flip(scratch, member)
            before, running, n_kept = total, total, 0
            locks[:] = 0.0
        while n_flipped < min(size, n_kept + _PATIENCE):
            for column in range(scratch.shifts.size):
                costs, shift = scratch.costs[column, :size], scratch.shifts[column]
                for member in range(size):
                    fields[member] -= costs[member] * shift
                scratch.shifts[column] = 0.0
            best, best_gain = 0, -np.inf
            for member in range(size):
                gain = fields[member] * directions[member] + locks[member]
                if gain > best_gain:
                    best, best_gain = member, gain
            running += _flip(scratch, best)
            locks[best], scratch.flipped[n_flipped], n_flipped = -np.inf, best, n_flipped + 1
            if running > total + tolerance:
                total, n_kept = running, n_flipped
            cursor[_STEPS_LEFT] -= size
            if cursor[_STEPS_LEFT] < 0:
                gains[_BEST], gains[_BEFORE], gains[_RUNNING] = total, before, running
                cursor[_N_FLIPPED], cursor[_N_KEPT] = n_flipped, n_kept
                return False
        for member in scratch.flipped[n_kept:n_flipped]:
            _flip(scratch, member)
        n_flipped = 0
    gains[_BEST], cursor[_N_FLIPPED] = total, 0
    return True
