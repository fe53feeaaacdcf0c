"""Moving single nodes: each goes to the community that raises the objective most."""

from typing import NamedTuple, Self

import numpy as np

from coterie.core.arrays import Flags, Floats, Ids
from coterie.kernels.containers.tally import add, take
from coterie.optimiser.engine.annealing import Noise, accepted_loss
from coterie.optimiser.engine.choice import NO_GAIN, TOLERANCE, pack_gain, position_of
from coterie.optimiser.engine.level import SHORT_ROW, Level, list_row, sum_listed, tally_row, weight_to
from coterie.optimiser.engine.objective import Objective, depart, is_empty, is_plain, move, score
from coterie.optimiser.engine.prefetching import prefetch_communities, prefetch_moves, prefetch_rows
from coterie.optimiser.engine.workspace import Scratch
from coterie.runtime.intrinsics import keep_rolled, pick
from coterie.runtime.jit import inline, tight_kernel

CACHE_LINE = 128


class Partition(NamedTuple):
    """The labels that moves change, and which nodes are awake, that is, due for another visit.

    The label `first_unused[0]` and all later ones are empty. `awake` is padded with one cache line per
    thread, for writes that are thrown away.
    """

    labels: Ids
    awake: Flags
    first_unused: Ids


class Proposals(NamedTuple):
    """Moves that are yet to be made, with each node's weight to its own community and to its target."""

    nodes: Ids
    targets: Ids
    own_weights: Floats
    target_weights: Floats

    @classmethod
    def empty(cls, size: int) -> Self:
        return cls(np.empty(size, np.uint32), np.empty(size, np.uint32), np.empty(size), np.empty(size))


class Visit(NamedTuple):
    """How nodes are visited: whether a move wakes the node's neighbours, and what losses it may accept."""

    wakes: bool
    noise: Noise


@tight_kernel
def find_moves(
    level: Level,
    objective: Objective,
    partition: Partition,
    nodes: Ids,
    visit: Visit,
    proposals: Proposals,
    first_proposal: int,
    scratch: Scratch,
) -> tuple[float, int, int]:
    """Find the best move of each node. Make it at once or, if `proposals` has any room, write it there.

    Return the gain of the moves that were made, the number of arcs read, and the number of proposals.
    """
    labels, tally, weights = partition.labels, scratch.tally, scratch.weights
    gained, n_arcs, slot = 0.0, np.uint64(0), np.uint64(first_proposal)
    padding = np.uint32(labels.size + (scratch.worker + 1) * CACHE_LINE)
    for position in range(nodes.size):
        prefetch_rows(level, nodes, position, labels)
        prefetch_communities(level, nodes, position, labels, objective, scratch.slots)
        node = nodes[position]
        own, degree = labels[node], level.ends[node] - level.starts[node]
        n_arcs += degree
        if is_plain(objective) and degree < SHORT_ROW:
            own_weight, foreign_weight = list_row(level, node, labels, own, tally.keys)
            departure = depart(objective, node, own, own_weight)
            loss = accepted_loss(visit.noise, level, node, own_weight)
            # No score can be above the foreign weight. Once communities have formed, this settles most nodes.
            if departure[0] - loss >= foreign_weight:
                continue
            # A repeated key weighs 0, and at best ties with the empty community, which comes last and wins.
            sum_listed(level, node, own, tally.keys, scratch.slots, weights)
            tally.keys[degree], weights[degree], n_keys = (
                partition.first_unused[0],
                0.0,
                degree + np.uint64(1),
            )
        else:
            # The node's own community is listed first, and an empty one then takes its place.
            n_keys = tally_row(level, node, labels, tally, add(tally, np.uint64(0), own, 0.0))
            own_weight = take(tally, own)
            departure = depart(objective, node, own, own_weight)
            loss = accepted_loss(visit.noise, level, node, own_weight)
            tally.keys[0] = partition.first_unused[0]
            for key in range(n_keys):
                keep_rolled()
                weights[key] = take(tally, tally.keys[key])

        staying, best = departure[0] - loss + TOLERANCE * abs(own_weight), NO_GAIN
        for key in range(n_keys):
            keep_rolled()
            gain = score(objective, departure, node, tally.keys[key], weights[key]) - staying
            best = max(best, pack_gain(gain, key))
        if best == NO_GAIN:
            continue

        target, target_weight = tally.keys[position_of(best)], weights[position_of(best)]
        if visit.wakes:
            _wake_neighbors(level, partition, node, target, padding)
        if proposals.nodes.size:
            proposals.nodes[slot], proposals.targets[slot] = node, target
            proposals.own_weights[slot], proposals.target_weights[slot] = own_weight, target_weight
            slot += np.uint64(1)
        else:
            gain = score(objective, departure, node, target, target_weight) - departure[0]
            if gain > -loss and _relabel(objective, partition, node, own_weight, target, target_weight):
                gained += gain
    return gained, np.int64(n_arcs), np.int64(slot) - first_proposal  # type: ignore[return-value]


