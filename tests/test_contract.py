"""What every registered method owes. A new method is picked up by its registration alone."""

import copy
import inspect
import pickle
import random
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import igraph
import networkx as nx
import numpy as np
import pytest

import coterie
from benchmarks.planted import plant_for
from coterie import InputError, algorithms
from coterie.graphs.convert import convert
from coterie.registry.methods import find_method
from tests.support import as_sets, karate, with_random_weights


@pytest.fixture(params=algorithms.__all__)
def method(request):
    return find_method(request.param)


def run(method, graph, **options):
    """Call a method, with a value for each parameter that only a user can know."""
    nodes = list(coterie.as_graph(graph, weight=None).nodes)
    n_groups = max(1, min(2, len(nodes)))
    required = method.example_arguments(nodes[:2], n_groups)
    if method.takes != "graph":
        whole = convert(graph)
        if "weights" in options:  # Only some edges join two sides.
            rows = replace(
                whole, records=replace(whole.records, columns={"listed": np.array(options["weights"])})
            )
            options["weights"] = method.example(rows).records.columns["listed"].tolist()
        graph = method.example(whole)
    return getattr(algorithms, method.name)(graph, **{"seed": 1, **required, **options})


def members(method, found):
    """List the nodes of each community."""
    if method.kind == "edge":
        return [list({node for edge in edges for node in edge}) for edges in found.communities]
    return found.communities


def assert_sound(method, found, graph):
    listed = [node for community in members(method, found) for node in community]
    own_label = {node: node for node in graph}
    assert all(type(own_label[node]) is type(node) for node in listed)
    assert all(0 < len(community) == len(set(community)) for community in found.communities)
    sizes = [len(community) for community in found.communities]
    assert sizes == sorted(sizes, reverse=True)
    if method.kind == "partition":
        assert Counter(listed) == Counter(list(graph))
        assert found.node_coverage == 1
    if method.kind == "partial":
        assert len(listed) == len(set(listed))


def cliques(labels=None):
    graph = nx.ring_of_cliques(3, 5)
    return graph if labels is None else nx.relabel_nodes(graph, dict(enumerate(labels)))


def with_edges(graph, edges):
    graph.add_edges_from(edges)
    return graph


AWKWARD_GRAPHS = {
    "mixed labels": cliques([1, "1", "007", 2.5, (1, 2), "\\8", frozenset({3}), -4, *"abcdefg"]),
    "tuple labels": nx.grid_2d_graph(2, 3),
    "numpy labels": cliques(np.arange(15)),
    "shuffled integers": cliques(random.Random(1).sample(range(15), 15)),
    "one node": nx.empty_graph(1),
    "one edge": nx.path_graph(2),
    "no edges": nx.empty_graph(3),
    "only loops": nx.Graph([(0, 0), (1, 1)]),
    "loops": with_edges(cliques(), [(0, 0), (7, 7)]),
    "components": nx.disjoint_union_all([cliques(), nx.complete_graph(4), nx.path_graph(2)]),
    "path": nx.path_graph("abcdef"),
    "star": nx.star_graph(12),
    "complete": nx.complete_graph(6),
    "multigraph": nx.MultiGraph([(0, 1), (2, 3)] + 5 * [(1, 2), (3, 0)]),
    "directed": nx.DiGraph([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (5, 3), (5, 6), (1, 0)]),
    "round-off": nx.Graph([(*edge, {"weight": 0.1}) for edge in nx.gnm_random_graph(7, 10, seed=28).edges]),
    "wide weights": with_edges(cliques(), [(0, 1, {"weight": 1e40}), (5, 6, {"weight": 1e-40})]),
}


@pytest.mark.parametrize("name", AWKWARD_GRAPHS)
def test_awkward_graph_gives_a_sound_result_and_is_untouched(method, name):
    graph = AWKWARD_GRAPHS[name]
    before = copy.deepcopy(graph)
    found = run(method, graph)
    assert_sound(method, found, graph)
    assert found.graph is graph if method.takes == "graph" else found.graph.nodes == list(graph)
    assert nx.utils.graphs_equal(graph, before)
    assert list(graph) == list(before)


