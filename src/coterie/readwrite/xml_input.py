"""What the readers of GraphML and GEXF share.

Expat checks a file and decodes its entities. Calling Python for each tag would take ten times as
long as that check, so a scan only notes where the tags and their attributes stand.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Self
from xml.parsers import expat

import numpy as np
import polars as pl

from coterie.core.arrays import Array, Flags, Ints, objects
from coterie.core.jit import inline, tight_kernel
from coterie.core.progress import Progress
from coterie.readwrite.elements import FIRST_OF_SEVERAL, Attributes, Elements, numbers_or_texts
from coterie.readwrite.source import Source
from coterie.readwrite.tree import (
    FIRST_OWN_FAULT,
    MAX_DEPTH,
    NO_ROOM,
    TOO_DEEP,
    TOO_MANY_NAMES,
    Items,
    Names,
    Tree,
    next_byte,
    number_name,
    put_item,
)

# Before version 2.6, Expat takes quadratic time over one long tag.
MAX_TAG_BYTES = 2**24
_TOO_LONG = FIRST_OWN_FAULT
_FAULTS = {_TOO_LONG: f"a tag is longer than {MAX_TAG_BYTES:,} bytes; shorten it."}
_BLOCK = 2**20
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]{0,100}encoding\s*=\s*["'](?!(?i:utf-8))([\w.:-]+)""")
_TRUTH = {"true": True, "false": False, "1": True, "0": False, "yes": True, "no": False}
_NUMBER_TYPES = {"int", "integer", "long", "short", "byte", "biginteger", "float", "double", "bigdecimal"}
_OPEN, _CLOSE, _SLASH, _BANG, _QUERY, _DASH, _QUOTE, _APOSTROPHE = b"<>/!?-\"'"
_OPEN_BRACKET, _CLOSE_BRACKET = b"[]"
_IN_NAME = np.array([byte > ord(" ") and byte not in b"/>=" for byte in range(256)])


class XmlTree(Tree):
    """An element's value is all its content. An attribute is an item inside it, named like "@id"."""

    @classmethod
    def read(cls, file: Source, root: str, notes: list[str]) -> Self:
        """Read a file up to the end of its first graph."""
        if file.encoding is None and (declared := _DECLARED_ENCODING.match(file.data)):
            file = replace(file, encoding=declared[1].decode())
        # The scan refuses what would take Expat too long, or too much memory.
        tree = cls.scanned(file, _scan, _FAULTS)
        _check_well_formed(tree)
        if (name := tree.name(1)).rpartition(":")[2] != root:
            raise tree.error(f"the file starts with <{name[:40]}>, not <{root}>; check its format.", 1)
        graphs = tree.elements("graph")
        if not graphs.size:
            raise tree.error("there is no <graph> in this file; export it again.", 1)
        later = graphs[1:][tree.items.starts[graphs[1:]] > tree.items.ends[graphs[0]]]
        if later.size:
            notes.append(FIRST_OF_SEVERAL)
        return tree.before(later[0]) if later.size else tree

    def prefixed(self, name: str) -> str:
        """Writers disagree on the namespace, so elements are told by having the root's prefix."""
        prefix, colon, _ = self.name(1).rpartition(":")
        return prefix + colon + name

    def elements(self, name: str) -> Ints:
        return self.find(self.prefixed(name))

    def nearest(self, items: Ints, *kinds: Ints) -> Ints:
        """Return the innermost of the elements in `kinds` around each item, or 0."""
        stops = np.zeros(self.items.parents.size, bool)
        stops[np.concatenate(([0], *kinds))] = True
        around = self.items.parents[items].astype(np.int64)
        while (further := np.flatnonzero(~stops[around])).size:
            around[further] = self.items.parents[around[further]]
        return around

    def attribute(self, elements: Ints, name: str) -> pl.Series:
        """Return an attribute of each element, or null."""
        return self.attribute_values(self.child(elements, f"@{name}"))

    def attribute_values(self, attributes: Ints) -> pl.Series:
        return self.texts(
            attributes, "&\t\n\r", lambda text: self._parsed(text.replace('"', "&quot;"), '<v v="{}"/>')
        )

    def contents(self, elements: Ints) -> pl.Series:
        """Return the text in each element, without any tags."""
        return self.texts(elements, "&<\r", lambda text: self._parsed(text, "<v>{}</v>"))

    def _parsed(self, written: str, document: str) -> str:
        """Have Expat read a value in a document of its own, as its text or its only attribute."""
        parser, texts = expat.ParserCreate(), list[str]()

        def start_root(_name: str, attributes: dict[str, str]) -> None:
            texts.extend(attributes.values())
            parser.StartElementHandler = None

        parser.StartElementHandler, parser.CharacterDataHandler = start_root, texts.append
        try:
            parser.Parse(document.format(written), True)
        except expat.ExpatError:  # Beside an outside DTD, the check lets an unknown entity pass.
            raise self.file.error(
                f"an entity in {written[:60]!r} is not defined; write the character itself."
            ) from None
        return "".join(texts)

    def directions(
        self, elements: Ints, name: str, choices: Mapping[str, bool], default: bool | Flags
    ) -> Flags:
        """Read an attribute that says whether edges go one way."""
        attributes, one_way = self.child(elements, f"@{name}"), np.full(elements.size, default)
        stated = np.flatnonzero(attributes)
        words = self.attribute_values(attributes[stated]).str.strip_chars().str.to_lowercase()
        if not (known := words.is_in(list(choices))).all():
            row = known.not_().arg_true()[0]
            raise self.error(
                f"a direction is one of {', '.join(choices)}, not {words[row][:40]!r}.", elements[stated[row]]
            )
        one_way[stated] = words.is_in([word for word, chosen in choices.items() if chosen]).to_numpy()
        return one_way

    def graph_elements(
        self, nodes: Ints, edges: Ints, of_nodes: Attributes, of_edges: Attributes, notes: list[str]
    ) -> Elements:
        ids = self.attribute(nodes, "id")
        ends = self.attribute(edges, "source"), self.attribute(edges, "target")
        return Elements(
            ids, ends, of_nodes.columns(), of_edges.columns(), self.places(nodes), self.places(edges), notes
        )


