"""`read_graph`: from a file of any format to a graph."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

from coterie.core.errors import InputError, suggest
from coterie.graphs.graph import OWN_WEIGHTS, Duplicates, Graph
from coterie.readwrite.detection import FORMATS, detect_graph_format
from coterie.readwrite.node_tables.options import NodeOptions
from coterie.readwrite.parts import open_graph_source
from coterie.readwrite.source import PathLike, Source, are_paths_allowed
from coterie.runtime.forks import unforked
from coterie.runtime.logs import logged
from coterie.tables.columns import Column, ReadOptions
from coterie.tables.table import with_kept_columns

_READ_IN_PARTS = ("csv", "edgelist", "parquet")


@logged
def read_graph(
    path: PathLike | Sequence[str | os.PathLike[str]],
    *,
    nodes: Any = None,
    name: Column | None = None,
    directed: bool | None = None,
    source: Column | None = None,
    target: Column | None = None,
    weight: Column | None = OWN_WEIGHTS,
    time: Column | None = None,
    layer: Column | None = None,
    duplicates: Duplicates = None,
    format: str | None = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    comments: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    verbatim: bool = False,
    node_id: Column | None = None,
    nodes_sheet: str | None = None,
    nodes_header: bool | None = None,
    nodes_separator: str | None = None,
    nodes_comments: bool | None = None,
    nodes_encoding: str | None = None,
) -> Graph:
    """Read a file as a graph. What had to be assumed or merged is in the graph's `notes`.

    Parameters
    ----------
    path
        A path, "-" for standard input, or an open file; plain, gzip, bzip2, xz or zip. A folder,
        a pattern or a list of paths stands for one table in parts of CSV or Parquet.
    nodes
        A file or data frame with one row per node. Nodes without edges stay, and columns become node
        attributes. By default a workbook's sheet with a name such as Nodes is read; False leaves it out.
    name
        The column or node attribute that is shown in place of ids. Found by its usual names.
    directed
        Whether edges go one way. By default as the file states, and if it does not, undirected.
    source, target
        The columns of an edge's ends, by name or by position from 0. Found by their usual names.
    weight
        The column or attribute of weights. Found by its usual names; None ignores weights.
    time, layer
        Columns that the graph keeps under the names "time" and "layer".
    duplicates
        "sum" counts every repeat of a pair, where a table without weights holds it once.
    format
        csv (any delimited text), edgelist, matrix, excel, parquet, adjlist, gml, graphml, gexf, xgmml,
        json, gdf, dl, pajek, mtx, metis, sif, konect or coterie. By default it is told from the
        extension, or else the content.
    header
        Whether a table's first row names its columns. By default it is told from the row.
    separator, decimal
        The character between fields, and the decimal mark, where the file leaves them open.
    comments
        Whether lines that start with # or % are skipped. By default they are, unless names do too.
    encoding
        The encoding of text that is not UTF-8 and has no byte order mark, such as "windows-1252".
    sheet
        The name of the sheet to read from a workbook, or of the matrix to read from a UCINET file.
    verbatim
        Whether a table's labels stay just as they are written, so that NA is a name and 2.0 is not 2.
    node_id
        The column of `nodes` with the ids that the edges use. Found by its name and its values.
    nodes_sheet, nodes_header, nodes_separator, nodes_comments, nodes_encoding
        For the file of nodes, as the options without the prefix are for that of the edges.
    """
    options = ReadOptions(
        directed,
        source,
        target,
        weight,
        time,
        layer,
        duplicates,
        header,
        separator,
        decimal,
        sheet,
        comments,
        verbatim,
    )
    if format is not None and format not in FORMATS:
        raise InputError(f"There is no format {format!r}; {suggest(format.lower(), FORMATS)}")
    of_nodes = NodeOptions(
        nodes, name, node_id, nodes_sheet, nodes_header, nodes_separator, nodes_comments, nodes_encoding
    )
    if format in (None, "coterie") and (saved := _saved_file(path)):
        from coterie.readwrite.graph_formats.saved import map_saved

        file = Source(saved, os.path.basename(saved), b"")
        graph = _as_asked(map_saved(saved), file, options, is_saved=True).checked()
    else:
        file = open_graph_source(path, encoding)
        graph = _graph_in(file, format, options)
    return _with_nodes(graph, of_nodes, options, file)


def _saved_file(path: object) -> str | None:
    """Return the path of a graph that `Graph.save` wrote, if it can be mapped."""
    if isinstance(path, list | tuple) and len(path) == 1:
        path = path[0]
    if not (isinstance(path, str | os.PathLike) and are_paths_allowed()):
        return None
    is_saved = os.fspath(path).lower().endswith(FORMATS["coterie"].suffixes)
    return os.fspath(path) if is_saved and os.path.isfile(os.path.expanduser(path)) else None


@unforked
def _graph_in(file: Source, format: str | None, options: ReadOptions) -> Graph:
    found = format or detect_graph_format(file)
    reader = FORMATS[found].reader if format or found != "csv" else "graph_formats.plain_text:read_plain_text"
    read = resolve_name(f"coterie.readwrite.{reader}")
    graph = read(file if found in _READ_IN_PARTS else file.whole(), options)
    return _as_asked(graph, file, options, is_saved=found == "coterie").checked()


def _with_nodes(graph: Graph, given: NodeOptions, options: ReadOptions, file: Source) -> Graph:
    if given.is_empty() and not FORMATS["excel"].opens(file.opening):
        return graph
    from coterie.readwrite.node_tables.reading import with_node_table

    return with_node_table(graph, given, options, file).checked()


def from_path(path: PathLike, weight: str | None, **choices: Any) -> Graph:
    return read_graph(path, weight=weight, **choices)


def _as_asked(graph: Graph, file: Source, options: ReadOptions, *, is_saved: bool = False) -> Graph:
    """Apply the options that mean the same in every format, where the reader has not."""
    if options.directed and not graph.directed:
        raise file.error("the file states that its edges have no direction; leave out directed=True.")
    if graph.end_columns is None or is_saved:
        if options.source is not None or options.target is not None:
            raise file.error(
                "this format has no columns to choose the ends from; leave out source and target."
            )
        columns, kept = graph.records.columns, {}
        for role, name in options.kept_columns().items():
            if name not in columns:
                raise file.error(f"the edges have no attribute {name!r}; {suggest(str(name), columns)}")
            kept[role] = columns[str(name)]
        if kept:
            weight = graph.weight_column if options.weight is OWN_WEIGHTS else options.weight
            columns = with_kept_columns(columns, kept, weight)
            graph = replace(graph, records=replace(graph.records, columns=columns))
        graph = replace(graph, multigraph=graph.multigraph or options.duplicates == "sum")
        if not (is_saved and options.weight is OWN_WEIGHTS):
            graph = graph.weighted_by(None if options.weight is None else str(options.weight))
    return graph.undirected() if options.directed is False else graph
