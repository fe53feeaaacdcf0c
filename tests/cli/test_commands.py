import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Literal

import numpy as np
import pytest

import coterie
from coterie.registry import methods as registry
from coterie.registry.parameters import Fraction, Seed
from coterie.registry.roles import GroupCount, InitialPartition, NodeNumbers, SeedNodes

TRIANGLES = "From,To,Emails\nann,bob,3\nbob,cy,2\ncy,ann,2\ncy,dee,1\ndee,eve,2\neve,fay,2\nfay,dee,2\n"
GROUPS = "node,community\nann,0\nbob,0\ncy,0\ndee,1\neve,1\nfay,1\n"


@pytest.fixture(autouse=True)
def edges(run):
    Path("edges.csv").write_text(TRIANGLES)


@pytest.fixture
def received(own_registrations):
    """Register the method `probe`, and return the arguments that it gets."""
    arguments = {}

    @coterie.algorithm()
    def probe(
        graph,
        k: GroupCount,
        share: Fraction | None = 0.5,
        mode: Literal["none", "full"] = "full",
        sizes: list[int] | None = None,
        strict: bool = True,
        time: int = 1,
        seeds: SeedNodes | None = None,
        start: InitialPartition = None,
        masses: NodeNumbers = None,
        seed: Seed = None,
    ):
        """Put all nodes together.

        Parameters
        ----------
        share
            The share of something.
        """
        arguments.update(locals())
        if k == 5:
            raise KeyboardInterrupt
        return coterie.NodeClustering.from_labels(graph, np.zeros(graph.n_nodes, int))

    return arguments


def in_new_process(*arguments, python=(), **options):
    environment = os.environ | {"PYTHONPATH": str(Path(coterie.__file__).parents[1])}
    command = [sys.executable, *python, "-m", "coterie", *arguments]
    return subprocess.run(command, env=environment, stderr=subprocess.PIPE, text=True, check=False, **options)


def test_detect_prints_the_table_and_a_summary(run):
    status, out, err = run("detect", "edges.csv", "--weight", "emails")
    assert (status, out) == (0, GROUPS)
    assert "2 communities" in err
    assert "weights from 'Emails'" in err
    assert "seed:0" in err


def test_the_extension_chooses_the_output(run):
    assert run("detect", "edges.csv", "--resolution", "0.01", "-o", "found.json", "-q")[:2] == (0, "")
    found = coterie.readwrite.read_community_json("found.json")
    assert (found.n_communities, found.method_parameters["resolution"]) == (1, 0.01)


def test_flags_become_typed_arguments(run, received):
    flags = "-k 3 --share none --mode none --sizes 4 --no-strict --method-time 7 --seed 5"
    assert run("detect", "edges.csv", "-a", "probe", *flags.split()).status == 0
    expected = {"k": 3, "share": None, "mode": "none", "sizes": [4], "strict": False, "time": 7, "seed": 5}
    assert {name: received[name] for name in expected} == expected


def test_nodes_come_from_the_line_or_from_files(run, received):
    Path("ids.txt").write_text("1 2\n2 3\n")
    Path("seeds.txt").write_text("3\n1\n")
    Path("start.csv").write_text("node,community\n1,0\n2,0\n3,1\n9,1\n")
    Path("sizes.csv").write_text("node,size\n3,30\n1,10\n2,20\n")
    probe = ("detect", "ids.txt", "--algorithm=probe", "--k=1")
    run(*probe, "--seeds", "2, 3")
    assert received["seeds"] == [2, 3]
    run(*probe, "--seeds", "seeds.txt", "--start", "start.csv", "--masses", "sizes.csv")
    assert received["seeds"] == [3, 1]
    assert received["start"].communities == [[1, 2], [3]]
    assert received["masses"] == [10, 20, 30]


@pytest.mark.parametrize("flags", ["-a cpm --node-sizes", "-a eva --labels"])
def test_a_node_with_two_rows_is_refused(run, flags):
    Path("ids.txt").write_text("1 2\n2 3\n")
    Path("sizes.csv").write_text("node,size\n1,10\n2,20\n3,30\n2,99\n")
    assert "node '2' has several rows" in run("detect", "ids.txt", *flags.split(), "sizes.csv").err


