"""The Graph Modelling Language. networkx's parser refuses repeated edges, which real files have."""

import html
import re
from collections import defaultdict
from functools import cached_property
from typing import Any

import numpy as np

from coterie.core.arrays import Array, Ints, objects
from coterie.core.graph import Graph
from coterie.core.jit import inline, tight_kernel
from coterie.interop.columns import ReadOptions
from coterie.readwrite.elements import (
    FIRST_OF_SEVERAL,
    Attributes,
    Elements,
    number_or_text,
    numbers_or_texts,
)
from coterie.readwrite.source import Source
from coterie.readwrite.tree import (
    FIRST_OWN_FAULT,
    MAX_DEPTH,
    NO_ROOM,
    TOO_DEEP,
    TOO_MANY_NAMES,
    Items,
    Names,
    Tree,
    next_byte,
    number_name,
    put_item,
)

_NO_PAIR, _UNCLOSED = FIRST_OWN_FAULT, FIRST_OWN_FAULT + 1
_FAULTS = {
    _NO_PAIR: "expected a key with its value, not {!r}; check the quotes and brackets, "
    "and that the file is whole.",
    _UNCLOSED: "the file ends inside a list; get a whole copy, or add a bracket.",
}
_ENTITY = re.compile(r"&#?\w{1,32};")
_OPEN, _CLOSE, _QUOTE, _HASH, _SPACE, _LF, _CR = b'[]"# \n\r'
_SIGN, _IN_KEY, _STARTS_KEY = 1, 2, 3
# What each byte may be part of; 0 for spaces, brackets and quotes.
_KINDS = np.array(
    [
        sum(
            bool(re.match(kind, bytes([byte])))
            for kind in (rb'[^\0- \[\]"]', rb"[\w.\x80-\xff-]", rb"[A-Za-z_\x80-\xff]")
        )
        for byte in range(256)
    ],
    np.uint8,
)


def read_gml(file: Source, options: ReadOptions) -> Graph:
    tree = _GmlTree.scanned(file, _scan, _FAULTS)
    graphs = tree.lists("graph", 0)
    if not graphs.size:
        raise tree.error("there is no 'graph [ ... ]' in this file; check its format.", 0)
    stated, multigraph = (tree.values(tree.child(graphs[:1], key))[0] for key in ("directed", "multigraph"))
    if stated not in (None, 0, 1, "0", "1"):
        raise file.error(f"'directed' is 0 or 1, not {stated!r}; correct it.")
    nodes, edges = tree.lists("node", graphs[0]), tree.lists("edge", graphs[0])
    of_nodes, of_edges = tree.columns(nodes), tree.columns(edges)
    ids = _ids(tree, nodes, of_nodes, "id")
    if ids.dtype == object:  # An isolated node needs no id.
        ids = objects([f"node {row}" if node is None else node for row, node in enumerate(ids, 1)])
    ends = _ids(tree, edges, of_edges, "source"), _ids(tree, edges, of_edges, "target")
    notes = [FIRST_OF_SEVERAL] if graphs.size > 1 else []
    elements = Elements(ids, ends, of_nodes, of_edges, tree.places(nodes), tree.places(edges), notes)
    directed = bool(options.directed) if stated is None else stated in (1, "1")
    return elements.graph(options, directed, named_by=("label", "name"), multigraph=multigraph == 1)


def _ids(tree: Tree, owners: Ints, columns: dict[str, Array], key: str) -> Array:
    ids = columns.pop(key) if key in columns else np.full(owners.size, None)
    for row, node in enumerate(ids if ids.dtype == object else ()):
        if isinstance(node, list | dict):
            raise tree.error(f"there must be one number for {key!r}; check the brackets.", owners[row])
    return ids


