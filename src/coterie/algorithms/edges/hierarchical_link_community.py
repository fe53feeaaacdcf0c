"""Link communities: single linkage of edges by the similarity of their far ends."""

from functools import partial
from typing import NamedTuple

import numpy as np

from coterie.algorithms.agglomerative.merge_trees import (
    count_pairs_together,
    link_in_order,
    sum_over_clusters,
)
from coterie.core.arrays import NO_ID, Floats, Ids, Ints, Offsets
from coterie.graphs.csr import Csr, arc_range, arc_weight
from coterie.graphs.graph import Graph, Weight
from coterie.graphs.groups import Groups
from coterie.kernels.containers.tally import Tally, add, take
from coterie.kernels.structure.edge_ids import number_edges
from coterie.kernels.structure.twins import first_twins
from coterie.registry.methods import algorithm
from coterie.results.dendrogram import Dendrogram
from coterie.results.edge import EdgeClustering
from coterie.runtime.jit import inline, tight_kernel
from coterie.runtime.work import run_resumable

_GRID = 1e12  # Similarities are rounded to 12 digits, so that the order of a sum cannot break a tie.


@algorithm(kind="edge", isolated="uncovered", cost="O(Σ degree²)")
def hierarchical_link_community(graph: Graph, *, weight: Weight = "weight") -> EdgeClustering:
    """Group the edges, so that a node belongs to every community that one of its edges is in.

    Two edges that share a node are as similar as the neighborhoods of their other ends, by Jaccard's
    index or, with weights, by Tanimoto's. Single linkage joins the edges, and the dendrogram is cut where
    the partition density is highest. Choose it where most nodes are in several communities.

    Returns
    -------
    EdgeClustering
        A partition of the edges. `quality` is its partition density, and `threshold` is the lowest
        similarity that was joined. The heights of its `dendrogram` are 1 minus the similarity.

    Notes
    -----
    The method [1]_ runs on Sibson's algorithm for single linkage [2]_, so it needs only O(m) memory. It
    takes O(Σ k² + m log m) time for degrees k, where nodes with the same neighbors and weights count once.
    Pairs of equal similarity are joined together, and if two cuts are equally dense the coarser one is
    taken. A self-loop is a community of its own and does not count in the density.

    References
    ----------
    .. [1] Ahn, Bagrow and Lehmann (2010). Link communities reveal multiscale complexity in networks.
       Nature 466, 761. doi:10.1038/nature09182
    .. [2] Sibson (1973). SLINK: an optimally efficient algorithm for the single-link cluster method.
       The Computer Journal 16, 30-34. doi:10.1093/comjnl/16.1.30

    Examples
    --------
    >>> bow_tie = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (2, 4)]
    >>> hierarchical_link_community(bow_tie).communities
    [[(0, 1), (0, 2), (1, 2)], [(2, 3), (2, 4), (3, 4)]]
    """
    return find_link_communities(graph)


def find_link_communities(
    graph: Graph, min_similarity: float = 0.0, min_edges: float = 0.0
) -> EdgeClustering:
    """Cut where the density is highest without joining less similar edges, and drop smaller communities."""
    csr = graph.csr.normalized()
    ends, edges = number_edges(csr)
    partners, similarities = _link_edges_at_each_node(csr)
    arcs = np.argsort(-similarities)[: np.count_nonzero(similarities >= 0)]
    ranks = np.cumsum(np.diff(similarities[arcs], prepend=2) != 0)
    arcs = np.sort(ranks * edges.size + arcs) % max(edges.size, 1)  # This sorts ties by arc.
    merges, used = link_in_order(len(ends), edges[arcs], edges[partners[arcs]])
    levels = np.append(1.0, similarities[arcs[used]])
    densities = _compute_partition_densities(graph.n_nodes, ends, merges)

    is_cut = np.append(levels[1:] != levels[:-1], True) & (levels >= min_similarity)
    is_cut[0] = True
    n_merges = int(np.flatnonzero(is_cut & (densities >= densities[is_cut].max() - 1e-13))[-1])
    leaves = np.column_stack(graph.edge_arrays()[:2])
    dendrogram = Dendrogram(leaves, merges, 1 - levels[1:], densities)
    labels = dendrogram.labels(len(leaves) - n_merges)
    return EdgeClustering.from_labels(
        graph,
        leaves[:, 0],
        leaves[:, 1],
        np.where(np.bincount(labels)[labels] >= min_edges, labels, -1),
        quality=float(densities[n_merges]),
        threshold=float(levels[n_merges]),
        dendrogram=dendrogram,
    )


