"""What the scanners of GML and XML do with spans of UTF-8: number them as names, or cut them out."""

import secrets
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from coterie.core.arrays import Array, Ints, frozen
from coterie.runtime.jit import inline, tight_kernel
from coterie.runtime.work import split

_SLOT_BITS = 17
_BYTES_PER_PIECE = 2**20


class Names(NamedTuple):
    """A hash table of numbers, and each name's start and end. `spans[0, 0]` counts the names."""

    hashes: Array
    numbers: Array
    spans: Ints
    seed: int

    @classmethod
    def empty(cls, limit: int) -> Self:
        hashes, numbers = np.zeros(2**_SLOT_BITS, np.uint64), np.zeros(2**_SLOT_BITS, np.uint16)
        return cls(hashes, numbers, np.zeros((limit + 1, 2), np.int64), secrets.randbits(62))

    def spell(self, text: Array) -> list[str]:
        """Return the name that each number stands for. That of 0 is empty."""
        spans = self.spans[1 : self.spans[0, 0] + 1].tolist()
        return ["", *(str(text[start:end].data, "utf-8") for start, end in spans)]


@inline
def number_name(names: Names, text: Array, start: int, end: int) -> int:
    """Number a name from 1, or return 0 if there are too many."""
    hashed = np.uint64(names.seed)
    for at in range(start, end):
        hashed = (hashed ^ np.uint64(text[np.uint64(at)])) * np.uint64(0x9E3779B97F4A7C15)
    slot = hashed >> np.uint64(64 - _SLOT_BITS)
    while names.numbers[slot] and names.hashes[slot] != hashed:
        slot = (slot + np.uint64(1)) % np.uint64(2**_SLOT_BITS)
    if not names.numbers[slot] and names.spans[0, 0] + 1 < len(names.spans):
        names.spans[0, 0] = count = names.spans[0, 0] + 1
        names.spans[count, 0], names.spans[count, 1] = start, end
        names.hashes[slot], names.numbers[slot] = hashed, count
    return names.numbers[slot]


@inline
def find_byte(text: Array, at: int, byte: int) -> int:
    """Return the offset of the next such byte, or the end of the text."""
    while at < text.size and text[np.uint64(at)] != byte:
        at += 1
    return at


def cut(text: Array, starts: Array, ends: Array) -> pl.Series:
    """Return the text from each start to its end."""
    pieces = [pl.Series(dtype=pl.String)]
    for first, last in split(starts.size, int(ends.sum() - starts.sum() + starts.size) // _BYTES_PER_PIECE):
        firsts, lasts = frozen(starts[first:last], np.int64), frozen(ends[first:last], np.int64)
        joined = np.empty(lasts.sum() - firsts.sum() + firsts.size, np.uint8)
        _join(text, firsts, lasts, joined)
        pieces.append(pl.Series([str(joined[:-1].data, "utf-8")]).str.split("\0")[0])
    return pl.concat(pieces)


@tight_kernel
def _join(text: Array, starts: Ints, ends: Ints, joined: Array) -> None:
    n_bytes = 0
    for value in range(starts.size):
        for at in range(starts[value], ends[value]):
            joined[np.uint64(n_bytes)] = text[np.uint64(at)]
            n_bytes += 1
        joined[np.uint64(n_bytes)] = 0
        n_bytes += 1
