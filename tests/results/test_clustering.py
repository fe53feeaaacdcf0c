import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coterie import InputError, NodeClustering, as_graph


@given(st.lists(st.integers(-1, 4) | st.just(10**12), max_size=20))
def test_labels_become_communities_by_size_then_first_member(labels):
    by_label = {}
    for position, label in enumerate(labels):
        if label >= 0:
            by_label.setdefault(label, []).append(position)
    found = NodeClustering.from_labels(as_graph(nx.empty_graph(len(labels))), np.array(labels, int))
    assert found.communities == sorted(by_label.values(), key=len, reverse=True)
    assert [label < 0 for label in found.labels] == [label < 0 for label in labels]


def test_an_overlapping_partial_cover():
    found = NodeClustering([["b", "c"], ["a", "b", "d"]], nx.path_graph("abcde"))
    assert found.to_node_community_map() == {"a": [0], "b": [0, 1], "c": [1], "d": [0], "e": []}
    assert found.to_frame().rows() == [("a", 0), ("b", 0), ("b", 1), ("c", 1), ("d", 0)]
    assert found.node_coverage == 0.8
    with pytest.raises(InputError, match="overlap"):
        _ = found.labels


def test_a_stranger_is_refused():
    with pytest.raises(InputError, match="'1' is not in the graph; its nodes look like 0"):
        NodeClustering([[0, "1"]], nx.path_graph(3))


def test_description_shows_numeric_parameters():
    found = NodeClustering([], None, "demon", {"epsilon": 0.25, "k": 3, "weight": "w"})
    assert found.get_description() == "demon(epsilon:0.250, k:3)"
    assert found.get_description(["epsilon"], precision=1) == "demon(epsilon:0.2)"


@pytest.mark.parametrize("weight", ["absent", True, [1, 2, 3]])
def test_a_result_is_shown_whatever_its_parameters_say_of_weights(weight):
    found = NodeClustering([[0, 1, 2]], nx.path_graph(3), "mine", {"weight": weight})
    assert "1, 0, 2" in found.summary()
    assert "1, 0, 2" in found._repr_html_()


def test_labels_may_be_a_list():
    assert NodeClustering.from_labels(as_graph([(0, 1), (1, 2)]), [7, 7, 1]).communities == [[0, 1], [2]]
