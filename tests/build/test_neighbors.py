import io
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.neighbors import kneighbors_graph

import coterie
from coterie import InputError, build
from tests.build.edges import edges_of

POINTS = np.random.default_rng(0).normal(size=(40, 12))
NAMES = [f"p{row:02}" for row in range(40)]
FRAME = pd.DataFrame(POINTS, NAMES).add_prefix("x")


def naive(points, k, kind="nearest", metric="euclidean"):
    lists = [set(row[1 : k + 1]) for row in cdist(points, points, metric).argsort(axis=1).tolist()]
    edges = {}
    for u, v in combinations(range(len(points)), 2):
        votes, first, second = (u in lists[v]) + (v in lists[u]), lists[u] | {u}, lists[v] | {v}
        jaccard = len(first & second) / len(first | second)
        edges[u, v] = {"nearest": votes, "mutual": votes // 2, "shared": jaccard * (jaccard >= 1 / 15)}[kind]
    return {pair: weight for pair, weight in edges.items() if weight}


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_matrix, np.ndarray.tolist, lambda x: x[:, :3]])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", ["nearest", "mutual", "shared"])
def test_each_kind_is_that_of_its_definition(kind, metric, form):
    given = form(POINTS)
    graph = build.neighbors(given, 8, kind=kind, metric=metric, threads=1)
    assert edges_of(graph) == pytest.approx(naive(POINTS[:, : np.shape(given)[1]], 8, kind, metric))


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("moved", [POINTS * 1e-160, POINTS * 1e160, POINTS + 1e9])
def test_unit_and_origin_do_not_matter(moved, exact):
    assert edges_of(build.neighbors(moved, 4, exact=exact, threads=1)) == naive(POINTS, 4)


@pytest.mark.parametrize(
    "distances", [cdist(POINTS, POINTS), pdist(POINTS), kneighbors_graph(POINTS, 9, mode="distance")]
)
def test_distances_give_the_graph_of_their_points(distances, shrink):
    shrink(100)
    assert edges_of(build.neighbors(distances, 4, metric="precomputed")) == naive(POINTS, 4)


def test_labelled_distances_may_have_their_columns_in_another_order():
    frame = pd.DataFrame(cdist(POINTS, POINTS), NAMES, NAMES).iloc[:, ::-1]
    assert edges_of(build.neighbors(frame, 4, metric="precomputed")) == edges_of(build.neighbors(FRAME, 4))


@pytest.mark.parametrize("n_groups", [1, 30])
def test_the_approximate_search_finds_most_neighbors_with_or_without_groups(n_groups):
    rng = np.random.default_rng(1)
    points = (
        rng.normal(size=(1500, 16)) + 2 * rng.normal(size=(n_groups, 16))[rng.integers(n_groups, size=1500)]
    )
    exact, rough = (build.neighbors(points, exact=exact, threads=1) for exact in (True, False))
    assert exact.to_scipy().minimum(rough.to_scipy()).sum() / exact.to_scipy().sum() > 0.94
    assert any("approximate" in note for note in rough.notes) == (n_groups > 1)
    assert build.neighbors(points, exact=False, threads=2).checksum == rough.checksum


def parquet(frame):
    frame.write_parquet(file := io.BytesIO())
    return io.BytesIO(file.getvalue())


@pytest.mark.parametrize(
    "make",
    [
        lambda: FRAME,
        lambda: FRAME.assign(kind="a"),
        lambda: FRAME.reset_index(names="gene").assign(kind="a"),
        lambda: pd.Series(list(POINTS), NAMES),
        lambda: pl.DataFrame({"text": NAMES[::-1], "doc_id": NAMES, "embedding": POINTS}),
        lambda: parquet(pl.DataFrame({"id": NAMES, "embedding": POINTS.tolist()})),
        lambda: io.StringIO(FRAME.to_csv()),
        lambda: io.StringIO(pd.DataFrame(POINTS, NAMES).to_csv()),
        lambda: io.StringIO(FRAME.reset_index(names="name").to_csv(sep=";", decimal=",")),
        lambda: io.StringIO(FRAME.to_csv(sep=" ", header=False)),
    ],
)
def test_a_table_keeps_its_labels(make):
    expected = {(NAMES[u], NAMES[v]): weight for (u, v), weight in naive(POINTS, 4).items()}
    assert edges_of(build.neighbors(make(), 4, threads=1)) == expected


@pytest.mark.parametrize(("levels", "drop"), [("gene", True), ("gene", False), (["batch", "gene"], True)])
def test_the_labels_may_be_a_level_of_the_index(levels, drop):
    frame = FRAME.assign(gene=NAMES, batch="a").set_index(levels, drop=drop)
    assert edges_of(build.neighbors(frame, 4, nodes="gene")) == edges_of(build.neighbors(FRAME, 4))


