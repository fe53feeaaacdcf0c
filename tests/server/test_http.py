"""The API without the client: the workflow, the guards, and many users at once."""

import gzip
import io
import json
import pickle
import zipfile
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import polars as pl
import pytest

from coterie import algorithms, readwrite
from tests.server.plain_http import EDGES, result, start
from tests.support import as_sets

TRIANGLES = [["a", "b", "c"], ["d", "e", "f"]]


def test_the_whole_workflow(server):
    with server.http() as http:
        assert http.get("/health").json()["status"] == "ok"
        http.headers["Authorization"] = f"Bearer {http.post('/v1/experiments').json()['token']}"
        network = start(http, "networks", gzip.compress(EDGES), name="edges.csv.gz")
        assert (network["summary"]["n_nodes"], network["summary"]["n_edges"]) == (6, 7)
        assert result(http, network, "csv").text.startswith("source,target\na,b\n")

        run = start(http, "runs/leiden", b'{"resolution": 0.9}')
        assert run["summary"]["parameters"].items() >= {"resolution": 0.9, "seed": 0}.items()
        assert readwrite.read_community_from_json_string(result(http, run).text).communities == TRIANGLES
        assert result(http, run, "csv").text == "node,community\na,0\nb,0\nc,0\nd,1\ne,1\nf,1\n"
        report = result(http, run, "html")
        assert report.text.lower().startswith("<!doctype html>")
        assert report.headers["content-security-policy"].startswith("sandbox")

        scores = start(http, "evaluations", clustering=run["id"])
        assert result(http, scores).json()["scores"]["conductance"]["score"] == pytest.approx(1 / 7)
        assert "conductance" in pl.read_csv(result(http, scores, "csv").content)["measure"]
        truth = start(http, "clusterings", b"node,group\na,x\nb,x\nc,x\nd,y\ne,y\nf,y\n")
        pair = {"clustering": run["id"], "other": truth["id"]}
        comparison = start(http, "comparisons", b'{"scores": ["ari"]}', **pair)
        assert comparison["summary"]["scores"]["adjusted_rand_index"]["score"] == 1
        assert result(http, start(http, "scores/nmi", **pair), "csv").text == "score,std\n1.0,\n"

        assert http.post("/v1/experiment/reset").status_code == 204
        assert http.get("/v1/experiment/jobs").json() == []
        assert start(http, "networks/karate_club")["id"] > comparison["id"]
        assert http.delete("/v1/experiment").status_code == 204
        assert http.get("/v1/experiment").status_code == 404


def _files():
    graph = nx.Graph([line.split(",") for line in EDGES.decode().split()[1:]])
    parquet, workbook = io.BytesIO(), io.BytesIO()
    pl.read_csv(EDGES).write_parquet(parquet)
    pl.read_csv(EDGES).write_excel(workbook)
    texts = {
        "gml": "\n".join(nx.generate_gml(graph)),
        "graphml": "\n".join(nx.generate_graphml(graph)),
        "gexf": "\n".join(nx.generate_gexf(graph)),
        "pajek": "\n".join(nx.generate_pajek(graph)),
        "json": json.dumps(nx.node_link_data(graph, edges="links")),
    }
    binary = {"parquet": parquet.getvalue(), "excel": workbook.getvalue()}
    return {name: text.encode() for name, text in texts.items()} | binary


def test_a_format_is_told_from_the_content(http):
    for name, content in _files().items():
        assert start(http, "networks", content)["status"] == "done", name
        assert result(http, start(http, "runs/leiden")).json()["communities"] == TRIANGLES, name


def test_an_upload_takes_the_reading_options(http):
    table = b"2020;x;y;7;work\n2021;y;z;8;home\n"
    options = {
        "source": 1,
        "target": 2,
        "weight": 3,
        "time": 0,
        "layer": 4,
        "header": False,
        "directed": True,
    }
    summary = start(http, "networks", table, **options)["summary"]
    assert (summary["n_nodes"], summary["directed"], summary["weighted"]) == (3, True, True)
    assert {"time", "layer"} <= set(summary["edge_attributes"])
    assert "'direted' cannot be used" in start(http, "networks", table, direted=True)["error"]["message"]


def test_a_table_with_times_runs_as_snapshots(http):
    start(http, "networks", b"source,target,year\na,b,2020\nb,c,2021\n", time="year")
    run = start(http, "runs/temporal_leiden")
    rows = pl.read_csv(result(http, run, "csv").content).select("time", "node").rows()
    assert rows == [(2020, "a"), (2020, "b"), (2021, "b"), (2021, "c")]
    assert result(http, run, "html").status_code == 200


def test_a_bad_file_fails_by_its_own_name_and_the_network_before_it_stays(server, http):
    good = start(http, "networks", EDGES)
    error = start(http, "networks", b"a,b,weight\nx,y,1\nx\n", name="mine.csv")["error"]
    assert error["message"].startswith("mine.csv, line 3")
    assert http.get("/v1/experiment").json()["network"] == good["id"]
    assert "job 2, was not read" in start(http, "runs/leiden")["error"]["message"]
    assert start(http, "runs/leiden", network=good["id"])["status"] == "done"


