"""Inputs and plain-Python checks that several test modules share."""

import gzip
import random
from itertools import pairwise
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import strategies as st

from coterie.graphs.groups import Groups

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


def shared_file(relative):
    """Return the path of a file that belongs to others, or skip the test."""
    path = SHARED_DATA / relative
    if not path.exists():
        pytest.skip(f"../shared/data/{relative} is not here")
    return path


def shared_rows(relative):
    with gzip.open(shared_file(relative), "rt") as lines:
        return [line.rstrip("\n").split("\t") for line in lines]


def shared_network(name):
    """Return a real network as an undirected, unweighted networkx graph with sorted text labels."""
    edges = [row[:2] for row in shared_rows(f"networks/{name}/edges.tsv.gz")]
    graph = nx.empty_graph(sorted({node for edge in edges for node in edge}))
    graph.add_edges_from(edges)
    return graph


def karate():
    """Zachary's karate club without weights, with nodes 0 to 33 in order."""
    graph = nx.empty_graph(34)
    graph.add_edges_from(nx.karate_club_graph().edges)
    return graph


def with_random_weights(graph, seed):
    """Return a copy whose weights are distinct, so that nothing ties."""
    rng, weighted = random.Random(seed), graph.copy()
    for *_, data in weighted.edges(data=True):
        data["weight"] = rng.uniform(0.5, 2)
    return weighted


def as_sets(communities):
    """Return a result, or lists of nodes, as a set of sets."""
    return set(map(frozenset, getattr(communities, "communities", communities)))


def groups_of(family):
    return Groups.from_sizes(list(map(len, family)), np.array([item for each in family for item in each]))


def listed(groups):
    """Return the members of a `Groups` as lists."""
    return [groups.members[start:end].tolist() for start, end in pairwise(groups.starts)]


@st.composite
def small_graphs(draw, *, directed=False, weighted=False, loops=False, max_nodes=12, min_edges=0):
    """Networkx graphs on the nodes 0 to n - 1."""
    n_nodes = draw(st.integers(2 + min_edges, max_nodes))
    node = st.integers(0, n_nodes - 1)
    pair = st.tuples(node, node).filter(lambda ends: loops or ends[0] != ends[1])
    graph = nx.empty_graph(n_nodes, nx.DiGraph if directed else nx.Graph)
    for ends in draw(st.lists(pair, min_size=min_edges, max_size=4 * n_nodes)):
        graph.add_edge(*ends, **({"weight": draw(st.integers(1, 40)) / 4} if weighted else {}))
    return graph
