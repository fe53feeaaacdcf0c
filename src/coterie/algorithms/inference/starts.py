"""Random starts that run side by side, each in k columns of one matrix."""

from coterie.core.arrays import Floats


def default_starts(k: int, n_columns: int) -> int:
    """Fill the columns that a product computes at little more than the cost of one."""
    return max(1, n_columns // k)


def is_decided(scores: Floats, gains: Floats, least_gains: Floats | float, n_rounds_left: int) -> bool:
    """Tell whether each start has converged, or at its present pace would not catch the best in time."""
    return bool(((gains <= least_gains) | (scores + n_rounds_left * gains < scores.max())).all())
