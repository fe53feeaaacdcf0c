"""Progress of long work: a bar on a terminal, and a hook for callers that watch or cancel."""

import functools
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Self, TypeAlias

if TYPE_CHECKING:
    import rich.progress

Listener: TypeAlias = Callable[[str, float, float | None], None]

_SECONDS_BEFORE_BAR = 1.0
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_outermost: ContextVar["Progress | None"] = ContextVar("outermost", default=None)
_failures: ContextVar[Sequence[BaseException]] = ContextVar("failures", default=())


class _StoppedError(Exception):
    """Ends a task because another task of the same job has failed. Callers see that failure instead."""


def _on_terminal() -> bool:
    try:
        return sys.stderr.isatty()
    except (AttributeError, ValueError):  # The stream is missing or closed, or a stand-in that only writes.
        return False


@functools.cache
def announce_once(message: str) -> None:
    """Tell a person at a terminal why they are waiting."""
    if _on_terminal():
        print(f"coterie: {message}", file=sys.stderr)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Call `listener(label, done, total)` in place of drawing a bar. If it raises, work stops."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def stop_on_failure(failures: list[BaseException]) -> Iterator[None]:
    """Add the block's error to `failures`, and end the block at a checkpoint once that list has an entry."""
    token = _failures.set(failures)
    try:
        yield
    except BaseException as failure:
        failures.append(failure)
    finally:
        _failures.reset(token)


def is_part_of_larger_work() -> bool:
    """Tell whether this thread runs within a `Progress` block, or as a job of a pool."""
    return _outermost.get() is not None or _listener.get() is not None


def checkpoint() -> None:
    """Show that the work is alive, and stop it if it was cancelled. Call it between long kernel calls."""
    if (shown := _outermost.get()) is not None:
        shown._report()
    elif _failures.get():
        raise _StoppedError


class Progress:
    """A piece of work. When pieces nest, only the outermost is shown.

    Python acts on Ctrl-C only between kernels, so call `advance` about once a second or more.
    """

    def __init__(self, label: str, total: float | None = None) -> None:
        self._label, self._total, self._done = label, total, 0.0
        self._started = time.monotonic()
        self._bar: rich.progress.Progress | None = None

    def __enter__(self) -> Self:
        self._shown = _outermost.get() or self
        self._token = _outermost.set(self._shown)
        return self

    def __exit__(self, *_: object) -> None:
        _outermost.reset(self._token)
        if self._bar is not None:
            self._bar.stop()

    def advance(self, amount: float = 1) -> None:
        """Count work that is done. This is also a `checkpoint`."""
        self._done += amount
        self._shown._report()

    def _report(self) -> None:
        if _failures.get():
            raise _StoppedError
        if listener := _listener.get():
            listener(self._label, self._done, self._total)
        elif self._bar is not None:
            self._bar.update(self._bar.task_ids[0], completed=self._done)
        elif time.monotonic() - self._started > _SECONDS_BEFORE_BAR and _on_terminal():
            self._start_bar()

    def _start_bar(self) -> None:
        import rich.console
        import rich.markup
        import rich.progress

        console = rich.console.Console(stderr=True)
        self._bar = rich.progress.Progress(console=console, transient=True, redirect_stdout=False)
        self._bar.add_task(rich.markup.escape(self._label), total=self._total, completed=int(self._done))
        self._bar.start()
