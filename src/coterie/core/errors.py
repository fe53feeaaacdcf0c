"""The error that bad input raises, and help with wording it."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Input that coterie cannot use. The message names the cause and the remedy."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Return the end of a sentence that points from a wrong name to the right ones."""
    choices = list(known)
    if close := difflib.get_close_matches(name, choices, n=1):
        return f"did you mean {close[0]!r}?"
    return f"choose from {', '.join(choices)}." if choices else "there are none."


def counted(count: int, noun: str, plural: str = "") -> str:
    """Return "1 edge" or "1,200 edges"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
