"""Benchmark graphs, in the form that each library takes."""

import gzip
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import platformdirs
import polars as pl

from coterie import Graph
from coterie.benchmark import LFR
from coterie.graphs.nodes import Nodes
from coterie.graphs.records import Records

NETWORKS = Path(__file__).parents[2] / "shared" / "data" / "networks"
LFR_BOUNDS = {"average_degree": 20, "max_degree": 50, "min_community": 20, "max_community": 100}


@dataclass
class Input:
    """Edges between the nodes 0 to n - 1, and the true communities where they are known."""

    name: str
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None = None
    truth: list[list[int]] | None = None
    directed: bool = False

    @cached_property
    def n_nodes(self):
        return int(max(self.sources.max(), self.targets.max())) + 1

    @property
    def weight(self):
        """The name of the edge attribute that peers read weights from, if there are any."""
        return None if self.weights is None else "weight"

    @cached_property
    def truth_labels(self):
        labels = np.full(self.n_nodes, -1)
        for label, members in enumerate(self.truth):
            labels[members] = label
        return labels

    @cached_property
    def coterie(self):
        columns = {} if self.weights is None else {"weight": self.weights}
        records = Records(self.sources, self.targets, columns)
        return Graph(Nodes(range(self.n_nodes)), records, self.directed, self.weight).checked()

    @cached_property
    def two_sided(self):
        """The graph with its sides, for an input whose sources all come before its targets."""
        sides = (np.arange(self.n_nodes) > self.sources.max()).astype(np.int64)
        return replace(self.coterie, node_attributes={"bipartite": sides}).checked()

    def triples(self):
        """List the source, the target and the weight of each distinct edge."""
        return list(zip(*(column.tolist() for column in self.coterie.edge_arrays()), strict=True))

    @cached_property
    def scipy(self):
        return self.coterie.to_scipy()

    @cached_property
    def networkx(self):
        return self.coterie.to_networkx()

    @cached_property
    def igraph(self):
        graph = self.coterie.to_igraph()
        del graph.vs["name"]
        return graph

    @cached_property
    def networkit(self):
        import networkit

        sources, targets, weights = self.coterie.edge_arrays()
        graph = networkit.Graph(self.n_nodes, weighted=self.weights is not None, directed=self.directed)
        graph.addEdges((weights, (sources.astype(np.int64), targets.astype(np.int64))))
        return graph


def _table(path):
    return pl.read_csv(
        gzip.decompress(path.read_bytes()), separator="\t", has_header=False, infer_schema_length=None
    )


def edge_table(name, third_column="weight"):
    """The rows of a network from the shared data, with its own labels."""
    table = _table(NETWORKS / name / "edges.tsv.gz")
    return table.rename(dict(zip(table.columns, ["source", "target", third_column], strict=False)))


def real(name):
    """A network from the shared data, with nodes numbered in the order of their labels."""
    facts = pl.read_csv(NETWORKS / "index.tsv", separator="\t", quote_char=None).row(
        by_predicate=pl.col("name") == name, named=True
    )
    table = edge_table(name)
    labels, ends = np.unique(table[:, :2].to_numpy().T, return_inverse=True)
    weights = table[:, 2].cast(pl.Float64).to_numpy() if facts["weighted"] == "yes" else None
    truth = None
    if (NETWORKS / name / "truth.tsv.gz").exists():
        known = _table(NETWORKS / name / "truth.tsv.gz")
        truth = _grouped(np.searchsorted(labels, known[:, 0].to_numpy()), known[:, 1])
    return Input(name, *ends.reshape(2, -1), weights, truth, facts["directed"] == "yes")


def _grouped(nodes, communities):
    memberships = pl.DataFrame({"node": nodes, "community": communities})
    return memberships.group_by("community", maintain_order=True).agg("node")["node"].to_list()


def generated(name, generate):
    """Keep a generated graph in the user's cache: large ones take the peers' generators a while."""
    path = platformdirs.user_cache_path("coterie-benchmarks", ensure_exists=True) / f"{name}.npz"
    if not path.exists():
        np.savez(path, **generate())
    return np.load(path)


