"""The lowest eigenpairs of a Laplacian or a like matrix of one connected graph.

Small matrices go to LAPACK. A graph that is thin, like a mesh or a road map, has eigenvalues too close for
any polynomial to separate quickly, but it is cheap to factorize, so it goes to ARPACK in shift-invert mode.
All others go to subspace iteration with Chebyshev filters (Zhou, Saad, Tiago and Chelikowsky, 2006), which
reads the graph once for many vectors.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from coterie.core.arrays import Array, Floats, Floats32
from coterie.graphs.csr import Csr
from coterie.kernels.linalg.chebyshev import advance_recurrence
from coterie.kernels.linalg.products import Matrix, multiply, zero_columns
from coterie.runtime.lanes import LANES
from coterie.runtime.machine import require_memory
from coterie.runtime.workers import Workers

MAX_PRODUCTS = 4000

_DENSE_NODES, _DENSE_NODES_PER_VECTOR = 150, 4
_THIN_BANDWIDTH = 4  # In units of the square root of the number of nodes.
_SHIFT = -1e-10
# The residual of a converged vector, as a share of the range of the block's eigenvalues and of the spectrum.
_TOLERANCE, _ROUNDING = 1e-3, 1e-6
_MAX_DEGREE = 200
# How much a filter may favor the lowest vector. The first round has no vectors that are already apart.
_FIRST_GROWTH, _MAX_GROWTH = 1e2, 1e6


class Operator(NamedTuple):
    """The matrix `diag(diagonal) - csr`, with bounds on its eigenvalues.

    If `is_singular`, its lowest eigenvalue is exactly 0.
    """

    csr: Csr
    diagonal: Floats
    lowest: float
    highest: float
    is_singular: bool

    def to_scipy(self) -> Any:
        from scipy.sparse import diags_array

        return diags_array(self.diagonal) - self.csr.to_scipy()


class Eigenpairs(NamedTuple):
    """Ascending eigenvalues, and one column per vector."""

    values: Floats
    vectors: Array
    converged: bool = True


def find_lowest_eigenpairs(
    operator: Operator, count: int, workers: Workers, limit: float = np.inf
) -> Eigenpairs:
    """Return the lowest `count` eigenpairs, or as many of them as lie below `limit`."""
    n_nodes = operator.csr.n_nodes
    count = min(count, n_nodes)
    require_memory(
        32 * n_nodes * (count + LANES), f"Finding {count:,} eigenvectors", "ask for fewer communities."
    )
    if n_nodes <= _DENSE_NODES or (limit == np.inf and n_nodes <= _DENSE_NODES_PER_VECTOR * count):
        pairs = _solve_densely(operator, count)
    elif operator.is_singular and _DENSE_NODES_PER_VECTOR * count < n_nodes and _is_thin(operator.csr):
        pairs = _solve_by_inversion(operator, count)
    else:
        pairs = _iterate_subspace(operator, count, limit, workers)
    if operator.is_singular:
        pairs.values[0] = 0
    count = int(np.count_nonzero(pairs.values < limit))
    return Eigenpairs(pairs.values[:count], pairs.vectors[:, :count], pairs.converged)


def _is_thin(csr: Csr) -> bool:
    """Tell whether few nodes suffice to cut a graph anywhere, so that its factors stay sparse."""
    from scipy.sparse.csgraph import breadth_first_order

    limit = _THIN_BANDWIDTH * math.sqrt(csr.n_nodes)
    if csr.degrees().max() > limit:
        return False
    order, parents = breadth_first_order(csr.to_scipy(), 0)
    positions = np.zeros(csr.n_nodes, np.int64)
    positions[order] = np.arange(order.size)
    return bool((np.arange(1, order.size) - positions[parents[order[1:]]]).max(initial=0) <= limit)


def _factorize(matrix: Any) -> Any:
    """Return the sparse factors of a symmetric matrix, with the pivots on its diagonal."""
    from scipy.sparse.linalg import splu

    return splu(matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})


def _solve_densely(operator: Operator, count: int) -> Eigenpairs:
    from scipy.linalg import eigh

    matrix = np.diag(operator.diagonal)
    matrix[operator.csr.arc_sources(), operator.csr.neighbors] = -operator.csr.arc_weights()
    return Eigenpairs(*eigh(matrix, subset_by_index=(0, count - 1), overwrite_a=True, check_finite=False))


def _solve_by_inversion(operator: Operator, count: int) -> Eigenpairs:
    from scipy.sparse.linalg import LinearOperator, eigsh

    shifted = operator._replace(diagonal=operator.diagonal - _SHIFT).to_scipy()
    inverse = LinearOperator(shifted.shape, _factorize(shifted).solve, dtype=np.float64)
    start = np.random.default_rng(0).random(shifted.shape[0])
    values, vectors = eigsh(shifted, count, sigma=0, OPinv=inverse, v0=start, tol=1e-8)
    order = np.argsort(values)
    return Eigenpairs(values[order] + _SHIFT, vectors[:, order])


def _iterate_subspace(operator: Operator, count: int, limit: float, workers: Workers) -> Eigenpairs:
    """Filter a block of vectors, and rotate it to the best approximations, until the wanted ones settle.

    With a finite `limit` the block starts narrow, and widens for as long as all its values are below that.
    """
    csr, rng = operator.csr, np.random.default_rng(0)
    matrix = Matrix.of(csr, -operator.diagonal, np.full(csr.n_nodes, -1.0))
    n_wanted = count if limit == np.inf else min(count, LANES - 4)
    block = _widen(zero_columns(csr.n_nodes, 0), n_wanted, rng)
    spare, growth, n_products = zero_columns(*block.shape), _FIRST_GROWTH, 0
    while True:
        values, residuals = _rotate_to_ritz_vectors(matrix, block, spare, workers)
        n_below = int(np.count_nonzero(values[:n_wanted] < limit))
        if n_below == n_wanted < count:  # A Ritz value is never below its eigenvalue.
            n_wanted, growth = min(count, 4 * n_wanted), _FIRST_GROWTH
            if csr.n_nodes <= _DENSE_NODES_PER_VECTOR * n_wanted:
                return _solve_densely(operator, count)
            block = _widen(block, n_wanted, rng)
            spare = zero_columns(*block.shape)
            continue
        tolerance = max(_TOLERANCE * (values[-1] - values[0]), _ROUNDING * operator.highest)
        converged = bool((residuals[:n_below] <= tolerance).all())
        if n_below < n_wanted:  # The next eigenvalue must be known to lie above the limit.
            converged &= bool(residuals[n_below] <= max(tolerance, (values[n_below] - limit) / 10))
        if converged or n_products >= MAX_PRODUCTS:
            return Eigenpairs(values[:count], block[:, :count], converged)
        # The filter keeps the values from the block's highest upwards within -1 and 1.
        radius = max((operator.highest - values[-1]) / 2, _ROUNDING * operator.highest)
        center = values[-1] + radius
        lowest = max(operator.lowest, values[0] - 2 * residuals[0]) if n_products else operator.lowest
        rate = math.acosh(max((center - lowest) / radius, 1 + _ROUNDING))
        degree = min(max(int(math.acosh(growth) / rate), 2), _MAX_DEGREE)
        mapped = Matrix.of(csr, center - operator.diagonal, np.full(csr.n_nodes, 1 / radius))
        multiply(mapped, block, spare, workers)
        block, spare = spare, block
        for _ in range(degree - 1):
            advance_recurrence(mapped, block, spare, workers)
            block, spare = spare, block
        growth, n_products = min(10 * growth, _MAX_GROWTH), n_products + degree + 1


def _widen(block: Floats32, n_wanted: int, rng: np.random.Generator) -> Floats32:
    """Add random columns, with some to spare, because the last vectors of a block converge slowly."""
    wider = zero_columns(len(block), n_wanted + max(4, n_wanted // 10))
    rng.random(dtype=np.float32, out=wider)
    wider -= 0.5
    wider[:, : block.shape[1]] = block
    return wider


def _rotate_to_ritz_vectors(
    matrix: Matrix, block: Floats32, spare: Floats32, workers: Workers
) -> tuple[Floats, Floats]:
    """Make the Rayleigh-Ritz step in place, and return the values and the norms of the residuals."""
    np.matmul(block, _orthonormalizer_of(block).astype(np.float32), out=spare)
    multiply(matrix, spare, block, workers)
    correction = _orthonormalizer_of(spare)  # One pass leaves too much rounding in single precision.
    values, rotation = np.linalg.eigh(correction.T @ (spare.T @ block) @ correction)
    rotation = (correction @ rotation).astype(np.float32)
    errors = block @ rotation
    np.matmul(spare, rotation, out=block)
    errors -= np.multiply(block, values.astype(np.float32), out=spare)
    return values, np.sqrt(np.einsum("ij,ij->j", errors, errors))


def _orthonormalizer_of(block: Floats32) -> Floats:
    """Return the matrix that makes columns orthonormal, as far as they are independent."""
    products = (block.T @ block).astype(np.float64)
    scales = 1 / np.sqrt(products.diagonal())
    values, vectors = np.linalg.eigh(products * scales * scales[:, np.newaxis])
    return scales[:, np.newaxis] * vectors / np.sqrt(np.maximum(values, _ROUNDING))
