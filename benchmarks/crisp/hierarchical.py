"""The methods that build a dendrogram."""

from benchmarks.crisp import LFR_GRAPHS, Case, modularity, nmi
from benchmarks.crisp.classic import cdlib_method, weights_of
from benchmarks.harness import Contender
from coterie import algorithms


def _limit(data, n_nodes, seconds):
    """Run a peer once, and not for ever, on a graph of over `n_nodes`."""
    return seconds if data.n_nodes > n_nodes else None


def _greedy_modularity(data):
    ours, theirs, score = data.coterie, data.igraph, modularity(data)
    return [
        Contender("coterie", lambda _: algorithms.greedy_modularity(ours), score),
        Contender(
            "igraph",
            lambda _: theirs.community_fastgreedy(weights_of(data)).as_clustering(),
            score,
            _limit(data, 5000, 10),
        ),
    ]


def _walktrap(data):
    ours, theirs, score = data.coterie, data.igraph, modularity(data)
    return [
        Contender("coterie", lambda _: algorithms.walktrap(ours), score),
        Contender(
            "igraph",
            lambda _: theirs.community_walktrap(weights_of(data)).as_clustering(),
            score,
            _limit(data, 5000, 40),
        ),
    ]


def _girvan_newman(data):
    ours, theirs, score = data.coterie, data.igraph, modularity(data)
    return [
        Contender("coterie, 1 thread", lambda _: algorithms.girvan_newman(ours, threads=1), score),
        Contender("coterie, 2 threads", lambda _: algorithms.girvan_newman(ours, threads=2), score),
        Contender(
            "igraph",
            lambda _: theirs.community_edge_betweenness().as_clustering(),
            score,
            _limit(data, 150, 40),
        ),
    ]


def _beside_cdlib(name, options, most_nodes):
    def contenders(data):
        ours, arguments, score = data.coterie, options(data), nmi(data)
        listed = [Contender("coterie", lambda _: getattr(algorithms, name)(ours, **arguments), score)]
        if data.n_nodes <= most_nodes:  # CDlib's matrices are dense.
            listed.append(cdlib_method(data, name, 8, **arguments))
        return listed

    return contenders


_WITH_TRUTH = (*LFR_GRAPHS, "football", "cora")

CASES = {
    "greedy_modularity": Case(
        _greedy_modularity, (*LFR_GRAPHS, "knn-10000", "pgp", "ca-condmat", "com-dblp")
    ),
    "walktrap": Case(_walktrap, (*LFR_GRAPHS[:2], "knn-10000", "power-grid", "pgp", "ego-facebook")),
    "girvan_newman": Case(_girvan_newman, ("dolphins", "football", "jazz", "lfr-300"), repeats=3),
    "agdl": Case(
        _beside_cdlib("agdl", lambda data: {"number_communities": len(data.truth), "kc": 4}, 10_000),
        _WITH_TRUTH,
        "NMI",
    ),
    "gdmp2": Case(_beside_cdlib("gdmp2", lambda _: {}, 10_000), _WITH_TRUTH, "NMI"),
}
