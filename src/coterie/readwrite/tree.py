"""A nested file as arrays, so that XML and GML are read a column at a time and not an element at a time."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from coterie.core.arrays import Array, Ints, frozen
from coterie.core.errors import InputError
from coterie.core.groups import Groups
from coterie.core.jit import inline, tight_kernel
from coterie.core.workers import require_memory, spans
from coterie.readwrite.source import Source, count_line_ends

MAX_DEPTH = 200
MAX_NAMES = 10_000
NO_ROOM, TOO_DEEP, TOO_MANY_NAMES, FIRST_OWN_FAULT = range(1, 5)
_FAULTS = {
    TOO_DEEP: f"the file is nested more than {MAX_DEPTH} deep; flatten it.",
    TOO_MANY_NAMES: f"the file has more than {MAX_NAMES:,} names of attributes; export fewer.",
}
_SLOT_BITS = 15
_BYTES_AN_ITEM = 10  # Few files have shorter items, and those are scanned again with more room.
_ITEM_SIZE = 22
_BYTES_A_PIECE = 2**20


class Items(NamedTuple):
    """Item `i` lies inside `parents[i]`, has the name numbered `names[i]`, and a value from start to end.

    Items are in the order of the file. Item 0 is the file itself, and stands for an item that is absent.
    """

    parents: Array
    names: Array
    starts: Ints
    ends: Ints


class Names(NamedTuple):
    """A hash table of numbers, and each name's start, end and mark. `spans[0, 0]` counts the names."""

    hashes: Array
    numbers: Array
    spans: Ints
    seed: int


