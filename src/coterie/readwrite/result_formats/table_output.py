"""A table as CSV, TSV, Parquet or an Excel workbook."""

import io
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, cast

import polars as pl

from coterie.core.errors import InputError
from coterie.readwrite.guard import guard
from coterie.readwrite.output import output_format, write_bytes
from coterie.readwrite.source import PathLike
from coterie.readwrite.values import label_texts
from coterie.runtime.forks import unforked
from coterie.runtime.progress import Progress
from coterie.tables.columns import listing
from coterie.tables.labels import TEXT_TYPES, typed_labels
from coterie.tables.table import as_text

_EXCEL_ROWS = 2**20 - 1
_EXCEL_CHARACTERS = 32_767
_EXCEL_EXACT = 10**15
_NARROWEST_COLUMN, _WIDEST_COLUMN = 9, 60  # In characters.
# Without quotes, a reader would split these at another separator, trim them or take them for comments.
NEEDS_QUOTES = r"[,;\t]|^[\s#%]|\s$"


def write_table(table: pl.DataFrame, path: PathLike, *, format: str | None = None) -> list[str]:
    """Write a Polars table as csv, tsv, parquet or xlsx, and return notes on what had to change."""
    if not isinstance(table, pl.DataFrame):
        raise InputError(
            f"This {type(table).__name__} is not a Polars table; make one with polars.DataFrame."
        )
    data, notes = encoded_table(table, output_format(path, format, TABLE_FORMATS))
    write_bytes(data, path)
    return notes


@unforked
def encoded_table(table: pl.DataFrame, format: str) -> tuple[bytes, list[str]]:
    table, changes = _without_objects(table) if format == "parquet" else _with_flat_cells(table)
    data, notes = TABLE_FORMATS[format](table)
    return data, notes + changes


def _without_objects(table: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    objects = [column for column in table if column.dtype == pl.Object]
    note = "Labels of mixed or other types were written as text; JSON keeps their types."
    return table.with_columns(map(spell_objects, objects)), [note] if objects else []


def spell_objects(column: pl.Series) -> pl.Series:
    """Write a column of Python objects as text. A missing one stays missing."""
    cells = column.to_list()
    texts = iter(label_texts([cell for cell in cells if cell is not None]))
    return pl.Series(column.name, [None if cell is None else next(texts) for cell in cells], pl.String)


def _with_flat_cells(table: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Spell the lists, durations and the like for which text and workbooks have no cell."""
    table, notes = _without_objects(table)
    others = [each for each in table if each.dtype.is_nested() or each.dtype in (pl.Binary, pl.Duration)]
    if others:
        notes.append(f"The cells of {listing([each.name for each in others])} were written as text.")
    return table.with_columns(map(_spell_cells, others)), notes


def _spell_cells(column: pl.Series) -> pl.Series:
    if column.dtype not in (pl.List, pl.Array):
        return as_text(column).alias(column.name)
    texts = [None if cell is None else "; ".join(map(str, cell)) for cell in column.to_list()]
    return pl.Series(column.name, texts, pl.String)


def _encode_delimited(table: pl.DataFrame, separator: str) -> tuple[bytes, list[str]]:
    texts = [column.cast(pl.String) for column in table if column.dtype in TEXT_TYPES]
    guarded = [guard(column) for column in texts]
    header, notes = guard(pl.Series(table.columns, dtype=pl.String))
    quoted = any(
        column.str.contains(NEEDS_QUOTES).any()
        or (len(column) and typed_labels(column)[0].dtype != pl.String)
        for column in texts
    )
    table = table.with_columns(column for column, _ in guarded)
    table.columns = header.to_list()
    file = io.BytesIO()
    table.write_csv(file, separator=separator, quote_style="non_numeric" if quoted else "necessary")
    return file.getvalue(), notes + [note for _, each in guarded for note in each]


def _parquet(table: pl.DataFrame) -> tuple[bytes, list[str]]:
    file = io.BytesIO()
    table.write_parquet(file)
    return file.getvalue(), []


def encoded_workbook(sheets: Mapping[str, pl.DataFrame]) -> tuple[bytes, list[str]]:
    """Return a workbook with one sheet per table, and notes on what had to change."""
    import xlsxwriter

    if (height := max(table.height for table in sheets.values())) > _EXCEL_ROWS:
        raise InputError(f"A worksheet holds {_EXCEL_ROWS:,} rows, not {height:,}; write CSV or Parquet.")
    file, notes = io.BytesIO(), []
    n_cells = sum(table.height * table.width for table in sheets.values())
    with (
        Progress("Writing the workbook", n_cells) as progress,
        xlsxwriter.Workbook(file, {"in_memory": True, "nan_inf_to_errors": True}) as workbook,
    ):
        bold = workbook.add_format({"bold": True})
        for name, given in sheets.items():
            table, changes = _with_flat_cells(given)
            notes += changes
            sheet = workbook.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for position, column in enumerate(table):
                sheet.write_string(0, position, column.name, bold)
                _write_cells(sheet, position, column)
                progress.advance(len(column))
    return file.getvalue(), notes


def _write_cells(sheet: Any, position: int, column: pl.Series) -> None:
    # Excel rounds a number to 15 digits.
    long = column.dtype.is_integer() and (column.cast(pl.Float64).abs() >= _EXCEL_EXACT).any()
    width = max(len(column.name), _NARROWEST_COLUMN)
    if long or not column.dtype.is_numeric():
        column = column.cast(pl.String)
        width = max(width, cast(int, column.str.len_chars().max() or 0))
        if width > _EXCEL_CHARACTERS:
            raise InputError(f"A cell holds at most {_EXCEL_CHARACTERS:,} characters; write CSV.")
    sheet.set_column(position, position, min(width, _WIDEST_COLUMN) + 2)
    write = sheet.write_string if column.dtype == pl.String else sheet.write_number
    for row, value in enumerate(column.to_list(), 1):
        if value is not None:
            write(row, position, value)


TABLE_FORMATS: dict[str, Callable[[pl.DataFrame], tuple[bytes, list[str]]]] = {
    "csv": partial(_encode_delimited, separator=","),
    "tsv": partial(_encode_delimited, separator="\t"),
    "parquet": _parquet,
    "xlsx": lambda table: encoded_workbook({"Sheet1": table}),
}
