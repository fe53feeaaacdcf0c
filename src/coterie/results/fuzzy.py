"""Communities that a node belongs to by degrees."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from coterie.core.arrays import Array, Flags, Floats, Ints, frozen
from coterie.core.errors import InputError
from coterie.core.frames import FrameLibrary, to_library
from coterie.graphs.convert import GraphLike
from coterie.graphs.graph import Graph
from coterie.graphs.groups import Groups
from coterie.graphs.nodes import Nodes
from coterie.results.clustering import Clustering, NodeClustering
from coterie.results.memberships import labels_by_group, move_members, order_by_size

IS_MEMBER = "is_member"


class FuzzyNodeClustering(NodeClustering):
    """Crisp `communities`, largest first, together with the share that each node has in each of them.

    Parameters
    ----------
    communities
        The nodes of each community.
    node_allocation
        The shares, as {node: {position in `communities`: share}}. The positions change when the communities
        are sorted. A node that is left out is split equally among its communities. A node may have a share
        in a community that does not list it, and a community that lists no node comes after the others.
    graph, method_name, method_parameters, overlap
        The graph, the call that found the communities, and whether that method lets them overlap.

    Examples
    --------
    >>> found = FuzzyNodeClustering([["c"], ["a", "b"]], {"b": {0: 0.25, 1: 0.75}}, None)
    >>> found.communities, found.allocation_matrix["b"]
    ([['a', 'b'], ['c']], {0: 0.75, 1: 0.25})
    """

    def __init__(
        self,
        communities: Iterable[Collection[Hashable]],
        node_allocation: Mapping[Any, Mapping[Any, float]] | None,
        graph: GraphLike = None,
        method_name: str = "",
        method_parameters: Mapping[str, Any] | None = None,
        overlap: bool = False,
    ) -> None:
        super().__init__([], graph, method_name, method_parameters, overlap)
        allocated = node_allocation or {}
        crisp = self._locate(communities, allocated)
        rows, columns, shares = flatten_shares(allocated)
        members = self.nodes.positions(allocated)[rows]
        unallocated = ~np.isin(crisp.members, members)
        counts = np.bincount(crisp.members, minlength=len(self.nodes))
        self._set_shares(
            crisp,
            np.concatenate((members, crisp.members[unallocated])),
            np.concatenate((columns, crisp.owners()[unallocated])),
            np.concatenate((shares, 1 / counts[crisp.members[unallocated]])),
        )

    @classmethod
    def from_shares(
        cls,
        graph: Graph | Nodes,
        nodes: Array,
        communities: Array,
        shares: Array,
        *,
        strongest_only: bool = False,
        listed: Flags | None = None,
        **details: Any,
    ) -> Self:
        """Build a result from three arrays that have one entry per share.

        Parameters
        ----------
        graph
            A `Graph`, or only its `nodes`.
        nodes, communities, shares
            The position of the node, the number of the community, and the share.
        strongest_only
            If true, a node is a member of the crisp community in which its share is largest, and no other.
        listed
            Which entries are memberships of the crisp communities. By default all are.
        details
            What else the method found.
        """
        found = cls._start(graph, details)
        communities = _number_distinct(communities)[1]
        if strongest_only:
            crisp: Array = _find_strongest(nodes, communities, shares)
        else:
            crisp = Groups.from_labels(nodes, len(found.nodes)).members
        crisp = crisp if listed is None else crisp[listed[crisp]]
        entries = Groups.from_labels(communities[crisp], int(communities.max(initial=-1)) + 1)
        held = slice(None) if shares.all() else shares > 0
        groups = Groups.of(entries.starts, nodes[crisp][entries.members])
        found._set_shares(groups, nodes[held], communities[held], shares[held])
        found.overlap = True
        return found

    def _set_shares(self, crisp: Groups, nodes: Array, communities: Array, shares: Array) -> None:
        order = order_by_size(crisp)
        self.groups = crisp.take(order)
        numbers, inverse = _number_distinct(communities)
        old_numbers = np.concatenate((order, np.setdiff1d(numbers, order)))
        ascending = np.argsort(old_numbers)
        renumbered = ascending[np.searchsorted(old_numbers[ascending], numbers)][inverse]
        entries = Groups.from_labels(renumbered, old_numbers.size)
        self._allocation = Groups.of(entries.starts, nodes[entries.members]), shares[entries.members]

    def _move_to(self, graph: Graph, positions: Ints) -> tuple[Clustering, Groups]:
        groups = move_members(self.groups, positions)
        rows = zip(positions.tolist(), self.allocation_matrix.values(), strict=True)
        allocation = {graph.nodes[position]: shares for position, shares in rows if position >= 0}
        return FuzzyNodeClustering(labels_by_group(graph.nodes, groups), allocation, graph), groups

    @property
    def allocation(self) -> tuple[Groups, Floats]:
        return self._allocation[0], frozen(self._allocation[1], np.float64)

    @cached_property
    def allocation_matrix(self) -> dict[Any, dict[int, float]]:
        """The shares as {node: {community: share}}. A node in no community has an empty dictionary."""
        return nest_shares(self.nodes, *self.allocation)

    def to_partition(self) -> NodeClustering:
        """Put each node in the community where its share is largest. A tie goes to the earlier one."""
        groups, shares = self.allocation
        communities = groups.owners()
        strongest = _find_strongest(groups.members, communities, shares)
        labels = np.full(len(self.nodes), -1)
        labels[groups.members[strongest]] = communities[strongest]
        return NodeClustering.from_labels(self.nodes, labels)._derive_from(self)

    def to_frame(self, library: FrameLibrary = "polars") -> Any:
        """Return one row per share, with the columns `node`, `community` and `share`, in node order.

        If the members of `communities` are not exactly the nodes that have a share in them, a further column
        `is_member` is 1 for the members.

        Parameters
        ----------
        library
            The kind of frame to return: "polars" or "pandas".
        """
        import polars as pl

        (groups, shares), crisp = self.allocation, self.groups
        owners, members = groups.owners().astype(np.int64), groups.members
        keys = owners * len(self.nodes) + members
        crisp_keys = crisp.owners().astype(np.int64) * len(self.nodes) + crisp.members
        is_member, shareless = np.isin(keys, crisp_keys), ~np.isin(crisp_keys, keys)
        n_shareless = int(shareless.sum())
        members = np.append(members, crisp.members[shareless])
        rows = Groups.from_labels(members, len(self.nodes)).members
        unlisted = self.community_ids.max(initial=-1) + 1 + np.arange(groups.n_groups - crisp.n_groups)
        ids = np.append(self.community_ids, unlisted)[np.append(owners, crisp.owners()[shareless])]
        columns = [
            self.nodes.series("node", members[rows]),
            pl.Series("community", ids[rows]),
            pl.Series("share", np.pad(shares, (0, n_shareless))[rows]),
        ]
        if n_shareless or not is_member.all():
            columns.append(pl.Series(IS_MEMBER, np.append(is_member, np.ones(n_shareless, np.int64))[rows]))
        return to_library(pl.DataFrame(columns), library)


def flatten_shares(allocation: Mapping[Any, Mapping[Any, float]]) -> tuple[Ints, Ints, Floats]:
    """Return the row, the community and the value of each positive share of a nested mapping."""
    try:
        sizes = [len(row) for row in allocation.values()]
        columns = np.array([int(community) for row in allocation.values() for community in row], np.int64)
        shares = np.array([share for row in allocation.values() for share in row.values()], np.float64)
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"Give shares as {{member: {{community number: share}}}} ({error}).") from None
    rows = np.repeat(np.arange(len(sizes)), sizes)
    bad = ~((shares >= 0) & (shares <= 1 + 1e-9)) | (columns < 0)
    if bad.any():
        entry = bad.argmax()
        raise InputError(
            f"{list(allocation)[rows[entry]]!r} has the share {shares[entry]} in community {columns[entry]}; "
            "shares lie between 0 and 1, and communities are numbered from 0."
        )
    return rows[shares > 0], columns[shares > 0], shares[shares > 0]


def nest_shares(members: Collection[Any], groups: Groups, shares: Floats) -> dict[Any, dict[int, float]]:
    """Return {member: {group: share}}, given a share for each entry of `groups`."""
    starts, entries = Groups.from_labels(groups.members, len(members))
    pairs = list(zip(groups.owners()[entries].tolist(), shares[entries].tolist(), strict=True))
    return {
        member: dict(pairs[start:end])
        for member, (start, end) in zip(members, pairwise(starts.tolist()), strict=True)
    }


def _number_distinct(numbers: Array) -> tuple[Array, Array]:
    """Return the same as `np.unique` with `return_inverse`, but without a sort if the numbers are small."""
    if not (numbers.size and 0 <= numbers.min() <= numbers.max() <= numbers.size):
        return np.unique(numbers, return_inverse=True)
    is_used = np.bincount(numbers) > 0
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[numbers]


def _find_strongest(nodes: Array, communities: Array, shares: Array) -> Ints:
    """Return the entry with each node's largest share, in the order of the nodes."""
    largest = np.zeros(int(nodes.max(initial=0)) + 1, shares.dtype)
    np.maximum.at(largest, nodes, shares)
    tied = np.flatnonzero(shares == largest[nodes])
    order = tied[np.argsort(communities[tied], kind="stable")]
    return order[np.unique(nodes[order], return_index=True)[1]]
