"""What the readers of GraphML, GEXF and XGMML share: a file's elements, as columns."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import polars as pl

from coterie.core.arrays import Array, Flags, Ints
from coterie.core.errors import InputError
from coterie.readwrite.graph_formats.elements import (
    FIRST_OF_SEVERAL,
    Attributes,
    Elements,
    rows_among,
)
from coterie.readwrite.source import Source
from coterie.readwrite.spans import cut
from coterie.readwrite.xml.document import Document, decode_attributes, decode_contents
from coterie.readwrite.xml.tags import MAX_NAMES, read_tags

FLAGS = {"true": True, "false": False, "1": True, "0": False}


class XmlTree:
    """A file up to the end of its first graph. Element 0, the file itself, also stands for none."""

    def __init__(self, file: Source, root: str, notes: list[str]) -> None:
        self.file, self._document = file, Document(file)
        elements, self._attributes, names = read_tags(self._document)
        self.parents, self._names, self._starts, self._ends = elements
        self._number_of = {name: number for number, name in enumerate(names)}
        # Writers disagree on the namespace, so elements are told by having the root's prefix.
        name = names[self._names[1]]
        if name.rpartition(":")[2] != root:
            raise self.error(f"the file starts with <{name[:40]}>, not <{root}>; check its format.", 1)
        self._prefix = name.removesuffix(root)
        graphs = self.elements("graph")
        if not graphs.size:
            raise self.error("there is no <graph> in this file; export it again.", 1)
        for later in graphs[self.nearest(graphs, graphs) == 0][1:2]:
            notes.append(FIRST_OF_SEVERAL)
            self._names = self._names[:later]

    def elements(self, name: str) -> Ints:
        """Return the elements of this name, which has the root's prefix unless it has its own."""
        number = self._number_of.get(name if ":" in name else self._prefix + name, MAX_NAMES + 1)
        return np.flatnonzero(self._names == number)

    def child(self, owners: Ints, name: str) -> Ints:
        """Return the element of this name inside each owner, or 0."""
        found, children = self.elements(name), np.zeros(owners.size + 1, np.int64)
        children[rows_among(owners, self.parents[found])] = found
        return children[:-1]

    def nearest(self, elements: Ints, *kinds: Ints) -> Array:
        """Return the innermost of the elements in `kinds` around each one, or 0."""
        stops = np.zeros(self.parents.size, bool)
        stops[np.concatenate(([0], *kinds))] = True
        around = self.parents[elements]
        while (further := np.flatnonzero(~stops[around])).size:
            around[further] = self.parents[around[further]]
        return around

    def attribute(self, elements: Ints, name: str) -> pl.Series:
        """Return an attribute of each element, or null."""
        found = np.flatnonzero(self._attributes.names == self._number_of.get(name, MAX_NAMES + 1))
        rows = rows_among(elements, self._attributes.parents[found])
        values = self._values(found[rows >= 0])
        if values.len() == elements.size:
            return values
        entries = np.full(elements.size, -1)
        entries[rows[rows >= 0]] = np.arange(values.len())
        return values.gather(pl.Series(entries).cast(pl.UInt32, strict=False))

    def attributes(
        self, elements: Ints, skipped: tuple[str, ...], table: Attributes
    ) -> Iterator[tuple[str, Ints, pl.Series]]:
        """Yield the name of each other attribute, the rows of the elements that have it, and its values."""
        names = list(self._number_of)
        found = np.flatnonzero(np.array([name not in skipped for name in names])[self._attributes.names])
        rows = rows_among(elements, self._attributes.parents[found])
        found, rows = found[rows >= 0], rows[rows >= 0]
        for number, entries in table.by_key(pl.Series(self._attributes.names[found])):
            yield names[number], rows[entries], self._values(found[entries])

    def _values(self, found: Ints) -> pl.Series:
        starts, ends = self._attributes.starts[found], self._attributes.ends[found]
        return decode_attributes(cut(self._document.text, starts, ends))

    def contents(self, elements: Ints) -> pl.Series:
        """Return the text in each element, without any tags."""
        starts, ends, text = self._starts[elements], self._ends[elements], self._document.text
        if (ends - starts).sum() > 2 * text.size:
            raise self.file.error("values are nested in one another; flatten them.")
        return decode_contents(cut(text, starts, ends))

    def directions(
        self, elements: Ints, name: str, choices: Mapping[str, bool], default: bool | Flags
    ) -> Flags:
        """Read an attribute that says whether edges go one way."""
        one_way = np.full(elements.size, default)
        if name not in self._number_of:
            return one_way
        words = self.attribute(elements, name)
        stated = words.is_not_null().arg_true().to_numpy()
        words = words.drop_nulls().str.strip_chars().str.to_lowercase()
        for row in words.is_in(list(choices)).not_().arg_true()[:1]:
            raise self.error(
                f"a direction is one of {', '.join(choices)}, not {words[row][:40]!r}.", elements[stated[row]]
            )
        one_way[stated] = words.is_in([word for word, chosen in choices.items() if chosen]).to_numpy()
        return one_way

    def graph_elements(
        self, nodes: Ints, edges: Ints, of_nodes: Attributes, of_edges: Attributes, notes: list[str]
    ) -> Elements:
        ids = self.attribute(nodes, "id")
        ends = self.attribute(edges, "source"), self.attribute(edges, "target")
        return Elements(
            ids, ends, of_nodes.columns(), of_edges.columns(), self.places(nodes), self.places(edges), notes
        )

    def places(self, elements: Ints) -> Callable[[int], str]:
        # The function must not keep the whole tree alive.
        document, starts = self._document, self._starts[elements]
        return lambda row: document.file.place(document.line_of_tag(starts[row]))

    def error(self, message: str, element: int) -> InputError:
        return self.file.error(message, self._document.line_of_tag(self._starts[element]))
