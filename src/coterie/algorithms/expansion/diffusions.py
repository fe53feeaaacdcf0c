"""The community of some nodes as the best cut along a diffusion: personalized PageRank or the heat kernel."""

from typing import Annotated, TypeAlias

import numpy as np
from annotated_types import Ge, Gt, Le

from coterie.algorithms.expansion.queries import (
    MaxCommunitySize,
    MinCommunitySize,
    locate_seeds,
    one_community,
)
from coterie.algorithms.expansion.scratch import borrow, make_flags, make_tally
from coterie.core.arrays import Floats, Ids
from coterie.graphs.graph import Graph, Weight
from coterie.kernels.walks.push import push_pagerank
from coterie.kernels.walks.steps import step_walk
from coterie.kernels.walks.sweep_cut import find_best_cut, rank_nodes, sweep
from coterie.registry.methods import algorithm
from coterie.registry.roles import SeedNodes
from coterie.results.clustering import NodeClustering

Continuation: TypeAlias = Annotated[float, Gt(0), Le(0.9999)]
Tolerance: TypeAlias = Annotated[float, Ge(1e-15), Le(1)]

_MASS_LEFT_AT_SEEDS = 0.01  # The tolerance is lowered so far that hubs among the seeds spread their mass too.
_ROUND_OFF = 1e-16


@algorithm(kind="local", isolated="uncovered", try_first=True, cost="local")
def l1_ppr(
    graph: Graph,
    seeds: SeedNodes,
    min_comm_size: MinCommunitySize = 3,
    max_comm_size: MaxCommunitySize = 50,
    alpha: Continuation = 0.85,
    epsilon: Tolerance = 1e-4,
    *,
    weight: Weight = "weight",
) -> NodeClustering:
    """Find the community of some nodes by personalized PageRank and a sweep cut.

    Choose it as the standard answer to "which group is this node in?", in a graph of any size.

    Parameters
    ----------
    graph
        An undirected graph. Self-loops count only in its total volume.
    alpha
        The probability that the walk goes on, and does not return to the seeds. It is 1 - α in the paper.
    epsilon
        The mass per neighbor that may be left unspread at a node. Lower it for communities of over a few
        hundred nodes. If the seeds have so many neighbors that 1% of the mass could stay there, it is
        lowered.

    Returns
    -------
    NodeClustering
        One community, which holds the seeds, and its `conductance`.

    Notes
    -----
    The push method approximates PageRank from equal mass on the seeds [1]_. The other nodes that it reaches
    are ranked by PageRank over weighted degree, and the community is the prefix of least conductance within
    the range of sizes. This takes O(1 / (`epsilon` (1 - `alpha`))) time, whatever the size of the graph.

    References
    ----------
    .. [1] Andersen, Chung and Lang (2006). Local graph partitioning using PageRank vectors. 47th Annual IEEE
       Symposium on Foundations of Computer Science (FOCS), 475-486. doi:10.1109/FOCS.2006.44

    Examples
    --------
    >>> import networkx as nx
    >>> l1_ppr(nx.ring_of_cliques(9, 8), [10], max_comm_size=12).communities
    [[8, 9, 10, 11, 12, 13, 14, 15]]
    """
    given = locate_seeds(graph, seeds, min_comm_size, max_comm_size)
    nodes, ranks, _ = push_pagerank(graph.csr, given, alpha, _tolerance_for(graph, given, epsilon))
    return _cut_along(graph, given, nodes, ranks, min_comm_size, max_comm_size)


