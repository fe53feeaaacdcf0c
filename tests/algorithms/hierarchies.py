"""Graphs and checks that the tests of hierarchical methods share."""

import igraph
import networkx as nx
import numpy as np

from tests.support import as_sets, with_random_weights


def untied_graph(seed, n_nodes=60):
    """A connected graph with distinct weights: clustered, skewed or mesh-like, by the seed."""
    makers = (
        lambda: nx.connected_watts_strogatz_graph(n_nodes, 6, 0.3, seed=seed),
        lambda: nx.powerlaw_cluster_graph(n_nodes, 2, 0.5, seed=seed),
        lambda: nx.connected_watts_strogatz_graph(n_nodes, 4, 0.02, seed=seed),
    )
    return with_random_weights(makers[seed % 3](), seed)


def followers(seed, n_nodes, heaviest=1):
    """Each node follows one or two others, mostly the same few hubs, so that many are twins."""
    rng, graph = np.random.default_rng(seed), nx.empty_graph(n_nodes)
    sources = np.arange(3 * n_nodes // 2) % n_nodes
    targets, weights = rng.zipf(1.7, sources.size) % n_nodes, rng.integers(heaviest, size=sources.size) + 1
    graph.add_weighted_edges_from(np.column_stack((sources, targets, weights))[sources != targets].tolist())
    return graph


def to_igraph(graph):
    rows = list(graph.edges(data="weight", default=1))
    return igraph.Graph(
        len(graph), [row[:2] for row in rows], edge_attrs={"weight": [row[2] for row in rows]}
    )


def merged_pairs(rows):
    """Return the two clusters of each merge, from SciPy's linkage or igraph's merges."""
    return [sorted(map(int, row[:2])) for row in rows]


def planted(n_groups=6, size=20, seed=1):
    """Return a graph with clear groups, and those groups."""
    blocks = nx.planted_partition_graph(n_groups, size, 0.7, 0.01, seed=seed)
    return blocks, as_sets(blocks.graph["partition"])
