"""The seeds, the limits on size and the result of a method that finds one community around given nodes."""

from collections.abc import Collection
from typing import Annotated, Any, TypeAlias

import numpy as np

from coterie.algorithms.expansion.seed_nodes import seed_positions
from coterie.core.arrays import Ids
from coterie.core.errors import InputError, counted
from coterie.core.help import Help
from coterie.graphs.graph import Graph
from coterie.graphs.groups import Groups
from coterie.registry.parameters import Count
from coterie.results.clustering import NodeClustering

MinCommunitySize: TypeAlias = Annotated[Count, Help("The fewest nodes that the community may have.")]
MaxCommunitySize: TypeAlias = Annotated[Count, Help("The most nodes that the community may have.")]


def locate_seeds(
    graph: Graph, seeds: Collection[Any], min_size: int, max_size: int, spelling: str = "comm_size"
) -> Ids:
    """Return the positions of the seeds, if a community within the sizes can hold them.

    `spelling` is how the method's parameters for the two sizes end.
    """
    positions = seed_positions(graph, seeds)
    if max_size < max(min_size, positions.size):
        raise InputError(
            f"max_{spelling} is {max_size:,}, but must be at least min_{spelling} ({min_size:,}) "
            f"and the number of seeds ({positions.size:,}); raise it, or lower those."
        )
    return positions


def one_community(
    graph: Graph, members: Ids, min_size: int = 0, spelling: str = "comm_size", **details: Any
) -> NodeClustering:
    """Return the result of a query, with a note if it is smaller than was asked."""
    found = NodeClustering.from_groups(
        graph, Groups.of(np.array([0, members.size]), np.sort(members)), **details
    )
    if members.size < min_size:
        found.notes.append(
            f"The search reached only {counted(members.size, 'node')}, fewer than min_{spelling}."
        )
    return found
