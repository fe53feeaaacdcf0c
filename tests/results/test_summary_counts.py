"""Words for people do not count isolated nodes as communities."""

import networkx as nx
import pytest

from coterie import NodeClustering, algorithms, viz
from coterie.results.summary import count_in_words


@pytest.fixture
def found():
    graph = nx.ring_of_cliques(6, 10)
    graph.add_nodes_from(range(100, 119))
    graph.add_edge(100, 100)
    return algorithms.leiden(graph, seed=1)


def test_summaries(found):
    assert found.n_communities == 25
    assert "6 communities and 19 isolated nodes" in repr(found)
    summary = found.summary(top=4)
    assert summary.splitlines()[0].endswith(": 6 communities and 19 isolated nodes")
    assert "smallest 10" in summary
    assert "... and 2 more" in summary
    assert found._repr_html_().count("<tr><td>") == 6


def test_figure_titles_and_the_report(found):
    title = viz.plot_community_graph(found).get_title().replace("\n", " ")
    assert title == "6 communities and 19 isolated nodes among 79 nodes (leiden)"
    page = viz.report_html(found, assess=False)
    assert "found 6 communities and 19 isolated nodes in it. Each community has 10 members." in page
    assert "0 communities and 3 isolated nodes" in viz.report_html(algorithms.leiden(nx.empty_graph(3)))


def test_a_single_node_with_an_edge_either_way_is_a_community():
    graph = nx.DiGraph([(0, 1)])
    graph.add_node(2)
    assert count_in_words(NodeClustering([[0], [1], [2]], graph)) == "2 communities and 1 isolated node"
    assert count_in_words(NodeClustering([[0], [1], [2]])) == "3 communities"


def test_a_result_prints_although_its_graph_has_bad_weights():
    graph = nx.Graph([(0, 1, {"weight": "heavy"})])
    graph.add_node(2)
    found = NodeClustering([[0, 1], [2]], graph)
    assert "1 community and 1 isolated node" in repr(found)
    assert "1 edge, undirected, no weights" in found.summary()
