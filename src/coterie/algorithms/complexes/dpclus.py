"""DPClus: dense complexes that are cut out of the graph one after another."""

from typing import NamedTuple

import numpy as np

from coterie.algorithms.complexes.seeding import Cover, collect_sets, is_better_linked, keep_set, must_pause
from coterie.core.arrays import NO_ID, Flags, Floats, Ints
from coterie.graphs.csr import Csr, arc_range
from coterie.graphs.graph import Graph
from coterie.graphs.groups import Groups
from coterie.kernels.containers.heap import Heap, heap_pop, heap_set
from coterie.kernels.sets.growing import GrowingSet, add_node, add_node_only, clear_set, density
from coterie.kernels.sets.operations import drop_repeats, sort_members
from coterie.kernels.structure.shared_neighbors import SharedNeighbors, list_shared_neighbors
from coterie.kernels.structure.triangles import arc_triangles
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Fraction, Threads
from coterie.results.clustering import NodeClustering
from coterie.runtime.jit import inline, tight_kernel

_TIE = 1 - 1e-12


class _Remainder(NamedTuple):
    """The graph without the complexes so far.

    Attributes
    ----------
    triangles, weights, degrees
        The triangles on each arc, their sum for each node, and the number of each node's neighbors.
    seeds
        The nodes by their priority, which can only fall. A key is brought up to date when it comes first.
    """

    triangles: Floats
    weights: Floats
    degrees: Ints
    seeds: Heap
    shared: SharedNeighbors


@algorithm(kind="overlapping", isolated="uncovered", job="dense", cost="O(m^1.5)")
def dpclus(
    graph: Graph,
    weight: None = None,
    d_threshold: Fraction = 0.9,
    cp_threshold: Fraction = 0.5,
    overlap: bool = True,
    *,
    threads: Threads = None,
) -> NodeClustering:
    """Find complexes of a given least density, and stop each at its periphery.

    At the default density the complexes are nearly cliques, and many are single edges.

    Parameters
    ----------
    graph
        An undirected graph. Self-loops and repeated edges are ignored.
    weight
        Only None, as the method has no weighted form. CDlib has its `weights` in this position.
    d_threshold
        The least density of a complex.
    cp_threshold
        The least cluster property of a newcomer: its number of links to the complex, divided by the density
        and the size that the complex would have with it.
    overlap
        Whether each complex then takes neighbors from the whole graph by the same tests.

    Returns
    -------
    NodeClustering
        Distinct complexes of two or more nodes.

    Notes
    -----
    An edge weighs as many triangles as it lies in. The seed is the node whose edges weigh most, or that of
    highest degree if no triangle is left. A complex takes the neighbor that has the most edges to it, and
    then the most weight, until that one fails a test. The complex is then removed from the graph [1]_. If
    each neighbor has only one edge to it, the one with the most links to other neighbors goes first, and may
    need only half of `cp_threshold`. Keeping the weights up to date takes O(m^1.5) time at worst.

    References
    ----------
    .. [1] Altaf-Ul-Amin, Shinbo, Mihara, Kurokawa and Kanaya (2006). Development and implementation of an
       algorithm for detection of protein complexes in large interaction networks. BMC Bioinformatics 7, 207.
       doi:10.1186/1471-2105-7-207

    Examples
    --------
    >>> bow_tie = [(0, 1), (0, 2), (1, 2), (2, 3), (2, 4), (3, 4)]
    >>> dpclus(bow_tie).communities
    [[0, 1, 2], [2, 3, 4]]
    """
    (indptr, neighbors, _), n_nodes = graph.csr, graph.n_nodes
    counts, limits = arc_triangles(graph.csr, threads), (float(d_threshold), float(cp_threshold))
    triangles = counts.astype(np.float64)
    grown = GrowingSet.empty(Csr.of(indptr, neighbors, triangles))  # It sees each change of `triangles`.
    weights, shared = grown.node_strengths.copy(), SharedNeighbors.room_for(graph.csr)
    remainder = _Remainder(triangles, weights, graph.csr.degrees(), Heap.empty(n_nodes), shared)
    sets = collect_sets(lambda *call: _cut_out(*call, limits, grown, remainder), n_nodes, grown)
    sets = sets.take(sets.sizes() > 1)
    if overlap:
        triangles[:], cores, none_gone = counts, sets, np.zeros(n_nodes, np.bool_)
        sets = collect_sets(
            lambda *call: _extend(*call, limits, grown, cores, none_gone), cores.n_groups, grown
        )
    return NodeClustering.from_groups(graph, drop_repeats(sort_members(sets)))


