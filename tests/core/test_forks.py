import multiprocessing
import sys

import numpy as np
import pandas as pd
import pytest

from coterie import InputError, algorithms, as_graph, read_graph, readwrite

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]

EDGES = np.random.default_rng(0).integers(10**12, size=4000)[
    np.random.default_rng(1).integers(4000, size=(9000, 2))
]


def through_files(folder):
    found = algorithms.leiden(folder / "edges.csv", seed=0)
    readwrite.write_clustering(found, folder / "table.csv")
    readwrite.write_community_csv(found, folder / "lines.csv")
    table = readwrite.read_clustering(folder / "table.csv", found.graph)
    assert table.graph is found.graph
    return table.communities, readwrite.read_community_csv(folder / "lines.csv").communities


def from_memory(_folder):
    return [as_graph(edges).to_scipy().indices.tolist() for edges in (EDGES, pd.DataFrame(EDGES.astype(str)))]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\n" + "".join(f"n{a},n{b}\n" for a, b in EDGES))
    return tmp_path


def after_fork(function, argument):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(function, [argument]).get(120)


@pytest.mark.parametrize("job", [through_files, from_memory])
def test_a_forked_worker_reads_and_writes_as_its_parent_did(job, folder):
    expected = job(folder)
    assert after_fork(job, folder) == expected


def test_a_forked_worker_names_a_bad_row(folder):
    read_graph(folder / "edges.csv")
    (folder / "bad.csv").write_text("source,target,weight\na,b,1\nb,c,heavy\n")
    with pytest.raises(InputError, match="line 3"):
        after_fork(read_graph, folder / "bad.csv")