class _SpanningTrees(NamedTuple):
    """For each node, a tree on its arcs that gives the same single linkage as all pairs of those arcs.

    Twins are nodes with the same neighbors and weights, and `rows` has only the arcs to the first of
    each set of twins. Each arc links to a later arc of its row, given by `partners`, at a similarity. The
    newest arc of a row has the similarity -1. `cursors` has the arc that each row adds next, and
    `carried` is scratch space that is all -1 between uses.
    """

    rows: Csr
    partners: Ints
    similarities: Floats
    cursors: Offsets
    carried: Floats


def _link_edges_at_each_node(csr: Csr) -> tuple[Ints, Floats]:
    """Return for each arc its partner in the node's spanning tree, and their similarity or -1 for a root."""
    n_nodes, twins = csr.n_nodes, first_twins(csr)
    # A node's vector is its row of weights, with its mean weight on the diagonal.
    diagonal = csr.strengths() / np.maximum(csr.degrees(), 1)
    off_diagonal = Csr.of(csr.indptr, csr.neighbors, csr.weights**2).strengths()
    squared_norms, is_first = off_diagonal + diagonal**2, twins == np.arange(n_nodes)
    is_kept = is_first[csr.neighbors]
    kept, others = np.flatnonzero(is_kept), np.flatnonzero(~is_kept)
    trees = _build_trees(csr, kept, np.flatnonzero(is_first), diagonal, squared_norms)
    partners, similarities = np.empty(is_kept.size, np.int64), np.empty(is_kept.size)
    partners[kept], similarities[kept] = kept[trees.partners], trees.similarities

    # An arc to a later twin links to the arc to the first twin. It joins at the similarity of the twins,
    # or sooner if the first twin's arc joins a third, since that third is equally similar to both.
    strongest = trees.similarities.copy()
    np.maximum.at(strongest, trees.partners, trees.similarities)
    row_keys, firsts = csr.arc_sources().astype(np.int64) * n_nodes, twins[csr.neighbors[others]]
    first_twin_arcs = np.searchsorted(row_keys[kept] + trees.rows.neighbors, row_keys[others] + firsts)
    twin_similarities = (
        np.rint(off_diagonal[firsts] / (2 * squared_norms[firsts] - off_diagonal[firsts]) * _GRID) / _GRID
    )
    partners[others], similarities[others] = (
        kept[first_twin_arcs],
        np.maximum(twin_similarities, strongest[first_twin_arcs]),
    )
    return partners, similarities


def _build_trees(
    csr: Csr, arcs: Ints, nodes: Ints, diagonal: Floats, squared_norms: Floats
) -> _SpanningTrees:
    """Build the spanning trees on `arcs`, which are all the arcs that lead to `nodes`."""
    n_nodes, rows = csr.n_nodes, csr.take(arcs)
    links = np.zeros(arcs.size, np.int64), np.full(arcs.size, -1.0)
    trees = _SpanningTrees(rows, *links, rows.indptr[:-1].copy(), np.full(n_nodes, -1.0))
    tally, similarity_to_node = Tally.empty(n_nodes), np.empty(n_nodes)
    add_nodes = partial(_add_nodes, csr, diagonal, squared_norms, trees, tally, similarity_to_node, nodes)
    run_resumable(add_nodes, nodes.size, "Comparing edges")
    return trees


