"""`assess`: is a clustering structure, or what its method finds in noise?"""

import copy
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Annotated, Any, NamedTuple

import numpy as np
from annotated_types import Ge, Gt, Le, Lt

from coterie.core.arrays import Floats
from coterie.core.clustering import Clustering
from coterie.core.coerce import ClusteringLike, as_clustering
from coterie.core.convert import GraphLike, convert, shown_graph
from coterie.core.errors import InputError, counted
from coterie.core.frames import FrameLibrary, to_library
from coterie.core.graph import OWN_WEIGHTS, Graph
from coterie.core.parameters import Seed, Threads, checked
from coterie.core.progress import Progress
from coterie.core.seeds import derive_seed, resolve_seed
from coterie.evaluation.contingency import Contingency
from coterie.evaluation.fitness.modularity import newman_girvan_modularity
from coterie.evaluation.results import FORMAT_VERSION, community_columns
from coterie.evaluation.statistics import refuse_empty
from coterie.execution.methods import MethodLike, Runnable, Subject
from coterie.execution.reruns import (
    STAND_IN,
    allowing_for_components,
    as_seen_by,
    method_of,
    with_edges,
    without,
)
from coterie.execution.running import Executor, run_jobs
from coterie.kernels.rewiring import Rewiring
from coterie.readwrite.matching import onto_graph

STABLE_FROM = 0.75  # Hennig's rule of thumb.
_ROUND_OFF = 1e-9
_HIERARCHY = "coterie.ensemble.nested:hierarchy"  # By name, as that layer is above this one.


@dataclass(frozen=True, repr=False, eq=False)
class Assessment:
    """The result of `assess`. Printing it gives `sentence` and the notes.

    Attributes
    ----------
    p_value
        The chance that a random graph with these degrees gives a modularity this high.
    modularity, null_modularities
        That of the clustering, and what the method reached on each random graph.
    stability
        For each community, from 0 to 1: the mean Jaccard index with its best match in a perturbed copy.
    """

    clustering: Clustering
    method_name: str
    p_value: float
    level: float
    modularity: float
    null_modularities: Floats
    stability: Floats
    seed: int
    notes: list[str]

    @property
    def significant(self) -> bool:
        return self.p_value <= self.level

    @property
    def sentence(self) -> str:
        """The verdict in plain words."""
        verdict = "are more than chance" if self.significant else "cannot be told from chance"
        stable, sizes = self.stability >= STABLE_FROM, self.clustering.sizes
        return (
            f"These communities {verdict}: their modularity is {self.modularity:.3f}, and on "
            f"{self.null_modularities.size:,} random graphs with the same degrees {self.method_name} reaches "
            f"{self.null_modularities.mean():.3f} on average and {self.null_modularities.max():.3f} at most "
            f"(p = {self.p_value:.2g}). Stable under small changes to the edges: {stable.sum():,} of "
            f"{counted(stable.size, 'community', 'communities')}, with "
            f"{sizes[stable].sum() / sizes.sum():.0%} of the members."
        )

    def to_frame(self, library: FrameLibrary = "polars") -> Any:
        """Return a row a community: `community`, `size`, `stability`, and `stable` from 0.75 up."""
        import polars as pl

        columns = {"stability": self.stability, "stable": self.stability >= STABLE_FROM}
        named = community_columns(self.clustering) | {"size": self.clustering.sizes}
        return to_library(pl.DataFrame(named | columns), library)

    def to_dict(self) -> dict[str, Any]:
        """Return the findings in types that JSON has."""
        shown = ("significant", "p_value", "level", "sentence", "method_name", "seed", "modularity", "notes")
        return {
            "version": FORMAT_VERSION,
            **{name: getattr(self, name) for name in shown},
            "null_modularities": self.null_modularities.tolist(),
            "communities": self.to_frame().to_dicts(),
        }

    def __repr__(self) -> str:
        return "\n".join([self.sentence, *(f"Note: {note}" for note in self.notes)])


