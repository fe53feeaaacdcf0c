"""`coterie events`."""

from itertools import combinations
from pathlib import Path

import pytest

from coterie.readwrite import read_community_json

# Two cliques in January, and one of all their nodes in February. The later rows come first.
GROUPS = [("2024-02-03", "abcdwxyz"), ("2024-01-09", "abcd"), ("2024-01-20", "wxyz")]


@pytest.fixture(autouse=True)
def edges(run):
    rows = [f"{u},{v},{day}" for day, nodes in GROUPS for u, v in combinations(nodes, 2)]
    Path("edges.csv").write_text("\n".join(["from,to,sent", *rows]))


def events(run, *flags):
    return run("events", "edges.csv", "--time", "sent", "--window", "1mo", *flags)


@pytest.mark.parametrize("method", [["--coupling", "0.1"], ["-a", "leiden"], ["-a", "tiles", "--ttl", "2mo"]])
def test_timed_edges_become_a_table_of_events(run, method):
    status, out, err = events(run, *method)
    assert (status, err.splitlines()[0]) == (0, "2 snapshots: merge 1")
    assert out.replace('"', "").splitlines() == [
        "time,event,before,after,size_before,size_after",
        "2024-02-01,merge,0 1,0,8,8",
    ]


def test_a_life_cycle_a_picture_and_the_history_are_written(run):
    outputs = ["-o", "events.tsv", "--picture", "flows.svg", "--history", "history.json"]
    assert events(run, "-a", "leiden", "--rule", "greene", "--threshold", "0.3", *outputs)[:2] == (0, "")
    assert (
        "2024-02-01\t2024-02-01_0\t0\t8\tback\tMerge\t1.0\t2024-01-01_0\t2" in Path("events.tsv").read_text()
    )
    assert "the fullest column has 8 nodes" in Path("flows.svg").read_text()
    assert read_community_json("history.json").get_community("2024-01-01_1") == list("wxyz")


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["--picture", "flows.pgn"], "names no picture format"),
        (["--history", "edges.csv"], "would replace the input"),
        (["-o", "a.csv", "--history", "./a.csv"], "a file of its own"),
        (["--threshold", "0.2"], "--rule greene"),
        (["-a", "tiles", "--obs", "1d"], "only one"),
        (["-a", "bipartite_leiden"], "needs sides"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(run, flags, reason):
    status, out, err = events(run, *flags)
    assert (status, out) == (1, "")
    assert reason in err
