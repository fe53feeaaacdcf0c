"""Graph degree linkage."""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import NO_ID, Floats, Ids, Ints, frozen
from coterie.core.clustering import NodeClustering
from coterie.core.csr import Csr, arc_range
from coterie.core.dendrogram import Dendrogram
from coterie.core.graph import Graph, Weight
from coterie.core.groups import Groups
from coterie.core.jit import inline, tight_kernel
from coterie.core.parameters import Count, check_group_count
from coterie.core.progress import Progress
from coterie.core.registry import algorithm
from coterie.core.workers import require_memory
from coterie.kernels.draws import random_bits
from coterie.kernels.heap import Heap, heap_remove, heap_set
from coterie.kernels.hierarchy import by_rank, cut_into, link_in_order
from coterie.kernels.tally import Tally, add, take
from coterie.kernels.triangles import arc_triangles

_WORK_A_CALL = 2**25


@algorithm(directed=True)
def agdl(
    graph: Graph, number_communities: Count, kc: Count = 10, weight: Weight = "weight"
) -> NodeClustering:
    """Merge the clusters whose nodes both send to and receive from each other most.

    Each node first joins its heaviest out-neighbor. The affinity of a node to a cluster is its
    mean weight from the cluster times its mean weight to it, and the two clusters with the highest
    total merge next. Choose it for weighted nearest-neighbor graphs with a known number of groups.

    Parameters
    ----------
    number_communities
        How many communities to find. There are more if no affinity is left between them, as
        between the components of a graph.
    kc
        How many candidates for a merge each cluster keeps. With enough, every pair is considered.

    Returns
    -------
    NodeClustering
        With a `dendrogram` that starts at single nodes and does not depend on the number asked for.

    Notes
    -----
    About O(m^1.5 + kc·m log n) time, O(m·n) at worst, and O(m + kc·n) memory. Of equally heavy
    neighbors a node joins the one whose neighborhood is most like its own, so unweighted graphs
    work too. Those first links are made strongest first. Self-loops play no part.

    References
    ----------
    .. [1] Zhang, Wang, Zhao and Tang (2012). doi:10.1007/978-3-642-33718-5_31

    Examples
    --------
    >>> triangles = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (3, 5)]
    >>> agdl(triangles, 2).communities
    [[0, 1, 2], [3, 4, 5]]
    """
    check_group_count("agdl", number_communities, graph.n_nodes, "number_communities")
    arcs = _Arcs.of(graph)
    first_merges = _join_heaviest_neighbors(arcs)
    leaves = np.arange(graph.n_nodes, dtype=np.uint32)
    initial = Dendrogram(leaves, first_merges, by_rank(first_merges))
    clusters = _Clusters.of(arcs, initial.labels(initial.n_trees), initial.n_trees, kc)
    # A cluster's first node is its least, which is its name in the first merges too.
    merges = np.concatenate((first_merges, clusters.firsts[_merge_by_affinity(arcs, clusters)]))
    return cut_into(graph, Dendrogram(leaves, merges, by_rank(merges)), number_communities)


class _Arcs(NamedTuple):
    """Rows of the nodes that are adjacent either way, with the weight to and from each."""

    csr: Csr
    leaving: Floats
    entering: Floats

    @classmethod
    def of(cls, graph: Graph) -> "_Arcs":
        csr = graph.csr.normalized()
        if not graph.directed:
            weights = csr.arc_weights()
            return cls(csr.unweighted(), weights, weights)
        matrix = csr.to_scipy()
        both = matrix + 1j * matrix.T
        return cls(Csr.of(both.indptr, both.indices), frozen(both.data.real), frozen(both.data.imag))


