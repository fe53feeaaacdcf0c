"""The leading eigenvector of a group's modularity matrix, by Lanczos steps in O(n) memory."""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Floats, frozen
from coterie.core.csr import Csr, arc_range
from coterie.core.jit import tight_kernel
from coterie.core.progress import Progress

MAX_STEPS = 4000

_RESIDUAL = 1e-9  # Relative to the matrix's norm.
_STEPS_BETWEEN_CHECKS = 20
_WORK_A_CALL = 2**28


class ModularityMatrix(NamedTuple):
    """The adjacency of `csr`, less the outer product of `pulls` with itself, plus `diagonal`."""

    csr: Csr
    pulls: Floats
    diagonal: Floats

    @classmethod
    def of(cls, csr: Csr, pulls: Floats) -> "ModularityMatrix":
        """Choose the diagonal so that every row sums to 0."""
        return cls(csr, frozen(pulls), frozen(pulls * pulls.sum() - csr.strengths()))


def leading_eigenvector(matrix: ModularityMatrix, start: Floats, progress: Progress) -> tuple[Floats, bool]:
    """Return the vector, and whether it was resolved within `MAX_STEPS`; if not, the best found.

    The Lanczos vectors are not stored: a second run forms them again and adds them up. They drift
    from orthogonality only along eigenvectors that have converged, which does the leading one no harm.
    """
    from scipy.linalg import eigh_tridiagonal

    start = start / np.linalg.norm(start)
    alphas, betas = np.empty(MAX_STEPS), np.zeros(MAX_STEPS + 1)
    pair, vector = np.zeros((2, start.size)), np.zeros(start.size)
    most_steps = 1 + _WORK_A_CALL // (start.size + matrix.csr.neighbors.size)
    pair[0], n_steps, resolved = start, 0, False
    while not resolved and n_steps < MAX_STEPS:
        stride = min(max(_STEPS_BETWEEN_CHECKS, n_steps // 8), most_steps)
        n_steps = _steps(
            matrix, pair, alphas, betas, n_steps, min(n_steps + stride, MAX_STEPS), start[:0], vector
        )
        norm = np.abs(alphas[:n_steps]).max() + betas[: n_steps + 1].max() or 1
        last = (n_steps - 1, n_steps - 1)
        tridiagonal = alphas[:n_steps] / norm, betas[1:n_steps] / norm
        mix = eigh_tridiagonal(*tridiagonal, select="i", select_range=last, check_finite=False)[1].ravel()
        resolved = bool(betas[n_steps] * abs(mix[-1]) <= _RESIDUAL * norm)
        progress.advance(0)
    pair[0] = start
    for first in range(0, n_steps, most_steps):
        _steps(matrix, pair, alphas, betas, first, min(first + most_steps, n_steps), mix, vector)
        progress.advance(0)
    return vector, resolved


@tight_kernel
def _steps(
    matrix: ModularityMatrix,
    pair: Floats,
    alphas: Floats,
    betas: Floats,
    first: int,
    end: int,
    mix: Floats,
    vector: Floats,
) -> int:
    """Take steps, adding to `vector` if `mix` is not empty. Return the step reached."""
    csr, pulls, diagonal = matrix
    for step in range(first, end):
        current, following = pair[step % 2], pair[1 - step % 2]
        if mix.size:
            for node in range(vector.size):
                vector[node] += mix[step] * current[node]
        pull, alpha, beta = 0.0, 0.0, betas[step]
        for node in range(current.size):
            pull += pulls[node] * current[node]
        for node in range(current.size):
            total = diagonal[node] * current[node] - pull * pulls[node] - beta * following[node]
            if csr.weights.size:
                for arc in range(*arc_range(csr, node)):
                    total += csr.weights[arc] * current[csr.neighbors[arc]]
            else:
                for arc in range(*arc_range(csr, node)):
                    total += current[csr.neighbors[arc]]
            following[node] = total
            alpha += total * current[node]
        squares = 0.0
        for node in range(current.size):
            following[node] -= alpha * current[node]
            squares += following[node] ** 2
        alphas[step], betas[step + 1] = alpha, np.sqrt(squares)
        if betas[step + 1] <= _RESIDUAL * max(abs(alpha), beta):  # The vectors span all they can.
            return step + 1
        reciprocal = 1 / betas[step + 1]
        for node in range(current.size):
            following[node] *= reciprocal
    return end
