"""What the readers of GraphML and GEXF share: Expat, its limits, and the direction of edges."""

from collections.abc import Callable
from typing import Any, ClassVar
from xml.parsers import expat

import numpy as np

from coterie.core.arrays import Array
from coterie.core.errors import InputError
from coterie.core.progress import Progress
from coterie.interop.columns import ReadOptions
from coterie.readwrite.elements import FIRST_OF_SEVERAL, MAX_DEPTH, Attributes, Elements, number_or_text
from coterie.readwrite.source import Source

# Before version 2.6, Expat takes quadratic time over one long tag. Later versions wait until the
# unread input has doubled, so twice as much may be pending.
MAX_TAG_BYTES = 2**24
_BLOCK = 2**20
_TRUTH = {"true": True, "false": False, "1": True, "0": False, "yes": True, "no": False}
_NUMBER_TYPES = {"int", "integer", "long", "short", "byte", "biginteger", "float", "double", "bigdecimal"}

Tag = dict[str, str]


class XmlReader:
    """Calls `start_NAME(tag)` and `end_NAME()` for each element, where a subclass has them."""

    root: ClassVar[str]

    def __init__(self, file: Source, options: ReadOptions) -> None:
        self.file, self.options = file, options
        self.elements = Elements(file, file.place)
        self.one_way = bytearray()
        self.path: list[str] = []
        # The attributes and the row of each node or edge that is open.
        self.owners: list[tuple[Attributes, int]] = []
        self._starts: dict[str, Callable[[Tag], None]] = {}
        self._ends: dict[str, Callable[[], None]] = {}
        self._texts: list[str] = []
        is_decoded = file.encoding is not None or file.data.startswith((b"\xff\xfe", b"\xfe\xff"))
        self._data = file.text().encode() if is_decoded else file.data
        self.parser = expat.ParserCreate("utf-8" if is_decoded else None)

    def parse(self) -> None:
        parser, data = self.parser, self._data
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = self._refuse_definitions
        parser.SkippedEntityHandler = self._refuse_entity
        parser.StartElementHandler, parser.EndElementHandler = self._start_root, self._end
        try:
            with Progress(f"Reading {self.file.file_name}", len(data)) as progress:
                for start in range(0, len(data), _BLOCK):
                    parser.Parse(block := data[start : start + _BLOCK])
                    if start - parser.CurrentByteIndex > 2 * MAX_TAG_BYTES:
                        raise self.error(f"a tag is longer than {MAX_TAG_BYTES:,} bytes; shorten it.")
                    progress.advance(len(block))
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            raise self.file.error(
                f"this is not whole, well-formed XML ({expat.ErrorString(error.code)}); export it again.",
                error.lineno,
            ) from None
        except (LookupError, ValueError) as error:
            if self.path or isinstance(error, InputError):
                raise
            raise self.error(f"its encoding cannot be read ({error}); name it with encoding=.") from None

    def error(self, message: str) -> InputError:
        return self.file.error(message, self.parser.CurrentLineNumber)

    def skip_the_rest(self) -> None:
        self.elements.notes.append(FIRST_OF_SEVERAL)
        self._starts.clear()
        self._ends.clear()

    def collect_text(self) -> None:
        self._texts = []
        self.parser.CharacterDataHandler = self._texts.append

    def collected_text(self) -> str:
        self.parser.CharacterDataHandler = None
        text, self._texts = "".join(self._texts), []
        return text

    def choice(self, word: str, choices: dict[str, bool]) -> bool:
        try:
            return choices[word.strip().lower()]
        except KeyError:
            raise self.error(f"a direction is one of {', '.join(choices)}, not {word[:40]!r}.") from None

    def directions(self, by_default: bool) -> bool | Array:
        return np.frombuffer(self.one_way, bool) if self.one_way else by_default

    def _refuse_definitions(
        self, _name: str, _system: str | None, _public: str | None, has_own: bool
    ) -> None:
        if has_own:
            raise self.error(
                "the DOCTYPE has definitions, such as entities, which can expand without bound; remove it."
            )

    def _refuse_entity(self, name: str, _is_parameter: bool) -> None:
        raise self.error(f"the entity &{name[:40]}; is not defined; write the character itself.")

    def _start_root(self, name: str, tag: Tag) -> None:
        if name.rpartition(":")[2] != self.root:
            raise self.error(f"the file starts with <{name[:40]}>, not <{self.root}>; check its format.")
        # Writers disagree on the namespace, so elements are told by having the root's prefix.
        prefix = name.removesuffix(self.root)
        for method in dir(self):
            event, _, element = method.partition("_")
            handlers: Any = {"start": self._starts, "end": self._ends}.get(event, {})
            handlers[element.replace("_", ":") if "_" in element else prefix + element] = getattr(
                self, method
            )
        self.parser.StartElementHandler = self._start
        self._start(name, tag)

    def _start(self, name: str, tag: Tag) -> None:
        self.path.append(name)
        if len(self.path) > MAX_DEPTH:
            raise self.error(f"elements are nested more than {MAX_DEPTH} deep; flatten them.")
        if name in self._starts:
            self._starts[name](tag)

    def _end(self, name: str) -> None:
        if name in self._ends:
            self._ends[name]()
        self.path.pop()

    def start_node(self, tag: Tag) -> None:
        row = self.elements.add_node(tag.pop("id", None), self.parser.CurrentLineNumber)
        self.owners.append((self.elements.of_nodes, row))

    def open_edge(self, tag: Tag, one_way: bool) -> int:
        row = self.elements.add_edge(
            tag.pop("source", None), tag.pop("target", None), self.parser.CurrentLineNumber
        )
        self.one_way.append(one_way)
        self.owners.append((self.elements.of_edges, row))
        return row

    def end_node(self) -> None:
        self.owners.pop()

    def end_edge(self) -> None:
        self.owners.pop()


def typed_value(text: str, kind: str) -> Any:
    """Read a value of a declared type. One that is not of that type stays text."""
    if kind in _NUMBER_TYPES:
        value = number_or_text(text.strip()) if text.strip() else None
        return float(text) if isinstance(value, int) and kind in ("float", "double") else value
    if kind == "boolean":
        return _TRUTH.get(text.strip().lower(), text.strip() or None)
    return text
