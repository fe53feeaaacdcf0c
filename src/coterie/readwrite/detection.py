"""The formats of graph files, and how a file's format is told from its name and its content."""

import re
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from coterie.readwrite.graph_formats.foreign import FOREIGN, NETWORKX_HEADER, TGF
from coterie.readwrite.source import OLD_WORKBOOK, ZIP, Source


class Format(NamedTuple):
    """`reader` names a function `(Source, ReadOptions) -> Graph` in this package.

    A file is of this format if it has one of the `suffixes`, or else if `opening` matches its start.
    """

    reader: str
    suffixes: tuple[str, ...] = ()
    opening: bytes | None = None

    def opens(self, opening: bytes) -> bool:
        return self.opening is not None and re.match(self.opening, opening, re.S) is not None


FORMATS = {
    "coterie": Format("graph_formats.saved:read_saved", (".coterie",), rb"\x89coterie graph\n"),
    "csv": Format("edge_list:read_delimited"),
    "edgelist": Format("edge_list:read_edge_list"),
    "matrix": Format("graph_formats.matrix:read_matrix"),
    "excel": Format("edge_list:read_delimited", (".xlsx", ".xlsm", ".xls"), ZIP + b"|" + OLD_WORKBOOK),
    "parquet": Format("edge_list:read_delimited", (".parquet", ".pq"), rb"PAR1\x15"),
    "adjlist": Format("graph_formats.adjacency_list:read_adjacency_list", (".adjlist",), NETWORKX_HEADER),
    "gml": Format(
        "graph_formats.gml:read_gml", (".gml",), rb"(?:(?:Creator|Version|#)[^\n]*\n\s*)*+graph\s*\["
    ),
    "graphml": Format(
        "graph_formats.graphml:read_graphml", (".graphml", ".graphmlz"), rb"(?=<).*<(?:\w+:)?graphml\b"
    ),
    "gexf": Format("graph_formats.gexf:read_gexf", (".gexf",), rb"(?=<).*<(?:\w+:)?gexf\b"),
    "xgmml": Format(
        "graph_formats.xgmml:read_xgmml", (".xgmml",), rb"(?:<!--.*?-->\s*|<[?!][^>]*>\s*)*+<graph\s"
    ),
    "json": Format(
        "graph_formats.json_graphs:read_json",
        (".json", ".jsonl", ".ndjson", ".cyjs", ".cx", ".cx2"),
        rb'\{\s*"|\[\s*[{\[]',
    ),
    "gdf": Format("graph_formats.gdf:read_gdf", (".gdf",), rb"(?:#[^\n]*\n\s*)*+(?i:nodedef) *>"),
    "dl": Format("graph_formats.ucinet_dl:read_dl", (".dl",), rb"(?i)dl[\s,]+(?:n[rcm]?|format)\s*="),
    "pajek": Format(
        "graph_formats.pajek:read_pajek",
        (".net", ".paj"),
        rb"(?i)(?:[%#][^\n]*\n\s*)*+(?:\*network\b|(?:[^\n]*\n){0,20}?\*vertices(?: *\n|[ \t]+\d))",
    ),
    "mtx": Format(
        "graph_formats.matrix_market:read_matrix_market", (".mtx", ".mm"), rb"%%?(?i:MatrixMarket)"
    ),
    "metis": Format("graph_formats.metis:read_metis", (".graph", ".metis")),
    "sif": Format("graph_formats.sif:read_sif", (".sif",)),
    "konect": Format("graph_formats.konect:read_konect", (".konect",), rb"% ?(?:sym|asym|bip)\b"),
}
_WITH_COLUMNS = ("csv", "edgelist", "excel", "parquet", "json")
_TGF_NODES = re.compile(rb"1\b[^\n]*\n2\b[^\n]*\n(?:3\b|#\n)")
_TGF_DIVIDER = re.compile(rb"#(?<=\n#)\r?\n")


def detect_format(file: Source) -> str:
    """Name a file's format among those that are read. What is no other format is delimited text."""
    by_suffix = (name for name, known in FORMATS.items() if file.suffix in known.suffixes)
    by_content = (name for name, known in FORMATS.items() if known.opens(file.opening))
    return next(by_suffix, None) or next(by_content, "csv")


def options_that_apply(
    remembered: dict[str, Any], path: str | PathLike[str], format: str | None = None
) -> dict[str, Any]:
    """Return an earlier file's options, without the ends of edges if this file's name says it is no table."""
    if (format or detect_format(Source(str(path), Path(path).name, b""))) in _WITH_COLUMNS:
        return remembered
    return {name: value for name, value in remembered.items() if name not in ("source", "target")}


def detect_graph_format(file: Source) -> str:
    """Name the format of a graph's file, or refuse one that is known but not read."""
    by_content = [foreign for foreign in FOREIGN if foreign.opens(file.opening)]
    for foreign in by_content:
        if foreign.certain:
            raise foreign.refusal(file, certain=True)
    if (name := detect_format(file)) != "csv":
        return name
    if _TGF_NODES.match(file.opening) and _TGF_DIVIDER.search(file.data):
        by_content.append(TGF)
    for foreign in [*(foreign for foreign in FOREIGN if file.suffix in foreign.suffixes), *by_content]:
        raise foreign.refusal(file, certain=foreign in by_content and file.suffix in foreign.suffixes)
    return name
