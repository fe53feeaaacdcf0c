"""Leiden's refinement: inside each community, single nodes join well-connected parts.

Here a node is known by its place in the list of all communities' members, and a part by the place of its
first member. The parts of one community are then a range of numbers, and lie together in memory.
"""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Array, Flags, Floats, Ids, Ints
from coterie.kernels.containers.tally import take
from coterie.kernels.draws import random_bits
from coterie.optimiser.engine.choice import NO_GAIN, TOLERANCE, pack_gain, position_of
from coterie.optimiser.engine.contraction import Grouping
from coterie.optimiser.engine.level import Level, weight_of, weight_to
from coterie.optimiser.engine.objective import Objective, depart, move, score
from coterie.optimiser.engine.prefetching import prefetch_rows
from coterie.optimiser.engine.workspace import Scratch, Workspace
from coterie.runtime.intrinsics import is_negative_zero, keep_rolled, pick
from coterie.runtime.jit import inline, tight_kernel

_NOISE = 0.05  # Gains within this share of the best can win the draw.
_DRAW_STEP = np.uint64(0x9E3779B97F4A7C15)


class _Parts(NamedTuple):
    """`of_node` has one entry per node, and the other arrays one per place.

    `outer_weights` holds each part's weight to the rest of its community. It lacks the weight of the part's
    first member until `is_measured` is set.
    """

    of_node: Ids
    has_left: Flags
    was_joined: Flags
    outer_weights: Floats
    is_measured: Flags


def refine(
    workspace: Workspace, level: Level, objective: Objective, labels: Ids, communities: Grouping, seed: int
) -> tuple[Ids, Ids, Array]:
    """Split each community into connected parts. Return each node's part, and each part's label and mass."""
    n_nodes = labels.size
    flags = np.zeros((3, n_nodes), bool)
    parts = _Parts(np.empty(n_nodes, np.uint32), flags[0], flags[1], np.zeros(n_nodes), flags[2])
    _find_places(communities.members, parts.of_node)
    refined = objective._replace(masses=objective.masses.take(communities.members, axis=0)).alone()
    can_detach = hasattr(refined, "detach_communities")
    refined = refined.detach_communities() if can_detach else refined  # type: ignore[attr-defined]
    whole = objective._replace(masses=refined.totals)

    def merge_all(*, forced: bool) -> None:
        def merge(first: int, end: int, scratch: Scratch) -> None:
            tested = objective.linear and not forced
            _merge_nodes(
                level, refined, whole, labels, communities, first, end, parts, seed, tested, forced, scratch
            )

        workspace.map_spans(merge, communities.arc_bounds, threaded=objective.linear or can_detach)

    merge_all(forced=False)
    # A community can be worth having though no pair of its nodes is.
    if not np.count_nonzero(parts.was_joined):
        merge_all(forced=True)
    first_members, part_labels = np.empty(n_nodes + 1, np.int64), np.empty(n_nodes + 1, np.uint32)
    n_parts = _number_parts(
        parts, communities.bounds, np.empty(n_nodes, np.uint32), first_members, part_labels
    )
    return parts.of_node, part_labels[:n_parts], refined.totals.take(first_members[:n_parts], axis=0)


@tight_kernel
def _find_places(members: Ids, places: Ids) -> None:
    for place in range(members.size):
        places[members[place]] = place


@tight_kernel
def _number_parts(parts: _Parts, bounds: Ids, numbers: Ids, first_members: Ints, part_labels: Ids) -> int:
    """Number the parts from 0 in the order of their first members, and list those and their communities."""
    n_parts, community = np.uint64(0), np.uint64(0)
    for place in range(numbers.size):
        community += np.uint64(place == bounds[community + np.uint64(1)])
        numbers[place], first_members[n_parts], part_labels[n_parts] = n_parts, place, community
        n_parts += np.uint64(not parts.has_left[place])
    for node in range(numbers.size):
        parts.of_node[node] = numbers[parts.of_node[node]]
    return int(n_parts)


