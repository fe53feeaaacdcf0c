"""The flow of a random walk on a graph, as the map equation counts it."""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Floats, Ids
from coterie.graphs.csr import Csr, weight_unit
from coterie.graphs.graph import Graph
from coterie.kernels.walks.pagerank import pagerank
from coterie.optimiser.arcs import inner_weights, level_of

_PAGERANK_TOLERANCE = 1e-13


class Flows(NamedTuple):
    """For each node or module: how often the walker is in it, leaves it and enters it."""

    visits: Floats
    exits: Floats
    enters: Floats


class RandomWalk:
    """The flows of the `nodes`, and the optimiser's `level`, whose weights are the flows between them.

    A weight of the level is the sum of both directions. On a directed graph, the walker teleports in 15%
    of its steps, to a node chosen by out-strength. The code does not describe those steps (Lambiotte and
    Rosvall, 2012). The graph must have an edge.
    """

    def __init__(self, graph: Graph, threads: int | None) -> None:
        self._threads = threads
        arcs, incoming, loops = graph.csr, None, graph.loops
        if graph.directed:
            out_strengths = arcs.strengths() + loops
            ranks = pagerank(graph.in_csr, loops, out_strengths, out_strengths, _PAGERANK_TOLERANCE)
            per_weight = np.divide(ranks, out_strengths, out=np.zeros(ranks.size), where=out_strengths > 0)
            flows = arcs.arc_weights() * np.repeat(per_weight, arcs.degrees())
            arcs, loops = Csr.of(arcs.indptr, arcs.neighbors, flows), loops * per_weight
            reverse = graph.in_csr
            incoming = Csr.of(
                reverse.indptr, reverse.neighbors, reverse.arc_weights() * per_weight[reverse.neighbors]
            )
        unit = weight_unit(arcs, loops)
        self.level = level_of(arcs, incoming, unit)
        self._arcs, self._scale = arcs, 1 / (2 * unit if incoming is None else unit)
        exits = arcs.strengths() * self._scale
        enters = exits if incoming is None else incoming.strengths() * self._scale
        self.nodes = Flows(enters + loops * self._scale, exits, enters)

    def sum_module_flows(self, labels: Ids) -> Flows:
        """Return the flows of the modules. A step inside a module neither leaves nor enters it."""
        visits, exits, enters = (np.bincount(labels, flows) for flows in self.nodes)
        inner = inner_weights(self._arcs, labels, self._threads) * self._scale
        return Flows(visits.astype(np.float64), np.maximum(exits - inner, 0), np.maximum(enters - inner, 0))
