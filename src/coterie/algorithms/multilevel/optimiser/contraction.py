"""From groups of nodes to the nodes of the next level."""

from typing import NamedTuple

import numpy as np

from coterie.algorithms.multilevel.optimiser.level import Level, fetch_ahead, tally_row
from coterie.algorithms.multilevel.optimiser.team import Scratch, Team
from coterie.core.arrays import NO_ID, Floats32, Ids, Offsets
from coterie.core.jit import tight_kernel
from coterie.kernels.tally import Tally, take


class Grouping(NamedTuple):
    """Group `g` has the nodes `members[bounds[g]:bounds[g + 1]]`; `arc_bounds` counts their arcs."""

    bounds: Ids
    arc_bounds: Offsets
    members: Ids


def renumber(labels: Ids, label_bound: int) -> Ids:
    """Number labels from 0, in place, as they first appear. Return what each was."""
    former = np.empty(labels.size + 1, np.uint32)
    return former[: _renumber(labels, np.full(label_bound, NO_ID), former)]


def scattered(values: Ids, nodes: Ids) -> Ids:
    """Return values by node, given one for each entry of `nodes`."""
    by_node = np.empty_like(values)
    _scatter(values, nodes, by_node)
    return by_node


def group(level: Level, nodes: Ids, labels: Ids, n_labels: int) -> Grouping:
    """Group `nodes` by the labels that run beside them, keeping their order within each group."""
    bounds, arc_bounds = np.zeros(n_labels + 2, np.uint32), np.zeros(n_labels + 1, np.uint64)
    members = np.empty(labels.size, np.uint32)
    _group(level, nodes, labels, bounds, arc_bounds, members)
    return Grouping(bounds[:-1], arc_bounds, members)


def contract(team: Team, level: Level, parts: Ids, grouping: Grouping) -> Level:
    """Make each part a node. Pages of the new rows that stay unwritten take no memory."""
    starts, ends = np.empty((2, grouping.bounds.size - 1), np.uint64)
    neighbors, weights = np.empty(level.n_arcs, np.uint32), np.empty(level.n_arcs, np.float32)

    def write(first: int, end: int, scratch: Scratch) -> int:
        return _write_rows(
            level, parts, grouping, first, end, starts, ends, neighbors, weights, scratch.tally
        )

    n_arcs = sum(team.run_by_arcs(write, grouping.arc_bounds))
    return Level.of(starts, ends, neighbors, weights, n_arcs)


@tight_kernel
def _renumber(labels: Ids, new_labels: Ids, former: Ids) -> int:
    n_labels = np.uint64(0)
    for node in range(labels.size):
        old = labels[node]
        known = new_labels[old]
        labels[node] = new_labels[old] = min(known, np.uint32(n_labels))
        former[n_labels] = old
        n_labels += np.uint64(known == NO_ID)
    return int(n_labels)


@tight_kernel
def _scatter(values: Ids, nodes: Ids, by_node: Ids) -> None:
    for position in range(nodes.size):
        by_node[nodes[position]] = values[position]


@tight_kernel
def _group(level: Level, nodes: Ids, labels: Ids, bounds: Ids, arc_bounds: Offsets, members: Ids) -> None:
    counts, cursors, arc_counts = bounds[2:], bounds[1:], arc_bounds[1:]
    for position in range(nodes.size):
        label, node = labels[position], nodes[position]
        counts[label] += np.uint32(1)
        arc_counts[label] += level.ends[node] - level.starts[node]
    for label in range(counts.size):
        counts[label] += cursors[label]
        arc_counts[label] += arc_bounds[label]
    for position in range(nodes.size):
        label = labels[position]
        slot = cursors[label]
        members[slot], cursors[label] = nodes[position], slot + np.uint32(1)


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
            fetch_ahead(level, grouping.members, position)
            n_keys = tally_row(level, grouping.members[position], parts, tally, n_keys)
        starts[part] = slot
        for key in range(n_keys):
            neighbor = tally.keys[key]
            neighbors[slot], weights[slot] = neighbor, take(tally, neighbor)
            slot += np.uint64(neighbor != part)
        ends[part] = slot
    return int(slot - grouping.arc_bounds[first])
