import random
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

import coterie
from coterie import InputError, algorithms
from coterie.algorithms.complexes.graph_entropy import lower_entropy
from tests.algorithms.complexes import naive
from tests.support import as_sets, karate, listed

HALF = Fraction(1, 2)


def with_hubs(graph, n_leaves=90):
    """Add two hubs with rows so long that they are searched rather than read."""
    first, rng = len(graph), random.Random(1)
    graph = nx.disjoint_union(graph, nx.empty_graph(2 + n_leaves))
    for hub, share in ((first, 0.9), (first + 1, 0.6)):
        graph.add_edges_from((hub, node) for node in list(graph) if node != hub and rng.random() < share)
    return graph


def weighted(graph):
    """Weights in sixteenths are exact as floats, and often tie."""
    rng, copy = random.Random(1), graph.copy()
    for *_, data in copy.edges(data=True):
        data["weight"] = rng.randint(4, 16) / 16
    return copy


GRAPHS = {
    "karate": karate(),
    "caves": nx.planted_partition_graph(5, 6, 0.8, 0.06, seed=1),
    "geometric": nx.random_geometric_graph(35, 0.27, seed=2),
    "hubs": with_hubs(nx.gnm_random_graph(12, 16, seed=1)),
    **{f"random {seed}": nx.gnm_random_graph(16, 16 + 7 * seed, seed=seed) for seed in range(5)},
}


@pytest.fixture(params=GRAPHS)
def graph(request, shrink):
    shrink(256)
    return GRAPHS[request.param]


@pytest.mark.parametrize(
    ("threshold", "haircut", "fluff"), [(Fraction(1, 5), True, None), (HALF, False, HALF)]
)
def test_mcode_equals_a_naive_version(graph, threshold, haircut, fluff):
    options = {"weight_threshold": float(threshold), "haircut": haircut, "fluff": fluff and float(fluff)}
    found = algorithms.mcode(graph, **options)
    assert as_sets(found) == as_sets(naive.mcode(graph, threshold, haircut, fluff))
    assert found.scores == pytest.approx([len(nodes) * float(naive.density(graph, nodes)) for nodes in found])


@pytest.mark.parametrize(
    ("method", "options"),
    [
        (algorithms.mcode, {"weight_threshold": 0.5}),
        (algorithms.ipca, {"t_in": 0.9}),
        (algorithms.dpclus, {"d_threshold": 0.6, "cp_threshold": 0.4, "overlap": False}),
    ],
)
def test_parameters_have_cdlibs_positions_after_no_weights(method, options):
    found = method(karate(), None, *options.values())
    assert found.method_parameters.items() >= options.items()
    assert found.communities == method(karate(), **options).communities != method(karate()).communities
    with pytest.raises(InputError, match="no weighted form"):
        method(karate(), "strength")


def test_mcode_on_karate():
    found = algorithms.mcode(karate())
    assert found.node_scores[[0, 7, 33]] == pytest.approx([3.7333, 4, 2.2], abs=1e-4)
    assert found.communities == [[14, 15, 18, 20, 22, 32, 33], [0, 1, 2, 3, 7, 13], [4, 5, 6, 10]]
    assert (found.scores[1], found.seeds[1]) == (pytest.approx(5.6), 7)


def test_cluster_one_equals_a_naive_version(graph):
    if len(graph) > 50:
        graph = graph.subgraph(range(30)).copy()
    assert as_sets(algorithms.cluster_one(graph, min_density=0.5)) == as_sets(naive.cluster_one(graph, HALF))
    graph = weighted(graph)
    assert as_sets(algorithms.cluster_one(graph)) == as_sets(naive.cluster_one(graph, Fraction(3, 10)))


def test_cluster_one_chooses_the_density_and_grows_given_seeds():
    densities = [
        algorithms.cluster_one(each).method_parameters["min_density"] for each in (karate(), nx.path_graph(5))
    ]
    assert densities == [0.5, 0.6]
    assert algorithms.cluster_one(nx.ring_of_cliques(6, 5), seeds=[7, 8]).communities == [[5, 6, 7, 8, 9]]


