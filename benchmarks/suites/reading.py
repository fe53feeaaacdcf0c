"""Reading, and the main job: `reading [files|objects|growth|whole|whole_tenfold|command] [INPUT ...]`."""

import gzip
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import coterie
from benchmarks.harness import Contender, compare, print_comparisons, run_part
from benchmarks.inputs import Input, load

_NAME = "user{}@example.org"


def _table(sources, targets, named):
    table = pl.DataFrame({"source": sources, "target": targets})
    return table.select(pl.format(_NAME, name).alias(name) for name in table.columns) if named else table


def _write(sources, targets, path, named=False, weights=None):
    table = _table(sources, targets, named)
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
    """Each kind of object with integers for labels, and those that can have them with names."""
    import networkx

    graph = given.networkx
    peer = Contender("to_scipy_sparse_array", lambda _: networkx.to_scipy_sparse_array(graph))
    yield f"{given.name}, networkx", compare([_ours(graph), peer])
    named = networkx.relabel_nodes(graph, _NAME.format)
    yield f"{given.name}, networkx, names", compare([_ours(named)])
    for kind in ("igraph", "networkit", "scipy"):
        yield f"{given.name}, {kind}", compare([_ours(getattr(given, kind))])
    for labels in ("integers", "names"):
        table = _table(given.sources, given.targets, labels == "names")
        kinds = {
            "Polars": table,
            "pandas": table.to_pandas(),
            "NumPy": table.to_numpy(),
            "pairs": table.rows(),
        }
        for kind, source in kinds.items():
            yield f"{given.name}, {kind}, {labels}", compare([_ours(source)])


def _ten_copies(given):
    shifts = given.n_nodes * np.arange(10)[:, None]
    return Input(f"ten of {given.name}", (given.sources + shifts).ravel(), (given.targets + shifts).ravel())


def growth(given, folder):
    """The input beside ten disjoint copies of it."""
    import scipy.sparse

    copies = _ten_copies(given)
    for case, named in (("integers", False), ("names", True)):
        small = _write(given.sources, given.targets, folder / "small.tsv", named)
        yield (
            f"{given.name}, {case}",
            _once_and_tenfold(small, _write(copies.sources, copies.targets, folder / "large.tsv", named)),
        )
    large = scipy.sparse.block_diag(10 * [given.scipy], "csr")
    yield f"{given.name}, symmetric CSR", _once_and_tenfold(given.scipy, large)


def _once_and_tenfold(small, large):
    return compare([_ours(small), replace(_ours(large), name="ten times the size")])


def whole(given, folder):
    """From a file to Leiden's communities in a file, in this process and in a new one."""
    from benchmarks import networkit_job

    groups = str(folder / "groups.csv")

    def contenders(path, labels, in_process):
        graph = coterie.read_graph(path)

        def modularity(_):
            return coterie.readwrite.read_clustering(groups, graph).newman_girvan_modularity().score

        def ours(seed):
            if not in_process:
                return _run("coterie", "detect", path, "-a", "leiden", "-o", groups)
            return coterie.readwrite.write_clustering(coterie.algorithms.leiden(path, seed=seed), groups)

        job = networkit_job.detect if in_process else partial(_run, networkit_job.__name__)
        peer = Contender("NetworKit PLM", lambda _: job(path, groups, labels), modularity)
        return [Contender("coterie", ours, modularity), *([] if path.endswith(".gz") else [peer])]

    weights = np.random.default_rng(0).integers(1, 1000, given.sources.size) / 1000
    repeats = 3 if given.sources.size < 5e6 else 1
    for labels in ("integers", "names"):
        plain = _write(given.sources, given.targets, folder / "plain.tsv", labels == "names")
        cases = {labels: (plain, True)}
        if repeats > 1:
            Path(packed := f"{plain}.gz").write_bytes(gzip.compress(Path(plain).read_bytes(), 6))
            weighted = _write(
                given.sources, given.targets, folder / "weighted.tsv", labels == "names", weights
            )
            cases[f"{labels}, weighted"], cases[f"{labels}, gzip"] = (weighted, True), (packed, True)
            cases[f"{labels}, a new process"] = plain, False
        for case, (path, in_process) in cases.items():
            yield f"{given.name}, {case}", compare(contenders(path, labels, in_process), repeats)


def whole_tenfold(given, folder):
    return whole(_ten_copies(given), folder)


def _run(module, *arguments):
    return subprocess.run([sys.executable, "-m", module, *arguments], capture_output=True, check=True)


def command(given, folder):
    path = _write(given.sources, given.targets, folder / "edges.tsv")

    for arguments in (("detect", path), ("info", path), ("--version",)):
        run = partial(_run, "coterie", *arguments)
        yield given.name, compare([Contender(f"coterie {arguments[0]}", lambda _, run=run: run())])


def main(part="files", *names):
    run = partial(run_part, (files, objects, growth, whole, whole_tenfold, command), part)
    with tempfile.TemporaryDirectory() as folder:
        cases = (case for name in names or ["com-dblp"] for case in run(load(name), Path(folder)))
        print_comparisons(cases, "Modularity" if part.startswith("whole") else "Edges")
