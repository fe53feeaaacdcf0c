"""The omega index, without a table of pairs of nodes.

Community sizes and the table of shared nodes give the sums of j, of k and of j·k over all pairs,
where a pair shares j communities in one cover and k in the other. So only pairs that share two
or more need a visit, and the others follow by subtraction.
"""

from fractions import Fraction

import numpy as np

from coterie.core.arrays import Array, Ints, frozen
from coterie.evaluation.arithmetic import pairs
from coterie.evaluation.contingency import Contingency, Side
from coterie.evaluation.registry import COVERS, comparison
from coterie.graphs.groups import Groups
from coterie.kernels.sets.overlaps import holds
from coterie.runtime.jit import inline, tight_kernel
from coterie.runtime.progress import Progress
from coterie.runtime.work import spans_of_work

# Twice the sums over pairs with j or k above 1: of j·k, of those with j·k > 0, and of those with j = k.
_PRODUCTS, _IN_BOTH, _EQUAL = range(3)
_STEPS_A_SEARCH = 4


def _overlap_patterns(table: Contingency, side: Side) -> tuple[Ints, Ints]:
    nodes, weights = table.patterns
    several = side.memberships[nodes] > 1
    return nodes[several], frozen(weights[several])


def _visits(own: Groups) -> tuple[Ints, Ints]:
    """Return the steps that each pattern takes, and the community that it skips, or -1.

    Patterns that share two communities meet in one that is not skipped, so a giant need not be read.
    """
    lengths = np.bincount(own.members)[own.members]
    steps, longest = (each.reduceat(lengths, own.starts[:-1]) for each in (np.add, np.maximum))
    skips = longest > _STEPS_A_SEARCH * (steps - longest)
    giants = np.flatnonzero(lengths == np.repeat(longest * skips, own.sizes()))
    skipped = np.full(own.n_groups, -1)
    skipped[skips] = own.members[giants]
    return np.where(skips, _STEPS_A_SEARCH * (steps - longest), steps), frozen(skipped)


def _steps(table: Contingency) -> float:
    return sum(
        _visits(side.by_node.take(_overlap_patterns(table, side)[0]))[0].sum(dtype=float)
        for side in (table.first, table.second)
        if side.overlaps
    )


@comparison("higher", kinds=COVERS, steps=_steps)
def omega(table: Contingency) -> float:
    """How often a pair of nodes shares equally many communities in both, corrected for chance.

    Collins and Dent (1988). It is the adjusted Rand index on partitions. The time is at worst
    quadratic in the number of distinct sets of communities that overlapping nodes are in.
    """
    sums = np.zeros(3, np.int64)
    first = _pairs_by_count(table, table.first, table.second, sums)
    second = _pairs_by_count(table, table.second, table.first, sums)
    products, in_both, equal = (sums // 2).tolist()
    n_pairs = pairs(table.n_nodes)
    once_in_both = int(pairs(table.cells.counts).sum()) - products
    in_neither = first[0] + second[0] - n_pairs + once_in_both + in_both
    agreeing = in_neither + once_in_both + equal
    if agreeing == n_pairs:
        return 1.0
    by_chance = sum(own * other for own, other in zip(first, second, strict=False))
    return float(Fraction(agreeing * n_pairs - by_chance, n_pairs**2 - by_chance))


def _pairs_by_count(table: Contingency, side: Side, other: Side, sums: Ints) -> list[int]:
    """Count the pairs that share 0, 1, 2, ... communities of one side, and add to the joint sums."""
    by_count = np.zeros(max(2, side.memberships.max() + 1), np.int64)
    if side.overlaps:
        nodes, weights = _overlap_patterns(table, side)
        own, others = side.by_node.take(nodes), other.by_node.take(nodes)
        members = own.inverted(side.sizes.size)
        scratch = np.zeros((2, nodes.size + 1), np.uint32), np.zeros(other.sizes.size, np.uint8)
        steps, skipped = _visits(own)
        with Progress("Counting pairs that share communities", nodes.size) as progress:
            for first, last in spans_of_work(steps):
                _visit_pairs(own, members, others, weights, skipped, first, last, *scratch, by_count, sums)
                progress.advance(last - first)
    by_count[1] = pairs(side.sizes).sum() - by_count @ np.arange(by_count.size)
    by_count[0] = pairs(table.n_nodes) - by_count.sum()
    return by_count.tolist()


@inline
def _record(n_pairs: int, count: int, other_count: int, by_count: Ints, sums: Ints) -> None:
    by_count[count] += n_pairs
    # The side with the larger count records a pair, twice over; on a tie each side does so once.
    doubled = n_pairs * ((count > other_count) + (count >= other_count))
    sums[_PRODUCTS] += doubled * count * other_count
    sums[_IN_BOTH] += doubled * (other_count > 0)
    sums[_EQUAL] += doubled * (count == other_count)


@tight_kernel
def _visit_pairs(
    own: Groups,
    members: Groups,
    others: Groups,
    weights: Ints,
    skipped: Ints,
    first: int,
    last: int,
    tally: Array,
    marks: Array,
    by_count: Ints,
    sums: Ints,
) -> None:
    """Record the pairs that share several communities, for patterns of `weights` nodes each."""
    shared, partners = tally[0], tally[1]
    for pattern in range(first, last):
        communities = own.members[own.starts[pattern] : own.starts[pattern + 1]]
        other_communities = others.members[others.starts[pattern] : others.starts[pattern + 1]]
        weight = weights[pattern]
        _record(weight * (weight - 1) // 2, communities.size, other_communities.size, by_count, sums)
        n_partners = 0
        for community in communities:
            if community == skipped[pattern]:
                continue
            for partner in members.members[members.starts[community] : members.starts[community + 1]]:
                if partner == pattern:
                    break
                partners[n_partners] = partner
                n_partners += shared[partner] == 0
                shared[partner] += 1
        for community in other_communities:
            marks[community] = 1
        for partner in partners[:n_partners]:
            if skipped[pattern] >= 0:
                shared[partner] += holds(
                    own.members[own.starts[partner] : own.starts[partner + 1]], skipped[pattern]
                )
            if shared[partner] > 1:
                other_count = 0
                for community in others.members[others.starts[partner] : others.starts[partner + 1]]:
                    other_count += marks[community]
                _record(weight * weights[partner], np.int64(shared[partner]), other_count, by_count, sums)
            shared[partner] = 0
        for community in other_communities:
            marks[community] = 0