@checked
def assess(
    graph: GraphLike,
    clustering: ClusteringLike,
    *,
    method: MethodLike | None = None,
    runs: Annotated[int, Ge(1), Le(100_000)] = 50,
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
    level
        The largest p that counts as significant.
    perturbation
        The share of the edges that a perturbed copy rewires.

    Notes
    -----
    Takes 2 * runs + 1 runs of the method. Random graphs keep each node's degree and shuffle the
    weights, and the test compares modularities [1]_. It takes the lower of the clustering's own
    and that of a new run, so that the best of many attempts gains nothing. Stability is the measure
    of [2]_, under the perturbation of [3]_.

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
    >>> [assess(g, algorithms.leiden(g, seed=1), seed=1).significant for g in (cliques, noise)]
    [True, False]
    """
    if isinstance(graph, Clustering):
        raise InputError("assess takes the graph first and the clustering second.")
    if 1 / (runs + 1) > level:
        raise InputError(
            f"With runs={runs}, p cannot fall to level={level}; it takes {np.ceil(1 / level) - 1:,.0f} runs."
        )
    seed = resolve_seed(seed)
    subject, found, rerun, notes = _prepared(graph, clustering, method)
    resolution = rerun.arguments.get("resolution", 1.0) if _raises_modularity(rerun) else 1.0
    trials = _Trials(subject, Rewiring(subject.graph), rerun, resolution, _detached(found))
    plan = [(0.0, "own"), *[(1.0, "null")] * runs, *[(perturbation, "perturbed")] * runs]
    tasks = [(share, kind, derive_seed(seed, index, "assess")) for index, (share, kind) in enumerate(plan)]
    may_hold_gil = not rerun.built_in and (rerun.registered or method is not None)
    if executor is None and may_hold_gil and threads != 1:
        executor = "processes"
    with Progress("Assessing", len(tasks)) as progress:
        outcomes = run_jobs(_try, trials, tasks, threads=threads, executor=executor, progress=progress)
        repeated, *nulls = (next(outcomes) for _ in range(runs + 1))
        stability = sum(outcomes, np.zeros(found.n_communities)) / runs
    modularity, by_chance = _modularity(subject.graph, found, resolution), np.array(nulls)
    if repeated - _ROUND_OFF <= by_chance.max() < modularity - _ROUND_OFF:
        notes.append(f"A new run of {rerun.name} reached only {repeated:.3f}, and p rests on that.")
    p_value = (1 + int((by_chance >= min(modularity, repeated) - _ROUND_OFF).sum())) / (runs + 1)
    return Assessment(found, rerun.name, p_value, level, modularity, by_chance, stability, seed, notes)


def _prepared(
    source: GraphLike, clustering: ClusteringLike, method: MethodLike | None
) -> tuple[Subject, Clustering, Runnable, list[str]]:
    """Return the graph as the method sees it, the clustering on it, the method, and notes."""
    recorded = getattr(clustering, "method_parameters", None) or {}
    rerun = None if method is None else Runnable.of(method)
    weight = (recorded | dict(rerun.arguments if rerun else {})).get("weight", OWN_WEIGHTS)
    graph = convert(source, weight).weighted_by(weight)
    found = as_clustering(clustering, graph)
    refuse_empty(found)
    notes = []
    shown = shown_graph(source, graph)
    if rerun is None and "n_levels" in found.details and "max_size" in recorded:
        rerun, shown = _hierarchy_behind(found), None
    if (rerun := rerun or method_of(found)) is None:
        rerun = Runnable.of(STAND_IN)
        notes.append(f"The method behind these communities is not on record, so {STAND_IN} stood in for it.")
    if method is None and any(recorded.get(name) is not None for name in ("initial_membership", "fixed")):
        notes.append("The new runs had no starting communities and no fixed nodes.")
    rerun = without(rerun, "seed", "weight").checked()
    graph = as_seen_by(rerun, graph)
    if graph.negative_edge:
        raise InputError(
            f"{graph.negative_edge} has a negative weight, and assess compares modularities, which need "
            "positive ones; leave such edges out, or ignore weights with weight=None."
        )
    if not graph.n_edges:
        raise InputError("A graph without edges has no structure to assess.")
    return (
        Subject(graph, graph if shown is None else shown),
        onto_graph(copy.copy(found), graph),
        rerun,
        notes,
    )


def _hierarchy_behind(leaves: Clustering) -> Runnable:
    """Leaves have a low modularity by design, so they are compared with other leaves."""
    settings = {name: leaves.method_parameters[name] for name in ("max_size", "resolution")}
    return Runnable("hierarchy", resolve_name(_HIERARCHY), settings)


def _raises_modularity(method: Runnable) -> bool:
    return method.built_in and method.name in ("leiden", "louvain", "rb_pots")


def _detached(found: Clustering) -> Clustering:
    bare = copy.copy(found)
    bare.graph = bare.snapshot = None
    return bare


class _Trials(NamedTuple):
    subject: Subject
    edges: Rewiring
    method: Runnable
    resolution: float
    clustering: Clustering


def _try(trials: _Trials, task: tuple[float, str, int]) -> Any:
    """Cluster one graph. Return each community's best match in a perturbed copy, or else the modularity."""
    (share, kind, seed), original = task, trials.subject.graph
    sources, targets, weights = trials.edges.shuffled(share, seed) if share else original.edge_arrays()
    subject = with_edges(
        trials.subject, trials.method, sources, targets, weights if original.weighted else None
    )
    method = allowing_for_components(trials.method, original, subject.graph)
    try:
        found = method.result(method.prepared(subject, seed, 1)(), subject.graph, seed)
    except InputError as error:
        raise InputError(f"{method.name} failed on a rewired copy; pass another method. {error}") from None
    if kind == "perturbed":
        return _best_jaccard(trials.clustering, found)
    return _modularity(subject.graph, found, trials.resolution)


def _best_jaccard(own: Clustering, other: Clustering) -> Floats:
    best = np.zeros(own.n_communities)
    if other.n_communities:
        rows, columns, shared = Contingency.of(own, other).cells
        np.maximum.at(best, rows, shared / (own.sizes[rows] + other.sizes[columns] - shared))
    return best


def _modularity(graph: Graph, found: Clustering, resolution: float) -> float:
    """Newman's modularity. A node in several communities counts in each by its share."""
    if not found.n_communities:
        return 0.0
    if not found.shares_nodes and found.member_noun == "node":
        return newman_girvan_modularity(graph, found.labels, resolution=resolution).score
    import scipy.sparse

    groups, shares = found.allocation
    members = scipy.sparse.csr_array(
        (shares, groups.members, groups.starts), (groups.n_groups, graph.n_nodes)
    )
    arcs = graph.csr.to_scipy() + scipy.sparse.diags_array(graph.loops * (1 if graph.directed else 2))
    arcs /= arcs.sum()
    expected = (members @ arcs.sum(axis=1)) @ (members @ arcs.sum(axis=0))
    return float((members @ arcs).multiply(members).sum() - resolution * expected)
