"""Points in the plane, as complex numbers: placed by graph distance, and pushed apart."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csgraph, csr_array

from coterie.core.arrays import Floats, Ints
from coterie.graphs.csr import Csr
from coterie.runtime.jit import tight_kernel

Points: TypeAlias = NDArray[np.complex128]

_SWEEPS, _SWEEPS_WITH_PIVOTS = 60, 20
_POWER_STEPS = 20


def embed(lengths: csr_array, n_pivots: int, rng: np.random.Generator) -> Points:
    """Place nodes so that distances in the plane follow those along edges of the given lengths.

    This is stress majorisation (Gansner, Koren and North, 2004) from a pivot MDS start (Brandes and
    Pich, 2006). A node heeds only its neighbours and the pivots, so the time is linear.
    """
    n_nodes = lengths.shape[0]
    pivots = np.sort(rng.permutation(n_nodes)[:n_pivots])
    distances = csgraph.dijkstra(lengths, indices=pivots).T.copy()
    apart = np.isinf(distances)
    distances[apart] = distances[~apart].max() + 1
    squares = np.square(distances)
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    points = np.empty(n_nodes, complex)
    _project(squares, rng.normal(size=2 * pivots.size).view(complex), points)
    points *= distances.mean() / (np.abs(points).mean() or 1)
    points += rng.normal(0, 0.02 * distances.mean(), (n_nodes, 2)) @ (1, 1j)  # Twins would never part.
    _majorize(Csr.of(lengths.indptr, lengths.indices, lengths.data), pivots, distances, points)
    return points - points.mean()


@tight_kernel
def _project(matrix: Floats, axes: Points, points: Points) -> None:
    """Project the rows on their two main axes, which start at random as the two parts of `axes`.

    This is orthogonal iteration. On matrices so small, LAPACK's threads wait for each other far longer than
    they work, above all on a busy machine.
    """
    for _ in range(_POWER_STEPS):
        xx = xy = yy = 0.0
        for axis in axes:
            xx, xy, yy = xx + axis.real * axis.real, xy + axis.real * axis.imag, yy + axis.imag * axis.imag
        slant = xy / xx if xx > 0 else 0.0
        rest = yy - slant * xy
        x_scale, y_scale = 1 / np.sqrt(xx) if xx > 0 else 0.0, 1 / np.sqrt(rest) if rest > 1e-12 * yy else 0.0
        for column in range(axes.size):
            x, y = axes[column].real, axes[column].imag
            axes[column] = complex(x * x_scale, (y - slant * x) * y_scale)
        for row in range(points.size):
            x = y = 0.0
            for column in range(axes.size):
                x += matrix[row, column] * axes[column].real
                y += matrix[row, column] * axes[column].imag
            points[row] = complex(x, y)
        for column in range(axes.size):
            axes[column] = 0
        for row in range(points.size):
            x, y = points[row].real, points[row].imag
            for column in range(axes.size):
                axes[column] += complex(matrix[row, column] * x, matrix[row, column] * y)


@tight_kernel
def _majorize(edges: Csr, pivots: Ints, distances: Floats, points: Points) -> None:
    nodes_a_pivot = points.size / pivots.size
    for _ in range(_SWEEPS_WITH_PIVOTS if nodes_a_pivot > 1 else _SWEEPS):
        for node in range(points.size):
            here, wanted, total = points[node], 0j, 0.0
            first = np.int64(edges.indptr[node])
            n_neighbors = np.int64(edges.indptr[node + 1]) - first if nodes_a_pivot > 1 else 0
            for term in range(-n_neighbors, pivots.size):
                if term < 0:
                    arc = first - term - 1
                    there, length, count = points[edges.neighbors[arc]], edges.weights[arc], 1.0
                else:
                    there, length = points[pivots[term]], distances[node, term]
                    count = min(nodes_a_pivot, max(1.0, length))  # A far pivot stands for its region.
                away = here - there
                gap = np.sqrt(away.real * away.real + away.imag * away.imag)
                if length > 0 and gap > 0:
                    weight = count / (length * length)
                    wanted += weight * (there + away * (length / gap))
                    total += weight
            if total > 0:
                points[node] = wanted * (1 / total)


def separate(points: Points, radii: Floats, passes: int) -> None:
    """Push overlapping discs apart in place, as far as so many passes can."""
    _separate(points, radii, np.argsort(points.real - radii), passes)


@tight_kernel
def _separate(points: Points, radii: Floats, order: Ints, passes: int) -> None:
    for _ in range(passes):
        for place in range(1, order.size):  # By left edge; a pass leaves them nearly sorted.
            disc = order[place]
            left = points[disc].real - radii[disc]
            while place and points[order[place - 1]].real - radii[order[place - 1]] > left:
                order[place] = order[place - 1]
                place -= 1
            order[place] = disc
        for place in range(order.size):
            disc = order[place]
            for later in range(place + 1, order.size):
                other = order[later]
                away, reach = points[other] - points[disc], radii[disc] + radii[other]
                if away.real > reach:
                    break
                square = away.real * away.real + away.imag * away.imag
                if 0 < square < reach * reach:
                    push = away * (1 / np.sqrt(square) - 1 / reach)
                    points[disc] -= push * radii[other]
                    points[other] += push * radii[disc]
