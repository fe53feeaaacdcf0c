"""Division that may split nodes, by all shortest paths (CONGA) or by the short ones (CONGO)."""

from typing import Annotated

import numpy as np
from annotated_types import Ge

from coterie.algorithms.agglomerative.merge_trees import (
    compute_expected_inside,
    compute_rank_heights,
    count_pairs_together,
    cut_dendrogram,
)
from coterie.algorithms.divisive.division import Division, divide
from coterie.algorithms.divisive.network import UNLIMITED
from coterie.core.arrays import Floats
from coterie.graphs.graph import Graph
from coterie.graphs.groups import Groups
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Count, Threads
from coterie.registry.roles import Role
from coterie.results.clustering import NodeClustering
from coterie.results.dendrogram import Dendrogram
from coterie.runtime.progress import Progress
from coterie.runtime.work import threshold

_PAIRS_PER_BATCH = 2**20  # The batches decide how the scores are rounded.


@algorithm(kind="overlapping", cost="O(m³)")
def conga(
    graph: Graph, number_communities: Annotated[int, Ge(0), Role.GROUP_COUNT] = 0, *, threads: Threads = None
) -> NodeClustering:
    """Divide the graph by removing edges and by splitting nodes, whose copies form the overlaps.

    This is `girvan_newman` with a second move. A node is split in two if more shortest paths cross
    between two groups of its edges than run along any one edge. Choose it for a graph of up to a few
    thousand edges; `congo` is its faster, local form.

    Parameters
    ----------
    number_communities
        How many communities to stop at. A graph with more components keeps those. With 0, the cut of
        the highest modularity is taken.

    Returns
    -------
    NodeClustering
        Overlapping communities, with a `dendrogram` whose leaves are the copies of the nodes. `quality`
        is their modularity, where a node is shared among its copies in proportion to their edges.

    Notes
    -----
    The method [1]_ takes O(m³) time at worst. A node of degree k needs 4·k² bytes, and the largest node
    twice that. A graph that would not fit in memory is refused. In a tie, removing an edge comes before
    splitting a node, and earlier nodes come before later ones.

    References
    ----------
    .. [1] Gregory (2007). An algorithm to find overlapping community structure in networks.
       European Conference on Principles of Data Mining and Knowledge Discovery (PKDD).
       doi:10.1007/978-3-540-74976-9_12

    Examples
    --------
    >>> bow_tie = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (2, 4)]
    >>> conga(bow_tie).communities
    [[0, 1, 2], [2, 3, 4]]
    """
    return _divide_with_overlaps(graph, number_communities, UNLIMITED, threads)


@algorithm(kind="overlapping", cost="O(n log n) at low degrees")
def congo(
    graph: Graph,
    number_communities: Annotated[int, Ge(0), Role.GROUP_COUNT] = 0,
    height: Count = 2,
    *,
    threads: Threads = None,
) -> NodeClustering:
    """Divide the graph as `conga` does, but count only short paths, so that each step is local.

    Choose it for overlapping communities with a hierarchy, in a sparse graph without large hubs.
    `slpa` and `lfm` scale further.

    Parameters
    ----------
    number_communities
        How many communities to stop at. A graph with more components keeps those. With 0, the cut of
        the highest modularity is taken.
    height
        The length of the longest paths that count, in edges. The paper uses 2 and 3.

    Returns
    -------
    NodeClustering
        Overlapping communities, with a `dendrogram` and a `quality` as `conga` defines them.

    Notes
    -----
    For bounded degrees and a small height, the method [1]_ takes about O(n log n) time. Each split of a
    node of degree k costs at least O(k²). It needs as much memory as `conga`.

    References
    ----------
    .. [1] Gregory (2008). A fast algorithm to find overlapping communities in networks. European
       Conference on Machine Learning and Knowledge Discovery in Databases (ECML PKDD).
       doi:10.1007/978-3-540-87479-9_45

    Examples
    --------
    >>> bow_tie = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (2, 4)]
    >>> congo(bow_tie, 2).communities
    [[0, 1, 2], [2, 3, 4]]
    """
    return _divide_with_overlaps(graph, number_communities, height, threads)


def _divide_with_overlaps(
    graph: Graph, n_communities: int, height: int, threads: int | None
) -> NodeClustering:
    division = divide(graph.csr, n_communities or None, threads, height=height, split_nodes=True)
    heights = compute_rank_heights(division.merges, division.n_unordered)
    scores = _compute_overlapping_modularities(graph, division)
    dendrogram = Dendrogram(division.origins, division.merges, heights, scores, division.n_unordered)
    return cut_dendrogram(graph, dendrogram, n_communities or None)


def _compute_overlapping_modularities(graph: Graph, division: Division) -> Floats:
    """Return the modularity of each cut, where a node is shared among its copies by their numbers of edges.

    An edge is spread over all pairs of copies of its two ends, in proportion to the product of their shares.
    """
    origins, (sources, targets, weights) = division.origins, graph.edge_arrays()
    inside = np.zeros(len(division.merges) + 1)
    if not weights.size:
        return inside
    n_edges = np.maximum(np.bincount(division.ends.ravel(), minlength=origins.size), 1)
    shares, weights = n_edges / np.bincount(origins, n_edges)[origins], weights / weights.sum()
    starts, copies = groups = Groups.from_labels(origins, graph.n_nodes)
    n_copies = groups.sizes()
    offsets = np.cumsum(np.append(0, n_copies[sources] * n_copies[targets]))
    batch_size = threshold(_PAIRS_PER_BATCH)
    with Progress("Scoring the cuts", int(offsets[-1])) as progress:
        for first in range(0, offsets[-1], batch_size):
            pairs = np.arange(first, min(first + batch_size, offsets[-1]))
            edges = np.searchsorted(offsets, pairs, "right") - 1
            rows, columns = np.divmod(pairs - offsets[edges], n_copies[targets[edges]])
            ones, others = copies[starts[sources[edges]] + rows], copies[starts[targets[edges]] + columns]
            spread = weights[edges] * shares[ones] * shares[others]
            inside += count_pairs_together(origins.size, division.merges, ones, others, spread)
            progress.advance(pairs.size)
    strengths = sum(np.bincount(ends, weights / 2, graph.n_nodes) for ends in (sources, targets))
    on_copies = np.take(strengths, origins) * shares
    return inside - compute_expected_inside(division.merges, on_copies, on_copies)
