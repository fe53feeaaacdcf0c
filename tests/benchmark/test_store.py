import os
import shutil
import sqlite3
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import networkx as nx
import pytest

import coterie
from coterie import InputError, algorithms, benchmark
from coterie.benchmark.fingerprints import fingerprint
from coterie.runtime.progress import listening
from tests.processes import eventually, start_script
from tests.support import karate


@pytest.fixture
def study(warm, tmp_path):
    return partial(benchmark.run, store=tmp_path / "runs", executor=warm)


def query(folder, statement):
    with closing(sqlite3.connect(folder / "runs.sqlite", 30)) as database:
        return database.execute(statement).fetchall()


def test_a_rerun_does_only_what_is_missing(study):
    first = study("louvain", karate(), repeats=2)
    assert study("louvain", karate(), repeats=2).to_frame().equals(first.to_frame())
    assert (first.n_reused, study(["leiden", "louvain"], karate(), repeats=3).n_reused) == (0, 2)


def test_a_changed_parameter_seed_or_graph_is_not_served(study):
    graph = nx.les_miserables_graph()
    study("louvain", graph)
    heavier, renamed = graph.copy(), nx.relabel_nodes(graph, {"Myriel": "myriel"})
    heavier.edges["Valjean", "Javert"]["weight"] += 1
    changed = [heavier, renamed, graph.to_directed(), (graph, [list(graph)])]
    assert study("louvain", changed, "modularity").n_reused == 0
    assert study(partial(algorithms.louvain, resolution=2), graph).n_reused == 0
    assert study("louvain", graph, seed=1).n_reused == 0
    assert study({"renamed": "louvain"}, {"renamed": graph.copy()}).n_reused == 1
    for p_out in (0.1, 0.2):
        assert study("louvain", benchmark.grid(benchmark.PP, l=2, k=9, p_in=1, p_out=p_out)).n_reused == 0


def test_a_file_counts_by_its_content(study, tmp_path):
    for text, n_reused in (("a,b\nb,c\n", 0), ("a,b\nb,c\n", 1), ("a,b\nb,d\n", 0)):
        (tmp_path / "edges.csv").write_text(text)
        assert study("louvain", tmp_path / "edges.csv").n_reused == n_reused


def test_a_new_score_is_had_from_the_stored_communities(study, warm, tmp_path):
    def logged(graph, name):
        with (tmp_path / "log").open("a") as log:
            log.write("x")
        return getattr(algorithms, name)(graph)

    graph = nx.relabel_nodes(karate(), lambda node: ("n", -node))
    methods = [(logged, {"name": ["leiden", "demon", "hierarchical_link_community"]})]
    scores = [
        "size",
        "conductance",
        "partition_density",
        lambda graph, found: found.method_parameters["name"] > "e",
    ]
    study(methods, graph, "size")
    extended = study(methods, graph, scores).to_frame().drop("seconds")
    assert (tmp_path / "log").read_text() == "xxx"
    assert extended.equals(benchmark.run(methods, graph, scores, executor=warm).to_frame().drop("seconds"))
    assert study(methods, graph, scores).n_reused == 3


def test_a_stored_run_that_lacks_a_score_is_not_handed_over_as_finished(study):
    def interrupt(*_):
        raise KeyboardInterrupt

    study("louvain", karate(), "size")
    with listening(interrupt), pytest.raises(KeyboardInterrupt) as stop:
        study("louvain", karate(), ["size", "conductance"])
    assert len(stop.value.runs) == 0


def test_failures_are_kept_until_they_are_retried(study, tmp_path):
    def needs_file(graph):
        return [0] * int((tmp_path / "count").read_text())

    assert "FileNotFoundError" in study(needs_file, karate()).to_frame()["error"][0]
    (tmp_path / "count").write_text("34")
    assert study(needs_file, karate()).n_reused == 1
    assert study(needs_file, karate(), retry=True).to_frame()["error"][0] is None


def test_a_timeout_stands_only_until_the_limit_is_raised(study):
    slow = partial(study, lambda graph: time.sleep(0.5) or [0] * 34, karate(), [])
    assert "timeout" in slow(timeout=0.1).to_frame()["error"][0]
    assert slow(timeout=0.1).n_reused == 1
    assert slow(timeout=60).to_frame()["error"][0] is None


def test_a_score_that_kills_its_process_spoils_no_stored_run(study):
    fatal = ["size", lambda graph, found: os._exit(1)]
    assert study("louvain", karate(), fatal).to_frame()["size"][0] is None
    size = study("louvain", karate(), "size").to_frame()["size"][0]
    assert size == study("louvain", karate(), fatal).to_frame()["size"][0] > 0
    assert study("louvain", karate(), "size").n_reused == 1


