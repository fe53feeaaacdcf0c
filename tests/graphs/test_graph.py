import pickle
import random
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coterie import Graph, InputError, as_graph

node = st.integers(0, 6)
triples = st.lists(st.tuples(node, node, st.floats(0.001, 1000)), max_size=40)


def weights_by_pair(graph):
    return {(row[0], row[1]): row[2] if graph.weighted else 1 for row in graph.to_frame().iter_rows()}


@given(triples, st.booleans())
def test_parallel_edges_add_up_as_in_networkx(rows, directed):
    source = nx.empty_graph(7, nx.MultiDiGraph if directed else nx.MultiGraph)
    source.add_weighted_edges_from(rows)
    graph = as_graph(source)
    np.testing.assert_allclose(graph.to_scipy().toarray(), nx.to_numpy_array(source), rtol=1e-14)
    np.testing.assert_allclose(graph.strengths, [degree for _, degree in source.degree(weight="weight")])
    assert graph.n_edges == (nx.DiGraph if directed else nx.Graph)(source).number_of_edges()
    counts = graph.weighted_by(None).to_scipy().toarray()
    np.testing.assert_array_equal(counts, nx.to_numpy_array(source, weight=None))


@given(triples, st.booleans())
def test_row_order_changes_no_bit(rows, directed):
    shuffled = random.Random(0).sample(rows, len(rows))
    first, second = (Graph.from_edges(each, directed=directed) for each in (rows, shuffled))
    assert weights_by_pair(first) == weights_by_pair(second)
    assert first.notes == second.notes


@given(st.lists(st.tuples(node, node), max_size=40))
def test_a_repeated_pair_is_one_edge_unless_summed(rows):
    counts = Counter(tuple(sorted(row)) for row in rows)
    assert weights_by_pair(Graph.from_edges(rows)) == dict.fromkeys(counts, 1)
    assert weights_by_pair(Graph.from_edges(rows, duplicates="sum")) == counts


def test_a_table_of_both_directions_holds_each_edge_once():
    mirrored = [("a", "b", 2), ("b", "a", 2), ("b", "c", 3), ("c", "b", 3), ("c", "c", 1)]
    assert weights_by_pair(Graph.from_edges(mirrored)) == {("a", "b"): 2, ("b", "c"): 3, ("c", "c"): 1}
    partly = Graph.from_edges(mirrored[:3])
    assert weights_by_pair(partly) == {("a", "b"): 4, ("b", "c"): 3}
    assert partly.notes == ["1 pair came in both directions; their weights were added."]


def test_missing_weights_are_one_and_counted():
    graph = Graph.from_edges([(0, 1, None), (1, 2), (2, 3, 5)])
    assert weights_by_pair(graph) == {(0, 1): 1, (1, 2): 1, (2, 3): 5}
    assert "2 edges" in graph.notes[0]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("a", "b", 1), ("b", "a", -1)], r"\('a', 'b'\).*opposite sign"),
        ([(0, 1), (1,)], "Edge 1"),
        (["ab"], "Edge 0"),
        ([([0], 1)], "hashable"),
        ([(0, 1, 1e300)], "rescale"),
        (Counter([(0, 1), (0, 1)]), "mapping"),
        (nx.grid_2d_graph(2, 2), "pass a graph"),
    ],
)
def test_bad_edges_are_refused(rows, message):
    with pytest.raises(InputError, match=message):
        Graph.from_edges(rows)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
@pytest.mark.parametrize("convert", [as_graph, Graph.from_edges])
def test_the_edge_view_of_networkx_is_its_pairs(kind, convert):
    assert convert(kind([(0, 1), (0, 1), (1, 2)]).edges).to_frame().rows() == [(0, 1), (1, 2)]


def test_labels_keep_their_type_in_a_fixed_order():
    graph = Graph.from_edges([("007", 2**70), ((1, "x"), 1), (1, "1")], nodes=["lone"])
    assert graph.nodes == [1, 2**70, "007", "1", "lone", (1, "x")]
    assert graph.to_frame("pandas")["target"].tolist() == ["1", (1, "x"), "007"]


def test_a_graph_is_immutable_also_after_pickling():
    graph = pickle.loads(pickle.dumps(as_graph(nx.karate_club_graph())))
    assert graph.total_weight == 231
    with pytest.raises(AttributeError):
        graph.directed = True
    with pytest.raises(ValueError, match="read-only"):
        graph.csr.neighbors[0] = 5


@pytest.mark.parametrize("weight", [True, False, 2, len, iter([1, 2]), {3, 4}, {5: 1.0, 6: 1.0}])
def test_weights_that_are_neither_a_name_nor_a_list_are_refused(weight):
    with pytest.raises(InputError, match=f"weight cannot be a {type(weight).__name__}"):
        as_graph(nx.path_graph(3), weight=weight)
