import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy

from coterie import InputError, NodeClustering, algorithms, as_graph, readwrite
from coterie.results.dendrogram import Dendrogram
from tests.support import as_sets


@st.composite
def forests(draw):
    n_leaves = draw(st.integers(2, 12))
    clusters, merges = list(range(n_leaves)), []
    for _ in range(draw(st.integers(0, n_leaves - 1))):
        absorbed = clusters.pop(draw(st.integers(0, len(clusters) - 1)))
        merges.append((draw(st.sampled_from(clusters)), absorbed))
    return Dendrogram(np.arange(n_leaves), merges, np.arange(1, len(merges) + 1))


def grouped(labels):
    return {frozenset(np.flatnonzero(labels == label)) for label in labels}


@given(forests())
def test_every_cut_is_the_one_that_scipy_makes_of_the_linkage(dendrogram):
    linkage = dendrogram.to_linkage()
    assert hierarchy.is_valid_linkage(linkage, throw=True)
    assert linkage[-1, 3] == dendrogram.n_leaves
    for count in range(1, dendrogram.n_leaves + 1):
        expected = grouped(hierarchy.fcluster(linkage, count, "maxclust"))
        assert len(expected) == count
        assert grouped(dendrogram.labels(count)) == expected


def result_with(dendrogram):
    return NodeClustering.from_labels(
        as_graph(nx.path_graph("abcd")), np.zeros(4, int), dendrogram=dendrogram
    )


def test_a_cut_is_a_result_with_labels_graph_and_tree():
    found = result_with(Dendrogram(range(4), [(1, 0), (2, 3)], [1, 2]))
    cut = pickle.loads(pickle.dumps(found)).dendrogram.cut(3)
    assert cut.communities == [["a", "b"], ["c"], ["d"]]
    assert cut.snapshot.n_edges == 3
    assert "2 trees" in repr(cut.dendrogram.cut(1))
    assert cut.dendrogram.cut(1).dendrogram.cut(2).notes == [
        "This is the dendrogram's cut into 2 communities."
    ]


def test_copies_of_a_node_overlap_until_they_merge():
    found = result_with(Dendrogram([0, 1, 2, 3, 1], [(0, 1), (2, 3), (2, 4), (0, 2)], [0, 0, 0, 1], [], 3))
    assert as_sets(found.dendrogram.cut(2)) == as_sets(["ab", "bcd"])
    assert found.dendrogram.cut(1).communities == [list("abcd")]
    with pytest.raises(InputError, match="divide further"):
        found.dendrogram.cut(3)


@pytest.mark.parametrize("count", [0, 5, 2.5, "2", None])
def test_a_cut_out_of_range_is_refused(count):
    with pytest.raises(InputError, match="1 to 4"):
        Dendrogram(range(4), [(0, 1)], [1]).labels(count)


@pytest.mark.parametrize("merges", [[(0, 0), (1, 2)], [(0, 1), (1, 2)], [(0, 1), (0, 3)], [(0, 1)]])
def test_merges_that_make_no_forest_are_refused(merges):
    with pytest.raises(InputError, match="merge"):
        Dendrogram(range(3), merges, [1, 2])


def test_other_results_have_no_dendrogram():
    assert not hasattr(NodeClustering([[1]]), "dendrogram")


@pytest.mark.parametrize("name", ["walktrap", "gdmp2", "conga", "hierarchical_link_community"])
def test_a_stored_result_cuts_as_before(name, tmp_path):
    found = getattr(algorithms, name)(nx.les_miserables_graph())
    readwrite.write_clustering(found, tmp_path / "found.json")
    stored = readwrite.read_clustering(tmp_path / "found.json").dendrogram
    assert stored.cut(6).communities == found.dendrogram.cut(6).communities
    assert np.array_equal(stored.to_linkage(), found.dendrogram.to_linkage())
    assert hierarchy.is_valid_linkage(stored.to_linkage())
    assert hierarchy.is_monotonic(stored.to_linkage())