def test_a_killed_runner_loses_no_finished_run_and_repeats_none(tmp_path):
    code = """
        import os, time
        from random import shuffle
        from coterie import benchmark

        WORDS = {"the", "order", "of", "a", "set", "differs"}

        def mine(graph, turn):
            while turn == 3 and not os.path.exists("gate"):
                open("waiting", "w").close()
                time.sleep(0.02)
            with open("log", "a") as log:
                log.write(str(turn))
            shuffle(list(WORDS))
            return [0] * graph.n_nodes

        graphs = benchmark.grid(benchmark.PP, l=2, k=5, p_in=1, p_out=0)
        runs = benchmark.run([(mine, {"turn": range(6)})], graphs, "size", store="runs", threads=1)
        assert runs.n_reused == 3 and runs.to_frame()["size"].to_list() == [10] * 6
    """
    runner = start_script(tmp_path, code)
    eventually((tmp_path / "waiting").exists)
    eventually(lambda: query(tmp_path / "runs", "SELECT count(*) FROM runs") == [(3,)])
    runner.kill()
    runner.wait()
    (tmp_path / "gate").touch()
    assert start_script(tmp_path, code).wait(120) == 0
    assert (tmp_path / "log").read_text() == "012345"


def version_1_study(store, scores, **options):
    graphs = [(coterie.Graph.from_edges(nx.barbell_graph(4, 0).edges), [0] * 4 + [1] * 4)]
    graphs += benchmark.grid(benchmark.PP, l=2, k=4, p_in=1, p_out=0)
    return benchmark.run(["louvain", ("async_fluid", {"k": 99})], graphs, scores, store=store, **options)


def test_a_store_of_version_1_is_read(tmp_path, warm, monkeypatch):
    shutil.copytree(Path(__file__).parent / "store_version_1", tmp_path / "runs")
    monkeypatch.setattr(coterie, "__version__", "0.1.0")  # The release that wrote it.
    runs = version_1_study(tmp_path / "runs", "nmi", executor=warm)
    assert (runs.n_reused, runs.to_frame()["nmi"].to_list()) == (4, [1, None, 1, None])
    assert "cannot form k=99" in runs.to_frame()["error"][1]
    extended = version_1_study(tmp_path / "runs", "modularity", executor=warm).to_frame()
    assert extended["modularity"][0] == pytest.approx(12 / 13 - 0.5)
    assert extended["seconds"].equals(runs.to_frame()["seconds"])


def test_the_runs_of_an_earlier_release_are_kept_but_not_mixed_with_new_ones(tmp_path, warm):
    shutil.copytree(Path(__file__).parent / "store_version_1", tmp_path / "runs")
    before = query(tmp_path / "runs", "SELECT * FROM runs")
    assert version_1_study(tmp_path / "runs", "nmi", executor=warm).n_reused == 0
    assert set(before) < set(query(tmp_path / "runs", "SELECT * FROM runs"))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda folder: query(folder, "PRAGMA user_version = 2"), "has version 2"),
        (lambda folder: query(folder, "PRAGMA application_id = 0"), "not a store"),
        (lambda folder: (folder / "runs.sqlite").write_text("notes " * 99), "Cannot use the store"),
    ],
)
def test_a_file_that_is_not_ours_to_write_is_refused_and_left_alone(study, tmp_path, spoil, words):
    study("louvain", karate())
    spoil(tmp_path / "runs")
    before = (tmp_path / "runs" / "runs.sqlite").read_bytes()
    with pytest.raises(InputError, match=words):
        study("leiden", karate())
    assert (tmp_path / "runs" / "runs.sqlite").read_bytes() == before


NOTEBOOK = """
import dataclasses, functools, threading, numba, numpy as np
SCALE, TABLE, LOCK, UNUSED = 2, np.arange(3), threading.Lock(), 0
@numba.njit
def compiled(x): return x + 10
@functools.cache
def cached(x): return x + 20
def helper(x): return helper(x - 1) if x else 30
@dataclasses.dataclass
class Model:
    depth: int
    @property
    def size(self): return 40
    @staticmethod
    def rate(): return 50
def make(enclosed):
    model = Model(60)
    def mine(graph, default=70):
        with LOCK:
            return [enclosed, model, SCALE, TABLE, compiled, cached, lambda: helper(80), mine.extra]
    mine.extra = 95
    return mine
mine = make(90)
"""


def hash_of(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return fingerprint(namespace["mine"])


@pytest.mark.parametrize("old", ["= 2,", "(3)", "10", "20", "30", "40", "50", "60", "70", "80", "90", "95"])
def test_an_edit_to_anything_that_a_function_uses_changes_its_hash(old):
    assert hash_of(NOTEBOOK.replace(old, old.replace(old.strip("=,() "), "7"))) != hash_of(NOTEBOOK)


def test_edits_that_cannot_matter_keep_the_hash():
    assert hash_of("\n# A comment.\n" + NOTEBOOK.replace("Lock(), 0", "Lock(), 1")) == hash_of(NOTEBOOK)


def test_a_module_that_a_function_imports_when_it_runs_counts_too(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    hashes = set()
    for value in (1, 2):
        (tmp_path / "own_tools.py").write_text(f"VALUE = {value}")
        hashes.add(hash_of("def mine(graph):\n import own_tools, scipy.sparse, json, absent"))
    assert len(hashes) == 2
