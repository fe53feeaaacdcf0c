"""The last resort under limits: reach an allowed count and sizes by moving nodes, even without edges."""

import numpy as np

from coterie.core.arrays import Array, Floats, Ids, Ints
from coterie.optimiser.constraints.demands import Limits
from coterie.optimiser.engine.level import Level, weight_to
from coterie.optimiser.engine.objective import Objective, depart
from coterie.optimiser.engine.state import State
from coterie.optimiser.objectives.limited import PINS, SIZE
from coterie.runtime.jit import tight_kernel


def repair(level: Level, objective: Objective, labels: Array, limits: Limits) -> Array:
    """Return labels within all limits, given some that keep to `max_size` and the pins."""
    state = State.from_labels(level, objective, labels)
    pooled = _pool_small_communities(state.objective.totals, limits)[state.labels]
    labels, objective = State.from_labels(level, objective, pooled)
    sizes, pins = objective.totals[:, [SIZE, PINS]].astype(np.int64).T
    n_sound = int(np.count_nonzero((sizes >= limits.min_size) | (pins > 0)))
    count = min(max(n_sound, limits.counts[0]), limits.counts[-1])
    if count == sizes.size and sizes.min() >= limits.min_size:
        return labels

    # The pinned and the largest communities are kept, and new ones start empty.
    kept = np.lexsort((-sizes, -pins))[:count]
    renamed = np.full(sizes.size, -1)
    renamed[kept] = np.arange(kept.size)
    new_labels, new_sizes = renamed[labels], np.append(sizes[kept], np.zeros(count - kept.size, np.int64))
    homeless = np.flatnonzero(new_labels < 0)
    n_lacking = int(np.maximum(limits.min_size - new_sizes, 0).sum()) - homeless.size
    if n_lacking > 0:
        attachments = np.empty(labels.size)
        _attachments(level, objective, labels, attachments)
        loosest_first = np.argsort(attachments, kind="stable")
        free = loosest_first[(objective.masses[loosest_first, PINS] == 0) & (new_labels[loosest_first] >= 0)]
        spared = free[_rank_in_group(new_labels[free]) < (new_sizes - limits.min_size)[new_labels[free]]][
            :n_lacking
        ]
        new_sizes -= np.bincount(new_labels[spared], minlength=count)
        homeless = np.append(homeless, spared)
    new_labels[homeless[np.argsort(labels[homeless], kind="stable")]] = _vacancies(
        new_sizes, homeless.size, limits
    )
    return new_labels


def _pool_small_communities(totals: Floats, limits: Limits) -> Ints:
    """Pack whole small communities together, such as the components below `min_size`."""
    pools, pool, size = np.arange(len(totals)), 0, 0
    n_allowed = len(totals) - limits.counts[0]
    small = np.flatnonzero((totals[:, SIZE] < limits.min_size) & (totals[:, PINS] == 0))
    for community, more in zip(small.tolist(), totals[small, SIZE].tolist(), strict=True):
        if 0 < size < limits.min_size and size + more <= limits.max_size and n_allowed > 0:
            pools[community], size, n_allowed = pool, size + more, n_allowed - 1
        else:
            pool, size = community, more
    return pools


def _rank_in_group(groups: Ints) -> Ints:
    """Count, for each entry, the earlier ones of its group."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(groups.size, np.int64)
    ranks[order] = np.arange(groups.size) - np.searchsorted(groups[order], groups[order])
    return ranks


def _vacancies(sizes: Ints, n_places: int, limits: Limits) -> Ints:
    """List places in communities: all that `min_size` needs, then in the smallest that have room."""
    needed = np.maximum(limits.min_size - sizes, 0)
    smallest_first = np.argsort(sizes, kind="stable")
    room = (limits.max_size - sizes - needed)[smallest_first]
    needed[smallest_first] += np.diff(np.minimum(np.cumsum(room), n_places - needed.sum()), prepend=0)
    return np.repeat(np.arange(sizes.size), needed)


@tight_kernel
def _attachments(level: Level, objective: Objective, labels: Ids, losses: Floats) -> None:
    """Find what the objective loses if a node leaves to be alone."""
    for node in range(labels.size):
        losses[node] = depart(objective, node, labels[node], weight_to(level, node, labels, labels[node]))[0]
