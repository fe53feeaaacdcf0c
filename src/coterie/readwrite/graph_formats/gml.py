"""The Graph Modelling Language. networkx's parser refuses repeated edges, which real files have."""

import html
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from coterie.core.arrays import Array, Ints, objects
from coterie.core.errors import InputError
from coterie.graphs.graph import Graph
from coterie.graphs.groups import Groups
from coterie.readwrite.graph_formats.elements import (
    FIRST_OF_SEVERAL,
    Attributes,
    Elements,
    number_or_text,
    numbers_or_texts,
)
from coterie.readwrite.graph_formats.gml_scan import OPEN, QUOTE, line_at, plain_text, scan
from coterie.readwrite.source import Source
from coterie.readwrite.spans import cut
from coterie.tables.columns import ReadOptions

_ENTITY = re.compile(r"&#?\w{1,32};")


def read_gml(file: Source, options: ReadOptions) -> Graph:
    tree = _Tree(file)
    graphs = tree.lists("graph", 0)
    if not graphs.size:
        raise file.error("there is no 'graph [ ... ]' in this file; check its format.", 1)
    stated, multigraph = (tree.value(key, graphs[0]) for key in ("directed", "multigraph"))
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


def _ids(tree: "_Tree", owners: Ints, columns: dict[str, Array], key: str) -> Array:
    ids = columns.pop(key) if key in columns else np.full(owners.size, None)
    for row, node in enumerate(ids if ids.dtype == object else ()):
        if isinstance(node, list | dict):
            place = tree.places(owners)(row)
            raise InputError(f"{place}: there must be one number for {key!r}; check the brackets.")
    return ids


class _Tree:
    """The items of a file."""

    def __init__(self, file: Source) -> None:
        self._file, self._text = file, plain_text(file)
        self._items, self._names = scan(file, self._text)

    def places(self, items: Ints) -> Callable[[int], str]:
        return lambda row: self._file.place(line_at(self._text, self._items.starts[items[row]]))

    def lists(self, name: str, parent: int) -> Ints:
        found = self._find(name, parent)
        return found[self._openings(found) == OPEN]

    def value(self, name: str, parent: int) -> Any:
        found = self._find(name, parent)
        return self._by_row(np.zeros_like(found), found).get(0)

    def columns(self, owners: Ints) -> dict[str, Array]:
        """Return a column for each key that is directly inside any of the owners."""
        attributes, (parents, names, *_) = Attributes(self._file, owners.size), self._items
        row_of = np.full(parents.size, -1, np.int32)
        row_of[owners] = np.arange(owners.size)
        found = np.flatnonzero(row_of[parents] >= 0)
        starts, entries = by_name = Groups.from_labels(names[found], len(self._names))
        present = np.flatnonzero(by_name.sizes())
        attributes.check_room(present.size)
        for number in sorted(present, key=lambda number: entries[starts[number]]):
            items = found[entries[starts[number] : starts[number + 1]]]
            attributes.put(self._names[number], *self._column(row_of[parents[items]], items))
        return attributes.columns()

    def _column(self, rows: Array, items: Ints) -> tuple[Array, Array]:
        openings = self._openings(items)
        is_flat = (rows[1:] > rows[:-1]).all() and not (openings == OPEN).any()
        if is_flat and (openings == QUOTE).all():
            return rows, objects(list(map(_unescape, self._texts(items).to_list())))
        if is_flat and not (openings == QUOTE).any():
            return rows, numbers_or_texts(self._texts(items))
        by_row = self._by_row(rows, items)
        return np.array(list(by_row)), objects(by_row.values())

    def _by_row(self, rows: Array, items: Ints) -> dict[int, Any]:
        """Read items of any kinds. A list of the file is a dictionary."""
        lists = self._nested if (self._openings(items) == OPEN).any() else {}
        by_row: dict[int, Any] = {}
        for row, value in zip(rows.tolist(), self._values(items, lists), strict=True):
            _put(by_row, row, value)
        return by_row

    @cached_property
    def _nested(self) -> dict[int, dict[str, Any]]:
        """The content of each list that lies inside a node or an edge."""
        parents, names, *_ = self._items
        deep = np.flatnonzero(parents[parents[parents]])
        lists: dict[int, dict[str, Any]] = defaultdict(dict)
        entries = (parents[deep].tolist(), names[deep].tolist(), self._values(deep, lists))
        for parent, name, value in zip(*entries, strict=True):
            _put(lists[parent], self._names[name], value)
        return lists

    def _values(self, items: Ints, lists: dict[int, Any]) -> list[Any]:
        parts = (items.tolist(), self._openings(items).tolist(), self._texts(items).to_list())
        return [
            lists[item] if opening == OPEN else _unescape(text) if opening == QUOTE else number_or_text(text)
            for item, opening, text in zip(*parts, strict=True)
        ]

    def _find(self, name: str, parent: int) -> Ints:
        number = self._names.index(name) if name in self._names else len(self._names)
        found = np.flatnonzero(self._items.names == number)
        return found[self._items.parents[found] == parent]

    def _openings(self, items: Ints) -> Array:
        """The byte before a value tells its kind: a bracket for a list, a quote for text, else a number."""
        return self._text[self._items.starts[items] - 1]

    def _texts(self, items: Ints) -> pl.Series:
        return cut(self._text, self._items.starts[items], self._items.ends[items])


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text


def _put(values: dict[Any, Any], key: Any, value: Any) -> None:
    """A key that comes again makes a list."""
    if key not in values:
        values[key] = [] if value == "_networkx_list_start" else value
    elif isinstance(values[key], list):
        values[key].append(value)
    else:
        values[key] = [values[key], value]
