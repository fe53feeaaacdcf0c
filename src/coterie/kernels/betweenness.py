"""Shortest-path betweenness on a graph whose edges can be removed and whose nodes can be split.

Scores are one flat array: first each edge's, then, if nodes may be split, a square for each
original node with the flow through it from each neighbor to each other.
"""

from typing import NamedTuple, Self

import numpy as np

from coterie.core.arrays import NO_ID, Flags, Floats, Ids, Ints, Offsets
from coterie.core.csr import Csr
from coterie.core.jit import inline, tight_kernel
from coterie.kernels.edge_ids import number_edges

UNLIMITED = 2**31 - 1
_ONE = np.uint64(1)


class Network(NamedTuple):
    """Node `u` has the slots `starts[u]:stops[u]`. A copy takes over some slots of its original.

    `ranks` holds each slot's place in the original row, which indexes the square that starts at
    `squares[origins[u]]`; `squares` is empty if nodes are never split. Only paths of at most
    `height` edges count.
    """

    starts: Offsets
    stops: Offsets
    neighbors: Ids
    edges: Ids
    ranks: Ids
    ends: Ids
    origins: Ids
    widths: Ints
    squares: Ints
    height: int

    @classmethod
    def of(cls, csr: Csr, height: int, split_nodes: bool) -> Self:
        degrees, (ends, edges) = csr.degrees(), number_edges(csr)
        room = (0, len(ends) if split_nodes else 0)  # A split leaves two edges or more on each side.
        starts, stops = np.pad(csr.indptr[:-1], room), np.pad(csr.indptr[1:], room)
        ranks = (np.arange(edges.size, dtype=np.uint64) - np.repeat(csr.indptr[:-1], degrees)).astype(
            np.uint32
        )
        squares = np.cumsum(np.append(len(ends), degrees**2)) if split_nodes else np.empty(0, np.int64)
        origins = np.arange(starts.size, dtype=np.uint32)
        return cls(starts, stops, csr.neighbors.copy(), edges, ranks, ends, origins, degrees, squares, height)

    @property
    def n_scores(self) -> int:
        return int(self.squares[-1]) if self.squares.size else len(self.ends)


class Region(NamedTuple):
    """The nodes near a change, nearest first.

    The change can alter the paths of a pair only if its two `distances` sum to the reach or less,
    so one end, the source, is within half the reach. `extent` holds the numbers of nodes and of
    sources, and the reach. `is_changed` marks the nodes that counted paths leave.
    """

    nodes: Ids
    distances: Ids
    extent: Ints
    is_changed: Flags

    @classmethod
    def everything(cls, n_nodes: int, capacity: int) -> Self:
        distances = np.where(np.arange(capacity) < n_nodes, np.uint32(0), NO_ID)
        extent = np.array([n_nodes, n_nodes, UNLIMITED])
        return cls(np.arange(capacity, dtype=np.uint32), distances, extent, np.zeros(capacity, bool))


class Search(NamedTuple):
    """One thread's space for a breadth-first search.

    `forward` lists the slots on shortest paths, and `tails` the nodes that they leave. Each path to
    a node carries `own` for ending there and `onward` for going on.
    """

    queue: Ids
    levels: Ids
    n_paths: Floats
    own: Floats
    onward: Floats
    forward: Offsets
    tails: Ids
    forward_starts: Offsets

    @classmethod
    def of(cls, network: Network) -> Self:
        size = network.starts.size
        return cls(
            np.empty(size + 1, np.uint32),
            np.full(size, NO_ID),
            np.zeros(size),
            np.empty(size),
            np.zeros(size),
            np.empty(len(network.ends) + 1, np.uint64),
            np.empty(len(network.ends) + 1, np.uint32),
            np.zeros(size + 1, np.uint64),
        )


@inline
def slots_of(network: Network, node: int) -> tuple[np.uint64, np.uint64]:
    return network.starts[node], network.stops[node]


@inline
def degree_of(network: Network, node: int) -> np.int64:
    return np.int64(network.stops[node] - network.starts[node])


@inline
def flows_from(network: Network, node: int, slot: int) -> np.uint64:
    """Return where the flows through a node from one slot start; add the rank of the other slot."""
    origin = network.origins[node]
    return np.uint64(network.squares[origin] + network.widths[origin] * network.ranks[slot])


