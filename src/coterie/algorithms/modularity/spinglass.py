"""Simulated annealing of the Potts model of Reichardt and Bornholdt."""

import itertools
from typing import Annotated, NamedTuple, Self

import numpy as np
from annotated_types import Ge, Gt, Le, Lt

from coterie.core.arrays import Array, Floats, Ids, frozen
from coterie.graphs.adjacency import merge_records
from coterie.graphs.csr import Csr, arc_range, arc_weight
from coterie.graphs.graph import Graph, Weight
from coterie.graphs.groups import Groups, number_by_size
from coterie.kernels.draws import random_below
from coterie.kernels.structure.components import components
from coterie.kernels.structure.scaling import scale_weights
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Count, PositiveResolution, Seed
from coterie.results.clustering import NodeClustering
from coterie.runtime.intrinsics import keep_rolled, pick
from coterie.runtime.jit import inline, tight_kernel
from coterie.runtime.progress import Progress
from coterie.runtime.work import split, threshold

_MELTED, _FROZEN = 0.95, 0.01  # Shares of the changes that pure chance would make.
_HEATING, _MOST_HEATINGS = 1.1, 200
_COLDEST = 0.01  # In units of the median weight.
_NOISE_DRAWS = 2**14
_LEAST_GAIN = 1e-9
_STEPS_PER_STREAM = 2**27  # Each span of this much work has its own random stream, so results depend on it.


class _Magnet(NamedTuple):
    """Two nodes of one spin lower the energy by their edge's weight less the product of their pulls.

    Components do not feel each other, and `parts` lists their nodes. Only the `n_linked` nodes
    that have neighbours are swept, and they come first.
    """

    csr: Csr
    pulls: Floats
    spins: Ids
    parts: Groups
    n_linked: int

    @classmethod
    def of(cls, csr: Csr, pulls: Array, spins: Ids) -> Self:
        parts = Groups.from_labels(*number_by_size(components(csr)))
        return cls(csr, frozen(pulls), spins, parts, int(np.count_nonzero(csr.degrees())))


class _Noise(NamedTuple):
    """Gumbel draws. The run of one a spin from each offset has its largest at `leaders`, then `seconds`."""

    draws: Floats
    leaders: Ids
    seconds: Floats

    @classmethod
    def drawn(cls, n_spins: int, rng: np.random.Generator) -> Self:
        noise = cls(
            rng.gumbel(size=_NOISE_DRAWS + n_spins), np.empty(_NOISE_DRAWS, np.uint32), np.empty(_NOISE_DRAWS)
        )
        _rank_runs(noise)
        return noise


