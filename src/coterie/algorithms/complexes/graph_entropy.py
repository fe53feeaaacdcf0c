"""Communities whose border leaves the fewest nodes undecided, as measured by entropy."""

import numpy as np

from coterie.algorithms.complexes.seeding import (
    Cover,
    keep_set,
    must_pause,
)
from coterie.algorithms.complexes.twin_seeds import Turns, takes_turn
from coterie.core.arrays import Array, Flags, Ids
from coterie.graphs.csr import arc_range, arc_weight
from coterie.graphs.graph import Graph, Weight
from coterie.graphs.groups import Groups
from coterie.kernels.containers.heap import Heap, heap_pop, heap_set
from coterie.kernels.draws import shuffle
from coterie.kernels.sets.growing import GrowingSet, add_node, clear_set, is_member, remove_node
from coterie.kernels.sets.operations import drop_repeats, sort_members
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Seed
from coterie.results.clustering import NodeClustering
from coterie.runtime.jit import inline, tight_kernel

_LEAST_GAIN = 1e-6  # Weights have single precision.


@algorithm(kind="overlapping", isolated="uncovered", job="dense", cost="O(Σ degree²)")
def graph_entropy(
    graph: Graph, weight: Weight = "weight", *, overlap: bool = True, seed: Seed = None
) -> NodeClustering:
    """Find groups that hold nearly all or nearly none of each node's edges.

    It has no threshold to tune, but it needs groups in which a node's neighbors are mostly linked to each
    other. Sparse groups defeat it: they shrink to single nodes, which are dropped.

    Parameters
    ----------
    graph
        An undirected graph. Self-loops are ignored.
    overlap
        Whether a node that is in a community may join later ones too.

    Returns
    -------
    NodeClustering
        Distinct communities of two or more nodes. A node may be in none.

    Notes
    -----
    Given a set, a node's entropy is the binary entropy of the share of its weight that leads into the set. A
    community starts as a random uncovered node with its neighbors. It drops neighbors, and then adds nodes
    from its frontier, whenever that lowers the sum of all nodes' entropies [1]_.

    Testing a node takes time in proportion to its degree, so the time is about O(Σ degree²). With `overlap`,
    a graph is refused if its hubs amount to one with over 55,000 neighbors that all differ in their edges.

    References
    ----------
    .. [1] Kenley and Cho (2011). Detecting protein complexes and functional modules from protein interaction
       networks: a graph entropy approach. Proteomics 11(19), 3835-3844.

    Examples
    --------
    >>> import networkx as nx
    >>> sorted(graph_entropy(nx.barbell_graph(4, 0), seed=0).communities)
    [[0, 1, 2, 3], [4, 5, 6, 7]]
    """
    order = np.arange(graph.n_nodes, dtype=np.uint32)
    shuffle(order, seed)
    return NodeClustering.from_groups(graph, lower_entropy(graph, order, overlap))


def lower_entropy(graph: Graph, order: Array, overlap: bool) -> Groups:
    """Grow a community from each node of `order` that is still uncovered."""
    csr = graph.csr.normalized()
    turns = Turns.shared(csr, order, "graph_entropy") if overlap else Turns.unshared(csr, order)
    grown, frontier = GrowingSet.empty(csr), Heap.empty(graph.n_nodes)
    sets = turns.collect(lambda *call: _grow_seeds(*call, turns, overlap, grown, frontier), grown)
    return drop_repeats(sort_members(sets))


@tight_kernel
def _grow_seeds(
    first: int, max_steps: int, cover: Cover, turns: Turns, overlap: bool, grown: GrowingSet, frontier: Heap
) -> int:
    for turn in range(first, turns.seeds.size):
        if must_pause(cover, grown, max_steps):
            return turn
        seed = turns.seeds[turn]
        if cover.is_covered[seed] or not takes_turn(turns, turn):
            continue
        start, end = arc_range(grown.csr, seed)
        add_node(grown, seed)
        for neighbor in grown.csr.neighbors[start:end]:
            if overlap or not cover.is_covered[neighbor]:
                add_node(grown, neighbor)
        while _drop(grown, grown.csr.neighbors[start:end]):
            pass
        while _expand(grown, frontier, overlap, cover.is_covered):
            pass
        if grown.totals[0].size > 1:
            keep_set(cover, turn, grown)
        clear_set(grown)
    return turns.seeds.size


@inline
def _drop(grown: GrowingSet, neighbors: Ids) -> bool:
    """Remove each of the seed's neighbors whose loss lowers the entropy, and tell whether any went."""
    size = grown.totals[0].size
    for node in neighbors:
        if is_member(grown, node) and _lowers_entropy(grown, node, -1.0):
            remove_node(grown, node)
    return bool(grown.totals[0].size < size)


@inline
def _expand(grown: GrowingSet, frontier: Heap, overlap: bool, is_covered: Flags) -> bool:
    """Add the nodes of the frontier that lower the entropy, lowest first, and tell whether any came.

    Only a node that takes some neighbor's share further above a half than it was below can do so.
    """
    csr, size, n_seen = grown.csr, grown.totals[0].size, grown.totals[0].n_seen
    for slot in range(n_seen):
        lacking = grown.strengths[slot] - 2 * grown.links[slot]
        if lacking >= 1:  # No weight is above 1.
            continue
        for arc in range(*arc_range(csr, grown.nodes[slot])):
            node = csr.neighbors[arc]
            is_frontier = size <= grown.slots[node] < n_seen and grown.n_links[grown.slots[node]] > 0
            if is_frontier and arc_weight(csr, arc) > lacking and (overlap or not is_covered[node]):
                heap_set(frontier, node, 0.0)
    grown.totals[0].steps += n_seen
    while frontier.size[0]:
        node = heap_pop(frontier)
        if _lowers_entropy(grown, node, 1.0):
            add_node(grown, node)
    return bool(grown.totals[0].size > size)


@inline
def _lowers_entropy(grown: GrowingSet, node: np.uint32, sign: float) -> bool:
    """Tell whether adding (1) or removing (-1) a node lowers the sum of its neighbors' entropies.

    A neighbor's entropy falls if its share moves away from a half. So logarithms are needed only if some
    entropies fall and others rise.
    """
    start, end = arc_range(grown.csr, node)
    grown.totals[0].steps += 4 * np.int64(end - start)
    some_fall = some_rise = False
    for arc in range(start, end):
        before, after = _shares(grown, arc, sign)
        outward = abs(after - 0.5) - abs(before - 0.5)
        some_fall, some_rise = some_fall | (outward > _LEAST_GAIN), some_rise | (outward < 0)
    if not (some_fall and some_rise):
        return some_fall
    change = 0.0
    for arc in range(start, end):
        before, after = _shares(grown, arc, sign)
        change += _entropy(after) - _entropy(before)
    return bool(change < -_LEAST_GAIN)


@inline
def _shares(grown: GrowingSet, arc: int, sign: float) -> tuple[float, float]:
    """Return the share of the weight of an arc's target that leads into the set, before and after a move."""
    neighbor = grown.csr.neighbors[arc]
    slot, scale = grown.slots[neighbor], 1 / grown.node_strengths[neighbor]
    links = grown.links[slot] if slot < grown.totals[0].n_seen else 0.0
    return links * scale, (links + sign * arc_weight(grown.csr, arc)) * scale


@inline
def _entropy(share: float) -> float:
    return float(-share * np.log2(share) - (1 - share) * np.log2(1 - share)) if 0 < share < 1 else 0.0
