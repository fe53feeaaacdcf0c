import networkx as nx
import numpy as np
import pytest
from sklearn import datasets
from sklearn.metrics import adjusted_mutual_info_score as ami
from sklearn.neighbors import kneighbors_graph

from coterie import Graph, algorithms, benchmark, ensemble, evaluation, readwrite, viz
from tests.ensemble.graphs import two_levels
from tests.support import as_sets, karate


def neighbors(points):
    near = kneighbors_graph(points, 15)
    return near + near.T


def with_weights(graph, weights):
    sources, targets, _ = graph.edge_arrays()
    rows = zip(sources.tolist(), targets.tolist(), weights.tolist(), strict=True)
    return Graph.from_edges(rows, nodes=graph.nodes)


def test_small_groups_that_modularity_merges_are_found():
    graph = nx.ring_of_cliques(100, 5)
    found = algorithms.auto(graph, seed=1)
    assert as_sets(found) == as_sets(np.arange(500).reshape(-1, 5).tolist())
    assert (found.basis, found.notes) == ("description", [])
    assert (
        f"Chose 100 communities, which describe the graph in {found.bits_saved:,.0f} bits" in found.summary()
    )


@pytest.mark.parametrize("directed", [False, True])
def test_a_few_large_groups_are_found(directed):
    graph, truth = benchmark.PP(3, 300, 0.04, 0.008, seed=1, directed=directed)
    assert ami(truth.labels, algorithms.auto(graph, seed=1).labels) > 0.85


def test_a_large_graph_gives_one_result_at_any_thread_count():
    graph, truth = benchmark.LFR(
        11_000, 2, 1, 0.6, 20, max_degree=50, min_community=20, max_community=100, seed=1
    )
    one, two = (algorithms.auto(graph, seed=1, threads=threads).labels for threads in (1, 2))
    assert np.array_equal(one, two)
    assert evaluation.adjusted_rand_index(truth, one.tolist()).score > 0.99


NOISE = {
    "uniform": nx.gnm_random_graph(300, 1500, seed=1),
    "dense": nx.gnp_random_graph(100, 0.5, seed=1),
    "in pieces": nx.gnm_random_graph(600, 450, seed=1),
    "hubs": nx.barabasi_albert_graph(400, 3, seed=1),
    "tree": nx.barabasi_albert_graph(400, 1, seed=1),
}


@pytest.mark.parametrize("name", NOISE)
@pytest.mark.parametrize("spread", [0, 2])
def test_noise_stays_whole_and_the_result_says_so(name, spread):
    graph = NOISE[name]
    weights = np.random.default_rng(1).lognormal(0, spread, graph.number_of_edges())
    found = algorithms.auto(graph, weight=weights, seed=1)
    assert as_sets(found) == as_sets(nx.connected_components(graph))
    assert found.basis == "none"
    assert "left whole" in repr(found)


def test_groups_too_faint_to_shorten_the_description_are_found_by_prediction():
    graph, truth = benchmark.PP(2, 2000, 4.1 / 2000, 0.9 / 2000, seed=1)
    found = algorithms.auto(graph, seed=1)
    assert found.basis == "prediction"
    assert (
        ami(truth.labels, found.labels) > 0.3 > 3 * ami(truth.labels, algorithms.leiden(graph, seed=1).labels)
    )


def test_the_karate_club_is_too_small_to_describe_but_has_communities():
    found = algorithms.auto(karate(), seed=1)
    assert found.bits_saved < 0
    assert nx.community.modularity(karate(), found.communities) > 0.35


def test_weights_alone_show_groups_among_nodes_of_unequal_strength():
    rng, groups = np.random.default_rng(1), np.arange(120) % 6
    sizes = rng.lognormal(0, 1.5, 120)
    noise = np.triu(np.outer(sizes, sizes) * rng.exponential(1, (120, 120)), 1)
    flows = noise * np.where(groups == groups[:, np.newaxis], 4, 1)
    assert ami(groups, algorithms.auto(flows + flows.T, seed=1).labels) > 0.9
    assert algorithms.auto(noise + noise.T, seed=1).n_communities == 1


def test_random_weights_do_not_hide_groups():
    graph, truth = benchmark.PP(10, 50, 0.25, 0.015, seed=1)
    noisy = with_weights(graph, np.random.default_rng(1).lognormal(0, 3, graph.n_edges))
    assert ami(truth.labels, algorithms.auto(noisy, seed=1).labels) > 0.95


