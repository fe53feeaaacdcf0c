"""Comparisons of two partitions by the pairs of nodes that they keep together."""

import math

from coterie.evaluation.arithmetic import pairs
from coterie.evaluation.contingency import Contingency
from coterie.evaluation.registry import comparison


def _pair_counts(table: Contingency) -> tuple[int, int, int, int]:
    """Count the pairs together in both, in the first only, in the second only and in neither.

    They are Python's integers, as their products overflow 64 bits.
    """
    both, first, second = (
        int(pairs(counts).sum()) for counts in (table.cells.counts, table.first.sizes, table.second.sizes)
    )
    return both, first - both, second - both, pairs(table.n_nodes) - first - second + both


@comparison("higher", aliases=["rand"])
def rand_index(table: Contingency) -> float:
    """The share of pairs on which the two agree. Rand (1971)."""
    both, first, second, neither = _pair_counts(table)
    return 1.0 if table.identical else (both + neither) / (both + first + second + neither)


@comparison("higher", aliases=["ari"])
def adjusted_rand_index(table: Contingency) -> float:
    """The Rand index corrected for chance: 1 if identical, about 0 if unrelated.

    Hubert and Arabie (1985).
    """
    if table.identical:
        return 1.0
    both, first, second, neither = _pair_counts(table)
    scale = (both + first) * (first + neither) + (both + second) * (second + neither)
    return 2 * (both * neither - first * second) / scale


@comparison("higher", aliases=["jaccard"])
def jaccard_index(table: Contingency) -> float:
    """Pairs together in both over pairs together in either; 0 if there are none. Jaccard (1912)."""
    both, first, second, _ = _pair_counts(table)
    return both and both / (both + first + second)


@comparison("higher", aliases=["fmi"])
def fowlkes_mallows_index(table: Contingency) -> float:
    """The geometric mean of precision and recall over pairs. Fowlkes and Mallows (1983)."""
    both, first, second, _ = _pair_counts(table)
    return both and math.sqrt(both**2 / ((both + first) * (both + second)))


@comparison("higher", aliases=["czekanowski_index", "sorensen_index"])
def dice_index(table: Contingency) -> float:
    """The harmonic mean of precision and recall over pairs. Czekanowski, Dice and Sørensen each gave it."""
    both, first, second, _ = _pair_counts(table)
    return both and 2 * both / (2 * both + first + second)


czekanowski_index = sorensen_index = dice_index


@comparison("higher")
def rogers_tanimoto_index(table: Contingency) -> float:
    """The Rand index with disagreements counted twice. Rogers and Tanimoto (1960)."""
    both, first, second, neither = _pair_counts(table)
    return 1.0 if table.identical else (both + neither) / (both + neither + 2 * (first + second))


@comparison("higher")
def southwood_index(table: Contingency) -> float:
    """Pairs together in both over pairs together in just one; infinite if identical. Southwood (1978)."""
    both, first, second, _ = _pair_counts(table)
    return math.inf if table.identical else both / (first + second)