class _Clusters(NamedTuple):
    """A cluster's members form a chain that starts at `firsts`. Its volume is its number of arcs.

    An affinity in a list of candidates may be too high, as it falls when the candidate takes in
    a cluster that the lister does not touch; `rated_at` holds the candidate's size at the time.
    """

    labels: Ids
    following: Ids
    firsts: Ids
    sizes: Ints
    volumes: Ints
    candidates: Ids
    affinities: Floats
    rated_at: Ints
    n_candidates: Ints

    @classmethod
    def of(cls, arcs: _Arcs, labels: Ints, n_clusters: int, kc: int) -> "_Clusters":
        shape = n_clusters, min(kc, n_clusters, arcs.csr.neighbors.size + 1)
        require_memory(20 * shape[0] * shape[1], f"agdl with kc={kc:,}", "lower kc, or use leiden.")
        starts, members = groups = Groups.from_labels(labels, n_clusters)
        following = np.empty(labels.size, np.uint32)
        following[members[:-1]] = members[1:]
        following[members[starts[1:] - 1]] = NO_ID
        volumes = np.bincount(labels, arcs.csr.degrees()).astype(np.int64)
        lists = np.empty(shape, np.uint32), np.empty(shape), np.empty(shape, np.int64), np.zeros_like(volumes)
        return cls(labels.astype(np.uint32), following, members[starts[:-1]], groups.sizes(), volumes, *lists)


class _Sums(NamedTuple):
    """Affinities by cluster, and the weights both ways, by node and by cluster, that go into them."""

    affinities: Tally
    to_nodes: Tally
    from_nodes: Floats
    to_clusters: Tally
    from_clusters: Floats


class _Partners(NamedTuple):
    """The clusters whose affinity to a union is needed. The stamps hold the number of a merge."""

    clusters: Ids
    affinities: Floats
    seen: Ints
    lists_it: Ints
    is_listed: Ints


def _join_heaviest_neighbors(arcs: _Arcs) -> Ids:
    n_nodes = arcs.csr.n_nodes
    chosen, strengths = np.arange(n_nodes, dtype=np.uint32), np.zeros((2, n_nodes))
    _choose_neighbors(arcs, arc_triangles(arcs.csr, 1), chosen, strengths[1], strengths[0])
    order = np.lexsort(-strengths)
    return link_in_order(n_nodes, order, chosen[order])[0]


@tight_kernel
def _choose_neighbors(arcs: _Arcs, n_shared: Ids, chosen: Ids, weights: Floats, likenesses: Floats) -> None:
    for node in range(chosen.size):
        start, end = arc_range(arcs.csr, node)
        best_lot = np.uint64(0)
        for arc in range(start, end):
            neighbor, weight = arcs.csr.neighbors[arc], arcs.leaving[arc]
            other_start, other_end = arc_range(arcs.csr, neighbor)
            likeness = (n_shared[arc] + 2.0) / (end - start + other_end - other_start - n_shared[arc])
            if weight > weights[node] or (weight == weights[node] > 0 and likeness >= likenesses[node]):
                # If position broke the last ties, a mesh would chain into one cluster.
                lot = random_bits(min(node, neighbor), max(node, neighbor))
                if weight > weights[node] or likeness > likenesses[node] or lot > best_lot:
                    chosen[node], weights[node], likenesses[node], best_lot = neighbor, weight, likeness, lot


def _merge_by_affinity(arcs: _Arcs, clusters: _Clusters) -> Ids:
    n_nodes, count = clusters.labels.size, clusters.sizes.size
    sums = _Sums(
        Tally.empty(count, np.float64),
        Tally.empty(n_nodes, np.float64),
        np.zeros(n_nodes),
        Tally.empty(count, np.float64),
        np.zeros(count),
    )
    partners = _Partners(np.empty(count, np.uint32), np.empty(count), *np.full((3, count), -1))
    heap, merges, n_merges = Heap.empty(count), np.empty((count, 2), np.uint32), 0
    with Progress("Merging clusters", count) as progress:
        while n_merges < count - 1:
            if not heap.size[0]:  # At the start, and when all lists have run out.
                _list_candidates(arcs, clusters, sums, heap)
                if not heap.size[0]:
                    break
            before, n_merges = n_merges, _merge_some(arcs, clusters, sums, partners, heap, merges, n_merges)
            progress.advance(n_merges - before)
    return merges[:n_merges]


