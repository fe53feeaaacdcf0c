"""Potts models in which every pair of nodes costs the same."""

from functools import partial

import numpy as np

from coterie.core.arrays import Floats
from coterie.graphs.graph import Graph, Weight
from coterie.optimiser.constraints.demands import NO_DEMANDS, Demands
from coterie.optimiser.engine.options import SearchOptions
from coterie.optimiser.objectives.potts import Potts
from coterie.optimiser.problem import Problem
from coterie.registry.methods import algorithm
from coterie.registry.parameters import NonNegative, Resolution, Seed, Threads
from coterie.registry.roles import (
    ExactCount,
    FixedNodes,
    InitialPartition,
    Iterations,
    MaxSize,
    MinSize,
    NodeSizes,
)
from coterie.results.clustering import NodeClustering
from coterie.results.coerce import ClusteringLike


@algorithm(directed=True, signed=True, cost="O(m)")
def cpm(
    graph: Graph,
    initial_membership: InitialPartition = None,
    weight: Weight = "weight",
    node_sizes: NodeSizes = None,
    resolution: NonNegative | None = None,
    seed: Seed = None,
    *,
    n_iterations: Iterations = 2,
    n_communities: ExactCount | None = None,
    min_size: MinSize | None = None,
    max_size: MaxSize | None = None,
    fixed: FixedNodes = None,
    threads: Threads = None,
) -> NodeClustering:
    """Find communities denser than a threshold, however large the graph around them.

    Parameters
    ----------
    resolution
        The least weight per pair of nodes inside a community; by default, that of the whole graph.

    Returns
    -------
    NodeClustering
        A partition; `quality` is the weight inside communities, less `resolution` for each pair.

    Notes
    -----
    Leiden optimises it, in O(m) time per level. The constant Potts model [1]_ has no resolution limit, so
    choose it for small groups in a large graph. Negative weights push nodes apart.

    References
    ----------
    .. [1] Traag, Van Dooren and Nesterov (2011). Narrow scope for resolution-limit-free community
       detection. Physical Review E 84, 016114.

    Examples
    --------
    >>> triangles = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (3, 5)]
    >>> cpm(triangles, seed=0).communities
    [[0, 1, 2], [3, 4, 5]]
    """
    problem = Problem(graph)
    sizes = problem.sizes(node_sizes)
    threshold = _density(problem, sizes) if resolution is None else resolution
    options = SearchOptions(n_iterations, seed, threads, thorough=True)
    demands = Demands(n_communities, min_size, max_size, fixed)
    objective_at = partial(_objective, problem, sizes)
    threshold = problem.fit_resolution(objective_at, threshold, initial_membership, options, demands)
    found = _raise_above(problem, threshold, sizes, initial_membership, options, demands)
    found.method_parameters |= {"resolution": threshold}
    return found


@algorithm(directed=True, cost="O(m)")
def rber_pots(
    graph: Graph,
    initial_membership: InitialPartition = None,
    weight: Weight = "weight",
    node_sizes: NodeSizes = None,
    resolution: Resolution = 1.0,
    seed: Seed = None,
    *,
    n_iterations: Iterations = 2,
    threads: Threads = None,
) -> NodeClustering:
    """Optimise the Potts model whose null model is an Erdős–Rényi graph.

    Parameters
    ----------
    resolution
        How many times denser than the whole graph a community must be.

    Notes
    -----
    Leiden optimises it, in O(m) time per level. The model [1]_ is that of `cpm`, with the threshold relative
    to the graph's density. Choose it where degrees are even, or hubs should get no allowance.

    References
    ----------
    .. [1] Reichardt and Bornholdt (2006). Statistical mechanics of community detection. Physical Review E
       74, 016110.

    Examples
    --------
    >>> triangles = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (3, 5)]
    >>> rber_pots(triangles, seed=0).communities
    [[0, 1, 2], [3, 4, 5]]
    """
    problem = Problem(graph)
    sizes = problem.sizes(node_sizes)
    threshold = resolution * _density(problem, sizes)
    options = SearchOptions(n_iterations, seed, threads, thorough=True)
    return _raise_above(problem, threshold, sizes, initial_membership, options)


def _density(problem: Problem, sizes: Floats) -> float:
    """Return the weight per pair of nodes; 0 if negative weights prevail."""
    n_pairs = problem.n_pairs(float(sizes.sum()))
    return max(problem.weight_between_nodes, 0) / n_pairs if n_pairs > 0 else 0.0


def _objective(problem: Problem, sizes: Floats, threshold: float) -> Potts:
    pair_cost = threshold * (2 if problem.graph.directed else 1)
    return Potts(sizes, sizes, min(pair_cost / problem.unit, 1e100))


def _raise_above(
    problem: Problem,
    threshold: float,
    sizes: Floats,
    start: ClusteringLike,
    options: SearchOptions,
    demands: Demands = NO_DEMANDS,
) -> NodeClustering:
    objective = _objective(problem, sizes, threshold)
    found = problem.solve(objective, "constant Potts model", start, options, demands)
    # The objective's own value pairs each node with itself too, which would drown the rest in rounding.
    totals = np.bincount(found.labels, sizes)
    inside = problem.inner(found.labels).sum()
    found.details["quality"] = float(
        inside + problem.graph.loops.sum() - threshold * problem.n_pairs(totals).sum()
    )
    return found