def typed_values(texts: pl.Series, kind: str) -> Array:
    """Read values of a declared type. One that is not of that type stays text."""
    if kind in _NUMBER_TYPES:
        return numbers_or_texts(texts, as_floats=kind in ("float", "double"))
    if kind == "boolean":
        return objects([_TRUTH.get(text.lower(), text or None) for text in texts.str.strip_chars()])
    return texts.to_numpy()


def _check_well_formed(tree: Tree) -> None:
    parser = expat.ParserCreate("utf-8")

    def refuse_definitions(_name: str, _system: str | None, _public: str | None, has_own: bool) -> None:
        if has_own:
            raise tree.file.error(
                "the DOCTYPE has definitions, such as entities, which can expand without bound; remove it.",
                parser.CurrentLineNumber,
            )

    parser.StartDoctypeDeclHandler = refuse_definitions
    try:
        with Progress(f"Reading {tree.file.file_name}", len(tree.data)) as progress:
            for start in range(0, len(tree.data), _BLOCK):
                parser.Parse(block := tree.data[start : start + _BLOCK])
                progress.advance(len(block))
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise tree.file.error(
            f"this is not whole, well-formed XML ({expat.ErrorString(error.code)}); export it again.",
            error.lineno,
        ) from None


@inline
def _name_end(text: Array, at: int) -> int:
    while _IN_NAME[text[np.uint64(at)]]:
        at += 1
    return at


@inline
def _markup_end(text: Array, at: int) -> int:
    """Find the end of a comment, a CDATA section, a processing instruction or a DOCTYPE."""
    sign = _QUERY if text[at + 1] == _QUERY else text[at + 2]
    is_doubled = (sign == _DASH) | (sign == _OPEN_BRACKET)
    sign = _CLOSE_BRACKET if sign == _OPEN_BRACKET else sign
    at = next_byte(text, at + (6 if is_doubled else 3), _CLOSE)
    while at < text.size and (is_doubled or sign == _QUERY):
        if text[at - 1] == sign and (text[at - 2] == sign or not is_doubled):
            break
        at = next_byte(text, at + 1, _CLOSE)
    return at


@tight_kernel
def _scan(text: Array, items: Items, names: Names) -> tuple[int, int, int]:
    """Note the items of well-formed XML. Any other text that ends with a line feed is safe, too."""
    at, n_items, parent, depth = next_byte(text, 0, _OPEN), 1, 0, 0
    while at < text.size:
        tag, sign = at, text[np.uint64(at + 1)]
        if sign == _SLASH:
            items.ends[parent] = at if parent else 0
            at = next_byte(text, at, _CLOSE)
            parent, depth = int(items.parents[parent]), max(depth - 1, 0)
        elif (sign == _BANG) | (sign == _QUERY):
            at = _markup_end(text, at)
        elif n_items == items.names.size:
            return n_items, NO_ROOM, tag
        else:
            at, element, n_items = _name_end(text, at + 1), n_items, n_items + 1
            name = newest = number_name(names, text, tag + 1, at, 0)
            while at < text.size and text[np.uint64(at)] != _CLOSE and newest:
                end = _name_end(text, at)
                if end > at:
                    if n_items == items.names.size:
                        return n_items, NO_ROOM, tag
                    newest = number_name(names, text, at, end, 1)
                    while end + 1 < text.size and text[np.uint64(end)] != _QUOTE and text[end] != _APOSTROPHE:
                        end += 1
                    at = next_byte(text, end + 1, text[np.uint64(end)])
                    put_item(items, n_items, element, newest, end + 1, at)
                    n_items += 1
                at += 1
            at = min(at, text.size - 1)
            put_item(items, element, parent, name, at + 1, at + 1)
            if text[np.uint64(at - 1)] != _SLASH:
                parent, depth = element, depth + 1
            if depth > MAX_DEPTH or not newest:
                return n_items, TOO_DEEP if newest else TOO_MANY_NAMES, tag
        if at - tag > MAX_TAG_BYTES and text[tag + 2] != _OPEN_BRACKET:
            return n_items, _TOO_LONG, tag
        at = next_byte(text, at + 1, _OPEN)
    return n_items, 0, 0
