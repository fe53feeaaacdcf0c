"""Write the archive of stored data for the present release. Run it once for each release:

    python -m tests.stored.write

The archive holds results, a life cycle, saved graphs, a study's store and a server's data directory. Its
`facts.json` has what that release read from them.
"""

import datetime
import json
import shutil
import tempfile
from pathlib import Path

import networkx as nx
import polars as pl

import coterie
from coterie import algorithms, benchmark, ensemble, readwrite
from tests.server.running import serving
from tests.stored.facts import facts, facts_of_graph, facts_of_life_cycle


def cliques(n_cliques=4):
    graph = nx.relabel_nodes(nx.ring_of_cliques(n_cliques, 4), lambda node: f"n{node:02}")
    nx.set_node_attributes(graph, {node: "xy"[int(node[1:]) // 8 % 2] for node in graph}, "side")
    nx.set_edge_attributes(graph, 2.0, "weight")
    return graph


def cliques_in_pairs():
    graph = nx.ring_of_cliques(8, 8)
    graph.add_edges_from(
        (node, node // 16 * 16 + 8 + (node + step) % 8)
        for node in range(64)
        if node % 16 < 8
        for step in (0, 1)
    )
    return graph


def two_sides():
    return coterie.as_bipartite([(1, 1), (1, 2), (2, 1), (2, 2), (3, 3), (3, 4), (4, 3), (4, 4), (2, 3)])


def snapshots():
    return {datetime.date(2024, month, 1): cliques(n) for month, n in ((1, 4), (2, 5), (3, 3))}


def results():
    graph, later = cliques(), cliques(5)
    found, tree = algorithms.leiden(graph, seed=1), ensemble.hierarchy(graph, max_size=2, seed=1)
    matched = coterie.TemporalClustering({1: found, 2: algorithms.leiden(later, seed=1)})
    matched.add_matching([("1_0", "2_0", 1.0)])
    labels = nx.relabel_nodes(graph, {"n00": 7, "n01": ("a", 1), "n02": 2.5, "n03": "007"})
    return {
        "crisp": found,
        "labels": algorithms.leiden(labels, weight=None, seed=1),
        "named": readwrite.clustering_from_attribute(graph, "side"),
        "overlapping": algorithms.ego_networks(graph),
        "scales": algorithms.lfm(graph, alphas=[0.5, 1.0], seed=1),
        "fuzzy": algorithms.frc_fgsn(graph),
        "edge": algorithms.hierarchical_link_community(graph),
        "bipartite": algorithms.bipartite_leiden(two_sides(), seed=1),
        "attributed": algorithms.eva(graph, "side", seed=1),
        "temporal": algorithms.temporal_leiden(snapshots(), seed=1),
        "matched": matched,
        "multiplex": algorithms.multiplex_leiden({"work": graph, "lunch": later}, coupling=0.5, seed=1),
        "hierarchy": tree,
        "dendrogram": algorithms.greedy_modularity(graph),
        "block_model": algorithms.sbm_dl_nested(nx.ring_of_cliques(6, 6), seed=1),
        "consensus": ensemble.consensus(graph, runs=3, seed=1),
        "updated": ensemble.update(found, later, seed=1),
        "updated_hierarchy": ensemble.update(tree, later, seed=1),
        "auto": algorithms.auto(graph, seed=1),
        "auto_with_levels": algorithms.auto(cliques_in_pairs(), seed=1),
    }


def life_cycle():
    cycle = coterie.LifeCycle(algorithms.temporal_leiden(snapshots(), seed=1))
    cycle.compute_events("facets")
    return cycle


def graphs():
    rows = {"from": [1, 1, 2, 3, 3], "to": [2, 2, 3, 1, 3], "weight": [0.5, 2, 1, 1, 4], "kind": [*"aabba"]}
    return {
        "attributed": coterie.as_graph(nx.relabel_nodes(cliques(), {"n00": 7, "n01": ("a", 1)})),
        "directed": coterie.as_graph(pl.DataFrame(rows), directed=True),
        "plain": coterie.as_graph(nx.ring_of_cliques(3, 3)),
    }


def study(store, scores="nmi", **options):
    inputs = [(cliques(), [node // 4 for node in range(16)])]
    inputs += benchmark.grid(benchmark.PP, l=2, k=4, p_in=1, p_out=0)
    methods = [("leiden", {"resolution": [0.5, 1]}), "frc_fgsn", ("async_fluid", {"k": 99})]
    return benchmark.run(methods, inputs, scores, store=store, **options)


def experiment(client):
    """Run a job of each kind, and return the token and the facts of each job's result."""
    experiment = client.experiment()
    experiment.load_network(cliques())
    found = experiment.leiden()
    for name in "frc_fgsn", "hierarchical_link_community", "greedy_modularity", "sbm_dl_nested":
        experiment.run(name)
    experiment.lfm(alphas=[0.5, 1.0])
    experiment.eva(labels="side")
    experiment.evaluate(found)
    experiment.compare(found, dict(cliques().nodes(data="side")))
    experiment.score("size", found)
    experiment.auto()
    experiment.assess(found, runs=19)
    experiment.describe(found, fdr=0.5)  # At the usual rate, such small groups have no findings.
    experiment.consensus(runs=3)
    experiment.resolution_sweep(resolutions=[0.5, 1, 2], runs=2)
    experiment.hierarchy(2)
    experiment.select_network("florentine_families", nodes=pl.DataFrame({"id": ["Medici"], "wealth": [103]}))
    experiment.load_network(two_sides())
    experiment.bipartite_leiden()
    experiment.load_network(snapshots())
    experiment.temporal_leiden()
    experiment.multiplex_leiden(coupling=0.5)
    return experiment.token


def facts_of_jobs(client, token):
    return [facts(job.result()) for job in client.experiment(token).jobs()]


def main():
    with tempfile.TemporaryDirectory() as name:
        folder, known = Path(name), {"results": {}, "graphs": {}}
        for kind, found in results().items():
            readwrite.write_clustering(found, folder / f"{kind}.json")
            known["results"][kind] = facts(readwrite.read_clustering(folder / f"{kind}.json"))
        readwrite.write_lifecycle_json(life_cycle(), folder / "life_cycle.json")
        known["life_cycle"] = facts_of_life_cycle(readwrite.read_lifecycle_json(folder / "life_cycle.json"))
        for kind, graph in graphs().items():
            graph.save(folder / f"{kind}.coterie")
            known["graphs"][kind] = facts_of_graph(coterie.read_graph(folder / f"{kind}.coterie"))
        known["study"] = facts(study(folder / "study", threads=1).to_frame())
        with serving(folder, "--workers", 1) as server, server.client() as client:
            known["token"] = experiment(client)
            known["jobs"] = facts_of_jobs(client, known["token"])
        server.log.unlink()
        (folder / "facts.json").write_text(json.dumps(known, indent=1))
        shutil.make_archive(Path(__file__).with_name(coterie.__version__), "xztar", folder)


if __name__ == "__main__":
    main()