@algorithm(kind="local", isolated="uncovered", cost="local")
def hk_sweep(
    graph: Graph,
    seeds: SeedNodes,
    min_comm_size: MinCommunitySize = 3,
    max_comm_size: MaxCommunitySize = 50,
    t: Annotated[float, Gt(0), Le(10_000)] = 5.0,
    max_k: Annotated[int, Ge(1), Le(100_000)] = 25,
    *,
    epsilon: Tolerance = 1e-4,
    weight: Weight = "weight",
) -> NodeClustering:
    """Find the community of some nodes by the heat kernel and a sweep cut.

    The heat kernel gives long walks less weight than `l1_ppr` does.

    Parameters
    ----------
    graph
        An undirected graph. Self-loops count only in its total volume.
    t
        The mean length of the walks.
    max_k
        The length of the longest walks. It should be well above `t`.
    epsilon
        The error per neighbor that is allowed in a node's heat. If the seeds have so many neighbors that this
        amounts to 1% of the heat, it is lowered.

    Returns
    -------
    NodeClustering
        One community, which holds the seeds, and its `conductance`.

    Notes
    -----
    A node's heat is the probability that a walk from the seeds ends there, if its length follows a Poisson
    distribution [1]_. Each step drops the mass that is too small to matter [2]_. The community is the prefix
    of least conductance by heat over weighted degree. This takes O(`max_k` `t` / `epsilon`) time at worst,
    whatever the size of the graph.

    References
    ----------
    .. [1] Chung (2007). The heat kernel as the pagerank of a graph. Proceedings of the National Academy of
       Sciences 104(50), 19735-19740. doi:10.1073/pnas.0708838104
    .. [2] Kloster and Gleich (2014). Heat kernel based community detection. Proceedings of the 20th ACM
       SIGKDD International Conference on Knowledge Discovery and Data Mining (KDD), 1386-1395.

    Examples
    --------
    >>> import networkx as nx
    >>> hk_sweep(nx.ring_of_cliques(9, 8), [10], max_comm_size=12).communities
    [[8, 9, 10, 11, 12, 13, 14, 15]]
    """
    given = locate_seeds(graph, seeds, min_comm_size, max_comm_size)
    nodes, heat = diffuse_heat(graph, given, t, max_k, _tolerance_for(graph, given, epsilon))
    return _cut_along(graph, given, nodes, heat, min_comm_size, max_comm_size)


def diffuse_heat(graph: Graph, seeds: Ids, t: float, max_length: int, tolerance: float) -> tuple[Ids, Floats]:
    """Return the nodes that the heat reaches, and their heat."""
    logs = np.append(0, np.cumsum(np.log(t / np.arange(1, max_length + 1))))
    chances = np.exp(logs - logs.max())
    chances /= chances.sum()
    at_least = np.cumsum(chances[::-1])[::-1]
    nodes, mass = seeds, np.full(seeds.size, 1 / seeds.size)
    reached, heat = [nodes], [chances[0] * mass]
    with borrow(graph, make_tally) as tally:
        for length in range(1, np.count_nonzero(at_least > tolerance / (2 * max_length))):
            nodes, mass = step_walk(
                graph.csr, nodes, mass, tally, tolerance / (2 * max_length * at_least[length])
            )
            if not nodes.size:
                break
            reached.append(nodes)
            heat.append(chances[length] * mass)
    nodes, where = np.unique(np.concatenate(reached), return_inverse=True)
    return nodes, np.bincount(where, np.concatenate(heat)).astype(np.float64, copy=False)


def _tolerance_for(graph: Graph, seeds: Ids, epsilon: float) -> float:
    indptr = graph.csr.indptr
    return min(epsilon, _MASS_LEFT_AT_SEEDS / max(int((indptr[seeds + 1] - indptr[seeds]).sum()), 1))


def _cut_along(
    graph: Graph, seeds: Ids, nodes: Ids, mass: Floats, min_size: int, max_size: int
) -> NodeClustering:
    """Rank the seeds first and the rest by mass over strength, and return the prefix of least conductance."""
    is_other = seeds[np.searchsorted(seeds[:-1], nodes)] != nodes
    nodes = nodes[is_other]
    strengths = graph.strengths[nodes]
    # The walk takes no loops. Beside a huge one, the other edges can be lost to rounding.
    scores = mass[is_other] / np.maximum(strengths - 2 * graph.loops[nodes], strengths * _ROUND_OFF)
    order = np.concatenate(
        (seeds, rank_nodes(nodes, scores / scores.max(initial=1e-300))[: max_size - seeds.size])
    )
    smallest = min(max(min_size, seeds.size), order.size)
    with borrow(graph, make_flags) as is_inside:
        conductances = sweep(graph.csr, order, 2 * graph.total_weight, is_inside)[smallest - 1 :]
    last = find_best_cut(conductances)
    return one_community(graph, order[: smallest + last], min_size, conductance=float(conductances[last]))
