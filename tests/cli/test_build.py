from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie import build
from coterie.runtime.threads import allowed_threads
from tests.build.edges import edges_of

POINTS = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 6)), list(range(100, 130))).add_prefix("x")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("neighbors x.csv -k 1 --kind mutual", lambda: build.neighbors(POINTS, 1, kind="mutual")),
        ("neighbors x.csv --columns x0,x3", lambda: build.neighbors(POINTS[["x0", "x3"]])),
        ("neighbors x.npy --metric cosine", lambda: build.neighbors(POINTS.to_numpy(), metric="cosine")),
        (
            "correlation x.csv --threshold 0.2 --negative keep",
            lambda: build.correlation(POINTS, 0.2, negative="keep"),
        ),
        ("projection t.csv --nodes b --via a", lambda: build.projection("t.csv", nodes="b", via="a")),
        (
            "backbone e.csv -k 1 --directed",
            lambda: build.backbone(coterie.read_graph("e.csv", directed=True), k=1),
        ),
    ],
)
def test_the_written_edges_read_back_as_the_graph(run, line, expected):
    POINTS.to_csv("x.csv")
    np.save("x.npy", POINTS.to_numpy())
    Path("t.csv").write_text("a,b\n1,x; y\n2,x; y; =z\n3,lone\n")
    Path("e.csv").write_text("from,to,weight\na,b,1\nb,a,4\na,c,2\nc,b,3\n")
    outcome = run("build", *line.split(), "-o", "out.csv")
    assert outcome.status == 0, outcome.err
    graph, wanted = coterie.read_graph("out.csv"), expected()
    assert edges_of(graph) == pytest.approx(edges_of(wanted))
    assert (graph.nodes, graph.directed) == (sorted(wanted.nodes), wanted.directed)


def test_a_saved_graph_keeps_the_attributes_of_the_rows(run):
    POINTS.assign(color="red").to_csv("x.csv")
    assert run("build", "neighbors", "x.csv", "-o", "x.coterie").status == 0
    assert list(coterie.read_graph("x.coterie").node_attributes["color"]) == ["red"] * 30


def test_a_projection_is_assessed_while_its_table_is_at_hand(run):
    rng = np.random.default_rng(1)
    Path("t.csv").write_text(
        "n,words\n" + "".join(f"{n},{'|'.join(map(str, rng.choice(60, 4)))}\n" for n in range(80))
    )
    assert "--assess" in run("build", "projection", "t.csv", "--nodes", "words").err
    outcome = run("build", "projection", "t.csv", "--nodes", "words", "--assess")
    assert "Chance:" in outcome.err
    assert outcome.out.startswith("source,target,weight\n")


def test_the_table_is_read_on_no_more_threads_than_the_flag_allows(run, monkeypatch):
    allowed = []

    def neighbors(*_, **__):
        allowed.append(allowed_threads())
        return coterie.as_graph([(0, 1)])

    monkeypatch.setattr(build, "neighbors", neighbors)
    assert run("build", "neighbors", "x.csv", "--threads", 1).status == 0
    assert allowed == [1]


def test_each_kind_has_only_its_own_flags(run):
    assert "--via" in run("build", "projection", "--help").out
    assert "neighbors" in run("build", "--help").out
    assert run("build", "neighbors", "x.csv", "--via", "a").status == 2
    assert run("build", "projection", "x.csv").status == 2
    Path("d.csv").write_text(",a,b,c\na,0,1,2\nb,1,0,1\nc,2,1,0\n")
    assert "--metric 'precomputed'" in run("build", "neighbors", "d.csv").err
    assert "replace the input" in run("build", "neighbors", "d.csv", "-o", "d.csv").err
