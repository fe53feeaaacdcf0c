"""Which nodes and edges a picture of the network draws, and where."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from coterie.core.arrays import Ids, Ints
from coterie.core.errors import InputError, counted
from coterie.graphs.groups import Groups
from coterie.kernels.structure.subgraphs import induce_subgraph
from coterie.results.leaders import first_members
from coterie.viz.layout import NODE_ROOM, face, place_members
from coterie.viz.scene import Scene
from coterie.viz.stress import Points

MOST_NODES = 20_000
MOST_EDGES = 60_000
_FEW_OTHERS = 300


class Placement:
    """Nodes by place, leaders first, and the edges among them.

    Attributes
    ----------
    nodes, homes, points
        Each drawn node's position in the graph, its place in the scene and its point in the plane.
    sources, targets, weights
        The drawn edges, with their ends as indices into `nodes`.
    room
        About the distance between a node and the nearest other.
    colors
        A colour a place.
    notes
        What is left out.
    """

    def __init__(
        self, scene: Scene, position: Any, with_others: bool, tightness: float = 1.0, kept: Ints | None = None
    ) -> None:
        self.scene, self.notes = scene, scene.notes
        self.groups = self._choose_nodes(with_others, kept)
        self.nodes, self.homes = self.groups.members, self.groups.owners()
        self._choose_edges()
        if position is None:
            centers, radii = scene.discs(self.groups.sizes())
            self.points = self._lay_out(centers, radii / tightness)
            self.room, self.colors = NODE_ROOM / tightness, scene.colors(centers, radii)
        else:
            self.points = _given_points(position, scene, self.nodes)
            self.room = _typical_gap(self.points)
            sizes = np.maximum(self.groups.sizes(), 1)
            centers = self._sums(self.points) / sizes
            spreads = np.sqrt(self._sums(np.abs(self.points - centers[self.homes]) ** 2).real / sizes)
            self.colors = scene.colors(centers / self.room, 1.4 * spreads / self.room)

    def _sums(self, values: Any) -> Points:
        sums = np.zeros(self.groups.n_groups, complex)
        np.add.at(sums, self.homes, values)
        return sums

    def _choose_nodes(self, with_others: bool, kept: Ints | None) -> Groups:
        """Where not all nodes can be drawn, those to be `kept` come before the leaders."""
        scene, ranks = self.scene, self.scene.ranks.copy()
        if kept is not None and ranks.size > MOST_NODES:
            ranks[kept] = -1
        order = np.lexsort((-scene.ties.strengths, ranks))
        starts, entries = Groups.from_labels(scene.homes[order], scene.n_shown + 1)
        groups = Groups.of(starts, order[entries])
        counts = groups.sizes()
        would_dominate = counts[-1] > max(_FEW_OTHERS, counts[:-1].sum() / 2)
        if counts[-1] and (would_dominate or not with_others):
            self.notes.append(f"Not drawn: {counted(counts[-1], 'other node')}.")
            counts[-1] = 0
        if (total := counts.sum()) > MOST_NODES:
            counts = np.ceil(counts * (MOST_NODES - counts.size) / total).astype(np.int64)
            self.notes.append(
                f"Drawn: the best-connected {counts.sum() / total:.1%} of each community "
                f"({counts.sum():,} of {total:,} nodes)."
            )
        return first_members(groups, counts)

    def _choose_edges(self) -> None:
        self.index_of: Ints = np.full(self.scene.graph.n_nodes, -1)
        self.index_of[self.nodes] = np.arange(self.nodes.size)
        sources, targets, weights = self.scene.graph.edge_arrays()
        is_drawn = (self.index_of[sources] >= 0) & (self.index_of[targets] >= 0)
        if n_loops := int(np.sum(is_drawn & (sources == targets))):
            self.notes.append(f"Not drawn: {counted(n_loops, 'self-loop')}.")
        kept = np.flatnonzero(is_drawn & (sources != targets))
        if kept.size > MOST_EDGES:
            self.notes.append(f"Edges: a random {MOST_EDGES:,} of the {kept.size:,} among these nodes.")
            kept = self.scene.rng().choice(kept, MOST_EDGES, replace=False)
        self.sources, self.targets = self.index_of[sources[kept]], self.index_of[targets[kept]]
        self.weights = weights[kept]

    def _lay_out(self, centers: Points, radii: Any) -> Points:
        scene, homes = self.scene, self.homes
        offsets = place_members(scene.ties.adjacency, self.groups, scene.rng()) * radii[homes]
        edges = induce_subgraph(scene.ties.adjacency.unweighted(), self.nodes)
        near, far = edges.arc_sources(), edges.neighbors
        leaving = homes[near] != homes[far]
        near, far, points = near[leaving], far[leaving], centers[homes]
        # Members with edges to other communities go to that side, and then towards the very ends.
        for _ in range(2):
            pulls = np.zeros(homes.size, complex)
            np.add.at(pulls, near, np.exp(1j * np.angle(points[far] - centers[homes[near]])))
            points = centers[homes] + face(offsets, pulls, homes)
        return points


def _given_points(position: Any, scene: Scene, nodes: Ids) -> Points:
    try:
        if isinstance(position, Mapping):
            pairs = np.array([position[node] for node in scene.graph.nodes.take(nodes)], float)
        else:
            pairs = np.array(position, float).reshape(scene.graph.n_nodes, 2)[nodes]
        is_valid = pairs.shape == (nodes.size, 2) and np.isfinite(pairs).all()
    except KeyError as error:
        raise InputError(
            f"position has no entry for the node {error}; add it, or leave position out."
        ) from None
    except (TypeError, ValueError):
        is_valid = False
    if not is_valid:
        raise InputError(
            "position takes two finite numbers a node, in a mapping or in the order of the nodes."
        )
    return pairs @ (1, 1j)


def _typical_gap(points: Points) -> float:
    distinct = np.unique(points)
    if distinct.size == 1:
        return 1.0
    pairs = np.column_stack((distinct.real, distinct.imag))
    return float(np.median(KDTree(pairs).query(pairs, 2)[0][:, 1]))
