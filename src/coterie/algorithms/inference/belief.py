"""Belief propagation on modularity, at the temperature where only real structure survives."""

import math
from typing import Annotated, NamedTuple

import numpy as np
from annotated_types import Ge, Le

from coterie.core.arrays import Floats, Floats32, Ids, Offsets
from coterie.graphs.csr import Csr, arc_range
from coterie.graphs.graph import Graph
from coterie.graphs.groups import overlay_labels
from coterie.kernels.structure.components import components
from coterie.optimiser.modularity import modularity_of
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Count, NonNegative, Positive, Seed
from coterie.results.clustering import NodeClustering
from coterie.runtime.intrinsics import prefetch
from coterie.runtime.jit import tight_kernel
from coterie.runtime.machine import require_memory
from coterie.runtime.progress import Progress, checkpoint
from coterie.runtime.work import split_into_calls

_PERTURBATION = 0.2
_MAX_RUNS = 2**12  # A large graph is shuffled in runs of consecutive nodes, so that rows are read in order.
_PREFETCH_DISTANCE = np.uint64(24)
_UNIFORM = 0.01  # Marginals count as uniform if the largest exceeds 1 / q by less than this on average.
_LEAST_EXPONENT = -60.0  # This keeps every message a normal single-precision number.


@algorithm(job="model", cost="O(q m) per sweep", recovers="groups")
def belief(
    graph: Graph,
    max_it: Count = 100,
    eps: Positive = 1e-4,
    reruns_if_not_conv: Annotated[int, Ge(0), Le(1000)] = 5,
    threshold: NonNegative = 0.005,
    q_max: Annotated[int, Ge(2), Le(1000)] = 7,
    *,
    seed: Seed = None,
) -> NodeClustering:
    """Find a few groups on which many partitions of high modularity agree, or none if there are none.

    The number of groups q rises from 2 for as long as the beliefs converge and modularity gains. Unlike a
    search for the single highest modularity, it leaves a random graph whole.

    Parameters
    ----------
    graph
        An undirected graph. Repeated edges count once, in `quality` too.
    max_it
        The most sweeps over the nodes in one run.
    eps
        A run has converged when no message changes by this much in a sweep.
    reruns_if_not_conv
        How many further runs to try for one q, if the first does not converge.
    threshold
        The least gain in modularity for which a larger q is accepted.
    q_max
        The largest q to try. `notes` says if it was accepted, as the graph may then have more groups.

    Returns
    -------
    NodeClustering
        A partition in which each node is in its most probable group; `quality` is its modularity, and
        `confidence` has that probability for each node. A group is split along the graph's components, so an
        isolated node is alone, and a component with uniform beliefs stays whole.

    Notes
    -----
    The method of [1]_ uses the inverse temperature ln(1 + q / (√c - 1)) for the mean degree c. A sweep takes
    O(q m) time and memory, and passes over nodes whose incoming messages have not changed.

    References
    ----------
    .. [1] Zhang and Moore (2014). Scalable detection of statistically significant communities and
       hierarchies, using message passing for modularity. Proceedings of the National Academy of
       Sciences 111, 18144-18149. doi:10.1073/pnas.1409770111

    Examples
    --------
    >>> import networkx as nx
    >>> belief(nx.barbell_graph(5, 0), seed=0).communities
    [[0, 1, 2, 3, 4], [5, 6, 7, 8, 9]]
    """
    csr, has_loop = graph.csr.unweighted(), graph.loops > 0
    degrees = csr.degrees() + 2.0 * has_loop
    is_linked = csr.degrees() > 0
    mean_degree = csr.neighbors.size / max(int(is_linked.sum()), 1)
    labels, confidence, best, best_q = np.zeros(graph.n_nodes, np.int64), np.ones(graph.n_nodes), 0.0, 1
    rng, reverse, notes = np.random.default_rng(seed), _find_reverse_arcs(csr), []
    for q in range(2, min(q_max, int(is_linked.sum())) + 1 if mean_degree > 1 else 0):
        beta = math.log(1 + q / (math.sqrt(mean_degree) - 1))
        runs = (
            _propagate(csr, reverse, degrees, q, beta, max_it, eps, rng)
            for _ in range(1 + reruns_if_not_conv)
        )
        marginals = next((each for each in runs if each is not None), None)
        if marginals is None and q == 2:
            notes.append("No run converged, so no groups were found; a higher max_it may find faint ones.")
        if marginals is None or (marginals[is_linked].max(axis=1) - 1 / q).mean() < _UNIFORM:
            break
        groups = marginals.argmax(axis=1)
        modularity = modularity_of(csr, degrees, groups)
        if modularity - best <= threshold:
            break
        labels, confidence, best, best_q = groups, marginals.max(axis=1), modularity, q
    if best_q == q_max:
        notes.append(f"Modularity still rose at q_max={q_max}, so there may be more groups; raise it.")
    pieces = components(csr)
    is_divided = is_linked & (np.bincount(pieces, confidence - 1 / best_q - _UNIFORM)[pieces] > 0)
    labels = overlay_labels(pieces, labels * is_divided).pieces
    quality = modularity_of(csr, degrees, labels)
    found = NodeClustering.from_labels(
        graph, labels, quality=quality, confidence=np.where(is_divided, confidence, 1)
    )
    found.notes += notes
    return found


