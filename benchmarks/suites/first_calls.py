"""What a first call waits for the compiler: `first_calls [PART ...] [JOB ...]`.

Parts and jobs are those of `width`, without the commands. Each job runs in a process of its own with an
empty cache, on a graph that is built already; measures, files and plots also have a clustering. Times
are processor times. It needs Linux.
"""

import os
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.harness import Contender, measure_within_limit, print_header, print_row, processor_timed
from benchmarks.walk.jobs import PARTS
from benchmarks.walk.kinds import Sample

_EDGES = 1000
_LIMIT_SECONDS = 600
_ALL_MEASURES = ("evaluate", "compare")


def _first_call(job, sample, _seed):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["COTERIE_CACHE_DIR"] = folder
        return processor_timed(job(sample, Path(folder)))[1]


def _shown(outcome):
    return outcome.failure or (f"{outcome.quality:.1f}" if outcome.finished else f"over {_LIMIT_SECONDS}")


def main(*arguments):
    parts = [part for part in PARTS if part in arguments] or ["methods", "measures", "files", "plots"]
    words, sample = set(arguments) - set(PARTS), Sample("labels", _EDGES)
    print_header("Job", "Seconds")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["COTERIE_CACHE_DIR"] = folder
        print_row("Starting Numba and building a graph", f"{processor_timed(lambda: sample.graph)[1]:.1f}")
        for part in parts:
            if part != "methods":  # These come first, as this compiles Leiden for all that follow.
                _ = sample.cover
            for name, job in PARTS[part]().items():
                if words.intersection(name.split()) if words else part != "measures" or name in _ALL_MEASURES:
                    contender = Contender(name, partial(_first_call, job, sample), float, _LIMIT_SECONDS)
                    print_row(name, _shown(measure_within_limit(contender)))
