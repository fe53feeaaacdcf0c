import random
from itertools import chain, permutations
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest

from coterie import InputError
from coterie.algorithms import node_perception
from coterie.algorithms.local.node_perception import _link_similar
from coterie.core.groups import Groups
from coterie.kernels import egos
from tests.support import as_sets


@pytest.mark.parametrize(("threshold", "n_shared"), [(0, 0), (0.2, 0), (0.25, 0), (0.5, 0), (0.1, 2), (1, 0)])
def test_links_equal_a_naive_comparison_of_all_pairs(threshold, n_shared):
    rng = random.Random(1)
    sets = [{*rng.sample(range(3), 2), *rng.sample(range(3, 40), rng.randint(1, 6))} for _ in range(150)]
    sets.sort(key=len, reverse=True)
    groups = Groups.from_sizes(list(map(len, sets)), np.array(list(chain.from_iterable(sets))))
    expected = np.zeros((150, 150))
    for (row, a), (column, b) in permutations(enumerate(sets), 2):
        jaccard = len(a & b) / len(a | b)
        expected[row, column] = jaccard * (jaccard > threshold and len(a & b) > n_shared)
    np.testing.assert_array_equal(_link_similar(groups, threshold, n_shared).to_scipy().toarray(), expected)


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


def test_threads_do_not_change_the_result_of_many_batches(monkeypatch):
    monkeypatch.setattr(egos, "_ENTRIES_A_BATCH", 500)
    graph = nx.powerlaw_cluster_graph(300, 4, 0.7, seed=1)
    one, three = (node_perception(graph, seed=1, threads=threads).communities for threads in (1, 3))
    assert one == three


def test_links_too_many_for_memory_are_refused(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=2e8))
    with pytest.raises(InputError, match=r"similar pairs.*GB.*raise threshold"):
        node_perception(nx.complete_multipartite_graph(1, 1, 5000))
