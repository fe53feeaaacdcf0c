import csv
import datetime
import io
import os
import stat
from itertools import product

import networkx as nx
import numpy as np
import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coterie import EdgeClustering, FuzzyNodeClustering, InputError, NodeClustering, as_clustering
from coterie.readwrite import (
    clustering_from_attribute,
    read_clustering,
    read_community_csv,
    read_community_json,
    write_clustering,
    write_community_csv,
    write_table,
)
from coterie.readwrite.guard import guard, unguard
from coterie.readwrite.output import atomic_write
from tests.support import as_sets, shared_file, shared_rows

AWKWARD = [
    "Valjean, Jean",
    "=1+1",
    "'=1+1",
    "+SUM(A1)",
    "@alice",
    "-1",
    "007",
    '"q" & <b>',
    "#tag",
    "a\nb",
    " é ",
]
names = st.text("=+-@' \t\r\n,;\"#a1(é", min_size=1, max_size=4)


def read_text(text, *graph, **options):
    return read_clustering(io.StringIO(text), *graph, **options)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "csv.gz", "json", "parquet", "xlsx"])
@pytest.mark.parametrize(
    "nodes", [AWKWARD, [8, 9, -1, 2**62], ["8", "9", "10"]], ids=["names", "integers", "digits"]
)
def test_what_is_written_comes_back(suffix, nodes, tmp_path):
    found = NodeClustering([nodes[1:], nodes[:2]], nx.path_graph(nodes))
    found.community_ids = np.array([5, 2])
    path = tmp_path / f"groups.{suffix}"
    write_clustering(found, path)
    assert sorted(read_clustering(path, found.graph).to_frame().rows()) == sorted(found.to_frame().rows())
    if suffix != "xlsx":
        assert as_sets(read_clustering(path)) == as_sets(found)


@given(st.lists(st.lists(names, min_size=1, max_size=3, unique=True), min_size=1, max_size=3))
def test_any_names_come_back_from_both_kinds_of_csv(communities):
    found, lines, table = NodeClustering(communities, None), io.BytesIO(), io.BytesIO()
    write_community_csv(found, lines)
    write_clustering(found, table)
    assert read_community_csv(io.BytesIO(lines.getvalue()), ",").communities == found.communities
    for read in (read_clustering, read_community_csv):
        assert as_sets(read(io.BytesIO(table.getvalue()))) == as_sets(found)


@given(st.lists(names))
def test_the_guard_is_undone(texts):
    assert unguard(guard(pl.Series(texts, dtype=pl.String))[0]).to_list() == texts


def test_only_formulas_are_guarded():
    safe, risky = ["@alice", "-1", "+2.5", "a=b", "-"], ["=1+1", "+SUM(A1)", "@SUM(A1)", "-2+3", " =1", "\tx"]
    stream = io.StringIO()
    notes = write_clustering(NodeClustering([safe + risky], None), stream)
    written = {row[0] for row in csv.reader(io.StringIO(stream.getvalue()))}
    assert written == {"node", *safe, *(f"'{name}" for name in risky)}
    assert "6 in all" in notes[0]
    stream = io.StringIO()
    assert write_clustering(NodeClustering([["@alice", "-1"]], None), stream) == []
    assert stream.getvalue() == "node,community\n-1,0\n@alice,0\n"


def test_names_stay_text_in_a_workbook(tmp_path):
    found = NodeClustering([["=1+1", "007", "http://example.org", "{=A1}"]], None)
    write_clustering(found, tmp_path / "c.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "c.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(node, "s") for node in found.nodes]


def test_a_table_may_have_cells_of_any_type(tmp_path):
    table = pl.DataFrame(
        {
            "mixed": pl.Series([1, None], dtype=pl.Object),
            "lists": [[1, 2], None],
            "spans": [datetime.timedelta(hours=1), None],
            "name": ["a", "b"],
        }
    )
    expected = [("1", "1; 2", "1:00:00", "a"), (None, None, None, "b")]
    assert len(write_table(table, tmp_path / "t.csv")) == len(write_table(table, tmp_path / "t.xlsx")) == 2
    assert pl.read_csv(tmp_path / "t.csv", infer_schema=False).rows() == expected
    assert list(openpyxl.load_workbook(tmp_path / "t.xlsx").active.values)[1:] == expected
    write_table(table, tmp_path / "t.parquet")
    assert pl.read_parquet(tmp_path / "t.parquet")["lists"].to_list() == [[1, 2], None]
    with pytest.raises(InputError, match="not a Polars"):
        write_table({"name": ["a"]}, tmp_path / "t.csv")


