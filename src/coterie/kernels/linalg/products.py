"""The product of a sparse matrix and many single-precision columns, which are summed sixteen at a time."""

from typing import NamedTuple, Self

import numpy as np

from coterie.core.arrays import Floats, Floats32, Ids, Offsets, frozen
from coterie.graphs.csr import Csr
from coterie.runtime.jit import tight_kernel
from coterie.runtime.lanes import LANES, sum_lanes, zero_rows
from coterie.runtime.work import steps_per_thread
from coterie.runtime.workers import Workers

_PRODUCTS_PER_STEP = 64


class Matrix(NamedTuple):
    """A square matrix in compressed rows."""

    indptr: Offsets
    columns: Ids
    values: Floats32

    @classmethod
    def of(cls, csr: Csr, diagonal: Floats, row_factors: Floats | None = None) -> Self:
        """Return the adjacency matrix with a diagonal, each row multiplied by its factor."""
        indptr, columns, values = csr.indptr, csr.neighbors, csr.arc_weights()
        if (looped := np.flatnonzero(diagonal)).size:
            slots = indptr[looped].astype(np.int64)
            columns, values = np.insert(columns, slots, looped), np.insert(values, slots, diagonal[looped])
            indptr = indptr + np.concatenate(([0], np.cumsum(diagonal != 0))).astype(np.uint64)
        if row_factors is not None:
            values = values * np.repeat(row_factors, np.diff(indptr).view(np.int64))
        return cls(frozen(indptr), frozen(columns), frozen(values, np.float32))


def zero_columns(n_rows: int, n_columns: int) -> Floats32:
    """Return zeros for `multiply`. The columns are padded to a multiple of `LANES`, a cache line."""
    n_lines = -(-n_columns // LANES)
    return zero_rows(n_rows * n_lines).reshape(n_rows, n_lines * LANES)


def multiply(matrix: Matrix, dense: Floats32, product: Floats32, workers: Workers) -> None:
    """Write `matrix @ dense` to `product`. Both come from `zero_columns`."""
    cost = dense.shape[1] / _PRODUCTS_PER_STEP
    if cost * matrix.columns.size < steps_per_thread():  # Even splitting would take longer than the product.
        _multiply_rows(matrix, dense, product, 0, len(dense))
    else:
        spans = workers.split(matrix.indptr, cost)
        workers.map(lambda span, _: _multiply_rows(matrix, dense, product, *span), spans)


@tight_kernel
def _multiply_rows(matrix: Matrix, dense: Floats32, product: Floats32, first: int, end: int) -> None:
    for row in range(first, end):
        start, stop = matrix.indptr[row], matrix.indptr[row + 1]
        picked, factors = matrix.columns[start:stop], matrix.values[start:stop]
        for column in range(0, dense.shape[1], LANES):
            sum_lanes(dense, picked, factors, column, product[row])
