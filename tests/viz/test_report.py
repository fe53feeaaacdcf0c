import html

import networkx as nx
import numpy as np
import pytest

import coterie
from coterie import InputError, algorithms, evaluation, viz
from coterie.viz.page import document
from coterie.viz.page.content import content_of
from coterie.viz.scene import Scene
from tests.support import karate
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
    assert html.escape(evaluation.assess(graph, found, seed=3).sentence) in page
    inside = nx.community.partition_quality(graph, found.communities)[0]
    assert f"{inside:.0%} of the connections stay inside" in page
    assert f"(modularity {nx.community.modularity(graph, found.communities):.3f})" in page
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
    verdict = viz.report_html(graph, [[0], [1]]).partition('id="verdict">')[2].partition("<")[0]
    assert "was not tested" in verdict
    assert reason in verdict


@pytest.mark.parametrize("method", ["hierarchical_link_community", "frc_fgsn", "kclique"])
def test_every_kind_of_result_has_a_report(method):
    found = getattr(algorithms, method)(karate())
    assert f"{method} found {found.n_communities} communities" in viz.report_html(found, assess=False)


def test_the_map_has_the_edges_of_each_community_or_an_even_sample():
    graph = nx.gnm_random_graph(150, 8000, seed=1)
    cover = [range(120), range(100, 140), range(135, 149), [149]]
    content = content_of(Scene(graph, [list(each) for each in cover]), [])
    members = np.split(content["members"], content["starts"][1:-1])
    places = np.split(np.reshape(content["edges"]["ends"], (-1, 2)), content["edges"]["starts"][1:-1])
    for nodes, ends, count in zip(members, places, content["edges"]["counts"], strict=True):
        inside = set(map(frozenset, graph.subgraph(nodes).edges))
        listed = set(map(frozenset, nodes[ends].tolist()))
        assert listed <= inside
        assert (count, len(listed)) == (len(inside), min(len(inside), 2000))
    assert places[0].mean() == pytest.approx(60, abs=4)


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
