"""DER, the diffusion entropy reducer: k-means on the distributions of short random walks."""

import numpy as np

from coterie.algorithms.inference.random_starts import count_default_starts, is_decided
from coterie.core.arrays import Floats, Floats32, Ids
from coterie.graphs.graph import Graph, Weight
from coterie.kernels.linalg.products import Matrix, multiply, zero_columns
from coterie.kernels.structure.locality import renumbered
from coterie.kernels.structure.scaling import scale_weights
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Count, NonNegative, Seed, Threads
from coterie.registry.roles import GroupCount
from coterie.results.clustering import NodeClustering
from coterie.runtime.jit import tight_kernel
from coterie.runtime.lanes import LANES
from coterie.runtime.machine import require_memory
from coterie.runtime.progress import Progress, checkpoint
from coterie.runtime.workers import Workers

_MIN_PROBABILITY = 1e-30  # This replaces 0 under the logarithm.


@algorithm(isolated="model", job="count", cost="O(k m)")
def der(
    graph: Graph,
    walk_len: Count = 3,
    threshold: NonNegative = 1e-5,
    iter_bound: Count = 50,
    *,
    k: GroupCount = 2,
    starts: Count | None = None,
    weight: Weight = "weight",
    seed: Seed = None,
    threads: Threads = None,
) -> NodeClustering:
    """Split the nodes into k groups whose short random walks visit the same places.

    Choose it to cut a graph into a small, known number of parts. A group can end up empty. Isolated
    nodes fit all groups equally well, and all join the same one.

    Parameters
    ----------
    walk_len
        The length of the walks, which is the paper's L. Sparse graphs need longer ones.
    threshold
        The search stops when a round adds no more than this to `quality`.
    iter_bound
        The maximum number of rounds.
    k
        The number of groups.
    starts
        The number of random partitions to start from. The best result is kept. The default is 16 // k,
        and at least 1.

    Returns
    -------
    NodeClustering
        A partition. `quality` is the paper's objective divided by the total strength: the mean
        log-probability of a walk's step under the distribution of its group. `converged` is false if
        the rounds ran out.

    Notes
    -----
    The nodes' distributions in [1]_ are never stored. A round takes O(starts · k · walk_len · m) time,
    and memory is O(starts · k · n).

    References
    ----------
    .. [1] Kozdoba and Mannor (2015). Community detection via measure space embedding. Advances in
       Neural Information Processing Systems 28.

    Examples
    --------
    >>> triangles = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (3, 5)]
    >>> der(triangles, seed=0).communities
    [[0, 1, 2], [3, 4, 5]]
    """
    n_nodes = graph.n_nodes
    starts = starts or count_default_starts(k, LANES)
    job = f"der with k={k:,} and starts={starts:,}"
    require_memory(16 * n_nodes * (k * starts + LANES), job, "lower them, or use async_fluid or leiden.")
    balanced = np.tile(np.arange(n_nodes, dtype=np.uint32)[:, None] % k, starts)
    labels = np.random.default_rng(seed).permuted(balanced, axis=0)
    local, positions = renumbered(graph)
    with Workers(threads) as workers:
        qualities, converged = reduce_entropy(local, labels, k, walk_len, threshold, iter_bound, workers)
    best = int(qualities.argmax())
    details = {"quality": float(qualities[best]), "objective": "mean log-chance", "converged": converged}
    found = NodeClustering.from_labels(graph, labels[positions, best], **details)
    found.method_parameters |= {"starts": starts}
    return found


def reduce_entropy(
    graph: Graph, labels: Ids, k: int, walk_len: int, threshold: float, max_rounds: int, workers: Workers
) -> tuple[Floats, bool]:
    """Improve `labels` in place, which have one column per start.

    Return the quality of each start, and whether the search converged.
    """
    csr, loops, strengths = scale_weights(graph)
    transitions = Matrix.of(csr, 2 * loops, 1 / np.where(strengths > 0, strengths, 1))
    stationary = strengths / (strengths.sum() or 1)
    values, sums, spare = (zero_columns(graph.n_nodes, k * labels.shape[1]) for _ in range(3))
    volumes = np.empty(values.shape[1])

    def sum_over_walks() -> None:
        """Set `sums` to (T + T² + ...) @ `values`, by Horner's rule."""
        multiply(transitions, values, sums, workers)
        for _ in range(walk_len - 1):
            multiply(transitions, np.add(values, sums, out=spare), sums, workers)
            checkpoint()

    # Walks are reversible. So a group's distribution at node j is stationary[j], times the share of walks
    # from j that visit the group, divided by the group's volume. The first factor is common to all groups.
    common = float(stationary @ np.log(np.where(stationary > 0, stationary, 1)))
    qualities = np.full(labels.shape[1], -np.inf)
    with Progress("Reducing entropy", max_rounds) as progress:
        for remaining in reversed(range(max_rounds)):
            values.fill(0)
            _mark_groups(labels, k, stationary, values, volumes)
            sum_over_walks()
            np.multiply(
                sums, (1 / (walk_len * np.maximum(volumes, _MIN_PROBABILITY))).astype(np.float32), out=values
            )
            np.log(np.maximum(values, _MIN_PROBABILITY, out=values), out=values)
            sum_over_walks()
            before, qualities = qualities, np.zeros_like(qualities)
            _assign_groups(sums, k, stationary, labels, qualities)
            qualities = qualities / walk_len + common
            progress.advance()
            if is_decided(qualities, qualities - before, threshold, max(remaining, 1)):
                return qualities, True
    return qualities, False


@tight_kernel
def _mark_groups(labels: Ids, k: int, stationary: Floats, indicators: Floats32, volumes: Floats) -> None:
    """Set the indicator of each node's group in each start, and sum the groups' volumes."""
    for column in range(volumes.size):
        volumes[column] = 0
    for node in range(len(labels)):
        for start in range(labels.shape[1]):
            own = np.uint64(start * k + labels[node, start])
            indicators[node, own] = 1
            volumes[own] += stationary[node]


@tight_kernel
def _assign_groups(scores: Floats32, k: int, stationary: Floats, labels: Ids, qualities: Floats) -> None:
    """Give each node its best group in each start, and add its weighted score to the start's quality."""
    for node in range(len(labels)):
        for start in range(labels.shape[1]):
            first = np.uint64(start * k)
            best, top = np.uint64(0), scores[node, first]
            for group in range(np.uint64(1), np.uint64(k)):
                score = scores[node, first + group]
                best, top = np.uint64(group) if score > top else best, max(top, score)
            labels[node, start] = best
            qualities[start] += stationary[node] * top
