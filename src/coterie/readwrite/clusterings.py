"""`write_clustering` and `read_clustering`: results and ground truth in any format."""

from pkgutil import resolve_name
from typing import Any

import numpy as np
import polars as pl

from coterie.core.errors import InputError, suggest
from coterie.graphs.convert import GraphLike, convert
from coterie.graphs.graph import Graph
from coterie.graphs.nodes import Nodes
from coterie.readwrite.alignment import match_labels, onto_graph
from coterie.readwrite.detection import FORMATS, detect_format
from coterie.readwrite.output import output_format, write_bytes
from coterie.readwrite.parts import Parts, open_table_source
from coterie.readwrite.result_formats.json_files import result_of, write_community_json
from coterie.readwrite.result_formats.layouts import LAYOUTS, read_rows_of_communities
from coterie.readwrite.result_formats.table_output import TABLE_FORMATS, encoded_table
from coterie.readwrite.result_formats.tables import read_infomap_nodes, read_memberships
from coterie.readwrite.result_formats.xml_output import to_gexf, to_graphml
from coterie.readwrite.source import PathLike, Source
from coterie.readwrite.values import label_text, parse_json
from coterie.results.clustering import Clustering
from coterie.results.coerce import ClusteringLike, as_clustering
from coterie.results.hierarchy import Hierarchy
from coterie.runtime.forks import unforked
from coterie.tables.columns import COMMUNITY_WORDS, Column, ReadOptions, listing, usual_column
from coterie.tables.memberships import clustering_from_values

_GRAPH_WRITERS = {"graphml": to_graphml, "gexf": to_gexf}
OUTPUT_FORMATS = (*TABLE_FORMATS, "json", *_GRAPH_WRITERS)
_WITH_ATTRIBUTES = ("gml", "graphml", "gexf", "xgmml", "gdf", "pajek", "coterie")
_INPUT_FORMATS = (*LAYOUTS, "json", "excel", "parquet", *_WITH_ATTRIBUTES)


def write_clustering(found: ClusteringLike, path: PathLike, *, format: str | None = None) -> list[str]:
    """Write a result, whole or not at all, and return notes for the user on what had to change.

    Parameters
    ----------
    found
        The result.
    path
        A path, "-" for standard output, or an open file. A final .gz compresses it.
    format
        csv, tsv, parquet or xlsx for one row per membership; json for everything but the graph; graphml
        or gexf for the graph with the attribute `community`. By default the extension, or else csv.
    """
    format = output_format(path, format, OUTPUT_FORMATS)
    result = found if isinstance(found, Hierarchy) else as_clustering(found)
    if format == "json":
        write_community_json(result, path)
        return []
    data, notes = _encode(result, format)
    write_bytes(data, path)
    return notes


@unforked
def _encode(result: Any, format: str) -> tuple[bytes, list[str]]:
    if format in TABLE_FORMATS:
        return encoded_table(result.to_frame(), format)
    return _GRAPH_WRITERS[format](as_clustering(result)), []


def read_clustering(
    path: PathLike,
    graph: GraphLike = None,
    *,
    node: Column | None = None,
    community: Column | None = None,
    level: int | None = None,
    format: str | None = None,
    header: bool | None = None,
    separator: str | None = None,
    comments: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    verbatim: bool = False,
    drop_unknown: bool = False,
) -> Clustering:
    """Read a result or a ground truth.

    Parameters
    ----------
    path
        A path, "-" for standard input, or an open file; it may be compressed. A folder, a pattern or a
        list of paths is one table in parts.
    graph
        The graph whose own labels the result should hold, so that `8` in a file finds the node "8".
    node, community
        A table's columns, by name or position. In a graph's file, `community` is a node attribute.
        Found by their usual names.
    level
        The level to read from a table that holds a hierarchy, as those of GraphRAG and Infomap do.
    format
        table (one row per node and community), lines (one line per community), circles (the same,
        after the community's name), labels (one line per node of `graph`), json, excel, parquet, gml,
        graphml, gexf, xgmml, gdf, pajek or coterie. By default it is told from the file.
    header, separator, comments, encoding, sheet, verbatim
        As for `read_graph`.
    drop_unknown
        Whether to leave out nodes that the graph lacks, in place of refusing them.
    """
    if format is not None and format not in _INPUT_FORMATS:
        raise InputError(f"There is no format {format!r}; {suggest(format.lower(), _INPUT_FORMATS)}")
    file = open_table_source(path, encoding)
    snapshot = None if graph is None else convert(graph)
    options = ReadOptions(
        node=node,
        community=community,
        level=level,
        header=header,
        separator=separator,
        comments=comments,
        sheet=sheet,
        verbatim=verbatim,
    )
    found, own = _clustering_in(file, snapshot, format, options)
    try:
        return onto_graph(found, own if graph is None else graph, drop_unknown, converted=snapshot)
    except InputError as error:
        raise file.error(str(error)) from None


