"""The sparse table of shared nodes that every comparison reads."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from coterie.core.arrays import Flags, Ints, frozen
from coterie.core.errors import InputError
from coterie.evaluation.statistics import refuse_empty
from coterie.graphs.groups import Groups
from coterie.results.clustering import Clustering
from coterie.results.coerce import ClusteringLike, as_clustering, order_of
from coterie.results.overlaps import Overlaps, count_overlaps
from coterie.runtime.jit import tight_kernel


class Side:
    """One clustering's communities, over the node numbers that it shares with the other."""

    def __init__(self, groups: Groups, n_ids: int) -> None:
        self._groups, self.sizes = groups, groups.sizes()
        self.memberships = np.bincount(groups.members, minlength=n_ids)
        self.overlaps = bool(self.memberships.max(initial=0) > 1)

    @property
    def groups(self) -> Groups:
        return self._groups

    @cached_property
    def by_node(self) -> Groups:
        """The communities of each node, ascending."""
        return self.groups.inverted(self.memberships.size)


class _LabelledSide(Side):
    """A clustering without overlap, whose labels spare most of the work of grouping and counting."""

    def __init__(self, clustering: Clustering) -> None:
        self._clustering, self.sizes = clustering, clustering.sizes
        self.memberships, self.overlaps = (clustering.labels >= 0).astype(np.int64), False

    @property
    def groups(self) -> Groups:
        return self._clustering.groups

    @cached_property
    def by_node(self) -> Groups:
        return self._clustering._communities_by_node()


def _side(clustering: Clustering) -> Side:
    if clustering.shares_nodes:
        return Side(clustering.groups, len(clustering.nodes))
    return _LabelledSide(clustering)


class Contingency:
    """Two clusterings of the `n_nodes` nodes that at least one of them covers."""

    def __init__(self, first: Side, second: Side, *, of_edges: bool = False) -> None:
        self.first, self.second, self._of_edges = first, second, of_edges
        self.covered: Flags = (first.memberships > 0) | (second.memberships > 0)
        self.n_nodes = int(np.count_nonzero(self.covered))

    @classmethod
    def of(cls, first: ClusteringLike, second: ClusteringLike) -> Self:
        """Match the nodes of two clusterings by label."""
        first, second = as_pair(first, second)
        refuse_empty(first)
        refuse_empty(second)
        of_edges = "edge" in (first.member_noun, second.member_noun)
        if first.nodes == second.nodes:
            return cls(_side(first), _side(second), of_edges=of_edges)
        ids = first.nodes.find(second.nodes)
        n_strangers = int(np.count_nonzero(ids < 0))
        if n_strangers == ids.size and isinstance(first.nodes[0], str) != isinstance(second.nodes[0], str):
            raise InputError(
                f"The clusterings have no node in common: one has nodes like {first.nodes[0]!r} and the "
                f"other like {second.nodes[0]!r}. Give both the same type of label."
            )
        n_ids = len(first.nodes) + n_strangers
        ids[ids < 0] = np.arange(len(first.nodes), n_ids)
        groups = Groups.of(second.groups.starts, ids[second.groups.members])
        return cls(Side(first.groups, n_ids), Side(groups, n_ids), of_edges=of_edges)

    @cached_property
    def same_nodes(self) -> bool:
        return all(np.count_nonzero(side.memberships) == self.n_nodes for side in (self.first, self.second))

    @property
    def kind(self) -> str:
        if self._of_edges:
            return "edge"
        if self.first.overlaps or self.second.overlaps:
            return "overlapping"
        return "partition" if self.same_nodes else "partial"

    @cached_property
    def cells(self) -> Overlaps:
        """The cells that are not 0, row by row."""
        return count_overlaps(self.first.groups, self.second.by_node, self.second.sizes.size)

    @cached_property
    def transposed(self) -> "Contingency":
        """The same two clusterings, the other way round. Its cells are not in the order of its rows."""
        swapped = Contingency(self.second, self.first)
        swapped.cells = Overlaps(self.cells.columns, self.cells.rows, self.cells.counts)
        return swapped

    @cached_property
    def identical(self) -> bool:
        """Whether the two are equal as sets of sets."""
        rows, columns, counts = self.cells
        n_rows, n_columns = self.first.sizes.size, self.second.sizes.size
        if self.kind == "partition":
            return counts.size == n_rows == n_columns
        equal = (counts == self.first.sizes[rows]) & (counts == self.second.sizes[columns])
        return np.unique(rows[equal]).size == n_rows and np.unique(columns[equal]).size == n_columns

    @cached_property
    def best_matches(self) -> tuple[Ints, Ints]:
        """For each first community, the second that shares most nodes with it, or -1, and how many.

        A tie goes to the smaller community, and then to the earlier one.
        """
        rows, columns, counts = self.cells
        least_liked_first = np.argsort(self.second.sizes, kind="stable")[::-1]
        liking = np.argsort(least_liked_first)
        best = np.zeros(self.first.sizes.size, np.int64)
        np.maximum.at(best, rows, counts * liking.size + liking[columns])
        shared, best_liking = np.divmod(best, liking.size)
        return np.where(shared > 0, least_liked_first[best_liking], -1), shared

    @cached_property
    def patterns(self) -> tuple[Ints, Ints]:
        """One node for each distinct set of memberships in both, and how many nodes have that set."""
        classes = classes_of([self.first.groups, self.second.groups], self.covered.size)
        _, nodes, counts = np.unique(classes, return_index=True, return_counts=True)
        return nodes[self.covered[nodes]], frozen(counts[self.covered[nodes]])


def as_pair(first: ClusteringLike, second: ClusteringLike) -> tuple[Clustering, Clustering]:
    """Convert two clusterings. Bare labels follow the nodes of the other, if that has its own."""
    order = order_of((first, second))
    return as_clustering(first, order=order), as_clustering(second, order=order)


def classes_of(parts: Sequence[Groups], n_ids: int) -> Ints:
    """Give the same number to ids that are in the same groups."""
    groups, classes = Groups.joined(parts), np.zeros(n_ids, np.int64)
    _refine(groups, classes, np.zeros(groups.members.size + 1, np.int64))
    return classes


@tight_kernel
def _refine(groups: Groups, classes: Ints, successors: Ints) -> None:
    """Split the classes by each group in turn: its members move to a new class for each old one."""
    n_classes = 1
    for group in range(groups.starts.size - 1):
        first_new = n_classes
        for node in groups.members[groups.starts[group] : groups.starts[group + 1]]:
            if successors[classes[node]] < first_new:
                successors[classes[node]] = n_classes
                n_classes += 1
            classes[node] = successors[classes[node]]
