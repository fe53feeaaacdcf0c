"""Tables of edges as pandas, R, spreadsheets and databases leave them: the right graph, or a refusal."""

import io

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from coterie import InputError, algorithms, as_graph, read_graph
from tests.readwrite.graphs import read

PAIRS = [(1, 2), (2, 3), (1, 3), (3, 4), (4, 5), (5, 6), (4, 6)]
NAMES = dict(enumerate(["ann", "bob", "cy", "dee", "eve", "fay"], 1))
NAMED = [(NAMES[a], NAMES[b]) for a, b in PAIRS]


def rows(form, pairs=PAIRS):
    return "".join(form.format(a=a, b=b, n=n, m=n + 1) + "\n" for n, (a, b) in enumerate(pairs))


def edges(graph):
    return {frozenset(row[:2]) for row in graph.to_frame().rows()}


def same(pairs):
    return set(map(frozenset, pairs))


def workbook(*cells):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for position, row in enumerate(cells):
            sheet.write_row(position, 0, row)
    return io.BytesIO(file.getvalue())


@pytest.mark.parametrize("pairs", [PAIRS, NAMED], ids=["integers", "names"])
@pytest.mark.parametrize(
    ("header", "form"),
    [
        (",payer,payee", "{n},{a},{b}"),
        (",0,1", "{n},{a},{b}"),
        (",Unnamed: 0,payer,payee", "{n},{n},{a},{b}"),
        ('"","X","payer","payee"', '"{m}",{m},{a},{b}'),
        ("index,payer,payee", "{n},{a},{b}"),
        ("#,payer,payee", "{m},{a},{b}"),
        ("#\tSource\tTarget", "{m}\t{a}\t{b}"),
        ('"V1" "V2"', '"{m}0" {a} {b}'),
        ("V1 V2", "{m} {a} {b}"),
        ("ï..Source,Target", "{a},{b}"),
        ("X.node1,node2", "{a},{b}"),
        ("column_0,column_1", "{a},{b}"),
        ("Time\tid1\tid2\tc1\tc2", "{n}0\t{a}\t{b}\t3A\t3B"),
        ("Mails from Ann to Bob\nfrom to", "{a} {b}"),
        ("Author,Ann\nYear,2024\nfrom,to", "{a},{b}"),
        ('"sep=;"\nfrom;to', "{a};{b}"),
        ("from|to|tags", "{a}|{b}|x,y"),
        ("a,b", "{a},{b}"),
        ("Who knows whom at work", "{a} {b}"),
        ("", "{a},{b},x;y"),
        ("", "{a}|{b}|x,y"),
    ],
)
def test_a_layout_gives_the_right_graph(header, form, pairs):
    graph = read(f"{header}\n{rows(form, pairs)}")
    assert (edges(graph), graph.weighted) == (same(pairs), False)


@pytest.mark.parametrize(
    ("header", "form"),
    [
        (",0,1,2", "{n},{a},{b},2"),
        ("column_0,column_1,column_2", "{a},{b},2"),
        ("source,target,0", "{a},{b},2"),
        ("payer,payee,weight,2024", "{a},{b},2,7"),
    ],
)
def test_the_weights_of_columns_without_names(header, form):
    graph = read(f"{header}\n{rows(form)}")
    assert (edges(graph), graph.total_weight) == (same(PAIRS), 14)


def test_a_header_may_start_with_a_hash():
    text = "#Interaction ID\tGene A\tGene B\tSymbol A\tSymbol B\n" + rows("90{n}\t7{a}\t7{b}\tg{a}\tg{b}")
    assert read(text, source="Symbol A", target="symbol b").nodes == [f"g{node}" for node in NAMES]
    assert read(text, source="Gene A", target="Gene B", time="#Interaction ID").n_edges == 7


