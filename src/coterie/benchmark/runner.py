"""Run a study: methods by graphs by repeats, in worker processes, resuming from a store."""

import os
import queue
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from itertools import groupby
from typing import Any

from coterie.benchmark.fingerprints import fingerprint
from coterie.benchmark.instances import REPEATS, Instance, as_instances, as_text
from coterie.benchmark.plan import Cell, as_variants, cells_of, refuse_repeated
from coterie.benchmark.results import FIXED_COLUMNS, Runs
from coterie.benchmark.scores import Score, as_scores
from coterie.benchmark.store import Store
from coterie.benchmark.trial import GeneratorTimeoutError, Outcome, Trial, carry_out, describe
from coterie.core.errors import InputError, counted
from coterie.execution.pools import ClusterLostError, Job, JobCrashError, JobTimeoutError, Pool, Shared
from coterie.execution.running import SECONDS_BETWEEN_SIGNS_OF_LIFE, Executor, open_pool
from coterie.execution.threads import ThreadPool
from coterie.readwrite.result_formats.table_output import encoded_table
from coterie.registry.parameters import Parameter, Positive, Seed, Threads
from coterie.runtime.forks import refuse_if_forked
from coterie.runtime.progress import Progress
from coterie.runtime.seeds import resolve_seed

_TIMEOUT = Parameter("timeout", Positive | None, None, "")
_LEAST_GENERATOR_TIMEOUT = 60  # A short timeout is meant for the methods.


def run(
    methods: Any,
    graphs: Any,
    scores: Any = None,
    *,
    repeats: int = 1,
    timeout: float | None = None,
    store: str | os.PathLike[str] | None = None,
    retry: bool = False,
    seed: Seed = 0,
    threads: Threads = None,
    executor: Executor = None,
) -> Runs:
    """Run every method on every graph and score the results. A run that fails costs only its own row.

    Parameters
    ----------
    methods
        A list, or a mapping from labels. Each is a method, its name, any function of a graph that returns
        communities, or a pair such as `("leiden", {"resolution": [0.5, 1]})`.
    graphs
        A list, or a mapping from names. Each is a graph in any form, a pair (graph, truth), or an item
        of `grid`.
    scores
        A list, or a mapping from the names of columns. Each is a measure, its name, or a function of
        `(graph, found)`, `(found, truth)` or `(graph, found, truth)`. By default "ami" and "nmi", or
        "modularity" if a graph has no truth.
    repeats
        How often to run each method on each graph, with another seed each time.
    timeout
        The seconds after which a method, or one score, is killed; so is a generator, but not within a
        minute. Compiling does not count.
    store
        A folder that keeps finished runs, so that a later call does only what is missing.
    retry
        Whether to run again what the store holds as failed. A run that timed out is always tried again
        under a longer timeout.
    seed
        The seeds of all runs derive from it.
    threads
        How many runs go at once on this machine; by default, one a core. Each run has one thread.
    executor
        A Dask client or its scheduler's address, to run there in place of local processes.

    Notes
    -----
    After Ctrl-C or the loss of a cluster, the exception has the finished runs in its attribute `runs`.
    Without a store, their table is also saved to a temporary file, which the exception names.
    """
    refuse_if_forked()
    instances = as_instances(graphs)
    if scores is None:
        scores = ["ami", "nmi"] if all(each.may_have_truth for each in instances) else ["modularity"]
    columns = as_scores(scores)
    cells = cells_of(instances, as_variants(methods), REPEATS.check(repeats, "run"), resolve_seed(seed))
    refuse_repeated([*FIXED_COLUMNS, *(score.name for score in columns)], "columns")
    for score in columns:
        if "truth" in score.inputs and not any(each.may_have_truth for each in instances):
            raise InputError(f"{score.name} needs the true communities; give graphs as pairs (graph, truth).")
    timeout = _TIMEOUT.check(timeout, "run")
    with ExitStack() as stack:
        pool = stack.enter_context(open_pool("processes" if executor is None else executor, threads))
        if isinstance(pool, ThreadPool):
            raise InputError("A study runs in processes, which can be killed; leave out executor.")
        opened = None if store is None else stack.enter_context(closing(Store(store)))
        runner = _Runner(cells, columns, timeout, opened)
        missing = runner.recall(retry)
        n_reused = len(cells) - len(missing)
        try:
            runner.complete(missing, pool)
        except (KeyboardInterrupt, ClusterLostError) as stop:
            _hand_over(runner.finished_runs(n_reused), stop, is_stored=store is not None)
            raise
    return runner.finished_runs(n_reused)


