"""A server on loopback beside local calls, and under load: `server [overhead|load]`."""

import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import httpx
import networkx as nx
import numpy as np

from benchmarks.harness import Contender, compare, print_comparisons, print_header, print_row
from benchmarks.inputs import load
from coterie import algorithms, as_graph, evaluation
from tests.server.running import serving

N_CLIENTS, N_EXPERIMENTS_EACH = 50, 4
_MOST_PROBES = 10_000


def overhead(server):
    def cases(experiment):
        for name, graph, repeats in (
            ("karate", as_graph(nx.karate_club_graph()), 51),
            ("com-dblp", load("com-dblp").coterie, 7),
        ):
            yield from _beside_local_calls(experiment, name, graph, repeats)

    with server.client() as client, client.experiment() as experiment:
        print_comparisons(cases(experiment), "Modularity")


def _beside_local_calls(experiment, name, graph, repeats):
    def modularity(found):
        return found.newman_girvan_modularity().score

    def upload_and_run(seed):
        experiment.load_network(graph)
        return experiment.leiden(seed=seed)

    found = upload_and_run(0)
    experiment.evaluate(found)
    runs = [
        Contender("local", lambda seed: algorithms.leiden(graph, seed=seed), modularity),
        Contender("remote", lambda seed: experiment.leiden(seed=seed), modularity),
    ]
    yield f"leiden, {name}", compare(runs, repeats)
    first_runs = [runs[0], Contender("remote", upload_and_run, modularity)]
    yield f"upload and first leiden, {name}", compare(first_runs, repeats)
    scorings = [
        Contender("local", lambda _: evaluation.evaluate(found), lambda scores: scores["modularity"]),
        Contender("remote", lambda _: experiment.evaluate(found), lambda scores: scores["modularity"]),
    ]
    yield f"evaluate, {name}", compare(scorings, 5)


def under_load(server):
    """The probe has a process of its own, so that it does not wait for the clients' GIL."""
    graphs = [
        as_graph(nx.relabel_nodes(nx.ring_of_cliques(20 + number, 6), lambda node, n=number: f"{n}-{node}"))
        for number in range(N_CLIENTS)
    ]
    expected = [algorithms.leiden(graph, seed=number).communities for number, graph in enumerate(graphs)]

    def n_wrong(number):
        with server.client() as client:
            return sum(
                _whole_experiment(client, graphs[number], number) != expected[number]
                for _ in range(N_EXPERIMENTS_EACH)
            )

    context = multiprocessing.get_context("spawn")
    with (
        ThreadPoolExecutor(N_CLIENTS) as clients,
        ProcessPoolExecutor(1, context) as prober,
        tempfile.TemporaryDirectory() as folder,
    ):
        list(clients.map(n_wrong, range(4)))  # Every worker loads its kernels.
        stop = Path(folder) / "stop"
        prober.submit(_probe, server.url, Path(folder)).result()
        probing, start = prober.submit(_probe, server.url, stop), time.perf_counter()
        try:
            wrong = sum(clients.map(n_wrong, range(N_CLIENTS)))
        finally:
            seconds = time.perf_counter() - start
            stop.touch()
        waits = np.array(probing.result()) * 1000
    print_header("Clients", "Experiments", "Wrong", "Seconds", "Probes", "Median ms", "p99 ms", "Most ms")
    figures = (f"{figure:.1f}" for figure in np.percentile(waits, [50, 99, 100]))
    print_row(N_CLIENTS, N_CLIENTS * N_EXPERIMENTS_EACH, wrong, f"{seconds:.1f}", waits.size, *figures)


def _whole_experiment(client, graph, seed):
    with client.experiment() as experiment:
        experiment.load_network(graph)
        found = experiment.leiden(seed=seed)
        experiment.evaluate(found)
        experiment.compare(found, experiment.louvain())
        return found.communities


def _probe(url, stop):
    waits = []
    with httpx.Client(trust_env=False) as http:
        while not stop.exists() and len(waits) < _MOST_PROBES:
            start = time.perf_counter()
            http.get(f"{url}/health").raise_for_status()
            waits.append(time.perf_counter() - start)
            time.sleep(0.01)
    return waits


def main(*chosen):
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as server:
        for name, part in (("overhead", overhead), ("load", under_load)):
            if name in chosen or not chosen:
                part(server)
