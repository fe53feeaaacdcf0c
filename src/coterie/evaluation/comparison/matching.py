"""Comparisons that match communities with each other."""

import numpy as np

from coterie.core.arrays import Floats
from coterie.evaluation.contingency import Contingency
from coterie.evaluation.registry import COVERS, MatchingResult, comparison


def f1_of_matches(table: Contingency) -> Floats:
    """Return the F1 score of each first community with its best match."""
    matches, shared = table.best_matches
    return 2 * shared / (table.first.sizes + table.second.sizes[matches])


def count_matched(table: Contingency) -> int:
    """Count the second communities that are the best match of a first one."""
    matches, _ = table.best_matches
    return np.unique(matches[matches >= 0]).size


@comparison("higher", kinds=COVERS)
def f1(table: Contingency) -> MatchingResult:
    """The mean F1 score of the first's communities with their best matches in the second, the truth.

    It does not count true communities that were missed: finding one of three exactly scores 1.
    `nf1` does count them. Rossetti, Pappalardo and Rinzivillo (2016). The best match shares most
    nodes; a tie goes to the smaller community, and then to the earlier.
    """
    scores = f1_of_matches(table)
    return MatchingResult(float(scores.mean()), float(scores.std()))


@comparison("higher", kinds=COVERS)
def nf1(table: Contingency) -> float:
    """`f1`, lowered for true communities that are missed or found several times. Rossetti (2017)."""
    if table.identical:
        return 1.0
    return (
        f1_of_matches(table).mean()
        * count_matched(table) ** 2
        / (table.first.sizes.size * table.second.sizes.size)
    )


@comparison("higher", kinds=COVERS)
def geometric_accuracy(table: Contingency) -> float:
    """The geometric mean of sensitivity and positive predictive value; the first is the reference.

    Brohée and van Helden (2006). An overlapping cover scores below 1 even with itself.
    """
    counts = table.cells.counts
    if not counts.size:
        return 0.0
    sensitivity = table.best_matches[1].sum() / table.first.sizes.sum()
    return np.sqrt(sensitivity * table.transposed.best_matches[1].sum() / counts.sum())
