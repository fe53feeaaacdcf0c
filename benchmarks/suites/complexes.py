"""Methods for dense spots, complexes and their kin: `complexes SECTION [METHOD ...] [INPUT ...] [ours]`.

speed  beside CDlib and native peers on one thread, at a size that CDlib finishes
yeast  the protein methods and `markov_clustering` against the known complexes of yeast-collins
reach  alone, on an LFR graph of 10 million edges
hubs   alone, on networks with hubs and dense cores

`ours` leaves the peers out. CDlib's `bimlpa` needs the package BiMLPA, and karateclub is a peer if it is
installed. An input may also be a kind of the `width` suite, such as `stars-300000`.
"""

import functools
import sys
from importlib.util import find_spec
from types import SimpleNamespace

import networkx as nx
import numpy as np

from benchmarks.harness import (
    Contender,
    compare,
    measure,
    print_comparisons,
    print_header,
    print_row,
    processor_timed,
)
from benchmarks.peers import cdlib_method
from benchmarks.suites.crisp import load_input
from benchmarks.suites.overlapping import scores
from coterie import InputError, algorithms
from coterie.registry.methods import find_method

_PEER_SECONDS = 15
_SMALL, _MEDIUM = "lfr-1000", "lfr-10000"
_PROTEIN_METHODS = ("cluster_one", "mcode", "ipca", "dpclus", "coach", "graph_entropy", "wCommunity")
_TIMED_ON = {
    "label_propagation_cordasco_gargano": _MEDIUM,
    "lpanni": _SMALL,
    "bimlpa": _SMALL,
    "k_core": _MEDIUM,
    "k_truss": _MEDIUM,
    "egonet_splitter": _SMALL,
    "core_expansion": _SMALL,
    "well_connected": _MEDIUM,
    "cluster_one": _MEDIUM,
    "mcode": _MEDIUM,
    **dict.fromkeys(("ipca", "dpclus", "coach", "graph_entropy", "wCommunity"), _SMALL),
}
_NOT_IN_CDLIB = ("k_core", "k_truss", "well_connected", "cluster_one")
_INPUTS = {
    "reach": ["lfr-1000000-0.4"],
    "hubs": ["email-enron", "ego-facebook", "github-musae", "stars-300000", "mesh-300000"],
}

_load = functools.cache(load_input)


def _two_sided(given):
    """Keep the edges between odd and even nodes."""
    return find_method("bimlpa").example(given.coterie)


def _native_peers(name, given, score):
    if name == "k_core":
        return [Contender("igraph, core numbers only", lambda _, graph=given.igraph: graph.coreness())]
    if name == "k_truss":
        return [
            Contender(
                "networkx, k=5", lambda _, graph=given.networkx: nx.k_truss(graph, 5), limit=_PEER_SECONDS
            )
        ]
    if name == "egonet_splitter" and find_spec("karateclub"):
        from karateclub import EgoNetSplitter

        def split(_):
            model = EgoNetSplitter()
            model.fit(given.networkx)
            homes = model.get_memberships()
            return SimpleNamespace(
                communities=nx.utils.groups({(node, each): each for node in homes for each in homes[node]})
            )

        def score_split(found):
            return score(
                SimpleNamespace(
                    communities=[{node for node, _ in pairs} for pairs in found.communities.values()]
                )
            )

        return [Contender("karateclub", split, score_split, _PEER_SECONDS)]
    return []


def _compare(name, given, with_peers):
    graph = _two_sided(given) if name == "bimlpa" else given.coterie
    score = functools.partial(scores, given=given) if given.truth else None
    contenders = [
        Contender("coterie", lambda seed: getattr(algorithms, name)(graph, seed=seed, threads=1), score)
    ]
    if with_peers and name not in _NOT_IN_CDLIB:
        contenders.append(
            cdlib_method(SimpleNamespace(networkx=graph.to_networkx()), name, score, _PEER_SECONDS)
        )
    if with_peers:
        contenders += _native_peers(name, given, score)
    return f"{name}, {given.name}", compare(contenders, repeats=5)


def _complex_scores(found, given):
    """Return the F1 of `scores`, and the three scores of Nepusz, Yu and Paccanaro (2012).

    Those are the share of known complexes that are matched with an affinity above 0.25, the geometric
    accuracy and the maximum matching ratio. They count only sets of three or more proteins.
    """
    from scipy.optimize import linear_sum_assignment

    known, predicted = (
        [set(each) for each in sets if len(each) >= 3] for sets in (given.truth, found.communities)
    )
    shared = np.array([[len(first & second) for second in predicted] for first in known], float)
    known_sizes, sizes = (np.array(list(map(len, sets))) for sets in (known, predicted))
    affinities = shared**2 / np.outer(known_sizes, sizes)
    sensitivity, precision = (
        shared.max(axis=1).sum() / known_sizes.sum(),
        shared.max(axis=0).sum() / shared.sum(),
    )
    matching = affinities[linear_sum_assignment(affinities, maximize=True)].sum() / len(known)
    figures = (affinities.max(axis=1) > 0.25).mean(), np.sqrt(sensitivity * precision), matching
    return len(predicted), scores(found, given)[1], *np.round(figures, 3)


def _yeast(names, with_peers):
    given = _load("yeast-collins")
    score = functools.partial(_complex_scores, given=given)

    def compare_on_yeast(name):
        contenders = [
            Contender(
                "coterie", lambda seed: getattr(algorithms, name)(given.coterie, seed=seed, threads=1), score
            )
        ]
        if with_peers and name not in _NOT_IN_CDLIB:
            contenders.append(cdlib_method(given, name, score, _PEER_SECONDS))
        return name, compare(contenders)

    print_comparisons(map(compare_on_yeast, names), "Sets / F1 / Matched / Accuracy / Matching ratio")


def _run_alone(method, given):
    """Return the cells of a row."""
    graph = method.example(given.coterie).checked()

    def run(seed):
        return processor_timed(lambda: method(graph, seed=seed, threads=1).sizes)

    try:
        measured = measure(Contender(method.name, run, lambda outcome: outcome))
    except InputError:
        return f"{graph.n_edges:,}", "refused", "", "", ""
    (sizes, seconds), megabytes = measured.quality, measured.megabytes or 0
    return (
        f"{graph.n_edges:,}",
        f"{seconds:.2f}",
        f"{megabytes:,.0f}",
        f"{sizes.size:,}",
        f"{sizes.max(initial=0):,}",
    )


def _alone(names, inputs):
    print_header("Method", "Input", "Edges", "Processor seconds", "Peak MB", "Communities", "Largest")
    for method in map(find_method, names):
        _run_alone(method, _load("football"))
        for name in inputs:
            print_row(method.name, name, *_run_alone(method, _load(name)))


def main(section="speed", *arguments):
    names = [word for word in arguments if word in algorithms.__all__]
    inputs, with_peers = [word for word in arguments if word not in (*names, "ours")], "ours" not in arguments
    if section == "yeast":
        _yeast(names or (*_PROTEIN_METHODS, "markov_clustering"), with_peers)
    elif section in _INPUTS:
        _alone(names or _TIMED_ON, inputs or _INPUTS[section])
    elif section == "speed":
        cases = [(name, each) for name in names or _TIMED_ON for each in inputs or [_TIMED_ON[name]]]
        print_comparisons((_compare(name, _load(each), with_peers) for name, each in cases), "NMI / F1")
    else:
        sys.exit(f"Name a section first: speed, yeast, {', '.join(_INPUTS)}.")
