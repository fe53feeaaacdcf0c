"""Run methods over grids of parameters, and pick the best result."""

import math
import numbers
import random
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from typing import Any, TypeAlias

from coterie.core.errors import InputError, counted
from coterie.ensemble.parameters import Combinations, Ranges, check_size
from coterie.evaluation.registry import FitnessResult, UndefinedScoreError, find_measure, measure_of
from coterie.execution.methods import MethodLike, Run, Runnable, Subject, run_methods
from coterie.execution.running import Executor
from coterie.graphs.convert import GraphLike
from coterie.registry.parameters import Count, Parameter, Seed, Threads
from coterie.results.clustering import Clustering
from coterie.runtime.progress import Progress
from coterie.runtime.seeds import derive_seed, resolve_seed

QualityScore: TypeAlias = str | Callable[..., Any]
Aggregate: TypeAlias = Callable[..., Any] | None
Best: TypeAlias = tuple[Clustering, Any]

_INSTANCES = Parameter("instances", Count, 10, "")
_NO_SCORE = "No run found communities that have a score; try other parameters or scores."


def grid_execution(
    graph: GraphLike,
    method: MethodLike,
    parameters: Ranges,
    *,
    seed: Seed = None,
    threads: Threads = None,
    executor: Executor = None,
) -> Iterator[Clustering]:
    """Yield a method's result for each combination of parameters, the last parameter changing fastest.

    Parameters
    ----------
    seed
        Each run gets a seed derived from this one, unless `parameters` has seeds.
    threads
        How many runs go at once on this machine; by default, one a core.

    Examples
    --------
    >>> ring = [(node, (node + 1) % 12) for node in range(12)]
    >>> [found.n_communities for found in grid_execution(ring, "leiden", {"resolution": [0, 20]})]
    [1, 12]
    """
    return pool(graph, [method], [parameters], seed=seed, threads=threads, executor=executor)


def grid_search(
    graph: GraphLike,
    method: MethodLike,
    parameters: Ranges,
    quality_score: QualityScore,
    aggregate: Aggregate = None,
    *,
    seed: Seed = None,
    threads: Threads = None,
    executor: Executor = None,
) -> Best:
    """Return the best result of `grid_execution`, and its score. A tie goes to the earlier run."""
    runs = _grid(method, parameters, resolve_seed(seed))
    return _search(graph, [runs], quality_score, aggregate, threads, executor)[0]


def random_search(
    graph: GraphLike,
    method: MethodLike,
    parameters: Ranges,
    quality_score: QualityScore,
    instances: int = 10,
    aggregate: Aggregate = None,
    *,
    seed: Seed = None,
    threads: Threads = None,
    executor: Executor = None,
) -> Best:
    """Like `grid_search`, on `instances` distinct combinations drawn at random, or on all if there are fewer.

    The grid is never listed, so it may be of any size.
    """
    combinations, base = Combinations(parameters), resolve_seed(seed)
    count = min(_INSTANCES.check(instances, "random_search"), combinations.size)
    check_size(count, "The search")
    # Floyd's sampling: `random.sample` cannot take a range beyond 2**63.
    draws, chosen = random.Random(base), set[int]()
    for last in range(combinations.size - count, combinations.size):
        index = draws.randint(0, last)
        chosen.add(last if index in chosen else index)
    runs = _runs(method, combinations, sorted(chosen), base)
    return _search(graph, [runs], quality_score, aggregate, threads, executor)[0]


def pool(
    graph: GraphLike,
    methods: Iterable[MethodLike],
    configurations: Iterable[Ranges],
    *,
    seed: Seed = None,
    threads: Threads = None,
    executor: Executor = None,
) -> Iterator[Clustering]:
    """Yield the results of `grid_execution` for each method in turn, with its own ranges of parameters."""
    runs = [run for grid in _grids(methods, configurations, seed) for run in grid]
    return run_methods(graph, runs, threads=threads, executor=executor)


def pool_grid_filter(
    graph: GraphLike,
    methods: Iterable[MethodLike],
    configurations: Iterable[Ranges],
    quality_score: QualityScore,
    aggregate: Aggregate = None,
    *,
    seed: Seed = None,
    threads: Threads = None,
    executor: Executor = None,
) -> Iterator[Best]:
    """Yield the result of `grid_search` for each method in turn, with its own ranges of parameters.

    If no result of some method has a score, that method yields one of them with the worst possible score,
    which is infinite, and a note that says why. If that holds for every method, it is an error.
    """
    grids = _grids(methods, configurations, seed)
    return iter(_search(graph, grids, quality_score, aggregate, threads, executor))


