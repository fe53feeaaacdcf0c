"""Every promise is measured on the edges themselves, in plain Python."""

from collections import Counter
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coterie import InputError
from coterie.benchmark import ABCD, GRP, LFR, PP, RPG, SBM


def edges_of(graph):
    return graph.to_frame().select("source", "target").rows()


def degrees_of(graph):
    return Counter(node for edge in edges_of(graph) for node in edge)


def crossing(graph, truth):
    homes = truth.to_node_community_map()
    return np.array([set(homes[u]).isdisjoint(homes[v]) for u, v in edges_of(graph)])


def assert_keeps_promises(graph, truth, mu, degree):
    assert len(graph.records) == graph.n_edges
    assert not graph.loops.any()
    assert all(len(set(community)) == len(community) for community in truth.communities)
    assert truth.node_coverage == 1
    assert truth.mixing == pytest.approx(crossing(graph, truth).mean())
    assert truth.mixing == pytest.approx(mu, abs=0.02)
    assert truth.average_degree == 2 * graph.n_edges / graph.n_nodes == pytest.approx(degree, rel=0.05)


@pytest.mark.parametrize("mu", [0, 0.1, 0.3, 0.7, 1])
@pytest.mark.parametrize(("degree", "scale"), [(5, 1), (20, 1), (40, 2)])
def test_lfr_keeps_its_promises_within_the_default_bounds(mu, degree, scale):
    graph, truth = LFR(1000, 2, 1, mu, degree, seed=1)
    assert_keeps_promises(graph, truth, mu, degree)
    assert max(degrees_of(graph).values()) <= 50 * scale
    assert all(10 * scale <= len(community) <= 50 * scale + (mu == 0) for community in truth.communities)


@given(
    n=st.integers(1, 300),
    tau1=st.floats(0, 4),
    tau2=st.floats(0, 3),
    mu=st.floats(0, 1),
    degree=st.floats(1, 25),
    smallest=st.none() | st.integers(1, 30),
    largest=st.none() | st.integers(20, 100),
    share=st.sampled_from([0, 0.1, 1]),
)
def test_lfr_keeps_its_promises_or_refuses(n, tau1, tau2, mu, degree, smallest, largest, share):
    options = {"min_community": smallest, "max_community": largest, "overlapping_nodes": int(share * n)}
    try:
        graph, truth = LFR(n, tau1, tau2, mu, degree, seed=1, **options)
    except InputError:
        return
    assert_keeps_promises(graph, truth, mu, degree)
    assert all((smallest or 1) <= len(community) <= (largest or n) for community in truth.communities)


def test_lfr_gives_each_node_the_mixing():
    graph, truth = LFR(2000, 2, 1, 0.3, seed=2)
    outward = Counter(np.array(edges_of(graph))[crossing(graph, truth)].ravel().tolist())
    misses = [abs(outward[node] - 0.3 * degree) for node, degree in degrees_of(graph).items()]
    assert np.quantile(misses, 0.95) < 1
    assert max(misses) < 3


@pytest.mark.parametrize("generate", [LFR, ABCD])
@pytest.mark.parametrize(("tau1", "tau2"), [(2, 1), (3, 2)])
def test_degrees_and_sizes_follow_their_power_laws(generate, tau1, tau2):
    bounds = {"min_degree": 5, "max_degree": 20, "min_community": 15, "max_community": 60}
    graph, truth = generate(20_000, tau1, tau2, 0.4, seed=1, **bounds)
    for values, exponent, support, distance in (
        (list(degrees_of(graph).values()), tau1, np.arange(5, 21), 0.005),
        (list(map(len, truth.communities)), tau2, np.arange(15, 61), 0.07),
    ):
        law = np.cumsum(1 / support**exponent)
        seen = [np.mean(np.array(values) <= value) for value in support]
        np.testing.assert_allclose(seen, law / law[-1], atol=distance)


@pytest.mark.parametrize(("n_overlapping", "memberships"), [(100, 2), (500, 8), (1000, 2)])
def test_overlapping_lfr(n_overlapping, memberships):
    graph, truth = LFR(1000, 2, 1, 0.2, overlapping_nodes=n_overlapping, memberships=memberships, seed=1)
    assert_keeps_promises(graph, truth, 0.2, 20)
    counts = Counter(map(len, truth.to_node_community_map().values()))
    assert counts == Counter({memberships: n_overlapping, 1: 1000 - n_overlapping})
    assert truth.overlap


def test_weighted_lfr_has_the_strengths_and_their_mixing():
    graph, truth = LFR(1000, 2, 1, 0.4, weight_mixing=0.1, weight_exponent=1.5, seed=1)
    weights = graph.to_frame()["weight"].to_numpy()
    assert weights.min() > 0
    assert weights[crossing(graph, truth)].sum() / weights.sum() == pytest.approx(0.1)
    network = graph.to_networkx()
    misses = [network.degree(node, "weight") / network.degree(node) ** 1.5 - 1 for node in network]
    assert np.quantile(np.abs(misses), 0.95) < 0.05


def test_rewiring_favours_no_pair_of_a_dense_community():
    counts = Counter()
    for seed in range(400):
        graph, _ = LFR(8, 2, 1, 0, min_degree=5, max_degree=5, min_community=8, seed=seed)
        counts.update(edges_of(graph))
    assert [counts[pair] / 400 for pair in combinations(range(8), 2)] == pytest.approx([5 / 7] * 28, abs=0.08)


