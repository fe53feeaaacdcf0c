import random
from collections import Counter
from itertools import permutations

import networkx as nx
import numpy as np
import pytest

from coterie import InputError
from coterie.algorithms import slpa
from tests.support import as_sets, karate


@pytest.mark.parametrize("seed", range(10))
def test_communities_are_connected_not_nested_and_cover_all(seed):
    graph = nx.gnm_random_graph(150, 220, seed=seed)
    found = slpa(graph, r=0.05, seed=seed)
    assert found.node_coverage == 1
    assert found.shares_nodes
    assert all(nx.is_connected(graph.subgraph(members)) for members in found.communities)
    assert not any(a <= b for a, b in permutations(map(set, found.communities), 2))


@pytest.mark.parametrize("r", [0.51, 1])
def test_high_threshold_gives_a_partition(r):
    found = slpa(nx.gnm_random_graph(150, 220, seed=1), r=r, seed=1)
    assert (found.membership_counts == 1).all()


def test_disjoint_cliques_come_back_whole():
    graph = nx.caveman_graph(8, 6)
    assert as_sets(slpa(graph, 100, seed=1)) == as_sets(nx.connected_components(graph))


def test_a_flood_is_noted():
    clear, noisy = (slpa(nx.planted_partition_graph(6, 25, 0.6, p, seed=1), seed=1) for p in (0.01, 0.3))
    assert (clear.n_communities, clear.notes) == (6, [])
    assert "100% of the nodes, and may have flooded" in noisy.notes[0]


def naive_count(graph, t, r, rng):
    memories = {node: [node] for node in graph}
    for _ in range(t):
        for node in rng.sample(list(graph), len(graph)):
            heard = Counter(rng.choice(memories[speaker]) for speaker in graph[node])
            memories[node].append(
                rng.choice([label for label in heard if heard[label] == max(heard.values())])
            )
    holders = ([node for node in graph if memories[node].count(label) / (t + 1) >= r] for label in graph)
    pieces = as_sets(piece for nodes in holders for piece in nx.connected_components(graph.subgraph(nodes)))
    return sum(not any(piece < other for other in pieces) for piece in pieces)


def test_finds_as_many_communities_on_average_as_a_naive_version():
    graph, rng = karate(), random.Random(1)
    naive = [naive_count(graph, 7, 0.2, rng) for _ in range(150)]
    ours = [slpa(graph, 7, 0.2, seed=seed).n_communities for seed in range(150)]
    assert np.mean(ours) == pytest.approx(np.mean(naive), abs=0.6)


def test_memories_too_long_to_hold_are_refused():
    with pytest.raises(InputError, match="lower t"):
        slpa(nx.path_graph(1000), t=2**31 - 1)
