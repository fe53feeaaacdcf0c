"""Link Aggregate and Improved Iterative Scan, by Baumes, Goldberg and Magdon-Ismail."""

from typing import NamedTuple, Self

import numpy as np

from coterie.core.arrays import Array, Flags, Ids, Ints, frozen
from coterie.graphs.csr import Csr, arc_range
from coterie.graphs.graph import Graph
from coterie.graphs.groups import Groups
from coterie.kernels.containers.bit_tree import BitTree, sort_distinct
from coterie.kernels.containers.tally import Tally, add, take
from coterie.kernels.sets.operations import drop_repeats, find_first_equal, sort_members
from coterie.kernels.walks.pagerank import pagerank
from coterie.kernels.walks.sweep_cut import rank_nodes
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Threads
from coterie.results.clustering import NodeClustering
from coterie.runtime.jit import inline, tight_kernel
from coterie.runtime.machine import require_memory
from coterie.runtime.progress import checkpoint
from coterie.runtime.work import Span, run_resumable
from coterie.runtime.workers import Workers

_RANK_TOLERANCE = 1e-10
_TYPICAL_REACH = 1 / 8  # The share of the arcs that one scan is expected to read. It can read them all.
_NODES_FILLED_PER_ARC = 8  # So many nodes are cleared in order in the time of one along an arc.
# The sign bit of a count of links. It is set on members and noted nodes, which a new link need not wake.
_SILENT = -(2**31)
_TOO_LARGE = "A cover that overlaps this much", "use lfm or slpa."
_ENTRIES = np.dtype([("start", "i8"), ("end", "i8")])
_CLUSTER = np.dtype([("n_nodes", "i8"), ("n_edges", "i8")])
_TOTALS = np.dtype([("n_memberships", "i8"), ("n_clusters", "i8")])


class _Aggregation(NamedTuple):
    """The state of Link Aggregate. The clusters of a placed node are at its `entries` in `memberships`."""

    entries: Array
    memberships: Ids
    clusters: Array
    totals: Array


class _Scan(NamedTuple):
    """One worker's scratch space for Iterative Scan.

    `links` counts each node's arcs to the cluster. `changed` lists the nodes that the next pass must look at,
    and `touched` those that have been members. A pass takes the nodes in `waiting`, which `tree` and
    `offsets` help to sort. `members` collects the clusters that one call has refined.
    """

    links: Array
    is_member: Flags
    is_touched: Flags
    is_changed: Flags
    touched: Ids
    changed: Ids
    waiting: Ids
    tree: BitTree
    offsets: Ids
    members: Ids

    @classmethod
    def empty(cls, n_nodes: int) -> Self:
        flags = np.zeros((3, n_nodes), np.bool_)
        touched, changed, waiting = np.empty((3, n_nodes + 1), np.uint32)
        offsets, members = np.empty((2, 2 * n_nodes + 1), np.uint32)
        links, tree = np.zeros(n_nodes, np.int32), BitTree.empty(n_nodes)
        return cls(links, flags[0], flags[1], flags[2], touched, changed, waiting, tree, offsets, members)


class _Twins(NamedTuple):
    """Nodes that have the same neighbors and that each start a cluster alone.

    Only the first of them, the leader, is scanned, and `nodes` lists the others under the leader's cluster.
    A twin `is_apart` if the refined cluster holds just one of the two. It then needs a scan of its own.
    """

    nodes: Groups
    is_apart: Flags


