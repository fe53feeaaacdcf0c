"""Infomap beside the infomap package and igraph."""

from benchmarks.crisp import LFR_GRAPHS, Case
from benchmarks.harness import Contender
from coterie import algorithms

INPUTS = (*LFR_GRAPHS, "power-grid", "pgp", "email-enron", "polblogs", "com-dblp")


def _contenders(data, two_level):
    import infomap

    flags = f"--silent {'-2' if two_level else ''} {'-d' if data.directed else ''}"
    sources, targets, weights = data.coterie.edge_arrays()
    links = list(zip(sources.tolist(), targets.tolist(), weights.tolist(), strict=True))
    prepared = [infomap.Infomap(f"{flags} --seed {seed + 1}") for seed in range(3)]
    for package in prepared:
        package.add_links(links)

    def ours(seed):
        return algorithms.infomap(data.coterie, two_level=two_level, seed=seed, threads=1)

    contenders = [
        Contender("coterie", ours, lambda found: found.codelength),
        Contender("infomap", lambda seed: prepared[seed].run(), lambda result: result.codelength),
    ]
    if two_level and not data.directed:  # igraph has two levels only, and another directed flow.
        graph, weight = data.igraph, None if data.weights is None else "weight"
        contenders.append(
            Contender(
                "igraph",
                lambda _: graph.community_infomap(weight, trials=1),
                lambda found: found.codelength,
                20,
            )
        )
    return contenders


CASES = {
    "infomap": Case(lambda data: _contenders(data, True), INPUTS, "Codelength"),
    "infomap-multilevel": Case(lambda data: _contenders(data, False), INPUTS, "Codelength"),
}
