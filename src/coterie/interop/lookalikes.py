"""Vectors and distances, which look like graphs and are none."""

import numpy as np

from coterie.core.arrays import Array
from coterie.core.errors import InputError
from coterie.core.remedies import IF_VECTORS
from coterie.graphs.graph import Graph

_FEWEST_POINTS = 10  # Fewer weights obey the triangle inequality by chance.
_LEAST_RANGE = 3  # Any numbers within a factor of 2 obey it.
_POINTS_CHECKED = 50


def refuse_coordinates(graph: Graph) -> None:
    """Refuse pairs of fractions that seldom come again, which would be so many separate edges."""
    if graph.n_nodes >= max(_FEWEST_POINTS, 1.5 * len(graph.records)) and not graph.nodes.are_integers:
        labels = graph.nodes[:_POINTS_CHECKED]
        if all(isinstance(label, float | np.floating) for label in labels) and any(
            each % 1 for each in labels
        ):
            raise InputError(
                f"The ends of the edges, such as {labels[0]!r}, look like coordinates; if they are nodes, "
                f"use Graph.from_edges. {IF_VECTORS}"
            )


def refuse_distances(matrix: Array) -> None:
    """Refuse a matrix of distances, whose largest entries would tie the points that are farthest apart."""
    n_points = len(matrix)
    if n_points < _FEWEST_POINTS or matrix.diagonal().any() or np.count_nonzero(matrix[0]) < n_points - 2:
        return
    rows = matrix[:: -(-n_points // _POINTS_CHECKED)].astype(np.float64)
    apart = np.where(rows > 0, rows, np.inf)
    if not (np.isfinite(rows).all() and rows.min() >= 0 and (rows > 0).mean() > 0.85):
        return
    # Each row must be nearly that of its nearest point. Cosine distances obey this after a square root.
    nearest_rows, gaps = matrix[apart.argmin(axis=1)].astype(np.float64), apart.min(axis=1, keepdims=True)
    for power in (1, 0.5) if nearest_rows.min() >= 0 else ():
        is_varied = (rows.max() / gaps.min()) ** power > _LEAST_RANGE
        if is_varied and (np.abs(rows**power - nearest_rows**power) <= gaps**power * (1 + 1e-4)).all():
            raise InputError(
                "The matrix obeys the triangle inequality, so it seems to hold distances, where a large "
                "number is a weak tie; make a graph with coterie.build.neighbors and metric='precomputed', "
                "or confirm that these are weights with directed=False."
            )