def test_ids_and_classes_are_no_coordinates():
    frame = pd.DataFrame({"user_id": [700, 5, 600], "x": [0, 1, 3], "target": [0, 90, 1]})
    with pytest.raises(InputError, match=r"'target' may hold ids or classes.*columns="):
        build.neighbors(frame, 1)
    graph = build.neighbors(frame, 1, columns=["x"])
    assert edges_of(graph) == {(5, 700): 2, (5, 600): 1}
    assert graph.node_attributes["target"].tolist() == [0, 90, 1]
    assert build.neighbors(frame[["x"]].set_axis([9, 4, 6]), 1).nodes == [9, 4, 6]


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_vectors_with_nothing_in_common_are_no_neighbors(form):
    graph = build.neighbors(form([[1.0, 0, 0], [2, 1, 0], [0, 0, 1], [0, 0, 0]]), 2, metric="cosine")
    assert (graph.n_nodes, edges_of(graph)) == (4, {(0, 1): 2})


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_neither_zero_vectors_nor_lengths_change_the_nearest_by_cosine(form):
    stretched = POINTS * np.logspace(-200, 200, 40)[:, None]
    graph = build.neighbors(form(np.vstack([stretched, np.zeros((9, 12))])), 4, metric="cosine")
    assert edges_of(graph) == naive(POINTS, 4, metric="cosine")
    assert [build.neighbors(form(np.eye(3, 2) * [n, 0]), metric="cosine").n_edges for n in (0, 1)] == [0, 0]


@pytest.mark.parametrize("n_points", [0, 1, 2, 30])
def test_few_points_and_copies_of_one_point(n_points):
    graph = build.neighbors(np.ones((n_points, 3)), 2)
    assert graph.n_nodes == n_points
    assert not graph.loops.any()
    assert graph.total_weight == n_points * min(2, max(n_points - 1, 0))


@pytest.mark.parametrize(
    ("vectors", "options", "message"),
    [
        (FRAME.mask(POINTS[3, 2] == FRAME), {}, "row 'p03' and column 'x2' is missing"),
        ([[1, 2], [3]], {}, "as many as"),
        ([1, 2, 3], {}, "rows and columns"),
        (POINTS, {"nodes": ["a"]}, "one name per row"),
        (POINTS, {"k": 0}, "k=0"),
        (POINTS, {"metric": "precomputed"}, "square"),
        (cdist(POINTS, POINTS), {}, "metric='precomputed' or metric='euclidean'"),
        (np.exp(-cdist(POINTS, POINTS)), {"metric": "precomputed"}, "similarities"),
        (-cdist(POINTS, POINTS), {"metric": "precomputed"}, "0 or more"),
        (pl.DataFrame({"v": [[1.0], [1.0, 2.0]]}), {}, "Row 1: 'v' is missing, or differs"),
        (
            io.StringIO("x,y\n1,2\n3,4\n5,six\n"),
            {},
            "line 4: the value 'six' is not a finite number; correct it.$",
        ),
        (io.StringIO(pd.DataFrame(POINTS[:, :2]).to_csv(index=False)), {}, "header=True"),
        (io.BytesIO(b"\x93NUMPY\x01"), {}, "no array"),
    ],
)
def test_bad_input(vectors, options, message):
    with pytest.raises(InputError, match=message):
        build.neighbors(vectors, **options)


@pytest.mark.parametrize("module", ["sklearn", "faiss"])
def test_a_missing_library_names_the_extra(module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=r"coterie\[vectors\]"):
        build.neighbors(POINTS, exact=False)


@pytest.mark.parametrize(
    "make",
    [
        lambda: POINTS,
        lambda: POINTS[:, :2],
        lambda: POINTS.tolist(),
        lambda: POINTS[:, :3].tolist(),
        lambda: scipy.sparse.csr_array(POINTS),
        lambda: FRAME,
        lambda: pd.DataFrame(POINTS.round().astype(int)),
        lambda: pl.DataFrame(POINTS),
        lambda: io.StringIO(FRAME.to_csv()),
        lambda: cdist(POINTS[:, :4], POINTS[:, :4]),
        lambda: np.round(cdist(POINTS[:, :3], POINTS[:, :3], "cosine"), 12),
        lambda: pd.DataFrame(cdist(POINTS[:, :2], POINTS[:, :2]), NAMES, NAMES),
    ],
)
def test_vectors_and_distances_passed_as_a_graph_are_pointed_to_build(make):
    with pytest.raises(InputError, match=r"coterie\.build\.neighbors"):
        coterie.algorithms.leiden(make())


@pytest.mark.parametrize("width", [0.3, 1, 3, 10, 30])
def test_similarities_are_not_taken_for_distances(width):
    distances = cdist(POINTS[:, :3], POINTS[:, :3])
    assert coterie.as_graph(np.exp(-distances / width) - np.eye(40)).n_edges == 780
    assert coterie.as_graph(distances, directed=False).n_edges == 780
