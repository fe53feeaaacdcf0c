"""Seeds. No global random state is read or written; coterie keeps one default seed of its own."""

import numbers
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from coterie.core.errors import InputError

_default: int | None = None


def seed(seed_value: int | None) -> None:
    """Set the seed of every later call that is given none."""
    global _default
    _default = None if seed_value is None else resolve_seed(seed_value)


def get_seed(default: int | None = None) -> int | None:
    """Return the seed set by `seed`, or `default`."""
    return default if _default is None else _default


def reset_seed() -> None:
    """Let calls without a seed draw a fresh one again."""
    seed(None)


@contextmanager
def fixed_seed(seed_value: int) -> Iterator[None]:
    """Set the default seed inside a `with` block."""
    before = _default
    seed(seed_value)
    try:
        yield
    finally:
        seed(before)


def resolve_seed(given: object) -> int:
    """Turn what a caller gave as a seed into the integer that is used and recorded."""
    if given is None:
        return secrets.randbits(31) if _default is None else _default
    if isinstance(given, numbers.Integral) and 0 <= int(given) < 2**63:
        return int(given)
    if isinstance(given, np.random.Generator | np.random.RandomState):
        return int.from_bytes(given.bytes(4), "little")
    raise InputError(f"The seed must be a whole number from 0 to 2**63 - 1, not {given!r}.")
