"""The highest modularity, with a proof or a bound on what is missing."""

import time

import numpy as np

from coterie.algorithms.modularity.clique_partition import Solution, solve_clique_partition
from coterie.core.arrays import Array, Floats, Ids
from coterie.core.errors import InputError
from coterie.graphs.csr import Csr
from coterie.graphs.graph import Graph, Weight
from coterie.graphs.groups import Groups, number_by_size
from coterie.kernels.structure.components import components
from coterie.kernels.structure.scaling import scale_weights
from coterie.kernels.structure.subgraphs import induce_subgraph
from coterie.optimiser.engine.options import SearchOptions
from coterie.optimiser.modularity import modularity_of
from coterie.optimiser.repeats import optimise_repeatedly
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Fraction, Positive, Resolution, Seed
from coterie.results.clustering import NodeClustering
from coterie.runtime.progress import Progress

_MAX_NODES = 3000  # In one component. The model has a variable for each pair of them.
_MAX_RUNS, _ARCS_FOR_RUNS = 64, 2**21
_ROUNDING = 1e-9


@algorithm(cost="exponential", recovers="groups")
def bayan(
    graph: Graph,
    threshold: Fraction = 0.001,
    time_allowed: Positive = 60,
    resolution: Resolution = 1.0,
    *,
    weight: Weight = "weight",
    seed: Seed = None,
) -> NodeClustering:
    """Find the highest modularity of a small graph and prove it, or report how much may be missing.

    Proofs are usually within reach up to some hundreds of edges, and further if the communities are clear.

    Parameters
    ----------
    threshold
        The search ends when the relative gap to the upper bound is at most this. Pass 0 for the optimum.
    time_allowed
        The search ends after about this many seconds. A result that it cuts short can differ between runs.

    Returns
    -------
    NodeClustering
        A partition; `quality` is its modularity, and no partition has more than `upper_bound`. `gap` is their
        difference as a share of the bound, and `optimal` tells whether it is 0.

    Notes
    -----
    This solves the integer program of [1]_ with the same guarantee, but with the solver HiGHS in place of the
    paper's own branching. The best of many runs of Leiden is the partition to beat. Time can be exponential,
    and memory is O(n²) for a component of n nodes, so one of more than 3,000 is refused. After Ctrl-C, the
    solver's current call still runs to its end in the background.

    References
    ----------
    .. [1] Aref, Mostajabdaveh and Chheda (2024). Bayan algorithm: detecting communities in networks through
       exact and approximate optimization of modularity. Physical Review E 110, 044315. arXiv:2209.04562

    Examples
    --------
    >>> triangles = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (3, 5)]
    >>> found = bayan(triangles, seed=0)
    >>> found.communities, found.optimal
    ([[0, 1, 2], [3, 4, 5]], True)
    """
    deadline = time.monotonic() + time_allowed
    csr, loops, strengths = scale_weights(graph)
    pieces, n_pieces = number_by_size(components(csr))
    parts = Groups.from_labels(pieces, n_pieces)
    if (largest := int(parts.sizes().max(initial=0))) > _MAX_NODES:
        raise InputError(
            f"bayan takes components of up to {_MAX_NODES:,} nodes, and one has {largest:,}; "
            "use leiden with effort='best', or pycombo."
        )
    volume = float(strengths.sum()) or 1.0
    null_factors = strengths * np.sqrt(resolution / volume)
    labels = _search(csr, strengths, resolution, seed)
    positions, missing = np.zeros(graph.n_nodes, np.uint32), 0.0
    # A cut gains nothing where every edge weighs more than is expected across any cut.
    is_whole = np.bincount(pieces, null_factors) ** 2 / 2 <= csr.weights.min(initial=1)
    is_whole |= parts.sizes() == 1
    labels = np.where(is_whole[pieces], graph.n_nodes + pieces, labels)
    unproven = np.flatnonzero(~is_whole)[::-1]
    with Progress("Proving the optimum", unproven.size) as progress:
        for piece in unproven:
            nodes = parts.members[parts.starts[piece] : parts.starts[piece + 1]]
            part = induce_subgraph(csr, nodes, positions)
            solution = _solve_component(
                part, loops[nodes], null_factors[nodes], resolution, labels[nodes], threshold, deadline
            )
            labels[nodes] = nodes[np.unique(solution.labels, return_inverse=True)[1]]
            missing += solution.upper_bound - solution.value
            progress.advance()

    quality = modularity_of(csr, strengths, labels, resolution)
    upper_bound = quality + missing / volume
    gap = missing / volume / max(abs(upper_bound), abs(quality)) if missing else 0.0
    details = {"quality": quality, "upper_bound": upper_bound, "gap": gap, "optimal": not missing}
    found = NodeClustering.from_labels(graph, labels, objective="modularity", **details)
    if gap > threshold + _ROUNDING:
        found.notes.append(
            f"The search ended with a gap of {gap:.2%}: the highest modularity lies between {quality:.6f} "
            f"and {upper_bound:.6f}. Raise time_allowed to narrow it."
        )
    return found


def _search(csr: Csr, strengths: Floats, resolution: float, seed: int | None) -> Ids:
    n_runs = min(max(_ARCS_FOR_RUNS // (csr.neighbors.size + csr.n_nodes + 1), 1), _MAX_RUNS)
    runs = optimise_repeatedly(csr, strengths, np.full(n_runs, resolution), SearchOptions(4, seed, threads=1))
    return max(runs, key=lambda labels: modularity_of(csr, strengths, labels, resolution))


def _solve_component(
    csr: Csr,
    loops: Floats,
    null_factors: Floats,
    resolution: float,
    start: Array,
    gap: float,
    deadline: float,
) -> Solution:
    """Up to the resolution 1, some optimum has every leaf with its neighbor, so the two become one node."""
    from scipy.sparse import csr_array

    nodes, anchors = np.arange(csr.n_nodes), np.arange(csr.n_nodes)
    if resolution <= 1 and csr.n_nodes > 2:
        is_leaf = (csr.degrees() == 1) & (loops == 0)
        anchors[is_leaf] = csr.neighbors[csr.indptr[:-1][is_leaf]]
    kept, groups = np.unique(anchors, return_inverse=True)
    folding = csr_array((np.ones(nodes.size), (groups, nodes)))
    gains = (folding @ csr.to_scipy() @ folding.T).toarray() + np.diag(folding @ (2 * loops))
    gains -= np.outer(*2 * [folding @ null_factors])
    solution = solve_clique_partition(gains, start[kept], gap, deadline)
    return solution._replace(labels=solution.labels[groups])
