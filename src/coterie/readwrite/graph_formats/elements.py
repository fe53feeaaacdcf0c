"""Nodes and edges that a file lists one by one with their attributes, gathered into a graph."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from coterie.core.arrays import Array, Flags, Ids, Ints, objects
from coterie.core.errors import InputError
from coterie.graphs.graph import OWN_WEIGHTS, Graph
from coterie.graphs.groups import Groups
from coterie.graphs.nodes import Nodes
from coterie.graphs.records import Records, weights_of
from coterie.readwrite.source import Source
from coterie.tables.columns import WEIGHT_WORDS, ReadOptions, plain_name
from coterie.tables.from_table import with_arcs_each_way
from coterie.tables.labels import number_as_seen, typed_labels

# Text, or an array of integers or of any objects. A missing label is None.
Labels: TypeAlias = pl.Series | Array

FIRST_OF_SEVERAL = "The file holds several graphs; the first was read."
MAX_DEPTH = 200
MAX_ATTRIBUTES = 60_000
# Each attribute is a column, so a file could ask for a vast table by giving each node its own.
FREE_CELLS = 20_000_000
CELLS_A_BYTE = 4
_TRUTH = {"true": True, "false": False, "1": True, "0": False, "yes": True, "no": False}
_FLOAT_TYPES = {"float", "double", "real"}
_NUMBER_TYPES = {
    "int",
    "integer",
    "long",
    "short",
    "byte",
    "tinyint",
    "smallint",
    "bigint",
    "biginteger",
    "bigdecimal",
}


class Attributes:
    """Values by name and row, for a table in which few rows may have each."""

    def __init__(self, file: Source, n_rows: int) -> None:
        self.file, self.n_rows = file, n_rows
        self._parts: dict[str, list[tuple[Array, Array]]] = defaultdict(list)
        self.defaults: dict[str, Any] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._parts

    def put(self, name: str, rows: Array, values: Array) -> None:
        """Of several values for a row, the last counts."""
        self._parts[name].append((rows, values))

    def by_key(self, keys: pl.Series) -> Iterator[tuple[Any, Ids]]:
        """Yield each distinct key with the entries that have it."""
        codes, firsts = number_as_seen(keys)
        self.check_room(firsts.size)
        starts, entries = Groups.from_labels(codes, firsts.size)
        return zip(keys.gather(firsts), np.split(entries, starts[1:-1].tolist()), strict=False)

    def check_room(self, n_names: int, are_filled: bool = True) -> None:
        """Refuse too many attributes. Those that are only declared take no cells."""
        limit = FREE_CELLS + CELLS_A_BYTE * len(self.file.data)
        if n_names > MAX_ATTRIBUTES or (are_filled and n_names * self.n_rows > limit):
            raise self.file.error(
                f"{n_names:,} attributes on {self.n_rows:,} nodes or edges are more than the "
                f"{MAX_ATTRIBUTES:,} attributes and {limit:,} values that this file may hold; export fewer."
            )

    def columns(self) -> dict[str, Array]:
        """Return an array a name, with None or the default where a row has no value."""
        names = dict.fromkeys([*self._parts, *self.defaults])
        self.check_room(len(names))
        return {name: narrowed(self._column(name)) for name in names}

    def _column(self, name: str) -> Array:
        parts = self._parts[name]
        if parts and np.array_equal(parts[-1][0], np.arange(self.n_rows)):
            return parts[-1][1]
        column = np.empty(self.n_rows, object)
        column.fill(self.defaults.get(name))
        for rows, values in parts:
            column[rows] = values
        return column


def rows_among(owners: Ints, items: Array) -> Ints:
    """Return the row of each item among the ascending `owners`, or -1."""
    if np.array_equal(owners, items):
        return np.arange(owners.size)
    rows = np.searchsorted(owners, items)
    return np.where(np.append(owners, -1)[rows] == items, rows, -1)


def narrowed(column: Array) -> Array:
    """Hold objects as numbers if all are integers, or all floats."""
    if column.dtype == object and (kinds := set(map(type, column))) in ({int}, {float}):
        with suppress(OverflowError):
            return column.astype(np.int64 if kinds == {int} else np.float64)
    return column


@dataclass(frozen=True)
class Elements:
    """What a parser has found. `node_place` and `edge_place` say where a row stands in the file."""

    ids: Labels
    ends: tuple[Labels, Labels]
    of_nodes: dict[str, Array]
    of_edges: dict[str, Array]
    node_place: Callable[[int], str]
    edge_place: Callable[[int], str]
    notes: list[str]

    def graph(
        self,
        options: ReadOptions,
        directed: bool | Flags,
        *,
        named_by: Sequence[str] = (),
        multigraph: bool = False,
        labels_of: Callable[[Any], Nodes] | None = None,
        weight: str | None = None,
    ) -> Graph:
        """Build the graph.

        `directed` is a flag for all edges or for each. `weight` is the format's own name for weights,
        if it has one. `name_nodes` explains `named_by` and `labels_of`.
        """
        sources, targets = self._positions()
        records, weight = Records(sources, targets, self.of_edges), weight or _weight_column(self.of_edges)
        used = weight if options.weight == OWN_WEIGHTS else options.weight
        if isinstance(used, str) and used in self.of_edges:
            weights_of(self.of_edges[used], lambda row: f"{self.edge_place(row)}: the edge")
        if isinstance(directed, np.ndarray):
            if options.directed is not False:
                records = with_arcs_each_way(records, directed, self.notes)
            directed = bool(directed.any())
        nodes = name_nodes(self.ids, self.of_nodes, named_by, self.notes, labels_of or text_labels)
        return Graph(nodes, records, directed, weight, multigraph, self.of_nodes, tuple(self.notes))

    def _positions(self) -> list[Array]:
        n_nodes = len(self.ids)
        own, *positions = np.split(_first_rows(self.ids, *self.ends), [n_nodes, n_nodes + len(self.ends[0])])
        missing = (
            self.ids.is_null() if isinstance(self.ids, pl.Series) else np.equal(self.ids, np.array(None))
        )
        for row in np.flatnonzero(np.asarray(missing) | (own != np.arange(n_nodes)))[:1].tolist():
            node = self.ids.item(row)
            fault = "the node has no id" if node is None else f"a second node has the id {node!r}"
            raise InputError(f"{self.node_place(row)}: {fault}; give each its own.")
        for role, ends, found in zip(("source", "target"), self.ends, positions, strict=True):
            for row in np.flatnonzero(found >= n_nodes)[:1].tolist():
                end = ends.item(row)
                fault = f"has no {role}" if end is None else f"has the {role} {end!r}, which is no node"
                raise InputError(f"{self.edge_place(row)}: the edge {fault}; correct it, or add the node.")
        return positions


def _first_rows(*columns: Labels) -> Array:
    """Return the row in which each label of the joined columns first comes."""
    if all(isinstance(column, pl.Series) or column.dtype == np.int64 for column in columns):
        codes, firsts = number_as_seen(pl.concat(map(pl.Series, columns)))
        return firsts.take(codes)
    first_of: dict[Any, int] = {}
    labels = chain.from_iterable(np.asarray(column).tolist() for column in columns)
    return np.fromiter(map(first_of.setdefault, labels, count()), np.int64, sum(map(len, columns)))


def text_labels(names: Labels) -> Nodes:
    """Read names from a text file: all are integers if every one is written as one, else all are text."""
    if isinstance(names, pl.Series):
        typed = typed_labels(names)[0]
        return Nodes(typed.to_list()) if typed.dtype == pl.Object else Nodes.from_series(typed)
    if names.dtype == np.int64 or (set(map(type, names)) == {str} and not names[0].lstrip("-").isdecimal()):
        return Nodes(names)
    return text_labels(pl.Series(list(map(str, names.tolist())), dtype=pl.String))


def name_nodes(
    ids: Labels,
    attributes: dict[str, Array],
    named_by: Sequence[str],
    notes: list[str],
    labels_of: Callable[[Any], Nodes] = text_labels,
) -> Nodes:
    """Name the nodes by the first of `named_by` that tells all apart, keeping their ids as `id`."""
    present = [name for name in named_by if name in attributes]
    for name in present:
        if _tell_apart(attributes[name].tolist()):
            nodes, own_ids = labels_of(attributes[name]), labels_of(ids)
            attributes.setdefault("id", own_ids.array)
            if nodes.are_integers and nodes not in (own_ids, Nodes(range(len(ids)))):
                notes.append(f"Nodes go by the numbers in their {name!r}; the attribute 'id' has their ids.")
            return nodes
    if present:
        notes.append(f"Nodes go by their ids, as their {present[0]!r} is missing or repeated in some.")
    nodes = labels_of(ids)
    # GML may have both 1 and "1".
    is_mixed = isinstance(ids, np.ndarray) and ids.dtype == object and len(set(nodes)) < len(ids)
    return Nodes(np.asarray(ids)) if is_mixed else nodes


def _tell_apart(names: list[Any]) -> bool:
    kinds = set(map(type, names))
    if not kinds <= {str, int, float}:
        return False
    distinct = set(names if kinds == {str} else map(str, names))
    return len(distinct) == len(names) and "" not in distinct


def _weight_column(columns: Mapping[str, Array]) -> str | None:
    named = [name for name in columns if plain_name(name) in WEIGHT_WORDS[0]]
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


def typed_values(texts: pl.Series, kind: str) -> Array:
    """Read values of a declared type. One that is not of that type stays text."""
    if kind in _NUMBER_TYPES | _FLOAT_TYPES:
        return numbers_or_texts(texts, as_floats=kind in _FLOAT_TYPES)
    if kind == "boolean":
        codes, firsts = number_as_seen(texts)
        distinct = texts.gather(firsts).str.strip_chars()
        return objects([_TRUTH.get(text.lower(), text or None) for text in distinct])[codes]
    return texts.to_numpy()


def numbers_or_texts(texts: pl.Series, *, as_floats: bool = False) -> Array:
    """Read a column as `number_or_text` reads each value, but what is empty becomes None."""
    if not (numbers := texts.cast(pl.Float64 if as_floats else pl.Int64, strict=False)).has_nulls():
        return numbers.to_numpy()
    texts = texts.str.strip_chars()
    floats = texts.cast(pl.Float64, strict=False)
    is_float = floats.is_not_null() & (as_floats or texts.str.contains(r"[^0-9+-]"))
    if is_float.all():
        return floats.to_numpy()
    values, others = floats.to_numpy().astype(object), texts.filter(~is_float).to_list()
    read = (number_or_text(text) if text else None for text in others)
    values[~is_float.to_numpy()] = objects(
        [
            float(text) if as_floats and isinstance(value, int) else value
            for text, value in zip(others, read, strict=True)
        ]
    )
    return values
