"""Label propagation, fluids, annealing, the leading eigenvector and the two k-class fits."""

import contextlib
import io
import random

from benchmarks.crisp import LFR_GRAPHS, Case, modularity, nmi
from benchmarks.harness import Contender
from coterie import algorithms

WITH_TRUTH = ("football", "lastfm-asia")


def igraph_method(data, name, score, limit=None, **options):
    graph = data.igraph

    def run(seed):
        random.seed(seed)
        return getattr(graph, f"community_{name}")(**options)

    return Contender("igraph", run, score, limit)


def cdlib_method(data, name, limit, **options):
    with contextlib.redirect_stdout(io.StringIO()):
        import cdlib.algorithms
    graph = data.networkx

    def run(seed):
        cdlib.seed(seed)
        return getattr(cdlib.algorithms, name)(graph, **options)

    return Contender("CDlib", run, nmi(data), limit)


def ours(data, name, score, label="coterie", **options):
    graph, method = data.coterie, getattr(algorithms, name)
    return Contender(label, lambda seed: method(graph, seed=seed, threads=1, **options), score)


def weights_of(data):
    return None if data.weights is None else "weight"


def label_propagation(data):
    import networkit

    graph = data.networkit

    def plp(threads):
        def run(seed):
            networkit.setNumberOfThreads(threads)
            networkit.setSeed(seed, False)
            return networkit.community.PLP(graph).run().getPartition()

        return Contender(f"NetworKit PLP, {threads} thread{'s' * (threads > 1)}", run, nmi(data))

    peer = igraph_method(data, "label_propagation", nmi(data))
    return [ours(data, "label_propagation", nmi(data)), plp(1), plp(2), peer]


def async_fluid(data):
    k = len(data.truth)
    peer = igraph_method(data, "fluid_communities", nmi(data), no_of_communities=k)
    return [ours(data, "async_fluid", nmi(data), k=k), peer]


def spinglass(data):
    score, limit = modularity(data), 30 if data.n_nodes > 500 else None
    peer = igraph_method(data, "spinglass", score, limit, weights=weights_of(data))
    return [ours(data, "spinglass", score), peer]


def eigenvector(data):
    score, limit = modularity(data), 12 if data.n_nodes > 10_000 else None
    peer = igraph_method(data, "leading_eigenvector", score, limit, weights=weights_of(data))
    return [ours(data, "eigenvector", score), peer]


def em(data):
    """k is the true number, up to 200."""
    k = min(len(data.truth), 200)
    peer = [cdlib_method(data, "em", 15, k=k)] if data.n_nodes <= 10_000 else []
    return [ours(data, "em", nmi(data), k=k), *peer]


def der(data):
    """CDlib has only k = 2."""
    k = min(len(data.truth), 200)
    peer = [cdlib_method(data, "der", 15)] if data.n_nodes <= 10_000 else []
    return [ours(data, "der", nmi(data)), *peer, ours(data, "der", nmi(data), f"coterie, k={k}", k=k)]


CASES = {
    "label_propagation": Case(label_propagation, (*LFR_GRAPHS, *WITH_TRUTH, "cora"), "NMI", 21),
    "async_fluid": Case(async_fluid, (*LFR_GRAPHS, *WITH_TRUTH), "NMI", 21),
    "spinglass": Case(spinglass, ("lfr-1000", "lfr-10000", "football", "jazz", "power-grid")),
    "eigenvector": Case(eigenvector, (*LFR_GRAPHS, "jazz", "pgp", "ego-facebook")),
    "em": Case(em, (*LFR_GRAPHS, *WITH_TRUTH), "NMI"),
    "der": Case(der, (*LFR_GRAPHS, *WITH_TRUTH), "NMI"),
}
