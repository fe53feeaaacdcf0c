"""What a command says to a person."""

import re
import sys
from typing import TextIO

_KEYWORD = re.compile(
    r"(?<= )(directed|source|target|weight|time|layer|duplicates|format|header|separator|decimal|comments"
    r"|encoding|sheet|n_communities|min_size|max_size|effort|runs|level)=(True|False|None|'[^']*'|\d+|(?=[\s.,;]|$))"
)


def for_terminal(text: str) -> str:
    """Spell Python's options as flags, and escape what could drive a terminal."""
    flagged = _KEYWORD.sub(lambda found: _flag(found[1], found[2]), text)
    return "".join(each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in flagged)


def say(text: str, stream: TextIO | None = None) -> None:
    """Print to standard error, or to `stream`, in whatever encoding it has."""
    stream = stream or sys.stderr
    encoding = stream.encoding or "utf-8"
    print(for_terminal(text).encode(encoding, "backslashreplace").decode(encoding), file=stream)


def _flag(name: str, value: str) -> str:
    name = name.replace("_", "-")
    if (name, value) == ("weight", "None"):
        return "--unweighted"
    if value == "False":
        return "--undirected" if name == "directed" else f"--no-{name}"
    return f"--{name}" if value in ("", "True") else f"--{name} {value}"
