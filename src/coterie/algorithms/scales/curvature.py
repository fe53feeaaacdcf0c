"""The transport distance between the two ends of each edge, which gives its Ollivier-Ricci curvature.

The cost of a move is the length of a shortest path. Paths are searched from `LANES` nodes at once, and no
farther than any edge needs. Each edge's table of distances is held only while its batch is solved.
"""

from typing import NamedTuple, Self

import numpy as np

from coterie.algorithms.scales.transport import Basis, solve_transport
from coterie.core.arrays import Flags, Floats, Floats32, Ids, Ints, frozen
from coterie.graphs.csr import Csr, arc_range
from coterie.kernels.sets.overlaps import position_of
from coterie.kernels.structure.edge_ids import number_edges
from coterie.runtime.jit import inline, tight_kernel
from coterie.runtime.lanes import LANES, relax_lanes, zero_rows
from coterie.runtime.long_calls import call_with_checkpoints
from coterie.runtime.machine import require_memory
from coterie.runtime.work import Span, split, steps_per_call
from coterie.runtime.workers import Workers

_DISTANCES_PER_BATCH = 2**26
_STEPS_PER_DISTANCE = 16
_LEAST_MASS = 1e-9
_MARGIN = 1 + 1e-5  # For the rounding of sums of lengths.


class Tables(NamedTuple):
    """The tables of the edges from `first` to `end`, where edge `e` has `values[starts[e]:starts[e + 1]]`.

    A table has one row per neighbor of the edge's lower end, then one for that end itself. Its columns
    belong to the higher end in the same way.
    """

    first: int
    end: int
    starts: Ints
    values: Floats32


class _Search(NamedTuple):
    """`distances` has one row of lanes per node, and is infinite between searches."""

    distances: Floats32
    queue: Ids
    is_queued: Flags
    reached: Ids
    is_reached: Flags

    @classmethod
    def empty(cls, n_nodes: int) -> Self:
        distances = zero_rows(n_nodes)
        distances[:] = np.inf
        queue, reached = np.empty((2, n_nodes + 1), np.uint32)
        return cls(distances, queue, np.zeros(n_nodes, bool), reached, np.zeros(n_nodes, bool))


class _Problem(NamedTuple):
    """Scratch space for one edge. `surplus` has one entry per node, and is 0 between edges."""

    surplus: Floats
    masses: Floats
    positions: Ints
    costs: Floats32


