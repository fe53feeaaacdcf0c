import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from coterie import EdgeClustering, FuzzyNodeClustering, InputError, as_clustering, as_graph
from tests.support import as_sets

PATH = nx.path_graph("abcde")


@pytest.mark.parametrize(
    "given",
    [
        [["a", "b"], ["c", "d"]],
        ({"a", "b"}, {"c", "d"}),
        [5, 5, 2, 2, -1],
        [-3, -3, 2, 2, -1],
        np.array([0, 0, 1, 1, np.nan]),
        np.array([0, 0, 1, 1, -1], np.int8),
        ["x", "x", "y", "y", None],
        {"d": 1, "c": 1, "a": 0, "b": 0},
        {"a": [0], "b": [0], "c": ["z"], "d": ["z"], "e": []},
        pd.Series([1, 1, 0, 0], index=list("dcab")),
        pd.DataFrame({"node": list("abcdd"), "community": [0, 0, 1, 1, 1]}),
    ],
)
def test_every_plain_form_gives_the_same_communities(given):
    found = as_clustering(given, PATH)
    assert as_sets(found) == as_sets(["ab", "cd"])
    assert found.graph is PATH


@pytest.mark.parametrize("given", [[7, 3, 3, 3, 7], dict(zip("abcde", [7, 3, 3, 3, 7], strict=True))])
def test_tables_keep_integer_labels(given):
    assert as_clustering(given, PATH).to_frame()["community"].to_list() == [7, 3, 3, 3, 7]


def test_a_result_comes_back_from_its_table_and_its_map():
    found = as_clustering([["a", "b", "c"], ["c", "d"]], PATH)
    assert found.overlap
    assert as_clustering(found.to_frame()).communities == found.communities
    assert as_clustering(found.to_node_community_map()).communities == found.communities


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ("groups.csv", "not a clustering"),
        (np.eye(4), "shape"),
        ([0, 1], "one label per node"),
        ({0: [0, 1], 1: [2, 3]}, "mapping.values"),
        ({"x": 0}, "'x' is not in the graph"),
        ([0, [1], 2, 3], "label must be"),
    ],
)
def test_what_is_no_clustering_is_refused(given, reason):
    with pytest.raises(InputError, match=reason):
        as_clustering(given, nx.path_graph(4))


def test_a_map_of_every_node_may_hold_more_communities_than_nodes():
    assert as_clustering({0: [5, 6], 1: [6, 7]}, nx.path_graph(2)).communities == [[0, 1], [0], [1]]


def test_communities_cannot_be_replaced_behind_the_arrays():
    with pytest.raises(AttributeError, match="build a new NodeClustering"):
        as_clustering([["a", "b"]]).communities = [["a"]]


def test_shares_are_renumbered_with_their_communities():
    found = FuzzyNodeClustering([["d"], ["a", "b", "c"]], {"c": {0: 0.7, 1: 0.2, 9: 0.1}}, PATH)
    assert found.allocation_matrix == {
        "a": {0: 1},
        "b": {0: 1},
        "c": {0: 0.2, 1: 0.7, 2: 0.1},
        "d": {1: 1},
        "e": {},
    }
    assert found.to_node_clustering().communities == [["a", "b", "c"], ["d"]]
    assert found.to_partition().communities == [["a", "b"], ["c", "d"]]
    assert found.to_frame().row(2) == ("c", 0, 0.2, 1)
    assert pickle.loads(pickle.dumps(found)).allocation_matrix == found.allocation_matrix


def test_fuzzy_result_from_arrays():
    arrays = as_graph(PATH), np.array([0, 1, 1, 2]), np.array([8, 8, 4, 4]), np.array([1, 0.4, 0.6, 1])
    assert FuzzyNodeClustering.from_shares(*arrays).communities == [["b", "c"], ["a", "b"]]
    strongest = FuzzyNodeClustering.from_shares(*arrays, strongest_only=True)
    assert strongest.communities == [["b", "c"], ["a"]]
    assert strongest.allocation_matrix["b"] == {0: 0.6, 1: 0.4}


@pytest.mark.parametrize("share", [float("nan"), -0.1, 2, "half"])
def test_an_impossible_share_is_refused(share):
    with pytest.raises(InputError, match="share"):
        FuzzyNodeClustering([["a"]], {"a": {0: share}}, PATH)


def test_overlapping_edge_communities_with_shares():
    found = EdgeClustering(
        [[("b", "c")], [("a", "b"), ("b", "a"), ("c", "b")]],
        PATH,
        edge_allocation={("c", "b"): {0: 0.25, 1: 0.75}},
    )
    assert found.communities == [[("a", "b"), ("b", "c")], [("b", "c")]]
    assert found.to_edge_community_map() == {("a", "b"): [0], ("b", "c"): [0, 1]}
    assert found.to_frame().rows() == [("a", "b", 0, 1), ("b", "c", 0, 0.75), ("b", "c", 1, 0.25)]
    assert found.node_coverage == 0.5
    assert "50.0% of the edges" in found.summary()
    assert found.to_node_clustering().communities == [["a", "b", "c"], ["b", "c"]]
    assert found.to_fuzzy_clustering().allocation_matrix["b"] == {0: 0.875, 1: 0.125}


def test_edge_result_from_arrays():
    graph = as_graph(PATH)
    found = EdgeClustering.from_labels(graph, *graph.edge_arrays()[:2], np.array([4, 2, 2, -1]), quality=1)
    assert found.communities == [[("b", "c"), ("c", "d")], [("a", "b")]]
    assert pickle.loads(pickle.dumps(found)).quality == 1
    assert EdgeClustering([], PATH).to_node_clustering().communities == []


def test_an_edge_that_the_graph_lacks_is_refused():
    with pytest.raises(InputError, match=r"\('a', 'c'\) is not in the graph"):
        EdgeClustering([[("a", "c")]], PATH)


def test_a_series_that_repeats_a_node_keeps_all_its_communities():
    series = pd.Series([0, 0, 0, 1, 1], list("abccd"))
    assert as_clustering(series).communities == [["a", "b", "c"], ["c", "d"]]


@pytest.mark.parametrize(
    "given",
    [
        pd.Series([0, 0, None, 1], dtype="Int64"),
        pd.Series(["x", "x", None, "y"], dtype="string"),
        pd.DataFrame({"node": range(4), "community": pd.array([0, 0, None, 1])}),
        np.ma.masked_array([0, 0, 0, 1], [False, False, True, False]),
    ],
)
def test_a_null_label_is_no_community(given):
    assert as_clustering(given).communities == [[0, 1], [3]]


@pytest.mark.parametrize("form", [dict, pd.Series, lambda labels: list(labels.values())])
@pytest.mark.parametrize(
    ("labels", "ids", "names"),
    [
        (["north", "south", "south", None], [0, 1], ["south", "north"]),
        ([0.5, 1.5, 1.5, None], [0, 1], [1.5, 0.5]),
        ([True, False, False, False], [0, 1], [False, True]),
        ([7.0, 3.0, 3.0, float("nan")], [3, 7], None),
        (list(np.array([7, 3, 3, -1])), [3, 7], None),
    ],
)
def test_names_and_numbers_of_groups_are_kept(form, labels, ids, names):
    found = as_clustering(form(dict(enumerate(labels))))
    assert found.communities[1] == [0]
    assert (found.community_ids.tolist(), found.details.get("community_names")) == (ids, names)
