"""`consensus`: the communities that many runs of a method agree on."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le

from coterie.algorithms.modularity.constant_potts import cpm
from coterie.core.arrays import Array, Floats, Ids, frozen
from coterie.core.errors import InputError
from coterie.execution.methods import MethodLike, Run, Runnable, Subject, run_methods
from coterie.execution.reruns import as_seen_by, ensemble_record, with_edges, without
from coterie.execution.running import Executor
from coterie.graphs.convert import GraphLike
from coterie.graphs.graph import OWN_WEIGHTS, Graph
from coterie.graphs.groups import Groups
from coterie.graphs.records import Records
from coterie.registry.parameters import Seed, Threads, checked
from coterie.results.clustering import Clustering, NodeClustering
from coterie.results.consensus import Consensus as Consensus
from coterie.results.origin import FrozenDict
from coterie.runtime.jit import tight_kernel
from coterie.runtime.machine import require_memory
from coterie.runtime.progress import Progress
from coterie.runtime.seeds import derive_seed, resolve_seed

_MAJORITY = 0.5
_FAINT = 1e-3  # What is left of a cut edge where a count or a least size may have to join its ends.
_DEMANDS = ("n_communities", "min_size", "max_size", "fixed")
_ROUNDS, _ROUND_SHARE = 3, 0.3


@checked
def consensus(
    graph: GraphLike,
    method: MethodLike = "leiden",
    runs: Annotated[int, Ge(2), Le(100_000)] = 20,
    *,
    seed: Seed = None,
    threads: Threads = None,
    executor: Executor = None,
    **parameters: Any,
) -> Consensus:
    """Combine many runs of a method into one partition, which depends less on the seed than any run.

    A node's `confidence` is how often the runs put it with a member of its community, on average
    over those members; for a node that ends up alone, how often the runs left it so.

    Parameters
    ----------
    method, parameters
        A method that gives each node at most one community, and its settings.

    Notes
    -----
    Each edge is weighted by the share of the runs that keep its ends together, and the method runs
    again on that graph, for up to three rounds of fewer runs [1]_. A method can drift to another
    scale there, so the majority's votes on the edges give a rival, and the one closer to the first
    runs wins. Memory is O(m + runs * n), and all this takes about as long as the first runs.

    References
    ----------
    .. [1] Lancichinetti and Fortunato (2012). Consensus clustering in complex networks. Scientific
       Reports 2, 336. doi:10.1038/srep00336

    Examples
    --------
    >>> triangles = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (3, 5)]
    >>> consensus(triangles, seed=1).to_frame().row(0)
    (0, 0, 1.0)
    """
    seed = resolve_seed(seed)
    first = without(Runnable.of(method).given(parameters), "seed").checked()
    original = Subject.of(graph, first.weight)
    snapshot = original.graph
    seen = original._replace(graph=as_seen_by(first, snapshot.weighted_by(first.weight)))
    require_memory(4.0 * runs * snapshot.n_nodes, f"Holding {runs:,} runs", "ask for fewer.")
    n_again = max(2, round(_ROUND_SHARE * runs))

    with Progress("Finding a consensus", runs + _ROUNDS * n_again + 1) as progress:

        def run(subject: Subject, method: Runnable, count: int, purpose: str) -> Iterable[Clustering]:
            planned = [Run(method, derive_seed(seed, index, purpose)) for index in range(count)]
            return run_methods(subject, planned, threads=threads, executor=executor, progress=progress)

        opinions = []
        for sample in run(original, first, runs, "consensus"):
            opinions.append(_opinion(sample))
        again, edges = without(first, "weight"), seen.graph.edge_arrays()
        latest, shares = opinions, _shares_together(opinions, *edges[:2])
        is_bound = any(first.arguments.get(name) is not None for name in _DEMANDS)
        rivals = [] if is_bound else [_by_majority(seen.graph, edges, shares, opinions, seed, threads)]
        for stage, count in enumerate([*[n_again] * _ROUNDS, 1]):
            if ((shares == 0) | (shares == 1)).all():
                break
            latest = list(
                map(_opinion, run(_agreed_graph(seen, again, edges, shares), again, count, str(stage)))
            )
            shares = _shares_together(latest, *edges[:2])

    candidates = [
        Consensus.from_labels(snapshot, labels.view(np.int32) - 1) for labels in (latest[0], *rivals)
    ]
    found, companions = max(
        ((each, _companions(each, opinions)) for each in candidates),
        key=lambda pair: _fit(pair[0], pair[1], opinions),
    )
    found._derive_from(sample).details["confidence"] = _confidence(found, companions, opinions)
    recorded = ensemble_record(first.name, sample.method_parameters) | {"runs": runs, "seed": seed}
    found.origin = replace(sample.origin, method_name="consensus", method_parameters=FrozenDict(recorded))
    if first.registered and not first.registered.stochastic:
        found.notes.append(f"{first.name} makes no random choices, so its runs agree whatever the graph.")
    return found


def _opinion(found: Clustering) -> Ids:
    """Return labels from 1, and 0 for a node in no community."""
    if found.shares_nodes or found.overlap:
        raise InputError(
            f"{found.method_name} lets communities overlap, and a consensus needs at most one a node; "
            "use a method such as leiden, or judge this one with evaluation.assess."
        )
    return frozen(found.labels + 1, np.uint32)


def _shares_together(opinions: Sequence[Ids], sources: Ids, targets: Ids) -> Floats:
    counts = np.zeros(sources.size)
    for labels in opinions:
        _count_together(labels, sources, targets, counts)
    return counts / len(opinions)


def _agreed_graph(
    subject: Subject, method: Runnable, edges: tuple[Ids, Ids, Floats], shares: Floats
) -> Subject:
    """Weight the edges by their shares, and cut those that most runs cut, but for each node's best."""
    sources, targets, weights = edges
    best = np.zeros(subject.graph.n_nodes)
    np.maximum.at(best, np.append(sources, targets), np.tile(shares, 2))
    is_best = (shares > 0) & (shares == np.minimum(best[sources], best[targets]))
    factors = np.where(weights < 0, 1, shares * ((shares >= _MAJORITY) | is_best))
    if any(method.arguments.get(name) for name in ("n_communities", "min_size")):
        factors = np.maximum(factors, _FAINT)
    kept = factors > 0
    takes_weights = not method.registered or method.registered.weighted
    scaled = (weights * factors)[kept] if takes_weights else None
    return with_edges(subject, method, sources[kept], targets[kept], scaled)


