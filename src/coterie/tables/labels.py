"""Columns of node labels as sorted nodes and positions among them."""

import secrets
from itertools import accumulate, chain
from typing import cast

import numpy as np
import polars as pl

from coterie.core.arrays import NO_ID, Array, Ids, frozen
from coterie.graphs.nodes import Nodes
from coterie.runtime.forks import unforked
from coterie.runtime.intrinsics import prefetch
from coterie.runtime.jit import inline, tight_kernel
from coterie.runtime.work import split

PLAIN_INTEGER = r"^(0|-?[1-9][0-9]{0,99})$"
TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)
_MANY_LABELS = 5000  # Python numbers fewer in less time than Polars takes to start on them.
_ROWS_PER_SLICE = 2**18
_ROWS_AHEAD = 16
_TABLE_SLOTS_PER_LABEL = 4


def typed_labels(*columns: pl.Series) -> list[pl.Series]:
    """Read text labels: all are integers if every one is written as a plain integer, else text."""
    if all(column.dtype.is_integer() for column in columns):
        return list(columns)
    texts = [column.cast(pl.String) for column in columns]
    # Names are told by their first rows, which spares a pass over the rest.
    parts = (*(text.head(100) for text in texts), *texts)
    if not all(part.str.contains(PLAIN_INTEGER).all() for part in parts):
        return texts
    try:
        return [text.cast(pl.Int64) for text in texts]
    except pl.exceptions.InvalidOperationError:
        return [pl.Series(text.name, [label and int(label) for label in text], pl.Object) for text in texts]


def number_labels(*columns: pl.Series) -> tuple[Nodes, list[Ids]]:
    """Return the distinct labels of columns without nulls, and each column as positions in them."""
    types = {column.dtype for column in columns if len(column)}
    if types and all(dtype.is_integer() for dtype in types) and all(map(fits_int64, columns)):
        return _number_integers([column.cast(pl.Int64) for column in columns])
    are_many = sum(map(len, columns)) >= _MANY_LABELS
    if are_many and all(dtype in TEXT_TYPES for dtype in types):
        return _number_by_hash([column.cast(pl.String) for column in columns])
    listed = [column.to_list() for column in columns]
    nodes = Nodes.sorted_from(chain.from_iterable(listed))
    return nodes, [nodes.positions(labels) for labels in listed]


def fits_int64(column: pl.Series) -> bool:
    return column.dtype == pl.Int64 or not column.cast(pl.Int64, strict=False).has_nulls()


def _number_integers(columns: list[pl.Series]) -> tuple[Nodes, list[Ids]]:
    """Number integers through a table of all ids, where they lie close together."""
    # Pieces stay in the processor's cache, where a copy of a whole column would be new memory.
    pieces = [[piece.to_numpy() for piece in column.get_chunks() if len(piece)] for column in columns]
    lowest = min(int(piece.min()) for piece in chain(*pieces))
    span = max(int(piece.max()) for piece in chain(*pieces)) - lowest + 1
    if span > _TABLE_SLOTS_PER_LABEL * sum(map(len, columns)):
        return _number_by_hash(columns)
    present = np.zeros(span, bool)
    for piece in chain(*pieces):
        present[piece - lowest] = True
    position_of = np.cumsum(present, dtype=np.uint32) - np.uint32(1)
    positions = [np.empty(len(column), np.uint32) for column in columns]
    for column, numbered in zip(pieces, positions, strict=True):
        for piece, end in zip(column, accumulate(map(len, column)), strict=True):
            position_of.take(piece - lowest, out=numbered[end - len(piece) : end], mode="clip")
    return Nodes(np.flatnonzero(present) + lowest), positions


@unforked
def _number_by_hash(columns: list[pl.Series]) -> tuple[Nodes, list[Ids]]:
    labels = pl.concat(columns)
    codes, firsts = number_as_seen(labels)
    distinct = labels.gather(firsts)
    # With a second key Polars sorts rows of bytes, in half the time that it takes for text alone.
    order = pl.DataFrame({"a": distinct, "b": firsts}).select(pl.arg_sort_by("a", "b")).to_series().to_numpy()
    ranks = np.empty(order.size, np.uint32)
    ranks[order] = np.arange(order.size)
    for start, end in _slices(codes.size):
        codes[start:end] = ranks.take(codes[start:end])
    ends = np.cumsum([len(column) for column in columns[:-1]], dtype=np.int64)
    return Nodes.from_series(distinct.gather(order)), np.split(codes, ends)


def number_as_seen(labels: pl.Series) -> tuple[Ids, Ids]:
    """Number labels in the order in which they first come. Return each row's number, and those first rows.

    Labels are told apart by 96 bits of hashes with fresh seeds, which is faster than Polars' categories.
    Among a billion labels, two share those bits less than once in 10^11 calls.
    """
    hashes, check_seed = labels.hash(secrets.randbits(63)), secrets.randbits(63)
    room = 2 ** (cast(int, hashes.approx_n_unique()) * 9 // 8).bit_length()
    codes = np.empty(len(labels), np.uint32)
    while True:
        slots, firsts, n_distinct = np.zeros((2 * room, 2), np.uint64), np.empty(room, np.uint32), 0
        for start, end in _slices(len(labels)):
            both = (
                frozen(each.to_numpy()) for each in (hashes[start:end], labels[start:end].hash(check_seed))
            )
            n_distinct = number_hashes(*both, start, slots, codes, firsts, n_distinct)
            if n_distinct < 0:
                break
        else:
            return codes, firsts[:n_distinct]
        room *= 2


def _slices(n_rows: int) -> list[tuple[int, int]]:
    return split(n_rows, n_rows // _ROWS_PER_SLICE)


@tight_kernel
def number_hashes(
    hashes: Array, checks: Array, first_row: int, slots: Array, codes: Ids, firsts: Ids, n_distinct: int
) -> int:
    """Number further rows, and return how many labels there are by then; -1 if `firsts` is too short.

    A slot holds a hash, and then the upper half of its check above its number plus 1.
    """
    half = np.uint64(32)
    for row in range(hashes.size):
        slot, entry = _find_slot(hashes, checks, row, slots)
        if not entry:
            if n_distinct == firsts.size:
                return -1
            firsts[n_distinct] = first_row + row
            n_distinct += 1
            slots[slot, 0], slots[slot, 1] = hashes[row], checks[row] >> half << half | np.uint64(n_distinct)
        codes[first_row + row] = np.uint32(slots[slot, 1]) - np.uint32(1)
    return n_distinct


@tight_kernel
def look_up_hashes(hashes: Array, checks: Array, slots: Array, codes: Ids) -> None:
    """Write the number of each row that `number_hashes` has seen, or `NO_ID`. It may run at the same time."""
    for row in range(hashes.size):
        entry = _find_slot(hashes, checks, row, slots)[1]
        codes[row] = np.uint32(entry) - np.uint32(1) if entry else NO_ID


@inline
def _find_slot(hashes: Array, checks: Array, row: int, slots: Array) -> tuple[np.uint64, np.uint64]:
    """Return a row's slot, and its second word as it was seen: 0 if the slot is empty."""
    mask, half = np.uint64(slots.shape[0] - 1), np.uint64(32)
    prefetch(slots, np.uint64(2) * (hashes[min(row + _ROWS_AHEAD, hashes.size - 1)] & mask))
    slot = hashes[row] & mask
    entry = slots[slot, 1]
    while entry and (slots[slot, 0] != hashes[row] or entry >> half != checks[row] >> half):
        slot = (slot + np.uint64(1)) & mask
        entry = slots[slot, 1]
    return slot, entry
