"""The generators with time and with attributes."""

import networkx as nx
import numpy as np
import pytest

from coterie import InputError, LifeCycle
from coterie.benchmark import RDyn, XMark


def snapshots(graph):
    rows = graph.records
    edges = np.column_stack([graph.nodes.array[rows.sources], graph.nodes.array[rows.targets]])
    times = rows.columns["time"]
    return [nx.MultiGraph(edges[times == time].tolist()) for time in range(times.max() + 1)]


def merges_and_splits(cycle):
    rows = cycle.to_frame().select("id", "direction", "event").rows()
    return {row for row in rows if row[1:] in (("-", "Merge"), ("+", "Split"))}


@pytest.mark.parametrize(
    "options", [{}, {"avg_deg": 5}, {"alpha": 1}, {"prenewal": 1}, {"new_node": 0.5, "del_node": 0.5}]
)
def test_every_snapshot_meets_the_conditions(options):
    graph, truth = RDyn(200, 4, simplified=False, max_evts=2, seed=1, **options)
    assert truth.get_observation_ids() == [0, 1, 2, 3]
    for edges, part in zip(snapshots(graph), truth.slices.values(), strict=True):
        assert nx.Graph(edges).size() == edges.size()
        assert not nx.number_of_selfloops(edges)
        assert sorted(node for members in part for node in members) == sorted(edges)
        assert 2 * edges.size() / len(edges) == pytest.approx(options.get("avg_deg", 15), rel=0.1)
        for members in part:
            assert len(members) >= 3
            assert nx.is_connected(edges.subgraph(members))
            assert nx.cut_size(edges, members) <= nx.volume(edges, members) / 2
    assert (set(edges) == set(range(200))) == ("new_node" not in options)


@pytest.mark.parametrize("seed", range(3))
def test_the_planted_events_are_those_that_a_life_cycle_finds(seed):
    graph, truth = RDyn(iterations=6, max_evts=3, seed=seed)
    cycle = LifeCycle(truth)
    cycle.compute_events_from_explicit_matching()
    planted = merges_and_splits(cycle)
    assert 5 <= len(planted) <= 15
    for name, direction, _ in planted:  # A merge shows in the edges too, and not only in the labels.
        if direction == "-":
            parts = list(cycle.get_event(name).in_flow.values())
            inside = snapshots(graph)[int(name.partition("_")[0])].subgraph(set().union(*parts))
            assert nx.community.modularity(inside, parts) <= 0.25
    cycle.compute_events("asur")
    both_ends = cycle.to_frame().filter(n_links=2).select("id", "direction", "event").rows()
    assert set(both_ends) == planted


def test_a_seed_repeats_the_history_and_is_recorded():
    graph, truth = RDyn(60, 3, avg_deg=8)
    again, same = RDyn(**truth.method_parameters)
    assert again.checksum == graph.checksum
    assert same.to_json() == truth.to_json()


@pytest.mark.parametrize(
    ("size", "options"),
    [
        (12, {"avg_deg": 3, "seed": 19}),
        (30, {"avg_deg": 10, "alpha": 0, "del_node": 1, "max_evts": 4, "seed": 0}),
    ],
)
def test_communities_may_lose_all_their_edges(size, options):
    graph, truth = RDyn(size, 6, sigma=1, paction=0.5, prenewal=0, quality_threshold=1, **options)
    assert truth.get_observation_ids() == list(range(6))
    for edges, part in zip(snapshots(graph), truth.slices.values(), strict=True):
        assert sorted(node for members in part for node in members) == sorted(edges)


def test_what_cannot_be_drawn_is_refused():
    with pytest.raises(InputError, match="too small"):
        RDyn(20)
    with pytest.raises(InputError, match="raise quality_threshold"):
        RDyn(100, avg_deg=8, quality_threshold=0.01, seed=0)


def test_categories_follow_the_communities_but_for_the_noise():
    graph, truth = XMark(4000, m_cat=("auto", 4), seed=1)
    assert truth.mixing == pytest.approx(0.5, abs=0.02)
    assert truth.average_degree == pytest.approx(10, rel=0.05)
    assert min(truth.sizes) >= 20
    assert truth.graph is graph
    for name, n_values in (("label_0", len(truth)), ("label_1", 4)):
        values = graph.node_attributes[name]
        assert set(values.tolist()) == set(range(1, n_values + 1))
        n_alike = sum(np.bincount(values[members]).max() for members in truth)
        assert n_alike / 4000 == pytest.approx(0.7 + 0.3 / n_values, abs=0.025)


def test_numbers_scatter_around_the_peak_of_their_community():
    graph, truth = XMark(1000, m_cat=[3], type_attr="continuous", sigma=0.2, seed=1)
    values = graph.node_attributes["label_0"]
    means = np.array([values[members].mean() for members in truth])
    assert set(np.rint(means / 10)) == {0, 1, 2}
    assert np.abs(means - 10 * np.rint(means / 10)).max() < 2.2
    assert np.std(values - means[truth.labels]) == pytest.approx(0.2, rel=0.1)
