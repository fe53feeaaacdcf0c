"""The part that each node plays in its community and towards the others."""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Flags, Floats, Ints, frozen
from coterie.description.ties import Ties
from coterie.evaluation.arithmetic import ratio
from coterie.graphs.csr import Csr, arc_range
from coterie.graphs.groups import Groups
from coterie.runtime.jit import tight_kernel
from coterie.runtime.progress import checkpoint
from coterie.runtime.work import split_into_calls

# The seven roles of Guimerà and Amaral (2005), and the largest participation of each but the last.
ROLES = (
    *("ultra-peripheral", "peripheral", "connector", "kinless"),
    *("provincial hub", "connector hub", "kinless hub"),
)
_NON_HUB_BOUNDS, _HUB_BOUNDS = (0.05, 0.62, 0.80), (0.30, 0.75)
_HUB_FROM = 2.5
_ROUND_OFF = 1e-12


class Roles(NamedTuple):
    """What is known of the nodes.

    Attributes
    ----------
    z_scores, roles
        One value per entry of the ranking's members. A role is a position in `ROLES`.
    participation
        One value per node.
    next_community, next_share
        For each node, the community that has most of its weight among those that it is not in, or -1;
        and the share of its weight that goes there.
    """

    z_scores: Floats
    roles: Ints
    participation: Floats
    next_community: Ints
    next_share: Floats


def find_roles(ties: Ties) -> Roles:
    reach, n_nodes = ties.to_communities, ties.graph.n_nodes
    participation, next_community, next_share = np.zeros(n_nodes), np.full(n_nodes, -1), np.zeros(n_nodes)
    own, is_own = ties.groups.inverted(n_nodes), np.zeros(ties.groups.n_groups, np.bool_)
    for span in split_into_calls(reach.indptr):
        _look_outwards(
            reach, frozen(ties.strengths), own, is_own, *span, participation, next_community, next_share
        )
        checkpoint()
    participation[participation < _ROUND_OFF] = 0
    z_scores = _z_scores(ties)
    of_members = participation[ties.ranking.groups.members] - _ROUND_OFF
    roles = np.where(
        z_scores >= _HUB_FROM - _ROUND_OFF,
        len(_NON_HUB_BOUNDS) + 1 + np.searchsorted(_HUB_BOUNDS, of_members),
        np.searchsorted(_NON_HUB_BOUNDS, of_members),
    )
    return Roles(z_scores, roles, participation, next_community, next_share)


@tight_kernel
def _look_outwards(
    reach: Csr,
    strengths: Floats,
    own: Groups,
    is_own: Flags,
    first: int,
    end: int,
    participation: Floats,
    next_community: Ints,
    next_share: Floats,
) -> None:
    """Fill in the last three arrays for some nodes. `is_own` starts and ends as all false."""
    for node in range(first, end):
        for entry in range(own.starts[node], own.starts[node + 1]):
            is_own[own.members[entry]] = True
        placed = squares = most = 0.0
        for entry in range(*arc_range(reach, node)):
            community, weight = np.int64(reach.neighbors[entry]), reach.weights[entry]
            share = weight / strengths[node]
            placed += share
            squares += share * share
            # A tie goes to the larger community.
            if not is_own[community] and (
                weight > most or (weight == most and community < next_community[node])
            ):
                most, next_community[node], next_share[node] = weight, community, share
        # Neighbors in no community count together as one more group.
        participation[node] = 1.0 - squares - (1.0 - placed) * (1.0 - placed)
        for entry in range(own.starts[node], own.starts[node + 1]):
            is_own[own.members[entry]] = False


def _z_scores(ties: Ties) -> Floats:
    """Standardize the members' weights inside. Where all are equal, each score is 0."""
    groups, inside = ties.ranking
    owners = groups.owners()
    scaled = ratio(inside, ties.stats.maxima(inside)[owners])
    deviations = scaled - ties.stats.means(scaled)[owners]
    spreads = np.sqrt(ties.stats.means(np.square(deviations)))
    return ratio(deviations, np.where(spreads > _ROUND_OFF, spreads, 0)[owners])
