"""What GraphML and GEXF owe to XML itself, and GraphML's data without a type."""

import io
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coterie import InputError, read_graph
from coterie.readwrite.source import Source
from coterie.readwrite.xml import document as xml_document
from coterie.readwrite.xml.tree import XmlTree
from coterie.runtime.progress import listening


def read(text, format="graphml"):
    return read_graph(io.StringIO(text), format=format)


XML_TEXTS = (
    st.lists(
        st.sampled_from([*"aé >/=\t\n\r-?]", "\r\n", "&amp;", "&#10;", "&#x1F600;", "&quot;"]), max_size=5
    )
    .map("".join)
    .filter(lambda text: "]]>" not in text)
)
MARKUP = st.sampled_from(
    ["", "<!-->-<node id='no'/>-->", "<![CDATA[<a>]]]]>", "<?p > <node ?>", "<b c='/>'>d</b >"]
)


@given(
    XML_TEXTS, XML_TEXTS, MARKUP, st.sampled_from(["'\"{}'", '"\'{}"']), st.sampled_from(["", " ", "\r\n"])
)
def test_xml_is_cut_and_decoded_as_element_tree_does(name, value, markup, quoted, gap):
    text = (
        f'<graphml>{markup}<key id="k" attr.type="string"/><graph>'
        f'<node mode="x" id{gap}={gap}{quoted.format(name)}{gap}>'
        f'<data key="k"{gap}>{value}{markup}{value}</data{gap}></node><node id="z"{gap}/></graph></graphml>'
    )
    node, graph = ElementTree.fromstring(text).find("graph/node"), read(text, "graphml")
    assert graph.nodes == [node.get("id"), "z"]
    assert graph.node_attributes["k"].tolist() == ["".join(node.itertext()), None]