class _GmlTree(Tree):
    """The byte before a value tells its kind: a bracket for a list, a quote for text, or else a number."""

    def openings(self, items: Ints) -> Array:
        return self.text[self.items.starts[items] - 1]

    def lists(self, name: str, parent: int) -> Ints:
        found = self.find(name)
        return found[(self.items.parents[found] == parent) & (self.openings(found) == _OPEN)]

    def columns(self, owners: Ints) -> dict[str, Array]:
        attributes = Attributes(self.file, owners.size)
        for name, items, rows in self.inside(owners, list(self.number_of), attributes.check_room):
            openings = self.openings(items)
            is_flat = (rows[1:] > rows[:-1]).all() and not (openings == _OPEN).any()
            if is_flat and (openings == _QUOTE).all():
                attributes.put(name, rows, self.texts(items, "&", _unescaped).to_numpy())
            elif is_flat and not (openings == _QUOTE).any():
                attributes.put(name, rows, numbers_or_texts(self.texts(items)))
            else:
                by_row: dict[int, Any] = {}
                for row, value in zip(rows.tolist(), self.values(items), strict=True):
                    _put(by_row, row, value)
                attributes.put(name, np.array(list(by_row)), objects(by_row.values()))
        return attributes.columns()

    def values(self, items: Ints) -> list[Any]:
        """Read items of any kinds. A list of the file is a dictionary."""
        return self._values(items, self._nested if (self.openings(items) == _OPEN).any() else {})

    def _values(self, items: Ints, lists: dict[int, Any]) -> list[Any]:
        parts = (items.tolist(), self.openings(items).tolist(), self.texts(items, "&", _unescaped).to_list())
        return [
            lists[item]
            if opening == _OPEN
            else text
            if opening == _QUOTE or not item
            else number_or_text(text)
            for item, opening, text in zip(*parts, strict=True)
        ]

    @cached_property
    def _nested(self) -> dict[int, dict[str, Any]]:
        """The content of each list that lies inside a node or an edge."""
        parents, names = self.items.parents, ["", *self.number_of]
        deep = np.flatnonzero(parents[parents[parents]])
        lists: dict[int, dict[str, Any]] = defaultdict(dict)
        entries = (parents[deep].tolist(), self.items.names[deep].tolist(), self._values(deep, lists))
        for parent, name, value in zip(*entries, strict=True):
            _put(lists[parent], names[name], value)
        return lists


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def _put(values: dict[Any, Any], key: Any, value: Any) -> None:
    """A key that comes again makes a list."""
    if key not in values:
        values[key] = [] if value == "_networkx_list_start" else value
    elif isinstance(values[key], list):
        values[key].append(value)
    else:
        values[key] = [values[key], value]


@inline
def _after_gap(text: Array, at: int) -> int:
    """Skip spaces and comments."""
    while at < text.size and (text[np.uint64(at)] <= _SPACE or text[np.uint64(at)] == _HASH):
        if text[np.uint64(at)] == _HASH:
            while text[at] != _LF and text[at] != _CR:
                at += 1
        at += 1
    return at


@inline
def _after_run(text: Array, at: int, kind: int) -> int:
    while _KINDS[text[np.uint64(at)]] >= kind:
        at += 1
    return at


@tight_kernel
def _scan(text: Array, items: Items, names: Names) -> tuple[int, int, int]:
    """Note each key with its value, in text that ends with a line feed."""
    at, n_items, parent, depth = _after_gap(text, 0), 1, 0, 0
    while at < text.size:
        if depth and text[np.uint64(at)] == _CLOSE:
            at, parent, depth = _after_gap(text, at + 1), int(items.parents[parent]), depth - 1
            continue
        key, key_end = at, _after_run(text, at, _IN_KEY)
        at = _after_gap(text, key_end)
        if _KINDS[text[np.uint64(key)]] != _STARTS_KEY or at == text.size:
            return n_items, _NO_PAIR, key
        opening = text[np.uint64(at)]
        start = end = at + ((opening == _OPEN) | (opening == _QUOTE))
        if opening != _OPEN:
            end = next_byte(text, start, _QUOTE) if opening == _QUOTE else _after_run(text, start, _SIGN)
        if opening == _CLOSE or end == text.size:
            return n_items, _NO_PAIR, key
        if n_items == items.names.size:
            return n_items, NO_ROOM, key
        name = number_name(names, text, key, key_end, 0)
        put_item(items, n_items, parent, name, start, end)
        if opening == _OPEN:
            parent, depth = n_items, depth + 1
        if depth > MAX_DEPTH or not name:
            return n_items, TOO_DEEP if name else TOO_MANY_NAMES, key
        at, n_items = _after_gap(text, end + (opening == _QUOTE)), n_items + 1
    return n_items, _UNCLOSED if depth else 0, text.size - 1
