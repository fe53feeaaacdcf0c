"""The search for a partition with fixed groups, bounded sizes or an exact number of communities.

A cap and fixed groups only forbid moves. A least size and a count are reached afterwards, by
merging and if need be by repair, and then kept while the search goes on.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from coterie.core.arrays import Array, Ids
from coterie.graphs.csr import Csr
from coterie.kernels.structure.components import components
from coterie.optimiser.constraints.demands import Limits, alone_where_missing
from coterie.optimiser.constraints.merging import merge_down
from coterie.optimiser.constraints.repair import repair
from coterie.optimiser.engine.level import Level
from coterie.optimiser.engine.options import SearchOptions
from coterie.optimiser.engine.search import improve, optimise
from coterie.optimiser.engine.state import State, contract_groups
from coterie.optimiser.objectives.limited import PINS, SIZE, Limited
from coterie.optimiser.resuming import Start

_FINER = 2.0  # The step in resolution from one start to the next.
_MAX_STEPS = 40
_EXTRA_STARTS = 2  # Beyond the first with enough communities. More on a small graph, where they are cheap.
_SMALL_ARCS, _SMALL_REPEATS = 20_000, 4


def optimise_within(
    limits: Limits,
    arcs: Csr,
    level: Level,
    inner: Any,
    start: Start,
    value_of: Callable[[Ids], float],
    options: SearchOptions,
) -> Ids:
    """Return the best labels found, by `value_of`. `inner` is an objective with a `scale`.

    A start that is resumed with inertia is the only one tried, if it has enough communities.
    """
    search = _LimitedSearch(limits, arcs, level, inner, options)
    if start.labels is not None:
        allowed_start = search.without_violations(start.labels)
        if (
            start.inertia is not None
            and limits.exact_count
            and np.unique(allowed_start).size >= limits.counts[0]
        ):
            return search.meet_limits(allowed_start)[search.places]
        start = start._replace(labels=allowed_start)
    labels = search.optimise_under_cap(start)
    if limits.min_size == 1 and not limits.exact_count:
        return labels[search.places]
    starts = [labels, *search.finer_starts(labels)] if limits.exact_count else [labels]
    return max((search.meet_limits(each)[search.places] for each in starts), key=value_of)


class _LimitedSearch:
    """Works on a level where each fixed group is one pinned node; `places` leads there."""

    def __init__(self, limits: Limits, arcs: Csr, level: Level, inner: Any, options: SearchOptions) -> None:
        self._limits, self._arcs, self._options = limits, arcs, options
        groups = alone_where_missing(limits.pins)
        own = np.arange(groups.size, dtype=np.uint32)
        objective: Any = Limited.of(inner, (limits.pins >= 0) & (groups == own), limits.max_size)
        self.places = own
        if limits.pins.max() >= 0:
            level, objective, self.places = contract_groups(level, objective, groups)
        self._level, self._objective = level, objective

    def _by_place(self, labels: Array) -> Array:
        by_place = np.empty(self._level.starts.size, labels.dtype)
        by_place[self.places] = labels
        return by_place

    def without_violations(self, start: Array) -> Array:
        """Return a start by place, without the communities that break the cap or the pins."""
        labels, objective = State.from_labels(self._level, self._objective, self._by_place(start))
        broken = (objective.totals[:, SIZE] > self._limits.max_size) | (objective.totals[:, PINS] > 1)
        return alone_where_missing(np.where(broken[labels], -1, labels.astype(np.int64)))

    def optimise_under_cap(self, start: Start) -> Ids:
        """Optimise under the cap and the pins."""
        return start.search(self._level, self._objective, self._options)

    def finer_starts(self, labels: Ids) -> Iterator[Ids]:
        """Yield partitions with enough communities, from ever higher resolutions."""
        objective, count, seed = self._objective, self._limits.counts[0], self._options.seed or 0
        n_wanted = _EXTRA_STARTS + (labels.max() + 1 < count)
        n_repeats = _SMALL_REPEATS if self._level.n_arcs < _SMALL_ARCS and self._options.shuffle else 1
        for _ in range(_MAX_STEPS):
            if not n_wanted or labels.max() + 1 == labels.size:
                return
            objective = objective._replace(
                inner=objective.inner._replace(scale=objective.inner.scale * _FINER)
            )
            for repeat in range(n_repeats):
                labels = optimise(self._level, objective, self._options._replace(seed=seed + repeat))
                if labels.max() + 1 >= count:
                    yield labels
            n_wanted -= labels.max() + 1 >= count

    def meet_limits(self, labels: Array) -> Ids:
        """Bring labels within all limits, and improve them there."""
        level, limits = self._level, self._limits
        labels, objective = State.from_labels(
            level,
            self._objective,
            repair(level, self._objective, self._merge_small_communities(labels), limits),
        )
        state = State(labels, objective.with_floor(limits.min_size, limits.exact_count))  # type: ignore[attr-defined]
        labels = improve(level, state, self._options._replace(refine=True, split_disconnected=False)).labels
        # A move can cut a community in two. Its pieces then join their neighbours, if the limits allow.
        rejoined = self._merge_small_communities(self._pieces(labels))
        sizes = np.bincount(rejoined[self.places])
        return rejoined if sizes.size in limits.counts and sizes.min() >= limits.min_size else labels

    def _merge_small_communities(self, labels: Array) -> Ids:
        return merge_down(self._level, self._objective, labels, self._limits.min_size, self._limits.counts)

    def _pieces(self, labels: Ids) -> Array:
        """Split communities into connected pieces; those that a fixed group touches stay one."""
        by_node = labels[self.places]
        pieces = components(self._arcs, by_node)
        is_pinned = np.bincount(pieces, self._limits.pins >= 0)[pieces] > 0
        return self._by_place(np.where(is_pinned, pieces.size + by_node, pieces))
