"""The files that a command line names. No output may replace an input or another output."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import Enum, auto
from inspect import Parameter
from pathlib import Path
from typing import Any

from coterie.core.errors import InputError


class Use(Enum):
    """Marks an argument or a flag whose values may name files, as in `Annotated[str, Use.READ, ...]`."""

    READ = auto()
    WRITE = auto()


def files_with(use: Use, parameters: Iterable[Parameter], values: Mapping[str, Any]) -> list[str]:
    """List what the parameters with this mark were given. A switch, such as --json, is standard output."""
    files: list[str] = []
    for each in parameters:
        if use in getattr(each.annotation, "__metadata__", ()) and (value := values[each.name]) not in (
            None,
            False,
        ):
            files += ["-"] if value is True else [value] if isinstance(value, str) else dict.fromkeys(value)
    return files


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Refuse an output that cannot be written, or that would replace an input or another output."""
    sources, taken = [given for given in inputs if given is not None], set()
    for output in (each for each in outputs if each is not None):
        path = None if output == "-" else Path(os.path.realpath(os.path.expanduser(output)))
        if path is not None and os.path.exists(output) and not (path.is_file() or path.is_dir()):
            continue  # A pipe or a device.
        if path in taken:
            place = "standard output" if path is None else repr(output)
            raise InputError(f"Two outputs would go to {place}; give each a file of its own.")
        taken.add(path)
        if path is not None:
            _check_writable(output, path)
            _check_apart(output, path, sources)


def is_same_file(path: Path, given: str) -> bool:
    with suppress(OSError):  # One of them is no file.
        return os.path.samestat(path.stat(), os.stat(0 if given == "-" else os.path.expanduser(given)))
    return False


def _check_writable(output: str, path: Path) -> None:
    if output.endswith(("/", os.sep)) or path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {output!r}; name a file in a folder that exists.")
    if not all(os.access(each, os.W_OK) for each in (path.parent, path) if each.exists()):
        raise InputError(f"Cannot write {output!r}: it or its folder is read-only; choose another place.")


def _check_apart(output: str, path: Path, inputs: list[str]) -> None:
    from coterie.readwrite.folders import files_of

    if path.exists() and any(is_same_file(path, file) for given in inputs for file in files_of(given)):
        raise InputError(f"Writing {output!r} would replace the input; choose another name.")
    for folder in filter(os.path.isdir, map(os.path.expanduser, inputs)):
        if path.is_relative_to(os.path.realpath(folder)):
            raise InputError(f"{output!r} would be read as a part of {folder!r}; write it somewhere else.")
