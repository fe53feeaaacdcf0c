import json
from pathlib import Path

import pytest

FILES = {
    "edges.csv": "from,to,emails\n1,2,3\n2,3,1\n3,4,3\n",
    "found.csv": "node,community\n1,0\n2,0\n3,1\n4,1\n",
    "cover.csv": "node,community\n1,0\n2,0\n3,0\n3,1\n4,1\n",
    "truth.csv": "who,team\n1,=red\n2,=red\n4,blue\nx,blue\n",
}
TRUTH = ("truth.csv", "--node", "who", "--community", "team")


@pytest.fixture(autouse=True)
def files(run):
    for name, text in FILES.items():
        Path(name).write_text(text)


@pytest.mark.parametrize(("flags", "expected"), [(["--weight", "emails"], 5 / 14), (["--unweighted"], 1 / 6)])
def test_evaluate_reads_the_graph_as_asked(run, flags, expected):
    document = json.loads(run("evaluate", "edges.csv", "found.csv", "--json", "--per-community", *flags).out)
    assert document["scores"]["newman_girvan_modularity"]["score"] == pytest.approx(expected)
    assert [row["size"] for row in document["communities"]] == [2, 2]


def test_evaluate_prints_a_table_and_says_what_it_left_out(run):
    status, out, err = run("evaluate", "edges.csv", "cover.csv", "--unweighted")
    assert status == 0
    assert ["size", "2.5", "2", "3", "0.5"] in [line.split() for line in out.splitlines()]
    assert "z_modularity: communities overlap" in err


def test_evaluate_says_which_nodes_it_dropped(run):
    assert run("evaluate", "edges.csv", *TRUTH).status == 1
    assert "The graph lacks 1 node" in run("evaluate", "edges.csv", *TRUTH, "--drop-unknown").err


def test_compare_gives_json_that_any_parser_reads(run):
    scores = json.loads(run("compare", "found.csv", "found.csv", "--json").out, parse_constant=pytest.fail)[
        "scores"
    ]
    assert (scores["adjusted_rand_index"]["score"], scores["southwood_index"]["score"]) == (1, "Infinity")


def test_compare_matches_labels_by_spelling_and_keeps_names(run):
    assert run("compare", "found.csv", *TRUTH, "--partial", "--matches", "-o", "matches.csv").status == 0
    header, *rows = Path("matches.csv").read_text().splitlines()
    assert header == "community,name,size,match,match_size,shared,f1"
    assert {tuple(row.split(",")[1:6]) for row in rows} == {
        ("'=red", "2", "0", "2", "2"),
        ("blue", "2", "1", "1", "1"),
    }


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["-s", "nmi"], "overlap; use"),
        (["-s", "omgea"], "'omega'"),
        (["-o", "found.csv"], "replace the input"),
    ],
)
def test_a_refusal_is_one_sentence(run, flags, reason):
    status, out, err = run("compare", "found.csv", "cover.csv", *flags)
    assert (status, out) == (1, "")
    assert reason in err
    assert Path("found.csv").read_text() == FILES["found.csv"]
