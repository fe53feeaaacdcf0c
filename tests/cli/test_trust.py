import json
from pathlib import Path

import networkx as nx
import polars as pl
import pytest

from tests.cli.edges import write_edges


def ids_in(text):
    return dict(pl.read_csv(text.encode()).select("node", "community").rows())


@pytest.fixture
def ring(run):
    write_edges("ring.csv", nx.ring_of_cliques(6, 5))
    return "ring.csv"


def test_assess_runs_the_method_or_reads_its_result(run, ring):
    fresh = run("assess", ring, "--runs", 19, "--resolution", 0.9, "-o", "stable.csv")
    assert fresh.out.startswith("Stable: these communities are more than chance")
    assert pl.read_csv("stable.csv")["stable"].to_list() == [True] * 6
    run("detect", ring, "--resolution", 0.9, "-o", "found.json")
    assert run("assess", ring, "found.json", "--runs", 19).out == fresh.out
    run("detect", ring, "-a", "infomap", "-o", "found.csv")
    assert "stood in" in run("assess", ring, "found.csv", "--runs", 19).out
    named = json.loads(run("assess", ring, "found.csv", "-a", "infomap", "--runs", 19, "--json").out)
    assert (named["method_name"], named["significant"], named["notes"]) == ("infomap", True, [])


@pytest.mark.parametrize(
    ("flags", "name"), [([], "cpm"), (["-a", "cpm"], "cpm"), (["-a", "louvain"], "louvain")]
)
def test_a_flag_alone_changes_a_setting_and_keeps_the_recorded_method(run, ring, flags, name):
    run("detect", ring, "-a", "cpm", "--resolution", 0.3, "-o", "found.json")
    outcome = run("assess", ring, "found.json", "--resolution", 0.4, "--runs", 19, "--json", *flags)
    assert json.loads(outcome.out)["method_name"] == name


def test_detect_keeps_to_counts_sizes_and_fixed_groups(run, ring):
    assert len(set(ids_in(run("detect", ring, "--n-communities", 4).out).values())) == 4
    sized = pl.Series(ids_in(run("detect", ring, "--min-size", 7, "--max-size", 8).out).values())
    assert set(sized.unique_counts()) == {7, 8}
    Path("known.csv").write_text("node,community\nn2,a\nn17,a\nn3,b\n")
    ids = ids_in(run("detect", ring, "--fixed", "known.csv").out)
    assert ids["n2"] == ids["n17"] != ids["n3"]


def test_consensus_and_sweep(run, ring):
    table = pl.read_csv(run("consensus", ring, "-a", "louvain", "--runs", 3).out.encode())
    assert (table["community"].n_unique(), set(table["confidence"])) == (6, {1.0})
    assert run("sweep", ring).out.splitlines()[2].split()[-2:] == ["6", "1"]
    run("sweep", ring, "-a", "cpm", "--resolutions", "2,0,0.3", "-o", "sweep.csv")
    assert pl.read_csv("sweep.csv")["n_communities"].to_list() == [1, 6, 30]


@pytest.mark.parametrize("saved", ["old.json", "old.csv"])
def test_update_keeps_ids(run, ring, saved):
    old = ids_in(run("detect", ring).out)
    run("detect", ring, "-o", saved)
    grown = nx.ring_of_cliques(6, 5)
    grown.add_edges_from([(29, 30), (28, 30), (40, 41)])
    write_edges("grown.csv", grown)
    outcome = run("update", saved, "grown.csv", "--changes", "changes.csv")
    assert ids_in(outcome.out).items() > (old | {"n30": old["n29"]}).items()
    assert "5 kept, 1 changed, 0 split, 0 merged, 1 born, 0 gone" in outcome.err
    assert pl.read_csv("changes.csv").height == 7


@pytest.mark.parametrize("command", ["detect", "hierarchy", "consensus"])
def test_update_reads_the_new_file_as_the_old_one_was_read(run, command):
    rows = "x,y,a,b,{0},{1}\nx,y,b,c,{1},{0}\nx,y,c,d,{0},{1}\nx,y,d,a,{1},{0}\n"
    for name, amount in (("old.csv", 100), ("new.csv", 101)):
        Path(name).write_text("from,to,payer,payee,amount,weight\n" + rows.format(amount, 1))
    flags = ["--source", "payer", "--target", "payee", "--weight", "amount", "--directed"]
    assert run(command, "old.csv", *flags, "-o", "v1.json").status == 0
    for old, new in (("v1.json", "v2.json"), ("v2.json", "v3.json")):
        assert "4 edges, directed, weights from 'amount'" in run("update", old, "new.csv", "-o", new).err
    assert "undirected, no weights" in run("update", "v3.json", "new.csv", "--undirected", "--unweighted").err
    assert "weights from 'weight'" in run("update", "v3.json", "new.csv", "--weight", "weight").err


