"""One community a line, as CDlib and SNAP write them."""

import ast
import csv
import io
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import polars as pl

from coterie.core.clustering import Clustering
from coterie.core.coerce import ClusteringLike, as_clustering
from coterie.core.convert import GraphLike
from coterie.core.errors import InputError
from coterie.interop.labels import typed_labels
from coterie.readwrite.guard import guard, unguard
from coterie.readwrite.matching import onto_graph, pairs_as_edges
from coterie.readwrite.output import write_bytes
from coterie.readwrite.source import PathLike, Source, open_source
from coterie.readwrite.table_output import NEEDS_QUOTES
from coterie.readwrite.values import label_texts

# `#metoo` may be a node. Excel's "sep=;" is no row either.
_COMMENT = re.compile(r'[#%]+(?:\s|$)|"?sep=.?"?[,;\s]*$')
_OUR_HEADERS = (["node", "community"], ["source", "target", "community"])


class Rows(NamedTuple):
    """The `cells` of each row that has any, its line, and whether every row starts with a quote.

    `comment` holds the cells of a comment just above the first row, which may be the header.
    """

    cells: list[list[str]]
    lines: list[int]
    quoted: bool
    verbatim: bool
    comment: list[str]

    def names(self, cells: Sequence[str]) -> pl.Series:
        """Return cells without the guard that our CSV files have."""
        texts = pl.Series(cells, dtype=pl.String)
        return texts if self.verbatim else unguard(texts)


def write_community_csv(
    communities: ClusteringLike, path: PathLike, delimiter: str = ",", compress: bool = False
) -> list[str]:
    """Write a community a line, and return notes on names that were guarded from spreadsheets.

    Names are quoted where they hold a separator, and where they are text that looks like integers.
    """
    _check_delimiter(delimiter)
    listed = as_clustering(communities).communities
    members = list(chain.from_iterable(listed))
    texts, notes = guard(pl.Series(label_texts(members), dtype=pl.String))
    needs_quotes = texts.str.contains(NEEDS_QUOTES + r'|["\r\n]|^$') | texts.str.contains(
        delimiter, literal=True
    )
    if typed_labels(texts)[0].dtype != pl.String and any(isinstance(member, str) for member in members):
        needs_quotes = texts.is_not_null()
    cells = ('"' + texts.str.replace_all('"', '""') + '"').zip_with(needs_quotes, texts).to_list()
    rows = _cut(cells, listed)
    if rows and is_our_header(rows[0]):  # A community of the nodes "node" and "community".
        rows[0].reverse()
    write_bytes("".join(delimiter.join(row) + "\n" for row in rows).encode(), path, compress)
    return notes


def read_community_csv(
    path: PathLike,
    delimiter: str | None = None,
    nodetype: Callable[[str], Any] | None = None,
    compress: bool = False,
    *,
    graph: GraphLike = None,
) -> Clustering:
    """Read a community a line, or the node-and-community table that `write_clustering` writes.

    Parameters
    ----------
    path
        The file. Compression is told from the content, whatever `compress` is.
    delimiter
        By default a comma, or a tab or semicolon if the file has those in its place.
    nodetype
        Turns each name into a label. By default labels are integers if all are written as such.
    graph
        The graph whose own labels the result should hold.
    """
    from coterie.readwrite.memberships import from_rows

    file = open_source(path)
    delimiter = delimiter or find_separator(file, spaces=False)
    try:
        rows = split_rows(file, delimiter)
    except InputError as error:
        if "expected after" not in str(error):
            raise
        rows = split_rows(file, delimiter, quotes=False)  # CDlib never quotes, so a name may go on after one.
    if rows.cells and is_our_header(rows.cells[0]):
        return onto_graph(from_rows(rows, file, nodetype=nodetype), graph)
    return onto_graph(from_lines(rows, file, graph, nodetype), graph)


def is_our_header(cells: list[str]) -> bool:
    return any(cells in (header, [*header, "share"]) for header in _OUR_HEADERS)


