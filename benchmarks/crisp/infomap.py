"""Infomap beside the infomap package and igraph."""

from operator import attrgetter

from benchmarks.crisp import LFR_GRAPHS, Case, ours
from benchmarks.harness import Contender
from benchmarks.peers import igraph_method

INPUTS = (*LFR_GRAPHS, "power-grid", "pgp", "email-enron", "polblogs", "com-dblp")


def _contenders(data, two_level):
    import infomap

    flags = f"--silent {'-2' if two_level else ''} {'-d' if data.directed else ''}"
    links = data.triples()
    prepared = [infomap.Infomap(f"{flags} --seed {seed + 1}") for seed in range(3)]
    for package in prepared:
        package.add_links(links)

    score = attrgetter("codelength")
    contenders = [
        ours(data, "infomap", score, two_level=two_level),
        Contender("infomap", lambda seed: prepared[seed].run(), score),
    ]
    if two_level and not data.directed:  # igraph has two levels only, and another directed flow.
        contenders.append(igraph_method(data, "infomap", score, 20, edge_weights=data.weight, trials=1))
    return contenders


CASES = {
    "infomap": Case(lambda data: _contenders(data, True), INPUTS, "Codelength"),
    "infomap-multilevel": Case(lambda data: _contenders(data, False), INPUTS, "Codelength"),
}