class _Bath:
    """Sweeps at any temperature."""

    def __init__(self, n_spins: int, rng: np.random.Generator, progress: Progress) -> None:
        self._n_spins, self._rng, self._progress = n_spins, rng, progress
        self._noise = _Noise.drawn(n_spins, rng)

    def sweep(self, magnet: _Magnet, temperature: float, n_sweeps: int = 1) -> float:
        """Return the changes as a share of those that pure chance would make."""
        n_nodes, n_changes = magnet.n_linked, 0
        work = n_sweeps * (n_nodes * self._n_spins + magnet.csr.neighbors.size)
        totals, bonds = np.zeros((2, self._n_spins))
        for steps in split(n_sweeps * n_nodes, 1 + work // threshold(_STEPS_PER_STREAM)):
            seed = int(self._rng.integers(2**63))
            n_changes += _heat_bath(magnet, totals, bonds, self._noise, temperature, seed, *steps)
            self._progress.advance()
        return n_changes / (n_sweeps * max(n_nodes, 1) * (1 - 1 / self._n_spins))

    def quench(self, magnet: _Magnet) -> bool:
        """Move nodes to their best spins until none gains, and tell whether any moved."""
        return next(n_sweeps for n_sweeps in itertools.count() if not self.sweep(magnet, 0.0)) > 0


@algorithm(cost="O(m) per sweep")
def spinglass(
    graph: Graph,
    spins: Count = 25,
    *,
    weight: Weight = "weight",
    resolution: PositiveResolution = 1.0,
    cooling: Annotated[float, Gt(0), Lt(1)] = 0.99,
    sweeps: Annotated[int, Ge(1), Le(10**6)] = 20,
    seed: Seed = None,
) -> NodeClustering:
    """Maximize modularity by cooling a spin system slowly, with a cap on the number of communities.

    Choose it for a small graph, or to cap the number of communities. `leiden` has the same
    objective without the cap, and is far faster.

    Parameters
    ----------
    spins
        The most communities in any one connected component.
    resolution
        The paper's γ. Larger values give smaller communities.
    cooling
        The factor between one temperature and the next.
    sweeps
        The passes over the nodes at each temperature.

    Notes
    -----
    It anneals by the heat-bath rule [1]_, from the temperature at which spins are nearly random to that at
    which they hardly change. Then nodes, and connected pieces of one spin, move for as long as that lowers
    the energy. A sweep takes O(m + n · spins) time, and there are some hundreds of temperatures.

    References
    ----------
    .. [1] Reichardt and Bornholdt (2006). Statistical mechanics of community detection. Physical Review E
       74, 016110.

    Examples
    --------
    >>> triangles = Graph.from_edges([(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (3, 5)])
    >>> spinglass(triangles, seed=0).communities
    [[0, 1, 2], [3, 4, 5]]
    """
    csr, _, strengths = scale_weights(graph)
    n_spins, parts = min(spins, graph.n_nodes), components(csr)
    if n_spins < 2 or not csr.neighbors.size:
        return NodeClustering.from_labels(graph, parts)
    rng = np.random.default_rng(seed)
    pulls = strengths * np.sqrt(resolution / strengths.sum())
    magnet = _Magnet.of(csr, pulls, rng.integers(n_spins, size=graph.n_nodes, dtype=np.uint32))
    with Progress("Annealing") as progress:
        bath = _Bath(n_spins, rng, progress)
        _anneal(bath, magnet, cooling, sweeps)
        bath.quench(magnet)
        while _move_pieces(bath, magnet):
            bath.quench(magnet)
    return NodeClustering.from_labels(graph, parts.astype(np.int64) * n_spins + magnet.spins)


def _anneal(bath: _Bath, magnet: _Magnet, cooling: float, n_sweeps: int) -> None:
    temperature = unit = float(np.median(magnet.csr.arc_weights()))
    for _ in range(_MOST_HEATINGS):
        if bath.sweep(magnet, temperature, n_sweeps) >= _MELTED:
            break
        temperature *= _HEATING
    while temperature > _COLDEST * unit and bath.sweep(magnet, temperature, n_sweeps) > _FROZEN:
        temperature *= cooling


def _move_pieces(bath: _Bath, magnet: _Magnet) -> bool:
    """Quench with each connected piece of one spin as a node, and tell whether any moved."""
    csr = magnet.csr
    pieces, n_pieces = number_by_size(components(csr, within=magnet.spins))
    sources, targets = (frozen(pieces[nodes], np.uint32) for nodes in (csr.arc_sources(), csr.neighbors))
    between = merge_records(n_pieces, sources, targets, csr.weights, directed=True, count_repeats=True).csr
    coarse = _Magnet.of(between, np.bincount(pieces, magnet.pulls), np.empty(n_pieces, np.uint32))
    coarse.spins[pieces] = magnet.spins
    moved = bath.quench(coarse)
    magnet.spins[:] = coarse.spins[pieces]
    return moved


@tight_kernel
def _rank_runs(noise: _Noise) -> None:
    for offset in range(_NOISE_DRAWS):
        leader, top, second = 0, -np.inf, -np.inf
        for spin in range(noise.draws.size - _NOISE_DRAWS):
            draw = noise.draws[np.uint64(offset + spin)]
            leader, top, second = spin if draw > top else leader, max(top, draw), max(second, min(top, draw))
        noise.leaders[offset], noise.seconds[offset] = leader, second


@tight_kernel
def _heat_bath(
    magnet: _Magnet,
    totals: Floats,
    bonds: Floats,
    noise: _Noise,
    temperature: float,
    seed: int,
    first: int,
    end: int,
) -> int:
    """Redraw the spins of nodes in turn, and count the changes. `bonds` starts and ends all 0.

    `totals` sums the pulls of each spin in the component under way, also from one call to the next.

    The spin whose field plus Gumbel noise is largest has the Boltzmann distribution, so a step
    needs one random offset into a table of noise and no exponential. Mostly the winner is the
    node's spin, a neighbor's or the noisiest, and the second largest noise rules out all others.
    """
    csr, pulls, spins, (starts, order), n_linked = magnet
    n_changes, turn, next_part = 0, first % n_linked, 0
    while starts[next_part] < turn:
        next_part += 1
    for step in range(first, end):
        if turn == n_linked:
            turn = next_part = 0
        if turn == starts[next_part]:
            next_part += 1
            for other in range(totals.size):
                totals[other] = 0
            for node in order[turn : starts[next_part]]:
                totals[spins[node]] += pulls[node]
        node, turn = order[np.uint64(turn)], turn + 1
        own, pull = spins[node], pulls[node]
        start, stop = arc_range(csr, node)
        offset = np.uint64(random_below(seed, step, _NOISE_DRAWS))
        heat = temperature, noise.draws[offset:]
        best, top = noise.leaders[offset], -np.inf
        is_short = 2 * np.int64(stop - start) < bonds.size
        if is_short:
            top = _field(best, 0.0, pull, totals, heat)
            for arc in range(start, stop):
                keep_rolled()
                spin = spins[csr.neighbors[arc]]
                bonds[spin] += arc_weight(csr, arc)
                best, top = _higher(best, top, spin, _field(spin, bonds[spin], pull, totals, heat))
        else:
            for arc in range(start, stop):
                bonds[spins[csr.neighbors[arc]]] += arc_weight(csr, arc)
        # The node does not pull on itself, and rounding alone must not move it.
        bonds[own] += pull * pull + _LEAST_GAIN * (bonds[own] + pull * totals[own])
        if is_short:
            best, top = _higher(best, top, own, _field(own, bonds[own], pull, totals, heat))
        if top > temperature * noise.seconds[offset]:
            bonds.fill(0)
        else:
            for other in range(bonds.size):
                spin = np.uint32(other)
                best, top = _higher(best, top, spin, _field(spin, bonds[spin], pull, totals, heat))
                bonds[spin] = 0
        if best != own:
            spins[node] = best
            totals[own] -= pull
            totals[best] += pull
            n_changes += 1
    return n_changes


@inline
def _field(spin: int, bond: float, pull: float, totals: Floats, heat: tuple[float, Floats]) -> float:
    temperature, draws = heat
    return bond - pull * totals[spin] + temperature * draws[spin]


@inline
def _higher(best: np.uint32, top: float, spin: np.uint32, field: float) -> tuple[np.uint32, float]:
    return pick(field > top, spin, best), max(top, field)
