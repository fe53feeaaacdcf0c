"""IPCA: complexes of diameter 2 in which each newcomer is tied to a share of the members."""

import numpy as np

from coterie.algorithms.complexes.seeding import Cover, is_better_linked, keep_set, must_pause
from coterie.algorithms.complexes.twin_seeds import Turns, takes_turn
from coterie.core.arrays import NO_ID
from coterie.graphs.csr import Csr
from coterie.graphs.graph import Graph
from coterie.kernels.sets.growing import GrowingSet, add_node, clear_set
from coterie.kernels.sets.operations import sort_members
from coterie.kernels.structure.shared_neighbors import find_arc
from coterie.kernels.structure.triangles import arc_triangles
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Fraction, Threads
from coterie.results.clustering import NodeClustering
from coterie.runtime.jit import inline, tight_kernel

_ROUND_OFF = 1e-9
_BLOCK = 64


@algorithm(kind="overlapping", isolated="uncovered", job="dense", cost="O(Σ degree²)")
def ipca(
    graph: Graph, weight: None = None, t_in: Fraction = 0.5, *, threads: Threads = None
) -> NodeClustering:
    """Find overlapping complexes in which any two members are at most two edges apart.

    Every node with an edge ends up in a complex, so expect many complexes that overlap heavily. Around a
    dense core of hubs, each outer node grows its own copy of the core, which is slow; `dpclus` is not.

    Parameters
    ----------
    graph
        An undirected graph. Self-loops and repeated edges are ignored.
    weight
        Only None, as the method has no weighted form. CDlib has its `weights` in this position.
    t_in
        The least share of the members that a node must be linked to in order to join. Larger values give
        smaller and denser complexes, and 1 gives cliques.

    Returns
    -------
    NodeClustering
        Distinct complexes that may overlap.

    Notes
    -----
    An edge weighs as many triangles as it lies in. The seeds are the nodes that no complex holds yet, by the
    weight of their edges and then by degree. A complex takes the neighbor that has the most edges to it, and
    then the most weight, among those that meet `t_in` and keep its diameter at 2 or less [1]_. The time is
    usually O(Σ degree²). A graph is refused if its hubs amount to one with over 55,000 neighbors that all
    differ in their edges.

    References
    ----------
    .. [1] Li, Chen, Wang, Hu and Chen (2008). Modifying the DPClus algorithm for identifying protein
       complexes based on new topological structures. BMC Bioinformatics 9, 398. doi:10.1186/1471-2105-9-398

    Examples
    --------
    >>> import networkx as nx
    >>> ipca(nx.barbell_graph(4, 0)).communities
    [[0, 1, 2, 3], [4, 5, 6, 7]]
    """
    csr = Csr.of(graph.csr.indptr, graph.csr.neighbors, arc_triangles(graph.csr, threads))
    grown, degrees = GrowingSet.empty(csr), csr.degrees()
    order = np.lexsort((-degrees, -grown.node_strengths))[: np.count_nonzero(degrees)]
    turns = Turns.shared(csr, order, "ipca")
    sets = turns.collect(lambda *call: _grow_seeds(*call, turns, float(t_in), grown), grown)
    return NodeClustering.from_groups(graph, sort_members(sets))


@tight_kernel
def _grow_seeds(
    first: int, max_steps: int, cover: Cover, turns: Turns, t_in: float, grown: GrowingSet
) -> int:
    for turn in range(first, turns.seeds.size):
        if must_pause(cover, grown, max_steps):
            return turn
        node = turns.seeds[turn]
        if cover.is_covered[node] or not takes_turn(turns, turn):
            continue
        while node != NO_ID:
            add_node(grown, node)
            n_needed = int(np.ceil(t_in * grown.totals[0].size - _ROUND_OFF))
            # The diameter seldom rules out the best node, so at first only that one is tested.
            best = _find_best(grown, n_needed, False)
            if best >= 0 and not _is_near_all(grown, best):
                best = _find_best(grown, n_needed, True)
            node = grown.nodes[best] if best >= 0 else NO_ID
        keep_set(cover, turn, grown)
        clear_set(grown)
    return turns.seeds.size


@inline
def _find_best(grown: GrowingSet, n_needed: int, must_be_near: bool) -> int:
    """Return the slot of the best neighbor, or -1. Few have enough links, so most blocks are passed over."""
    totals, best = grown.totals[0], -1
    for first in range(totals.size, totals.n_seen, _BLOCK):
        block, n_enough = grown.n_links[first : min(first + _BLOCK, totals.n_seen)], np.int32(0)
        for offset in range(np.uint64(block.size)):
            n_enough = np.int32(n_enough + (block[offset] >= np.int32(n_needed)))
        for slot in range(first, first + block.size if n_enough else first):
            if (
                grown.n_links[slot] >= n_needed
                and is_better_linked(grown, slot, best)
                and (not must_be_near or _is_near_all(grown, slot))
            ):
                best, n_needed = slot, grown.n_links[slot]
    totals.steps += totals.n_seen // 8
    return best


@tight_kernel
def _is_near_all(grown: GrowingSet, slot: int) -> bool:
    """Tell whether a node is within two edges of every member, by paths through members."""
    csr, size, node = grown.csr, grown.totals[0].size, grown.nodes[slot]
    for other in range(size):
        # Two nodes that have enough links between them must share a neighbor, or be neighbors.
        is_near = (
            grown.n_links[other] + grown.n_links[slot] >= size or find_arc(csr, node, grown.nodes[other]) >= 0
        )
        for between in range(size):
            if is_near:
                break
            middle = grown.nodes[between]
            is_near = find_arc(csr, node, middle) >= 0 and find_arc(csr, grown.nodes[other], middle) >= 0
            grown.totals[0].steps += 16
        if not is_near:
            return False
    return True
