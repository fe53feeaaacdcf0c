"""The layouts of graphs and of edge tables in JSON."""

import io
import json

import networkx as nx
import pandas as pd
import pytest

from coterie import InputError, read_graph
from tests.readwrite.graphs import edges

PATH = [{"source": "a", "target": "b"}, {"source": "b", "target": "c"}]
KEYED, WITH_IDS = ([{key: node} for node in "abc"] for key in ("key", "id"))
ARCS, MIXED = [("a", "b"), ("b", "c")], [("a", "b"), ("b", "a"), ("b", "c")]


def read(document, **options):
    return read_graph(io.StringIO(document if isinstance(document, str) else json.dumps(document)), **options)


def first_with(**flag):
    return [PATH[0] | flag, PATH[1]]


@pytest.mark.parametrize(
    ("document", "directed", "expected"),
    [
        # graphology
        ({"options": {"type": "mixed"}, "nodes": KEYED, "edges": PATH}, True, ARCS),
        ({"options": {"type": "undirected"}, "nodes": KEYED, "edges": PATH}, False, ARCS),
        ({"nodes": KEYED, "edges": first_with(undirected=True)}, True, MIXED),
        (
            {"options": {"multi": False}, "nodes": KEYED, "edges": first_with(undirected=True)[:1]},
            False,
            ARCS[:1],
        ),
        ({"options": {"multi": True}, "nodes": KEYED, "edges": [PATH[0]] * 2}, True, [("a", "b", 2)]),
        # The JSON Graph Format
        ({"graph": {"nodes": {node: {} for node in "abc"}, "edges": PATH}}, True, ARCS),
        ({"graph": {"directed": False, "nodes": WITH_IDS, "edges": PATH}}, False, ARCS),
        ({"graphs": [{"nodes": WITH_IDS, "edges": first_with(directed=False)}, {}]}, True, MIXED),
        ({"graph": {"edges": first_with(metadata={"weight": 3})}}, True, [("a", "b", 3), ("b", "c", 1)]),
        # D3, vis.js and Cytoscape.js state no direction.
        ({"graph": {"nodes": WITH_IDS, "links": PATH}}, False, ARCS),
        ({"options": {"physics": False}, "nodes": WITH_IDS, "edges": PATH}, False, ARCS),
        ({"nodes": WITH_IDS, "edges": [{"src": "a", "dst": "b"}]}, False, ARCS[:1]),
        ({"elements": [{"data": data} for data in PATH + WITH_IDS]}, False, ARCS),
        ([{"data": data} for data in WITH_IDS + PATH], False, ARCS),
    ],
)
def test_direction_is_as_each_format_says(document, directed, expected):
    graph = read(document)
    assert (graph.directed, edges(graph)) == (directed, expected)
    assert not read(document, directed=False).directed


VOSVIEWER = {
    "network": {
        "items": [{"id": 1, "label": "TP53"}, {"id": 2, "label": "MDM2"}, {"id": 3, "label": "ATM"}],
        "links": [{"source_id": 1, "target_id": 2, "strength": 0.5}],
    }
}
CYJS = {
    "elements": {
        "nodes": [
            {"data": {"id": str(suid), "SUID": suid, "name": name}}
            for suid, name in enumerate(["TP53", "MDM2", "ATM"], 72)
        ],
        "edges": [{"data": {"id": "80", "source": "72", "target": "73", "weight": 0.5}}],
    }
}
CX = [
    {"numberVerification": [{"longNumber": 281474976710655}]},
    {"nodes": [{"@id": 5, "n": "TP53"}, {"@id": 6, "n": "MDM2"}]},
    {"edges": [{"@id": 0, "s": 5, "t": 6, "i": "binds"}]},
    {"nodes": [{"@id": 7, "n": "ATM"}]},
    {"edgeAttributes": [{"po": 0, "n": "weight", "v": "0.5", "d": "double"}]},
    {"status": [{"error": "", "success": True}]},
]
CX2 = [
    {"CXVersion": "2.0", "hasFragments": False},
    {
        "attributeDeclarations": [
            {"nodes": {"name": {"a": "n"}}, "edges": {"weight": {"d": "double", "v": 0.5}}}
        ]
    },
    {"nodes": [{"id": at, "v": {"n": name}} for at, name in enumerate(["TP53", "MDM2", "ATM"])]},
    {"edges": [{"id": 0, "s": 0, "t": 1}]},
]


@pytest.mark.parametrize("document", [VOSVIEWER, CYJS, CX, CX2])
def test_nodes_go_by_their_names_where_ids_are_internal(document):
    graph = read(document)
    assert (graph.nodes, edges(graph)) == (["TP53", "MDM2", "ATM"], [("TP53", "MDM2", 0.5)])


@pytest.mark.parametrize("to_data", [nx.node_link_data, nx.adjacency_data, nx.cytoscape_data])
@pytest.mark.parametrize("kind", [nx.MultiGraph, nx.MultiDiGraph])
def test_networkx_keeps_its_labels_and_parallel_edges(to_data, kind):
    graph = read(to_data(kind([(1, (0, 2)), (1, (0, 2)), ("x", "x")])))
    assert graph.nodes == [1, (0, 2), "x"]
    assert graph.to_frame().rows() == [(1, (0, 2), 2), ("x", "x", 1)]


FRAME = pd.DataFrame({"from": ["a", "b"], "to": ["b", "c"], "weight": [2, 0.5]})


@pytest.mark.parametrize(
    "text",
    [
        *(FRAME.to_json(orient=way) for way in ("records", "columns", "index", "split", "table", "values")),
        FRAME.to_json(orient="records", lines=True),
        json.dumps(FRAME.to_dict("list")),
        json.dumps({"count": 2, "results": FRAME.to_dict("records")}),
    ],
)
def test_tables_of_edges(text):
    assert edges(read(text)) == [("a", "b", 2), ("b", "c", 0.5)]


@pytest.mark.parametrize("wrap", [lambda rows: rows, lambda rows: {"edges": rows}])
def test_the_columns_of_a_table_can_be_named(wrap):
    rows = [{"payer": "b", "payee": "a", "bank": "x", "sum": 3}]
    graph = read(wrap(rows), source="payer", target="payee", weight="sum", directed=True)
    assert edges(graph) == [("b", "a", 3)]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ([PATH[0], {"source": "c"}], "row 2: .* no target"),
        ('{"source":1,"target":2}\n{"source":1,"target":}\n', "line 2: this is not valid JSON"),
        ([["a", "b"], ["c"]], "lists of one length"),
        ({"a": ["b"], "b": []}, "no list 'links'"),
        ({"graph": {"nodes": {}, "hyperedges": []}}, "hyperedges"),
        ([*CX, {"nodeAttributes": [{"po": 9, "n": "x", "v": "y"}]}], "malformed"),
        ({"elements": 3}, "malformed"),
    ],
)
def test_faults_are_named(document, message):
    with pytest.raises(InputError, match=message):
        read(document)


def test_an_id_of_any_length_keeps_its_digits():
    file = io.StringIO(json.dumps([{"source": 2**130, "target": 1}]))
    assert list(read_graph(file).nodes) == [1, 2**130]
