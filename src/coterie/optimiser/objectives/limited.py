"""Another objective, with the moves forbidden that would break a limit."""

from typing import Any, NamedTuple, Self

import numpy as np

from coterie.core.arrays import Array, Floats, Ids
from coterie.optimiser.engine.objective import depart, move, score
from coterie.runtime.intrinsics import pick

# The first columns of masses and totals; the inner objective's follow.
SIZE, PINS, _INNER = 0, 1, 2


class _Fields(NamedTuple):
    inner: Any
    masses: Floats
    totals: Floats
    max_size: float
    min_size: float
    exact_count: bool


class Limited(_Fields):
    """No community passes `max_size` or holds two pinned nodes. With a floor, none falls short."""

    @classmethod
    def of(cls, inner: Any, pinned: Array, max_size: int) -> Self:
        masses = np.column_stack((np.ones(pinned.size), pinned, inner.masses))
        return cls(inner, masses, masses, float(max_size), 0.0, False)._replace()

    def _replace(self, **changes: Any) -> Self:
        """Keep the inner objective's arrays as views of ours."""
        fields = self._asdict() | changes
        columns = _INNER if self.inner.masses.ndim == 1 else slice(_INNER, None)
        views = {name: fields[name][:, columns] for name in ("masses", "totals")}
        return type(self)(**fields | {"inner": fields["inner"]._replace(**views)})

    def with_floor(self, min_size: int, exact_count: bool) -> Self:
        """Also keep communities at `min_size` and, if `exact_count`, from appearing and vanishing."""
        return self._replace(min_size=float(min_size), exact_count=exact_count)

    @property
    def linear(self) -> bool:
        return True

    def alone(self) -> Self:
        return self._replace(totals=self.masses.copy(), min_size=0.0, exact_count=False)

    def value(self, labels: Ids, inner: Floats) -> float:
        return self.inner.value(labels, inner)

    def depart(self, node: int, own: int, own_weight: float) -> tuple[float, ...]:
        departure = depart(self.inner, node, own, own_weight)
        left = self.totals[own, SIZE] - self.masses[node, SIZE]
        is_needed = left < self.min_size and (left > 0 or self.exact_count)
        return (np.inf if is_needed else departure[0],) + departure[1:]  # noqa: RUF005 (Numba cannot unpack.)

    def score(self, departure: tuple[float, ...], node: int, community: int, weight: float) -> float:
        size = self.totals[community, SIZE] + self.masses[node, SIZE]
        fits = (self.min_size <= size) & (size <= self.max_size)
        fits &= self.totals[community, PINS] + self.masses[node, PINS] <= 1
        fits &= (self.totals[community, SIZE] > 0) | (not self.exact_count)
        return pick(fits, score(self.inner, departure, node, community, weight), -np.inf)

    def move(self, node: int, own: int, own_weight: float, target: int, target_weight: float) -> None:
        for column in (SIZE, PINS):
            self.totals[own, column] -= self.masses[node, column]
            self.totals[target, column] += self.masses[node, column]
        move(self.inner, node, own, own_weight, target, target_weight)

    def is_empty(self, node: int, community: int) -> bool:
        return self.totals[community, SIZE] == 0
