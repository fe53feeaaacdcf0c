"""The threads that reading and converting may use, as those steps have no parameter of their own."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral

_allowed: ContextVar[int | None] = ContextVar("allowed_threads", default=None)


@contextmanager
def allowing_threads(threads: int | None) -> Iterator[None]:
    """Within the block, read and build graphs on at most this many threads. None changes nothing."""
    token = _allowed.set(max(int(threads), 1) if isinstance(threads, Integral) else _allowed.get())
    try:
        yield
    finally:
        _allowed.reset(token)


def allowed_threads() -> int | None:
    """Return what to give `Workers`: None stands for all cores."""
    return _allowed.get()