@tight_kernel
def _add_nodes(
    csr: Csr,
    diagonal: Floats,
    squared_norms: Floats,
    trees: _SpanningTrees,
    tally: Tally,
    similarity_to_node: Floats,
    nodes: Ints,
    first: int,
    max_steps: int,
) -> int:
    """Compare each node with the earlier nodes within two steps, and add the arcs that lead to it.

    Start at position `first` of `nodes`, stop after about `max_steps`, and return where to resume.
    """
    rows, work = trees.rows, np.int64(0)
    for position in range(first, nodes.size):
        if work > max_steps:
            return position
        node, n_keys = nodes[position], np.uint64(0)
        for arc in range(*arc_range(csr, node)):
            middle, weight = csr.neighbors[arc], arc_weight(csr, arc)
            if middle < node:
                n_keys = add(tally, n_keys, middle, weight * (diagonal[node] + diagonal[middle]))
            for earlier in range(rows.indptr[middle], trees.cursors[middle]):
                n_keys = add(tally, n_keys, rows.neighbors[earlier], weight * arc_weight(rows, earlier))
            work += np.int64(trees.cursors[middle] - rows.indptr[middle])
        for other in tally.keys[:n_keys]:
            product = take(tally, other)
            similarity_to_node[other] = (
                np.rint(product / (squared_norms[node] + squared_norms[other] - product) * _GRID) / _GRID
            )
        for arc in range(*arc_range(csr, node)):
            _add_arc(trees, similarity_to_node, csr.neighbors[arc])
    return nodes.size


@inline
def _add_arc(trees: _SpanningTrees, similarity_to_node: Floats, row: int) -> None:
    """Add a row's next arc by Sibson's step: each arc keeps the stronger link and passes on the weaker."""
    start, newest = trees.rows.indptr[row], trees.cursors[row]
    for arc in range(start, newest):
        to_newest = max(similarity_to_node[trees.rows.neighbors[arc]], trees.carried[arc - start])
        to_partner, partner = trees.similarities[arc], np.uint64(trees.partners[arc])
        trees.carried[partner - start] = max(trees.carried[partner - start], min(to_newest, to_partner))
        trees.carried[arc - start] = -1.0
        trees.partners[arc] = newest if to_newest > to_partner else partner
        trees.similarities[arc] = max(to_newest, to_partner)
    trees.partners[newest] = newest
    trees.cursors[row] = newest + np.uint64(1)


def _compute_partition_densities(n_nodes: int, ends: Ids, merges: Ids) -> Floats:
    """Return the partition density after 0, 1, 2, ... merges."""
    n_edges = len(ends)
    counts = sum_over_clusters(merges, np.ones(n_edges))
    # A merge must not count a node twice. With each node's edges in the order of the dendrogram's leaves,
    # two clusters share that node exactly if their merge joins two consecutive edges of it.
    order = np.empty(n_edges, np.uint32)
    _order_leaves(merges, np.full(n_edges, NO_ID), np.arange(n_edges, dtype=np.uint32), order)
    at_nodes = Groups.from_labels(ends[order].ravel(), n_nodes)
    listed, follows = order[at_nodes.members // 2], np.diff(at_nodes.owners()) == 0
    repeats = np.diff(count_pairs_together(n_edges, merges, listed[:-1][follows], listed[1:][follows]))
    sizes = sum_over_clusters(merges, np.full(n_edges, 2), -repeats)
    union = _compute_weighted_density(counts.sum(axis=1), sizes.sum(axis=1) - repeats)
    return np.cumsum(np.append(0, union - _compute_weighted_density(counts, sizes).sum(axis=1))) / max(
        n_edges, 1
    )


def _compute_weighted_density(n_edges: Floats, n_nodes: Floats) -> Floats:
    """Return the number of edges times their density, which is 0 for a tree and 1 for a clique."""
    return 2 * n_edges * (n_edges - n_nodes + 1) / np.maximum((n_nodes - 2) * (n_nodes - 1), 1)


@tight_kernel
def _order_leaves(merges: Ids, following: Ids, lasts: Ids, order: Ids) -> None:
    """List the leaves in an order in which every cluster of the dendrogram is contiguous."""
    for step in range(len(merges)):
        kept, absorbed = merges[step, 0], merges[step, 1]
        following[lasts[kept]] = absorbed
        lasts[kept], lasts[absorbed] = lasts[absorbed], NO_ID
    n_listed = 0
    for root in range(order.size):
        leaf = NO_ID if lasts[root] == NO_ID else np.uint32(root)
        while leaf != NO_ID:
            order[n_listed], leaf = leaf, following[leaf]
            n_listed += 1
