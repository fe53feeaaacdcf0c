"""How the charts take clusterings and scores, and what they call them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from coterie.core.arrays import Floats
from coterie.core.errors import InputError
from coterie.evaluation.ranking import told_apart
from coterie.evaluation.registry import Role, find_measure, measure_of
from coterie.results.clustering import Clustering
from coterie.results.coerce import as_clustering, order_of
from coterie.results.hierarchy import Hierarchy
from coterie.viz.canvas import printable

ScoreLike: TypeAlias = str | Callable[..., Any]


def named_clusterings(given: Any) -> tuple[list[str], list[Clustering]]:
    """Name each result by its method, and by the parameters in which that method's results differ."""
    given = [given] if isinstance(given, Clustering | Hierarchy) else given
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"Pass a list of clusterings, or a mapping from names to them, not {given!r}.")
    listed = list(given.values() if isinstance(given, Mapping) else given)
    order = order_of(listed)
    results = [as_clustering(each, order=order) for each in listed]
    if not results:
        raise InputError("There is nothing to draw; pass at least one clustering.")
    if isinstance(given, Mapping):
        return list(map(str, given)), results
    return told_apart([_name_among(found, results) for found in results]), results


def _name_among(found: Clustering, results: list[Clustering]) -> str:
    peers = [each.method_parameters for each in results if each.method_name == found.method_name]
    differing = {
        name: value
        for name, value in found.method_parameters.items()
        if isinstance(value, int | float | str | None)
        and any(repr(each.get(name)) != repr(value) for each in peers)
    }
    others = [repr({**each, "seed": None}) for each in peers]
    if len(set(others)) == len(others):  # They differ without their seeds.
        differing.pop("seed", None)
    shown = ", ".join(
        f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in differing.items()
    )
    return (found.method_name or "clustering") + (f" ({shown})" if shown else "")


def score_name(score: ScoreLike) -> str:
    """Return a score's name as an axis shows it."""
    measure = measure_of(score)
    if measure is None:
        return printable(score if isinstance(score, str) else getattr(score, "__name__", "score"))
    return measure.name[0].upper() + measure.name[1:].replace("_", " ")


def _function_of(score: ScoreLike, role: Role) -> Callable[..., Any]:
    return score if callable(score) else find_measure(str(score), role)


def comparison_score(score: ScoreLike) -> Callable[[Clustering, Clustering], float]:
    function = _function_of(score, "comparison")

    def number(first: Clustering, second: Clustering) -> float:
        result: Any = function(first, second)
        return float(result.score if hasattr(result, "score") else result)

    return number


def community_scores(score: ScoreLike, found: Clustering) -> Floats:
    """Return a fitness score's value for each community."""
    function = _function_of(score, "fitness")
    measure = measure_of(function)
    if measure is not None and not measure.per_community:
        raise InputError(f"{measure.name} has no value for each community; use a score such as conductance.")
    graph = found.graph if measure is None else None  # A measure takes the graph as it was when clustered.
    values = np.asarray(function(graph, found, summary=False), float)
    if values.shape != (found.n_communities,):
        raise InputError(f"{score_name(score)} must return one number per community when summary=False.")
    return values
