"""networkx graphs and views."""

from collections.abc import Iterable
from itertools import chain, compress
from operator import methodcaller
from typing import Any

import networkx as nx
import numpy as np

from coterie.core.graph import OWN_WEIGHTS, Graph
from coterie.core.nodes import Nodes
from coterie.core.records import Records
from coterie.interop.attributes import columns_of, rows_of


def from_networkx(source: "nx.Graph[Any]", _weight: str | None) -> Graph:
    """Copy a graph, with records in the order of `source.edges`."""
    nodes = Nodes(list(source))
    neighborhoods = list(map(dict(source.adjacency()).__getitem__, source))
    degrees = np.fromiter(map(len, neighborhoods), np.int64, len(nodes))
    sources = np.repeat(np.arange(len(nodes), dtype=np.uint32), degrees)
    targets = nodes.positions(list(chain.from_iterable(neighborhoods)))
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
    return Graph(
        nodes,
        Records(sources, targets, columns),
        directed=source.is_directed(),
        weight_column=OWN_WEIGHTS if OWN_WEIGHTS in columns else None,
        multigraph=source.is_multigraph(),
        node_attributes=columns_of([data for _, data in source.nodes(data=True)]),
    )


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
