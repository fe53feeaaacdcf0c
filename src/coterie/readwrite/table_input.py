"""The one door for a table in a file, whether that is text, a workbook or Parquet."""

from coterie.readwrite.parts import PARQUET
from coterie.readwrite.source import OLD_WORKBOOK, ZIP, Source
from coterie.readwrite.text.layout import EDGES, Subject
from coterie.readwrite.text.pieces import text_input
from coterie.tables.columns import ReadOptions
from coterie.tables.gathering import Planner, gather
from coterie.tables.table import Table


def read_table(
    file: Source, options: ReadOptions, subject: Subject = EDGES, planner: Planner | None = None
) -> Table:
    """Read a table. With a `planner`, a long one has only its first rows in `frame`, and all in `body`."""
    if is_parquet(file):
        from coterie.readwrite.parquet import parquet_input

        return gather(parquet_input(file), planner)
    return gather(text_input(as_text_file(file, options, subject), options, subject), planner)


def is_parquet(file: Source) -> bool:
    return file.data.startswith(PARQUET)


def is_workbook(file: Source) -> bool:
    return file.data.startswith((ZIP, OLD_WORKBOOK))


def as_text_file(file: Source, options: ReadOptions, subject: Subject) -> Source:
    """Return a workbook's sheet as text, and any other file as it is."""
    if not is_workbook(file):
        return file
    from coterie.readwrite.excel import sheet_as_text

    return sheet_as_text(file.whole(), options.sheet, subject)
