"""The bytes of a file, wherever they come from and however they are compressed."""

import bz2
import codecs
import gzip
import io
import lzma
import math
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import IO, Any, TypeAlias

from coterie.core.errors import InputError, counted
from coterie.runtime.machine import require_memory

PathLike: TypeAlias = str | os.PathLike[str] | IO[Any]

ZIP, OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # How such files start.
MAX_BYTES = 2**33
# Edge lists shrink 3 to 10 times. A sparse matrix of text shrinks far more, but is not this large.
MAX_EXPANSION = 200
_ALWAYS_EXPANDED = 2**28
_BLOCK = 2**24
_OPENING_BYTES = 2**14
_MAGIC_BYTES = 16
# Workbooks, NumPy's arrays and the projects of Gephi and Cytoscape are archives in their own right.
_OWN_MEMBER = re.compile(r"\[Content_Types\]\.xml|mimetype|\w+\.npy|Project_xml|CytoscapeSession.*")
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")
_UNPACKERS: dict[bytes, Any] = {rb"\x1f\x8b": gzip.open, rb"BZh\d1AY&SY": bz2.open, rb"\xfd7zXZ": lzma.open}
_max_bytes: ContextVar[int] = ContextVar("max_bytes", default=MAX_BYTES)
_paths_allowed: ContextVar[bool] = ContextVar("paths_allowed", default=True)


@contextmanager
def size_limit(n_bytes: int) -> Iterator[None]:
    """Within the block, refuse files of more than `n_bytes` once decompressed, in place of 8 GiB."""
    token = _max_bytes.set(n_bytes)
    try:
        yield
    finally:
        _max_bytes.reset(token)


@contextmanager
def without_paths() -> Iterator[None]:
    """Within the block, read only open files, so that a stranger's text cannot name one."""
    token = _paths_allowed.set(False)
    try:
        yield
    finally:
        _paths_allowed.reset(token)


def reading_limits() -> Callable[[], AbstractContextManager[None]]:
    """Return a block that applies this thread's `size_limit` and `without_paths` in another thread."""
    n_bytes, are_paths_allowed = _max_bytes.get(None), _paths_allowed.get()

    @contextmanager
    def applied() -> Iterator[None]:
        with (
            nullcontext() if n_bytes is None else size_limit(n_bytes),
            nullcontext() if are_paths_allowed else without_paths(),
        ):
            yield

    return applied


@dataclass(frozen=True)
class Source:
    """A file's decompressed `data`. `name` is for messages, and `file_name` tells the format.

    A sheet of a workbook becomes text with tabs, for which `is_sheet` is set. `notes` say how it was chosen.
    """

    name: str
    file_name: str
    data: bytes
    encoding: str | None = None
    is_sheet: bool = False
    notes: tuple[str, ...] = ()

    @property
    def suffix(self) -> str:
        """The extension in lower case, such as ".csv" for `edges.CSV.gz`."""
        return PurePath(self.file_name).suffix.lower()

    @cached_property
    def opening(self) -> bytes:
        """The first whole lines, which tell the format, as UTF-8 with a line feed after each."""
        start = self.data[:_OPENING_BYTES]
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            start = start.decode("utf-16", "replace").encode()
        lines = start.removeprefix(codecs.BOM_UTF8).lstrip().splitlines()
        is_cut = len(self.data) > _OPENING_BYTES and len(lines) > 1 and len(lines[-1]) < _OPENING_BYTES // 8
        return b"".join(line + b"\n" for line in (lines[:-1] if is_cut else lines))

    def whole(self) -> "Source":
        """Return a source with all of the file, where `data` may have only its start."""
        return self

    def check_expansion(self, n_bytes: int) -> None:
        check_expansion(n_bytes, self)

    def text(self, first_line: int = 1) -> str:
        """Decode the file. Line ends stay as they are."""
        import webencodings

        try:
            return webencodings.decode(self.data, self.encoding or "utf-8", errors="strict")[0]
        except LookupError:
            raise InputError(f"There is no encoding {self.encoding!r}; try windows-1252.") from None
        except UnicodeDecodeError as error:
            raise self.error(
                f"this is not {error.encoding.upper()} text; save the file as UTF-8, "
                "or name its encoding, such as encoding='windows-1252'.",
                first_line - 1 + len(error.object[: error.end].splitlines()),
            ) from None

    def utf8(self) -> bytes:
        """Return the text as UTF-8 that ends with a line feed, for a kernel to scan."""
        data = self.data
        if self.encoding or not data.isascii():
            data = self.text().replace("\ufeff", "").encode()  # Joining files leaves byte order marks inside.
        return data if data.endswith(b"\n") else data + b"\n"

    def place(self, line: int | None = None) -> str:
        return self.name if line is None else f"{self.name}, line {line}"

    def error(self, message: str, line: int | None = None) -> InputError:
        """Return the error "edges.csv, line 7: `message`"."""
        return InputError(f"{self.place(line)}: {message}")


