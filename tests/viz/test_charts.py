import io

import networkx as nx
import numpy as np
import pytest
from matplotlib.colors import to_hex
from scipy import stats
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score

from coterie import InputError, NodeClustering, algorithms, benchmark, ensemble, evaluation, viz
from coterie.viz.canvas import mid_sentence
from coterie.viz.ranks import critical_difference
from tests.support import karate
from tests.viz.pictures import ODD_NAMES, axes, caption, legend, odd_graph


@pytest.fixture(scope="module")
def results():
    return [algorithms.leiden(karate(), resolution=resolution, seed=1) for resolution in (0.5, 3, 1)]


def ticks(axis):
    return [text.get_text() for text in axis.get_ticklabels()]


def test_the_agreement_matrix_holds_each_pair_under_its_names(results):
    ax = viz.plot_sim_matrix(results, evaluation.adjusted_rand_index, ax=axes())
    by_name = {f"leiden (resolution={each.method_parameters['resolution']:g})": each for each in results}
    rows, columns = ([by_name[name].labels for name in ticks(axis)] for axis in (ax.yaxis, ax.xaxis))
    expected = [[adjusted_rand_score(row, column) for column in columns] for row in rows]
    np.testing.assert_allclose(ax.images[0].get_array(), expected)
    assert ticks(ax.yaxis)[1] == "leiden (resolution=1)"


def test_each_community_is_a_dot_at_its_score(results):
    sizes = [[len(members) for members in found.communities] for found in results]
    ax = viz.plot_com_stat(results[0], evaluation.size, ax=axes())
    assert ax.collections[0].get_offsets()[:, 0].tolist() == sizes[0]

    named = dict(zip(ODD_NAMES[3:], results, strict=False))
    ax = viz.plot_com_properties_relation(named, "size", "edges_inside", alpha=1, ax=axes())
    ax.figure.canvas.draw()
    assert legend(ax) == list(named)
    for drawn, found in zip(ax.collections, results, strict=True):
        expected = [[len(each), karate().subgraph(each).number_of_edges()] for each in found.communities]
        assert drawn.get_offsets().tolist() == expected


def test_a_score_of_the_whole_is_refused_where_communities_are_drawn(results):
    with pytest.raises(InputError, match="no value for each community"):
        viz.plot_com_stat(results, "newman_girvan_modularity", ax=axes())
    with pytest.raises(InputError, match="at least one"):
        viz.plot_sim_matrix([], ax=axes())


def test_intervals_count_each_graph_once():
    graphs = benchmark.grid(benchmark.PP, l=3, k=12, p_in=0.5, p_out=[0.2, 0.3], repeats=4, seed=1)
    runs = benchmark.run("leiden", graphs, repeats=2, threads=1)
    ax = runs.plot(ax=axes())
    by_graph = runs.to_frame("pandas").groupby(["p_out", "graph"])["ami"].mean()
    for (x, low), (_, high) in ax.containers[0].lines[2][0].get_segments():
        assert (low, high) == pytest.approx(stats.ttest_1samp(by_graph[x], 0).confidence_interval())
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("p_out", "Adjusted mutual information")
    assert caption(ax) == "Means of 4 graphs, with 95% confidence intervals."
    with pytest.raises(InputError, match="did you mean 'p_out'"):
        runs.plot(x="pout", ax=axes())


def test_scoring_survives_a_failing_method_and_takes_any_score():
    def halves(graph):
        return [[0, 1, 2], [3, 4, 5]]

    def broken(graph):
        raise RuntimeError("no")

    truths = [[[0, 1, 2], [3, 4, 5]], [[0, 1], [2, 3], [4, 5]]]
    ax = viz.plot_scoring(
        [nx.path_graph(6)] * 2,
        truths,
        ["$a$", "b"],
        [halves, broken],
        lambda a, b: a.n_communities / b.n_communities,
        2,
        threads=1,
        ax=axes(),
    )
    assert ax.containers[0].lines[0].get_ydata().tolist() == pytest.approx([1, 2 / 3])
    assert (legend(ax), ticks(ax.xaxis)) == (["halves", "broken"], ["$a$", "b"])
    assert "Left out: 4 runs" in caption(ax)


@pytest.mark.parametrize(("n_methods", "quantile"), [(2, 1.960), (4, 2.569), (10, 3.164)])
def test_the_critical_difference_is_that_of_demsars_table(n_methods, quantile):
    expected = quantile * np.sqrt(n_methods * (n_methods + 1) / (6 * 14))
    assert critical_difference(n_methods, 14, 0.05) == pytest.approx(expected, rel=1e-3)


def bars(ax):
    return [list(line.get_xdata()) for line in ax.lines if len(line.get_xdata()) == 2]


def test_bars_join_the_methods_within_the_critical_difference():
    table = {name: dict.fromkeys(range(10), -place) for place, name in enumerate("abcd")}
    assert bars(evaluation.Ranking(table).plot(ax=axes())) == [[1, 2], [2, 3], [3, 4]]
    ax = evaluation.Ranking({"a": {0: 1, 1: 0, 2: 1}, "b": {0: 0, 1: 1, 2: 0}}).plot(ax=axes())
    assert bars(ax) == [pytest.approx([4 / 3, 5 / 3])]
    assert "No difference is significant" in caption(ax)


