import random
from itertools import permutations
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest

from coterie import InputError
from coterie.algorithms import node_perception
from coterie.algorithms.ego.node_perception import _find_twins, _link_similar
from tests.support import as_sets, groups_of


@pytest.mark.parametrize(("threshold", "n_shared"), [(0, 0), (0.2, 0), (0.25, 0), (0.5, 0), (0.1, 2), (1, 0)])
def test_links_equal_a_naive_comparison_of_all_pairs(threshold, n_shared):
    rng = random.Random(1)
    sets = [{*rng.sample(range(3), 2), *rng.sample(range(3, 40), rng.randint(1, 6))} for _ in range(150)]
    sets.sort(key=len, reverse=True)
    groups = groups_of(sets)
    expected = np.zeros((150, 150))
    for (row, a), (column, b) in permutations(enumerate(sets), 2):
        jaccard = len(a & b) / len(a | b)
        expected[row, column] = jaccard * (jaccard > threshold and len(a & b) > n_shared)
    np.testing.assert_array_equal(_link_similar(groups, threshold, n_shared).to_scipy().toarray(), expected)


@pytest.mark.parametrize(("threshold", "n_shared"), [(0, 0), (0.2, 0), (0.4, 0), (0.1, 2)])
def test_twins_are_linked_to_each_other_and_alike_to_all_others(threshold, n_shared):
    rng = random.Random(1)
    sets = [
        {*rng.sample(range(5), 3), *rng.sample(range(5, 300), rng.choice([0, 1, 2, 20]))} for _ in range(90)
    ]
    sets.sort(key=len, reverse=True)
    groups = groups_of(sets)
    links = _link_similar(groups, threshold, n_shared).to_scipy().toarray()
    twins, inner = _find_twins(groups, threshold, n_shared)
    assert twins.n_groups < 85
    assert sorted(twins.members) == list(range(90))
    for listed, similarity in zip(np.split(twins.members, twins.starts[1:-1]), inner, strict=True):
        assert (links[np.ix_(listed, listed)] == similarity * (1 - np.eye(listed.size))).all()
        assert not np.ptp(np.delete(links[listed], listed, axis=1), axis=0).any()


def test_each_ego_network_is_split_by_its_own_modularity():
    # Against the edges of all the networks together, the two halves of the barbell would be one.
    graph = nx.disjoint_union(nx.barbell_graph(4, 0), nx.complete_graph(20))
    graph.add_edges_from(("ego", alter) for alter in range(8))
    unlinked = as_sets(node_perception(graph, threshold=1, seed=1))
    assert unlinked >= as_sets([{"ego", 0, 1, 2, 3}, {"ego", 4, 5, 6, 7}])
    assert {"ego", *range(8)} not in unlinked


@pytest.mark.parametrize("size", [3, 6])
def test_cliques_that_share_a_node_stay_apart(size):
    graph = nx.windmill_graph(30, size)
    assert as_sets(node_perception(graph, seed=1)) == as_sets(nx.find_cliques(graph))


def test_small_subcommunities_are_dropped():
    graph = nx.disjoint_union_all(map(nx.complete_graph, [5, 4, 3]))
    assert list(map(len, node_perception(graph, min_comm_size=4, seed=1).communities)) == [5, 4]


def test_threads_do_not_change_the_result_of_many_batches(shrink):
    shrink(500)
    graph = nx.powerlaw_cluster_graph(300, 4, 0.7, seed=1)
    one, three = (node_perception(graph, seed=1, threads=threads).communities for threads in (1, 3))
    assert one == three


def test_links_too_many_for_memory_are_refused(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=2e8))
    with pytest.raises(InputError, match=r"similar pairs.*GB.*raise threshold"):
        node_perception(nx.windmill_graph(5000, 3), threshold=0)


def test_the_triangles_on_a_pair_of_hubs_need_no_links_among_themselves(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=2e8))
    assert node_perception(nx.complete_multipartite_graph(1, 1, 5000), seed=1).sizes.tolist() == [5002]