@tight_kernel
def surround(network: Network, region: Region, first: np.uint32, second: np.uint32, reach: int) -> int:
    """Make the region that of two nodes, and return its number of slots."""
    nodes, distances = region.nodes, region.distances
    for node in nodes[: region.extent[0]]:
        distances[node] = NO_ID
    nodes[0], nodes[1], distances[first], distances[second] = first, second, 0, 0
    n_nodes, n_sources, n_slots, head = 2, 0, 0, 0
    while head < n_nodes:
        node = nodes[head]
        head += 1
        n_sources += 2 * distances[node] <= reach
        n_slots += degree_of(network, node)
        if distances[node] < reach:
            for slot in range(*slots_of(network, node)):
                neighbor = network.neighbors[slot]
                if distances[neighbor] == NO_ID:
                    distances[neighbor], nodes[n_nodes] = distances[node] + 1, neighbor
                    n_nodes += 1
    region.extent[0], region.extent[1], region.extent[2] = n_nodes, n_sources, reach
    return n_slots


@tight_kernel
def count_paths(
    network: Network, region: Region, search: Search, first: int, last: int, sign: float, scores: Floats
) -> None:
    """Add or subtract the paths of the region's pairs that start at some of its sources (Brandes)."""
    n_paths, own, onward, reach = search.n_paths, search.own, search.onward, region.extent[2]
    for source in region.nodes[first:last]:
        n_expanded, n_found = _search_from(network, search, source)
        n_forward, reach_left = search.forward_starts[n_expanded], reach - region.distances[source]
        # Flat loops over the slots: a loop for each node would end in a mispredicted branch.
        for entry in range(n_forward):
            n_paths[network.neighbors[search.forward[entry]]] += n_paths[search.tails[entry]]
        for node in search.queue[:n_found]:
            distance = region.distances[node]
            share = 0.5 if 2 * distance <= reach else 1.0  # Two sources meet from both ends.
            own[node] = sign * share * (distance <= reach_left) / n_paths[node]
        for back in range(n_forward):
            slot, tail = search.forward[n_forward - _ONE - back], search.tails[n_forward - _ONE - back]
            credit = own[network.neighbors[slot]] + onward[network.neighbors[slot]]
            scores[network.edges[slot]] += n_paths[tail] * credit
            onward[tail] += credit
        if network.squares.size:
            for place in range(_ONE, n_expanded):
                if onward[search.queue[place]] != 0:
                    _add_flows(network, search, place, scores)
        for node in search.queue[:n_found]:
            if not region.is_changed[node] and onward[node] != 0:
                region.is_changed[node] = True
            search.levels[node], n_paths[node], onward[node] = NO_ID, 0.0, 0.0


@inline
def _search_from(network: Network, search: Search, source: np.uint32) -> tuple[np.uint64, np.uint64]:
    """List the slots on shortest paths. Return how many nodes were expanded, and how many found."""
    queue, levels = search.queue, search.levels
    queue[0], levels[source], search.n_paths[source] = source, 0, 1.0
    n_expanded, n_found, n_forward = np.uint64(0), _ONE, np.uint64(0)
    while n_expanded < n_found and levels[queue[n_expanded]] < network.height:
        node = queue[n_expanded]
        next_level = np.uint32(levels[node] + 1)
        for slot in range(*slots_of(network, node)):
            neighbor = network.neighbors[slot]
            level = levels[neighbor]
            queue[n_found], levels[neighbor] = neighbor, min(level, next_level)
            search.forward[n_forward], search.tails[n_forward] = slot, node
            n_found += np.uint64(level == NO_ID)
            n_forward += np.uint64(level >= next_level)
        n_expanded += _ONE
        search.forward_starts[n_expanded] = n_forward
    return n_expanded, n_found


@inline
def _add_flows(network: Network, search: Search, place: np.uint64, scores: Floats) -> None:
    node = search.queue[place]
    forward = search.forward[search.forward_starts[place] : search.forward_starts[place + _ONE]]
    for inward in range(*slots_of(network, node)):
        before = network.neighbors[inward]
        if search.levels[before] < search.levels[node]:
            start, n_paths = flows_from(network, node, inward), search.n_paths[before]
            for slot in forward:
                after = network.neighbors[slot]
                scores[start + network.ranks[slot]] += n_paths * (search.own[after] + search.onward[after])


@tight_kernel
def gather_scores(network: Network, region: Region, scores: Floats, n_rows: int) -> None:
    """Move the region's scores from later rows, which threads fill, into row 0. No rows clears it."""
    for node in region.nodes[: region.extent[0]]:
        if n_rows and not region.is_changed[node]:
            continue
        for slot in range(*slots_of(network, node)):
            _gather(scores, np.uint64(network.edges[slot]), n_rows)
            if network.squares.size:
                start = flows_from(network, node, slot)
                for other in range(*slots_of(network, node)):
                    _gather(scores, start + network.ranks[other], n_rows)


@inline
def _gather(scores: Floats, entry: np.uint64, n_rows: int) -> None:
    if not n_rows:
        scores[0, entry] = 0.0
    for row in range(1, n_rows):
        scores[0, entry] += scores[row, entry]
        scores[row, entry] = 0.0
