"""Adjacency matrices as delimited text, with or without labels."""

from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from coterie.core.arrays import Floats
from coterie.core.remedies import IF_VECTORS
from coterie.graphs.graph import Graph
from coterie.interop.labelled_matrices import rows_of_columns
from coterie.interop.lookalikes import refuse_distances
from coterie.interop.matrices import (
    WIDEST_EDGE_LIST,
    graph_from_dense,
    graph_from_entries,
    is_unlabelled_matrix,
)
from coterie.readwrite.source import Source
from coterie.readwrite.table_input import read_table
from coterie.tables.columns import ReadOptions, usual_ends
from coterie.tables.labels import number_labels, typed_labels
from coterie.tables.numbers import holds_numbers, read_numbers
from coterie.tables.spelling import loose_spelling, r_name
from coterie.tables.table import Table
from coterie.tables.totals import refuse_sums


def read_matrix(file: Source, options: ReadOptions) -> Graph:
    table = read_table(file, options)
    if not table.is_text and table.frame.width > 1:
        *others, last = table.frame.columns  # pandas stores the labels of the rows last.
        if last == "__index_level_0__" or (table.is_numeric(others[0]) and not table.is_numeric(last)):
            table = replace(table, frame=table.frame[[last, *others]], header=["", *others])
    return graph_from_matrix(table, options, is_asked_for=True)


def is_matrix(table: Table) -> bool:
    """Tell a matrix from a list of edges, by its labels or else by its shape."""
    frame, header = table.frame, table.header
    if frame.width < 3 or frame.is_empty():
        return False
    if header is not None and rows_of_columns(_first_cells(table, frame.width), header[1:]) is not None:
        return True
    numeric = all(holds_numbers(column) or column.null_count() == len(column) for column in frame[:, 1:20])
    if not numeric or (header is not None and usual_ends(header)):
        return False
    if header is not None and not header[0]:
        numbered = frame.dtypes[0] == pl.Int64  # pandas and R keep the numbers of rows through a filter.
        return not numbered or frame.width > WIDEST_EDGE_LIST
    if frame.height != frame.width or not holds_numbers(frame[:, 0]):
        return False
    return frame.width > WIDEST_EDGE_LIST or is_unlabelled_matrix(_entries(table, frame, None))


def graph_from_matrix(table: Table, options: ReadOptions, *, is_asked_for: bool = False) -> Graph:
    """Build a graph that is directed unless the matrix is symmetric, or has two sides."""
    frame, header = table.frame, table.header
    has_row_labels = header is not None and (
        frame.width != frame.height or not header[0] or not holds_numbers(frame[:, 0])
    )
    entries = _entries(table, frame[:, 1:] if has_row_labels else frame, options.decimal)
    notes = (*table.notes, "The table was read as an adjacency matrix.")
    if header is None:
        if frame.height != frame.width:
            raise table.error(
                f"a matrix without labels must be square, and this is {frame.height:,} by {frame.width:,}."
            )
        return _add_notes(graph_from_dense(entries, None, options.directed), notes)

    row_labels = _first_cells(table, frame.height) if has_row_labels else header
    column_labels = header[1:] if has_row_labels else header
    refuse_sums(entries, row_labels)
    for labels, kind in ((row_labels, "rows"), (column_labels, "columns")):
        if len(set(labels)) < len(labels):
            raise table.error(
                f"two {kind} are labelled {Counter(labels).most_common(1)[0][0]!r}; rename one."
            )
    if (order := rows_of_columns(row_labels, column_labels)) is not None:
        column_labels = [row_labels[row] for row in order]
    elif _is_symmetric(entries):
        if row_labels not in ([str(row + first) for row in range(len(entries))] for first in (0, 1)):
            raise table.error(
                "the matrix is symmetric, but its rows and columns have different labels, such as "
                f"{min(set(row_labels) - set(column_labels))!r}; label each node alike in both."
            )
        row_labels = column_labels  # The first column only numbers the rows.
    texts = [pl.Series(labels, dtype=pl.String) for labels in (row_labels, column_labels)]
    nodes, (row_nodes, column_nodes) = number_labels(*typed_labels(*texts))
    rows, columns = np.nonzero(entries)
    cells = (nodes, row_nodes[rows], column_nodes[columns], entries[rows, columns])
    if len(nodes) == len(row_labels) == len(column_labels):
        if options.directed is None:
            refuse_distances(entries)
        return _add_notes(graph_from_entries(*cells, options.directed), notes)
    row_names, column_names = (set(loose_spelling(side)) for side in texts)
    rewritten = {r_name(label) for label in row_labels if row_labels[0] != "1"}
    if row_names & column_names or not rewritten.isdisjoint(column_labels):
        stray = min(set(row_labels) ^ set(column_labels))
        raise table.error(
            f"rows and columns share some labels but not {stray!r}; check that the matrix is whole, "
            "or label its two sides apart.",
            -1 if frame.height else None,
        )
    if not is_asked_for and entries.all() and (entries % 1).any():
        raise table.error(
            "every cell holds a measurement, so the rows and columns may not be two sides of a network; "
            f"if they are, say so with format='matrix'. {IF_VECTORS}"
        )
    side = np.zeros(len(nodes), np.int64)
    side[column_nodes] = 1
    return replace(
        graph_from_entries(*cells, bool(options.directed)),
        node_attributes={"bipartite": side},
        source_notes=(*notes, "Its rows and its columns are the two sides of the network."),
    )


def _is_symmetric(entries: Floats) -> bool:
    """Tell a symmetric square that is too large and too varied to have two sides."""
    if not entries.shape[0] == entries.shape[1] > WIDEST_EDGE_LIST:
        return False
    return np.allclose(entries, entries.T, atol=0) and bool(np.ptp(entries[np.triu_indices(len(entries), 1)]))


def _add_notes(graph: Graph, notes: tuple[str, ...]) -> Graph:
    return replace(graph, source_notes=(*notes, *graph.source_notes))


def _first_cells(table: Table, most: int) -> list[str]:
    return table.frame[:, 0].head(most).cast(pl.String).fill_null("").to_list()


def _entries(table: Table, cells: pl.DataFrame, decimal: str | None) -> Floats:
    """Read all cells as one column, so that one decimal mark holds. An empty cell is 0."""
    if cells.is_empty():
        raise table.error("the matrix has no cells; give a row of numbers for each node.")
    are_integers = all(dtype == pl.Int64 for dtype in cells.dtypes)
    kind = pl.String if pl.String in cells.dtypes else pl.Int64 if are_integers else pl.Float64
    column = pl.concat(cells.cast(kind).get_columns(), rechunk=True)
    numbers = read_numbers(
        column, decimal, table.separator == ";", lambda cell: table.place(cell % cells.height)
    )
    return numbers.fill_null(0).to_numpy().reshape(cells.width, cells.height).T