@pytest.mark.parametrize("t_in", [Fraction(1, 5), HALF, Fraction(4, 5)])
def test_ipca_equals_a_naive_version(graph, t_in):
    if len(graph) > 50 and t_in < HALF:
        graph = graph.subgraph(range(30)).copy()
    assert as_sets(algorithms.ipca(graph, t_in=float(t_in))) == as_sets(naive.ipca(graph, t_in))


@pytest.mark.parametrize(("density", "overlap"), [(Fraction(9, 10), True), (HALF, True), (HALF, False)])
def test_dpclus_equals_a_naive_version(graph, density, overlap):
    found = algorithms.dpclus(graph, d_threshold=float(density), overlap=overlap)
    assert as_sets(found) == as_sets(naive.dpclus(graph, density, HALF, overlap))


@pytest.mark.parametrize("density", [Fraction(7, 10), Fraction(19, 20)])
def test_coach_equals_a_naive_version(graph, density):
    assert as_sets(algorithms.coach(graph, float(density))) == as_sets(naive.coach(graph, density))


@pytest.mark.parametrize("overlap", [False, True])
def test_graph_entropy_equals_a_naive_version(graph, overlap):
    graph = graph.subgraph(range(24)).copy()
    graph, order = weighted(graph) if overlap else graph, np.random.default_rng(1).permutation(len(graph))
    found = listed(lower_entropy(coterie.as_graph(graph), order, overlap))
    assert as_sets(found) == as_sets(naive.graph_entropy(graph, order.tolist(), overlap))


def test_the_naive_entropy_has_the_known_value():
    assert naive.entropy(karate(), {4, 5, 6, 10, 16}) == pytest.approx(4.270426)


@pytest.mark.parametrize(("sure", "possible"), [(HALF, Fraction(2, 5)), (Fraction(4, 5), Fraction(1, 5))])
def test_wcommunity_equals_a_naive_version(graph, sure, possible):
    graph = weighted(graph.subgraph(range(30)))
    found = algorithms.wCommunity(graph, float(sure), float(possible))
    assert as_sets(found) == as_sets(naive.weighted_community(graph, sure, possible))
    assert found.node_coverage == 1


@pytest.mark.parametrize("name", ["cluster_one", "ipca", "dpclus", "coach", "graph_entropy", "wCommunity"])
def test_a_ring_gives_its_cliques(name):
    found = getattr(algorithms, name)(nx.ring_of_cliques(6, 5), seed=1)
    assert as_sets(found) == as_sets(np.arange(30).reshape(6, 5).tolist())


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ipca", [[0, 1, 2, 3, 7, 13]]),
        ("dpclus", [[0, 1, 2, 3, 7, 13], [23, 29, 32, 33]]),
        ("coach", [[0, 1, 2, 3, 7, 13]]),
    ],
)
def test_karate_has_the_known_complexes(name, expected):
    assert as_sets(getattr(algorithms, name)(karate())) >= as_sets(expected)


@pytest.mark.parametrize("name", ["cluster_one", "graph_entropy"])
def test_a_huge_hub_is_refused_unless_its_neighbors_are_alike(name):
    edges, method = np.column_stack((np.zeros(60_000, int), np.arange(1, 60_001))), getattr(algorithms, name)
    assert method(edges, seed=1).node_coverage == (name == "graph_entropy")
    with pytest.raises(InputError, match=f"{name}.*60,000 neighbors"):
        method(edges, weight=edges[:, 1])


def test_ipca_refuses_a_huge_hub_among_triangles():
    leaves = np.arange(1, 60_001)
    with pytest.raises(InputError, match=r"ipca.*60,000 neighbors"):
        algorithms.ipca(np.vstack((np.column_stack((0 * leaves, leaves)), leaves.reshape(-1, 2))))


def test_twins_get_the_communities_that_they_would_grow():
    graph = nx.star_graph(12)
    order = [7, 2, 8, 0, 9]
    found = listed(lower_entropy(coterie.as_graph(graph), np.array(order), overlap=True))
    assert found == list(map(sorted, naive.graph_entropy(graph, order, True)))
    assert [0, 2] in found
