"""`auto` beside other methods: `auto [recovery|noise|cost] [ARGUMENT ...]`.

`recovery [tuning|reporting]` gives the adjusted mutual information with the known groups of one half of the
study's graphs. The peers' results are cached. GRAPH_TOOL_PYTHON names a Python that has graph-tool, which
gets the graphs of up to 10,000 edges, without their weights, for 20 processor seconds each.
`noise [COUNT]` counts the random graphs that stay whole. `cost [INPUT ...]` gives the processor time of
`auto` and of the sweep on one thread, and their memory, as multiples of Leiden's.
"""

import statistics
import subprocess
from itertools import product

import numpy as np

from benchmarks import hard_graphs, inputs
from benchmarks.auto import graphs
from benchmarks.auto import noise as random_graphs
from benchmarks.harness import Contender, measure, print_header, print_row, processor_timed, run_part
from benchmarks.suites.block_models import PEER_PYTHON, ask_graph_tool
from coterie import NodeClustering, __version__, algorithms, ensemble, evaluation
from coterie.graphs.nodes import Nodes
from coterie.kernels.structure.components import components

OURS = ("leiden", "infomap", "sbm_dl")
COSTED = (
    "lfr-10000-0.3", "lfr-100000-0.3", "lfr-30000-0.6", "cells-100000", "knn-30000", "email-enron",
    "github-musae", "com-dblp", "10 faint groups, degree 16", "weighted faint groups", "noise, degree 40",
    "weighted noise",
)  # fmt: skip
_GRAPH_TOOL_EDGES, _GRAPH_TOOL_SECONDS = 10_000, 20
_NO_RESULT = np.empty(0, np.int64)


def _infomap_package(data):
    import infomap

    package = infomap.Infomap(f"--silent --seed 1 {'-d' if data.directed else ''}")
    package.add_links(data.triples())
    package.run()
    modules = package.get_modules()
    return np.array([modules.get(node, data.n_nodes + node) for node in range(data.n_nodes)])


def _graph_tool(data):
    calls = [{"nested": False, "seed": 1}]
    try:
        return np.array(
            ask_graph_tool(data.coterie.unweighted(), "fit", calls, _GRAPH_TOOL_SECONDS)[0]["labels"]
        )
    except subprocess.CalledProcessError as error:
        if error.returncode > 0:
            raise
        return _NO_RESULT


def _answers(data):
    """Return each method's labels, which are empty if it did not run or finish."""

    def cached(method, find):
        return inputs.generated(f"auto-{data.name}-{method}", lambda: {"labels": find()})["labels"]

    def ours(method):
        return getattr(algorithms, method)(data.coterie, seed=1).labels

    answers = {"auto": ours("auto"), "leiden": ours("leiden"), "infomap": ours("infomap")}
    answers["sbm_dl"] = cached(f"sbm_dl-{__version__}", lambda: ours("sbm_dl"))
    answers["Infomap package"] = cached("infomap", lambda: _infomap_package(data))
    is_asked = PEER_PYTHON and data.coterie.n_edges <= _GRAPH_TOOL_EDGES
    return answers | {
        "graph-tool": cached("graph-tool", lambda: _graph_tool(data)) if is_asked else _NO_RESULT
    }


def _agreement(*labels):
    nodes = Nodes(range(labels[0].size))
    return evaluation.adjusted_mutual_information(
        *(NodeClustering.from_labels(nodes, each) for each in labels)
    ).score


def recovery(half="reporting"):
    rows, methods = {}, ("auto", *OURS, "Infomap package", "graph-tool")
    print_header("Graph", "Edges", "Groups", "Found", *methods)
    for name in graphs.names(half):
        data, truth = graphs.load(name)
        answers, known = _answers(data), truth >= 0
        rows[name] = [
            _agreement(truth[known], labels[known]) if labels.size else np.nan
            for labels in map(answers.get, methods)
        ]
        counts = np.unique(truth[known]).size, answers["auto"].max() + 1
        print_row(name, f"{data.coterie.n_edges:,}", *counts, *_cells(rows[name]))
    scores, families = np.array(list(rows.values())), np.array([graphs.family_of(name) for name in rows])
    selections = {family: families == family for family in dict.fromkeys(families)}
    selections |= {"All": families != "", "Those that graph-tool finished": ~np.isnan(scores[:, -1])}
    print_header("Mean of", "Graphs", *methods)
    for label, chosen in selections.items():
        if chosen.any():
            print_row(label, chosen.sum(), *_cells(scores[chosen].mean(axis=0), digits=3))
    shortfalls = dict(zip(rows, scores[:, 1:4].max(axis=1) - scores[:, 0], strict=True))
    worse = [f"{name} ({shortfall:.2f})" for name, shortfall in shortfalls.items() if shortfall > 0.05]
    print(f"\nMore than 0.05 below the best of {', '.join(OURS)}: {', '.join(worse) or 'none'}")


def _cells(scores, digits=2):
    return ["" if np.isnan(score) else f"{score:.{digits}f}" for score in scores]


def noise(count=40, first=1000):
    """The graphs numbered below 1,000 were used for tuning."""
    print_header("Graphs", "Weights", "Whole", "Of")
    for kind, weighted in product(random_graphs.KINDS, (False, True)):
        n_whole = 0
        for number in range(int(first), int(first) + int(count)):
            graph = random_graphs.draw(kind, weighted, number).coterie
            n_whole += (
                algorithms.auto(graph, seed=number).n_communities == np.unique(components(graph.csr)).size
            )
        print_row(kind.__name__.replace("_", " "), "random" if weighted else "none", n_whole, count)


def _load(name):
    if name.startswith("cells-"):
        return graphs.many_cells(int(name.partition("-")[2]))
    return hard_graphs.generate(name) if name in hard_graphs.GRAPHS else inputs.load(name)


def _seconds(function, graph, seed):
    return processor_timed(function, graph, seed=seed, threads=1)[1]


def _igraph_leiden(data):
    graph = data.igraph
    return lambda *_, **__: graph.community_leiden("modularity", weights=data.weight)


def cost(*names):
    functions = (algorithms.leiden, algorithms.auto, ensemble.resolution_sweep)
    ensemble.resolution_sweep(graphs.load("blobs-8")[0].coterie, resolutions=[1, 2])  # It loads kernels.
    columns = ("Leiden s", "auto", "igraph's Leiden", "Sweep", "Leiden MB", "auto's memory")
    print_header("Graph", "Edges", *columns)
    for name in names or COSTED:
        data = _load(name)
        graph, runs = data.coterie, functions[:2]
        algorithms.auto(graph, seed=0, threads=1)
        times = [[_seconds(function, graph, seed) for function in runs] for seed in range(3)]
        leiden, auto = map(statistics.median, zip(*times, strict=True))
        others = [_seconds(function, graph, 0) for function in (_igraph_leiden(data), functions[2])]
        contenders = (
            Contender("", lambda _, run=run, graph=graph: run(graph, seed=0, threads=1)) for run in runs
        )
        least, most = (measure(contender).megabytes for contender in contenders)
        ratios = (f"{seconds / leiden:.1f}x" for seconds in (auto, *others))
        print_row(
            name, f"{graph.n_edges:,}", f"{leiden:.3f}", *ratios, f"{least:.1f}", f"{most / least:.1f}x"
        )


def main(part="recovery", *arguments):
    run_part((recovery, noise, cost), part, *arguments)
