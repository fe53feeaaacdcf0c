"""The formats made for graphs: a sample of each, its corners, its faults and its limits."""

import csv
import io
import random
import re
import tracemalloc
from contextlib import suppress

import networkit
import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coterie import InputError, NodeClustering, as_graph, read_graph
from coterie.readwrite import read_clustering, write_clustering
from tests.readwrite.graphs import edges
from tests.support import as_sets, shared_file

# Each is a path of three nodes with the weights 2 and 0.5, where the format has weights, and a lone node.
SAMPLES = {
    "gml": """Creator "me" # A comment.
graph [ directed 1
  node [ id 7 label "a &amp; b" group 1 graphics [ x 1.5 ] ]
  node [ id 8 label "c" tag 1 tag 2 ]
  node [ id 9 label "d" ] node [ id 10 label "e" ]
  edge [ source 7 target 8 value 2 ]
  edge [ value 5E-1 target 9 source 8 ]
]
""",
    "graphml": """<?xml version="1.0"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="w" for="edge" attr.name="Weight" attr.type="double"><default>2</default></key>
<key id="g" for="node" attr.name="group" attr.type="int"/>
<graph edgedefault="directed">
<edge source="a &amp; b" target="c"/>
<node id="a &amp; b"><data key="g"> 1 </data></node>
<node id="c"><graph><node id="d"/><edge source="c" target="d"><data key="w">0.5</data></edge></graph></node>
<node id="e"/>
</graph></graphml>
""",
    "gexf": """<gexf xmlns="http://gexf.net/1.3"><graph defaultedgetype="directed">
<attributes class="node"><attribute id="0" title="group" type="integer"/></attributes>
<nodes><node id="0" label="a &amp; b"><attvalues><attvalue for="0" value="1"/></attvalues></node>
<node id="1" label="c"/><node id="2" label="d"/><node id="3" label="e"/></nodes>
<edges><edge source="0" target="1"><attvalues><attvalue for="weight" value="1" start="1"/>
<attvalue for="weight" value="3" start="2"/></attvalues></edge>
<edge source="1" target="2" weight="0.5"/></edges>
</graph></gexf>
""",
    "pajek": """*Network n
*Vertices 4
1 "a & b" 0.1 0.2 box group 1
2 c
3 "d"
4 "e"
% A comment.
*Arcs :1 "likes"
1 2 2 c Blue
*Arcs
2: 2\t3 .5
*Partition side
*Vertices 4
1
1
2
2
""",
    "json": """{"directed": true,
"nodes": [{"name": "a & b", "group": 1}, {"name": "c"}, {"name": "d"}, {"name": "e"}],
"links": [{"source": 0, "target": 1, "value": 2}, {"source": 1, "target": 2, "value": 0.5}]}
""",
    "mtx": "%%MatrixMarket matrix coordinate real symmetric\n% A comment.\n4 4 2\n2 1 2\n3 2 5e-1\n",
    "konect": "% asym posweighted\n% 2 4 4\n1 2 2 100\n2\t3  .5 200\n",
    "metis": "% A comment.\n4 2 011\n1 2 2\n1 1 2 3 0.5\n1 2 0.5\n1\n",
    "gdf": """nodedef> name VARCHAR,label VARCHAR,color VARCHAR,group INT
n1,"a & b",'1,2,3',1
n2,c,,
n3,'d',,
n4, e ,,
edgedef> node1,node2,directed BOOLEAN,Weight DOUBLE default 2
n1,n2,true
n2,n3,TRUE,0.5
""",
    "xgmml": """<graph label="g" directed="1" xmlns="http://www.cs.rpi.edu/XGMML">
<node id="72" label="x"><att name="name" value="a &amp; b"/>
<att name="group" value="1" type="integer"/></node>
<node id="73"><att name="name" value="c"/><graphics><att name="group" value="9"/></graphics></node>
<node id="74"><att name="name" value="d"/><att><graph><node xlink:href="#72"/></graph></att></node>
<node id="75"><att name="name" value="e"/></node>
<edge source="72" target="73" weight="2"/>
<edge source="73" target="74" cy:directed="1"><att name="weight" value="0.5" type="real"/></edge>
</graph>
""",
    "dl": "DL N=4\nFORMAT = EDGELIST1\nDATA:\n1 2 2\n2,3,.5\n",
    "adjlist": "a & b;c\nc;d\ne\n",
    "sif": "a & b\tpp\tc\nc\tpd\td\ne\n",
}
NAMED = ("gml", "graphml", "gexf", "pajek", "json", "gdf", "xgmml")
UNWEIGHTED = ("sif", "adjlist")


