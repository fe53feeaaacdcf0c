import bz2
import csv
import gzip
import io
import lzma
import zipfile

import networkx as nx
import pytest

import coterie
from coterie import InputError, read_graph
from coterie.readwrite import size_limit
from coterie.readwrite.source import MAX_BYTES, check_streamed, reading_limits
from tests.support import shared_file

EDGES = {("ann", "bob"): 1.5, ("bob", "cy"): 2.0, ("ann", "cy"): 1250.0, ("cy", "dee"): 0.25}
ROWS = "ann,bob,1.5\nbob,cy,2\nann,cy,1250\ncy,dee,0.25\n"
CLEAN = "source,target,weight\n" + ROWS


def read(text, **options):
    return read_graph(io.BytesIO(text if isinstance(text, bytes) else text.encode()), **options)


def edges_of(graph):
    return {row[:2]: row[2] if graph.weighted else None for row in graph.to_frame().rows()}


def zipped(**members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, text in members.items():
            writer.writestr(name, text)
    return archive.getvalue()


SAME_EDGES = {
    "clean": CLEAN,
    "no header": ROWS,
    "no last line end": CLEAN.rstrip(),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "bare cr": CLEAN.replace("\n", "\r"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "excel unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "tabs": ROWS.replace(",", "\t"),
    "pipes": ROWS.replace(",", "|"),
    "aligned": ROWS.replace(",", "  \t ").replace("\n", "  \n  "),
    "tabs on some lines": ROWS.replace(",", "\t", 6).replace(",", " "),
    "padded": CLEAN.replace(",", " , "),
    "comma and tab": ROWS.replace(",", ",\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas, no header": ROWS.replace(",", ";").replace(".", ","),
    "decimal commas, spaces": ROWS.replace(",", " ").replace(".", ","),
    "european thousands": CLEAN.replace(",", ";").replace(".", ",").replace("1250", "1.250,00"),
    "thousands": CLEAN.replace("1250", '"1,250"'),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.split()),
    "title": 'Who knows whom\n"Exported, in 2024",,\n\n' + CLEAN,
    "title, unknown names": "Who knows whom\n\nperson,friend,weight\n" + ROWS,
    "title, no header": "Who knows whom\n" + ROWS,
    "title, spaces": "Who knows whom at work\n" + ROWS.replace(",", " "),
    "excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "excel's hint, no header": "sep=;\n" + ROWS.replace(",", ";"),
    "comments": '# an "odd, one\n%%\n' + CLEAN.replace("\nbob", "\n  # more\n#later\nbob"),
    "remarks": ROWS.replace(",", " ").replace("2\n", "2 # twice\n"),
    "commented header": "# source target weight\n" + ROWS.replace(",", "\t"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n \n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.split()),
    "empty columns, no header": "".join(f",{line},,\n" for line in ROWS.split()),
    "row numbers": ",from,to,Weight\n" + "".join(f"{n},{row}\n" for n, row in enumerate(ROWS.split())),
    "row names of R": "a b weight\n"
    + "".join(f"{n} {row}\n" for n, row in enumerate(ROWS.split(), 1)).replace(",", " "),
    "other order": "WEIGHT,Target Node,source_node\n"
    + "".join(",".join(row.split(",")[::-1]) + "\n" for row in ROWS.split()),
    "header again": CLEAN.replace("cy,dee", "source,target,weight\ncy,dee"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(edges=CLEAN),
}


@pytest.mark.parametrize("variant", SAME_EDGES)
def test_a_variant_gives_the_clean_result(variant):
    graph = read(SAME_EDGES[variant])
    assert edges_of(graph) == EDGES
    assert graph.nodes == ["ann", "bob", "cy", "dee"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no edges"),
        ("ann\nbob\n", "line 1: the row has 1 field"),
        ("ann\n" + ROWS, "line 1: the row has 1 field where 3"),
        (CLEAN + "\n# end\ndee,ann", "line 8: the row has 2 fields where 3"),
        (CLEAN + "Smith, J,ann,1\n", "line 6: the row has 4 fields"),
        ("1 2\n2 3\n4\n3 1\n", "line 3: the row has 1 field"),
        (CLEAN + '"dee\nand\nmore,ann,1\n', "line 6: a quote opens"),
        (CLEAN + '"two\nlines",ann,1\n"a"b,c,1\n', "line 8: text follows"),
        (CLEAN + "dee,,1\n", "line 6: the edge has no target"),
        (CLEAN + "dee,ann,heavy\n", "line 6: the weight 'heavy'"),
        (CLEAN + "dee,ann,NaN\n", "line 6: the weight 'NaN'"),
        ("ann,bob,oops\nbob,cy,1\ncy,ann,2\n", "line 1: the weight 'oops'"),
        ('source,target,weight\na,b,"1,250"\nb,c,3\n', "line 2: .* could be 1250 or 1.25"),
        ("source;target;weight\na;b;1.250\nb;c;3\n", "line 2: .* could be 1.25 or 1250"),
        (CLEAN + "#python,ann,1\n", "line 6: '#python' could start a comment"),
        ((CLEAN + "zoë,ann,1\n").encode("cp1252"), "line 6: this is not UTF-8"),
        (CLEAN.encode("utf-16-le"), "line 1: this is not text"),
        ("a,b,1700000000\nb,c,1600000000\n", "time=2 or weight=2"),
        ("".join(f"{n} {n + 1} {n // 3}\n" for n in range(3000)), "time=2 or weight=2"),
        ("ann likes bob\nbob hates cy\ncy likes ann\n", "columns 0 and 2"),
        ("Li,A Wu,B\nWu,B Ng,C\nNg,C Li,A\n", "separator='space'"),
        ("ann bob\t0.5\nbob cy\t2\n", "line 1: the target '0.5' looks like a weight"),
        ("target,weight\nann,1\n", "cannot tell which of the columns"),
        (",A,B,C\na,0,1,0\nb,1,0,1\nc,0,1,0\n", "share some labels but not 'A'"),
        ("5 10\n" + "".join(f"{a} {b}\n" for a in range(5) for b in range(a)), "line 1: .* count the nodes"),
        ("one,two,three\n1,2,3\n4,5,6\n", "'one', 'two', 'three' .* source= and target="),
        ("source,target,score,count\na,b,1,2\n", "'score', 'count' could hold the weights"),
        (gzip.compress(CLEAN.encode())[:-9], "cannot be decompressed"),
        (zipped(edges=CLEAN, nodes=CLEAN), "holds 2 files"),
        ("a," * 60_000, "line 1: the row has more than 50,000 fields"),
    ],
    ids=lambda value: repr(value[-25:]),
)
def test_what_is_malformed_or_ambiguous_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        ("10 9\n9 -1\n", [-1, 9, 10]),
        ("007,7\n7,8\n", ["007", "7", "8"]),
        ("1.10,1.1\n1.1,1e3\n", ["1.1", "1.10", "1e3"]),
        ("1,2\n2,x\n", ["1", "2", "x"]),
        (f"1,{2**62}\n1,{2**70}\n", [1, 2**62, 2**70]),
        ('"Li, A","say ""hi"""\n" x ",5" nail\n', [" x ", '5" nail', "Li, A", 'say "hi"']),
        ('"Li, A" "Wu, B"\n', ["Li, A", "Wu, B"]),
        ("New York,San Jose\nSan Jose,El Paso\n", ["El Paso", "New York", "San Jose"]),
        ("#py,#data\n# a comment\n#data,#ai\n", ["#ai", "#data", "#py"]),
        ("node1,node2\nnode3,node4\n", ["node1", "node2", "node3", "node4"]),
        ("u v\nw x\n", ["u", "v", "w", "x"]),
        ("u,v\n1,2\n", [1, 2]),
        ("person1,person2\nann,bob\n", ["ann", "bob"]),
        ("V1,V2\nann,bob\n", ["ann", "bob"]),
        ("0,1\nann,bob\n", ["ann", "bob"]),
        ("actor,movie\nann,Up\n", ["Up", "ann"]),
        (",0,1\n0,a,b\n1,b,c\n2,c,a\n", ["a", "b", "c"]),
        ("x^,y\n", ["x^", "y"]),
        ("source,target\n", []),
    ],
)
def test_labels_keep_their_spelling(text, nodes):
    assert read(text).nodes == nodes


