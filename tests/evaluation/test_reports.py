import json
import pickle

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coterie import InputError, NodeClustering, algorithms, evaluation
from coterie.evaluation import reports
from tests.evaluation.golden import GOLDEN, clustering_named
from tests.evaluation.strategies import covers, labellings


@pytest.mark.parametrize("name", GOLDEN["clusterings"])
def test_evaluate_gives_what_each_measure_gives(name):
    found = clustering_named(name)
    report = pickle.loads(pickle.dumps(evaluation.evaluate(found.graph, found)))
    table = report.per_community()
    for measure in evaluation.measures("fitness"):
        own = found if name != "kite_edges" or "edge" in measure.kinds else found.to_node_clustering()
        if measure.signed:  # No weight here is negative, so these would only repeat other scores.
            assert measure.name not in report
            continue
        if measure.name not in report:
            with pytest.raises(InputError):
                measure(own)
            continue
        assert report[measure.name] == pytest.approx(measure(own).score, nan_ok=True)
        if measure.per_community and own is found:  # Converting puts the communities in another order.
            assert table[measure.name].to_numpy() == pytest.approx(measure(own, summary=False), nan_ok=True)
    assert report.to_frame()["measure"].to_list() == list(report)
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["scores"].keys() == report.scores.keys()


def test_what_is_left_out_is_said():
    report = evaluation.evaluate(clustering_named("karate_overlap"))
    assert "newman_girvan_modularity, significance, surprise, z_modularity: communities overlap." in repr(
        report
    )
    with pytest.raises(InputError, match="communities overlap"):
        report["modularity"]
    with pytest.raises(InputError, match="use link_modularity"):
        evaluation.evaluate(clustering_named("karate_overlap"), scores="modularity")


def test_a_quadratic_score_is_left_out_of_large_input_unless_named(monkeypatch):
    monkeypatch.setattr(reports, "_MOST_STEPS", 10)
    found, cover = clustering_named("karate_club"), clustering_named("karate_overlap")
    assert "Left out avg_distance: it takes quadratic time" in repr(evaluation.evaluate(found))
    assert evaluation.evaluate(found, scores=["avg_distance"]).scores == {
        "avg_distance": found.avg_distance().score
    }
    assert "quadratic" in evaluation.compare(found, cover).left_out["ecs"]


def test_scoring_by_other_weights_than_the_methods_is_noted():
    found = NodeClustering(
        [[0, 1], [2]], nx.Graph([(0, 1, {"emails": 3}), (1, 2)]), "m", {"weight": "emails"}
    )
    assert "found with weight='emails'" in repr(evaluation.evaluate(found))
    assert "found with" not in repr(evaluation.evaluate(found, weight="emails"))


def test_missed_communities_count():
    report = evaluation.compare([[1, 2, 3]], {1: 7, 2: 7, 3: 7, 4: 8, 5: 8, 6: 9})
    assert (report["f1"], report["nf1"]) == (1, pytest.approx(1 / 3))
    assert "misses 2 of the second's 3 communities" in repr(report)
    assert report.matches().rows() == [(7, 3, 0, 3, 3, 1), (8, 2, None, None, 0, 0), (9, 1, None, None, 0, 0)]
    assert report.matches("first").rows() == [(0, 3, 7, 3, 3, 1)]


@given(covers(15), st.data())
def test_a_perfect_answer_is_perfect_where_only_some_communities_are_known(cover, data):
    known = data.draw(st.lists(st.sampled_from(cover), min_size=1, unique_by=frozenset))
    report = evaluation.compare(cover, known, partial=True)
    assert [report[name] for name in ("onmi_lfk", "onmi_mgh", "omega", "f1", "nf1")] == [1] * 5


@given(labellings(15), labellings(15), st.sets(st.integers(0, 14), min_size=1))
def test_partitions_are_compared_on_the_known_nodes(found, truth, known):
    report = evaluation.compare(found, {node: truth[node] for node in known}, partial=True)
    expected = evaluation.compare(*({node: labels[node] for node in known} for labels in (found, truth)))
    for name in ("nmi", "ami", "ari", "vi", "omega", "onmi", "f1"):
        assert report[name] == pytest.approx(expected[name])


def test_partial_still_counts_a_split_and_a_node_that_was_missed():
    report = evaluation.compare([[8, 9, 10, 11], [1, 2, 7], [3, 4]], [[1, 2, 3, 4, 5]], partial=True)
    assert report.matches("first")["community"].to_list() == [1, 2]
    assert report["f1"] == pytest.approx(4 / 7)
    assert "different nodes" in report.left_out["normalized_mutual_information"]
    with pytest.raises(InputError, match="none of the truth's nodes"):
        evaluation.compare([[1]], [[2]], partial=True)


def test_edge_communities_are_compared_by_their_nodes():
    edges = clustering_named("kite_edges")
    report = evaluation.compare(edges, edges.to_node_clustering())
    assert report["omega"] == 1
    assert "by the nodes that they touch" in repr(report)


def test_scores_may_be_functions_and_only_known_ones_are_in_a_report():
    graph, halves = nx.path_graph(4), [[0, 1], [2, 3]]
    report = evaluation.evaluate(graph, halves, scores=evaluation.size)
    assert report.scores == {"size": 2}
    assert "size" in report
    assert "colour" not in report
    with pytest.raises(InputError, match="no fitness measure"):
        evaluation.evaluate(graph, halves, scores=[len])


def test_a_note_says_that_the_scores_use_weights_that_the_method_ignored():
    found = algorithms.leiden(nx.karate_club_graph(), weight=None, seed=1)
    assert "found with weight=None" in evaluation.evaluate(found).notes[0]
    assert not evaluation.evaluate(found, weight=None).notes
