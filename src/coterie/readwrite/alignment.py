"""Putting a clustering that was read onto the graph that it belongs to."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from coterie.core.arrays import Ints, frozen
from coterie.core.errors import InputError, counted
from coterie.graphs.convert import GraphLike, convert
from coterie.graphs.graph import Graph
from coterie.graphs.nodes import Nodes
from coterie.readwrite.values import label_text
from coterie.results.bipartite import graph_for
from coterie.results.clustering import Clustering, NodeClustering
from coterie.results.coerce import as_clustering
from coterie.results.edge import EdgeClustering, refuse_absent_edges
from coterie.results.hierarchy import Hierarchy
from coterie.results.memberships import order_by_size
from coterie.runtime.forks import unforked


def match_labels(labels: Nodes, nodes: Nodes) -> Ints:
    """Return the position of each label among the nodes, or -1. `8` finds `"8"` if no node equals it."""
    positions = nodes.find(labels)
    unmatched = np.flatnonzero(positions < 0)
    if unmatched.size:
        free = np.setdiff1d(np.arange(len(nodes)), positions)
        position_of = dict(zip(_spell_labels(nodes.take(free)), free.tolist(), strict=True))
        positions[unmatched] = [
            position_of.pop(spelling, -1) for spelling in _spell_labels(labels.take(unmatched))
        ]
    return positions


@unforked
def _spell_labels(labels: list[Any]) -> list[str]:
    import polars as pl

    from coterie.tables.spelling import without_float_spelling, without_unseen

    texts = pl.Series(list(map(label_text, labels)), dtype=pl.String)
    return without_float_spelling(without_unseen(texts)).to_list()


def pairs_as_edges(communities: list[list[Any]], graph: Graph | None, *, by_default: bool) -> Clustering:
    """Build a clustering from a file in which a pair may be an edge or a node's label."""
    members = chain.from_iterable(communities)
    first = next(chain.from_iterable(communities), None)
    are_pairs = first is not None and all(isinstance(each, tuple) and len(each) == 2 for each in members)
    if are_pairs and (by_default if graph is None else first[0] in graph.nodes):  # type: ignore[index]
        return EdgeClustering(communities, None)
    return as_clustering(communities)


def onto_graph(
    found: Any, graph: GraphLike, drop_unknown: bool = False, *, converted: Graph | None = None
) -> Any:
    """Return a copy of a result that has this graph, with the graph's own labels and its order of nodes.

    A caller that has `converted` the graph passes that too, as a stream or an iterator can be read only once.
    """
    if graph is None:
        return found
    converted = convert(graph) if converted is None else converted
    if isinstance(found, Hierarchy):
        return _move_hierarchy(
            found, partial(onto_graph, graph=graph, drop_unknown=drop_unknown, converted=converted)
        )
    snapshot = graph_for(found, converted)
    positions = match_labels(found.nodes, snapshot.nodes)
    if not (np.array_equal(positions, np.arange(snapshot.n_nodes)) and found.nodes == snapshot.nodes):
        found = _move_clustering(found, positions, snapshot, drop_unknown)
    if isinstance(found, EdgeClustering):
        refuse_absent_edges(snapshot, found.sources, found.targets)
    found = found._with_graph(snapshot, graph)
    found.nodes = snapshot.nodes
    return found


def _move_hierarchy(tree: Hierarchy, move: Callable[[Clustering], Any]) -> Hierarchy | NodeClustering:
    leaves = move(tree.leaves)
    if not tree._has_lasting_ids:
        return Hierarchy([*map(move, tree.levels[:-1]), leaves])
    if len(tree.nodes) == leaves.sizes.sum() == len(leaves.nodes):
        return Hierarchy._from_paths(leaves, tree.paths)
    leaves.notes.append("Only the hierarchy's leaves were kept, as the graph's nodes are not those saved.")
    return leaves


def _move_clustering(found: Clustering, positions: Ints, graph: Graph, drop_unknown: bool) -> Clustering:
    """Rebuild a result on other nodes. `positions` has the new position of each old node, or -1."""
    notes = found.notes + _check_unknown_nodes(found, positions, graph, drop_unknown)
    moved, groups = found._move_to(graph, positions)
    order = order_by_size(groups)
    moved.community_ids, moved.overlap, moved.notes = frozen(found.community_ids[order]), found.overlap, notes
    # A checksum depends on the order of the nodes, so the old one no longer says anything.
    moved.origin = replace(found.origin, is_restored=True, restored_checksum=None, reading_options=None)
    is_same_order = np.array_equal(positions, np.arange(graph.n_nodes))
    for name, value in found.details.items():
        if name == "community_names":
            moved.details[name] = [value[community] for community in order]
        elif is_same_order or np.isscalar(value):
            moved.details[name] = value
        else:
            notes.append(f"The detail {name!r} was left out, as the graph's nodes are not those saved.")
    has_same_nodes = positions.size == graph.n_nodes and positions.min(initial=0) >= 0
    if has_same_nodes and (parts := found.parts_by_level) is not None:
        moved.parts_by_level = (*(lowest[np.argsort(positions)] for lowest in parts[:1]), *parts[1:])
    return moved


def _check_unknown_nodes(found: Clustering, positions: Ints, graph: Graph, drop_unknown: bool) -> list[str]:
    """Refuse members that the graph lacks, or return a note on them if they may be dropped."""
    placed = np.union1d(found.groups.members, found.allocation[0].members)
    unknown = placed[positions[placed] < 0]
    if not unknown.size:
        return []
    lacking = f"{counted(unknown.size, 'node')} of the clustering, such as {found.nodes[unknown[0]]!r}"
    if not drop_unknown or unknown.size == placed.size:
        hint = f"its nodes look like {graph.nodes[0]!r}" if graph.n_nodes else "it has no nodes"
        remedy = ", or leave them out with drop_unknown=True" if unknown.size < placed.size else ""
        raise InputError(f"The graph lacks {lacking}; {hint}. Pass the graph that they are in{remedy}.")
    return [f"The graph lacks {lacking}; they were left out."]
