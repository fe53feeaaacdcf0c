"""The multigraph that one level of a block model divides."""

import math
from typing import NamedTuple, Self

import numpy as np

from coterie.core.arrays import Array, Ints, frozen
from coterie.core.csr import Csr
from coterie.core.graph import Graph
from coterie.core.merging import merge_records

# How edges fall on the nodes of two blocks: by degree, evenly, or, where the nodes are the blocks of
# a lower level, with every multigraph equally likely.
CORRECTED, PLAIN, UPPER = range(3)


class Network(NamedTuple):
    """A node has one side, or if `directed` is 1 an outgoing and an incoming one.

    Side `s` of node or block `x` has the key `x << directed | s`. `arcs`, `degrees` and `classes` go
    by key, and an arc leads to its far end's key with the `s` of its own row. A side's class stands
    for its degree; only the degree-corrected model has classes.
    """

    arcs: Csr
    loops: Ints
    degrees: Ints
    classes: Ints
    n_classes: int
    directed: int
    model: int

    @classmethod
    def of(cls, graph: Graph, deg_corr: bool) -> Self:
        """Read a graph whose weights, if it has any, are multiplicities."""
        return cls._from_arcs(graph.csr, graph.loops, graph.directed, CORRECTED if deg_corr else PLAIN)

    @classmethod
    def _from_arcs(cls, arcs: Csr, loops: Array, directed: bool, model: int) -> Self:
        if directed:
            sources, targets = 2 * arcs.arc_sources(), 2 * arcs.neighbors
            ends = np.concatenate((sources, targets + 1)), np.concatenate((targets, sources + 1))
            arcs = merge_records(2 * loops.size, *ends, np.tile(arcs.weights, 2), directed=True).csr
        degrees = frozen(arcs.strengths() + (loops.repeat(2) if directed else 2 * loops), np.int64)
        kinds = degrees if model == CORRECTED else degrees[:0]
        if directed:
            kinds = 2 * kinds + np.arange(kinds.size) % 2
        present = np.bincount(kinds) > 0
        classes = frozen((present.cumsum() - 1)[kinds], np.int64)
        return cls(arcs, frozen(loops, np.int64), degrees, classes, int(present.sum()), int(directed), model)

    @property
    def n_nodes(self) -> int:
        return self.loops.size

    def edges_between(self, labels: Ints) -> tuple[Ints, Ints, Array]:
        """List the blocks at the two ends of each distinct edge, and its multiplicity."""
        sources, targets = self.arcs.arc_sources(), self.arcs.neighbors
        once = np.flatnonzero(sources % 2 == 0 if self.directed else sources < targets)
        looped = np.flatnonzero(self.loops)
        return (
            labels[np.concatenate((sources[once] >> self.directed, looped))],
            labels[np.concatenate((targets[once] >> self.directed, looped))],
            np.concatenate((self.arcs.arc_weights()[once], self.loops[looped])),
        )

    def of_blocks(self, labels: Ints) -> Self:
        """Return the multigraph whose nodes are these blocks."""
        directed = bool(self.directed)
        arcs, loops, _ = merge_records(int(labels.max()) + 1, *self.edges_between(labels), directed=directed)
        return self._from_arcs(arcs, loops, directed, UPPER)

    def fixed_nats(self) -> float:
        """Return the part of the description length that no partition changes."""
        from scipy.special import gammaln

        nats = gammaln(self.arcs.weights + 1).sum() / 2 + gammaln(self.loops + 1).sum()
        if not self.directed:
            nats += self.loops.sum() * math.log(2)
        if self.model == CORRECTED:
            nats -= gammaln(self.degrees + 1).sum()
        return float(nats)
