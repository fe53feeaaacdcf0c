"""How much work is worth a thread or a kernel call, and how to split it.

Work is counted in steps. A step is about the cost of visiting one arc: 1 to 10 nanoseconds.
A kernel takes a threshold as an argument, because Numba would freeze it as a global.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from coterie.core.arrays import Array
from coterie.runtime.progress import Progress

Span: TypeAlias = tuple[int, int]
# A number of items of equal cost, or the running total of their costs from 0, such as `csr.indptr`.
Items: TypeAlias = int | Array

_ceiling = sys.maxsize


def threshold(amount: int) -> int:
    """Return a threshold of work, or less inside `shrink_thresholds`.

    A method calls this itself only for a threshold that its results depend on, such as a batch size.
    """
    return min(amount, _ceiling)


def steps_per_thread() -> int:
    """Return the least work that is worth a thread. Less than this is done before the thread has woken."""
    return threshold(40_000)


def steps_per_call() -> int:
    """Return the most work for one kernel call. Python hears Ctrl-C only between calls."""
    return threshold(2**24)


def values_per_block() -> int:
    """Return how many temporary values to hold at once, so that memory does not grow with the job."""
    return threshold(2**18)


def are_thresholds_shrunk() -> bool:
    return _ceiling < sys.maxsize


@contextmanager
def shrink_thresholds(ceiling: int = 64) -> Iterator[None]:
    """Cap every threshold in this process, so that a test on a small graph uses threads and pauses."""
    global _ceiling
    before, _ceiling = _ceiling, ceiling
    try:
        yield
    finally:
        _ceiling = before


def split(items: Items, n_parts: int) -> list[Span]:
    """Split items into at most `n_parts` spans `(first, end)` of about equal cost. No span is empty."""
    size = items.size - 1 if isinstance(items, np.ndarray) else int(items)
    if n_parts <= 1 or size <= 1:
        return [(0, size)] if size > 0 else []
    if isinstance(items, np.ndarray):
        shares = (np.arange(1, n_parts) * (int(items[-1]) / n_parts)).astype(items.dtype)
        bounds = [0, *np.searchsorted(items, shares).tolist(), size]
    else:
        n_parts = min(n_parts, size)
        bounds = [size * part // n_parts for part in range(n_parts + 1)]
    return [(first, end) for first, end in pairwise(bounds) if first < end]


def count_steps(items: Items, cost: float) -> int:
    """Return the work on some items, where `cost` is the number of steps per item or per unit of cost."""
    return int(cost * int(items[-1] if isinstance(items, np.ndarray) else items))


def split_into_calls(items: Items, cost: float = 1) -> list[Span]:
    """Split items into spans that each fit one kernel call. For `cost`, see `count_steps`."""
    return split(items, 1 + count_steps(items, cost) // steps_per_call())


def spans_of_work(steps: Array) -> list[Span]:
    """Split items that take so many steps each into spans that each fit one kernel call."""
    return split_into_calls(np.append(0, np.cumsum(steps)))


def run_resumable(kernel: Callable[[int, int], int], n_items: int, label: str) -> None:
    """Call `kernel(first, max_steps)` until all items are done, for work whose cost is not known ahead.

    The kernel starts at item `first`, stops after about `max_steps`, and returns the item to resume at.
    """
    first = 0
    with Progress(label, n_items) as progress:
        while first < n_items:
            first, before = kernel(first, steps_per_call()), first
            progress.advance(first - before)
