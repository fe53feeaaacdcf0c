"""The weight between communities, against what their degrees predict."""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Array, Floats, Ints
from coterie.description.ties import Ties


class Links(NamedTuple):
    """One entry per linked pair, the heaviest first. Without direction, the source is the larger one."""

    sources: Ints
    targets: Ints
    weights: Floats
    expected: Floats


def find_links(ties: Ties) -> Links:
    cells = ties.between.tocoo()
    kept = np.flatnonzero(cells.row != cells.col if ties.graph.directed else cells.row < cells.col)
    kept = kept[np.lexsort((cells.col[kept], cells.row[kept], -cells.data[kept]))]
    sources, targets = cells.row[kept].astype(np.int64), cells.col[kept].astype(np.int64)
    return Links(sources, targets, cells.data[kept], expected_weights(ties, sources, targets))


def expected_weights(ties: Ties, sources: Array, targets: Array) -> Floats:
    """The expectation is that of modularity: edges fall at random, and each node keeps its strength."""
    graph = ties.graph
    loops = np.maximum(graph.loops, 0) * (1 if graph.directed else 2)
    leaving = (ties.outgoing.strengths() if graph.directed else ties.strengths) + loops
    entering = leaving
    if graph.directed:
        entering = np.bincount(ties.outgoing.neighbors, ties.outgoing.arc_weights(), graph.n_nodes) + loops
    return (leaving @ ties.shares)[sources] / leaving.sum() * (entering @ ties.shares)[targets]
