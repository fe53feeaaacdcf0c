"""Attribute dictionaries as columns, and back."""

from collections.abc import Collection, Iterable, Mapping
from itertools import chain, repeat
from typing import Any

import numpy as np

from coterie.core.arrays import Array, objects


def keys_of(rows: Iterable[Mapping[Any, Any]]) -> dict[Any, None]:
    """Return the keys of any of the rows, in the order in which they first come."""
    return dict.fromkeys(chain.from_iterable(filter(None, rows)))


def columns_of(rows: Collection[Mapping[Any, Any]], keys: Iterable[Any] | None = None) -> dict[str, Array]:
    """Turn a dictionary a row into an object array a key, with None where a row lacks the key."""
    return {str(key): _column(rows, key) for key in (keys_of(rows) if keys is None else keys)}


def _column(rows: Collection[Mapping[Any, Any]], key: Any) -> Array:
    try:
        return np.fromiter(map(dict.get, rows, repeat(key)), object, len(rows))  # type: ignore[arg-type]
    except TypeError:  # Other mappings take a slower call.
        return objects([row.get(key) for row in rows])


def rows_of(columns: Mapping[str, Array], n_rows: int) -> list[dict[str, Any]]:
    """Turn columns into a dictionary a row, leaving out missing values."""
    rows: list[dict[str, Any]] = [{} for _ in range(n_rows)]
    for name, column in columns.items():
        for row, value in zip(rows, column.tolist(), strict=True):
            if value is not None:
                row[name] = value
    return rows
