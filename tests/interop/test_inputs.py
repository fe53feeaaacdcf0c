"""Each kind of object gives the graph that networkx holds."""

import os
import subprocess
import sys

import igraph
import networkit
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import rustworkx
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from coterie import InputError, as_graph
from tests.support import small_graphs

SPARSE = [
    getattr(scipy.sparse, f"{form}_{kind}")
    for form in ("csr", "csc", "coo", "lil", "dok", "bsr", "dia")
    for kind in ("array", "matrix")
]


def to_networkit(graph):
    result = networkit.Graph(len(graph), weighted=True, directed=graph.is_directed())
    for source, target, weight in graph.edges(data="weight"):
        result.addEdge(source, target, weight)
    return result


WHOLE_GRAPHS = [
    igraph.Graph.from_networkx,
    to_networkit,
    rustworkx.networkx_converter,
    lambda graph: graph.subgraph(list(graph)),
    lambda graph: (nx.MultiDiGraph if graph.is_directed() else nx.MultiGraph)(graph),
    lambda graph: as_graph(nx.to_numpy_array(graph), directed=graph.is_directed()),
    lambda graph: (
        as_graph(nx.to_pandas_adjacency(graph), directed=graph.is_directed()) if len(graph) > 5 else graph
    ),
    *(
        lambda graph, kind=kind: as_graph(
            kind(nx.to_numpy_array(graph, dtype=np.float32)), directed=graph.is_directed()
        )
        for kind in SPARSE
    ),
]
EDGE_TABLES = [
    lambda frame: frame,
    lambda frame: frame.convert_dtypes().rename(columns=str.upper),
    lambda frame: frame.astype({"source": "category"}),
    lambda frame: frame.set_index(["source", "target"]),
    lambda frame: pd.DataFrame(list(frame.itertuples(index=False, name=None))),
    lambda frame: list(frame.itertuples(index=False)),
    lambda frame: frame.to_numpy() if len(frame) != 3 else frame,
    pl.from_pandas,
    lambda frame: pl.from_pandas(frame).lazy(),
    pa.Table.from_pandas,
]


@given(st.booleans().flatmap(lambda directed: small_graphs(directed=directed, weighted=True, loops=True)))
def test_every_graph_object_and_matrix_gives_the_same_matrix(graph):
    expected = nx.to_numpy_array(graph)
    for converted in (as_graph(convert(graph)) for convert in WHOLE_GRAPHS):
        assert converted.nodes == list(graph)
        np.testing.assert_array_equal(converted.to_scipy().toarray(), expected)


@given(small_graphs(weighted=True, loops=True, min_edges=1))
def test_every_table_gives_the_same_edges(graph):
    expected = sorted((*sorted(ends), weight) for *ends, weight in graph.edges(data="weight"))
    for convert in EDGE_TABLES:
        assert sorted(as_graph(convert(nx.to_pandas_edgelist(graph))).to_frame().rows()) == expected


@pytest.mark.parametrize(
    "labels",
    [[1, "1", (0, 1)], ["007", "7", "8"], [-(2**62), 0, 2**62], [0, 1, 2**64 - 1], [0.5, 1.0, 2.0]],
)
def test_a_frame_keeps_its_labels(labels):
    nodes = as_graph(pd.DataFrame({"from": labels[:2], "to": labels[1:]})).nodes
    assert {(type(label), label) for label in nodes} == {(type(label), label) for label in labels}


def test_a_table_takes_the_options_of_a_file():
    frame = pl.DataFrame({"x1": ["b", "b"], "y": ["a", "a"], "z": ["p", "q"]})
    with pytest.raises(InputError, match="'x1', 'y', 'z'"):
        as_graph(frame)
    graph = as_graph(frame, source="x1", target=1, directed=True, duplicates="sum", layer="z")
    assert graph.to_frame().rows() == [("b", "a", 2.0)]
    assert graph.records.columns["layer"].tolist() == ["p", "q"]


def test_a_null_weighs_1_and_nan_is_refused():
    frame = pd.DataFrame({"source": [0, 1], "target": [1, 2], "weight": [2, None]})
    assert as_graph(frame.astype({"weight": "Int64"})).total_weight == 3
    with pytest.raises(InputError, match=r"\(1, 2\) has the weight nan"):
        as_graph(frame)


def test_later_changes_to_the_input_do_not_reach_the_graph():
    frame = pd.DataFrame({"source": [0, 1], "target": [1, 2], "weight": [2.0, 3.0]})
    matrix = scipy.sparse.csr_array([[0, 2.0], [3.0, 0]])
    graphs = [as_graph(frame), as_graph(matrix)]
    frame.loc[0, "weight"] = matrix.data[0] = 9
    assert [graph.records.columns["weight"].tolist() for graph in graphs] == 2 * [[2, 3]]


