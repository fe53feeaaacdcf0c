"""Calls that cannot pause, such as those of a solver, made in a way that Ctrl-C still ends the wait."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from coterie.runtime.progress import checkpoint

Result = TypeVar("Result")

_SECONDS_BETWEEN_CHECKPOINTS = 0.1


def call_with_checkpoints(function: Callable[[], Result]) -> Result:
    """Call a function that releases the GIL on a thread of its own, and wait for it between checkpoints.

    If the work is cancelled, the function runs on unheeded, so it may write only to arrays that are given up
    with the work. Unlike those of a pool, its thread does not keep the process from ending.
    """
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(function())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="coterie-long-call", daemon=True).start()
    while not wait([outcome], _SECONDS_BETWEEN_CHECKPOINTS).done:
        checkpoint()
    return outcome.result()
