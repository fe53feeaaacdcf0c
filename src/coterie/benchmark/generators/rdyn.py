"""RDyn: a network that changes, with communities that merge and split."""

from typing import Annotated, NamedTuple

import numpy as np
from annotated_types import Ge, Gt, Le

from coterie.benchmark.generators.churn import Churn, Habits
from coterie.benchmark.generators.laws import Exponent, PowerLaw
from coterie.benchmark.generators.placement import place
from coterie.benchmark.generators.planted import generator, require_room
from coterie.core.arrays import Ints
from coterie.core.errors import InputError
from coterie.graphs.graph import Graph
from coterie.graphs.nodes import Nodes
from coterie.graphs.records import Records
from coterie.registry.parameters import Count, Fraction, Positive, Seed
from coterie.results.sliced import TemporalClustering
from coterie.runtime.progress import Progress, checkpoint
from coterie.tables.layers import read_snapshots

_LEAST_SIZE, _DEGREE_SLACK = 3, 0.05
_MOST_ROUNDS, _MOST_ROUNDS_TO_MIX, _ROUNDS_BEFORE_CLOSING = 200, 40, 10


class _Snapshot(NamedTuple):
    """The edges, each node's community, and the pairs of an earlier and a present community in each event."""

    sources: Ints
    targets: Ints
    labels: Ints
    descents: list[tuple[int, int]]


