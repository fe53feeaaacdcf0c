"""What a user may demand of a partition, and whether any partition can give it."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from coterie.core.arrays import Array, Ints
from coterie.core.errors import InputError, counted
from coterie.graphs.graph import Graph
from coterie.kernels.structure.components import components
from coterie.results.coerce import ClusteringLike, as_clustering


class Limits(NamedTuple):
    """`pins` has each node's fixed group, numbered from 0, or -1. Any count in `counts` can be met."""

    min_size: int
    max_size: int
    pins: Ints
    counts: range
    exact_count: bool


class Demands(NamedTuple):
    n_communities: int | None = None
    min_size: int | None = None
    max_size: int | None = None
    fixed: ClusteringLike = None

    @property
    def are_made(self) -> bool:
        return any(demand is not None for demand in self)

    def limits_on(self, graph: Graph, start: Ints | None) -> Limits | None:
        """Return the limits to keep, if there are any, or refuse them if they cannot all hold."""
        n_nodes = graph.n_nodes
        if not self.are_made or not (n_nodes or self.n_communities):
            return None
        least, most = self.min_size or 1, self.max_size or max(n_nodes, self.min_size or 1)
        pins = _pins(graph, self.fixed, start)
        pin_sizes = np.bincount(pins[pins >= 0])
        if least > most:
            raise InputError(f"min_size={least} is above max_size={most}; lower one or raise the other.")
        if pin_sizes.max(initial=0) > most:
            raise InputError(
                f"A fixed group has {pin_sizes.max():,} nodes, more than max_size={most}; raise it."
            )
        n_spare = n_nodes - int(np.maximum(pin_sizes, least).sum())
        counts = range(max(-(-n_nodes // most), pin_sizes.size), pin_sizes.size + n_spare // least + 1)
        nodes = counted(n_nodes, "node") + (
            f" with {counted(pin_sizes.size, 'fixed group')}" if pin_sizes.size else ""
        )
        sizes = f"communities of {least:,} to {most:,} nodes"
        if not counts and least > n_nodes:
            raise InputError(f"min_size={least} is above the graph's {counted(n_nodes, 'node')}; lower it.")
        if not counts:
            raise InputError(f"{nodes} cannot be divided into {sizes}; widen min_size or max_size.")
        if self.n_communities is not None:
            if self.n_communities not in counts:
                raise InputError(
                    f"n_communities={self.n_communities} is impossible: {nodes} make "
                    f"{counts[0]:,} to {counts[-1]:,} {sizes}."
                )
            _check_components(graph, pins, self.n_communities)
            counts = range(self.n_communities, self.n_communities + 1)
        return Limits(least, most, pins, counts, self.n_communities is not None)


NO_DEMANDS = Demands()


def _check_components(graph: Graph, pins: Ints, n_communities: int) -> None:
    parts = components(graph.csr)
    n_needed = np.setdiff1d(parts, parts[pins >= 0]).size + int(pins.max()) + 1
    if n_needed > n_communities:
        raise InputError(
            f"n_communities={n_communities} would join parts of the graph that no edge connects; ask for at "
            f"least {n_needed:,}, or cluster only the largest connected component."
        )


def labels_by_node(graph: Graph, given: ClusteringLike, name: str) -> Ints:
    """Match communities to the graph's nodes by label; a node that they lack gets -1."""
    nodes = graph.nodes
    earlier = as_clustering(given, order=nodes)
    if earlier.shares_nodes:
        raise InputError(f"The communities of {name} overlap; give each node at most one.")
    positions = earlier.nodes.find(nodes)
    if len(nodes) and len(earlier.nodes) and positions.max() < 0:
        raise InputError(
            f"{name} shares no node with the graph: it has {earlier.nodes[0]!r} "
            f"where the graph has {nodes[0]!r}."
        )
    return np.append(earlier.labels, -1)[positions]


def alone_where_missing(labels: Ints) -> Ints:
    """Give each node of label -1 one of its own. Every label becomes the number of a member."""
    own = np.arange(labels.size)
    founders = np.empty(int(labels.max(initial=0)) + 2, np.int64)
    founders[labels] = own
    return np.where(labels < 0, own, founders[labels])


def _pins(graph: Graph, fixed: Any, start: Ints | None) -> Ints:
    pins = np.full(graph.n_nodes, -1)
    if fixed is None:
        return pins
    if hasattr(fixed, "items") and all(isinstance(flag, bool | np.bool_) for _, flag in fixed.items()):
        fixed = [node for node, flag in fixed.items() if flag]
    if not _lists_nodes(graph, fixed):
        given = as_clustering(fixed)
        graph.nodes.positions(given.nodes.take(given.groups.members))  # A misspelt node must not go free.
        pins = labels_by_node(graph, given, "fixed")
    elif len(fixed):
        if start is None:
            raise InputError("To fix a list of nodes, give initial_membership too; or map each to its group.")
        nodes = _listed_nodes(graph, list(fixed))
        pins[nodes] = alone_where_missing(start)[nodes]
    pins[pins >= 0] = np.unique(pins[pins >= 0], return_inverse=True)[1]
    return pins


def _listed_nodes(graph: Graph, listed: list[Any]) -> Array:
    """Return the positions of nodes that are given by label, or by one flag for each node."""
    if not all(isinstance(each, bool | np.bool_) for each in listed):
        return graph.nodes.positions(listed)
    if len(listed) != graph.n_nodes:  # As labels, False and True would pass for the nodes 0 and 1.
        raise InputError(
            f"fixed has {counted(len(listed), 'flag')} for {counted(graph.n_nodes, 'node')}; "
            "give one for each node, or list the nodes to fix."
        )
    return np.flatnonzero(listed)


def _lists_nodes(graph: Graph, fixed: Any) -> bool:
    """Tell a list of nodes or flags from a mapping, a table or lists of groups."""
    if not isinstance(fixed, Collection) or isinstance(fixed, str | Mapping) or hasattr(fixed, "items"):
        return False
    first = next(iter(fixed), None)
    return (
        first in graph.nodes
        if isinstance(first, tuple | frozenset)
        else isinstance(first, str) or not isinstance(first, Collection)
    )


def notes_on(graph: Graph, labels: Ints) -> list[str]:
    """Say so if the demands have put nodes together that no path inside their community joins."""
    first_of_piece = np.unique(components(graph.csr, labels))
    n_broken = int(np.count_nonzero(np.bincount(labels[first_of_piece]) > 1))
    return [f"{counted(n_broken, 'community is', 'communities are')} not connected."] if n_broken else []
