"""Label propagation, fluids, annealing, the leading eigenvector and the two k-class fits."""

from benchmarks.crisp import LFR_GRAPHS, Case, by_cdlib, limit_above, modularity, nmi, ours
from benchmarks.peers import igraph_method, networkit_call

WITH_TRUTH = ("football", "lastfm-asia")


def label_propagation(data):
    import networkit

    graph, score = data.networkit, nmi(data)

    def plp():
        return networkit.community.PLP(graph).run().getPartition()

    return [
        ours(data, "label_propagation", score),
        *(networkit_call("NetworKit PLP", plp, score, threads) for threads in (1, 2)),
        igraph_method(data, "label_propagation", score),
    ]


def async_fluid(data):
    k = len(data.truth)
    peer = igraph_method(data, "fluid_communities", nmi(data), no_of_communities=k)
    return [ours(data, "async_fluid", nmi(data), k=k), peer]


def spinglass(data):
    score, limit = modularity(data), limit_above(data, 500, 30)
    peer = igraph_method(data, "spinglass", score, limit, weights=data.weight)
    return [ours(data, "spinglass", score), peer]


def eigenvector(data):
    score, limit = modularity(data), limit_above(data, 10_000, 12)
    peer = igraph_method(data, "leading_eigenvector", score, limit, weights=data.weight)
    return [ours(data, "eigenvector", score), peer]


def em(data):
    """k is the true number, up to 200."""
    k = min(len(data.truth), 200)
    return [ours(data, "em", nmi(data), k=k), *by_cdlib(data, "em", 15, k=k)]


def der(data):
    """CDlib has only k = 2."""
    k = min(len(data.truth), 200)
    peer = by_cdlib(data, "der", 15)
    return [ours(data, "der", nmi(data)), *peer, ours(data, "der", nmi(data), f"coterie, k={k}", k=k)]


CASES = {
    "label_propagation": Case(label_propagation, (*LFR_GRAPHS, *WITH_TRUTH, "cora"), "NMI", 21),
    "async_fluid": Case(async_fluid, (*LFR_GRAPHS, *WITH_TRUTH), "NMI", 21),
    "spinglass": Case(spinglass, ("lfr-1000", "lfr-10000", "football", "jazz", "power-grid")),
    "eigenvector": Case(eigenvector, (*LFR_GRAPHS, "jazz", "pgp", "ego-facebook")),
    "em": Case(em, (*LFR_GRAPHS, *WITH_TRUTH), "NMI"),
    "der": Case(der, (*LFR_GRAPHS, *WITH_TRUTH), "NMI"),
}
