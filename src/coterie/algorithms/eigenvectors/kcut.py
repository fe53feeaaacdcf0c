"""Kcut: repeated spectral division into a few parts, for as long as modularity rises."""

from typing import Annotated

import numpy as np
from annotated_types import Ge

from coterie.algorithms.eigenvectors.k_means import cluster_rows, scale_to_unit_length
from coterie.algorithms.eigenvectors.solver import find_lowest_eigenpairs
from coterie.algorithms.eigenvectors.spectrum import NOT_CONVERGED, build_laplacian
from coterie.core.arrays import Array, Floats, Ids, Ints
from coterie.graphs.csr import Csr
from coterie.graphs.graph import Graph, Weight
from coterie.graphs.groups import Groups, number_by_size
from coterie.kernels.structure.components import components
from coterie.kernels.structure.scaling import scale_weights
from coterie.kernels.structure.subgraphs import induce_subgraph
from coterie.optimiser.arcs import inner_weights
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Count, Threads
from coterie.results.clustering import NodeClustering
from coterie.runtime.progress import Progress
from coterie.runtime.workers import Workers

_MIN_GAIN = 1e-8  # As a share of the weight expected between the pieces.


@algorithm(cost="O(m) per level", recovers="groups")
def kcut(
    graph: Graph, kmax: Annotated[Count, Ge(2)] = 4, *, weight: Weight = "weight", threads: Threads = None
) -> NodeClustering:
    """Divide groups spectrally into a few pieces at a time, for as long as modularity rises.

    Like `eigenvector` it has no randomness and never revises a cut, but it reaches a higher modularity where
    there are many communities.

    Parameters
    ----------
    kmax
        The most pieces that one division makes. It does not limit the number of communities.

    Returns
    -------
    NodeClustering
        A partition into connected communities.

    Notes
    -----
    Each group is divided into 2 to `kmax` pieces by k-means on the unit rows of its own normalized
    eigenvectors, and the division that most raises the whole graph's modularity is kept [1]_. A piece that
    is not connected falls into its components. A round of the solver takes O(kmax · m) time per level of
    division, and memory is O(m + kmax · n).

    References
    ----------
    .. [1] Ruan and Zhang (2007). An efficient spectral algorithm for network community discovery and its
       applications to biological and social networks. IEEE International Conference on Data Mining,
       643-648. doi:10.1109/ICDM.2007.72

    Examples
    --------
    >>> triangles = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (3, 5)]
    >>> kcut(triangles).communities
    [[0, 1, 2], [3, 4, 5]]
    """
    csr, loops, strengths = scale_weights(graph)
    null_factors, least_weight = strengths / np.sqrt(strengths.sum() or 1), csr.weights.min(initial=1)
    labels, positions = np.empty(graph.n_nodes, np.int64), np.zeros(graph.n_nodes, np.uint32)
    pending: list[Ids] = []

    def accept(members: Ids, roots: Ids) -> None:
        """Label each piece by its first node, and queue those in which a cut could gain anything."""
        labels[members] = members[roots]
        pieces, n_pieces = number_by_size(roots)
        starts, by_piece = Groups.from_labels(pieces, n_pieces)
        most_expected = np.bincount(pieces, null_factors[members]) ** 2 / 2
        divisible = np.flatnonzero((most_expected > least_weight) & (np.diff(starts) > 1))
        pending.extend(members[by_piece[starts[at] : starts[at + 1]]] for at in divisible)

    accept(np.arange(graph.n_nodes, dtype=np.uint32), components(csr))
    converged = True
    with Workers(threads) as workers, Progress("Dividing") as progress:
        while pending:
            members = pending.pop()
            part = csr if members.size == graph.n_nodes else induce_subgraph(csr, members, positions)
            laplacian = build_laplacian(part, loops[members]).restricted_to(
                np.arange(members.size, dtype=np.uint32)
            )
            pairs = find_lowest_eigenpairs(laplacian, kmax, workers)
            converged &= pairs.converged
            if (pieces := _choose_division(part, null_factors[members], pairs.vectors)) is not None:
                accept(members, components(part, pieces))
            progress.advance()
    found = NodeClustering.from_labels(graph, labels)
    found.notes += [] if converged else [NOT_CONVERGED]
    return found


def _choose_division(part: Csr, null_factors: Floats, vectors: Array) -> Ints | None:
    """Return the pieces that raise modularity most, if any do."""
    best, best_gain, volume = None, 0.0, part.strengths().sum()
    for count in range(2, vectors.shape[1] + 1):
        pieces = cluster_rows(scale_to_unit_length(vectors[:, :count]))
        totals = np.bincount(pieces, null_factors)
        expected = totals @ (totals.sum() - totals)
        gain = expected - (volume - inner_weights(part, pieces).sum())
        if gain > best_gain + _MIN_GAIN * max(expected, volume):
            best, best_gain = pieces, gain
    return best
