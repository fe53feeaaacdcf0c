"""Leiden's refinement: inside each community, lone nodes join well-connected parts."""

from typing import NamedTuple

import numpy as np

from coterie.algorithms.multilevel.optimiser.choice import NO_BID, TOLERANCE, bid, position_of
from coterie.algorithms.multilevel.optimiser.contraction import Grouping
from coterie.algorithms.multilevel.optimiser.level import Level, fetch_ahead, weight_of, weight_to
from coterie.algorithms.multilevel.optimiser.objective import Objective, depart, move, score
from coterie.algorithms.multilevel.optimiser.team import Scratch, Team
from coterie.core.arrays import Flags, Floats32, Ids
from coterie.core.jit import inline, tight_kernel
from coterie.kernels.draws import random_bits
from coterie.kernels.tally import add, take

_NOISE = 0.05  # Gains within this share of the best can win the draw.
_DRAW_STEP = np.uint64(0x9E3779B97F4A7C15)


class _Parts(NamedTuple):
    """A part has its founder's number. `ties` is its weight to the rest of its community."""

    labels: Ids
    joined: Flags
    ties: Floats32


def refine(
    team: Team, level: Level, objective: Objective, labels: Ids, communities: Grouping, seed: int
) -> tuple[Ids, Objective]:
    """Split each community into connected parts. Return them, and the objective that totals them."""
    n_nodes = labels.size
    parts = _Parts(
        np.arange(n_nodes, dtype=np.uint32), np.zeros(n_nodes, bool), np.zeros(n_nodes, np.float32)
    )
    refined = objective.alone()
    parts_in_communities = objective._replace(masses=refined.totals)

    def merge_all(*, forced: bool) -> None:
        def merge(first: int, end: int, scratch: Scratch) -> None:
            members = communities.members[communities.bounds[first] : communities.bounds[end]]
            tested = objective.linear and not forced
            _merge(
                level, refined, parts_in_communities, labels, members, parts, seed, tested, forced, scratch
            )

        team.run_by_arcs(merge, communities.arc_bounds, threaded=objective.linear)

    merge_all(forced=False)
    if not parts.joined.any():  # A community can be worth having though no pair of its nodes is.
        merge_all(forced=True)
    return parts.labels, refined


@inline
def _well_connected(parts_in_communities: Objective, part: int, community: int, tie: float) -> bool:
    """Tell whether a part is better off in its community than alone."""
    return depart(parts_in_communities, part, community, tie)[0] >= -TOLERANCE * abs(tie)


@tight_kernel
def _merge(
    level: Level,
    refined: Objective,
    parts_in_communities: Objective,
    labels: Ids,
    members: Ids,
    parts: _Parts,
    seed: int,
    tested: bool,
    forced: bool,
    scratch: Scratch,
) -> None:
    """Merge lone nodes of whole communities. If `forced`, by weight and whatever the gain."""
    tally = scratch.tally
    for position in range(members.size):
        fetch_ahead(level, members, position)
        node = members[position]
        if parts.joined[node]:
            continue
        community = labels[node]
        n_keys = add(tally, np.uint64(0), node, np.float32(0))
        for arc in range(level.starts[node], level.ends[node]):
            neighbor = level.neighbors[arc]
            # An arc that leaves the community goes to the node's own key, which spares a branch.
            inside = neighbor if labels[neighbor] == community else node
            n_keys = add(tally, n_keys, parts.labels[inside], weight_of(level, arc))
        take(tally, node)
        tie = 0.0
        for key in range(np.uint64(1), n_keys):
            scratch.weights[key] = take(tally, tally.keys[key])
            tie += scratch.weights[key]
        if tested and not _well_connected(parts_in_communities, node, community, tie):
            continue

        departure = depart(refined, node, node, 0.0)
        while True:
            winner, draw = NO_BID, random_bits(seed, node)
            for key in range(np.uint64(1), n_keys):
                weight = np.float64(scratch.weights[key])
                gain = (
                    score(refined, departure, node, tally.keys[key], weight)
                    - departure[0]
                    - TOLERANCE * abs(weight)
                )
                draw = draw * _DRAW_STEP + np.uint64(1)
                luck = 1 + np.int64(draw >> np.uint64(40)) * (_NOISE * 2.0**-24)
                winner = max(winner, bid((abs(weight) if forced else gain) * luck, key))
            if winner == NO_BID:
                break
            key = position_of(winner)
            part, weight = tally.keys[key], np.float64(scratch.weights[key])
            if tested and not parts.joined[part]:
                parts.ties[part] = weight_to(level, part, labels, community)
            if not tested or _well_connected(
                parts_in_communities, part, community, np.float64(parts.ties[part])
            ):
                move(refined, node, node, 0.0, part, weight)
                parts.labels[node] = part
                parts.joined[node] = parts.joined[part] = True
                parts.ties[part] += tie - 2 * weight
                break
            n_keys -= np.uint64(1)
            tally.keys[key], scratch.weights[key] = tally.keys[n_keys], scratch.weights[n_keys]