@pytest.mark.parametrize("encoding", ["UTF-8", "utf8", "cp850", "ISO-8859-1", "UTF-16", "Shift_JIS"])
def test_xml_in_the_encoding_that_it_declares(encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?><g:gexf><g:graph><g:node id="§1"/></g:graph></g:gexf>'
    assert read_graph(io.BytesIO(text.encode(encoding)), format="gexf").nodes == ["§1"]
    assert read(text, "gexf").nodes == ["§1"]


def test_an_unknown_entity_is_refused_beside_an_outside_dtd():
    with pytest.raises(InputError, match=r"&eacute;.* is not defined"):
        read('<!DOCTYPE g SYSTEM "g.dtd"><graphml><graph><node id="&eacute;"/></graph></graphml>', "graphml")


def test_a_byte_order_mark_outweighs_the_declaration():
    text = '<?xml version="1.0" encoding="UTF-8"?><gexf><graph><node id="é\ufeff"/></graph></gexf>'
    assert read_graph(io.BytesIO(text.encode("utf-16")), format="gexf").nodes == ["é\ufeff"]


@pytest.mark.parametrize(
    ("encoding", "message"), [("UTF-8", "line 2: this is not UTF-8"), ("zlib", "no encoding 'zlib'")]
)
def test_a_wrong_encoding_is_refused(encoding, message):
    data = f'<?xml version="1.0" encoding="{encoding}"?>\n<gexf a="é"/>'.encode("cp1252")
    with pytest.raises(InputError, match=message):
        read_graph(io.BytesIO(data), format="gexf")


def test_an_outside_dtd_is_not_opened(tmp_path):
    (tmp_path / "g.dtd").write_text('<!ENTITY e "secret">')
    text = f'<!DOCTYPE g SYSTEM "{tmp_path / "g.dtd"}">\n<graphml><graph>\n{{}}</graph></graphml>'
    assert read(text.format('<node id="a"/>')).nodes == ["a"]
    for node in ('<node id="&e;"/>', '<node id="a"><data key="k">&e;</data></node>'):
        with pytest.raises(InputError, match=r"line 3: .*&e;.* is not defined"):
            read(text.format(node))


LONG = (
    '<?xml version="1.0"?>\n<!-- A comment. -->\n<graphml><key id="k" attr.type="string"/><graph>\n'
    + "".join(f'<node id="{node}"><data key="k">é&amp;😀<b>{node}</b></data></node>\n' for node in range(30))
    + '<edge source="0" target="29"/>\n</graph></graphml>'
)


@pytest.mark.parametrize("block", [1, 7, 500])
def test_blocks_may_end_anywhere(block, monkeypatch):
    monkeypatch.setattr(xml_document, "_BLOCK", block)
    graph = read(LONG)
    assert graph.node_attributes["k"].tolist() == [f"é&😀{node}" for node in range(30)]
    assert graph.to_frame().rows() == [(0, 29)]
    with pytest.raises(InputError, match="line 34: the edge"):
        read(LONG.replace('target="29"', 'target="30"'))


def test_reading_can_be_stopped_part_way(monkeypatch):
    def stop_past_half(_label, done, total):
        if total / 2 < done < total:
            raise KeyboardInterrupt

    monkeypatch.setattr(xml_document, "_BLOCK", 500)
    with listening(stop_past_half), pytest.raises(KeyboardInterrupt):
        read(LONG)


@pytest.mark.parametrize("format", ["graphml", "gexf"])
def test_a_file_without_any_attribute(format):
    assert read(f"<{format}><graph/></{format}>", format).n_nodes == 0
    with pytest.raises(InputError, match="line 2: the node has no id"):
        read(f"<{format}><graph>\n<node/></graph></{format}>", format)


def test_the_deepest_nesting_that_is_read():
    def nested(depth):
        return "<graphml><graph><node id='a'/>" + "\n<a>" * depth + "</a>" * depth + "</graph></graphml>"

    assert read(nested(198)).nodes == ["a"]
    with pytest.raises(InputError, match=r"line 200: .* 200 deep"):
        read(nested(199))


def test_data_without_a_type_keeps_its_text_and_yed_its_labels():
    graph = read(
        """<graphml><key id="d" for="node" yfiles.type="nodegraphics"/><graph>
        <node id="n0"><data key="d"> <y:ShapeNode> <y:Fill/> <y:NodeLabel> Ann <y:LabelModel/> </y:NodeLabel>
          <y:NodeLabel/> </y:ShapeNode> </data><data key="note"><b>very</b> kind</data></node>
        <node id="n1"><data key="d"><y:NodeLabel>Bob</y:NodeLabel></data><data key="note"> <i/> </data></node>
        <edge source="n0" target="n1"><data key="e"><y:Line><y:EdgeLabel>knows</y:EdgeLabel></y:Line></data>
        </edge></graph></graphml>"""
    )
    assert dict(graph.to_networkx().nodes(data=True)) == {
        "Ann": {"id": "n0", "label": "Ann", "note": "very kind"},
        "Bob": {"id": "n1", "label": "Bob"},
    }
    assert graph.records.columns["e"].tolist() == ["knows"]


TREES = st.recursive(
    st.tuples(XML_TEXTS, MARKUP).map("".join),
    lambda inner: st.builds(
        lambda name, value, parts: f"<{name}\n{name} ='{value}' z=\"'\">{''.join(parts)}</{name}>",
        st.sampled_from(["a", "é-1"]),
        XML_TEXTS,
        st.lists(inner, max_size=3).filter(lambda parts: "]]>" not in "".join(parts)),
    ),
)


@given(TREES)
def test_every_element_is_found_where_element_tree_finds_it(content):
    text = f"<graph>{content}<!----><?p?></graph><!--<a/>-->"
    root, tree = ElementTree.fromstring(text), XmlTree(Source("x", "x", text.encode()), "graph", [])
    number_of = {element: number for number, element in enumerate(root.iter(), 1)}
    assert tree.parents.size == len(number_of) + 1
    assert all(
        tree.parents[number_of[child]] == number for each, number in number_of.items() for child in each
    )
    for name in ("a", "é-1", "b"):
        elements = tree.elements(name)
        assert elements.tolist() == [number_of[each] for each in root.iter(name)]
        assert tree.attribute(elements, name).to_list() == [each.get(name) for each in root.iter(name)]
        contents = [tree.contents(one).item() for one in elements.reshape(-1, 1)]
        assert contents == ["".join(each.itertext()) for each in root.iter(name)]


def test_many_values_with_escapes():
    names = [f"R&D {number}" for number in range(20_000)]
    nodes = "".join(f'<node id="{name.replace("&", "&amp;")}"/>' for name in names)
    assert read(f"<graphml><graph>{nodes}</graph></graphml>").nodes == names


def test_ascii_that_calls_itself_utf_16():
    assert read('<?xml version="1.0" encoding="utf-16"?><graphml><graph/></graphml>').n_nodes == 0