def networkit_lfr(n_nodes, mixing):
    """Return NetworKit's graph within `LFR_BOUNDS`, and its partition."""
    import networkit

    generator = networkit.generators.LFRGenerator(n_nodes)
    generator.generatePowerlawDegreeSequence(LFR_BOUNDS["average_degree"], LFR_BOUNDS["max_degree"], -2)
    generator.generatePowerlawCommunitySizeSequence(
        LFR_BOUNDS["min_community"], LFR_BOUNDS["max_community"], -1
    )
    generator.setMu(mixing)
    return generator.generate(), generator.getPartition()


def lfr(n_nodes, mixing=0.3):
    """NetworKit's LFR graph with shuffled ids."""

    def generate():
        import networkit

        networkit.setNumberOfThreads(1)
        networkit.setSeed(42, False)
        graph, partition = networkit_lfr(n_nodes, mixing)
        edges = np.fromiter(graph.iterEdges(), (np.uint32, 2))
        new_id = np.random.default_rng(42).permutation(n_nodes).astype(np.uint32)
        return {"ends": new_id[edges.T], "ids": new_id, "labels": partition.getVector()}

    name = f"lfr-{n_nodes}-{mixing}"
    arrays = generated(name, generate)
    return Input(name, *arrays["ends"], truth=_grouped(arrays["ids"], arrays["labels"]))


def overlapping_lfr(n_nodes, mixing=0.3, share=0.1, memberships=2):
    """An LFR graph with the bounds of `lfr`, in which a share of the nodes is in several communities."""
    overlap = {"overlapping_nodes": round(share * n_nodes), "memberships": int(memberships)}
    graph, truth = LFR(n_nodes, 2, 1, mixing, seed=42, **LFR_BOUNDS, **overlap)
    name = f"olfr-{n_nodes}-{mixing}-{share}-{memberships:g}"
    return Input(name, *graph.edge_arrays()[:2], truth=truth.communities)


def blocks(n_nodes, n_groups, *, weighted=False, two_sided=False):
    """Equal groups with a mean degree of 20, of which 30% leads anywhere. Inner edges can weigh more."""
    rng = np.random.default_rng(42)
    sources, targets = rng.integers(n_nodes, size=(2, 10 * n_nodes), dtype=np.uint32)
    is_inner = rng.random(sources.size, np.float32) < 0.7
    targets = np.where(is_inner, targets - targets % n_groups + sources % n_groups, targets)
    if two_sided:  # The lower half of the nodes is the left side.
        half = n_nodes // 2 // n_groups * n_groups
        sources, targets = sources % half, half + targets % half
    kept = (sources != targets) & (targets < n_nodes)
    weights = (rng.random(sources.size) / 2 + is_inner)[kept] if weighted else None
    truth = [range(group, n_nodes, n_groups) for group in range(n_groups)]
    return Input(f"blocks-{n_nodes}-{n_groups}", sources[kept], targets[kept], weights, truth)


def knn(n_points, n_neighbors=10):
    """Nearest neighbours among points in 40 Gaussian blobs in 5 dimensions, weighted by closeness."""

    def generate():
        from scipy.spatial import KDTree

        rng = np.random.default_rng(42)
        points = (
            rng.normal(size=(n_points, 5)) + 3 * rng.normal(size=(40, 5))[rng.integers(40, size=n_points)]
        )
        distances, nearest = (part[:, 1:].ravel() for part in KDTree(points).query(points, n_neighbors + 1))
        pairs = np.sort([np.repeat(np.arange(n_points), n_neighbors), nearest], axis=0)
        first = np.unique(pairs[0] * n_points + pairs[1], return_index=True)[1]
        return {"ends": pairs[:, first], "weights": np.exp(-distances[first] / distances.mean())}

    name = f"knn-{n_points}-{n_neighbors}"
    arrays = generated(name, generate)
    return Input(name, *arrays["ends"], arrays["weights"])


def load(name):
    """Return `lfr-NODES-MIXING`, `olfr-NODES-MIXING-SHARE-MEMBERSHIPS`, `knn-POINTS` or a real network.

    `blocks-NODES-GROUPS` has equal groups; `weights-` and `sides-` are its weighted and two-sided forms.
    """
    kind, *numbers = name.split("-")
    if kind in ("blocks", "weights", "sides"):
        return blocks(*map(int, numbers), weighted=kind == "weights", two_sided=kind == "sides")
    if kind in ("lfr", "olfr"):
        return (lfr if kind == "lfr" else overlapping_lfr)(int(numbers[0]), *map(float, numbers[1:]))
    return knn(*map(int, numbers)) if kind == "knn" else real(name)
