"""Whole jobs as a user writes them, and inputs on which CDlib 0.4.1 is silently wrong."""

import copy
import itertools
import random
from pathlib import Path

import networkx as nx
import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import coterie
from coterie import InputError, algorithms, benchmark, ensemble, evaluation, readwrite, viz
from tests.support import as_sets


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def people():
    """Les Misérables, with its weights under the name `emails`."""
    edges = nx.les_miserables_graph().edges(data="weight")
    return nx.Graph((source, target, {"emails": count}) for source, target, count in edges)


@pytest.fixture
def blobs():
    """The 10 nearest neighbours of 600 points, and the blob of each."""
    points, blob = make_blobs(
        600, centers=[(5 * x, 5 * y) for x in range(3) for y in range(2)], random_state=1
    )
    return kneighbors_graph(points, 10), blob


@pytest.fixture
def three_groups():
    """A complete graph in which only the weights tell three groups of eight apart."""
    pairs = itertools.combinations(range(24), 2)
    return nx.Graph((u, v, {"weight": 10 if u // 8 == v // 8 else 0.1}) for u, v in pairs)


GROUPS = [range(8), range(8, 16), range(16, 24)]


def test_a_weighted_table_of_people(people):
    nx.to_pandas_edgelist(people).to_csv("people.csv", index=False)

    g = coterie.read_graph("people.csv", weight="emails")
    groups = algorithms.leiden(g, seed=1)
    summary = groups.summary()
    groups.to_frame().write_csv("groups.csv")
    trust = evaluation.assess(g, groups, seed=1)
    viz.plot_network_clusters(g, groups, path="slide.png")
    viz.report(g, groups, "groups.html")

    assert "emails" in summary
    assert "Valjean" in summary
    assert sorted(pl.read_csv("groups.csv")["node"]) == sorted(people)
    assert nx.community.modularity(people, groups.communities, weight="emails") > 0.565
    assert trust.significant
    assert trust.to_frame().height == groups.n_communities
    assert Path("slide.png").read_bytes().startswith(b"\x89PNG")
    assert "Valjean" in Path("groups.html").read_text(encoding="utf-8")


def test_a_new_method_against_eight_others():
    def mine(g, seed):
        return np.random.default_rng(seed).integers(30, size=g.n_nodes)

    def study():
        return benchmark.run(
            [mine, *rivals], graphs, scores=["ami", "nmi"], threads=2, timeout=30, store="runs/"
        )

    rivals = [
        "leiden",
        "louvain",
        "infomap",
        "walktrap",
        "label_propagation",
        "greedy_modularity",
        "eigenvector",
        "rb_pots",
    ]
    graphs = benchmark.grid(
        benchmark.LFR, n=1000, tau1=2, tau2=1, average_degree=20, mu=[0.1, 0.3, 0.5, 0.7], repeats=10, seed=1
    )
    runs = study()
    table = runs.to_frame()
    runs.rank("ami").to_latex("ranks.tex")
    runs.plot(x="mu", y="ami", path="ami.pdf")

    assert table.height == table["error"].null_count() == 9 * 40
    assert (table["mixing"] - table["mu"]).abs().max() <= 0.02
    assert runs.rank("ami").to_frame()["method"][-1] == "mine"
    assert r"label\_propagation" in Path("ranks.tex").read_text(encoding="utf-8")
    assert Path("ami.pdf").read_bytes().startswith(b"%PDF")
    assert study().n_reused == 9 * 40


def test_a_knowledge_graph_that_grows():
    rng = random.Random(1)
    planted = nx.planted_partition_graph(20, 100, 0.1, 0.0013, seed=1)
    rows = [(f"entity {u}", "mentions", f"entity {v}") for u, v in planted.edges]
    more = [(f"entity {rng.randrange(2020)}", "cites", f"entity {rng.randrange(2000)}") for _ in range(125)]
    for name, triples in (
        ("triples", rows),
        ("shuffled", rng.sample(rows, len(rows))),
        ("triples_v2", rows + more),
    ):
        pl.DataFrame(triples, ["subject", "predicate", "object"], orient="row").write_parquet(
            f"{name}.parquet"
        )

    g = coterie.read_graph("triples.parquet")
    tree = ensemble.hierarchy(g, max_size=50, seed=1)
    readwrite.write_community_json(tree, "v1.json")
    old = readwrite.read_community_json("v1.json")
    new = ensemble.update(old, coterie.read_graph("triples_v2.parquet"), seed=1)

    assert tree.to_frame().columns == ["node", "level", "community", "parent"]
    shuffled = ensemble.hierarchy("shuffled.parquet", max_size=50, seed=1, threads=1)
    assert tree.to_frame().equals(shuffled.to_frame())
    assert tree.to_frame().equals(old.to_frame())
    assert old.method_parameters["seed"] == 1
    assert max(tree.leaves.sizes.max(), new.leaves.sizes.max()) <= 50
    assert "kept" in new.changes.to_frame()["change"]
    same_ids = new.to_frame().join(old.to_frame(), on=["node", "level", "community"], how="semi")
    assert same_ids.height > 0.95 * old.to_frame().height


def test_a_neighbor_matrix(blobs):
    knn, blob = blobs

    sweep = ensemble.resolution_sweep(knn, seed=1)
    labels = algorithms.leiden(knn, n_communities=6, seed=1).labels
    stable = ensemble.consensus(knn, algorithms.leiden, runs=50, seed=1, threads=2)

    assert 6 in [plateau.n_communities for plateau in sweep.plateaus]
    assert set(labels) == set(range(6))
    assert adjusted_rand_score(blob, labels) > 0.9
    assert stable.to_frame().columns == ["node", "community", "confidence"]
    assert stable.to_frame().height == 600


def test_protein_complexes_of_which_some_are_known():
    complexes = [[f"P{(6 * first + step) % 120}" for step in range(7)] for first in range(20)]
    links = [f"{u}\t{v}\t0.9\n" for members in complexes for u, v in itertools.combinations(members, 2)]
    Path("ppi.tsv").write_text("protein1\tprotein2\tscore\n" + "".join(links))
    Path("complexes.csv").write_text("".join(",".join(members) + "\n" for members in complexes[:8]))

    found = algorithms.lfm(coterie.read_graph("ppi.tsv"), alpha=1.0, weight="score")
    known = readwrite.read_community_csv("complexes.csv")
    comparison = evaluation.compare(found, known, partial=True)

    assert comparison.to_frame().height > 0
    assert comparison.matches().height == 8
    perfect = evaluation.compare(complexes, known, partial=True)
    assert [perfect[score] for score in ("onmi_lfk", "onmi", "nf1", "omega")] == pytest.approx([1] * 4)


@pytest.mark.parametrize(
    "name",
    [
        "leiden",
        "louvain",
        "infomap",
        "walktrap",
        "greedy_modularity",
        "rb_pots",
        "eigenvector",
        "label_propagation",
    ],
)
def test_weights_count_by_default_and_a_misspelt_name_is_refused(name, three_groups):
    method, before = getattr(algorithms, name), copy.deepcopy(three_groups)
    assert as_sets(method(three_groups, seed=1)) == as_sets(GROUPS)
    assert nx.utils.graphs_equal(three_groups, before)
    with pytest.raises(InputError, match=r"wieght.*'weight'"):
        method(three_groups, weight="wieght")


@pytest.mark.parametrize("mu", [0.1, 0.3, 0.5, 0.7])
def test_lfr_gives_the_mixing_and_degrees_asked_for(mu):
    drawn, truth = benchmark.LFR(1000, 2, 1.5, mu, average_degree=15, max_degree=50, seed=1)
    graph = drawn.to_networkx()
    assert 1 - nx.community.partition_quality(graph, truth.communities)[0] == pytest.approx(mu, abs=0.02)
    assert 2 * graph.number_of_edges() / 1000 == pytest.approx(15, rel=0.05)
    assert max(degree for _, degree in graph.degree) <= 50
    assert nx.number_of_selfloops(graph) == 0


@pytest.mark.parametrize("resolution", [0.1, 0.01])
def test_louvain_keeps_merging_at_a_low_resolution(resolution, blobs):
    graph = nx.from_scipy_sparse_array(blobs[0])
    ours = algorithms.louvain(graph, resolution=resolution, seed=1).communities
    theirs = nx.community.louvain_communities(graph, resolution=resolution, seed=1)
    quality, reference = (
        nx.community.modularity(graph, each, resolution=resolution) for each in (ours, theirs)
    )
    assert quality > reference - 0.005


def test_an_integer_randomize_is_a_seed():
    ring = nx.cycle_graph(100)
    assert len({str(algorithms.louvain(ring, randomize=42).communities) for _ in range(20)}) == 1
    assert (
        algorithms.louvain(ring, randomize=42).communities
        != algorithms.louvain(ring, randomize=43).communities
    )


def test_scores_read_weights(people, three_groups):
    found = algorithms.leiden(people, weight="emails", seed=1)
    expected = nx.community.modularity(people, found.communities, weight="emails")
    assert evaluation.newman_girvan_modularity(people, found, weight="emails").score == pytest.approx(
        expected
    )
    assert evaluation.conductance(three_groups, GROUPS).score == pytest.approx(12.8 / (560 + 12.8))


def test_a_cover_matches_itself_and_missed_groups_count():
    cover = [{1, 2, 3, 4}, {3, 4, 5, 6}]
    assert evaluation.f1(cover, cover).score == evaluation.nf1(cover, cover).score == 1
    assert evaluation.nf1(GROUPS[:1], GROUPS).score == pytest.approx(1 / 3)
    assert evaluation.compare(GROUPS[:1], GROUPS)["nf1"] == pytest.approx(1 / 3)
    assert "miss" in evaluation.f1.__doc__


def test_rankings_put_the_best_first_and_keep_every_setting(people):
    results = [algorithms.leiden(people, resolution=value, seed=1) for value in (4, 2, 1, 0.5)]
    conductances = list(evaluation.FitnessRanking(people, results).rank(evaluation.conductance)[1].values())
    assert conductances == sorted(each.conductance().score for each in results)
    distances = list(
        evaluation.ComparisonRanking(results).rank(evaluation.variation_of_information)[1].values()
    )
    assert distances == sorted(
        a.variation_of_information(b).score for a, b in itertools.combinations(results, 2)
    )


@pytest.mark.parametrize("communities", [[["Valjean, Jean", "Cosette"], ["Javert"]], [[8, 9], [10]]])
def test_labels_come_back_from_a_file_as_they_were(communities):
    readwrite.write_community_csv(coterie.NodeClustering(communities, None), "groups.csv")
    assert readwrite.read_community_csv("groups.csv").communities == communities


@pytest.mark.parametrize("name", ["leiden", "louvain", "walktrap"])
def test_labels_are_never_parsed(name):
    labels = [7, "\\8", ("Person", 8)]
    assert getattr(algorithms, name)(nx.complete_graph(labels)).communities == [labels]


def test_modularity_refuses_a_cover(three_groups):
    with pytest.raises(InputError, match="link_modularity"):
        evaluation.newman_girvan_modularity(three_groups, [range(13), range(11, 24)])
