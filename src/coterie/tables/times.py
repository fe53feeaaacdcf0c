"""A column of times, cut into windows."""

import datetime
import math
import numbers
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from coterie.core.arrays import Array, Ids
from coterie.core.errors import InputError
from coterie.tables.labels import number_labels

Window: TypeAlias = float | str | datetime.timedelta | None

_QUARTER = re.compile(r"(\d{4})[- ]?[Qq]([1-4])")


def number_times(
    column: Array, window: Window, describe: Callable[[int], str], option: str = "window"
) -> tuple[list[Any], Ids]:
    """Return the start of each window that has an edge, ascending, and each row's window.

    `option` is the name by which errors call the length of a window.
    """
    times = read_times(column, describe)
    if not times.size:
        return [], np.empty(0, np.uint32)
    if times.dtype.kind != "M":
        starts, (codes,) = _number_times(times if window is None else _floor_numbers(times, window, option))
        return starts, codes
    moments = pl.Series(times.astype("datetime64[us]"))
    microseconds, (codes,) = number_labels(
        (moments if window is None else _truncate_dates(moments, window, option)).dt.epoch()
    )
    distinct = microseconds.array.astype("datetime64[us]")
    days = distinct.astype("datetime64[D]")
    return (days if (days == distinct).all() else distinct).tolist(), codes


def _number_times(times: Array) -> tuple[list[Any], list[Ids]]:
    if times.dtype.kind == "f" and not (np.abs(times).max() < 2**53 and (times == np.rint(times)).all()):
        distinct, codes = np.unique(times, return_inverse=True)
        return distinct.tolist(), [codes.astype(np.uint32)]
    whole, positions = number_labels(pl.Series(times.astype(np.int64) if times.dtype.kind == "f" else times))
    return list(whole), positions


def _floor_numbers(times: Array, window: Window, option: str) -> Array:
    window = _require_number(window, option)
    if times.dtype.kind == "i" and window == int(window) < 2**63:
        return times.astype(np.int64) // int(window) * int(window)
    # 0.3 lies in the window from 0.3, although 0.3 / 0.1 is just below 3.
    counts = np.floor(np.nextafter(np.nextafter(times / window, np.inf), np.inf))
    if not np.abs(counts).max() < 2**50:
        raise InputError(f"{option}={window!r} is too short to tell at times this large; lengthen it.")
    return np.round(counts * window, 12 - math.floor(math.log10(window)))


def _require_number(length: Window, option: str) -> float:
    if not isinstance(length, float | int):
        raise InputError(
            f"The times are plain numbers, so give {option}={length!r} as a number in their unit."
        )
    return length


def _truncate_dates(moments: pl.Series, window: Window, option: str) -> pl.Series:
    return _apply_length(moments.dt.truncate, window, option)


def add_duration(times: Array, length: Window, option: str) -> Array:
    """Return numbers or moments that are later by a length of time."""
    if times.dtype.kind != "M":
        amount = _require_number(length, option)
        is_whole = times.dtype.kind in "iu" and amount == int(amount) and int(times.max()) + amount < 2**62
        return times.astype(np.int64) + int(amount) if is_whole else times + float(amount)
    moments = pl.Series(times.astype("datetime64[us]"))
    later = _apply_length(
        lambda by: moments.dt.offset_by(by) if isinstance(by, str) else moments + by, length, option
    )
    return later.to_numpy()


def _apply_length(apply: Callable[[Any], pl.Series], given: Window, option: str) -> pl.Series:
    with suppress(pl.exceptions.PolarsError, OverflowError):
        length = datetime.timedelta(seconds=given) if isinstance(given, float | int) else given
        if length and (
            re.match("[^-]*[1-9]", length) if isinstance(length, str) else length.total_seconds() > 0
        ):
            return apply(length)
    raise InputError(
        f"{option}={given!r} is no length of time; give seconds, or text such as '30m', '1h', '1d', '1w', "
        "'1mo' or '1y'."
    )


def read_times(column: Array, describe: Callable[[int], str]) -> Array:
    """Return numbers, or moments in UTC where a zone is given. No value is missing."""
    if column.dtype.kind in "iuM" or (column.dtype.kind == "f" and np.isfinite(column).all()):
        return np.asarray(column)
    values = column.tolist()
    are_numbers = bool(values) and _number(values[0]) is not None
    read = _number if are_numbers else _moment
    try:
        parsed = {value: read(value) for value in set(values)}
        times = list(map(parsed.__getitem__, values))
    except TypeError:  # A cell holds a list or the like.
        times = list(map(read, values))
    if None in times:
        row = times.index(None)
        raise InputError(
            f"{describe(row)} has the time {values[row]!r}, which cannot be read; give all times as "
            "numbers, or all as dates such as 2024-03-31 or 2024-03-31 14:30."
        )
    return np.array(times) if are_numbers else pl.Series(times, dtype=pl.Datetime).to_numpy()


def _number(value: Any) -> float | None:
    if isinstance(value, numbers.Integral) and abs(int(value)) < 2**63:
        return int(value)
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, np.datetime64) and math.isfinite(number := float(value)):
            return number
    return None


def _moment(value: Any) -> datetime.datetime | None:
    text = str(value).strip()
    if quarter := _QUARTER.fullmatch(text):
        text = f"{quarter[1]}-{3 * int(quarter[2]) - 2:02}"
    with suppress(ValueError, OverflowError):
        moment = datetime.datetime.fromisoformat(f"{text}-01" if len(text) == len("2024-03") else text)
        return moment.astimezone(datetime.UTC).replace(tzinfo=None) if moment.tzinfo else moment
    return None
