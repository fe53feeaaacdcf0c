import html
import re
from importlib import import_module

import networkx as nx
import numpy as np
import pytest

import coterie
from coterie import InputError, algorithms, evaluation, viz
from coterie.viz.page import document
from coterie.viz.page.edges import EdgeLimits, choose_arcs
from coterie.viz.scene import Scene
from tests.support import karate, with_random_weights
from tests.viz.pictures import odd_graph


@pytest.fixture(scope="module")
def found():
    return algorithms.leiden(karate(), seed=7)


def test_every_form_of_the_call_writes_the_same_page(found, tmp_path):
    paths = [
        viz.report(found, tmp_path / "alone.html", assess=False),
        viz.report(karate(), found, tmp_path / "both.html", assess=False),
        viz.plot_network_clusters(found, interactive=True, output_file=tmp_path / "cdlib.html"),
    ]
    assert {path.read_text("utf-8") for path in paths} == {viz.report_html(found, assess=False)}


def test_the_page_states_the_verdict_the_figures_and_the_seed(found):
    page, graph = viz.report_html(found, seed=3), karate()
    assert html.escape(evaluation.assess(graph, found, seed=3).sentence) in re.sub("</?strong>", "", page)
    inside = nx.community.partition_quality(graph, found.communities)[0]
    assert f"{inside:.0%} of the connections stay inside" in page
    assert f"modularity is {nx.community.modularity(graph, found.communities):.3f}" in page
    assert "<dt>seed</dt><dd>7</dd>" in page


def test_a_given_assessment_must_be_of_these_communities(found):
    assessment = evaluation.assess(karate(), found, runs=19, seed=1)
    assert "on 19 random graphs" in viz.report_html(found, assess=assessment)
    with pytest.raises(InputError, match="other communities"):
        viz.report_html(karate(), [range(34)], assess=assessment)


@pytest.mark.parametrize(
    ("graph", "reason"),
    [(nx.empty_graph(2), "without edges"), (nx.Graph([(0, 1, {"weight": -1})]), "negative weight")],
)
def test_the_page_says_why_it_has_no_verdict(graph, reason):
    verdict = viz.report_html(graph, [[0], [1]]).partition('id="verdict"')[2].partition("</p>")[0]
    assert "was not tested" in verdict
    assert reason in verdict


@pytest.mark.parametrize("method", ["hierarchical_link_community", "frc_fgsn", "kclique"])
def test_every_kind_of_result_has_a_report(method):
    found = getattr(algorithms, method)(karate())
    assert f"{method} found {found.n_communities} communities" in viz.report_html(found, assess=False)


def test_past_its_budget_the_report_has_each_nodes_strongest_edges_and_an_even_sample():
    graph = with_random_weights(nx.gnm_random_graph(150, 8000, seed=1), 1)
    ties = Scene(graph, [range(120), range(120, 150)]).ties
    ends = np.column_stack((ties.adjacency.arc_sources(), ties.adjacency.neighbors))
    every_pair = ends[choose_arcs(ties, EdgeLimits(8000, 500, 0))]
    assert set(map(frozenset, every_pair)) == set(map(frozenset, graph.edges))
    pairs = ends[choose_arcs(ties, EdgeLimits(3 * 150, 500, 0))]
    for node, strongest in enumerate(pairs[:450, 1].reshape(150, 3).tolist()):
        assert set(strongest) == set(sorted(graph[node], key=lambda other: -graph[node][other]["weight"])[:3])
    large, small = pairs[450:2450], pairs[2450:]
    assert set(map(frozenset, small)) == set(map(frozenset, graph.subgraph(range(120, 150)).edges))
    assert len(set(map(frozenset, large)) & set(map(frozenset, graph.subgraph(range(120)).edges))) == 2000
    assert large.mean() == pytest.approx(60, abs=3)


def test_the_verdict_on_a_large_graph_takes_fewer_runs(monkeypatch):
    graph = nx.ring_of_cliques(8, 8)
    found = algorithms.leiden(graph, seed=1)
    monkeypatch.setattr(import_module("coterie.ensemble.assessment.assess"), "_LARGE_GRAPH_EDGES", 40)
    page = viz.report_html(found)
    assert 'class="stable"' in page
    assert "on 3 random graphs" in page
    with pytest.raises(InputError, match="cannot fall"):
        evaluation.assess(graph, found, runs=2)
    monkeypatch.setattr(document, "MOST_EDGES_ASSESSED", 200)
    assert "ask for it with assess=True" in viz.report_html(found)
    assert viz.report_html(found, assess=True) == page


def test_a_report_has_one_modularity_at_the_resolution_that_was_asked_for():
    found = algorithms.leiden(karate(), resolution=2, seed=1)
    expected = f"{nx.community.modularity(karate(), found.communities, resolution=2):.3f}"
    for assess in (True, False):
        shown = viz.report_html(found, assess=assess).partition("<body>")[2].partition("<nav")[0]
        assert re.findall(r"modularity (?:is )?(\d\.\d+)", shown) == [expected]


def test_refusals_leave_an_earlier_file_alone(found, tmp_path, monkeypatch):
    path = tmp_path / "report.html"
    path.write_text("earlier")
    monkeypatch.setattr(document, "MOST_MEMBERSHIPS", 33)
    with pytest.raises(InputError, match="at most 33 nodes"):
        viz.report(found, path)
    with pytest.raises(InputError, match="where the report goes"):
        viz.report(found)
    assert path.read_text() == "earlier"


def test_a_notebook_shows_a_small_table_in_which_names_stay_text():
    table = algorithms.leiden(odd_graph(), seed=1)._repr_html_()
    assert "&lt;/script&gt;&lt;b&gt;x" in table
    assert "<b>x" not in table
    many = coterie.NodeClustering([[node] for node in range(25)])._repr_html_()
    assert many.count("<tr>") == 11
    assert "and 15 more" in many