def test_labels_that_text_would_merge_are_refused():
    for write in (write_clustering, write_community_csv):
        with pytest.raises(InputError, match="both be written as 1"):
            write(NodeClustering([[1], ["1"]], None), io.BytesIO())


def test_tuples_find_their_nodes(tmp_path):
    graph = nx.grid_2d_graph(2, 2)
    found = NodeClustering([[(0, 0), (0, 1)], [(1, 0), (1, 1)]], graph)
    write_clustering(found, tmp_path / "table.csv")
    write_community_csv(found, tmp_path / "lines.csv")
    assert read_clustering(tmp_path / "table.csv", graph).communities == found.communities
    assert read_community_csv(tmp_path / "lines.csv").communities == found.communities


def test_edges_and_shares_come_back_from_a_table(tmp_path):
    fuzzy = FuzzyNodeClustering([[1, 2], [2]], {2: {0: 0.25, 1: 0.75}}, None)
    for found in (fuzzy, EdgeClustering([[(1, 2), (2, 3)], [(3, 4)]], None)):
        write_clustering(found, tmp_path / "c.csv")
        back = read_clustering(tmp_path / "c.csv")
        assert (type(back), back.allocation_matrix) == (type(found), found.allocation_matrix)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
@pytest.mark.parametrize("graph", [None, nx.path_graph(6)])
def test_a_share_comes_back_as_a_membership_only_if_it_was_one(suffix, graph, tmp_path):
    shares = {0: {0: 0.75, 1: 0.25}, 1: {0: 0.5, 1: 0.25, 2: 0.25}, 2: {1: 1}, 5: {1: 0.125}}
    found = FuzzyNodeClustering([[0, 1, 2], [3, 4]], shares, graph)
    found.community_ids = np.array([7, 3])
    write_clustering(found, tmp_path / f"c.{suffix}")
    back = read_clustering(tmp_path / f"c.{suffix}", graph)
    assert (back.communities, back.community_ids.tolist()) == ([[0, 1, 2], [3, 4]], [7, 3])
    assert back.allocation_matrix == found.allocation_matrix
    assert as_clustering(found.to_frame()).communities == found.communities


def test_a_share_of_0_is_no_membership():
    found = read_text("node;community;share\n1;0;1\n1;1;0\n2;0;0,5\n2;1;0,5\n")
    assert (found.communities, found.allocation_matrix[1]) == ([[1, 2], [2]], {0: 1})


@pytest.mark.parametrize("title", ["Report", "My groups", "Club membership", "Who is, and where"])
@pytest.mark.parametrize("header", ["node community", "person floor", "person cluster", ""])
def test_a_title_never_becomes_nodes(title, header):
    for separator, nodes, communities in product(", \t", ["12345", "abcde"], ["00011", "00112"]):
        rows = [header.split(), *zip(nodes, communities, strict=True)]
        table = "".join(f"{separator.join(row)}\n" for row in rows)
        try:
            outcome = read_text(f"{title}\n{table}").communities
        except InputError as error:
            outcome = str(error)
        assert outcome == read_text(table).communities or ("title" in outcome and header != "node community")


def test_a_title_above_our_table_or_above_lines():
    assert read_community_csv(io.StringIO("Report,\nnode,community\n1,0\n2,0\n")).communities == [[1, 2]]
    for lines in ("1,2,3\n4,5\n", "a,b,c\nd,e\n"):
        with pytest.raises(InputError, match="line 1: 'My report' could be a title"):
            read_text(f"My report,,\n{lines}")
        assert ["My report"] in read_text(f"My report,,\n{lines}", format="lines").communities