def read(text, format, **options):
    return read_graph(io.StringIO(text), format=format, **options)


def test_real_files_have_the_counts_of_their_index():
    with shared_file("formats/index.tsv").open() as index:
        rows = [row for row in csv.DictReader(index, delimiter="\t") if row["format"] in SAMPLES]
    assert len(rows) >= 32
    for row in rows:
        graph = read_graph(shared_file(f"formats/{row['file']}"))
        expected = (int(row["nodes"]), int(row["edges"]), row["directed"] == "yes", row["weighted"] == "yes")
        assert (graph.n_nodes, graph.n_edges, graph.directed, graph.weighted) == expected, row["file"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"], ids=repr)
@pytest.mark.parametrize("format", SAMPLES)
def test_samples(format, line_end):
    graph = read(SAMPLES[format].replace("\n", line_end), format)
    a, b, c, _ = nodes = ["a & b", "c", "d", "e"] if format in (*NAMED, *UNWEIGHTED) else [1, 2, 3, 4]
    assert graph.nodes == nodes
    assert edges(graph) == ([(a, b), (b, c)] if format in UNWEIGHTED else [(a, b, 2), (b, c, 0.5)])
    assert graph.directed == (format not in ("metis", "mtx", *UNWEIGHTED))
    if format in NAMED:
        assert graph.node_attributes["group"].tolist() == [1, None, None, None]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("format", [format for format in SAMPLES if format not in ("adjlist", "metis")])
def test_samples_are_told_by_their_content(format, encoding):
    unnamed = read_graph(io.BytesIO(SAMPLES[format].encode(encoding)))
    assert edges(unnamed) == edges(read(SAMPLES[format], format))


def test_other_attributes_are_kept():
    gml, pajek = read(SAMPLES["gml"], "gml"), read(SAMPLES["pajek"], "pajek")
    assert gml.to_networkx().nodes["c"] == {"id": 8, "label": "c", "tag": [1, 2]}
    assert pajek.node_attributes["side"].tolist() == [1, 1, 2, 2]
    assert pajek.records.columns["relation"].tolist() == ["likes", "2"]
    assert read(SAMPLES["konect"], "konect").records.columns["time"].tolist() == [100, 200]


@pytest.mark.parametrize("values", [[1, 2.5, 3.0], [2**53 + 1, 0.5], [10**30, -7, 1e-9], [0.5, 2.0]], ids=str)
def test_numbers_of_gml_keep_their_types(values):
    nodes = "".join(f"node [ id {node} label {value} ]" for node, value in enumerate(values))
    graph = read(f"graph [ {nodes} ]", "gml")
    assert repr(graph.node_attributes["label"].tolist()) == repr(values)
    assert list(map(str, graph.nodes)) == list(map(str, values))


def test_wide_spaces_separate_the_words_of_gml_and_stay_in_its_text():
    text = SAMPLES["gml"].replace(" ", "\xa0").replace("A\xa0comment", '"').replace('"c"', '"\ufeffc"')
    assert edges(read(text, "gml")) == [("a\xa0&\xa0b", "\ufeffc", 2), ("\ufeffc", "d", 0.5)]


def test_the_first_link_of_json_tells_how_ends_are_named():
    graph = read('{"edges":[{"from":1,"to":2},{"from":2,"to":3,"source":"survey"}]}', "json")
    assert (edges(graph), graph.records.columns["source"].tolist()) == ([(1, 2), (2, 3)], [None, "survey"])


def test_lists_flags_and_defaults_of_gexf():
    graph = read(
        """<gexf><graph><attributes class="node">
        <attribute id="a" title="tags" type="listinteger"><default>[7]</default></attribute>
        <attribute id="b" title="seen" type="boolean"/></attributes>
        <node id="x"><attvalue for="a" value="[1, 2]"/><attvalue for="b" value="TRUE"/></node>
        <node id="y"><attvalue for="a" value=""/></node><node id="z" start="2"/></graph></gexf>""",
        "gexf",
    )
    expected = {"x": {"tags": [1, 2], "seen": True}, "y": {"tags": []}, "z": {"tags": [7], "start": 2}}
    assert dict(graph.to_networkx().nodes(data=True)) == expected


def test_metis_that_networkit_writes(tmp_path):
    graph = nx.convert_node_labels_to_integers(nx.les_miserables_graph())
    graph.add_nodes_from([77, 78])
    networkit.graphio.METISGraphWriter().write(
        networkit.nxadapter.nx2nk(graph, "weight"), str(tmp_path / "g.graph")
    )
    assert (read_graph(tmp_path / "g.graph").to_scipy() != as_graph(graph).to_scipy()).nnz == 0


@pytest.mark.parametrize(
    ("format", "text", "nodes", "expected"),
    [
        ("pajek", "*vertices 3\n*arcs\n1 2\n*edges\n2 3\n", [1, 2, 3], [(1, 2), (2, 3), (3, 2)]),
        ("pajek", "*Vertices 3\n2 b\n*Edgeslist\n1 2 3\n", [1, 2, 3], [(1, 2), (1, 3)]),
        ("pajek", "*Vertices 2\n1 x\n2 x\n*Matrix\n0 3\n3 0\n", [1, 2], [(1, 2, 3)]),
        ("metis", "3 1\n2\n1", [1, 2, 3], [(1, 2)]),
        ("metis", "2 1 110 2\n5 6 7 2\n5 6 7 1\n", [1, 2], [(1, 2)]),
        ("konect", "% bip unweighted\n1 1 1 5\n9 1 1 6\n", ["L1", "L9", "R1"], [("L1", "R1"), ("L9", "R1")]),
        ("konect", "% sym positive\n1 2\n1 2\n2 3\n", [1, 2, 3], [(1, 2, 2), (2, 3, 1)]),
        ("konect", "% sym dynamic\n1 2 +1 1\n2 3 +1 2\n2 1 -1 3\n", [1, 2, 3], [(2, 3)]),
        (
            "mtx",
            "%%MatrixMarket matrix array real general\n1 2\n0\n4\n",
            ["R1", "C1", "C2"],
            [("R1", "C2", 4)],
        ),
        ("mtx", "%%MatrixMarket matrix array real skew-symmetric\n2 2\n4\n", [1, 2], [(1, 2, -4), (2, 1, 4)]),
        (
            "pajek",
            '# v2\n*Vertices\n#id name\n0 "a" 0.5\n7 "b" 0.5\n*Edges\n0 7 2\n',
            ["a", "b"],
            [("a", "b", 2)],
        ),
        ("mtx", "%%MatrixMarket matrix array unsigned-integer symmetric\n1 1\n4\n", [1], [(1, 1, 4)]),
        (
            "gexf",
            '<gexf><graph><node id="a"/><edge source="a" target="a" type="friend"/></graph></gexf>',
            ["a"],
            [("a", "a")],
        ),
        (
            "gdf",
            "nodedef>name,label\n#a,x\nb,y\nedgedef>node1,node2,directed\nb,#a,false\n",
            ["#a", "b"],
            [("#a", "b")],
        ),
        ("adjlist", "1: 2 3\n4:\n", [1, 2, 3, 4], [(1, 2), (1, 3)]),
        (
            "graphml",
            '<graphml><graph><node id="72"><data key="SUID">72</data>'
            '<data key="name">TP53</data></node></graph></graphml>',
            ["TP53"],
            [],
        ),
        ("sif", "1 pp 2 3\n4\n", [1, 2, 3, 4], [(1, 2), (1, 3)]),
        ("json", '{"nodes":[{"id":1},{"id":0}],"links":[{"source":1,"target":1}]}', [1, 0], [(1, 1)]),
        (
            "json",
            '{"nodes":[{"id":"b"},{"id":"a"}],"links":[{"source":0,"target":0}]}',
            ["b", "a"],
            [("b", "b")],
        ),
        (
            "json",
            '{"nodes":[{"id":[0,1]}],"edges":[{"source":[0,1],"target":[0,1]}]}',
            [(0, 1)],
            [((0, 1), (0, 1))],
        ),
        (
            "json",
            '{"elements":{"nodes":[{"data":{"id":"a"}}],"edges":[{"data":{"source":"a","target":"a"}}]}}',
            ["a"],
            [("a", "a")],
        ),
        (
            "json",
            '{"nodes":[{"id":5},{"id":6}],"links":[{"source":"5","target":6,"value":"2"}]}',
            [5, 6],
            [(5, 6, 2)],
        ),
        ("gml", 'graph [ node [ label "lone" ] node [ id 1 label "b" ] ]', ["lone", "b"], []),
        ("json", '{"edges":[{"from":"b","to":"a"}]}', ["a", "b"], [("a", "b")]),
        (
            "graphml",
            '<graphml><graph edgedefault="undirected"><node id="n0"><data key="d"><y:Shape><y:NodeLabel>x'
            '</y:NodeLabel></y:Shape></data></node><node id="n1"><data key="label">y</data></node>'
            '<edge source="n0" target="n1"/><edge source="n1" target="n1" directed="true"/></graph>'
            '<graph><node id="other"/></graph></graphml>',
            ["x", "y"],
            [("x", "y"), ("y", "x"), ("y", "y")],
        ),
    ],
)
def test_corners_of_the_specifications(format, text, nodes, expected):
    graph = read(text, format)
    assert (graph.nodes, edges(graph)) == (nodes, expected)


@pytest.mark.parametrize("suffix", ["graphml", "gexf"])
@pytest.mark.parametrize("nodes", [[5, 3, 8], ["n0", "n1", "n2"], ["a\n<", "=1", " b"]])
def test_our_own_graph_files_give_the_clustering_back(suffix, nodes, tmp_path):
    graph = nx.path_graph(nodes)
    nx.set_node_attributes(graph, dict(zip(nodes, "xyz", strict=True)), "label")
    found = NodeClustering([nodes[:2], nodes[1:]], graph)
    write_clustering(found, tmp_path / f"c.{suffix}")
    assert as_sets(read_clustering(tmp_path / f"c.{suffix}", graph)) == as_sets(found)


@pytest.mark.parametrize("format", NAMED)
def test_an_attribute_of_any_format_is_a_ground_truth(format, tmp_path):
    read(SAMPLES[format], format).save(saved := tmp_path / "graph.coterie")
    for file in (io.StringIO(SAMPLES[format]), saved):
        assert read_clustering(file, community="group").communities == [["a & b"]]


def test_ground_truth_in_graph_files(tmp_path):
    truth = read_clustering(io.StringIO(SAMPLES["pajek"]), community="side")
    assert (truth.communities, truth.graph.n_edges) == ([["a & b", "c"], ["d", "e"]], 2)
    (tmp_path / "side.clu").write_text("*Vertices 4\n1\n1\n2\n2\n")
    assert read_clustering(tmp_path / "side.clu", truth.graph).communities == truth.communities
    dolphins = read_clustering(shared_file("formats/gml/dolphins.gml"))
    assert (dolphins.method_name, dolphins.n_communities, dolphins.node_coverage) == ("groundTruth", 2, 1)


@pytest.mark.parametrize(
    ("format", "old", "new", "line"),
    [
        ("gml", "target 8", "target 80", 6),
        ("gml", "id 8", "id 7", 4),
        ("gml", "value 2", "value NaN", 6),
        ("gml", "value 2", 'value "n/a"', 6),
        ("gml", '"e"', '"e', 5),
        ("graphml", 'target="d"', "", 8),
        ("graphml", ">0.5<", ">0,5<", 8),
        ("graphml", '<node id="e"/>', "<hyperedge/>", 9),
        ("gexf", '"directed"', '"sideways"', 1),
        ("gdf", "n2,c,,", "n2,c", 3),
        ("gdf", "n2,n3", "n2,n9", 8),
        ("gdf", "TRUE", "maybe", 8),
        ("gdf", "0.5", "half", 8),
        ("gdf", "edgedef>", "", 8),
        ("xgmml", 'target="74"', 'target="7"', 8),
        ("pajek", "1 2 2", "1 5 2", 9),
        ("pajek", " .5", " 0,5", 11),
        ("pajek", '"d"', '"d', 5),
        ("pajek", "*Arcs\n", "*Arks\n", 10),
        ("mtx", "2 1 2", "0 1 2", 4),
        ("mtx", "5e-1", "0,5", 5),
        ("mtx", "4 4 2", "4 4 1", 5),
        ("konect", "2\t3", "2\t5", 4),
        ("metis", "1 2 0.5", "1 2 0.25", 4),
        ("metis", "4 2 011", "4 3 011", 2),
        ("sif", "pd\td", "pd", 2),
        ("json", "0.5}", "0.5", 3),
    ],
)
def test_a_fault_is_refused_with_its_line(format, old, new, line):
    with pytest.raises(InputError, match=f"line {line}:"):
        read(SAMPLES[format].replace(old, new), format)


@pytest.mark.parametrize(
    "format", [format for format in SAMPLES if format not in (*UNWEIGHTED, "pajek", "gdf", "dl")]
)
def test_a_file_that_lacks_its_last_lines_is_refused(format):
    lines = SAMPLES[format].splitlines(keepends=True)
    for n_lines in range(2, len(lines)):
        with pytest.raises(InputError, match=r"line \d+:"):
            read("".join(lines[:n_lines]), format)


LAUGHS = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(12))
SPARSE = "".join(f"node [ id {node} key{node} 1 ]" for node in range(6000))
BEYOND_LIMITS = {
    "entities": ("graphml", f'<!DOCTYPE g [<!ENTITY e0 "ha">{LAUGHS}]><graphml a="&e12;"/>', "DOCTYPE"),
    "outside entity": ("gexf", '<!DOCTYPE g [<!ENTITY e SYSTEM "other.xml">]><gexf>&e;</gexf>', "DOCTYPE"),
    "deep XML": ("graphml", "<graphml>" + "<a>" * 10**6, "200 deep"),
    "deep GML": ("gml", "graph [ " + "a [ " * 10**6, "200 deep"),
    "deep JSON": ("json", '{"nodes":' + "[" * 10**6, "200 levels"),
    "attributes": ("gml", f"graph [ {SPARSE} ]", "attributes on 6,000 nodes"),
    "keys": ("gml", "graph [ " + "".join(f"k{n} 1 " for n in range(70_000)) + "]", "60,000 names"),
    "names": ("gexf", "<gexf " + "".join(f'a{n}="" ' for n in range(20_000)) + "/>", "10,000 names"),
    "nested values": (
        "graphml",
        "<graphml><graph>" + "<node><data>" * 90 + "x" * 10**6 + "</data></node>" * 90 + "</graph></graphml>",
        "nested in one another",
    ),
    "pajek": ("pajek", "*Vertices 2000000000\n*Edges\n1 2\n", "declares"),
    "sections": ("pajek", "*Vertices 2\n" + "*Edges\n" * 10**5, "sections"),
    "metis": ("metis", "4000000000 0\n", "declares"),
    "node weights": ("metis", "1 0 10 4000000000\n1\n", "expected"),
    "konect": ("konect", "% bip unweighted\n% 1 2 3000000000\n1 1\n", "declares"),
    "mtx": ("mtx", "%%MatrixMarket matrix coordinate pattern general\n9000000000 1 1\n1 1\n", "declares"),
    "entries": ("mtx", "%%MatrixMarket matrix array real symmetric\n4000000 4000000\n1\n", "declares"),
}


