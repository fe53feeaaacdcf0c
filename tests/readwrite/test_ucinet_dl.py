"""UCINET's DL files in each layout."""

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coterie import InputError, read_graph
from tests.readwrite.graphs import edges, read
from tests.support import small_graphs


def matrix_text(matrix, layout, has_diagonal, labels):
    """Write the cells that a layout keeps, with the labels above and beside them if there are any."""
    is_kept = {"fullmatrix": lambda *_: True, "upperhalf": int.__le__, "lowerhalf": int.__ge__}[layout]
    lines = [labels or []]
    for row, values in enumerate(matrix):
        cells = [value for at, value in enumerate(values) if is_kept(row, at) and (has_diagonal or row != at)]
        lines.append([labels[row], *cells] if labels else cells)
    return "".join(" ".join(map(str, line)) + "\n" for line in lines)


@given(
    small_graphs(weighted=True, loops=True),
    st.sampled_from(["fullmatrix", "upperhalf", "lowerhalf"]),
    st.booleans(),
    st.booleans(),
)
def test_every_layout_of_a_matrix(graph, layout, has_diagonal, is_embedded):
    matrix = nx.to_numpy_array(graph) * (1 if has_diagonal else 1 - np.eye(len(graph)))
    labels = [f"v{node}" for node in graph]
    found = read(
        f"DL N={len(graph)} FORMAT={layout} DIAGONAL {'PRESENT' if has_diagonal else 'ABSENT'}\n"
        + ("LABELS EMBEDDED" if is_embedded else "LABELS:\n" + ",".join(labels))
        + f"\nDATA:\n{matrix_text(matrix, layout, has_diagonal, is_embedded and labels)}"
    )
    assert (found.nodes, found.directed) == (labels, False)
    np.testing.assert_array_equal(found.to_scipy().toarray(), matrix)


@pytest.mark.parametrize(
    "text",
    [
        "DL n=4\nformat = fullmatrix\nlabels:\na,b,c,d\ndata:\n0 1 1 0\n0 0 1 0\n1 0 0 0\n0 0 0 0\n",
        "DL n=4\nformat = edgelist1\nlabels:\na,b,c,d\ndata:\n1 2\n1 3\n2 3\n3 1\n",
        "DL n=3\nformat = edgelist1\nlabels embedded:\ndata:\nb a\nb c\nc a\n",
        "DL n=4\nformat = nodelist1\nlabels:\na,b,c,d\ndata:\n1 2 3\n2 3\n",
    ],
)
def test_igraph_reads_the_same_arcs(text, tmp_path):
    (tmp_path / "g.dl").write_text(text)
    expected, found = igraph.Graph.Read_DL(str(tmp_path / "g.dl")), read_graph(tmp_path / "g.dl")
    assert (found.nodes, found.directed) == (expected.vs["name"], True)
    assert edges(found) == sorted(tuple(expected.vs[list(edge.tuple)]["name"]) for edge in expected.es)


@pytest.mark.parametrize(
    ("text", "nodes", "expected"),
    [
        ('dl n=2 labels:"Lee, Ann" n data: 0 2 2 0', ["Lee, Ann", "n"], [("Lee, Ann", "n", 2)]),
        (
            'dl n=3 format=el1 labels: a b c labels embedded data:\n"c",a,2\na c 2',
            list("abc"),
            [("a", "c", 2)],
        ),
        ("dl nr=1, nc=2 row labels: a col labels: x y data: 0 3", list("axy"), [("a", "y", 3)]),
        ("dl nr=1 nc=2 row labels: a data: 0 3", ["a", "C1", "C2"], [("a", "C2", 3)]),
        ("dl nr=2 nc=2 data: 1 0 0 0", ["R1", "R2", "C1", "C2"], [("R1", "C1")]),
        ("dl nr=2 nc=2 row labels: a b column labels: b a data: 1 0 0 1", list("ab"), [("a", "b")]),
        (
            "dl nr=2 nc=1 format=edgelist2 labels embedded data:\na x\nb x",
            list("abx"),
            [("a", "x"), ("b", "x")],
        ),
        ("dl nr=1 nc=1 format=nodelist2 labels embedded data:\n7 7", ["R1", "C1"], [("R1", "C1")]),
        (
            "dl n=3 format=fullmatrix diagonal=absent data: 1 0 0 2 3 0",
            [1, 2, 3],
            [(1, 2, 1), (2, 3, 2), (3, 1, 3)],
        ),
    ],
)
def test_labels_and_sides(text, nodes, expected):
    graph = read(text)
    assert (graph.nodes, edges(graph)) == (nodes, expected)


def test_gephi_lists_an_undirected_edge_both_ways_and_no_isolated_node():
    graph = read("dl\nformat = edgelist1\nn = 3\nlabels embedded:\ndata:\na b 2.0\nb a 2.0\n")
    assert (edges(graph), graph.directed) == ([("a", "b", 2)], False)
    assert "1 more node" in graph.notes[0]


@pytest.mark.parametrize(
    "data", ["DATA:\n0 1 0 1 0 0 0 0 0\n0 0 0 0 0 1 0 1 0\n", "FORMAT=EDGELIST1 DATA:\n1 2\n!\n2 3\n"]
)
def test_one_of_several_matrices_is_read(data):
    text = f"DL\nN=3 NM=2\nLEVEL LABELS:\nWORK\nPLAY\n{data}"
    assert edges(read(text)) == [(1, 2)]
    assert "'PLAY'" in read(text).notes[0]
    assert edges(read(text, sheet="PLAY")) == [(2, 3)]
    with pytest.raises(InputError, match="did you mean 'PLAY'"):
        read(text, sheet="PLAI")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dl n=2\n0 1\n1 0\n", "no line 'DATA:'"),
        ("dl n=2\ndata:\n0 1\n1\n", "line 4: the data has 3 entries"),
        ("dl n=2\ndata:\n0 1\nx 0\n", "line 4: 'x' is not a finite number"),
        ("dl n=2 labels: Ann Lee, Bob data: 0 1 1 0", "quote any label"),
        ("dl n=2 labels: a data: 0 1 1 0", "fewer labels"),
        ("dl n=2 format=blockmatrix data:\n", "'blockmatrix' is not read"),
        ("dl n=2 format=edgelist1\ndata:\n1 3\n", "line 3: '3' is not a node's number"),
        ("dl n=2 format=edgelist1 labels embedded data:\na b\nb A\n", "3 nodes, such as 'A'"),
        ("dl n=2 format=edgelist1 data:\n1 2\n!\n2 1\n", "line 4: .* NM"),
        ("dl n=2 nm=2 format=edgelist1 data:\n1 2\n", "fewer matrices"),
        ("dl n=4000000000 data: 1", "declares"),
        ("dl n=4000000 data: 1", "calls for"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)