def test_empty_graph_has_no_communities(method):
    if method.job == "count" or any(parameter.required for parameter in method.parameters.values()):
        with pytest.raises(InputError):
            run(method, nx.Graph())
    else:
        assert run(method, nx.Graph()).communities == []


def test_isolated_node_goes_where_the_registry_says(method):
    graph = cliques()
    graph.add_node("lone")
    homes = [community for community in members(method, run(method, graph)) if "lone" in community]
    if method.isolated == "model":
        assert len(homes) == 1
    else:
        assert homes == {"alone": [["lone"]], "uncovered": []}[method.isolated]


def test_zero_weight_is_no_edge(method):
    padded = with_edges(karate(), [(node, 33 - node, {"weight": 0}) for node in (0, 1, 2, 3, 4, 5, 6, 7)])
    assert run(method, padded).communities == run(method, karate()).communities


@pytest.mark.parametrize("weight", [float("nan"), float("inf"), "heavy"])
def test_unusable_weight_is_refused_by_edge(method, weight):
    with pytest.raises(InputError, match=r"\(0, 1\)"):
        run(method, with_edges(cliques(), [(0, 1, {"weight": weight})]))


def test_negative_weight_is_refused_unless_declared(method):
    graph = with_edges(cliques(), [(1, 2, {"weight": -1})])
    if method.weighted and not method.signed:
        with pytest.raises(InputError, match=r"\(1, 2\).*negative.*cpm"):
            run(method, graph)
    else:
        assert_sound(method, run(method, graph), graph)


def test_weights_count_or_the_result_says_otherwise(method):
    plain = karate()
    skewed, other = nx.empty_graph(34), nx.empty_graph(34)
    skewed.add_weighted_edges_from((u, v, 100 if u % 3 == v % 3 else 1) for u, v in plain.edges)
    other.add_weighted_edges_from((u, v, 100 if u % 4 == v % 4 else 1) for u, v in plain.edges)
    assert run(method, skewed, weight=None).communities == run(method, plain).communities
    found = run(method, skewed)
    if method.weighted:
        unweighted = as_sets(run(method, plain))  # A single cut in two can survive one set of weights.
        assert as_sets(found) != unweighted or as_sets(run(method, other)) != unweighted
        with pytest.raises(InputError, match=r"'wieght'.*'weight'"):
            run(method, skewed, weight="wieght")
    else:
        assert found.communities == run(method, plain).communities
        assert "weights were ignored" in repr(found)
        with pytest.raises(InputError, match="no weighted form"):
            run(method, skewed, weight="strength")


def test_weights_come_by_name_or_as_a_list_in_edge_order(method):
    if not method.weighted:
        pytest.skip("no weighted form")
    weighted = with_random_weights(karate(), 1)
    named = nx.empty_graph(34)
    named.add_weighted_edges_from(weighted.edges(data="weight"), weight="emails")
    listed = [weight for *_, weight in weighted.edges(data="weight")]
    expected = run(method, weighted).communities
    assert run(method, named, weight="emails").communities == expected
    assert run(method, karate(), weights=listed).communities == expected


@pytest.mark.parametrize("factor", [1e-12, 1e12])
def test_the_unit_of_weights_does_not_matter(method, factor):
    graph = nx.les_miserables_graph()
    scaled = graph.copy()
    for *_, data in scaled.edges(data=True):
        data["weight"] *= factor
    found = run(method, scaled)
    assert_sound(method, found, graph)
    if method.scale_free:
        assert found.communities == run(method, graph).communities


def test_repeating_every_edge_alike_does_not_matter(method):
    if not method.scale_free or method.isolated == "model":
        pytest.skip("the number of edges is part of the model")
    simple = nx.Graph(nx.les_miserables_graph().edges)
    tripled = nx.MultiGraph(simple)
    tripled.add_edges_from(2 * list(simple.edges))
    leaves = {"seeds": ["Napoleon", "Jondrette", "Marius"]} if "seeds" in method.parameters else {}
    assert run(method, tripled, **leaves).communities == run(method, simple, **leaves).communities


