"""Every valid score at once: `evaluate` for one clustering, and `compare` for two."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from coterie.core.arrays import Ints
from coterie.core.errors import InputError, counted
from coterie.evaluation.comparison.matching import count_matched
from coterie.evaluation.contingency import Contingency, Side, as_pair
from coterie.evaluation.registry import THREADS, Measure, Role, Terms, find_measure, measures, summarize
from coterie.evaluation.results import Comparison, Evaluation, community_columns
from coterie.evaluation.statistics import Statistics
from coterie.graphs.convert import GraphLike
from coterie.graphs.graph import OWN_WEIGHTS, Graph, Weight
from coterie.results.coerce import ClusteringLike
from coterie.runtime.progress import Progress

_MOST_STEPS = 1e9  # About a second.
_UNDEFINED = {
    ("fitness", "partial"): "some nodes are in no community",
    ("fitness", "overlapping"): "communities overlap",
    ("comparison", "partial"): "the two cover different nodes",
    ("comparison", "overlapping"): "communities overlap",
}


def evaluate(
    graph: GraphLike,
    clustering: ClusteringLike = None,
    *,
    weight: Weight = OWN_WEIGHTS,
    scores: str | Iterable[str] | None = None,
    threads: int | None = None,
) -> Evaluation:
    """Compute every fitness score that is valid for a clustering.

    Parameters
    ----------
    graph, clustering
        A clustering alone is scored on its own graph.
    weight
        The edge attribute or column of weights, for the scores that read them. None ignores weights.
    scores
        The names of the only scores to compute. By default one that takes quadratic time is left out
        on large input, with a note; named here, it is computed.
    threads
        How many threads a long score may use; by default, all cores.

    Examples
    --------
    >>> evaluate([(0, 1), (1, 2), (2, 3)], [[0, 1], [2, 3]])["expansion"]
    0.5
    """
    if clustering is None:
        graph, clustering = None, graph
    stats = Statistics(graph, clustering, weight, THREADS.check(threads, "evaluate"))
    notes = stats.graph.notes
    if stats.kind == "edge":
        notes.append(
            "All scores but partition_density are those of the nodes that each community's edges touch."
        )
        stats.kind = stats.kind_as_nodes
    used = stats.clustering.method_parameters.get("weight", OWN_WEIGHTS)
    if weight is OWN_WEIGHTS and _picks_other_weights(used, stats.graph):
        notes.append(
            f"The clustering was found with weight={used!r}; pass that to score it by the same weights."
        )
    chosen = _chosen("fitness", scores)
    if scores is None and not (stats.graph.node_attributes or hasattr(stats.clustering, "coms_labels")):
        chosen.remove(find_measure("purity"))
    if scores is None and not stats.graph.negative_edge:
        chosen = [measure for measure in chosen if not measure.signed]
    values, left_out = _score_all(chosen, stats, required=scores is not None)
    terms = {name: value.values for name, value in values.items() if isinstance(value, Terms)}
    columns = community_columns(stats.clustering) | {"size": stats.sizes} | terms
    results = {name: summarize(value) for name, value in values.items()}
    return Evaluation(results, left_out, notes + _notes_by_reason(left_out), columns)


def _picks_other_weights(used: Any, graph: Graph) -> bool:
    """Tell whether the `weight` that a method was given means other weights than the graph's own."""
    if used is OWN_WEIGHTS or not isinstance(used, str | None):
        return False
    return used != graph.weight_column and (used != OWN_WEIGHTS or used in graph.records.columns)


