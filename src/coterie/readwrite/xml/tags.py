"""Where the elements and attributes of an XML file are.

Expat checks the text and decodes it, but a call of a handler for each tag would take most of the time.
So a kernel follows Expat through the file, and notes the offsets.
"""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Array, Ids, Ints
from coterie.readwrite.graph_formats.elements import MAX_DEPTH
from coterie.readwrite.spans import Names, find_byte, number_name
from coterie.readwrite.xml.document import Document
from coterie.runtime.jit import inline, tight_kernel
from coterie.runtime.machine import require_memory

MAX_NAMES = 10_000
_OPEN, _CLOSE, _SLASH, _BANG, _QUERY, _DASH, _BRACKET, _EQUALS, _SPACE = b"<>/!?-]= "
_TOO_DEEP, _TOO_MANY_NAMES = 1, 2
_FAULTS = {
    _TOO_DEEP: f"is nested more than {MAX_DEPTH} deep",
    _TOO_MANY_NAMES: f"has more than {MAX_NAMES:,} names of tags and attributes",
}
_BYTES_PER_ITEM = 60  # Its entry here, and the columns that a reader makes of it.


class Items(NamedTuple):
    """Elements or attributes, in the order of the file. Element 0 is the file itself.

    Item `i` belongs to the element `parents[i]`, has the name numbered `names[i]`, and its content from start
    to end.
    """

    parents: Ids
    names: Array
    starts: Array
    ends: Array


def read_tags(document: Document) -> tuple[Items, Items, list[str]]:
    """Return the elements, the attributes, and the name that each number stands for."""
    text, names = document.text, Names.empty(MAX_NAMES)
    rooms = [document.data.count(sign) + 1 for sign in b"<="]
    require_memory(
        _BYTES_PER_ITEM * sum(rooms), f"Reading {document.file.name}", "give the graph as a list of edges."
    )
    offset = np.uint32 if text.size < 2**32 else np.int64
    elements, attributes = (
        Items(np.zeros(room, np.uint32), np.zeros(room, np.uint16), *np.zeros((2, room), offset))
        for room in rooms
    )
    cursor = np.array([document.root, 1, 0, 0, 0])

    def follow(end: int) -> None:
        if fault := _scan(text, end, cursor, elements, attributes, names):
            raise document.error(f"the file {_FAULTS[fault]}; export a simpler one.", cursor[0])

    document.check(follow)
    return (
        Items(*(column[: cursor[1]] for column in elements)),
        Items(*(column[: cursor[2]] for column in attributes)),
        names.spell(text),
    )


@inline
def _peek(text: Array, at: int) -> int:
    """Past its end, the text seems to close every tag."""
    return text[np.uint64(at)] if at < text.size else _CLOSE


@inline
def _is_in_name(byte: int) -> bool:
    return (byte > _SPACE) & (byte != _CLOSE) & (byte != _SLASH) & (byte != _EQUALS)


@inline
def _after_name(text: Array, at: int) -> int:
    while _is_in_name(_peek(text, at)):
        at += 1
    return at


@inline
def _after_spaces(text: Array, at: int) -> int:
    while _peek(text, at) <= _SPACE:
        at += 1
    return at


@inline
def _after_aside(text: Array, start: int) -> int:
    """Skip an instruction, which ends with ?>, or a comment or CDATA, which end with --> or ]]>."""
    is_instruction = _peek(text, start + 1) == _QUERY
    sign = _QUERY if is_instruction else _DASH if _peek(text, start + 2) == _DASH else _BRACKET
    at = find_byte(text, start + (3 if is_instruction else 6), _CLOSE)
    while at < text.size and not (text[at - 1] == sign and (is_instruction or text[at - 2] == sign)):
        at = find_byte(text, at + 1, _CLOSE)
    return at + 1


@inline
def _note(items: Items, item: int, parent: int, name: int, start: int, end: int) -> None:
    row = np.uint64(item)
    items.parents[row], items.names[row], items.starts[row], items.ends[row] = parent, name, start, end


@tight_kernel
def _scan(text: Array, end: int, cursor: Ints, elements: Items, attributes: Items, names: Names) -> int:
    """Note the tags that start before `end`, and return a fault or 0. Malformed text is safe to scan."""
    at, n_elements, n_attributes, parent, depth = cursor[0], cursor[1], cursor[2], cursor[3], cursor[4]
    while True:
        tag = at = find_byte(text, at, _OPEN)
        if tag >= end:
            break
        sign = _peek(text, tag + 1)
        if sign == _SLASH:
            elements.ends[np.uint64(parent)] = tag
            at, parent, depth = at + 2, np.int64(elements.parents[np.uint64(parent)]), depth - 1
        elif (sign == _BANG) | (sign == _QUERY):
            at = _after_aside(text, tag)
        else:
            at = _after_name(text, tag + 1)
            name = number_name(names, text, tag + 1, at)
            while name and _peek(text, at) <= _SPACE:
                key = _after_spaces(text, at)
                key_end = _after_name(text, key)
                at = _after_spaces(text, key_end)
                if _peek(text, at) == _EQUALS:
                    quote = _after_spaces(text, at + 1)
                    at = find_byte(text, quote + 1, _peek(text, quote))
                    key_name = number_name(names, text, key, key_end)
                    _note(attributes, n_attributes, n_elements, key_name, quote + 1, at)
                    at, n_attributes, name = at + 1, n_attributes + 1, name if key_name else 0
            if depth >= MAX_DEPTH or not name:
                cursor[0] = tag
                return _TOO_DEEP if name else _TOO_MANY_NAMES
            _note(elements, n_elements, parent, name, at + 1, at + 1)
            if _peek(text, at) != _SLASH:
                parent, depth = n_elements, depth + 1
            n_elements += 1
    cursor[0], cursor[1], cursor[2], cursor[3], cursor[4] = at, n_elements, n_attributes, parent, depth
    return 0
