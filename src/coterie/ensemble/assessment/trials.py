"""The runs behind `assess`: one method on the graph itself, on random graphs and on perturbed copies."""

from typing import Any, NamedTuple

import numpy as np

from coterie.core.arrays import Array, Floats
from coterie.core.errors import InputError
from coterie.ensemble.assessment.random_tables import RandomTables
from coterie.ensemble.assessment.rewiring import Rewiring
from coterie.evaluation.contingency import Contingency
from coterie.evaluation.fitness.modularity import newman_girvan_modularity
from coterie.execution.methods import Runnable, Subject
from coterie.execution.reruns import allowing_for_components, with_edges
from coterie.execution.running import Executor, count_workers, run_jobs
from coterie.graphs.graph import Graph
from coterie.results.clustering import Clustering
from coterie.results.edge import EdgeClustering
from coterie.results.fuzzy import FuzzyNodeClustering
from coterie.runtime.progress import Progress
from coterie.runtime.seeds import derive_seed

_MOST_GRAPHS_AT_ONCE = 3  # Each running trial holds a whole graph and the method's working memory.
_MOST_THREADS_EACH = 16  # Each thread of a method has scratch space for every node.


class Modularity(NamedTuple):
    """The score that is compared: Newman's modularity, or Barber's if there are `sides`."""

    resolution: float
    sides: Array | None

    def of(self, graph: Graph, found: Clustering) -> float:
        """Score a clustering. A node in several communities counts in each by its share."""
        if not found.n_communities:
            return 0.0
        groups, shares = found.allocation
        if self.sides is None:
            strengths = graph.out_and_in_strengths
        else:
            strengths = tuple(graph.strengths * (self.sides == side) for side in (0, 1))
        volumes = [
            np.bincount(groups.owners(), shares * each[groups.members]) / each.sum() for each in strengths
        ]
        return _share_inside(graph, found) - self.resolution * float(volumes[0] @ volumes[-1])


def _share_inside(graph: Graph, found: Clustering) -> float:
    if not (found.shares_nodes or isinstance(found, EdgeClustering | FuzzyNodeClustering)):
        return newman_girvan_modularity(graph, found.labels, resolution=0).score
    import scipy.sparse

    groups, shares = found.allocation
    members = scipy.sparse.csr_array(
        (shares, groups.members, groups.starts), (groups.n_groups, graph.n_nodes)
    )
    arcs = graph.csr.to_scipy() + scipy.sparse.diags_array(graph.loops * (1 if graph.directed else 2))
    return float((members @ arcs).multiply(members).sum() / arcs.sum())


class Outcomes(NamedTuple):
    """The modularity of a new run and of each random graph, and each community's stability."""

    repeated_modularity: float
    null_modularities: Floats
    stability: Floats


class Trials(NamedTuple):
    """What all runs share. `null_model` is the only source of other graphs."""

    subject: Subject
    clustering: Clustering
    method: Runnable
    modularity: Modularity
    null_model: Rewiring | RandomTables
    perturbation: float

    def run(self, runs: int, seed: int, threads: int | None, executor: Executor) -> Outcomes:
        """Cluster the graph once more, `runs` random graphs, and as many perturbed copies."""
        n_at_once, threads_each = count_workers(threads), 1
        if executor in (None, "threads"):
            threads_each = int(np.clip(n_at_once // _MOST_GRAPHS_AT_ONCE, 1, _MOST_THREADS_EACH))
            n_at_once = min(n_at_once, _MOST_GRAPHS_AT_ONCE)
        kinds = ["own", *["random"] * runs, *["perturbed"] * runs]
        tasks = [(kind, derive_seed(seed, index, "assess"), threads_each) for index, kind in enumerate(kinds)]
        with Progress("Assessing", len(tasks)) as progress:
            results = run_jobs(_try, self, tasks, threads=n_at_once, executor=executor, progress=progress)
            repeated, *nulls = (next(results) for _ in range(runs + 1))
            stability = sum(results, np.zeros(self.clustering.n_communities)) / runs
        return Outcomes(repeated, np.array(nulls), stability)


def _try(trials: Trials, task: tuple[str, int, int]) -> Any:
    """Cluster one graph. Return each community's best match in a perturbed copy, or else the modularity."""
    kind, seed, threads = task
    if kind == "random":
        edges = trials.null_model.randomized(seed)
    elif kind == "perturbed":
        edges = trials.null_model.perturbed(trials.perturbation, seed)
    else:
        edges = trials.null_model.unchanged()
    subject = with_edges(trials.subject, trials.method, *edges)
    method = allowing_for_components(trials.method, trials.subject.graph, subject.graph)
    try:
        found = method.result(method.prepared(subject, seed, threads)(), subject.graph, seed)
    except InputError as error:
        raise InputError(f"{method.name} failed on a rewired copy; pass another method. {error}") from None
    if kind == "perturbed":
        return _best_jaccard(trials.clustering, found)
    return trials.modularity.of(subject.graph, found)


def _best_jaccard(own: Clustering, other: Clustering) -> Floats:
    best = np.zeros(own.n_communities)
    if other.n_communities:
        rows, columns, shared = Contingency.of(own, other).cells
        np.maximum.at(best, rows, shared / (own.sizes[rows] + other.sizes[columns] - shared))
    return best
