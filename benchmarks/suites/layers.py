"""Layers, time, two sides, signs and attributes: `python -m benchmarks layers [PART ...] [ours]`."""

from dataclasses import replace

import numpy as np
import polars as pl
import scipy.sparse

import coterie
from benchmarks.harness import Contender, compare, print_comparisons
from benchmarks.inputs import edge_table, load
from benchmarks.peers import cdlib_method
from coterie import algorithms, evaluation


def planted(n_nodes, n_slices, n_edges, mixing=0.3, drift=0.0, size=50):
    """A table of slices whose groups share `1 - mixing` of the edges; `drift` of the nodes move a step."""
    rng = np.random.default_rng(42)
    seats, parts = rng.permutation(n_nodes), []
    for index in range(n_slices):
        movers = rng.choice(n_nodes, int(drift * n_nodes), replace=False)
        seats[movers] = seats[rng.permutation(movers)]
        first = rng.integers(n_nodes, size=n_edges)
        inside = first // size * size + rng.integers(size, size=n_edges)
        second = np.where(rng.random(n_edges) < mixing, rng.integers(n_nodes, size=n_edges), inside)
        parts.append(pl.DataFrame({"source": seats[first], "target": seats[second], "slice": index}))
    return pl.concat(parts).filter(pl.col("source") != pl.col("target"))


