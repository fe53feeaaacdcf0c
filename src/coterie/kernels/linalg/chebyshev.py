"""Chebyshev polynomials of a sparse matrix, applied to many columns at once."""

import numpy as np

from coterie.core.arrays import Floats32
from coterie.kernels.linalg.products import Matrix
from coterie.runtime.intrinsics import prefetch
from coterie.runtime.jit import tight_kernel
from coterie.runtime.lanes import LANES, sum_lanes
from coterie.runtime.workers import Workers

_PRODUCTS_PER_STEP = 16
_CACHED_VALUES, _PREFETCHED_COLUMNS = 2**20, 64


def advance_recurrence(matrix: Matrix, current: Floats32, previous: Floats32, workers: Workers) -> None:
    """Overwrite `previous` with `2 * matrix @ current - previous`. Both come from `zero_columns`."""

    def advance(span: tuple[int, int], _: int) -> None:
        _advance_rows(matrix, current, previous, np.empty(current.shape[1], np.float32), *span)

    workers.map(advance, workers.split(matrix.indptr, current.shape[1] / _PRODUCTS_PER_STEP))


@tight_kernel
def _advance_rows(
    matrix: Matrix, current: Floats32, previous: Floats32, product: Floats32, first: int, end: int
) -> None:
    width, is_cached = current.shape[1], current.size < _CACHED_VALUES
    for row in range(first, end):
        start, stop = matrix.indptr[row], matrix.indptr[row + 1]
        if not is_cached and row + 1 < end:
            for ahead in matrix.columns[stop : matrix.indptr[row + 2]]:
                for column in range(0, min(width, _PREFETCHED_COLUMNS), LANES):
                    prefetch(current, ahead * width + column)
        picked, factors = matrix.columns[start:stop], matrix.values[start:stop]
        for column in range(0, current.shape[1], LANES):
            sum_lanes(current, picked, factors, column, product)
        written = previous[row]
        for column in range(written.size):
            written[column] = product[column] + product[column] - written[column]
