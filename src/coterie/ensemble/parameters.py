"""Ranges of parameters, and the grid of their combinations."""

import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from coterie.core.errors import InputError

MAX_RUNS = 1_000_000


class Parameter(NamedTuple):
    """The values from `start` up to but without `end`. Without a step, `start` is a value or a list.

    Examples
    --------
    >>> Parameter("resolution", 0.1, 0.4, 0.1).values
    [0.1, 0.2, 0.3]
    """

    name: str
    start: Any = None
    end: float | None = None
    step: float | None = None

    @property
    def values(self) -> list[Any]:
        if self.step is None:
            return listed(self.start)
        try:
            # As written, not as stored: in binary, three steps of 0.1 overshoot 0.3.
            start, end, step = (Fraction(str(bound)) for bound in (self.start, self.end, self.step))
            count = math.ceil((end - start) / step)
        except (ValueError, ZeroDivisionError):
            raise InputError(
                f"{self} needs finite numbers as start and end, and a step other than 0."
            ) from None
        check_size(count, f"The range of {self.name}")
        whole = isinstance(self.start, numbers.Integral) and isinstance(self.step, numbers.Integral)
        return [(int if whole else float)(start + index * step) for index in range(count)]


class BoolParameter(NamedTuple):
    """The given value, or else True and then False."""

    name: str
    value: bool | None = None

    @property
    def values(self) -> list[bool]:
        return [True, False] if self.value is None else [self.value]


class CategoricalParameter(NamedTuple):
    """Each of the given values."""

    name: str
    values: Iterable[Any]


Range: TypeAlias = Parameter | BoolParameter | CategoricalParameter
Ranges: TypeAlias = Iterable[Range] | Range | Mapping[str, Any]


def listed(given: Any) -> list[Any]:
    """Return the values that a list, a range or an array holds; anything else is one value."""
    if isinstance(given, np.ndarray) and given.ndim:
        return given.tolist()
    if not isinstance(given, list | tuple | range):
        return [given]
    check_size(len(given), "A range of values")
    return list(given)


def check_size(count: int, what: str) -> None:
    """Refuse more runs than a table of results can be expected to hold."""
    if count > MAX_RUNS:
        raise InputError(f"{what} asks for {count:,} runs and the limit is {MAX_RUNS:,}; use fewer values.")


class Combinations:
    """Every combination of some ranges, the last changing fastest. None is built until it is asked for."""

    def __init__(self, ranges: Ranges) -> None:
        self._values: dict[str, Sequence[Any]] = {}
        for each in _as_ranges(ranges):
            if each.name in self._values:
                raise InputError(f"The parameter {each.name!r} has two ranges; give it one.")
            values = each.values
            self._values[each.name] = [values] if isinstance(values, str) else list(values)
            if not self._values[each.name]:
                raise InputError(f"{each} has no values; note that a range leaves out its end.")
        self.size = math.prod(map(len, self._values.values()))

    def at(self, index: int) -> dict[str, Any]:
        """Return one combination."""
        backwards = []
        for name, values in reversed(self._values.items()):
            index, position = divmod(index, len(values))
            backwards.append((name, values[position]))
        return dict(reversed(backwards))

    def all(self) -> list[dict[str, Any]]:
        check_size(self.size, "The grid")
        return [self.at(index) for index in range(self.size)]


def _as_ranges(ranges: Ranges) -> list[Range]:
    if isinstance(ranges, Mapping):
        return [Parameter(name, values) for name, values in ranges.items()]
    given = list(ranges) if isinstance(ranges, Iterable) and not isinstance(ranges, Range) else [ranges]
    for each in given:
        if not isinstance(each, Range):
            raise InputError(
                f"{each!r} is not a range of values; pass a list of Parameter, "
                "or a mapping such as {'resolution': [0.5, 1]}."
            )
    return given
