"""Clauset's local modularity: grow a community so that its boundary stays sharp."""

from typing import NamedTuple

import numpy as np

from coterie.algorithms.expansion.queries import (
    MaxCommunitySize,
    MinCommunitySize,
    locate_seeds,
    one_community,
)
from coterie.algorithms.expansion.scratch import borrow
from coterie.core.arrays import NO_ID, Floats, Ids, frozen
from coterie.graphs.csr import arc_range, arc_weight
from coterie.graphs.graph import Graph, Weight
from coterie.kernels.sets.growing import GrowingSet, add_node, clear_set, cut_of, is_member, see_node
from coterie.registry.methods import algorithm
from coterie.registry.roles import SeedNodes
from coterie.results.clustering import NodeClustering
from coterie.runtime.jit import inline, tight_kernel
from coterie.runtime.progress import Progress, checkpoint
from coterie.runtime.work import steps_per_call

_TIE = 1e-6  # Weights have single precision.
_NEAR_BEST = 0.95
# In a graph without structure, half of the edges of half of the nodes leave them. With this value, the whole
# graph is chosen only if no part of it does better than that.
_SHARPNESS_OF_WHOLE_GRAPH = 0.5


class _Growth(NamedTuple):
    """The community, and what a step needs.

    A member is interior if it has no neighbor outside. A node closes the members whose only such neighbor it
    is.

    Attributes
    ----------
    closers
        By member's slot: the node that closes it, or `NO_ID`.
    gains
        By slot in the frontier: the weight that would come to lie among interior members if the node joined.
    order, sharpness, rest
        By step: the node that joined, the local modularity after it, and the share of inner weight in the
        rest of the graph.
    interior
        One number: the weight among interior members.
    """

    grown: GrowingSet
    total_volume: float
    closers: Ids
    gains: Floats
    order: Ids
    sharpness: Floats
    rest: Floats
    interior: Floats


@algorithm(kind="local", isolated="uncovered", cost="local")
def clauset(
    graph: Graph,
    seeds: SeedNodes,
    min_comm_size: MinCommunitySize = 3,
    max_comm_size: MaxCommunitySize = 50,
    *,
    weight: Weight = "weight",
) -> NodeClustering:
    """Grow the community of some nodes one neighbor at a time, so that its boundary is sharpest.

    It reads only the community and its neighbors. Being greedy, it can go astray from a seed that lies
    between groups, so give several seeds if you can.

    Parameters
    ----------
    graph
        An undirected graph. Self-loops are ignored.

    Returns
    -------
    NodeClustering
        One community, which holds the seeds, and its `local_modularity`.

    Notes
    -----
    The boundary is the members that have a neighbor outside. The local modularity R is the share of the
    boundary's edges that stay inside. Each step adds the neighbor that gives the highest R, and the peaks of
    R mark communities that enclose each other [1]_.

    The result is the first peak in the range of sizes that comes within 5% of the highest, as two communities
    together score slightly more than one. In that choice, a set scores no more than the share of the other
    nodes' edges that stay among those, as nearly the whole graph would otherwise always win.

    A community of s nodes with degrees of about d takes O(s² d) time, whatever the size of the graph.

    References
    ----------
    .. [1] Clauset (2005). Finding local community structure in networks. Physical Review E 72, 026132.
       doi:10.1103/PhysRevE.72.026132

    Examples
    --------
    >>> import networkx as nx
    >>> clauset(nx.barbell_graph(6, 0), [0]).communities
    [[0, 1, 2, 3, 4, 5]]
    """
    given = locate_seeds(graph, seeds, min_comm_size, max_comm_size)
    order, sharpness, rest = grow_sharply(graph, given, max_comm_size)
    smallest = min(max(min_comm_size, given.size), order.size)
    scores = np.minimum(sharpness, rest)[smallest - 1 :]
    is_peak = scores >= np.append(scores[1:], 0) - _TIE
    size = smallest + int(np.argmax(is_peak & (scores >= _NEAR_BEST * scores.max())))
    return one_community(graph, order[:size], min_comm_size, local_modularity=float(sharpness[size - 1]))