def school_hours():
    return edge_table("primary-school", "slice").with_columns(pl.col("slice") // 3600)


def slices_of(table, *, all_nodes):
    """Return each slice as a graph of ours, and of igraph."""
    nodes = coterie.as_graph(table, source="source", target="target").nodes if all_nodes else ()
    parts = table.sort("slice").partition_by("slice")
    ours = [coterie.Graph.from_edges(part[:, :2].rows(), nodes=nodes) for part in parts]
    theirs = [graph.to_igraph() for graph in ours]
    for graph in theirs:
        graph.vs["id"] = graph.vs["name"]
    return ours, theirs


def summed_modularity(graphs, memberships, reach=0):
    """Multislice modularity from igraph's own, with each node tied to its next `reach` appearances."""
    value, total, earlier = 0, 0, {}
    for graph, labels in zip(graphs, memberships, strict=True):
        value, total = value + graph.ecount() * graph.modularity(labels), total + graph.ecount()
        for node, label in zip(graph.vs["id"], labels, strict=True):
            tied = earlier.setdefault(node, [])[:reach]
            value, total = value + tied.count(label), total + len(tied)
            earlier[node].insert(0, label)
    return value / total


def multiplex(table, limit=None):
    import leidenalg

    ours, theirs = slices_of(table, all_nodes=True)
    model = leidenalg.RBConfigurationVertexPartition
    return [
        Contender(
            "coterie", lambda seed: algorithms.multiplex_leiden(ours, seed=seed), lambda found: found.quality
        ),
        Contender(
            "leidenalg",
            lambda seed: leidenalg.find_partition_multiplex(theirs, model, seed=seed)[0],
            lambda labels: summed_modularity(theirs, [labels] * len(theirs)),
            limit,
        ),
    ]


def coupled(table, limit=None):
    import igraph
    import leidenalg

    ours, theirs = slices_of(table, all_nodes=False)
    ties = igraph.Graph.Full(len(theirs))
    ties.vs["slice"], ties.es["weight"] = theirs, 1
    layers, between, _ = leidenalg.slices_to_layers(ties)
    bounds = np.cumsum([graph.vcount() for graph in theirs])[:-1]

    def run(seed):
        parts = [leidenalg.RBConfigurationVertexPartition(layer, weights="weight") for layer in layers]
        parts.append(leidenalg.CPMVertexPartition(between, weights="weight", resolution_parameter=0))
        optimiser = leidenalg.Optimiser()
        optimiser.set_rng_seed(seed)
        optimiser.optimise_partition_multiplex(parts)
        return [labels.tolist() for labels in np.split(np.array(parts[0].membership), bounds)]

    return [
        Contender(
            "coterie", lambda seed: algorithms.multiplex_leiden(ours, coupling=1, seed=seed).quality, float
        ),
        Contender("leidenalg", run, lambda labels: summed_modularity(theirs, labels, len(theirs)), limit),
    ]


def temporal(table, limit=None):
    import leidenalg

    ours, theirs = slices_of(table, all_nodes=False)
    model = leidenalg.RBConfigurationVertexPartition
    return [
        Contender(
            "coterie", lambda seed: algorithms.temporal_leiden(ours, seed=seed), lambda found: found.quality
        ),
        Contender(
            "leidenalg",
            lambda seed: leidenalg.find_partition_temporal(theirs, model, seed=seed)[0],
            lambda memberships: summed_modularity(theirs, memberships, 1),
            limit,
        ),
    ]


def long_history(n_slices):
    table = planted(10_000, n_slices, 101_500, drift=0.02)

    def run(seed):
        history = algorithms.temporal_leiden(table, time="slice", seed=seed)
        return history.quality, history.to_frame(), history.events()

    algorithms.temporal_leiden(table.head(1000), time="slice").events()
    return [Contender("coterie", run, lambda result: result[0])]


def biadjacency(name):
    """The people and crimes of `crime`, or the edges between any other graph's even and odd nodes."""
    if name == "crime":
        rows, columns = (end.rank("dense").to_numpy() - 1 for end in edge_table(name))
        return scipy.sparse.csr_matrix((np.ones(rows.size), (rows, columns)))
    return scipy.sparse.csr_matrix(load(name).scipy[::2, 1::2])


def bipartite(name):
    from sknetwork.clustering import Louvain

    matrix = biadjacency(name)
    graph, entries = coterie.as_bipartite(matrix), matrix.tocoo()

    def barber(labels):
        rows, columns = labels[: matrix.shape[0]], labels[matrix.shape[0] :]
        shares = entries.data / entries.data.sum()
        left, right = (
            np.bincount(ends, shares, labels.size) for ends in (rows[entries.row], columns[entries.col])
        )
        return shares[rows[entries.row] == columns[entries.col]].sum() - left @ right

    def louvain(seed):
        fitted = Louvain(shuffle_nodes=True, random_state=seed, return_probs=False, return_aggregate=False)
        fitted.fit(matrix, force_bipartite=True)
        return np.append(fitted.labels_row_, fitted.labels_col_)

    return [
        Contender("coterie", lambda seed: algorithms.bipartite_leiden(graph, seed=seed).labels, barber),
        Contender("scikit-network", louvain, barber),
    ]


def signed(graph):
    import leidenalg

    whole = graph.to_igraph()
    layers = [
        whole.subgraph_edges(whole.es.select(**side), False) for side in ({"weight_gt": 0}, {"weight_lt": 0})
    ]
    layers[1].es["weight"] = [-weight for weight in layers[1].es["weight"]]
    model = leidenalg.RBConfigurationVertexPartition

    def two_layers(seed):
        return leidenalg.find_partition_multiplex(layers, model, [1, -1], seed=seed, weights="weight")[0]

    def score(labels):
        return evaluation.signed_modularity(graph, labels).score

    return [
        Contender("coterie", lambda seed: algorithms.signed_leiden(graph, seed=seed).labels, score),
        Contender("leidenalg", two_layers, score),
    ]


def factions(name):
    """A graph in which edges between its true communities are negative, but for one in ten."""
    data = load(name)
    agrees = data.truth_labels[data.sources] == data.truth_labels[data.targets]
    flipped = np.random.default_rng(42).random(agrees.size) < 0.1
    return coterie.as_graph(np.column_stack((data.sources, data.targets, np.where(agrees ^ flipped, 1, -1))))


def attributes(name, alpha, limit=30):
    data = load(name)
    labels = {node: {"label": label} for node, label in enumerate(data.truth_labels.tolist())}
    graph = data.coterie
    labelled = replace(graph, node_attributes={"label": data.truth_labels})

    def score(found):
        purity = evaluation.purity(labelled, found.communities).score
        modularity = evaluation.newman_girvan_modularity(graph, found.communities).score
        return alpha * purity + (1 - alpha) * modularity, purity, modularity

    return [
        Contender("coterie", lambda seed: algorithms.eva(graph, labels, alpha=alpha, seed=seed), score),
        cdlib_method(data, "eva", score, limit, labels=labels, alpha=alpha),
    ]


PARTS = {
    "multiplex": (
        "Modularity",
        {
            "aucs": lambda: multiplex(edge_table("aucs", "slice")),
            "primary-school, a layer an hour": lambda: multiplex(school_hours()),
            "5 layers, 2,000 nodes": lambda: multiplex(planted(2000, 5, 6000, 0.5)),
            "5 layers, 30,000 nodes": lambda: multiplex(planted(30_000, 5, 90_000, 0.5), 40),
        },
    ),
    "coupled": (
        "Modularity",
        {
            "aucs": lambda: coupled(edge_table("aucs", "slice")),
            "5 layers, 2,000 nodes": lambda: coupled(planted(2000, 5, 6000, 0.5), 30),
        },
    ),
    "temporal": (
        "Modularity",
        {
            "primary-school, by the hour": lambda: temporal(school_hours(), 30),
            "10 snapshots, 2,000 nodes": lambda: temporal(planted(2000, 10, 10_000, drift=0.05), 40),
        },
    ),
    "long": (
        "Modularity",
        {
            f"{count} snapshots of 100,000 edges": lambda count=count: long_history(count)
            for count in (25, 100)
        },
    ),
    "bipartite": (
        "Barber's modularity",
        {
            name: lambda name=name: bipartite(name)
            for name in ("crime", "github-musae", "com-dblp", "lfr-100000")
        },
    ),
    "signed": (
        "Signed modularity",
        {
            "bitcoin-alpha": lambda: signed(load("bitcoin-alpha").coterie),
            "lfr-10000 with signs": lambda: signed(factions("lfr-10000")),
        },
    ),
    "eva": (
        "Objective / purity / modularity",
        {
            **{
                f"cora, alpha {alpha}": lambda alpha=alpha: attributes("cora", alpha)
                for alpha in (0, 0.5, 0.9, 1)
            },
            "lastfm-asia, alpha 0.5": lambda: attributes("lastfm-asia", 0.5, 20),
        },
    ),
}


def main(*arguments):
    for part in [name for name in PARTS if name in arguments] or PARTS:
        quality, cases = PARTS[part]
        n_contenders, repeats = 1 if "ours" in arguments else None, 1 if part == "long" else 5
        print_comparisons(
            ((name, compare(make()[:n_contenders], repeats)) for name, make in cases.items()), quality
        )
