import networkx as nx
import numpy as np
import polars as pl
import pytest

from coterie import InputError, algorithms, as_graph, benchmark, ensemble
from tests.ensemble.graphs import two_levels
from tests.support import as_sets, karate


@pytest.mark.parametrize("method", ["leiden", "cpm"])
def test_both_planted_levels_are_the_plateaus(method):
    graph, coarse, fine = two_levels()
    sweep = ensemble.resolution_sweep(graph, method, seed=1)
    by_resolution = sorted(sweep.plateaus, key=lambda each: each.start)
    assert [as_sets(each.clustering) for each in by_resolution] == [coarse, fine]
    assert sweep.at(by_resolution[0].resolution) is by_resolution[0].clustering
    table = sweep.to_frame()
    assert (table["n_communities"][0], set(table["plateau"])) == (1, {None, 0, 1})


@pytest.mark.parametrize(
    "graph", [nx.gnm_random_graph(200, 800, seed=1), nx.complete_graph(20), nx.empty_graph(3)]
)
def test_a_graph_without_communities_has_no_plateau(graph):
    assert repr(ensemble.resolution_sweep(graph, seed=1)).startswith("No plateau")


def test_separate_components_are_a_plateau():
    graph = nx.disjoint_union_all([nx.complete_graph(6)] * 3)
    assert [each.n_communities for each in ensemble.resolution_sweep(graph, seed=1).plateaus] == [3]


def test_given_resolutions_are_scored_by_their_own_modularity_at_any_thread_count():
    graph = karate()
    first, second = (
        ensemble.resolution_sweep(graph, resolutions=np.array([2, 0, 1]), seed=1, threads=n) for n in (1, 3)
    )
    assert first.to_frame().equals(second.to_frame())
    expected = [
        nx.community.modularity(graph, first.at(each).communities, resolution=each) for each in (0, 1, 2)
    ]
    np.testing.assert_allclose(first.to_frame()["quality"], expected)


@pytest.mark.parametrize(
    "options", [{"method": "infomap"}, {"resolution": 1}, {"resolutions": []}, {"resolutions": [-1]}]
)
def test_refusals(options):
    with pytest.raises(InputError, match="resolution"):
        ensemble.resolution_sweep(karate(), **options)


def test_the_best_step_is_named_with_or_without_communities():
    ring = ensemble.resolution_sweep(nx.ring_of_cliques(60, 5), seed=1)
    assert ring.best.clustering.n_communities == 60
    assert ring.to_frame().filter("best")["resolution"].to_list() == [ring.best.resolution]
    assert f"Best resolution: {ring.best.resolution:g}, with 60 communities." in repr(ring)
    noise = ensemble.resolution_sweep(nx.gnm_random_graph(200, 800, seed=1), seed=1)
    assert noise.best.clustering.n_communities == 1


def test_with_negative_weights_the_best_step_is_on_the_widest_plateau():
    graph = nx.ring_of_cliques(6, 5)
    graph.add_edge(2, 17, weight=-1)
    sweep = ensemble.resolution_sweep(graph, "cpm", seed=1)
    assert sweep.best.clustering is sweep.plateaus[0].clustering


def test_communities_may_overlap_as_when_nodes_move_over_time():
    before = nx.ring_of_cliques(4, 6)
    after = nx.relabel_nodes(before, {3: 9, 9: 3})
    rows = [(*edge, time) for time, each in enumerate((before, after)) for edge in each.edges]
    timed = as_graph(pl.DataFrame(rows, ["source", "target", "time"], orient="row"), time="time")
    for graph, method in ((timed, "temporal_leiden"), (nx.windmill_graph(4, 6), "egonet_splitter")):
        sweep = ensemble.resolution_sweep(graph, method, [0.5, 0.7, 1], seed=1)
        assert sweep.best.clustering.shares_nodes
        assert sweep.best.clustering is sweep.plateaus[0].clustering


def test_a_sweep_ends_where_no_community_is_left():
    sweep = ensemble.resolution_sweep(karate(), "egonet_splitter", seed=1)
    assert len(sweep.steps[-1].clustering) == 0 < len(sweep.best.clustering)


def test_a_large_graph_takes_few_runs():
    graph, truth = benchmark.PP(100, 60, 0.25, 0.0005, seed=1)
    resolutions = []

    def counted_leiden(graph, resolution, seed):
        resolutions.append(resolution)
        return algorithms.leiden(graph, resolution=resolution, seed=seed)

    sweep = ensemble.resolution_sweep(graph, counted_leiden, seed=1, executor="threads")
    assert len(resolutions) <= 12
    assert as_sets(sweep.best.clustering) == as_sets(sweep.plateaus[0].clustering) == as_sets(truth)
    again = algorithms.leiden(graph, **sweep.best.clustering.method_parameters)
    assert as_sets(again) == as_sets(truth)