def _runs(method: MethodLike, combinations: Combinations, indices: Iterable[int], seed: int) -> list[Run]:
    runnable = Runnable.of(method)
    return [Run(runnable.given(combinations.at(index)), derive_seed(seed, index)) for index in indices]


def _grid(method: MethodLike, parameters: Ranges, seed: int) -> list[Run]:
    combinations = Combinations(parameters)
    check_size(combinations.size, "The grid")
    return _runs(method, combinations, range(combinations.size), seed)


def _grids(methods: Iterable[MethodLike], configurations: Iterable[Ranges], seed: Seed) -> list[list[Run]]:
    if isinstance(methods, str) or not isinstance(methods, Iterable):
        raise InputError("A pool takes a list of methods; for one method, use grid_execution or grid_search.")
    methods, configurations, base = list(methods), list(configurations), resolve_seed(seed)
    if len(methods) != len(configurations):
        raise InputError(
            f"Give one list of parameters a method: there are {len(methods)} methods and "
            f"{len(configurations)} lists. An empty list runs a method with its defaults."
        )
    return [_grid(method, ranges, base) for method, ranges in zip(methods, configurations, strict=True)]


def _search(
    graph: GraphLike,
    grids: Sequence[list[Run]],
    quality_score: QualityScore,
    aggregate: Aggregate,
    threads: Threads,
    executor: Executor,
) -> list[Best]:
    """Return the best of each grid."""
    score = find_measure(quality_score, "fitness") if isinstance(quality_score, str) else quality_score
    measure = measure_of(score)
    if not callable(score) or (measure is not None and measure.role != "fitness"):
        raise InputError(
            "quality_score is a fitness score or a function of a graph and a clustering; to match a known "
            "truth, pass lambda graph, found: evaluation.adjusted_mutual_information(found, truth)."
        )
    if aggregate is None:
        aggregate = max if measure is None or measure.higher_is_better else min
    elif not callable(aggregate):
        raise InputError(f"aggregate is a function such as max or min, not {aggregate!r}.")
    runs = [run for grid in grids for run in grid]
    subject = Subject.of(graph, methods=[run.method for run in runs])
    scored_on = subject.shown if measure is None else subject.graph

    refusals: list[UndefinedScoreError] = []
    unscorable_grids: list[InputError] = []

    def scored(results: Iterator[Clustering]) -> Generator[Best, None, None]:
        has_score, fallback = False, None
        for found in results:
            try:
                quality = score(scored_on, found) if len(found) else math.nan
            except UndefinedScoreError as error:
                fallback = fallback if refusals else found
                refusals.append(error.with_traceback(None))  # The traceback would keep the result in memory.
                continue
            if math.isnan(as_number(quality)):
                fallback = fallback or found
            else:
                has_score = True
                yield found, quality
        if fallback and not has_score:
            unscorable_grids.append(refusals[0] if refusals else InputError(_NO_SCORE))
            fallback.notes += [] if refusals else [_NO_SCORE]
            yield fallback, FitnessResult(score=math.inf if aggregate is min else -math.inf)

    best = []
    with (
        Progress("Searching", len(runs)) as progress,
        closing(run_methods(subject, runs, threads=threads, executor=executor, progress=progress)) as results,
    ):
        for grid in grids:
            candidates = scored(islice(results, len(grid)))
            # These two hold only the best so far; another function may want a list.
            items = candidates if aggregate in (min, max) else list(candidates)
            best.append(aggregate(items, key=lambda item: as_number(item[1])))
            if refusals:
                note = f"{len(refusals):,} of {counted(len(grid), 'run')} ranked last: {refusals[0]}"
                best[-1][0].notes.append(note)
                refusals.clear()
    if unscorable_grids and len(unscorable_grids) == len(grids):
        raise unscorable_grids[0]
    return best


def as_number(quality: Any) -> float:
    """Return what a measure or a user's own score gave, as a plain number."""
    value = getattr(quality, "score", quality)
    if not isinstance(value, numbers.Real):
        raise InputError(f"A score must return a number, not a {type(value).__name__}.")
    return float(value)
