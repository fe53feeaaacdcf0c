"""Running the method behind a result again, on other edges between the same nodes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from coterie.core.arrays import Floats, Ids
from coterie.core.errors import InputError
from coterie.execution.methods import Runnable, Subject
from coterie.graphs.graph import OWN_WEIGHTS, Graph
from coterie.graphs.records import Records
from coterie.kernels.structure.components import components
from coterie.registry.inputs import READERS
from coterie.registry.methods import find_method, method_names
from coterie.registry.roles import Role
from coterie.results.clustering import Clustering

STAND_IN = "leiden"  # For a method that is not on record.
_VARIANT = "method_variant"


def ensemble_record(name: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return what an ensemble records of the method that it ran: its name as `method`, and its settings.

    A method's own parameter `method` is recorded as `method_variant`.
    """
    return {"method": name} | {
        _VARIANT if key == "method" else key: value for key, value in parameters.items()
    }


def record_of(found: Clustering) -> dict[str, Any]:
    """Return the method and the settings of any result in the form that an ensemble records."""
    if found.method_name in method_names():
        return ensemble_record(found.method_name, found.method_parameters)
    return {"method": found.method_name} | found.method_parameters


def method_of(found: Clustering) -> Runnable | None:
    """Return the registered method behind a result, with its settings. An ensemble records it as `method`."""
    recorded = record_of(found)
    if (name := recorded.pop("method")) not in method_names():
        return None
    if _VARIANT in recorded:
        recorded["method"] = recorded.pop(_VARIANT)
    method = find_method(name)
    settings = {key: value for key, value in recorded.items() if key in method.parameters}
    of_one_run = ("seed", "weight", *method.names_with(Role.START, Role.FIXED_NODES))
    return without(Runnable(name, method, settings), *of_one_run)


def without(method: Runnable, *names: str) -> Runnable:
    return replace(
        method, arguments={key: value for key, value in method.arguments.items() if key not in names}
    )


def as_seen_by(method: Runnable, graph: Graph, *, keeps_sides: bool = False) -> Graph:
    """Return a graph without the weights or the direction that a registered method ignores.

    `keeps_sides` promises that the caller's other edges will join the two sides as these do.
    """
    if declared := method.registered:
        if (takes := declared.takes) in READERS and not (keeps_sides and takes == "sides"):
            raise InputError(
                f"{method.name} needs {takes}, which a graph of other edges would lose; "
                "name a method for plain graphs, such as leiden."
            )
        graph = graph if declared.weighted else graph.unweighted()
        graph = graph if declared.directed else graph.undirected()
    return graph


def with_edges(
    subject: Subject, method: Runnable, sources: Ids, targets: Ids, weights: Floats | None
) -> Subject:
    """Return other edges between the same nodes, in the kind of graph that `method` is used to."""
    graph = replace(
        subject.graph,
        records=Records(sources, targets, {} if weights is None else {OWN_WEIGHTS: weights}),
        weight_column=None if weights is None else OWN_WEIGHTS,
        multigraph=False,
    )
    if method.registered or isinstance(subject.shown, Graph):
        return Subject(graph, graph)
    return Subject(graph, graph.to_igraph() if hasattr(subject.shown, "vs") else graph.to_networkx())


def allowing_for_components(method: Runnable, original: Graph, altered: Graph) -> Runnable:
    """Raise an exact number of communities by one for each component that other edges have cut off."""
    count = method.arguments.get("n_communities")
    if count is None:
        return method
    before, after = (np.unique(components(graph.csr)).size for graph in (original, altered))
    return method.given({"n_communities": min(count + max(after - before, 0), altered.n_nodes)})
