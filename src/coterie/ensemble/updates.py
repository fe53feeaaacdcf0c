"""`update`: communities of a graph that has changed, with the ids that they had."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any, TypeVar

import numpy as np

from coterie.core.arrays import Ints
from coterie.core.errors import InputError
from coterie.ensemble.nested import find_tiers, hierarchy, stacked
from coterie.execution.methods import MethodLike, Runnable, Subject
from coterie.execution.reruns import STAND_IN, ensemble_record, method_of, record_of, without
from coterie.execution.running import count_workers
from coterie.graphs.convert import GraphLike, convert, is_table, shown_graph
from coterie.graphs.graph import OWN_WEIGHTS, Graph, Weight
from coterie.graphs.nodes import Nodes
from coterie.optimiser.resuming import Earlier
from coterie.readwrite.alignment import match_labels, onto_graph
from coterie.readwrite.detection import options_that_apply
from coterie.registry.parameters import Fraction, Seed, Threads, checked, parameters_of, respell
from coterie.registry.roles import Role
from coterie.results.changes import Changes
from coterie.results.clustering import Clustering, NodeClustering
from coterie.results.coerce import ClusteringLike, as_clustering
from coterie.results.hierarchy import Hierarchy
from coterie.results.origin import Origin
from coterie.results.overlaps import find_overlaps
from coterie.results.sliced import SlicedClustering
from coterie.runtime.seeds import resolve_seed
from coterie.tracking.flows import Flows
from coterie.tracking.lasting_ids import IdSupply, carry_ids, match_communities

Found = TypeVar("Found", bound=Clustering)

_MANY_NODES = 100  # Among fewer, a large share is no sign of an accident.
_MOST_VANISHED = 0.5
_MOST_MOVED_BY_STAND_IN = 0.2
_SEED_OF_THE_COMMAND = 0


@checked
def update(
    previous: ClusteringLike,
    new_graph: GraphLike,
    *,
    method: MethodLike | None = None,
    inertia: Fraction = 0.1,
    max_vanished: Fraction | None = None,
    seed: Seed = None,
    threads: Threads = None,
    **parameters: Any,
) -> Any:
    """Carry a clustering or a hierarchy over to a graph that has gained or lost nodes and edges.

    Communities keep their ids, a new one gets an id that none has had, and the result's `changes`
    tells what happened to each. The old graph is not needed. If nothing has changed, no node moves.

    Parameters
    ----------
    previous
        An earlier result, perhaps read from a file. Its method and settings hold, such as `max_size`.
    new_graph
        A file or a table is read with the direction and the weights of the earlier graph.
    method, parameters
        Another method, or other settings.
    inertia
        What a node must gain to leave its community, in edges of its mean weight. More keeps more ids,
        and less follows the objective more closely.
    max_vanished
        The share of the earlier nodes that the new graph may lack, which guards the ids against a file that
        is cut short. By default it is half, and there is no limit for a result of fewer than 100 nodes.

    Notes
    -----
    Leiden, Louvain and the Potts models make one Leiden iteration from the earlier communities. Other
    methods run again, without `inertia`, and their communities are matched to the old ones.

    Examples
    --------
    >>> from coterie import algorithms
    >>> old = algorithms.leiden([("a", "b"), ("b", "c"), ("x", "y")], seed=1)
    >>> new = update(old, [("x", "y"), ("y", "z"), ("p", "q")], seed=1)
    >>> new.communities, new.community_ids.tolist(), new.changes.gone
    ([['x', 'y', 'z'], ['p', 'q']], [1, 2], [0])
    """
    if isinstance(previous, Graph) or isinstance(new_graph, Clustering | Hierarchy):
        raise InputError("update takes the earlier result first and the new graph second.")
    if isinstance(previous, SlicedClustering):
        raise InputError("This result has several slices; run its method again, or use add_clustering.")
    options: dict[str, Any] = {
        "inertia": inertia,
        "seed": resolve_seed(seed),
        "threads": count_workers(threads),
    }
    before = as_clustering(previous)
    if isinstance(previous, Hierarchy):
        if not previous._has_lasting_ids:
            raise InputError(
                "Only a hierarchy from ensemble.hierarchy can be updated. "
                "Update the result that this one belongs to, or one of its levels."
            )
        if method is not None:
            raise InputError("A hierarchy is always found by leiden; leave out the method.")
        settings = _hierarchy_settings(previous, parameters)
        subject = _read_like(before, new_graph, settings["weight"])
        positions = _positions(before.nodes, subject.graph, max_vanished)
        updated: Any = _update_hierarchy(previous, subject, positions, settings, **options)
    else:
        rerun, notes = _method_for(before, method, parameters)
        if rerun.takes_sides:
            subject = Subject.of(new_graph, rerun.weight, [rerun])
        else:
            subject = _read_like(before, new_graph, rerun.weight)
        positions = _positions(before.nodes, subject.graph, max_vanished)
        by_node = _settings_by_node(before, rerun, parameters, subject.graph.nodes)
        updated = _update_clustering(before, rerun, by_node, subject, positions, **options)
        updated.notes += notes
        if method is None and not parameters and method_of(before) is None:
            _refuse_upheaval(updated.changes, n_staying=int((positions >= 0).sum()))
    if is_table(new_graph):
        found = as_clustering(updated)
        found.origin = found.origin.with_reading_options(before.origin.graph_reading)
    return updated


def _read_like(before: Clustering, source: GraphLike, weight: Weight) -> Subject:
    """Convert the new graph. A table seldom states its direction or weights, so it gets the earlier ones."""
    options = before.origin.graph_reading if is_table(source) else {}
    if isinstance(source, str | PathLike):
        options = options_that_apply(options, source)
    earlier_weight = options.pop("weight", OWN_WEIGHTS)
    graph = convert(source, earlier_weight if weight is OWN_WEIGHTS else weight, **options)
    return Subject(graph, shown_graph(source, graph))


def _update_clustering(
    before: Clustering,
    method: Runnable,
    by_node: dict[str, Any],
    subject: Subject,
    positions: Ints,
    *,
    inertia: float,
    seed: int,
    threads: int,
) -> Clustering:
    found = None
    if _reads_only_edges(method) and _is_as_before(
        before, subject.graph, positions, method.name, method.arguments
    ):
        found = _copy_onto_same_graph(before, subject.graph)
        found.method_parameters = record_of(before)
    elif not before.origin.records_call and _has_same_nodes(subject.graph, positions):
        found = _found_again(before, method, subject, positions, seed, threads)
    if found is None:
        method = method.given(by_node)
        found = _run(
            method, _start(before, method, subject.graph, positions, inertia), subject, seed, threads
        )
    found.graph, found.method_name = subject.shown, "update"
    carry_ids(before, found, positions)
    if "community_names" in before.details:
        names = dict(zip(before.community_ids.tolist(), before.community_names, strict=True))
        found.details["community_names"] = [names.get(id, str(id)) for id in found.community_ids.tolist()]
    return found


def _refuse_upheaval(changes: Changes, n_staying: int) -> None:
    """Refuse the work of a stand-in method if it undoes so much that it is likely not the earlier one."""
    n_moved = n_staying - int(changes.shared.sum())
    if n_moved > max(_MANY_NODES, _MOST_MOVED_BY_STAND_IN * n_staying):
        raise InputError(
            f"The earlier method and its settings are not on record, and {STAND_IN} at its defaults would "
            f"change the community of {n_moved:,} of {n_staying:,} nodes. Name the method and its settings, "
            f"even if it is {STAND_IN}; a result that is saved as JSON keeps them."
        )


def _reads_only_edges(method: Runnable) -> bool:
    values_by_node = map(method.arguments.get, method.names_with(Role.NODE_NUMBERS))
    names_attribute = any(isinstance(values, str) for values in values_by_node)
    return method.registered is not None and method.registered.takes == "graph" and not names_attribute


def _has_same_nodes(graph: Graph, positions: Ints) -> bool:
    return positions.size == graph.n_nodes and np.array_equal(np.sort(positions), np.arange(graph.n_nodes))


def _is_as_before(
    before: Clustering, graph: Graph, positions: Ints, method: str, settings: Mapping[str, Any]
) -> bool:
    """Tell whether a result was found in this way on this graph. A search would only drift from it."""
    recorded, asked = record_of(before), ensemble_record(method, settings)
    weight = asked.pop("weight", before.origin.weight_used)
    return (
        all(
            name in recorded and (value is recorded[name] or (np.isscalar(value) and value == recorded[name]))
            for name, value in asked.items()
        )
        and before.origin.graph_checksum is not None
        and _has_same_nodes(graph, positions)
        and before.origin.graph_checksum == _in_order(graph, positions).weighted_by(weight).checksum
    )


def _in_order(graph: Graph, positions: Ints) -> Graph:
    """Return a graph with its nodes in the order of `positions`, as a checksum depends on that order."""
    if (positions[1:] > positions[:-1]).all():
        return graph
    places, records = np.argsort(positions).astype(np.uint32), graph.records
    return replace(
        graph,
        nodes=Nodes(graph.nodes.array[positions]),
        records=replace(records, sources=places[records.sources], targets=places[records.targets]),
        node_attributes={},
    )


def _copy_onto_same_graph(before: Found, graph: Graph) -> Found:
    """Return a copy of a result on the same graph, whose nodes may come in another order."""
    found = before._with_graph(graph)
    found.details.pop("changes", None)
    if before.nodes != graph.nodes:
        found = onto_graph(found, graph)
    found.origin = Origin.of_call(before.method_name, before.method_parameters, graph)
    return found


def _found_again(
    before: Clustering, method: Runnable, subject: Subject, positions: Ints, seed: int, threads: int
) -> Clustering | None:
    """Return a fresh run that gives the earlier partition, if there is one.

    A bare table has no checksum, so this is the only sign that its graph is unchanged.
    """
    if before.shares_nodes or not (method.registered and method.registered.kind == "partition"):
        return None
    for each in dict.fromkeys((seed, _SEED_OF_THE_COMMAND)):
        fresh = _run(method, {}, subject, each, threads)
        n_pairs = find_overlaps(before, fresh, positions).counts.size
        if before.node_coverage == 1 and n_pairs == before.n_communities == fresh.n_communities:
            return fresh
    return None


def _run(method: Runnable, start: dict[str, Any], subject: Subject, seed: int, threads: int) -> Clustering:
    """Run a method from a start, which is left out of the record."""
    started = method.given(start).checked()
    found = started.result(started.prepared(subject, seed, threads)(), subject.graph, seed)
    used = {key: value for key, value in found.method_parameters.items() if key not in start}
    asked = {key: value for key, value in method.arguments.items() if key in start}
    found.method_parameters = ensemble_record(method.name, used | asked)
    return found


def _method_for(
    before: Clustering, method: MethodLike | None, parameters: dict[str, Any]
) -> tuple[Runnable, list[str]]:
    """Return the method with its recorded settings and the caller's, and notes."""
    recorded, notes = method_of(before), []
    if method is None and recorded is None:
        if before.shares_nodes:
            raise InputError(
                "These communities overlap and their method is not on record; name it, or save results as "
                "JSON, which a hierarchy needs."
            )
        notes.append(
            f"The earlier method and its settings, such as a size cap, are not on record, so {STAND_IN} "
            "stood in; JSON keeps them."
        )
    rerun = Runnable.of(method or STAND_IN)
    if recorded is not None and (method is None or rerun.name == recorded.name):
        rerun = without(recorded, "effort", "time_limit").given(rerun.arguments)
    if rerun.registered and rerun.registered.weighted and "weight" not in rerun.arguments:
        rerun = rerun.given({"weight": before.method_parameters.get("weight", OWN_WEIGHTS)})
    return without(rerun.given(parameters), "seed"), notes


