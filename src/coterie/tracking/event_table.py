"""The events of all communities of a history, held as arrays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from coterie.core.arrays import Array, Ints
from coterie.graphs.groups import Groups
from coterie.results.clustering import Clustering
from coterie.results.overlaps import find_best_cells
from coterie.results.sliced import name_column
from coterie.runtime.progress import Progress
from coterie.tracking.facets import FACET_EVENTS
from coterie.tracking.flows import Flows
from coterie.tracking.index import CommunityIndex
from coterie.tracking.rules import LINK_EVENTS, Rule, classify_link_counts

if TYPE_CHECKING:
    import polars as pl

    from coterie.tracking.community_event import CommunityEvent

DIRECTIONS = ("-", "+")


class Links(NamedTuple):
    """Pairs of an earlier and a later community, by their numbers, and how many nodes they share."""

    earlier: Ints
    later: Ints
    counts: Ints


@dataclass(frozen=True, eq=False)
class EventTable:
    """For each direction, `weights` has one row per community and one column per name in `events`.

    `list_shared` returns the nodes of the links that have some positions in `links`.
    """

    index: CommunityIndex
    events: Mapping[str, tuple[str, ...]]
    weights: Mapping[str, Array]
    links: Links
    list_shared: Callable[[Links, Ints], list[set[Any]]]

    @classmethod
    def by_rule(
        cls, index: CommunityIndex, steps: Sequence[Flows], rule: Rule, min_branch_size: int, threshold: float
    ) -> Self:
        weights = {each: np.zeros((len(index), len(rule.events[each]))) for each in DIRECTIONS}
        links = [np.empty((3, 0), np.int64)]
        with Progress("Naming events", len(steps)) as progress:
            for snapshot, flows in enumerate(steps):
                first, middle, end = index.starts[snapshot : snapshot + 3]
                step = rule.apply(flows.at_least(min_branch_size), threshold)
                weights["+"][first:middle], weights["-"][middle:end] = step.forward, step.backward
                links.append(
                    np.stack((step.links.sources + first, step.links.targets + middle, step.links.counts))
                )
                progress.advance()
        return cls(index, rule.events, weights, Links(*np.hstack(links)), partial(_list_shared, index, steps))

    @classmethod
    def of_matches(cls, index: CommunityIndex, steps: Sequence[Flows], first: Array, second: Array) -> Self:
        """Name the events of given pairs of communities, which may repeat and be in either order."""
        pairs = Groups.from_pairs(np.minimum(first, second), np.maximum(first, second))
        earlier, later = pairs.owners(), pairs.members.astype(np.int64)
        links = Links(earlier, later, np.zeros(earlier.size, np.int64))
        bounds = np.searchsorted(earlier, index.starts)
        for snapshot, flows in enumerate(steps):
            span = slice(*bounds[snapshot : snapshot + 2])
            rows = flows.find_rows(
                earlier[span] - index.starts[snapshot], later[span] - index.starts[snapshot + 1]
            )
            links.counts[span] = np.append(flows.counts, 0)[rows]
        distant = np.flatnonzero(index.snapshots[later] > index.snapshots[earlier] + 1)
        links.counts[distant] = list(map(len, _list_shared(index, steps, links, distant)))
        weights = {
            direction: classify_link_counts(np.bincount(owners, minlength=len(index)))[:, 1:].astype(
                np.float64
            )
            for direction, owners in (("+", earlier), ("-", later))
        }
        return cls(index, LINK_EVENTS, weights, links, partial(_list_shared, index, steps))

    @classmethod
    def of_events(cls, index: CommunityIndex, events: "Mapping[str, CommunityEvent]") -> Self:
        """Gather events that were read from a file, or edited. A link counts if either end has it."""
        names: dict[str, tuple[str, ...]] = {}
        weights, shared = {}, dict[tuple[int, int], set[Any]]()
        numbers = list(map(index.find, events))
        for direction in DIRECTIONS:
            given = [each.from_event if direction == "-" else each.to_event for each in events.values()]
            used = [name for each in given for name in each]
            # Ties go by this order.
            names[direction] = tuple(dict.fromkeys([*FACET_EVENTS[direction], *used]))
            weights[direction] = np.zeros((len(index), len(names[direction])))
            for column, name in enumerate(names[direction]):
                weights[direction][numbers, column] = [each.get(name, 0) for each in given]
        for number, event in zip(numbers, events.values(), strict=True):
            shared |= {(index.find(other), number): nodes for other, nodes in event.in_flow.items()}
            shared |= {(number, index.find(other)): nodes for other, nodes in event.out_flow.items()}
        rows = np.array([(*pair, len(shared[pair])) for pair in sorted(shared)], np.int64).reshape(-1, 3)
        return cls(index, names, weights, Links(*rows.T), partial(_look_up_shared, shared))

    def weights_of(self, number: int, direction: str) -> dict[str, float]:
        """Return the positive weights of a community's events, by name."""
        row = zip(self.events[direction], self.weights[direction][number].tolist(), strict=True)
        return {name: weight for name, weight in row if weight > 0}

    def flow_of(self, number: int, direction: str) -> dict[str, set[Any]]:
        """Return the nodes that a community shares with each that it is linked to, by id."""
        starts, positions = self._links_by_community[direction]
        own = positions[starts[number] : starts[number + 1]].astype(np.int64)
        others = self._other_ends(direction)[own].tolist()
        return dict(
            zip((self.index.names[other] for other in others), self.list_shared(self.links, own), strict=True)
        )

    def _other_ends(self, direction: str) -> Ints:
        return self.links.later if direction == "+" else self.links.earlier

    @cached_property
    def _links_by_community(self) -> dict[str, Groups]:
        ends = {"+": self.links.earlier, "-": self.links.later}
        return {direction: Groups.from_labels(ends[direction], len(self.index)) for direction in DIRECTIONS}

    def find_strongest(self, direction: str) -> tuple[Ints, Ints]:
        """Return the communities that have an event, and the first column with the highest weight."""
        weights = self.weights[direction]
        numbers = np.flatnonzero(weights.any(axis=1))
        return numbers, weights[numbers].argmax(axis=1) if numbers.size else numbers

    def to_frame(self, every_event: bool) -> "pl.DataFrame":
        import polars as pl

        index, names, frames = self.index, pl.Series(self.index.names, dtype=pl.String), []
        for direction in DIRECTIONS:
            weights = self.weights[direction]
            numbers, columns = np.nonzero(weights) if every_event else self.find_strongest(direction)
            columns_by_name = {
                "number": numbers,
                "direction": pl.repeat(direction, numbers.size, eager=True),
                "event": pl.Series(self.events[direction], dtype=pl.String).gather(columns),
                "weight": weights[numbers, columns],
                "main": names.gather(pl.Series(self._find_main(direction)[numbers]).replace(-1, None)),
                "n_links": self._links_by_community[direction].sizes()[numbers],
            }
            frames.append(pl.DataFrame(columns_by_name))
        frame = pl.concat(frames).sort("number", maintain_order=True)
        numbers = frame["number"].to_numpy()
        return frame.select(
            name_column("time", index.times).gather(index.snapshots[numbers]),
            names.gather(numbers).alias("id"),
            pl.Series("community", index.lasting_ids[numbers]).replace(-1, None),
            pl.Series("size", index.sizes[numbers]).replace(-1, None),
            pl.exclude("number"),
        )

    def _find_main(self, direction: str) -> Ints:
        """Return for each community the linked one with which it shares most nodes, or -1."""
        owners = self.links.earlier if direction == "+" else self.links.later
        best, main = find_best_cells(owners, self.links.counts + 1), np.full(len(self.index), -1)
        main[owners[best]] = self._other_ends(direction)[best]
        return main


def _list_shared(
    index: CommunityIndex, steps: Sequence[Flows], links: Links, positions: Ints
) -> list[set[Any]]:
    listed = []
    for earlier, later in zip(
        links.earlier[positions].tolist(), links.later[positions].tolist(), strict=True
    ):
        (snapshot, source), (later_snapshot, target) = index.locate(earlier), index.locate(later)
        flows = steps[snapshot]
        if later_snapshot == snapshot + 1:
            listed.append(set(flows.list_branch(source, target)))
        else:
            members = _list_members(steps[later_snapshot - 1].end, target)
            listed.append(set(members).intersection(_list_members(flows.start, source)))
    return listed


def _look_up_shared(
    shared: Mapping[tuple[int, int], set[Any]], links: Links, positions: Ints
) -> list[set[Any]]:
    pairs = zip(links.earlier[positions].tolist(), links.later[positions].tolist(), strict=True)
    return [set(shared[pair]) for pair in pairs]


def _list_members(part: Clustering, position: int) -> list[Any]:
    """Return the nodes of one community, without building the lists of all the others."""
    starts, members = part.groups
    return part.nodes.take(members[starts[position] : starts[position + 1]])