def test_a_header_is_told_by_the_names_that_the_caller_gives_or_by_the_codes_below_it():
    assert edges(read("payer,payee\n" + rows("{a},{b}", NAMED), source="payer", target="payee")) == same(
        NAMED
    )
    assert read("account,device\n" + rows("u{a},d{b}")).n_edges == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (rows("{n},{a},{b}"), "columns 1 and 2 .* source="),
        (rows("{m} {a} {b}", NAMED), "columns 1 and 2 .* source="),
        ("0,1,2\n" + rows("{a},{b},1.0"), "line 1: .* pandas .* header=True"),
        ("payer,payee\n" + rows("{a},{b}", NAMED), "line 1: .* header=True"),
        ("My friends\npayer payee\n" + rows("{a} {b}"), "line 2: .* looks like a header"),
        ("t,who,whom,ca,cb\n" + rows("{n}0,{a},{b},3A,3B"), "cannot tell which"),
        ("paper,keyword,journal\n" + rows("{a},k{b},j{a}"), "cannot tell which"),
        (
            "#ID\tGene A\tGene B\tSymbol A\tSymbol B\n" + rows("90{n}\t{a}\t{b}\tg{a}\tg{b}"),
            "cannot tell which",
        ),
        ("lat,lon\n" + rows("5{a}.2{n},1{b}.5"), "line 2: .* coordinate"),
        (rows("0.{a}{n}1 -1.{b}5"), "line 1: .* coordinate"),
        ("Id,Label\nann,Ann Lee\nbob,Bob Ray\n", "table of nodes"),
        ("Id,Label\n1,1\n2,2\n3,3\n", "table of nodes"),
        ("node,community\n1,10\n2,10\n3,11\n", "table of nodes"),
        (rows("({a}, 0) ({b}, 0) {{}}"), "line 1: the names seem to hold the separator"),
        (rows("node {a} node {b} {{}}"), "line 1: the names seem to hold the separator"),
        (rows("{a}, J,{b}, K", NAMED), "quote any names"),
        (rows("{a}, J|{b}, K", NAMED), "separator='\\|'"),
        ("New York bob {}\n" + rows("{a} {b} {{}}", NAMED), "line 1: the row has 4 fields"),
        ("from,to\n1,2,5\n2,3,1\n3,4,2\n", "line 2: the row has 3 fields"),
        ("from, to\n" + rows("{a} {b}"), "line 2: .* ',' as the separator"),
    ],
    ids=lambda value: value[:30],
)
def test_another_likely_layout_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_what_only_resembles_a_doubtful_layout_is_read():
    assert read("name,manager\nann,bob\ncy,bob\nbob,dee\n").n_edges == 3
    assert read("0,1,5\n1,2,3\n2,3,4\n3,4,1\n").total_weight == 13
    assert read(rows("sp|{a}|X,sp|{b}|X")).n_nodes == read(rows("{a}, J;{b}, J", NAMED)).n_nodes == 6
    assert read("0,1\n0,2\n1,2\n").notes == []
    assert "header=True" in read("0,1\n" + rows("{a},{b}")).notes[0]
    assert edges(read("0,1\n" + rows("{a},{b}"), header=True)) == same(PAIRS)


FRAME = pd.DataFrame(NAMED, columns=["source", "target"]).assign(year=2020, n=4, m=7)


@pytest.mark.parametrize(
    "frame",
    [
        FRAME.set_index(["source", "target", "year"]),
        FRAME.set_index("source"),
        FRAME.set_index("target", drop=False),
        FRAME.iloc[::-1],
        pd.DataFrame(NAMED, list("tuvwxyz"), ["payer", "payee"]),
        pd.DataFrame(NAMED, pd.date_range("2024", periods=7), ["payer", "payee"]),
        FRAME.set_axis(list("abcdefg")),
        pd.concat([FRAME, FRAME], keys=[1, 2]).rename(columns={"source": "payer", "target": "payee"}),
        FRAME[["source", "target"]].set_axis(["payer", "payee"], axis=1).set_index("payer"),
    ],
)
def test_the_ends_may_be_in_the_index_of_a_frame(frame, tmp_path):
    frame.to_parquet(tmp_path / "edges.parquet")
    assert edges(as_graph(frame)) == edges(as_graph(tmp_path / "edges.parquet")) == same(NAMED)


