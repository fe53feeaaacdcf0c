"""Polars' threads do not survive a fork, and the forked process would wait for them forever.

Users need not know that files are read with Polars, so there such work goes to a new process.
"""

import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_CALL = """
import pickle, sys
sys.path = pickle.load(sys.stdin.buffer)
try:
    function, arguments, options = pickle.load(sys.stdin.buffer)
    outcome = function(*arguments, **options), None
except Exception as error:
    outcome = None, error
pickle.dump(outcome, sys.stdout.buffer)
"""
_had_threads = _lost_threads = False


def unforked(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Make a function that uses Polars safe after a fork. It must have no effect but its result."""

    @wraps(function)
    def call(*arguments: Parameters.args, **options: Parameters.kwargs) -> Result:
        if not _lost_threads:
            return function(*arguments, **options)
        import pickle
        import subprocess

        request = pickle.dumps(sys.path) + pickle.dumps((call, arguments, options))
        command = [sys.executable, "-P", "-c", _CALL]
        result, error = pickle.loads(
            subprocess.run(command, input=request, stdout=subprocess.PIPE, check=True).stdout
        )
        if error is not None:
            raise error
        return result

    return call


def _look_for_threads() -> None:
    """Only Linux forks by default, and only it lists the names of threads."""
    global _had_threads
    if "polars" in sys.modules and not _had_threads:
        from contextlib import suppress
        from pathlib import Path

        for name in Path("/proc/self/task").glob("*/comm"):
            with suppress(OSError):  # The thread has ended.
                _had_threads |= name.read_bytes() == b"polars-0\n"


def _lose_threads() -> None:
    global _lost_threads
    _lost_threads = _had_threads


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_look_for_threads, after_in_child=_lose_threads)
