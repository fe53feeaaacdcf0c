"""What `assess` works with: the graph as the method saw it, the method, the score and the null model."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from coterie.build.incidence import PROJECTION_NOTE, recipe_of
from coterie.core.arrays import Array, Flags
from coterie.core.errors import InputError
from coterie.ensemble.assessment.random_tables import RandomTables
from coterie.ensemble.assessment.rewiring import Rewiring
from coterie.ensemble.assessment.trials import Modularity
from coterie.ensemble.nested import hierarchy
from coterie.evaluation.statistics import refuse_empty
from coterie.execution.methods import MethodLike, Runnable, Subject
from coterie.execution.reruns import STAND_IN, as_seen_by, method_of, without
from coterie.graphs.convert import GraphLike, convert, shown_graph
from coterie.graphs.csr import Csr
from coterie.graphs.graph import OWN_WEIGHTS, Graph
from coterie.graphs.groups import Groups
from coterie.interop.sides import as_bipartite
from coterie.kernels.structure.components import components
from coterie.readwrite.alignment import onto_graph
from coterie.registry.inputs import SIDE
from coterie.registry.roles import Role
from coterie.results.bipartite import BiNodeClustering, graph_for
from coterie.results.clustering import Clustering
from coterie.results.coerce import ClusteringLike, as_clustering
from coterie.results.overlaps import count_overlaps

_MODULARITY_METHODS = ("leiden", "louvain", "rb_pots", "bipartite_leiden")
_TWO_SIDED_STAND_IN = "bipartite_leiden"


def prepare_inputs(
    source: GraphLike, clustering: ClusteringLike, method: MethodLike | None
) -> tuple[Subject, Clustering, Runnable, list[str]]:
    """Return the graph as the method sees it, the clustering on it, the method, and notes."""
    recorded = getattr(clustering, "method_parameters", None) or {}
    rerun = None if method is None else Runnable.of(method)
    weight = (recorded | dict(rerun.arguments if rerun else {})).get("weight", OWN_WEIGHTS)
    own_method = method_of(clustering) if isinstance(clustering, Clustering) else None
    if _takes_sides(rerun) or _takes_sides(own_method):
        graph = as_bipartite(source, weight=weight)
    else:
        graph = convert(source, weight).weighted_by(weight)
    found = as_clustering(clustering, graph)
    refuse_empty(found)
    found = onto_graph(found, graph)
    graph = _with_sides_of(found, graph_for(found, graph))
    notes = []
    shown = shown_graph(source, graph)
    if rerun is None and "n_levels" in found.details and "max_size" in recorded:
        rerun, shown = _hierarchy_behind(found), None
    if (rerun := rerun or method_of(found)) is None:
        is_two_sided = isinstance(found, BiNodeClustering) and _sides(graph) is not None
        rerun = Runnable.of(_TWO_SIDED_STAND_IN if is_two_sided else STAND_IN)
        notes.append(
            f"The method behind these communities is not on record, so {rerun.name} stood in for it."
        )
    starts = rerun.names_with(Role.START, Role.FIXED_NODES)
    if method is None and any(recorded.get(name) is not None for name in starts):
        notes.append("The new runs had no starting communities and no fixed nodes.")
    rerun = without(rerun, "seed", "weight").checked()
    graph = as_seen_by(rerun, graph, keeps_sides=True)
    if graph.negative_edge:
        raise InputError(
            f"{graph.negative_edge} has a negative weight, and assess compares modularities, which need "
            "positive ones; leave such edges out, or ignore weights with weight=None."
        )
    if not graph.n_edges:
        raise InputError("A graph without edges has no structure to assess.")
    return (
        Subject(graph, graph if shown is None else shown),
        onto_graph(found, graph),
        rerun,
        notes,
    )


def modularity_for(method: Runnable, graph: Graph) -> Modularity:
    """Return the modularity that a method raises, or else the one at resolution 1."""
    raises_modularity = method.built_in and method.name in _MODULARITY_METHODS
    resolution = method.arguments.get("resolution", 1.0) if raises_modularity else 1.0
    return Modularity(resolution, _sides(graph) if _takes_sides(method) else None)


def null_model_for(graph: Graph, found: Clustering) -> Rewiring | RandomTables:
    """Return the source of random graphs and perturbed copies."""
    if recipe := recipe_of(graph):
        return RandomTables(recipe, _in_whole_components(recipe.incidence, found), weighted=graph.weighted)
    if PROJECTION_NOTE in graph.source_notes:
        raise InputError(
            "This projection no longer has its table, without which even random data would look significant; "
            "assess the graph as build.projection returns it."
        )
    return Rewiring(graph, sides=_sides(graph), pooled=_in_whole_components(graph.csr, found))


def _hierarchy_behind(leaves: Clustering) -> Runnable:
    """Leaves have a low modularity by design, so they are compared with other leaves."""
    recorded = leaves.method_parameters
    settings = {name: value for name, value in recorded.items() if name in ("max_size", "soft", "resolution")}
    return Runnable("hierarchy", hierarchy, settings)


def _takes_sides(method: Runnable | None) -> bool:
    return method is not None and method.takes_sides


def _with_sides_of(found: Clustering, graph: Graph) -> Graph:
    """Give a graph the sides that only a two-sided clustering of it knows."""
    if not isinstance(found, BiNodeClustering) or SIDE in graph.node_attributes:
        return graph
    return replace(graph, node_attributes={**graph.node_attributes, SIDE: found.sides})


def _sides(graph: Graph) -> Array | None:
    """Return each node's side, if the graph has such an attribute and all edges join its two sides."""
    if SIDE in graph.node_attributes:
        with suppress(InputError):
            return as_bipartite(graph).node_attributes[SIDE]
    return None


def _in_whole_components(rows: Csr, found: Clustering) -> Flags:
    """Mark the nodes of each component that lies whole in a community.

    That such components are apart is the very thing to test, so the random graphs must not keep it.
    In the table of a projection, the items follow the nodes, and are marked with their components.
    """
    component_of, n_nodes = components(rows), len(found.nodes)
    by_node = Groups.from_sizes(np.ones(n_nodes, np.int64), component_of[:n_nodes])
    _, touched, n_shared = count_overlaps(found.groups, by_node, rows.n_nodes)
    return np.isin(component_of, touched[n_shared == np.bincount(component_of[:n_nodes])[touched]])
