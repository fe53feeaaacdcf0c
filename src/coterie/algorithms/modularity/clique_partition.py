"""The exact solution of the clique partitioning problem, by cutting planes on HiGHS.

Each pair of nodes has a variable that is 1 if they are together. If i is with j and j is with k, then i must
be with k. Only the triples in which one of the first two pairs has a positive gain need that constraint
(Miyauchi and Sukegawa, 2015), and each is added only once a solution has broken it.
"""

import time
from functools import partial
from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Array, Flags, Floats, Ints
from coterie.runtime.long_calls import call_with_checkpoints
from coterie.runtime.progress import checkpoint

_VIOLATION = 1e-5
_ROUNDING = 1e-6  # The solver's own absolute gap, where the largest gain is 1.
_CUTS_PER_NODE, _CUTS_PER_ROUND = 300, 100_000


class Solution(NamedTuple):
    """A partition, its value, and a value that no partition exceeds."""

    labels: Array
    value: float
    upper_bound: float


def solve_clique_partition(gains: Floats, start: Array, gap: float, deadline: float) -> Solution:
    """Maximize the sum of a symmetric matrix over the blocks of the communities, diagonal included.

    The search stops at a relative `gap`, or when the monotonic clock reaches the `deadline`.
    """
    from scipy.sparse.csgraph import connected_components

    def value_of(labels: Array) -> float:
        return float(gains[labels == labels[:, np.newaxis]].sum())

    is_positive = gains > 0
    np.fill_diagonal(is_positive, False)
    unit = float(gains[is_positive].max(initial=0))
    if not unit:
        return Solution(np.arange(len(gains)), *2 * [float(gains.trace())])
    labels, value = start, value_of(start)
    loosest = upper_bound = float(gains.trace() + gains[is_positive].sum())
    together, triples, is_integral = is_positive.astype(np.float64), np.empty((0, 3), np.int64), False
    while True:
        candidate = connected_components(is_positive & (together > 0.5), directed=False)[1]
        if (candidate_value := value_of(candidate)) > value + _ROUNDING * unit:
            labels, value = candidate, candidate_value
        if upper_bound - value <= 4 * _ROUNDING * unit:
            return Solution(labels, value, value)
        if upper_bound - value <= gap * abs(upper_bound) or time.monotonic() >= deadline:
            break
        broken = _find_broken_triples(together, is_positive)
        if is_integral and not broken.size:  # The solver has reached the gap by its own measure.
            break
        triples, is_integral = np.concatenate((triples, broken)), is_integral or not broken.size
        allowed = gap * max(value, 0) / (loosest - value)
        loss, is_solved = _solve_relaxation(gains / unit, triples, is_integral, allowed, deadline, together)
        upper_bound = min(upper_bound, loosest - 2 * loss * unit)
        deadline = deadline if is_solved else 0
        checkpoint()
    return Solution(labels, value, upper_bound)


def _find_broken_triples(together: Floats, is_positive: Flags) -> Ints:
    """List the most violated constraints as rows (middle, first, last)."""
    found, limit = [np.empty((0, 3), np.int64)], min(_CUTS_PER_NODE, _CUTS_PER_ROUND // len(together))
    rng = np.random.default_rng(0)
    for middle, row in enumerate(together):
        near = np.flatnonzero(row > _VIOLATION)
        liked = near[is_positive[middle, near]]
        excess = row[liked, np.newaxis] + row[near] - together[np.ix_(liked, near)] - 1
        is_new = (liked[:, np.newaxis] < near) | ~is_positive[middle, near]
        firsts, lasts = np.nonzero((excess > _VIOLATION) & is_new)
        # Ties are broken at random, so that the constraints do not all share their first node.
        worst = np.argsort(_VIOLATION * rng.random(firsts.size) - excess[firsts, lasts])[:limit]
        found.append(np.column_stack((np.full(worst.size, middle), liked[firsts[worst]], near[lasts[worst]])))
    return np.concatenate(found)


def _solve_relaxation(
    gains: Floats, triples: Ints, is_integral: bool, gap: float, deadline: float, together: Floats
) -> tuple[float, bool]:
    """Solve with only these constraints, and write the values of their variables to `together`.

    Return a lower bound on the loss against giving every pair its preference, and whether it finished.
    """
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import csr_array

    n_nodes, pairs = len(gains), np.sort(triples[:, [[0, 1], [0, 2], [1, 2]]], axis=2)
    keys, columns = np.unique(pairs[..., 0] * n_nodes + pairs[..., 1], return_inverse=True)
    firsts, seconds = np.divmod(keys, n_nodes)
    # A variable is 1 if its pair goes against its preference, so that the objective is the loss itself.
    is_liked = gains[firsts, seconds] > 0
    signs, columns = np.array([1.0, 1.0, -1.0]), columns.reshape(-1, 3)
    entries = (
        (signs * np.where(is_liked, -1, 1)[columns]).ravel(),
        columns.ravel(),
        np.arange(0, columns.size + 1, 3),
    )
    solve = partial(
        milp,
        np.abs(gains[firsts, seconds]),
        integrality=is_integral,
        bounds=Bounds(0, 1),
        constraints=LinearConstraint(csr_array(entries), ub=1 - is_liked[columns] @ signs),
        options={"time_limit": max(deadline - time.monotonic(), 1e-3), "mip_rel_gap": gap},
    )
    result = call_with_checkpoints(solve)
    if result.x is not None:
        together[firsts, seconds] = together[seconds, firsts] = np.where(is_liked, 1 - result.x, result.x)
    loss = result.get("mip_dual_bound") if is_integral else result.fun if result.success else None
    return max(loss or 0.0, 0.0), bool(result.success)
