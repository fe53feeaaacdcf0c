"""Cells that hold several labels, as lists or as text such as "a; b; c"."""

from collections.abc import Hashable
from typing import Literal, TypeAlias

import numpy as np
import polars as pl

from coterie.core.arrays import Ints
from coterie.graphs.nodes import is_missing
from coterie.tables.labels import TEXT_TYPES
from coterie.tables.table import Table

Lists: TypeAlias = Literal["nodes", "via", "both", "neither"]

_DELIMITERS = (";", "|")
_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


def choose_delimiters(
    table: Table, nodes: pl.Series, via: pl.Series, lists: Lists | None, delimiter: str | None
) -> list[str | None]:
    """Return the delimiter at which to split the text of each of the two columns, or None to leave it."""
    columns = [nodes, via]
    marks = [_find_mark(column, (delimiter,) if delimiter else _DELIMITERS) for column in columns]
    if lists is not None:
        return [
            mark if lists in (role, "both") else None
            for role, mark in zip(("nodes", "via"), marks, strict=True)
        ]
    if not any(marks):
        return marks
    # A title may hold a semicolon too, but its parts are seldom in any other title.
    recur = [
        mark is not None and _parts_recur(column, mark) for column, mark in zip(columns, marks, strict=True)
    ]
    are_keys = [
        not (again or is_list_column(column)) and column.dtype != pl.Object and column.is_unique().all()
        for column, again in zip(columns, recur, strict=True)
    ]
    for column, mark, again, has_key in zip(columns, marks, recur, are_keys[::-1], strict=True):
        if mark and again and not has_key and not (has_mark := _has_mark(column, mark)).mean() >= 0.5:  # type: ignore[operator]
            role = "nodes" if column is nodes else "via"
            raise table.error(
                f"{column.filter(has_mark)[0]!r} in {column.name!r} may be one name or several; say which "
                f"columns hold lists, with lists={role!r}, lists='both' or lists='neither'."
            )
    return [marks[0] if recur[0] or are_keys[1] else None, marks[1] if recur[1] else None]


def _has_mark(column: pl.Series, mark: str) -> pl.Series:
    return column.cast(pl.String).str.contains(mark, literal=True)


def _find_mark(column: pl.Series, delimiters: tuple[str, ...]) -> str | None:
    if column.dtype not in TEXT_TYPES:
        return None
    counts = {mark: _has_mark(column, mark).sum() for mark in delimiters}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def _split(column: pl.Series, mark: str) -> pl.Series:
    return column.cast(pl.String).str.split(mark).list.eval(pl.element().str.strip_chars())


def _parts_recur(column: pl.Series, mark: str) -> bool:
    parts = _split(column.drop_nulls().unique(), mark).explode()
    return parts.filter(parts != "").is_duplicated().any()


def is_list_column(column: pl.Series) -> bool:
    if column.dtype == pl.Object:  # A tuple alone is a label, as everywhere else.
        return any(
            isinstance(cell, _COLLECTIONS) and not isinstance(cell, tuple) for cell in column.to_list()
        )
    return column.dtype in (pl.List, pl.Array)


def list_labels(column: pl.Series, mark: str | None) -> tuple[pl.Series, Ints]:
    """Return the labels in a column one by one, and the row of each. An empty cell has none."""
    rows = np.arange(len(column))
    if column.dtype == pl.Object:
        cells = column.to_list()
        if is_list_column(column):
            listed = [list(cell) if isinstance(cell, _COLLECTIONS) else [cell] for cell in cells]
            rows = np.repeat(rows, list(map(len, listed)))
            cells = [label for labels in listed for label in labels]
        cells = [cell.item() if isinstance(cell, np.generic) else cell for cell in cells]
        kinds = set(map(type, cells))
        if not kinds <= {str, int}:  # A NaN in a list would else become a hub.
            cells = [None if isinstance(cell, Hashable) and is_missing(cell) else cell for cell in cells]
            kinds = set(map(type, cells)) - {type(None)}
        column = pl.Series(column.name, cells, None if kinds in ({str}, {int}) else pl.Object)
    elif mark is not None or is_list_column(column):
        cells_as_lists = column if mark is None else _split(column, mark)
        pairs = pl.DataFrame({"row": rows, "label": cells_as_lists}).explode("label")
        column, rows = pairs["label"].alias(column.name), pairs["row"].to_numpy()
    is_filled = (column.fill_nan(None) if column.dtype.is_float() else column).is_not_null()
    if column.dtype in TEXT_TYPES:
        is_filled &= (column.cast(pl.String) != "").fill_null(False)
    return (column, rows) if is_filled.all() else (column.filter(is_filled), rows[is_filled.to_numpy()])
