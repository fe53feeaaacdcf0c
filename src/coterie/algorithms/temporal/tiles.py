"""TILES: overlapping communities that follow a stream of edges."""

import datetime
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from coterie.algorithms.temporal.edge_stream import EdgeStream, Sightings, find_expiries
from coterie.algorithms.temporal.live_cover import LiveCover, leave_all
from coterie.algorithms.temporal.live_graph import LiveGraph
from coterie.algorithms.temporal.triangle_rules import EVENT, NEEDS_POOL, PAUSED, Workspace, apply_events
from coterie.core.arrays import Ints, frozen
from coterie.graphs.graph import Graph
from coterie.graphs.groups import Groups
from coterie.graphs.layers import Layers
from coterie.graphs.nodes import Nodes
from coterie.kernels.sets.operations import find_first_equal
from coterie.kernels.structure.edge_ids import number_edges
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Positive
from coterie.results.labelled import NamedClustering
from coterie.results.memberships import order_by_size
from coterie.results.sliced import TemporalClustering
from coterie.runtime.machine import require_memory
from coterie.runtime.progress import Progress
from coterie.runtime.work import steps_per_call

Duration: TypeAlias = Positive | str | datetime.timedelta


class _Observation(NamedTuple):
    """The nodes that have edges, their communities from the largest down, and the number of each community.

    Each column of `descents` has a community of the observation before, and one that comes from it.
    """

    nodes: Ints
    groups: Groups
    communities: Ints
    descents: Ints


@algorithm(
    takes="stream",
    kind="overlapping",
    isolated="uncovered",
    cost="O(m d) for degrees d",
    recovers="cliques",
    aliases={"dg": "graph"},
)
def tiles(
    stream: Graph | Layers,
    obs: Duration = 1,
    *,
    ttl: Duration | None = None,
    time: str | int | None = None,
) -> TemporalClustering:
    """Follow overlapping communities of triangles through a stream of edges.

    When an edge closes a triangle, every community that holds two of its corners takes the third, and if
    there is none the triangle founds one. When an edge ends, members that are left without a triangle
    leave, and a community that falls apart is split. Equal communities are united at each observation.

    Parameters
    ----------
    stream
        A table or graph whose edges have a time, a list or mapping of graphs, or a DyNetX graph.
    obs
        The time between observations: a number in the unit of the times or, for dates, seconds or text such
        as "1h", "1d" or "1mo". A snapshot is named by the start of its period and shows the state at its end.
        A period in which the input has neither an edge nor a graph gives no snapshot.
    ttl
        How long an edge lives after it was last seen, given like `obs`. By default the edges of a table never
        end, and those of one graph per time end with the first graph that lacks them.
    time
        The column or edge attribute of times, as numbers or ISO dates; by default, "time".

    Returns
    -------
    TemporalClustering
        The cores of the communities at each observation: each is connected, and each member is in one of its
        triangles. An id lasts until its community ends, and at a split the largest piece keeps it. The
        explicit matching lists the splits and the merges.

    Notes
    -----
    The method of [1]_. Events of one time are applied with removals first, and then in the order of their
    nodes. An event takes O(d) time, and O(c log c) more for each triangle that it closes, where c counts the
    communities of a corner. A removal may also search each community that held the edge. Memory is O(m)
    and the memberships of all snapshots.

    References
    ----------
    .. [1] Rossetti, Pappalardo, Pedreschi and Giannotti (2017). Tiles: an online algorithm for community
       discovery in dynamic social networks. Machine Learning 106.

    Examples
    --------
    >>> triangle = [("a", "b"), ("a", "c"), ("b", "c")]
    >>> history = tiles([triangle, [*triangle, ("b", "d"), ("c", "d")]])
    >>> history.get_community("0_0"), history.get_community("1_0")
    (['a', 'b', 'c'], ['a', 'b', 'c', 'd'])
    """
    if isinstance(stream, Layers):
        graph, seen = stream.whole.undirected(), Sightings.of_graphs(stream)
    else:
        graph, seen = stream, Sightings.of_rows(stream)
    ends, arc_edges = number_edges(graph.csr)
    expiries = find_expiries(seen, ttl, are_graphs=isinstance(stream, Layers))
    events = EdgeStream.of(graph.nodes, ends, seen, expiries, obs)
    return _gather(events, _observe_all(events, LiveGraph.empty(graph.csr, ends, arc_edges)))


def _observe_all(events: EdgeStream, graph: LiveGraph) -> Iterator[_Observation]:
    cover, work = LiveCover.empty(len(events.nodes)), Workspace.empty(len(events.nodes))
    with Progress("Following edges", events.edges.size) as progress:
        for count, bound in enumerate(events.bounds.tolist()):
            while (done := int(work.position[EVENT])) < bound:
                status = apply_events(graph, cover, work, events.edges, events.adds, bound, steps_per_call())
                if status != PAUSED:
                    cover = cover.grown(pool=status == NEEDS_POOL)
                progress.advance(int(work.position[EVENT]) - done)
            seen = _observe(graph, cover)
            n_bytes = seen.nodes.nbytes + seen.groups.members.nbytes
            require_memory(
                16 * n_bytes, f"Snapshot {count + 1:,} of {events.bounds.size:,}", "lengthen obs=."
            )
            yield seen


def _observe(graph: LiveGraph, cover: LiveCover) -> _Observation:
    """Unite equal communities under the oldest, and list those that remain."""
    nodes = np.flatnonzero(graph.degrees)
    numbers, groups = cover.list_communities(nodes)
    communities, oldest = numbers.astype(np.int64), find_first_equal(groups)
    is_repeat = oldest != np.arange(oldest.size)
    repeats = groups.take(is_repeat)
    leave_all(cover, communities[is_repeat][repeats.owners()], nodes[repeats.members])
    descents = np.stack((cover.origins[communities], communities[oldest]))
    cover.origins[communities] = communities
    kept = order_by_size(groups)
    kept = kept[~is_repeat[kept]]
    return _Observation(nodes, groups.take(kept), communities[kept], descents[:, descents[0] >= 0])


def _gather(events: EdgeStream, observations: Iterator[_Observation]) -> TemporalClustering:
    slices: dict[Any, NamedClustering] = {}
    matching, earlier_names = [], dict[int, str]()
    for name, seen in zip(events.names, observations, strict=True):
        slices[name] = part = NamedClustering.from_groups(Nodes(events.nodes.array[seen.nodes]), seen.groups)
        part.community_ids, part.overlap = seen.communities, True
        names = {community: f"{name}_{at}" for at, community in enumerate(seen.communities.tolist())}
        links = _keep_splits_and_merges(seen.descents).tolist()
        matching += [(earlier_names[origin], names[community], 1.0) for origin, community in links]
        earlier_names = names
    # Most numbers went to communities that ended unobserved, so the ids are made consecutive.
    observed = np.unique(
        np.concatenate([np.empty(0, np.int64), *(part.community_ids for part in slices.values())])
    )
    for part in slices.values():
        part.community_ids = frozen(np.searchsorted(observed, part.community_ids))
    found = TemporalClustering._from_slices(events.nodes, slices, events)
    found.add_matching(matching)
    return found


def _keep_splits_and_merges(descents: Ints) -> Ints:
    """Return one row per distinct pair of which either community is in another pair too."""
    pairs = np.stack(np.divmod(np.unique(descents[0] << 32 | descents[1]), 2**32))
    is_branching = np.zeros(pairs.shape[1], np.bool_)
    for side in pairs:
        _, inverse, counts = np.unique(side, return_inverse=True, return_counts=True)
        is_branching |= counts[inverse] > 1
    return pairs.T[is_branching]
