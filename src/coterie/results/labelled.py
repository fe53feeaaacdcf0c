"""Communities that have names, and communities that know their members' categories."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeAlias

from coterie.core.arrays import Array, Ints
from coterie.core.errors import InputError
from coterie.graphs.convert import GraphLike
from coterie.graphs.graph import Graph
from coterie.graphs.groups import Groups
from coterie.graphs.nodes import is_missing
from coterie.results.clustering import Clustering, NodeClustering
from coterie.results.memberships import move_members

CategoryCounts: TypeAlias = dict[int, dict[Any, dict[Any, int]]]


class NamedClustering(NodeClustering):
    """Communities with names, which `community_names` lists in the order of `communities`.

    Parameters
    ----------
    communities
        A mapping from the name of each community to its nodes.
    graph, method_name, method_parameters, overlap
        The graph, the call that found the communities, and whether that method lets them overlap.

    Examples
    --------
    >>> NamedClustering({"solo": ["c"], "pair": ["a", "b"]}, None).named_communities
    {'pair': ['a', 'b'], 'solo': ['c']}
    """

    def __init__(
        self,
        communities: Mapping[Any, Collection[Hashable]],
        graph: GraphLike = None,
        method_name: str = "",
        method_parameters: Mapping[str, Any] | None = None,
        overlap: bool = False,
    ) -> None:
        if not isinstance(communities, Mapping):
            raise InputError("Give named communities as a mapping from each name to its nodes.")
        Clustering.__init__(self, graph, method_name, method_parameters, overlap)
        names = list(communities)
        self.details["community_names"] = [names[at] for at in self._keep_largest_first(communities.values())]

    def _restore_own_state(self, read: Callable[[str], Any]) -> None:
        if len(set(self.details["community_names"])) != self.n_communities:
            raise ValueError("each community needs a name of its own")

    def _move_to(self, graph: Graph, positions: Ints) -> tuple[Clustering, Groups]:
        groups = move_members(self.groups, positions)
        return NamedClustering.from_groups(graph, groups), groups

    @property
    def named_communities(self) -> dict[Any, list[Any]]:
        """The nodes of each community, by its name."""
        return dict(zip(self.details["community_names"], self.communities, strict=True))


class AttrNodeClustering(NodeClustering):
    """Communities of nodes that have categorical attributes.

    Parameters
    ----------
    communities
        The nodes of each community.
    coms_labels
        How many members have each value, as {position of the community: {attribute: {value: count}}}.
        By default the node attributes of the graph are counted.
    graph, method_name, method_parameters, overlap
        The graph, the call that found the communities, and whether that method lets them overlap.
    """

    categories: Mapping[Any, Array]  # The values of each attribute, in the order of `nodes`.

    def __init__(
        self,
        communities: Iterable[Collection[Hashable]],
        graph: GraphLike = None,
        method_name: str = "",
        coms_labels: CategoryCounts | None = None,
        method_parameters: Mapping[str, Any] | None = None,
        overlap: bool = False,
    ) -> None:
        Clustering.__init__(self, graph, method_name, method_parameters, overlap)
        order = self._keep_largest_first(communities)
        self.categories = {} if self.snapshot is None else self.snapshot.node_attributes
        if coms_labels is not None:
            if set(coms_labels) != set(order):
                raise InputError(f"coms_labels needs a key for each community, from 0 to {len(order) - 1}.")
            self.coms_labels = {position: coms_labels[given] for position, given in enumerate(order)}

    def _own_state(self) -> dict[str, Any]:
        return {"coms_labels": list(self.coms_labels.values())}

    def _restore_own_state(self, read: Callable[[str], Any]) -> None:
        self.coms_labels = {
            position: {
                name: {value: int(count) for value, count in each.items()} for name, each in counts.items()
            }
            for position, counts in zip(range(self.n_communities), read("coms_labels"), strict=True)
        }

    def _move_to(self, graph: Graph, positions: Ints) -> tuple[Clustering, Groups]:
        groups = move_members(self.groups, positions)
        if groups.members.size < self.groups.members.size:  # The counts would include absent nodes.
            return super()._move_to(graph, positions)
        moved = AttrNodeClustering.from_groups(graph, groups)
        moved.coms_labels = self.coms_labels
        return moved, groups

    @cached_property
    def coms_labels(self) -> CategoryCounts:
        """How many members of each community have each value of each attribute."""
        starts, members = self.groups
        listed = {name: values[members].tolist() for name, values in self.categories.items()}
        return {
            position: {name: _count_values(values[start:end]) for name, values in listed.items()}
            for position, (start, end) in enumerate(pairwise(starts.tolist()))
        }

    def purity(self, **options: Any) -> Any:  # type: ignore[override]
        """Return `evaluation.purity`, which needs no graph for this kind of result.

        Parameters
        ----------
        options
            The options of `evaluation.purity`.
        """
        graph = self.snapshot or Graph.from_edges((), nodes=self.nodes)
        from coterie.evaluation.fitness.attributes import purity

        return purity(graph, self, **options)


def _count_values(values: list[Any]) -> dict[Any, int]:
    return {value: count for value, count in Counter(values).items() if not is_missing(value)}
