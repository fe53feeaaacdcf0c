"""A table from any file or library, before its columns are given a meaning."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, TypeVar

import polars as pl

from coterie.core.arrays import Array
from coterie.core.errors import InputError
from coterie.tables.body import Body
from coterie.tables.numbers import holds_numbers, read_numbers

Row: TypeAlias = list[str]
_Cells = TypeVar("_Cells")

SAMPLE_ROWS = 10_000
# What pandas, Polars, R and people call a column of row numbers.
_ROW_NUMBERS = re.compile(r"|Unnamed: [\d.]+|index|__index_level_\d+__|X(\.\d+)?|\.\.\.\d+|row\.names|#")


@dataclass(frozen=True)
class Table:
    """Rows and columns, with what is needed to say where a cell stands.

    Attributes
    ----------
    frame
        The cells. Its columns have the names in `header`, made distinct, or else their positions as text.
    header
        The names of the columns as they were written, if there are any.
    name, lines
        The file that the table is from, if any, and each row's line in text or its position in a frame.
    separator
        What stood between the fields, if the cells were read from text and so have no types of their
        own. A column is then Int64 if all its cells are plain integers, and else text.
    comments
        The text of the comments above the table.
    notes
        What the reader skipped or assumed.
    first_line
        What to add to `lines`, or to a row's position if there are none.
    places
        Says where a row stands, if the table was joined from blocks.
    folder_columns
        The columns that come from the names of folders, such as `year=2024`.
    body
        All rows of a long table of edges, whose `frame` then has only the first 131,072 or more.
    """

    frame: pl.DataFrame
    header: Row | None
    name: str = ""
    lines: Array | None = None
    separator: str | None = None
    comments: Sequence[str] = ()
    notes: Sequence[str] = ()
    first_line: int = 0
    places: Callable[[int], str] | None = None
    folder_columns: Sequence[str] = ()
    body: Body | None = None

    @property
    def n_rows(self) -> int:
        return self.frame.height if self.body is None else self.body.n_rows

    def column(self, name: str) -> pl.Series:
        """Return all cells of a column. Of the two ends in a `body`, only the first are at hand."""
        return self.frame[name] if self.body is None or name in self.body.ends else self.body.columns[name]

    def whole(self) -> "Table":
        """Return the table with all its rows in `frame`, reading it again if it has a `body`."""
        return self if self.body is None else self.body.read_whole()

    def comes_again(self, word: str, name: str) -> bool:
        """Tell whether a column of text has this word below its first row."""
        if self.body is None or name not in self.body.ends:
            return (self.column(name)[1:] == word).any()
        return self.body.first_row(name, self.body.labels == word, start=1) is not None

    def last_cell(self, name: str) -> Any:
        if self.body is None or name not in self.body.ends:
            return self.column(name)[-1]
        return self.body.labels[int(self.body.codes.searchsorted(self.body.ends[name][-1]))]

    def has_above_last_row(self, word: str, name: str) -> bool:
        if self.body is None or name not in self.body.ends:
            return (as_text(self.column(name)[:-1]) == word).any()
        return self.body.first_row(name, self.body.labels == word) not in (None, self.n_rows - 1)

    @property
    def is_text(self) -> bool:
        return self.separator is not None

    def place(self, row: int) -> str:
        row += self.n_rows if row < 0 else 0
        number = self.first_line + (row if self.lines is None else int(self.lines[row]))
        if self.places is not None:
            return self.places(number)
        if self.is_text:
            return f"{self.name}, line {number}"
        return f"{self.name}, row {number + 1}" if self.name else f"Row {number}"

    def take(self, rows: Array) -> "Table":
        return replace(self, frame=self.frame[rows], lines=rows if self.lines is None else self.lines[rows])

    def error(self, message: str, row: int | None = None) -> InputError:
        """Return the error "edges.csv, line 7: `message`"."""
        place = self.name if row is None else self.place(row)
        return InputError(f"{place}: {message}" if place else message[0].upper() + message[1:])

    def is_numeric(self, name: str) -> bool:
        column = self.column(name)
        return (self.is_text or column.dtype != pl.String) and holds_numbers(column)

    def numbers(self, column: pl.Series, decimal: str | None, noun: str = "weight") -> pl.Series:
        """Read a column of text as numbers, which an error calls by the `noun`."""
        return read_numbers(column, decimal, self.separator == ";", self.place, noun)

    def sample(self, name: str) -> pl.Series:
        """Return the filled cells in the first rows of a column, as text."""
        return as_text(self.frame[name].head(SAMPLE_ROWS).drop_nulls())


def as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_object() or column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
        return pl.Series([None if cell is None else str(cell) for cell in column.to_list()], dtype=pl.String)
    return column.cast(pl.String)


def distinct_names(header: Row) -> Row:
    """Give a column without a name its position for one, and number the repeats of a name."""
    seen: Counter[str] = Counter()
    names = list(header)
    for position in sorted(range(len(header)), key=lambda position: not header[position]):
        name = header[position] or str(position)
        while seen[name]:
            seen[name] += 1
            name = f"{name} ({seen[name]})"
        seen[name] = 1
        names[position] = name
    return names


def with_kept_columns(
    columns: Mapping[str, _Cells], kept: Mapping[str, _Cells], weight: object
) -> dict[str, _Cells]:
    """Add the columns `kept` as time and layer. Another that had such a name becomes "time (2)"."""
    displaced = [role for role, column in kept.items() if columns.get(role, column) is not column]
    if weight in displaced:
        raise InputError(
            f"The column {weight!r} holds the weights, and {weight}= gives its name to another; rename it."
        )
    return {**columns, **kept, **{distinct_names([*columns, role])[-1]: columns[role] for role in displaced}}


def find_margins(table: Table) -> set[str]:
    """Name the columns that hold row numbers, or that have neither a name nor any cell."""
    margins = set()
    for position, column in enumerate(map(table.column, table.frame.columns)):
        written = "" if table.header is None else table.header[position]
        is_empty = not written and 0 < column.null_count() == len(column)
        is_index = table.header is not None and column.dtype.is_integer() and _ROW_NUMBERS.fullmatch(written)
        if is_empty or (is_index and (not written.startswith("X") or counts_rows(column))):
            margins.add(column.name)
    return margins


def counts_rows(column: pl.Series) -> bool:
    head = column.head(SAMPLE_ROWS)
    return column.dtype.is_integer() and head.first() in (0, 1, 2) and (head.diff() == 1).all()


def check_first_row(table: Table, columns: Sequence[str], max_lone_share: float) -> list[str]:
    """Refuse a first row that may be a header after all, as its words never come again in `columns`.

    That says little if more than `max_lone_share` of all rows are like that; a note is returned then.
    """
    cells = table.frame.select(columns)
    if cells.height < 3 or any(dtype != pl.String for dtype in cells.dtypes):
        return []
    first = pl.Series(cells.row(0), dtype=pl.String)
    if not first.str.contains(r"^\D{2,}[12]?$").all():
        return []
    if any(table.comes_again(word, name) for name in columns for word in first.drop_nulls()):
        return []
    head = cells.head(SAMPLE_ROWS)
    is_lone = pl.concat(head.get_columns()).is_unique().to_numpy().reshape(head.width, -1).all(axis=0)
    shown = ", ".join(repr(cell) for cell in table.frame.row(0)[:5])
    if is_lone.mean() > max_lone_share:
        return [
            f"The first row ({shown}) was read as data; if it names the columns, say so with header=True."
        ]
    raise table.error(f"cannot tell whether {shown} is a header; say so with header=True or header=False.", 0)
