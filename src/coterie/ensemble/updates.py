"""`update`: communities of a graph that has changed, with the ids that they had."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from coterie.algorithms.multilevel.resuming import Earlier
from coterie.core.arrays import Ints
from coterie.core.clustering import Clustering, NodeClustering
from coterie.core.coerce import ClusteringLike, as_clustering
from coterie.core.convert import GraphLike, convert, shown_graph
from coterie.core.errors import InputError
from coterie.core.graph import OWN_WEIGHTS, Graph
from coterie.core.hierarchy import Hierarchy
from coterie.core.lineage import Changes, IdSupply, carry_ids, match_communities
from coterie.core.nodes import Nodes
from coterie.core.parameters import Fraction, Seed, Threads, checked, parameters_of, respell
from coterie.core.seeds import resolve_seed
from coterie.core.sliced_clustering import SlicedClustering
from coterie.ensemble.nested import find_tiers, hierarchy, stacked
from coterie.execution.methods import MethodLike, Runnable, Subject
from coterie.execution.reruns import STAND_IN, method_of, without
from coterie.execution.running import count_workers
from coterie.interop.sides import read_sides
from coterie.readwrite.matching import match_labels


@checked
def update(
    previous: ClusteringLike,
    new_graph: GraphLike,
    *,
    method: MethodLike | None = None,
    inertia: Fraction = 0.1,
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
    method, parameters
        Another method, or other settings.
    inertia
        What a node must gain to leave its community, in edges of its mean weight. More keeps more ids,
        and less follows the objective more closely.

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
    if isinstance(previous, Hierarchy):
        if method is not None:
            raise InputError("A hierarchy is always found by leiden; leave out the method.")
        return _update_hierarchy(previous, new_graph, parameters, inertia=inertia, seed=seed, threads=threads)

    if isinstance(previous, SlicedClustering):
        raise InputError("This result has several slices; run its method again, or use add_clustering.")
    before = as_clustering(previous)
    rerun, notes = _method_for(before, method, parameters)
    graph = convert(new_graph, rerun.weight)
    if rerun.registered and rerun.registered.takes == "sides":
        graph = read_sides(new_graph, rerun.weight, {})
    positions = _positions(before.nodes, graph.nodes)
    by_node = _settings_by_node(before, rerun, parameters, graph.nodes)
    subject = Subject(graph, shown_graph(new_graph, graph))
    if _reads_only_edges(rerun) and _is_as_before(before, graph, rerun.name, rerun.arguments):
        found = before._lend_origin(copy.copy(before))
        found.snapshot, found.details = graph, dict(before.details)
        found.method_parameters = {"method": rerun.name} | before.method_parameters
    else:
        rerun = rerun.given(by_node)
        start = _start(before, rerun, graph, positions, inertia)
        found = _run(rerun, start, subject, resolve_seed(seed), count_workers(threads))
    found.graph, found.method_name = subject.shown, "update"
    found.notes += notes
    carry_ids(before, found, positions)
    return found


def _reads_only_edges(method: Runnable) -> bool:
    names_attribute = isinstance(method.arguments.get("node_sizes"), str)
    return method.registered is not None and method.registered.takes == "graph" and not names_attribute


def _is_as_before(before: Clustering, graph: Graph, method: str, settings: Mapping[str, Any]) -> bool:
    """Tell whether a result was found in this way on this graph. A search would only drift from it."""
    recorded = {"method": before.method_name} | before.method_parameters
    asked = {"method": method, **settings}
    weight = asked.pop("weight", before.weight_used)
    return (
        all(
            name in recorded and (value is recorded[name] or (np.isscalar(value) and value == recorded[name]))
            for name, value in asked.items()
        )
        and before.nodes == graph.nodes
        and before.graph_checksum is not None
        and before.graph_checksum == graph.weighted_by(weight).checksum
    )


def _run(method: Runnable, start: dict[str, Any], subject: Subject, seed: int, threads: int) -> Clustering:
    """Run a method from a start, which is left out of the record."""
    started = method.given(start).checked()
    found = started.result(started.prepared(subject, seed, threads)(), subject.graph, seed)
    used = {key: value for key, value in found.method_parameters.items() if key not in start}
    asked = {key: value for key, value in method.arguments.items() if key in start}
    found.method_parameters = {"method": method.name, **used, **asked}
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


def _positions(old: Nodes, new: Nodes) -> Ints:
    """Find the old nodes among the new. One new name can turn all the integers of a file into text."""
    if not (len(old) and len(new)):
        return np.full(len(old), -1)
    positions = new.find(old) if type(old[0]) is type(new[0]) else match_labels(old, new)
    if positions.max() < 0:
        raise InputError(
            f"The earlier result shares no node with the new graph: it has {old[0]!r} where the graph has "
            f"{new[0]!r}. Check that they belong together."
        )
    return positions


def _settings_by_node(
    before: Clustering, method: Runnable, given: dict[str, Any], nodes: Nodes
) -> dict[str, Any]:
    """Restate for the new nodes the recorded settings that name nodes or follow their order."""
    settings: dict[str, Any] = {}
    sizes, fixed = (
        None if name in given else before.method_parameters.get(name) for name in ("node_sizes", "fixed")
    )
    if isinstance(sizes, list) and "node_sizes" in method.arguments:
        settings["node_sizes"] = dict(zip(before.nodes, sizes, strict=False))
    if fixed is not None and "fixed" not in method.arguments:
        if not isinstance(fixed, Mapping):
            raise InputError(
                "The earlier result had fixed nodes, but does not record their groups; give fixed again."
            )
        settings["fixed"] = {node: group for node, group in fixed.items() if node in nodes} or None
    return settings


def _start(
    before: Clustering, method: Runnable, graph: Graph, positions: Ints, inertia: float
) -> dict[str, Any]:
    taken = method.registered.parameters if method.registered else {}
    if "initial_membership" not in taken or before.shares_nodes:
        return {}
    earlier = Earlier.from_labels(graph, _moved(before, positions, graph.n_nodes), inertia=inertia)
    return {"initial_membership": earlier} | ({"n_iterations": 1} if "n_iterations" in taken else {})


def _moved(before: Clustering, positions: Ints, n_nodes: int) -> Ints:
    """Return the old label of each new node, or -1."""
    labels = np.full(n_nodes + 1, -1)  # The last is for the nodes that have left.
    labels[positions] = before.labels
    return labels[:-1]


def _update_hierarchy(
    previous: Hierarchy, source: GraphLike, given: dict[str, Any], **options: Any
) -> Hierarchy:
    known = {name: parameters_of(hierarchy)[name] for name in ("max_size", "resolution", "weight")}
    asked = previous.method_parameters | respell("A hierarchy", given, known)
    settings = {name: each.check(asked.get(name, each.default), "update") for name, each in known.items()}
    graph = convert(source, settings["weight"])
    positions = _positions(previous.nodes, graph.nodes)
    olds = [previous.new_at(level) for level in range(previous.n_levels)]
    if _is_as_before(previous.leaves, graph, "leiden", settings):
        tiers = list(map(copy.copy, olds))
        tiers[0].snapshot, tiers[0].method_parameters = graph, previous.method_parameters | settings
    else:
        earlier = [_moved(old, positions, graph.n_nodes) for old in olds]
        tiers = find_tiers(graph, earlier, **settings, **options)
    tiers[0].graph = shown_graph(source, graph)

    supply, changes = IdSupply(previous.leaves, tiers[0], previous.paths.ravel()), []
    for level in range(max(len(olds), len(tiers))):
        old = olds[level] if level < len(olds) else _without_communities(previous.nodes)
        new = tiers[level] if level < len(tiers) else _without_communities(graph.nodes)
        changes.append(match_communities(old, new, positions, supply))
        new.community_ids = changes[-1].ids[: new.n_communities]
    return stacked(
        tiers, "update", settings["max_size"], changes=Changes.of_levels(changes), next_id=supply.next_id
    )


def _without_communities(nodes: Nodes) -> NodeClustering:
    return NodeClustering.from_labels(nodes, np.full(len(nodes), -1))
