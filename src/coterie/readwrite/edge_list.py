"""Graphs in tables: CSV, TSV, NCOL, workbooks, Parquet, and the downloads of SNAP, STRING and Gephi."""

from dataclasses import replace
from functools import partial

import polars as pl

from coterie.graphs.graph import Graph
from coterie.interop.labelled_matrices import graph_from_typed_table
from coterie.readwrite.graph_formats.matrix import graph_from_matrix, is_matrix
from coterie.readwrite.source import Source
from coterie.readwrite.table_input import read_table
from coterie.tables.columns import ReadOptions
from coterie.tables.from_table import graph_from_table, plan_for_edges
from coterie.tables.gathering import Plan
from coterie.tables.table import Table

_MAX_ATTRIBUTES = 100
_ROWS_CHECKED = 100


def read_delimited(file: Source, options: ReadOptions) -> Graph:
    """Read a table as a matrix if it looks like one, and else as a list of edges."""
    table = read_table(file, options, planner=partial(_plan, options, True))
    if not table.is_text:
        return graph_from_typed_table(table, options)
    picks_columns = options.source is not None or options.target is not None
    if not picks_columns and table.body is None and is_matrix(table):
        return graph_from_matrix(table, options)
    return _graph_from_edges(table, options)


def read_edge_list(file: Source, options: ReadOptions) -> Graph:
    return _graph_from_edges(read_table(file, options, planner=partial(_plan, options, False)), options)


def _plan(options: ReadOptions, may_be_matrix: bool, head: Table) -> Plan | None:
    """Say how to compact a long table, if its first rows show a plain list of edges."""
    frame = head.frame
    may_be_matrix &= options.source is None and options.target is None
    if not 2 <= frame.width < frame.height - 1 or (head.is_text and may_be_matrix and is_matrix(head)):
        return None
    return None if _has_dictionaries(head) else plan_for_edges(head, options)


def _has_dictionaries(table: Table) -> bool:
    frame = table.frame
    is_third_text = table.header is None and frame.columns[2:] == ["2"] and frame.dtypes[2] == pl.String
    return is_third_text and frame["2"].str.contains(r"^\{.*\}$").all()


def _graph_from_edges(table: Table, options: ReadOptions) -> Graph:
    frame = table.frame
    if table.is_text and frame.width < 2:
        if frame.is_empty():
            raise table.error("there are no edges; give one row per edge, such as 'ann,bob'.")
        raise table.error(
            "the row has 1 field where an edge needs 2; "
            "name the separator with separator=, or the format with format=.",
            0,
        )
    if table.header is None:
        if options.separator is None and options.source is None:
            _check_labels_are_whole(table)
        if table.body is None and _has_dictionaries(table):
            attributes = _attribute_columns(frame["2"])
            frame = frame.drop("2").with_columns(attributes)
            table = replace(table, frame=frame, header=frame.columns)  # The weight goes by its key.
            ends = options.source, options.target
            free = (position for position in "01" if position not in map(str, ends))
            source, target = (next(free) if end is None else end for end in ends)
            options = replace(options, source=source, target=target)
    return graph_from_table(table, options)


def _check_labels_are_whole(table: Table) -> None:
    """Refuse labels that were written without quotes and hold the separator, as networkx writes them."""
    texts = [column.head(_ROWS_CHECKED) for column in table.frame if column.dtype == pl.String]
    if not texts or table.frame.width < 3:
        return
    opens_bracket = texts[0].name == "0" and texts[0].str.contains(r"^[(\[][^)\]]*$").all()
    has_late_dictionary = any(int(text.name) > 2 and text.str.starts_with("{").all() for text in texts)
    has_four_words = table.frame.width > 3 and not any(map(table.is_numeric, table.frame.columns[:4]))
    if opens_bracket or ((has_late_dictionary or has_four_words) and table.separator == " "):
        raise table.error(
            "the names seem to hold the separator, and would be cut in two; "
            "quote them, write the file with tabs between its fields, "
            "or confirm the ends with source=0 and target=1.",
            0,
        )


def _attribute_columns(dictionaries: pl.Series) -> list[pl.Series]:
    """Take apart the `{'weight': 4}` that networkx writes after each edge."""
    found = (
        dictionaries.str.extract_all(r"(^\{|, )'[^']+': ").explode().drop_nulls().unique(maintain_order=True)
    )
    keys = dict.fromkeys(key.split("'")[1] for key in found.head(_MAX_ATTRIBUTES))
    value = r"""(?:np\.\w+\()?('[^']*'|"[^"]*"|\[[^\]]*\]|\([^)]*\)|[^,)}]*)"""
    return [
        dictionaries.str.extract(rf"(?:^\{{|, )'{pl.escape_regex(key)}': {value}")
        .str.strip_chars("'\"")
        .alias(key)
        for key in keys
        if not key.isdecimal()
    ]
