"""Columns of node labels as sorted nodes and positions among them."""

import secrets
from itertools import accumulate, chain, count
from typing import cast
from unicodedata import normalize

import numpy as np
import polars as pl

from coterie.core.arrays import Array, Ids, frozen
from coterie.core.errors import counted
from coterie.core.jit import tight_kernel
from coterie.core.nodes import Nodes
from coterie.core.workers import spans

_PLAIN_INTEGER = r"^(0|-?[1-9][0-9]{0,99})$"
_MAX_TYPED_LABELS = 100_000  # More come from a machine, which makes no slips.
_ROWS_A_SLICE = 2**18
_TABLE_SLOTS_A_LABEL = 4


def typed_labels(*columns: pl.Series) -> list[pl.Series]:
    """Read text labels: all are integers if every one is written as a plain integer, else text."""
    if all(column.dtype.is_integer() for column in columns):
        return list(columns)
    texts = [column.cast(pl.String) for column in columns]
    # Names are told by their first rows, which spares a pass over the rest.
    parts = (*(text.head(100) for text in texts), *texts)
    if not all(part.str.contains(_PLAIN_INTEGER).all() for part in parts):
        return texts
    try:
        return [text.cast(pl.Int64) for text in texts]
    except pl.exceptions.InvalidOperationError:
        return [pl.Series(text.name, [label and int(label) for label in text], pl.Object) for text in texts]


def number_labels(*columns: pl.Series) -> tuple[Nodes, list[Ids]]:
    """Return the distinct labels of columns without nulls, and each column as positions in them."""
    types = {column.dtype for column in columns if len(column)}
    if types and all(dtype.is_integer() for dtype in types) and all(map(_fits_int64, columns)):
        return _number_integers([column.cast(pl.Int64) for column in columns])
    if types and all(dtype in (pl.String, pl.Categorical, pl.Enum) for dtype in types):
        return _number_by_hash([column.cast(pl.String) for column in columns])
    listed = [column.to_list() for column in columns]
    nodes = Nodes.sorted_from(chain.from_iterable(listed))
    return nodes, [nodes.positions(labels) for labels in listed]


def loose_spelling(labels: pl.Series) -> pl.Series:
    """Reduce text labels to what a slip of typing or saving would leave the same."""
    folded = labels.str.normalize("NFKC").str.replace_all("’", "'", literal=True).str.to_lowercase()
    return folded.str.strip_chars_end(" .").str.strip_suffix(".0")


def notes_on_spelling(nodes: Nodes) -> list[str]:
    """Point out labels read from text that may not be meant as they are. They stay as they are."""
    if not 1 < len(nodes) <= _MAX_TYPED_LABELS or not isinstance(nodes[0], str):
        return []
    labels, notes = pl.Series(nodes.array.tolist(), dtype=pl.String), []
    words = labels.filter(~labels.str.contains(_PLAIN_INTEGER))
    if 0 < len(words) <= len(labels) / 10:
        notes.append(f"All labels are text, because {words[0]!r} is not a plain integer as most are.")
    loose = loose_spelling(labels)
    if n_alike := len(loose) - loose.n_unique():
        first, second = labels.filter(loose == loose.filter(loose.is_duplicated())[0]).head(2)
        form = ascii if normalize("NFC", first) == normalize("NFC", second) else repr
        notes.append(
            f"{counted(n_alike, 'label')} spelled almost like another stayed apart, "
            f"such as {form(first)} and {form(second)}."
        )
    return notes


def _fits_int64(column: pl.Series) -> bool:
    return column.dtype == pl.Int64 or not column.cast(pl.Int64, strict=False).has_nulls()


def _number_integers(columns: list[pl.Series]) -> tuple[Nodes, list[Ids]]:
    """Number integers through a table of all ids, where they lie close together."""
    # Pieces stay in the processor's cache, where a copy of a whole column would be new memory.
    pieces = [[piece.to_numpy() for piece in column.get_chunks() if len(piece)] for column in columns]
    lowest = min(int(piece.min()) for piece in chain(*pieces))
    span = max(int(piece.max()) for piece in chain(*pieces)) - lowest + 1
    if span > _TABLE_SLOTS_A_LABEL * sum(map(len, columns)):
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


def _number_by_hash(columns: list[pl.Series]) -> tuple[Nodes, list[Ids]]:
    """Number labels by their hashes, which is faster than Polars' categories."""
    labels = pl.concat(columns)
    slices = spans(len(labels), len(labels) // _ROWS_A_SLICE)
    for attempt in count():
        hashes = labels.hash(secrets.randbits(63))
        room = 2 ** ((cast(int, hashes.approx_n_unique()) * 9 // 8).bit_length() + attempt)
        firsts, codes = np.empty(room, np.uint32), np.empty(len(labels), np.uint32)
        n_distinct = _number_hashes(
            frozen(hashes.to_numpy()), np.zeros((2 * room, 2), np.uint64), codes, firsts
        )
        distinct = labels.gather(firsts[:n_distinct])
        # Else there was too little room, or two labels had one hash.
        if n_distinct and all(
            distinct.gather(codes[start:end]).equals(labels[start:end]) for start, end in slices
        ):
            break
    order = distinct.arg_sort().to_numpy()
    ranks = np.empty(n_distinct, np.uint32)
    ranks[order] = np.arange(order.size)
    ends = np.cumsum([len(column) for column in columns[:-1]], dtype=np.int64)
    return Nodes(distinct.gather(order).to_numpy()), np.split(ranks.take(codes), ends)


@tight_kernel
def _number_hashes(hashes: Array, slots: Array, codes: Ids, firsts: Ids) -> int:
    """Number hashes by their first rows, and count them; 0 if `firsts` is too short.

    A slot holds a hash, and its number plus 1.
    """
    mask = np.uint64(slots.shape[0] - 1)
    n_distinct = 0
    for row in range(hashes.size):
        slot = hashes[row] & mask
        while slots[slot, 1] and slots[slot, 0] != hashes[row]:
            slot = (slot + np.uint64(1)) & mask
        if not slots[slot, 1]:
            if n_distinct == firsts.size:
                return 0
            firsts[n_distinct] = row
            n_distinct += 1
            slots[slot, 0], slots[slot, 1] = hashes[row], np.uint64(n_distinct)
        codes[row] = slots[slot, 1] - np.uint64(1)
    return n_distinct
