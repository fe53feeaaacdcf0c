"""Weights in a unit of their own, for the methods that count self-loops."""

import numpy as np

from coterie.core.arrays import Floats
from coterie.core.csr import Csr
from coterie.core.graph import Graph


def normalized_with_loops(graph: Graph) -> tuple[Csr, Floats]:
    """Return `graph.csr.normalized()`, and the loops scaled and rounded alike."""
    unit = graph.csr.weights.max() if graph.csr.weights.size else 1.0
    loops = np.minimum(graph.loops, 1e30 * unit) / unit
    return graph.csr.normalized(), loops.astype(np.float32).astype(np.float64)
