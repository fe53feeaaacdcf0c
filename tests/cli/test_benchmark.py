from pathlib import Path

import polars as pl
import pytest

from coterie import benchmark
from coterie.benchmark.study_file import StudyFile
from coterie.runtime.progress import listening

EXAMPLE = Path(__file__).parents[2] / "examples" / "study" / "study.toml"
STUDY = """
scores = ["nmi", "own.py:count"]
store = "runs"
methods = ["louvain", { method = "own.py:stripes", name = "mine", parameters = { k = [1, 2] } }]
graphs = [
    { file = "edges.csv", truth = "truth.csv", parameters = { weight = false } },
    { dataset = "karate_club" },
    { generator = "PP", name = "planted", repeats = 2, parameters = { l = 2, k = 5, p_in = 1, p_out = 0 } },
]
"""


@pytest.fixture(autouse=True)
def _study_files(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)  # So that what a study adds to the path is undone.
    folder = tmp_path / "paper"
    folder.mkdir()
    (folder / "study.toml").write_text(STUDY)
    (folder / "edges.csv").write_text("source,target,weight\na,b,1\nc,d,1\nb,d,0\n")
    (folder / "truth.csv").write_text("node,community\na,0\nb,0\nc,1\nd,1\n")
    (folder / "own.py").write_text(
        "def stripes(graph, k):\n    return [each % k for each in range(graph.n_nodes)]\n"
        "def count(graph, found):\n    return found.n_communities\n"
    )


def test_a_study_runs_resumes_and_gives_the_same_table_on_a_cluster(run, tmp_path, dask_client):
    first = run("benchmark", "paper/study.toml", "-o", "local.csv", "--ranks", "ranks.tex", "--threads", 1)
    assert first.status == 0
    assert "12 runs of 3 methods on 4 graphs, 0 from the store" in first.err
    assert first.out.splitlines()[2].startswith("| louvain ")
    assert "mine(k=2) &" in (tmp_path / "ranks.tex").read_text()
    local = pl.read_csv("local.csv")
    assert local.select("graph", "n_edges", "nmi", "count").row(0) == ("edges.csv", 3, 1, 2)
    assert (tmp_path / "paper" / "runs").is_dir()

    again = run("benchmark", "paper/study.toml", "-o", "-")
    assert "12 from the store" in again.err
    assert again.out == (tmp_path / "local.csv").read_text()

    address = dask_client.scheduler.address
    remote = run(
        "benchmark", "paper/study.toml", "-o", "remote.csv", "--store", "new", "--scheduler", address
    )
    assert "0 from the store" in remote.err
    assert pl.read_csv("remote.csv").drop("seconds").equals(local.drop("seconds"))


def test_the_example_runs(own_registrations):
    arguments = StudyFile(str(EXAMPLE)).arguments()
    frame = benchmark.run(**arguments | {"graphs": arguments["graphs"][:1], "threads": 1}).to_frame()
    assert (frame.height, frame["error"].null_count()) == (10, 10)
    assert frame["nmi"][0] > 0.9


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("methods =", "method =", "method is unknown; did you mean 'methods'?"),
        ('store = "runs"', "version = 2", "version 1"),
        ('store = "runs"', 'version = "1"', "write version = 1, without quotes"),
        ('store = "runs"', "store = ", "not valid TOML"),
        pytest.param('"runs"', "[" * 100_000, "not valid TOML", id="nested"),
        ('store = "runs"', 'timeout = "long"', "timeout: Input should be a valid number"),
        ("dataset =", "datset =", "graphs #2 datset is unknown"),
        ('"karate_club"', '"karate_club", repeats = 2', "a dataset takes no repeats"),
        ('"PP"', '"lfr"', "did you mean 'LFR'?"),
        ("l = 2", "seed = 2", "outside the parameters"),
        ("weight =", "wieght =", "did you mean 'weight'?"),
        ("own.py:stripes", "gone.py:stripes", "Cannot load 'gone.py:stripes'"),
        ('"louvain"', '"luvain"', "did you mean 'louvain'?"),
    ],
)
def test_a_fault_in_the_file_is_one_sentence(run, tmp_path, old, new, words):
    (tmp_path / "paper" / "study.toml").write_text(STUDY.replace(old, new))
    outcome = run("benchmark", "paper/study.toml")
    assert (outcome.status, outcome.err.count("\n")) == (1, 1)
    assert words in outcome.err


@pytest.mark.parametrize(
    "flags", [("-o", "paper/edges.csv"), ("--ranks", "ranks.pdf"), ("--scheduler", "threads")]
)
def test_bad_flags_are_refused_before_the_work(run, tmp_path, flags):
    assert run("benchmark", "paper/study.toml", *flags).status == 1
    assert not (tmp_path / "paper" / "runs").exists()


@pytest.mark.parametrize("earlier", [None, "an earlier table"])
def test_ctrl_c_keeps_the_finished_runs(run, tmp_path, monkeypatch, earlier):
    def interrupt(label, done, total):
        if label == "Runs" and done == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    Path("paper/study.toml").write_text(STUDY.replace('store = "runs"', ""))
    if earlier:
        Path("runs.csv").write_text(earlier)
    with listening(interrupt):
        outcome = run("benchmark", "paper/study.toml", "-o", "runs.csv", "--threads", 1)
    [saved] = tmp_path.glob("coterie-runs-*.csv")
    assert (outcome.status, f"2 finished runs is in {saved}" in outcome.err) == (130, True)
    assert pl.read_csv(saved).select("method", "count").rows() == [("louvain", 2), ("mine(k=1)", 1)]
    assert Path("runs.csv").read_text() == (earlier or saved.read_text())
