"""Scores of each community's own subgraph, taken without direction, weights and loops."""

import numpy as np

from coterie.core.arrays import Array, Flags, Floats, Ids, Ints
from coterie.evaluation.arithmetic import pairs, ratio
from coterie.evaluation.registry import fitness
from coterie.evaluation.statistics import Statistics
from coterie.graphs.csr import Csr, arc_range
from coterie.kernels.structure.components import components
from coterie.kernels.structure.triangles import arc_triangles, node_triangles, outranks
from coterie.runtime.intrinsics import count_ones
from coterie.runtime.jit import tight_kernel
from coterie.runtime.progress import Progress
from coterie.runtime.work import spans_of_work, split_into_calls
from coterie.runtime.workers import Workers

_STEPS_PER_ARC = 64
_SOURCES_AT_ONCE = 64
_VISITS_PER_ARC = 16  # In one search: once for each distinct distance from its sources.


@fitness("higher", per_community=True, aliases=["tpr"])
def triangle_participation_ratio(stats: Statistics) -> Floats:
    """The share of members in a triangle inside the community. O(m^1.5)."""
    induced = stats.induced
    marks, in_triangle = np.zeros((2, induced.n_nodes), np.uint8)
    with Progress("Looking for triangles") as progress:
        for span in split_into_calls(induced.indptr, _STEPS_PER_ARC):
            _flag_triangles(induced, *span, marks, in_triangle)
            progress.advance()
    return stats.means(in_triangle)


@tight_kernel
def _flag_triangles(csr: Csr, first: int, last: int, marks: Array, in_triangle: Array) -> None:
    """Look for one triangle on each edge that has an end without one, reading the shorter row."""
    for node in range(np.uint64(first), np.uint64(last)):
        start, end = arc_range(csr, node)
        for arc in range(start, end):
            marks[csr.neighbors[arc]] = 1
        for arc in range(start, end):
            neighbor = csr.neighbors[arc]
            if not (in_triangle[node] and in_triangle[neighbor]) and outranks(csr, node, neighbor):
                for onward in range(*arc_range(csr, neighbor)):
                    if marks[csr.neighbors[onward]]:
                        in_triangle[node] = in_triangle[neighbor] = in_triangle[csr.neighbors[onward]] = 1
                        break
        for arc in range(start, end):
            marks[csr.neighbors[arc]] = 0


@fitness("higher", per_community=True)
def avg_transitivity(stats: Statistics) -> Floats:
    """The members' mean clustering coefficient inside the community. O(m^1.5)."""
    triangles = node_triangles(stats.induced, arc_triangles(stats.induced, stats.threads))
    return stats.means(ratio(triangles, pairs(stats.induced.degrees())))


@fitness(None, per_community=True)
def hub_dominance(stats: Statistics) -> Floats:
    """The largest share of the other members that one member is joined to; NaN for a single node."""
    return ratio(stats.maxima(stats.induced.degrees()), stats.sizes - 1, np.nan)


def _arc_counts(stats: Statistics) -> Ints:
    return np.diff(stats.induced.indptr[stats.groups.starts]).astype(np.int64)


def _search_steps(stats: Statistics) -> float:
    return float(_arc_counts(stats) @ (stats.sizes * _VISITS_PER_ARC / _SOURCES_AT_ONCE))


@fitness("lower", per_community=True, steps=_search_steps)
def avg_distance(stats: Statistics) -> Floats:
    """The mean number of hops between members, on paths inside; NaN if some have no such path.

    O(nodes × edges) for each community.
    """
    induced, starts, owners = stats.induced, stats.groups.starts, stats.groups.owners()
    connected = stats.maxima(components(induced)) == starts[:-1]
    sources = np.flatnonzero(connected[owners] & (stats.sizes > 1)[owners]).astype(np.uint32)
    # Sources that lie close together reach a node at few distinct distances, and each costs a visit.
    _order_by_balls(induced, sources.copy(), np.zeros(owners.size, np.bool_), sources)
    batches = np.arange(0, sources.size, _SOURCES_AT_ONCE)
    tasks = spans_of_work(_VISITS_PER_ARC * np.add.reduceat(_arc_counts(stats)[owners[sources]], batches))
    with Workers(stats.threads) as workers:
        n_busy = min(workers.count, len(tasks))
        bits = np.zeros((n_busy, 3, owners.size), np.uint64)
        queues = np.empty((n_busy, 3, owners.size + 1), np.uint32)
        hops = np.zeros((n_busy, owners.size), np.int64)

        def search(span: tuple[int, int], worker: int) -> None:
            own = sources[span[0] * _SOURCES_AT_ONCE : span[1] * _SOURCES_AT_ONCE]
            _add_distances(induced, own, bits[worker], queues[worker], hops[worker])

        workers.map(search, tasks, "Measuring distances")
    return np.where(connected, ratio(stats.sums(hops.sum(axis=0)), 2 * pairs(stats.sizes)), np.nan)


@tight_kernel
def _order_by_balls(csr: Csr, seeds: Ids, is_listed: Flags, order: Ids) -> None:
    """List the seeds, which fill whole components, so that each batch lies close together."""
    n_listed = 0
    for seed in seeds:
        if is_listed[seed]:
            continue
        turn, end = n_listed, (n_listed // _SOURCES_AT_ONCE + 1) * _SOURCES_AT_ONCE
        order[n_listed], is_listed[seed] = seed, True
        n_listed += 1
        while turn < n_listed < end:
            for arc in range(*arc_range(csr, order[turn])):
                neighbor = csr.neighbors[arc]
                if n_listed < end and not is_listed[neighbor]:
                    order[n_listed], is_listed[neighbor] = neighbor, True
                    n_listed += 1
            turn += 1


@tight_kernel
def _add_distances(csr: Csr, sources: Ids, bits: Array, queues: Array, hops: Ints) -> None:
    """Add to each node its distances from the sources, searching from 64 at once with a bit each."""
    seen, arrived, arriving = bits[0], bits[1], bits[2]
    frontier, reached, visited = queues[0], queues[1], queues[2]
    for batch in range(0, sources.size, _SOURCES_AT_ONCE):
        n_reached = min(_SOURCES_AT_ONCE, sources.size - batch)
        for bit in range(n_reached):
            reached[bit] = sources[batch + bit]
            arriving[reached[bit]] = np.uint64(1) << np.uint64(bit)
        distance = n_visited = 0
        while n_reached:
            n_frontier = 0
            for node in reached[:n_reached]:
                fresh = arriving[node] & ~seen[node]
                arriving[node] = 0
                visited[n_visited] = frontier[n_frontier] = node
                n_visited += seen[node] == 0
                n_frontier += fresh != 0
                seen[node] |= fresh
                arrived[node] = fresh
                hops[node] += distance * count_ones(fresh)
            n_reached = 0
            for node in frontier[:n_frontier]:
                fresh = arrived[node]
                for arc in range(*arc_range(csr, node)):
                    neighbor = csr.neighbors[arc]
                    reached[np.uint64(n_reached)] = neighbor
                    n_reached += arriving[neighbor] == 0
                    arriving[neighbor] |= fresh
            distance += 1
        for node in visited[:n_visited]:
            seen[node] = 0
