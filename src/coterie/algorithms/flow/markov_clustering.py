"""Markov clustering (MCL): flow that is expanded and inflated until it settles on attractors."""

from typing import Annotated

import numpy as np
from annotated_types import Ge, Gt, Le

from coterie.algorithms.flow.markov_round import TOLERANCE, ColumnScratch, RoundOptions, run_round
from coterie.core.arrays import Floats, Ids, Ints
from coterie.graphs.csr import Csr, arc_range, arc_weight, weight_unit
from coterie.graphs.graph import Graph, Weight
from coterie.kernels.structure.components import components
from coterie.kernels.structure.locality import renumbered
from coterie.kernels.structure.twins import first_twins
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Count, Fraction, Threads
from coterie.results.clustering import NodeClustering
from coterie.runtime.jit import tight_kernel
from coterie.runtime.workers import Workers


@algorithm(scale_free=False, cost="O(Σ degree²)")
def markov_clustering(
    graph: Graph,
    expansion: Annotated[int, Ge(2), Le(100)] = 2,
    inflation: Annotated[float, Gt(1), Le(1000)] = 2,
    loop_value: Annotated[float, Ge(0), Le(1e150)] | None = 1,
    iterations: Count = 100,
    pruning_threshold: Fraction = 0.001,
    pruning_frequency: Count = 1,
    convergence_check_frequency: Count = 1,
    *,
    weight: Weight = "weight",
    threads: Threads = None,
) -> NodeClustering:
    """Find clusters as the basins in which a repeatedly sharpened random walk collects.

    Each round raises the walk's matrix to a power (expansion), and then each entry (inflation). Choose it
    for many small, tight groups, such as protein families and complexes.

    Parameters
    ----------
    expansion
        The power of the matrix in each round, which is the number of steps of the walk.
    inflation
        The power of each entry in each round. Larger values give smaller clusters; 1.2 to 6 is usual.
    loop_value
        The weight of the self-loop at every node, in the unit of the edges' weights. It replaces the
        graph's own loops. None uses each node's heaviest edge, so that the unit does not matter.
    iterations
        The maximum number of rounds.
    pruning_threshold
        Shares of a node's flow below this value are dropped. Its largest share is always kept.
    pruning_frequency
        Prune once in this many rounds.
    convergence_check_frequency
        Test whether the flow has settled once in this many rounds.

    Returns
    -------
    NodeClustering
        A partition. A node that is drawn equally to two clusters joins that of the first attractor.
        `converged` is false if the rounds ran out.

    Notes
    -----
    With z entries per node, a round of the method [1]_ [2]_ takes O(n z²) time and O(n z) memory. Each
    column is pruned before it is stored, which keeps z under 1 / `pruning_threshold`. The first round takes
    O(Σ k²) time for degrees k. Nodes with the same neighbors and weights are computed only once.

    References
    ----------
    .. [1] van Dongen (2000). Graph clustering by flow simulation. PhD thesis, University of Utrecht.
    .. [2] Enright, van Dongen and Ouzounis (2002). An efficient algorithm for large-scale detection of
       protein families. Nucleic Acids Research 30, 1575-1584. doi:10.1093/nar/30.7.1575

    Examples
    --------
    >>> triangles = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (3, 5)]
    >>> markov_clustering(triangles).communities
    [[0, 1, 2], [3, 4, 5]]
    """
    local, positions = renumbered(graph)
    flow, twins, converged = _build_transition_matrix(local.csr, loop_value), first_twins(local.csr), False
    with Workers(threads, "Simulating flow") as workers:
        scratches = workers.scratch(lambda: ColumnScratch.empty(graph.n_nodes))
        for round_number in range(1, iterations + 1):
            threshold = pruning_threshold if round_number % pruning_frequency == 0 else 0
            options = RoundOptions(expansion, float(inflation), float(threshold), twins)
            flow, change = run_round(flow, options, scratches, workers)
            workers.advance()
            converged = change <= TOLERANCE
            if converged and round_number % convergence_check_frequency == 0:
                break
    attractors = np.empty(graph.n_nodes, np.uint32)
    _find_attractors(flow, np.argsort(positions), attractors)
    labels = components(Csr.of(np.arange(graph.n_nodes + 1), attractors))
    found = NodeClustering.from_labels(graph, labels, converged=converged)
    if not converged:
        found.notes.append("The flow had not settled when the rounds ran out; raise iterations.")
    if loop_value and graph.csr.neighbors.size and loop_value > 2 * weight_unit(graph.csr):
        found.notes.append("The loops outweigh every edge, which keeps nodes apart; try loop_value=None.")
    return found


def _build_transition_matrix(csr: Csr, loop_value: float | None) -> Csr:
    """Return the column-stochastic matrix of the walk. Each row of the `Csr` holds one column."""
    indptr = csr.indptr + np.arange(csr.n_nodes + 1, dtype=np.uint64)
    rows, values = np.empty(indptr[-1], np.uint32), np.empty(indptr[-1])
    _add_loops(csr, float(loop_value or 0), loop_value is None, rows, values)
    return Csr.of(indptr, rows, values)


@tight_kernel
def _add_loops(csr: Csr, loop_value: float, use_heaviest: bool, rows: Ids, values: Floats) -> None:
    """Copy each node's arcs, append its loop, and scale them to sum to 1."""
    entry = 0
    for node in range(csr.indptr.size - 1):
        first, total, loop = entry, 0.0, loop_value
        for arc in range(*arc_range(csr, node)):
            rows[entry], values[entry] = csr.neighbors[arc], arc_weight(csr, arc)
            total += values[entry]
            loop = max(loop, values[entry]) if use_heaviest else loop
            entry += 1
        rows[entry], values[entry] = node, loop if total else 1.0
        total += values[entry]
        entry += 1
        for each in range(first, entry):
            values[each] /= total


@tight_kernel
def _find_attractors(flow: Csr, nodes: Ints, attractors: Ids) -> None:
    """Point each node to the first of the nodes that draw most of its flow.

    Once the flow has settled, a column's nonzero entries are equal. `nodes` has each column's number in
    the original graph.
    """
    for column in range(attractors.size):
        largest, first = 0.0, attractors.size
        for entry in range(*arc_range(flow, column)):
            largest = max(largest, flow.weights[entry])
        for entry in range(*arc_range(flow, column)):
            if flow.weights[entry] >= 0.9 * largest:
                first = min(first, nodes[flow.neighbors[entry]])
        attractors[nodes[column]] = first