def test_options_settle_what_the_file_leaves_open():
    assert read("zoë,ann\n".encode("cp1252"), encoding="windows-1252").nodes == ["ann", "zoë"]
    assert read("a,b\n#c,a\n", comments=False).nodes == ["#c", "a", "b"]
    assert read("a,b\n#c,a\n", comments=True).nodes == ["a", "b"]
    assert read("cat,dog\na,b\n", header=True).nodes == ["a", "b"]
    assert read("from,to\na,b\n", header=False).n_edges == 2
    assert edges_of(read("a;b;1.250\nb;c;3\n", decimal=",")) == {("a", "b"): 1250, ("b", "c"): 3}
    assert edges_of(read("a likes b\n", source=0, target=2)) == {("a", "b"): None}
    assert edges_of(read("a,b\na,b\n", duplicates="sum")) == {("a", "b"): 2}
    assert edges_of(read("b,a\n", directed=True)) == {("b", "a"): None}
    assert not read(CLEAN, weight=None).weighted


def test_a_guess_is_noted():
    assert "third column is the weight" in read(ROWS).notes[0]
    assert "('cat', 'dog') was read as data" in read("cat,dog\na,b\nb,c\n").notes[0]
    assert "'emails'" in read("from,to,emails\na,b,3\n").notes[0]
    assert "'Ann' and 'ann'" in read(CLEAN + "Ann,bob,1\n").notes[0]
    assert "because 'Other'" in read("".join(f"{n},{n + 1}\n" for n in range(20)) + "Other,20\n").notes[-1]
    assert "1 edge without one" in read(CLEAN + "dee,ann,NA\n").notes[0]


