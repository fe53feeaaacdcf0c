"""The changes that divide a network: removing an edge, and splitting a node where most paths cross."""

from typing import NamedTuple, Self

import numpy as np

from coterie.core.arrays import Floats, Ids, Ints
from coterie.core.jit import inline, tight_kernel
from coterie.kernels.betweenness import Network, degree_of, flows_from, slots_of


class Sides(NamedTuple):
    """Space for sorting a node's slots into two groups. A group goes by its first slot's place.

    `nearest` is the later group with which a group has the `least` flow, or -1.
    """

    flows: Floats
    groups: Ints
    nearest: Ints
    least: Floats
    moved: Ids

    @classmethod
    def of(cls, width: int) -> Self:
        groups, nearest = np.empty((2, width), np.int64)
        return cls(np.empty(width * width), groups, nearest, np.empty(width), np.empty((width, 3), np.uint32))


@inline
def rounded(score: float) -> float:
    """Round a betweenness, so that the order in which it was summed cannot decide a tie."""
    return np.float64(np.float32(score + 1))


@tight_kernel
def split_betweenness(network: Network, scores: Floats, sides: Sides, node: np.uint32) -> float:
    """Merge the groups with the least flow between them until two are left, and return their flow."""
    start, width = np.int64(network.starts[node]), degree_of(network, node)
    flows, groups, ranks = sides.flows, sides.groups, network.ranks[start : start + width]
    for row in range(width):
        groups[row] = row
        own = scores[flows_from(network, node, start + row) :]
        for column in range(row + 1, width):
            flow = own[ranks[column]] + scores[flows_from(network, node, start + column) + ranks[row]]
            flows[row * width + column] = flows[column * width + row] = flow
    for row in range(width):
        _find_nearest(sides, row, width)
    for _ in range(width - 2):
        kept = 0
        for row in range(1, width):
            if sides.least[row] < sides.least[kept]:
                kept = row
        absorbed = sides.nearest[kept]
        sides.least[absorbed], sides.nearest[absorbed] = np.inf, -1
        for other in range(width):
            groups[other] = kept if groups[other] == absorbed else groups[other]
            flows[kept * width + other] += flows[absorbed * width + other]
            flows[other * width + kept] = flows[kept * width + other]
        for row in range(absorbed):  # Flows only grow, so the other rows keep their nearest.
            if sides.nearest[row] == kept or sides.nearest[row] == absorbed:
                _find_nearest(sides, row, width)
    return flows[sides.nearest[0]]


@inline
def _find_nearest(sides: Sides, row: int, width: int) -> None:
    nearest, least = -1, np.inf
    for column in range(row + 1, width):
        flow = rounded(sides.flows[np.uint64(row * width + column)])
        flow = flow if sides.groups[np.uint64(column)] == column else np.inf
        if flow < least:
            nearest, least = column, flow
    sides.nearest[row], sides.least[row] = nearest, least


@inline
def split_node(network: Network, sides: Sides, node: np.uint32, copy: np.uint32) -> None:
    """Give a copy the second of the groups that `split_betweenness` left. Slots keep their order."""
    start, stop = np.int64(network.starts[node]), np.int64(network.stops[node])
    middle, n_moved, moved = start, 0, sides.moved
    for slot in range(start, stop):
        neighbor, edge, rank = network.neighbors[slot], network.edges[slot], network.ranks[slot]
        if sides.groups[slot - start] == 0:
            _fill(network, middle, neighbor, edge, rank)
            middle += 1
            continue
        moved[n_moved, 0], moved[n_moved, 1], moved[n_moved, 2] = neighbor, edge, rank
        n_moved += 1
        network.ends[edge, np.int64(network.ends[edge, 1] == node)] = copy
        for back in range(*slots_of(network, neighbor)):
            if network.edges[back] == edge:
                network.neighbors[back] = copy
    for entry in range(n_moved):
        _fill(network, middle + entry, moved[entry, 0], moved[entry, 1], moved[entry, 2])
    network.stops[node], network.starts[copy], network.stops[copy] = middle, middle, stop
    network.origins[copy] = network.origins[node]


@inline
def remove_edge(network: Network, edge: np.uint32) -> None:
    """Take an edge out of the rows of its ends, which keep their order."""
    for side in range(2):
        node = network.ends[edge, side]
        stop = network.starts[node]
        for slot in range(*slots_of(network, node)):
            is_kept = network.edges[slot] != edge
            _fill(network, stop, network.neighbors[slot], network.edges[slot], network.ranks[slot])
            stop += np.uint64(is_kept)
        network.stops[node] = stop


@inline
def _fill(network: Network, slot: int, neighbor: np.uint32, edge: np.uint32, rank: np.uint32) -> None:
    network.neighbors[slot], network.edges[slot], network.ranks[slot] = neighbor, edge, rank
