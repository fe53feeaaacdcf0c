"""Lists of pairs or triples."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import reduce
from itertools import count, takewhile
from operator import iconcat
from typing import Any

import numpy as np

from coterie.core.arrays import Ids, objects
from coterie.core.errors import InputError
from coterie.core.remedies import IF_VECTORS
from coterie.graphs.convert import is_instance, is_table
from coterie.graphs.graph import OWN_WEIGHTS, Duplicates, Graph, check_duplicates
from coterie.graphs.nodes import Nodes, is_missing, plain_integers, unhashable_label
from coterie.graphs.records import Records
from coterie.interop.lookalikes import refuse_coordinates
from coterie.results.clustering import Clustering
from coterie.results.hierarchy import Hierarchy
from coterie.tables.attributes import columns_of


def from_pairs(
    edges: Iterable[Sequence[Any]],
    *,
    directed: bool = False,
    nodes: Iterable[Hashable] = (),
    duplicates: Duplicates = None,
) -> Graph:
    """Build a graph whose edges may end in a weight, or in a dictionary of attributes."""
    check_duplicates(duplicates)
    sources, targets, extras = _fields(_checked_edges(edges))
    labels, ends = _number_labels(sources, targets, list(nodes))
    columns = {}
    if extras is not None:
        kinds = set(map(type, extras))
        if any(issubclass(kind, Mapping) for kind in kinds):
            columns = columns_of(
                [extra if isinstance(extra, Mapping) else {OWN_WEIGHTS: extra} for extra in extras]
            )
        else:
            columns = {
                OWN_WEIGHTS: np.fromiter(extras, float, len(extras)) if kinds == {float} else objects(extras)
            }
    records = Records(ends[0], ends[1], columns)
    return Graph(
        labels, records, directed, OWN_WEIGHTS if OWN_WEIGHTS in columns else None, duplicates == "sum"
    )


def from_iterable(edges: Iterable[Sequence[Any]], _weight: str | None) -> Graph:
    graph = from_pairs(edges)
    refuse_coordinates(graph)
    return graph


def _checked_edges(edges: Any) -> Iterable[Sequence[Any]]:
    """Refuse the collections whose items could pass for edges and are none, or would lose their weights."""
    if is_instance(edges, "networkx.classes.reportviews", "OutEdgeView"):
        return list(edges())  # The view is a mapping, and that of a multigraph ends each edge in its key.
    if isinstance(edges, Clustering | Hierarchy):
        raise InputError(f"A {type(edges).__name__} is not a graph; pass the graph that was clustered.")
    if isinstance(edges, Mapping):
        raise InputError("A mapping is not a list of edges; pass pairs such as [('a', 'b'), ('b', 'c')].")
    if is_table(edges) or is_instance(edges, "networkx", "Graph") or not isinstance(edges, Iterable):
        raise InputError("Edges here are pairs or triples; pass a graph, a table or a path to as_graph.")
    return edges


def _fields(edges: Iterable[Sequence[Any]]) -> tuple[list[Any], list[Any], list[Any] | None]:
    """Return the sources, the targets and, if any edge has one, the third entries."""
    if isinstance(edges, np.ndarray) and edges.ndim == 2 and edges.shape[1] in (2, 3):
        sources, targets, *extras = edges.T.tolist()
        return sources, targets, extras[0] if extras and sources else None
    rows = edges.tolist() if isinstance(edges, np.ndarray) else edges if type(edges) is list else list(edges)
    if not (set(map(type, rows)) <= {tuple, list} and (widths := set(map(len, rows))) <= {2, 3}):
        rows = [_checked_edge(row, position) for position, row in enumerate(rows)]
        widths = set(map(len, rows))
    if len(widths) > 1:
        rows = [row if len(row) == 3 else (*row, None) for row in rows]
    cells: list[Any] = reduce(iconcat, rows, [])  # The fastest way through rows that lie all over memory.
    width = max(widths, default=2)
    return cells[0::width], cells[1::width], cells[2::3] if width == 3 else None


def _number_labels(*columns: list[Any]) -> tuple[Nodes, list[Ids]]:
    """Sort the labels of sources, targets and further nodes, and return the positions of the first two."""
    # Polars would number text faster, but its threads hang in a process forked after they have started.
    attempts = (
        None if column and type(column[0]) is not int else plain_integers(column) for column in columns
    )
    integers: list[Any] = list(takewhile(lambda column: column is not None, attempts))
    if len(integers) == len(columns):
        ordered = np.sort(np.concatenate(integers))
        labels = Nodes(np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]))
        return labels, list(map(labels.positions, integers[:2]))
    number_of: defaultdict[Any, int] = defaultdict(count().__next__)
    try:
        as_seen = [np.fromiter(map(number_of.__getitem__, each), np.uint32, len(each)) for each in columns]
    except TypeError as error:
        raise unhashable_label(error) from None
    labels = Nodes.sorted_from(number_of)
    if set(map(type, number_of)) != {str} and any(map(is_missing, labels)):
        _refuse_missing_ends(*columns[:2])
    positions = np.empty(len(labels), np.uint32)
    positions[list(map(number_of.__getitem__, labels))] = np.arange(len(labels))
    return labels, list(map(positions.take, as_seen[:2]))


def _refuse_missing_ends(sources: list[Any], targets: list[Any]) -> None:
    """Empty cells would else become a hub that joins strangers."""
    for role, ends in (("source", sources), ("target", targets)):
        for position, end in enumerate(ends):
            if is_missing(end):
                raise InputError(
                    f"Edge {position} has no {role}, only {end!r}; fill it in, or remove the edge."
                )


def _checked_edge(row: Any, position: int) -> Sequence[Any]:
    parts: list[Any] = []
    if isinstance(row, Iterable) and not isinstance(row, str | bytes | Mapping):
        parts = row.tolist() if isinstance(row, np.ndarray) else list(row)
        if len(parts) in (2, 3):
            return parts
    if len(parts) > 3 and all(isinstance(part, int | float | np.number) for part in parts):
        raise InputError(
            f"Edge {position} has {len(parts):,} numbers, not two ends and a weight. {IF_VECTORS}"
        )
    raise InputError(
        f"Edge {position} is {row!r}; give each as (source, target) or (source, target, weight)."
    )
