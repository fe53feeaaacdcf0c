"""A peer's run within a limit is reported as what it was."""

import os
import sys
import time
from pathlib import Path

import pytest

from benchmarks.harness import Contender, measure_within_limit

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="The harness forks."),
    pytest.mark.filterwarnings("ignore:This process .* is multi-threaded"),
]


def spin(_):
    while True:
        pass


@pytest.mark.parametrize(
    ("run", "failure", "finished"),
    [
        (spin, None, False),
        (lambda _: time.sleep(60), "hung", True),
        (lambda _: 1 / 0, "ZeroDivisionError", True),
    ],
)
def test_only_a_peer_at_work_counts_as_over_the_limit(run, failure, finished, monkeypatch):
    monkeypatch.setattr("benchmarks.harness._start_memory_watch", lambda: 0)  # It works for a while.
    result = measure_within_limit(Contender("peer", run, limit=1.5))
    assert (result.failure, result.finished) == (failure, finished)


def test_the_run_has_an_empty_folder_that_is_then_removed():
    result = measure_within_limit(Contender("peer", lambda _: (Path.cwd(), os.listdir()), tuple, 30))
    folder, files = result.quality
    assert (files, folder.exists()) == ([], False)
