"""What several suites ask of the same peer."""

import contextlib
import importlib
import io
import random

from benchmarks.harness import Contender


def cdlib_module(name):
    """Import a module of CDlib without the notices that it prints."""
    with contextlib.redirect_stdout(io.StringIO()):
        return importlib.import_module(f"cdlib.{name}")


def cdlib_method(data, name, score, limit, **options):
    """A limit also gives the run a scratch folder, which it needs: `node_perception` deletes ./tmp."""
    method, graph = getattr(cdlib_module("algorithms"), name), data.networkx
    import cdlib

    def run(seed):
        cdlib.seed(seed)
        return method(graph, **options)

    return Contender("CDlib", run, score, limit)


def igraph_method(data, name, score, limit=None, **options):
    """A dendrogram is cut where igraph would cut it."""
    method = getattr(data.igraph, f"community_{name}")

    def run(seed):
        random.seed(seed)
        found = method(**options)
        return found.as_clustering() if hasattr(found, "as_clustering") else found

    return Contender("igraph", run, score, limit)


def networkit_call(name, call, score, threads):
    """NetworKit takes its seed and threads as global settings."""
    import networkit

    def run(seed):
        networkit.setNumberOfThreads(threads)
        networkit.setSeed(seed, False)
        return call()

    return Contender(f"{name}, {threads} thread{'s' * (threads > 1)}", run, score)
