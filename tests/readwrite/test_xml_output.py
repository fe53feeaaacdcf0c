"""Edge attributes in GraphML and GEXF, as networkx reads them."""

import networkx as nx
import pytest

from coterie import algorithms, readwrite
from tests.readwrite.graphs import read


@pytest.fixture(params=["graphml", "gexf"])
def written(request, tmp_path):
    def written(graph):
        path = tmp_path / f"out.{request.param}"
        readwrite.write_clustering(algorithms.leiden(graph, seed=0), path)
        edges = getattr(nx, f"read_{request.param}")(path).edges(data=True)
        return {u + v: {name: data[name] for name in data.keys() - {"id"}} for u, v, data in edges}

    return written


def test_attributes_survive_a_repeated_pair(written):
    graph = read("source,target,kind,year\na,b,mail,\nb,c,call,1999\nb,a,mail,2001\n")
    assert written(graph) == {"ab": {"kind": "mail", "year": 2001}, "bc": {"kind": "call", "year": 1999}}


def test_values_that_differ_among_the_rows_of_a_pair_are_all_listed(written):
    assert written(read("source,target,weight,year\na,b,1,2001\nb,c,1,1999\na,b,2,2000\n")) == {
        "ab": {"weight": 3, "year": 2001, "all_year": "2001; 2000"},
        "bc": {"weight": 1, "year": 1999, "all_year": "1999"},
    }


def test_attributes_survive_an_edge_of_weight_zero(written):
    graph = read("source,target,weight,kind\na,b,0,none\nb,c,2,call\n")
    assert written(graph) == {"bc": {"weight": 2, "kind": "call"}}


def test_a_column_named_weight_survives_other_weights(written):
    graph = read("source,target,weight,cost\na,b,1,9\n", weight="cost")
    assert written(graph) == {"ab": {"weight": 9, "previous_weight": 1}}


def test_networkx_opens_a_file_with_an_attribute_named_key(written):
    edges = written(read("source,target,key\na,b,x\nb,c,y\n"))
    assert [list(data.values()) for data in edges.values()] == [["x"], ["y"]]