POINTS = {
    "blobs": (datasets.make_blobs([900, 400, 100], 3, center_box=(-30, 30), random_state=1), 0.99),
    "moons": (datasets.make_moons(1000, noise=0.06, random_state=1), 0.99),
    "digits": (datasets.load_digits(return_X_y=True), 0.85),
}


@pytest.mark.parametrize("name", POINTS)
def test_neighbors_of_points_give_clusters_and_the_patches_are_a_level(name):
    (points, truth), least = POINTS[name]
    found = algorithms.auto(neighbors(points), seed=1)
    assert ami(truth, found.labels) > least
    assert np.array_equal(found.levels[found.level], found.labels)
    assert len(found.hierarchy.leaves) > len(found)


def test_one_cloud_of_points_stays_whole():
    found = algorithms.auto(neighbors(np.random.default_rng(1).normal(size=(1000, 3))), seed=1)
    assert found.n_communities == 1
    assert "one cloud" in found.notes[0]


def test_cliques_around_one_hub_are_not_taken_for_patches():
    assert algorithms.auto(nx.windmill_graph(5, 6), seed=1).n_communities == 5


def test_both_planted_scales_are_levels_whichever_is_chosen():
    clear_above, coarse, fine = two_levels()
    chances = 0.002 + 0.04 * np.kron(np.eye(4), np.ones((4, 4))) + 0.8 * np.eye(16)
    clear_below = nx.Graph(nx.stochastic_block_model([25] * 16, chances, seed=1))
    for graph, level, other in ((clear_above, 0, 16), (clear_below, 1, 4)):
        found = algorithms.auto(graph, seed=1)
        assert [as_sets(each) for each in found.hierarchy.levels] == [coarse, fine]
        assert found.level == level
        assert found.sentence.endswith(f"another good scale has {other} communities.")


def test_the_result_works_wherever_one_does():
    graph = nx.ring_of_cliques(8, 6)
    found = algorithms.auto(graph, seed=1)
    stored = readwrite.read_community_from_json_string(found.to_json())
    assert (stored.sentence, stored.levels.tolist()) == (found.sentence, found.levels.tolist())
    assert evaluation.assess(graph, found, runs=19, seed=1).verdict == "stable"
    assert as_sets(ensemble.consensus(graph, "auto", runs=3, seed=1)) == as_sets(found)
    assert "Chose 8 communities" in viz.report_html(found)
    grown = nx.compose(graph, nx.complete_graph(range(47, 54)))
    assert ensemble.update(stored, grown, seed=1).n_communities == 9


def test_a_node_with_edges_is_not_left_alone():
    assert algorithms.auto(nx.les_miserables_graph(), seed=0).sizes.min() > 1


def with_dust(graph, n_pairs, n_isolated):
    return nx.disjoint_union_all([graph, *n_pairs * [nx.path_graph(2)], nx.empty_graph(n_isolated)])


@pytest.mark.parametrize("seed", range(4))
def test_sampling_leaves_no_small_component_inside_a_community(seed):
    graph = with_dust(nx.planted_partition_graph(5, 150, 0.05, 0.005, seed=seed), 20, 5)
    found = algorithms.auto(graph, seed=seed)
    assert found.basis == "description"
    assert all(nx.is_connected(graph.subgraph(members)) for members in found)


def test_the_sentence_claims_no_saving_that_tiny_components_use_up():
    found = algorithms.auto(with_dust(nx.planted_partition_graph(2, 40, 0.25, 0.07, seed=0), 20, 0), seed=0)
    assert (found.basis, found.n_communities) == ("description", 22)
    assert found.bits_saved < 0
    assert "more briefly than its components do" in found.sentence


def test_predicted_communities_are_called_too_faint_only_if_they_save_nothing():
    assert "too faint" in algorithms.auto(karate(), seed=1).sentence
    faint = nx.planted_partition_graph(2, 150, 0.0675, 0.0235, seed=2298)
    found = algorithms.auto(nx.disjoint_union(faint, nx.ring_of_cliques(3, 8)), seed=2298)
    assert found.basis == "prediction"
    assert found.bits_saved > 100
    assert "too faint" not in found.sentence