def test_repeated_entries_of_a_narrow_type_do_not_overflow():
    matrix = scipy.sparse.coo_array((np.int8([100, 100]), ([0, 0], [1, 1])), shape=(2, 2))
    assert as_graph(matrix, directed=True).total_weight == 200


def test_removed_nodes_and_parallel_edges():
    first, second = networkit.Graph(3), rustworkx.PyGraph()
    second.add_nodes_from([{"name": name} for name in "abc"])
    for ends in [(0, 2), (2, 0)]:
        first.addEdge(*ends)
        second.add_edge(*ends, None)
    first.removeNode(1)
    second.remove_node(1)
    assert as_graph(first).to_frame().rows() == as_graph(second).to_frame().rows() == [(0, 2, 2.0)]
    assert as_graph(second).node_attributes["name"].tolist() == ["a", "c"]


def out_of_bounds():
    matrix = scipy.sparse.csr_array(np.eye(2))
    matrix.indices[0] = 7
    return matrix


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.full((10, 3), 0.5), "neither a square"),
        (np.zeros((2, 2, 2)), "must be square"),
        (np.eye(2, dtype=complex), "real numbers"),
        (out_of_bounds(), "not valid"),
        (scipy.sparse.coo_array((10**12, 10**12)), "needs .* GB"),
        (pd.DataFrame({"source": [0, 1], "target": [1, None]}), "Row 1: the edge has no target"),
        (pd.DataFrame({"source": ["a", 1], "target": [None, (1, 2)]}), "Row 0: the edge has no target"),
        (pl.DataFrame(), "Cannot tell"),
    ],
)
def test_what_is_no_graph_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        as_graph(source)


def test_optional_libraries_stay_unloaded():
    script = (
        "import io, sys, numpy; from coterie import as_graph;"
        "as_graph(io.StringIO('a,b')); as_graph(numpy.eye(2));"
        "print(*{'pandas', 'pyarrow', 'igraph', 'networkit', 'rustworkx', 'networkx'} & set(sys.modules))"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert not subprocess.check_output([sys.executable, "-c", script], env=environment).strip()


@pytest.mark.parametrize("empty", [None, np.nan, pd.NA, pd.NaT])
def test_a_pair_with_an_empty_end_is_refused_as_a_row_is(empty):
    pairs = [("a", "b"), ("b", empty), ("c", empty)]
    for edges in (pairs, np.array(pairs, object)):
        with pytest.raises(InputError, match="Edge 1 has no target"):
            as_graph(edges)


def test_a_null_of_pandas_weighs_one():
    graph = as_graph([(0, 1), (1, 2)], weight=pd.Series([None, 3], dtype="Int64"))
    assert graph.to_frame()["weight"].to_list() == [1, 3]
    assert "1 edge without one" in graph.notes[0]


@pytest.mark.parametrize(
    "label",
    [int, lambda n: 3 * n - 7, lambda n: n * 10**12, lambda n: 2**63 + n, "é{}".format, "\ud800{}".format],
    ids=["gapless", "close", "far apart", "huge", "text", "not UTF-8"],
)
def test_many_labels_are_numbered_as_python_would(label):
    pairs = [
        tuple(map(label, pair)) for pair in np.random.default_rng(0).integers(7000, size=(9000, 2)).tolist()
    ]
    graph = nx.MultiDiGraph(pairs)
    for source, nodes, ends in ((pairs, sorted(graph), pairs), (graph, list(graph), list(graph.edges()))):
        found = as_graph(source)
        assert found.nodes == nodes
        assert (
            list(zip(*map(found.nodes.take, (found.records.sources, found.records.targets)), strict=True))
            == ends
        )


@pytest.mark.parametrize("dtype", [object, "str", "string[python]", "string[pyarrow]", "category"])
def test_every_kind_of_text_column_gives_the_same_graph(dtype):
    rows = [[f"n{end}" for end in pair] for pair in np.random.default_rng(0).integers(900, size=(3000, 2))]
    expected = sorted({tuple(sorted(pair)) for pair in rows})
    frame = pd.DataFrame(rows, columns=["source", "target"]).astype(dtype)
    assert (
        sorted(as_graph(frame).to_frame().rows())
        == sorted(as_graph(np.array(rows)).to_frame().rows())
        == expected
    )


def test_pairs_and_networkx_graphs_need_no_polars_whose_threads_hang_after_a_fork():
    code = """
import sys, coterie, networkx
for label in (int, str):
    pairs = [(label(n), label(n * 10**9)) for n in range(9000)]
    coterie.as_graph(pairs), coterie.as_graph(networkx.Graph(pairs))
print("polars" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
