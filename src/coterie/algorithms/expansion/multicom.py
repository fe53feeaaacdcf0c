"""MULTICOM: several communities around one node, found by embedding its surroundings."""

import numpy as np

from coterie.algorithms.expansion.dbscan import dbscan
from coterie.algorithms.expansion.scratch import borrow, make_flags
from coterie.core.arrays import Flags, Floats, Ids, Ints
from coterie.graphs.csr import Csr
from coterie.graphs.graph import Graph
from coterie.graphs.groups import Groups
from coterie.kernels.walks.push import push_pagerank
from coterie.kernels.walks.sweep_cut import rank_nodes, sweep
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Count
from coterie.registry.roles import SeedNode
from coterie.results.clustering import NodeClustering
from coterie.runtime.progress import Progress

_ALPHA = 0.85
_TOLERANCE = 1e-5
_LOOKAHEAD = 10
_EXPLORED_SHARE = 0.8
_UNCOVERED_TO_EMBED = 1000
_CORE_NEIGHBORS = 5


@algorithm(kind="local", isolated="uncovered", cost="local")
def multicom(graph: Graph, seed_node: SeedNode, *, max_communities: Count = 6) -> NodeClustering:
    """Find the community of a node, and the communities that lie around it.

    Choose it to explore the surroundings of one node in a graph of any size.

    Parameters
    ----------
    graph
        An undirected graph. Self-loops and repeated edges are ignored.
    seed_node
        The label of the node to start from.
    max_communities
        The most seeds to expand, the given one included.

    Returns
    -------
    NodeClustering
        Distinct communities, which may overlap. `seeds` lists the node that each one grew from.

    Notes
    -----
    A seed scores nodes by personalized PageRank over degree, and its community is the first minimum of
    conductance along that ranking. Nodes are then embedded by their scores from all seeds so far and
    clustered with DBSCAN. Each cluster that is less than 80% covered gives a new seed, its uncovered
    node of highest degree [1]_. Scores are embedded by their logarithm, and DBSCAN's radius is the
    median distance to the fifth nearest point.

    A seed takes O(1 / tolerance) time, for a tolerance of 1e-5 (less for a seed of degree over 1,000),
    whatever the size of the graph.

    References
    ----------
    .. [1] Hollocou, Bonald and Lelarge (2017). Multiple local community detection. ACM SIGMETRICS
       Performance Evaluation Review 45, 76-83. doi:10.1145/3199524.3199537

    Examples
    --------
    >>> import networkx as nx
    >>> multicom(nx.ring_of_cliques(9, 8), 3, max_communities=1).communities
    [[0, 1, 2, 3, 4, 5, 6, 7]]
    """
    csr, new_seeds = graph.csr.unweighted(), [graph.nodes.index(seed_node)]
    scorings: list[tuple[Ids, Floats]] = []
    seed_of: dict[tuple[int, ...], int] = {}
    covered = np.empty(0, np.uint32)
    with Progress("Exploring", max_communities) as progress, borrow(graph, make_flags) as is_inside:
        while new_seeds:
            for seed in new_seeds[: max_communities - len(scorings)]:
                if seed not in covered:
                    scorings.append(_score_nodes(csr, seed))
                    members = np.sort(_find_first_cut(csr, rank_nodes(*scorings[-1]), seed, is_inside))
                    seed_of[tuple(members.tolist())] = seed
                    covered = np.union1d(covered, members)
                    progress.advance()
            new_seeds = _pick_seeds(csr, scorings, covered) if len(scorings) < max_communities else []
    communities = sorted(seed_of, key=len, reverse=True)
    groups = Groups.from_sizes(list(map(len, communities)), np.concatenate(communities))
    return NodeClustering.from_groups(
        graph, groups, seeds=[graph.nodes[seed_of[each]] for each in communities]
    )


def _score_nodes(csr: Csr, seed: int) -> tuple[Ids, Floats]:
    """Return the nodes that the seed's walk reaches, and their PageRank over degree."""
    degree = max(int(csr.indptr[seed + 1] - csr.indptr[seed]), 1)
    nodes, ranks, degrees = push_pagerank(
        csr, np.array([seed], np.uint32), _ALPHA, min(_TOLERANCE, 0.01 / degree)
    )
    return nodes, ranks / np.maximum(degrees, 1)


def _find_first_cut(csr: Csr, order: Ids, seed: int, is_inside: Flags) -> Ids:
    """Return the first prefix whose conductance the next `_LOOKAHEAD` prefixes do not improve on."""
    order = np.append(np.uint32(seed), order[order != seed])
    conductances = sweep(csr, order, csr.neighbors.size, is_inside)
    records = np.flatnonzero(np.diff(np.minimum.accumulate(conductances), prepend=np.inf))
    lasting = np.diff(records, append=np.inf) > _LOOKAHEAD
    return order[: records[np.argmax(lasting)] + 1]


def _pick_seeds(csr: Csr, scorings: list[tuple[Ids, Floats]], covered: Ids) -> list[int]:
    """Pick a node from each unexplored cluster of the embedding, the nearest cluster first."""
    reached, where = np.unique(np.concatenate([nodes for nodes, _ in scorings]), return_inverse=True)
    closeness = np.bincount(where, np.concatenate([scores for _, scores in scorings]))
    nodes = rank_nodes(reached, closeness)[: covered.size + _UNCOVERED_TO_EMBED]
    points = np.zeros((nodes.size, len(scorings)))
    for column, (scored, scores) in enumerate(scorings):
        _, in_nodes, in_scored = np.intersect1d(nodes, scored, assume_unique=True, return_indices=True)
        points[in_nodes, column] = np.log1p(scores[in_scored] / _TOLERANCE)
    labels, is_new, seeds = cluster_points(points), ~np.isin(nodes, covered), []
    for label in dict.fromkeys(labels[labels >= 0].tolist()):
        candidates = nodes[(labels == label) & is_new]
        if candidates.size > (1 - _EXPLORED_SHARE) * np.count_nonzero(labels == label):
            seeds.append(int(candidates[np.argmax(csr.indptr[candidates + 1] - csr.indptr[candidates])]))
    return seeds


def cluster_points(points: Floats) -> Ints:
    """Label points by DBSCAN, with a radius that makes half of them core points."""
    from scipy.spatial import KDTree

    if len(points) < _CORE_NEIGHBORS:
        return np.full(len(points), -1)
    reach = KDTree(points).query(points, [_CORE_NEIGHBORS])[0][:, 0]
    return dbscan(points, float(np.median(reach)) + 1e-9, _CORE_NEIGHBORS)
