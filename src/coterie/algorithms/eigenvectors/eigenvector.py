"""Newman's repeated division by the leading eigenvector of the modularity matrix."""

import numpy as np

from coterie.algorithms.eigenvectors.lanczos import MAX_STEPS, ModularityMatrix, leading_eigenvector
from coterie.core.arrays import NO_ID, Flags, Floats, Ids, Offsets, frozen
from coterie.core.clustering import NodeClustering
from coterie.core.csr import Csr, arc_range
from coterie.core.errors import counted
from coterie.core.graph import Graph, Weight
from coterie.core.groups import Groups, number_by_size
from coterie.core.jit import tight_kernel
from coterie.core.parameters import PositiveResolution
from coterie.core.progress import Progress
from coterie.core.registry import algorithm
from coterie.kernels.components import components
from coterie.kernels.scaling import unit_free

_LEAST_GAIN = 1e-8  # As a share of the weight expected across a cut.


@algorithm()
def eigenvector(
    graph: Graph, *, weight: Weight = "weight", resolution: PositiveResolution = 1.0
) -> NodeClustering:
    """Divide groups in two by the signs of an eigenvector, for as long as modularity rises.

    Choose it for a result without randomness, or for a few large groups. An early cut is never
    mended, so where there are many communities `leiden` reaches a much higher modularity.

    Parameters
    ----------
    resolution
        Larger values give smaller communities.

    Notes
    -----
    The method of [1]_ without its optional tuning of single nodes, started from the connected
    components. A level of division takes O(s · (n + m)) time for s Lanczos steps, usually under
    200, and memory is O(n + m). Where eigenvalues are too close to resolve, as on a very long
    chain, the best vector found is used and `notes` says so.

    References
    ----------
    .. [1] Newman (2006). doi:10.1103/PhysRevE.74.036104

    Examples
    --------
    >>> eigenvector(Graph.from_edges([(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (3, 5)])).communities
    [[0, 1, 2], [3, 4, 5]]
    """
    csr, _, strengths = unit_free(graph)
    pulls = strengths * np.sqrt(resolution / (strengths.sum() or 1))
    labels, n_labels = number_by_size(components(csr))
    parts = Groups.from_labels(labels, n_labels)
    # Dividing a component cuts an edge at least, and most small ones cannot repay that.
    most_expected = np.bincount(labels, pulls) ** 2 / 4
    divisible = np.flatnonzero((most_expected > csr.weights.min(initial=1)) & (parts.sizes() > 1))
    pending = [parts.members[parts.starts[part] : parts.starts[part + 1]] for part in divisible]
    start = np.random.default_rng(0).standard_normal(graph.n_nodes)
    positions, n_unresolved = np.full(graph.n_nodes, NO_ID), 0
    with Progress("Dividing", sum(map(len, pending))) as progress:
        while pending:
            members = pending.pop()
            matrix = ModularityMatrix.of(_induced(csr, members, positions), pulls[members])
            vector, resolved = leading_eigenvector(matrix, start[: members.size], progress)
            n_unresolved += not resolved
            side = vector > 0
            expected = matrix.pulls[side].sum() * matrix.pulls[~side].sum()
            if _cut_weight(matrix.csr, side) < (1 - _LEAST_GAIN) * expected:
                labels[members[side]], n_labels = n_labels, n_labels + 1
                pending += [members[side], members[~side]]
            else:
                progress.advance(members.size)
    found = NodeClustering.from_labels(graph, labels)
    if n_unresolved:
        found.notes.append(
            f"{counted(n_unresolved, 'eigenvector')} could not be told from the next in {MAX_STEPS:,} "
            "steps; the best vector found was used."
        )
    return found


def _induced(csr: Csr, members: Ids, positions: Ids) -> Csr:
    """Return the arcs among `members`, renumbered. `positions` starts and ends all `NO_ID`."""
    room = int((csr.indptr[members + 1] - csr.indptr[members]).sum())
    indptr, neighbors = np.zeros(members.size + 1, np.uint64), np.empty(room, np.uint32)
    weights = np.empty(room if csr.weights.size else 0)
    positions[members] = np.arange(members.size)
    _copy_arcs(csr, frozen(members), positions, indptr, neighbors, weights)
    positions[members] = NO_ID
    return Csr.of(indptr, neighbors[: indptr[-1]], weights[: indptr[-1]])


@tight_kernel
def _copy_arcs(
    csr: Csr, members: Ids, positions: Ids, indptr: Offsets, neighbors: Ids, weights: Floats
) -> None:
    n_arcs = np.uint64(0)
    for row, node in enumerate(members):
        for arc in range(*arc_range(csr, node)):
            position = neighbors[n_arcs] = positions[csr.neighbors[arc]]
            if weights.size:
                weights[n_arcs] = csr.weights[arc]
            n_arcs += np.uint64(position != NO_ID)
        indptr[row + 1] = n_arcs


def _cut_weight(csr: Csr, side: Flags) -> float:
    crossing = np.repeat(side, csr.degrees()) > side[csr.neighbors]
    return float(csr.weights[crossing].sum() if csr.weights.size else np.count_nonzero(crossing))
