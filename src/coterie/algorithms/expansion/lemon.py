"""LEMON: the community of some known members, as a sparse vector in a local spectral subspace."""

from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le

from coterie.algorithms.expansion.queries import locate_seeds, one_community
from coterie.algorithms.expansion.scratch import borrow, make_flags, make_zeros
from coterie.core.arrays import Array, Floats, Ids
from coterie.graphs.csr import Csr
from coterie.graphs.graph import Graph, Weight
from coterie.graphs.groups import Groups
from coterie.kernels.structure.subgraphs import induce_subgraph
from coterie.kernels.walks.sweep_cut import find_best_cut, rank_nodes, sweep
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Count
from coterie.registry.roles import SeedNodes
from coterie.results.clustering import NodeClustering
from coterie.runtime.progress import Progress

_SAMPLE_PER_MEMBER = 10
_LEAST_SAMPLE = 500
_SAMPLING_STEPS = 3
_ROUND_OFF = 1e-9


@algorithm(kind="local", isolated="uncovered", try_first=True, cost="local")
def lemon(
    graph: Graph,
    seeds: SeedNodes,
    min_com_size: Count = 20,
    max_com_size: Count = 50,
    expand_step: Count = 6,
    subspace_dim: Annotated[int, Ge(1), Le(100)] = 3,
    walk_steps: Annotated[int, Ge(0), Le(1000)] = 3,
    biased: bool = False,
    *,
    weight: Weight = "weight",
) -> NodeClustering:
    """Find the one community that some known members belong to, from the local spectrum.

    Choose it if you know about three members and the rough size of their community.

    Parameters
    ----------
    graph
        An undirected graph. Self-loops count only in its total volume.
    seeds
        The labels of the known members.
    min_com_size, max_com_size
        The range of sizes in which to look for the least conductance.
    expand_step
        How many of the best ranked nodes join the seeds in each round.
    subspace_dim
        The dimension of the subspace: how many successive steps of the walk span it.
    walk_steps
        By how many steps of the walk the subspace is advanced.
    biased
        Whether the walk starts at the seeds in proportion to their degree, rather than evenly.

    Returns
    -------
    NodeClustering
        One community, which holds the seeds, and its `conductance` in the whole graph.

    Notes
    -----
    A short random walk samples ten times `max_com_size` nodes, and at least 500. On that sample, a few steps
    of a walk from the seeds span a subspace. A linear program finds the sparsest non-negative vector in it
    that covers the seeds. The nodes are ranked by that vector, and a sweep cut gives the community. Rounds
    with more seeds follow until the conductance rises [1]_.

    A round takes O(volume of the sample) time and one small linear program, whatever the size of the
    graph.

    References
    ----------
    .. [1] Li, He, Bindel and Hopcroft (2015). Uncovering the small community structure in large networks: a
       local spectral approach. Proceedings of the 24th International Conference on World Wide Web (WWW),
       658-668. doi:10.1145/2736277.2741676

    Examples
    --------
    >>> import networkx as nx
    >>> lemon(nx.ring_of_cliques(9, 8), [10, 11, 12], 5, 10).communities
    [[8, 9, 10, 11, 12, 13, 14, 15]]
    """
    csr, given = graph.csr, locate_seeds(graph, seeds, min_com_size, max_com_size, "com_size")
    sample = _sample_nodes(csr, given, max(_SAMPLE_PER_MEMBER * max_com_size, _LEAST_SAMPLE), max_com_size)
    with borrow(graph, make_zeros) as positions:
        matrix, degrees = _normalize_adjacency(induce_subgraph(csr, sample, positions))
    total_volume = 2 * graph.total_weight
    others, smallest = ~np.isin(sample, given), min(max(min_com_size, given.size), sample.size)
    current, members, conductance = given, given, np.inf
    with Progress("Expanding the seeds") as progress, borrow(graph, make_flags) as is_inside:
        while current.size <= max_com_size:
            is_seed = np.isin(sample, current)
            start = np.where(is_seed, degrees if biased else 1.0, 0.0)
            scores = _find_sparsest_vector(matrix, start, subspace_dim, walk_steps)
            order = np.append(given, rank_nodes(sample[others], scores[others]))
            conductances = sweep(csr, order[:max_com_size], total_volume, is_inside)[smallest - 1 :]
            last = find_best_cut(conductances)
            if conductances[last] > conductance * (1 + _ROUND_OFF):
                break
            if conductances[last] < conductance * (1 - _ROUND_OFF):
                members, conductance = order[: smallest + last], float(conductances[last])
            if current.size == sample.size:
                break
            current = order[: current.size + expand_step]
            progress.advance()
    return one_community(graph, members, min_com_size, "com_size", conductance=conductance)