@pytest.mark.parametrize("case", BEYOND_LIMITS)
def test_input_beyond_a_limit_is_refused_in_little_memory(case):
    format, text, message = BEYOND_LIMITS[case]
    read(SAMPLES[format], format)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read(text, format)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


def test_an_endless_tag_is_refused():
    with pytest.raises(InputError, match="a tag is longer"):
        read('<graphml a="' + "x" * 2**26, "graphml")


def damaged(text, rng):
    pieces = re.findall(r"\w+|\s|.", text)
    odd = [
        "0",
        "-1",
        "9" * 25,
        "1e999",
        "nan",
        "\n",
        '"',
        "[",
        "]",
        "{}",
        "[[]]",
        "null",
        "*",
        "%",
        "\0",
        "²",
        "é",
    ]
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(pieces) + 1)
        pieces[at : at + rng.choice([0, 1, 1, 1, 3, 12, 999])] = rng.choice(
            [[], [rng.choice(odd)], [rng.choice(pieces or odd)]]
        )
    return "".join(pieces)


@given(
    st.lists(st.sampled_from([*'[]"# \n\r\xa0é-1.', "node", "edge", " id ", " a ", "graph ["]), max_size=14)
)
def test_any_run_of_signs_in_gml_is_read_or_refused(signs):
    with suppress(InputError):
        assert read("graph [ node [ id 0 ]" + "".join(signs) + "]", "gml").n_nodes >= 1


@pytest.mark.parametrize("format", SAMPLES)
def test_damaged_files_are_read_or_refused(format):
    rng, n_refused = random.Random(1), 0
    for _ in range(200):
        try:
            graph = read(damaged(SAMPLES[format], rng), format)
        except InputError:
            n_refused += 1
        else:
            assert len(set(graph.nodes)) == graph.n_nodes > graph.csr.neighbors.max(initial=0) - 1.0
            assert all(len(values) == graph.n_nodes for values in graph.node_attributes.values())
    assert 10 < n_refused < 200
