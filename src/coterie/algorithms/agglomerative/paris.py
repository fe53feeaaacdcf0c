"""Paris: agglomeration by the ratio of expected to observed weight, with nearest-neighbor chains."""

from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from coterie.algorithms.agglomerative.cluster_rows import ClusterRows, find_nearest, merge_clusters
from coterie.algorithms.agglomerative.merge_trees import cut_dendrogram
from coterie.core.arrays import NO_ID, Flags, Floats, Ids, Ints
from coterie.graphs.graph import Graph, Weight
from coterie.kernels.structure.scaling import scale_weights
from coterie.registry.methods import algorithm
from coterie.registry.roles import GroupCount
from coterie.results.clustering import NodeClustering
from coterie.results.dendrogram import Dendrogram
from coterie.runtime.jit import kernel
from coterie.runtime.work import run_resumable

_STEPS_PER_SEARCH = 64
_ROUNDING = 1e-9


@algorithm(job="hierarchy", try_first=True, cost="O(m log n)", recovers="groups")
def paris(
    graph: Graph,
    *,
    n_communities: GroupCount | None = None,
    cut: Literal["gap", "modularity"] | None = None,
    weight: Weight = "weight",
) -> NodeClustering:
    """Build a tree of communities at all resolutions, and cut it at a clear gap or by modularity.

    The distance between two clusters is the weight that chance would put between them, divided by the
    weight that they have. The nearest two merge first. There is no parameter to tune and no randomness.

    Parameters
    ----------
    n_communities
        The number of communities at the cut.
    cut
        Where to cut without `n_communities`. "gap" is the authors' rule: where the height rises by the
        largest factor among the later half of the merges. On a large real network that is often near the
        root, with one huge community. "modularity" takes the cut of the highest modularity. The default is
        the gap, unless that has less than half of the highest modularity.

    Returns
    -------
    NodeClustering
        A partition; `quality` is its modularity. The heights of its `dendrogram` are the distances, so a
        merge at height h raises modularity at the resolutions below 1 / h.

    Notes
    -----
    The method of [1]_ takes O(m) memory, and O(m log n) time where clusters grow at a similar pace.
    Components are never merged. The step from the last merge to the height 1 counts as a gap too, so that
    a graph of separate cliques is cut into those cliques.

    References
    ----------
    .. [1] Bonald, Charpentier, Galland and Hollocou (2018). Hierarchical graph clustering using node pair
       sampling. KDD Workshop on Mining and Learning with Graphs. arXiv:1806.01664

    Examples
    --------
    >>> triangles = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (3, 5)]
    >>> paris(triangles).communities
    [[0, 1, 2], [3, 4, 5]]
    """
    dendrogram = _build_dendrogram(graph)
    if n_communities or cut == "modularity":
        return cut_dendrogram(graph, dendrogram, n_communities)
    found = cut_dendrogram(graph, dendrogram, _count_at_widest_gap(dendrogram))
    at_gap, highest = found.details["quality"], dendrogram.scores.max()
    if 2 * max(at_gap, _ROUNDING) < highest:
        found = found if cut else cut_dendrogram(graph, dendrogram)
        remedy = (
            f"cut='modularity' reaches {highest:.3f}" if cut else "the tree was cut by modularity instead"
        )
        found.notes.append(f"The widest gap gives a modularity of only {at_gap:.3f}; {remedy}.")
    return found


def _count_at_widest_gap(dendrogram: Dendrogram) -> int:
    heights = dendrogram.heights
    if not heights.size:
        return dendrogram.n_leaves
    first = (heights.size - 1) // 2
    later = np.append(heights[first:], max(heights[-1], 1))
    ratios = (later[1:] / later[:-1]).astype(np.float32)
    return dendrogram.n_leaves - (heights.size - int(ratios[::-1].argmax()))  # A tie goes to the coarser cut.


class _Chain(NamedTuple):
    """A chain of clusters, each the nearest to the one before, and the merges made so far.

    `links[i]` is the weight between the clusters at the positions i and i - 1. `counts` holds the length
    of the chain and the number of merges. `reached` is the height at which each cluster was formed.
    """

    clusters: Ids
    links: Floats
    is_on_chain: Flags
    counts: Ints
    reached: Floats
    merges: Ids
    heights: Floats
    weights: Floats


def _build_dendrogram(graph: Graph) -> Dendrogram:
    csr, loops, strengths = scale_weights(graph)
    n_nodes, volume = graph.n_nodes, strengths.sum() or 1.0
    chain = _Chain(
        clusters=np.empty(n_nodes, np.uint32),
        links=np.empty(n_nodes),
        is_on_chain=np.zeros(n_nodes, bool),
        counts=np.zeros(2, np.int64),
        reached=np.zeros(n_nodes),
        merges=np.empty((n_nodes, 2), np.uint32),
        heights=np.empty(n_nodes),
        weights=np.empty(n_nodes),
    )
    run_resumable(partial(_follow_chains, ClusterRows.of(csr, strengths), chain), n_nodes, "Merging clusters")
    order = np.argsort(chain.heights[: chain.counts[1]], kind="stable")
    heights = chain.heights[order] / volume
    alone = 2 * loops.sum() / volume - np.square(strengths / volume).sum()
    modularities = np.cumsum(np.append(alone, 2 * chain.weights[order] / volume * (1 - heights)))
    return Dendrogram(np.arange(n_nodes, dtype=np.uint32), chain.merges[order], heights, modularities)


@kernel
def _follow_chains(rows: ClusterRows, chain: _Chain, first: int, max_steps: int) -> int:
    """Merge clusters that are each other's nearest. A new chain starts at the cluster `first`."""
    volumes, n_nodes = rows.volumes, rows.volumes.size
    length, n_merges = chain.counts[0], chain.counts[1]
    end_of_call = rows.steps[0] + max_steps
    while first < n_nodes and rows.steps[0] < end_of_call:
        if not length:
            if rows.parents[first] != first:
                first += 1
                continue
            chain.clusters[0], chain.is_on_chain[first], length = first, True, 1
        top = chain.clusters[length - 1]
        nearest, weight = find_nearest(rows, top)
        rows.steps[0] += _STEPS_PER_SEARCH
        if nearest == NO_ID:  # The cluster is a whole component.
            length, first = 0, first + 1
            continue
        previous, link = chain.clusters[max(length - 2, 0)], chain.links[length - 1]
        if length == 1 or (
            volumes[nearest] / weight < volumes[previous] / link and not chain.is_on_chain[nearest]
        ):
            chain.clusters[length], chain.links[length], chain.is_on_chain[nearest] = nearest, weight, True
            length += 1
            continue
        # Rounding must not put a merge below those that formed its two clusters.
        height = max(volumes[top] * volumes[previous] / link, chain.reached[top], chain.reached[previous])
        kept, absorbed = merge_clusters(rows, previous, top)
        chain.merges[n_merges, 0], chain.merges[n_merges, 1] = kept, absorbed
        chain.heights[n_merges], chain.weights[n_merges], chain.reached[kept] = height, link, height
        chain.is_on_chain[kept] = False
        length, n_merges = length - 2, n_merges + 1
    chain.counts[0], chain.counts[1] = length, n_merges
    return first
