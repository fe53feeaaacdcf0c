"""Asynchronous label propagation."""

import itertools

import numpy as np

from coterie.algorithms.propagation.votes import prefetch_rows
from coterie.core.arrays import Flags, Ids
from coterie.core.clustering import NodeClustering
from coterie.core.csr import Csr, arc_range, arc_weight
from coterie.core.graph import Graph, Weight
from coterie.core.jit import inline, tight_kernel
from coterie.core.parameters import Seed
from coterie.core.progress import Progress
from coterie.core.registry import algorithm
from coterie.kernels.components import components
from coterie.kernels.draws import random_below, random_bits, shuffle
from coterie.kernels.tally import Tally, add, take

_ROUNDS_WITH_RANDOM_TIES = 200
_NODES_A_CALL = 2**19
_TIE = 1 - 1e-9


@algorithm()
def label_propagation(graph: Graph, weight: Weight = "weight", *, seed: Seed = None) -> NodeClustering:
    """Let each node side with most of its neighbours, until none is outvoted.

    Choose it for a first look at a very large graph. It has no objective, its result varies with
    the seed, and where groups are faint one label can take over. Loops cast no vote.

    Notes
    -----
    The rule of [1]_, ties falling at random; as in [2]_, a node is visited again only if a
    neighbour has changed. A label held by separate pieces gives a community for each. A round
    takes O(m) time at most, and few rounds visit many nodes.

    References
    ----------
    .. [1] Raghavan, Albert and Kumara (2007). doi:10.1103/PhysRevE.76.036106
    .. [2] Traag and Šubelj (2023). doi:10.1038/s41598-023-29610-z

    Examples
    --------
    >>> triangles = Graph.from_edges([(0, 1), (1, 2), (0, 2), (3, 4), (4, 5), (3, 5)])
    >>> label_propagation(triangles, seed=0).communities
    [[0, 1, 2], [3, 4, 5]]
    """
    csr, n_nodes = graph.csr.normalized(), graph.n_nodes
    labels, waiting = np.arange(n_nodes, dtype=np.uint32), np.ones(n_nodes, np.bool_)
    queue, next_queue = np.arange(n_nodes + 1, dtype=np.uint32), np.empty(n_nodes + 1, np.uint32)
    tally, n_queued = Tally.empty(n_nodes, np.float64), n_nodes
    shuffle(queue[:n_nodes], seed)
    with Progress("Propagating labels") as progress:
        for round_number in itertools.count():
            # Once a tie keeps a label, each move adds weight inside labels, so the moves must end.
            rules = (round_number >= _ROUNDS_WITH_RANDOM_TIES, seed, round_number)
            order, n_queued = queue[:n_queued], 0
            for first in range(0, order.size, _NODES_A_CALL):
                part = order[first : first + _NODES_A_CALL]
                n_queued += _visit(csr, part, labels, waiting, next_queue[n_queued:], tally, *rules)
                progress.advance()
            if not n_queued:
                break
            queue, next_queue = next_queue, queue
    return NodeClustering.from_labels(graph, components(csr, within=labels))


@inline
def _majority(csr: Csr, node: int, labels: Ids, tally: Tally, keep_tie: bool, stream: int) -> np.uint32:
    n_labels, most = np.uint64(0), 0.0
    for arc in range(*arc_range(csr, node)):
        label, vote = labels[csr.neighbors[arc]], arc_weight(csr, arc)
        most = max(most, tally.sums[label] + vote)
        n_labels = add(tally, n_labels, label, vote)
    stays = n_labels == 0 or (keep_tie and tally.sums[labels[node]] >= _TIE * most)
    n_tied = np.uint64(0)
    for entry in range(n_labels):
        label = tally.keys[n_tied] = tally.keys[entry]
        n_tied += np.uint64(take(tally, label) == most)
    return np.uint32(labels[node] if stays else tally.keys[random_below(stream, node, n_tied)])


@tight_kernel
def _visit(
    csr: Csr,
    order: Ids,
    labels: Ids,
    waiting: Flags,
    queue: Ids,
    tally: Tally,
    keep_ties: bool,
    seed: int,
    round_number: int,
) -> int:
    """Relabel nodes in order, queue those that a change may have outvoted, and count them."""
    stream, n_queued = random_bits(random_bits(seed, 0), round_number), np.uint64(0)
    for turn in range(order.size):
        prefetch_rows(csr, order, turn)
        node = order[turn]
        waiting[node] = False
        label = _majority(csr, node, labels, tally, keep_ties, stream)
        if label != labels[node]:
            labels[node] = label
            for arc in range(*arc_range(csr, node)):
                neighbor = queue[n_queued] = csr.neighbors[arc]
                woken = (labels[neighbor] != label) & ~waiting[neighbor]
                waiting[neighbor] |= woken
                n_queued += np.uint64(woken)
    return int(n_queued)