@pytest.mark.parametrize("xi", [0.2, 0.6, 1])
def test_abcd_background_ignores_communities(xi):
    graph, truth = ABCD(4000, 2.5, 1.5, xi, min_community=500, max_community=1500, seed=1)
    staying = sum((len(community) / 4000) ** 2 for community in truth.communities)
    assert staying > 0.12
    assert_keeps_promises(graph, truth, xi * (1 - staying), 20)


@pytest.mark.parametrize(("directed", "loops"), list(product([False, True], repeat=2)))
def test_certain_blocks_equal_those_of_networkx(directed, loops):
    chances = [[1, 0, 1], [int(directed), 0, 1], [1, 1, 1]]
    graph, truth = SBM([4, 3, 2], chances, list("abcdefghi"), directed=directed, selfloops=loops)
    expected = nx.stochastic_block_model([4, 3, 2], chances, list("abcdefghi"), 0, directed, loops, False)
    assert nx.utils.edges_equal(graph.to_networkx().edges, expected.edges, directed=directed)
    assert truth.communities == [list("abcd"), list("efg"), list("hi")]


@pytest.mark.parametrize("directed", [False, True])
def test_each_pair_has_its_probability(directed):
    counts = Counter(
        edge for seed in range(500) for edge in edges_of(RPG([3, 1, 2], 0.7, 0.2, seed, directed)[0])
    )
    group = [0, 0, 0, 1, 2, 2]
    for u, v in product(range(6), repeat=2):
        chance = (0.7 if group[u] == group[v] else 0.2) * (u != v if directed else u < v)
        assert counts[u, v] / 500 == pytest.approx(chance, abs=0.07 * (chance > 0))


def test_many_groups_cost_no_more_than_their_edges():
    graph, truth = PP(50_000, 4, 0.5, 1e-6, seed=1)
    assert truth.n_communities == 50_000
    assert graph.n_edges * (1 - truth.mixing) == pytest.approx(150_000, rel=0.01)
    assert graph.n_edges * truth.mixing == pytest.approx(20_000, rel=0.03)


def test_gaussian_sizes_have_their_mean_and_variance():
    graph, truth = GRP(100_000, 50, 2, 0, 0, seed=1)
    sizes = list(map(len, truth.communities))
    assert sum(sizes) == graph.n_nodes == 100_000
    assert (np.mean(sizes), np.var(sizes)) == (pytest.approx(50, rel=0.01), pytest.approx(25, rel=0.15))


@pytest.mark.parametrize(
    ("generate", "arguments"),
    [
        (LFR, (300, 2, 1, 0.3)),
        (ABCD, (300, 2, 1, 0.3)),
        (SBM, (np.array([20, 30]), np.array([[0.5, 0.1], [0.1, 0.5]]))),
        (RPG, ((20, 30), 0.5, 0.1)),
        (PP, (3, 20, 0.5, 0.1)),
        (GRP, (60, 20, 5, 0.5, 0.1)),
    ],
)
def test_seed_is_fresh_and_the_record_repeats_the_graph(generate, arguments):
    graph, truth = generate(*arguments)
    assert truth.method_name == generate.__name__
    assert truth.graph is graph
    assert edges_of(generate(**truth.method_parameters)[0]) == edges_of(graph)
    assert edges_of(generate(*arguments)[0]) != edges_of(graph)


@pytest.mark.parametrize(
    ("generate", "arguments", "options", "message"),
    [
        (LFR, (1000, 2, 1, 1.5), {}, "mu=1.5"),
        (LFR, (1000, 2, 1, 0.3), {"avg_degree": 5}, "did you mean 'average_degree'"),
        (LFR, (1000, 2, 1, 0.3, 10, 5), {}, "not both"),
        (LFR, (1000, 2, 1, 0.3, 2), {}, "at least 2.7"),
        (LFR, (1000, 2, 1, 0.3, 30, None, 20), {}, "raise max_degree"),
        (LFR, (1000, 2, 1, 0.1), {"max_degree": 80, "max_community": 50}, "no degree can exceed 54"),
        (LFR, (100, 2, 1, 0.3), {"min_community": 40, "max_community": 45}, "cannot hold exactly 100"),
        (LFR, (100, 2, 1, 0.3), {"min_community": 60}, "cannot hold|two communities"),
        (LFR, (100, 2, 1, 0.3), {"overlapping_nodes": 101}, "exceeds n"),
        (LFR, (100, 2, 1, 0.3), {"overlapping_nodes": 1, "memberships": 30}, "too few communities"),
        (LFR, (1000, 2, 9, 0.1, 40, None, 45, 5, 50), {}, "closest had mean degree"),
        (LFR, (1000, 2, 1, 0), {"weight_mixing": 0.2}, "move mu"),
        (SBM, ([2, 2], [[1, 0], [1, 1]]), {}, "not symmetric"),
        (SBM, ([2, 2], [[1]]), {}, "each of the 2 blocks"),
        (SBM, ([2], [[1]], ["a", "a"]), {}, "2 distinct labels"),
        (PP, (2, 10**6, 1, 1), {}, "GB of memory"),
        (GRP, (10, 20, 1, 0.5, 0.1), {}, "lower s"),
    ],
)
def test_impossible_parameters_are_refused(generate, arguments, options, message):
    with pytest.raises(InputError, match=message):
        generate(*arguments, seed=1, **options)


def test_two_communities_get_all_their_outward_edges():
    graph, truth = LFR(
        2000, 2, 1, 0.5, min_degree=10, max_degree=10, min_community=1000, max_community=1000, seed=1
    )
    assert_keeps_promises(graph, truth, 0.5, 10)
    assert graph.n_edges >= 9990
