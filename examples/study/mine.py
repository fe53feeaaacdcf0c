"""A method of one's own."""

from scipy.sparse.csgraph import connected_components

import coterie


@coterie.algorithm
def strong_ties(graph, shared: int = 3):
    """Join the ends of each edge that lies in enough triangles.

    Parameters
    ----------
    shared
        How many neighbors the two ends must have in common.
    """
    adjacency = graph.to_scipy()
    triangles = (adjacency @ adjacency) * adjacency
    return connected_components(triangles >= shared)[1]
