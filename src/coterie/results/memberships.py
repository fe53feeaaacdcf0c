"""Which nodes are in which community: the arrays, and the lists, mappings and tables built from them."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from coterie.core.arrays import Floats, Ints, frozen
from coterie.core.errors import InputError
from coterie.core.frames import FrameLibrary, to_library
from coterie.graphs.groups import Groups
from coterie.graphs.nodes import Nodes

Listed = TypeVar("Listed")


class CachedCommunities(cached_property[Listed]):
    """Lists that are built on first use. They cannot be replaced, because scores read the arrays instead."""

    def __set__(self, found: object, _: object) -> None:
        raise AttributeError(f"Communities cannot be replaced; build a new {type(found).__name__}.")


class Memberships:
    """The part of a `Clustering` that follows from `nodes` and `groups`, which a subclass supplies."""

    nodes: Nodes

    @CachedCommunities
    def communities(self) -> list[list[Any]]:
        """Lists of your own node labels, largest first."""
        return labels_by_group(self.nodes, self.groups)

    def __len__(self) -> int:
        return self.n_communities

    def __iter__(self) -> Iterator[list[Any]]:
        return iter(self.communities)

    def __bool__(self) -> bool:
        return True  # `if found:` asks whether there is a result, and not whether it has communities.

    @property
    def groups(self) -> Groups:
        """The nodes of each community, as positions in `nodes`."""
        raise NotImplementedError

    @property
    def n_communities(self) -> int:
        """The number of communities."""
        return self.sizes.size

    @cached_property
    def sizes(self) -> Ints:
        """The number of nodes in each community."""
        return frozen(self.groups.sizes())

    @cached_property
    def community_ids(self) -> Ints:
        """The number that tables show for each community. By default it is the community's position."""
        return frozen(np.arange(self.n_communities))

    @cached_property
    def membership_counts(self) -> Ints:
        """The number of communities that each node is in."""
        return frozen(np.bincount(self.groups.members, minlength=len(self.nodes)))

    @property
    def allocation(self) -> tuple[Groups, Floats]:
        """The nodes that have a share in each community, and those shares. Only fuzzy shares are unequal."""
        return self.groups, 1 / self.membership_counts[self.groups.members]

    @cached_property
    def shares_nodes(self) -> bool:
        """Whether some node is in two communities, whatever `overlap` says."""
        members = self.groups.members
        if 32 * members.size < len(self.nodes):  # A local query must not pay for every node.
            return np.unique(members).size < members.size
        is_member = np.zeros(len(self.nodes), np.bool_)
        is_member[members] = True
        return int(np.count_nonzero(is_member)) < members.size

    @property
    def node_coverage(self) -> float:
        """The share of the nodes that are in a community."""
        return int(np.count_nonzero(self.membership_counts)) / len(self.nodes) if len(self.nodes) else 1.0

    @cached_property
    def labels(self) -> Ints:
        """The position in `communities` of each node's community, in the order of `nodes`, or -1."""
        if self.shares_nodes:
            raise InputError(
                "These communities overlap, so a node has no single label. "
                "Use to_frame(), which has one row per membership."
            )
        return self._spread_labels()

    def _spread_labels(self) -> Ints:
        labels = np.full(len(self.nodes), -1)
        labels[self.groups.members] = self.groups.owners()
        return frozen(labels)

    def _communities_by_node(self) -> Groups:
        """Return the positions of each node's communities, in ascending order."""
        if self.shares_nodes:
            return self.groups.inverted(len(self.nodes))
        # Labels are not kept for this, as they would triple the memory of a long history.
        labels = self.labels if "labels" in vars(self) else self._spread_labels()
        is_placed = labels >= 0
        return Groups.from_sizes(is_placed, labels.astype(np.uint32)[is_placed])

    def to_dict(self) -> dict[Any, int]:
        """Map each node to the id of its community, as in `to_frame()`. Nodes in no community are left out.

        Communities that overlap are refused, because a node then has no single id.

        Examples
        --------
        >>> from coterie import NodeClustering
        >>> NodeClustering([["c"], ["a", "b"]]).to_dict()
        {'a': 0, 'b': 0, 'c': 1}
        """
        placed = np.flatnonzero(self.labels >= 0)
        return dict(
            zip(self.nodes.take(placed), self.community_ids[self.labels[placed]].tolist(), strict=True)
        )

    def to_frame(self, library: FrameLibrary = "polars") -> Any:
        """Return one row per membership, with the columns `node` and `community`, in the order of `nodes`.

        Parameters
        ----------
        library
            The kind of frame to return: "polars" or "pandas".
        """
        import polars as pl

        by_node = self._communities_by_node()
        community = pl.Series("community", self.community_ids[by_node.members])
        return to_library(pl.DataFrame([self.nodes.series("node", by_node.owners()), community]), library)


def move_members(groups: Groups, positions: Ints) -> Groups:
    """Replace each member by its new position, and drop the members whose position is -1."""
    members = positions[groups.members]
    return Groups.of(groups.starts, members).where(members >= 0)


def labels_by_group(nodes: Nodes, groups: Groups) -> list[list[Any]]:
    members = nodes.take(groups.members)
    return [members[start:end] for start, end in pairwise(groups.starts.tolist())]


def order_by_size(groups: Groups) -> Ints:
    """Return the positions of the groups that have members, largest first. Ties keep their order."""
    sizes = groups.sizes()
    return np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
