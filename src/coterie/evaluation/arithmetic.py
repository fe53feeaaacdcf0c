"""Arithmetic in which 0/0 and 0 log 0 are 0, without a warning."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from coterie.core.arrays import Array, Floats, Ints


def ratio(numerator: ArrayLike, denominator: ArrayLike, undefined: float = 0.0) -> Floats:
    """Divide, giving `undefined` where the denominator is 0."""
    quotient = np.full(np.broadcast(numerator, denominator).shape, undefined)
    return np.divide(numerator, denominator, out=quotient, where=np.not_equal(denominator, 0))


def x_log_y(x: ArrayLike, y: ArrayLike) -> Floats:
    """Return x ln y, and 0 where y is 0."""
    return np.multiply(x, np.log(y, out=np.zeros(np.shape(y)), where=np.greater(y, 0)))


def divergence(share: Array | float, expected: Array | float) -> Floats:
    """Return the Kullback-Leibler divergence between two coins, in nats."""
    return x_log_y(share, ratio(share, expected)) + x_log_y(1 - share, ratio(1 - share, 1 - expected))


def pairs(count: Any) -> Any:
    """Count the unordered pairs among so many things."""
    return count * (count - 1) // 2


def histogram(counts: Ints) -> tuple[Ints, Ints]:
    """Return the distinct counts and how often each occurs. Sums over these ignore the given order."""
    frequencies = np.bincount(counts)
    distinct = np.flatnonzero(frequencies)
    return distinct, frequencies[distinct]


def entropy(counts: Ints) -> float:
    """Return the entropy of a distribution given by counts, in bits."""
    distinct, frequencies = histogram(counts)
    shares = distinct / counts.sum()
    return abs(float(frequencies @ x_log_y(shares, shares) / np.log(2)))
