"""One community per line, as CDlib and SNAP write them."""

import ast
from contextlib import suppress
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np
import polars as pl

from coterie.graphs.convert import GraphLike, convert
from coterie.graphs.graph import Graph
from coterie.graphs.groups import Groups
from coterie.readwrite.alignment import onto_graph, pairs_as_edges
from coterie.readwrite.guard import guard
from coterie.readwrite.output import write_bytes
from coterie.readwrite.result_formats.table_output import NEEDS_QUOTES
from coterie.readwrite.result_formats.tables import read_memberships
from coterie.readwrite.source import PathLike, Source, open_source
from coterie.readwrite.text.dialect import commonest_mark, first_lines, named_separator
from coterie.readwrite.text.header import find_known_header
from coterie.readwrite.text.layout import MEMBERSHIPS, find_dialect
from coterie.readwrite.text.lists import Lists, read_lists
from coterie.readwrite.text.tokeniser import SPACES, read_block
from coterie.readwrite.values import label_texts
from coterie.results.clustering import Clustering, NodeClustering
from coterie.results.coerce import ClusteringLike, as_clustering
from coterie.results.fuzzy import IS_MEMBER
from coterie.results.memberships import order_by_size
from coterie.runtime.forks import unforked
from coterie.tables.columns import ReadOptions
from coterie.tables.labels import typed_labels
from coterie.tables.members import NodeType, read_members
from coterie.tables.memberships import named
from coterie.tables.table import Table

_OUR_HEADERS = (["node", "community"], ["source", "target", "community"])
_TITLE_ROWS = 10


def write_community_csv(
    communities: ClusteringLike, path: PathLike, delimiter: str = ",", compress: bool = False
) -> list[str]:
    """Write one community per line, and return notes on names that were guarded from spreadsheets.

    Names are quoted where they hold a separator, and where they are text that looks like integers.
    """
    delimiter = named_separator(delimiter)
    data, notes = _encode_lines(as_clustering(communities).communities, delimiter)
    write_bytes(data, path, compress)
    return notes


@unforked
def _encode_lines(listed: list[list[Any]], delimiter: str) -> tuple[bytes, list[str]]:
    members = list(chain.from_iterable(listed))
    texts, notes = guard(pl.Series(label_texts(members), dtype=pl.String))
    needs_quotes = texts.str.contains(NEEDS_QUOTES + r'|["\r\n]|^$') | texts.str.contains(
        delimiter, literal=True
    )
    if typed_labels(texts)[0].dtype != pl.String and any(isinstance(member, str) for member in members):
        needs_quotes = texts.is_not_null()
    cells = ('"' + texts.str.replace_all('"', '""') + '"').zip_with(needs_quotes, texts).to_list()
    rows = _cut(cells, listed)
    return "".join(delimiter.join(row) + "\n" for row in rows).encode(), notes


def read_community_csv(
    path: PathLike,
    delimiter: str | None = None,
    nodetype: NodeType = None,
    compress: bool = False,
    *,
    graph: GraphLike = None,
) -> Clustering:
    """Read one community per line, or the node-and-community table that `write_clustering` writes.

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
    file, snapshot = open_source(path), None if graph is None else convert(graph)
    return onto_graph(_clustering_in(file, delimiter, nodetype, snapshot), graph, converted=snapshot)


@unforked
def _clustering_in(
    file: Source, delimiter: str | None, nodetype: NodeType, graph: Graph | None
) -> Clustering:
    data = file.utf8()
    options = ReadOptions(separator=delimiter or commonest_mark(first_lines(data), ",\t;"), verbatim=True)
    dialect, start = find_dialect(file, data, options, MEMBERSHIPS)
    head = read_block(data, dialect._replace(ragged=True), start, _TITLE_ROWS).rows()
    if find_known_header(head, dialect.separator == SPACES, _is_our_header) is not None:
        return read_memberships(file, options, nodetype)
    # CDlib never quotes, so a name may go on after a quote.
    return from_lines(
        read_lists(file, data, dialect, start, lenient=True), file, graph, nodetype, verbatim=True
    )


def _is_our_header(cells: list[str]) -> bool:
    return any(
        cells in (header, [*header, "share"], [*header, "share", IS_MEMBER]) for header in _OUR_HEADERS
    )


def from_lines(
    lists: Lists, file: Source, graph: Graph | None, nodetype: NodeType = None, verbatim: bool = False
) -> Clustering:
    if nodetype is None and (tuples := _as_tuples(lists)):
        return pairs_as_edges(tuples, graph, by_default=False)
    return _group_members(lists, file, nodetype or (str if lists.quoted else None), verbatim)[0]


def from_named_lines(lists: Lists, file: Source, verbatim: bool) -> Clustering:
    """Read lines that each start with the community's name, as SNAP's circles do."""
    are_names = lists.are_first()
    members = lists._replace(cells=lists.cells.filter(~are_names), rows=lists.rows[~are_names])
    found, groups = _group_members(members, file, None, verbatim)
    return named(found, lists.cells.filter(are_names).gather(order_by_size(groups)))


def _group_members(
    lists: Lists, file: Source, nodetype: NodeType, verbatim: bool
) -> tuple[Clustering, Groups]:
    """Return the clustering, and its communities in the order of the lines."""
    cells = lists.cells if nodetype else typed_labels(lists.cells)[0]
    table = Table(cells.to_frame("node"), None, file.name, lists.lines[lists.rows], SPACES)
    nodes, (members,) = read_members(table, ["node"], nodetype, verbatim)
    is_new = pl.Series(lists.rows * len(nodes) + members).is_first_distinct().to_numpy()
    groups = Groups.from_sizes(np.bincount(lists.rows[is_new]), members[is_new])
    return NodeClustering.from_groups(nodes, groups), groups


def _as_tuples(lists: Lists) -> list[list[Any]] | None:
    """Read lines of tuples, which CDlib writes without quotes, so that their commas split them."""
    if lists.cells.filter(lists.are_first()).str.starts_with("(").all():
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            listed = np.split(lists.cells.to_numpy(), np.flatnonzero(lists.are_first())[1:])
            tuples = [ast.literal_eval(f"[{','.join(cells)}]") for cells in listed]
            if set(map(type, set(chain.from_iterable(tuples)))) == {tuple}:
                return tuples
    return None


def _cut(entries: list[Any], like: list[list[Any]]) -> list[list[Any]]:
    return [entries[start:end] for start, end in pairwise(accumulate(map(len, like), initial=0))]
