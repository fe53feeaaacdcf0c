"""What the report's script shows: the communities, their members and the map."""

from typing import Any

import numpy as np

from coterie.core.arrays import Array
from coterie.core.groups import Groups
from coterie.viz.layout import place_members
from coterie.viz.palette import NEUTRAL
from coterie.viz.scene import Scene, first_members
from coterie.viz.stress import Points

FORMAT_VERSION = 1
MOST_MEMBERS_DRAWN = 500
_MOST_EDGES_DRAWN = 2000
_MOST_LINKS_DRAWN = 400


def content_of(scene: Scene, columns: list[dict[str, Any]]) -> dict[str, Any]:
    """Lay everything out. Lists for all communities are flat, with a list of where each starts."""
    graph, ranked = scene.graph, scene.ranked
    drawn = first_members(ranked, np.full(ranked.n_groups, MOST_MEMBERS_DRAWN))
    centers, radii = scene.discs(scene.sizes)
    colors = scene.colors(centers, radii)
    mapped = drawn.take(scene.shown)
    first, second = scene.strongest_links(_MOST_LINKS_DRAWN)
    return {
        "version": FORMAT_VERSION,
        "nodes": list(map(str, graph.nodes)),
        "degrees": np.diff(scene.adjacency.indptr).tolist(),
        "names": scene.names,
        "starts": ranked.starts.tolist(),
        "members": ranked.members.tolist(),
        "mostDrawn": MOST_MEMBERS_DRAWN,
        "edges": _inner_edges(scene, drawn),
        "columns": columns,
        "neutral": NEUTRAL,
        "map": {
            "communities": scene.shown.tolist(),
            "centers": _coordinates(centers),
            "radii": _rounded(radii),
            "colors": colors[:-1],
            "starts": mapped.starts.tolist(),
            "members": _coordinates(place_members(scene.adjacency, mapped, scene.rng())),
            "links": np.column_stack((first, second)).tolist(),
            "strengths": _rounded(scene.links[first, second] / (scene.links.max() or 1)),
            "nLinks": int(np.count_nonzero(scene.links)) // 2,
            "note": " ".join(scene.notes),
        },
    }


def _rounded(values: Array) -> list[float]:
    return np.round(values, 3).tolist()


def _coordinates(points: Points) -> dict[str, Any]:
    return {"x": _rounded(points.real), "y": _rounded(points.imag)}


def _inner_edges(scene: Scene, drawn: Groups) -> dict[str, Any]:
    """List the edges among each community's drawn members, with their ends as places in it."""
    place_of = np.full(scene.graph.n_nodes, -1)
    neighbors = Groups.of(scene.adjacency.indptr, scene.adjacency.indices)
    degrees, rng = neighbors.sizes(), scene.rng()
    ends, counts = [np.empty((0, 2), int)], np.zeros(drawn.n_groups, int)
    for community in np.flatnonzero(drawn.sizes() > 1):
        members = drawn.members[drawn.starts[community] : drawn.starts[community + 1]]
        place_of[members] = places = np.arange(members.size)
        sources = np.repeat(places, degrees[members])
        targets = place_of[neighbors.members[neighbors.entries_of(members)]]
        place_of[members] = -1
        pairs = np.column_stack((sources, targets))[sources < targets]
        counts[community] = len(pairs)
        is_few = len(pairs) <= _MOST_EDGES_DRAWN
        ends.append(pairs if is_few else rng.choice(pairs, _MOST_EDGES_DRAWN, replace=False))
    return {
        "starts": [0, *np.cumsum(np.minimum(counts, _MOST_EDGES_DRAWN)).tolist()],
        "ends": np.concatenate(ends).ravel().tolist(),
        "counts": counts.tolist(),
    }
