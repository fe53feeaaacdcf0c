"""GraphML. Nested graphs are flattened, as their edges may join any nodes."""

import re

from coterie.core.graph import Graph
from coterie.interop.columns import ReadOptions
from coterie.readwrite.source import Source
from coterie.readwrite.xml_input import Tag, XmlReader, typed_value

_DEFAULTS = {"directed": True, "undirected": False}
_FLAGS = {"true": True, "false": False, "1": True, "0": False}
_SERIAL_ID = re.compile(r"n[0-9]+(?:::n[0-9]+)*")


def read_graphml(file: Source, options: ReadOptions) -> Graph:
    reader = _GraphmlReader(file, options)
    reader.parse()
    if reader.first_default is None:
        raise reader.error("there is no <graph> in this file; export it again.")
    # igraph and yEd make up such ids, and keep the user's own names in an attribute.
    are_serial = all(map(_SERIAL_ID.fullmatch, reader.elements.position_of))
    named_by = ("name", "label") if are_serial else ()
    return reader.elements.graph(options, reader.directions(reader.first_default), named_by=named_by)


class _GraphmlReader(XmlReader):
    root = "graphml"

    def __init__(self, file: Source, options: ReadOptions) -> None:
        super().__init__(file, options)
        self.first_default: bool | None = None
        self._defaults = [False]
        # The name and type of each key, by its id and whether it is for nodes.
        self._keys: dict[tuple[str, bool], tuple[str, str]] = {}
        self._declared: list[tuple[str, bool]] = []
        self._key: str | None = None

    def start_key(self, tag: Tag) -> None:
        key, domain = tag.get("id", ""), tag.get("for", "all")
        self._declared = [(key, owner == "node") for owner in ("node", "edge") if domain in (owner, "all")]
        for declared in self._declared:
            self._keys[declared] = (tag.get("attr.name", key), tag.get("attr.type", "").lower())

    def start_default(self, _tag: Tag) -> None:
        self.collect_text()

    def end_default(self) -> None:
        if (text := self.collected_text()).strip():
            for key, of_nodes in self._declared:
                name, kind = self._keys[key, of_nodes]
                attributes = self.elements.of_nodes if of_nodes else self.elements.of_edges
                attributes.defaults[name] = typed_value(text, kind)

    def start_graph(self, tag: Tag) -> None:
        if self.first_default is not None and not self.owners:
            self.skip_the_rest()
            return
        stated = tag.get("edgedefault")
        inherited = self._defaults[-1] or bool(self.options.directed)
        self._defaults.append(inherited if stated is None else self.choice(stated, _DEFAULTS))
        if self.first_default is None:
            self.first_default = self._defaults[-1]

    def end_graph(self) -> None:
        self._defaults.pop()

    def start_edge(self, tag: Tag) -> None:
        self.open_edge(tag, self.choice(tag["directed"], _FLAGS) if "directed" in tag else self._defaults[-1])

    def start_hyperedge(self, _tag: Tag) -> None:
        raise self.error("hyperedges cannot be read; replace each by a node that is joined to its ends.")

    def start_data(self, tag: Tag) -> None:
        if self.path[-2].endswith(("node", "edge")) and self.owners:
            self._key = tag.get("key", "")
            self.collect_text()

    def end_data(self) -> None:
        if self._key is None:
            return
        attributes, row = self.owners[-1]
        name, kind = self._keys.get((self._key, attributes is self.elements.of_nodes), (self._key, ""))
        self._key, text = None, self.collected_text()
        if kind or text.strip():  # A key without a type may hold a drawing.
            attributes.set(name, row, typed_value(text, kind))

    def start_y_NodeLabel(self, _tag: Tag) -> None:
        self.collect_text()

    def end_y_NodeLabel(self) -> None:
        if (text := self.collected_text().strip()) and self.owners:
            attributes, row = self.owners[-1]
            attributes.set("label", row, text)
