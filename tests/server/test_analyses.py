"""Stored files, tables of nodes, and the analyses that build on runs, over HTTP and from the client."""

import io

import networkx as nx
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from coterie import algorithms, ensemble, evaluation
from tests.server.plain_http import EDGES, result, start

PEOPLE = b"id,called,team\na,Ann,x\nb,Bob,x\nc,Cy,x\nd,Di,y\ne,Ed,y\nf,Flo,y\ng,Gus,y\n"


@pytest.fixture
def graph(experiment):
    cliques = nx.relabel_nodes(nx.ring_of_cliques(5, 6), lambda node: node if node % 2 else (node, "even"))
    nx.set_node_attributes(
        cliques, {node: f"team {place // 6}" for place, node in enumerate(cliques)}, "team"
    )
    experiment.load_network(cliques)
    return cliques


def test_each_analysis_gives_what_the_local_call_does(experiment, graph):
    found, local = experiment.leiden(seed=1), algorithms.leiden(graph, seed=1)
    assessment = experiment.assess(found, runs=19, seed=2)
    assert assessment.to_dict() == evaluation.assess(graph, local, runs=19, seed=2).to_dict()
    assert assessment.clustering.graph is graph

    described = experiment.describe(found, fdr=0.1)
    assert {"communities", "attributes", "nodes", "links"} <= vars(described).keys()  # The server built them.
    assert described.to_dict() == local.describe(fdr=0.1).to_dict()
    assert described.nodes["node"].to_list() == local.describe().nodes["node"].to_list()
    assert repr(described) == repr(local.describe(fdr=0.1))

    agreed = experiment.consensus(algorithms.louvain, 4, resolution=0.8)
    expected = ensemble.consensus(graph, "louvain", 4, resolution=0.8, seed=0)
    assert (agreed.to_json(), agreed.graph) == (expected.to_json(), graph)

    sweep = experiment.resolution_sweep(resolutions=[0.5, 1, 2], runs=2)
    expected = ensemble.resolution_sweep(graph, resolutions=[0.5, 1, 2], runs=2, seed=0)
    assert_frame_equal(sweep.to_frame(), expected.to_frame())
    assert repr(sweep) == repr(expected)
    assert sweep.at(1).communities == local.communities

    tree = experiment.hierarchy(3)
    assert tree.to_json() == ensemble.hierarchy(graph, 3, seed=0).to_json()
    assert tree.levels[0].graph is graph
    assert experiment.score("modularity", tree).score == tree.leaves.newman_girvan_modularity().score


def test_results_come_as_tables_and_json_and_need_only_their_network(http):
    network = start(http, "networks", EDGES)
    run = start(http, "runs/leiden")
    assessment = start(http, "assessments", clustering=run["id"])
    description = start(http, "descriptions", clustering=run["id"])
    sweep = start(http, "sweeps", b'{"resolutions": [1], "runs": 2}')
    assert http.delete(f"/v1/experiment/jobs/{run['id']}").status_code == 204
    assert http.delete(f"/v1/experiment/jobs/{network['id']}").status_code == 409

    assert result(http, assessment).json()["verdict"] == assessment["summary"]["verdict"]
    assert assessment["summary"]["advice"] in result(http, assessment, "html").text
    assert result(http, sweep).json()["steps"][0]["n_communities"] == 2
    assert [row["size"] for row in result(http, description).json()["communities"]] == [3, 3]
    address = f"/v1/experiment/jobs/{description['id']}/result"
    links = pl.read_csv(http.get(address, params={"format": "csv", "table": "links"}).content)
    assert links["weight"].to_list() == [1]
    assert "did you mean 'links'" in http.get(address, params={"format": "csv", "table": "link"}).text
    assert result(http, start(http, "hierarchies"), "csv").text.startswith("node,level,community,parent\n")


@pytest.mark.parametrize("path", ["consensus", "sweeps", "assessments"])
def test_a_request_chooses_neither_where_runs_go_nor_a_file(server, http, path):
    start(http, "networks", EDGES)
    query = {"clustering": start(http, "runs/leiden")["id"]} if path == "assessments" else {}
    assert "leave it out" in start(http, path, b'{"executor": "processes"}', **query)["error"]["message"]
    assert "is a name" in start(http, path, b'{"method": [1]}', **query)["error"]["message"]
    if not query:
        body = f'{{"initial_membership": "{server.data.parent / "private.csv"}"}}'
        error = start(http, path, body.encode())["error"]
        assert error["type"] == "InputError"
        assert "secret" not in error["message"]


def test_a_table_of_nodes_goes_with_an_upload_a_stored_file_or_a_selection(http, experiment):
    nodes, edges = (start(http, "files", data, name="t.csv")["id"] for data in (PEOPLE, EDGES))
    for body, query in ((EDGES, {}), (b"", {"file": edges})):
        summary = start(http, "networks", body, nodes=nodes, node_name="called", **query)["summary"]
        assert (summary["n_nodes"], summary["first_edges"][0]) == (7, ["Ann", "Bob"])
    assert "give one of them" in start(http, "networks", EDGES, file=edges)["error"]["message"]
    assert "not a file" in start(http, "networks", EDGES, nodes=edges + 1)["error"]["message"]
    experiment.select_network("triangles.csv", nodes=pl.read_csv(PEOPLE), node_name="called")
    assert "Gus" in experiment.network.node_attributes["name"]
    experiment.load_network(io.BytesIO(EDGES), nodes=io.BytesIO(PEOPLE), name="called")
    assert "Ann" in experiment.leiden().summary()


def test_a_preview_has_the_first_rows_of_any_table_and_nothing_of_other_files(http):
    def preview(data, name, **query):
        return http.get(
            f"/v1/experiment/files/{start(http, 'files', data, name=name)['id']}/preview", params=query
        ).json()

    long = b"who;whom\n" + b'"a\nb";c\n' * 20_000
    assert preview(long, "t.csv", header=True)["rows"] == [["a\nb", "c"]] * 5
    workbook = io.BytesIO()
    pl.read_csv(EDGES).write_excel(workbook, worksheet="Ties")
    shown = preview(workbook.getvalue(), "t.xlsx")
    assert (shown["sheets"], shown["columns"], shown["has_header"]) == (["Ties"], ["source", "target"], True)
    assert preview(b"a pp b\n", "t.sif")["columns"] == preview(b"\x00\xff", "t.csv")["columns"] == []


@pytest.mark.parametrize(
    ("text", "format", "size"),
    [
        (b"a binds b\nc binds d\ne blocks f\n", "sif", (6, 3)),
        (b"1\tbinds\t2\n3\tbinds\t4\n", "sif", (4, 2)),
        (b"4 4\n2 4\n1 3\n2 4\n1 3\n", "metis", (4, 4)),
        (b"4 6 0\n2 3 4\n1 3 4\n1 2 4\n1 2 3\n", "metis", (4, 6)),
    ],
)
def test_without_its_name_a_file_of_two_readings_is_refused(http, text, format, size):
    assert f"format={format}" in start(http, "networks", text)["error"]["message"]
    summary = start(http, "networks", text, format=format)["summary"]
    assert (summary["n_nodes"], summary["n_edges"]) == size


@pytest.mark.parametrize("text", [b"ann bob 2\nbob cy 3\n", b"1 2\n2 3\n3 1\n", b"ann jaws 5\nbob heat 5\n"])
def test_without_its_name_an_ordinary_table_is_read(http, text):
    assert start(http, "networks", text)["status"] == "done"