def test_time_and_layer_are_kept_under_those_names():
    graph = read("a,b,1700000000,work\na,b,1700000020,home\n", time=2, layer=3)
    assert not graph.weighted
    assert graph.records.columns["time"].tolist() == [1700000000, 1700000020]
    assert graph.records.columns["layer"].tolist() == ["work", "home"]


@pytest.mark.parametrize(
    "text",
    [
        "source,target,time,year\n0,1,3,2020\n",
        "graph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 time 3 year 2020 ] ]",
    ],
    ids=["table", "gml"],
)
def test_a_column_that_is_called_time_is_not_lost_to_the_one_that_is_kept_as_time(text):
    columns = read(text, time="year").records.columns
    assert (columns["time"].tolist(), columns["time (2)"].tolist()) == ([2020], [3])
    assert read(text, weight="time", time="time").total_weight == 3
    with pytest.raises(InputError, match="'time' holds the weights"):
        read(text, weight="time", time="year")


def test_codes_in_other_columns_keep_their_digits():
    graph = read("from,to,weight,zip,post\na,b,02,01067,1234567890123456789\nb,c,1,10115,7\n")
    assert {name: values.tolist() for name, values in graph.records.columns.items()} == {
        "weight": [2, 1],
        "zip": ["01067", "10115"],
        "post": ["1234567890123456789", "7"],
    }


def test_a_file_can_state_its_direction():
    assert read("# Directed graph: x\n1 2\n").directed
    assert not read("# Directed graph: x\n1 2\n", directed=False).directed
    mixed = read("Source,Target,Type\na,b,Directed\nb,c,Undirected\n")
    assert set(edges_of(mixed)) == {("a", "b"), ("b", "c"), ("c", "b")}


@pytest.mark.parametrize("graph", [nx.les_miserables_graph(), nx.path_graph(4)])
def test_the_edge_lists_of_networkx_keep_their_attributes(graph, tmp_path):
    nx.set_edge_attributes(graph, "a, b", "kind")
    nx.write_edgelist(graph, tmp_path / "edges")
    found = coterie.as_graph(tmp_path / "edges")
    assert found.total_weight == graph.size("weight")
    assert set(found.records.columns["kind"]) == {"a, b"}


@pytest.mark.parametrize("value", [2020.0, "call", [1, 2], (1, 2)], ids=str)
def test_the_weight_in_an_edge_list_of_networkx_goes_by_its_key(value):
    graph = read(f"0 1 {{'first': {value!r}, 'weight': 4}}\n1 2 {{'first': {value!r}, 'weight': 5}}\n")
    assert (edges_of(graph), graph.notes) == ({(0, 1): 4, (1, 2): 5}, [])
    assert str(graph.records.columns["first"][0]) == str(value)
    assert not read(f"0 1 {{'first': {value!r}}}\n1 2 {{}}\n").weighted
    assert edges_of(read(f"0 1 {{'first': {value!r}}}\n", source=1, directed=True)) == {(1, 0): None}