def _positions(old: Nodes, graph: Graph, max_vanished: float | None) -> Ints:
    """Find the old nodes among the new, and refuse a graph that would end most ids by accident."""
    if not len(graph.records):
        raise InputError("The new graph has no edges, which would end every community; check its source.")
    if not len(old):
        return np.full(0, -1)
    new = graph.nodes
    # One new name can turn all the integers of a file into text.
    positions = new.find(old) if type(old[0]) is type(new[0]) else match_labels(old, new)
    if positions.max() < 0:
        raise InputError(
            f"The earlier result shares no node with the new graph: it has {old[0]!r} where the graph has "
            f"{new[0]!r}. Check that they belong together."
        )
    if max_vanished is None:
        max_vanished = _MOST_VANISHED if len(old) >= _MANY_NODES else 1.0
    if (n_vanished := int((positions < 0).sum())) / len(old) > max_vanished:
        raise InputError(
            f"The new graph lacks {n_vanished:,} of the {len(old):,} earlier nodes, such as "
            f"{old[int(positions.argmin())]!r}, which is more than {max_vanished:.0%}. "
            "Check that it is complete, or allow this with max_vanished=1."
        )
    return positions


def _settings_by_node(
    before: Clustering, method: Runnable, given: dict[str, Any], nodes: Nodes
) -> dict[str, Any]:
    """Restate for the new nodes the recorded settings that name nodes or follow their order."""
    settings: dict[str, Any] = {}
    recorded = {name: value for name, value in before.method_parameters.items() if name not in given}
    for name in method.names_with(Role.NODE_NUMBERS):
        if isinstance(recorded.get(name), list) and name in method.arguments:
            settings[name] = dict(zip(before.nodes, recorded[name], strict=False))
    for name in (method_of(before) or method).names_with(Role.FIXED_NODES):
        if (fixed := recorded.get(name)) is not None and name not in method.arguments:
            if not isinstance(fixed, Mapping):
                raise InputError(
                    f"The earlier result does not record the groups of its fixed nodes; give {name} again."
                )
            settings[name] = {node: group for node, group in fixed.items() if node in nodes} or None
    return settings


