"""Steps that the methods which count their neighbours' labels share."""

import numpy as np

from coterie.core.arrays import Ids
from coterie.core.csr import Csr
from coterie.core.jit import inline
from coterie.kernels.intrinsics import prefetch

_AHEAD = 6


@inline
def prefetch_rows(csr: Csr, order: Ids, turn: int) -> None:
    """Load the arcs of nodes whose turn comes soon: a random order defeats the cache's own guesses."""
    if turn + 2 * _AHEAD < order.size:
        prefetch(csr.indptr, order[turn + 2 * _AHEAD])
        first_arc = csr.indptr[order[turn + _AHEAD]]
        prefetch(csr.neighbors, first_arc)
        prefetch(csr.neighbors, first_arc + np.uint64(16))
