import math
import os
from functools import partial

import networkx as nx
import pytest

import coterie
from coterie import InputError, algorithms, ensemble, evaluation
from coterie.interop import networkx as adapter
from tests.processes import start_script
from tests.support import as_sets, karate

RESOLUTIONS = [ensemble.Parameter("resolution", 0.25, 3, 0.25)]


def runs_of(*arguments, **options):
    results = ensemble.grid_execution(*arguments, **options)
    return [(found.communities, found.method_parameters) for found in results]


def test_each_result_is_that_of_the_call_that_it_records():
    graph = nx.les_miserables_graph()
    results = list(ensemble.grid_execution(graph, algorithms.louvain, RESOLUTIONS))
    assert [found.method_parameters["resolution"] for found in results] == RESOLUTIONS[0].values
    assert len({found.method_parameters["seed"] for found in results}) == len(results)
    for found in results:
        assert found.graph is graph
        assert found.communities == algorithms.louvain(graph, **found.method_parameters).communities


def test_results_depend_on_the_seed_and_on_nothing_else(dask_client):
    call = partial(runs_of, nx.gnm_random_graph(200, 600, seed=1), "leiden", RESOLUTIONS)
    expected = call(seed=1, threads=1)
    assert call(seed=2) != expected
    for executor in (None, "processes", dask_client, dask_client.scheduler.address):
        assert call(seed=1, threads=2, executor=executor) == expected


def test_seeds_among_the_parameters_are_used_as_given():
    for name in ("seed", "random_seed"):
        assert [run[1]["seed"] for run in runs_of(karate(), "leiden", {name: [5, 3]})] == [5, 3]


def test_threads_among_the_parameters_are_used_as_given():
    seen = []
    runs_of(karate(), lambda graph, threads: seen.append(threads) or [], {"threads": [3, 5]}, threads=1)
    assert seen == [3, 5]


def test_every_kind_of_result_comes_back_whole_from_a_process(own_registrations):
    @coterie.algorithm
    def on_its_own_nodes(graph):
        return coterie.NodeClustering([["Valjean", "Javert"]])

    graph = nx.les_miserables_graph()
    methods = ["walktrap", "frc_fgsn", "hierarchical_link_community", on_its_own_nodes]
    options = [{}, {"theta": 1, "eps": 0.5, "r": 3}, {}, {}]
    results = list(ensemble.pool(graph, methods, options, executor="processes", threads=1))
    for found, method in zip(results, methods, strict=True):
        direct = getattr(algorithms, method) if isinstance(method, str) else method
        assert found.to_frame().equals(direct(graph, **found.method_parameters).to_frame())
    assert results[0].dendrogram.cut(3).n_communities == 3


def test_the_graph_is_converted_once(monkeypatch):
    calls, convert = [], adapter.from_networkx
    monkeypatch.setattr(adapter, "from_networkx", lambda *given: calls.append(1) or convert(*given))
    ensemble.grid_search(karate(), "leiden", RESOLUTIONS, evaluation.conductance)
    assert len(calls) == 1


def test_a_search_finds_what_networkx_scores_highest():
    graph = karate()
    results = ensemble.grid_execution(graph, "leiden", RESOLUTIONS, seed=1)
    expected = max(nx.community.modularity(graph, found.communities) for found in results)
    best, score = ensemble.grid_search(graph, "leiden", RESOLUTIONS, "modularity", seed=1)
    assert score.score == pytest.approx(expected) == nx.community.modularity(graph, best.communities)


