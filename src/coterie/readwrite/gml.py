"""The Graph Modelling Language. networkx's parser refuses repeated edges, which real files have."""

import html
import re
from typing import Any

from coterie.core.graph import Graph
from coterie.interop.columns import ReadOptions
from coterie.readwrite.elements import FIRST_OF_SEVERAL, MAX_DEPTH, Elements, number_or_text
from coterie.readwrite.source import Source

# Every repetition is possessive, so that no input makes the search go back.
_GAP = r"\s*+(?:\#[^\r\n]*+\s*+)*+"
_STEP = re.compile(
    rf"""{_GAP}(?:
        (?P<edge>edge\s*+\[\s*+source\s++(?P<source>[0-9]{{1,18}}+)\s++target\s++(?P<target>[0-9]{{1,18}}+)
            (?:\s++(?P<name>weight|value)\s++(?P<weight>[0-9.]++))?+\s*+\])
        | (?P<key>[^\W\d][\w.-]*+){_GAP}(?:(?P<open>\[)|"(?P<text>[^"]*+)"|(?P<word>[^\s\[\]"]++))
        | (?P<close>\]) | (?P<end>\Z) | (?P<other>\S{{1,40}})
    )""",
    re.VERBOSE,
)
_ENTITY = re.compile(r"&#?\w{1,32};")


def read_gml(file: Source, options: ReadOptions) -> Graph:
    text = file.text()
    elements = Elements(file, lambda offset: file.place(len(re.findall(r"\r\n?|\n", text[:offset])) + 1))
    graph = _parse(text, elements)
    stated = graph.get("directed")
    if stated not in (None, 0, 1, "0", "1"):
        raise file.error(f"'directed' is 0 or 1, not {stated!r}; correct it.")
    directed = bool(options.directed) if stated is None else stated in (1, "1")
    return elements.graph(
        options, directed, named_by=("label", "name"), multigraph=graph.get("multigraph") == 1
    )


def _parse(text: str, elements: Elements) -> dict[str, Any]:
    """Hand the first graph's nodes and edges to `elements`, and return its other keys."""
    current: dict[str, Any] = {}
    graph: dict[str, Any] | None = None
    enclosing: list[tuple[dict[str, Any], str, int]] = []
    value: Any
    for step in _STEP.finditer(text):
        kind = step.lastgroup
        if kind == "edge":  # Most of a large file is edges of this one shape.
            if current is graph:
                row = elements.add_edge(int(step["source"]), int(step["target"]), step.start("edge"))
                if step["name"]:
                    elements.of_edges.set(step["name"], row, number_or_text(step["weight"]))
        elif kind == "word":
            _put(current, step["key"], number_or_text(step["word"]))
        elif kind == "text":
            _put(current, step["key"], _ENTITY.sub(lambda entity: html.unescape(entity[0]), step["text"]))
        elif kind == "open":
            enclosing.append((current, step["key"], step.start("key")))
            current = {}
            if len(enclosing) > MAX_DEPTH:
                raise elements.error(
                    f"lists are nested more than {MAX_DEPTH} deep; flatten them.", step.end()
                )
            if len(enclosing) == 1 and step["key"] == "graph":
                if graph is not None:
                    elements.notes.append(FIRST_OF_SEVERAL)
                    break
                graph = current
        elif kind == "close" and enclosing:
            value, (current, key, offset) = current, enclosing.pop()
            if current is graph and key in ("node", "edge"):
                _add(elements, key, value, offset)
            else:
                _put(current, key, value)
        elif kind != "end":
            raise elements.error(
                f"expected a key with its value, not {step[kind or 0]!r}; check the quotes and brackets, "
                "and that the file is whole.",
                step.end(),
            )
        elif enclosing:
            raise elements.error(
                f"the file ends inside {enclosing[-1][1]!r}; get a whole copy, or add a bracket.",
                step.start(),
            )
    if graph is None:
        raise elements.error("there is no 'graph [ ... ]' in this file; check its format.", 0)
    return graph


def _put(values: dict[str, Any], key: str, value: Any) -> None:
    if key not in values:
        values[key] = [] if value == "_networkx_list_start" else value
    elif isinstance(values[key], list):
        values[key].append(value)
    else:
        values[key] = [values[key], value]


def _add(elements: Elements, kind: str, values: dict[str, Any], offset: int) -> None:
    ids = [values.pop(key, None) for key in (("id",) if kind == "node" else ("source", "target"))]
    if any(isinstance(each, list | dict) for each in ids):
        raise elements.error(f"the {kind} must have one number for each id; check its brackets.", offset)
    if kind == "node":
        # An isolated node needs no id.
        node = f"node {len(elements.position_of) + 1}" if ids[0] is None else ids[0]
        elements.of_nodes.update(elements.add_node(node, offset), values)
    else:
        elements.of_edges.update(elements.add_edge(ids[0], ids[1], offset), values)
