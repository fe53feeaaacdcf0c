"""What every result shares: its origin, its details and measures, its levels, and the overlaps of two."""

import copy
import dataclasses
import json
import pickle
from collections import Counter

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import coterie
from coterie import Hierarchy, InputError, NodeClustering, algorithms, evaluation, readwrite
from coterie.evaluation.registry import measure_names
from coterie.results.attributes import TypedAttributes
from coterie.results.overlaps import find_overlaps

COVERS = st.lists(st.sets(st.integers(0, 14), min_size=1), max_size=6)


def _stored(found):
    return readwrite.read_community_from_json_string(found.to_json())


def test_the_origin_has_the_release_and_cannot_change():
    found = algorithms.leiden(nx.karate_club_graph(), seed=1)
    assert found.origin.version == _stored(found).origin.version == coterie.__version__
    assert NodeClustering([[1]]).origin.version is None
    with pytest.raises(dataclasses.FrozenInstanceError):
        found.origin.method_name = "other"
    with pytest.raises(TypeError, match="cannot be changed"):
        found.origin.method_parameters["seed"] = 2


@pytest.mark.parametrize(
    "edit",
    [
        lambda each: each.__setitem__("b", 2),
        lambda each: each.__delitem__("a"),
        lambda each: each.__ior__({"b": 2}),
        lambda each: each.update(b=2, self=3),
        lambda each: each.setdefault("b", 2),
        lambda each: each.pop("a"),
        lambda each: each.popitem(),
        lambda each: each.clear(),
    ],
)
def test_parameters_are_edited_as_in_cdlib_and_only_for_one_result(edit):
    found, expected = NodeClustering([[1, 2]], None, "mine", {"a": 1}), {"a": 1}
    derived = found.to_node_clustering()
    assert edit(found.method_parameters) == edit(expected)
    assert found.method_parameters == _stored(found).method_parameters == expected
    assert derived.method_parameters == {"a": 1}


def test_a_copy_of_the_parameters_is_a_plain_dictionary():
    found = NodeClustering([[1, 2]], None, "mine", {"a": 1})
    held = found.method_parameters
    for copied in (held.copy(), copy.deepcopy(held), pickle.loads(pickle.dumps(held)), held | {}):
        assert type(copied) is dict
    found.method_parameters["b"] = 2
    held["c"] = 3
    assert json.dumps(found.method_parameters) == '{"a": 1, "b": 2, "c": 3}'


def test_a_detail_and_a_measure_of_one_name_are_both_reached():
    graph = nx.karate_club_graph()
    found = NodeClustering([range(17), range(17, 34)], graph)
    found.details["conductance"] = 0.125
    assert found.conductance == 0.125
    assert found.conductance().score == evaluation.conductance(graph, found).score != 0.125
    with pytest.raises(AttributeError, match="qualty"):
        _ = found.qualty


def test_type_checkers_know_every_measure():
    assert set(measure_names()) <= set(TypedAttributes.__annotations__)


def test_a_result_has_a_length_iterates_and_maps_nodes_to_communities():
    found = NodeClustering([["c"], ["a", "b"]], nx.path_graph("abcd"))
    assert (len(found), list(found)) == (2, [["a", "b"], ["c"]])
    assert found.to_dict() == dict(found.to_frame().rows()) == {"a": 0, "b": 0, "c": 1}
    assert NodeClustering([])
    with pytest.raises(InputError, match="overlap"):
        NodeClustering([[1, 2], [2, 3]]).to_dict()


def test_the_levels_of_louvain_nest_and_each_raises_modularity():
    graph = nx.grid_2d_graph(20, 20)
    found = algorithms.louvain(graph, seed=1)
    tree = found.hierarchy
    assert tree.is_nested
    assert tree.n_levels >= 3
    assert tree.levels[0].communities == found.communities
    scores = [nx.community.modularity(graph, level.communities) for level in tree.levels]
    assert scores == sorted(set(scores), reverse=True)


@pytest.mark.parametrize("method", [algorithms.leiden, algorithms.louvain])
def test_levels_are_stored_with_the_result_and_alone(method):
    found = method(nx.grid_2d_graph(12, 12), seed=1)
    expected = [level.communities for level in found.levels]
    assert len(expected) > 1
    for again in (_stored(found), _stored(found.hierarchy), pickle.loads(pickle.dumps(found))):
        assert [level.communities for level in again.levels] == expected


def test_levels_that_do_not_nest_have_parents_but_no_paths():
    tree = Hierarchy([NodeClustering([[1, 2, 3], [4, 5]]), NodeClustering([[2, 3, 4], [1], [5]])])
    assert not tree.is_nested
    parents = tree.to_frame().filter(level=1).select("node", "parent").rows()
    assert dict(parents) == {1: 0, 2: 0, 3: 0, 4: 0, 5: 1}
    with pytest.raises(InputError, match="do not nest"):
        _ = tree.paths


def test_a_method_without_levels_says_so():
    with pytest.raises(AttributeError, match="no levels"):
        _ = algorithms.label_propagation(nx.karate_club_graph(), seed=1).hierarchy


@given(COVERS, COVERS)
def test_overlaps_are_the_sizes_of_the_intersections(first, second):
    first, second = NodeClustering(first), NodeClustering(second)
    expected = Counter(
        (row, column)
        for row, left in enumerate(first)
        for column, right in enumerate(second)
        for _ in set(left) & set(right)
    )
    rows, columns, counts = (each.tolist() for each in find_overlaps(first, second))
    assert list(zip(zip(rows, columns, strict=True), counts, strict=True)) == sorted(expected.items())


def test_a_method_without_parameters_is_on_record_too():
    found = algorithms.label_propagation_cordasco_gargano(nx.karate_club_graph())
    assert found.method_parameters == {}
    assert "undirected, no weights" in found.summary()
    assert _stored(found).origin.graph_checksum == found.snapshot.checksum


def test_a_level_with_an_empty_community_is_no_partition():
    tree = Hierarchy([NodeClustering([[1, 2], [3], []])])
    with pytest.raises(InputError, match="do not nest"):
        _ = tree.paths