def _hand_over(runs: Runs, stop: BaseException, *, is_stored: bool) -> None:
    """Attach the finished runs to what stopped a study, and save them too, as a script may not catch it."""
    vars(stop)["runs"] = runs
    if len(runs) and not is_stored:
        with (
            suppress(OSError),
            tempfile.NamedTemporaryFile(prefix="coterie-runs-", suffix=".csv", delete=False) as file,
        ):
            file.write(encoded_table(runs.to_frame(), "csv")[0])
            file.flush()
            stop.add_note(f"The table of the {counted(len(runs), 'finished run')} is in {file.name}.")


class _Runner:
    """Holds the outcome of each run, and fills in those that are missing."""

    def __init__(
        self, cells: Sequence[Cell], scores: Sequence[Score], timeout: float | None, store: Store | None
    ) -> None:
        self._cells, self._columns, self._timeout, self._store = cells, scores, timeout, store
        self.outcomes: dict[int, Outcome] = {}
        self._unmade: dict[Instance, GeneratorTimeoutError] = {}
        self.score_keys = [
            score.name if store is None else fingerprint([score.function, score.inputs]) for score in scores
        ]
        self._keys = [] if store is None else _keys_of(cells)
        self._scores = Shared(dict(zip(self.score_keys, scores, strict=True)))
        functions = {id(cell.variant.method.function): cell.variant.method.function for cell in cells}
        self._functions = {identity: Shared(function) for identity, function in functions.items()}
        self._all_registered = all(score.registered for score in scores) and all(
            cell.variant.method.registered for cell in cells
        )

    def finished_runs(self, n_reused: int) -> Runs:
        indices = sorted(filter(self._is_complete, self.outcomes))
        cells = [self._cells[index] for index in indices]
        outcomes = [self.outcomes[index] for index in indices]
        return Runs.of(cells, outcomes, self._columns, self.score_keys, n_reused)

    def recall(self, retry: bool) -> list[int]:
        """Take what the store has, and return the runs that still need work."""
        for index, key in enumerate(self._keys):
            assert self._store is not None
            stored = self._store.outcome(key)
            if stored is None or (stored.error is not None and (retry or self._may_now_finish(stored))):
                continue
            kept = {name: each for name, each in stored.scores.items() if not (retry and "error" in each)}
            self.outcomes[index] = replace(stored, scores=kept)
        return [index for index in range(len(self._cells)) if not self._is_complete(index)]

    def _may_now_finish(self, failed: Outcome) -> bool:
        if failed.stopped is None:
            return False
        limit = failed.stopped["timeout"]
        has_longer = limit is not None and (self._timeout is None or self._timeout > limit)
        return has_longer or not set(failed.stopped["scores"]) <= set(self.score_keys)

    def _is_complete(self, index: int) -> bool:
        outcome = self.outcomes.get(index)
        return outcome is not None and (
            outcome.error is not None or outcome.scores.keys() >= {*self.score_keys}
        )

    def complete(self, missing: list[int], pool: Pool) -> None:
        """Do these runs, and store each as soon as it ends."""
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        running: dict[Job, int] = {}
        submissions = self._submissions(missing, pool)
        with Progress("Runs", len(self._cells)) as progress:
            progress.advance(len(self._cells) - len(missing))
            try:
                while True:
                    # What has ended goes to disk before more is sent, as packing a graph takes time.
                    has_room = len(running) < pool.backlog and finished.empty()
                    if has_room and (submitted := next(submissions, None)):
                        running[submitted[0]] = submitted[1]
                        submitted[0].add_done_callback(finished.put)
                        continue
                    if not running:
                        return
                    try:
                        job = finished.get(timeout=SECONDS_BETWEEN_SIGNS_OF_LIFE)
                    except queue.Empty:
                        progress.advance(0)
                    else:
                        self._record(running.pop(job), job)
                        for other, index in running.items() if self._unmade else ():
                            if self._cells[index].instance in self._unmade:
                                other.cancel()
                        progress.advance()
            finally:
                for job in running:
                    job.cancel()

    def _submissions(self, missing: list[int], pool: Pool) -> Iterator[tuple[Job, int]]:
        if missing:
            _ = [each.payload for each in self._functions.values()]  # Refused now, not after hours.
        for instance, indices in groupby(missing, lambda index: self._cells[index].instance):
            graph = Shared(instance.converted_only() if self._all_registered else instance)
            for index in indices:
                if instance in self._unmade:
                    yield _make_cancelled_job(), index
                else:
                    function = self._functions[id(self._cells[index].variant.method.function)]
                    yield pool.submit(carry_out, graph, function, self._scores, self._trial(index)), index

    def _trial(self, index: int) -> Trial:
        _, (_, method), _, seed = self._cells[index]
        timeouts = self._timeout, self._timeout and max(self._timeout, _LEAST_GENERATOR_TIMEOUT)
        return Trial(
            method.name, method.arguments, seed, *timeouts, self._store is not None, self._earlier(index)
        )

    def _earlier(self, index: int) -> Outcome | None:
        """Return a stored run that lacks only scores, with its communities."""
        if self._store is None or index not in self.outcomes:
            return None
        communities = self._store.communities(self._keys[index])
        return None if communities is None else replace(self.outcomes[index], communities=communities)

    def _record(self, index: int, job: Job) -> None:
        instance, (label, method), _, seed = self._cells[index]
        error = self._unmade[instance] if job.cancelled() and instance in self._unmade else job.exception()
        if isinstance(error, ClusterLostError):
            raise error
        if isinstance(error, GeneratorTimeoutError):
            self._unmade[instance] = error
        outcome = job.result() if error is None else self._lost(index, error)
        # A worker that could not even start the run says nothing about the method.
        is_final = error is None or outcome.stopped is not None
        if self._store is not None and is_final:
            arguments = {name: as_text(value) for name, value in method.arguments.items()}
            names = {key: score.name for key, score in self._scores.value.items()}
            about = {
                "method": label,
                "parameters": arguments,
                "graph": instance.name,
                "seed": seed,
                "scores": names,
            }
            self._store.put(self._keys[index], about, outcome)
        self.outcomes[index] = replace(outcome, communities=None)

    def _lost(self, index: int, error: BaseException) -> Outcome:
        """Return the outcome of a run that gave no answer."""
        was_stopped = isinstance(error, JobTimeoutError | JobCrashError)
        reason = str(error) if was_stopped else describe(error)
        if (earlier := self.outcomes.get(index)) is not None:  # Its stored scores still stand.
            return replace(
                earlier, scores={key: {"error": reason} for key in self.score_keys} | earlier.scores
            )
        limit = self._timeout if isinstance(error, JobTimeoutError) else None
        return Outcome(
            error=reason, stopped={"timeout": limit, "scores": self.score_keys} if was_stopped else None
        )


def _make_cancelled_job() -> Job:
    job = Job(None)
    job.cancel()
    return job


def _keys_of(cells: Sequence[Cell]) -> list[str]:
    """Hash all that decides the communities of each run."""
    graphs = {instance: instance.key() for instance in {cell.instance for cell in cells}}
    methods = {cell.variant.label: cell.variant.method for cell in cells}
    functions = {id(method.function): method.function for method in methods.values()}
    codes = {identity: fingerprint(function) for identity, function in functions.items()}
    variants = {
        label: fingerprint([codes[id(method.function)], sorted(method.arguments.items())])
        for label, method in methods.items()
    }
    return [fingerprint([graphs[cell.instance], variants[cell.variant.label], cell.seed]) for cell in cells]
