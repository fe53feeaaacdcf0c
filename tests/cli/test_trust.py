import json
from pathlib import Path

import networkx as nx
import polars as pl
import pytest


def write_edges(name, graph):
    Path(name).write_text("source,target\n" + "".join(f"n{u},n{v}\n" for u, v in graph.edges))


def ids_in(text):
    return dict(pl.read_csv(text.encode()).select("node", "community").rows())


@pytest.fixture
def ring(run):
    write_edges("ring.csv", nx.ring_of_cliques(6, 5))
    return "ring.csv"


def test_assess_runs_the_method_or_reads_its_result(run, ring):
    fresh = run("assess", ring, "--runs", 19, "--resolution", 0.9, "-o", "stable.csv")
    assert fresh.out.startswith("These communities are more than chance")
    assert pl.read_csv("stable.csv")["stable"].to_list() == [True] * 6
    run("detect", ring, "--resolution", 0.9, "-o", "found.json")
    assert run("assess", ring, "found.json", "--runs", 19).out == fresh.out
    run("detect", ring, "-a", "infomap", "-o", "found.csv")
    assert "stood in" in run("assess", ring, "found.csv", "--runs", 19).out
    named = json.loads(run("assess", ring, "found.csv", "-a", "infomap", "--runs", 19, "--json").out)
    assert (named["method_name"], named["significant"], named["notes"]) == ("infomap", True, [])


def test_detect_keeps_to_counts_sizes_and_fixed_groups(run, ring):
    assert len(set(ids_in(run("detect", ring, "--n-communities", 4).out).values())) == 4
    sized = pl.Series(ids_in(run("detect", ring, "--min-size", 7, "--max-size", 8).out).values())
    assert set(sized.unique_counts()) == {7, 8}
    Path("known.csv").write_text("node,community\nn2,a\nn17,a\nn3,b\n")
    ids = ids_in(run("detect", ring, "--fixed", "known.csv").out)
    assert ids["n2"] == ids["n17"] != ids["n3"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["detect", "--n-communities", 99], "--n-communities 99 is impossible"),
        (["detect", "--min-size", 9, "--max-size", 3], "--min-size 9 is above --max-size 3"),
        (["detect", "--time-limit", 1], "--effort 'best'"),
        (["detect", "--fixed", "misspelt.csv"], "'n99'"),
        (["detect", "--fixed", "absent.csv"], "nor is it a file"),
        (["assess", "--runs", 3], "it takes 19 runs"),
    ],
)
def test_refusals_are_one_line(run, ring, arguments, message):
    Path("misspelt.csv").write_text("node,community\nn2,a\nn99,a\n")
    outcome = run(arguments[0], ring, *arguments[1:])
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert message in outcome.err
