"""The leading eigenvector of a group's modularity matrix, by the Lanczos method."""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Floats, Floats32
from coterie.graphs.csr import Csr
from coterie.runtime.intrinsics import keep_rolled
from coterie.runtime.jit import tight_kernel
from coterie.runtime.progress import checkpoint
from coterie.runtime.work import threshold

MAX_STEPS = 4000

_TOLERANCE = 1e-9  # The residual of a converged vector, relative to the matrix's norm.
# Convergence is checked after at least 30 steps, but sooner if they would read this many entries.
_STEPS_BETWEEN_CHECKS, _ENTRIES_BETWEEN_CHECKS = 30, 2**27
_MAX_BASIS_VALUES = 2**26


class ModularityMatrix(NamedTuple):
    """The adjacency matrix of `csr`, minus the outer product of `null_factors`, plus `diagonal`.

    The product of two nodes' null factors is the weight that the null model expects between them.
    """

    csr: Csr
    null_factors: Floats
    diagonal: Floats

    @classmethod
    def of(cls, csr: Csr, null_factors: Floats) -> "ModularityMatrix":
        """Choose the diagonal so that every row sums to 0."""
        return cls(csr, null_factors, null_factors * null_factors.sum() - csr.strengths())


class _Run(NamedTuple):
    """`alphas` and `betas` are the diagonal and the off-diagonal of the tridiagonal matrix.

    The row `step % 2` of `recent` has the Lanczos vector of a step times its beta, and the other row has the
    one before. `null_products` has the product of each such row with the null factors.
    """

    alphas: Floats
    betas: Floats
    null_products: Floats
    recent: Floats


def allocate_basis(n_nodes: int) -> Floats32:
    """Return the space that `find_leading_eigenvector` needs for groups of up to `n_nodes`."""
    return np.empty(max(n_nodes, min(n_nodes * MAX_STEPS, threshold(_MAX_BASIS_VALUES))), np.float32)


def find_leading_eigenvector(matrix: ModularityMatrix, start: Floats, space: Floats32) -> tuple[Floats, bool]:
    """Return the best vector found, and whether it converged within `MAX_STEPS`.

    The result is a weighted sum of the Lanczos vectors. They are kept in single precision, and a second run
    recomputes those that did not fit in `space`. They are not reorthogonalized: they lose orthogonality only
    along eigenvectors that have converged, which does not harm the leading one.
    """
    basis = space[: space.size - space.size % start.size].reshape(-1, start.size)
    alphas, betas, null_products = np.empty((3, MAX_STEPS + 1))
    run = _Run(alphas, betas, null_products, np.array([start, np.zeros(start.size)]))
    betas[0], null_products[0] = np.linalg.norm(start), matrix.null_factors @ start
    max_stride = 1 + threshold(_ENTRIES_BETWEEN_CHECKS) // (start.size + matrix.csr.neighbors.size)
    n_steps, resolved, resumed = 0, False, run
    while not resolved and n_steps < MAX_STEPS:
        stride = min(max(_STEPS_BETWEEN_CHECKS, n_steps // 8), max_stride, MAX_STEPS - n_steps)
        end = min(n_steps + stride, len(basis)) if n_steps < len(basis) else n_steps + stride
        n_steps = _take_steps(matrix, run, n_steps, end, basis[n_steps:end])
        if n_steps == len(basis):
            resumed = run._replace(recent=run.recent.copy())
        norm = np.abs(alphas[:n_steps]).max() + betas[1 : n_steps + 1].max() or 1
        coefficients = _solve_tridiagonal(alphas[:n_steps] / norm, betas[1:n_steps] / norm)
        resolved = bool(betas[n_steps] * abs(coefficients[-1]) <= _TOLERANCE * norm)
        checkpoint()
    vector = np.zeros(start.size)
    for first in range(0, n_steps, len(basis)):
        end = min(first + len(basis), n_steps)
        for step in range(first, end if first else 0, max_stride):
            _take_steps(matrix, resumed, step, min(step + max_stride, end), basis[step - first :])
            checkpoint()
        _add_vectors(basis, coefficients[first:end], vector)
    return vector, resolved


def _solve_tridiagonal(diagonal: Floats, off_diagonal: Floats) -> Floats:
    """Return the leading eigenvector of a tridiagonal matrix. SciPy's own wrapper takes twice as long."""
    from scipy.linalg.lapack import dstebz, dstein

    size, by_index = diagonal.size, 2
    if size == 1:
        return np.ones(1)
    _, values, blocks, splits, _ = dstebz(diagonal, off_diagonal, by_index, 0, 0, size, size, 0, "B")
    return dstein(diagonal, off_diagonal, values[:1], blocks, splits)[0].ravel()


@tight_kernel
def _take_steps(matrix: ModularityMatrix, run: _Run, first: int, end: int, basis: Floats32) -> int:
    """Take the Lanczos steps from `first` to `end`, and return the step reached.

    As many of their vectors as fit are written to `basis`. No pass is spent on scaling a vector.
    """
    csr, null_factors, diagonal = matrix
    for step in range(first, end):
        current, following = run.recent[step % 2], run.recent[1 - step % 2]
        scale, beta = 1 / run.betas[step], run.betas[step] if step else 0.0
        null_product, product = run.null_products[step], 0.0
        carry = beta / run.betas[max(step - 1, 0)]
        stop = csr.indptr[0]
        for node in range(current.size):
            start, stop = stop, csr.indptr[node + 1]
            total = diagonal[node] * current[node] - null_product * null_factors[node]
            if csr.weights.size:
                for arc in range(start, stop):
                    keep_rolled()
                    total += csr.weights[arc] * current[csr.neighbors[arc]]
            else:
                for arc in range(start, stop):
                    keep_rolled()
                    total += current[csr.neighbors[arc]]
            following[node] = total = scale * total - carry * following[node]
            product += total * current[node]
        alpha, squares, null_product = product * scale, 0.0, 0.0
        for node in range(current.size):
            following[node] = total = following[node] - alpha * scale * current[node]
            squares += total * total
            null_product += total * null_factors[node]
        if step - first < len(basis):
            kept = basis[step - first]
            for node in range(current.size):
                kept[node] = scale * current[node]
        run.alphas[step], run.betas[step + 1] = alpha, np.sqrt(squares)
        run.null_products[step + 1] = null_product
        if run.betas[step + 1] <= _TOLERANCE * max(abs(alpha), beta):  # The subspace is invariant.
            return step + 1
    return end


@tight_kernel
def _add_vectors(basis: Floats32, coefficients: Floats, vector: Floats) -> None:
    for step, coefficient in enumerate(coefficients):
        kept = basis[step]
        for node in range(vector.size):
            vector[node] += coefficient * kept[node]
