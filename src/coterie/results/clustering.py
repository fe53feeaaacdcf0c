"""What a method returns: its memberships, their origin and further details, joined in one object."""

import copy
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from coterie.core.arrays import Array, Ids, Ints, frozen
from coterie.core.errors import InputError, counted
from coterie.graphs.convert import GraphLike, convert, shown_graph
from coterie.graphs.graph import Graph
from coterie.graphs.groups import Groups, numbers_and_sizes
from coterie.graphs.nodes import Nodes
from coterie.results.attributes import NumberAndMeasure, TypedAttributes
from coterie.results.memberships import Memberships, move_members, order_by_size
from coterie.results.origin import FrozenDict, Origin, OriginAttributes
from coterie.results.summary import as_html, count_in_words, summarize

if TYPE_CHECKING:
    from coterie.description.citation import Citation
    from coterie.description.description import Description
    from coterie.results.dendrogram import Dendrogram
    from coterie.results.hierarchy import Hierarchy


class Clustering(Memberships, OriginAttributes, TypedAttributes):
    """The parent of every kind of result.

    `len(result)` is the number of communities, and iterating gives each of them. A result is true even
    if it has no communities. Every measure of `coterie.evaluation` is also a method.

    Parameters
    ----------
    graph
        The graph that the nodes belong to, or None.
    method_name, method_parameters
        The call that found the communities.
    overlap
        Whether the method lets communities share nodes.

    Attributes
    ----------
    nodes
        The labels of the graph's nodes. Without a graph, the labels that the communities hold.
    origin
        The record of the graph, the method, its parameters and the release of coterie.
    notes
        What was assumed, merged or ignored on the way.
    details
        What else the method found, such as `quality`. Each detail is also an attribute.
    """

    member_noun: ClassVar[str] = "node"
    # From the multilevel optimiser: the part of each node, then the part of each of those parts, and so on.
    parts_by_level: tuple[Ids, ...] | None = None

    def __init__(
        self,
        graph: GraphLike = None,
        method_name: str = "",
        method_parameters: Mapping[str, Any] | None = None,
        overlap: bool = False,
    ) -> None:
        snapshot = graph if graph is None or isinstance(graph, Graph) else convert(graph)
        shown = None if snapshot is None else shown_graph(graph, snapshot)
        self.origin = Origin(method_name, FrozenDict(method_parameters or {}), None, snapshot, shown)
        self.overlap = overlap
        self.notes: list[str] = []
        self.details: dict[str, Any] = {}

    @classmethod
    def _start(cls, graph: Graph | Nodes, details: dict[str, Any]) -> Self:
        """Return a result with nodes and details, whose communities the caller has yet to set."""
        found = cls.__new__(cls)
        Clustering.__init__(found, graph if isinstance(graph, Graph) else None)
        found.nodes = graph.nodes if isinstance(graph, Graph) else graph
        found.details = details
        return found

    def _derive_from(self, source: "Clustering") -> Self:
        """Take over the origin and the notes of the result that this one was made from."""
        self.origin, self.notes = source.origin, list(source.notes)
        return self

    def _with_graph(self, snapshot: Graph | None, source: GraphLike = None) -> Self:
        """Return a copy that has another graph with the same nodes, or no graph."""
        found = copy.copy(self)
        found.origin = self.origin.with_graph(snapshot, source)
        found.notes, found.details = list(self.notes), dict(self.details)
        vars(found).pop("hierarchy", None)  # Its levels have the old graph.
        return found

    # A subclass that holds more than its communities and details overrides the next three methods.

    def _own_state(self) -> dict[str, Any]:
        """Return the values that this class adds to a stored result, by their keys in the JSON."""
        return {}

    def _restore_own_state(self, read: Callable[[str], Any]) -> None:
        """Read those values back by key, and raise a `ValueError` if they do not fit the communities."""

    def _move_to(self, graph: Graph, positions: Ints) -> tuple["Clustering", Groups]:
        """Rebuild the communities on a graph in which the nodes have these positions, or -1 if absent.

        Also return the members that remain, in the old order of the communities.
        """
        groups = move_members(self.groups, positions)
        return NodeClustering.from_groups(graph, groups), groups

    def _look_up(self, name: str) -> Any:
        """Return a detail, or a measure as a method. If a name is both, neither hides the other."""
        if not name.startswith("_") and "details" in vars(self):  # Pickle asks before there are details.
            from coterie.evaluation.registry import bind_measure

            measure, detail = bind_measure(name, self), self.details.get(name)
            if measure is not None:
                return NumberAndMeasure(detail, measure) if isinstance(detail, float) else measure
            if name in self.details:
                return detail
            if name in ("hierarchy", "levels"):  # Python discards the error that the property raised.
                raise AttributeError(f"This result of {self.method_name or 'your own'} has no levels.")
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    if not TYPE_CHECKING:  # A type checker would take any misspelt name for a detail.
        __getattr__ = _look_up

    def __dir__(self) -> list[str]:
        from coterie.evaluation.registry import measure_names

        return sorted({*super().__dir__(), *self.details, *measure_names()})

    @property
    def dendrogram(self) -> "Dendrogram":
        """The tree of merges, if the method builds one. It can be cut at another number of communities."""
        return replace(self._look_up("dendrogram"), result=self)

    @cached_property
    def hierarchy(self) -> "Hierarchy":
        """The communities at each level, if the method has levels. It is built on first use."""
        from coterie.results.hierarchy import hierarchy_of

        return hierarchy_of(self)

    @property
    def levels(self) -> Any:
        """The levels as the method's own help describes them. By default they are `hierarchy.levels`."""
        if "levels" in self.details:
            return self.details["levels"]
        return self.hierarchy.levels

    def to_node_clustering(self) -> "NodeClustering":
        """Return plain communities of nodes, largest first."""
        return NodeClustering.from_groups(self.nodes, self.groups)._derive_from(self)

    def summary(self, top: int = 10) -> str:
        """Describe the result in words.

        Parameters
        ----------
        top
            How many of the largest communities to list with their leaders.
        """
        return summarize(self, top)

    def describe(
        self,
        graph: GraphLike = None,
        *,
        attributes: Any = None,
        categorical: Collection[str] | str = (),
        numeric: Collection[str] | str = (),
        fdr: float = 0.05,
    ) -> "Description":
        """Say who is in each community, what sets it apart, and how it is linked to the others.

        The result has the frames `communities`, `attributes`, `nodes` and `links`, and `write` saves them.

        Parameters
        ----------
        graph
            The graph to describe the communities on. By default it is the one that was clustered.
        attributes
            The names of the node attributes to test, a table with one row per node, or a mapping from
            node to value. By default they are all attributes but ids, names and coordinates.
        categorical, numeric
            The attributes whose numbers are codes, and those whose integers are amounts. By default
            that is told from their names and values, and `notes` says how.
        fdr
            The largest false discovery rate among the findings.

        Examples
        --------
        >>> import networkx as nx
        >>> told = NodeClustering([range(17), range(17, 34)], nx.karate_club_graph()).describe()
        >>> told.communities["label"].to_list()
        ['club: Mr. Hi', 'club: Officer']
        """
        from coterie.description.description import describe

        return describe(self, graph, attributes, categorical, numeric, fdr)

    def cite(self) -> "Citation":
        """Return a methods paragraph with the parameters, the seed and the version, and BibTeX entries."""
        from coterie.description.citation import cite

        return cite(self)

    def to_json(self) -> str:
        """Return everything but the graph as JSON, for `readwrite.read_community_from_json_string`."""
        from coterie.readwrite.result_formats.json_files import to_json

        return to_json(self)

    def _repr_html_(self) -> str:
        return as_html(self)

    def __repr__(self) -> str:
        by = f" by {self.method_name}" if self.method_name else ""
        head = f"<{type(self).__name__}: {count_in_words(self)} of {counted(len(self.nodes), 'node')}{by}>"
        return "\n".join([head, *(f"Note: {note}" for note in self.notes)])


