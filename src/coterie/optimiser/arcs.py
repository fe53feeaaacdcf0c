"""Between a graph's arcs and the optimiser's levels."""

import numpy as np

from coterie.core.arrays import Array, Floats, Floats32, Ids, frozen
from coterie.graphs.csr import Csr, arc_range, arc_weight
from coterie.graphs.groups import Groups
from coterie.kernels.structure.subgraphs import Rows, copy_inner_arcs
from coterie.optimiser.engine.level import Level
from coterie.runtime.intrinsics import keep_rolled, pick
from coterie.runtime.jit import tight_kernel
from coterie.runtime.machine import require_memory
from coterie.runtime.memory import is_on_disk
from coterie.runtime.workers import Workers

_STEPS_PER_SUMMED_ARC = 0.2
_BYTES_PER_NODE = 64  # The least that a search keeps: labels, masses, totals, order and scratch space.


def level_of(outgoing: Csr, incoming: Csr | None, unit: float) -> Level:
    """Return a level with weights in multiples of `unit`. The rows of `incoming` join the others."""
    _require_room(outgoing, incoming)
    indptr, neighbors = outgoing.indptr, outgoing.neighbors
    if incoming is None:
        weights = np.divide(outgoing.weights, unit, out=np.empty(outgoing.weights.size, np.float32))
    else:
        indptr = indptr + incoming.indptr
        neighbors = np.empty(int(indptr[-1]), np.uint32)
        weighted = outgoing.weights.size or incoming.weights.size
        weights = np.empty(neighbors.size if weighted else 0, np.float32)
        _join_rows(outgoing, incoming, unit, neighbors, weights)
    return Level.of(indptr[:-1], indptr[1:], neighbors, weights, neighbors.size)


def _require_room(outgoing: Csr, incoming: Csr | None) -> None:
    """Every sweep reads all rows, so rows in a file must fit in memory too, beside the state of the nodes."""
    n_arcs = outgoing.neighbors.size * (1 if incoming is None else 2)
    needs_room = incoming is not None or is_on_disk(outgoing.neighbors)
    n_bytes = 4 * n_arcs * (needs_room + bool(outgoing.weights.size)) + _BYTES_PER_NODE * outgoing.n_nodes
    require_memory(
        n_bytes, f"Clustering {outgoing.n_nodes:,} nodes", "use a smaller graph or a larger machine."
    )


def within_groups(level: Level, groups: Ids, nodes: Ids) -> Level:
    """Return the level of some nodes, renumbered, with only the arcs inside their whole groups."""
    rows, kept = Rows(*level[:4]), Groups.of(np.array([0, nodes.size]), nodes)
    indptr, neighbors, weights = copy_inner_arcs(rows, kept, level.n_arcs, frozen(groups, np.uint32))
    return Level.of(indptr[:-1], indptr[1:], neighbors, weights, int(indptr[-1]))


def inner_weights(csr: Csr, labels: Array, threads: int | None = 1) -> Floats:
    """Sum the arcs inside each community, in full precision."""
    narrow, by_node = frozen(labels, np.uint32), np.empty(labels.size)
    with Workers(threads, steps=csr.neighbors.size * _STEPS_PER_SUMMED_ARC) as workers:
        workers.map(
            lambda span, _: _sum_inner_arcs(csr, narrow, *span, by_node),
            workers.split(csr.indptr, _STEPS_PER_SUMMED_ARC),
        )
    return np.bincount(labels, by_node, 1).astype(np.float64, copy=False)


@tight_kernel
def _join_rows(outgoing: Csr, incoming: Csr, unit: float, neighbors: Ids, weights: Floats32) -> None:
    slot = np.uint64(0)
    for node in range(outgoing.indptr.size - 1):
        for csr in (outgoing, incoming):
            for arc in range(*arc_range(csr, node)):
                neighbors[slot] = csr.neighbors[arc]
                if weights.size:
                    weights[slot] = arc_weight(csr, arc) / unit
                slot += np.uint64(1)


@tight_kernel
def _sum_inner_arcs(csr: Csr, labels: Ids, first: int, end: int, by_node: Floats) -> None:
    for node in range(np.uint64(first), np.uint64(end)):
        label, total = labels[node], 0.0
        for arc in range(*arc_range(csr, node)):
            keep_rolled()
            total += pick(labels[csr.neighbors[arc]] == label, arc_weight(csr, arc), 0.0)
        by_node[node] = total
