"""The threads of one call, with their scratch space, progress and cancellation.

Numba's `prange` is not used, because it breaks under fork and when it is called from several threads.
"""

import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TYPE_CHECKING, Any, Self, TypeVar

from coterie.runtime.critical_path import current_simulation
from coterie.runtime.machine import available_cores
from coterie.runtime.progress import Progress, checkpoint, stop_on_failure
from coterie.runtime.work import (
    Items,
    Span,
    are_thresholds_shrunk,
    count_steps,
    split,
    steps_per_call,
    steps_per_thread,
    threshold,
)

if TYPE_CHECKING:
    from coterie.runtime.tickets import Tickets

Task = TypeVar("Task")
Result = TypeVar("Result")
Space = TypeVar("Space")

_TASKS_PER_THREAD = 8  # Costs are estimates, so a thread that is done early should find more to do.
_TICKETS_PER_THREAD, _ITEMS_PER_TICKET = 3, 64


def usable_threads(threads: int | None) -> int:
    """Return how many threads to run where `threads` are allowed. More than the cores would only wait."""
    if threads == 1 or (threads is not None and are_thresholds_shrunk()):
        return threads
    simulation = current_simulation.get()
    n_cores = available_cores() if simulation is None else simulation.n_cores
    return min(threads or n_cores, n_cores)


class Scratch(dict[int, Space]):
    """Scratch space by the number of a worker. Each worker makes its own when it first asks for it."""

    def __init__(self, make: Callable[[], Space]) -> None:
        self._make = make

    def __missing__(self, worker: int) -> Space:
        space = self[worker] = self._make()
        return space


class Workers:
    """A pool of threads that lives for one `with` block. The calling thread is worker 0.

    Threads start only when `map` has tasks for them, so a small job pays almost nothing.

    Parameters
    ----------
    threads
        The most threads to use, or None for all available cores.
    label, total
        What the progress bar says, and the sum of all calls of `advance`, if that is known.
    steps
        The work in the largest call of `map`, if that is known. It limits `count`.
    """

    def __init__(
        self,
        threads: int | None,
        label: str | None = None,
        total: float | None = None,
        *,
        steps: float = math.inf,
    ) -> None:
        self._threads = threads
        self._useful_threads = steps / steps_per_thread()
        self._count = 1 if self._useful_threads < 2 else 0
        self._progress = None if label is None else Progress(label, total)
        self._pool: ThreadPoolExecutor | None = None

    def __enter__(self) -> Self:
        if self._progress is not None:
            self._progress.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if self._pool is not None:
                self._pool.shutdown()
        finally:
            if self._progress is not None:
                self._progress.__exit__()

    @property
    def count(self) -> int:
        """The number of workers. It is found on first use, as counting cores takes an import of 15 ms."""
        if not self._count:
            self._count = int(min(self._useful_threads, usable_threads(self._threads)))
        return self._count

    def count_for(self, steps: float) -> int:
        """Return how many of the workers this much work can keep busy."""
        useful = int(steps // steps_per_thread())
        return 1 if useful < 2 else min(useful, self.count)

    def split(self, items: Items, cost: float = 1) -> list[Span]:
        """Split items into spans `(first, end)` for `map`: enough to share, and each short enough to cancel.

        `cost` is the number of steps per item, or per entry if `items` holds offsets such as `csr.indptr`.
        The spans depend on the number of threads, so a result must not depend on them.
        """
        steps = count_steps(items, cost)
        n_tasks = 1 + steps // steps_per_call()
        if self.count_for(steps) > 1:
            n_tasks = max(n_tasks, min(_TASKS_PER_THREAD * self.count, steps // steps_per_thread()))
        return split(items, n_tasks)

    def scratch(self, make: Callable[[], Space]) -> Scratch[Space]:
        """Return scratch space that a task indexes by its `worker`. It lasts from one `map` to the next."""
        return Scratch(make)

    def advance(self, amount: float = 1) -> None:
        """Count work towards the `total` of the progress bar, and stop if the job was cancelled."""
        if self._progress is None:
            checkpoint()
        else:
            self._progress.advance(amount)

    def map(
        self, function: Callable[[Task, int], Result], tasks: Sequence[Task], label: str | None = None
    ) -> list[Result]:
        """Return `function(task, worker)` for each task, in order. All threaded work goes through here.

        Any worker may get any task, so a result must not depend on `worker`. With a `label`, a progress
        bar counts the tasks. After an error or Ctrl-C no further task starts, running tasks stop at
        their next checkpoint, and the first error is raised.
        """
        if label is None:
            return self._run(function, tasks, lambda _: checkpoint())
        with Progress(label, len(tasks)) as progress:
            return self._run(function, tasks, progress.advance)

    def share(self, run_kernel: Callable[[int], None], tickets: "Tickets") -> None:
        """Call `run_kernel(worker)` on all threads. The kernel does the tasks whose tickets it can claim."""
        if (simulation := current_simulation.get()) is None:
            self.map(lambda _, worker: run_kernel(worker), range(self.count))
        else:
            simulation.run_tickets(run_kernel, tickets, self.count)

    def count_chunks(self, n_items: int) -> int:
        """Return into how many tickets to cut a stage, so that threads end together but claims stay rare."""
        most = n_items // threshold(_ITEMS_PER_TICKET)
        return 1 if self.count == 1 else max(1, min(most, _TICKETS_PER_THREAD * self.count))

    def _run(
        self, function: Callable[[Task, int], Result], tasks: Sequence[Task], report: Callable[[int], None]
    ) -> list[Result]:
        if len(tasks) > 1 and self.count > 1:
            if (simulation := current_simulation.get()) is not None:
                return simulation.run_stage(function, tasks, self.count)
            return self._run_on_threads(function, tasks, report)
        results = []
        for task in tasks:
            results.append(function(task, 0))
            report(1)
        return results

    def _run_on_threads(
        self, function: Callable[[Task, int], Result], tasks: Sequence[Task], report: Callable[[int], None]
    ) -> list[Result]:
        results: list[Any] = [None] * len(tasks)
        failures: list[BaseException] = []
        waiting, lock = iter(range(len(tasks))), threading.Lock()
        n_reported = 0

        def take_task() -> int | None:
            with lock:
                return None if failures else next(waiting, None)

        def run_tasks(worker: int) -> None:
            nonlocal n_reported
            while (index := take_task()) is not None:
                results[index] = function(tasks[index], worker)
                if worker == 0:
                    report(index + 1 - n_reported)
                    n_reported = index + 1

        def run_helper(worker: int) -> None:
            with stop_on_failure(failures):
                run_tasks(worker)

        # A cancelled helper stays queued until its thread wakes, and must not keep the tasks' arrays alive.
        job = [run_helper]
        pool = self._pool = self._pool or ThreadPoolExecutor(self.count - 1, "coterie")
        with stop_on_failure(failures):
            others = range(1, min(self.count, len(tasks)))
            helpers = [pool.submit(copy_context().run, lambda each: job[0](each), each) for each in others]
            run_tasks(0)
            for helper in helpers:
                if not helper.cancel():  # A thread that has not woken yet is not waited for.
                    helper.result()
        if failures:
            self._pool = None
            pool.shutdown()  # No task may still write to the caller's arrays.
            raise failures[0]
        job.clear()
        report(len(tasks) - n_reported)
        return results