def _start(
    before: Clustering, method: Runnable, graph: Graph, positions: Ints, inertia: float
) -> dict[str, Any]:
    if not (method.registered and method.names_with(Role.START)) or before.shares_nodes:
        return {}
    earlier = Earlier.from_labels(
        graph, _carry_labels_over(before, positions, graph.n_nodes), inertia=inertia
    )
    start: dict[str, Any] = dict.fromkeys(method.names_with(Role.START), earlier)
    return start | ({"n_iterations": 1} if "n_iterations" in method.registered.parameters else {})


def _carry_labels_over(before: Clustering, positions: Ints, n_nodes: int) -> Ints:
    """Return the old label of each new node, or -1."""
    labels = np.full(n_nodes + 1, -1)  # The last is for the nodes that have left.
    labels[positions] = before.labels
    return labels[:-1]


def _hierarchy_settings(previous: Hierarchy, given: dict[str, Any]) -> dict[str, Any]:
    known = {name: parameters_of(hierarchy)[name] for name in ("max_size", "soft", "resolution", "weight")}
    asked = previous.method_parameters | respell("A hierarchy", given, known)
    return {name: each.check(asked.get(name, each.default), "update") for name, each in known.items()}


def _update_hierarchy(
    previous: Hierarchy, subject: Subject, positions: Ints, settings: dict[str, Any], **options: Any
) -> Hierarchy:
    graph, olds = subject.graph, [previous.new_at(level) for level in range(previous.n_levels)]
    if _is_as_before(previous.leaves, graph, positions, "leiden", settings):
        tiers = [_copy_onto_same_graph(old, graph) for old in olds]
        tiers[0].method_parameters = previous.method_parameters | settings
    else:
        earlier = [_carry_labels_over(old, positions, graph.n_nodes) for old in olds]
        tiers = find_tiers(graph, earlier, **settings, **options)
    tiers[0].graph = subject.shown

    supply, changes = IdSupply(previous.leaves, tiers[0], previous.paths.ravel()), []
    for level in range(max(len(olds), len(tiers))):
        old = olds[level] if level < len(olds) else _without_communities(previous.nodes)
        new = tiers[level] if level < len(tiers) else _without_communities(graph.nodes)
        changes.append(match_communities(Flows.between(old, new, positions), supply))
        new.community_ids = changes[-1].ids[: new.n_communities]
    return stacked(
        tiers,
        "update",
        settings["max_size"],
        settings["soft"],
        changes=Changes.of_levels(changes),
        next_id=supply.next_id,
    )


def _without_communities(nodes: Nodes) -> NodeClustering:
    return NodeClustering.from_labels(nodes, np.full(len(nodes), -1))
