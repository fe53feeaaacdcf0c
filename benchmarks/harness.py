"""Time contenders side by side, and print time, peak memory and quality together."""

import ctypes
import gc
import math
import multiprocessing
import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks import log

_PROCESS = Path("/proc/self")  # Only Linux can reset a process's peak memory.


@dataclass(frozen=True)
class Contender:
    """`run(seed)` is timed; `score(result)` is not, and gives a number or a tuple of them.

    With a `limit` in seconds it runs once, in a child process that is killed at the limit. The child
    works in an empty folder and prints nothing.
    """

    name: str
    run: Callable[[int], Any]
    score: Callable[[Any], float | tuple[float, ...]] | None = None
    limit: float | None = None


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: float | None = None
    quality: float | Sequence[float] | None = None
    finished: bool = True
    failure: str | None = None


def status_megabytes(field: str) -> float:
    return int(re.search(rf"{field}:\s+(\d+)", (_PROCESS / "status").read_text())[1]) * 1024 / 1e6


def _start_memory_watch() -> float:
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    (_PROCESS / "clear_refs").write_text("5")
    return status_megabytes("VmRSS")


def measure(contender: Contender, seed: int = 0, *, memory: bool = True) -> Measurement:
    """Run once. Memory is the peak above what the process held before."""
    before = _start_memory_watch() if memory and sys.platform == "linux" else None
    result, seconds = timed(contender.run, seed)
    megabytes = None if before is None else status_megabytes("VmHWM") - before
    return Measurement(seconds, megabytes, contender.score and contender.score(result))


def timed(function: Callable[..., Any], /, *arguments: Any, **options: Any) -> tuple[Any, float]:
    """Return the result of a call, and its seconds by the clock."""
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def processor_timed(function: Callable[..., Any], /, *arguments: Any, **options: Any) -> tuple[Any, float]:
    """Like `timed`, in processor time, which is steadier on a busy machine."""
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def _measure_or_fail(contender: Contender, folder: str) -> Measurement:
    os.chdir(folder)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Some peers start programs that print.
    try:
        return measure(contender)
    except Exception as error:
        return Measurement(math.nan, failure=type(error).__name__)


def processor_seconds(pid: int) -> float:
    """Count the time of a process and of all that it started."""
    process = psutil.Process(pid)
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))


def measure_within_limit(contender: Contender) -> Measurement:
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    scratch = tempfile.TemporaryDirectory()
    child = context.Process(target=lambda: sender.send(_measure_or_fail(contender, scratch.name)))
    child.start()
    sender.close()
    try:
        if receiver.poll(contender.limit):
            return receiver.recv()
        if processor_seconds(child.pid) < 0.02 * contender.limit:  # As when OpenMP ran before the fork.
            return Measurement(math.nan, failure="hung")
        return Measurement(contender.limit, finished=False)
    except EOFError:
        return Measurement(math.nan, failure="crashed")
    finally:
        child.kill()
        child.join()
        scratch.cleanup()


def compare(contenders: Sequence[Contender], repeats: int = 3) -> dict[str, Measurement]:
    """Run the contenders in turn with the seeds 0, 1, ...: median time, peak memory, mean quality.

    The first contender is ours, and gets an untimed run that loads its kernels.
    """
    contenders[0].run(0)
    runs: dict[str, list[Measurement]] = {contender.name: [] for contender in contenders}
    for seed in range(repeats):
        for contender in contenders:
            if contender.limit is None:
                runs[contender.name].append(measure(contender, seed, memory=seed == 0))
            elif seed == 0:
                runs[contender.name].append(measure_within_limit(contender))
    return {
        name: Measurement(
            statistics.median(run.seconds for run in each),
            each[0].megabytes,
            None if each[0].quality is None else np.mean([run.quality for run in each], axis=0),
            each[0].finished,
            each[0].failure,
        )
        for name, each in runs.items()
    }


def run_part(parts: Iterable[Callable[..., Any]], name: str, *arguments: Any) -> Any:
    """Call the part of a suite that has this name."""
    by_name = {part.__name__: part for part in parts}
    if name not in by_name:
        sys.exit(f"Name a part of this suite: {', '.join(by_name)}.")
    return by_name[name](*arguments)


def _markdown_row(cells: Iterable[object]) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def markdown_table(header: Sequence[object], rows: Iterable[Iterable[object]] = ()) -> str:
    return "\n".join(map(_markdown_row, [header, ["---"] * len(header), *rows]))


def print_row(*cells: object) -> None:
    print(_markdown_row(cells), flush=True)
    log.add("row", cells)


def print_header(*cells: str) -> None:
    print(f"\n{markdown_table(cells)}")
    log.add("header", cells)


def print_comparisons(cases: Iterable[tuple[str, dict[str, Measurement]]], quality: str = "Quality") -> None:
    """Print a Markdown table as cases finish. A ratio is a peer's time over the first contender's."""
    print_header("Case", "Contender", "Seconds", "Ratio", "Peak MB", quality)
    for case, results in cases:
        ours = next(iter(results.values()))
        for name, result in results.items():
            if result.failure:
                print_row("", name, f"failed: {result.failure}", "", "", "")
                continue
            over = "" if result.finished else "over "
            print_row(
                case if result is ours else "",
                name,
                f"{over}{result.seconds:.3g}",
                "" if result is ours else f"{over}{result.seconds / ours.seconds:,.1f}x",
                "" if result.megabytes is None else f"{result.megabytes:,.0f}",
                ""
                if result.quality is None
                else " / ".join(f"{score:.6g}" for score in np.ravel(result.quality)),
            )