@pytest.mark.parametrize("new", ["new.coterie", "new.graphml"])
def test_update_takes_a_file_without_the_remembered_columns(run, new):
    Path("old.csv").write_text("from,to,payer,payee\nx,y,a,b\nx,y,c,d\n")
    ends = ("--source", "payer", "--target", "payee")
    run("detect", "old.csv", *ends, "-o", "v1.json", "-o", "new.graphml")
    run("convert", "old.csv", "new.coterie", *ends)
    expected = {"a": 0, "b": 0, "c": 1, "d": 1}
    assert ids_in(run("update", "v1.json", new, "-o", "v2.json", "-o", "-").out) == expected
    assert ids_in(run("update", "v2.json", "old.csv").out) == expected
    assert "no columns to choose" in run("update", "v1.json", new, *ends).err


def test_update_refuses_a_file_that_has_lost_its_rows(run):
    Path("old.csv").write_text("source,target\n1,2\n2,3\n4,5\n")
    run("detect", "old.csv", "-o", "old.json")
    for rows, message in (("", "no edges"), ("4,5\n", "--max-vanished 1")):
        Path("new.csv").write_text(f"source,target\n{rows}")
        outcome = run("update", "old.json", "new.csv", "--max-vanished", 0.5, "-o", "new.json")
        assert (outcome.status, message in outcome.err, Path("new.json").exists()) == (1, True, False)


def test_a_hierarchy_is_written_scored_and_updated(run, ring):
    table = run("hierarchy", ring, "--max-size", 3).out
    assert table.startswith("node,level,community,parent\n")
    assert "Level 1: 12 communities" in run("hierarchy", ring, "--max-size", 3, "-o", "tree.json").err
    assert run("update", "tree.json", ring).out == table
    assert run("evaluate", ring, "tree.json", "-s", "size").status == 0
    assert run("hierarchy", ring, "--max-size", 3, "-o", "tree.graphml").status == 0
    Path("tree.csv").write_text(table)
    assert "JSON" in run("update", "tree.csv", ring).err
    assert "replace the input" in run("update", "tree.json", ring, "-o", ring).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["detect", "--n-communities", 99], "--n-communities 99 groups from 30 nodes"),
        (["detect", "--min-size", 9, "--max-size", 3], "--min-size 9 is above --max-size 3"),
        (["detect", "--time-limit", 1], "--effort 'best'"),
        (["detect", "--fixed", "misspelt.csv"], "'n99'"),
        (["detect", "--fixed", "absent.csv"], "nor is it a file"),
        (["assess", "--runs", 3], "it takes 19 runs"),
        (["sweep", "-a", "infomap"], "no resolution"),
        (["sweep", "--resolutions", "1,x"], "valid number"),
        (["consensus", "-a", "slpa"], "overlap"),
        (["hierarchy", "--max-size", 0], "--max-size 0"),
    ],
)
def test_refusals_are_one_line(run, ring, arguments, message):
    Path("misspelt.csv").write_text("node,community\nn2,a\nn99,a\n")
    outcome = run(arguments[0], ring, *arguments[1:])
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert message in outcome.err


@pytest.mark.parametrize("command", [("assess",), ("report", "-o", "page.html")])
def test_a_column_of_communities_is_not_ignored_without_its_file(run, ring, command):
    outcome = run(*command, ring, "--community", "club")
    assert outcome.status == 1
    assert "describe a second file" in outcome.err


def test_a_saved_hierarchy_serves_as_a_start_and_for_a_report(run, ring):
    run("hierarchy", ring, "--max-size", 3, "-o", "tree.json")
    assert len(set(ids_in(run("detect", ring, "--initial-membership", "tree.json").out).values())) == 6
    assert run("report", ring, "tree.json", "--no-assess", "-o", "page.html").status == 0


def test_an_output_does_not_replace_the_file_of_a_parameter(run, ring):
    Path("known.csv").write_text(known := "node,community\nn2,a\nn17,a\n")
    for command in ("detect", "consensus"):
        assert "would replace the input" in run(command, ring, "--fixed", "known.csv", "-o", "known.csv").err
    assert Path("known.csv").read_text() == known
    many = ",".join(100 * ["n1"])  # Too long to be a file's name.
    assert run("detect", ring, "-a", "lemon", "--seeds", many, "-o", "known.csv").status == 0
