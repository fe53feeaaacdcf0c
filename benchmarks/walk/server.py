"""The steps of an experiment on a server on loopback, which keeps its own limits."""

import time
from itertools import pairwise

from benchmarks.harness import print_header, print_row, processor_seconds
from tests.server.running import serving


def _seconds_spent(server):
    """The processor time of the client, the server and its workers."""
    return time.process_time() + processor_seconds(server.process.pid)


def _experiment(server, client, graph):
    with client.experiment() as experiment:
        marks = [_seconds_spent(server)]
        experiment.load_network(graph)
        marks.append(_seconds_spent(server))
        found = experiment.leiden(seed=0)
        marks.append(_seconds_spent(server))
        experiment.evaluate(found)
        marks.append(_seconds_spent(server))
    return " / ".join(f"{after - before:.2f}" for before, after in pairwise(marks))


def walk_server(samples, folder):
    """Print the seconds to upload, to run Leiden and to evaluate."""
    sizes = next(iter(samples.values()))
    print_header("Server: upload / leiden / evaluate", *(f"{sample.size:,} edges" for sample in sizes))
    with serving(folder, "--workers", 1) as server, server.client() as client:
        for kind, sizes in samples.items():
            print_row(kind, *(_experiment(server, client, sample.graph) for sample in sizes))