@tight_kernel
def _cut_out(
    first: int,
    max_steps: int,
    cover: Cover,
    limits: tuple[float, float],
    grown: GrowingSet,
    remainder: _Remainder,
) -> int:
    seeds, is_gone = remainder.seeds, cover.is_covered
    for node in range(0 if first else is_gone.size):
        heap_set(seeds, node, _seed_key(remainder, node))
    for turn in range(first, is_gone.size):
        if must_pause(cover, grown, max_steps):
            return turn
        while seeds.size[0]:
            top = seeds.items[0]
            if is_gone[top] or not remainder.degrees[top]:
                heap_pop(seeds)
            elif seeds.keys[0] != _seed_key(remainder, top):
                heap_set(seeds, top, _seed_key(remainder, top))
            else:
                break
        if not seeds.size[0]:
            break
        node = seeds.items[0]
        while node != NO_ID:
            add_node(grown, node)
            node = _choose(grown, limits, is_gone)
        for member in grown.nodes[: grown.totals[0].size]:
            grown.totals[0].steps += _remove(grown.csr, member, remainder, is_gone)
        keep_set(cover, turn, grown)
        clear_set(grown)
    return is_gone.size


@tight_kernel
def _extend(
    first: int,
    max_steps: int,
    cover: Cover,
    limits: tuple[float, float],
    grown: GrowingSet,
    cores: Groups,
    none_gone: Flags,
) -> int:
    for turn in range(first, cover.sizes.size):
        if must_pause(cover, grown, max_steps):
            return turn
        for member in cores.members[cores.starts[turn] : cores.starts[turn + 1]]:
            add_node(grown, member)
        node = _choose(grown, limits, none_gone)
        while node != NO_ID:
            add_node_only(grown, node)
            node = _choose(grown, limits, none_gone)
        keep_set(cover, turn, grown)
        clear_set(grown)
    return cover.sizes.size


@inline
def _seed_key(remainder: _Remainder, node: int) -> float:
    weight = remainder.weights[node]
    return float(-(weight + remainder.degrees.size) if weight else -np.float64(remainder.degrees[node]))


@tight_kernel
def _choose(grown: GrowingSet, limits: tuple[float, float], is_gone: Flags) -> np.uint32:
    """Return the next member, or `NO_ID` if the complex is complete."""
    (least_density, least_property), totals, best = limits, grown.totals[0], -1
    for slot in range(totals.size, totals.n_seen):
        if is_better_linked(grown, slot, best) and not is_gone[grown.nodes[slot]]:
            best = slot
    totals.steps += totals.n_seen
    if best < 0:
        return NO_ID
    n_links = grown.n_links[best]
    new_density = density(totals.n_inner + n_links, totals.size + 1)
    if new_density < _TIE * least_density:
        return NO_ID
    if n_links == 1 and totals.size > 1:
        best, score = _fine_tune(grown, is_gone)
        least_property /= 2 if score > 0 else 1
    is_close = n_links >= _TIE * least_property * new_density * (totals.size + 1)
    return np.uint32(grown.nodes[best] if is_close else NO_ID)


@inline
def _fine_tune(grown: GrowingSet, is_gone: Flags) -> tuple[int, int]:
    """Score neighbors by their links to other neighbors, less the inner degree of the member they touch."""
    totals, best, best_score = grown.totals[0], -1, 0
    for slot in range(totals.size, totals.n_seen):
        if is_gone[grown.nodes[slot]]:
            continue
        score = 0
        for arc in range(*arc_range(grown.csr, grown.nodes[slot])):
            neighbor = grown.csr.neighbors[arc]
            other = grown.slots[neighbor]
            if other < totals.size:
                score -= grown.n_links[other]
            else:
                score += other < totals.n_seen and not is_gone[neighbor]
            totals.steps += 1
        if best < 0 or score > best_score or (score == best_score and is_better_linked(grown, slot, best)):
            best, best_score = slot, score
    return best, best_score


@inline
def _remove(csr: Csr, node: int, remainder: _Remainder, is_gone: Flags) -> int:
    """Remove a node and its triangles, and return the steps taken."""
    is_gone[node], steps = True, 0
    for arc in range(*arc_range(csr, node)):
        neighbor = csr.neighbors[arc]
        remainder.degrees[neighbor] -= 1
        if remainder.triangles[arc] and not is_gone[neighbor]:
            remainder.weights[neighbor] -= 2 * remainder.triangles[arc]
            n_shared, cost = list_shared_neighbors(csr, neighbor, node, remainder.shared)
            steps += cost
            for opposite in remainder.shared.first_arcs[:n_shared]:
                remainder.triangles[opposite] -= not is_gone[csr.neighbors[opposite]]
    return steps
