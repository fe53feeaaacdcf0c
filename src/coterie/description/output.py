"""A description as a workbook, as one table in a file, or in the types of JSON."""

from typing import Any

import polars as pl

from coterie.core.errors import InputError, suggest
from coterie.description.citation import cite
from coterie.description.description import Description
from coterie.description.wording import MEANINGS
from coterie.readwrite.output import output_format, write_bytes
from coterie.readwrite.result_formats.table_output import (
    TABLE_FORMATS,
    encoded_workbook,
    spell_objects,
    write_table,
)
from coterie.readwrite.source import PathLike

FORMAT_VERSION = 1
TABLES = ("communities", "attributes", "nodes", "links")


def write_description(
    description: Description, path: PathLike, table: str | None, format: str | None
) -> list[str]:
    format = output_format(path, format, TABLE_FORMATS)
    if table is not None and table not in TABLES:
        raise InputError(f"There is no table {table!r}; {suggest(str(table), TABLES)}")
    if table is not None or format != "xlsx":
        frame = getattr(description, table or TABLES[0])
        return write_table(frame if format == "parquet" else _without_lists(frame), path, format=format)
    sheets, left_out = {}, []
    for name in TABLES:
        try:
            sheets[name] = _without_lists(getattr(description, name))
        except InputError as refusal:  # The other tables hold without it.
            left_out.append(f"The table {name!r} was left out. {refusal}")
    about = [
        ("method", cite(description._ties.found).text),
        *(("note", note) for note in (*description._ties.found.notes, *description.notes, *left_out)),
        *MEANINGS.items(),
    ]
    data, notes = encoded_workbook(sheets | {"about": pl.DataFrame(about, ["item", "text"], orient="row")})
    write_bytes(data, path)
    return left_out + notes


def _without_lists(frame: pl.DataFrame) -> pl.DataFrame:
    """Join the lists of names here, because the writer would add a note for each."""
    return frame.with_columns(column.list.join("; ") for column in frame if column.dtype == pl.List)


def as_dict(description: Description) -> dict[str, Any]:
    tables = {name: pl.DataFrame(map(_for_json, getattr(description, name))).to_dicts() for name in TABLES}
    return {"version": FORMAT_VERSION, **tables, "notes": list(description.notes)}


def _for_json(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Object:
        return spell_objects(column)
    if column.dtype.is_float():
        return column.set(~column.is_finite().fill_null(True), None)
    return column.cast(pl.String) if column.dtype.is_temporal() else column
