"""Communities at several levels, from the coarsest to the finest."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from coterie.core.arrays import Array, Ints, frozen
from coterie.core.errors import InputError, counted
from coterie.core.frames import FrameLibrary, to_library
from coterie.core.notebook import notebook_table
from coterie.graphs.convert import GraphLike
from coterie.graphs.nodes import Nodes
from coterie.results.changes import Changes
from coterie.results.clustering import Clustering, NodeClustering
from coterie.results.origin import Origin
from coterie.results.overlaps import find_overlaps

if TYPE_CHECKING:
    from coterie.description.citation import Citation
    from coterie.description.description import Description


class Hierarchy:
    """Clusterings of the same nodes at several levels. Level 0 is the coarsest.

    It is the result of `ensemble.hierarchy`, and the attribute `hierarchy` of a result that has levels.
    The levels need not nest, and their communities may overlap. An id belongs to one community: where
    the levels nest, a community that is not split keeps its id in the levels below.

    The finest level, `leaves`, stands in wherever a clustering is expected. `len`, iteration, `to_dict`,
    `communities`, `graph`, `nodes`, `notes`, `changes` and the recorded call are those of the leaves.

    Parameters
    ----------
    levels
        The clustering at each level, coarsest first. They are copied, and the copies get new ids.

    Examples
    --------
    >>> tree = Hierarchy([NodeClustering([[1, 2, 3], [4]]), NodeClustering([[1, 2], [3], [4]])])
    >>> tree.is_nested, [level.to_dict() for level in tree.levels]
    (True, [{1: 0, 2: 0, 3: 0, 4: 1}, {1: 2, 2: 2, 3: 3, 4: 1}])
    """

    def __init__(self, levels: Iterable[NodeClustering]) -> None:
        given = list(levels)
        if not given or not all(
            isinstance(each, NodeClustering) and each.nodes == given[0].nodes for each in given
        ):
            raise InputError(
                "A hierarchy needs at least one level, and each a NodeClustering of the same nodes."
            )
        self.levels = [level._with_graph(level.snapshot, level.graph) for level in given]
        next_id = 0
        for depth, level in enumerate(self.levels):
            ids = np.full(len(level), -1)
            if depth and self.is_nested:
                above, parents = self.levels[depth - 1], self._parents[depth]
                ids = np.where(level.sizes == above.sizes[parents], above.community_ids[parents], -1)
            is_new = ids < 0
            ids[is_new] = next_id + np.arange(is_new.sum())
            level.community_ids, next_id = frozen(ids), next_id + int(is_new.sum())

    @classmethod
    def _from_paths(cls, leaves: NodeClustering, paths: Array) -> Self:
        """Build the result of `ensemble.hierarchy`, whose ids are given because they last over updates."""
        above = [NodeClustering.from_ids(leaves.nodes, ids[leaves.labels]) for ids in paths.T[:-1]]
        for depth, level in enumerate(above):
            # `leiden` gives the top level, which has no size cap. No single call gives the others.
            left_out = ("max_size", "method") if depth else ("max_size",)
            level._derive_from(leaves).method_parameters = {
                name: value for name, value in leaves.method_parameters.items() if name not in left_out
            }
            level.details = {name: value for name, value in leaves.details.items() if name == "next_id"}
        tree = cls.__new__(cls)
        tree.levels, tree.paths, tree.is_nested = [*above, leaves], frozen(paths, np.int64), True
        return tree

    @property
    def _has_lasting_ids(self) -> bool:
        """Whether this comes from `ensemble.hierarchy`, or from an update of its result."""
        return self.leaves.details.get("n_levels") == self.n_levels and self.is_nested

    @property
    def leaves(self) -> NodeClustering:
        """The finest level."""
        return self.levels[-1]

    @property
    def n_levels(self) -> int:
        """The number of levels."""
        return len(self.levels)

    @cached_property
    def is_nested(self) -> bool:
        """Whether each level is a partition of all nodes, and each community lies inside one above it."""
        if any(level.shares_nodes or level.labels.min(initial=0) < 0 for level in self.levels):
            return False
        return all(level.sizes.all() for level in self.levels) and all(
            np.array_equal(parents[level.labels], above.labels)
            for (above, level), parents in zip(pairwise(self.levels), self._parents[1:], strict=True)
        )

    @cached_property
    def _parents(self) -> list[Ints]:
        """For each community of each level, the position of the one above that shares most nodes, or -1."""
        found = [np.full(len(level), -1) for level in self.levels]
        for (above, level), parents in zip(pairwise(self.levels), found[1:], strict=True):
            parents[:] = find_overlaps(level, above).best_columns(len(level))
        return found

    @cached_property
    def paths(self) -> Ints:
        """One row per leaf, with the id of its community at each level. The levels must nest."""
        if not self.is_nested:
            raise InputError(
                "These levels do not nest, so a leaf has no single path; use levels or to_frame()."
            )
        members = self.leaves.groups.members[self.leaves.groups.starts[:-1]]
        return frozen(np.column_stack([level.community_ids[level.labels[members]] for level in self.levels]))

    def new_at(self, level: int) -> NodeClustering:
        """Return the communities of a level, without those that the level above it has too.

        Parameters
        ----------
        level
            The position in `levels`.
        """
        whole = self.levels[level]
        if not (self.is_nested and level % self.n_levels):
            return whole
        is_new = self.paths[:, level] != self.paths[:, level - 1]
        ids = np.where(is_new, self.paths[:, level], -1)[self.leaves.labels]
        return NodeClustering.from_ids(self.nodes, ids)._derive_from(whole)

    def to_frame(self, library: FrameLibrary = "polars") -> Any:
        """Return one row per node and community, with the columns `node`, `level`, `community` and `parent`.

        A community has rows only at the level where it first appears. Its `parent` is the community of the
        level above that holds most of its nodes, or null if there is none.

        Parameters
        ----------
        library
            The kind of frame to return: "polars" or "pandas".
        """
        import polars as pl

        columns = []
        for depth, level in enumerate(self.levels):
            ids_above = self.levels[depth - 1].community_ids if depth else np.empty(0, np.int64)
            parents = np.append(ids_above, -1)[self._parents[depth]]
            by_node = level._communities_by_node()
            is_new = (parents != level.community_ids)[by_node.members]
            nodes, held = by_node.owners()[is_new], by_node.members[is_new]
            columns.append((nodes, np.full(nodes.size, depth), level.community_ids[held], parents[held]))
        nodes, depths, ids, parents = map(np.concatenate, zip(*columns, strict=True))
        frame = {"node": self.nodes.series("node", nodes), "level": depths, "community": ids}
        return to_library(pl.DataFrame(frame | {"parent": pl.Series(parents).replace(-1, None)}), library)

    def to_dict(self) -> dict[Any, int]:
        """Map each node to the id of its leaf."""
        return self.leaves.to_dict()

    def to_json(self) -> str:
        """Return everything but the graph as JSON, for `readwrite.read_community_from_json_string`."""
        from coterie.readwrite.result_formats.json_files import to_json

        return to_json(self)

    def summary(self, top: int = 10) -> str:
        """Describe the levels, and then the leaves.

        Parameters
        ----------
        top
            How many of the largest leaves to list with their leaders.
        """
        lines = [
            f"Level {depth}: {counted(level.n_communities, 'community', 'communities')}, "
            f"the largest of {counted(int(level.sizes.max(initial=0)), 'node')}"
            for depth, level in enumerate(self.levels)
        ]
        return "\n".join([*lines, self.leaves.summary(top)])

    def describe(self, graph: GraphLike = None, **options: Any) -> "Description":
        """Describe the leaves. For another level, use `levels[depth].describe()`.

        Parameters
        ----------
        graph, options
            As in `Clustering.describe`.
        """
        return self.leaves.describe(graph, **options)

    def cite(self) -> "Citation":
        """Return a methods paragraph and BibTeX entries, as `Clustering.cite` does."""
        return self.leaves.cite()

    @property
    def communities(self) -> list[list[Any]]:
        return self.leaves.communities

    @property
    def nodes(self) -> Nodes:
        return self.leaves.nodes

    @property
    def graph(self) -> GraphLike:
        return self.leaves.graph

    @property
    def origin(self) -> Origin:
        return self.leaves.origin

    @property
    def method_name(self) -> str:
        return self.leaves.method_name

    @property
    def method_parameters(self) -> dict[str, Any]:
        return self.leaves.method_parameters

    @property
    def changes(self) -> Changes:
        return self.leaves.changes

    @property
    def notes(self) -> list[str]:
        return self.leaves.notes

    @notes.setter
    def notes(self, notes: list[str]) -> None:
        self.leaves.notes = notes

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise AttributeError(
                f"'Hierarchy' object has no attribute {name!r}; its `leaves` are a clustering."
            )

    def __len__(self) -> int:
        return len(self.leaves)

    def __iter__(self) -> Iterator[list[Any]]:
        return iter(self.leaves)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        size = f"{counted(self.n_levels, 'level')}, {counted(len(self.leaves), 'leaf', 'leaves')}"
        head = f"<Hierarchy: {size} of {counted(len(self.nodes), 'node')}>"
        return "\n".join([head, *(f"Note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        rows = [
            {"Level": depth, "Communities": len(level), "Largest": int(level.sizes.max(initial=0))}
            for depth, level in enumerate(self.levels)
        ]
        return notebook_table(repr(self).splitlines()[0].strip("<>"), rows, self.notes)


def hierarchy_of(found: Clustering) -> Hierarchy:
    """Build the hierarchy of a result, from the optimiser's parts or from the detail `levels`.

    That detail lists clusterings, or rows of one label per node, from either end of the hierarchy.
    """
    if "levels" in found.details:
        given: Sequence[Any] = found.details["levels"]
    elif found.parts_by_level is not None:
        given = _unfold_parts(found.parts_by_level, found.labels)
    else:
        raise AttributeError("hierarchy")
    levels = [_as_level(each, found) for each in given]
    return Hierarchy(levels[::-1] if levels and len(levels[0]) > len(levels[-1]) else levels)


def _unfold_parts(parts_by_level: Sequence[Array], top: Ints) -> list[Array]:
    """Return the label of each node at each level, finest first. Levels that merge nothing are left out."""
    n_nodes, n_top = top.size, top.max(initial=-1) + 1
    unfolded = accumulate(parts_by_level, lambda below, parts: parts[below])
    by_count = {int(labels.max(initial=0)) + 1: labels for labels in unfolded}
    return [*(labels for count, labels in by_count.items() if n_top < count < n_nodes), top]


def _as_level(given: NodeClustering | Array, found: Clustering) -> NodeClustering:
    if isinstance(given, NodeClustering):
        return given._with_graph(found.snapshot, found.graph)
    return NodeClustering.from_labels(found.nodes, np.asarray(given))._derive_from(found)
