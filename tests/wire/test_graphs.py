import datetime
import io
import json

import networkx as nx
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coterie import InputError, as_graph
from coterie.readwrite.source import size_limit
from coterie.wire.graphs import pack_network, unpack_network
from tests.support import small_graphs


def everything(graph):
    def listed(columns):
        return {name: (type(each), each.dtype, repr(each.tolist())) for name, each in columns.items()}

    records = graph.records
    return (
        repr(list(graph.nodes)),
        listed({"sources": records.sources, "targets": records.targets}),
        listed(records.columns),
        listed(graph.node_attributes),
        (graph.directed, graph.multigraph, graph.weight_column, graph.end_columns, graph.notes),
    )


@given(small_graphs(directed=True, weighted=True, loops=True))
def test_a_graph_comes_back_as_it_was(source):
    graph = as_graph(source)
    assert everything(unpack_network(pack_network(graph))) == everything(graph)


def test_every_kind_of_column_comes_back():
    day = datetime.date(2020, 1, 2)
    columns = {
        "count": [1, None],
        "day": [day, day],
        "gap": [day, None],
        "kind": ["x", None],
        "big": [1.5, 2.0],
    }
    table = pl.DataFrame({"source": ["a", "b"], "target": ["b", "c"], **columns})
    multigraph = nx.MultiGraph([((0, 1), 2.5, {"n": 1, "odd": float("nan")}), ((0, 1), 2.5, {"n": 2**70})])
    multigraph.add_node("alone", tags={"x", "y"}, on=True)
    for graph in map(as_graph, (table, multigraph, nx.Graph())):
        assert everything(unpack_network(pack_network(graph))) == everything(graph)


def test_an_attribute_without_a_json_form_is_left_out_with_a_note():
    graph = nx.Graph([(0, 1, {"shape": object(), "length": 2})])
    copy = unpack_network(pack_network(as_graph(graph)))
    assert list(copy.records.columns) == ["length"]
    assert copy.notes == ["The edge attribute 'shape' has no JSON form and was not uploaded."]


def altered(document=(), **arrays):
    """Return the archive of the path 0-1-2, in which nodes, sources and targets are the arrays 0 to 2."""
    parts = dict(np.load(io.BytesIO(pack_network(as_graph(nx.path_graph(3))))))
    text = json.dumps(json.loads(parts["document"].tobytes()) | dict(document))
    file = io.BytesIO()
    np.savez_compressed(file, **parts | {"document": np.frombuffer(text.encode(), np.uint8)} | arrays)
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (altered(array_0=np.array([0, 1, 1])), "listed twice"),
        (altered({"nodes": {"value": {"$array": ["object", [3], [[], [], []]]}}}), "unhashable"),
        (altered(array_1=np.array([0, 3], np.uint32)), "ends at no node"),
        (altered(array_1=np.array([0, -1])), "ends at no node"),
        (altered(array_2=np.array([1], np.uint32)), "does not hold 2"),
        (altered({"columns": {"w": {"array": "w"}}}, w=np.ones(3)), "does not hold 2"),
        (altered({"columns": {"w": {"array": "w"}}}, w=np.ones(2, complex)), "complex"),
        (altered({"columns": {"w": {"array": "array_1"}}}), "malformed"),
        (altered({"weight_column": "w"}), "weights is missing"),
        (altered({"version": 2}), "not of format version 1"),
        (altered(array_0=np.arange(3).repeat(10**4)), "limit of 100,000 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_archive_that_could_mislead_a_kernel_is_refused(data, words):
    with size_limit(100_000), pytest.raises(InputError, match=words):
        unpack_network(data)


@given(st.integers(0, 10**6), st.integers(1, 255))
def test_a_damaged_archive_is_refused_or_unchanged(position, flipped):
    graph = as_graph(nx.path_graph(3))
    data = bytearray(pack_network(graph))
    data[position % len(data)] ^= flipped
    try:
        copy = unpack_network(bytes(data))
    except InputError:
        return
    assert everything(copy) == everything(graph)
