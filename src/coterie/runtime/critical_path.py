"""Simulating a job on more cores than the machine has.

Inside `simulate_cores`, tasks that would run side by side run in turn, and each is timed. A parallel stage
then counts as long as its busiest core would take. This ignores memory bandwidth and contention between
cores.
"""

import heapq
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

import numpy as np

if TYPE_CHECKING:
    from coterie.runtime.tickets import Tickets

Task = TypeVar("Task")
Result = TypeVar("Result")


@dataclass
class Simulation:
    """`seconds_saved` is by how much the simulated cores would have shortened the work so far."""

    n_cores: int
    seconds_saved: float = 0.0

    def run_stage(
        self, function: Callable[[Task, int], Result], tasks: Iterable[Task], n_workers: int
    ) -> list[Result]:
        """Return `function(task, worker)` for each task, giving each to the worker that is free first."""
        busy_until, results = [(0.0, worker) for worker in range(n_workers)], []
        # Parallel work inside a task gets no credit, as the cores are taken.
        seconds_saved = self.seconds_saved
        for task in tasks:
            (seconds, worker), start = busy_until[0], time.perf_counter()
            results.append(function(task, worker))
            heapq.heapreplace(busy_until, (seconds + time.perf_counter() - start, worker))
        self.seconds_saved = seconds_saved + sum(seconds for seconds, _ in busy_until) - max(busy_until)[0]
        return results

    def run_tickets(self, run_kernel: Callable[[int], None], tickets: "Tickets", n_workers: int) -> None:
        """Let one thread do all tickets, and count each stage as long as its busiest worker would take."""
        start = time.perf_counter()
        run_kernel(0)
        kernel_seconds = time.perf_counter() - start
        cycles = np.diff(tickets.clock).reshape(tickets.n_stages, tickets.per_stage)
        busy_until = np.zeros((tickets.n_stages, n_workers), np.int64)
        for task_cycles in cycles.T:
            busy_until[np.arange(tickets.n_stages), busy_until.argmin(axis=1)] += task_cycles
        critical_share = busy_until.max(axis=1).sum() / max(cycles.sum(), 1)
        self.seconds_saved += time.perf_counter() - start - critical_share * kernel_seconds


current_simulation: ContextVar[Simulation | None] = ContextVar("simulation", default=None)


@contextmanager
def simulate_cores(n_cores: int) -> Iterator[Simulation]:
    """Run the block as if on this many cores. Its critical path is its duration less `seconds_saved`."""
    simulation = Simulation(n_cores)
    token = current_simulation.set(simulation)
    try:
        yield simulation
    finally:
        current_simulation.reset(token)
