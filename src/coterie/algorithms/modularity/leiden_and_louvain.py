"""Louvain and Leiden on modularity."""

from functools import partial
from typing import Literal

import numpy as np

from coterie.core.errors import InputError
from coterie.graphs.graph import Graph, Weight
from coterie.optimiser.constraints.demands import NO_DEMANDS, Demands
from coterie.optimiser.engine.options import SearchOptions
from coterie.optimiser.evolution import Effort
from coterie.optimiser.objectives.potts import CrossedPotts, Potts
from coterie.optimiser.problem import Problem
from coterie.registry.entries import Arguments, WarmUp
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Positive, Resolution, Seed, Threads
from coterie.registry.roles import ExactCount, FixedNodes, InitialPartition, Iterations, MaxSize, MinSize
from coterie.results.clustering import NodeClustering
from coterie.results.coerce import ClusteringLike

# Leiden's first moves are made at this resolution, so that no hub gathers a huge community before
# the small groups have formed. A much higher one cuts up faint communities before they can show.
_OPENING_RESOLUTION = 4.0
_OPENING_FROM_NODES = 1000


@algorithm(
    directed=True,
    try_first=True,
    cost="O(m)",
    warm_up=[
        WarmUp(200_000, reach=5),
        WarmUp(reach=2, arguments={"effort": "best"}),
        WarmUp(reach=2, arguments={"n_communities": 2}),
        WarmUp(reach=2, arguments={"n_communities": 10, "min_size": 5}),
    ],
)
def leiden(
    graph: Graph,
    initial_membership: InitialPartition = None,
    weight: Weight = "weight",
    resolution: Resolution = 1.0,
    seed: Seed = None,
    *,
    n_iterations: Iterations = 2,
    n_communities: ExactCount | None = None,
    min_size: MinSize | None = None,
    max_size: MaxSize | None = None,
    fixed: FixedNodes = None,
    effort: Literal["default", "best"] = "default",
    time_limit: Positive | None = None,
    threads: Threads = None,
) -> NodeClustering:
    """Find connected communities of high modularity.

    Parameters
    ----------
    resolution
        Larger values give smaller communities.
    effort
        "best" recombines many runs for the highest modularity, in some hundred times the time.
    time_limit
        For how many seconds "best" searches. With a limit, a seed no longer fixes the result.

    Returns
    -------
    NodeClustering
        A partition; `quality` is its modularity at this resolution.

    Notes
    -----
    It takes O(m) time and memory per level. Each level moves nodes, splits every community into
    well-connected parts and makes those the next level's nodes [1]_. A node draws its part among
    those within 5% of the best gain; the paper's draw depends on the unit of the weights. On a
    large graph the very first moves use a higher resolution, which gives a better start, and their
    small groups are refined only if no other iteration follows. Where the first iteration finds
    only faint communities, some sweeps accept small losses, and at least one more iteration follows.

    References
    ----------
    .. [1] Traag, Waltman and van Eck (2019). From Louvain to Leiden: guaranteeing well-connected
       communities. Scientific Reports 9, 5233.

    Examples
    --------
    >>> triangles = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (3, 5)]
    >>> leiden(triangles, seed=0).communities
    [[0, 1, 2], [3, 4, 5]]
    """
    demands = Demands(n_communities, min_size, max_size, fixed)
    if effort != "best" and time_limit is not None:
        raise InputError("time_limit is for effort='best'; give both, or neither.")
    if effort == "best" and demands.are_made:
        raise InputError(
            "effort='best' cannot keep to n_communities, sizes or fixed; raise n_iterations instead."
        )
    budget = Effort.starting_now(time_limit) if effort == "best" else None
    options = SearchOptions(n_iterations, seed, threads)
    return _raise_modularity(graph, resolution, initial_membership, options, demands, budget)


