"""What the report's script shows: the nodes, the communities, the map and a view of each slice."""

from typing import Any

import numpy as np
import polars as pl

from coterie.core.arrays import Array, Ints
from coterie.description.description import Description
from coterie.description.roles import ROLES
from coterie.description.wording import MEANINGS, finding_in_words, labels_from
from coterie.ensemble.assessment.verdict import Assessment
from coterie.graphs.names import has_names
from coterie.readwrite.guard import guard
from coterie.readwrite.values import label_text
from coterie.results.leaders import first_members
from coterie.runtime.progress import checkpoint
from coterie.viz.layout import place_members
from coterie.viz.page.edges import MOST_EDGES_DRAWN, EdgeLimits
from coterie.viz.page.packing import Packer
from coterie.viz.page.slices import views_of_slices
from coterie.viz.page.views import View, packed_view
from coterie.viz.palette import NEUTRAL
from coterie.viz.scene import Scene

FORMAT_VERSION = 2
MOST_EDGES = 1_200_000  # They take about 2.5 MB of the file, and twice that with weights.
MOST_MEMBERS_DRAWN, _MOST_MEMBERS_PLACED = 500, 60_000
_MOST_FINDINGS, _FINDINGS_PER_COMMUNITY = 20_000, 8


def content_of(
    scene: Scene, description: Description, assessment: Assessment | None, packer: Packer, notes: list[str]
) -> dict[str, Any]:
    """Lay everything out. Arrays go to `packer`, and what is left out goes to `notes`."""
    ties, graph = scene.ties, scene.graph
    order = _leaders_first(scene)
    numbers = np.argsort(order)
    views = [View("", ties, numbers, np.arange(scene.found.n_communities))]
    views += views_of_slices(ties, numbers, notes)
    most_members = _most_members_drawn(scene.sizes)
    n_edges = sum(view.ties.graph.n_edges for view in views)
    share_kept = MOST_EDGES / (1 + graph.weighted) / max(n_edges, 1)
    ids = graph.nodes.series("", order)
    ids = pl.Series(map(label_text, ids), dtype=pl.String) if ids.dtype == pl.Object else ids.cast(pl.String)
    texts = {"ids": ids, "names": pl.Series(scene.names, dtype=pl.String)}
    if has_names(graph):
        texts["nodeNames"] = pl.Series(ties.names(order), dtype=pl.String)
    slice_names = pl.Series([view.name for view in views])
    checkpoint()
    return {
        "version": FORMAT_VERSION,
        **{name: column.to_list() for name, column in texts.items()},
        "formulas": [
            text for each in (*texts.values(), slice_names) for text in each.filter(guard(each)[0] != each)
        ],
        "communityIds": list(map(str, scene.found.community_ids.tolist())),
        "hasCommunityNames": "community_names" in scene.found.details,
        "weighted": graph.weighted,
        "sliceNoun": getattr(scene.found, "slice_column", None),
        "roles": ROLES,
        "meanings": MEANINGS,
        **_findings(description),
        "stability": None if assessment is None else packer.numbers(assessment.stability),
        "stableFrom": None if assessment is None else assessment.stable_from,
        "views": [
            packed_view(
                view, packer, EdgeLimits(int(share_kept * view.ties.graph.n_edges), most_members, scene.seed)
            )
            for view in views
        ],
        "map": _map(scene, most_members, packer),
    }


def _leaders_first(scene: Scene) -> Ints:
    """Order the nodes by community, so that most neighbors have close numbers, which compress well."""
    members, n_nodes = scene.ties.ranking.groups.members, scene.graph.n_nodes
    firsts = np.full(n_nodes, members.size)
    firsts[members[::-1]] = np.arange(members.size)[::-1]  # The last assignment to a node holds.
    return np.argsort(firsts, kind="stable")


def _findings(description: Description) -> dict[str, Any]:
    findings, phrases = description._findings, dict[int, list[str]]()
    listed = findings.group_by("community", maintain_order=True).head(_FINDINGS_PER_COMMUNITY)
    for row in listed.head(_MOST_FINDINGS).iter_rows(named=True):
        phrases.setdefault(row["community"], []).append(finding_in_words(row))
    return {
        "hasAttributes": bool(description._traits),
        "labels": labels_from(findings),
        "findings": phrases,
        "findingCounts": dict(findings.group_by("community", maintain_order=True).len().rows()),
    }


def _most_members_drawn(sizes: Ints) -> int:
    """The layout's time follows the number of members, so many large communities each get fewer."""
    limits = range(MOST_MEMBERS_DRAWN, 0, -10)
    return next(most for most in limits if np.minimum(sizes, most).sum() <= _MOST_MEMBERS_PLACED)


def _map(scene: Scene, most_members: int, packer: Packer) -> dict[str, Any]:
    """Place the discs and their members. A last disc, no larger than the others, has the nodes in none."""
    ranked = scene.ties.ranking.groups.take(scene.shown)
    drawn = first_members(ranked, np.full(ranked.n_groups, most_members))
    n_unplaced = np.count_nonzero(np.bincount(scene.ties.groups.members, minlength=scene.graph.n_nodes) == 0)
    centers, radii = scene.discs(np.append(scene.sizes, min(n_unplaced, scene.sizes[0])))
    checkpoint()
    points = place_members(scene.ties.adjacency, drawn, scene.rng())
    return {
        "communities": scene.shown.tolist(),
        "x": _rounded(centers.real),
        "y": _rounded(centers.imag),
        "radii": _rounded(radii),
        "colors": scene.colors(centers, radii)[:-1],
        "neutral": NEUTRAL,
        "memberX": packer.counts(np.rint(1000 * (points.real + 1))),
        "memberY": packer.counts(np.rint(1000 * (points.imag + 1))),
        "mostMembers": most_members,
        "mostEdges": MOST_EDGES_DRAWN,
        "note": " ".join(scene.notes),
    }


def _rounded(values: Array) -> list[float]:
    return np.round(values, 3).tolist()
