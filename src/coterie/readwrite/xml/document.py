"""An XML file in the hands of Expat: its encoding, its faults, and the meaning of its escapes."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from xml.parsers import expat

import numpy as np
import polars as pl

from coterie.core.errors import InputError
from coterie.readwrite.source import Source, count_line_ends
from coterie.runtime.progress import Progress, checkpoint

# Before version 2.6, Expat takes quadratic time over one long tag. Later versions wait until the
# unread input has doubled, so twice as much may be pending.
MAX_TAG_BYTES = 2**24
_BLOCK = 2**18
_VALUES_PER_CALL = 2**14
_DECLARATION_BYTES = 256
_UNDEFINED_ENTITY = expat.errors.codes[expat.errors.XML_ERROR_UNDEFINED_ENTITY]


class _Reached(Exception):  # noqa: N818
    """Stops the parser, with its offset."""


class Document:
    """A file as UTF-8, both in `data` and in the array `text`. Its first element is at the offset `root`."""

    def __init__(self, file: Source) -> None:
        self.file, self.data = file, _transcode(file)
        self.text, self.root = np.frombuffer(self.data, np.uint8), 0
        # Start at the root: after a DOCTYPE that names a DTD, Expat drops unknown entities in silence.
        self.root = self._find_root()

    def check(self, follow: Callable[[int], None]) -> None:
        """Refuse what is not well formed. After each block, `follow` gets the offset that was reached."""
        self._feed(expat.ParserCreate("utf-8"), follow)

    def line_of_tag(self, end: int) -> int:
        """Return the first line of the tag that ends at an offset."""
        return self._line_at(self.data.rfind(b"<", 0, end))

    def error(self, message: str, offset: int) -> InputError:
        return self.file.error(message, self._line_at(offset))

    def _line_at(self, offset: int) -> int:
        return count_line_ends(self.data[:offset]) + 1

    def _find_root(self) -> int:
        parser = expat.ParserCreate("utf-8")

        def refuse_definitions(_name: str, _system: str | None, _public: str | None, has_own: bool) -> None:
            if has_own:
                raise self.error(
                    "the DOCTYPE has definitions, such as entities, which can expand without bound; "
                    "remove it.",
                    parser.CurrentByteIndex,
                )

        def stop(*_: object) -> None:
            raise _Reached(parser.CurrentByteIndex)

        parser.StartDoctypeDeclHandler, parser.StartElementHandler = refuse_definitions, stop
        try:
            self._feed(parser, lambda _: None)
        except _Reached as reached:
            return reached.args[0]
        raise AssertionError("Expat refuses a file without an element.")

    def _feed(self, parser: expat.XMLParserType, follow: Callable[[int], None]) -> None:
        done, pending = self.root, 0
        with Progress(f"Reading {self.file.file_name}", len(self.data) - done) as progress:
            while True:
                block = self.text.data[done : done + max(_BLOCK, min(pending, MAX_TAG_BYTES // 4))]
                done += len(block)
                try:
                    parser.Parse(block, not block)
                except expat.ExpatError:
                    offset = self.root + max(parser.ErrorByteIndex, 0)
                    follow(offset)  # A limit may have been passed before.
                    raise self.error(self._fault(parser.ErrorCode, offset), offset) from None
                if not block:
                    return follow(done)
                follow(offset := self.root + max(parser.CurrentByteIndex, 0))
                if (pending := done - offset) > 2 * MAX_TAG_BYTES:
                    raise self.error(f"a tag is longer than {MAX_TAG_BYTES:,} bytes; shorten it.", offset)
                progress.advance(len(block))

    def _fault(self, code: int, offset: int) -> str:
        if code == _UNDEFINED_ENTITY:
            written = self.data[offset : offset + 60].decode(errors="replace")
            return f"an entity at {written!r} is not defined; write the character itself."
        return f"this is not whole, well-formed XML ({expat.ErrorString(code)}); export it again."


def decode_contents(written: pl.Series) -> pl.Series:
    """Return the text that the contents of some elements stand for, without their tags."""
    rows, mark = written.str.contains(r"[&<\r]").arg_true(), secrets.token_hex(16)
    texts: list[pl.Series] = []
    for first in range(0, rows.len(), _VALUES_PER_CALL):
        parser, parts = expat.ParserCreate(), list[str]()
        parser.buffer_text, parser.CharacterDataHandler = True, parts.append
        joined = written.gather(rows[first : first + _VALUES_PER_CALL]).str.join(mark).item()
        parser.Parse(f"<a>{joined}</a>", True)
        texts.append(pl.Series("".join(parts).split(mark)))
        checkpoint()
    return written.scatter(rows, pl.concat(texts)) if texts else written


def decode_attributes(written: pl.Series) -> pl.Series:
    """Unlike content, an attribute has a space for each tab or line end, and may hold "]]>"."""
    if not written.str.contains(r"[&\t\n\r]").any():
        return written
    return decode_contents(written.str.replace_all(r"\r\n|[\t\n\r]", " ").str.replace_all(">", "&gt;"))


def _transcode(file: Source) -> bytes:
    """Expat reports the declared encoding, but cannot decode those of several bytes, such as Shift JIS."""
    if file.encoding is None and file.data.isascii() and b"\0" not in file.data[:_DECLARATION_BYTES]:
        return file.data
    parser, declared = expat.ParserCreate(), None

    def note_encoding(_version: str, encoding: str | None, _standalone: int) -> None:
        nonlocal declared
        declared = encoding

    parser.XmlDeclHandler = note_encoding
    with suppress(expat.ExpatError, LookupError, ValueError):
        parser.Parse(file.data[:_DECLARATION_BYTES])
        if file.encoding is None and declared and "utf" not in declared.lower():
            return file.data.decode(declared).encode()
    return replace(file, encoding=file.encoding or declared).text().encode()