def _find_reverse_arcs(csr: Csr) -> Offsets:
    numbered = Csr.of(csr.indptr, csr.neighbors, np.arange(csr.neighbors.size))
    return numbered.transposed().weights.astype(np.uint64)


class _Beliefs(NamedTuple):
    """`incoming` has one row per arc, with the message that comes back along it.

    `totals` is the expected volume of each group. `disturbances` sums the changes that each node has received
    since its last update.
    """

    incoming: Floats32
    marginals: Floats
    totals: Floats
    disturbances: Floats32


def _propagate(
    csr: Csr,
    reverse: Offsets,
    degrees: Floats,
    q: int,
    beta: float,
    max_sweeps: int,
    eps: float,
    rng: np.random.Generator,
) -> Floats | None:
    """Return the marginals, or None if the messages do not converge."""
    require_memory(4 * q * (csr.neighbors.size + 4 * csr.n_nodes), f"belief with {q} groups", "lower q_max.")
    marginals = 1 + _PERTURBATION * rng.random((csr.n_nodes, q))
    marginals /= marginals.sum(axis=1, keepdims=True)
    incoming = marginals.astype(np.float32).take(csr.neighbors, axis=0)
    beliefs = _Beliefs(incoming, marginals, degrees @ marginals, np.zeros(csr.n_nodes, np.float32))
    constants, scratch = (beta / degrees.sum(), math.expm1(beta)), np.empty((2, q))
    run, is_full = np.arange(1 + csr.n_nodes // _MAX_RUNS), True
    with Progress(f"Passing messages for {q} groups") as progress:
        for sweep in range(max_sweeps):
            order = rng.permutation(np.arange(0, csr.n_nodes, run.size))[:, np.newaxis] + run
            order = order[order < csr.n_nodes].astype(np.uint32)
            is_full |= sweep == max_sweeps - 1
            nodes = order if is_full else order[beliefs.disturbances[order] >= eps / 2]
            change = 0.0
            for first, end in split_into_calls(nodes.size, cost=q * csr.neighbors.size / csr.n_nodes):
                change = max(
                    change, _update(csr, reverse, degrees, *constants, nodes[first:end], beliefs, scratch)
                )
                checkpoint()
            if change < eps and is_full:
                return marginals
            is_full = change < eps
            progress.advance()
    return None


@tight_kernel
def _update(
    csr: Csr,
    reverse: Offsets,
    degrees: Floats,
    field: float,
    coupling: float,
    nodes: Ids,
    beliefs: _Beliefs,
    scratch: Floats,
) -> float:
    """Update the marginals and the outgoing messages of some nodes, and return the largest change."""
    incoming, marginals, totals, disturbances = beliefs
    shares, message, q, largest_change = scratch[0], scratch[1], totals.size, 0.0
    # So many factors can be multiplied without overflow. Each batch is then added in logarithms.
    batch = np.uint64(1 + 500 / math.log1p(coupling))
    last_arc = np.uint64(reverse.size - 1)
    for node in nodes:
        start, stop = arc_range(csr, node)
        for arc in range(start, stop):
            prefetch(incoming, reverse[min(arc + _PREFETCH_DISTANCE, last_arc)] * np.uint64(q))
        top = -np.inf
        for group in range(q):
            exponent, first = -field * degrees[node] * totals[group], start
            while first < stop:
                product, end = 1.0, min(first + batch, stop)
                for arc in range(first, end):
                    product *= 1 + coupling * incoming[arc, group]
                exponent, first = exponent + math.log(product), end
            shares[group], top = exponent, max(top, exponent)
        norm = 0.0
        for group in range(q):
            shares[group] = math.exp(max(shares[group] - top, _LEAST_EXPONENT))
            norm += shares[group]
        for group in range(q):
            totals[group] += degrees[node] * (shares[group] / norm - marginals[node, group])
            marginals[node, group] = shares[group] / norm
        disturbances[node] = 0
        for arc in range(start, stop):
            norm = change = 0.0
            for group in range(q):
                message[group] = shares[group] / (1 + coupling * incoming[arc, group])
                norm += message[group]
            back, reciprocal = reverse[arc], 1 / norm
            for group in range(q):
                change = max(change, abs(message[group] * reciprocal - incoming[back, group]))
                incoming[back, group] = message[group] * reciprocal
            disturbances[csr.neighbors[arc]] += change
            largest_change = max(largest_change, change)
    return largest_change
