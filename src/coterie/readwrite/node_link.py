"""JSON with a list of nodes and a list of links, from networkx, D3, Cytoscape, vis.js or graphology."""

from typing import Any

from coterie.core.graph import Graph
from coterie.core.nodes import Nodes
from coterie.interop.columns import ReadOptions
from coterie.readwrite.elements import Elements
from coterie.readwrite.source import Source
from coterie.readwrite.values import parse_json, tuples_for_lists

_NAMES = ("name", "label")


def read_node_link(file: Source, options: ReadOptions) -> Graph:
    document = parse_json(file)
    lists = document
    for wrapper in ("elements", "graph"):
        if isinstance(lists, dict) and not {"links", "edges"} & lists.keys():
            lists = lists.get(wrapper, lists)
    key = next((key for key in ("links", "edges") if isinstance(lists, dict) and key in lists), None)
    if key is None:
        raise file.error("this JSON has no list 'links' or 'edges'; export the graph in node-link form.")
    nodes, links = _items(lists.get("nodes", []), "nodes", file), _items(lists[key], key, file)
    elements = Elements(
        file, lambda mark: f"{file.name}, {f'{key}[{mark}]' if mark >= 0 else f'nodes[{~mark}]'}"
    )
    source, target = ("from", "to") if links and "source" not in links[0] else ("source", "target")
    for row, link in enumerate(links):
        elements.add_edge(link.pop(source, None), link.pop(target, None), row)
        if link:
            elements.of_edges.update(row, link)
    elements.sources, elements.targets = (
        _labels(elements.sources, elements),
        _labels(elements.targets, elements),
    )

    ends = {*elements.sources, *elements.targets} - {None}
    id_key = _id_key(nodes, ends)
    ids = (
        _labels([node.pop(id_key, None) for node in nodes], elements, of_nodes=True)
        if id_key
        else range(len(nodes))
    )
    for row, node in enumerate(ids if "nodes" in lists else Nodes.sorted_from(ends)):
        elements.add_node(node, ~row)
    if not ends <= elements.position_of.keys():  # Such as "1" for the node 1.
        node_of = {str(node): node for node in elements.position_of}
        respelled = {end: node_of.get(str(end), end) for end in ends - elements.position_of.keys()}
        for listed in (elements.sources, elements.targets):
            listed[:] = map(respelled.get, listed, listed)
    for row, attributes in enumerate(nodes):
        elements.of_nodes.update(row, attributes)
    return elements.graph(
        options,
        _is_directed(document, lists, options),
        named_by=() if id_key else ("id", *_NAMES),
        multigraph=document.get("multigraph") is True,
        labels_of=Nodes,
    )


def _items(listed: Any, key: str, file: Source) -> list[dict[str, Any]]:
    """Return a flat dictionary for each node or link."""
    if isinstance(listed, dict) and key == "nodes":  # The JSON Graph Format lists nodes by their ids.
        listed = [item | {"id": node} if isinstance(item, dict) else item for node, item in listed.items()]
    if not isinstance(listed, list):
        raise file.error(f"{key!r} must be a list; export the graph in node-link form.")
    for row, item in enumerate(listed):
        if isinstance(item, dict):
            for wrapper in ("data", "attributes"):
                if isinstance(item.get(wrapper), dict):
                    item = listed[row] = item.pop(wrapper) | item
        elif key == "nodes":
            listed[row] = {"id": item}
        elif isinstance(item, list) and len(item) in (2, 3):
            listed[row] = dict(zip(("source", "target", "weight"), item, strict=False))
        else:
            raise file.error(f"{key}[{row}] must have a source and a target; correct it.")
    return listed


def _labels(ids: list[Any], elements: Elements, *, of_nodes: bool = False) -> list[Any]:
    """Make ids hashable: a list is a tuple, and D3 puts the whole node where its id was."""
    if not {list, dict} & set(map(type, ids)):
        return ids
    labels = [
        tuples_for_lists(each.get("id", each.get("index")) if isinstance(each, dict) else each)
        for each in ids
    ]
    for row, label in enumerate(labels):
        try:
            hash(label)
        except TypeError:
            raise elements.error(
                "an id must be text, a number or a list of them.", ~row if of_nodes else row
            ) from None
    return labels


def _id_key(nodes: list[dict[str, Any]], ends: set[Any]) -> str | None:
    """Return the key that links refer to, or None if they refer to positions in the list of nodes."""
    present = [key for key in ("id", "key", *_NAMES) if nodes and key in nodes[0]]
    are_positions = ends <= set(range(len(nodes)))
    for key in present:
        values = {value for node in nodes if isinstance(value := node.get(key), str | int | float)}
        if (ends <= values or set(map(str, ends)) <= set(map(str, values))) and not (
            are_positions and key in _NAMES
        ):
            return key
    # Numbers that are partly ids are ids with a fault, not positions.
    has_integer_ids = "id" in present and str(nodes[0]["id"]).isdecimal()
    are_positions = are_positions or set(map(str, ends)) <= set(map(str, range(len(nodes))))
    return None if not present or (are_positions and not has_integer_ids) else present[0]


def _is_directed(document: dict[str, Any], lists: dict[str, Any], options: ReadOptions) -> bool:
    stated = lists.get("directed", document.get("directed"))
    if stated is None and isinstance(document.get("options"), dict):
        stated = {"directed": True, "undirected": False}.get(str(document["options"].get("type")))
    return bool(options.directed) if stated is None else stated in (True, "true")
