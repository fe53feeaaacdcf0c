"""Combo: the best move of any subset of one community to another, until none gains."""

import itertools
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from coterie.algorithms.modularity.signed import signed_objective, signed_quality
from coterie.algorithms.modularity.subset_moves import Gains, Moves, Scratch, Search, revise_moves
from coterie.core.arrays import Array, Ids
from coterie.core.errors import InputError
from coterie.graphs.csr import Csr
from coterie.graphs.graph import Graph, Weight
from coterie.graphs.groups import Groups, number_by_size
from coterie.kernels.structure.components import components
from coterie.optimiser.problem import Problem
from coterie.registry.entries import Arguments
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Count, Resolution, Seed
from coterie.results.clustering import NodeClustering
from coterie.runtime.progress import Progress
from coterie.runtime.seeds import derive_seed

_MIN_GAIN = 1e-10  # As a share of the total weight.
_SPLIT_ATTEMPTS, _TRANSFER_ATTEMPTS = 8, 2


def _read_no_limit(given: Arguments) -> Arguments:
    """The authors' program takes 0 or less for no limit."""
    limit = given.get("max_communities")
    return given | {"max_communities": None} if isinstance(limit, int | np.integer) and limit <= 0 else given


@algorithm(
    directed=True,
    signed=True,
    cost="O(c m) for c communities",
    recovers="groups",
    aliases={"modularity_resolution": "resolution"},
    translate=_read_no_limit,
)
def pycombo(
    graph: Graph,
    weight: Weight = "weight",
    max_communities: Count | None = None,
    resolution: Resolution = 1.0,
    num_split_attempts: Annotated[int, Ge(0), Le(100_000)] = 0,
    start_separate: bool = False,
    treat_as_modularity: bool = False,
    seed: Seed = None,
) -> NodeClustering:
    """Raise modularity by Combo, which splits, merges and exchanges whole sets of nodes.

    It often reaches the optimum of a small graph, and can keep to a largest number of communities. On a large
    graph, `leiden` with `effort="best"` gets further in the same time.

    Parameters
    ----------
    max_communities
        The most communities to form.
    num_split_attempts
        How many random subsets to start from for each pair of communities. With 0, it is 8 for a split and 2
        for other moves, and the latter are tried only when nothing else gains.
    start_separate
        Whether to start with each node alone, and not from whole components.
    treat_as_modularity
        Whether the weights are the entries of the modularity matrix, so that the sum of the weights inside
        communities is raised. Pairs without an edge count 0.

    Returns
    -------
    NodeClustering
        A partition; `quality` is its modularity, or that sum. With negative weights it is signed modularity.

    Notes
    -----
    For each community and each adjacent or new one, Kernighan-Lin passes seek the best subset to move, and
    the best move of all is made [1]_. A pass ends early after a long run without gain. The modularity matrix
    is never formed, so memory is O(m). A move takes about O(m) time, and there are a few per community.

    References
    ----------
    .. [1] Sobolevsky, Campari, Belyi and Ratti (2014). General optimization technique for high-quality
       community detection in complex networks. Physical Review E 90, 012811. doi:10.1103/PhysRevE.90.012811

    Examples
    --------
    >>> triangles = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (3, 5)]
    >>> pycombo(triangles, seed=0).communities
    [[0, 1, 2], [3, 4, 5]]
    """
    limit = min(max_communities or graph.n_nodes, graph.n_nodes)
    if start_separate and limit < graph.n_nodes:
        raise InputError(
            "start_separate begins with more communities than max_communities allows; give only one."
        )
    problem = Problem(graph)
    level, objective = problem.level, signed_objective(problem, resolution, resolution)
    is_used = objective.masses.any(axis=0) & (not treat_as_modularity)
    costs = objective.masses * objective.scales
    links = Csr.of(np.append(level.starts, np.uint64(level.n_arcs)), level.neighbors, level.weights)
    masses = objective.masses[:, objective.partners]
    gains = Gains(links, costs.T[is_used].copy(), masses.T[is_used].copy(), _MIN_GAIN * level.total_weight())

    start = np.arange(graph.n_nodes) if start_separate else number_by_size(components(graph.csr))[0]
    if limit < graph.n_nodes:  # Small components must not use up the communities that are allowed.
        start[:] = 0
    labels = _recombine(gains, start.astype(np.uint32), limit, num_split_attempts, seed or 0)
    pieces, n_pieces = number_by_size(components(graph.csr, labels))
    if n_pieces <= limit and not graph.negative_edge:
        labels = pieces.astype(np.uint32)
    if treat_as_modularity:
        quality = float(problem.inner(labels).sum() + graph.loops.sum())
    else:
        quality = signed_quality(problem, objective, labels)
    return NodeClustering.from_labels(graph, labels, objective="modularity", quality=quality)


def _recombine(gains: Gains, labels: Ids, limit: int, attempts: int, seed: int) -> Ids:
    """Make the best move until none gains. Only the pairs that a move touched are searched again."""
    n_nodes = labels.size
    if not n_nodes:
        return labels
    moves, scratch = Moves.none(n_nodes), Scratch.empty(gains)
    totals: Array = np.array([np.bincount(labels, row, n_nodes + 1) for row in gains.masses]).reshape(
        -1, n_nodes + 1
    )
    is_stale, changed, is_thorough, could_split = np.ones(n_nodes, bool), np.empty(0, np.uint32), False, True
    with Progress("Recombining communities") as progress:
        for step in itertools.count():
            groups = Groups.from_labels(labels, int(labels.max()) + 1)
            sizes = groups.sizes()
            can_split = bool(np.count_nonzero(sizes) < limit)
            is_stale |= can_split != could_split
            counts = attempts or _SPLIT_ATTEMPTS, attempts or _TRANSFER_ATTEMPTS * is_thorough
            search = Search(*counts, can_split, derive_seed(seed, step))
            revise_moves(gains, groups, labels, totals, is_stale, changed, search, scratch, moves)
            source, could_split = int(moves.gains[: sizes.size].argmax()), can_split
            if moves.gains[source] <= gains.tolerance:
                if is_thorough or attempts:
                    break
                is_stale[:], is_thorough = True, True
                continue
            members = groups.members[groups.starts[source] : groups.starts[source + 1]]
            moved, target = members[moves.is_moving[members]], int(moves.targets[source])
            if target == n_nodes:
                target = int(np.append(sizes, 0).argmin())
            labels[moved], shifted = target, gains.masses[:, moved].sum(axis=1)
            totals[:, source] -= shifted
            totals[:, target] += shifted
            changed, moves.gains[source] = np.array([source, target], np.uint32), 0
            is_stale[changed] = True
            is_stale |= (moves.gains > 0) & ((moves.targets == source) | (moves.targets == target))
            progress.advance()
    return labels