@generator
def RDyn(
    size: Count = 300,
    iterations: Count = 5,
    avg_deg: Annotated[float, Ge(3), Le(2**20)] = 15,
    sigma: Annotated[float, Gt(0), Le(1)] = 0.6,
    lambdad: Positive = 1,
    alpha: Exponent = 2.5,
    paction: Annotated[float, Gt(0), Le(1)] = 1,
    prenewal: Fraction = 0.8,
    quality_threshold: Fraction = 0.5,
    new_node: Fraction = 0.0,
    del_node: Fraction = 0.0,
    max_evts: Count = 1,
    simplified: bool = True,
    *,
    seed: Seed = None,
) -> tuple[Graph, TemporalClustering]:
    """Draw a network whose communities merge and split, and return it with its communities at each time.

    Edges expire and are replaced in rounds. When the communities that have changed are connected and have a
    low conductance, a snapshot is taken and new events are planted. The graph lists the edges of every
    snapshot with a column `time`, and the events are the explicit matching of the `TemporalClustering`.

    Parameters
    ----------
    size
        The number of nodes at the start.
    iterations
        The number of snapshots, whose times count from 0.
    avg_deg
        The mean degree that the nodes aim at, and also the mean size of a community at the start.
    sigma
        The chance that a new edge goes inside a community.
    lambdad
        An edge lives for one round and an exponential time with this rate.
    alpha
        The exponent of the degrees and of the community sizes.
    paction
        The chance that a node looks for the edges that it lacks in a round.
    prenewal
        The chance that an inner edge is renewed when it expires. An outer one has the opposite chance.
    quality_threshold
        The highest conductance that a community may have at a snapshot.
    new_node, del_node
        The chances that a node arrives, and that one leaves, in a round.
    max_evts
        After each snapshot, from 1 to so many events are planted. Each is a merge of two communities, small
        ones more often, or with equal chance a split of one, large ones more often.
    simplified
        Whether only the communities that have changed must meet the conditions, and not all.

    References
    ----------
    Rossetti (2017). RDyn: graph benchmark handling community dynamics. Journal of Complex Networks 5(6).

    Examples
    --------
    >>> graph, truth = RDyn(iterations=3, seed=1)
    >>> truth.get_observation_ids(), graph.to_frame().columns[:2], len(truth.get_explicit_community_match())
    ([0, 1, 2], ['source', 'target'], 4)
    """
    if size < 3 * avg_deg:
        raise InputError(
            f"size={size:,} is too small for avg_deg={avg_deg:g}; give at least three times as many nodes."
        )
    require_room(size * iterations, 2 * size * avg_deg * (iterations + 1))
    rng = np.random.default_rng(seed)
    law = PowerLaw(alpha, 2, int(min(size // 2, 10 * avg_deg)))
    network = Churn(rng, *_draw_nodes(rng, size, avg_deg, law), Habits(paction, sigma, prenewal, lambdad))
    snapshots, descents = list[_Snapshot](), list[tuple[int, int]]()
    unused_label = int(network.labels.max()) + 1
    with Progress("Drawing snapshots", iterations) as progress:
        for _ in range(iterations):
            earlier = network.labels.copy()
            if snapshots:
                descents = _plant_events(network, int(rng.integers(max_evts)) + 1, unused_label)
                unused_label = max(unused_label, int(network.labels.max()) + 1)
            changed = [after for _, after in descents] if snapshots and simplified else None
            _settle(network, earlier, changed, quality_threshold, new_node, del_node)
            snapshots.append(_Snapshot(*network.ends(), network.labels.copy(), descents))
            progress.advance()
    return _gather(snapshots)


def _draw_nodes(rng: np.random.Generator, size: int, mean: float, law: PowerLaw) -> tuple[Ints, Ints]:
    """Return each node's target degree and its community, which is large enough for most of those edges."""
    while law.mean > mean and law.high > mean:  # A flat law reaches the mean only with a lower bound.
        law = PowerLaw(law.exponent, law.low, law.high - 1 - (law.high - int(mean)) // 8)
    law = law.with_mean(mean)
    degrees = law.draw(rng, size)
    sizes = PowerLaw(law.exponent, max(_LEAST_SIZE, round(law.low)), max(law.high, 2 * _LEAST_SIZE)).split(
        rng, size
    )
    memberships = place(rng, np.ones(size, np.int64), degrees, sizes)
    assert memberships is not None  # A node with one membership always finds a place.
    return degrees, memberships.members.astype(np.int64)


def _plant_events(network: Churn, count: int, unused_label: int) -> list[tuple[int, int]]:
    """Merge and split communities, each at most once. The larger part keeps the label."""
    rng, labels, sizes, descents = network.rng, network.labels, network.sizes().astype(np.float64), []
    # A smaller part could not hold the inner edges of a typical node, and the mean degree would fall.
    least = max(_LEAST_SIZE, round(network.habits.inside * network.targets.mean()))
    for _ in range(count):
        splittable = np.where(sizes >= 2 * least, sizes, 0)
        can_merge = np.count_nonzero(sizes) >= 2
        if can_merge and (rng.random() < 0.5 or not splittable.any()):
            chances = np.divide(1, sizes, out=np.zeros(sizes.size), where=sizes > 0)
            pair = rng.choice(sizes.size, 2, replace=False, p=chances / chances.sum()).tolist()
            smaller, larger = sorted(pair, key=sizes.__getitem__)
            labels[labels == smaller], sizes[pair] = larger, 0
            descents += [(larger, larger), (smaller, larger)]
        elif splittable.any():
            whole = int(rng.choice(sizes.size, p=splittable / splittable.sum()))
            n_leaving = rng.integers(least, int(sizes[whole]) // 2, endpoint=True)
            labels[rng.choice(np.flatnonzero(labels == whole), n_leaving, replace=False)] = unused_label
            descents += [(whole, whole), (whole, unused_label)]
            sizes[whole], unused_label = 0, unused_label + 1
        else:
            break
    return descents


def _settle(
    network: Churn,
    earlier: Ints,
    changed: list[int] | None,
    threshold: float,
    arrival: float,
    departure: float,
) -> None:
    """Play rounds until the changed communities, or else all, can be seen in the edges."""
    has_moved = network.labels != earlier
    merged = np.intersect1d(network.labels[has_moved], earlier)
    closed, is_first = np.empty(0, np.int64), not network.keys.size
    for count in range(_MOST_ROUNDS):
        touched = _replace_nodes(network, arrival, departure)
        changed = None if changed is None else changed + touched
        network.play_round(closed)
        checkpoint()
        has_moved = np.pad(has_moved, (0, network.labels.size - has_moved.size))
        # Two communities with one edge between them would pass as merged, so their edges get time to mix.
        is_mixed = not merged.size or network.are_mixed(has_moved, merged)
        if count < _MOST_ROUNDS_TO_MIX and not (is_mixed and abs(network.fullness - 1) < _DEGREE_SLACK):
            continue
        faint = np.flatnonzero(network.flag_faint(threshold))
        awaited = faint if changed is None else np.intersect1d(faint, changed)
        if network.keys.size and not awaited.size:
            return
        # Among thousands of communities a few always fail by chance. If most of the first ones do, the
        # parameters are at fault.
        is_hopeless = is_first and 2 * faint.size > network.sizes().size
        if count >= _ROUNDS_BEFORE_CLOSING and not is_hopeless:
            closed = np.union1d(closed, awaited)
    raise InputError(
        f"After {_MOST_ROUNDS} rounds, communities are still disconnected or have a conductance above "
        f"{threshold:g}; raise quality_threshold, sigma, prenewal or avg_deg."
    )


def _replace_nodes(network: Churn, arrival: float, departure: float) -> list[int]:
    """Perhaps add a node and remove one, and return the communities that have changed."""
    rng, touched = network.rng, []
    if rng.random() < arrival:
        model = rng.choice(np.flatnonzero(network.labels >= 0))
        network.labels = np.append(network.labels, network.labels[model])
        network.targets = np.append(network.targets, network.targets[model])
        touched.append(int(network.labels[model]))
    if rng.random() < departure:
        spare = np.flatnonzero((network.labels >= 0) & (network.sizes()[network.labels] > _LEAST_SIZE))
        if spare.size:
            node = rng.choice(spare)
            touched.append(int(network.labels[node]))
            network.labels[node] = -1
    return touched


def _gather(snapshots: list[_Snapshot]) -> tuple[Graph, TemporalClustering]:
    times = np.arange(len(snapshots)).repeat([each.sources.size for each in snapshots])
    sources, targets = (np.concatenate([each[side] for each in snapshots]) for side in range(2))
    is_seen = np.zeros(snapshots[-1].labels.size, np.bool_)  # A node may come and go between two snapshots.
    is_seen[sources] = is_seen[targets] = True
    positions = np.cumsum(is_seen) - 1
    graph = Graph(
        Nodes(np.flatnonzero(is_seen)), Records(positions[sources], positions[targets], {"time": times})
    )
    layers = read_snapshots(graph, None, {})
    labels = [each.labels[layers.nodes_at(time).array] for time, each in enumerate(snapshots)]
    truth = TemporalClustering.from_layers(layers, np.concatenate(labels))
    names = []
    for each, part in zip(labels, truth.slices.values(), strict=True):
        first_members = part.groups.members[part.groups.starts[:-1]]
        names.append(dict(zip(each[first_members].tolist(), part.community_names, strict=True)))
    truth.add_matching(
        (names[time - 1][before], names[time][after], 1.0)
        for time, each in enumerate(snapshots)
        for before, after in each.descents
        if before in names[time - 1]  # A community that had lost all its edges is in no snapshot.
    )
    return graph, truth