@pytest.mark.parametrize("choice", ["-qa probe", "-qaprobe", "-q -aprobe"])
def test_short_flags_may_be_joined(run, received, choice):
    assert run("detect", "edges.csv", *choice.split(), "-k", 2).status == 0
    assert received["k"] == 2


def test_fixed_nodes_keep_their_groups(run):
    Path("known.csv").write_text("node,community\nann,0\nbob,1\n")
    for flags in ("--fixed known.csv", "--initial-membership known.csv --fixed ann,bob"):
        groups = dict(line.split(",") for line in run("detect", "edges.csv", *flags.split()).out.split())
        assert groups["ann"] != groups["bob"]


def test_help_shows_the_flags_of_the_chosen_method(run, received):
    status, out, _ = run("detect", "-a", "probe", "--help")
    assert status == 0
    assert all(part in out for part in ("--share", "The share of", "full|none", "--source"))
    assert "--resolution" not in out
    assert all(name in run().out for name in ("detect", "info", "algorithms", "warm-up"))


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("detect nothing.csv", 1, "no file 'nothing.csv'"),
        ("detect broken.csv", 1, "broken.csv, line 9: the row has 1 field"),
        ("detect heavy.csv", 1, "line 2: the weight 'x' is not a finite number; .* --unweighted"),
        ("detect edges.csv --weight weight", 1, "no column 'weight'"),
        ("detect edges.csv edges.csv --weight weight", 1, "edges.csv, edges.csv: there is no column"),
        ("detect edges.csv --resolutoin 2", 2, "--resolutoin.*--resolution"),
        ("detect edges.csv --resolution big", 1, "--resolution 'big'"),
        ("detect edges.csv -a leidn", 1, "did you mean 'leiden'"),
        ("detect edges.csv -a probe", 2, "Missing option '--k'"),
        ("detect edges.csv -a probe -k 1 --seeds zed", 1, "'zed' is not in the graph"),
        ("detect edges.csv -a probe -k 1 --weight Emails", 1, "no weighted form"),
        ("detect edges.csv -a probe -k 5", 130, "Interrupted"),
        ("detect edges.csv --output-format png", 1, "format 'png'"),
        ("detect old.csv", 1, "would replace the input"),
        ("build edges.csv", 2, "for 'KIND': 'edges.csv' is not one of 'neighbors'"),
        ("build", 2, "Choose from: neighbors, correlation"),
        ("detect edges.csv --seed x", 2, "'--seed': it must be a whole number.$"),
        ("detcet edges.csv", 1, "did you mean 'detect'"),
    ],
)
def test_a_fault_is_one_line_and_leaves_the_output(run, received, arguments, status, message):
    Path("broken.csv").write_text(TRIANGLES + "ann\n")
    Path("heavy.csv").write_text("source,target,weight\na,b,x\n")
    Path("old.csv").write_text(GROUPS)
    outcome = run(*arguments.split(), "-o", "old.csv")
    assert (outcome.status, outcome.out) == (status, "")
    assert re.fullmatch(f"coterie: .*{message}.*\n", outcome.err)
    assert Path("old.csv").read_text() == GROUPS


def test_info_tells_columns_and_merges(run):
    Path("edges.csv").write_text(TRIANGLES + "bob,ann,1\ngil\x1b,gil\x1b,1\n")
    facts = dict(
        map(str.strip, line.split(":", 1))
        for line in run("info", "edges.csv", "--weight", 2).out.splitlines()
    )
    assert (facts["Nodes"], facts["Edges"], facts["Self-loops"]) == ("7", "8", "1")
    assert facts["Columns"] == "source 'From', target 'To'"
    assert facts["Weights"] == "from 'Emails', 1 to 4, 16 in all"
    assert facts["Components"].startswith("2;")
    assert facts["Note"] == "1 pair came in both directions; their weights were added."


def test_names_cannot_drive_the_terminal(run):
    assert "\x1b" not in run("info", "edges.csv", "--a\x1b[2J").err


def test_a_guarded_name_is_announced(run):
    Path("edges.csv").write_text("source,target\n=1+1,@alice\n")
    _, out, err = run("detect", "edges.csv", "-q")
    assert out == "node,community\n'=1+1,0\n@alice,0\n"
    assert "spreadsheet" in err