def test_rows_beyond_the_first_block_count():
    rows = "1,2,\n" * 600_000
    assert read(rows + "2,x,5\n").nodes == ["1", "2", "x"]
    with pytest.raises(InputError, match="line 600001: the row has 1 field"):
        read(rows + "2\n")


@pytest.mark.parametrize(
    ("text", "directed", "edges"),
    [
        (",a,b,c\na,0,2,\nb,2,0,1\nc,,1,0\n", False, {("a", "b"): 2, ("b", "c"): 1}),
        ("id;2;1\n1;0,5;0\n2;0;2\n", True, {(1, 2): 0.5, (2, 1): 2}),
        (",1,2,3\n1,0,1,0\n2,1,0,0\n3,0,0,0\n", False, {(1, 2): None}),
        ("0 1 0\n1 0 1\n0 1 0\n", False, {(0, 1): None, (1, 2): None}),
        ("a,b,c\n0,1,0\n0,0,1\n1,0,0\n", True, dict.fromkeys([("a", "b"), ("b", "c"), ("c", "a")])),
        (",x,y,z\na,1,0,0\nb,0,0,1\n", False, {("a", "x"): None, ("b", "z"): None}),
        ("0 1 2\n1 2 3\n2 0 4\n", False, {(0, 1): 2, (1, 2): 3, (0, 2): 4}),
    ],
)
def test_a_matrix_is_told_from_a_list_of_edges(text, directed, edges):
    graph = read(text)
    assert (graph.directed, edges_of(graph)) == (directed, edges)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",a,b,c\na,0,1,0\nb,1,0,1\n", "line 3: .* not 'c'"),
        (",a,b\na,0,x\nb,1,0\n", "line 2: the weight 'x'"),
    ],
)
def test_a_broken_matrix_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_the_size_limit_counts_decompressed_bytes():
    with size_limit(1000), pytest.raises(InputError, match=r"limit of 1,000 bytes.* a smaller one"):
        read(gzip.compress(ROWS.encode() * 100))


def test_a_table_in_pieces_has_the_callers_limit_or_none_on_another_thread():
    with size_limit(MAX_BYTES):
        limited = reading_limits()
    with limited(), pytest.raises(InputError, match="more than its limit"):
        check_streamed(2 * MAX_BYTES, 2 * MAX_BYTES, "edges.csv")
    with reading_limits()():
        check_streamed(2 * MAX_BYTES, 2 * MAX_BYTES, "edges.csv")


def test_a_stream_of_text_is_decoded_once():
    def opened(encoding):
        return io.TextIOWrapper(io.BytesIO("zoë,ann\n".encode("cp1252")), encoding)

    assert read_graph(opened("cp1252"), encoding="windows-1252").nodes == ["ann", "zoë"]
    with pytest.raises(InputError, match="not UTF-8 text"):
        read_graph(opened("utf-8"))


def test_a_short_title_above_rows_of_numbers():
    assert edges_of(read("My report\t\t\n0\t1\t2.5\n1\t2\t1\n")) == edges_of(read("0 1 2.5\n1 2 1\n"))


def test_real_files_give_their_counts():
    with shared_file("formats/index.tsv").open() as index:
        rows = list(csv.DictReader(index, delimiter="\t", quoting=csv.QUOTE_NONE))
    delimited = [row for row in rows if row["format"] in ("csv", "ncol", "snap", "string", "matrix-csv")]
    assert delimited
    for row in delimited:
        graph = read_graph(shared_file(f"formats/{row['file']}"))
        stated = (int(row["nodes"]), int(row["edges"]), row["directed"] == "yes", row["weighted"] == "yes")
        assert (graph.n_nodes, graph.n_edges, graph.directed, graph.weighted) == stated, row["file"]


@pytest.mark.parametrize("given", [None, b"a,b", nx.path_graph(2)])
def test_what_is_no_file_is_refused(given):
    with pytest.raises(InputError, match="is not a file"):
        read_graph(given)
