"""What the report knows of one clustering on its graph: the whole result, or one of its slices."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from coterie.core.arrays import Ints
from coterie.core.errors import InputError
from coterie.description.links import closest_links
from coterie.description.roles import find_roles
from coterie.description.ties import Ties
from coterie.results.summary import count_in_words
from coterie.runtime.progress import checkpoint
from coterie.viz.page.edges import EdgeLimits, choose_arcs
from coterie.viz.page.packing import Packer

_MOST_LINKS = 200_000
_LINKS_PER_COMMUNITY = (3, 20)


class View(NamedTuple):
    """`nodes` and `communities` have the number by which the page knows each of those in `ties`."""

    name: str
    ties: Ties
    nodes: Ints
    communities: Ints


def packed_view(view: View, packer: Packer, limits: EdgeLimits) -> dict[str, Any]:
    """Lists for all communities or nodes are flat, with a list of how many entries each has."""
    ties, by_number = view.ties, np.argsort(view.nodes)
    ranked = ties.ranking.groups
    checkpoint()
    roles = find_roles(ties)
    checkpoint()
    packed = {
        "name": view.name,
        "countInWords": count_in_words(ties.found),
        "nodes": packer.ascending(view.nodes[by_number]),
        "degrees": packer.counts(ties.degrees[by_number]),
        "participation": packer.counts(np.rint(100 * roles.participation[by_number])),
        "nextCommunities": packer.counts(np.append(view.communities + 1, 0)[roles.next_community[by_number]]),
        "communities": packer.ascending(view.communities),
        "sizes": packer.counts(ranked.sizes()),
        "members": packer.ascending(view.nodes[ranked.members]),
        "zScores": packer.ascending(np.rint(10 * roles.z_scores)),
        "roles": packer.counts(roles.roles),
        "density": packer.numbers(ties.densities),
        "conductance": packer.numbers(ties.conductances),
        "edges": _packed_edges(view, by_number, packer, limits),
    }
    checkpoint()
    with suppress(InputError):  # The page says so if the communities overlap too much for their links.
        packed["links"] = _packed_links(view, packer)
    return packed


def _packed_edges(view: View, by_number: Ints, packer: Packer, limits: EdgeLimits) -> dict[str, Any]:
    """List each pair once, under its earlier node, with ends as positions in the view's list of nodes."""
    rows, n_nodes, place_of = view.ties.adjacency, by_number.size, np.argsort(by_number)
    arcs = choose_arcs(view.ties, limits)
    first = place_of[np.searchsorted(rows.indptr.view(np.int64), arcs, "right") - 1]
    second = place_of[rows.neighbors[arcs]]
    pairs, kept = np.unique(
        np.minimum(first, second) * n_nodes + np.maximum(first, second), return_index=True
    )
    owners, neighbors = np.divmod(pairs, n_nodes)
    checkpoint()
    # Each neighbor is told by its distance from the one before it, or from the node itself.
    before = np.where(np.diff(owners, prepend=-1) > 0, owners, np.roll(neighbors, 1))
    packed = {
        "counts": packer.counts(np.bincount(owners, minlength=n_nodes)),
        "gaps": packer.counts(neighbors - before),
        "areAll": 2 * pairs.size == rows.neighbors.size,
    }
    if view.ties.graph.weighted and pairs.size:
        packed["weights"] = packer.numbers(rows.arc_weights()[arcs[kept]])
    return packed


def _packed_links(view: View, packer: Packer) -> dict[str, Any]:
    """List the communities that each has most weight with, in both directions together."""
    ties = view.ties
    most = int(np.clip(_MOST_LINKS // view.communities.size, *_LINKS_PER_COMMUNITY))
    (sources, targets, weights, expected), totals = closest_links(ties, most)
    packed = {
        "totals": packer.counts(totals),
        "counts": packer.counts(np.minimum(totals, most)),
        "others": packer.counts(view.communities[targets]),
        "weights": packer.numbers(weights),
    }
    if ties.graph.directed and sources.size:
        packed["outgoing"] = packer.numbers(ties.between[sources, targets])
        packed["incoming"] = packer.numbers(ties.between[targets, sources])
    return packed | {"ratios": packer.numbers(weights / expected)}
