"""`python -m benchmarks trust PART`: consensus, sweep, hierarchy, update or methods."""

from functools import partial

import networkx as nx
import numpy as np

from benchmarks.harness import Contender, compare, print_comparisons, print_header, print_row, run_part, timed
from benchmarks.inputs import Input, load
from coterie import algorithms, benchmark, ensemble, evaluation


def consensus():
    print_header(
        "Graph", "20 runs, s", "Consensus, s", "ARI of two: runs / consensus", "AMI with truth: the same"
    )
    ensemble.consensus(load("dolphins").coterie, seed=0)
    for name in (
        "lfr-1000-0.6",
        "lfr-10000-0.3",
        "lfr-10000-0.6",
        "email-eu-core",
        "cora",
        "lastfm-asia",
        "com-dblp",
    ):
        data = load(name)
        singles, plain = timed(list, ensemble.grid_execution(data.coterie, "leiden", {"seed": range(20)}))
        (first, seconds), (second, _) = (
            timed(ensemble.consensus, data.coterie, seed=seed) for seed in (0, 1)
        )
        alike = np.mean(
            [a.adjusted_rand_index(b).score for a, b in zip(singles[::2], singles[1::2], strict=True)]
        )
        truth = ""
        if name != "com-dblp":
            score = partial(evaluation.adjusted_mutual_information, data.truth_labels)
            means = (np.mean([score(each).score for each in some]) for some in (singles, (first, second)))
            truth = " / ".join(f"{mean:.3f}" for mean in means)
        print_row(
            name,
            f"{plain:.2g}",
            f"{seconds:.2g}",
            f"{alike:.3f} / {first.adjusted_rand_index(second).score:.3f}",
            truth,
        )


def sweep():
    def two_levels(n_groups, size):
        outer = np.kron(np.eye(n_groups), np.ones((n_groups, n_groups)))
        chances = 1 / (n_groups**2 * size) + 8 / (n_groups * size) * outer + 12 / size * np.eye(n_groups**2)
        return benchmark.SBM([size] * n_groups**2, chances, seed=1)[0]

    graphs = {f"{n} groups of {n} groups of {size}": two_levels(n, size) for n, size in ((4, 30), (8, 50))}
    print_header("Graph", "Steps", "Seconds", "Plateaus: communities (resolutions)")
    for name, graph in (
        graphs | {name: load(name).coterie for name in ("football", "knn-10000", "lfr-10000-0.3")}
    ).items():
        found, seconds = timed(ensemble.resolution_sweep, graph, seed=0)
        plateaus = (f"{each.n_communities} ({each.start:g} to {each.end:g})" for each in found.plateaus)
        print_row(name, len(found.steps), f"{seconds:.2g}", ", ".join(plateaus))


def hierarchy():
    import graspologic_native

    def case(data, cap):
        edges = [(str(u), str(v), weight) for u, v, weight in data.triples()]

        def of_peer(rows):
            top, leaves = np.zeros((2, data.n_nodes), int)
            for row in rows:
                for labels, holds in ((top, row.level == 0), (leaves, row.is_final_cluster)):
                    if holds:
                        labels[int(row.node)] = row.cluster
            return scores(top, leaves)

        def scores(*levels):
            modularities = (evaluation.newman_girvan_modularity(data.coterie, each).score for each in levels)
            return *modularities, np.bincount(levels[1]).max()

        ours = Contender(
            "coterie",
            lambda seed: ensemble.hierarchy(data.coterie, cap, seed=seed),
            lambda tree: scores(tree.levels[0].labels, tree.leaves.labels),
        )
        # The peer splits a community of `max_cluster_size` nodes too.
        peer = Contender(
            "graspologic-native",
            lambda seed: graspologic_native.hierarchical_leiden(
                edges, max_cluster_size=cap + 1, seed=seed + 1
            ),
            of_peer,
        )
        return f"{data.name}, cap {cap}", compare([ours, peer], repeats=1 if data.n_nodes > 10**5 else 3)

    cases = [("ca-condmat", 50), ("as-22july06", 50), ("com-dblp", 50), ("com-dblp", 10)]
    print_comparisons(
        (case(load(name), cap) for name, cap in cases), "Modularity of top / of leaves / largest leaf"
    )


