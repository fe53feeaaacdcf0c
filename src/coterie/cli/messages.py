"""What a command says to a person."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TextIO

from typer import TyperException

from coterie.core.errors import InputError
from coterie.core.remedies import FILE_WITHOUT_OPTIONS, as_flag, options_in, respelled


class _WordedError(InputError):
    """An error whose advice already fits the command."""


def advice_of(error: Exception) -> str:
    """Word an error with flags in place of Python's options."""
    return str(error) if isinstance(error, _WordedError) else respelled(str(error), as_flag)


def usage_advice(error: TyperException) -> str:
    """Word an error in the command line as one sentence, without the phrases of Typer's validator."""
    text = re.sub(r"\n\s*", " ", error.format_message()).replace(": Value error, ", ": ", 1)
    text = re.sub(r": Input should (be a) valid (\w+),.*", r": it must \1 \2", text, count=1)
    text = text.replace(": Input should ", ": it must ", 1).replace("be a integer", "be a whole number")
    return text if text.endswith((".", "?", ")")) else f"{text}."


@contextmanager
def other_file(flags: Mapping[str, str] | None = None) -> Iterator[None]:
    """Keep advice on a file from naming the graph's flags. Its own options have these `flags`.

    Without `flags`, options are given in a study's file, and stay as they are.
    """
    try:
        yield
    except InputError as error:
        message = str(error)
        if flags is not None and options_in(message) <= flags.keys():
            message = respelled(message, lambda name, value: as_flag(flags[name], value))
        elif flags is not None:
            message += f" {FILE_WITHOUT_OPTIONS}"
        raise _WordedError(message) from None


def say(text: str, stream: TextIO | None = None) -> None:
    """Print to standard error, or to `stream`, in whatever encoding it has."""
    stream = stream or sys.stderr
    encoding = stream.encoding or "utf-8"
    shown = "\n".join(map(_for_terminal, text.split("\n")))
    print(shown.encode(encoding, "backslashreplace").decode(encoding), file=stream)


def say_notes(notes: Iterable[str], stream: TextIO | None = None) -> None:
    for note in notes:
        say(f"Note: {note}", stream)


def _for_terminal(line: str) -> str:
    """Spell Python's options in a note as flags, and escape what could drive a terminal."""
    if line.startswith("Note: "):
        line = respelled(line, as_flag)
    if line.isprintable():
        return line
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)
