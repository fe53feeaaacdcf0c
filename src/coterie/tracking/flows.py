"""The sparse table of the nodes that pass from the communities of one snapshot to those of the next."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from coterie.core.arrays import Flags, Floats, Ints
from coterie.graphs.groups import Groups
from coterie.results.clustering import Clustering
from coterie.results.memberships import move_members
from coterie.results.overlaps import find_overlaps
from coterie.runtime.machine import require_memory


@dataclass(frozen=True, eq=False)
class Flows:
    """One row per branch, which is the set of nodes that two communities share.

    Community `sources[i]` of `start` and community `targets[i]` of `end` share `counts[i]` nodes. The rows
    are sorted by source and then by target. Either snapshot may overlap, or leave nodes out.
    """

    start: Clustering
    end: Clustering
    sources: Ints
    targets: Ints
    counts: Ints

    @classmethod
    def between(cls, start: Clustering, end: Clustering, positions: Ints | None = None) -> Self:
        """Count the branches. For `positions`, see `find_overlaps`."""
        return cls(start, end, *find_overlaps(start, end, positions))

    def reversed(self) -> "Flows":
        """Return the same branches as they are seen from the other snapshot."""
        order = np.argsort(self.targets, kind="stable")
        return Flows(self.end, self.start, self.targets[order], self.sources[order], self.counts[order])

    def where(self, kept: Flags) -> Self:
        return replace(self, sources=self.sources[kept], targets=self.targets[kept], counts=self.counts[kept])

    def at_least(self, min_branch_size: int) -> Self:
        return self if min_branch_size <= 1 else self.where(self.counts >= min_branch_size)

    @property
    def source_sizes(self) -> Ints:
        return self.start.sizes[self.sources]

    @property
    def target_sizes(self) -> Ints:
        return self.end.sizes[self.targets]

    @property
    def jaccard(self) -> Floats:
        return self.counts / (self.source_sizes + self.target_sizes - self.counts)

    @cached_property
    def starts(self) -> Ints:
        """The first row of each source, and then the number of rows."""
        return np.searchsorted(self.sources, np.arange(len(self.start) + 1))

    def sum_by_source(self, values: Ints | Floats | None = None) -> Floats:
        """Add up a value of each branch, or else count the branches, for each community of `start`."""
        return np.bincount(self.sources, values, len(self.start)).astype(np.float64)

    def find_rows(self, sources: Ints, targets: Ints) -> Ints:
        """Return the row of each pair of communities, or -1 if the table lacks it."""
        keys, wanted = np.append(self.sources << 32 | self.targets, -1), sources << 32 | targets
        rows = np.searchsorted(keys[:-1], wanted)
        return np.where(keys[rows] == wanted, rows, -1)

    def count_carried(self) -> Floats:
        """Count for each community of `start` its nodes that are in at least one branch."""
        if not self.end.shares_nodes:
            return self.sum_by_source(self.counts)
        branches = self._list_branches()
        carried = Groups.from_pairs(self.sources[branches.owners()], branches.members, len(self.start))
        return carried.sizes().astype(np.float64)

    @cached_property
    def branches(self) -> Groups:
        """The nodes of each branch, as positions in `end.nodes`."""
        return self._list_branches()

    def list_branch(self, source: int, target: int) -> list[Any]:
        """Return the labels of the nodes that two communities share."""
        return self.end.nodes.take(self.branches.members[self._spans.get((source, target), slice(0))])

    @cached_property
    def _spans(self) -> dict[tuple[int, int], slice]:
        pairs, starts = (
            zip(self.sources.tolist(), self.targets.tolist(), strict=True),
            self.branches.starts.tolist(),
        )
        return dict(zip(pairs, map(slice, starts, starts[1:]), strict=True))

    def _list_branches(self) -> Groups:
        moved = move_members(self.start.groups, self.end.nodes.find(self.start.nodes))
        by_node = self.end._communities_by_node()
        repeats = by_node.sizes()[moved.members]
        require_memory(64 * repeats.sum(), "Listing the shared nodes", "use communities that overlap less.")
        targets = by_node.take(moved.members).members.astype(np.int64)
        rows = self.find_rows(moved.owners().repeat(repeats), targets)
        entries = Groups.from_labels(rows, self.counts.size)
        return Groups.of(entries.starts, moved.members.repeat(repeats)[entries.members])
