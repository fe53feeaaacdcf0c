"""Searches and studies: `ensembles [SECTION ...] [ours]`.

leiden, louvain             a 50-point search over the resolution from a networkx graph, beside CDlib's
threads, processes, runner  two workers against one, on twelve runs of about a second
study                       nine methods on 40 LFR graphs, afresh and from the store, with their mean NMI
`ours` leaves CDlib out.
"""

import tempfile
import time
from functools import partial

from benchmarks.harness import Contender, compare, print_comparisons, print_header, print_row
from benchmarks.inputs import load
from benchmarks.peers import cdlib_module
from coterie import benchmark, ensemble, evaluation

_RANGE = (0.1, 5.05, 0.1)
_N_RUNS = 12
_METHODS = "leiden louvain infomap walktrap label_propagation greedy_modularity eigenvector rb_pots".split()  # noqa: SIM905


def _cdlib_search(method, graph):
    search, function = cdlib_module("ensemble"), getattr(cdlib_module("algorithms"), method)
    parameter = search.Parameter("resolution_parameter" if method == "leiden" else "resolution", *_RANGE)
    score = cdlib_module("evaluation").newman_girvan_modularity
    return lambda _: search.grid_search(graph, function, [parameter], score)


def _search(method, with_cdlib):
    graph = load("lfr-10000-0.3").networkx

    def ours(seed, threads=None):
        resolutions = [ensemble.Parameter("resolution", *_RANGE)]
        score = evaluation.newman_girvan_modularity
        return ensemble.grid_search(graph, method, resolutions, score, seed=seed, threads=threads)

    def modularity(best):
        return evaluation.newman_girvan_modularity(graph, best[0].communities).score

    contenders = [
        Contender("coterie", ours, modularity),
        Contender("coterie, one thread", partial(ours, threads=1), modularity),
    ]
    if with_cdlib:
        contenders.append(Contender("CDlib", _cdlib_search(method, graph), modularity, limit=100))
    print_comparisons([(f"{method}, end to end", compare(contenders, repeats=5))], "Best modularity")


def _spin(graph, steps, turn=0):
    """A method in plain Python, which holds the GIL."""
    for _ in range(steps):
        pass
    return [0] * graph.n_nodes


def _steps_a_second():
    graph, started = benchmark.PP(2, 5, 1, 0)[0], time.process_time()
    _spin(graph, 10**7)
    return int(10**7 / (time.process_time() - started))


def _workers(section):
    graph = load("lfr-200000-0.4" if section == "threads" else "lfr-10000-0.3").coterie
    own, turns = partial(_spin, steps=_steps_a_second()), range(_N_RUNS)
    grid = partial(ensemble.grid_execution, graph)
    name, run = {
        "threads": (
            "grid, leiden",
            lambda n: list(grid("leiden", {"n_iterations": 10, "seed": turns}, threads=n)),
        ),
        "processes": ("grid, plain Python", lambda n: list(grid(own, {"turn": turns}, threads=n))),
        "runner": ("study, plain Python", lambda n: benchmark.run(own, graph, repeats=_N_RUNS, threads=n)),
    }[section]
    contenders = [Contender("two workers", lambda seed: run(2)), Contender("one", lambda seed: run(1))]
    print_comparisons([(name, compare(contenders))], "")


def _study():
    def fast_propagation(graph, seed):
        import networkx as nx

        return nx.community.fast_label_propagation_communities(graph.to_networkx(), seed=seed)

    mixings = [0.1, 0.3, 0.5, 0.7]
    graphs = benchmark.grid(
        benchmark.LFR, n=1000, tau1=2, tau2=1, average_degree=20, mu=mixings, repeats=10, seed=1
    )
    print_header("Study", "Runs", "Seconds")
    with tempfile.TemporaryDirectory() as store:
        for name in ("afresh", "from the store"):
            started = time.perf_counter()
            runs = benchmark.run([fast_propagation, *_METHODS], graphs, threads=2, timeout=30, store=store)
            print_row(name, len(runs), f"{time.perf_counter() - started:.2f}")
    print_header("Mean NMI", *(f"mu {mixing}" for mixing in mixings))
    means = runs.to_frame().pivot("mu", index="method", values="nmi", aggregate_function="mean")
    for method, *values in means.iter_rows():
        print_row(method, *(f"{value:.3f}" for value in values))


def main(*arguments):
    sections = {method: partial(_search, method, "ours" not in arguments) for method in ("leiden", "louvain")}
    sections |= {name: partial(_workers, name) for name in ("threads", "processes", "runner")}
    sections["study"] = _study
    for name in [name for name in sections if name in arguments] or sections:
        sections[name]()
