"""SciPy sparse matrices."""

from typing import Any

import numpy as np
import scipy.sparse

from coterie.core.csr import Csr
from coterie.core.errors import InputError
from coterie.core.graph import OWN_WEIGHTS, Graph
from coterie.core.nodes import Nodes
from coterie.core.records import Records


def from_scipy(source: Any, _weight: str | None) -> Graph:
    """Copy an adjacency matrix. It is directed unless it is symmetric."""
    if source.ndim != 2 or source.shape[0] != source.shape[1]:
        raise InputError(f"An adjacency matrix must be square, and this one has the shape {source.shape}.")
    if source.dtype.kind not in "biuf":
        raise InputError(f"An adjacency matrix must hold real numbers, not {source.dtype}.")
    matrix = scipy.sparse.csr_array(source.astype(np.float64))
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    rows = Csr.of(matrix.indptr, matrix.indices, matrix.data)
    directed = not rows.is_symmetric()
    weighted = bool((matrix.data != 1).any())
    records = Records(rows.arc_sources(), rows.neighbors, {OWN_WEIGHTS: rows.weights} if weighted else {})
    if not directed:
        records = records.take(records.sources <= records.targets)
    return Graph(Nodes(range(source.shape[0])), records, directed, OWN_WEIGHTS if weighted else None)


def to_scipy(graph: Graph) -> scipy.sparse.csr_array:
    matrix = graph.csr.to_scipy()
    return matrix + scipy.sparse.diags_array(graph.loops, format="csr") if graph.loops.any() else matrix
