"""What earlier releases stored opens whole. `write.py` made each archive with that release's code."""

import json
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

import coterie
from coterie import ensemble, readwrite
from coterie.server.store import Store
from tests.server.running import serving
from tests.stored import write
from tests.stored.facts import differences, facts, facts_of_graph, facts_of_life_cycle

N_RESULTS = {"0.1.0": 18, "0.2.0": 18, "0.3.0": 20, "0.4.0": 20}
KINDS_OF_0_3 = (
    "file upload selection clustering run consensus hierarchy sweep assessment description evaluation "
    "comparison score"
)
since_0_3 = pytest.mark.parametrize("release", list(N_RESULTS)[2:], indirect=True)


@pytest.fixture(scope="module", params=N_RESULTS)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def folder(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(Path(__file__).with_name(f"{release}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def known(folder):
    return json.loads((folder / "facts.json").read_text())


def test_results_give_what_their_release_read_from_them(folder, known, release):
    assert len(known["results"]) == N_RESULTS[release]
    now = {kind: facts(readwrite.read_clustering(folder / f"{kind}.json")) for kind in known["results"]}
    assert differences(known["results"], now) == []


def test_results_that_are_saved_again_keep_every_key(folder, known):
    for kind in known["results"]:
        path = folder / f"{kind}.json"
        again = readwrite.read_clustering(path).to_json()
        assert differences(json.loads(path.read_text()), json.loads(again), kind) == []


@pytest.mark.parametrize("kind", ["updated", "updated_hierarchy"])
def test_an_update_goes_on_from_a_stored_result(folder, kind):
    before = readwrite.read_clustering(folder / f"{kind}.json")
    after = ensemble.update(before, write.cliques(5), seed=1)
    assert after.to_frame().equals(before.to_frame())


@since_0_3
def test_a_life_cycle_gives_its_events_and_flows(folder, known):
    cycle = readwrite.read_lifecycle_json(folder / "life_cycle.json")
    assert differences(known["life_cycle"], facts_of_life_cycle(cycle)) == []


@since_0_3
@pytest.mark.parametrize("kind", ["attributed", "directed", "plain"])
def test_a_saved_graph_gives_its_edges_and_attributes(folder, known, kind):
    graph = coterie.read_graph(folder / f"{kind}.coterie")
    assert differences(known["graphs"][kind], facts_of_graph(graph)) == []


@since_0_3
def test_the_stored_server_has_a_job_of_every_kind(folder):
    with closing(Store(folder / "data")) as store:
        [experiment] = store.load()
    assert {job.kind for job in experiment.jobs.values()} >= set(KINDS_OF_0_3.split())


def test_a_study_gives_its_rows_and_scores_its_communities(folder, known, release, monkeypatch):
    monkeypatch.setattr(coterie, "__version__", release)  # A later release would run its methods again.
    runs = write.study(folder / "study", threads=1)
    assert (runs.n_reused, facts(runs.to_frame())) == (8, known["study"])
    scored = write.study(folder / "study", "size", threads=1).to_frame()
    assert scored["seconds"].equals(runs.to_frame()["seconds"])
    assert scored["size"][1] == 4


def test_a_server_gives_the_result_of_every_job(folder, known):
    with serving(folder, "--workers", 1, "--expire-after", "99999d") as server, server.client() as client:
        assert differences(known["jobs"], write.facts_of_jobs(client, known["token"])) == []


def test_a_lost_or_changed_fact_is_a_difference():
    assert differences({"a": [1, 2], "b": 3}, {"a": [1, 4], "c": 3}) == [
        "/a/1: 2 became 4",
        "/b: 3 became None",
    ]
