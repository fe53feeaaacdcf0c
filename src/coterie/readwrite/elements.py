"""Nodes and edges that a file lists one by one with their attributes, gathered into a graph."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import repeat
from typing import Any

import numpy as np
import polars as pl

from coterie.core.arrays import Array, Ints, objects
from coterie.core.errors import InputError
from coterie.core.graph import OWN_WEIGHTS, Graph
from coterie.core.nodes import Nodes
from coterie.core.records import Records, weights_of
from coterie.interop.columns import ReadOptions, plain_name
from coterie.interop.labels import typed_labels
from coterie.interop.tables import with_arcs_each_way
from coterie.readwrite.source import Source

FIRST_OF_SEVERAL = "The file holds several graphs; the first was read."
MAX_DEPTH = 200
# Each attribute is a column, so a file could ask for a vast table by giving each node its own.
FREE_CELLS = 20_000_000
CELLS_A_BYTE = 4


class Attributes:
    """Values by name and row, for a table in which few rows may have each."""

    def __init__(self) -> None:
        self._columns: dict[str, tuple[array[int], list[Any]]] = defaultdict(lambda: (array("q"), []))
        self.defaults: dict[str, Any] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def set(self, name: str, row: int, value: Any) -> None:
        rows, values = self._columns[name]
        rows.append(row)
        values.append(value)

    def extend(self, name: str, rows: Ints, values: list[Any]) -> None:
        self._columns[name][0].frombytes(rows.tobytes())
        self._columns[name][1].extend(values)

    def update(self, row: int, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            self.set(name, row, value)

    def columns(self, n_rows: int, file: Source) -> dict[str, Array]:
        """Return an array a name, with None or the default where a row has no value."""
        names, limit = (
            dict.fromkeys([*self._columns, *self.defaults]),
            FREE_CELLS + CELLS_A_BYTE * len(file.data),
        )
        if len(names) * n_rows > limit:
            raise file.error(
                f"{len(names):,} attributes on {n_rows:,} nodes or edges are more than the {limit:,} values "
                "that a file of this size may hold; export fewer attributes."
            )
        return {name: self._column(name, n_rows) for name in names}

    def _column(self, name: str, n_rows: int) -> Array:
        rows, values = self._columns[name]
        column = np.empty(n_rows, object)
        column.fill(self.defaults.get(name))
        column[np.frombuffer(rows, np.int64)] = objects(values)
        if (kinds := set(map(type, column))) in ({int}, {float}):
            with suppress(OverflowError):
                return column.astype(np.int64 if kinds == {int} else np.float64)
        return column


class Elements:
    """What a parser has found. It notes a mark for each element, which `place` turns into words."""

    def __init__(self, file: Source, place: Callable[[int], str]) -> None:
        self.file, self.place = file, place
        self.position_of: dict[Any, int] = {}
        self.sources: list[Any] = []
        self.targets: list[Any] = []
        self.edge_marks = array("q")
        self.of_nodes, self.of_edges = Attributes(), Attributes()
        self.notes: list[str] = []

    def error(self, message: str, mark: int) -> InputError:
        return InputError(f"{self.place(mark)}: {message}")

    def add_node(self, node: Any, mark: int) -> int:
        """Return the new node's row."""
        if node is None:
            raise self.error("the node has no id; give it one.", mark)
        if node in self.position_of:
            raise self.error(f"a second node has the id {node!r}; give each its own.", mark)
        row = self.position_of[node] = len(self.position_of)
        return row

    def add_edge(self, source: Any, target: Any, mark: int) -> int:
        """Return the new edge's row. Its ends may be declared later."""
        self.sources.append(source)
        self.targets.append(target)
        self.edge_marks.append(mark)
        return len(self.sources) - 1

    def graph(
        self,
        options: ReadOptions,
        directed: bool | Array,
        *,
        named_by: Sequence[str] = (),
        multigraph: bool = False,
        labels_of: Callable[[Sequence[Any]], Nodes] | None = None,
    ) -> Graph:
        """Build the graph. `directed` is a flag for all edges or for each; see `name_nodes` for the rest."""
        columns = self.of_edges.columns(len(self.sources), self.file)
        records = Records(
            self._positions(self.sources, "source"), self._positions(self.targets, "target"), columns
        )
        weight = _weight_column(columns)
        used = weight if options.weight == OWN_WEIGHTS else options.weight
        if isinstance(used, str) and used in columns:
            weights_of(columns[used], lambda row: f"{self.place(self.edge_marks[row])}: the edge")
        if isinstance(directed, np.ndarray):
            if options.directed is not False:
                records = with_arcs_each_way(records, directed, self.notes)
            directed = bool(directed.any())
        attributes = self.of_nodes.columns(len(self.position_of), self.file)
        nodes = name_nodes(list(self.position_of), attributes, named_by, self.notes, labels_of or text_labels)
        return Graph(nodes, records, directed, weight, multigraph, attributes, tuple(self.notes))

    def _positions(self, ends: list[Any], role: str) -> Array:
        positions = np.fromiter(map(self.position_of.get, ends, repeat(-1)), np.int64, len(ends))
        if positions.min(initial=0) < 0:
            row = int(positions.argmin())
            fault = (
                f"has no {role}" if ends[row] is None else f"has the {role} {ends[row]!r}, which is no node"
            )
            raise self.error(f"the edge {fault}; correct it, or add the node.", self.edge_marks[row])
        return positions


def text_labels(names: Sequence[Any]) -> Nodes:
    """Read names from a text file: all are integers if every one is written as one, else all are text."""
    if set(map(type, names)) <= {int}:
        return Nodes(names)
    return Nodes(typed_labels(pl.Series(list(map(str, names)), dtype=pl.String))[0].to_list())


def name_nodes(
    ids: Sequence[Any],
    attributes: dict[str, Array],
    named_by: Sequence[str],
    notes: list[str],
    labels_of: Callable[[Sequence[Any]], Nodes] = text_labels,
) -> Nodes:
    """Name the nodes by the first of `named_by` that tells all apart, keeping their ids as `id`."""
    present = [name for name in named_by if name in attributes]
    for name in present:
        names = attributes[name].tolist()
        if set(map(type, names)) <= {str, int, float} and len(set(map(str, names)) - {""}) == len(ids):
            nodes, own_ids = labels_of(names), labels_of(ids)
            attributes.setdefault("id", own_ids.array)
            if nodes.array.dtype == np.int64 and nodes != own_ids and nodes != range(len(ids)):
                notes.append(f"Nodes go by the numbers in their {name!r}; the attribute 'id' has their ids.")
            return nodes
    if present:
        notes.append(f"Nodes go by their ids, as their {present[0]!r} is missing or repeated in some.")
    nodes = labels_of(ids)
    # GML may have both 1 and "1".
    return nodes if isinstance(ids, range) or len(set(nodes)) == len(ids) else Nodes(ids)


def _weight_column(columns: Mapping[str, Array]) -> str | None:
    named = [name for name in columns if plain_name(name) in ("weight", "weights", "edgeweight")]
    if named:
        return OWN_WEIGHTS if OWN_WEIGHTS in named else named[0]
    # Newman's data sets and D3's examples call a weight "value".
    values = columns.get("value", ())
    return "value" if any(not isinstance(number_or_text(str(each)), str) for each in values) else None


def number_or_text(text: str) -> int | float | str:
    try:
        return int(text) if text.lstrip("+-").isdecimal() else float(text)
    except ValueError:
        return text