@tight_kernel
def _rate(arcs: _Arcs, clusters: _Clusters, sums: _Sums, cluster: np.uint32) -> np.uint64:
    """Tally a cluster's affinity to each adjacent one, and count them."""
    n_rated = n_nodes = np.uint64(0)
    member = clusters.firsts[cluster]
    while member != NO_ID:
        n_adjacent = np.uint64(0)
        for arc in range(*arc_range(arcs.csr, member)):
            neighbor = arcs.csr.neighbors[arc]
            other = clusters.labels[neighbor]
            n_nodes = add(sums.to_nodes, n_nodes, neighbor, arcs.leaving[arc])
            n_adjacent = add(sums.to_clusters, n_adjacent, other, arcs.leaving[arc])
            sums.from_nodes[neighbor] += arcs.entering[arc]
            sums.from_clusters[other] += arcs.entering[arc]
        for other in sums.to_clusters.keys[:n_adjacent]:
            product = take(sums.to_clusters, other) * sums.from_clusters[other]
            n_rated = add(sums.affinities, n_rated, other, product / clusters.sizes[other] ** 2)
            sums.from_clusters[other] = 0.0
        member = clusters.following[member]
    share = 1 / clusters.sizes[cluster] ** 2
    for node in sums.to_nodes.keys[:n_nodes]:
        sums.affinities.sums[clusters.labels[node]] += (
            take(sums.to_nodes, node) * sums.from_nodes[node] * share
        )
        sums.from_nodes[node] = 0.0
    return n_rated


@inline
def _forget(sums: _Sums, n_rated: np.uint64) -> None:
    for other in sums.affinities.keys[:n_rated]:
        take(sums.affinities, other)


@inline
def _affinity(arcs: _Arcs, clusters: _Clusters, sums: _Sums, first: np.uint32, second: np.uint32) -> float:
    if clusters.volumes[second] < clusters.volumes[first]:
        first, second = second, first
    n_rated = _rate(arcs, clusters, sums, first)
    affinity = sums.affinities.sums[second]
    _forget(sums, n_rated)
    return affinity


@inline
def _offer(clusters: _Clusters, lister: int, candidate: int, affinity: float) -> None:
    """Put a candidate in its place in a list, best first, if it is good enough."""
    slot, length = clusters.n_candidates[lister], clusters.candidates.shape[1]
    if affinity <= 0 or (slot == length and affinity <= clusters.affinities[lister, slot - 1]):
        return
    slot = min(slot, length - 1)
    clusters.n_candidates[lister] = slot + 1
    while slot and clusters.affinities[lister, slot - 1] < affinity:
        _move_entry(clusters, lister, slot - 1, slot)
        slot -= 1
    clusters.candidates[lister, slot], clusters.affinities[lister, slot] = candidate, affinity
    clusters.rated_at[lister, slot] = clusters.sizes[candidate]


@inline
def _move_entry(clusters: _Clusters, lister: int, source: int, target: int) -> None:
    clusters.candidates[lister, target] = clusters.candidates[lister, source]
    clusters.affinities[lister, target] = clusters.affinities[lister, source]
    clusters.rated_at[lister, target] = clusters.rated_at[lister, source]


@inline
def _strike(clusters: _Clusters, lister: int, first: int, second: int) -> bool:
    """Take two clusters off a list, and tell whether either was on it."""
    n_kept, n_listed = 0, clusters.n_candidates[lister]
    for slot in range(n_listed):
        if clusters.candidates[lister, slot] != first and clusters.candidates[lister, slot] != second:
            if n_kept < slot:
                _move_entry(clusters, lister, slot, n_kept)
            n_kept += 1
    clusters.n_candidates[lister] = n_kept
    return n_kept < n_listed


@inline
def _queue(clusters: _Clusters, heap: Heap, cluster: int) -> None:
    if clusters.n_candidates[cluster]:
        heap_set(heap, cluster, -clusters.affinities[cluster, 0])
    else:
        heap_remove(heap, cluster)


@tight_kernel
def _list_candidates(arcs: _Arcs, clusters: _Clusters, sums: _Sums, heap: Heap) -> None:
    for cluster in range(clusters.sizes.size):
        if clusters.sizes[cluster]:
            for other in sums.affinities.keys[: _rate(arcs, clusters, sums, np.uint32(cluster))]:
                affinity = take(sums.affinities, other)
                if other != cluster:
                    _offer(clusters, cluster, other, affinity)
            _queue(clusters, heap, cluster)