@dataclass(frozen=True)
class Tree:
    """The items of a file whose text is `data`. `number_of` has the number of each name."""

    file: Source
    data: bytes
    items: Items
    number_of: dict[str, int]

    @classmethod
    def scanned(cls, file: Source, scan: Callable[..., Any], faults: Mapping[int, str]) -> Self:
        """Run a kernel `scan(text, items, names)` that returns the number of items, a fault and its place."""
        data = file.utf8()
        if (at := data.find(0)) >= 0:
            raise _error_at(file, data, "this is not text; name its format, or its encoding.", at)
        text, room, fault = frozen(np.frombuffer(data, np.uint8)), len(data) // _BYTES_AN_ITEM + 2, NO_ROOM
        while fault == NO_ROOM:
            require_memory(_ITEM_SIZE * room, f"Reading {file.name}", "give the graph as a list of edges.")
            items = Items(
                np.zeros(room, np.uint32), np.zeros(room, np.uint16), *np.zeros((2, room), np.int64)
            )
            hashes, numbers = np.zeros(2**_SLOT_BITS, np.uint64), np.zeros(2**_SLOT_BITS, np.uint16)
            names = Names(hashes, numbers, np.zeros((MAX_NAMES + 1, 3), np.int64), secrets.randbits(62))
            (n_items, fault, at), room = scan(text, items, names), 2 * room
        if fault:
            word = "".join(data[at : at + 40].decode(errors="ignore").split()[:1])
            raise _error_at(file, data, (_FAULTS | dict(faults))[fault].format(word), at)
        spelled = names.spans[1 : names.spans[0, 0] + 1].tolist()
        words = ("@" * mark + data[start:end].decode() for start, end, mark in spelled)
        number_of = {word: number for number, word in enumerate(words, 1)}
        return cls(file, data, Items(*(column[:n_items] for column in items)), number_of)

    @property
    def text(self) -> Array:
        return frozen(np.frombuffer(self.data, np.uint8))

    def name(self, item: int) -> str:
        return ["", *self.number_of][self.items.names.take(item, mode="clip")]

    def before(self, item: int) -> Self:
        """Leave out this item and all that follow."""
        return replace(self, items=Items(*(column[:item] for column in self.items)))

    def find(self, name: str) -> Ints:
        """Return the items of this name."""
        return np.flatnonzero(self.items.names == self.number_of.get(name, MAX_NAMES + 1))

    def rows_of(self, owners: Ints, items: Array) -> Ints:
        """Return the row of each item among the ascending `owners`, or -1."""
        if np.array_equal(owners, items):
            return np.arange(owners.size)
        rows = np.searchsorted(owners, items)
        return np.where(np.append(owners, -1)[rows] == items, rows, -1)

    def child(self, owners: Ints, name: str) -> Ints:
        """Return the item of this name inside each owner, or 0."""
        found, children = self.find(name), np.zeros(owners.size + 1, np.int64)
        children[self.rows_of(owners, self.items.parents[found])] = found
        return children[:-1]

    def inside(
        self, owners: Ints, names: Iterable[str], check_count: Callable[[int], None]
    ) -> Iterator[tuple[str, Array, Array]]:
        """Yield each of the names that is directly inside the owners, its items and their owners' rows."""
        row_of, is_wanted = np.full(self.items.parents.size, -1, np.int32), np.zeros(MAX_NAMES + 1, bool)
        row_of[owners] = np.arange(owners.size)
        is_wanted[[self.number_of[name] for name in names]] = True
        found = np.flatnonzero(is_wanted[self.items.names])
        found = found[row_of[self.items.parents[found]] >= 0]
        starts, entries = by_name = Groups.from_labels(self.items.names[found], len(self.number_of) + 1)
        check_count(int(np.count_nonzero(by_name.sizes())))
        for name, number in self.number_of.items():
            if (items := found[entries[starts[number] : starts[number + 1]]]).size:
                yield name, items, row_of[self.items.parents[items]]

    def texts(self, items: Ints, signs: str = "", decode: Callable[[str], str] = str) -> pl.Series:
        """Return values, and null for item 0. Those that hold any of the `signs` pass through `decode`."""
        if not items.any():
            return pl.Series(dtype=pl.String).extend_constant(None, items.size)
        starts, ends, pieces = self.items.starts[items], self.items.ends[items], []
        n_bytes = int(ends.sum() - starts.sum())
        if n_bytes > len(self.data):
            raise self.file.error("values are nested in one another; flatten them.")
        decode = cache(decode)
        for first, last in spans(items.size, (n_bytes + items.size) // _BYTES_A_PIECE):
            joined = np.empty(int(ends[first:last].sum() - starts[first:last].sum()) + last - first, np.uint8)
            _join(self.text, starts[first:last], ends[first:last], joined)
            text = str(joined[:-1].data, "utf-8")
            piece = pl.Series([text]).str.split("\0")[0]
            if present := [sign for sign in signs if sign in text]:
                rows = piece.str.contains_any(present).arg_true()
                piece = piece.scatter(rows, list(map(decode, piece.gather(rows).to_list())))
            pieces.append(piece)
        texts = pl.concat(pieces)
        return texts if items.all() else texts.set(pl.Series(items == 0), None)

    def place(self, item: int) -> str:
        return self.file.place(count_line_ends(self.data[: self.items.starts[item]]) + 1)

    def places(self, items: Ints) -> Callable[[int], str]:
        return lambda row: self.place(items[row])

    def error(self, message: str, item: int) -> InputError:
        return InputError(f"{self.place(item)}: {message}")


def _error_at(file: Source, data: bytes, message: str, offset: int) -> InputError:
    return file.error(message, count_line_ends(data[:offset]) + 1)


@inline
def number_name(names: Names, text: Array, start: int, end: int, mark: int) -> int:
    """Number a name from 1, or return 0 if there are too many. A `mark` of 1 puts "@" before it."""
    hashed = np.uint64(names.seed)
    for at in range(start, end):
        hashed = (hashed ^ np.uint64(text[np.uint64(at)])) * np.uint64(0x9E3779B97F4A7C15)
    slot = hashed >> np.uint64(64 - _SLOT_BITS)
    while names.numbers[slot]:
        number = names.numbers[slot]
        if names.hashes[slot] == hashed and names.spans[number, 2] == mark:
            return number
        slot = (slot + np.uint64(1)) % np.uint64(2**_SLOT_BITS)
    if names.spans[0, 0] < MAX_NAMES:
        names.spans[0, 0] = count = names.spans[0, 0] + 1
        names.spans[count, 0], names.spans[count, 1], names.spans[count, 2] = start, end, mark
        names.hashes[slot], names.numbers[slot] = hashed, count
    return names.numbers[slot]


@inline
def put_item(items: Items, item: int, parent: int, name: int, start: int, end: int) -> None:
    at = np.uint64(item)
    items.parents[at], items.names[at], items.starts[at], items.ends[at] = parent, name, start, end


@inline
def next_byte(text: Array, at: int, byte: int) -> int:
    """Find a byte, or else the end of the text."""
    while at < text.size and text[np.uint64(at)] != byte:
        at += 1
    return at


@tight_kernel
def _join(text: Array, starts: Ints, ends: Ints, joined: Array) -> None:
    n_bytes = 0
    for value in range(starts.size):
        for at in range(starts[value], ends[value]):
            joined[np.uint64(n_bytes)] = text[np.uint64(at)]
            n_bytes += 1
        joined[np.uint64(n_bytes)] = 0
        n_bytes += 1
