"""Tasks on threads: their order, scratch space, progress, errors and cancellation."""

import threading
import time
import weakref

import numpy as np
import pytest

from coterie.runtime import work
from coterie.runtime.machine import available_cores
from coterie.runtime.progress import checkpoint, listening
from coterie.runtime.workers import Workers

PATIENCE = 20  # Seconds. Only a broken runtime waits so long.


def run_until_stopped():
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        checkpoint()
        time.sleep(0.001)


def test_threads_beyond_the_cores_are_not_started():
    assert Workers(10_000).count == available_cores()


def test_each_thread_has_its_own_scratch_and_results_keep_their_order(shrink):
    shrink(64)
    together = threading.Barrier(3, timeout=PATIENCE)
    with Workers(3) as workers:
        visitors = workers.scratch(set)

        def square(task, worker):
            visitors[worker].add(threading.get_ident())
            together.wait()
            return task**2

        assert workers.map(square, range(9)) == [task**2 for task in range(9)]
    assert visitors[0] == {threading.get_ident()}
    assert [len(idents) for idents in visitors.values()] == [1, 1, 1]
    assert len(set.union(*visitors.values())) == 3


def test_a_thread_that_is_slow_to_wake_keeps_no_arrays_alive(shrink):
    shrink(1)
    tasks, may_wake = [np.zeros(1), np.zeros(1)], threading.Event()
    with Workers(2) as workers:
        workers.map(lambda *_: None, [0, 1])
        workers._pool.submit(may_wake.wait)
        workers.map(lambda *_: None, tasks)
        array, tasks = weakref.ref(tasks[0]), None
        is_freed = array() is None
        may_wake.set()
    assert is_freed


@pytest.mark.parametrize("failing", [0, 1])
@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_an_error_on_any_thread_stops_the_others_and_is_raised(failing, error, shrink):
    shrink(64)
    together, started, finished = threading.Barrier(2, timeout=PATIENCE), [], []

    def task(number, worker):
        started.append(number)
        together.wait()
        if worker == failing:
            raise error("the cause")
        run_until_stopped()
        finished.append(number)

    before = threading.active_count()
    with Workers(2) as workers:
        with pytest.raises(error, match="the cause"):
            workers.map(task, range(10))
        assert (sorted(started), finished, threading.active_count()) == ([0, 1], [], before)
        assert workers.map(lambda number, _: number, range(4)) == [0, 1, 2, 3]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_label_counts_the_tasks(threads):
    heard = []
    with listening(lambda *report: heard.append(report)), Workers(threads) as workers:
        workers.map(lambda *_: None, range(5), "Counting")
    assert heard[-1] == ("Counting", 5, 5)


def test_a_listener_cancels_between_tasks():
    def cancel(label, done, total):
        raise RuntimeError(label, done, total)

    ran = []
    with pytest.raises(RuntimeError) as caught, listening(cancel), Workers(1, "Sweeping", 7) as workers:
        workers.map(lambda number, _: ran.append(number), range(5))
    assert (caught.value.args, ran) == (("Sweeping", 0, 7), [0])


def test_small_work_is_one_task_unless_the_thresholds_are_shrunk():
    offsets = np.arange(0, 1001, 10)
    assert Workers(4).split(offsets) == [(0, 100)]
    assert Workers(4, steps=1000).count == 1
    with work.shrink_thresholds():
        assert len(Workers(4).split(offsets)) > 4
        assert Workers(4, steps=1000).count == 4
    assert Workers(4).split(offsets) == [(0, 100)]


def test_long_work_is_split_for_one_thread_too():
    spans = Workers(1).split(1000, cost=work.steps_per_call() / 100)
    assert max(end - first for first, end in spans) <= 100