def find_separator(file: Source, *, spaces: bool) -> str:
    """Return the separator that most of the first lines have; a space only if `spaces` allows."""
    lines = re.sub(r'"[^"]*"', "", file.text()[:100_000]).splitlines()[:50]
    counts = {mark: sum(mark in line.strip(" ") for line in lines) for mark in "\t,; "}
    best = max("\t,;", key=counts.__getitem__)
    if spaces and 2 * counts[best] < counts[" "]:
        return " "
    return best if counts[best] else ","


def split_rows(file: Source, separator: str, *, quotes: bool = True, verbatim: bool = False) -> Rows:
    """Split rows that may differ in length. Rows without quotes are trimmed, unless `verbatim`."""
    _check_delimiter(separator)
    lines = io.StringIO(file.text(), newline="").readlines()
    quoting: Any = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    reader = csv.reader(
        lines, delimiter=separator, quoting=quoting, skipinitialspace=not verbatim, strict=True
    )
    rows: list[list[str]] = []
    comment: list[str] = []
    numbers, start = [], 0
    try:
        for cells in reader:
            text = lines[start]
            if not verbatim and '"' not in text:
                cells = text.split() if separator == " " else list(map(str.strip, cells))
            if not verbatim and _COMMENT.match(text):
                if not rows:
                    comment = list(filter(None, [cells[0].lstrip("#% "), *cells[1:]])) or comment
            elif any(cells):
                rows.append(cells)
                numbers.append(start + 1)
            start = reader.line_num
    except csv.Error as error:
        raise file.error(
            f"a quote is misplaced ({error}); put the whole name in quotes, and double those inside it.",
            start + 1,
        ) from None
    quoted = quotes and all(lines[number - 1].startswith('"') for number in numbers)
    return Rows(rows, numbers, quoted, verbatim, comment)


def from_lines(
    rows: Rows, file: Source, graph: GraphLike, nodetype: Callable[[str], Any] | None = None
) -> Clustering:
    listed = [list(filter(None, cells)) for cells in rows.cells]  # A spreadsheet pads short rows.
    if nodetype is None and (tuples := _as_tuples(listed)):
        return pairs_as_edges(tuples, graph, by_default=False)
    texts = rows.names(list(chain.from_iterable(listed)))
    lines = [line for line, cells in zip(rows.lines, listed, strict=True) for _ in cells]
    labels = labels_of([texts], file, lines, nodetype or (str if rows.quoted else None))[0]
    return as_clustering(_cut(labels, listed))


def labels_of(
    columns: list[pl.Series], file: Source, lines: list[int], nodetype: Callable[[str], Any] | None
) -> list[list[Any]]:
    """Turn columns of names, each on its line of `lines`, into labels."""
    if nodetype is None:
        return [column.to_list() for column in typed_labels(*columns)]
    labels: list[list[Any]] = [[] for _ in columns]
    for column, converted in zip(columns, labels, strict=True):
        try:
            converted.extend(map(nodetype, column.to_list()))
        except ValueError:
            row = len(converted)
            raise file.error(f"nodetype cannot read {column[row]!r}; leave it out.", lines[row]) from None
    return labels


def _as_tuples(listed: list[list[str]]) -> list[list[Any]] | None:
    """Read lines of tuples, which CDlib writes without quotes, so that their commas split them."""
    if all(cells[0].startswith("(") and cells[-1].endswith(")") for cells in listed):
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            tuples = [ast.literal_eval(f"[{','.join(cells)}]") for cells in listed]
            if set(map(type, set(chain.from_iterable(tuples)))) == {tuple}:
                return tuples
    return None


def _cut(entries: list[Any], like: list[list[Any]]) -> list[list[Any]]:
    return [entries[start:end] for start, end in pairwise(accumulate(map(len, like), initial=0))]


def _check_delimiter(delimiter: str) -> None:
    if not isinstance(delimiter, str) or len(delimiter) != 1 or delimiter in '"\r\n':
        raise InputError(f"A delimiter is one character, such as ',' or a tab, not {delimiter!r}.")