def test_ignored_direction_is_noted(method):
    graph = nx.empty_graph(34, nx.DiGraph)
    graph.add_edges_from(karate().edges)
    found = run(method, graph)
    assert ("direction was ignored" in repr(found)) == (not method.directed)
    if not method.directed:
        assert found.communities == run(method, karate()).communities


def test_input_type_and_edge_order_do_not_matter(method):
    graph = with_random_weights(karate(), 2)
    rows = [(v, u, weight) for u, v, weight in graph.edges(data="weight")]
    random.Random(0).shuffle(rows)
    from_igraph = igraph.Graph([row[:2] for row in rows], edge_attrs={"weight": [row[2] for row in rows]})
    expected = run(method, graph).communities
    for other in (rows, from_igraph, nx.to_scipy_sparse_array(graph), coterie.as_graph(graph)):
        assert run(method, other).communities == expected


def test_recorded_parameters_repeat_the_result_and_global_state_is_untouched(method):
    states = pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002
    found = run(method, karate(), seed=None)
    assert found.method_name == method.name
    assert isinstance(found.method_parameters.get("seed"), int) == method.stochastic
    assert (
        method(method.example(convert(karate())), **found.method_parameters).communities == found.communities
    )
    assert pickle.dumps((random.getstate(), np.random.get_state())) == states  # noqa: NPY002


def test_thread_count_does_not_matter(method, shrink, monkeypatch):
    if "threads" not in method.parameters:
        pytest.skip("one thread only")
    shrink(64)
    tasks_given_to_threads = []
    submit = ThreadPoolExecutor.submit
    monkeypatch.setattr(
        ThreadPoolExecutor, "submit", lambda *call: tasks_given_to_threads.append(call) or submit(*call)
    )
    graph = coterie.as_graph(nx.powerlaw_cluster_graph(200, 2, 0.6, seed=1))
    for options in ({}, *(each.arguments for each in method.warm_up if each.arguments)):
        one, *others = (run(method, graph, threads=threads, **options).communities for threads in (1, 2, 7))
        assert others == [one, one]
    assert tasks_given_to_threads


def test_planted_communities_of_its_kind_are_recovered(method):
    case = plant_for(method)
    assert any(case.recovery(method(case.graph, seed=seed, **case.arguments)) >= 0.8 for seed in range(3))


def test_trivial_answers_do_not_count_as_recovery(method):
    case = plant_for(method)
    for labels in (np.zeros(case.graph.n_nodes, int), np.arange(case.graph.n_nodes)):
        assert case.recovery(coterie.NodeClustering.from_labels(case.graph, labels)) < 0.5


def test_result_pickles_and_describes_itself(method):
    found = run(method, karate())
    assert pickle.loads(pickle.dumps(found)).communities == found.communities
    rows = found.to_frame()
    rows = rows.drop("time").unique() if method.takes in ("snapshots", "stream") else rows
    assert rows.height == sum(map(len, found.communities)) or method.kind == "fuzzy"
    assert method.name in found.summary()


def test_bad_parameters_are_refused_by_name(method):
    with pytest.raises(InputError, match="no parameter 'resolutoin'"):
        run(method, karate(), resolutoin=1)
    for name, parameter in method.parameters.items():
        if type(parameter.default) in (int, float) or name in ("seed", "threads"):
            for bad in (float("nan"), "many", -7):
                with pytest.raises(InputError, match=name):
                    run(method, karate(), **{name: bad})


def test_docstring_explains_every_parameter_and_the_cost(method):
    assert all(parameter.help for parameter in method.parameters.values())
    assert "O(" in inspect.getdoc(method.function)
    assert method.cost


def test_docstring_has_an_example_and_a_reference_with_its_venue(method):
    text = inspect.getdoc(method.function)
    assert ">>> " in text
    assert not re.search(r"\w -{3,}", text)  # A heading that has run into its underline.
    references = re.findall(r"^\.\. \[\d+\] (.*(?:\n .*)*)", text, re.MULTILINE)
    assert references
    for reference in references:  # The authors and the year, a title, and where it appeared.
        assert re.match(r".+ \(\d{4}\)\. .+?[.?] (?!doi:)\w", " ".join(reference.split())), reference
