"""Many independent searches for high modularity on one graph.

A search on a small graph spends most of its time in Python. So several copies of such a graph are laid side
by side and searched at once. Communities never span two copies, because no edge does.
"""

import numpy as np

from coterie.core.arrays import Floats, Ids
from coterie.graphs.csr import Csr
from coterie.kernels.structure.edge_ids import number_edges
from coterie.optimiser.arcs import level_of
from coterie.optimiser.engine.options import SearchOptions
from coterie.optimiser.engine.search import optimise
from coterie.optimiser.objectives.potts import Potts
from coterie.runtime.seeds import derive_seed
from coterie.runtime.work import Span, split, steps_per_thread
from coterie.runtime.workers import Workers

_ARCS_PER_SEARCH = 2**15
_MAX_ARCS_IN_FLIGHT = 2**26  # Each search that is running holds its own levels.


def optimise_repeatedly(
    csr: Csr, strengths: Floats, resolutions: Floats, options: SearchOptions, edge_share: float = 1.0
) -> Ids:
    """Search once for each resolution, and return one row of labels per search, numbered from 0.

    The graph is undirected, and its weights are at most 1. With an `edge_share` below 1, each search sees
    its own random sample of the edges.
    """
    n_nodes, size = csr.n_nodes, csr.n_nodes + csr.neighbors.size
    labels = np.empty((resolutions.size, n_nodes), np.uint32)
    single = level_of(csr, None, 1.0)

    def search(span: Span, _: int) -> None:
        first, end = span
        seed = derive_seed(options.seed or 0, first, "repeats")
        level, masses = single, np.tile(strengths, (end - first, 1))
        if end - first > 1 or edge_share < 1:
            whole = _lay_side_by_side(csr, end - first)
            copies = _sample_edges(whole, edge_share, seed) if edge_share < 1 else whole
            level = level_of(copies, None, 1.0)
            masses = np.maximum(masses - (whole.strengths() - copies.strengths()).reshape(masses.shape), 0)
        volumes = masses.sum(axis=1)
        masses *= np.sqrt(resolutions[first:end] / np.where(volumes > 0, volumes, 1))[:, np.newaxis]
        objective = Potts(masses.ravel(), masses.ravel(), 1.0)
        found = optimise(level, objective, options._replace(seed=seed, threads=1)).reshape(masses.shape)
        owners = np.zeros(int(found.max()) + 1, np.int64)
        owners[found] = np.arange(end - first)[:, np.newaxis]
        numbers = np.argsort(np.argsort(owners, kind="stable"))[found]
        labels[first:end] = numbers - numbers.min(axis=1, keepdims=True)

    if n_nodes:
        spans = split(resolutions.size, 1 + resolutions.size * size // _ARCS_PER_SEARCH)
        with Workers(options.threads, steps=steps_per_thread() * (_MAX_ARCS_IN_FLIGHT // size)) as workers:
            workers.map(search, spans, options.label)
    return labels


def _lay_side_by_side(csr: Csr, n_copies: int) -> Csr:
    shifts = np.arange(n_copies, dtype=np.uint32)[:, np.newaxis] * csr.n_nodes
    indptr = np.append(0, np.cumsum(np.tile(csr.degrees(), n_copies)))
    return Csr.of(indptr, (csr.neighbors + shifts).ravel(), np.tile(csr.weights, n_copies))


def _sample_edges(csr: Csr, share: float, seed: int) -> Csr:
    ends, edges = number_edges(csr)
    kept = np.flatnonzero((np.random.default_rng(seed).permutation(len(ends)) < share * len(ends))[edges])
    return csr.take(kept)
