"""Leiden on networks with friendly and hostile ties."""

import numpy as np

from coterie.core.arrays import Array
from coterie.graphs.graph import Graph, Weight
from coterie.kernels.structure.signs import strengths_by_sign
from coterie.optimiser.engine.options import SearchOptions
from coterie.optimiser.objectives.layered import LayeredPotts
from coterie.optimiser.problem import Problem
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Resolution, Seed, Threads
from coterie.registry.roles import InitialPartition, Iterations
from coterie.results.clustering import NodeClustering


@algorithm(directed=True, signed=True, job="signs", cost="O(m)")
def signed_leiden(
    graph: Graph,
    *,
    weight: Weight = "weight",
    resolution: Resolution = 1.0,
    negative_resolution: Resolution = 1.0,
    initial_membership: InitialPartition = None,
    n_iterations: Iterations = 2,
    seed: Seed = None,
    threads: Threads = None,
) -> NodeClustering:
    """Find factions, with positive ties inside them and negative ties between them.

    Parameters
    ----------
    resolution
        Multiplies the positive weight that is expected by chance; larger gives smaller communities.
    negative_resolution
        Multiplies the negative weight that is expected; larger gives larger communities. With both
        at 0, the method lowers `frustration`.

    Returns
    -------
    NodeClustering
        A partition; `quality` is its `signed_modularity` at these resolutions.

    Notes
    -----
    Leiden optimises it, in O(m) time and memory per level. Each sign has its own configuration model [1]_,
    and without negative weights the objective is modularity. Ties of either sign connect each community: a
    shared enemy alone does not join two groups.

    References
    ----------
    .. [1] Traag and Bruggeman (2009). Community detection in networks with positive and negative links.
       Physical Review E 80, 036115.

    Examples
    --------
    >>> signed_leiden([("a", "b", 1), ("c", "d", 1), ("a", "c", -1), ("b", "d", -1)], seed=0).communities
    [['a', 'b'], ['c', 'd']]
    """
    problem = Problem(graph)
    options = SearchOptions(n_iterations, seed, threads)
    objective = signed_objective(problem, resolution, negative_resolution)
    found = problem.solve(objective, "signed modularity", initial_membership, options)
    found.details["quality"] = signed_quality(problem, objective, found.labels)
    return found


def signed_objective(problem: Problem, resolution: float, negative_resolution: float) -> LayeredPotts:
    """Return signed modularity times the total absolute weight, less the weight of the loops."""
    masses = strengths_by_sign(problem.graph) / problem.unit
    totals = masses.sum(axis=0)
    resolutions = np.tile([resolution, -negative_resolution], totals.size // 2)
    partners = np.roll(np.arange(totals.size, dtype=np.uint32), 2)
    return LayeredPotts(masses, masses, partners, resolutions / np.where(totals > 0, totals, 1))


def signed_quality(problem: Problem, objective: LayeredPotts, labels: Array) -> float:
    """Return the signed modularity of some labels, given the result of `signed_objective`."""
    value = problem.value(objective, labels) + problem.graph.loops.sum() / problem.unit
    return float(value / (objective.masses.sum() / 2 or 1))
