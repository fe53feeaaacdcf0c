"""Joining a table of nodes to a graph: its rows become nodes, and its columns their attributes."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from coterie.core.arrays import Array, Ints, objects
from coterie.core.errors import InputError, counted, suggest
from coterie.graphs.graph import Graph
from coterie.graphs.names import NAME
from coterie.graphs.nodes import Nodes
from coterie.graphs.records import Records
from coterie.readwrite.alignment import match_labels
from coterie.readwrite.node_tables.ids import ID_WORDS, choose_id_column, likely_id_columns
from coterie.tables.columns import Column, ReadOptions, find_column, listing, plain_name, same_name
from coterie.tables.from_table import column_values
from coterie.tables.labels import PLAIN_INTEGER, typed_labels
from coterie.tables.members import read_members
from coterie.tables.missing import MISSING_OR_NAME, lacks_name
from coterie.tables.spelling import loose_spelling
from coterie.tables.table import Table, as_text, distinct_names, find_margins
from coterie.tables.totals import names_totals, refuse_totals

_NAME_WORDS = ("name", "fullname", "displayname", "label", "title", "username", "screenname", "symbol")
_FEWEST_DISTINCT_NAMES = 0.6
_IDS_NAMED = 5


def joined(
    graph: Graph, table: Table, options: ReadOptions, name: Column | None, *, is_matrix: bool
) -> Graph:
    """Return the graph with a node for each row of the table, and an attribute for each other column."""
    if table.frame.is_empty():
        raise table.error("the table of nodes has no rows; give one row per node.")
    if table.header is None:  # A position as a name would read as a value in a finding.
        table = replace(table, frame=table.frame.rename(lambda position: f"column {position}"))
    if is_matrix and table.frame.height == graph.n_nodes:
        graph = _with_rows_named(graph, table, options)
    id_column = choose_id_column(table, graph, options.node)
    last_id = table.last_cell(id_column)
    if names_totals(last_id) and last_id not in graph.nodes and not options.verbatim:
        refuse_totals(table, [id_column])
    notes = list(table.notes)
    table, ids, row_ids = _one_row_per_node(table, id_column, options.verbatim, notes)
    positions = match_labels(ids, graph.nodes)
    _check_sides(table, id_column, ids, positions, graph, options.verbatim, notes)
    graph, positions = _with_more_nodes(graph, ids, positions)
    row_of = np.full(graph.n_nodes, -1)
    row_of[positions[row_ids]] = np.arange(row_ids.size)

    left_out = {id_column, *find_margins(table)}
    cells = {
        each: _infer_types(table, each, options, notes)
        for each in table.frame.columns
        if each not in left_out
    }
    attributes = dict(graph.node_attributes)
    for each, column in cells.items():
        attributes[each] = _values(column, row_of, attributes.get(each))
    graph = replace(graph, node_attributes=attributes, source_notes=(*graph.source_notes, *notes))
    if name is None:
        return with_shown_name(graph, _usual_name_column(cells))
    if name not in attributes:
        name = find_column(table.frame.columns, name, "the names of nodes")
    return _shown_by(graph, graph.nodes.array) if name == id_column else with_shown_name(graph, name)


def with_shown_name(graph: Graph, name: Column | None) -> Graph:
    """Keep the attribute `name` also under the name that summaries and figures look for."""
    if name is None or (name == NAME and NAME in graph.node_attributes):
        return graph
    alike = [each for each in graph.node_attributes if same_name(each, str(name))]
    if name not in alike and len(alike) != 1:
        raise InputError(
            f"The nodes have no attribute {name!r} to show as their names; "
            f"{suggest(str(name), graph.node_attributes)}"
        )
    return _shown_by(graph, graph.node_attributes[str(name) if name in alike else alike[0]])


def _shown_by(graph: Graph, names: Array) -> Graph:
    """An attribute that had the name before becomes "name (2)"."""
    keys = distinct_names([NAME, *graph.node_attributes])
    attributes = dict(zip(keys[1:], graph.node_attributes.values(), strict=True))
    return replace(graph, node_attributes=attributes | {NAME: names})


def _usual_name_column(cells: dict[str, pl.Series]) -> str | None:
    """Find the column of names. One that is called "label" may hold classes, whose values repeat."""
    words = {re.sub(r"[\W_]+", "", name.lower()): name for name in reversed(cells)}
    for name in (words[word] for word in _NAME_WORDS if word in words):
        texts = cells[name].drop_nulls()
        if texts.dtype == pl.String and texts.n_unique() > _FEWEST_DISTINCT_NAMES * len(texts):
            return name
    return None


def _with_rows_named(graph: Graph, table: Table, options: ReadOptions) -> Graph:
    """The rows of the table are those of a matrix, unless its ids are the numbers of those rows."""
    column = likely_id_columns(table)[0]
    if options.node is not None:
        column = find_column(table.frame.columns, options.node, "the ids of nodes")
    elif table.is_numeric(column) and plain_name(column) not in ID_WORDS:
        return graph
    ids, (row_ids,) = read_members(table, [column], None, options.verbatim)
    if ids == graph.nodes or len(ids) < row_ids.size:
        return graph
    return replace(graph, nodes=Nodes(ids.array[row_ids]))


def _one_row_per_node(
    table: Table, column: str, verbatim: bool, notes: list[str]
) -> tuple[Table, Nodes, Array]:
    """Return the table without repeated rows, its ids, and each row's position among those."""
    ids, (row_ids,) = read_members(table, [column], None, verbatim)
    if len(ids) == row_ids.size:
        return table, ids, row_ids
    firsts = np.unique(row_ids, return_index=True)[1]
    for cells in map(as_text, table.frame.drop(column)):
        if (differs := cells.ne_missing(cells.gather(firsts[row_ids]))).any():
            row = differs.arg_true()[0]
            raise table.error(
                f"the node {ids[row_ids[row]]!r} has an earlier row with another {cells.name!r}; "
                "keep one row per node, and give namesakes ids of their own.",
                row,
            )
    notes.append(f"The table of nodes has {counted(row_ids.size - len(ids), 'repeated row')}, counted once.")
    return table.take(firsts), ids, row_ids[firsts]


