"""k-means on the rows of eigenvectors, from a start that needs no random numbers."""

import numpy as np

from coterie.core.arrays import Array, Ints
from coterie.runtime.progress import checkpoint

_MAX_ROUNDS = 100
_SETTLED = 1e-3  # The share of the rows that may still change their cluster.


def scale_to_unit_length(rows: Array) -> Array:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)


def split_by_signs(rows: Array) -> Ints:
    """Split by the second of two columns. Where weights differ hugely, rounding can hide one sign."""
    sides = (rows[:, 1] > 0).astype(np.int64)
    return sides if 0 < sides.sum() < sides.size else cluster_rows(rows)


def cluster_rows(rows: Array) -> Ints:
    """Form as many clusters as there are columns, and leave none empty.

    A pivoted QR factorization picks rows that point in the most different directions, and each row starts
    with the nearest of those directions (Damle, Minden and Ying, 2019). Lloyd's rounds follow.
    """
    from scipy.linalg import polar, qr
    from scipy.sparse import csc_array

    n_rows, n_clusters = rows.shape
    if n_clusters == 1 or n_rows <= n_clusters:
        return np.arange(n_rows) % n_clusters
    rows = (rows / (np.abs(rows).max() or 1)).astype(np.float32)
    pivots = qr(rows.T, mode="raw", pivoting=True, check_finite=False)[2][:n_clusters]
    labels = (rows @ polar(rows[pivots].T)[0]).argmax(axis=1)
    labels[pivots] = np.arange(n_clusters)
    ones, starts = np.ones(n_rows, np.float32), np.arange(n_rows + 1)
    for _ in range(_MAX_ROUNDS):
        centers = csc_array((ones, labels, starts), shape=(n_clusters, n_rows)) @ rows
        centers /= np.bincount(labels)[:, np.newaxis]
        closeness = rows @ centers.T
        closeness -= np.square(centers).sum(axis=1) / 2
        nearest = closeness.argmax(axis=1)
        # A cluster that would vanish stays as it is.
        while (is_empty := np.bincount(nearest, minlength=n_clusters) == 0).any():
            nearest = np.where(is_empty[labels], labels, nearest)
        n_moved, labels = np.count_nonzero(nearest != labels), nearest
        if n_moved <= _SETTLED * n_rows:
            break
        checkpoint()
    return labels
