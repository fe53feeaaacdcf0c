"""The layout in two levels: a disc for each community, and its members inside it.

A disc of `n` nodes has the radius `sqrt(n)`, so that every node has the same room.
"""

from itertools import count, pairwise

import numpy as np
from scipy.sparse import csgraph, csr_array

from coterie.core.arrays import Floats, Ints
from coterie.graphs.csr import Csr
from coterie.graphs.groups import Groups
from coterie.kernels.structure.subgraphs import induce_subgraph
from coterie.runtime.progress import Progress
from coterie.viz.stress import Points, embed, separate

NODE_ROOM = 1.4  # About the least distance between two nodes.
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_TERMS = 10_000  # Up to its square root, a community is laid out by all its pairs.
_LEAST_PIVOTS = 40
_SPOTS_AT_ONCE = 128


def with_margins(radii: Floats) -> Floats:
    """Return the radii within which no other disc may lie."""
    return 1.04 * radii + 0.1 * np.sqrt(np.square(radii).mean()) + 0.3


def place_discs(radii: Floats, links: Floats, rng: np.random.Generator) -> Points:
    """Return centres at which no discs overlap and strongly linked ones are near each other."""
    radii, centers = with_margins(radii), np.zeros(radii.size, complex)
    n_pieces, piece_of = csgraph.connected_components(csr_array(links), directed=False)
    extents = np.empty(n_pieces)
    for piece in range(n_pieces):
        inside = np.flatnonzero(piece_of == piece)
        if inside.size > 1:
            centers[inside] = _place_linked(radii[inside], links[np.ix_(inside, inside)], rng)
        extents[piece] = (np.abs(centers[inside]) + radii[inside]).max()
    return centers + _settle(np.zeros(n_pieces, complex), extents)[piece_of]


def _place_linked(radii: Floats, links: Floats, rng: np.random.Generator) -> Points:
    shares = links / links.max(axis=1, keepdims=True)
    strengths = np.sqrt(np.maximum(shares, shares.T) * links / links.max())
    contrast = min(0.35, 0.075 * np.log(radii.size))  # Among few discs, weak links can be short too.
    # Lengths that grew with the radii would drive the large communities to the rim.
    lengths = 2 * np.sqrt(np.square(radii).mean()) * (strengths + 0.02) ** -contrast
    centers = embed(csr_array(np.where(links > 0, lengths, 0)), radii.size, rng)
    crowding = np.add.outer(radii, radii) / (
        np.abs(np.subtract.outer(centers, centers)) + np.diag(np.full(radii.size, np.inf))
    )
    centers *= min(1, np.quantile(crowding.max(axis=1), 0.25))
    areas = np.square(radii)
    centers -= np.average(centers, weights=areas)
    spread = np.average(np.abs(centers) ** 2, weights=areas)
    centers *= max(1, np.sqrt(0.6 * (areas.sum() - areas.max()) / spread))  # Room for all the discs.
    rim = np.quantile(np.abs(centers) + radii, 0.95, weights=areas, method="inverted_cdf")
    # Far specks would shrink everything else in the frame.
    centers -= 0.85 * np.maximum(np.abs(centers) - rim, 0) * np.sign(centers)
    separate(centers, radii, 10)  # Slight overlaps are best shared out evenly.
    centers = _settle(centers, radii)
    centers *= np.exp(-0.5j * np.angle(np.square(centers - centers.mean()).sum()))  # The long way across.
    return centers - _middle(centers, radii)


def _middle(centers: Points, radii: Floats | float) -> complex:
    x, y = ((np.min(part - radii) + np.max(part + radii)) / 2 for part in (centers.real, centers.imag))
    return complex(x, y)


def _settle(targets: Points, radii: Floats) -> Points:
    """Put each disc, the largest first, at the free spot that is nearest to its target."""
    order = np.argsort(-radii, kind="stable")
    centers, radii = targets[order], radii[order]
    for disc in range(1, radii.size):
        for first in count(0, _SPOTS_AT_ONCE):
            steps = np.arange(first, first + _SPOTS_AT_ONCE)
            turns = _GOLDEN_ANGLE * steps + disc  # Discs with one target must not all try the same spots.
            spots = centers[disc] + radii[disc] * np.expm1(steps / 250) * np.exp(1j * turns)
            is_free = (np.abs(np.subtract.outer(spots, centers[:disc])) >= radii[:disc] + radii[disc]).all(
                axis=1
            )
            if is_free.any():
                centers[disc] = spots[is_free.argmax()]
                break
    return centers[np.argsort(order)]


def place_members(adjacency: Csr, groups: Groups, rng: np.random.Generator) -> Points:
    """Return a point in the unit disc for each entry of `groups`, by the edges inside its group."""
    points = np.zeros(groups.members.size, complex)
    rows, scratch = adjacency.unweighted(), np.zeros(adjacency.n_nodes, np.uint32)
    with Progress("Laying out", points.size) as progress:
        for start, end in pairwise(groups.starts.tolist()):
            members = groups.members[start:end]
            if members.size > 1:
                points[start:end] = _fill_disc(induce_subgraph(rows, members, scratch).to_scipy(), rng)
            progress.advance(members.size)
    return points


def _fill_disc(edges: csr_array, rng: np.random.Generator) -> Points:
    n_nodes, degrees = edges.shape[0], np.diff(edges.indptr)
    # Edges at hubs are longer, or all their neighbours would crowd around them.
    edges.data = (np.repeat(degrees, degrees) + degrees[edges.indices]) ** 0.3
    points = embed(edges, max(_LEAST_PIVOTS, _TERMS // n_nodes), rng)
    points -= _middle(points, 0) / 2
    radii = np.abs(points)
    even = np.sqrt((np.argsort(np.argsort(radii)) + 0.5) / n_nodes)
    evenness = np.clip((n_nodes - 8) / 60, 0, 0.8)
    reach = np.sqrt(n_nodes) - 0.5
    points = reach * (evenness * even + (1 - evenness) * radii / radii.max()) * np.exp(1j * np.angle(points))
    for _ in range(4):
        separate(points, np.full(n_nodes, 0.64 * NODE_ROOM), 15)
        points /= np.maximum(1, np.abs(points) / (reach + 0.15))
    separate(points, np.full(n_nodes, 0.5 * NODE_ROOM), 15)
    return points / max(np.sqrt(n_nodes), np.abs(points).max() + 0.3)


def face(points: Points, pulls: Points, owners: Ints) -> Points:
    """Turn or mirror each group so that its points lie best towards where they are pulled."""
    turns = np.zeros((2, owners.max() + 1), complex)
    np.add.at(turns[0], owners, pulls * points.conj())
    np.add.at(turns[1], owners, pulls * points)
    mirrored = (np.abs(turns[1]) > np.abs(turns[0]))[owners]
    angles = np.angle(turns)[mirrored.astype(int), owners]
    return np.where(mirrored, points.conj(), points) * np.exp(1j * angles)
