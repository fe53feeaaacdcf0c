"""The integrations beside the libraries that they stand in for, with all conversions timed.

`integrations networkx|louvain|leidenalg|graspologic [GRAPH]`, `integrations scanpy [CELLS]`, and
`integrations estimator [SEEDS]`. A slow peer runs once.
"""

from functools import partial

import numpy as np
import platformdirs
import scipy.sparse

from benchmarks import inputs
from benchmarks.harness import Contender, compare, print_comparisons, print_header, print_row, run_part
from coterie import Graph, build, evaluation

ONCE = 600  # With a limit in seconds, a contender runs once.


def side_by_side(case, peer, ours, theirs, score, quality="Modularity"):
    contenders = [Contender("coterie", ours, score), Contender(peer, theirs, score, limit=ONCE)]
    print_comparisons([(case, compare(contenders))], quality)


def modularity_on(graph):
    return lambda communities: evaluation.newman_girvan_modularity(graph, communities).score


def networkx(name="lfr-10000-0.3"):
    import networkx as nx

    given = inputs.load(name)
    call, score = partial(nx.community.louvain_communities, given.networkx), modularity_on(given.coterie)
    side_by_side(
        name, "networkx", lambda seed: call(seed=seed, backend="coterie"), lambda seed: call(seed=seed), score
    )


def louvain(name="lfr-10000-0.3"):
    import community

    from coterie.integrations import python_louvain

    given = inputs.load(name)
    graph = given.networkx
    calls = [
        lambda seed, module=module: module.best_partition(graph, random_state=seed)
        for module in (python_louvain, community)
    ]
    side_by_side(name, "python-louvain", *calls, modularity_on(given.coterie))


def leidenalg(name="lfr-10000-0.3"):
    import leidenalg as theirs

    from coterie.integrations import leidenalg as ours

    given = inputs.load(name)
    graph = given.igraph

    def call(module, seed):
        return module.find_partition(graph, module.ModularityVertexPartition, weights=given.weight, seed=seed)

    side_by_side(name, "leidenalg", partial(call, ours), partial(call, theirs), lambda found: found.quality())


def graspologic(name="lfr-100000-0.3"):
    import graspologic_native as theirs

    from coterie.integrations import graspologic as ours

    given = inputs.load(name)
    names = [f"entity {node}" for node in range(given.n_nodes)]
    edges = [(names[u], names[v], weight) for u, v, weight in given.triples()]
    score, case = modularity_on(Graph.from_edges(edges)), f"{name}, {len(edges):,} edges"

    def score_levels(records):
        leaves = {each.node: each.cluster for each in records if each.is_final_cluster}
        top = {each.node: each.cluster for each in records if each.level == 0}
        return score(top), score(leaves), len(set(leaves.values()))

    flat = [lambda seed, module=module: module.leiden(edges, seed=seed)[1] for module in (ours, theirs)]
    side_by_side(f"leiden, {case}", "graspologic-native", *flat, score)
    nested = [
        lambda seed, module=module: module.hierarchical_leiden(edges, max_cluster_size=10, seed=seed)
        for module in (ours, theirs)
    ]
    quality = "Modularity of the top / of the leaves / leaves"
    side_by_side(f"hierarchical_leiden, {case}", "graspologic-native", *nested, score_levels, quality)


def simulated_cells(n_cells):
    """Return 40 components of cells of 24 unequal types, which are nested in 8, and the type of each."""
    rng = np.random.default_rng(0)
    centers = np.repeat(rng.normal(size=(8, 40)) * 1.5, 3, axis=0) + rng.normal(size=(24, 40)) * 0.6
    types = rng.choice(24, n_cells, p=rng.dirichlet(np.full(24, 1.5)))
    return (centers[types] + rng.normal(size=(n_cells, 40))).astype(np.float32), types


