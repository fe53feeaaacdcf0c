import os
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import CancelledError, wait

import psutil
import pytest

from coterie import InputError, read_graph
from coterie.execution.child import memory_limit
from coterie.execution.pools import JobCrashError, JobMemoryError, JobTimeoutError, Shared
from coterie.execution.running import open_pool, run_jobs
from coterie.readwrite.source import without_paths
from coterie.runtime.progress import Progress
from tests.processes import eventually, is_gone, start_script


@pytest.fixture(scope="module", params=["processes", "dask"])
def pool(request):
    executor = request.getfixturevalue("dask_client") if request.param == "dask" else "processes"
    with open_pool(executor, 1) as opened:
        yield opened


def sleeper(path):
    def sleep():
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
        path.with_suffix(".draft").write_text(f"{os.getpid()} {child.pid}")
        path.with_suffix(".draft").rename(path)
        time.sleep(60)

    return sleep


def test_a_job_runs_in_another_process_whose_prints_and_reads_do_no_harm(pool):
    job = pool.submit(lambda text: (print(text), sys.stdin.read(), os.getpid())[1:], "noise")
    read, pid = job.result()
    assert read == ""
    assert pid != os.getpid()


def test_a_job_that_grows_past_its_memory_limit_fails_alone(pool):
    def hold(megabytes, seconds):
        with memory_limit(100_000_000):
            held = b"x" * (megabytes * 1_000_000)
            time.sleep(seconds)
        return len(held)

    with pytest.raises(JobMemoryError, match="memory limit of 100 MB"):
        pool.submit(hold, 200, 60).result()
    assert pool.submit(hold, 80, 0.2).result() == 80_000_000


def test_an_error_comes_back_with_its_traceback(pool):
    error = pool.submit(lambda: 1 / 0).exception()
    assert isinstance(error, ZeroDivisionError)
    assert "in <lambda>" in error.__notes__[0]


def test_errors_that_cannot_be_raised_here_keep_their_words(pool):
    class PickyError(Exception):
        def __init__(self, first, second):
            super().__init__(first + second)

    def fail():
        raise PickyError("a", "b")

    assert str(pool.submit(fail).exception()) == "PickyError: ab"
    assert str(pool.submit(sys.exit, 3).exception()) == "SystemExit: 3"


def test_a_crash_costs_one_job(pool):
    crash, after = pool.submit(os._exit, 7), pool.submit(abs, -2)
    with pytest.raises(JobCrashError, match="status 7"):
        crash.result()
    assert after.result() == 2


def test_a_timeout_stops_a_job_that_holds_the_gil(pool):
    with pytest.raises(JobTimeoutError, match=r"0\.2 s"):
        pool.submit(re.match, "(a*)*b", "a" * 99, timeout=0.2).result()


def test_waiting_and_compiling_do_not_count_towards_a_timeout(pool):
    def compile_slowly():
        from numba.core.compiler_lock import global_compiler_lock

        with global_compiler_lock:
            time.sleep(1)
        return "done"

    pool.submit(time.sleep, 1)
    assert pool.submit(compile_slowly, timeout=0.7).result() == "done"


def test_cancelling_kills_the_job_and_what_it_started(pool, tmp_path):
    job = pool.submit(sleeper(tmp_path / "pids"))
    eventually(lambda: (tmp_path / "pids").exists() and job.started)
    assert job.cancel()
    assert wait([job], 0).done
    with pytest.raises(CancelledError):
        job.result()
    eventually(lambda: all(is_gone(int(pid)) for pid in (tmp_path / "pids").read_text().split()))


def test_progress_reaches_the_listener(pool):
    def work():
        with Progress("Counting", 4) as progress:
            progress.advance(3)

    heard = []
    job = pool.submit(lambda: (work(), time.sleep(0.5)), listener=lambda *report: heard.append(report))
    job.result()
    assert heard == [("Counting", 3, 4)]


def test_a_shared_value_is_unpacked_once_a_process(pool):
    shared = Shared([])
    jobs = [pool.submit(lambda seen: (seen.append(0), os.getpid(), len(seen))[1:], shared) for _ in range(6)]
    assert len({job.result() for job in jobs}) == 6


def test_a_shared_value_is_dropped_with_its_handle(tmp_path):
    class Marker:
        def __del__(self):
            (tmp_path / str(os.getpid())).touch()

    with open_pool("processes", 1) as pool:
        shared = Shared(Marker())
        pid = pool.submit(lambda _: os.getpid(), shared).result()
        assert pool.submit(os.getpid).result() == pid
        assert not (tmp_path / str(pid)).exists()
        del shared
        pool.submit(os.getpid).result()
        assert (tmp_path / str(pid)).exists()
    assert not psutil.pid_exists(pid)


def test_what_cannot_travel_is_refused_at_once(pool):
    with pytest.raises(InputError, match="cannot be sent"):
        pool.submit(id, Shared(threading.Lock()))


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere a worker needs the GIL to end itself")
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_no_worker_outlives_a_script_without_a_main_guard(tmp_path, ending):
    script = start_script(
        tmp_path,
        """
        import os, re, signal
        from coterie.execution.processes import ProcessPool
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with ProcessPool(1) as pool:
            pool.submit(lambda: (open(f"{os.getpid()}.pid", "w"), re.match("(a*)*b", "a" * 99))).result()
        """,
    )
    eventually(lambda: any(tmp_path.glob("*.pid")))
    script.send_signal(ending)
    script.wait(30)
    eventually(lambda: is_gone(int(next(tmp_path.glob("*.pid")).stem)))


def test_results_keep_their_order_and_are_made_on_demand():
    started = []

    def work(unit, task):
        started.append(task)
        time.sleep(unit * (3 - task % 4))
        return task

    results = run_jobs(work, 0.01, range(1000), threads=2)
    assert [next(results) for _ in range(8)] == list(range(8))
    results.close()
    assert len(started) <= 16


def test_an_error_stops_the_jobs_on_other_threads():
    running, stopped = threading.Event(), threading.Event()

    def work(_, task):
        if task == 0:
            running.wait(30)
            raise KeyError(task)
        with Progress("Spinning") as progress:
            running.set()
            try:
                for _ in range(6000):
                    time.sleep(0.01)
                    progress.advance()
            finally:
                stopped.set()

    with pytest.raises(KeyError):
        list(run_jobs(work, None, range(2), threads=2))
    assert stopped.wait(30)


def test_threads_keep_their_callers_limits_on_reading(tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\na,b\n")
    with without_paths(), pytest.raises(InputError, match="cannot be opened by name"):
        list(run_jobs(lambda _, path: read_graph(path), None, [tmp_path / "edges.csv"]))


@pytest.mark.parametrize(("executor", "threads"), [("proceses", 1), (3, 1), ("threads", 0)])
def test_bad_choices_are_refused(executor, threads):
    with pytest.raises(InputError, match=r"executor|threads"):
        open_pool(executor, threads)


def test_the_cluster_of_these_tests_listens_on_loopback_only(dask_client):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [
        each for process in processes if not is_gone(process.pid) for each in process.net_connections()
    ]
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
