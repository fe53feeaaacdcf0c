"""The local modularity M of Luo, Wang and Promislow: inner edges per edge that leaves."""

import numpy as np

from coterie.algorithms.expansion.queries import one_community
from coterie.algorithms.expansion.scratch import borrow
from coterie.graphs.graph import Graph
from coterie.kernels.containers.heap import Heap, heap_pop, heap_set
from coterie.kernels.sets.growing import (
    GrowingSet,
    add_node,
    clear_set,
    cut_of,
    holds_together,
    is_member,
    remove_node,
)
from coterie.registry.methods import algorithm
from coterie.registry.roles import SeedNode
from coterie.results.clustering import NodeClustering
from coterie.runtime.jit import inline, tight_kernel
from coterie.runtime.progress import checkpoint
from coterie.runtime.work import steps_per_call


@algorithm(kind="local", isolated="uncovered", cost="local")
def mod_m(graph: Graph, query_node: SeedNode) -> NodeClustering:
    """Find a module around one node: a connected set with more edges inside than leave it.

    It has no parameter, and says so if the node lies in no such set. Where groups are faint, the module can
    grow to most of the graph.

    Parameters
    ----------
    graph
        An undirected graph. Self-loops and repeated edges are ignored.

    Returns
    -------
    NodeClustering
        One community, or none with a note. `inner_edges` and `leaving_edges` count the edges of the set at
        which the search ended; M is their ratio.

    Notes
    -----
    Each round adds the neighbors that raise M, from the least degree up, and then removes the members whose
    loss raises M and leaves the set connected. The final set counts if it holds the node and M exceeds 1
    [1]_. A round takes about O(v log v) time for a set of volume v, whatever the size of the graph.

    References
    ----------
    .. [1] Luo, Wang and Promislow (2008). Exploring local community structures in large networks. Web
       Intelligence and Agent Systems 6(4), 387-400.

    Examples
    --------
    >>> import networkx as nx
    >>> mod_m(nx.barbell_graph(6, 0), 0).communities
    [[0, 1, 2, 3, 4, 5]]
    """
    query = np.uint32(graph.nodes.index(query_node))
    with borrow(graph, _make_space) as (grown, waiting):
        size = -1
        while size < 0:
            size, n_inner, n_leaving, holds_query = _search(grown, waiting, query, steps_per_call())
            checkpoint()
        is_module = holds_query and n_inner > n_leaving
        found = one_community(
            graph, grown.nodes[: size * is_module], inner_edges=n_inner, leaving_edges=n_leaving
        )
    if not is_module:
        reason = "has no more edges inside than leave it" if holds_query else "does not hold the node"
        found.notes.append(f"There is no module around {query_node!r}: the best set {reason}.")
    return found


def _make_space(graph: Graph) -> tuple[GrowingSet, Heap]:
    return GrowingSet.empty(graph.csr.unweighted()), Heap.empty(graph.n_nodes)


@tight_kernel
def _search(grown: GrowingSet, waiting: Heap, query: np.uint32, max_steps: int) -> tuple[int, int, int, bool]:
    """Run rounds, and describe the final set, which stays in `grown.nodes`. A size of -1 is a pause."""
    totals = grown.totals[0]
    if not totals.size:
        add_node(grown, query)
    totals.steps = 0
    while _move_all(grown, waiting, 1):
        while _move_all(grown, waiting, -1):
            pass
        if totals.steps > max_steps:
            return -1, 0, 0, False
    outcome = totals.size, totals.n_inner, int(cut_of(grown)), is_member(grown, query)
    clear_set(grown)
    return outcome


@tight_kernel
def _move_all(grown: GrowingSet, waiting: Heap, sign: int) -> bool:
    """Add (1) or remove (-1) each node that raises M, from the least degree up. Tell whether any moved."""
    totals = grown.totals[0]
    size, any_raises = totals.size, False
    first, end = (size, totals.n_seen) if sign > 0 else (0, size)
    totals.steps += end - first
    for each in range(first, end):
        any_raises |= _raises_ratio(grown, each, sign)
    for each in range(first, end if any_raises else first):
        if grown.n_links[each]:
            heap_set(waiting, grown.nodes[each], grown.strengths[each])
    while waiting.size[0]:
        node = heap_pop(waiting)
        if not _raises_ratio(grown, grown.slots[node], sign):
            continue
        if sign > 0:
            add_node(grown, node)
        elif not holds_together(grown, node):
            remove_node(grown, node)
    return bool(totals.size != size)


@inline
def _raises_ratio(grown: GrowingSet, slot: int, sign: int) -> bool:
    """M rises exactly if the inner edges' share of the volume does."""
    totals = grown.totals[0]
    return bool(sign * (grown.links[slot] * totals.volume - totals.inner * grown.strengths[slot]) > 0)
