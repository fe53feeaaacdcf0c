"""The block models beside graph-tool: `block_models [speed|lengths|large] [INPUT ...]`.

`speed` gives the medians of five seeds on one thread, in CPU seconds. `lengths` compares the
description lengths of given partitions. `large` runs ours alone, by the clock and with its memory.
GRAPH_TOOL_PYTHON names a Python that has graph-tool; without it, `speed` shows only our side.
"""

import json
import os
import resource
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.harness import Contender, measure, print_header, print_row, processor_timed, run_part
from benchmarks.inputs import load
from coterie import Graph, algorithms
from coterie.kernels.blockmodel.network import Network
from coterie.kernels.blockmodel.state import description_length, under_root

INPUTS = ("football", "polbooks", "polblogs", "email-eu-core", "power-grid", "pgp", "lfr-10000-0.3")
METHODS = {False: algorithms.sbm_dl, True: algorithms.sbm_dl_nested}
SEEDS = range(5)
PEER_PYTHON = os.environ.get("GRAPH_TOOL_PYTHON")


def ask_graph_tool(graph, action, calls, limit=None):
    """The process is killed after `limit` seconds of processor time."""
    sources, targets, counts = graph.edge_arrays()
    edges = np.column_stack((sources, targets)).repeat(counts.astype(int), axis=0).tolist()
    job = {"n_nodes": graph.n_nodes, "directed": graph.directed, "edges": edges}
    answer = subprocess.run(
        [PEER_PYTHON, "-W", "ignore", Path(__file__).parents[1] / "graph_tool_peer.py"],
        input=json.dumps(job | {"action": action, "calls": calls}),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
        preexec_fn=limit and (lambda: resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))),
    )
    return json.loads(answer.stdout)


def fit(graph, nested, seed):
    found, seconds = processor_timed(METHODS[nested], graph, seed=seed, threads=1)
    return {"seconds": seconds, "nats": found.description_length, "blocks": found.n_communities}


def medians(runs):
    return [np.median([run[field] for run in runs]) for field in ("seconds", "nats", "blocks")]


def speed(names):
    ours_columns, peer_columns = ("CPU s", "Nats", "Blocks"), ("graph-tool CPU s", "Nats", "Blocks")
    print_header(
        "Graph", "Method", *ours_columns, *([*peer_columns, "Ratio", "Length"] if PEER_PYTHON else [])
    )
    for name, nested in product(names or INPUTS, METHODS):
        graph = load(name).coterie.unweighted()
        fit(graph, nested, 0)
        ours = medians([fit(graph, nested, seed) for seed in SEEDS])
        cells = [f"{ours[0]:.3g}", f"{ours[1]:,.1f}", f"{ours[2]:.0f}"]
        if PEER_PYTHON:
            peer = medians(ask_graph_tool(graph, "fit", [{"nested": nested, "seed": seed} for seed in SEEDS]))
            cells += [f"{peer[0]:.3g}", f"{peer[1]:,.1f}", f"{peer[2]:.0f}"]
            cells += [f"{peer[0] / ours[0]:.1f}x", f"{ours[1] / peer[1] - 1:+.2%}"]
        print_row(name, METHODS[nested].__name__, *cells)


def hierarchies(graph):
    """Yield random hierarchies from one block to many, and a fitted one."""
    rng = np.random.default_rng(0)
    for counts in ((1, 1), (2, 1), (7, 3, 1), (graph.n_nodes // 2, 20, 4, 1)):
        sizes = (graph.n_nodes, *counts)
        yield [rng.permutation(size) % count for size, count in zip(sizes, counts, strict=False)]
    yield under_root(algorithms.sbm_dl(graph, seed=0).labels)


def lengths(names):
    if not PEER_PYTHON:
        sys.exit("Set GRAPH_TOOL_PYTHON to a Python that has graph-tool.")
    graphs = {name: load(name).coterie.unweighted() for name in names or INPUTS}
    edges = np.random.default_rng(0).integers(60, size=(30_000, 2)).tolist()
    for directed in (False, True):
        name = f"{'directed ' * directed}multigraph with loops"
        graphs[name] = Graph.from_edges(edges, directed=directed, nodes=range(64), duplicates="sum")
    print_header("Graph", "Lengths", "Largest relative difference")
    for name, graph in graphs.items():
        cases = list(product(hierarchies(graph), (False, True), (False, True)))
        ours = [
            description_length(
                Network.of(graph, deg_corr), levels if nested else under_root(levels[0]), nested
            )
            for levels, nested, deg_corr in cases
        ]
        calls = [
            {"levels": [level.tolist() for level in levels], "nested": nested, "deg_corr": deg_corr}
            for levels, nested, deg_corr in cases
        ]
        print_row(
            name,
            len(cases),
            f"{np.abs(np.divide(ours, ask_graph_tool(graph, 'score', calls)) - 1).max():.1e}",
        )


def large(names):
    algorithms.sbm_dl_nested(load("football").coterie, seed=0)
    print_header("Graph", "Edges", "Method", "Seconds", "Peak MB", "Nats", "Blocks")
    for name, method in product(names or ("lfr-100000-0.3", "com-dblp"), METHODS.values()):
        graph = load(name).coterie.unweighted()
        run = measure(
            Contender(
                name,
                lambda seed, graph=graph, method=method: method(graph, seed=seed),
                lambda found: (f"{found.description_length:,.0f}", f"{found.n_communities:,}"),
            )
        )
        print_row(
            name,
            f"{graph.n_edges:,}",
            method.__name__,
            f"{run.seconds:.3g}",
            f"{run.megabytes or 0:,.0f}",
            *run.quality,
        )


def main(part="speed", *names):
    run_part((speed, lengths, large), part, names)
