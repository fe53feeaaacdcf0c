"""Attribute dictionaries as columns, and back."""

from collections.abc import Collection, Mapping
from itertools import chain
from typing import Any

from coterie.core.arrays import Array, objects


def columns_of(rows: Collection[Mapping[Any, Any]]) -> dict[str, Array]:
    """Turn a dictionary a row into an object array a key, with None where a row lacks the key."""
    keys = dict.fromkeys(chain.from_iterable(filter(None, rows)))
    return {str(key): objects([row.get(key) for row in rows]) for key in keys}


def rows_of(columns: Mapping[str, Array], n_rows: int) -> list[dict[str, Any]]:
    """Turn columns into a dictionary a row, leaving out missing values."""
    rows: list[dict[str, Any]] = [{} for _ in range(n_rows)]
    for name, column in columns.items():
        for row, value in zip(rows, column.tolist(), strict=True):
            if value is not None:
                row[name] = value
    return rows
