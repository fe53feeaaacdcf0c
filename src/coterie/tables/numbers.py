"""Numbers as people write them: with a decimal point or comma, and with thousands marked or not."""

import re
from collections.abc import Callable

import polars as pl

from coterie.core.errors import InputError
from coterie.tables.missing import MISSING

_NUMERIC = re.compile(r"[-+−]?[$€£]?[.,]?\d[\d.,'\xa0\u202f]*([eE][-+]?\d+)?%?|[-+]?(nan|NaN|[iI]nf)")
_SAMPLE = 200


def looks_numeric(cell: str) -> bool:
    return _NUMERIC.fullmatch(cell) is not None


def holds_numbers(column: pl.Series) -> bool:
    """Tell whether a column is meant as numbers, though some of its cells may be wrong."""
    if column.dtype != pl.String:
        return column.dtype.is_numeric() and column.null_count() < len(column)
    cells = [cell for cell in column.drop_nulls().head(_SAMPLE) if cell not in MISSING]
    return bool(cells) and 2 * sum(map(looks_numeric, cells)) >= len(cells)


def read_numbers(
    column: pl.Series,
    decimal: str | None,
    semicolons: bool,
    place: Callable[[int], str],
    noun: str = "weight",
) -> pl.Series:
    """Read finite numbers, or refuse the first cell that is none. A missing value becomes null.

    Without `decimal`, the cells tell the mark. `semicolons` between fields speak for a comma.
    """
    if column.dtype != pl.String:
        return column
    if (numbers := read_plain_numbers(column, decimal, semicolons)) is not None:
        return numbers
    cells = _with_nulls(column)
    readings = {mark: _read_with(cells, mark) for mark in decimal or ".,"}
    failures = {mark: cells.is_not_null() & numbers.is_null() for mark, numbers in readings.items()}
    valid = [mark for mark, failed in failures.items() if not failed.any()]
    if not valid:
        row = min(failures.values(), key=pl.Series.sum).arg_true()[0]
        remedy = "correct it, or ignore weights with weight=None" if noun == "weight" else "correct it"
        raise InputError(f"{place(row)}: the {noun} {column[row]!r} is not a finite number; {remedy}.")
    if len(valid) == 1 or not (differs := readings["."] != readings[","]).any():
        return readings[valid[0]]
    row = differs.arg_true()[0]
    has_commas = cells.str.contains(",", literal=True).any()
    if has_commas and semicolons:
        return readings[","]
    # Marks of thousands would leave small numbers unmarked.
    if not has_commas and (not semicolons or differs.all()):
        return readings["."]
    raise InputError(
        f"{place(row)}: the {noun} {column[row]!r} could be "
        f"{readings['.'][row]:g} or {readings[','][row]:g}; "
        "name the decimal mark with decimal='.' or decimal=','."
    )


def read_plain_numbers(column: pl.Series, decimal: str | None, semicolons: bool) -> pl.Series | None:
    """Read text if all of it is written as programs write numbers, so that no cell's meaning is open."""
    if not (decimal == "." or (decimal is None and not semicolons)):
        return None
    numbers = column.cast(pl.Float64, strict=False)
    n_missing = numbers.null_count()
    are_plain = n_missing == column.null_count() or n_missing == _with_nulls(column).null_count()
    return numbers if are_plain and numbers.is_finite().all() else None


def _with_nulls(column: pl.Series) -> pl.Series:
    return column.set(column.is_in(MISSING).fill_null(False), None)


def _read_with(cells: pl.Series, mark: str) -> pl.Series:
    grouping = "[" + ".,".replace(mark, "") + "' \xa0\u202f]"
    cells = cells.str.strip_chars().str.replace("−", "-", literal=True)
    ungrouped = cells.str.replace_all(grouping, "")
    well_grouped = cells.str.contains(rf"^[-+]?[1-9]\d{{0,2}}({grouping}\d{{3}})+([{mark}]\d*)?$")
    numbers = ungrouped.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return pl.select(
        pl.when(((ungrouped == cells) | well_grouped) & numbers.is_finite()).then(numbers)
    ).to_series()