def test_a_series_holds_the_weights_of_the_pairs_in_its_index():
    counts = pd.concat([FRAME, FRAME]).groupby(["source", "target"]).size()
    matrix = nx.to_pandas_adjacency(as_graph(counts).to_networkx())
    for series in (counts, counts.rename("calls"), counts.rename_axis(["a", "z"]), matrix.stack()):
        graph = as_graph(series)
        assert (edges(graph), graph.total_weight) == (same(NAMED), 14)
    assert as_graph(counts, directed=True).directed
    assert edges(as_graph(pd.Series(NAMED))) == same(NAMED)


def test_coordinates_in_a_frame_are_no_edges():
    points = np.random.default_rng(0).normal(size=(50, 3))
    for frame in (
        pd.DataFrame(points[:, :2], columns=["UMAP1", "UMAP2"]),
        pd.DataFrame(points),
        pl.DataFrame(points),
    ):
        with pytest.raises(InputError, match="coordinate"):
            as_graph(frame)


@pytest.mark.parametrize(
    "form", ["{a},{b}.0", '{a},"{b},0"', "{a}.0,{b}.0", "{a}.000e+00,{b}.000e+00", "{a}\u200b,{b}"]
)
def test_ids_that_were_written_as_floats_are_integers(form):
    graph = read("source,target\n" + rows(form))
    assert (graph.nodes, edges(graph)) == (list(NAMES), same(PAIRS))
    assert "verbatim=True" in graph.notes[0]
    assert isinstance(read("source,target\n" + rows(form), verbatim=True).nodes[0], str)


def test_one_id_is_one_node_whatever_the_types_of_its_columns():
    assert read("from,to\n100000,7\n7,1e+05\n").nodes == [7, 100000]
    frame = pd.DataFrame(PAIRS, columns=["source", "target"])
    for kind in (float, str, "float32", "category"):
        nodes = as_graph(frame.astype({"target": kind})).nodes
        assert (nodes, type(nodes[5])) == (list(NAMES), int)
    assert as_graph(pl.DataFrame({"from": [1, 2], "to": ["2", "guest"]})).nodes == ["1", "2", "guest"]
    assert set(as_graph(pl.DataFrame({"from": [1, 2], "to": ["a", "3"]})).nodes) == {1, 2, "a", "3"}


@pytest.mark.parametrize(
    "slip", ["zoë lee\u200b", "zoë\xa0lee", "zoe\u0308 lee", "zoë  lee ", "\u200ezo\xadë lee"]
)
def test_names_that_look_the_same_are_one_node(slip):
    frame = pl.DataFrame({"from": ["zoë lee", slip], "to": ["a\xa0b", "c"]})
    for graph in (as_graph(frame), read(frame.write_csv())):
        assert graph.nodes == ["a\xa0b", "c", "zoë lee"]
    assert as_graph(frame, verbatim=True).n_nodes == 4


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (io.StringIO("from,to\n1,2\n1.23457E+17,2\n"), "line 3: .* lost digits"),
        (io.StringIO("from,to\n1,2\n2,1.5000000000000003e+18\n"), "line 3: .* lost digits"),
        (io.StringIO("from,to\nguest,2\n2.0,3\n"), "line 3: the source '2.0' is there as an integer too"),
        (pl.DataFrame({"from": [1, 2], "to": [2.0, 1.5e18]}), "Row 1: .* digits"),
        (pl.DataFrame({"from": [1, 2], "to": pl.Series([2, 2**25], dtype=pl.Float32)}), "Row 1: .* digits"),
        (pd.DataFrame({"from": [1, "1"], "to": ["a", "b"]}), "Row 1: the source '1' is there as a number"),
    ],
)
def test_ids_that_may_have_merged_or_split_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        as_graph(given)


