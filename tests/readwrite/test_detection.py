"""A file without a telling name is recognised, or refused, by its content."""

import io
import zipfile
from pkgutil import resolve_name

import igraph
import networkx as nx
import pytest

from coterie import InputError, as_graph, read_graph
from tests.readwrite.graphs import edges, read
from tests.support import shared_file


def test_real_files_need_no_name():
    for path in shared_file("formats").glob("*/*"):
        named, unnamed = read_graph(path), read_graph(io.BytesIO(path.read_bytes()))
        assert (unnamed.nodes, unnamed.checksum) == (named.nodes, named.checksum), path


def zipped(*names):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "<a/>")
    return data.getvalue()


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b'// Made by hand.\nstrict digraph "a b" {\n a -> b\n}\n', "DOT"),
        (b"graph{a--b}", "DOT"),
        (b"# ann\nbob 2\ncy 1\n# bob\ncy 3\n", "LGL"),
        (b"# ann\r\nbob 2\r\ncy 1\r\n", "LGL"),
        (b"1 Ann\n2 Bob\n#\n1 2 knows\n", "TGF"),
        (b"".join(b"%d a\n" % node for node in range(1, 9000)) + b"#\n1 2\n", "TGF"),
        (b"c A comment.\np edge 3 2\ne 1 2\ne 2 3\n", "DIMACS"),
        (b"*Node data\nID\n1\n2\n*Tie data\nfrom to\n1 2\n", "VNA"),
        ('<?xml version="1.0"?>\n<section name="xgml"/>'.encode("utf-16"), "XGML"),
        (zipped("Project_xml", "Workspace_1_xml"), "Gephi project"),
        (zipped("CytoscapeSession-1/a.xml", "CytoscapeSession-1/b.xml"), "Cytoscape session"),
        (b"%PDF-1.4\n", "picture"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_refused_by_name(content, name):
    with pytest.raises(InputError, match=f"{name}.*does not read"):
        read_graph(io.BytesIO(content))


@pytest.mark.parametrize(
    ("text", "n_edges"),
    [
        ("# edges\n1 2\n2 3\n", 2),
        ("# first\n# second\nann bob\nbob cy\n", 2),
        ("graph node {}\nnode edge {}\n", 2),
        ("# source,target\nann,bob\nbob,cy\n", 2),
        ("dl x\nx n\n", 2),
        ("1 2\n2 3\n3 4\n# The end.\n", 3),
        ("a pp 1\nb c 2\nc a 3\n", 3),
        ("0 1 2\n1 2 2\n2 0 1\n", 3),
    ],
)
def test_tables_that_only_resemble_a_format_are_read(text, n_edges):
    assert read(text, header=False).n_edges == read(text).n_edges == n_edges


def test_a_table_that_looks_like_lgl_is_read_on_request():
    text = "# 2019\n1 2\n# 2020\n2 3\n"
    with pytest.raises(InputError, match="format='csv'"):
        read(text)
    assert read(text, format="csv").n_edges == 2


@pytest.mark.parametrize(
    ("write", "loader"),
    [
        (
            lambda graph, path: igraph.Graph.from_networkx(graph).write_lgl(path, None, None),
            "igraph.Graph.Read_Lgl",
        ),
        (
            lambda graph, path: igraph.Graph.from_networkx(graph).write_leda(path, None, None),
            "networkx.read_leda",
        ),
        (nx.write_multiline_adjlist, "networkx.read_multiline_adjlist"),
        (nx.write_graph6, "networkx.read_graph6"),
        (nx.write_sparse6, "networkx.read_sparse6"),
    ],
)
def test_the_loader_that_a_refusal_names_reads_the_file(write, loader, tmp_path):
    write(nx.petersen_graph(), path := str(tmp_path / "graph"))
    with pytest.raises(InputError, match=loader):
        read_graph(path)
    assert as_graph(resolve_name(loader)(path)).n_edges == 15


@pytest.mark.parametrize("text", ["1 2 3\n2 3\n3 4\n4\n", "1;2;3\n2;1;3\n3;1;2;4\n4;3\n"])
def test_an_adjacency_list_without_a_name_is_pointed_out(text):
    with pytest.raises(InputError, match="format='adjlist'"):
        read(text)
    assert edges(read(text, format="adjlist")) == [(1, 2), (1, 3), (2, 3), (3, 4)]


def test_the_same_number_of_neighbours_for_each_node_is_not_taken_for_weights():
    text = "0 1 2\n1 0 2\n2 0 1\n3 4 5\n4 3 5\n5 3 4\n"
    with pytest.raises(InputError, match=r"format='adjlist'.*format='edgelist'"):
        read(text)
    assert (read(text, format="adjlist").n_edges, read(text, format="edgelist").weighted) == (6, True)


def test_an_adjacency_list_follows_the_rules_of_tables_for_its_labels():
    assert edges(read("1,2.0,3.0\n2,3.0,\n", format="adjlist")) == [(1, 2), (1, 3), (2, 3)]
    with pytest.raises(InputError, match="line 2: the node 'NA' stands for a missing value"):
        read("a b c\nb c NA\n", format="adjlist")
    with pytest.raises(InputError, match=r"line 1: .* no-break space"):
        read("a\xa0b c\nb c\n", format="adjlist")


def test_sif_is_told_by_its_usual_interactions():
    assert edges(read("GAL4\tinteracts with\tGAL 1\nGAL4\tpd\tGAL7\n")) == [
        ("GAL 1", "GAL4"),
        ("GAL4", "GAL7"),
    ]
