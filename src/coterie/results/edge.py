"""Communities of edges."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np

from coterie.core.arrays import Array, Floats, Ids, Ints, frozen
from coterie.core.errors import InputError
from coterie.core.frames import FrameLibrary, to_library
from coterie.graphs.convert import GraphLike
from coterie.graphs.graph import Graph
from coterie.graphs.groups import Groups, number_by_size, overlay_labels
from coterie.graphs.nodes import Nodes
from coterie.results.clustering import Clustering
from coterie.results.fuzzy import FuzzyNodeClustering, flatten_shares, nest_shares
from coterie.results.memberships import CachedCommunities, move_members, order_by_size


class EdgeClustering(Clustering):
    """Communities of edges, largest first. They may share edges, and an edge may have a share in each.

    Parameters
    ----------
    communities
        The edges of each community, as pairs of nodes.
    graph, method_name, method_parameters, overlap
        The graph, the call that found the communities, and whether that method lets them overlap.
    edge_allocation
        The shares, as {edge: {position in `communities`: share}}. An edge that is left out is split equally
        among its communities.

    Attributes
    ----------
    sources, targets
        The ends of the edges, as positions in `nodes`.
    edge_groups
        The edges of each community, as positions in `sources` and `targets`.
    shares
        A share for each entry of `edge_groups`, or None where none were given.

    Examples
    --------
    >>> found = EdgeClustering([[("c", "d")], [("a", "b"), ("b", "c")]], None)
    >>> found.to_node_clustering().communities
    [['a', 'b', 'c'], ['c', 'd']]
    """

    member_noun = "edge"
    sources: Ids
    targets: Ids
    edge_groups: Groups
    shares: Floats | None

    def __init__(
        self,
        communities: Iterable[Iterable[Sequence[Any]]],
        graph: GraphLike = None,
        method_name: str = "",
        method_parameters: Mapping[str, Any] | None = None,
        overlap: bool = False,
        *,
        edge_allocation: Mapping[Any, Mapping[Any, float]] | None = None,
    ) -> None:
        super().__init__(graph, method_name, method_parameters, overlap)
        try:
            listed = [list(map(_ends, community)) for community in communities]
            allocated = list(map(_ends, edge_allocation or ()))
        except (TypeError, IndexError) as error:
            raise InputError(f"Give communities as lists of edges, each a pair of nodes ({error}).") from None
        ends = list(chain.from_iterable(chain.from_iterable(listed)))
        self.nodes = Nodes.sorted_from(ends) if self.snapshot is None else self.snapshot.nodes
        sources, targets = self.nodes.positions(ends).reshape(-1, 2).T
        if self.snapshot is not None:
            refuse_absent_edges(self.snapshot, sources, targets)
        keys, firsts, edges = np.unique(self._keys(sources, targets), return_index=True, return_inverse=True)
        owners = np.repeat(np.arange(len(listed)), list(map(len, listed)))
        entries = np.sort(np.unique(owners * keys.size + edges, return_index=True)[1])
        groups = Groups.from_sizes(np.bincount(owners[entries], minlength=len(listed)), edges[entries])
        shares = None
        if edge_allocation is not None:
            allocated_ends = self.nodes.positions(list(chain.from_iterable(allocated))).reshape(-1, 2).T
            shares = _shares_of_entries(groups, keys, self._keys(*allocated_ends), edge_allocation)
        self._set_edges(sources[firsts], targets[firsts], groups, shares)

    @classmethod
    def from_labels(
        cls, graph: Graph | Nodes, sources: Array, targets: Array, labels: Array, **details: Any
    ) -> Self:
        """Build a result from one integer per edge.

        Parameters
        ----------
        graph
            A `Graph`, or only its `nodes`.
        sources, targets
            The ends of the distinct edges, as positions among the nodes.
        labels
            The community of each edge. A negative label means no community.
        details
            What else the method found.
        """
        groups = Groups.from_labels(*number_by_size(labels))
        return cls.from_groups(graph, sources, targets, groups, **details)

    @classmethod
    def from_groups(
        cls,
        graph: Graph | Nodes,
        sources: Array,
        targets: Array,
        groups: Groups,
        shares: Array | None = None,
        **details: Any,
    ) -> Self:
        """Build a result from groups of edges that may overlap.

        Parameters
        ----------
        graph
            A `Graph`, or only its `nodes`.
        sources, targets
            The ends of the distinct edges, as positions among the nodes.
        groups
            The edges of each community, as positions in `sources` and `targets`.
        shares
            One share per entry of `groups.members`, or None for equal shares.
        details
            What else the method found.
        """
        found = cls._start(graph, details)
        found._set_edges(sources, targets, groups, shares)
        found.overlap = bool(np.bincount(groups.members).max(initial=0) > 1)
        return found

    def _set_edges(self, sources: Array, targets: Array, groups: Groups, shares: Array | None) -> None:
        order = order_by_size(groups)
        self.sources, self.targets = frozen(sources, np.uint32), frozen(targets, np.uint32)
        self.edge_groups = groups.take(order)
        self.shares = None if shares is None else frozen(shares[groups.entries_of(order)], np.float64)

    def _keys(self, sources: Array, targets: Array) -> Ints:
        """Give each edge a number. The order of its ends counts unless the graph is undirected."""
        return pair_keys(sources, targets, len(self.nodes), self.snapshot is None or self.snapshot.directed)

    def _move_to(self, graph: Graph, positions: Ints) -> tuple[Clustering, Groups]:
        sources, targets = positions[self.sources], positions[self.targets]
        is_known = (sources >= 0) & (targets >= 0)
        groups = move_members(self.edge_groups, np.where(is_known, np.cumsum(is_known) - 1, -1))
        shares = None if self.shares is None else self.shares[is_known[self.edge_groups.members]]
        return EdgeClustering.from_groups(graph, sources[is_known], targets[is_known], groups, shares), groups

    @property
    def n_communities(self) -> int:
        return self.edge_groups.n_groups

    @cached_property
    def _touches(self) -> tuple[Groups, Array]:
        """The nodes that each community touches, and how many of its edges end at each."""
        edges = self.edge_groups.members
        ends = np.concatenate((self.sources[edges], self.targets[edges]))
        touches, owners, members = overlay_labels(np.tile(self.edge_groups.owners(), 2), ends)
        counts = np.bincount(touches, None if self.shares is None else np.tile(self.shares, 2))
        return Groups.from_sizes(np.bincount(owners, minlength=self.n_communities), members), counts

    @property
    def groups(self) -> Groups:
        """The nodes that each community's edges touch, as positions in `nodes`."""
        return self._touches[0]

    @property
    def node_coverage(self) -> float:
        """The share of the edges that are in a community, under the name that CDlib gives it."""
        graph, edges = self.snapshot, self.edge_groups.members
        if graph is None:
            return 1.0
        present = pair_keys(*graph.unweighted().edge_arrays()[:2], graph.n_nodes)
        covered = np.isin(present, pair_keys(self.sources[edges], self.targets[edges], graph.n_nodes))
        return float(covered.mean()) if covered.size else 1.0

    @cached_property
    def _edges(self) -> list[tuple[Any, Any]]:
        return list(zip(self.nodes.take(self.sources), self.nodes.take(self.targets), strict=True))

    @CachedCommunities
    def communities(self) -> list[list[tuple[Any, Any]]]:
        """Lists of edges, each a pair of your own node labels, largest first."""
        edges = list(map(self._edges.__getitem__, self.edge_groups.members.tolist()))
        return [edges[start:end] for start, end in pairwise(self.edge_groups.starts.tolist())]

    @cached_property
    def allocation_matrix(self) -> dict[tuple[Any, Any], dict[int, float]]:
        """The shares as {edge: {community: share}}. If none were given, each edge is split equally."""
        shares = _equal_shares(self.edge_groups) if self.shares is None else self.shares
        return nest_shares(self._edges, self.edge_groups, shares)

    def to_dict(self) -> dict[Any, int]:
        """Map each edge to the id of its community. Communities that share an edge are refused."""
        edges = self.edge_groups.members
        if np.bincount(edges).max(initial=0) > 1:
            raise InputError("These communities share edges, so an edge has no single id; use to_frame().")
        ids = self.community_ids[self.edge_groups.owners()].tolist()
        return dict(zip(map(self._edges.__getitem__, edges.tolist()), ids, strict=True))

    def to_edge_community_map(self) -> dict[tuple[Any, Any], list[int]]:
        """Map each edge to the positions of its communities."""
        return {edge: list(shares) for edge, shares in self.allocation_matrix.items()}

    def to_fuzzy_clustering(self) -> FuzzyNodeClustering:
        """Give each node a share in each community: the fraction of its edges that are in that community."""
        groups, counts = self._touches
        nodes, owners, counts = groups.members[counts > 0], groups.owners()[counts > 0], counts[counts > 0]
        shares = counts / np.bincount(nodes, counts)[nodes]
        return FuzzyNodeClustering.from_shares(self.nodes, nodes, owners, shares)._derive_from(self)

    def to_frame(self, library: FrameLibrary = "polars") -> Any:
        """Return one row per membership: `source`, `target`, `community` and, if there are shares, `share`.

        Parameters
        ----------
        library
            The kind of frame to return: "polars" or "pandas".
        """
        import polars as pl

        rows = np.argsort(self.edge_groups.members, kind="stable")
        edges = self.edge_groups.members[rows]
        columns = [
            self.nodes.series("source", self.sources[edges]),
            self.nodes.series("target", self.targets[edges]),
            pl.Series("community", self.community_ids[self.edge_groups.owners()[rows]]),
        ]
        if self.shares is not None:
            columns.append(pl.Series("share", self.shares[rows]))
        return to_library(pl.DataFrame(columns), library)


