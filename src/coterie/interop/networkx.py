"""networkx graphs and views."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress
from operator import is_, methodcaller
from typing import Any

import networkx as nx
import numpy as np

from coterie.core.arrays import Array
from coterie.graphs.graph import OWN_WEIGHTS, Graph
from coterie.graphs.nodes import Nodes
from coterie.graphs.records import Records
from coterie.tables.attributes import columns_of, rows_of

# Their methods empty `__networkx_cache__` when nodes or edges change; those of a subclass might not.
_OWN_CLASSES = (nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph)


@dataclass(frozen=True)
class _Copy:
    """A converted graph, with the dictionaries that its edges' attributes came from."""

    graph: Graph
    degrees: list[int]
    newest: list[Any]
    edge_rows: list[Any]

    def is_current(self, source: "nx.Graph[Any]") -> bool:
        """Look for the changes that leave the cache as it is: edited attributes, and a failed bulk edit."""
        neighborhoods = _neighborhoods(source)
        return (
            not self._has_changeable_numbers
            and list(map(len, neighborhoods)) == self.degrees
            and all(map(is_, _newest(neighborhoods), self.newest))
            and _hold_same_objects(columns_of(self.edge_rows), self.graph.records.columns)
            and _hold_same_objects(_node_columns(source), self.graph.node_attributes)
        )

    @cached_property
    def _has_changeable_numbers(self) -> bool:
        """An array or a tensor can serve as a weight, and `+=` leaves it the same object."""
        kinds = set(map(type, chain.from_iterable(self.graph.records.columns.values())))
        return any(hasattr(kind, "__float__") and hasattr(kind, "__iadd__") for kind in kinds)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()  # The user's pickles must neither grow nor need coterie.


def from_networkx(source: "nx.Graph[Any]", _weight: str | None) -> Graph:
    """Copy a graph, with records in the order of `source.edges`. One that is unchanged is copied once."""
    cache = getattr(source, "__networkx_cache__", None)
    if cache is None or not _may_keep(source):
        return _copy(source).graph
    copy = cache.get("coterie")
    if copy is None or not copy.is_current(source):
        copy = cache["coterie"] = _copy(source)
    return copy.graph


def _may_keep(source: "nx.Graph[Any]") -> bool:
    # A view is frozen, and does not hear of changes to the graph behind it.
    return nx.config.cache_converted_graphs and type(source) in _OWN_CLASSES and not nx.is_frozen(source)


def _neighborhoods(source: "nx.Graph[Any]") -> list[Any]:
    return list(map(dict(source.adjacency()).__getitem__, source))


def _newest(neighborhoods: list[Any]) -> list[Any]:
    """Return the dictionary of each node's last edge, and that of the last node.

    networkx adds a node or an edge at the end, with a new dictionary. So if these are the same objects
    as before, nothing was added; and if the degrees are the same too, nothing was removed.
    """
    rows_by_node: Iterable[Any] = map(dict.values, filter(None, neighborhoods))
    return [*map(next, map(reversed, rows_by_node)), *neighborhoods[-1:]]


def _node_columns(source: "nx.Graph[Any]") -> dict[str, Array]:
    return columns_of([data for _, data in source.nodes(data=True)])


def _hold_same_objects(first: Mapping[str, Array], second: Mapping[str, Array]) -> bool:
    """Compare object arrays by their bytes, which are the addresses of what they hold."""
    return list(first) == list(second) and all(
        first[name].tobytes() == second[name].tobytes() for name in first
    )


def _copy(source: "nx.Graph[Any]") -> _Copy:
    nodes, neighborhoods = Nodes(list(source)), _neighborhoods(source)
    degrees = list(map(len, neighborhoods))
    sources = np.repeat(np.arange(len(nodes), dtype=np.uint32), np.array(degrees, np.int64))
    neighbors = chain.from_iterable(neighborhoods)
    targets = nodes.positions(np.fromiter(neighbors, np.int64) if nodes.are_integers else list(neighbors))
    attributes: Iterable[Any] = chain.from_iterable(map(methodcaller("values"), neighborhoods))
    if not source.is_directed():
        first_sight = sources <= targets
        sources, targets = sources[first_sight], targets[first_sight]
        attributes = compress(attributes, first_sight.tobytes())
    rows = list(attributes)
    if source.is_multigraph():
        counts = np.fromiter(map(len, rows), np.int64, len(rows))
        sources, targets = np.repeat(sources, counts), np.repeat(targets, counts)
        rows = list(chain.from_iterable(map(methodcaller("values"), rows)))
    columns = columns_of(rows)
    graph = Graph(
        nodes,
        Records(sources, targets, columns),
        directed=source.is_directed(),
        weight_column=OWN_WEIGHTS if OWN_WEIGHTS in columns else None,
        multigraph=source.is_multigraph(),
        node_attributes=_node_columns(source),
    )
    return _Copy(graph, degrees, _newest(neighborhoods) if _may_keep(source) else [], rows)


def to_networkx(graph: Graph) -> "nx.Graph[Any]":
    result: nx.Graph[Any] = nx.DiGraph() if graph.directed else nx.Graph()
    result.add_nodes_from(zip(graph.nodes, rows_of(graph.node_attributes, graph.n_nodes), strict=True))
    sources, targets, weights = graph.edge_arrays()
    ends = (graph.nodes.take(sources), graph.nodes.take(targets))
    if graph.weighted:
        result.add_weighted_edges_from(zip(*ends, weights.tolist(), strict=True))
    else:
        result.add_edges_from(zip(*ends, strict=True))
    return result