def _sample_nodes(csr: Csr, seeds: Ids, size: int, least_size: int) -> Ids:
    """Return the nodes at which a short lazy walk from the seeds most likely ends, in ascending order."""
    rows = Groups(csr.indptr.view(np.int64), csr.neighbors)
    nodes, mass, n_steps, grew = seeds, np.ones(seeds.size), 0, True
    while grew and (n_steps < _SAMPLING_STEPS or nodes.size < 2 * least_size):
        arcs = rows.entries_of(nodes)
        sources = np.repeat(np.arange(nodes.size), rows.starts[nodes + 1] - rows.starts[nodes])
        weights = csr.weights[arcs] if csr.weights.size else np.ones(arcs.size)
        moved = mass[sources] * (weights / np.bincount(sources, weights)[sources])
        reached, where = np.unique(np.append(nodes, csr.neighbors[arcs]), return_inverse=True)
        mass = np.bincount(where, np.append(mass, moved)) / 2
        kept = np.sort(
            rank_nodes(np.arange(reached.size), np.where(np.isin(reached, seeds), np.inf, mass))[:size]
        )
        nodes, mass, n_steps, grew = reached[kept], mass[kept], n_steps + 1, reached.size > nodes.size
    return nodes


def _normalize_adjacency(subgraph: Csr) -> tuple[Any, Floats]:
    """Return D^-½ (A + I) D^-½, and D. The loops of I weigh as much as a mean edge."""
    import scipy.sparse

    weights, diagonal = subgraph.arc_weights(), np.arange(subgraph.n_nodes)
    # The weights are rounded, so that their unit cannot decide a tie.
    rounded = (weights / (weights.mean() if weights.size else 1)).astype(np.float32)
    weights = np.append(rounded, np.ones(subgraph.n_nodes))
    rows: Array = np.append(subgraph.arc_sources(), diagonal)
    columns: Array = np.append(subgraph.neighbors, diagonal)
    degrees: Array = np.bincount(rows, weights)
    entries = weights / np.sqrt(degrees[rows] * degrees[columns])
    return scipy.sparse.csr_array((entries, (rows, columns))), degrees


def _span_local_spectrum(matrix: Any, start: Floats, n_dimensions: int, n_steps: int) -> Floats:
    """Return an orthonormal basis of the span of successive steps from `start`, advanced by `n_steps`."""
    steps = [start / start.sum()]
    while len(steps) < n_dimensions:
        steps.append(matrix @ steps[-1])
    basis = _orthonormalize(np.column_stack(steps))
    for _ in range(n_steps):
        basis = _orthonormalize(matrix @ basis)
    return basis


def _orthonormalize(vectors: Floats) -> Floats:
    """Return an orthonormal basis, without the dimensions that hold only round-off, as within a clique."""
    basis, lengths, _ = np.linalg.svd(vectors, full_matrices=False)
    return basis[:, lengths > _ROUND_OFF * lengths[0]]


def _find_sparsest_vector(matrix: Any, start: Floats, n_dimensions: int, n_steps: int) -> Floats:
    """Minimize the sum of y in the local spectrum, subject to y >= 0 and a sum of 1 or more over the seeds.

    If the steps are so alike that round-off defeats the solver, fewer dimensions are used. With only one
    dimension, there is nothing to solve.
    """
    from scipy.optimize import linprog

    for n_used in range(n_dimensions, 1, -1):
        basis = _span_local_spectrum(matrix, start, n_used, n_steps)
        # The dual has one row per dimension instead of one per node. Its multipliers are y's coordinates.
        columns = np.column_stack((basis.T, basis[start > 0].sum(axis=0)))
        costs, sums = np.append(np.zeros(start.size), -1.0), basis.sum(axis=0)
        solved = linprog(costs, A_eq=columns, b_eq=sums, method="highs-ds", options={"presolve": False})
        if solved.success:
            return np.round(basis @ -solved.eqlin.marginals, 12)
    return np.abs(_span_local_spectrum(matrix, start, 1, n_steps)[:, 0])