def _check_sides(
    table: Table, column: str, ids: Nodes, positions: Ints, graph: Graph, verbatim: bool, notes: list[str]
) -> None:
    """Count and name the ids that only one side has, and refuse those that look like the same node."""
    has_row = np.zeros(graph.n_nodes, bool)
    has_row[positions[positions >= 0]] = True
    without_edges, without_row = ids.take(positions < 0), graph.nodes.take(~has_row)
    if graph.n_nodes and not has_row.any():
        raise table.error(
            f"the column {column!r} has ids such as {ids[0]!r}, and none is among the graph's nodes, which "
            f"look like {graph.nodes[0]!r}; name the right column with node_id=."
        )
    if without_edges and without_row and not verbatim:
        in_table, in_edges = map(_loosely, (without_edges, without_row))
        for row in in_table.is_in(in_edges.implode()).arg_true().head(1):
            raise table.error(
                f"the id {without_edges[row]!r} is {without_row[in_edges.index_of(in_table[row]) or 0]!r} "
                "among the edges; spell it one way, or keep the two apart with verbatim=True."
            )
    if without_edges:
        added = counted(len(without_edges), "node")
        notes.append(f"The table of nodes adds {added} without edges: {listing(without_edges, _IDS_NAMED)}.")
    if without_row:
        lacking = counted(len(without_row), "node")
        notes.append(f"The table of nodes has no row for {lacking}: {listing(without_row, _IDS_NAMED)}.")


def _loosely(labels: list[Any]) -> pl.Series:
    """A spreadsheet drops the leading zeros of ids in one file and not in the other."""
    return loose_spelling(pl.Series(list(map(str, labels)))).str.replace(r"^0+([0-9]+)$", "$1")


def _with_more_nodes(graph: Graph, ids: Nodes, positions: Ints) -> tuple[Graph, Ints]:
    """Add the ids that have no position yet. Return the graph, and the position of every id in it."""
    is_new = positions < 0
    if not is_new.any():
        return graph, positions
    added = _spelled_like(graph.nodes, Nodes(ids.array[is_new]))
    positions = np.where(is_new, graph.n_nodes + np.cumsum(is_new) - 1, positions)
    labels = np.concatenate((graph.nodes.array, added.array))
    order = np.arange(labels.size)
    if graph.end_columns is not None:  # The nodes of a table are sorted.
        are_integers = labels.dtype == np.int64
        order = np.argsort(labels) if are_integers else Nodes(labels).find(Nodes.sorted_from(labels))
    moved = np.empty(order.size, np.uint32)
    moved[order] = np.arange(order.size)
    records, unknown = graph.records, np.full(len(added), None)
    attributes = {
        name: np.append(objects(values.tolist()), unknown)[order]
        for name, values in graph.node_attributes.items()
    }
    if graph.end_columns is not None:
        records = Records(moved[records.sources], moved[records.targets], records.columns)
    graph = replace(graph, nodes=Nodes(labels[order]), records=records, node_attributes=attributes)
    return graph, moved[positions].astype(np.int64)


def _spelled_like(nodes: Nodes, added: Nodes) -> Nodes:
    """Give further labels the type of the graph's own, as 8 in one file may be "8" in the other."""
    if (nodes.are_integers and added.are_integers) or not len(nodes):
        return added
    if nodes.are_integers:
        is_integer = re.compile(PLAIN_INTEGER).match
        return Nodes([int(each) if isinstance(each, str) and is_integer(each) else each for each in added])
    if set(map(type, nodes)) == {str}:
        return Nodes([str(each) if type(each) is int else each for each in added])
    return added


def _infer_types(table: Table, name: str, options: ReadOptions, notes: list[str]) -> pl.Series:
    """Read the marks of missing values in a column of text, and numbers where it holds only those."""
    column = table.frame[name]
    if column.dtype.is_float():
        return column.fill_nan(None)
    if column.dtype in (pl.Categorical, pl.Enum):
        return column.cast(pl.String)
    if not table.is_text or column.dtype != pl.String:
        return column
    is_missing = lacks_name(column)
    filled = column.set(is_missing, None)
    # Codes with leading zeros, such as those of postal districts, are no numbers.
    if table.is_numeric(name) and not filled.str.contains(r"^0[0-9]").any():
        if filled.str.contains(PLAIN_INTEGER).all():
            return typed if (typed := typed_labels(filled)[0]).dtype == pl.Int64 else filled
        with suppress(InputError):
            return table.numbers(filled, options.decimal)
        notes.append(f"The node attribute {name!r} is text, as not all its values are clearly numbers.")
    if options.verbatim:
        return column
    is_doubtful = column.is_in(MISSING_OR_NAME).fill_null(False)
    for value in column.filter(is_doubtful).unique(maintain_order=True):
        notes.append(f"{value!r} was read as a value of the node attribute {name!r}, and not as missing.")
    return column.zip_with(is_doubtful, filled)


def _values(column: pl.Series, row_of: Ints, earlier: Array | None) -> Array:
    """Put a column in the order of the nodes. A node without a row keeps its earlier value, if any."""
    values = column_values(column)
    if row_of.min() >= 0 and not np.ma.isMaskedArray(values):
        return values[row_of]
    listed = values if values.dtype == object else objects(column.to_list())
    return np.where(row_of >= 0, listed[row_of], objects([None] if earlier is None else earlier.tolist()))