@algorithm(kind="overlapping", recovers="groups", cost="O(k m)")
def lais2(graph: Graph, *, threads: Threads = None) -> NodeClustering:
    """Find overlapping clusters whose mean inner degree no single node can raise.

    The method has no parameter to tune. Choose it where the groups are denser than the graph as a whole.
    A sparser group grows until it takes in the dense core of the graph, and two equally dense groups with
    an edge between them may merge.

    Parameters
    ----------
    graph
        An undirected graph. Self-loops are ignored.

    Returns
    -------
    NodeClustering
        Distinct clusters. A node that every cluster expels is in none.

    Notes
    -----
    Link Aggregate takes nodes by falling PageRank, and adds each to every cluster whose density it
    raises, or else starts a cluster. Iterative Scan then passes over each cluster's members and
    neighbors, and moves one in or out where that raises the density, until none does [1]_. A pass
    takes the nodes that would move at its start: members first, the weakest first, and then neighbors,
    the best linked first. Nodes with the same neighbors that each start a cluster alone, such as a hub's
    leaves, share one scan unless its result tells them apart.

    A move takes O(degree) time, so the total is O(k m) if each of the k initial clusters grows over the whole
    graph. Around hubs many do, and the size of the cover grows faster than that of the graph.

    References
    ----------
    .. [1] Baumes, Goldberg and Magdon-Ismail (2005). Efficient identification of overlapping communities.
       International Conference on Intelligence and Security Informatics (ISI). doi:10.1007/11427995_3

    Examples
    --------
    >>> import networkx as nx
    >>> lais2(nx.caveman_graph(2, 4)).communities
    [[0, 1, 2, 3], [4, 5, 6, 7]]
    """
    csr = graph.csr.unweighted()
    clusters = drop_repeats(_aggregate_links(csr, _sort_by_pagerank(csr)))
    leaders, first_nodes = _find_leaders(csr, clusters), clusters.members[clusters.starts[:-1]]
    is_leader = leaders == np.arange(leaders.size)
    followers = Groups.from_labels(np.where(is_leader, -1, leaders), leaders.size)
    twins = _Twins(
        Groups.of(followers.starts, first_nodes[followers.members]), np.zeros(csr.n_nodes, np.bool_)
    )
    with Workers(threads) as workers:
        found = _refine(csr, clusters, np.flatnonzero(is_leader), twins, workers)
        found += _refine(
            csr, clusters, np.flatnonzero(twins.is_apart[first_nodes] & ~is_leader), twins, workers
        )
    return NodeClustering.from_groups(graph, sort_members(drop_repeats(Groups.joined(found))))


def _find_leaders(csr: Csr, clusters: Groups) -> Ints:
    """Map each one-node cluster to the first one with the same neighbors, and any other to itself."""
    leaders, alone = np.arange(clusters.n_groups), np.flatnonzero(clusters.sizes() == 1)
    rows = Groups.of(csr.indptr, csr.neighbors).take(clusters.members[clusters.starts[alone]])
    leaders[alone] = alone[find_first_equal(rows)]
    return leaders


def _refine(csr: Csr, clusters: Groups, picked: Ints, twins: _Twins, workers: Workers) -> list[Groups]:
    """Run Iterative Scan on the picked clusters, and return the results in several parts."""
    scans = workers.scratch(lambda: _Scan.empty(csr.n_nodes))
    sizes_held: list[int] = []

    def refine_span(span: Span, worker: int) -> Groups:
        scan, waiting, blocks = scans[worker], picked[slice(*span)], []
        while waiting.size:
            sizes = np.zeros(waiting.size, np.int64)
            n_done = _scan_clusters(csr, clusters, waiting, twins, scan, sizes)
            blocks.append(drop_repeats(Groups.from_sizes(sizes[:n_done], scan.members[: sizes.sum()])))
            waiting = waiting[n_done:]
            checkpoint()
        found = drop_repeats(Groups.joined(blocks))
        sizes_held.append(found.members.size)
        require_memory(32 * sum(sizes_held), *_TOO_LARGE)
        return found

    spans = workers.split(picked.size, cost=_TYPICAL_REACH * csr.neighbors.size)
    return workers.map(refine_span, spans, "Refining clusters")


def _sort_by_pagerank(csr: Csr) -> Ids:
    n_nodes = csr.n_nodes
    ranks = pagerank(csr, np.zeros(n_nodes), csr.strengths(), np.ones(n_nodes), _RANK_TOLERANCE)
    return rank_nodes(np.arange(n_nodes), ranks)