@tight_kernel
def _merge_some(
    arcs: _Arcs, clusters: _Clusters, sums: _Sums, partners: _Partners, heap: Heap, merges: Ids, n_merges: int
) -> int:
    work = 0
    while heap.size[0] and work < _WORK_A_CALL:
        first = heap.items[0]
        second = clusters.candidates[first, 0]
        if clusters.rated_at[first, 0] != clusters.sizes[second]:
            _strike(clusters, first, second, second)
            _offer(clusters, first, second, _affinity(arcs, clusters, sums, first, second))
            _queue(clusters, heap, first)
            work += min(clusters.volumes[first], clusters.volumes[second])
            continue
        kept, absorbed = (
            (first, second) if clusters.volumes[first] >= clusters.volumes[second] else (second, first)
        )
        merges[n_merges, 0], merges[n_merges, 1] = kept, absorbed
        found = partners.clusters[: _find_partners(arcs, clusters, partners, kept, absorbed, n_merges)]
        _unite(clusters, kept, absorbed)
        heap_remove(heap, absorbed)
        work += _rate_partners(arcs, clusters, sums, kept, found, partners.affinities)
        for other in found:
            if partners.is_listed[other] == n_merges:
                _offer(clusters, kept, other, partners.affinities[other])
            if partners.lists_it[other] == n_merges:
                _offer(clusters, other, kept, partners.affinities[other])
                _queue(clusters, heap, other)
        _queue(clusters, heap, kept)
        n_merges += 1
    return n_merges


@inline
def _find_partners(
    arcs: _Arcs, clusters: _Clusters, partners: _Partners, kept: int, absorbed: int, stamp: int
) -> int:
    """List the candidates of both, and those that list either and touch the absorbed one."""
    n_partners = 0
    partners.seen[kept] = partners.seen[absorbed] = stamp
    member = clusters.firsts[absorbed]
    while member != NO_ID:
        for arc in range(*arc_range(arcs.csr, member)):
            other = clusters.labels[arcs.csr.neighbors[arc]]
            if partners.seen[other] != stamp and _strike(clusters, other, kept, absorbed):
                partners.lists_it[other], partners.clusters[n_partners] = stamp, other
                n_partners += 1
            partners.seen[other] = stamp
        member = clusters.following[member]
    for lister in (kept, absorbed):
        for slot in range(clusters.n_candidates[lister]):
            other = clusters.candidates[lister, slot]
            if other != kept and other != absorbed and partners.is_listed[other] != stamp:
                partners.is_listed[other], partners.clusters[n_partners] = stamp, other
                n_partners += partners.lists_it[other] != stamp
        clusters.n_candidates[lister] = 0
    return n_partners


@inline
def _unite(clusters: _Clusters, kept: int, absorbed: int) -> None:
    last = member = clusters.firsts[absorbed]
    while member != NO_ID:
        clusters.labels[member] = kept
        last, member = member, clusters.following[member]
    head = clusters.firsts[kept]
    clusters.following[last], clusters.following[head] = clusters.following[head], clusters.firsts[absorbed]
    clusters.sizes[kept] += clusters.sizes[absorbed]
    clusters.volumes[kept] += clusters.volumes[absorbed]
    clusters.sizes[absorbed] = 0


@inline
def _rate_partners(
    arcs: _Arcs, clusters: _Clusters, sums: _Sums, union: np.uint32, found: Ids, affinities: Floats
) -> int:
    """Rate from the union's side or from theirs, whichever has fewer arcs, and return that number."""
    volume = 0
    for other in found:
        volume += clusters.volumes[other]
    if volume < clusters.volumes[union]:
        for other in found:
            affinities[other] = _affinity(arcs, clusters, sums, union, other)
        return volume
    n_rated = _rate(arcs, clusters, sums, union)
    for other in found:
        affinities[other] = sums.affinities.sums[other]
    _forget(sums, n_rated)
    return clusters.volumes[union]
