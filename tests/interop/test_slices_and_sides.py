"""From tables, matrices and graph objects to snapshots and to two sides."""

from datetime import date, datetime, timedelta

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

from coterie import InputError, algorithms, as_bipartite, ensemble, evaluation, readwrite
from coterie.execution.methods import Run, Runnable, run_methods


def edges_with(name, values):
    return pl.DataFrame({"source": ["a", "b", "c"], "target": ["b", "c", "d"], name: values})


MOMENTS = ["2024-02-01 09:10", "2024-01-31 23:59", "2024-02-01T09:50:00"]
HOURS = [datetime(2024, 1, 31, 23), datetime(2024, 2, 1, 9)]


@pytest.mark.parametrize(
    ("times", "window", "expected"),
    [
        ([10, 9, 10], None, [9, 10]),
        (["10", "9", "10"], None, [9, 10]),
        ([-1, 0, 25], 10, [-10, 0, 20]),
        ([2**60 + 1, 2**60, 2**60], 1, [2**60, 2**60 + 1]),
        ([0.3, 0.39, 0.7], 0.1, [0.3, 0.7]),
        (MOMENTS, "1mo", [date(2024, 1, 1), date(2024, 2, 1)]),
        (MOMENTS, 3600, HOURS),
        (list(map(datetime.fromisoformat, MOMENTS)), timedelta(hours=1), HOURS),
        (["2024-01-01T01:00+02:00", "2023-12-31T23:00Z", "2023-12-31"], "1d", [date(2023, 12, 31)]),
        (["2024-03", "2023-11", "2024-03"], None, [date(2023, 11, 1), date(2024, 3, 1)]),
        (["2024Q1", "2023-Q4", "2024 q1"], None, [date(2023, 10, 1), date(2024, 1, 1)]),
    ],
)
def test_times_are_cut_into_windows(times, window, expected):
    table = edges_with("when", times)
    for source in (table, pd.DataFrame(table.to_dict(as_series=False))):
        history = algorithms.temporal_leiden(source, time="when", window=window)
        assert history.get_observation_ids() == expected
        assert history.to_frame()["time"].unique().sort().to_list() == expected


@pytest.mark.parametrize(
    ("times", "window", "reason"),
    [
        ([1, None, 3], None, r"Row 1 .*\('b', 'c'\), has no time"),
        ([1.0, 2.0, float("nan")], None, "Row 2 .* has no time"),
        ([date(2024, 1, 1), None, None], None, "Row 1 .* has no time"),
        ([1.0, float("inf"), 2.0], None, "Row 1 .* the time inf"),
        (["1", "2", "soon"], None, "Row 2 .* the time 'soon'"),
        (["2024-01-01", "03/04/2024", "2024-01-02"], None, "Row 1 .* the time '03/04/2024'"),
        ([1, 2, 3], "1h", "as a number"),
        ([1, 2, 3], 0, "window"),
        (MOMENTS, "hourly", "no length of time"),
        (MOMENTS, "0h", "no length of time"),
        (MOMENTS, "-1h", "no length of time"),
    ],
)
def test_bad_times_are_refused_by_row(times, window, reason):
    with pytest.raises(InputError, match=reason):
        algorithms.temporal_leiden(edges_with("time", times), window=window)


@pytest.mark.parametrize("layers", [["x", None, "y"], ["x", "", "y"], [1, None, 2]])
def test_a_missing_layer_is_refused_by_row(layers):
    with pytest.raises(InputError, match=r"Row 1 .* has no layer"):
        algorithms.multiplex_leiden(edges_with("Layer", layers))


def test_empty_slices_and_lone_nodes_stay():
    history = algorithms.temporal_leiden([nx.path_graph(2), nx.Graph(), nx.empty_graph("z")], seed=0)
    assert history.get_observation_ids() == [0, 1, 2]
    assert [row[:2] for row in history.to_frame().rows()] == [(0, 0), (0, 1), (2, "z")]
    assert history.events()["event"].to_list() == ["death"]


def test_undirected_layers_beside_directed_ones_go_both_ways():
    found = algorithms.multiplex_leiden([nx.DiGraph([(0, 1)]), nx.Graph([(1, 2)])])
    assert found.graph.to_frame().rows() == [(0, 1), (1, 2), (2, 1)]


