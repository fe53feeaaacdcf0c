"""`assess`: is a clustering structure, or what its method finds in noise?"""

import math
from typing import Annotated

from annotated_types import Ge, Gt, Le, Lt

from coterie.core.arrays import Floats
from coterie.core.errors import InputError
from coterie.ensemble.assessment.boundaries import has_blurred_boundaries
from coterie.ensemble.assessment.preparation import modularity_for, null_model_for, prepare_inputs
from coterie.ensemble.assessment.random_tables import RandomTables
from coterie.ensemble.assessment.trials import Trials
from coterie.ensemble.assessment.verdict import BLURRED_STABLE_FROM, STABLE_FROM, Assessment
from coterie.execution.methods import MethodLike
from coterie.execution.running import Executor, count_workers
from coterie.graphs.convert import GraphLike
from coterie.registry.parameters import Seed, Threads, checked
from coterie.results.clustering import Clustering
from coterie.results.coerce import ClusteringLike
from coterie.runtime.seeds import resolve_seed

_MOST_RUNS = 100_000
_MOST_PROCESSES = 2  # Unless the caller asks for processes. Each holds its own copy of the graph.
_SMALL_GRAPH_EDGES, _SMALL_GRAPH_RUNS = 50_000, 50
_LARGE_GRAPH_EDGES, _LARGE_GRAPH_RUNS = 2_000_000, 8
_FEWEST_RUNS = 3  # Fewer have no spread to speak of.
_ROUND_OFF = 1e-9


@checked
def assess(
    graph: GraphLike,
    clustering: ClusteringLike,
    *,
    method: MethodLike | None = None,
    runs: Annotated[int, Ge(1), Le(_MOST_RUNS)] | None = None,
    level: Annotated[float, Gt(0), Lt(1)] = 0.05,
    perturbation: Annotated[float, Gt(0), Le(1)] = 0.05,
    seed: Seed = None,
    threads: Threads = None,
    executor: Executor = None,
) -> Assessment:
    """Test whether a clustering beats chance, and measure how stable each of its communities is.

    Parameters
    ----------
    method
        What to run on the other graphs; by default the clustering's own method with its settings.
    runs
        How many random graphs to cluster, and how many perturbed copies. The least p is 1 / (runs + 1).
        By default it is 50 up to 50,000 edges, and above that the fewest that can reach `level`.
        Above 2 million edges it is 8 and may be as low as 3; p then comes from the mean and the spread
        of those runs.
    level
        The largest p that counts as significant.
    perturbation
        The share of the edges that a perturbed copy rewires.

    Notes
    -----
    It takes 2 * runs + 1 runs of the method, at most three at a time unless `executor` names processes
    or a cluster. The random graphs keep the components, the sides, and each node's degrees and nearly
    its strength. Those for a result of `build.projection` are projections of random tables.
    The test compares modularities [1]_, Barber's for a two-sided result. It takes the
    lower of the clustering's own and that of a new run, so that the best of many attempts gains
    nothing. Stability is the measure of [2]_, under the perturbation of [3]_.

    References
    ----------
    .. [1] Guimerà, Sales-Pardo and Amaral (2004). Modularity from fluctuations in random graphs and
       complex networks.
    .. [2] Hennig (2007). Cluster-wise assessment of cluster stability.
    .. [3] Karrer, Levina and Newman (2008). Robustness of community structure in networks.

    Examples
    --------
    >>> import networkx as nx
    >>> from coterie import algorithms
    >>> cliques, noise = nx.ring_of_cliques(6, 6), nx.gnm_random_graph(200, 500, seed=1)
    >>> [assess(g, algorithms.leiden(g, seed=1), seed=1).verdict for g in (cliques, noise)]
    ['stable', 'chance']
    """
    if isinstance(graph, Clustering):
        raise InputError("assess takes the graph first and the clustering second.")
    subject, found, rerun, notes = prepare_inputs(graph, clustering, method)
    least_runs = math.ceil(1 / level) - 1
    has_spread = subject.graph.n_edges > _LARGE_GRAPH_EDGES and (runs or 0) >= _FEWEST_RUNS
    if least_runs > (runs or _MOST_RUNS) and not has_spread:
        raise InputError(
            f"With runs={runs or _MOST_RUNS}, p cannot fall to level={level}; it takes {least_runs:,} runs."
        )
    seed = resolve_seed(seed)
    runs = runs or _default_runs(subject.graph.n_edges, least_runs)
    may_hold_gil = not rerun.built_in and (rerun.registered or method is not None)
    if executor is None and may_hold_gil and threads != 1:
        executor, threads = "processes", min(count_workers(threads), _MOST_PROCESSES)
    score, null_model = modularity_for(rerun, subject.graph), null_model_for(subject.graph, found)
    if is_projection := isinstance(null_model, RandomTables):
        notes.append("The graph is a projection, so its table was rewired and projected again.")
    trials = Trials(subject, found._with_graph(None), rerun, score, null_model, perturbation)
    repeated, by_chance, stability = trials.run(runs, seed, threads, executor)

    modularity = score.of(subject.graph, found)
    if repeated - _ROUND_OFF <= by_chance.max() < modularity - _ROUND_OFF:
        notes.append(f"A new run of {rerun.name} reached only {repeated:.3f}, and p rests on that.")
    if runs >= least_runs:
        p_value = _p_from_rank(min(modularity, repeated), by_chance)
    else:
        p_value = _p_from_spread(min(modularity, repeated), by_chance)
        notes.append(f"As the graph is large, p is estimated from the mean and the spread of {runs} runs.")
    stable_from = STABLE_FROM
    # In a projection, the ends of every edge share the other nodes of their item.
    if p_value <= level and not is_projection and has_blurred_boundaries(subject.graph.csr, found, seed):
        stable_from = BLURRED_STABLE_FROM
        notes.append(
            "Nodes on either side of a boundary share many neighbors, as in one continuous cloud, so a "
            f"community counts as stable only from a stability of {stable_from}."
        )
    return Assessment(
        found, rerun.name, p_value, level, modularity, by_chance, stability, seed, notes, stable_from
    )


def quick_runs(n_edges: int) -> int | None:
    """Return the `runs` that keep a verdict on a large graph short, or None for the default."""
    if n_edges <= _LARGE_GRAPH_EDGES:
        return None
    return max(_FEWEST_RUNS, round(_LARGE_GRAPH_RUNS * _LARGE_GRAPH_EDGES / n_edges))


def _default_runs(n_edges: int, least_runs: int) -> int:
    if n_edges > _LARGE_GRAPH_EDGES:
        return _LARGE_GRAPH_RUNS
    return max(least_runs, _SMALL_GRAPH_RUNS if n_edges <= _SMALL_GRAPH_EDGES else _LARGE_GRAPH_RUNS)


def _p_from_rank(observed: float, by_chance: Floats) -> float:
    return (1 + int((by_chance >= observed - _ROUND_OFF).sum())) / (by_chance.size + 1)


def _p_from_spread(observed: float, by_chance: Floats) -> float:
    """Return the chance that one more normal draw is this high, by Student's prediction interval."""
    from scipy.special import stdtr

    spread = max(by_chance.std(ddof=1), _ROUND_OFF) * math.sqrt(1 + 1 / by_chance.size)
    return float(stdtr(by_chance.size - 1, (by_chance.mean() - observed) / spread))
