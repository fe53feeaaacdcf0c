"""Leiden on significance."""

from dataclasses import replace

from coterie.graphs.graph import Graph
from coterie.optimiser.engine.options import SearchOptions
from coterie.optimiser.objectives.divergence import Significance, masses_of
from coterie.optimiser.problem import Problem
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Seed, Threads
from coterie.registry.roles import InitialPartition, Iterations, NodeSizes
from coterie.results.clustering import NodeClustering


@algorithm(directed=True, cost="O(m)")
def significance_communities(
    graph: Graph,
    initial_membership: InitialPartition = None,
    node_sizes: NodeSizes = None,
    seed: Seed = None,
    *,
    n_iterations: Iterations = 2,
    threads: Threads = None,
) -> NodeClustering:
    """Find the small, dense communities that a random graph is least likely to hold.

    Returns
    -------
    NodeClustering
        A partition; `quality` is its significance in nats.

    Notes
    -----
    Leiden optimises it, in O(m) time per level. Significance [1]_ needs no resolution, and favours many small
    groups. A community sparser than the graph counts against it. Loops and repeats of an edge are ignored.

    References
    ----------
    .. [1] Traag, Krings and Van Dooren (2013). Significant scales in community structure. Scientific
       Reports 3, 2930.

    Examples
    --------
    >>> triangles = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (3, 5)]
    >>> significance_communities(triangles, seed=0).communities
    [[0, 1, 2], [3, 4, 5]]
    """
    problem = Problem(replace(graph, multigraph=False) if graph.weighted else graph)
    masses = masses_of(problem.sizes(node_sizes))
    density = problem.weight_between_nodes / max(problem.n_pairs(float(masses.sum())), 1)
    objective = Significance(masses, masses, density, 2.0 if graph.directed else 1.0)
    options = SearchOptions(n_iterations, seed, threads, thorough=True)
    found = problem.solve(objective, "significance", initial_membership, options)
    found.details["quality"] = problem.value(objective, found.labels)
    return found
