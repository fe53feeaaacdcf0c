"""Objectives of the form: weight inside communities, less a cost for each pair of nodes in one."""

from typing import NamedTuple, Self

import numpy as np

from coterie.core.arrays import Floats, Ids

# Totals drift as masses come and go. This share of a node's own mass counts as nothing.
DRIFT = 1e-9


class Potts(NamedTuple):
    """A pair costs `scale` times the product of its masses: strengths for modularity, sizes for CPM."""

    masses: Floats
    totals: Floats
    scale: float

    @property
    def linear(self) -> bool:
        return True

    def alone(self) -> Self:
        return self._replace(totals=self.masses.copy())

    def value(self, labels: Ids, inner: Floats) -> float:
        totals = np.bincount(labels, self.masses)
        return float(inner.sum() - (self.scale * totals * totals).sum() / 2)

    def depart(self, node: int, own: int, own_weight: float) -> tuple[float, ...]:
        cost = self.scale * self.masses[node]
        return own_weight - cost * (self.totals[own] - self.masses[node] * (1 + DRIFT)), cost

    def score(self, departure: tuple[float, ...], node: int, community: int, weight: float) -> float:
        return weight - departure[1] * self.totals[community]

    def move(self, node: int, own: int, own_weight: float, target: int, target_weight: float) -> None:
        self.totals[own] -= self.masses[node]
        self.totals[target] += self.masses[node]

    def is_plain(self) -> bool:
        return True

    def is_empty(self, node: int, community: int) -> bool:
        return self.totals[community] <= DRIFT * self.masses[node]


class CrossedPotts(NamedTuple):
    """Each node has two masses, out and in, and the first of one is paired with the second of another."""

    masses: Floats
    totals: Floats
    scale: float

    @property
    def linear(self) -> bool:
        return True

    def alone(self) -> Self:
        return self._replace(totals=self.masses.copy())

    def value(self, labels: Ids, inner: Floats) -> float:
        outgoing, incoming = (np.bincount(labels, column) for column in self.masses.T)
        return float(inner.sum() - (self.scale * outgoing * incoming).sum())

    def depart(self, node: int, own: int, own_weight: float) -> tuple[float, ...]:
        outgoing, incoming = self.masses[node, 0], self.masses[node, 1]
        others_out = self.totals[own, 0] - outgoing - DRIFT * (outgoing + incoming)
        others_in = self.totals[own, 1] - incoming - DRIFT * (outgoing + incoming)
        out_cost, in_cost = self.scale * outgoing, self.scale * incoming
        return own_weight - out_cost * others_in - in_cost * others_out, out_cost, in_cost

    def score(self, departure: tuple[float, ...], node: int, community: int, weight: float) -> float:
        return weight - departure[1] * self.totals[community, 1] - departure[2] * self.totals[community, 0]

    def move(self, node: int, own: int, own_weight: float, target: int, target_weight: float) -> None:
        for side in range(2):
            self.totals[own, side] -= self.masses[node, side]
            self.totals[target, side] += self.masses[node, side]

    def is_plain(self) -> bool:
        return True

    def is_empty(self, node: int, community: int) -> bool:
        total = self.totals[community, 0] + self.totals[community, 1]
        return total <= DRIFT * (self.masses[node, 0] + self.masses[node, 1])
