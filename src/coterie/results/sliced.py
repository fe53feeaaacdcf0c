"""Communities that differ from layer to layer, or from time to time."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from copy import copy
from functools import cached_property
from itertools import islice, pairwise, takewhile
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

import numpy as np

from coterie.core.arrays import Array, Ids, Ints, frozen
from coterie.core.errors import InputError, counted
from coterie.core.frames import FrameLibrary, to_library
from coterie.graphs.graph import Graph
from coterie.graphs.groups import Groups, number_by_size
from coterie.graphs.layers import Layers, united
from coterie.graphs.nodes import Nodes
from coterie.results.clustering import Clustering, NodeClustering
from coterie.results.coerce import ClusteringLike, as_clustering, refuse_single_result
from coterie.results.labelled import NamedClustering
from coterie.results.memberships import move_members, order_by_size
from coterie.results.origin import Origin

if TYPE_CHECKING:
    from coterie.tracking.flows import Flows
    from coterie.tracking.index import CommunityIndex

_NO_IDS = np.empty(0, np.int64)


class SliceGraphs(Protocol):
    """What builds the graph of a slice when it is first asked for."""

    @property
    def names(self) -> list[Any]: ...

    def graph_at(self, index: int) -> Graph: ...


class SlicedClustering(NodeClustering):
    """One clustering per slice, which is a layer or a time. An id means the same community in all slices.

    As a whole it is an overlapping clustering: each of its `communities` has the nodes that were in it in
    any slice.

    Attributes
    ----------
    slices
        The clustering of each slice, by name. Its `community_ids` are those of the whole.
    """

    slice_column: ClassVar[str]

    def __init__(self) -> None:
        Clustering.__init__(self, overlap=True)
        self.slices: dict[Any, NamedClustering] = {}
        self._layers: SliceGraphs | None = None
        self._flows_into: dict[Any, Flows] = {}

    @classmethod
    def from_layers(cls, layers: Layers, labels: Array, **details: Any) -> Self:
        """Build a result from the labels of the nodes in every slice.

        Parameters
        ----------
        layers
            The slices that the method ran on.
        labels
            One label per copy of a node, in the order of `layers.copies`.
        details
            What else the method found.
        """
        found, ids = cls(), number_by_size(labels)[0]
        found._layers, found.nodes, found.details = layers, layers.whole.nodes, details
        for index, (start, end) in enumerate(pairwise(layers.copies.starts.tolist())):
            part = NamedClustering.from_ids(layers.nodes_at(index), ids[start:end])
            found.slices[layers.names[index]] = _name_communities(part, layers.names[index])
        return found

    @classmethod
    def _from_slices(cls, nodes: Nodes, slices: Mapping[Any, NamedClustering], graphs: SliceGraphs) -> Self:
        """Build a result from slices whose `community_ids` last already."""
        found = cls()
        found.nodes, found._layers = nodes, graphs
        found.slices = {name: _name_communities(part, name) for name, part in slices.items()}
        return found

    def _move_to(self, graph: Graph, positions: Ints) -> tuple[Clustering, Groups]:
        if positions.min(initial=0) < 0:  # The slices would hold nodes that the graph lacks.
            return super()._move_to(graph, positions)
        moved = type(self)()
        moved.nodes = graph.nodes
        for name, part in self.slices.items():
            moved.slices[name] = renamed = copy(part)
            renamed.nodes = Nodes(graph.nodes.array[positions[self.nodes.positions(part.nodes)]])
            vars(renamed).pop("communities", None)  # The cached lists have the old spelling of the labels.
        moved._restore_own_state(self._own_state().__getitem__)
        return moved, move_members(self.groups, positions)

    def _own_state(self) -> dict[str, Any]:
        return {"matchings": None}  # CDlib's files have this key.

    def get_observation_ids(self) -> list[Any]:
        """Return the names of the slices, in order."""
        return list(self.slices)

    def get_clustering_at(self, time: Hashable) -> NamedClustering:
        """Return the clustering of one slice. It has that slice's graph, unless it was read from a file.

        Parameters
        ----------
        time
            The time, or the name of the layer.
        """
        if time not in self.slices:
            known = ", ".join(map(repr, list(self.slices)[:10])) or "none"
            raise InputError(f"There is no {self.slice_column} {time!r}; the first are {known}.")
        part = self.slices[time]
        if part.snapshot is None and self._layers is not None and time in self._layers.names:
            part.origin = part.origin.with_graph(self._layers.graph_at(self._layers.names.index(time)))
        part.method_name = part.method_name or self.method_name
        return part

    def get_community(self, cid: Hashable) -> list[Any]:
        """Return the nodes of one community in one slice.

        Parameters
        ----------
        cid
            The slice and the position, such as "3_0", or a name that only one community was given.
        """
        snapshot, position = self._index.locate(self._index.find(cid))
        return self.slices[self._index.times[snapshot]].communities[position]

    def _flows(self) -> "list[Flows]":
        """Return the flows from each slice to the next."""
        return [self._flows_between(earlier, later) for earlier, later in pairwise(self.slices)]

    def _flows_between(self, earlier: Hashable, later: Hashable) -> "Flows":
        """Count the flows once, for lasting ids, events, life cycles and plots alike."""
        from coterie.tracking.flows import Flows

        start, end, known = self.slices[earlier], self.slices[later], self._flows_into.get(later)
        if known is None or known.start is not start or known.end is not end:
            self._flows_into[later] = Flows.between(start, end)
        return self._flows_into[later]

    def to_frame(self, library: FrameLibrary = "polars") -> Any:
        """Return one row per membership, with the columns `time` or `layer`, `node` and `community`.

        Parameters
        ----------
        library
            The kind of frame to return: "polars" or "pandas".
        """
        import polars as pl

        slices, nodes, ids = self._memberships
        columns = [self.slice_names().gather(slices), self.nodes.series("node", nodes)]
        return to_library(pl.DataFrame([*columns, pl.Series("community", ids)]), library)

    def slice_names(self) -> Any:
        """Return the names of the slices as a Polars column."""
        return name_column(self.slice_column, list(self.slices))

    def summary(self, top: int = 10) -> str:
        head, _, rest = super().summary(top).partition("\n")
        counts = [part.n_communities for part in self.slices.values()] or [0]
        each = f"with {min(counts):,} to {max(counts):,} in each; sizes count the members of all slices"
        return f"{head} over {counted(len(self.slices), self.slice_column)}, {each}\n{rest}"

    @cached_property
    def nodes(self) -> Nodes:  # type: ignore[override]
        return united([part.nodes for part in self.slices.values()])[0]

    @cached_property
    def groups(self) -> Groups:
        return self._cover[0]

    @cached_property
    def community_ids(self) -> Ints:
        return self._cover[1]

    @cached_property
    def _cover(self) -> tuple[Groups, Ints]:
        _, nodes, ids = self._memberships
        distinct, owners = np.unique(ids, return_inverse=True)
        groups = Groups.from_pairs(owners, nodes)
        order = order_by_size(groups)
        return groups.take(order), frozen(distinct[order])

    @cached_property
    def _memberships(self) -> tuple[Ints, Ids, Ints]:
        """The slice, the node and the id of each membership."""
        nodes, ids = [np.empty(0, np.uint32)], [_NO_IDS]
        for part in self.slices.values():
            by_node = part._communities_by_node()
            nodes.append(self.nodes.positions(part.nodes)[by_node.owners()])
            ids.append(part.community_ids[by_node.members])
        slices = np.arange(len(self.slices)).repeat([each.size for each in ids[1:]])
        return slices, np.concatenate(nodes), np.concatenate(ids)

    @cached_property
    def _index(self) -> "CommunityIndex":
        from coterie.tracking.index import CommunityIndex

        return CommunityIndex.of_slices(self.slices)


class MultiplexClustering(SlicedClustering):
    """One partition per layer. `get_clustering_at(layer)` gives one of them, and `to_frame()` gives all."""

    slice_column = "layer"


class TemporalClustering(SlicedClustering):
    """Communities through time, with ids that last. Any method's results can be matched into one.

    Parameters
    ----------
    clusterings
        One clustering per time, as a mapping from the time or as a list for the times 0, 1 and so on.

    Examples
    --------
    >>> history = TemporalClustering([[[1, 2, 3], [4, 5]], [[1, 2, 3, 4, 5]]])
    >>> history.events().select("time", "event", "before", "after").rows()
    [(1, 'merge', [0, 1], [0])]
    """

    slice_column = "time"

    def __init__(self, clusterings: Mapping[Any, ClusteringLike] | Iterable[ClusteringLike] = ()) -> None:
        super().__init__()
        self.matching: list[tuple[Any, ...]] | None = None
        refuse_single_result(clusterings, "TemporalClustering")
        for time, clustering in (
            clusterings.items() if isinstance(clusterings, Mapping) else enumerate(clusterings)
        ):
            self.add_clustering(clustering, time)

    def _own_state(self) -> dict[str, Any]:
        return {"matchings": self.matching}

    def _restore_own_state(self, read: Callable[[str], Any]) -> None:
        if (matching := read("matchings")) is not None:
            self.add_matching(matching)

    def add_clustering(self, clustering: ClusteringLike, time: Hashable) -> None:
        """Add a snapshot, whose communities get the ids of those that they continue.

        Parameters
        ----------
        clustering
            The communities at that time.
        time
            A number or a date is put in order with the others, and later snapshots are matched again.
            Times that are text stay in the order in which they are added.
        """
        if time in self.slices:
            raise InputError(f"There is a clustering at the time {time!r} already; give this one another.")
        given = as_clustering(clustering)
        part = NamedClustering.from_groups(given.nodes, given.groups)._derive_from(given)
        part.overlap |= given.overlap
        if isinstance(given, NamedClustering):
            part.details["community_names"] = given.community_names[: part.n_communities]
        waiting = {time: _name_communities(part, time)}
        for later in self._times_after(time):
            waiting[later] = self.slices.pop(later)
        for moment, each in waiting.items():
            self._append(each, moment)
        # The cached values, the graph and the quality describe the earlier slices only.
        for name in list(vars(self)):
            if isinstance(getattr(type(self), name, None), cached_property):
                del vars(self)[name]
        self.origin = Origin(self.method_name, self.origin.method_parameters, self.origin.version)
        self.details.pop("quality", None)

    def _times_after(self, time: Any) -> list[Any]:
        if isinstance(time, str):
            return []
        try:
            return list(takewhile(lambda other: time < other, reversed(self.slices)))[::-1]
        except TypeError:
            raise InputError(f"The time {time!r} cannot be ordered with the others; use one kind.") from None

    def _append(self, part: NamedClustering, time: Hashable) -> None:
        from coterie.tracking.events import match_step

        ids, latest = np.arange(part.n_communities), list(islice(reversed(self.slices), 1))
        next_id = self.slices[latest[0]].details.get("next_id") if latest else 0
        if next_id is None:
            next_id = max(int(each.community_ids.max(initial=-1)) for each in self.slices.values()) + 1
        self.slices[time] = part
        if latest:
            ids = match_step(self._flows_between(latest[0], time), next_id).ids[: part.n_communities]
            part.details["next_id"] = max(next_id, int(ids.max(initial=-1)) + 1)
        part.community_ids = frozen(ids)

    def events(self, min_size: int = 2, library: FrameLibrary = "polars") -> Any:
        """Return one row per birth, death, growth, shrinkage, merge and split.

        The columns are the `time` at which it shows, the `event`, the lists of ids `before` and `after`,
        and the total sizes of those communities, `size_before` and `size_after`.

        Parameters
        ----------
        min_size
            The fewest nodes that count as a community. At the default, a single node that joins a
            community is growth and not a merge.
        library
            The kind of frame to return: "polars" or "pandas".
        """
        from coterie.tracking.events import events_frame

        return to_library(events_frame(self._flows(), self.slice_names(), min_size), library)

    def clustering_stability_trend(self, method: Callable[[Any, Any], Any]) -> list[Any]:
        """Score each snapshot against the next.

        Parameters
        ----------
        method
            A comparison, such as `evaluation.nf1`.
        """
        results = (method(before, after) for before, after in pairwise(self.slices.values()))
        return [getattr(result, "score", result) for result in results]

    def add_matching(self, matching: Iterable[Iterable[Any]]) -> None:
        """Keep a matching of your own with the result. It does not change the ids or the events.

        Parameters
        ----------
        matching
            Triples of the names of two communities and a score.
        """
        self.matching = list(map(tuple, matching))

    def has_explicit_match(self) -> bool:
        """Return whether `add_matching` was called."""
        return self.matching is not None

    def get_explicit_community_match(self) -> list[tuple[Any, ...]] | None:
        """Return what was given to `add_matching`, or None."""
        return self.matching

    def plot(self, **options: Any) -> Any:
        """Draw how nodes flow between communities.

        Parameters
        ----------
        options
            The options of `viz.plot_alluvial`.
        """
        from coterie.viz.alluvial import plot_alluvial

        return plot_alluvial(self, **options)


def name_column(title: str, names: list[Any]) -> Any:
    """Return the names of slices as a Polars column. Dates keep their type."""
    import polars as pl

    if len(set(map(type, names))) == 1 and hasattr(names[0], "isoformat"):
        return pl.Series(title, names)
    return Nodes(names).series(title, np.arange(len(names)))


def _name_communities(part: NamedClustering, name: Hashable) -> NamedClustering:
    part.details.setdefault("community_names", [f"{name}_{at}" for at in range(part.n_communities)])
    return part
