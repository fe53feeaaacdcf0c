"""`neighbors`: link each vector to those nearest to it."""

import math
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np
import scipy.sparse

from coterie.build.nearest import Metric, find_nearest
from coterie.build.numbers import Numbers, read_numbers
from coterie.build.shared_items import link_by_shared_items
from coterie.core.arrays import Ints
from coterie.core.errors import InputError, counted
from coterie.graphs.adjacency import merge_records
from coterie.graphs.csr import UNIT_WEIGHTS, Csr
from coterie.graphs.graph import Graph
from coterie.interop.matrices import graph_from_rows
from coterie.registry.parameters import Count, Threads, checked
from coterie.runtime.machine import require_memory

Kind: TypeAlias = Literal["nearest", "mutual", "shared"]

_LEAST_JACCARD = 1 / 15  # As in Seurat.
_ROUND_OFF = 1e-6
_BYTES_PER_NEIGHBOR = 80


@checked
def neighbors(
    vectors: Any,
    k: Count = 15,
    *,
    kind: Kind = "nearest",
    metric: Metric | None = None,
    exact: bool | None = None,
    nodes: Any = None,
    columns: list[Any] | None = None,
    threads: Threads = None,
    **reading: Any,
) -> Graph:
    """Link each vector to its k nearest neighbors. The search needs the extra `vectors`.

    Parameters
    ----------
    vectors
        An array, a sparse matrix, a table or a file, with one row per point. A column may hold whole vectors.
        The columns are not rescaled, so standardize those that differ in unit.
    k
        The number of neighbors of each point, without the point itself.
    kind
        "nearest" links two points if either lists the other, with the weight 2 if both do. "mutual" links
        them only if both do. "shared" links points whose lists overlap [1]_: each list includes its own
        point, the weight is their Jaccard index, and edges below 1/15 are left out.
    metric
        "euclidean" is the default. With "cosine", only vectors at an angle below 90° are neighbors. With
        "precomputed", `vectors` holds distances: a square matrix, dense or sparse, or the result of `pdist`.
    exact
        By default the search is exact for sparse vectors, up to 20,000 points, and up to 8 dimensions.
        Otherwise faiss finds about 95% of the neighbors or more, and `notes` says how many.
    nodes
        The name of each row, or the column of those names. By default a table's own labels.

    Returns
    -------
    Graph
        An undirected graph with one node per row. A table's other columns become node attributes.

    References
    ----------
    .. [1] Jarvis and Patrick (1973). Clustering using a similarity measure based on shared near neighbors.
       IEEE Transactions on Computers C-22, 1025-1034.

    Examples
    --------
    >>> neighbors([[0.0], [1.0], [3.0]], k=1, nodes=["a", "b", "c"]).to_frame().rows()
    [('a', 'b', 2.0), ('b', 'c', 1.0)]
    """
    if metric == "precomputed" and isinstance(vectors, np.ndarray) and vectors.ndim == 1:
        vectors = _square_form(vectors)
    numbers = read_numbers(vectors, nodes, columns, reading)
    labels, notes = numbers.row_nodes(nodes), list(numbers.notes)
    if metric == "precomputed":
        numbers = _checked_distances(numbers)
    else:
        _check_vectors(numbers, metric)
    require_memory(
        _BYTES_PER_NEIGHBOR * len(labels) * min(k, len(labels)), f"A graph with k={k}", "lower it."
    )
    found = find_nearest(numbers.values, k, metric or "euclidean", exact, threads)
    if k >= len(labels) > 1:
        notes.append(f"There are only {len(labels):,} points, so each is a neighbor of all; lower k=.")
    if found.recall < 1:
        notes.append(
            f"The search was approximate, and found {found.recall:.0%} of the nearest neighbors of a sample; "
            "exact=True finds all."
        )
    if len(labels) > 1 and (n_alone := int((found.others.max(axis=1, initial=-1) < 0).sum())):
        notes.append(f"No neighbor was found for {counted(n_alone, 'point')}.")
    graph = graph_from_rows(labels, _link_neighbors(found.others, kind, threads), directed=False)
    return replace(graph, node_attributes=numbers.row_attributes, source_notes=tuple(notes))


def _link_neighbors(others: Ints, kind: Kind, threads: int | None) -> Csr:
    """Return the adjacency for one row of neighbors per point, in which -1 stands for none."""
    n_points = len(others)
    if kind == "shared":
        others = np.column_stack((np.arange(n_points), others))
    is_listed = others >= 0
    sources = np.repeat(np.arange(n_points, dtype=np.uint32), is_listed.sum(axis=1))
    targets = others[is_listed].astype(np.uint32)
    if kind == "shared":
        lists = merge_records(2 * n_points, sources, targets + n_points, UNIT_WEIGHTS, directed=False).csr
        remedy = "remove repeated vectors, or use kind='nearest'."
        return link_by_shared_items(lists, n_points, "jaccard", _LEAST_JACCARD, threads, remedy)
    rows = merge_records(n_points, sources, targets, UNIT_WEIGHTS, directed=False, count_repeats=True).csr
    if kind == "nearest":
        return rows
    return rows.unweighted().take(np.flatnonzero(rows.weights == 2))


def _square_form(condensed: Any) -> Any:
    from scipy.spatial.distance import squareform

    if math.isqrt(8 * condensed.size + 1) ** 2 != 8 * condensed.size + 1:
        raise InputError(
            f"No number of points has {condensed.size:,} pairs; pass a square matrix of distances."
        )
    return squareform(condensed)


def _check_vectors(numbers: Numbers, metric: Metric | None) -> None:
    values = numbers.values
    if not values.shape[1]:
        raise InputError("The vectors have no entries; give at least one column of numbers.")
    numbers.check_finite()
    is_square = values.shape[0] == values.shape[1] > 2
    if (
        metric is None
        and is_square
        and values.min() >= 0
        and values.diagonal().max() <= _ROUND_OFF * values.max()
    ):
        raise InputError(
            "A square matrix with zeros on its diagonal may hold distances or vectors; "
            "say which with metric='precomputed' or metric='euclidean'."
        )


def _checked_distances(numbers: Numbers) -> Numbers:
    """Refuse what is no matrix of distances, and put the columns in the order of the rows."""
    values = numbers.values
    if values.shape[0] != values.shape[1]:
        raise InputError(f"A matrix of distances must be square, and this one has the shape {values.shape}.")
    if numbers.row_labels is not None and numbers.column_labels is not None:
        from coterie.interop.labelled_matrices import rows_of_columns

        rows = rows_of_columns(numbers.row_labels, numbers.column_labels)
        if rows is not None and (np.diff(rows) < 0).any():
            values = values[:, np.argsort(rows)]
    entries = values.data if scipy.sparse.issparse(values) else values
    slack = _ROUND_OFF * float(entries.max(initial=0, where=entries < np.inf))
    if not (least := entries.min(initial=0)) >= -slack:
        raise InputError(f"A distance is {least}; each must be 0 or more, and inf where it is not known.")
    if values.size and values.diagonal().max() > slack:
        raise InputError(
            "The distance from a point to itself must be 0, so this matrix may hold similarities; "
            "turn them into distances, or keep the strongest with build.backbone."
        )
    return replace(numbers, values=values)
