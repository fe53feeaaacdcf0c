"""Scores of each community from the edges that stay in it and the edges that leave it.

Most are in the form of Yang and Leskovec (2015), doi:10.1007/s10115-013-0693-z. All take time
in proportion to the members' degrees.
"""

import numpy as np

from coterie.core.arrays import Flags, Floats, Ints
from coterie.evaluation.arithmetic import ratio
from coterie.evaluation.registry import fitness
from coterie.evaluation.statistics import Statistics


@fitness(None, per_community=True)
def size(stats: Statistics) -> Ints:
    """The number of nodes."""
    return stats.sizes


@fitness("higher", weighted=True, per_community=True)
def edges_inside(stats: Statistics) -> Floats:
    """The number of edges inside, or their weight."""
    return stats.inner_weights


@fitness("higher", weighted=True, per_community=True)
def average_internal_degree(stats: Statistics) -> Floats:
    """The members' mean degree inside the community."""
    return 2 * stats.inner_weights / stats.sizes


def _densities(stats: Statistics) -> Floats:
    return ratio(stats.loopless_inner_weights, stats.possible_edges(stats.sizes))


@fitness("higher", weighted=True, per_community=True)
def internal_edge_density(stats: Statistics) -> Floats:
    """Edges inside over pairs of members; 0 for a single node. Loops do not count."""
    return _densities(stats)


@fitness("higher", weighted=True, per_community=True)
def scaled_density(stats: Statistics) -> Floats:
    """The community's density over the graph's; NaN if the graph has no edges.

    The "scaled link density" of Lancichinetti et al. (2010) is another number: `size` times
    `internal_edge_density`.
    """
    return ratio(_densities(stats) * stats.possible_edges(stats.graph.n_nodes), stats.loopless_weight, np.nan)


@fitness("higher", weighted=True, per_community=True, aliases=["fomd"])
def fraction_over_median_degree(stats: Statistics) -> Floats:
    """The share of members whose degree inside exceeds the median degree of the whole graph."""
    return stats.means(_exceeds(stats.inside, np.median(stats.graph.strengths)))


@fitness("higher", weighted=True, per_community=True)
def avg_embeddedness(stats: Statistics) -> Floats:
    """The mean share of a member's edges that stay inside; 0 for a member without edges."""
    return stats.means(ratio(stats.inside, stats.strengths))


@fitness("lower", weighted=True, per_community=True)
def expansion(stats: Statistics) -> Floats:
    """Edges that leave, for each member."""
    return stats.cut_weights / stats.sizes


@fitness("lower", weighted=True, per_community=True)
def cut_ratio(stats: Statistics) -> Floats:
    """Edges that leave, over those that could."""
    could_leave = stats.sizes * (stats.graph.n_nodes - stats.sizes) * (1 + stats.graph.directed)
    return ratio(stats.cut_weights, could_leave)


def _conductances(stats: Statistics) -> Floats:
    return ratio(stats.cut_weights, 2 * stats.inner_weights + stats.cut_weights)


@fitness("lower", weighted=True, per_community=True)
def conductance(stats: Statistics) -> Floats:
    """Edges that leave, over the members' total degree.

    networkx divides by the smaller side's degree, so it agrees only up to half of the graph.
    """
    return _conductances(stats)


@fitness("lower", weighted=True, per_community=True)
def normalized_cut(stats: Statistics) -> Floats:
    """Conductance plus c / (2(m - m_S) + c), where c edges of m leave and m_S stay inside."""
    not_inside = np.maximum(stats.graph.total_weight - stats.inner_weights, stats.cut_weights)
    return _conductances(stats) + ratio(stats.cut_weights, 2 * not_inside + stats.cut_weights)


@fitness("lower", weighted=True, per_community=True)
def max_odf(stats: Statistics) -> Floats:
    """The largest share of a member's edges that leave."""
    return stats.maxima(ratio(stats.outside, stats.strengths))


@fitness("lower", weighted=True, per_community=True)
def avg_odf(stats: Statistics) -> Floats:
    """The mean share of a member's edges that leave."""
    return stats.means(ratio(stats.outside, stats.strengths))


@fitness("lower", weighted=True, per_community=True)
def flake_odf(stats: Statistics) -> Floats:
    """The share of members with more edges that leave than stay."""
    return stats.means(_exceeds(stats.outside, stats.inside))


def _exceeds(weights: Floats, bound: Floats | np.floating) -> Flags:
    """Compare sums of weights, so that round-off does not break a tie such as 0.1 + 0.2 with 0.3."""
    return weights > bound * (1 + 1e-12)
