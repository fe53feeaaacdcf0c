"""How many nodes each community of one clustering shares with each community of another."""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Array, Ints
from coterie.graphs.groups import Groups
from coterie.results.clustering import Clustering
from coterie.results.memberships import move_members
from coterie.runtime.intrinsics import prefetch
from coterie.runtime.jit import tight_kernel
from coterie.runtime.machine import require_memory
from coterie.runtime.progress import Progress
from coterie.runtime.work import split_into_calls

_PREFETCH_DISTANCE = 16


class Overlaps(NamedTuple):
    """The cells of a contingency table that are not 0, row by row.

    Community `rows[i]` of the first clustering and `columns[i]` of the second share `counts[i]` nodes.
    """

    rows: Ints
    columns: Ints
    counts: Ints

    def best_columns(self, n_rows: int) -> Ints:
        """Return for each row the column that shares most nodes with it, or -1 if none shares any."""
        columns, best = np.full(n_rows, -1), find_best_cells(self.rows, self.counts)
        columns[self.rows[best]] = self.columns[best]
        return columns


def find_best_cells(owners: Ints, scores: Array) -> Ints:
    """Return the position of the highest positive score of each owner. A tie goes to the first."""
    best = np.zeros(int(owners.max(initial=-1)) + 1, scores.dtype)
    np.maximum.at(best, owners, scores)
    tied = np.flatnonzero(scores == best[owners])
    return tied[np.unique(owners[tied], return_index=True)[1]]


def find_overlaps(first: Clustering, second: Clustering, positions: Ints | None = None) -> Overlaps:
    """Return the overlaps of two clusterings, sorted by row and then by column.

    `positions` has the position in `second.nodes` of each of `first.nodes`, or -1. By default the nodes
    are matched by label.
    """
    positions = second.nodes.find(first.nodes) if positions is None else positions
    cells = count_overlaps(move_members(first.groups, positions), second._communities_by_node(), len(second))
    order = np.argsort(cells.rows * len(second) + cells.columns)
    return Overlaps(*(each[order] for each in cells))


def count_overlaps(groups: Groups, columns_by_node: Groups, n_columns: int) -> Overlaps:
    """Count the overlaps, given the nodes of each row and the columns that each node is in."""
    steps_before = groups.starts
    if columns_by_node.sizes().max(initial=0) > 1:
        steps_before = np.append(0, np.cumsum(columns_by_node.sizes()[groups.members]))[groups.starts]
    most_cells = int(np.minimum(np.diff(steps_before), n_columns).sum())
    require_memory(24 * most_cells, "The table of shared nodes", "use communities that overlap less.")
    starts, shared = np.zeros(groups.n_groups + 1, np.int64), np.zeros(n_columns, np.int64)
    columns, counts = np.empty(most_cells + 1, np.int64), np.empty(most_cells, np.int64)
    with Progress("Counting shared nodes", groups.n_groups) as progress:
        for first, end in split_into_calls(steps_before):
            _count_rows(groups, columns_by_node, first, end, shared, starts, columns, counts)
            progress.advance(end - first)
    rows = np.repeat(np.arange(groups.n_groups), np.diff(starts))
    return Overlaps(rows, columns[: rows.size], counts[: rows.size])


@tight_kernel
def _count_rows(
    groups: Groups,
    by_node: Groups,
    first: int,
    end: int,
    shared: Ints,
    starts: Ints,
    columns: Ints,
    counts: Ints,
) -> None:
    """Fill the cells of some rows. `shared` has one count per column, and starts and ends as all zero."""
    for row in range(first, end):
        n_cells = starts[row]
        for position in range(groups.starts[row], groups.starts[row + 1]):
            if position + 2 * _PREFETCH_DISTANCE < groups.members.size:
                prefetch(by_node.starts, groups.members[position + 2 * _PREFETCH_DISTANCE])
                prefetch(by_node.members, by_node.starts[groups.members[position + _PREFETCH_DISTANCE]])
            node = groups.members[position]
            for entry in range(by_node.starts[node], by_node.starts[node + 1]):
                column = by_node.members[entry]
                columns[n_cells] = column
                n_cells += shared[column] == 0
                shared[column] += 1
        for cell in range(starts[row], n_cells):
            counts[cell] = shared[columns[cell]]
            shared[columns[cell]] = 0
        starts[row + 1] = n_cells