@unforked
def _clustering_in(
    file: Source, snapshot: Graph | None, format: str | None, options: ReadOptions
) -> tuple[Clustering, Graph | None]:
    """Return a file's clustering, and its own graph if it has one."""
    kind = format or detect_format(file)
    if isinstance(file, Parts) and kind in ("csv", "table", "parquet"):
        return read_memberships(file, options), None
    file = file.whole()
    if kind == "pajek" and file.suffix == ".clu":
        kind = "labels"
    if kind == "json":
        document = parse_json(file)
        if isinstance(document, dict) and {"codelength", "nodes"} <= document.keys():
            return read_infomap_nodes(document["nodes"], file, options), None
        if not (isinstance(document, dict) and "nodes" in document and "communities" not in document):
            return result_of(document, file, snapshot), None
    elif kind not in _WITH_ATTRIBUTES:
        return read_rows_of_communities(file, snapshot, kind if kind in LAYOUTS else None, options), None
    own = resolve_name(f"coterie.readwrite.{FORMATS[kind].reader}")(file, ReadOptions(weight=None))
    return _from_attribute(own, options.community, _names_in(own, snapshot)), own


def clustering_from_attribute(graph: GraphLike, attribute: str | None = None) -> Clustering:
    """Return the communities that a node attribute names; by default one of the usual names.

    Examples
    --------
    >>> import networkx as nx
    >>> clustering_from_attribute(nx.karate_club_graph(), "club").community_names
    ['Mr. Hi', 'Officer']
    """
    snapshot = convert(graph)
    return onto_graph(_from_attribute(snapshot, attribute, snapshot.nodes), graph, converted=snapshot)


def _from_attribute(graph: Graph, attribute: Column | None, nodes: Nodes) -> Clustering:
    names = list(graph.node_attributes)
    if attribute is None and "communities" in names and "community" in names:
        attribute = "communities"  # We write both where communities overlap.
    name = usual_column(names, COMMUNITY_WORDS) if attribute is None else attribute
    if name not in names:
        wanted = "that is named like communities" if attribute is None else repr(attribute)
        remedy = f"name one of {listing(names)}" if names else "they have none at all"
        raise InputError(f"The nodes have no attribute {wanted}; {remedy}.")
    values = graph.node_attributes[str(name)]
    if values.dtype == np.int64:
        found = clustering_from_values(nodes, pl.Series(values), np.arange(values.size))
    else:
        several = [
            value if isinstance(value, list | set | frozenset) else [value] for value in values.tolist()
        ]
        texts = [None if each is None else label_text(each) for value in several for each in value]
        owners = np.repeat(np.arange(values.size), list(map(len, several)))
        found = clustering_from_values(nodes, pl.Series(texts, dtype=pl.String), owners)
    found.method_name = str(name)
    return found


def _names_in(own: Graph, graph: Graph | None) -> Nodes:
    """Return a file's labels, or its ids if those are what the graph knows."""
    if graph is None or "id" not in own.node_attributes:
        return own.nodes
    ids = own.node_attributes["id"].tolist()
    if not set(map(type, ids)) <= {int, str} or len(set(ids)) < len(ids):
        return own.nodes
    return max(own.nodes, Nodes(ids), key=lambda labels: int((match_labels(labels, graph.nodes) >= 0).sum()))
