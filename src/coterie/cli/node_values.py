"""Parameters that name nodes, which come from the command line or from a file."""

import csv
import os
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import coterie
from coterie.core.errors import InputError
from coterie.registry.roles import Role

if TYPE_CHECKING:
    from coterie.graphs.graph import Graph
    from coterie.registry.entries import Method
    from coterie.tables.table import Table


class NodeParameter(NamedTuple):
    read: Callable[[str, "Graph"], Any]
    metavar: str
    help: str


def _labels_by_text(graph: "Graph") -> dict[str, Any]:
    return dict(zip(map(str, graph.nodes), graph.nodes, strict=True))


def _label(name: str, labels: dict[str, Any], remedy: str = "") -> Any:
    if name not in labels:
        example = f"its nodes look like {next(iter(labels))!r}" if labels else "it has no nodes"
        raise InputError(f"Node {name!r} is not in the graph{remedy}; {example}.")
    return labels[name]


def _nodes(text: str, graph: "Graph") -> list[Any]:
    from coterie.readwrite.source import open_source

    labels = _labels_by_text(graph)
    from_file = text not in labels and os.path.exists(text)
    lines = [line.strip() for line in open_source(text).text().splitlines()] if from_file else [text]
    if from_file and lines and lines[0].lower() == "node" and lines[0] not in labels:
        del lines[0]
    rows = ([line] if line in labels else next(csv.reader([line], skipinitialspace=True)) for line in lines)
    remedy = "" if from_file else ", nor is it a file"
    return [_label(name, labels, remedy) for row in rows for name in row if name]


def _one_node(text: str, graph: "Graph") -> Any:
    found = _nodes(text, graph)
    return found[0] if len(found) == 1 else found


def _membership(path: str, graph: "Graph") -> Any:
    # A start from an earlier graph may hold nodes that have since gone.
    found = coterie.as_clustering(coterie.readwrite.read_clustering(path, graph, drop_unknown=True))
    if not found.node_coverage:
        raise InputError(f"{path} names no node of the graph; check that it belongs to this graph.")
    return found


def _read_fixed_nodes(text: str, graph: "Graph") -> Any:
    if text not in _labels_by_text(graph) and os.path.exists(text):
        return coterie.readwrite.read_clustering(text, graph)
    return _nodes(text, graph)


def _table(path: str) -> "Table":
    from coterie.readwrite.source import open_source
    from coterie.readwrite.table_input import read_table
    from coterie.tables.columns import ReadOptions

    return read_table(open_source(path), ReadOptions())


def _names_in(table: "Table", column: str) -> list[str]:
    """Return a column of nodes as text, and refuse a node that comes twice."""
    names = list(map(str, table.frame[column]))
    for name, count in Counter(names).items():
        if count > 1:
            raise table.error(f"node {name!r} has several rows; give each node one.")
    return names


def _numbers_by_node(text: str, graph: "Graph") -> list[Any]:
    if text in graph.node_attributes:
        return graph.node_attributes[text].tolist()
    table = _table(text)
    if table.frame.width != 2:
        raise table.error("give one row per node, with its name and a number.")
    names, cells = table.frame
    values = dict(zip(_names_in(table, names.name), table.numbers(cells, None, "value"), strict=True))
    for name in map(str, graph.nodes):
        if values.get(name) is None:
            raise table.error(f"node {name!r} has no number; give one for each node.")
    return [values[str(label)] for label in graph.nodes]


def _categories(text: str, graph: "Graph") -> Any:
    from coterie.tables.categories import own_categories

    if text in own_categories(graph) or not os.path.exists(text):
        return [text] if text in own_categories(graph) else [name.strip() for name in text.split(",")]
    table, labels = _table(text), _labels_by_text(graph)
    first = "node" if "node" in table.frame.columns else table.frame.columns[0]
    rows = zip(_names_in(table, first), table.frame.drop(first).iter_rows(named=True), strict=False)
    return {labels[name]: row for name, row in rows if name in labels}


_NODES = NodeParameter(_nodes, "NODES", "Here, labels with commas between them, or a file with one per line.")
_BY_ROLE = {
    Role.SEED_NODES: _NODES,
    Role.SEED_NODE: _NODES._replace(read=_one_node),
    Role.START: NodeParameter(_membership, "FILE", "Here, a file of communities, such as an earlier output."),
    Role.FIXED_NODES: NodeParameter(
        _read_fixed_nodes, "FILE", "Here, a file of communities, or labels with commas between them."
    ),
    Role.NODE_ATTRIBUTES: NodeParameter(
        _categories, "FILE", "Here, attributes with commas between them, or a file with one row per node."
    ),
    Role.NODE_NUMBERS: NodeParameter(
        _numbers_by_node, "FILE", "Here, a node attribute, or a file of nodes and numbers."
    ),
}


def node_parameters(method: "Method") -> dict[str, NodeParameter]:
    """Return how to read each of a method's parameters that names nodes."""
    return {name: form for role, form in _BY_ROLE.items() for name in method.names_with(role)}
