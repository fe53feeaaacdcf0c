"""The measures beside their peers. Arguments pick parts: cdlib, native, dblp, hard."""

from functools import partial

import networkx
import numpy as np

from benchmarks.harness import Contender, compare, print_comparisons, print_header, print_row
from benchmarks.inputs import load
from benchmarks.peers import cdlib_module
from coterie import algorithms, as_clustering, evaluation

_CDLIB_ENDLESS = (
    "omega",
    "ecs",
    *(f"overlapping_normalized_mutual_information_{end}" for end in ("LFK", "MGH")),
)
_CDLIB_INSTANT = 0.1
_AGAIN = "conductance, from the same networkx graph again"


def _ours(name, *inputs):
    return Contender("coterie", lambda _: evaluation.find_measure(name)(*inputs), lambda result: result.score)


def _against_cdlib():
    """Every measure that takes CDlib over 0.1 s, on the planted partition and Leiden's."""
    data, their_measures = load("lfr-10000"), cdlib_module("evaluation")
    truth, found = as_clustering(data.truth, data.coterie), algorithms.leiden(data.coterie, seed=0)
    their_truth, their_found = (
        cdlib_module("classes").NodeClustering(each.communities, data.networkx) for each in (truth, found)
    )
    inputs = {"fitness": (data.coterie, truth), "comparison": (found, truth)}
    their_inputs = {"fitness": (data.networkx, their_truth), "comparison": (their_found, their_truth)}
    cases = [
        (each.name, each, inputs[each.role])
        for each in evaluation.measures()
        if hasattr(their_measures, each.name) and each.name != "purity"  # The graph has no attributes.
    ]
    conductance = evaluation.find_measure("conductance")
    cases += [
        (title, conductance, (data.networkx, truth)) for title in ("conductance, from networkx", _AGAIN)
    ]
    print_header("Measure", "coterie ms", "CDlib ms", "Ratio")
    for title, measure, own in cases:
        call = partial(getattr(their_measures, measure.name), *their_inputs[measure.role])
        peer = Contender(
            "CDlib", lambda _, call=call: call(), limit=3 if measure.name in _CDLIB_ENDLESS else None
        )
        with networkx.config(cache_converted_graphs=title == _AGAIN):
            ours, theirs = compare([_ours(measure.name, *own), peer]).values()
        if theirs.seconds > _CDLIB_INSTANT:
            over, ratio = "" if theirs.finished else "over ", theirs.seconds / ours.seconds
            print_row(
                title,
                f"{1e3 * ours.seconds:.2g}",
                f"{over}{1e3 * theirs.seconds:,.0f}",
                f"{over}{ratio:,.0f}x",
            )


def _random_labels(n_nodes, n_communities, noise):
    rng = np.random.default_rng(0)
    labels = rng.integers(n_communities, size=n_nodes)
    return labels, np.where(rng.random(n_nodes) < noise, rng.integers(n_communities, size=n_nodes), labels)


def _against_native():
    from sklearn import metrics

    for name in ("com-dblp", "lfr-100000", "knn-100000"):
        data = load(name)
        found = algorithms.leiden(data.coterie, seed=0)
        weights = data.igraph.es["weight"] if data.coterie.weighted else None
        call = partial(data.igraph.modularity, found.labels.tolist(), weights)
        peer = Contender("igraph", lambda _, call=call: call(), float)
        yield f"modularity, {name}", compare([_ours("modularity", data.coterie, found), peer], repeats=9)
    peers = {
        "nmi": metrics.normalized_mutual_info_score,
        "ari": metrics.adjusted_rand_score,
        "ami": metrics.adjusted_mutual_info_score,
    }
    for noise in (0.2, 1.0):
        labels = _random_labels(10**6, 5000, noise)
        for name, score in peers.items():
            call = partial(score, *labels)
            peer = Contender("scikit-learn", lambda _, call=call: call(), float, 5 if name == "ami" else None)
            yield f"{name}, {noise:.0%} relabelled", compare([_ours(name, *labels), peer])


def _on_dblp():
    data = load("com-dblp")
    graph = data.coterie
    found, truth = algorithms.leiden(graph, seed=0), as_clustering(data.truth, graph)
    for threads in (1, 2):
        contenders = [
            Contender("evaluate", lambda _, threads=threads: evaluation.evaluate(found, threads=threads)),
            Contender(
                "leiden", lambda seed, threads=threads: algorithms.leiden(graph, seed=seed, threads=threads)
            ),
        ]
        yield f"Leiden's partition, threads={threads}", compare(contenders, repeats=5)
    yield "The true cover", compare([Contender("evaluate", lambda _: evaluation.evaluate(truth))])
    yield "avg_distance of Leiden's", compare([_ours("avg_distance", graph, found)], repeats=1)
    for name in ("omega", "onmi_lfk", "onmi_mgh", "f1", "nf1"):
        yield name, compare([_ours(name, found, truth)])
    yield "All comparisons", compare([Contender("compare", lambda _: evaluation.compare(found, truth))])


def _hard_inputs():
    """Inputs on which a dense table or a cubic matching would not finish."""
    for n_communities, noise in ((5000, 1.0), (200_000, 0.2), (200_000, 1.0)):
        labels = _random_labels(10**6, n_communities, noise)
        contender = Contender("compare", lambda _, labels=labels: evaluation.compare(*labels))
        yield f"{n_communities:,} communities, {noise:.0%} relabelled", compare([contender], repeats=1)
    graph = load("email-enron").coterie
    found, egos = algorithms.leiden(graph, seed=0), algorithms.ego_networks(graph)
    yield (
        "Ego networks of email-enron",
        compare([Contender("evaluate", lambda _: evaluation.evaluate(egos))], 1),
    )
    yield "Those with Leiden", compare([Contender("compare", lambda _: evaluation.compare(egos, found))], 1)


def main(*arguments):
    parts = arguments or {"cdlib", "native", "dblp", "hard"}
    if "cdlib" in parts:
        _against_cdlib()
    for part, cases in (("native", _against_native), ("dblp", _on_dblp), ("hard", _hard_inputs)):
        if part in parts:
            print_comparisons(cases(), "Score")
