from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from scipy.cluster import hierarchy

from coterie.algorithms import hierarchical_link_community
from tests.algorithms.hierarchies import followers, untied_graph
from tests.support import karate, small_graphs


def edge_sets(communities):
    return {frozenset(map(frozenset, edges)) for edges in communities}


def naive_levels(graph):
    """Yield the partition of the edges, with its density, at each distinct similarity."""
    rows = nx.to_numpy_array(graph)
    rows += np.diag(rows.sum(axis=1) / np.maximum(np.count_nonzero(rows, axis=1), 1))
    products, links = rows @ rows.T, {}
    for middle in graph:
        for first, second in combinations(graph[middle], 2):
            shared = products[first, second]
            similarity = shared / (products[first, first] + products[second, second] - shared)
            pair = frozenset((first, middle)), frozenset((second, middle))
            links.setdefault(round(similarity, 10), []).append(pair)
    linked = nx.empty_graph(map(frozenset, graph.edges))
    for similarity in [None, *sorted(links, reverse=True)]:
        linked.add_edges_from(links.get(similarity, []))
        communities = list(nx.connected_components(linked))
        counts = [(len(edges), len(frozenset().union(*edges))) for edges in communities]
        density = sum(m * (m - n + 1) / ((n - 2) * (n - 1)) for m, n in counts if n > 2)
        yield edge_sets(communities), 2 * density / len(linked)


def assert_equals_naive(graph):
    found, levels = hierarchical_link_community(graph), list(naive_levels(graph))
    highest = max(density for _, density in levels)
    assert found.quality == pytest.approx(highest)
    assert edge_sets(found.communities) == [each for each, density in levels if density > highest - 1e-12][-1]
    for communities, density in levels:
        assert edge_sets(found.dendrogram.cut(len(communities)).communities) == communities
        assert found.dendrogram.scores[graph.number_of_edges() - len(communities)] == pytest.approx(density)


@given(small_graphs(min_edges=1))
def test_every_level_equals_the_naive_version(graph):
    assert_equals_naive(graph)


@pytest.mark.parametrize("seed", range(3))
def test_every_level_equals_the_naive_version_with_weights(seed):
    assert_equals_naive(untied_graph(seed, 30))


@pytest.mark.parametrize("heaviest", [1, 2])
@pytest.mark.parametrize("seed", range(3))
def test_every_level_equals_the_naive_version_among_twins(seed, heaviest):
    assert_equals_naive(followers(seed, 40, heaviest))


@pytest.mark.parametrize(
    ("graph", "count", "density"), [(karate(), 22, 0.284758), (nx.les_miserables_graph(), 52, 0.576546)]
)
def test_values_that_cdlib_confirms(graph, count, density):
    found = hierarchical_link_community(graph, weight=None)
    assert (found.n_communities, found.quality) == (count, pytest.approx(density, abs=1e-6))
    flat = hierarchy.fcluster(found.dendrogram.to_linkage(), 1 - found.threshold, "distance")
    assert flat.max() == count


def test_a_loop_is_a_community_of_its_own():
    found = hierarchical_link_community([(0, 1), (1, 2), (0, 2), (1, 1)])
    assert found.communities == [[(0, 1), (0, 2), (1, 2)], [(1, 1)]]
    assert found.dendrogram.cut(4).n_communities == 4