def _aggregate_links(csr: Csr, order: Ids) -> Groups:
    """Run Link Aggregate, which places the nodes one by one in the given order."""
    n_nodes, tally = csr.n_nodes, Tally.empty(csr.n_nodes)
    state = _Aggregation(
        entries=np.zeros(n_nodes, _ENTRIES),
        memberships=np.empty(2 * n_nodes, np.uint32),
        clusters=np.zeros(n_nodes, _CLUSTER),
        totals=np.zeros(1, _TOTALS),
    )
    totals = state.totals[0]

    def place_from(first: int, max_steps: int) -> int:
        nonlocal state
        if totals["n_memberships"] + totals["n_clusters"] >= state.memberships.size:
            require_memory(32 * state.memberships.size, *_TOO_LARGE)
            state = state._replace(memberships=np.tile(state.memberships, 2))
        return int(_place_nodes(csr, frozen(order), first, max_steps, state, tally))

    run_resumable(place_from, n_nodes, "Aggregating links")
    starts = np.append(state.entries["start"][order], totals["n_memberships"])
    positions = Groups.of(starts, state.memberships[: starts[-1]]).inverted(int(totals["n_clusters"]))
    return Groups.of(positions.starts, order[positions.members])


@tight_kernel
def _place_nodes(csr: Csr, order: Ids, first: int, max_steps: int, state: _Aggregation, tally: Tally) -> int:
    """Place the nodes from `order[first]` on while there are room and steps left. Return where to resume."""
    entries, memberships, clusters, totals = state.entries, state.memberships, state.clusters, state.totals[0]
    steps = 0
    for position in range(first, order.size):
        start = end = totals.n_memberships
        if start + totals.n_clusters >= memberships.size or steps > max_steps:
            return position
        node, n_adjacent = order[position], np.uint64(0)
        for arc in range(*arc_range(csr, node)):
            of_neighbor = entries[csr.neighbors[arc]]
            for cluster in memberships[of_neighbor.start : of_neighbor.end]:
                n_adjacent = add(tally, n_adjacent, cluster, 1.0)
                steps += 1
        for cluster in tally.keys[:n_adjacent]:
            n_links, counts = np.int64(take(tally, cluster)), clusters[cluster]
            if n_links * counts.n_nodes > counts.n_edges:
                counts.n_nodes += 1
                counts.n_edges += n_links
                memberships[end] = cluster
                end += 1
        if end == start:
            memberships[end], clusters[totals.n_clusters].n_nodes = totals.n_clusters, 1
            totals.n_clusters += 1
            end += 1
        entries[node].start, entries[node].end, totals.n_memberships = start, end, end
    return order.size


@tight_kernel
def _scan_clusters(csr: Csr, clusters: Groups, picked: Ints, twins: _Twins, scan: _Scan, sizes: Ints) -> int:
    """Refine the picked clusters while `scan.members` has room, and return how many are done."""
    n_listed = 0
    for done in range(sizes.size):
        if n_listed > scan.is_member.size:
            return done
        cluster = picked[done]
        members = clusters.members[clusters.starts[cluster] : clusters.starts[cluster + 1]]
        n_touched = _scan_cluster(csr, members, scan)
        for twin in twins.nodes.members[twins.nodes.starts[cluster] : twins.nodes.starts[cluster + 1]]:
            twins.is_apart[twin] = scan.is_member[twin] != scan.is_member[members[0]]
        for node in scan.touched[:n_touched]:
            scan.is_touched[node] = False
            if scan.is_member[node]:
                scan.members[n_listed], scan.is_member[node] = node, False
                n_listed += 1
                sizes[done] += 1
        _clear_links(csr, scan.members[n_listed - sizes[done] : n_listed], scan)
    return sizes.size


