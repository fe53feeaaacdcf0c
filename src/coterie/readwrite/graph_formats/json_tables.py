"""A table of edges in JSON, as web services, pandas and Polars write it."""

from contextlib import suppress
from typing import Any

import polars as pl

from coterie.graphs.graph import Graph
from coterie.interop.labelled_matrices import graph_from_typed_table
from coterie.readwrite.graph_formats.elements import Attributes
from coterie.readwrite.source import Source
from coterie.readwrite.values import tuples_for_lists
from coterie.tables.attributes import columns_of, keys_of
from coterie.tables.columns import ReadOptions, usual_ends
from coterie.tables.table import Table


def graph_from_json_table(document: Any, file: Source, options: ReadOptions) -> Graph:
    table = pl.DataFrame([_series(name, cells) for name, cells in _columns(document, file).items()])
    return graph_from_typed_table(Table(table, table.columns, file.name), options)


def _columns(document: Any, file: Source) -> dict[str, list[Any]]:
    """Return the cells of each column, in whichever of the usual ways the document holds them."""
    if isinstance(document, list):
        return _columns_of_rows(document, None, file)
    members = document if isinstance(document, dict) else {}
    if isinstance(members.get("columns"), list) and isinstance(members.get("data"), list):
        return _columns_of_rows(members["data"], members["columns"], file)
    kinds = set(map(type, members.values()))
    if kinds == {dict}:  # pandas puts the labels of the rows inside each column, or the other way round.
        cells = _columns_of_rows(list(members.values()), None, file)
        is_matrix = cells.keys() == members.keys()
        if usual_ends(list(cells)) and not is_matrix:
            return cells
        by_column = {name: [column.get(row) for row in cells] for name, column in members.items()}
        if is_matrix and list(cells) != list(map(str, range(len(cells)))):
            return {"": list(cells)} | by_column
        if is_matrix or "".join(cells).isdecimal():  # Other objects of objects are no tables.
            return by_column
    if usual_ends(list(members)):
        if kinds == {list} and len(set(map(len, members.values()))) == 1:
            return members
        return _columns_of_rows([members], None, file)
    # A web service wraps its rows in an object with a count or a status.
    lists = [
        value for value in members.values() if isinstance(value, list) and set(map(type, value)) == {dict}
    ]
    if len(lists) == 1 and "nodes" not in members:
        return _columns_of_rows(lists[0], None, file)
    raise file.error(
        "this JSON has no list 'links' or 'edges', and is no table with a source and a target; "
        "export the graph in node-link form, or as a list with one object per edge."
    )


def _columns_of_rows(rows: list[Any], names: list[Any] | None, file: Source) -> dict[str, list[Any]]:
    if not rows:
        raise file.error("there are no edges; list one object per edge, with a source and a target.")
    kinds = set(map(type, rows))
    if kinds == {dict}:
        keys = keys_of(rows)
        Attributes(file, len(rows)).check_room(len(keys))
        return {name: cells.tolist() for name, cells in columns_of(rows, keys).items()}
    if kinds != {list} or len({*map(len, rows), len(names or rows[0])}) > 1:
        raise file.error("the rows of this JSON must all be objects, or lists of one length; correct them.")
    return dict(zip(map(str, names or range(len(rows[0]))), map(list, zip(*rows, strict=True)), strict=True))


def _series(name: str, cells: list[Any]) -> pl.Series:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {int, float}:
        return pl.Series(name, cells, pl.Float64)
    if len(kinds) <= 1 and kinds <= {str, int, float, bool}:
        with suppress(OverflowError):  # Integers beyond 128 bits stay Python's own.
            return pl.Series(name, cells)
    return pl.Series(name, list(map(tuples_for_lists, cells)), pl.Object)