def _by_majority(
    graph: Graph,
    edges: tuple[Ids, Ids, Floats],
    shares: Floats,
    opinions: Sequence[Ids],
    seed: int,
    threads: int | None,
) -> Ids:
    """Return the labels that go against the fewest of the runs' votes on edges."""
    votes = Records(*edges[:2], {OWN_WEIGHTS: shares - _MAJORITY})
    found = cpm(
        Graph(graph.nodes, votes, graph.directed, OWN_WEIGHTS), resolution=0, seed=seed, threads=threads
    )
    is_placed = sum(labels > 0 for labels in opinions) >= _MAJORITY * len(opinions)
    return ((found.labels + 1) * is_placed).astype(np.uint32)


def _companions(found: NodeClustering, opinions: Sequence[Ids]) -> Floats:
    """Count, over all runs, the members of each node's community that a run put it with."""
    companions, counts = np.zeros(len(found.nodes)), np.zeros(len(found.nodes) + 1)
    for labels in opinions:
        _count_companions(found.groups, labels, counts, companions)
    return companions


def _fit(found: NodeClustering, companions: Floats, opinions: Sequence[Ids]) -> float:
    """Return Dice's index between the pairs that a partition joins and those that the runs join."""
    sizes = [*(np.bincount(labels)[1:] for labels in opinions), *[found.sizes] * len(opinions)]
    return float(2 * companions.sum() / max(sum(float(each @ (each - 1)) for each in sizes), 1))


def _confidence(found: NodeClustering, companions: Floats, opinions: Sequence[Ids]) -> Floats:
    n_others = np.append(found.sizes, 1)[found.labels] - 1
    lone, agreed = np.flatnonzero(n_others == 0), companions / np.maximum(n_others, 1)
    for labels in opinions:
        agreed[lone] += (labels[lone] == 0) | (np.bincount(labels)[labels[lone]] == 1)
    return frozen(agreed / len(opinions))


@tight_kernel
def _count_together(labels: Ids, sources: Ids, targets: Ids, counts: Array) -> None:
    for edge in range(counts.size):
        label = labels[sources[edge]]
        counts[edge] += (label == labels[targets[edge]]) & (label > 0)


@tight_kernel
def _count_companions(groups: Groups, labels: Ids, counts: Floats, companions: Floats) -> None:
    """Add, for each node, how many others of its group have its label. `counts` starts and ends zero."""
    for group in range(groups.starts.size - 1):
        members = groups.members[groups.starts[group] : groups.starts[group + 1]]
        for node in members:
            counts[labels[node]] += 1
        for node in members:
            companions[node] += counts[labels[node]] - 1 if labels[node] else 0
        for node in members:
            counts[labels[node]] = 0