@pytest.mark.parametrize(
    "mark", ["NA", "#N/A", "#REF!", "#DIV/0!", "NULL", "\\N", "nan", "None", "<NA>", "#NV"]
)
@pytest.mark.parametrize("pairs", [PAIRS, NAMED], ids=["integers", "names"])
def test_a_missing_end_is_refused_with_its_line(mark, pairs):
    for row in ((mark, pairs[0][0]), (pairs[0][0], mark)):
        cells = [("from", "to"), *pairs[:3], row, *pairs[3:]]
        for separator in ",\t ":
            with pytest.raises(InputError, match=r"line 5: .* stands for a missing value"):
                read(rows("{a}" + separator + "{b}", cells))
        with pytest.raises(InputError, match=r"line 5: .* stands for a missing value"):
            read_graph(workbook(*cells))
        frame = pl.DataFrame([list(map(str, each)) for each in cells[1:]], cells[0], orient="row")
        with pytest.raises(InputError, match=r"Row 3: .* stands for a missing value"):
            as_graph(frame)
        assert mark in as_graph(frame, verbatim=True).nodes


def test_a_blank_is_missing_and_so_is_a_sign_among_ids():
    for text in ("a,b\n\u200b,a\n", 'a,b\n"NA ",a\n', "1,2\n.,3\n", "1,2\n-,3\n"):
        with pytest.raises(InputError, match=r"line 3: .* stands for a missing value"):
            read("from,to\n" + text)
    assert read("from,to\nend,.\n1,-\n").n_nodes == 4


def test_no_row_is_dropped_as_a_comment_without_a_word():
    cells = [("source", "target"), ("a", "b"), ("% fat", "c"), ("# sold", "c")]
    assert read_graph(workbook(*cells)).n_edges == 3
    with pytest.raises(InputError, match="line 3: '% fat' could start a comment"):
        read(rows("{a},{b}", cells))
    with pytest.raises(InputError, match="line 1: '#N/A' stands for"):
        read("#N/A,1\n1,2\n")
    assert "from line 2" in read("1 2\n#2 3\n3 4\n").notes[0]
    assert "from line 2" in read("a b 1\n% the 5\n").notes[0]
    assert read("# My graph, undirected\n1,2\n# the end\n").notes == []


def test_the_result_says_when_two_columns_were_taken_as_one_set_of_nodes():
    table = pl.DataFrame(PAIRS, ["paper", "keyword"], orient="row")
    for graph in (table, as_graph(table, source="paper", target="keyword")):
        assert any(
            "one set of nodes" in note and "bipartite_leiden" in note
            for note in algorithms.leiden(graph).notes
        )
        assert not any("one set" in note for note in algorithms.bipartite_leiden(graph).notes)
    for names in (["from", "to"], ["author1", "author2"]):
        assert as_graph(pl.DataFrame(PAIRS, names, orient="row")).notes == []


@pytest.mark.parametrize(
    ("kinds", "arcs"),
    [
        (["Undirected", "undirected"], None),
        (["Mutual", "Mutual"], None),
        (["", ""], None),
        (["friend", "rival"], None),
        (["Directed", "DIRECTED"], {("a", "b"), ("c", "b")}),
        (["Directed", ""], {("a", "b"), ("c", "b")}),
        (["Directed", "Mutual"], {("a", "b"), ("c", "b"), ("b", "c")}),
        (["", "Undirected"], {("a", "b"), ("c", "b"), ("b", "c")}),
    ],
)
def test_the_type_of_gephi_gives_the_direction(kinds, arcs):
    graph = read("Source,Target,Type\na,b,{}\nc,b,{}\n".format(*kinds))
    assert (set(graph.to_frame().rows()) if graph.directed else None) == arcs


def test_an_unknown_type_beside_those_of_gephi_is_refused():
    with pytest.raises(InputError, match=r"line 3: the Type 'Directd' .* directed=True"):
        read("Source,Target,Type\na,b,Directed\nc,b,Directd\n")


def test_the_edge_table_of_cytoscape_names_its_edges():
    header = '"SUID","interaction","name","selected","shared name","weight"\n'
    text = header + rows('"7{n}","binds (weakly)","{a} (x) (binds (weakly)) {b} (x)","false","","2"', NAMED)
    graph = read(text)
    assert (graph.nodes, graph.total_weight) == ([f"{name} (x)" for name in NAMES.values()], 14)
    with pytest.raises(InputError, match=r"line 9: .* Cytoscape"):
        read(text + '"80","pp","my edge","false","","2"\n')
