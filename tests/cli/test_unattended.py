"""The command in a scheduled job: JSON, a state that replaces itself, verdicts and the log."""

import json
import logging
import re
from pathlib import Path

import networkx as nx
import pytest

import coterie
from coterie import ensemble, evaluation
from coterie.readwrite import clusterings
from tests.cli.edges import write_edges

NIGHTLY = ("update", "state.json", "tonight.csv", "-o", "state.json", "-o", "groups.csv")


@pytest.fixture
def state(run):
    """The state after a first night with four cliques. Tonight there are five."""
    write_edges("first.csv", nx.ring_of_cliques(4, 6))
    write_edges("tonight.csv", nx.ring_of_cliques(5, 6))
    assert run("detect", "first.csv", "-o", "state.json").status == 0
    return Path("state.json").read_bytes()


def test_detect_prints_only_json(run):
    Path("edges.csv").write_text("source,target\na,b\nb,a\nb,c\nc,a\nd,e\n")
    outcome = run("detect", "edges.csv", "--json")
    told = json.loads(outcome.out)
    assert (outcome.status, outcome.err) == (0, "")
    assert told["graph"] == {"n_nodes": 5, "n_edges": 4, "directed": False, "weighted": False}
    assert (told["n_communities"], told["verdict"], told["written"]) == (2, None, [])
    assert told["quality"] == pytest.approx(1 - (3 / 4) ** 2 - (1 / 4) ** 2)
    assert run("detect", "edges.csv").err == f"{told['summary']}\nNote: {told['notes'][0]}\n"
    assert "Two outputs would go to standard output" in run("detect", "edges.csv", "--json", "-o", "-").err


def test_one_run_replaces_its_state_and_writes_the_table(run, state):
    told = json.loads(run(*NIGHTLY, "--json", "--fail-on", "unstable").out)
    assert (told["verdict"], told["failed"], told["written"]) == (
        "stable",
        False,
        ["state.json", "groups.csv"],
    )
    assert (told["changes"]["kept"], told["changes"]["born"]) == (4, 1)
    saved, table = (coterie.readwrite.read_clustering(name) for name in told["written"])
    assert saved.to_dict() == table.to_dict()
    assert json.loads(run(*NIGHTLY, "--json").out)["changes"]["kept"] == 5


def test_the_state_stays_if_the_verdict_fails_the_job(run, state):
    write_edges("tonight.csv", nx.gnm_random_graph(24, 90, seed=1))
    outcome = run(*NIGHTLY, "--changes", "changes.csv", "--json", "--fail-on", "chance")
    told = json.loads(outcome.out)
    assert (outcome.status, told["verdict"], told["failed"], told["written"]) == (3, "chance", True, [])
    assert Path("state.json").read_bytes() == state
    assert not Path("groups.csv").exists()
    assert not Path("changes.csv").exists()


def test_the_state_stays_if_the_table_cannot_be_written(run, state, monkeypatch):
    def full_disk(*_, **__):
        raise OSError("No space left on device")

    monkeypatch.setattr(clusterings, "write_bytes", full_disk)
    assert "No space" in run(*NIGHTLY).err
    assert Path("state.json").read_bytes() == state


def test_a_run_does_not_undo_another_that_ended_meanwhile(run, state, monkeypatch):
    update = ensemble.update

    def overtaken(*positional, **named):
        Path("state.json").write_bytes(state + b"\n")
        return update(*positional, **named)

    monkeypatch.setattr(ensemble, "update", overtaken)
    assert "changed by another run" in run(*NIGHTLY).err
    assert Path("state.json").read_bytes() == state + b"\n"


def test_only_a_whole_json_result_may_be_replaced(run, state):
    run("detect", "first.csv", "-o", "table.csv")
    run("hierarchy", "first.csv", "--max-size", 3, "-o", "tree.json")
    Path("mine.json").write_text('{"n0": "x", "n1": "x"}')
    for name, *flags in (
        ("table.csv",),
        ("table.csv", "--output-format", "json"),
        ("state.json", "--output-format", "csv"),
        ("tree.json", "--communities-level", 0),
    ):
        assert "replace the input" in run("update", name, "tonight.csv", "-o", name, *flags).err
    assert run("update", "mine.json", "tonight.csv", "-o", "mine.json").status == 1
    assert run("update", "tree.json", "tonight.csv", "-o", "tree.json").status == 0


@pytest.mark.parametrize(
    ("graph", "verdict", "statuses"),
    [
        (nx.ring_of_cliques(4, 6), "stable", [0, 0, 0]),
        (nx.gnm_random_graph(60, 200, seed=1), "chance", [0, 3, 3]),
    ],
)
def test_assess_fails_the_job_only_when_asked(run, graph, verdict, statuses):
    write_edges("edges.csv", graph)
    flags = [(), ("--fail-on", "chance"), ("--fail-on", "unstable")]
    outcomes = [run("assess", "edges.csv", "--json", "--runs", 19, *each) for each in flags]
    assert [outcome.status for outcome in outcomes] == statuses
    assert {json.loads(outcome.out)["verdict"] for outcome in outcomes} == {verdict}
    assert json.loads(outcomes[0].out)["summary"].startswith("leiden")


def test_the_log_has_one_line_per_step_and_ends_with_the_command(run, state):
    lines = run(*NIGHTLY, "--log", "--assess", "--json").err
    assert re.findall(r"^\d{4}-.* INFO (\w+) took", lines, re.M) == ["read_graph", "update", "assess"]
    assert run(*NIGHTLY, "--json").err == ""


def test_the_library_logs_times_and_notes_and_its_inner_runs_only_for_debugging(caplog):
    graph = nx.MultiDiGraph(nx.ring_of_cliques(3, 4).edges)
    coterie.algorithms.walktrap(graph)
    assert caplog.records == []
    with caplog.at_level(logging.DEBUG, "coterie"):
        found = coterie.algorithms.walktrap(graph)
        evaluation.assess(graph, found, runs=19, seed=1)
    shown = [record for record in caplog.records if record.levelno == logging.INFO]
    assert [record.call for record in shown if hasattr(record, "seconds")] == ["walktrap", "assess"]
    assert shown[1].note == found.notes[0]
    assert sum(hasattr(record, "seconds") for record in caplog.records) == 2 + 39
