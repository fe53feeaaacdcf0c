"""The reference values, and their inputs as objects."""

import json
from functools import cache
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from coterie import EdgeClustering, FuzzyNodeClustering, NodeClustering

GOLDEN = json.loads(Path(__file__).with_name("golden.json").read_text(encoding="utf-8"))


@cache
def graph_named(name):
    given = GOLDEN["graphs"][name]
    graph = nx.empty_graph(given["nodes"], nx.DiGraph if given["directed"] else nx.Graph)
    graph.add_edges_from((u, v, {"weight": rest[0]} if rest else {}) for u, v, *rest in given["edges"])
    for attribute, values in given.get("node_attributes", {}).items():
        nx.set_node_attributes(graph, dict(zip(graph, values, strict=True)), attribute)
    return graph


@cache
def clustering_named(name):
    given = GOLDEN["clusterings"][name]
    graph, communities = graph_named(given["graph"]), given["communities"]
    if given["kind"] == "fuzzy":
        allocation = {}
        for community, (nodes, shares) in enumerate(zip(communities, given["memberships"], strict=True)):
            for node, share in zip(nodes, shares, strict=True):
                allocation.setdefault(node, {})[community] = share
        return FuzzyNodeClustering(communities, allocation, graph, name)
    return (EdgeClustering if given["kind"] == "edge" else NodeClustering)(communities, graph, name)


def close_to(expected, tolerance=1e-9):
    """Match a number or a list of the file, where null is NaN and "Infinity" is infinite."""
    return pytest.approx(np.array(expected, float).tolist(), rel=1e-9, abs=tolerance, nan_ok=True)
