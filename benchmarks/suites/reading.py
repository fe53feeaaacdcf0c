"""From a file or an object to a `Graph`: `reading [files|objects|growth|command] [INPUT ...]`."""

import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

import coterie
from benchmarks.harness import Contender, compare, print_comparisons, run_part
from benchmarks.inputs import load

_NAME = "user{}@example.org"


def _write(sources, targets, path, named=False, weights=None):
    table = pl.DataFrame({"source": sources, "target": targets})
    if named:
        table = table.select(pl.format(_NAME, name).alias(name) for name in table.columns)
    if weights is not None:
        table = table.with_columns(weight=weights)
    table.write_csv(path, separator="\t", include_header=False)
    return str(path)


def _ours(source):
    return Contender("coterie", lambda _: coterie.as_graph(source), lambda graph: graph.n_edges)


def files(given, folder):
    import igraph
    import networkit

    path = _write(given.sources, given.targets, folder / "ids.tsv")
    reader = networkit.graphio.EdgeListReader("\t", 0)
    contenders = [
        _ours(path),
        Contender("NetworKit", lambda _: reader.read(path), networkit.Graph.numberOfEdges),
        Contender("igraph", lambda _: igraph.Graph.Read_Edgelist(path, directed=False), igraph.Graph.ecount),
    ]
    yield f"{given.name}, integers", compare(contenders, 5)
    named = _write(given.sources, given.targets, folder / "names.tsv", True, given.weights)
    peer = Contender("igraph", lambda _: igraph.Graph.Read_Ncol(named, directed=False), igraph.Graph.ecount)
    yield f"{given.name}, names", compare([_ours(named), peer], 5)


def objects(given, _folder):
    import networkx

    graph, matrix = given.networkx, given.scipy
    peer = Contender("to_scipy_sparse_array", lambda _: networkx.to_scipy_sparse_array(graph))
    yield f"{given.name}, networkx", compare([_ours(graph), peer])
    leiden = Contender(
        "leiden on the Graph", lambda seed: coterie.algorithms.leiden(given.coterie, seed=seed)
    )
    leiden.run(0)
    yield f"{given.name}, symmetric CSR", compare([_ours(matrix), leiden], 5)


def growth(given, folder):
    """The input beside ten disjoint copies of it."""
    import scipy.sparse

    ends = [
        pl.concat([pl.Series(end) + copy * given.n_nodes for copy in range(10)])
        for end in (given.sources, given.targets)
    ]
    for case, named in (("integers", False), ("names", True)):
        small = _write(given.sources, given.targets, folder / "small.tsv", named)
        yield f"{given.name}, {case}", _once_and_tenfold(small, _write(*ends, folder / "large.tsv", named))
    large = scipy.sparse.block_diag(10 * [given.scipy], "csr")
    yield f"{given.name}, symmetric CSR", _once_and_tenfold(given.scipy, large)


def _once_and_tenfold(small, large):
    return compare([_ours(small), replace(_ours(large), name="ten times the size")])


def command(given, folder):
    path = _write(given.sources, given.targets, folder / "edges.tsv")

    def contender(*arguments):
        line = [sys.executable, "-m", "coterie", *arguments]
        return Contender(
            f"coterie {arguments[0]}", lambda _: subprocess.run(line, capture_output=True, check=True)
        )

    for arguments in (("detect", path), ("info", path), ("--version",)):
        yield given.name, compare([contender(*arguments)])


def main(part="files", *names):
    run = partial(run_part, (files, objects, growth, command), part)
    with tempfile.TemporaryDirectory() as folder:
        cases = (case for name in names or ["com-dblp"] for case in run(load(name), Path(folder)))
        print_comparisons(cases, "Edges")