@algorithm(directed=True, cost="O(m)")
def rb_pots(
    graph: Graph,
    initial_membership: InitialPartition = None,
    weight: Weight = "weight",
    resolution: Resolution = 1.0,
    seed: Seed = None,
    *,
    n_iterations: Iterations = 2,
    threads: Threads = None,
) -> NodeClustering:
    """Optimise the Potts model with the configuration null model; it equals `leiden`.

    Parameters
    ----------
    resolution
        The weight of the null model; larger values give smaller communities.

    Notes
    -----
    It takes O(m) time per level. The model's energy [1]_ is a multiple of modularity with a resolution, so
    this is the computation of `leiden`, and `quality` is that modularity.

    References
    ----------
    .. [1] Reichardt and Bornholdt (2006). Statistical mechanics of community detection. Physical Review E
       74, 016110.

    Examples
    --------
    >>> triangles = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (3, 5)]
    >>> rb_pots(triangles, seed=0).communities
    [[0, 1, 2], [3, 4, 5]]
    """
    return _raise_modularity(
        graph, resolution, initial_membership, SearchOptions(n_iterations, seed, threads)
    )


def _take_randomize_as_seed(given: Arguments) -> Arguments:
    """CDlib seeds louvain with an integer `randomize`."""
    if isinstance(given.get("randomize"), bool | np.bool_ | str | None):
        return given
    return given | {"seed": given["randomize"], "randomize": None}


@algorithm(directed=True, cost="O(m)", translate=_take_randomize_as_seed, warm_up=[WarmUp(200_000, reach=5)])
def louvain(
    graph: Graph,
    initial_membership: InitialPartition = None,
    weight: Weight = "weight",
    resolution: Resolution = 1.0,
    randomize: bool | None = None,
    *,
    n_iterations: Iterations = 1,
    n_communities: ExactCount | None = None,
    min_size: MinSize | None = None,
    max_size: MaxSize | None = None,
    fixed: FixedNodes = None,
    seed: Seed = None,
    threads: Threads = None,
) -> NodeClustering:
    """Find communities of high modularity in about half of Leiden's time.

    Parameters
    ----------
    resolution
        Larger values give smaller communities.
    randomize
        False visits nodes in the graph's own order, whatever the seed. An integer is a seed.

    Returns
    -------
    NodeClustering
        A partition; `quality` is its modularity at this resolution.

    Notes
    -----
    It takes O(m) time and memory per level. Each level moves nodes, then makes the communities the next
    level's nodes [1]_. Unlike in `leiden`, a community can end up disconnected. Where the paper's
    procedure ends in faint communities, some sweeps accept small losses, and it runs once more from there.

    References
    ----------
    .. [1] Blondel, Guillaume, Lambiotte and Lefebvre (2008). Fast unfolding of communities in large
       networks. Journal of Statistical Mechanics, P10008.

    Examples
    --------
    >>> triangles = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (3, 5)]
    >>> louvain(triangles, seed=0).communities
    [[0, 1, 2], [3, 4, 5]]
    """
    options = SearchOptions(n_iterations, seed, threads, refine=False, shuffle=randomize is not False)
    demands = Demands(n_communities, min_size, max_size, fixed)
    return _raise_modularity(graph, resolution, initial_membership, options, demands)


def modularity_objective(problem: Problem, resolution: float) -> Potts | CrossedPotts:
    """Return modularity times the total weight, less the weight of the loops."""
    graph = problem.graph
    if graph.directed:
        masses = np.column_stack(graph.out_and_in_strengths) / problem.unit
        return CrossedPotts(masses, masses, _scale(problem, resolution))
    masses = graph.strengths / problem.unit
    return Potts(masses, masses, _scale(problem, resolution))


def _scale(problem: Problem, resolution: float) -> float:
    total = problem.graph.total_weight / problem.unit or 1.0
    return resolution / (problem.arcs_per_edge * total)


def _raise_modularity(
    graph: Graph,
    resolution: float,
    start: ClusteringLike,
    options: SearchOptions,
    demands: Demands = NO_DEMANDS,
    effort: Effort | None = None,
) -> NodeClustering:
    problem = Problem(graph)
    if demands.are_made:
        options = options._replace(thorough=True)
        objective_at = partial(modularity_objective, problem)
        resolution = problem.fit_resolution(objective_at, resolution, start, options, demands)
    elif start is None and options.refine and resolution > 0 and graph.n_nodes >= _OPENING_FROM_NODES:
        options = options._replace(opening_factor=max(1.0, _OPENING_RESOLUTION / resolution))
    objective = modularity_objective(problem, resolution)
    found = problem.solve(objective, "modularity", start, options, demands, effort)
    value = problem.value(objective, found.labels, options.threads)
    found.details["quality"] = float(value * problem.unit + graph.loops.sum()) / (graph.total_weight or 1)
    found.method_parameters |= {"resolution": resolution}
    return found
