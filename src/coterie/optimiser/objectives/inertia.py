"""Modularity plus the inertia-based modularity of numeric attributes."""

from typing import NamedTuple, Self

import numpy as np

from coterie.core.arrays import Floats, Ids
from coterie.optimiser.objectives.potts import DRIFT


class InertialModularity(NamedTuple):
    """Two nodes of one community cost the product of their first masses, and gain that of each other mass."""

    masses: Floats
    totals: Floats

    @classmethod
    def of(cls, strengths: Floats, points: Floats) -> Self:
        """Scale the sum of the two modularities by the total weight. `points` has one row per node.

        If the points are centered and their squared lengths sum to 1, a community's inertia-based modularity
        is the squared length of a sum over its members, so no distance between two nodes is ever needed.
        """
        n_nodes, volume = strengths.size, strengths.sum() or 1.0
        centered = points / (np.abs(points).max(initial=0) or 1)
        centered = np.where(np.ptp(centered, axis=0) > 0, centered - centered.mean(axis=0), 0)
        terms = np.empty((n_nodes, 0))
        if length := np.linalg.norm(centered):
            centered /= length
            terms = np.column_stack(
                ((1 / n_nodes - np.square(centered).sum(axis=1)) / 2, centered / n_nodes**0.5)
            )
        masses = np.ascontiguousarray(np.column_stack((strengths / volume, terms)) * volume**0.5)
        return cls(masses, masses)

    @property
    def linear(self) -> bool:
        return False  # A node could gain in a community that is not adjacent, which the search never tries.

    def alone(self) -> Self:
        return self._replace(totals=self.masses.copy())

    def squared_totals(self, labels: Ids) -> Floats:
        """Return, for each mass, the sum over the communities of the square of their total."""
        return np.array([np.square(np.bincount(labels, column)).sum() for column in self.masses.T])

    def value(self, labels: Ids, inner: Floats) -> float:
        squares = self.squared_totals(labels)
        return float(inner.sum() + (squares[1:].sum() - squares[0]) / 2)

    def depart(self, node: int, own: int, own_weight: float) -> tuple[float, ...]:
        staying = own_weight * (1 + DRIFT)
        for column in range(self.masses.shape[1]):
            mass = self.masses[node, column]
            product = mass * (self.totals[own, column] - mass)
            staying += (product if column else -product) + DRIFT * (mass * mass + abs(product))
        return (staying,)

    def score(self, departure: tuple[float, ...], node: int, community: int, weight: float) -> float:
        weight -= self.masses[node, 0] * self.totals[community, 0]
        for column in range(1, self.masses.shape[1]):
            weight += self.masses[node, column] * self.totals[community, column]
        return weight

    def move(self, node: int, own: int, own_weight: float, target: int, target_weight: float) -> None:
        for column in range(self.masses.shape[1]):
            self.totals[own, column] -= self.masses[node, column]
            self.totals[target, column] += self.masses[node, column]
