"""`resolution_sweep`: at which scales does a graph have communities?"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, islice, pairwise
from typing import Annotated, Any, NamedTuple

import numpy as np
from annotated_types import Ge, Le, Len

from coterie.core.errors import InputError
from coterie.core.frames import FrameLibrary, to_library
from coterie.core.notebook import notebook_table
from coterie.ensemble.sweep_scales import Scales
from coterie.evaluation.comparison.omega_index import omega
from coterie.evaluation.comparison.pair_counting import adjusted_rand_index
from coterie.evaluation.registry import UndefinedScoreError
from coterie.evaluation.results import as_text
from coterie.execution.methods import MethodLike, Run, Runnable, Subject, run_methods
from coterie.execution.reruns import without
from coterie.execution.running import Executor
from coterie.graphs.convert import GraphLike
from coterie.registry.parameters import Resolution, Seed, Threads, checked
from coterie.results.clustering import Clustering
from coterie.results.summary import count_in_words
from coterie.runtime.progress import Progress
from coterie.runtime.seeds import derive_seed, resolve_seed

_STEPS_A_DOUBLING = 3
_MAX_RUNG = 24 * _STEPS_A_DOUBLING
_USUAL_RUNS = 4
_LARGE_FROM_EDGES = 50_000
_STRIDE, _MOST_STEPS = 2 * _STEPS_A_DOUBLING, 12  # On a large graph.
_SAME = 0.98  # Nothing new lies between two steps that have this adjusted Rand index.
_ALIKE = 0.9  # The adjusted Rand index from which two partitions count as one answer.
_LEAST_WIDTH = 1.5  # A plateau's last resolution over its first.


class Step(NamedTuple):
    """The best run at one resolution, and the mean adjusted Rand index between the runs there.

    With a single run, `stability` is the higher index with the runs at the two neighboring steps.
    """

    resolution: float
    clustering: Clustering
    stability: float


class Plateau(NamedTuple):
    """The resolutions from `start` to `end` all give about the `clustering` found at `resolution`."""

    start: float
    end: float
    resolution: float
    n_communities: int
    stability: float
    clustering: Clustering


@dataclass(frozen=True, repr=False, eq=False)
class Sweep:
    """A resolution sweep: `steps` by rising resolution, the `best`, and `plateaus`, widest first."""

    steps: list[Step]
    plateaus: list[Plateau]
    seed: int
    notes: list[str]
    best: Step

    def at(self, resolution: float) -> Clustering:
        """Return the communities of the nearest step."""
        return min(self.steps, key=lambda step: abs(step.resolution - resolution)).clustering

    def to_frame(self, library: FrameLibrary = "polars") -> Any:
        """Return `resolution`, `n_communities`, `quality`, `stability`, `plateau` (its rank) and `best`."""
        import polars as pl

        rows = [
            (
                resolution,
                found.n_communities,
                found.details.get("quality"),
                stability,
                next(
                    (rank for rank, each in enumerate(self.plateaus) if each.start <= resolution <= each.end),
                    None,
                ),
                resolution == self.best.resolution,
            )
            for resolution, found, stability in self.steps
        ]
        schema = {
            "resolution": float,
            "n_communities": int,
            "quality": float,
            "stability": float,
            "plateau": int,
            "best": bool,
        }
        return to_library(pl.DataFrame(rows, schema, orient="row"), library)

    def plot(self, *, ax: Any = None, path: Any = None) -> Any:
        """Draw communities and stability by resolution; see `viz.plot_resolution_sweep`."""
        from coterie.viz.sweep import plot_resolution_sweep

        return plot_resolution_sweep(self, ax=ax, path=path)

    def __repr__(self) -> str:
        heading, rows, best = self._overview()
        table = [as_text(rows)] if rows else []
        return "\n".join([heading, *table, best, *(f"Note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        heading, rows, best = self._overview()
        return notebook_table(best, rows, self.notes, text=heading)

    def _overview(self) -> tuple[str, list[dict[str, Any]], str]:
        """Return the heading of the plateaus, one row for each, and a sentence on the best resolution."""
        span = f"from resolution {self.steps[0].resolution:.3g} to {self.steps[-1].resolution:.3g}"
        rows = [
            {"plateau": rank} | {name: getattr(each, name) for name in Plateau._fields[:-1]}
            for rank, each in enumerate(self.plateaus)
        ]
        heading = f"Plateaus {span}:" if rows else f"No plateau {span}: no scale stands out."
        count = count_in_words(self.best.clustering)
        return heading, rows, f"Best resolution: {self.best.resolution:g}, with {count}."


@checked
def resolution_sweep(
    graph: GraphLike,
    method: MethodLike = "leiden",
    resolutions: Annotated[list[Resolution], Len(1, 10_000)] | None = None,
    *,
    runs: Annotated[int, Ge(2), Le(1000)] | None = None,
    seed: Seed = None,
    threads: Threads = None,
    executor: Executor = None,
    **parameters: Any,
) -> Sweep:
    """Run a method at many resolutions, name the best, and find the ranges that give one stable answer.

    Parameters
    ----------
    method, parameters
        A method with a `resolution`, such as leiden or cpm, and its other settings.
    resolutions
        By default three to each doubling, from the method's own default down to where the communities
        are the graph's components, and up to where they are dust. From 50,000 edges, about 12 of those
        are tried, most of them where the communities change.
    runs
        How many seeds to try at each resolution. By default 4, or 1 for those 12.

    Notes
    -----
    A plateau spans a factor of 1.5 or more. Along it the runs agree with each other, and with its clustering,
    by an adjusted Rand index of 0.9 or more. One giant community is no plateau, nor are communities that
    average under two nodes. The sweep ends at those, or where unstable ones have lost most of their edges and
    half of the description length that the best step saves. Communities that overlap, as those of several
    layers may, or that leave out different nodes, are compared by the omega index.

    `best` is the step that is most like the answer of `algorithms.auto`, whose search starts from the steps.
    For negative weights, layers, sides or overlaps, it is that of the widest plateau, or else the most stable
    step.

    Examples
    --------
    >>> import networkx as nx
    >>> sweep = resolution_sweep(nx.ring_of_cliques(12, 5), seed=1)
    >>> sweep.best.clustering.n_communities, sweep.plateaus[0].n_communities
    (12, 12)
    """
    seed = resolve_seed(seed)
    runnable = without(Runnable.of(method).given(parameters), "seed")
    if runnable.registered and "resolution" not in runnable.registered.parameters:
        raise InputError(f"{runnable.name} has no resolution to sweep; use a method such as leiden or cpm.")
    if "resolution" in runnable.arguments:
        raise InputError("A sweep sets the resolution itself; give a list as resolutions, or neither.")
    subject = Subject.of(graph, runnable.weight, [runnable])
    if not subject.graph.n_nodes:
        raise InputError("A graph without nodes has no communities at any resolution.")
    weighted = subject.graph.weighted_by(runnable.weight)
    declared = runnable.registered
    is_plain = declared is None or (declared.takes == "graph" and declared.kind == "partition")
    scales = Scales(weighted, threads, is_describable=is_plain and weighted.negative_edge is None)
    is_large = weighted.n_edges >= _LARGE_FROM_EDGES
    n_runs = runs or (1 if is_large and resolutions is None else _USUAL_RUNS)

    with Progress("Sweeping resolutions") as progress:

        def results_of(planned: list[Run]) -> Any:
            return run_methods(subject, planned, threads=threads, executor=executor, progress=progress)

        def seeds_at(resolution: float) -> list[int]:
            # A single run is compared with its neighbors, and so needs another seed than theirs.
            purpose = "sweep" if n_runs > 1 else f"sweep {resolution}"
            return [derive_seed(seed, index, purpose) for index in range(n_runs)]

        def steps_at(values: Sequence[float]) -> list[Step]:
            methods = {value: runnable.given({"resolution": value}) for value in values}
            results = results_of([Run(methods[value], each) for value in values for each in seeds_at(value)])
            steps = [_step(value, list(islice(results, n_runs))) for value in values]
            for step in steps:
                scales.add(step.clustering)
            return steps

        if resolutions is not None:
            steps = steps_at(sorted(set(resolutions)))
        else:
            centre = runnable.registered.parameters["resolution"].default if runnable.registered else 1.0
            if centre is None:  # The method derives it from the graph.
                (default,) = results_of([Run(runnable, derive_seed(seed, 0, "sweep"))])
                centre = default.method_parameters["resolution"]
            steps = (_bisect if is_large else _walk)(_Ladder(centre or 1.0, steps_at), scales)
    if n_runs == 1:
        steps = _with_stability_from_neighbors(steps)
    plateaus = _plateaus(steps, scales)
    at = scales.find_best([step.clustering for step in steps], seed)
    best = _steadiest(steps, plateaus, scales) if at is None else steps[at]
    return Sweep(steps, plateaus, seed, list(steps[0].clustering.notes), best)


class _Ladder:
    """The resolutions that a sweep may try, numbered from its centre, and the steps made so far."""

    def __init__(self, centre: float, steps_at: Callable[[Sequence[float]], list[Step]]) -> None:
        self._centre, self._steps_at = centre, steps_at
        self.steps: dict[int, Step] = {}

    def visit(self, rungs: Sequence[int]) -> list[Step]:
        values = [float(f"{self._centre * 2 ** (rung / _STEPS_A_DOUBLING):.3g}") for rung in rungs]
        self.steps.update(zip(rungs, self._steps_at(values), strict=True))
        return [self.steps[rung] for rung in rungs]

    def in_order(self) -> list[Step]:
        return [self.steps[rung] for rung in sorted(self.steps)]


def _walk(ladder: _Ladder, scales: Scales) -> list[Step]:
    """Visit every rung, a doubling at a time, down to the components and up to dust."""

    def is_dust(step: Step) -> bool:
        return scales.is_tiny(step.clustering) or (
            step.stability < _ALIKE and scales.is_dust(step.clustering)
        )

    for direction, is_end in ((-1, lambda step: scales.is_whole(step.clustering)), (1, is_dust)):
        for first in range(direction < 0, _MAX_RUNG, _STEPS_A_DOUBLING):
            rungs = [direction * rung for rung in range(first, first + _STEPS_A_DOUBLING)]
            if all(map(is_end, ladder.visit(rungs))):
                break
    return ladder.in_order()


def _bisect(ladder: _Ladder, scales: Scales) -> list[Step]:
    """Find both ends in long strides. Then halve the gaps: wide ones first, and those between good steps."""
    ladder.visit([0])
    for stride, is_end in ((-_STRIDE, scales.is_giant), (_STRIDE, scales.is_dust)):
        rung = 0
        while not is_end(ladder.steps[rung].clustering) and abs(rung) < _MAX_RUNG:
            rung += stride
            ladder.visit([rung])

    @cache
    def urgency(low: int, high: int) -> float:
        ends = ladder.steps[low].clustering, ladder.steps[high].clustering
        if high - low == 1 or _likeness(*ends) >= _SAME:
            return 0.0
        return (high - low) * (1 + max(0, *map(scales.saving, ends)) / most_saved)

    most_saved = max(1.0, *(scales.saving(step.clustering) for step in ladder.steps.values()))
    while 1 < len(ladder.steps) < _MOST_STEPS:
        low, high = max(pairwise(sorted(ladder.steps)), key=lambda gap: urgency(*gap))
        if not urgency(low, high):
            break
        ladder.visit([(low + high) // 2])
    return ladder.in_order()


def _with_stability_from_neighbors(steps: list[Step]) -> list[Step]:
    links = [0.0, *(_likeness(low.clustering, high.clustering) for low, high in pairwise(steps)), 0.0]
    return [step._replace(stability=max(pair)) for step, pair in zip(steps, pairwise(links), strict=True)]


def _steadiest(steps: list[Step], plateaus: list[Plateau], scales: Scales) -> Step:
    if plateaus:
        return next(step for step in steps if step.resolution == plateaus[0].resolution)
    return max(steps, key=lambda step: (not scales.is_trivial(step.clustering), step.stability))


def _likeness(first: Clustering, second: Clustering) -> float:
    if not (len(first) and len(second)):  # A method that drops small groups ends with none.
        return float(len(first) == len(second))
    try:
        return adjusted_rand_index(first, second).score
    except UndefinedScoreError:
        return omega(first, second).score


def _step(resolution: float, results: list[Clustering]) -> Step:
    pairs = combinations(results, 2) if len(results) <= 5 else pairwise(results)
    stability = float(np.mean([_likeness(*pair) for pair in pairs] or [1.0]))
    return Step(resolution, max(results, key=lambda found: found.details.get("quality", 0)), stability)


def _plateaus(steps: list[Step], scales: Scales) -> list[Plateau]:
    """Grow a range around each step that is in none yet, first those most like their neighbours."""
    free = {
        at
        for at, step in enumerate(steps)
        if step.stability >= _ALIKE and not scales.is_trivial(step.clustering)
    }

    def likeness(first: int, second: int) -> float:
        return _likeness(steps[first].clustering, steps[second].clustering) if second in free else 0.0

    def reach(centre: int, direction: int) -> int:
        end = centre
        while likeness(centre, end + direction) >= _ALIKE:
            end += direction
        return end

    plateaus = []
    for centre in sorted(
        free, key=lambda at: (-steps[at].stability - likeness(at, at - 1) - likeness(at, at + 1), at)
    ):
        if centre in free:
            first, last = reach(centre, -1), reach(centre, 1)
            start, end, (resolution, found, stability) = (
                steps[first].resolution,
                steps[last].resolution,
                steps[centre],
            )
            if end >= _LEAST_WIDTH * start and first < last:
                free -= set(range(first, last + 1))
                plateaus.append(Plateau(start, end, resolution, found.n_communities, stability, found))
    return sorted(plateaus, key=lambda each: each.start / each.end)
