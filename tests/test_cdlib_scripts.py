"""Scripts for CDlib 0.4.1 in which only the import was changed.

With `cdlib` in the two imports they pass under CDlib too, where the block models need graph-tool, the
data sets a download, and `cmap` an older Matplotlib. Each runs in an empty folder, as CDlib's
`node_perception` deletes `./tmp`.
"""

import json
from pathlib import Path

import igraph
import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pytest

import coterie as cdlib
from coterie import algorithms, benchmark, datasets, ensemble, evaluation, readwrite, utils, viz

CLUBS = [
    [node for node, club in nx.karate_club_graph().nodes(data="club") if club == name]
    for name in ("Mr. Hi", "Officer")
]
START = {"initial_membership": [node // 2 for node in range(34)]}
SIZES = {"node_sizes": [1 + node % 2 for node in range(34)]}

# Every parameter of each method, in CDlib's order and spelling.
CALLS = {
    "agdl": {"number_communities": 3, "kc": 4, "weight": "weight"},
    "angel": {"threshold": 0.25, "min_community_size": 4},
    "async_fluid": {"k": 2},
    "big_clam": {
        "dimensions": 3,
        "iterations": 20,
        "learning_rate": 0.01,
        "naive": True,
        "affiliation_method": "argmax",
    },
    "conga": {"number_communities": 2},
    "congo": {"number_communities": 2, "height": 3},
    "cpm": START | {"weights": "weight"} | SIZES | {"resolution_parameter": 0.1, "seed": 3},
    "demon": {"epsilon": 0.5, "min_com_size": 4},
    "der": {"walk_len": 4, "threshold": 1e-4, "iter_bound": 30},
    "ego_networks": {"level": 2},
    "eigenvector": {},
    "em": {"k": 2},
    "eva": {
        "labels": {node: {"club": int(node in CLUBS[0])} for node in range(34)},
        "weight": "weight",
        "resolution": 0.9,
        "alpha": 0.6,
    },
    "frc_fgsn": {"theta": 1, "eps": 0.5, "r": 3},
    "gdmp2": {"min_threshold": 0.5},
    "girvan_newman": {"level": 2},
    "greedy_modularity": {"weight": "weight"},
    "hierarchical_link_community": {},
    "infomap": {"flags": "--two-level --silent --seed 3 -N 2", "weight": "weight"},
    "kclique": {"k": 4},
    "label_propagation": {"weights": "weight"},
    "label_propagation_raghavan": {"weights": "weight"},
    "lais2": {},
    "leiden": START
    | {"weights": [1 + edge % 3 for edge in range(78)], "resolution_parameter": 0.8, "seed": 3},
    "lemon": {
        "seeds": [0, 2, 3],
        "min_com_size": 4,
        "max_com_size": 9,
        "expand_step": 5,
        "subspace_dim": 2,
        "walk_steps": 3,
        "biased": True,
    },
    "lfm": {"alpha": 0.8, "weight": "weight"},
    "louvain": {"partition": None, "weight": "weight", "resolution": 0.8, "randomize": False},
    "markov_clustering": {
        "expansion": 2,
        "inflation": 3,
        "loop_value": 1,
        "iterations": 50,
        "pruning_threshold": 0.01,
        "pruning_frequency": 4,
        "convergence_check_frequency": 5,
    },
    "multicom": {"seed_node": 0},
    "node_perception": {"threshold": 0.25, "overlap_threshold": 0.5, "min_comm_size": 4},
    "overlapping_seed_set_expansion": {
        "seeds": [0, 33],
        "ninf": False,
        "expansion": "vppr",
        "stopping": "cond",
        "nworkers": 1,
        "nruns": 5,
        "alpha": 0.9,
        "maxexpand": float("inf"),
        "delta": 0.3,
    },
    "rb_pots": START | {"weights": "weight", "resolution_parameter": 0.8, "seed": 3},
    "rber_pots": START | {"weights": "weight"} | SIZES | {"resolution_parameter": 0.8, "seed": 3},
    "sbm_dl": {},
    "sbm_dl_nested": {},
    "scan": {"epsilon": 0.7, "mu": 2},
    "significance_communities": START | SIZES | {"seed": 3},
    "slpa": {"t": 15, "r": 0.2},
    "spinglass": {"spins": 5},
    "surprise_communities": START | {"weights": "weight"} | SIZES | {"seed": 3},
    "walktrap": {"weights": "weight"},
}
PER_COMMUNITY = """average_internal_degree avg_odf conductance cut_ratio edges_inside expansion flake_odf
    fraction_over_median_degree internal_edge_density max_odf normalized_cut triangle_participation_ratio"""
PER_COMMUNITY_BY_KEYWORD = "avg_distance avg_embeddedness avg_transitivity hub_dominance scaled_density size"
WHOLE = """erdos_renyi_modularity link_modularity modularity_density modularity_overlap
    newman_girvan_modularity overlapping_modularity_density partition_density significance surprise
    z_modularity"""
COMPARISONS = """adjusted_mutual_information adjusted_rand_index classification_error czekanowski_index
    dice_index ecs f1 fowlkes_mallows_index geometric_accuracy jaccard_index mi nf1
    normalized_mutual_information omega overlap_quality overlapping_normalized_mutual_information_LFK
    overlapping_normalized_mutual_information_MGH partition_closeness_simple rand_index rmi
    rogers_tanimoto_index sorensen_index southwood_index variation_of_information"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


@pytest.fixture
def graph():
    return nx.karate_club_graph()


@pytest.fixture
def clubs(graph):
    return cdlib.NodeClustering(CLUBS, graph, "clubs", {"k": 2})


@pytest.fixture
def found(graph):
    return algorithms.leiden(graph, seed=1)


@pytest.mark.parametrize("name", CALLS)
def test_a_method_by_position_and_by_keyword(name, graph):
    method = getattr(algorithms, name)
    with cdlib.fixed_seed(1):
        by_position = method(graph, *CALLS[name].values())
        by_keyword = method(g_original=graph, **CALLS[name])
    assert by_position.method_parameters == by_keyword.method_parameters
    assert by_keyword.graph is graph
    assert 0 < by_keyword.node_coverage <= 1
    sizes = [len(community) for community in by_keyword.communities]
    assert sizes == sorted(sizes, reverse=True)
    assert json.loads(by_keyword.to_json())["algorithm"] == by_keyword.method_name


def test_other_forms_of_input(graph, clubs):
    assert algorithms.louvain(graph, partition=clubs, randomize=True).node_coverage == 1
    assert algorithms.lemon(graph, np.array([0, 2, 3]), min_com_size=2, max_com_size=5).communities
    assert len(algorithms.girvan_newman(graph, level=-1).communities) > 2
    named = igraph.Graph.TupleList([(f"n{source}", f"n{target}") for source, target in graph.edges])
    assert set(algorithms.walktrap(named).to_node_community_map()) == {f"n{node}" for node in graph}


def test_two_sides():
    women = nx.convert_node_labels_to_integers(nx.davis_southern_women_graph())
    found = algorithms.CPM_Bipartite(women, 0.5, 0, 0, False, 1)
    again = algorithms.CPM_Bipartite(
        women,
        resolution_parameter_01=0.5,
        resolution_parameter_0=0,
        resolution_parameter_1=0,
        degree_as_node_size=False,
        seed=1,
    )
    assert found.left_communities == again.left_communities
    assert sum(map(len, found.left_communities + found.right_communities)) == 32


def test_a_node_clustering(graph):
    parameters = {"p": 1.0, "k": 3, "mode": "text"}
    made = cdlib.NodeClustering(
        communities=[[0], [1, 2]], graph=graph, method_name="Mine", method_parameters=parameters, overlap=True
    )
    assert made.communities == [[1, 2], [0]]
    assert (made.method_name, made.method_parameters, made.overlap) == ("Mine", parameters, True)
    assert made.node_coverage == 3 / 34
    assert made.to_node_community_map()[0] == [1]
    assert made.get_description() == "Mine(p:1.000, k:3)"
    assert made.get_description(parameters_to_display=["p"], precision=1) == "Mine(p:1.0)"
    stored = {
        "communities": [[1, 2], [0]],
        "algorithm": "Mine",
        "params": parameters,
        "overlap": True,
        "coverage": 3 / 34,
    }
    assert json.loads(made.to_json()).items() >= stored.items()
    assert cdlib.NodeClustering([[1]], None).node_coverage == 1


def test_the_other_clusterings():
    path = nx.path_graph(4)
    edges = cdlib.EdgeClustering([[(0, 1)], [(1, 2), (2, 3)]], path, "Links")
    assert edges.to_edge_community_map()[0, 1] == [1]
    shares = {0: {0: 1.0}, 1: {0: 0.75, 1: 0.25}, 2: {1: 1.0}, 3: {1: 1.0}}
    fuzzy = cdlib.FuzzyNodeClustering(
        [[0, 1], [2, 3]], node_allocation=shares, graph=path, method_name="Fuzzy"
    )
    assert fuzzy.allocation_matrix == shares
    assert json.loads(fuzzy.to_json())["allocation_matrix"]["1"] == {"0": 0.75, "1": 0.25}
    sides = cdlib.BiNodeClustering(left_communities=[[0, 2]], right_communities=[[1, 3]], graph=path)
    assert sides.communities == sides.left_communities + sides.right_communities
    named = cdlib.NamedClustering({"a": [0, 1, 2], "b": [3]}, path, "Named")
    assert named.named_communities["b"] == [3]
    counts = {0: {"club": {"x": 1, "y": 1}}, 1: {"club": {"x": 2}}}
    labelled = cdlib.AttrNodeClustering([[0, 1], [2, 3]], path, "Labelled", coms_labels=counts)
    assert evaluation.purity(labelled).score == evaluation.purity(communities=labelled).score == 0.75


def test_clusterings_over_time(graph, clubs, found):
    series = cdlib.TemporalClustering()
    series.add_clustering(clubs, 0)
    series.add_clustering(clustering=found, time=1)
    assert series.get_observation_ids() == [0, 1]
    assert series.get_clustering_at(time=1).named_communities["1_0"] == found.communities[0]
    assert series.get_community(cid="0_1") == CLUBS[1]
    trend = series.clustering_stability_trend(method=evaluation.adjusted_rand_index)
    assert trend == pytest.approx([clubs.adjusted_rand_index(found).score])
    assert not series.has_explicit_match()
    series.add_matching(matching=[("0_0", "1_1", 0.5)])
    assert series.get_explicit_community_match() == [("0_0", "1_1", 0.5)]
    assert [each["tid"] for each in json.loads(series.to_json())["clusters"]] == [0, 1]


@pytest.mark.parametrize("name", [*PER_COMMUNITY.split(), *PER_COMMUNITY_BY_KEYWORD.split()])
def test_a_score_of_each_community(name, graph, clubs):
    function = getattr(evaluation, name)
    if name in PER_COMMUNITY.split():
        values, summary = function(graph, clubs, False), function(graph=graph, community=clubs)
    else:
        values, summary = function(graph, clubs, summary=False), function(graph=graph, communities=clubs)
    assert getattr(clubs, name)(summary=False) == values
    assert (summary.min, summary.max, summary.score, summary.std) == pytest.approx(
        (min(values), max(values), np.mean(values), np.std(values))
    )


@pytest.mark.parametrize("name", WHOLE.split())
def test_a_score_of_the_whole(name, graph, clubs):
    result = getattr(evaluation, name)(graph=graph, communities=clubs)
    assert isinstance(result, evaluation.FitnessResult)
    assert getattr(clubs, name)().score == pytest.approx(result.score)
    with pytest.raises(ValueError, match=r"(?i)graph"):
        getattr(cdlib.NodeClustering(CLUBS, None), name)()


@pytest.mark.parametrize("name", COMPARISONS.split())
def test_a_comparison(name, clubs, found):
    result = getattr(evaluation, name)(first_partition=found, second_partition=clubs)
    assert isinstance(result, evaluation.MatchingResult)
    assert getattr(found, name)(clustering=clubs).score == pytest.approx(result.score)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("overlapping_normalized_mutual_information_MGH", {"normalization": "LFK"}),
        ("rmi", {"norm_type": "normalized", "logbase": 10}),
        (
            "ecs",
            {"alpha": 0.8, "r": 1.0, "r2": None, "rescale_path_type": "max", "ppr_implementation": "prpack"},
        ),
        (
            "sample_expected_sim",
            {"measure": "rand_index", "random_model": "perm", "n_samples": 30, "keep_samples": False},
        ),
    ],
)
def test_the_options_of_a_comparison(name, options, clubs, found):
    function = getattr(evaluation, name)
    expected = pytest.approx(
        function(found, clubs, **options).score, abs=0.03 if "measure" in options else 1e-9
    )
    assert function(found, clubs, *options.values()).score == expected
    assert getattr(found, name)(clubs, *options.values()).score == expected


def test_the_options_of_fitness_scores(graph, clubs):
    assert evaluation.modularity_density(graph, clubs, 0.3) == evaluation.modularity_density(
        graph, clubs, lmbd=0.3
    )
    weighted = evaluation.modularity_overlap(graph, clubs, "weight")
    assert clubs.modularity_overlap("weight") == weighted != clubs.modularity_overlap(weight=None)
    assert len(evaluation.partition_density(graph, clubs, summary=False)) == 2


def test_rankings(graph, clubs, found):
    partitions = [clubs, found, algorithms.walktrap(graph)]
    fitness, comparison = (
        evaluation.FitnessRanking(graph=graph, partitions=partitions),
        evaluation.ComparisonRanking(partitions=partitions),
    )
    for function in (evaluation.size, evaluation.newman_girvan_modularity, evaluation.avg_embeddedness):
        name, scores = fitness.rank(scoring_function=function)
        assert (name, len(scores)) == (function.__name__, 3)
    for function in (evaluation.adjusted_rand_index, evaluation.jaccard_index, evaluation.overlap_quality):
        assert len(comparison.rank(comparison_function=function)[1]) == 3
    for ranking in (fitness, comparison):
        assert ranking.topsis()[0][0]._fields == ("rk", "alg", "param", "score")
        rows, p_value = ranking.friedman_ranking()
        assert len(rows) == 3
        assert 0 <= p_value <= 1
        assert ranking.bonferroni_post_hoc()[0]._fields == ("comparison", "z_value", "p_value", "adj_p_value")


def test_searches(graph):
    resolution = ensemble.Parameter(name="resolution", start=0.5, end=1.5, step=0.5)
    randomize = ensemble.BoolParameter(name="randomize")
    flavor = ensemble.CategoricalParameter(name="weight", values=["weight"])
    louvain = {"graph": graph, "method": algorithms.louvain, "parameters": [resolution, flavor, randomize]}
    grid = [each.method_parameters for each in ensemble.grid_execution(**louvain)]
    assert [(each["resolution"], each["randomize"]) for each in grid] == [
        (0.5, True),
        (0.5, False),
        (1, True),
        (1, False),
    ]

    quality = {"quality_score": evaluation.newman_girvan_modularity}
    best, result = ensemble.grid_search(**louvain, **quality, aggregate=max)
    assert result.score == pytest.approx(best.newman_girvan_modularity().score)
    assert ensemble.random_search(**louvain, **quality, instances=4, aggregate=min)[1].score < result.score

    methods = [algorithms.leiden, algorithms.kclique]
    configurations = [[ensemble.Parameter("resolution_parameter", 0.5)], [ensemble.Parameter("k", 3, 5, 1)]]
    assert len(list(ensemble.pool(graph=graph, methods=methods, configurations=configurations))) == 3
    filtered = ensemble.pool_grid_filter(graph, methods, configurations, evaluation.size, aggregate=max)
    assert [result.score == np.mean(best.size(summary=False)) for best, result in filtered] == [True, True]


@pytest.mark.parametrize("compress", [False, True])
def test_files(found, compress):
    readwrite.write_community_csv(found, "groups.csv", ";", compress)
    again = readwrite.read_community_csv(path="groups.csv", delimiter=";", nodetype=int, compress=compress)
    assert (again.communities, again.graph) == (found.communities, None)
    readwrite.write_community_json(communities=found, path="groups.json", compress=compress)
    again = readwrite.read_community_json("groups.json", compress)
    assert (again.communities, again.method_name) == (found.communities, found.method_name)
    assert (
        readwrite.read_community_from_json_string(json_repr=found.to_json()).communities == found.communities
    )


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        (
            "LFR",
            {
                "n": 250,
                "tau1": 3,
                "tau2": 1.5,
                "mu": 0.1,
                "average_degree": 5,
                "min_degree": None,
                "max_degree": None,
                "min_community": 20,
                "max_community": None,
                "tol": 1e-7,
                "max_iters": 500,
                "seed": 10,
            },
        ),
        ("GRP", {"n": 100, "s": 10, "v": 10, "p_in": 0.25, "p_out": 0.1, "directed": False, "seed": 1}),
        ("PP", {"l": 4, "k": 3, "p_in": 0.5, "p_out": 0.1, "seed": 1, "directed": True}),
        ("RPG", {"sizes": [10, 10, 10], "p_in": 0.25, "p_out": 0.01, "seed": 1, "directed": False}),
        (
            "SBM",
            {
                "sizes": [20, 30],
                "p": [[0.5, 0.05], [0.05, 0.4]],
                "nodelist": None,
                "seed": 1,
                "directed": False,
                "selfloops": False,
                "sparse": True,
            },
        ),
    ],
)
def test_a_generator(name, arguments):
    graph, truth = getattr(benchmark, name)(*arguments.values())
    again, _ = getattr(benchmark, name)(**arguments)
    assert truth.node_coverage == 1
    assert evaluation.edges_inside(graph, truth) == evaluation.edges_inside(again, truth)
    assert utils.convert_graph_formats(graph, nx.Graph).number_of_nodes() == sum(truth.size(summary=False))


def test_data_sets():
    assert "karate_club" in set(datasets.available_networks()) & set(datasets.available_ground_truths())
    assert datasets.fetch_network_data(net_name="karate_club", net_type="igraph").ecount() == 78
    graph, truth = datasets.fetch_network_ground_truth(net_name="karate_club", net_type="networkx")
    assert (
        truth.communities == datasets.fetch_ground_truth_data(net_name="karate_club", graph=graph).communities
    )
    assert sum(truth.size(summary=False)) == graph.number_of_nodes()


SHOWN = {"plot_overlaps": True, "plot_labels": True, "cmap": plt.get_cmap("tab20"), "top_k": 3, "min_size": 2}
PLACED = {"position": nx.circular_layout(nx.karate_club_graph()), "figsize": (4, 4), "node_size": 100}
DETAILS = {"show_edge_widths": True, "show_edge_weights": True, "show_node_sizes": True}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("plot_network_clusters", PLACED | SHOWN | DETAILS),
        ("plot_network_highlighted_clusters", PLACED | SHOWN | {"edge_weights_intracluster": 100}),
        ("plot_community_graph", {"figsize": (4, 4), "node_size": 100} | SHOWN | DETAILS),
    ],
)
def test_a_drawing_lands_on_the_current_figure(name, options, graph, found):
    getattr(viz, name)(graph=graph, partition=found, **options)
    assert plt.gcf().get_size_inches().tolist() == [4, 4]
    assert plt.gca().has_data()


def test_an_interactive_drawing(graph, found):
    viz.plot_network_clusters(graph, found, interactive=True, output_file="page.html")
    assert "<script" in Path("page.html").read_text(encoding="utf-8")


def test_charts(graph, clubs, found):
    both = [clubs, found]
    charts = [
        lambda: viz.plot_sim_matrix(clusterings=both, scoring=evaluation.adjusted_mutual_information),
        lambda: viz.plot_com_stat(com_clusters=both, com_fitness=evaluation.internal_edge_density),
        lambda: viz.plot_com_properties_relation(
            com_clusters=both, com_fitness_x=evaluation.size, com_fitness_y=evaluation.conductance
        ),
        lambda: viz.plot_scoring(
            graphs=[graph],
            ref_partitions=[clubs],
            graph_names=["karate"],
            methods=[algorithms.leiden],
            scoring=evaluation.adjusted_rand_index,
            nbRuns=2,
        ),
    ]
    for draw in charts:
        plt.close("all")
        draw()
        assert any(axes.has_data() for axes in plt.gcf().axes)


def test_helpers_and_seeds(graph):
    assert utils.convert_graph_formats(graph=graph, desired_format=igraph.Graph, directed=None).vcount() == 34
    numbered, labels = utils.nx_node_integer_mapping(graph=nx.path_graph("abc"))
    assert utils.remap_node_communities(communities=[list(numbered)], node_map=labels) == [["a", "b", "c"]]
    assert utils.affiliations2nodesets(affiliations={1: "x", 2: ["x", "y"]}) == {"x": {1, 2}, "y": {2}}
    cdlib.seed(seed_value=5)
    try:
        with cdlib.fixed_seed(seed_value=6):
            assert cdlib.get_seed() == 6
        assert cdlib.get_seed() == 5
    finally:
        cdlib.reset_seed()
    assert cdlib.get_seed(default=9) == 9