def test_algorithms_lists_and_describes(run, received):
    jobs = run("algorithms").out.split("\n\n")
    heading, first, *others = (line.strip() for line in jobs[0].splitlines())
    assert (heading, first[0]) == ("Split a graph into dense groups", "*")
    assert any(line.startswith("probe ") and "[partition" in line for line in others)
    assert any(job.startswith("Build a tree") and "* walktrap" in job and "O(m n)" in job for job in jobs)
    assert re.search(r"\* leiden .*recovers groups 1\.00 / \d\.\d\d\]", jobs[0])
    assert "The share of something" in run("algorithms", "probe").out


def test_warm_up_calls_the_method(run, received):
    assert run("warm-up", "probe").status == 0
    assert received["graph"].n_nodes > 0


@pytest.mark.parametrize("name", registry.method_names())
def test_every_method_has_its_flags(run, name, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    status, out, _ = run("detect", "-a", name, "--help")
    assert status == 0
    for parameter in registry.find_method(name).parameters:
        assert f"-{parameter.replace('_', '-')} " in out


def test_version(run):
    assert run("--version") == (0, f"coterie {coterie.__version__}\n", "")


def test_standard_input_and_a_closed_pipe():
    assert in_new_process("detect", "-", input=TRIANGLES, stdout=subprocess.PIPE).stdout == GROUPS
    reader, writer = os.pipe()
    os.close(reader)
    outcome = in_new_process("detect", "edges.csv", stdout=writer)
    os.close(writer)
    assert (outcome.returncode, outcome.stderr) == (1, "")


def test_a_file_on_standard_input_is_not_replaced():
    with open("edges.csv") as edges:
        assert (
            "would replace the input" in in_new_process("detect", "-", "-o", "edges.csv", stdin=edges).stderr
        )
    assert Path("edges.csv").read_text() == TRIANGLES


def test_a_pipe_is_an_output():
    assert in_new_process("detect", "edges.csv", "-o", "/dev/stdout", stdout=subprocess.PIPE).stdout == GROUPS


def test_a_read_only_place_is_refused_before_the_work(run, received, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # No mode keeps root out.
    assert "read-only" in run("detect", "edges.csv", "-a", "probe", "-k", 1, "-o", "found.csv").err
    assert not received


def test_names_that_look_like_options_stay_as_they_are(run):
    Path("edges.csv").write_text("source,target\nthe level=3,a directed=True\n")
    assert "a directed=True, the level=3" in run("detect", "edges.csv").err
    assert "'no weight=None'" in run("detect", "edges.csv", "-a", "lemon", "--seeds", "no weight=None").err


def test_a_deeply_nested_value_is_refused(run, received):
    assert run("detect", "edges.csv", "-a", "probe", "-k", "[" * 100_000).status == 1


def test_advice_names_the_flag(run):
    Path("groups.csv").write_text(GROUPS + "zed,1\n")
    assert "with --drop-unknown" in run("evaluate", "edges.csv", "groups.csv").err
    assert "--graph" in run("compare", "groups.csv", "groups.csv", "--separator", ";").err


@pytest.mark.parametrize(
    ("content", "flag", "value"),
    [
        (b"0\n0\n0\n1\n1\n1\n", "--communities-format", "labels"),
        (GROUPS.replace("0", "é").encode("cp1252"), "--communities-encoding", "cp1252"),
    ],
)
def test_advice_on_a_file_of_communities_can_be_followed(run, content, flag, value):
    Path("truth.txt").write_bytes(content)
    command = ("evaluate", "edges.csv", "truth.txt", "-s", "size")
    assert flag in run(*command).err
    assert run(*command, flag, value).out.splitlines()[1].split()[:2] == ["size", "3"]
    assert "--" not in run("detect", "edges.csv", "--initial-membership", "truth.txt").err


def test_an_output_of_the_wrong_kind_is_refused(run):
    Path("groups.csv").write_text(GROUPS)
    assert "end the name in .html" in run("report", "edges.csv", "-o", "groups.csv").err
    assert "name a file" in run("detect", "edges.csv", "-o", "folder/").err
    assert sorted(os.listdir()) == ["edges.csv", "groups.csv"]


def test_the_list_of_commands_loads_no_numerical_library():
    imported = in_new_process("--help", stdout=subprocess.PIPE, python=["-X", "importtime"]).stderr
    assert "typer" in imported
    assert "numpy" not in imported