def scanpy(n_cells=100_000):
    import anndata
    import scanpy as sc

    from coterie.integrations import scanpy as ct

    cells, types = simulated_cells(int(n_cells))
    path = platformdirs.user_cache_path("coterie-benchmarks", ensure_exists=True) / f"cells-{n_cells}.npz"
    if (
        not path.exists()
    ):  # scanpy's own search takes minutes to compile, so this one has weights like UMAP's.
        links = scipy.sparse.triu(build.neighbors(cells, 14, threads=1).to_scipy(), format="coo")
        distances = np.linalg.norm(cells[links.row] - cells[links.col], axis=1)
        links.data = (links.data / 2 * np.exp((distances.min() - distances) / distances.std() / 3)).astype(
            np.float32
        )
        scipy.sparse.save_npz(path, scipy.sparse.csr_matrix(links + links.T), compressed=False)
    matrix = scipy.sparse.load_npz(path)
    adata = anndata.AnnData(cells, obsp={"connectivities": matrix})

    def call(leiden, seed, **options):
        leiden(adata, obsp="connectivities", flavor="igraph", n_iterations=2, random_state=seed, **options)
        return adata.obs["leiden"].cat.codes.to_numpy()

    def score(labels):
        return modularity_on(matrix)(labels), evaluation.adjusted_rand_index(labels, types).score

    case = f"{len(cells):,} cells, {matrix.nnz // 2:,} edges"
    calls = partial(call, ct.leiden, threads=1), partial(call, sc.tl.leiden)
    side_by_side(case, "scanpy, igraph flavor", *calls, score, "Modularity / ARI")


def labelled_points(seed):
    """Yield data sets with their classes. Only wine has columns of different units, and is standardized."""
    from sklearn import datasets
    from sklearn.preprocessing import scale

    wine, kinds = datasets.load_wine(return_X_y=True)
    blobs = partial(datasets.make_blobs, random_state=seed)
    yield "digits", *datasets.load_digits(return_X_y=True)
    yield "wine", scale(wine), kinds
    yield "moons", *datasets.make_moons(2000, noise=0.08, random_state=seed)
    yield "blobs, 2 dimensions", *blobs(3000, 2, centers=5, center_box=(-15, 15))
    yield "blobs, 5 dimensions", *blobs(3000, 5, centers=3)
    yield "blobs, 50 dimensions", *blobs(3000, 50, centers=10, cluster_std=8)
    yield "unequal blobs, 2 dimensions", *blobs([2000, 500, 200, 100, 50], 2, center_box=(-15, 15))
    yield "unequal blobs, 30 dimensions", *blobs([2000, 500, 200, 100, 50], 30, cluster_std=5)


def estimator(*seeds):
    from sklearn.cluster import HDBSCAN, KMeans
    from sklearn.metrics import adjusted_rand_score

    from coterie.integrations.sklearn import CommunityClustering

    makers = {
        "coterie": lambda count, seed: CommunityClustering(random_state=seed),
        "coterie, told the count": lambda count, seed: CommunityClustering(count, random_state=seed),
        "KMeans, told the count": lambda count, seed: KMeans(count, n_init=10, random_state=seed),
        "HDBSCAN": lambda count, seed: HDBSCAN(copy=True),
        "HDBSCAN, min_cluster_size=15": lambda count, seed: HDBSCAN(15, copy=True),
    }
    scores = {}
    for seed in map(int, seeds or (10, 11, 12)):
        for name, points, classes in labelled_points(seed):
            found = [make(classes.max() + 1, seed).fit_predict(points) for make in makers.values()]
            scores.setdefault(name, []).append([adjusted_rand_score(classes, labels) for labels in found])
    print_header("ARI", *makers)
    for name, rows in (scores | {"Mean": np.concatenate(list(scores.values()))}).items():
        print_row(name, *(f"{score:.3f}" for score in np.mean(rows, axis=0)))


def main(part=None, *arguments):
    run_part([networkx, louvain, leidenalg, graspologic, scanpy, estimator], part, *arguments)