@inline
def commit_moves(
    level: Level,
    objective: Objective,
    partition: Partition,
    noise: Noise,
    proposals: Proposals,
    span: tuple[int, int],
    proposed_empty: int,
    gained: float,
) -> float:
    """Make a span of the proposed moves in order, each only if it still gains. Add their gains to `gained`.

    `proposed_empty` is the label that stood for an empty community. A proposal whose `own_weight` is NaN has
    weights that a neighbour's move may have changed, so they are read again.
    """
    labels = partition.labels
    nodes, targets = proposals.nodes[: span[1]], proposals.targets[: span[1]]
    for slot in range(np.uint64(span[0]), np.uint64(span[1])):
        prefetch_moves(nodes, targets, slot, labels, objective)
        node, target = nodes[slot], targets[slot]
        own, own_weight, weight = labels[node], proposals.own_weights[slot], proposals.target_weights[slot]
        is_in_vain = target != proposed_empty and is_empty(objective, node, target)
        target = partition.first_unused[0] if target == proposed_empty else target
        if own_weight != own_weight:
            own_weight, weight = weight_to(level, node, labels, own), weight_to(level, node, labels, target)
            is_in_vain |= weight == 0 and targets[slot] != proposed_empty
        departure = depart(objective, node, own, own_weight)
        gain = score(objective, departure, node, target, weight) - departure[0]
        is_accepted = gain > -accepted_loss(noise, level, node, own_weight) and not is_in_vain
        if is_accepted and _relabel(objective, partition, node, own_weight, target, weight):
            gained += gain
        else:
            partition.awake[node] = True
    return gained


@tight_kernel
def force_moves(level: Level, objective: Objective, labels: Ids, targets: Ids, linear: bool) -> None:
    """Move each node to its target, whatever the gain."""
    for position in range(labels.size):
        node, own, target = np.uint32(position), labels[position], targets[position]
        if own != target:
            own_weight = 0.0 if linear else weight_to(level, node, labels, own)
            target_weight = 0.0 if linear else weight_to(level, node, labels, target)
            move(objective, node, own, own_weight, target, target_weight)
            labels[node] = target


@inline
def _relabel(
    objective: Objective, partition: Partition, node: int, own_weight: float, target: int, weight: float
) -> bool:
    if target == partition.first_unused[0]:
        if target == objective.totals.shape[0] - 1:  # The last label stays empty, to be scored.
            return False
        partition.first_unused[0] += np.uint32(1)
    move(objective, node, partition.labels[node], own_weight, target, weight)
    partition.labels[node] = target
    return True


@inline
def _wake_neighbors(level: Level, partition: Partition, node: int, target: int, padding: np.uint32) -> None:
    for arc in range(level.starts[node], level.ends[node]):
        keep_rolled()
        neighbor = level.neighbors[arc]
        # Threads may wake one node at once, but all write True. Needless writes go to the padding, as they
        # would take the line from other cores' caches.
        is_needless = (partition.labels[neighbor] == target) | partition.awake[neighbor]
        partition.awake[pick(is_needless, padding, neighbor)] = True
