"""MCODE: complexes that flood outward from the nodes with the densest surroundings."""

import numpy as np

from coterie.core.arrays import Flags, Floats, Ids, Ints
from coterie.graphs.csr import Csr, arc_range
from coterie.graphs.graph import Graph
from coterie.graphs.groups import Groups
from coterie.kernels.structure.egos import EgoNetworks, map_ego_networks
from coterie.kernels.structure.peeling import peel_nodes
from coterie.kernels.structure.subgraphs import induce_subgraph, induce_subgraphs
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Count, Fraction, Threads
from coterie.results.clustering import NodeClustering
from coterie.results.memberships import order_by_size
from coterie.runtime.jit import tight_kernel
from coterie.runtime.work import run_resumable

_TIE = 1 - 1e-12
_REMEDY = "raise fluff."


@algorithm(kind="overlapping", isolated="uncovered", job="dense", cost="O(m^1.5)")
def mcode(
    graph: Graph,
    weight: None = None,
    weight_threshold: Fraction = 0.2,
    *,
    haircut: bool = True,
    fluff: Fraction | None = None,
    k_core: Count = 2,
    threads: Threads = None,
) -> NodeClustering:
    """Find molecular complexes: regions whose nodes have about equally dense surroundings.

    The defaults are those of the MCODE app for Cytoscape. It finds few and large complexes, and joins
    equally dense ones that touch; `cluster_one` keeps those apart.

    Parameters
    ----------
    graph
        An undirected graph. Self-loops and repeated edges are ignored.
    weight
        Only None, as the method has no weighted form. CDlib has its `weights` in this position.
    weight_threshold
        By what share a member's score may fall short of its seed's. Larger values give larger complexes.
    haircut
        Whether to trim each complex to its 2-core.
    fluff
        If given, a complex also takes each neighbor that no earlier flood has reached, if that node and its
        neighbors are denser than this. Only such nodes can be shared.
    k_core
        A complex is dropped unless it contains a k-core of this order.

    Returns
    -------
    NodeClustering
        The complexes. `seeds` and `scores` list the seed of each, and its density times its size, by which
        the paper ranks them. `node_scores` holds the score of each node.

    Notes
    -----
    Take the highest k-core among a node and its neighbors. The node's score is k times the density of that
    core, or 0 if it has fewer than two neighbors. From the best node that is not yet taken, a complex floods
    through all free nodes that score high enough [1]_. This takes O(m^1.5) time at worst.

    References
    ----------
    .. [1] Bader and Hogue (2003). An automated method for finding molecular complexes in large protein
       interaction networks. BMC Bioinformatics 4, 2. doi:10.1186/1471-2105-4-2

    Examples
    --------
    >>> import networkx as nx
    >>> found = mcode(nx.barbell_graph(4, 1))
    >>> found.communities, found.scores
    ([[0, 1, 2, 3], [5, 6, 7, 8]], [4.0, 4.0])
    """
    csr = graph.csr.unweighted()
    node_scores, densities = np.hstack([np.empty((2, 0)), *map_ego_networks(csr, _score_egos, threads)])
    order = np.argsort(-node_scores, kind="stable").astype(np.uint32)
    turns = _flood(csr, node_scores, order, weight_threshold)
    floods = Groups.from_labels(turns, graph.n_nodes)
    core_numbers, _ = peel_nodes(induce_subgraphs(csr, floods, _REMEDY))
    has_core = np.bincount(floods.owners()[core_numbers >= k_core], minlength=graph.n_nodes) > 0
    groups = floods.where(has_core[floods.owners()] & (core_numbers >= 2 * haircut))
    if fluff is not None:
        groups = _add_fluff(csr, groups, turns, densities > fluff)
    ranking = order_by_size(groups)
    groups = groups.take(ranking)
    n_arcs = np.diff(induce_subgraphs(csr, groups, _REMEDY).indptr[groups.starts])
    return NodeClustering.from_groups(
        graph,
        groups,
        seeds=graph.nodes.take(order[ranking]),
        scores=(n_arcs / (groups.sizes() - 1)).tolist(),
        node_scores=node_scores,
    )


def _score_egos(networks: EgoNetworks) -> Floats:
    """Return the score of each ego, and the density of the ego with its alters.

    The ego is linked to every alter, so it adds 1 to each core number and is in the highest core.
    """
    numbers, _ = peel_nodes(networks.csr)
    egos, degrees = networks.alters.owners(), networks.alters.sizes()
    highest = np.zeros(degrees.size, np.int32)
    np.maximum.at(highest, egos, numbers)
    in_core = np.flatnonzero(numbers == highest[egos]).astype(np.uint32)
    core_density = _density_with_ego(induce_subgraph(networks.csr, in_core), egos[in_core], degrees.size)
    scores = np.where(degrees < 2, 0, (highest + 1) * core_density)
    return np.stack((scores, _density_with_ego(networks.csr, egos, degrees.size)))


def _density_with_ego(alters: Csr, egos: Ints, n_egos: int) -> Floats:
    sizes = np.bincount(egos, minlength=n_egos)
    return np.bincount(egos, alters.degrees() + 2, n_egos) / np.maximum(sizes * (sizes + 1), 1)


def _flood(csr: Csr, scores: Floats, order: Ids, threshold: float) -> Ints:
    """Return, for each node, the position in `order` of the seed whose flood reaches it."""
    turns, stack, share = np.full(order.size, -1), np.empty_like(order), _TIE * (1 - threshold)
    run_resumable(
        lambda first, max_steps: _flood_from(csr, scores, order, share, first, max_steps, stack, turns),
        order.size,
        "Flooding complexes",
    )
    return turns


def _add_fluff(csr: Csr, groups: Groups, turns: Ints, is_dense: Flags) -> Groups:
    """The number of each group is the turn of its seed."""
    rows = Groups.of(csr.indptr, csr.neighbors).take(groups.members)
    owners = groups.owners()[rows.owners()]
    joins = is_dense[rows.members] & (turns[rows.members] > owners)
    members = np.append(groups.members, rows.members[joins])
    return Groups.from_pairs(np.append(groups.owners(), owners[joins]), members, groups.n_groups)


@tight_kernel
def _flood_from(
    csr: Csr, scores: Floats, order: Ids, share: float, first: int, max_steps: int, stack: Ids, turns: Ints
) -> int:
    steps = 0
    for turn in range(first, order.size):
        if steps > max_steps:
            return turn
        seed = order[turn]
        if turns[seed] >= 0:
            continue
        stack[0], turns[seed], n_waiting, least = seed, turn, 1, share * scores[seed]
        while n_waiting:
            n_waiting -= 1
            for arc in range(*arc_range(csr, stack[n_waiting])):
                neighbor, steps = csr.neighbors[arc], steps + 1
                if turns[neighbor] < 0 and scores[neighbor] >= least:
                    stack[n_waiting], turns[neighbor] = neighbor, turn
                    n_waiting += 1
    return order.size