def _altered(data, rng):
    """Remove 0.5% of the edges, and add as many between random nodes."""
    count = data.sources.size // 200
    kept = rng.permutation(data.sources.size)[count:]
    ends = (
        np.append(each[kept], rng.integers(data.n_nodes, size=count)) for each in (data.sources, data.targets)
    )
    return Input(data.name, *ends)


def _share_kept(old, new):
    before, after = (each.community_ids[each.labels] for each in (old, new))
    shared = min(before.size, after.size)
    return np.count_nonzero(before[:shared] == after[:shared]) / before.size


def update(name="com-dblp"):
    first = data = load(name)
    rng, found = np.random.default_rng(0), algorithms.leiden(data.coterie, seed=0)
    ensemble.update(found, _altered(data, np.random.default_rng(1)).coterie)  # Loads the kernels.
    print_header("Update", "Seconds", "Fresh run, s", "Nodes that keep their id", "Modularity", "Fresh run's")
    for step in range(1, 51):
        data, old = _altered(data, rng), found
        found, seconds = timed(ensemble.update, old, data.coterie, seed=step)
        if step in (1, 2, 10, 25, 50):
            fresh, plain = timed(algorithms.leiden, data.coterie, seed=step)
            kept = f"{_share_kept(old, found):.1%}"
            print_row(
                step, f"{seconds:.2g}", f"{plain:.2g}", kept, f"{found.quality:.4f}", f"{fresh.quality:.4f}"
            )

    tree, graph = ensemble.hierarchy(first.coterie, 50, seed=0), _altered(first, rng).coterie
    fresh, plain = timed(ensemble.hierarchy, graph, 50, seed=1)
    print_header(
        "Hierarchy", "Seconds", "Nodes that keep their leaf", "Largest leaf", "Modularity of top / of leaves"
    )
    rows = {"fresh": (fresh, plain)} | {
        f"update, inertia {inertia}": timed(ensemble.update, tree, graph, inertia=inertia, seed=1)
        for inertia in (0.1, 0.5)
    }
    for label, (new, seconds) in rows.items():
        kept = "" if new is fresh else f"{_share_kept(tree.leaves, new.leaves):.1%}"
        scores = (f"{each.newman_girvan_modularity().score:.4f}" for each in (new.levels[0], new.leaves))
        print_row(label, f"{seconds:.2g}", kept, new.leaves.sizes.max(), " / ".join(scores))


def methods():
    names = (
        "lfr-1000-0.3",
        "lfr-1000-0.6",
        "lfr-10000-0.3",
        "lfr-10000-0.6",
        "football",
        "email-eu-core",
        "cora",
    )
    inputs, noise = list(map(load, names)), nx.gnm_random_graph(1000, 5000, seed=1)
    plain = (
        "leiden",
        "louvain",
        "cpm",
        "infomap",
        "sbm_dl",
        "walktrap",
        "label_propagation",
        "greedy_modularity",
    )
    contenders = {name: getattr(algorithms, name) for name in plain} | {
        "consensus of leiden": ensemble.consensus
    }
    print_header("Method", *names, "Communities in noise", f"Seconds on {names[2]}")
    for name, method in contenders.items():
        n_in_noise = int(np.count_nonzero(method(noise, seed=0).sizes > 1))
        runs = [[timed(method, data.coterie, seed=seed) for seed in range(3)] for data in inputs]
        scores = (
            np.mean([found.adjusted_mutual_information(data.truth_labels).score for found, _ in each])
            for data, each in zip(inputs, runs, strict=True)
        )
        seconds = np.median([seconds for _, seconds in runs[2]])
        print_row(name, *(f"{score:.2f}" for score in scores), n_in_noise, f"{seconds:.2g}")


def main(part=None, *arguments):
    run_part((consensus, sweep, hierarchy, update, methods), part, *arguments)
