"""Keeping a spreadsheet from running a name in a CSV file as a formula."""

import polars as pl

# Apostrophes may lead, so that a name which looks guarded is guarded too and comes back whole.
_RUNS = r"^'*(?:[\t\r]|\s*[=+\-@＝＋－＠])"
_HARMLESS = r"^'*(?:[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|[+-]|@[\w.@-]*)$"


def _would_run(texts: pl.Series) -> pl.Series:
    signed = texts.str.contains(_RUNS).fill_null(False)
    return signed & ~texts.str.contains(_HARMLESS) if signed.any() else signed


def guard(texts: pl.Series) -> tuple[pl.Series, list[str]]:
    """Put an apostrophe before each text that a spreadsheet would run, and say so in a note.

    Examples
    --------
    >>> guard(pl.Series(["=1+1", "@alice", "-1"]))[0].to_list()
    ["'=1+1", '@alice', '-1']
    """
    risky = _would_run(texts)
    if not risky.any():
        return texts, []
    names = texts.filter(risky)
    note = (
        f"An apostrophe was put before names that a spreadsheet would run, such as {names[0][:40]!r} "
        f"({names.n_unique():,} in all); coterie's readers take it off again."
    )
    return ("'" + texts).zip_with(risky, texts).alias(texts.name), [note]


def unguard(texts: pl.Series) -> pl.Series:
    """Undo `guard`. A column that is not text is returned as it is."""
    if texts.dtype != pl.String or not (marked := texts.str.starts_with("'")).any():
        return texts
    return texts.str.slice(1).zip_with(_would_run(texts) & marked.fill_null(False), texts)
