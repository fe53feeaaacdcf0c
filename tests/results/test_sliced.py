"""Results through time and the other special results, with their JSON form."""

import json
import pickle
from datetime import date

import networkx as nx
import pytest

from coterie import (
    AttrNodeClustering,
    BiNodeClustering,
    InputError,
    NamedClustering,
    TemporalClustering,
    algorithms,
    as_bipartite,
    evaluation,
)
from coterie.readwrite import read_community_from_json_string

STEPS = [
    [[1, 2, 3, 4], [5, 6, 7], [8, 9], [10]],
    [[1, 2, 3], [5, 6, 7, 10], [11, 12]],
    [[1, 2, 3, 5, 6, 7, 10], [11, 12]],
    [[1, 2, 3], [5, 6, 7, 10], [11, 12]],
]


def test_any_clusterings_are_matched_and_no_id_is_used_twice():
    assert TemporalClustering(STEPS).events().rows() == [
        (1, "shrinkage", [0], [0], 4, 3),
        (1, "growth", [1], [1], 3, 4),
        (1, "death", [2], [], 2, 0),
        (1, "birth", [], [4], 0, 2),
        (2, "merge", [1, 0], [1], 7, 7),
        (3, "split", [1], [1, 5], 7, 7),
    ]
    assert TemporalClustering(STEPS).events(min_size=1).row(0)[:4] == (1, "merge", [1, 3], [1])


def test_snapshots_take_their_place_in_time_and_are_not_changed():
    history = TemporalClustering()
    given = algorithms.leiden(nx.ring_of_cliques(2, 4), seed=0)
    for time in (2, 0, 3, 1):
        history.add_clustering(STEPS[time], time)
        assert history.to_frame()["time"].is_sorted()
    assert history.to_frame().equals(TemporalClustering(STEPS).to_frame())
    history.add_clustering(given, 4)
    assert given.community_ids.tolist() == [0, 1]
    assert history.get_clustering_at(4).conductance() == given.conductance()


def test_cdlibs_methods():
    history = TemporalClustering(dict(zip(["Jan", "Feb"], STEPS[2:], strict=True)))
    assert history.get_observation_ids() == ["Jan", "Feb"]
    assert (
        history.get_community("Feb_1")
        == history.get_clustering_at("Feb").named_communities["Feb_1"]
        == [1, 2, 3]
    )
    assert history.clustering_stability_trend(evaluation.f1) == [evaluation.f1(*STEPS[2:]).score]
    assert not history.has_explicit_match()
    history.add_matching([("Jan_0", "Feb_0", 0.5)])
    stored = json.loads(history.to_json())
    assert stored["clusters"][0]["tid"] == "Jan"
    assert stored["clusters"][0]["communities"]["Jan_1"] == [11, 12]
    restored = read_community_from_json_string(history.to_json())
    assert restored.get_explicit_community_match() == [("Jan_0", "Feb_0", 0.5)]
    for call, reason in (
        (lambda: history.add_clustering(STEPS[0], "Jan"), "already"),
        (lambda: history.add_clustering(STEPS[0], 3), "cannot be ordered"),
        (lambda: history.get_clustering_at("Mar"), "no time 'Mar'"),
        (lambda: history.get_community("Jan_7"), "no community"),
    ):
        with pytest.raises(InputError, match=reason):
            call()


def test_counts_given_by_hand_follow_their_communities():
    counts = {0: {"hue": {"red": 1}}, 1: {"hue": {"red": 1, "blue": 1}}}
    found = AttrNodeClustering([["a"], ["b", "c"]], None, "mine", counts)
    assert found.coms_labels == {0: counts[1], 1: counts[0]}
    assert found.purity().score == 0.75


def test_an_id_that_is_given_on_both_sides_is_two_nodes():
    pairs = [(1, 1), (1, 2), (2, 3)]
    for graph in (None, as_bipartite(pairs)):
        found = BiNodeClustering([[1]], [[1, 2]], graph)
        assert found.to_frame().rows() == [(1, "left", 1), (1, "right", 0), (2, "right", 0)]
        assert (found.left_communities, found.communities[1]) == ([[1]], [("left", 1)])
    with pytest.raises(InputError, match="1 is on both sides"):
        BiNodeClustering([[1]], [[1, 2]], pairs)


GRID = nx.grid_2d_graph(2, 3)
RESULTS = {
    "named": lambda: NamedClustering({("x", 1): [1], "y": [2, 3]}, None, "mine"),
    "two lists": lambda: BiNodeClustering([["a"], ["b", "c"]], [[1, 2]], None),
    "two sides": lambda: algorithms.bipartite_leiden([(1, 1), (1, 2), (2, 3)], seed=0),
    "attributes": lambda: algorithms.eva(GRID, {node: node[0] for node in GRID}, seed=0),
    "layers": lambda: algorithms.multiplex_leiden({"a": GRID, 2: nx.path_graph(3)}, coupling=1, seed=0),
    "times": lambda: algorithms.temporal_leiden({date(2024, 1, day): GRID for day in (1, 2)}, seed=0),
    "matched": lambda: TemporalClustering(STEPS),
    "no times": TemporalClustering,
}
SHOWN = (
    "communities",
    "left_communities",
    "right_communities",
    "coms_labels",
    "named_communities",
    "quality",
)


@pytest.mark.parametrize("name", RESULTS)
def test_json_and_pickle_give_the_result_back(name):
    found = RESULTS[name]()
    for restored in (read_community_from_json_string(found.to_json()), pickle.loads(pickle.dumps(found))):
        assert type(restored) is type(found)
        assert restored.to_json() == found.to_json()
        assert restored.to_frame().rows() == found.to_frame().rows()
        assert [getattr(restored, each, None) for each in SHOWN] == [
            getattr(found, each, None) for each in SHOWN
        ]
        assert restored.summary()


def test_a_saved_history_goes_on_with_new_ids():
    restored = read_community_from_json_string(TemporalClustering(STEPS[:3]).to_json())
    restored.add_clustering(STEPS[3], 3)
    assert restored.to_frame().equals(TemporalClustering(STEPS).to_frame())
