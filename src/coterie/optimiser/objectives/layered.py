"""Sums of Potts models, such as one per layer, per sign or per pair of sides.

A node has a mass in each column. Two nodes of one community cost `scales[c]` times the product of
one's mass in column `c` and the other's in column `partners[c]`, for each column. An undirected
layer is one column, its own partner; a directed layer is two, out and in.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from coterie.core.arrays import Array, Floats, Ids
from coterie.optimiser.objectives.potts import DRIFT
from coterie.optimiser.objectives.sparse_rows import SparseRows, transfer, value_at, whole_numbers
from coterie.runtime.jit import inline, tight_kernel

_MOST_DENSE_COLUMNS = 16


class NullModel(NamedTuple):
    """Node `nodes[i]` has `masses[i]` in `columns[i]`, which ascend for each node."""

    nodes: Array
    columns: Array
    masses: Floats
    partners: Array
    scales: Floats

    def objective(self, n_nodes: int, *, sparse: bool = False) -> Any:
        """Return the objective, with dense totals if the columns are few."""
        shape, partners = (n_nodes, self.scales.size), self.partners.astype(np.uint32)
        if sparse or self.scales.size > _MOST_DENSE_COLUMNS:
            counts, units = whole_numbers(self.columns, self.masses, self.scales.size)
            rows = SparseRows.of(shape, self.nodes, self.columns, counts)
            return SparsePotts(rows, rows, partners, self.scales * units * units[partners])
        masses = np.zeros(shape)
        masses[self.nodes, self.columns] = self.masses
        return LayeredPotts(masses, masses, partners, self.scales)


class LayeredPotts(NamedTuple):
    masses: Floats
    totals: Floats
    partners: Ids
    scales: Floats

    @property
    def linear(self) -> bool:
        return True

    def alone(self) -> Self:
        return self._replace(totals=self.masses.copy())

    def value(self, labels: Ids, inner: Floats) -> float:
        totals = [np.bincount(labels, column) for column in self.masses.T]
        columns = zip(self.scales, totals, self.partners, strict=True)
        expected = sum((scale * total) @ totals[partner] for scale, total, partner in columns)
        return float(inner.sum() - expected / 2)

    def depart(self, node: int, own: int, own_weight: float) -> tuple[float, ...]:
        staying = own_weight
        for column in range(self.scales.size):
            partner, cost = self.partners[column], self.scales[column] * self.masses[node, column]
            staying -= cost * (self.totals[own, partner] - self.masses[node, partner])
            staying += abs(cost) * DRIFT * self.totals[own, partner]
        return (staying,)

    def score(self, departure: tuple[float, ...], node: int, community: int, weight: float) -> float:
        for column in range(self.scales.size):
            cost = self.scales[column] * self.masses[node, column]
            weight -= cost * self.totals[community, self.partners[column]]
        return weight

    def move(self, node: int, own: int, own_weight: float, target: int, target_weight: float) -> None:
        for column in range(self.scales.size):
            self.totals[own, column] -= self.masses[node, column]
            self.totals[target, column] += self.masses[node, column]

    def is_empty(self, node: int, community: int) -> bool:
        excess = 0.0
        for column in range(self.scales.size):
            excess += self.totals[community, column] - DRIFT * self.masses[node, column]
        return excess <= 0


class SparsePotts(NamedTuple):
    """`LayeredPotts` in memory that follows the masses that are not 0."""

    masses: SparseRows
    totals: SparseRows
    partners: Ids
    scales: Floats

    @property
    def linear(self) -> bool:
        return False  # All rows share one pool, so threads must not change them.

    def alone(self) -> Self:
        return self._replace(totals=self.masses.copy())

    def value(self, labels: Ids, inner: Floats) -> float:
        return float(inner.sum() - _total_cost(self._replace(masses=self.masses.summed(labels))))

    def depart(self, node: int, own: int, own_weight: float) -> tuple[float, ...]:
        masses = self.masses
        for entry in range(masses.starts[node], masses.ends[node]):
            column = masses.columns[entry]
            partner = self.partners[column]
            others = value_at(self.totals, own, partner) - value_at(masses, node, partner)
            own_weight -= self.scales[column] * masses.values[entry] * others
        return (own_weight,)

    def score(self, departure: tuple[float, ...], node: int, community: int, weight: float) -> float:
        return weight - _cost(self, node, self.totals, community)

    def move(self, node: int, own: int, own_weight: float, target: int, target_weight: float) -> None:
        transfer(self.totals, self.masses, np.int64(node), np.int64(own), np.int64(target))


@inline
def _cost(objective: SparsePotts, node: int, others: SparseRows, row: int) -> float:
    masses, cost = objective.masses, 0.0
    for entry in range(masses.starts[node], masses.ends[node]):
        column = masses.columns[entry]
        paired = value_at(others, row, objective.partners[column])
        cost += objective.scales[column] * masses.values[entry] * paired
    return cost


@tight_kernel
def _total_cost(communities: SparsePotts) -> float:
    total = 0.0
    for community in range(communities.masses.shape[0]):
        total += _cost(communities, community, communities.masses, community)
    return total / 2