class EdgeTransport:
    """The transport problems of the edges of one graph, whose lengths may change from call to call."""

    def __init__(self, csr: Csr, alpha: float, is_exact: bool) -> None:
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        self._csr, self._alpha, self._is_exact = csr, alpha, is_exact
        self.ends, self._edges = number_edges(csr)
        self._sources = csr.arc_sources()
        self._offsets = np.append(0, np.cumsum((csr.degrees()[self.ends] + 1).prod(axis=1)))
        # Nodes that are searched from together should be close to each other.
        self._order = reverse_cuthill_mckee(csr.to_scipy(), symmetric_mode=True).astype(np.uint32)
        self._batches = split(self._offsets, 1 + int(self._offsets[-1]) // _DISTANCES_PER_BATCH)
        n_values = int(max(self._offsets[end] - self._offsets[first] for first, end in self._batches))
        require_memory(8 * n_values, "The distances around the ends of an edge", "remove the largest hubs.")
        self._values = np.empty(n_values, np.float32)

    def solve(self, lengths: Floats, workers: Workers) -> Floats:
        """Return the cost of moving the mass around one end of each edge to that around the other."""
        csr = Csr.of(self._csr.indptr, self._csr.neighbors, lengths[self._edges])
        masses, costs = self._spread_masses(csr), np.empty(lengths.size)
        for batch in self._batches:
            tables = Tables(*batch, self._offsets - self._offsets[batch[0]], self._values)
            self._fill_tables(csr, lengths, tables, workers)
            self._solve_tables(csr, masses, tables, costs, workers)
        return costs

    def _spread_masses(self, csr: Csr) -> Floats:
        """Return the mass at the head of each arc. Shares follow exp(-length²), or are equal for averages."""
        exponents = np.square(csr.weights) * self._is_exact
        least = np.full(csr.n_nodes, np.inf)
        np.minimum.at(least, self._sources, exponents)
        shares = np.exp(np.maximum(least[self._sources] - exponents, -100))
        return frozen((1 - self._alpha) * shares / np.bincount(self._sources, shares)[self._sources])

    def _fill_tables(self, csr: Csr, lengths: Floats, tables: Tables, workers: Workers) -> None:
        longest, reaches = np.zeros(csr.n_nodes), np.full(csr.n_nodes, -np.inf)
        np.maximum.at(longest, self._sources, csr.weights)
        lower, higher = self.ends[tables.first : tables.end].T
        np.maximum.at(reaches, lower, lengths[tables.first : tables.end] + longest[higher])
        radii = reaches.copy()
        np.maximum.at(radii, self._sources, csr.weights + reaches[csr.neighbors])
        origins = self._order[radii[self._order] > 0]
        searches = workers.scratch(lambda: _Search.empty(csr.n_nodes))

        def fill(first: int, worker: int) -> None:
            block = origins[first : first + LANES]
            _fill_rows(csr, self._edges, block, radii[block].max() * _MARGIN, searches[worker], tables)

        workers.map(fill, range(0, origins.size, LANES))

    def _solve_tables(
        self, csr: Csr, masses: Floats, tables: Tables, costs: Floats, workers: Workers
    ) -> None:
        starts, n_places = tables.starts[tables.first : tables.end + 1], 2 * int(csr.degrees().max()) + 2

        def make_space() -> tuple[_Problem, Basis]:
            table = np.empty(np.diff(starts).max(), np.float32)
            problem = _Problem(np.zeros(csr.n_nodes), np.empty(n_places), np.empty(n_places, np.int64), table)
            return problem, Basis.empty(n_places)

        def solve(span: Span, worker: int) -> None:
            edges = tables.first + span[0], tables.first + span[1]
            if not self._is_exact:
                return _average_edges(csr, self.ends, self._alpha, tables, *edges, costs)
            arguments = csr, self.ends, masses, self._alpha, tables, *edges, *spaces[worker], costs
            if n_places**3 > steps_per_call():  # The edges of a hub take far more steps than their tables.
                return call_with_checkpoints(lambda: _solve_edges(*arguments))
            return _solve_edges(*arguments)

        spaces = workers.scratch(make_space)
        workers.map(solve, workers.split(starts, _STEPS_PER_DISTANCE))


@inline
def _place_at(csr: Csr, node: int, position: int) -> np.uint32:
    """Return a node's neighbor at a position, or the node itself at the position after the last."""
    start, stop = arc_range(csr, node)
    arc = start + np.uint64(position)
    return csr.neighbors[arc] if arc < stop else np.uint32(node)


@inline
def _degree_of(csr: Csr, node: int) -> int:
    start, stop = arc_range(csr, node)
    return int(np.int64(stop - start))


@tight_kernel
def _fill_rows(csr: Csr, edges: Ids, origins: Ids, radius: float, search: _Search, tables: Tables) -> None:
    """Search from some origins, and write the rows that they have in any table."""
    n_reached = _search_paths(csr, origins, radius, search)
    for lane, origin in enumerate(origins):
        distances = search.distances[lane:]
        for position in range(_degree_of(csr, origin) + 1):
            lower = _place_at(csr, origin, position)
            start, stop = arc_range(csr, lower)
            neighbors = csr.neighbors[start:stop]
            row = neighbors.size if lower == origin else position_of(neighbors, origin)
            for arc in range(start, stop):
                higher, edge = csr.neighbors[arc], edges[arc]
                if lower < higher and tables.first <= edge < tables.end:
                    columns = csr.neighbors[csr.indptr[higher] : csr.indptr[higher + 1]]
                    written = tables.values[tables.starts[edge] + row * (columns.size + 1) :]
                    for column in range(columns.size):
                        written[column] = distances[np.uint64(columns[column]) * np.uint64(LANES)]
                    written[columns.size] = distances[higher * LANES]
    for node in search.reached[:n_reached]:
        search.distances[node * LANES : (node + 1) * LANES] = np.inf
        search.is_reached[node] = False


@tight_kernel
def _search_paths(csr: Csr, origins: Ids, radius: float, search: _Search) -> int:
    """Find the distances up to `radius` by the Bellman-Ford method, and count the nodes reached."""
    distances, queue, is_queued, reached, is_reached = search
    for lane, origin in enumerate(origins):
        distances[origin * LANES + lane], queue[lane], is_queued[origin] = 0, origin, True
    head, tail, n_reached = np.uint64(0), np.uint64(origins.size), np.uint64(0)
    size, one, zero = np.uint64(queue.size), np.uint64(1), np.uint64(0)
    while head != tail:
        node, head = queue[head], head + one if head + one < size else zero
        reached[n_reached], is_queued[node] = node, False
        n_reached += np.uint64(not is_reached[node])
        is_reached[node] = True
        for arc in range(*arc_range(csr, node)):
            neighbor = csr.neighbors[arc]
            is_closer = relax_lanes(
                distances, neighbor, distances, node, np.float32(csr.weights[arc]), np.float32(radius)
            )
            if np.uint8(is_closer) > np.uint8(is_queued[neighbor]):
                queue[tail], is_queued[neighbor] = neighbor, True
                tail = tail + one if tail + one < size else zero
    return int(np.int64(n_reached))


@tight_kernel
def _solve_edges(
    csr: Csr,
    ends: Ids,
    arc_masses: Floats,
    alpha: float,
    tables: Tables,
    first: int,
    end: int,
    problem: _Problem,
    basis: Basis,
    results: Floats,
) -> None:
    """Mass that both ends have in the same place stays there, so only the differences are moved."""
    surplus, masses, positions, costs = problem
    for edge in range(first, end):
        for side in range(2):
            node, sign = ends[edge, side], 1.0 - 2 * side
            surplus[node] += sign * alpha
            for arc in range(*arc_range(csr, node)):
                surplus[csr.neighbors[arc]] += sign * arc_masses[arc]
        n_sources = n_places = 0
        for side in range(2):
            node, sign, n_sources = ends[edge, side], 1.0 - 2 * side, n_places
            for position in range(_degree_of(csr, node) + 1):
                mass = sign * surplus[_place_at(csr, node, position)]
                if mass > _LEAST_MASS:
                    masses[n_places], positions[n_places] = mass, position
                    n_places += 1
        for side in range(2):
            for position in range(_degree_of(csr, ends[edge, side]) + 1):
                surplus[_place_at(csr, ends[edge, side], position)] = 0
        results[edge], n_sinks, width = 0.0, n_places - n_sources, _degree_of(csr, ends[edge, 1]) + 1
        if n_sources and n_sinks:
            for source in range(n_sources):
                row = tables.values[tables.starts[edge] + positions[source] * width :]
                for sink in range(n_sinks):
                    costs[np.uint64(source * n_sinks + sink)] = row[np.uint64(positions[n_sources + sink])]
            results[edge] = solve_transport(costs, masses[:n_places], n_sources, basis)


@tight_kernel
def _average_edges(
    csr: Csr, ends: Ids, alpha: float, tables: Tables, first: int, end: int, results: Floats
) -> None:
    for edge in range(first, end):
        n_rows, n_columns = _degree_of(csr, ends[edge, 0]), _degree_of(csr, ends[edge, 1])
        table, total = tables.values[tables.starts[edge] : tables.starts[edge + 1]], 0.0
        for row in range(n_rows):
            for column in range(n_columns):
                total += table[row * (n_columns + 1) + column]
        results[edge] = alpha * table[-1] + (1 - alpha) * total / (n_rows * n_columns)
