"""GEXF, versions 1.0 to 1.3. A dynamic graph is read with all that it ever holds."""

import re
from typing import Any

from coterie.core.graph import OWN_WEIGHTS, Graph
from coterie.interop.columns import ReadOptions
from coterie.readwrite.source import Source
from coterie.readwrite.xml_input import Tag, XmlReader, typed_value

_ONE_WAY = {"directed": True, "undirected": False, "mutual": False, "mixed": False}
_TIMES = {"start", "end", "timestamp", "startopen", "endopen"}
_NUMERIC_TAGS = {OWN_WEIGHTS, *_TIMES}


def read_gexf(file: Source, options: ReadOptions) -> Graph:
    reader = _GexfReader(file, options)
    reader.parse()
    elements = reader.elements
    if reader.by_default is None:
        raise reader.error("there is no <graph> in this file; export it again.")
    if OWN_WEIGHTS in elements.of_edges:
        elements.of_edges.defaults.setdefault(OWN_WEIGHTS, 1.0)
    if reader.is_dynamic:
        elements.notes.append(
            "The graph changes over time; every node and edge was read, "
            "with the mean of its weights and the last listed value of other attributes."
        )
    named_by = ("label",) if all(node.isdecimal() for node in elements.position_of) else ()
    return elements.graph(options, reader.directions(reader.by_default), named_by=named_by)


class _GexfReader(XmlReader):
    root = "gexf"

    def __init__(self, file: Source, options: ReadOptions) -> None:
        super().__init__(file, options)
        self.by_default: bool | None = None
        self.is_dynamic = False
        # The name and type of each attribute, by its id and whether it is for nodes.
        self._keys: dict[tuple[str, bool], tuple[str, str]] = {}
        self._of_nodes = True
        self._declared = ("", "")
        self._weights: list[float] = []

    def start_graph(self, tag: Tag) -> None:
        if self.by_default is not None:
            self.skip_the_rest()
            return
        stated = tag.get("defaultedgetype")
        self.by_default = bool(self.options.directed) if stated is None else self.choice(stated, _ONE_WAY)
        self.is_dynamic = tag.get("mode") == "dynamic"

    def start_attributes(self, tag: Tag) -> None:
        self._of_nodes = tag.get("class") != "edge"

    def start_attribute(self, tag: Tag) -> None:
        key = tag.get("id", "")
        name, kind = tag.get("title", key), tag.get("type", "").lower()
        is_weight = not self._of_nodes and name.lower() == OWN_WEIGHTS
        self._declared = self._keys[key, self._of_nodes] = (
            (OWN_WEIGHTS, "double") if is_weight else (name, kind)
        )

    def start_default(self, _tag: Tag) -> None:
        self.collect_text()

    def end_default(self) -> None:
        name, kind = self._declared
        attributes = self.elements.of_nodes if self._of_nodes else self.elements.of_edges
        attributes.defaults[name] = _value(self.collected_text(), kind)

    def start_node(self, tag: Tag) -> None:
        super().start_node(tag)
        self._keep(tag)

    def start_edge(self, tag: Tag) -> None:
        self.open_edge(
            tag, self.choice(tag.pop("type"), _ONE_WAY) if "type" in tag else bool(self.by_default)
        )
        tag.pop("id", None)
        if tag:
            self._keep(tag)

    def _keep(self, tag: Tag) -> None:
        attributes, row = self.owners[-1]
        for name, text in tag.items():
            attributes.set(name, row, typed_value(text, "double") if name in _NUMERIC_TAGS else text)

    def start_attvalue(self, tag: Tag) -> None:
        if not self.owners:
            return
        attributes, row = self.owners[-1]
        key, of_nodes = tag.get("for", tag.get("id", "")), attributes is self.elements.of_nodes
        name, kind = self._keys.get((key, of_nodes), (key, "double" if key == OWN_WEIGHTS else ""))
        value = _value(tag.get("value", ""), kind)
        if name == OWN_WEIGHTS and not of_nodes and isinstance(value, float):
            self._weights.append(value)
        else:
            attributes.set(name, row, value)

    def end_edge(self) -> None:
        attributes, row = self.owners.pop()
        if self._weights:
            attributes.set(OWN_WEIGHTS, row, sum(self._weights) / len(self._weights))
            self._weights.clear()


def _value(text: str, kind: str) -> Any:
    if not kind.startswith("list"):
        return typed_value(text, kind)
    items = (item.strip().strip("'\"") for item in re.split(r"[|,;]", text.strip().strip("[]")))
    return [typed_value(item, kind.removeprefix("list")) for item in items if item]
