"""The weight between communities, against what their degrees predict."""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Array, Floats, Ints
from coterie.description.ties import Ties
from coterie.graphs.groups import Groups
from coterie.results.leaders import first_members


class Links(NamedTuple):
    """Pairs of communities, with the weight between them and what their strengths predict."""

    sources: Ints
    targets: Ints
    weights: Floats
    expected: Floats


def find_links(ties: Ties) -> Links:
    """Return each linked pair, the heaviest first. Without direction, the source is the larger one."""
    cells = ties.between.tocoo()
    kept = np.flatnonzero(cells.row != cells.col if ties.graph.directed else cells.row < cells.col)
    kept = kept[np.lexsort((cells.col[kept], cells.row[kept], -cells.data[kept]))]
    sources, targets = cells.row[kept].astype(np.int64), cells.col[kept].astype(np.int64)
    return Links(sources, targets, cells.data[kept], _expected_weights(ties, sources, targets))


def closest_links(ties: Ties, most: int, among: Ints | None = None) -> tuple[Links, Ints]:
    """Return the `most` heaviest links of each community, or of those `among`, and how many each has.

    Both directions count together, in the weight and in its expectation.
    """
    between = ties.between
    cells = (between + between.T if ties.graph.directed else between).tocoo()
    others = np.flatnonzero(cells.row != cells.col)
    if among is not None:
        others = others[np.isin(cells.row[others], among)]
    others = others[np.lexsort((cells.col[others], -cells.data[others], cells.row[others]))]
    totals = np.bincount(cells.row[others], minlength=between.shape[0])
    kept = first_members(Groups.from_sizes(totals, others), np.full(totals.size, most)).members
    sources, targets = cells.row[kept].astype(np.int64), cells.col[kept].astype(np.int64)
    expected = _expected_weights(ties, sources, targets)
    if ties.graph.directed:
        expected += _expected_weights(ties, targets, sources)
    return Links(sources, targets, cells.data[kept], expected), totals


def _expected_weights(ties: Ties, sources: Array, targets: Array) -> Floats:
    """The expectation is that of modularity: edges fall at random, and each node keeps its strength."""
    graph = ties.graph
    loops = np.maximum(graph.loops, 0) * (1 if graph.directed else 2)
    leaving = (ties.outgoing.strengths() if graph.directed else ties.strengths) + loops
    entering = leaving
    if graph.directed:
        entering = np.bincount(ties.outgoing.neighbors, ties.outgoing.arc_weights(), graph.n_nodes) + loops
    return (leaving @ ties.shares)[sources] / leaving.sum() * (entering @ ties.shares)[targets]