@inline
def _is_well_connected(whole: Objective, part: int, community: int, outer_weight: float) -> bool:
    """Tell whether a part is better off in its community than alone. `whole` has parts as nodes."""
    return depart(whole, part, community, outer_weight)[0] >= -TOLERANCE * abs(outer_weight)


@inline
def _tally_parts(
    level: Level, node: int, place: int, first: int, end: int, parts: _Parts, scratch: Scratch
) -> np.uint64:
    """List a node's weight to each part from `first` to `end`."""
    sums, keys = scratch.tally
    n_keys, sink = np.uint64(0), np.uint32(sums.size - 1)
    sums[place] = 0
    for arc in range(level.starts[node], level.ends[node]):
        keep_rolled()
        # Another thread may be changing a part outside the range, but it stays outside.
        part = parts.of_node[level.neighbors[arc]]
        inside = np.uint32(part - first) < np.uint32(end - first)
        # Other arcs read one spare entry and write another, so that none waits for the one before.
        before = sums[pick(inside, part, np.uint32(place))]
        sums[pick(inside, part, sink)] = before + weight_of(level, arc)
        keys[n_keys] = part
        n_keys += np.uint64(is_negative_zero(before))
    take(scratch.tally, place)
    return n_keys


@tight_kernel
def _merge_nodes(
    level: Level,
    refined: Objective,
    whole: Objective,
    labels: Ids,
    communities: Grouping,
    first_community: int,
    end_community: int,
    parts: _Parts,
    seed: int,
    tested: bool,
    forced: bool,
    scratch: Scratch,
) -> None:
    """Let each single node join a part. If `forced`, it goes by weight, whatever the gain."""
    keys, weights, members = scratch.tally.keys, scratch.weights, communities.members
    for community in range(np.uint32(first_community), np.uint32(end_community)):
        first, end = communities.bounds[community], communities.bounds[community + 1]
        for place in range(first, end):
            prefetch_rows(level, members, place, parts.of_node)
            if parts.was_joined[place]:
                continue
            n_keys = _tally_parts(level, members[place], place, first, end, parts, scratch)
            departure = depart(refined, place, place, 0.0)
            outer_weight, winner, draw = 0.0, NO_GAIN, random_bits(seed, place)
            for key in range(n_keys):
                keep_rolled()
                weights[key] = weight = take(scratch.tally, keys[key])
                outer_weight += weight
                gain = score(refined, departure, place, keys[key], weight) - departure[0]
                gain = abs(weight) if forced else gain - TOLERANCE * abs(weight)
                draw = draw * _DRAW_STEP + np.uint64(1)
                scratch.packed_gains[key] = pack_gain(
                    gain * (1 + np.int64(draw >> np.uint64(40)) * (_NOISE * 2.0**-24)), key
                )
                winner = max(winner, scratch.packed_gains[key])
            if tested and not _is_well_connected(whole, place, community, outer_weight):
                continue

            while winner != NO_GAIN:
                part, weight = keys[position_of(winner)], weights[position_of(winner)]
                # The node's own weight to the part is often enough, which spares reading a row.
                if tested and not _is_well_connected(whole, part, community, weight):
                    if not parts.is_measured[part]:
                        parts.outer_weights[part] += weight_to(level, members[part], labels, community)
                        parts.is_measured[part] = True
                    if not _is_well_connected(whole, part, community, parts.outer_weights[part]):
                        winner = _find_runner_up(scratch.packed_gains[:n_keys], winner)
                        continue
                move(refined, place, place, 0.0, part, weight)
                parts.of_node[members[place]] = part
                parts.was_joined[part] = parts.has_left[place] = True
                parts.outer_weights[part] += outer_weight - 2 * weight
                break


@inline
def _find_runner_up(packed_gains: Ints, winner: int) -> int:
    best = NO_GAIN
    for each in packed_gains:
        best = max(best, each if each < winner else NO_GAIN)
    return best