def count_line_ends(text: bytes) -> int:
    return text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")


def open_source(path: PathLike, encoding: str | None = None) -> Source:
    """Read a path, "-" for standard input, or an open file. Compression is told by content."""
    if not (isinstance(path, str | os.PathLike) or hasattr(path, "read")):
        raise InputError(f"A {type(path).__name__} is not a file; pass a path or an open file.")
    name = os.fspath(path) if isinstance(path, str | os.PathLike) else str(getattr(path, "name", "The input"))
    with reading(name):
        if not isinstance(path, str | os.PathLike):
            data = _read_up_to(path, _max_bytes.get(), name)
        elif not _paths_allowed.get():
            raise InputError(f"Files cannot be opened by name here; send the data in place of {name!r}.")
        elif name == "-":
            name = "Standard input"
            data = _read_up_to(sys.stdin.buffer, _max_bytes.get(), name)
        else:
            with open(os.path.expanduser(path), "rb") as file:
                size = os.fstat(file.fileno()).st_size  # A pipe's is 0.
                _check_size(size, _max_bytes.get(), name)
                data = file.read() if size else _read_up_to(file, _max_bytes.get(), name)
    if isinstance(path, io.TextIOBase) and not data.isascii():
        encoding = "utf-8"  # The stream has decoded the text, whatever encoding that declares.
    with decompressing(name):
        return Source(name, *_unpack(name, data), encoding)


def are_paths_allowed() -> bool:
    return _paths_allowed.get()


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Within the block, an error of the system becomes a sentence about this file."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"There is no file {name!r}; check its name and folder.") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not {error.encoding.upper()} text; open it in binary mode.") from None
    except OSError as error:
        raise InputError(f"Cannot read {name!r}: {error.strerror or error}.") from None


@contextmanager
def decompressing(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} cannot be decompressed ({error}); get a whole copy of it.") from None


def check_expansion(n_bytes: int, source: Source) -> None:
    """Refuse a format with compression of its own that says it expands to `n_bytes`."""
    _check_size(n_bytes, _expansion_limit(source.data), source.name)


def check_streamed(n_bytes: int, n_packed: int, name: str) -> None:
    """Limit a table that is never held whole. Only its expansion counts, unless a caller has set a limit."""
    chosen = _max_bytes.get(math.inf)
    if n_bytes > (limit := int(min(chosen, max(_ALWAYS_EXPANDED, MAX_EXPANSION * n_packed)))):
        raise _too_large(name, limit, is_fixed=limit == chosen)


def _expansion_limit(packed: bytes) -> int:
    return min(_max_bytes.get(), max(_ALWAYS_EXPANDED, MAX_EXPANSION * len(packed)))


def unpacked_name(name: str) -> str:
    path = PurePath(name)
    return path.stem if path.suffix.lower() in _PACKED_SUFFIXES else path.name


def unpacked_stream(file: IO[bytes]) -> IO[bytes]:
    """Return what decompresses a file of gzip, bzip2 or xz as it is read, or else the file itself."""
    start = file.read(_MAGIC_BYTES)
    file.seek(0)
    return next((unpacker(file) for magic, unpacker in _UNPACKERS.items() if re.match(magic, start)), file)


def _unpack(name: str, data: bytes) -> tuple[str, bytes]:
    file_name, packed = unpacked_name(name), io.BytesIO(data)
    if (stream := unpacked_stream(packed)) is not packed:
        return file_name, _read_up_to(stream, _expansion_limit(data), name)
    if not data.startswith(ZIP):
        return file_name, data
    archive = zipfile.ZipFile(io.BytesIO(data))
    members = [each for each in archive.namelist() if not (each.endswith("/") or each.startswith("__MACOSX"))]
    if any(map(_OWN_MEMBER.fullmatch, members)):
        return file_name, data
    if len(members) != 1:
        raise InputError(f"{name} holds {counted(len(members), 'file')}; extract the one to read.")
    return PurePath(members[0]).name, _read_up_to(archive.open(members[0]), _expansion_limit(data), name)


def _read_up_to(file: IO[Any], limit: int, name: str) -> bytes:
    whole = io.BytesIO()
    while block := file.read(_BLOCK):
        whole.write(block.encode() if isinstance(block, str) else block)
        _check_size(whole.tell(), limit, name)
    return whole.getvalue()


def _check_size(n_bytes: int, limit: int, name: str) -> None:
    if n_bytes > limit:
        raise _too_large(name, limit, is_fixed=n_bytes > _max_bytes.get())
    require_memory(n_bytes, f"Reading {name}", "use a smaller file or a larger machine.")


def _too_large(name: str, limit: int, *, is_fixed: bool) -> InputError:
    # Only the limit on expansion is one that a plain file would pass.
    remedy = "use a smaller one" if is_fixed else "use it without compression, or as CSV"
    return InputError(
        f"{name} holds more than its limit of {limit:,} bytes, counted without compression; {remedy}."
    )
