"""The methods that build a dendrogram."""

from benchmarks.crisp import LFR_GRAPHS, Case, by_cdlib, limit_above, modularity, nmi, ours
from benchmarks.peers import igraph_method


def _beside_igraph(name, peer_name, limited_above, seconds):
    def contenders(data):
        score, limit = modularity(data), limit_above(data, limited_above, seconds)
        return [ours(data, name, score), igraph_method(data, peer_name, score, limit, weights=data.weight)]

    return contenders


def _girvan_newman(data):
    one_thread, peer = _beside_igraph("girvan_newman", "edge_betweenness", 150, 40)(data)
    return [one_thread, ours(data, "girvan_newman", modularity(data), "coterie, 2 threads", 2), peer]


def _agdl(data):
    options = {"number_communities": len(data.truth), "kc": 4}
    return [ours(data, "agdl", nmi(data), **options), *by_cdlib(data, "agdl", 8, **options)]


def _gdmp2(data):
    return [ours(data, "gdmp2", nmi(data)), *by_cdlib(data, "gdmp2", 8)]


_WITH_TRUTH = (*LFR_GRAPHS, "football", "cora")

CASES = {
    "greedy_modularity": Case(
        _beside_igraph("greedy_modularity", "fastgreedy", 5000, 10),
        (*LFR_GRAPHS, "knn-10000", "pgp", "ca-condmat", "com-dblp"),
    ),
    "walktrap": Case(
        _beside_igraph("walktrap", "walktrap", 5000, 40),
        (*LFR_GRAPHS[:2], "knn-10000", "power-grid", "pgp", "ego-facebook"),
    ),
    "girvan_newman": Case(_girvan_newman, ("dolphins", "football", "jazz", "lfr-300")),
    "agdl": Case(_agdl, _WITH_TRUTH, "NMI"),
    "gdmp2": Case(_gdmp2, _WITH_TRUTH, "NMI"),
}
