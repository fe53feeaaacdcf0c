"""A table that is read piece by piece, because it is large or lies in several files."""

import codecs
import os
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import polars as pl

from coterie.core.errors import InputError, counted
from coterie.readwrite.folders import Part, Path, find_parts, names_parts
from coterie.readwrite.source import (
    OLD_WORKBOOK,
    ZIP,
    PathLike,
    Source,
    are_paths_allowed,
    check_streamed,
    count_line_ends,
    decompressing,
    open_source,
    reading,
    unpacked_name,
    unpacked_stream,
)
from coterie.runtime.machine import require_memory
from coterie.runtime.work import threshold
from coterie.tables.table import Table

# Whole lines of a file, and how many of the file's own bytes have been read with them.
Pieces: TypeAlias = Generator[tuple[bytes, int], None, None]

PARQUET = b"PAR1\x15"
_READ_WHOLE = (ZIP, OLD_WORKBOOK, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_PIECE_BYTES = 2**21
_LEAST_PIECE_BYTES = 16  # Enough to tell a format.
_LARGE_BYTES = 2**22
_SAMPLED_BYTES = 2**17
_HEAD_LINES = 1000  # The layout is told from 200 rows, which may have empty lines between them.


@dataclass(frozen=True)
class Parts(Source):
    """Files that are one table. `data` has only the first lines of the largest, which tell the format."""

    parts: Sequence[Part] = ()

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    def whole(self) -> Source:
        if len(self.parts) > 1:
            raise self.error("only tables in CSV or Parquet can come in parts; name one file.")
        return open_source(self.parts[0].name, self.encoding)

    def check_expansion(self, n_bytes: int) -> None:
        check_streamed(n_bytes, self.size, self.name)


def piece_bytes() -> int:
    return max(threshold(_PIECE_BYTES), _LEAST_PIECE_BYTES)


def open_graph_source(path: PathLike | Sequence[Path], encoding: str | None) -> Source:
    """Like `open_table_source`, but of one large file too, read only the start."""
    if isinstance(path, list | tuple) and len(path) == 1 and isinstance(path[0], str | os.PathLike):
        path = path[0]
    if not (are_paths_allowed() and (parts := _large_file(path))):
        return open_table_source(path, encoding)
    head, rest = open_part(parts[0], encoding)
    with closing(rest):
        return (
            Parts(head.name, head.file_name, head.data, encoding, parts=parts) if next(rest, None) else head
        )


def open_table_source(path: Any, encoding: str | None) -> Source:
    """Open a file or a stream whole. Of a folder, a pattern or a list of files, read only the start."""
    if not (are_paths_allowed() and names_parts(path)):
        return open_source(path, encoding)
    parts = find_parts(path)
    head, rest = open_part(max(parts, key=lambda part: part.size), encoding)
    rest.close()
    if isinstance(path, str | os.PathLike):
        name = os.fspath(path)
    else:
        name = parts[0].name + (f" and {counted(len(parts) - 1, 'other file')}" if len(parts) > 1 else "")
    return Parts(name, head.file_name, head.data, encoding, parts=parts)


def _large_file(path: object) -> list[Part]:
    if (
        isinstance(path, str | os.PathLike)
        and path != "-"
        and os.path.isfile(name := os.path.expanduser(path))
    ):
        with reading(name):
            if (size := os.path.getsize(name)) >= threshold(_LARGE_BYTES):
                return [Part(name, size, {})]
    return []


def open_part(part: Part, encoding: str | None) -> tuple[Source, Pieces]:
    """Return the first lines of a file, and the rest in pieces. What cannot be cut at bytes comes whole."""
    pieces = _pieces(part.name)
    head, n_lines = [], 0
    for piece, _ in pieces:
        head.append(piece)
        if encoding or head[0].startswith(_READ_WHOLE):
            pieces.close()
            return open_source(part.name, encoding), pieces
        # The start of a piece usually has enough lines, and counting all would take a while.
        if (n_lines := n_lines + _count_rows(piece[:_SAMPLED_BYTES])) >= _HEAD_LINES:
            break
        if (n_lines := n_lines + _count_rows(piece[_SAMPLED_BYTES:])) >= _HEAD_LINES:
            break
    return Source(part.name, unpacked_name(part.name), b"".join(head)), pieces


def _count_rows(text: bytes) -> int:
    return count_line_ends(text) - text.count(b"\n#") - text.count(b"\n%")


def _pieces(name: str) -> Pieces:
    with reading(name), open(name, "rb") as packed, decompressing(name):
        file, size = unpacked_stream(packed), os.fstat(packed.fileno()).st_size
        begun: list[bytes | memoryview] = []
        n_bytes = 0
        while block := file.read(piece_bytes()):
            check_streamed(n_bytes := n_bytes + len(block), size, name)
            end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
            if end and n_bytes - len(block) + end >= _LEAST_PIECE_BYTES:
                yield b"".join((*begun, memoryview(block)[:end])), packed.tell()
                begun = [block[end:]]
            else:
                begun.append(block)
                require_memory(
                    2 * len(begun) * len(block), f"One line of {name}", "check that it is a table."
                )
        if any(begun):
            yield b"".join(begun), size


def with_folder_columns(block: Table, part: Part | None) -> Table:
    """Add the columns that a part's folders give, unless the part has them itself."""
    if part is None or not (added := [name for name in part.columns if name not in block.frame.columns]):
        return block
    values = [pl.Series(name, [part.columns[name]], _type_of(part.columns[name])) for name in added]
    frame = block.frame.hstack([value.new_from_index(0, block.frame.height) for value in values])
    header = None if block.header is None else [*block.header, *added]
    return replace(block, frame=frame, header=header, folder_columns=added)


def _type_of(value: object) -> type[pl.DataType]:
    return pl.String if isinstance(value, str) else pl.Int64


def differing_columns(part: str, other: str, columns: object, expected: object) -> InputError:
    return InputError(
        f"{part} has {columns} where {other} has {expected}; "
        "the parts of a table must agree, so name only those that belong together."
    )
