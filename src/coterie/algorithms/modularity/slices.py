"""Modularity over the layers or snapshots of a network, which the optimiser sees as one graph."""

import numpy as np

from coterie.core.arrays import Floats, Ids, Ints
from coterie.core.errors import InputError
from coterie.graphs.adjacency import merge_records
from coterie.graphs.csr import UNIT_WEIGHTS, Csr, weight_unit
from coterie.graphs.groups import Groups
from coterie.graphs.layers import Layers
from coterie.optimiser.arcs import inner_weights, level_of
from coterie.optimiser.engine.level import Level
from coterie.optimiser.engine.options import SearchOptions
from coterie.optimiser.engine.search import optimise
from coterie.optimiser.engine.state import contract_level
from coterie.optimiser.objectives.layered import NullModel
from coterie.runtime.machine import require_memory

_BYTES_A_COUPLING = 150


def layer_model(outgoing: Floats, incoming: Floats | None, layers: Ints, resolutions: Floats) -> NullModel:
    """Return each layer's configuration model, given the strengths and the layer of each node."""
    nodes, n_layers = np.arange(layers.size), resolutions.size
    totals = np.bincount(layers, outgoing, n_layers)
    scales = resolutions / np.where(totals > 0, totals, 1)
    if incoming is None:
        return NullModel(nodes, layers, outgoing, np.arange(n_layers), scales)
    columns = (2 * layers[:, None] + [0, 1]).ravel()
    masses = np.column_stack((outgoing, incoming)).ravel()
    return NullModel(nodes.repeat(2), columns, masses, np.arange(2 * n_layers) ^ 1, scales.repeat(2))


class Slices:
    """The copies of nodes, with weights in units of the largest, and their null models."""

    def __init__(self, layers: Layers, resolution: float, factors: Floats | None = None) -> None:
        stacked, self._copies, self._n_nodes = layers.stacked, layers.copies, layers.whole.n_nodes
        self._csr, loops, slices = stacked.csr, stacked.loops, layers.copies.owners()
        if factors is not None:
            weights = self._csr.arc_weights() * factors[slices].repeat(self._csr.degrees())
            self._csr, loops = Csr.of(self._csr.indptr, self._csr.neighbors, weights), loops * factors[slices]
        self._reverse = self._csr.transposed() if stacked.directed else None
        self._unit = weight_unit(self._csr, loops)
        self._arcs_per_edge = 1 if stacked.directed else 2
        outgoing = (self._csr.strengths() + self._arcs_per_edge * loops) / self._unit
        incoming = None if self._reverse is None else (self._reverse.strengths() + loops) / self._unit
        self._model = layer_model(outgoing, incoming, slices, np.full(len(layers.names), resolution))
        self._looped, self._total = loops.sum() / self._unit, outgoing.sum() / self._arcs_per_edge

    def shared(self, options: SearchOptions) -> tuple[Ids, float]:
        """Return one label per node for all slices, and the modularity."""
        members = self._copies.members
        if not members.size:
            return members, 0.0
        level = contract_level(self._level(), members.copy())
        objective = self._model._replace(nodes=members[self._model.nodes]).objective(self._n_nodes)
        labels = optimise(level, objective, options._replace(label="Raising multiplex modularity"))
        return labels, (objective.value(labels, self._inner(labels[members])) + self._looped) / (
            self._total or 1
        )

    def coupled(self, coupling: float, reach: int, options: SearchOptions) -> tuple[Ids, float]:
        """Tie each copy to its node's next `reach` ones. Return a label a copy, and the modularity."""
        n_copies, tie = self._copies.members.size, coupling / self._unit
        if not n_copies:
            return self._copies.members, 0.0
        if tie > 1e30:
            raise InputError(f"coupling={coupling:g} is over 1e30 times the largest weight; lower it.")
        earlier, later = self._ties(reach if coupling else 0)
        objective, apart = self._model.objective(n_copies, sparse=True), self._level()
        weights = UNIT_WEIGHTS if coupling == 1 else np.full(earlier.size, coupling)
        level = self._couple_slices(
            apart, merge_records(n_copies, earlier, later, weights, directed=False).csr
        )
        options = options._replace(label="Raising multislice modularity")

        def modularity(labels: Ids) -> float:
            n_kept = np.count_nonzero(labels[earlier] == labels[later])
            value = objective.value(labels, self._inner(labels)) + self._looped + tie * n_kept
            return float(value / (self._total + tie * earlier.size or 1))

        # From lone copies, ties chain each node through all slices. That pools weak evidence, but
        # hides merges and splits, which a start from each slice's own communities keeps.
        start = None
        if coupling and options.n_iterations:
            once = options._replace(n_iterations=1)
            starts = (None, optimise(apart, objective, once._replace(refine=False)))
            start = max((optimise(level, objective, once, each) for each in starts), key=modularity)
            options = options._replace(n_iterations=options.n_iterations - (options.n_iterations > 0))
        labels = optimise(level, objective, options, start)
        return labels, modularity(labels)

    def _couple_slices(self, apart: Level, ties: Csr) -> Level:
        if self._reverse is None:
            return level_of(self._csr, ties, self._unit)
        weights = apart.weights * np.float64(self._unit)
        both_ways = Csr.of(np.append(apart.starts, apart.ends[-1]), apart.neighbors, weights)
        return level_of(both_ways, ties, self._unit)

    def _level(self) -> Level:
        return level_of(self._csr, self._reverse, self._unit)

    def _inner(self, labels: Ids) -> Floats:
        return inner_weights(self._csr, labels) / (self._arcs_per_edge * self._unit)

    def _ties(self, reach: int) -> tuple[Ids, Ids]:
        by_node = Groups.from_labels(self._copies.members, self._n_nodes)
        n_later = by_node.starts[1:].repeat(by_node.sizes()) - np.arange(by_node.members.size) - 1
        n_ties = np.minimum(n_later, reach)
        require_memory(
            _BYTES_A_COUPLING * float(n_ties.sum()),
            "Coupling each node's copies",
            "leave out coupling, or use temporal_leiden, which couples only neighbouring slices.",
        )
        entries = np.arange(n_ties.size).repeat(n_ties)
        steps = np.arange(entries.size) - (np.cumsum(n_ties) - n_ties)[entries] + 1
        return by_node.members[entries], by_node.members[entries + steps]
