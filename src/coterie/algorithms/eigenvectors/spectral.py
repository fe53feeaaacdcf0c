"""Spectral clustering by the normalized cut."""

from functools import partial
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge

from coterie.algorithms.eigenvectors.k_means import cluster_rows, split_by_signs
from coterie.algorithms.eigenvectors.spectrum import Spectrum, build_laplacian
from coterie.core.arrays import Array, Flags, Floats, Ids, Ints
from coterie.core.errors import InputError, counted
from coterie.graphs.csr import Csr
from coterie.graphs.graph import Graph, Weight
from coterie.interop.sides import read_sides
from coterie.kernels.structure.scaling import ScaledGraph, scale_weights
from coterie.optimiser.modularity import modularity_of
from coterie.registry.entries import WarmUp
from coterie.registry.inputs import SIDE
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Count, Threads
from coterie.registry.roles import GroupCount
from coterie.results.clustering import NodeClustering

# The eigenvalues of a two-sided graph from 1 upwards repeat the lower ones, or say nothing of either side.
_PROJECTED_LIMIT = 1 - 1e-5


@algorithm(
    kind="partial",
    isolated="model",
    job="count",
    try_first=True,
    cost="O(k m + k² n)",
    warm_up=[WarmUp(400, reach=100)],
)
def spectral(
    graph: Graph,
    kmax: Annotated[Count, Ge(2)] = 2,
    projection_on_smaller_class: bool = True,
    scaler: Any = None,
    *,
    n_communities: GroupCount | None = None,
    weight: Weight = "weight",
    threads: Threads = None,
) -> NodeClustering:
    """Cut a graph into k groups by k-means on the lowest eigenvectors of its normalized Laplacian.

    It suits graphs of nearest neighbors, meshes and other graphs with even degrees. In a sparse network it
    tends to cut off small dangling pieces, which `r_spectral_clustering` and `bethe_hessian` avoid.

    Parameters
    ----------
    kmax
        Without `n_communities`, each k from 2 to this is tried, and the highest modularity wins.
    projection_on_smaller_class
        If the nodes have the attribute `bipartite`, cluster only the smaller side, by the neighbors that its
        nodes share. The nodes of the other side are then in no community.
    scaler
        A function that transforms the rows of the eigenvectors before k-means, or an object with the method
        `fit_transform`, such as a scaler of scikit-learn.
    n_communities
        The exact number of communities.

    Returns
    -------
    NodeClustering
        A partition of the nodes, or of the projected side. `quality` is its modularity, and `eigenvalues`
        has the lowest eigenvalues.

    Notes
    -----
    The vectors solve (D - A) x = λ D x [1]_ [2]_. A round of the solver takes O(k m + k² n) time, and memory
    is O(m + k n). Nothing is random, as k-means starts from a pivoted QR factorization. Every component has
    the eigenvalue 0, so a component is divided only if k is larger than the number of components with edges.
    For k = 2 the signs of the second vector are tried too, and the higher modularity wins.

    References
    ----------
    .. [1] Shi and Malik (2000). Normalized cuts and image segmentation. IEEE Transactions on Pattern
       Analysis and Machine Intelligence 22, 888-905. doi:10.1109/34.868688
    .. [2] Higham, Kalna and Kibble (2007). Spectral clustering and its use in bioinformatics. Journal of
       Computational and Applied Mathematics 204, 25-37. doi:10.1016/j.cam.2006.04.026

    Examples
    --------
    >>> triangles = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (3, 5)]
    >>> spectral(triangles, n_communities=2).communities
    [[0, 1, 2], [3, 4, 5]]
    """
    transform = getattr(scaler, "fit_transform", scaler)
    if not (transform is None or callable(transform)):
        raise InputError(f"scaler must be a function or have the method fit_transform, unlike {scaler!r}.")
    scaled, is_clustered = scale_weights(graph), np.ones(graph.n_nodes, bool)
    is_projected = projection_on_smaller_class and SIDE in graph.node_attributes and graph.n_edges > 0
    csr, limit, modularity = scaled.csr, np.inf, partial(modularity_of, scaled.csr, scaled.strengths)
    if is_projected:
        is_right = read_sides(graph, None, {}).node_attributes[SIDE] == 1
        is_clustered = is_right if 2 * is_right.sum() < graph.n_nodes else ~is_right
        csr, limit = _weigh_for_projection(scaled, is_clustered), _PROJECTED_LIMIT
        modularity = partial(_compute_projected_modularity, scaled.csr, is_clustered)
    spectrum = Spectrum(build_laplacian(csr, scaled.loops), n_communities or kmax, threads, limit)
    most = spectrum.values.size
    if n_communities and most < n_communities:
        raise InputError(
            f"The smaller side has only {counted(most, 'independent row')}; lower n_communities, or pass "
            "projection_on_smaller_class=False."
        )
    cluster = partial(_cluster_component, csr.strengths() + 2 * scaled.loops, is_clustered, transform)
    counts = [n_communities] if n_communities else range(min(2, most), most + 1)
    trials = [(count, partial(cluster, False)) for count in counts]
    trials += [(2, partial(cluster, True))] if 2 in counts and transform is None else []
    divisions = (spectrum.divide_all(*trial) for trial in trials)
    labels, notes = max(divisions, key=lambda division: round(modularity(division[0]), 12))
    eigenvalues = 1 - (1 - spectrum.values) ** 2 if is_projected else spectrum.values
    found = NodeClustering.from_labels(
        graph, np.where(is_clustered, labels, -1), quality=modularity(labels), eigenvalues=eigenvalues
    )
    found.notes += notes
    if is_projected:
        found.notes.append(
            "Only the smaller side was clustered; for both, pass projection_on_smaller_class=False."
        )
    return found


def _cluster_component(
    strengths: Floats, is_clustered: Flags, transform: Any, by_signs: bool, nodes: Ids, vectors: Array
) -> Ints:
    labels, kept = np.zeros(nodes.size, np.int64), is_clustered[nodes]
    if vectors.shape[1] > 1:
        rows = vectors[kept] / np.sqrt(strengths[nodes[kept], np.newaxis]).astype(vectors.dtype)
        if transform is not None:
            shape, rows = rows.shape, np.asarray(transform(rows), np.float64)
            if rows.shape != shape or not np.isfinite(rows).all():
                raise InputError(f"scaler must return finite numbers in the shape that it gets, {shape}.")
        labels[kept] = split_by_signs(rows) if by_signs else cluster_rows(rows)
    return labels


def _weigh_for_projection(scaled: ScaledGraph, is_clustered: Flags) -> Csr:
    """Multiply each edge by the strength of its end on the other side.

    The eigenvectors of the result are those of the projection B Bᵀ, which could have n² entries.
    """
    csr, factors = scaled.csr, np.where(is_clustered, 1, scaled.strengths)
    weights = csr.arc_weights() * factors[csr.neighbors] * np.repeat(factors, csr.degrees())
    return Csr.of(csr.indptr, csr.neighbors, weights)


def _compute_projected_modularity(csr: Csr, is_clustered: Flags, labels: Ints) -> float:
    from scipy.sparse import csr_array

    nodes = np.flatnonzero(is_clustered)
    members = csr_array((np.ones(nodes.size), (labels[nodes], nodes)), shape=(labels.max() + 1, labels.size))
    links = members @ csr.to_scipy()
    volumes = links @ links.sum(axis=0)
    return float(np.square(links.data).sum() / volumes.sum() - np.square(volumes / volumes.sum()).sum())