@pytest.mark.parametrize(
    ("path", "request_", "words"),
    [
        ("networks", {"files": {"file": EDGES}}, "--data-binary"),
        ("networks", {"content": b"1 22 33 4"}, "--data-binary"),
        ("networks/karate_club", {"json": {"unweighted": True}}, "takes no body"),
        ("runs/leiden?resolution=2", {}, "go in the body"),
        ("runs/leiden", {"data": {"resolution": 2}}, "as a JSON object"),
        ("evaluations", {"json": {"clustering": 2}}, "missing from the query"),
        ("run/leiden", {}, "POST /v1/experiment/run/leiden: Not Found"),
    ],
)
def test_a_slip_in_the_form_of_a_request_is_named(http, path, request_, words):
    start(http, "networks", EDGES)
    assert words in http.post(f"/v1/experiment/{path}", **request_).json()["error"]["message"]


@pytest.mark.parametrize("body", [b"[1]", b"{", b'{"seed": {"$code": "1"}}', b"\xff", b"[" * 5000])
def test_a_malformed_body_is_an_input_error(http, body):
    start(http, "networks", EDGES)
    assert start(http, "runs/leiden", body)["error"]["type"] == "InputError"


def test_a_token_reaches_nothing_of_another(server, http, experiment):
    start(http, "networks", EDGES)
    run = start(http, "runs/leiden")
    with server.client() as client, client.experiment() as other, server.http(other.token) as stranger:
        assert stranger.get("/v1/experiment/jobs").json() == []
        assert result(stranger, run).status_code == 404
        assert stranger.post("/v1/experiment/runs/leiden?network=1").status_code == 404
        assert stranger.post("/v1/experiment/evaluations?clustering=2").status_code == 404
        assert stranger.delete("/v1/experiment/jobs/2").status_code == 404
    assert result(http, run).status_code == 200


def test_a_token_counts_only_in_its_header_and_is_neither_stored_nor_logged(server, http, experiment):
    start(http, "networks", EDGES)
    with server.http() as bare:
        assert bare.get("/v1/experiment", params={"token": experiment.token}).status_code == 401
    assert len(experiment.token) >= 43
    for path in [server.log, *filter(lambda each: each.is_file(), server.data.rglob("*"))]:
        assert experiment.token.encode() not in str(path).encode() + path.read_bytes()
    for private in ("experiments", "coterie.sqlite"):
        assert (server.data / private).stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Host": "127.0.0.1.rebound.example"},
    ],
)
def test_requests_from_other_sites_are_refused(server, http, headers):
    response = http.post("/v1/experiment/reset", headers=headers)
    assert response.status_code == 403
    assert "access-control-allow-origin" not in response.headers
    assert http.post("/v1/experiment/reset", headers={"Origin": server.url}).status_code == 204


def test_no_request_names_a_path(server, http):
    private = server.data.parent / "private.csv"
    for name in ("..%2Fprivate.csv", str(private).replace("/", "%2F"), ".hidden.csv", "%2E%2E"):
        assert http.post(f"/v1/experiment/networks/{name}").status_code == 404
    assert start(http, "networks", EDGES, name=str(private))["summary"]["n_nodes"] == 6
    for name in ("graph", "g_original", "initial_membership", "fixed", "weight"):
        job = start(http, "runs/leiden", json.dumps({name: str(private)}).encode())
        assert job["error"]["type"] == "InputError"
        assert "secret" not in job["error"]["message"]


def test_nothing_is_unpickled(http, tmp_path):
    class Marker:
        def __reduce__(self):
            return open, (str(tmp_path / "unpickled"), "w")

    archive = io.BytesIO()
    np.savez(archive, document=np.array([Marker()], object))
    assert zipfile.is_zipfile(archive)
    for content in (archive.getvalue(), pickle.dumps(Marker())):
        assert start(http, "networks", content, format="npz")["error"]["type"] == "InputError"
    assert not (tmp_path / "unpickled").exists()


def test_50_clients_at_once_each_get_their_own_results(server):
    def whole_experiment(number):
        graph = nx.relabel_nodes(nx.ring_of_cliques(3 + number % 5, 5), lambda node: f"{number}-{node}")
        with server.client() as client, client.experiment() as experiment:
            experiment.load_network(graph)
            found = experiment.leiden(seed=number)
            return graph, found, experiment.score("modularity", found).score

    with ThreadPoolExecutor(50) as threads:
        outcomes = list(threads.map(whole_experiment, range(50)))
    for number, (graph, found, modularity) in enumerate(outcomes):
        assert as_sets(found) == as_sets(algorithms.leiden(graph, seed=number))
        assert found.method_parameters["seed"] == number
        assert modularity == pytest.approx(nx.community.modularity(graph, found.communities))
