"""Links between the nodes that have items in common, such as papers or nearest neighbors.

The links are found twice: first to count them, and then to write each row in its place. So the result is
the only large array.
"""

from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from coterie.core.arrays import Array, Floats, Ids, Ints, frozen
from coterie.graphs.csr import Csr, arc_range
from coterie.kernels.containers.bit_tree import BitTree, sort_distinct
from coterie.kernels.containers.tally import Tally, add, take
from coterie.runtime.intrinsics import prefetch
from coterie.runtime.jit import inline, tight_kernel
from coterie.runtime.machine import require_memory
from coterie.runtime.work import Span, steps_per_call
from coterie.runtime.workers import Workers

Weighting: TypeAlias = Literal["count", "cosine", "jaccard", "association", "newman"]

_COUNT, _COSINE, _JACCARD, _ASSOCIATION, _NEWMAN = range(5)
_ROUND_OFF = 1e-12
_NODES_SAMPLED = 256
_BYTES_PER_ARC = 12
_AHEAD = np.uint64(8)


class _Rule(NamedTuple):
    """How a link is weighed, and the least weight that it needs. `sizes` counts the items of each node."""

    weighting: int
    least: float
    sizes: Floats


def link_by_shared_items(
    incidence: Csr, n_nodes: int, weighting: Weighting, threshold: float, threads: int | None, remedy: str
) -> Csr:
    """Return the sorted rows of the links that weigh at least `threshold`.

    `incidence` is an undirected graph in which the first `n_nodes` vertices are the nodes and the others
    are their items. `remedy` ends the error for a result that would not fit in memory.
    """
    degrees = incidence.degrees()
    least = float(threshold * (1 - _ROUND_OFF))
    rule = _Rule(get_args(Weighting).index(weighting), least, frozen(degrees[:n_nodes], np.float64))
    steps = np.zeros(n_nodes + 1, np.int64)
    _sum_steps(incidence, steps)

    with Workers(threads, "Linking nodes", 2 * int(steps[-1]), steps=int(steps[-1])) as workers:
        tallies = workers.scratch(lambda: Tally.empty(n_nodes))
        trees = workers.scratch(lambda: BitTree.empty(n_nodes))

        def count_links(nodes: Array, worker: int) -> Ints:
            counts = np.empty(nodes.size, np.int64)
            _count_links(incidence, rule, frozen(nodes, np.uint32), tallies[worker], counts)
            return counts

        def count_rows(span: Span, worker: int) -> None:
            indptr[span[0] + 1 : span[1] + 1] = count_links(np.arange(*span), worker)
            workers.advance(steps[span[1]] - steps[span[0]])

        def write_rows(span: Span, worker: int) -> None:
            arcs = slice(indptr[span[0]], indptr[span[1]])
            _write_links(
                incidence, rule, *span, tallies[worker], trees[worker], neighbors[arcs], weights[arcs]
            )
            workers.advance(steps[span[1]] - steps[span[0]])

        # Even counting may take minutes, so a sample tells first whether the links will fit.
        most_links = np.minimum(np.diff(steps), n_nodes)
        if most_links.sum() > steps_per_call():
            sample = np.random.default_rng(0).choice(n_nodes, _NODES_SAMPLED, p=most_links / most_links.sum())
            n_arcs = np.mean(count_links(sample, 0) / most_links[sample]) * most_links.sum()
            require_memory(_BYTES_PER_ARC * n_arcs, f"A graph of about {n_arcs / 2:,.0f} edges", remedy)
        spans, indptr = workers.split(steps), np.zeros(n_nodes + 1, np.int64)
        workers.map(count_rows, spans)
        indptr.cumsum(out=indptr)
        neighbors, weights = np.empty(indptr[-1], np.uint32), np.empty(indptr[-1])
        workers.map(write_rows, spans)
    return Csr.of(indptr, neighbors, weights)


@tight_kernel
def _sum_steps(incidence: Csr, steps: Ints) -> None:
    """Find the running total of the sizes of each node's items, which is the work of linking it."""
    total = np.uint64(0)
    for node in range(steps.size - 1):
        for arc in range(*arc_range(incidence, node)):
            first, end = arc_range(incidence, incidence.neighbors[arc])
            total += end - first
        steps[node + 1] = total


@inline
def _tally_shared_items(incidence: Csr, rule: _Rule, node: int, tally: Tally) -> np.uint64:
    """Both ends of a link add their shared items in one order, and so get one weight."""
    n_others, last_arc = np.uint64(0), np.uint64(incidence.neighbors.size - 1)
    for own_arc in range(*arc_range(incidence, node)):
        # The items lie all over memory, and most are too short for the processor to load ahead by itself.
        prefetch(incidence.indptr, incidence.neighbors[min(own_arc + _AHEAD + _AHEAD, last_arc)])
        prefetch(incidence.neighbors, incidence.indptr[incidence.neighbors[min(own_arc + _AHEAD, last_arc)]])
        first, end = arc_range(incidence, incidence.neighbors[own_arc])
        amount = 1 / max(float(end - first) - 1, 1) if rule.weighting == _NEWMAN else 1.0
        for arc in range(first, end):
            n_others = add(tally, n_others, incidence.neighbors[arc], amount)
    return n_others


@inline
def _weigh(rule: _Rule, node: int, other: int, shared: float) -> float:
    if rule.weighting == _COSINE:
        return shared / np.sqrt(rule.sizes[node] * rule.sizes[other])
    if rule.weighting == _JACCARD:
        return shared / (rule.sizes[node] + rule.sizes[other] - shared)
    if rule.weighting == _ASSOCIATION:
        return shared / (rule.sizes[node] * rule.sizes[other])
    return shared


@tight_kernel
def _count_links(incidence: Csr, rule: _Rule, nodes: Ids, tally: Tally, counts: Ints) -> None:
    for row in range(nodes.size):
        node, count = nodes[row], 0
        for other in tally.keys[: _tally_shared_items(incidence, rule, node, tally)]:
            shared = take(tally, other)
            count += (other != node) & (rule.least == 0 or _weigh(rule, node, other, shared) >= rule.least)
        counts[row] = count


@tight_kernel
def _write_links(
    incidence: Csr,
    rule: _Rule,
    first: int,
    end: int,
    tally: Tally,
    tree: BitTree,
    neighbors: Ids,
    weights: Floats,
) -> None:
    arc = np.uint64(0)
    for node in range(first, end):
        others = tally.keys[: _tally_shared_items(incidence, rule, node, tally)]
        sort_distinct(tree, others)
        for other in others:
            weight = _weigh(rule, node, other, take(tally, other))
            if other != node and weight >= rule.least:
                neighbors[arc], weights[arc] = other, weight
                arc += np.uint64(1)