def test_the_sweep_shades_its_plateaus():
    sweep = ensemble.resolution_sweep(nx.ring_of_cliques(6, 6), resolutions=[0.5, 1, 2, 4, 50], seed=1)
    ax = sweep.plot(ax=axes())
    assert ax.lines[0].get_ydata().tolist() == [6, 6, 6, 6, 36]
    assert [(shade.get_x(), shade.get_x() + shade.get_width()) for shade in ax.patches] == [(0.5, 4)]


def test_the_dendrogram_has_scipys_order_and_the_methods_cut():
    found = algorithms.walktrap(karate())
    ax = viz.plot_dendrogram(found, ax=axes())
    order = list(map(int, ticks(ax.yaxis)))
    assert order == hierarchy.leaves_list(found.dendrogram.to_linkage())[::-1].tolist()
    colors = np.unique(ax.collections[-1].get_facecolors(), axis=0, return_inverse=True)[1]
    assert adjusted_rand_score(colors.ravel(), found.labels[order]) == 1


def test_a_large_dendrogram_accounts_for_every_leaf():
    graph = nx.disjoint_union(karate(), odd_graph())
    ax = viz.plot_dendrogram(algorithms.walktrap(graph), max_leaves=6, by_step=True, ax=axes())
    sizes = [1 + int(name.split()[-2]) if name.endswith("more") else 1 for name in ticks(ax.yaxis)]
    assert (len(sizes), sum(sizes)) == (6, 44)
    assert "top 6 branches of 44 leaves" in caption(ax)
    assert "Dotted lines" in caption(ax)
    with pytest.raises(InputError, match="no tree"):
        viz.plot_dendrogram(algorithms.leiden(graph), ax=axes())


def test_two_graphs_that_agree_show_no_significant_difference():
    ax = evaluation.Ranking({"a": {0: 1, 1: 1}, "b": {0: 0, 1: 0}}).plot(ax=axes())
    assert "p = 0.500" in caption(ax)
    assert "No difference is significant" in caption(ax)


def test_communities_are_scored_on_the_graph_as_it_was_clustered():
    graph = nx.ring_of_cliques(3, 4)
    found = algorithms.leiden(graph, seed=0)
    graph.clear_edges()
    ax = viz.plot_com_properties_relation([found], "size", "edges_inside", ax=axes())
    assert ax.collections[0].get_offsets().tolist() == [[4, 6]] * 3


@pytest.mark.parametrize(
    ("draw", "remedy"),
    [
        (lambda found: viz.plot_runs(found), "result of benchmark.run"),
        (lambda found: viz.plot_com_stat([found], 5), "choose from"),
        (lambda found: viz.plot_sim_matrix([found], None), "choose from"),
        (lambda found: viz.plot_com_stat(None, "size"), "list of clusterings"),
        (lambda found: viz.plot_com_stat([found], "size", path=io.BytesIO()), "savefig"),
        (lambda found: viz.report_html(found, assess="never"), "assess"),
    ],
)
def test_an_argument_of_the_wrong_type_is_refused_with_the_remedy(draw, remedy):
    with pytest.raises(InputError, match=remedy):
        draw(algorithms.leiden(nx.path_graph(4), seed=1))


def test_a_title_keeps_the_capitals_of_an_abbreviation():
    assert list(map(mid_sentence, ["Mixing μ", "AMI", ""])) == ["mixing μ", "AMI", ""]


def test_bare_labels_follow_the_nodes_of_the_results_beside_them():
    found = NodeClustering([[3, 0], [2, 1]], nx.path_graph([3, 0, 2, 1]))
    ax = viz.plot_sim_matrix({"found": found, "truth": [0, 0, 1, 1]}, "ari", ax=axes())
    assert ax.images[0].get_array().tolist() == [[1, 1], [1, 1]]


@pytest.mark.parametrize("options", [{"c": "red", "lw": 2}, {"color": "red", "linewidths": 2}])
def test_options_reach_the_scatter_under_any_of_their_names(results, options):
    ax = viz.plot_com_properties_relation(results, "size", "conductance", ax=axes(), **options)
    for drawn in ax.collections:
        assert (to_hex(drawn.get_facecolor()[0]), drawn.get_linewidth()[0]) == ("#ff0000", 2)


def test_an_interval_below_zero_leaves_the_axis_of_seconds_positive(monkeypatch):
    runs = benchmark.run("leiden", {"karate": karate()}, repeats=2, threads=1)
    frame = runs.to_frame().with_columns(seconds=np.array([0.1, 0.9]))
    monkeypatch.setattr(type(runs), "to_frame", lambda _: frame)
    ax = runs.plot(y="seconds", ax=axes())
    low, high = ax.get_ylim()
    assert ax.get_yscale() == "log"
    assert 0.01 < low < 0.5 < high


def test_the_dendrogram_shows_the_names_of_nodes_and_of_the_ends_of_edges():
    graph = nx.path_graph(3)
    nx.set_node_attributes(graph, dict(enumerate(["Ann", "Bo", "Cy"])), "name")
    for method, expected in (
        (algorithms.walktrap, {"Ann", "Bo", "Cy"}),
        (algorithms.hierarchical_link_community, {"Ann – Bo", "Bo – Cy"}),
    ):
        assert set(ticks(viz.plot_dendrogram(method(graph), ax=axes()).yaxis)) == expected
