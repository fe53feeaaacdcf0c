"""Leiden on surprise."""

import numpy as np

from coterie.graphs.graph import Graph, Weight
from coterie.optimiser.engine.options import SearchOptions
from coterie.optimiser.objectives.divergence import Surprise, masses_of
from coterie.optimiser.problem import Problem
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Seed, Threads
from coterie.registry.roles import InitialPartition, Iterations, NodeSizes
from coterie.results.clustering import NodeClustering


@algorithm(directed=True, cost="O(m)")
def surprise_communities(
    graph: Graph,
    initial_membership: InitialPartition = None,
    weight: Weight = "weight",
    node_sizes: NodeSizes = None,
    seed: Seed = None,
    *,
    n_iterations: Iterations = 2,
    threads: Threads = None,
) -> NodeClustering:
    """Find communities that hold far more of the edges than of the pairs of nodes.

    Returns
    -------
    NodeClustering
        A partition; `quality` is its asymptotic surprise in nats.

    Notes
    -----
    Leiden optimises it, in O(m) time per level. Surprise [1]_ needs no resolution, and finds smaller groups
    than modularity. Loops are ignored, and opposite arcs both count.

    References
    ----------
    .. [1] Traag, Aldecoa and Delvenne (2015). Detecting communities using asymptotical surprise. Physical
       Review E 92, 022816.

    Examples
    --------
    >>> triangles = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (3, 5)]
    >>> surprise_communities(triangles, seed=0).communities
    [[0, 1, 2], [3, 4, 5]]
    """
    problem = Problem(graph)
    masses = masses_of(problem.sizes(node_sizes))
    size = float(masses.sum())
    objective = Surprise(
        masses, masses, np.zeros(2), size * (size - 1) / 2, problem.weight_between_nodes / problem.unit
    )
    options = SearchOptions(n_iterations, seed, threads, thorough=True)
    found = problem.solve(objective, "surprise", initial_membership, options)
    found.details["quality"] = problem.value(objective, found.labels) * problem.unit
    return found
