"""Leiden on networks with two kinds of node."""

import numpy as np

from coterie.core.arrays import Floats, Ids, frozen
from coterie.graphs.graph import Graph, Weight
from coterie.optimiser.engine.options import SearchOptions
from coterie.optimiser.engine.search import optimise
from coterie.optimiser.objectives.layered import LayeredPotts
from coterie.optimiser.objectives.potts import CrossedPotts
from coterie.optimiser.problem import Problem
from coterie.registry.inputs import SIDE
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Resolution, Seed, Threads
from coterie.registry.roles import Iterations
from coterie.results.bipartite import BiNodeClustering

# Searching with costs this much lower settles ties for joining, so that a star is one community.
_TIES_JOIN = 1 - 1e-5


@algorithm(takes="sides", try_first=True, cost="O(m)")
def bipartite_leiden(
    graph: Graph,
    *,
    weight: Weight = "weight",
    resolution: Resolution = 1.0,
    n_iterations: Iterations = 2,
    seed: Seed = None,
    threads: Threads = None,
) -> BiNodeClustering:
    """Find communities that hold both kinds of node, such as users with the items they choose.

    Parameters
    ----------
    graph
        A graph with the node attribute `bipartite`, a table with one column per side, or a matrix with
        a row for each left node and a column for each right one; see `as_bipartite`.
    resolution
        Larger values give smaller communities.

    Returns
    -------
    BiNodeClustering
        A partition of both sides; `quality` is Barber's modularity at this resolution.

    Notes
    -----
    Leiden optimises it, in O(m) time and memory per level. Unlike plain modularity, Barber's [1]_ expects no
    edge inside a side.

    References
    ----------
    .. [1] Barber (2007). Modularity and community detection in bipartite networks. Physical Review E 76,
       066102.

    Examples
    --------
    >>> found = bipartite_leiden([("ann", 1), ("bob", 1), ("bob", 2), ("eve", 3)], seed=0, resolution=0.5)
    >>> found.left_communities, found.right_communities
    ([['ann', 'bob'], ['eve']], [[1, 2], [3]])
    """
    problem = Problem(graph)
    total = graph.total_weight / problem.unit or 1.0
    masses = _by_side(graph, graph.strengths / problem.unit)
    objective = CrossedPotts(masses, masses, resolution / total)
    eager = objective._replace(scale=objective.scale * _TIES_JOIN)
    options = SearchOptions(n_iterations, seed, threads, anneal=True, label="Raising Barber's modularity")
    labels = optimise(problem.level, eager, options)
    return _result(graph, labels, "Barber's modularity", problem.value(objective, labels) / total)


@algorithm(takes="sides", cost="O(m)")
def CPM_Bipartite(
    graph: Graph,
    resolution_parameter_01: Resolution | None = None,
    resolution_parameter_0: Resolution = 0.0,
    resolution_parameter_1: Resolution = 0.0,
    degree_as_node_size: bool = False,
    seed: Seed = None,
    *,
    weight: Weight = "weight",
    n_iterations: Iterations = 2,
    threads: Threads = None,
) -> BiNodeClustering:
    """Find communities whose two sides are joined more densely than a threshold.

    Parameters
    ----------
    resolution_parameter_01
        The cost of a left and a right node in one community; by default, the graph's own density.
    resolution_parameter_0, resolution_parameter_1
        The cost of two left nodes, and of two right nodes, in one community.
    degree_as_node_size
        Multiplies the cost of a pair by the weighted degrees of both.

    Returns
    -------
    BiNodeClustering
        A partition of both sides; `quality` is the weight inside communities, less the costs.

    Notes
    -----
    Leiden optimises it, in O(m) time per level. The constant Potts model [1]_ has no resolution limit, so
    choose it over `bipartite_leiden` for small groups in a large network.

    References
    ----------
    .. [1] Traag, Van Dooren and Nesterov (2011). Narrow scope for resolution-limit-free community
       detection. Physical Review E 84, 016114.

    Examples
    --------
    >>> CPM_Bipartite([("ann", 1), ("ann", 2), ("bob", 1), ("bob", 2), ("eve", 3)], seed=0).left_communities
    [['ann', 'bob'], ['eve']]
    """
    problem = Problem(graph)
    sizes = _by_side(graph, graph.strengths if degree_as_node_size else np.ones(graph.n_nodes))
    across = resolution_parameter_01
    if across is None:
        across = graph.total_weight / (float(sizes.sum(axis=0).prod()) or 1)
    costs = np.array([across, across, resolution_parameter_0, resolution_parameter_1])
    masses = np.tile(sizes, 2)
    objective = LayeredPotts(masses, masses, np.array([1, 0, 2, 3], np.uint32), costs / problem.unit)
    options = SearchOptions(
        n_iterations, seed, threads, thorough=True, label="Raising the constant Potts model"
    )
    eager = objective._replace(scales=objective.scales * _TIES_JOIN)
    labels = optimise(problem.level, eager, options)
    # The objective pairs each node with itself too.
    quality = problem.value(objective, labels) * problem.unit + np.square(sizes).sum(axis=0) @ costs[2:] / 2
    found = _result(graph, labels, "constant Potts model", float(quality))
    found.method_parameters |= {"resolution_parameter_01": across}
    return found


def _by_side(graph: Graph, masses: Floats) -> Floats:
    on_right = masses * graph.node_attributes[SIDE]
    return np.column_stack((masses - on_right, on_right))


def _result(graph: Graph, labels: Ids, objective: str, quality: float) -> BiNodeClustering:
    found = BiNodeClustering.from_labels(graph, labels, objective=objective, quality=quality)
    found.sides = frozen(graph.node_attributes[SIDE])
    return found