class NodeClustering(Clustering):
    """Communities of nodes, largest first.

    Parameters
    ----------
    communities
        The nodes of each community.
    graph, method_name, method_parameters, overlap
        The graph, the call that found the communities, and whether that method lets them share nodes.

    Examples
    --------
    >>> found = NodeClustering([["c"], ["a", "b"]])
    >>> len(found), list(found)
    (2, [['a', 'b'], ['c']])
    """

    def __init__(
        self,
        communities: Iterable[Collection[Hashable]],
        graph: GraphLike = None,
        method_name: str = "",
        method_parameters: Mapping[str, Any] | None = None,
        overlap: bool = False,
    ) -> None:
        super().__init__(graph, method_name, method_parameters, overlap)
        self._keep_largest_first(communities)

    def _keep_largest_first(self, communities: Iterable[Collection[Hashable]]) -> list[int]:
        """Set `nodes` and `groups`, and return the position at which each community was given."""
        given = self._locate(communities)
        order = np.argsort(-given.sizes(), kind="stable")
        self.groups = given.take(order)
        return order.tolist()

    def _locate(self, communities: Iterable[Collection[Hashable]], others: Iterable[Hashable] = ()) -> Groups:
        """Set `nodes`, and return the communities as positions, in the order given."""
        listed = list_members(communities)
        members = list(chain.from_iterable(listed))
        self.nodes = (
            Nodes.sorted_from(chain(members, others)) if self.snapshot is None else self.snapshot.nodes
        )
        return Groups.from_sizes(list(map(len, listed)), self.nodes.positions(members))

    @classmethod
    def from_labels(cls, graph: Graph | Nodes, labels: Array, **details: Any) -> Self:
        """Build a result from one integer per node.

        Parameters
        ----------
        graph
            A `Graph`, or only its `nodes`.
        labels
            The community of each node, in the order of the nodes. A negative label means no community.
        details
            What else the method found.
        """
        found, labels = cls._start(graph, details), np.asarray(labels)
        if labels.shape != (len(found.nodes),):
            raise InputError(
                f"Give one label per node: there are {len(found.nodes):,} nodes and {labels.size:,} labels."
            )
        numbered, sizes = numbers_and_sizes(labels)
        found.labels, found.sizes, found.shares_nodes = frozen(numbered), frozen(sizes), False
        return found

    @classmethod
    def from_ids(cls, graph: Graph | Nodes, ids: Ints) -> Self:
        """Build a result from one integer per node, and keep those integers as its `community_ids`.

        Parameters
        ----------
        graph, ids
            As `graph` and `labels` in `from_labels`.
        """
        found = cls.from_labels(graph, ids)
        by_position = np.zeros(found.n_communities + 1, np.int64)  # The label -1 writes to the last entry.
        by_position[found.labels] = ids
        found.community_ids = frozen(by_position[:-1])
        return found

    @classmethod
    def from_groups(cls, graph: Graph | Nodes, groups: Groups, **details: Any) -> Self:
        """Build a result from groups that may overlap.

        Parameters
        ----------
        graph, details
            As in `from_labels`.
        groups
            The distinct positions of the nodes in each community. Empty groups are dropped.
        """
        found = cls._start(graph, details)
        if groups.n_groups == 1 and groups.members.size:  # Sorting would be much of a local query's time.
            found.groups, found.shares_nodes = groups, False
        else:
            found.groups = groups.take(order_by_size(groups))
        found.overlap = found.shares_nodes
        return found

    @cached_property
    def groups(self) -> Groups:
        return Groups.from_labels(self.labels, int(self.labels.max(initial=-1)) + 1)

    def to_node_community_map(self) -> dict[Any, list[int]]:
        """Map each node to a list of the ids of its communities. The list is empty for a node in none."""
        starts, communities = self._communities_by_node()
        listed = self.community_ids[communities].tolist()
        return {
            node: listed[start:end]
            for node, (start, end) in zip(self.nodes, pairwise(starts.tolist()), strict=True)
        }


def list_members(communities: Iterable[Collection[Hashable]]) -> list[list[Any]]:
    """Return the distinct labels in each of a user's communities, in an order that every process gives."""
    try:
        return [list(_distinct_members(community)) for community in communities]
    except TypeError as error:
        raise InputError(f"Give communities as lists of node labels ({error}).") from None


def _distinct_members(community: Collection[Hashable]) -> Collection[Hashable]:
    if isinstance(community, str):
        raise TypeError(f"{community!r} is text")
    if isinstance(community, set | frozenset):  # The order of a set differs between processes.
        return Nodes.sorted_from(community)
    return dict.fromkeys(community.tolist() if isinstance(community, np.ndarray) else community)