def grow_sharply(
    graph: Graph, seeds: Ids, max_size: int, *, to_peak: bool = False
) -> tuple[Ids, Floats, Floats]:
    """Return `order`, `sharpness` and `rest` of a growth. With `to_peak`, it ends when no step raises R."""
    with borrow(graph, _make_growth) as growth, Progress("Growing the community"):
        size, seeds = -1, frozen(seeds)
        while size < 0:
            size = _grow(growth, seeds, max_size, to_peak, steps_per_call())
            checkpoint()
        return growth.order[:size].copy(), growth.sharpness[:size].copy(), growth.rest[:size].copy()


def _make_growth(graph: Graph) -> _Growth:
    grown = GrowingSet.empty(graph.csr.normalized())
    closers, order = np.empty((2, graph.n_nodes), np.uint32)
    gains, sharpness, rest = np.empty((3, graph.n_nodes))
    return _Growth(
        grown, float(grown.node_strengths.sum()), closers, gains, order, sharpness, rest, np.zeros(1)
    )


@tight_kernel
def _grow(growth: _Growth, seeds: Ids, max_size: int, to_peak: bool, max_steps: int) -> int:
    """Return the final size and clear the set, or return -1 to pause."""
    grown, totals = growth.grown, growth.grown.totals[0]
    totals.steps = 0
    while totals.size < max_size:
        if totals.steps > max_steps:
            return -1
        size = totals.size
        if size < seeds.size:
            see_node(grown, seeds[size])
        _find_gains(growth)
        best, highest = -1, -1.0
        if size < seeds.size:
            best = int(np.int64(grown.slots[seeds[size]]))
            highest = _sharpness_with(growth, best)
        else:
            for slot in range(size, totals.n_seen):
                value = _sharpness_with(growth, slot)
                if value > highest + _TIE or (
                    value >= highest - _TIE and grown.nodes[slot] < grown.nodes[best]
                ):
                    best, highest = slot, value
            if best < 0 or (to_peak and highest <= growth.sharpness[size - 1] + _TIE):
                break
        growth.order[size], growth.sharpness[size] = grown.nodes[best], highest
        growth.interior[0] += growth.gains[best]
        add_node(grown, growth.order[size])
        cut = cut_of(grown)
        touching_rest = (growth.total_volume - totals.volume + cut) / 2
        is_whole = touching_rest <= 1e-12 * growth.total_volume
        growth.rest[size] = _SHARPNESS_OF_WHOLE_GRAPH if is_whole else 1 - cut / touching_rest
    size, growth.interior[0] = totals.size, 0.0
    clear_set(grown)
    return int(size)


@inline
def _n_outside(grown: GrowingSet, slot: int) -> int:
    start, end = arc_range(grown.csr, grown.nodes[slot])
    return int(np.int64(end - start) - grown.n_links[slot])


@inline
def _find_gains(growth: _Growth) -> None:
    grown, csr, totals = growth.grown, growth.grown.csr, growth.grown.totals[0]
    for slot in range(totals.size, totals.n_seen):
        growth.gains[slot] = 0.0
    for slot in range(totals.size):
        growth.closers[slot] = NO_ID
        if _n_outside(grown, slot) != 1:
            continue
        (start, end), gain = arc_range(csr, grown.nodes[slot]), 0.0
        for arc in range(start, end):
            if not is_member(grown, csr.neighbors[arc]):
                growth.closers[slot] = csr.neighbors[arc]
        for arc in range(start, end):
            other = grown.slots[csr.neighbors[arc]]
            # The other end is interior, is a closer that will be, or is an earlier member that closes too.
            if not _n_outside(grown, other) or (
                other < slot and growth.closers[other] == growth.closers[slot]
            ):
                gain += arc_weight(csr, arc)
        growth.gains[grown.slots[growth.closers[slot]]] += gain
        totals.steps += np.int64(end - start)
    totals.steps += totals.n_seen


@inline
def _sharpness_with(growth: _Growth, slot: int) -> float:
    """Return R for the set with one more node. A set without a boundary has 1."""
    grown = growth.grown
    cut = cut_of(grown) + grown.strengths[slot] - 2 * grown.links[slot]
    inside = max(grown.totals[0].inner + grown.links[slot] - growth.interior[0] - growth.gains[slot], 0.0)
    return float(inside / (inside + cut)) if cut > 1e-12 * grown.totals[0].volume else 1.0
