"""A matrix of numbers with the labels of its rows and columns, from an array, a frame or a file."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse

from coterie.core.arrays import Array
from coterie.core.errors import InputError, counted
from coterie.graphs.convert import is_instance, is_table
from coterie.graphs.nodes import Nodes
from coterie.interop.matrices import given_nodes

if TYPE_CHECKING:
    import polars as pl

    from coterie.tables.table import Table

_NPY = b"\x93NUMPY"
_ID = re.compile(r"(?i:(.*[\W_])?ids?|index|key|node|name)|.*[a-z]I[Dd]")
_CLASS = re.compile(r"(?i)label|target|class|cluster|community|group|category")


@dataclass(frozen=True)
class Numbers:
    """`values` is a NumPy array or a CSR matrix, and may be the caller's own. Missing labels are None."""

    values: Any
    row_labels: Sequence[Any] | None = None
    column_labels: Sequence[Any] | None = None
    row_attributes: Mapping[str, Array] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def transposed(self) -> "Numbers":
        return Numbers(self.values.T, self.column_labels, self.row_labels, {}, self.notes)

    def row_nodes(self, given: Any) -> Nodes:
        """Return the rows as nodes, under the names that the caller gave or else under their own."""
        is_given = given is not None and not isinstance(given, str)
        return given_nodes(given if is_given else self.row_labels, self.values.shape[0])

    def check_finite(self) -> None:
        entries = self.values.data if scipy.sparse.issparse(self.values) else self.values
        if np.isfinite([entries.min(initial=0), entries.max(initial=0)]).all():
            return
        if scipy.sparse.issparse(self.values):
            listed = self.values.tocoo()
            row, column = (axis[np.isfinite(listed.data).argmin()] for axis in listed.coords)
        else:
            row, column = np.unravel_index(np.isfinite(entries).argmin(), entries.shape)
        row_name = int(row) if self.row_labels is None else self.row_labels[row]
        column_name = int(column) if self.column_labels is None else self.column_labels[column]
        raise InputError(
            f"The value in row {row_name!r} and column {column_name!r} is missing or infinite; "
            "fill it in, or leave out its row or its column."
        )


def read_numbers(data: Any, nodes: Any, columns: Sequence[Any] | None, reading: Mapping[str, Any]) -> Numbers:
    """Read the data. If `nodes` is text, it names the column with the labels of the rows."""
    label_column = nodes if isinstance(nodes, str) else None
    if is_instance(data, "pandas", "Series") or is_instance(data, "polars", "Series"):
        data = data.to_frame()
    if is_instance(data, "pandas", "DataFrame") and not reading:
        return _from_pandas(data, label_column, columns)
    if reading or is_table(data):
        from coterie.build.sources import opened, table_in
        from coterie.interop.frames import table_of
        from coterie.readwrite.source import Source

        data = opened(data, reading)
        if not (isinstance(data, Source) and data.data.startswith(_NPY)):
            table = table_in(data, reading, node=label_column) if isinstance(data, Source) else table_of(data)
            if reading.get("header") is None:
                _refuse_numbered_header(table)
            return _from_table(table, label_column, columns, reading.get("decimal"))
        try:
            data = np.load(io.BytesIO(data.data), allow_pickle=False)
        except (ValueError, MemoryError) as error:
            raise InputError(f"The file is no array of numbers that NumPy can read ({error}).") from None
    if label_column is not None or columns is not None:
        raise InputError(f"Only a table has columns to name; a {type(data).__name__} does not.")
    return Numbers(_as_matrix(data))


def _as_matrix(data: Any) -> Any:
    try:
        values = data if scipy.sparse.issparse(data) else np.asarray(data)
        if hasattr(data, "filled"):
            values = np.asarray(data.astype(np.float64).filled(np.nan))
        if values.dtype == object and values.ndim:
            values = np.array(values.tolist(), np.float64)
    except (TypeError, ValueError):
        raise InputError("Every row must hold numbers, and as many as the other rows.") from None
    if values.ndim != 2 or values.dtype.kind not in "biuf":
        raise InputError(
            f"Give real numbers in rows and columns, not a {type(data).__name__} of {values.dtype} in the "
            f"shape {values.shape}."
        )
    values = values if values.dtype in (np.float32, np.float64) else values.astype(np.float64)
    if scipy.sparse.issparse(values):
        values = scipy.sparse.csr_array(values, copy=True)
        values.sum_duplicates()
    return values


def _from_pandas(frame: Any, label_column: str | None, columns: Sequence[Any] | None) -> Numbers:
    from coterie.tables.totals import refuse_sums

    if label_column is None and columns is None and all(dtype.kind == "f" for dtype in set(frame.dtypes)):
        values = _as_matrix(frame.to_numpy(na_value=np.nan))
        refuse_sums(values, frame.index)
        return Numbers(values, frame.index.tolist(), frame.columns.tolist())
    from coterie.interop.frames import table_of

    has_index = frame.index.name is not None or frame.index.tolist() != list(range(len(frame)))
    is_level = label_column is not None and label_column in frame.index.names and label_column not in frame
    cells = (frame.reset_index(label_column) if is_level else frame).reset_index(drop=True)
    index = frame.index.tolist() if has_index else None
    named = None if columns is None else list(map(str, columns))
    numbers = _from_table(table_of(cells), label_column, named, None, index)
    if numbers.column_labels is None:
        return numbers
    own_names = {str(name): name for name in cells.columns}
    return replace(numbers, column_labels=[own_names.get(name, name) for name in numbers.column_labels])


