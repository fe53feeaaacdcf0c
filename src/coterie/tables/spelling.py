"""Columns of labels as nodes, such that no node becomes two and no two become one.

The checks look at the distinct labels, after they are numbered, which costs little beside the rows.
"""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from unicodedata import normalize

import numpy as np
import polars as pl

from coterie.core.arrays import Ids
from coterie.core.errors import counted
from coterie.graphs.nodes import Nodes
from coterie.tables.body import first_flagged
from coterie.tables.labels import PLAIN_INTEGER, TEXT_TYPES, number_labels, typed_labels
from coterie.tables.missing import NO_NAME, lacks_name
from coterie.tables.table import Table
from coterie.tables.totals import TOTALS, refuse_loops_of_totals

# An exponent has a sign, so that the gene 2310009E13 stays a name.
_FLOAT = r"^(0|-?[1-9][0-9]*)(\.0+|,0|(\.[0-9]+)?[eE]\+[0-9]{1,2})$"
_ROUNDED_BY_SPREADSHEET = r"^[1-9](\.[0-9]{1,5})?E\+(1[1-9]|[2-9][0-9])$"
_UNSEEN = r"[\p{Cf}\p{M}[\s&&[^ ]]]|^ | $|  "
_MISSING_NUMBER = r"^[-.?]$"  # As SAS, Stata and people write it. Among names, each may be one.
_DOUBTFUL = "|".join((_UNSEEN, _FLOAT, _MISSING_NUMBER, NO_NAME, TOTALS))
_EXACT_UP_TO: dict[type[pl.DataType], int] = {pl.Float32: 2**24, pl.Float64: 2**53}
_MAX_TYPED_LABELS = 100_000  # More come from a machine, which makes no slips.
_R_RESERVED = {"if", "else", "for", "in", "while", "repeat", "break", "next", "function"}
_R_RESERVED |= {"TRUE", "FALSE", "NULL", "NA", "Inf", "NaN"}
_KEEP = "keep all labels as they are with verbatim=True"


def read_nodes(
    table: Table, columns: Mapping[str, pl.Series], verbatim: bool, notes: list[str]
) -> tuple[Nodes, list[Ids]]:
    """Return the sorted nodes, and each column as positions in them. `columns` go by their roles."""
    check_filled(table, columns)
    labels = list(columns.values()) if table.body is None else [table.body.labels]
    if table.is_text:
        labels = typed_labels(*labels)
    elif not verbatim:
        labels = _of_one_type(_whole_floats_as_integers(table, labels), notes)
    nodes, positions = number_labels(*labels)
    if table.body is not None:
        table.body.renumber(positions[0])
        positions = [table.body.ends[column.name] for column in columns.values()]
    if verbatim or nodes.are_integers:
        return nodes, positions

    texts = nodes.series("", np.arange(len(nodes)))
    integers = []
    if is_mixed := texts.dtype != pl.String:
        texts = pl.Series([label if isinstance(label, str) else None for label in nodes], dtype=pl.String)
        if set(map(type, nodes)) == {int, str}:
            integers = [str(label) for label in nodes if type(label) is int]
    plain = texts
    if integers or texts.str.contains(_DOUBTFUL).any():
        visible = without_unseen(texts)
        for faulty, cause in _faults(visible, integers):
            if faulty.any():
                rows = [first_flagged(faulty.fill_null(False).to_numpy(), each) for each in positions]
                row, end = min((row, end) for end, row in enumerate(rows) if row is not None)
                label = nodes[positions[end][row]]
                raise table.error(f"the {list(columns)[end]} {label!r} {cause}, or {_KEEP}.", row)
        if len(positions) == 2:
            refuse_loops_of_totals(table, texts, *positions)
        plain = texts if is_mixed else _respell(texts, visible, table.is_text)
    if plain is texts or not (changed := plain != texts).any():
        notes += notes_on_labels(nodes) if table.is_text else []
        return nodes, positions
    first = changed.arg_true()[0]
    notes.append(
        f"{counted(int(changed.sum()), 'label')} changed spelling, such as {texts[first]!a} to "
        f"{plain[first]!a}; {_KEEP}."
    )
    nodes, (renumbered,) = number_labels(*(typed_labels(plain) if table.is_text else [plain]))
    return nodes, [renumbered[each] for each in positions]


def _faults(texts: pl.Series, integers: list[str]) -> Iterator[tuple[pl.Series, str]]:
    """Yield which of the distinct `texts` have each fault. Other labels are `integers`."""
    plain = without_float_spelling(texts)
    is_whole, is_sign = plain.str.contains(PLAIN_INTEGER), texts.str.contains(_MISSING_NUMBER)
    are_ids = is_whole.any() and (is_whole | is_sign).all()
    missing = texts.is_not_null() & (lacks_name(texts) | (is_sign & are_ids))
    yield missing, "stands for a missing value; fill it in, remove the row"
    yield texts.is_in(integers), "is there as a number too; give all labels one type"
    too_long = texts.cast(pl.Float64, strict=False).abs() >= _EXACT_UP_TO[pl.Float64]
    rounded = texts.str.contains(_FLOAT) & (too_long | texts.str.contains(_ROUNDED_BY_SPREADSHEET))
    yield rounded, "was rounded as a float and has lost digits; save ids as text"
    if not are_ids:
        yield (plain != texts) & plain.is_in(texts.implode()), "is there as an integer too; write it one way"


