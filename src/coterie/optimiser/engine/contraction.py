"""From groups of nodes to the nodes of the next level."""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import NO_ID, Floats32, Ids, Ints, Offsets
from coterie.kernels.containers.tally import Tally, take
from coterie.optimiser.engine.level import Level, tally_row
from coterie.optimiser.engine.prefetching import prefetch_rows
from coterie.optimiser.engine.workspace import Scratch, Workspace
from coterie.runtime.intrinsics import keep_rolled
from coterie.runtime.jit import tight_kernel
from coterie.runtime.machine import fits_in_memory
from coterie.runtime.memory import allocate_on_disk, is_on_disk, release, release_freed_memory

_BYTES_PER_ARC = 8
_OWN_ORDER = np.empty(0, np.uint32)


class Grouping(NamedTuple):
    """Group `g` has the nodes `members[bounds[g]:bounds[g + 1]]`; `arc_bounds` counts their arcs."""

    bounds: Ids
    arc_bounds: Offsets
    members: Ids


def renumber(labels: Ids, label_bound: int) -> Ints:
    """Number labels from 0, in place, as they first appear. Return what each was."""
    former = np.empty(label_bound + 1, np.int64)
    return former[: _renumber(labels, np.empty(label_bound, np.uint32), former)]


def group(level: Level, labels: Ids, n_labels: int, order: Ids = _OWN_ORDER) -> Grouping:
    """Group the nodes by label, each group in the given order or else by number."""
    bounds, arc_bounds = np.zeros(n_labels + 2, np.uint32), np.zeros(n_labels + 1, np.uint64)
    members = np.empty(labels.size, np.uint32)
    _group(level, labels, order, bounds, arc_bounds, members)
    return Grouping(bounds[:-1], arc_bounds, members)


def contract(workspace: Workspace, level: Level, parts: Ids, n_parts: int) -> Level:
    """Make each part a node. Pages of the new rows that stay unwritten take no memory."""
    grouping = group(level, parts, n_parts)
    starts, ends = np.empty(n_parts, np.uint64), np.empty(n_parts, np.uint64)
    neighbors, weights = _room_for_rows(level)
    on_disk = is_on_disk(neighbors)

    def write(first: int, end: int, scratch: Scratch) -> int:
        n_written = _write_rows(
            level, parts, grouping, first, end, starts, ends, neighbors, weights, scratch.tally
        )
        if on_disk:
            release(neighbors[starts[first] : ends[end - 1]])
            release(weights[starts[first] : ends[end - 1]])
        return n_written

    n_arcs = sum(workspace.map_spans(write, grouping.arc_bounds))
    if on_disk:  # The search goes on with the new level.
        release(level.neighbors)
        release(level.weights)
        release_freed_memory()
    return Level.of(starts, ends, neighbors, weights, n_arcs)


def _room_for_rows(level: Level) -> tuple[Ids, Floats32]:
    """Put a level on disk if its graph is there, or if it must be. A search needs one level at a time."""
    if is_on_disk(level.neighbors) or not fits_in_memory(_BYTES_PER_ARC * level.n_arcs):
        job = "Merging the communities"
        return allocate_on_disk(level.n_arcs, np.uint32, job), allocate_on_disk(level.n_arcs, np.float32, job)
    return np.empty(level.n_arcs, np.uint32), np.empty(level.n_arcs, np.float32)


@tight_kernel
def _renumber(labels: Ids, new_labels: Ids, former: Ints) -> int:
    for label in range(new_labels.size):
        new_labels[label] = NO_ID
    n_labels = np.uint64(0)
    for node in range(labels.size):
        old = labels[node]
        known = new_labels[old]
        labels[node] = new_labels[old] = min(known, np.uint32(n_labels))
        former[n_labels] = old
        n_labels += np.uint64(known == NO_ID)
    return int(n_labels)


@tight_kernel
def _group(level: Level, labels: Ids, order: Ids, bounds: Ids, arc_bounds: Offsets, members: Ids) -> None:
    counts, cursors, arc_counts = bounds[2:], bounds[1:], arc_bounds[1:]
    for node in range(labels.size):
        counts[labels[node]] += np.uint32(1)
        arc_counts[labels[node]] += level.ends[node] - level.starts[node]
    n_nodes, n_arcs = np.uint32(0), np.uint64(0)
    for label in range(counts.size):
        counts[label] = n_nodes = np.uint32(n_nodes + counts[label])
        arc_counts[label] = n_arcs = n_arcs + arc_counts[label]
    for position in range(labels.size):
        member = order[position] if order.size else np.uint32(position)
        slot = cursors[labels[member]]
        members[slot], cursors[labels[member]] = member, slot + np.uint32(1)


@tight_kernel
def _write_rows(
    level: Level,
    parts: Ids,
    grouping: Grouping,
    first: int,
    end: int,
    starts: Offsets,
    ends: Offsets,
    neighbors: Ids,
    weights: Floats32,
    tally: Tally,
) -> int:
    slot = grouping.arc_bounds[first]
    for part in range(first, end):
        n_keys = np.uint64(0)
        for position in range(grouping.bounds[part], grouping.bounds[part + 1]):
            prefetch_rows(level, grouping.members, position, parts)
            n_keys = tally_row(level, grouping.members[position], parts, tally, n_keys)
        starts[part] = slot
        for key in range(n_keys):
            keep_rolled()
            neighbor = tally.keys[key]
            neighbors[slot], weights[slot] = neighbor, take(tally, neighbor)
            slot += np.uint64(neighbor != part)
        ends[part] = slot
    return int(slot - grouping.arc_bounds[first])