@inline
def _scan_cluster(csr: Csr, first_members: Ids, scan: _Scan) -> np.uint64:
    """Refine one cluster, flag its members, and return the number of nodes in `scan.touched`.

    The density only rises. So a pass looks only at the nodes that `_toggle` has noted, and at all members if
    the number of links that they need has risen.
    """
    n_touched = n_changed = np.uint64(0)
    size = n_edges = needed = 0
    for node in first_members:
        size, n_edges = size + 1, n_edges + _links_of(node, scan)
        n_touched, n_changed = _toggle(csr, node, 0, n_touched, n_changed, scan)
    while n_changed:
        needed_before, needed = needed, (n_edges + size - 1) // size
        if needed > needed_before:
            for node in scan.touched[:n_touched]:
                n_changed = _note_change(node, n_changed, scan)
        n_waiting = np.uint64(0)
        for node in scan.changed[:n_changed]:
            scan.changed[n_waiting], scan.is_changed[node] = node, False
            scan.links[node] = _links_of(node, scan) | _SILENT * scan.is_member[node]
            n_waiting += np.uint64(_raises_density(node, size, n_edges, scan))
        _queue_up(scan.changed[:n_waiting], scan)
        n_changed = np.uint64(0)
        for node in scan.waiting[:n_waiting]:
            if _raises_density(node, size, n_edges, scan):
                sign = -1 if scan.is_member[node] else 1
                size, n_edges = size + sign, n_edges + sign * _links_of(node, scan)
                n_touched, n_changed = _toggle(csr, node, n_edges // size, n_touched, n_changed, scan)
    return n_touched


@inline
def _queue_up(nodes: Ids, scan: _Scan) -> None:
    """Fill `waiting` by a counting sort: members by rising links, then the others by falling links."""
    sort_distinct(scan.tree, nodes)  # An earlier node wins a tie.
    most_links = 0
    for node in nodes:
        most_links = max(most_links, _links_of(node, scan))
    offsets = scan.offsets[: 2 * most_links + 2]
    offsets[:] = 0
    for node in nodes:
        offsets[_rank_of(node, most_links, scan)] += 1
    total = 0
    for rank in range(offsets.size):
        offsets[rank], total = total, total + offsets[rank]
    for node in nodes:
        slot = _rank_of(node, most_links, scan)
        scan.waiting[offsets[slot]] = node
        offsets[slot] += 1


@inline
def _links_of(node: int, scan: _Scan) -> int:
    return scan.links[node] & ~_SILENT


@inline
def _rank_of(node: int, most_links: int, scan: _Scan) -> np.uint64:
    n_links = _links_of(node, scan)
    return np.uint64(n_links if scan.is_member[node] else 2 * most_links + 1 - n_links)


@inline
def _raises_density(node: int, size: int, n_edges: int, scan: _Scan) -> bool:
    """Tell whether moving a node in or out raises the number of edges per node."""
    surplus = _links_of(node, scan) * size - n_edges
    return bool(surplus < 0 if scan.is_member[node] else surplus > 0)


@inline
def _toggle(
    csr: Csr, node: int, too_few_links: int, n_touched: np.uint64, n_changed: np.uint64, scan: _Scan
) -> tuple[np.uint64, np.uint64]:
    """Move a node in or out, and note the neighbors that may now follow it."""
    scan.is_member[node] = not scan.is_member[node]
    start, end = arc_range(csr, node)
    if scan.is_member[node]:
        for arc in range(start, end):
            neighbor = csr.neighbors[arc]
            scan.links[neighbor] += 1
            if scan.links[neighbor] > too_few_links:
                n_changed = _note_change(neighbor, n_changed, scan)
    else:
        for arc in range(start, end):
            neighbor = csr.neighbors[arc]
            scan.links[neighbor] -= 1
            if scan.is_member[neighbor]:
                n_changed = _note_change(neighbor, n_changed, scan)
    scan.touched[n_touched] = node
    n_touched += np.uint64(not scan.is_touched[node])
    scan.is_touched[node] = True
    return n_touched, _note_change(node, n_changed, scan)


@inline
def _clear_links(csr: Csr, members: Ids, scan: _Scan) -> None:
    n_arcs = np.uint64(0)
    for node in members:
        start, end = arc_range(csr, node)
        n_arcs += end - start
    if _NODES_FILLED_PER_ARC * n_arcs > scan.links.size:
        scan.links[:] = 0
    else:
        for node in members:
            scan.links[node] = 0
            for arc in range(*arc_range(csr, node)):
                scan.links[csr.neighbors[arc]] = 0


@inline
def _note_change(node: int, n_changed: np.uint64, scan: _Scan) -> np.uint64:
    scan.changed[n_changed] = node
    scan.links[node] |= _SILENT
    is_new, scan.is_changed[node] = not scan.is_changed[node], True
    return n_changed + np.uint64(is_new)
