"""Power laws of degrees and community sizes, and their bounds."""

import math
from dataclasses import dataclass
from typing import Annotated, TypeAlias

import numpy as np
from annotated_types import Ge, Le

from coterie.benchmark.generators.planted import require_room
from coterie.core.arrays import Array, Floats, Ints
from coterie.core.errors import InputError

Exponent: TypeAlias = Annotated[float, Ge(0), Le(30)]
MeanDegree: TypeAlias = Annotated[float, Ge(1), Le(2**31)]

# The graphs of Lancichinetti and Fortunato's comparison of 2009.
_MEAN_DEGREE, _MIN_DEGREE, _MAX_DEGREE = 20, 10, 50
_MIN_SIZE, _MAX_SIZE = 10, 50


@dataclass(frozen=True)
class PowerLaw:
    """Whole numbers up to `high`. A fractional `low` thins the least, so that any mean can be had."""

    exponent: float
    low: float
    high: int

    def _table(self) -> tuple[Ints, Floats]:
        values = np.arange(int(self.low), self.high + 1)
        weights = (values / values[0]) ** -self.exponent
        weights[0] *= 1 - self.low % 1
        return values, weights / weights.sum()

    @property
    def mean(self) -> float:
        return float(np.dot(*self._table()))

    def quantiles(self, shares: Floats) -> Ints:
        values, chances = self._table()
        return values[np.searchsorted(np.cumsum(chances[:-1]), shares, side="right")]

    def with_mean(self, mean: float, tolerance: float = 1e-7) -> "PowerLaw":
        """Raise the lower bound, by bisection, until the law has this mean."""
        low, high = self.low, float(self.high)
        while high - low > max(tolerance, 1e-12 * high):
            middle = (low + high) / 2
            too_small = PowerLaw(self.exponent, middle, self.high).mean < mean
            low, high = (middle, high) if too_small else (low, middle)
        return PowerLaw(self.exponent, high if low > self.low else low, self.high)

    def draw(self, rng: np.random.Generator, count: int) -> Ints:
        """Draw one value from each of `count` equal strata, which holds their mean to the law's."""
        return rng.permutation(self.quantiles((np.arange(count) + rng.random(count)) / count))

    def split(self, rng: np.random.Generator, total: int) -> Ints:
        """Draw values that add up to `total`, largest first."""
        low = int(self.low)
        drawn = self.quantiles(rng.random(total // low))
        count = int(np.abs(np.cumsum(drawn) - total).argmin()) + 1
        values = drawn[: max(count, -(-total // self.high))]
        missing = total - int(values.sum())
        room = np.cumsum(self.high - values if missing > 0 else values - low)
        changed = np.searchsorted(room, rng.choice(room[-1], abs(missing), replace=False), side="right")
        return -np.sort(-values - np.sign(missing) * np.bincount(changed, minlength=values.size))


@dataclass(frozen=True)
class Request:
    """What a caller asked of LFR or ABCD. Bounds that are None adapt to the others."""

    n: int
    tau1: float
    tau2: float
    mixing: float
    average_degree: float | None
    min_degree: int | None
    max_degree: int | None
    min_community: int | None
    max_community: int | None

    def laws(self, n_memberships: int, tolerance: float = 1e-7) -> tuple[PowerLaw, PowerLaw]:
        """Return the laws of degrees and of sizes, or refuse bounds that no graph meets."""
        if self.average_degree and self.min_degree:
            raise InputError("Give average_degree or min_degree, not both: each decides the other.")
        require_room(n_memberships, 0)
        scale = max(1, (self.average_degree or 0) / _MEAN_DEGREE, (self.min_degree or 0) / _MIN_DEGREE)
        sizes = self._size_law(scale, n_memberships)
        degrees = self._degree_law(scale, sizes, tolerance)
        require_room(n_memberships, self.n * degrees.mean / 2)
        return degrees, sizes

    def _inside(self, degree: int) -> int:
        return math.ceil((1 - self.mixing) * degree - 1e-9)

    def _size_law(self, scale: float, total: int) -> PowerLaw:
        needed = self._inside(self.max_degree or round(_MAX_DEGREE * scale)) + 1
        usual = max(round(_MAX_SIZE * scale), (self.min_community or 0) * _MAX_SIZE // _MIN_SIZE, needed)
        # A community of over half the nodes has more outward stubs than the others can take.
        at_least = max(self.min_community or 1, needed if self.max_degree else 1)
        high = min(self.max_community or max(min(usual, (self.n + 1) // 2), at_least), self.n)
        low = self.min_community or min(round(_MIN_SIZE * scale), max(1, high // 2))
        if total // low * high < total or low > high:
            raise InputError(
                f"Communities of {low:,} to {high:,} nodes cannot hold exactly {total:,} members; "
                "lower min_community or raise max_community."
            )
        if self.mixing > 0 and total < 2 * low:
            raise InputError("Mixing needs two communities; lower min_community or raise n.")
        return PowerLaw(self.tau2, low, high)

    def _degree_law(self, scale: float, sizes: PowerLaw, tolerance: float) -> PowerLaw:
        fitting = self.n - 1
        if self.mixing < 1:
            fitting = min(fitting, int((sizes.high - 1) / (1 - self.mixing) + 1e-9))
        high = self.max_degree or min(round(_MAX_DEGREE * scale), fitting)
        least = self.min_degree or self.average_degree or _MEAN_DEGREE
        name = "min_degree" if self.min_degree else "average_degree"
        if max(high, least) > fitting:
            raise InputError(
                f"With {self.n:,} nodes, communities of at most {sizes.high:,} and mixing {self.mixing:g}, "
                f"no degree can exceed {fitting:,}; lower {'max_degree' if high > fitting else name}, "
                "or raise n or max_community."
            )
        if least > high:
            raise InputError(f"{name}={least:g} exceeds the largest degree, {high:,}; raise max_degree.")
        law = PowerLaw(self.tau1, self.min_degree or 1, high)
        if self.min_degree:
            return law
        if law.mean > least:
            raise InputError(
                f"With tau1={self.tau1:g} and degrees up to {high:,} the mean degree is at least "
                f"{law.mean:.2f}; raise average_degree or tau1, or lower max_degree."
            )
        return law.with_mean(least, tolerance)


def round_evenly(rng: np.random.Generator, values: Array) -> Ints:
    """Round each value up or down at random, keeping its expectation, and the sum to within 1."""
    whole = np.floor(values + 1e-9)
    carried = np.floor(np.cumsum(np.maximum(values - whole, 0)) + rng.random())
    return (whole + np.diff(carried, prepend=0)).astype(np.int64)