@pytest.mark.parametrize(("suffix", "read"), [("graphml", nx.read_graphml), ("gexf", nx.read_gexf)])
def test_networkx_reads_the_graph_with_its_communities(suffix, read, tmp_path):
    graph = nx.path_graph(AWKWARD, nx.DiGraph)
    graph.add_edge("007", "007", weight=2.5, kind="<loop>")
    graph.add_node("alone", age=3, community="old", seen=True, height=float("nan"))
    write_clustering(NodeClustering([AWKWARD[2:], AWKWARD[:3]], graph), tmp_path / f"c.{suffix}")
    back = read(tmp_path / f"c.{suffix}")
    assert (list(back), set(back.edges)) == (list(graph), set(graph.edges))
    assert back.edges["007", "007"].items() >= {"weight": 2.5, "kind": "<loop>"}.items()
    assert [community for _, community in back.nodes(data="community")] == [1, 1, *[0] * 9, None]
    assert "height" not in back.nodes["alone"]
    assert back.nodes["'=1+1"]["communities"] == "0 1"
    assert back.nodes["alone"].items() >= {"age": 3, "previous_community": "old", "seen": True}.items()

    write_clustering(EdgeClustering([[(1, 0), (1, 2)], [(2, 3)]], nx.path_graph(4)), tmp_path / f"e.{suffix}")
    assert [community for *_, community in read(tmp_path / f"e.{suffix}").edges(data="community")] == [
        0,
        0,
        1,
    ]


def test_a_failed_write_keeps_the_old_file_and_a_good_one_its_mode_and_links(tmp_path):
    path, link = tmp_path / "c.csv", tmp_path / "link.csv"
    path.write_text("old")
    path.chmod(0o600)
    link.symlink_to(path)

    def interrupt():
        with atomic_write(path) as file:
            file.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupt()
    assert (path.read_text(), sorted(os.listdir(tmp_path))) == ("old", ["c.csv", "link.csv"])
    write_clustering([[1]], link)
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("node,community\n1,0\n", 0o600)


@pytest.mark.parametrize(
    ("name", "message"),
    [("c.xlxs", "did you mean 'xlsx'"), ("no/c.csv", "Cannot write"), ("c.gexf", "no graph")],
)
def test_a_bad_target_is_refused(name, message, tmp_path):
    with pytest.raises(InputError, match=message):
        write_clustering([[1]], tmp_path / name)
    assert not os.listdir(tmp_path)


def test_csv_of_cdlib():
    assert read_community_csv(io.StringIO("1,2,3\n8,9\n")).communities == [[1, 2, 3], [8, 9]]
    assert read_community_csv(io.StringIO("1|2\n"), "|", str).communities == [["1", "2"]]
    assert read_community_csv(io.StringIO("#a,b c\n")).communities == [["#a", "b c"]]
    assert read_community_csv(io.StringIO('"Weird Al" Y,b\n')).communities == [['"Weird Al" Y', "b"]]
    edges = read_community_csv(io.StringIO("(1, 2),(2, 3)\n(0, 1)\n"), graph=nx.path_graph(4))
    assert (type(edges), edges.communities) == (EdgeClustering, [[(1, 2), (2, 3)], [(0, 1)]])
    with pytest.raises(InputError, match="line 2: nodetype cannot read 'x'"):
        read_community_csv(io.StringIO("1,2\n3,x\n"), nodetype=int)


@pytest.mark.parametrize(
    "text",
    [
        "1 0\n2 0\n3 0\n4 1\n5 1\n",
        "# from somewhere\n1\t2\t3\n4\t5\n",
        "My groups\n\nId;Label;Modularity Class\r\n1;a;7\r\n2;b;7\r\n3;c;7\r\n4;d;2\r\n5;e;2\r\n6;f;\r\n",
        "person,floor\n1,a\n2,a\n3,a\n4,b\n5,b\n",
        "cluster,node\n0.0,1\n0.0,2\n0.0,3\n1.0,4\n1.0,5\n-1,6\n",
        "1,0,\n2,0,\n3,0,\n4,1,\n5,1,\n",
        "Floors\n\nperson,floor\n1,a\n2,a\n3,a\n4,b\n5,b\n",
        "node,group\n1,0\n2,0\n3,0\nnode,group\n4,1\n5,1\n",
        "1, 2, 3\n4, 5,\n",
        "sep=;\n1;2;3\n4;5\n",
        "1 0 \n2 0 \n3 ０ \n4 1 \n5 1 \n6 NA \n",
        "# v2.8, with options\n# node_id module flow\n1 1 .2\n2 1 .2\n3 1 .2\n4 2 .2\n5 2 .2\n",
    ],
)
def test_layouts_of_ground_truth(text):
    assert read_text(text).communities == [[1, 2, 3], [4, 5]]
    graph = nx.path_graph("654321")
    assert read_text(text, graph).labels.tolist() == [-1, 1, 1, 0, 0, 0]