def compare(
    first: ClusteringLike,
    second: ClusteringLike,
    partial: bool = False,
    *,
    scores: str | Iterable[str] | None = None,
) -> Comparison:
    """Compute every comparison that is valid for two clusterings, and match their communities.

    Parameters
    ----------
    first, second
        Where one is the truth, it comes second.
    partial
        The truth is incomplete, so score only what it knows. The first is cut down to the truth's
        nodes. Of overlapping communities, one that is no true community's best match is then set
        aside if those matches hold all its nodes, as it may be a true one that is not known.
    scores
        The names of the only comparisons to compute, as in `evaluate`.

    Examples
    --------
    >>> compare([[1, 2, 3], [4, 5], [6, 7]], [[1, 2], [4, 5]], partial=True)["nmi"]
    1.0
    """
    first, second = as_pair(first, second)
    table, names, notes = Contingency.of(first, second), community_columns(first), []
    if table.kind == "edge":
        notes.append("Communities of edges were compared by the nodes that they touch.")
        table = Contingency(table.first, table.second)
    if partial:
        table, kept = _within_truth(table)
        names = {column: values[kept] for column, values in names.items()}
        notes.append(
            f"Only the truth's {counted(table.n_nodes, 'node')} counted, in {kept.size:,} of the first's "
            f"{counted(first.n_communities, 'community', 'communities')}."
        )
    elif np.count_nonzero(table.second.memberships) < table.n_nodes:
        notes.append(
            "The second leaves out some nodes of the first. If it is an incomplete truth, compare as partial."
        )
    if n_missed := second.n_communities - count_matched(table):
        of_all = counted(second.n_communities, "community", "communities")
        notes.append(f"The first misses {n_missed:,} of the second's {of_all}; nf1 counts that, f1 does not.")
    chosen = [each for each in _chosen("comparison", scores) if each.better or scores is not None]
    results, left_out = _score_all(chosen, table, required=scores is not None)
    return Comparison(
        results, left_out, notes + _notes_by_reason(left_out), table, (names, community_columns(second))
    )


def _within_truth(table: Contingency) -> tuple[Contingency, Ints]:
    """Cut the first clustering down to what the second knows, and list its communities that remain."""
    if not table.cells.counts.size:
        raise InputError(
            "The first clustering covers none of the truth's nodes, so there is nothing to score."
        )
    n_ids = table.covered.size
    groups = table.first.groups
    groups = groups.where(table.second.memberships[groups.members] > 0)
    present = np.flatnonzero(groups.sizes())
    known = groups.take(present)
    matches, _ = Contingency(Side(known, n_ids), table.second).transposed.best_matches
    matches = np.unique(matches[matches >= 0])
    unexplained = np.bincount(known.take(matches).members, minlength=n_ids) == 0
    kept = np.union1d(matches, np.flatnonzero(known.where(unexplained[known.members]).sizes()))
    return Contingency(Side(known.take(kept), n_ids), table.second), present[kept]


def _chosen(role: Role, names: str | Iterable[str] | None) -> list[Measure]:
    if names is None:
        return sorted(measures(role), key=lambda measure: measure.per_community)
    listed: Iterable[Any] = [names] if isinstance(names, str) or callable(names) else names
    chosen = [find_measure(name, role) for name in listed]
    if not chosen:
        raise InputError("Name at least one score, or leave out scores to get all.")
    return chosen


def _score_all(
    chosen: list[Measure], subject: Statistics | Contingency, *, required: bool
) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the measures' values, and why some have none. If they are required, that is an error."""
    values, left_out = {}, {}
    with Progress("Scoring", len(chosen)) as progress:
        for measure in chosen:
            try:
                if not required and (reason := _reason_to_skip(measure, subject)):
                    left_out[measure.name] = reason
                else:
                    values[measure.name] = measure.on(subject)
            except InputError as refusal:
                if required:
                    raise
                left_out[measure.name] = str(refusal).removesuffix(".")
            progress.advance()
    return values, left_out


def _reason_to_skip(measure: Measure, subject: Statistics | Contingency) -> str | None:
    if subject.kind not in measure.kinds:
        return _UNDEFINED[measure.role, subject.kind]
    unsigned = measure.weighted and not measure.signed
    if unsigned and isinstance(subject, Statistics) and subject.graph.negative_edge:
        return "some weights are negative; ignore weights to get these"
    if measure.steps and measure.steps(subject) > _MOST_STEPS:
        return "it takes quadratic time, which is long here; ask for it by name"
    return None


def _notes_by_reason(left_out: Mapping[str, str]) -> list[str]:
    names = defaultdict(list)
    for name, reason in left_out.items():
        names[reason].append(name)
    return [f"Left out {', '.join(each)}: {reason}." for reason, each in names.items()]