def test_a_search_follows_the_measure_unless_told_otherwise():
    search = partial(ensemble.grid_search, karate(), "leiden", {"resolution": [1, 0.5, 4]}, seed=1)

    def chosen(*arguments):
        return search(*arguments)[0].method_parameters["resolution"]

    assert chosen(evaluation.conductance) == chosen(partial(evaluation.conductance, weight=None)) == 0.5
    assert chosen(evaluation.conductance, max) == 4
    assert chosen("conductance", lambda items, key: sorted(items, key=key)[len(items) // 2]) == 1
    assert chosen(lambda graph, found: graph.number_of_nodes() * found.n_communities) == 4


def test_runs_without_a_score_cannot_win():
    def split(graph, at):
        return [range(at), range(at, 34)] if at else []

    def score(graph, found):
        return math.nan if found.method_parameters["at"] == 1 else found.sizes[0]

    assert ensemble.grid_search(karate(), split, {"at": [0, 1, 9, 17]}, score, threads=1)[1] == 25
    with pytest.raises(InputError, match="No run"):
        ensemble.grid_search(karate(), split, {"at": [0, 1]}, score, threads=1)


def test_a_method_that_finds_nothing_does_not_end_a_pool():
    pooled = ensemble.pool_grid_filter(karate(), ["kclique", "leiden"], [{"k": 9}, {}], "modularity", seed=1)
    (nothing, worst), (_, score) = pooled
    assert (nothing.communities, worst.score, score.score > 0.4) == ([], -math.inf, True)
    assert "No run found communities" in repr(nothing)


def test_a_random_search_draws_distinct_points_from_a_grid_of_any_size():
    def drawn(ranges, instances, seed):
        seen = []
        method = lambda graph, **point: seen.append(tuple(point.values())) or [list(graph)]  # noqa: E731
        ensemble.random_search(karate(), method, ranges, "size", instances, seed=seed, threads=1)
        return seen

    vast = {name: range(1000) for name in "abcdefgh"}
    assert drawn(vast, 5, 1) == drawn(vast, 5, 1) != drawn(vast, 5, 2)
    assert drawn({"a": range(3)}, 10, 1) == [(0,), (1,), (2,)]
    samples = [drawn({"a": range(6)}, 5, seed) for seed in range(40)]
    assert {len(set(sample)) for sample in samples} == {5}
    assert len(set(map(tuple, samples))) == 6


def test_a_pool_is_the_grids_of_its_methods_in_turn():
    graph, methods, ranges = karate(), ["leiden", algorithms.kclique], [RESOLUTIONS, {"k": [3, 4]}]
    pooled = [found.communities for found in ensemble.pool(graph, methods, ranges, seed=1)]
    pairs = list(zip(methods, ranges, strict=True))
    assert pooled == [run[0] for pair in pairs for run in runs_of(graph, *pair, seed=1)]
    filtered = ensemble.pool_grid_filter(graph, methods, ranges, "conductance", seed=1)
    assert [score for _, score in filtered] == [
        ensemble.grid_search(graph, *pair, "conductance", seed=1)[1] for pair in pairs
    ]


@pytest.mark.parametrize(
    "answer",
    [
        [0, 0, 1],
        [{"a", "b"}, {"c"}],
        {"c": "x", "b": "y", "a": "y"},
        coterie.NodeClustering([["c"], ["b", "a"]], nx.path_graph("cba")),
    ],
)
def test_a_plain_function_may_return_any_form_and_cannot_harm_the_graph(answer):
    def mine(graph, seed, depth):
        graph.remove_node("a")
        return answer

    graph = nx.path_graph("abc")
    for found in ensemble.grid_execution(graph, mine, {"depth": [1, 2]}, threads=1):
        assert found.labels.tolist() == [0, 0, 1]
        assert (found.method_name, set(found.method_parameters)) == ("mine", {"depth", "seed"})
    assert list(graph) == ["a", "b", "c"]


def test_own_functions_run_in_processes_with_seeds_for_the_calls_that_they_make():
    def twice(graph, turn):
        first, second = algorithms.leiden(graph), algorithms.leiden(graph)
        assert first.method_parameters["seed"] != second.method_parameters["seed"]
        first.details["pid"] = os.getpid()
        return first

    call = partial(
        ensemble.grid_execution, nx.gnm_random_graph(99, 300, seed=1), twice, {"turn": [0, 1]}, seed=1
    )
    here, there = list(call(threads=1)), list(call(threads=2))
    assert list(map(as_sets, here)) == list(map(as_sets, there))
    assert {found.pid for found in here} == {os.getpid()}
    assert os.getpid() not in {found.pid for found in there}


def test_a_script_needs_no_main_guard(tmp_path):
    script = start_script(
        tmp_path,
        """
        from __future__ import annotations
        from typing import Annotated
        from annotated_types import Ge
        import coterie

        @coterie.algorithm
        def stripes(graph, k: Annotated[int, Ge(1)]):
            return [node % k for node in graph.nodes]

        with open("log", "a") as log:
            results = coterie.ensemble.grid_execution([(0, 1), (2, 3)], stripes, {"k": [1, "3"]}, threads=2)
            print([found.n_communities for found in results], file=log)
        """,
    )
    assert script.wait(120) == 0
    assert (tmp_path / "log").read_text() == "[1, 3]\n"


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda g: ensemble.grid_execution(g, "leiden", {"resolutoin": 1}), "did you mean 'resolution'"),
        (lambda g: ensemble.grid_execution(g, "leiden", {"resolution": [1, -1]}), "resolution=-1"),
        (lambda g: ensemble.grid_execution(g, lambda graph: [], {"k": 1}), "cannot be called"),
        (lambda g: list(ensemble.grid_execution(g, lambda graph: None, [])), "did not return communities"),
        (lambda g: ensemble.grid_execution(g, 3, []), "A method is"),
        (lambda g: ensemble.pool(g, ["leiden"], []), "one list of parameters a method"),
        (lambda g: ensemble.grid_search(g, "leiden", [], evaluation.omega), "known truth"),
        (lambda g: ensemble.grid_search(g, "leiden", [], lambda graph, found: [1]), "must return a number"),
        (lambda g: ensemble.random_search(g, "leiden", [], "size", 0), "instances=0"),
    ],
)
def test_mistakes_are_named(call, words):
    with pytest.raises(InputError, match=words):
        call(karate())


def test_a_search_and_a_sweep_read_sides_as_the_method_does():
    pairs = [("a", "x"), ("b", "x"), ("c", "y")]
    expected = algorithms.bipartite_leiden(pairs, seed=1).communities
    assert [each.communities for each in ensemble.grid_execution(pairs, "bipartite_leiden", {})] == [expected]
    sweep = ensemble.resolution_sweep(pairs, "bipartite_leiden", resolutions=[1], seed=1)
    assert sweep.best.clustering.communities == expected