def _respell(texts: pl.Series, visible: pl.Series, is_from_file: bool) -> pl.Series:
    """Change labels only to join those that look alike, or to make integers of all those in a file."""
    plain = without_float_spelling(visible)
    if not plain.str.contains(PLAIN_INTEGER).all():
        return visible.zip_with(visible.is_duplicated(), texts)
    return plain if is_from_file else plain.zip_with(plain.is_duplicated(), texts)


def check_filled(table: Table, columns: Mapping[str, pl.Series]) -> None:
    for role, column in columns.items():
        cells = column.fill_nan(None) if column.dtype.is_float() else column
        if table.body is not None:
            row = table.body.first_row(column.name, table.body.labels.is_null())
        else:
            row = cells.is_null().arg_true()[0] if cells.has_nulls() else None
        if row is not None:
            holder = "row" if role == "node" else "edge"
            raise table.error(f"the {holder} has no {role}; fill it in, or remove the row.", row)


def without_unseen(texts: pl.Series) -> pl.Series:
    """Spell alike what looks alike: drop invisible characters, and keep one form of spaces and accents."""
    visible = texts.str.replace_all(r"\p{Cf}", "").str.replace_all(r"\s+", " ")
    return visible.str.strip_chars().str.normalize("NFC")


def without_float_spelling(texts: pl.Series) -> pl.Series:
    """Write whole numbers as integers, where pandas wrote 2.0 or R wrote 1e+05."""
    plain = texts.str.replace(r"^(0|-?[1-9][0-9]*)(\.0+|,0)$", "$1")
    at = plain.str.contains(_FLOAT).arg_true()
    numbers = map(Decimal, plain.gather(at))
    whole = [str(int(number)) if number == int(number) else None for number in numbers]
    return plain.scatter(at, whole).fill_null(texts) if whole else plain


def r_name(label: object) -> str:
    """Spell a label as R does above a column of a data frame: `Ann.Lee` for "Ann Lee", `X7` for 7."""
    text = str(label)
    name = re.sub(r"[^\w.]", ".", text if re.match(r"[^\W\d_]|\.(?!\d)", text) else f"X{text}")
    return f"{name}." if name in _R_RESERVED else name


def loose_spelling(labels: pl.Series) -> pl.Series:
    """Reduce text labels to what a slip of typing or saving would leave the same."""
    folded = labels.str.normalize("NFKC").str.replace_all("’", "'", literal=True).str.to_lowercase()
    return folded.str.strip_chars_end(" .").str.strip_suffix(".0")


def notes_on_labels(nodes: Nodes) -> list[str]:
    is_few_texts = 0 < len(nodes) <= _MAX_TYPED_LABELS and isinstance(nodes[0], str)
    return notes_on_spelling(nodes.series("", np.arange(len(nodes))), "label") if is_few_texts else []


def notes_on_spelling(labels: pl.Series, noun: str) -> list[str]:
    """Point out distinct texts that may not be meant as they are. They stay as they are."""
    if not 1 < len(labels) <= _MAX_TYPED_LABELS:
        return []
    notes, words = [], labels.filter(~labels.str.contains(PLAIN_INTEGER))
    if 0 < len(words) <= len(labels) / 10:
        notes.append(f"All {noun}s are text, because {words[0]!r} is not a plain integer as most are.")
    loose = loose_spelling(labels)
    if n_alike := len(loose) - loose.n_unique():
        first, second = labels.filter(loose == loose.filter(loose.is_duplicated())[0]).head(2)
        form = ascii if normalize("NFC", first) == normalize("NFC", second) else repr
        notes.append(
            f"{counted(n_alike, noun)} spelled almost like another stayed apart, "
            f"such as {form(first)} and {form(second)}."
        )
    return notes


def _whole_floats_as_integers(table: Table, columns: list[pl.Series]) -> list[pl.Series]:
    """Undo what pandas does to a column of integers that has, or once had, an empty cell."""
    floats = [column for column in columns if column.dtype in tuple(_EXACT_UP_TO)]
    if not all((column == column.floor()).all() for column in floats):
        return columns
    for column in floats:
        if (too_long := column.abs() >= _EXACT_UP_TO[column.dtype.base_type()]).any():
            row = too_long.arg_true()[0]
            raise table.error(
                f"the label {column[row]!r} is a float too large to hold all its digits, so that nodes may "
                f"have merged; load ids as integers or text, or {_KEEP}.",
                row,
            )
    return [column.cast(pl.Int64) if column.dtype.is_float() else column for column in columns]


def _of_one_type(columns: list[pl.Series], notes: list[str]) -> list[pl.Series]:
    """Read the labels as a file would have them, if an id is a number in one column and text in another."""
    numbers = [column for column in columns if column.dtype.is_integer()]
    texts = [column for column in columns if column.dtype in TEXT_TYPES]
    if not (numbers and texts):
        return columns
    spelled = without_float_spelling(texts[0].unique().cast(pl.String))
    if not numbers[0].unique().cast(pl.String).is_in(spelled.implode()).any():
        return columns
    notes.append(
        f"The column {numbers[0].name!r} holds integers and {texts[0].name!r} holds some of them as text; "
        "each such id is one node."
    )
    return typed_labels(*columns)
