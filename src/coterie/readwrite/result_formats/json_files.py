"""Reading and writing results as JSON, in coterie's format and in CDlib's."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from coterie.core.errors import InputError
from coterie.graphs.convert import GraphLike, convert
from coterie.graphs.graph import Graph
from coterie.readwrite.alignment import onto_graph, pairs_as_edges
from coterie.readwrite.output import write_bytes
from coterie.readwrite.result_formats.documents import (
    FORMAT,
    Document,
    from_document,
    read_communities,
    read_origin,
    to_document,
)
from coterie.readwrite.source import PathLike, Source, open_source
from coterie.readwrite.values import MALFORMED, label_text, parse_json
from coterie.results.clustering import Clustering
from coterie.results.fuzzy import FuzzyNodeClustering
from coterie.results.hierarchy import Hierarchy


def write_community_json(communities: Clustering | Hierarchy, path: PathLike, compress: bool = False) -> None:
    """Write a result with its class, parameters, notes, details and types of labels. CDlib can read it.

    Parameters
    ----------
    communities
        The result.
    path
        A path, "-" for standard output, or an open file.
    compress
        Whether to compress the file with gzip. A path that ends in .gz is always compressed.
    """
    write_bytes(f"{to_json(communities)}\n".encode(), path, compress)


def read_community_json(path: PathLike, compress: bool = False, *, graph: GraphLike = None) -> Any:
    """Read a result that coterie or CDlib wrote as JSON.

    Parameters
    ----------
    path
        A path, "-" for standard input, or an open file.
    compress
        This has no effect, because compression is recognised from the content.
    graph
        The graph whose own labels the result should hold, and on which it can then be scored.
    """
    return _read(open_source(path), graph)


def read_community_from_json_string(json_repr: str, *, graph: GraphLike = None) -> Any:
    """Read the text that `to_json()` returns, in coterie or in CDlib.

    Parameters
    ----------
    json_repr
        The text.
    graph
        The graph whose own labels the result should hold, and on which it can then be scored.
    """
    return _read(Source("The text", "", json_repr.encode(errors="surrogatepass")), graph)


def _read(file: Source, graph: GraphLike) -> Any:
    snapshot = None if graph is None else convert(graph)
    return onto_graph(result_of(parse_json(file), file, snapshot), graph, converted=snapshot)


def to_json(found: Clustering | Hierarchy) -> str:
    return dump_json(to_document(found))


def dump_json(document: Document) -> str:
    text = json.dumps(document, allow_nan=False, ensure_ascii=False, check_circular=False)
    try:
        text.encode()
    except UnicodeEncodeError as error:
        shown = text[max(0, error.start - 20) : error.end]
        raise InputError(f"The text {shown!r} is not valid Unicode; decode the names again.") from None
    return text


def result_of(document: Any, file: Source, graph: Graph | None) -> Any:
    """Return the result in a parsed file. `graph` only serves to tell tuple labels from edges in CDlib's."""
    if not (isinstance(document, dict) and ("communities" in document or document.get("format") == FORMAT)):
        raise file.error("this JSON has no key 'communities'; write it with write_community_json.")
    with refusing_malformed(file, "clustering"):
        return from_document(document) if document.get("format") == FORMAT else _from_cdlib(document, graph)


@contextmanager
def refusing_malformed(file: Source, noun: str) -> Iterator[None]:
    """Within the block, the error that a damaged document causes becomes a sentence about its file."""
    try:
        yield
    except InputError as error:
        raise file.error(str(error)) from None
    except MALFORMED as error:
        raise file.error(
            f"the {noun} is malformed ({type(error).__name__}: {str(error)[:200]}); write it again."
        ) from None


def _from_cdlib(document: Document, graph: Graph | None) -> Clustering:
    communities = read_communities(document["communities"])
    found: Clustering
    if "allocation_matrix" in document:  # JSON has turned its keys into text.
        node_of = {label_text(node): node for node in chain.from_iterable(communities)}
        are_integers = set(map(type, node_of.values())) == {int}
        allocation = {
            int(key) if are_integers else node_of.get(key, key): shares
            for key, shares in document["allocation_matrix"].items()
        }
        found = FuzzyNodeClustering(communities, allocation, None)
    else:
        found = pairs_as_edges(communities, graph, by_default=True)
    found.origin = read_origin(document, document.get("params"))
    found.overlap = bool(document.get("overlap", found.shares_nodes))
    return found
