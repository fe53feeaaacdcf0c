"""Life cycles, TILES and their generators: `python -m benchmarks life_cycles PART [NUMBER]`.

The parts are peer, agreement, large, stream, school, planted and generators.
"""

import importlib
import tempfile

import numpy as np
import polars as pl

import coterie
from benchmarks.harness import (
    Contender,
    compare,
    measure,
    print_comparisons,
    print_header,
    print_row,
    run_part,
    timed,
)
from benchmarks.inputs import edge_table
from coterie import algorithms, benchmark
from coterie.graphs.nodes import Nodes


def drifting_labels(n_nodes, n_snapshots, size, drift=0.05):
    """Yield partitions in which a share of the nodes moves to a random community at each step."""
    rng = np.random.default_rng(42)
    labels = rng.integers(n_nodes // size, size=n_nodes)
    for _ in range(n_snapshots):
        movers = rng.choice(n_nodes, int(drift * n_nodes), replace=False)
        labels[movers] = rng.integers(n_nodes // size, size=movers.size)
        yield labels.copy()


def _events_by(library, lists, every_event):
    """Time the way from clusterings to events, and score the mean weight of Continuation."""
    module = importlib.import_module(library)
    clusterings = [module.NodeClustering(each, None, "given") for each in lists]

    def run(_):
        history = module.TemporalClustering()
        for step, clustering in enumerate(clusterings):
            history.add_clustering(clustering, step)
        cycle = module.LifeCycle(history)
        cycle.compute_events("facets")
        if every_event:
            cycle.to_json()
        return cycle

    def score(cycle):
        return np.mean(
            [cycle.get_event(f"0_{at}").to_event.get("Continuation", 0) for at in range(len(lists[0]))]
        )

    return Contender(f"{library}, with every node set" if every_event else library, run, score)


def peer(n_nodes=10_000):
    nodes = Nodes(range(n_nodes))
    lists = [
        coterie.NodeClustering.from_labels(nodes, each).communities
        for each in drifting_labels(n_nodes, 10, 50)
    ]
    contenders = [_events_by(*each) for each in (("coterie", lists, False), ("coterie", lists, True))]
    results = compare(contenders, 5) | {"cdlib": measure(_events_by("cdlib", lists, False))}
    print_comparisons([(f"{n_nodes:,} nodes, 10 snapshots", results)], "Mean weight of Continuation")


def agreement(n_histories=200):
    """Compare facets, weights and flows with CDlib's on random partitions and covers, and swap files."""
    import cdlib
    import cdlib.readwrite

    rng, worst, n_compared, n_unequal = np.random.default_rng(42), 0.0, 0, 0
    for number in range(n_histories):
        lists = []
        for _ in range(4):
            if number % 2:
                parts = [
                    rng.choice(60, rng.integers(1, 20), replace=False) for _ in range(rng.integers(1, 9))
                ]
            else:
                parts = np.split(rng.permutation(60), np.unique(rng.integers(1, 60, 7)))[1:]
            lists.append([part.tolist() for part in parts])
        ours, theirs = (_events_by(library, lists, False).run(0) for library in ("coterie", "cdlib"))
        with tempfile.NamedTemporaryFile() as file:
            coterie.readwrite.write_lifecycle_json(ours, file.name)
            ours_there = cdlib.readwrite.read_lifecycle_json(file.name)
            cdlib.readwrite.write_lifecycle_json(theirs, file.name)
            theirs_here = coterie.readwrite.read_lifecycle_json(file.name)
        for name, event in ours.get_events().items():
            pairs = [(ours.analyze_flow(name, each), theirs.analyze_flow(name, each)) for each in "+-"]
            for other in (each.get_event(name) for each in (theirs, ours_there, theirs_here)):
                pairs += [(event.from_event, other.from_event), (event.to_event, other.to_event)]
                for flow, their_flow in ((event.in_flow, other.in_flow), (event.out_flow, other.out_flow)):
                    n_unequal += flow != {key: set(nodes) for key, nodes in their_flow.items()}
            worst = max(worst, *(abs(a.get(key, 0) - b.get(key, 0)) for a, b in pairs for key in a | b))
            n_compared += 1
    print_header("Histories", "Communities", "Largest difference", "Unequal flows")
    print_row(n_histories, n_compared, f"{worst:.1e}", n_unequal)


def large(n_snapshots=100, n_nodes=1_000_000):
    nodes, seconds = Nodes(range(n_nodes)), {}

    def stage(method, *arguments):
        result, taken = timed(method, *arguments)
        seconds[method.__name__] = seconds.get(method.__name__, 0) + taken
        return result

    def run(_):
        history = coterie.TemporalClustering()
        for step, labels in enumerate(drifting_labels(n_nodes, n_snapshots, 100)):
            clustering = coterie.NodeClustering.from_labels(nodes, labels)
            stage(history.add_clustering, clustering, step)
        cycle = coterie.LifeCycle(history)
        stage(cycle.compute_events)
        return stage(cycle.to_frame)

    coterie.LifeCycle([[[1, 2]], [[1, 2]]]).to_frame()
    result = measure(Contender("coterie", run, len))
    print_header("Memberships", *seconds, "All, with the input", "Peak MB", "Rows")
    figures = (f"{each:.3g}" for each in (*seconds.values(), result.seconds))
    print_row(f"{n_nodes * n_snapshots:,}", *figures, f"{result.megabytes:,.0f}", f"{result.quality:,}")


def planted_stream(n_events, size=25, mixing=0.1):
    """Contacts at the times 0, 1 and so on, 20 per node, most of them inside groups."""
    rng, n_nodes = np.random.default_rng(42), n_events // 20 // size * size
    first, labels = rng.integers(n_nodes, size=n_events), rng.permutation(n_nodes)
    inside = first // size * size + rng.integers(size, size=n_events)
    second = np.where(rng.random(n_events) < mixing, rng.integers(n_nodes, size=n_events), inside)
    table = pl.DataFrame({"source": labels[first], "target": labels[second], "time": np.arange(n_events)})
    return table, np.argsort(labels) // size


def stream(n_events=10_000_000, with_ttl=1):
    table, groups = planted_stream(n_events)
    algorithms.tiles(table.head(100), 10, ttl=5)

    def score(history):
        last = history.get_clustering_at(history.get_observation_ids()[-1])
        truth = coterie.NodeClustering.from_labels(Nodes(range(groups.size)), groups)
        return len(last), coterie.evaluation.f1(last, truth).score

    ttl = n_events // 3 if with_ttl else None
    result = measure(Contender("coterie", lambda _: algorithms.tiles(table, n_events // 10, ttl=ttl), score))
    print_comparisons([(f"{n_events:,} contacts, ttl={ttl}", {"coterie": result})], "Last communities / F1")


def school():
    table = edge_table("primary-school", third_column="time")
    contenders = [
        Contender(f"ttl={ttl}", lambda _, ttl=ttl: algorithms.tiles(table, 3600, ttl=ttl), len)
        for ttl in (600, 3600, None)
    ]
    print_comparisons([("primary-school, by the hour", compare(contenders, 1))], "Lasting communities")


def _found_events(cycle):
    """Return the time, the kind and the nodes of each merge and split, as its one large community."""
    rows = cycle.to_frame().filter((pl.col("event") + pl.col("direction")).is_in(["Merge-", "Split+"]))
    return [
        (step, event, set(cycle.clustering.get_community(name)))
        for step, event, name in rows.select("time", "event", "id").rows()
    ]


def _count_matched(events, others):
    return sum(
        any(
            each[:2] == other[:2] and len(each[2] & other[2]) > len(each[2] | other[2]) / 2
            for other in others
        )
        for each in events
    )


def planted(n_graphs=10):
    """An event is found if one of its kind and time has a Jaccard index above 0.5 with it."""
    rules = {"facets": {}, "greene": {"threshold": 0.1}, "asur": {}}
    counts = {}
    for seed in range(n_graphs):
        graph, truth = benchmark.RDyn(1000, 10, max_evts=3, seed=seed)
        cycle = coterie.LifeCycle(truth)
        cycle.compute_events_from_explicit_matching()
        wanted = _found_events(cycle)
        histories = {
            "planted communities": truth,
            "infomap": {
                step: algorithms.infomap(truth.get_clustering_at(step).graph, seed=0) for step in range(10)
            },
            "temporal_leiden": algorithms.temporal_leiden(graph, seed=0),
            "temporal_leiden, resolution 4": algorithms.temporal_leiden(graph, resolution=4, seed=0),
        }
        for source, history in histories.items():
            cycle = coterie.LifeCycle(history)
            for rule, parameters in rules.items():
                cycle.compute_events(rule, parameters)
                found = _found_events(cycle)
                row = _count_matched(found, wanted), len(found), _count_matched(wanted, found), len(wanted)
                counts[source, rule] = counts.get((source, rule), 0) + np.array(row)
    print_header("Communities", "Rule", "Precision", "Recall", "Planted events")
    for (source, rule), (n_right, n_found, n_recalled, n_planted) in counts.items():
        print_row(
            source, rule, f"{n_right / max(n_found, 1):.2f}", f"{n_recalled / n_planted:.2f}", n_planted
        )


def generators(n_nodes=140_000):
    benchmark.RDyn(seed=0), benchmark.XMark(seed=0)
    cases = {
        "RDyn, 5 snapshots": Contender(
            "coterie",
            lambda seed: benchmark.RDyn(n_nodes, seed=seed)[0],
            lambda graph: len(graph.records) / 5,
        ),
        "XMark": Contender(
            "coterie", lambda seed: benchmark.XMark(n_nodes, seed=seed)[0], lambda graph: graph.n_edges
        ),
    }
    rows = ((f"{name}, {n_nodes:,} nodes", {"coterie": measure(each)}) for name, each in cases.items())
    print_comparisons(rows, "Edges per snapshot")


def main(part="peer", *numbers):
    run_part((peer, agreement, large, stream, school, planted, generators), part, *map(int, numbers))
