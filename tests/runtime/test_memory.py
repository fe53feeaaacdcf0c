"""Arrays in files, and jobs that do not fit."""

import sys
import tempfile
from types import SimpleNamespace

import networkx as nx
import numpy as np
import psutil
import pytest

from coterie import InputError, algorithms, as_graph, read_graph
from coterie.runtime import machine
from coterie.runtime.memory import allocate_on_disk, is_on_disk, release

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Other systems count memory differently.")


@pytest.fixture(autouse=True)
def own_temporary_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


@linux_only
def test_released_pages_leave_the_process_and_keep_their_values():
    array = allocate_on_disk(2**26, np.uint8, "A job")
    array[:] = 7
    before = psutil.Process().memory_info().rss
    release(array[777:])
    assert before - psutil.Process().memory_info().rss > 0.9 * array.size
    assert array.min() == array.max() == 7


def test_an_array_that_fits_nowhere_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with pytest.raises(InputError, match=r"A job needs .* set TMPDIR"):
        allocate_on_disk(2**50, np.uint8, "A job")


def test_own_files_do_not_count_against_a_quota(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=10**12))
    monkeypatch.setattr("proclimits.get_memory_budget", lambda: SimpleNamespace(limit=10**12, available=0))
    array = allocate_on_disk(2**26, np.uint8, "A job")
    assert machine.free_memory() >= array.size


@linux_only
def test_ulimit_counts(monkeypatch):
    limit = psutil.Process().memory_info().data + 10**8
    limits = {psutil.RLIMIT_DATA: limit, psutil.RLIMIT_AS: psutil.RLIM_INFINITY}
    monkeypatch.setattr(psutil.Process, "rlimit", lambda _, kind: (limits[kind], psutil.RLIM_INFINITY))
    with pytest.raises(InputError, match=r"needs 1\.0 GB of memory and 0\.[01] GB are free"):
        machine.require_memory(1e9, "A job", "shrink it.")


def test_each_step_is_refused_before_it_allocates(monkeypatch, tmp_path, shrink):
    graph = as_graph(nx.karate_club_graph())
    graph.to_frame().write_csv(path := tmp_path / "edges.csv")
    shrink(50)
    monkeypatch.setattr(machine, "fits_in_memory", lambda n_bytes: n_bytes < 1000)
    for job, words in (
        (lambda: read_graph(path), "Reading .*edges.csv"),
        (lambda: graph.weighted_by(None).checked(), "A graph of 78 edges"),
        (lambda: algorithms.leiden(graph), "Clustering 34 nodes"),
    ):
        with pytest.raises(InputError, match=f"{words} needs .* GB are free"):
            job()


@pytest.mark.parametrize("method", [algorithms.leiden, algorithms.louvain])
def test_a_graph_on_disk_has_the_communities_of_one_in_memory(method, tmp_path, shrink):
    graph = as_graph(nx.relaxed_caveman_graph(30, 8, 0.3, seed=1))
    graph.to_frame().write_parquet(path := tmp_path / "edges.parquet")
    shrink(64)
    on_disk = read_graph(path)
    assert (is_on_disk(on_disk.csr.neighbors), is_on_disk(graph.csr.neighbors)) == (True, False)
    assert method(on_disk, seed=1, threads=3).communities == method(graph, seed=1, threads=1).communities
