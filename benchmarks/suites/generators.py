"""The generators beside NetworKit's and networkx's: `generators [lfr|others] [NODES ...]`."""

from functools import partial

import networkit
import networkx as nx
import numpy as np

from benchmarks.harness import Contender, compare, print_comparisons
from benchmarks.inputs import LFR_BOUNDS, networkit_lfr
from benchmarks.peers import networkit_call
from coterie import benchmark

MIXING = 0.3
QUALITY = "Mixing / mean degree"


def ours(name, generate, *arguments, **options):
    def score(planted):
        return planted[1].mixing, planted[1].average_degree

    return Contender(name, lambda seed: generate(*arguments, seed=seed, **options), score)


def score_networkit(planted):
    graph, partition = planted
    inside = networkit.community.Coverage().getQuality(partition, graph)
    return 1 - inside, 2 * graph.numberOfEdges() / graph.numberOfNodes()


def networkx_generator(generate, attribute, *arguments, **options):
    def score(graph):
        homes = graph.nodes(data=attribute)
        return np.mean([homes[u] != homes[v] for u, v in graph.edges]), 2 * graph.size() / len(graph)

    return Contender("networkx", lambda seed: generate(*arguments, seed=seed, **options), score, limit=5)


def lfr_cases(n_nodes):
    contenders = [ours("coterie", benchmark.LFR, n_nodes, 2, 1, MIXING, **LFR_BOUNDS)]
    by_networkit = partial(networkit_lfr, n_nodes, MIXING)
    contenders += [networkit_call("NetworKit", by_networkit, score_networkit, threads) for threads in (1, 2)]
    if n_nodes <= 10_000:  # networkx refuses tau2=1, and fails to match this mean degree.
        generate, bounds = nx.LFR_benchmark_graph, LFR_BOUNDS | {"average_degree": None, "min_degree": 10}
        contenders.append(networkx_generator(generate, "community", n_nodes, 2, 1.1, MIXING, **bounds))
    yield f"LFR, {n_nodes:,} nodes", contenders


def other_cases(n_nodes):
    laws, blocks = (n_nodes, 2, 1, MIXING), (n_nodes // 100, 100, 14 / 99, 6 / (n_nodes - 100))
    for name, generate, options in (
        ("LFR, 10% overlapping", benchmark.LFR, {"overlapping_nodes": n_nodes // 10}),
        ("LFR, weighted", benchmark.LFR, {"weight_mixing": 0.2}),
        ("ABCD", benchmark.ABCD, {}),
    ):
        yield f"{name}, {n_nodes:,} nodes", [ours("coterie", generate, *laws, **LFR_BOUNDS, **options)]
    peers = [networkx_generator(nx.planted_partition_graph, "block", *blocks)] if n_nodes <= 10_000 else []
    yield f"PP, {n_nodes:,} nodes", [ours("coterie", benchmark.PP, *blocks), *peers]


def main(part=None, *sizes):
    parts = {
        "lfr": (lfr_cases, (1000, 10_000, 100_000, 1_000_000)),
        "others": (other_cases, (10_000, 1_000_000)),
    }
    for name in [part] if part else parts:
        cases, usual_sizes = parts[name]
        rows = (
            (case, compare(contenders, repeats=3 if n_nodes < 10**6 else 1))
            for n_nodes in map(int, sizes or usual_sizes)
            for case, contenders in cases(n_nodes)
        )
        print_comparisons(rows, QUALITY)
