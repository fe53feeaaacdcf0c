"""Communities in a network with two kinds of node."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from coterie.core.arrays import Ints, frozen
from coterie.core.errors import InputError
from coterie.core.frames import FrameLibrary, to_library
from coterie.graphs.convert import GraphLike
from coterie.graphs.graph import Graph
from coterie.graphs.groups import Groups
from coterie.graphs.nodes import Nodes
from coterie.results.clustering import Clustering, NodeClustering, list_members
from coterie.results.memberships import labels_by_group, move_members

SIDE_NAMES = ("left", "right")


class BiNodeClustering(NodeClustering):
    """Communities of left and right nodes.

    If an id occurs on both sides, `communities` and `nodes` hold `("left", id)` and `("right", id)`.
    The two lists and `to_frame()` show the side in another way, so they hold the plain ids.

    Parameters
    ----------
    left_communities, right_communities
        Lists of nodes on each side. As in CDlib, `communities` has the lists of both.
    graph, method_name, method_parameters, overlap
        The graph, the call that found the communities, and whether that method lets them overlap.

    Attributes
    ----------
    left_communities, right_communities
        In the result of a method, the members of each community on one side, in the order of `communities`.
    sides
        0 for each left node and 1 for each right one, in the order of `nodes`.
    """

    sides: Ints

    def __init__(
        self,
        left_communities: Iterable[Collection[Hashable]],
        right_communities: Iterable[Collection[Hashable]],
        graph: GraphLike = None,
        method_name: str = "",
        method_parameters: Mapping[str, Any] | None = None,
        overlap: bool = False,
    ) -> None:
        left, right = list_members(left_communities), list_members(right_communities)
        Clustering.__init__(self, graph, method_name, method_parameters, overlap)
        self.left_communities, self.right_communities = left, right
        if are_tagged := _needs_tags(left, right, self.snapshot):
            left, right = (
                [[(name, node) for node in community] for community in side]
                for name, side in zip(SIDE_NAMES, (left, right), strict=True)
            )
        self._keep_largest_first(filter(len, left + right))
        sides = np.zeros(len(self.nodes), np.int64)
        if are_tagged:  # The label also tells the side of a node that is in no community.
            sides[:] = [type(label) is tuple and label[:1] == SIDE_NAMES[1:] for label in self.nodes]
        sides[self.nodes.positions(list(chain.from_iterable(right)))] = 1
        self.sides = frozen(sides)

    def _own_state(self) -> dict[str, Any]:
        lists = {"left_communities": self.left_communities, "right_communities": self.right_communities}
        return lists | {"sides": self.sides.tolist()}

    def _restore_own_state(self, read: Callable[[str], Any]) -> None:
        self.sides = frozen(np.array(read("sides"), bool).reshape(len(self.nodes)), np.int64)
        self.left_communities = list(map(list, read("left_communities")))
        self.right_communities = list(map(list, read("right_communities")))

    def _move_to(self, graph: Graph, positions: Ints) -> tuple[Clustering, Groups]:
        groups = move_members(self.groups, positions)
        moved, sides = BiNodeClustering.from_groups(graph, groups), np.zeros(graph.n_nodes + 1, np.int64)
        sides[positions] = self.sides  # The nodes that the graph lacks write to the last entry.
        moved.sides = frozen(sides[:-1])
        return moved, groups

    @cached_property
    def left_communities(self) -> list[list[Any]]:
        return self._members_on(0)

    @cached_property
    def right_communities(self) -> list[list[Any]]:
        return self._members_on(1)

    def to_frame(self, library: FrameLibrary = "polars") -> Any:
        """Return one row per membership, with the columns `node`, `side` (left or right) and `community`.

        Parameters
        ----------
        library
            The kind of frame to return: "polars" or "pandas".
        """
        import polars as pl

        by_node = self._communities_by_node()
        rows = by_node.owners()
        side = pl.Series("side", SIDE_NAMES).gather(self.sides[rows])
        community = pl.Series("community", self.community_ids[by_node.members])
        return to_library(pl.DataFrame([self._ids.series("node", rows), side, community]), library)

    @cached_property
    def _ids(self) -> Nodes:
        tagged = (
            type(label) is tuple and len(label) == 2 and label[0] == SIDE_NAMES[side]
            for label, side in zip(self.nodes, self.sides.tolist(), strict=True)
        )
        return Nodes([label[1] for label in self.nodes]) if len(self.nodes) and all(tagged) else self.nodes

    def _members_on(self, side: int) -> list[list[Any]]:
        return labels_by_group(self._ids, self.groups.where(self.sides[self.groups.members] == side))


def _needs_tags(left: list[list[Any]], right: list[list[Any]], graph: Graph | None) -> bool:
    """Tell whether these are plain ids that stand for the nodes `("left", id)` and `("right", id)`."""
    on_left, on_right = (dict.fromkeys(chain.from_iterable(side)) for side in (left, right))
    on_both = [node for node in on_left if node in on_right]
    if graph is None:
        return bool(on_both)
    tagged = ((name, node) for name, ids in zip(SIDE_NAMES, (on_left, on_right), strict=True) for node in ids)
    if all(map(graph.nodes.__contains__, tagged)):
        return True
    if on_both:
        raise InputError(
            f"The node {on_both[0]!r} is on both sides; list it on one, or pass a graph from "
            "coterie.as_bipartite, which makes two nodes of such an id."
        )
    return False


def graph_for(found: object, graph: Graph) -> Graph:
    """Return the graph. If `found` holds the two sides of an id as two nodes, so does the graph returned."""
    if isinstance(found, BiNodeClustering) and found._ids is not found.nodes and graph.end_columns:
        from coterie.interop.sides import read_sides

        return read_sides(graph, None, {})
    return graph