def test_a_line_may_list_any_number_of_any_names():
    assert read_text(" ".join(map(str, range(60_000))) + " 7\n1 2\n").sizes.tolist() == [60_000, 2]
    assert read_text("a b {c d}\n##e # f\n").communities == [["a", "b", "{c", "d}"], ["##e", "#", "f"]]


@given(
    st.lists(st.sampled_from([*' \t,;"\n\n\r#*(){12', "-1", "é", "node", "community", "sep=;"])).map("".join),
    st.sampled_from([None, "table", "lines", "labels"]),
)
def test_any_text_is_read_or_refused(text, format):
    try:
        found = read_text(text, format=format)
    except InputError:
        return
    assert all(0 < len(members) == len(set(members)) for members in found.communities)


def test_a_name_that_looks_missing_is_a_name():
    assert read_text("node,group\n1,NA\n2,NA\n3,EU\n").community_names == ["NA", "EU"]


def test_overlaps_of_lfr_and_bare_labels():
    assert read_text("1\t1 \n2\t1 2 \n3\t2 \n4\t2 \n").communities == [[2, 3, 4], [1, 2]]
    assert read_text("0\n1\n1\n", nx.path_graph("abc"), format="labels").communities == [["b", "c"], ["a"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("1 2\n3 4\n", "cannot tell what a line holds"),
        ("0\n1\n1\n", "format='labels'"),
        ("node,community\n1,0\n2\n", "line 3"),
        ("1 0\n2 0\n3 1\n4 1\n5", "line 5"),
        ('node,community\n1,0\n"2,0\n3,1\n', "line 3"),
        ("node,community\n1,0\n,0\n", "line 3: the row has no node"),
        ("Ann Lee 7\nBob 1\nCy 1\n", "line 1: .* quote any name"),
        ("who,where\nann,x\nbob,x\n", "header=True"),
    ],
)
def test_what_is_ambiguous_or_cut_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_text(text)


def test_nodes_that_the_graph_lacks():
    with pytest.raises(InputError, match=r"lacks 1 node.*such as 4.*drop_unknown"):
        read_text("1 2 3\n4\n", nx.path_graph(4))
    kept = read_text("1 2 3\n4\n", nx.path_graph(4), drop_unknown=True)
    assert (kept.communities, kept.node_coverage, len(kept.notes)) == ([[1, 2, 3]], 0.75, 1)


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (read_clustering, "node,community\n1,0\n2,0\n"),
        (read_community_csv, "(1, 2),(2, 3)\n"),
        (read_community_json, '{"communities": [[[1, 2], [2, 3]]]}'),
    ],
)
def test_a_graph_that_can_be_read_only_once(read, text):
    for graph in (io.StringIO("1,2\n2,3\n"), iter([(1, 2), (2, 3)])):
        assert read(io.StringIO(text), graph=graph).graph.n_edges == 2


def test_an_attribute_as_ground_truth():
    graph = nx.karate_club_graph()
    truth = clustering_from_attribute(graph)
    assert as_sets(truth) == as_sets(as_clustering(dict(graph.nodes(data="club"))))
    assert truth.graph is graph
    with pytest.raises(InputError, match="name one of 'club'"):
        clustering_from_attribute(graph, "clubs")


def test_real_overlapping_truth():
    complexes = {}
    for protein, name in shared_rows("networks/yeast-collins/truth.tsv.gz"):
        complexes.setdefault(name, []).append(protein)
    truth = read_clustering(shared_file("networks/yeast-collins/truth.tsv.gz"))
    assert (truth.n_communities, as_sets(truth), truth.overlap) == (306, as_sets(complexes.values()), True)
