"""Masses and totals with one column per snapshot or per category, of which a row uses few.

Values are whole numbers below 2**53. They add up exactly, so an entry goes when its last holder
does, and the totals never have more entries than the masses. Only one thread may change a table.
"""

from typing import NamedTuple, Self

import numpy as np

from coterie.core.arrays import Array, Floats, Ids, Ints, frozen
from coterie.runtime.jit import inline, tight_kernel

_ROOM_PER_ENTRY = 4  # A row that moves takes twice its length; the rest makes repacking rare.
_PRECISION = 2.0**51


class SparseRows(NamedTuple):
    """Row `r` has the entries `starts[r]:ends[r]`, by ascending column, and can grow to `limits[r]`.

    Rows lie in one half of `columns` and `values`, whose unused part is `free[0]:free[1]`. When
    that runs out they are packed into the other half. Pages that stay unwritten take no memory.
    """

    shape: tuple[int, int]
    starts: Ints
    ends: Ints
    limits: Ints
    columns: Ids
    values: Floats
    free: Ints

    @classmethod
    def empty(cls, shape: tuple[int, int], room: int) -> Self:
        starts, ends, limits = np.zeros((3, shape[0]), np.int64)
        pool = np.empty(2 * room, np.uint32), np.empty(2 * room)
        return cls(shape, starts, ends, limits, *pool, np.array([0, room], np.int64))

    @classmethod
    def of(cls, shape: tuple[int, int], rows: Array, columns: Array, values: Array) -> Self:
        """Build a table from distinct entries, listed so that each row's columns ascend."""
        kept = np.flatnonzero(values)
        kept = kept[np.argsort(rows[kept], kind="stable")]
        table = cls.empty(shape, _ROOM_PER_ENTRY * kept.size + 1)
        sizes = np.bincount(rows[kept], minlength=shape[0])
        table.ends[:] = table.limits[:] = np.cumsum(sizes)
        table.starts[:], table.free[0] = table.ends - sizes, kept.size
        table.columns[: kept.size], table.values[: kept.size] = columns[kept], values[kept]
        return table

    def take(self, rows: Array, axis: int = 0) -> Self:
        """Copy distinct rows, as an array's `take` does."""
        return self._copy(rows, rows.size)

    def copy(self) -> Self:
        return self.padded(self.shape[0])

    def padded(self, n_rows: int) -> Self:
        """Copy all rows, followed by empty ones."""
        return self._copy(np.arange(self.shape[0]), n_rows)

    def summed(self, labels: Array) -> Self:
        """Add up the rows of each label."""
        sums = self.empty((int(labels.max(initial=0)) + 1, self.shape[1]), self.values.size // 2)
        _add_rows(sums, frozen(labels, np.uint32), self)
        return sums

    def _copy(self, rows: Array, n_rows: int) -> Self:
        table = self.empty((n_rows, self.shape[1]), self.values.size // 2)
        _copy_rows(self, frozen(rows, np.uint32), table)
        return table


def whole_numbers(columns: Array, masses: Floats, n_columns: int) -> tuple[Floats, Floats]:
    """Return masses as whole multiples of one unit per column, and those units."""
    totals = np.bincount(columns, masses, n_columns)
    units = np.where(totals > 0, totals, 1) / _PRECISION
    return np.ceil(masses / units[columns]), units


@inline
def _seek(table: SparseRows, row: int, column: int) -> int:
    """Return the entry of a row's column, or -1."""
    low, end = table.starts[row], table.ends[row]
    if low == end or column < table.columns[low]:
        return -1
    # Without gaps in the columns, as in a community that lasts, this is the entry itself.
    high = min(low + np.int64(column) - np.int64(table.columns[low]), end - 1)
    if table.columns[high] > column:
        while low < high:
            middle = (low + high) >> 1
            if table.columns[middle] < column:
                low = middle + 1
            else:
                high = middle
    return high if table.columns[high] == column else -1


@inline
def value_at(table: SparseRows, row: int, column: int) -> float:
    entry: int = _seek(table, row, column)
    return table.values[entry] if entry >= 0 else 0.0


@inline
def _relocate(table: SparseRows, row: int, capacity: int) -> None:
    start, size = table.free[0], table.ends[row] - table.starts[row]
    for offset in range(size):
        table.columns[start + offset] = table.columns[table.starts[row] + offset]
        table.values[start + offset] = table.values[table.starts[row] + offset]
    table.starts[row], table.ends[row] = start, start + size
    table.limits[row] = table.free[0] = start + capacity


@inline
def _make_room(table: SparseRows, row: int, size: int) -> None:
    if table.free[0] + 2 * size > table.free[1]:
        room = table.values.size // 2
        table.free[0] = room if table.free[1] == room else 0
        table.free[1] = table.free[0] + room
        for other in range(table.starts.size):
            _relocate(table, other, table.ends[other] - table.starts[other])
    _relocate(table, row, 2 * size)


@inline
def _add_row(totals: SparseRows, row: int, masses: SparseRows, node: int) -> None:
    n_new = 0
    for entry in range(masses.starts[node], masses.ends[node]):
        found = _seek(totals, row, masses.columns[entry])
        if found >= 0:
            totals.values[found] += masses.values[entry]
        n_new += found < 0
    if totals.ends[row] + n_new > totals.limits[row]:
        _make_room(totals, row, totals.ends[row] - totals.starts[row] + n_new)
    # Merge from the back, until the last new column has its place.
    old, entry = totals.ends[row] - 1, masses.ends[node] - 1
    totals.ends[row] += n_new
    while n_new:
        slot = old + n_new
        if old >= totals.starts[row] and totals.columns[old] >= masses.columns[entry]:
            entry -= totals.columns[old] == masses.columns[entry]
            totals.columns[slot], totals.values[slot] = totals.columns[old], totals.values[old]
            old -= 1
        else:
            totals.columns[slot], totals.values[slot] = masses.columns[entry], masses.values[entry]
            entry, n_new = entry - 1, n_new - 1


@tight_kernel
def transfer(totals: SparseRows, masses: SparseRows, node: int, own: int, target: int) -> None:
    """Move a node's masses from one row of the totals to another."""
    first_gap = end = totals.ends[own]
    for entry in range(masses.starts[node], masses.ends[node]):
        found = _seek(totals, own, masses.columns[entry])
        totals.values[found] -= masses.values[entry]
        first_gap = first_gap if totals.values[found] else min(first_gap, found)
    totals.ends[own] = first_gap
    for entry in range(first_gap, end):
        slot = totals.ends[own]
        totals.columns[slot], totals.values[slot] = totals.columns[entry], totals.values[entry]
        totals.ends[own] += totals.values[slot] != 0
    _add_row(totals, target, masses, node)


@tight_kernel
def _add_rows(sums: SparseRows, labels: Ids, masses: SparseRows) -> None:
    for node in range(labels.size):
        _add_row(sums, np.int64(labels[node]), masses, node)


@tight_kernel
def _copy_rows(source: SparseRows, rows: Ids, table: SparseRows) -> None:
    slot = 0
    for position in range(rows.size):
        table.starts[position] = slot
        for entry in range(source.starts[rows[position]], source.ends[rows[position]]):
            table.columns[slot], table.values[slot] = source.columns[entry], source.values[entry]
            slot += 1
        table.ends[position] = table.limits[position] = slot
    table.free[0] = slot
