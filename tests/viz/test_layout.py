from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.colors import to_rgb

from coterie import algorithms
from coterie.runtime.progress import listening
from coterie.viz.layout import place_discs
from coterie.viz.palette import PALETTE, ink_on
from coterie.viz.placement import Placement
from coterie.viz.scene import Scene
from tests.support import small_graphs
from tests.viz.pictures import ring


def placed(graph, communities, seed=0):
    return Placement(Scene(graph, communities, seed=seed), None, with_others=True)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(small_graphs(weighted=True), st.data())
def test_discs_never_overlap(graph, data):
    radii = np.sqrt(data.draw(st.lists(st.integers(1, 10**5), min_size=len(graph), max_size=len(graph))))
    centers = place_discs(radii, nx.to_numpy_array(graph), np.random.default_rng(0))
    for first, second in combinations(range(len(graph)), 2):
        assert abs(centers[first] - centers[second]) > radii[first] + radii[second]


@pytest.mark.parametrize(
    "graph",
    [
        nx.les_miserables_graph(),
        nx.star_graph(400),
        nx.complete_graph(60),
        nx.barabasi_albert_graph(900, 1, seed=1),
    ],
    ids=["novel", "star", "clique", "tree"],
)
def test_nodes_do_not_pile_up(graph):
    points = placed(graph, algorithms.leiden(graph, seed=1)).points
    gaps = np.abs(np.subtract.outer(points, points))[np.triu_indices(points.size, 1)]
    assert gaps.min() > 0.9


def test_a_ring_of_cliques_is_untangled():
    found = placed(*ring())
    centers = found.points.reshape(40, 4).mean(axis=1)
    around = centers - centers.mean()
    turns = np.angle(np.roll(around, 1) / around)
    assert abs(np.sign(turns).sum()) == 40


def test_the_layout_shows_progress():
    reports = []
    with listening(lambda *report: reports.append(report)):
        placed(*ring())
    reports = [report for report in reports if report[0] == "Laying out" and report[1]]
    assert (reports[0], reports[-1]) == (("Laying out", 4, 160), ("Laying out", 160, 160))


def test_a_large_grid_keeps_its_neighbors_close():
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(30, 30))
    found = placed(grid, [list(grid)])
    lengths = np.abs(found.points[found.sources] - found.points[found.targets])
    assert lengths.mean() < 1.1 * np.sqrt(np.pi)  # Each node has an area of pi.


def test_the_seed_fixes_the_layout_and_the_unit_of_weights_does_not_matter():
    graph = nx.les_miserables_graph()
    communities = algorithms.leiden(graph, seed=1).communities
    first = placed(graph, communities).points
    assert not np.allclose(first, placed(graph, communities, seed=1).points)
    for *_, data in graph.edges(data=True):
        data["weight"] *= 2.0**-40
    np.testing.assert_array_equal(first, placed(graph, communities).points)


# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISIONS = {
    "normal": np.eye(3),
    "protanopia": [
        [0.152286, 1.052583, -0.204868],
        [0.114503, 0.786281, 0.099216],
        [-0.003882, -0.048116, 1.051998],
    ],
    "deuteranopia": [
        [0.367322, 0.860646, -0.227968],
        [0.280085, 0.672501, 0.047413],
        [-0.01182, 0.04294, 0.968881],
    ],
}


def linear(color):
    channels = np.array(to_rgb(color))
    return np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)


@pytest.mark.parametrize("vision", VISIONS)
def test_colour_blind_readers_can_tell_the_colours_apart(vision):
    to_xyz = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])

    def lab(color):
        x, y, z = np.cbrt(to_xyz @ np.clip(np.dot(VISIONS[vision], linear(color)), 0, 1) / to_xyz.sum(axis=1))
        return np.array([116 * y, 500 * (x - y), 200 * (y - z)])

    assert min(np.linalg.norm(lab(first) - lab(second)) for first, second in combinations(PALETTE, 2)) > 10


@pytest.mark.parametrize("color", PALETTE)
def test_labels_are_legible_on_every_colour(color):
    darker, lighter = sorted(linear(each) @ (0.2126, 0.7152, 0.0722) for each in (color, ink_on(color)))
    assert (lighter + 0.05) / (darker + 0.05) >= 4.5