def test_a_user_and_an_item_with_one_id_stay_two_nodes():
    table = pl.DataFrame({"user": [1, 1, 2, 2], "item": [2, 3, 1, 4]})
    direct = algorithms.bipartite_leiden(table, seed=0)
    for found in (direct, *run_methods(table, [Run(Runnable.of("bipartite_leiden"), 0)])):
        assert (found.left_communities, found.right_communities) == ([[1], [2]], [[2, 3], [1, 4]])
        assert found.communities[0] == [("left", 1), ("right", 2), ("right", 3)]
        assert found.to_frame().filter(node=1).rows() == [(1, "left", 0), (1, "right", 1)]
        assert found.newman_girvan_modularity().score == 0.5
        assert "share 2 ids" in repr(found)


def test_shared_ids_stay_apart_when_scored_saved_and_updated(tmp_path):
    table = pl.DataFrame({"user": [1, 1, 2, 2], "item": [2, 3, 1, 4]})
    found = algorithms.bipartite_leiden(table, seed=0)
    assert evaluation.newman_girvan_modularity(table, found).score == 0.5
    readwrite.write_clustering(found, tmp_path / "found.json")
    assert readwrite.read_clustering(tmp_path / "found.json", table).right_communities == [[2, 3], [1, 4]]
    grown = ensemble.update(found, pl.concat([table, pl.DataFrame({"user": [3], "item": [4]})]), seed=0)
    assert (grown.left_communities, grown.community_ids.tolist()) == ([[2, 3], [1]], [1, 0])


def test_what_would_lose_sides_or_slices_is_refused():
    table = edges_with("time", [1, 1, 2])
    with pytest.raises(InputError, match="needs sides"):
        ensemble.consensus(table, "bipartite_leiden", runs=2)
    history = algorithms.temporal_leiden(table)
    with pytest.raises(InputError, match="needs snapshots"):
        evaluation.assess(table, history)
    with pytest.raises(InputError, match="several slices"):
        ensemble.update(history, table)


def sides(source):
    graph = as_bipartite(source)
    marks = graph.node_attributes["bipartite"]
    return [graph.nodes.take(np.flatnonzero(marks == side)) for side in (0, 1)]


def test_sides_come_from_each_kind_of_input():
    pairs = [("x", "a"), ("y", "a"), ("y", "b")]
    expected = [["x", "y"], ["a", "b"]]
    frame = pd.DataFrame(pairs, columns=["user", "item"])
    for source in (
        pairs,
        frame,
        pd.crosstab(frame["user"], frame["item"]),
        nx.Graph(pairs),
        nx.DiGraph(pairs),
    ):
        assert sides(source) == expected
    assert sides(igraph.Graph.Bipartite([1, 0, 0], [(0, 1), (0, 2)])) == [[1, 2], [0]]
    assert sides(nx.to_numpy_array(nx.path_graph(3))) == [[0, 2], [1]]
    for matrix in (np.eye(2), scipy.sparse.coo_matrix([[0, 1], [0, 0]])):
        assert sides(matrix) == [[("left", 0), ("left", 1)], [("right", 0), ("right", 1)]]


def marked(edges, marks):
    graph = nx.Graph(edges)
    nx.set_node_attributes(graph, marks, "bipartite")
    return graph


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (marked([(0, 1), (1, 2)], {0: 0, 1: 1, 2: 1}), r"Row 1 .*\(1, 2\), joins two nodes of one side"),
        (marked([(0, 1)], {0: 0}), "node 1 has the bipartite None"),
        (nx.cycle_graph(3), "odd length"),
        (nx.Graph([(0, 1), (2, 3)]), "not connected"),
        (np.array([[0, 1], [1, 2], [2, 3], [3, 4]]), "a matrix or a list of edges"),
        (np.array([[1.0, np.nan, 0.0]]), "not a finite number"),
    ],
)
def test_unclear_sides_are_refused(source, reason):
    with pytest.raises(InputError, match=reason):
        algorithms.bipartite_leiden(source)
