"""The keys and values of a GML file as arrays, so that they are read a column at a time."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from coterie.core.arrays import Array, Ints, frozen
from coterie.readwrite.graph_formats.elements import MAX_ATTRIBUTES, MAX_DEPTH
from coterie.readwrite.source import Source, count_line_ends
from coterie.readwrite.spans import Names, find_byte, number_name
from coterie.runtime.jit import inline, tight_kernel
from coterie.runtime.machine import require_memory

OPEN, QUOTE, _CLOSE, _HASH, _SPACE, _LF, _CR = b'["]# \n\r'
_NO_ROOM, _NOT_TEXT, _NO_PAIR, _UNCLOSED, _TOO_DEEP, _TOO_MANY_NAMES = range(1, 7)
_FAULTS = {
    _NOT_TEXT: "this is not text; name its format, or its encoding.",
    _NO_PAIR: "expected a key with its value, not {!r}; check the quotes and brackets, "
    "and that the file is whole.",
    _UNCLOSED: "the file ends inside a list; get a whole copy, or add a bracket.",
    _TOO_DEEP: f"the file is nested more than {MAX_DEPTH} deep; flatten it.",
    _TOO_MANY_NAMES: f"the file has more than {MAX_ATTRIBUTES:,} names of attributes; export fewer.",
}
_KEPT_OR_WIDE_SPACE = r'("[^"]*"|#[^\r\n]*)|[\s\x{FEFF}--\p{ASCII}]'
_BYTES_AN_ITEM = 10  # Few files have shorter items, and those are scanned again with more room.
_ITEM_SIZE = 22
_SIGN, _IN_KEY, _STARTS_KEY = 1, 2, 3
# What each byte may be part of; 0 for spaces, brackets and quotes.
_KINDS = np.array(
    [
        sum(
            bool(re.match(kind, bytes([byte])))
            for kind in (rb'[^\0- \[\]"]', rb"[\w.\x80-\xff-]", rb"[A-Za-z_\x80-\xff]")
        )
        for byte in range(256)
    ],
    np.uint8,
)


class Items(NamedTuple):
    """Item `i` lies inside `parents[i]`, has the name numbered `names[i]`, and a value from start to end.

    Items are in the order of the file. Item 0 is the file itself.
    """

    parents: Array
    names: Array
    starts: Ints
    ends: Ints


def plain_text(file: Source) -> Array:
    """Return UTF-8 that ends with a line feed, and has only ASCII's spaces between its words."""
    data = file.data
    if file.encoding or not data.isascii():
        data = pl.Series([file.text()]).str.replace_all(_KEPT_OR_WIDE_SPACE, "${1} ").cast(pl.Binary).item()
    return frozen(np.frombuffer(data if data.endswith(b"\n") else data + b"\n", np.uint8))


def scan(file: Source, text: Array) -> tuple[Items, list[str]]:
    """Return the items of a file's `plain_text`, and the name that each number stands for."""
    room = text.size // _BYTES_AN_ITEM + 2
    fault, at = (_NO_ROOM, 0) if text.min() else (_NOT_TEXT, int(text.argmin()))
    while fault == _NO_ROOM:
        require_memory(_ITEM_SIZE * room, f"Reading {file.name}", "give the graph as a list of edges.")
        items = Items(np.zeros(room, np.uint32), np.zeros(room, np.uint16), *np.zeros((2, room), np.int64))
        names = Names.empty(MAX_ATTRIBUTES)
        (n_items, fault, at), room = _scan(text, items, names), 2 * room
    if fault:
        word = "".join(str(text[at : at + 40].data, "utf-8", "ignore").split()[:1])
        raise file.error(_FAULTS[fault].format(word), line_at(text, at))
    return Items(*(column[:n_items] for column in items)), names.spell(text)


def line_at(text: Array, offset: int) -> int:
    return count_line_ends(text[:offset].tobytes()) + 1


@inline
def _after_gap(text: Array, at: int) -> int:
    """Skip spaces and comments."""
    while at < text.size and (text[np.uint64(at)] <= _SPACE or text[np.uint64(at)] == _HASH):
        if text[np.uint64(at)] == _HASH:
            while text[at] != _LF and text[at] != _CR:
                at += 1
        at += 1
    return at


@inline
def _after_run(text: Array, at: int, kind: int) -> int:
    while _KINDS[text[np.uint64(at)]] >= kind:
        at += 1
    return at


@tight_kernel
def _scan(text: Array, items: Items, names: Names) -> tuple[int, int, int]:
    """Note each key with its value, in text that ends with a line feed."""
    at, n_items, parent, depth = _after_gap(text, 0), 1, 0, 0
    while at < text.size:
        if depth and text[np.uint64(at)] == _CLOSE:
            at, parent, depth = _after_gap(text, at + 1), int(items.parents[parent]), depth - 1
            continue
        key, key_end = at, _after_run(text, at, _IN_KEY)
        at = _after_gap(text, key_end)
        if _KINDS[text[np.uint64(key)]] != _STARTS_KEY or at == text.size:
            return n_items, _NO_PAIR, key
        opening = text[np.uint64(at)]
        start = end = at + ((opening == OPEN) | (opening == QUOTE))
        if opening != OPEN:
            end = find_byte(text, start, QUOTE) if opening == QUOTE else _after_run(text, start, _SIGN)
        if opening == _CLOSE or end == text.size:
            return n_items, _NO_PAIR, key
        if n_items == items.names.size:
            return n_items, _NO_ROOM, key
        name = number_name(names, text, key, key_end)
        item = np.uint64(n_items)
        items.parents[item], items.names[item] = parent, name
        items.starts[item], items.ends[item] = start, end
        if opening == OPEN:
            parent, depth = n_items, depth + 1
        if depth > MAX_DEPTH or not name:
            return n_items, _TOO_DEEP if name else _TOO_MANY_NAMES, key
        at, n_items = _after_gap(text, end + (opening == QUOTE)), n_items + 1
    return n_items, _UNCLOSED if depth else 0, text.size - 1