def _refuse_numbered_header(table: "Table") -> None:
    frame = table.frame
    if table.is_text and table.header is None and frame.height and frame.width > 1:
        numbers = [str(cell) for cell in frame.row(0)]
        if numbers == frame.columns and any(not dtype.is_integer() for dtype in frame.dtypes):
            raise table.error(
                "the row could be data, or the numbers that pandas gives to columns without names; "
                "skip it with header=True, or read it with header=False.",
                0,
            )


def _from_table(
    table: "Table",
    label_column: str | None,
    columns: Sequence[Any] | None,
    decimal: str | None,
    row_labels: Sequence[Any] | None = None,
) -> Numbers:
    """Take the labels from a column of ids or names, and keep other text as attributes of the rows."""
    from coterie.tables.columns import find_column, listing
    from coterie.tables.from_table import column_values
    from coterie.tables.labels import typed_labels
    from coterie.tables.table import find_margins
    from coterie.tables.totals import refuse_sums

    frame, notes = table.frame, list(table.notes)
    if frame.is_empty():
        raise table.error("there are no rows of numbers.")
    cells, margins = {column.name: column for column in frame}, find_margins(table)
    if columns is None:
        chosen = [name for name in cells if name not in margins and _holds_numbers(table, cells[name])]
    else:
        chosen = [find_column(frame.columns, name, "numbers") for name in columns]
    if label_column is not None:
        label_column = find_column(frame.columns, label_column, "the nodes")
    elif row_labels is None:
        label_column = _find_labels(table, set(chosen), margins, may_be_chosen=columns is None)
    chosen = [name for name in chosen if name != label_column]
    if not chosen:
        raise table.error(f"no column holds numbers; the columns are {listing(frame.columns)}.")
    for name in chosen if columns is None else ():
        if cells[name].dtype.is_integer() and (_ID.fullmatch(name) or _CLASS.fullmatch(name)):
            raise table.error(
                f"the column {name!r} may hold ids or classes and no measurements; "
                "remove it, or list the columns to use with columns=."
            )
    if label_column is not None:
        labels = cells[label_column]
        row_labels = (typed_labels(labels)[0] if table.is_text else labels).to_list()
    used = {*chosen, *margins, label_column}
    others = [name for name in cells if name not in used]
    if others and columns is None:
        notes.append(f"{counted(len(others), 'column')} without numbers did not count: {listing(others)}.")
    parts = [_numbers_in(table, cells[name], decimal) for name in chosen]
    values = _as_matrix(parts[0] if len(parts) == 1 else np.hstack(parts))
    refuse_sums(values, () if row_labels is None else row_labels)
    return Numbers(
        values,
        row_labels,
        chosen if table.header is not None and all(part.shape[1] == 1 for part in parts) else None,
        {name: column_values(cells[name]) for name in others},
        tuple(notes),
    )


def _holds_numbers(table: "Table", column: "pl.Series") -> bool:
    import polars as pl

    if column.dtype in (pl.List, pl.Array):
        return column.dtype.inner.is_numeric()  # type: ignore[attr-defined]
    if column.dtype == pl.Object:
        return (
            isinstance(first := column[0], list | tuple | np.ndarray) and np.array(first).dtype.kind in "iuf"
        )
    return column.dtype == pl.Boolean or table.is_numeric(column.name)


def _find_labels(table: "Table", chosen: set[str], margins: set[str], may_be_chosen: bool) -> str | None:
    """Prefer a column that is named like ids to distinct names, and those to the numbers of the rows."""
    import polars as pl

    usable = [column for column in table.frame if column.dtype == pl.String or column.dtype.is_integer()]
    ids = [each for each in usable if _ID.fullmatch(each.name) and (may_be_chosen or each.name not in chosen)]
    names = [each for each in usable if each.name not in chosen and not table.is_numeric(each.name)]
    numbered = [column for column in usable if column.name in margins and column.name not in chosen]
    distinct = (each for each in (*ids, *names, *numbered) if each.drop_nulls().n_unique() == len(each))
    return next((column.name for column in distinct), None)


def _numbers_in(table: "Table", column: "pl.Series", decimal: str | None) -> Array:
    """Return a column of numbers, or of whole vectors, as a matrix."""
    import polars as pl

    if column.dtype == pl.Object:
        return _as_matrix(column.to_list())
    if column.dtype in (pl.List, pl.Array):
        lengths = column.list.len() if column.dtype == pl.List else column.arr.len()
        if (differs := lengths.ne_missing(lengths[0]) | lengths.is_null()).any():
            raise table.error(f"{column.name!r} is missing, or differs in length.", differs.arg_true()[0])
        return column.explode().to_numpy().reshape(len(column), -1)
    try:
        return table.numbers(column, decimal, "value").cast(pl.Float64).to_numpy()[:, None]
    except pl.exceptions.PolarsError:
        raise table.error(f"the column {column.name!r} holds no numbers.") from None