def pair_keys(sources: Array, targets: Array, n_nodes: int, directed: bool = False) -> Ints:
    """Give each pair of node positions a number of its own. Their order counts only if `directed`."""
    if directed:
        return sources.astype(np.int64) * n_nodes + targets
    return np.minimum(sources, targets).astype(np.int64) * n_nodes + np.maximum(sources, targets)


def refuse_absent_edges(graph: Graph, sources: Array, targets: Array) -> None:
    """Refuse a pair of node positions that no edge of the graph joins in either direction."""
    present = pair_keys(graph.records.sources, graph.records.targets, graph.n_nodes)
    absent = ~np.isin(pair_keys(sources, targets, graph.n_nodes), present)
    if absent.any():
        edge = graph.nodes[sources[absent.argmax()]], graph.nodes[targets[absent.argmax()]]
        raise InputError(f"The edge {edge!r} is not in the graph; pass the graph that was clustered.")


def _ends(edge: Sequence[Any]) -> tuple[Any, Any]:
    if isinstance(edge, str):
        raise TypeError(f"{edge!r} is text")
    return edge[0], edge[1]


def _equal_shares(groups: Groups) -> Floats:
    return 1 / np.bincount(groups.members)[groups.members]


def _shares_of_entries(
    groups: Groups, keys: Ints, allocated_keys: Ints, allocation: Mapping[Any, Mapping[Any, float]]
) -> Floats:
    """Return one share per entry of `groups`, whose members are positions in `keys`."""
    rows, communities, given = flatten_shares(allocation)
    entry_keys = keys[groups.members]
    entries = zip(entry_keys.tolist(), groups.owners().tolist(), strict=True)
    entry_of = {entry: position for position, entry in enumerate(entries)}
    shares = np.where(np.isin(entry_keys, allocated_keys), 0.0, _equal_shares(groups))
    for row, community, share in zip(rows.tolist(), communities.tolist(), given.tolist(), strict=True):
        entry = entry_of.get((int(allocated_keys[row]), community))
        if entry is None:
            raise InputError(
                f"The edge {list(allocation)[row]!r} has a share in community {community}, which does not "
                "list it; add it there."
            )
        shares[entry] = share
    return shares
