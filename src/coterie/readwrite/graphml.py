"""GraphML. Nested graphs are flattened, as their edges may join any nodes."""

import numpy as np
import polars as pl

from coterie.core.arrays import Flags, Ints
from coterie.core.graph import Graph
from coterie.interop.columns import ReadOptions
from coterie.readwrite.elements import Attributes
from coterie.readwrite.source import Source
from coterie.readwrite.xml_input import XmlTree, typed_values

_DEFAULTS = {"directed": True, "undirected": False}
_FLAGS = {"true": True, "false": False, "1": True, "0": False}
_SERIAL_ID = r"^n[0-9]+(?:::n[0-9]+)*$"


def read_graphml(file: Source, options: ReadOptions) -> Graph:
    notes: list[str] = []
    tree = XmlTree.read(file, "graphml", notes)
    for hyperedge in tree.elements("hyperedge")[:1]:
        raise tree.error(
            "hyperedges cannot be read; replace each by a node that is joined to its ends.", hyperedge
        )
    nodes, edges = tree.elements("node"), tree.elements("edge")
    of_nodes, of_edges = _attributes(tree, nodes, "node"), _attributes(tree, edges, "edge")
    _add_editor_labels(tree, nodes, of_nodes)
    elements = tree.graph_elements(nodes, edges, of_nodes, of_edges, notes)
    # igraph and yEd make up such ids, and keep the user's own names in an attribute.
    named_by = ("name", "label") if pl.Series(elements.ids).str.contains(_SERIAL_ID).all() else ()
    return elements.graph(options, _directions(tree, edges, bool(options.directed)), named_by=named_by)


def _directions(tree: XmlTree, edges: Ints, unless_stated: bool) -> bool | Flags:
    graphs = tree.elements("graph")
    outer = tree.rows_of(graphs, tree.nearest(graphs, graphs))
    defaults = np.full(graphs.size + 1, unless_stated)
    # Each round hands the defaults one level down. The last entry is for what lies in no graph.
    while True:
        handed = tree.directions(graphs, "edgedefault", _DEFAULTS, defaults[outer] | unless_stated)
        if np.array_equal(handed, defaults[:-1]):
            break
        defaults[:-1] = handed
    if not edges.size:
        return bool(defaults[0])
    around = tree.rows_of(graphs, tree.nearest(edges, graphs)) if graphs.size > 1 else 0
    return tree.directions(edges, "directed", _FLAGS, defaults[around])


def _attributes(tree: XmlTree, owners: Ints, domain: str) -> Attributes:
    attributes, keys = Attributes(tree.file, owners.size), tree.elements("key")
    keys = keys[tree.attribute(keys, "for").fill_null("all").is_in([domain, "all"]).to_numpy()]
    attributes.check_room(keys.size, are_filled=False)
    ids = tree.attribute(keys, "id").fill_null("")
    names, kinds = tree.attribute(keys, "attr.name").fill_null(ids), tree.attribute(keys, "attr.type")
    declared = dict(zip(ids, zip(names, kinds.fill_null("").str.to_lowercase(), strict=True), strict=True))
    defaults = tree.contents(tree.child(keys, tree.prefixed("default")))
    for key in (defaults.str.strip_chars() != "").arg_true():
        name, kind = declared[ids[key]]
        attributes.defaults[name] = typed_values(defaults[key : key + 1], kind).item()

    data = tree.elements("data")
    rows = tree.rows_of(owners, tree.items.parents[data])
    data, rows = data[rows >= 0], rows[rows >= 0]
    for key, entries in attributes.by_key(tree.attribute(data, "key").fill_null("")):
        name, kind = declared.get(key, (key, ""))
        if not kind:  # It may hold a drawing, or nothing.
            entries = entries[tree.texts(data[entries]).str.contains(r"^\s*(?:[^<\s]|<!\[)").to_numpy()]
        if entries.size:
            attributes.put(name, rows[entries], typed_values(tree.contents(data[entries]), kind))
    return attributes


def _add_editor_labels(tree: XmlTree, nodes: Ints, attributes: Attributes) -> None:
    """Read the names that yEd shows."""
    if (labels := tree.find("y:NodeLabel")).size:
        rows = tree.rows_of(nodes, tree.nearest(labels, nodes))
        texts = tree.contents(labels).str.strip_chars()
        if (kept := (rows >= 0) & (texts != "").to_numpy()).any():
            attributes.put("label", rows[kept], texts.to_numpy()[kept])
