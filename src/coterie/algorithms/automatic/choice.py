"""Which partition `auto` returns, and on what evidence."""

import math
from typing import Literal, NamedTuple

import numpy as np

from coterie.algorithms.automatic.continuum import has_patches
from coterie.algorithms.automatic.description import Description, Fit
from coterie.algorithms.automatic.faint import Faint, find_faint_communities
from coterie.algorithms.automatic.patches import join_patches
from coterie.algorithms.automatic.search import Search
from coterie.core.arrays import Array, Ids
from coterie.graphs.groups import overlay_labels
from coterie.kernels.structure.components import components

Basis = Literal["description", "clusters", "prediction", "none"]

LEAST_SAVING = math.log(20)  # In nats. Chance saves this much at most once in 20 graphs.
_CLEAR_SAVING = 0.5  # In nats per node. Greedy moves may have missed communities that save less.
# A community may be a mere remainder if it has most nodes, or many of them at a high outer rate.
_MOST, _MANY, _LOOSE = 0.8, 0.35, 0.4


class Choice(NamedTuple):
    """`score` is that of faint communities, and `patches` are what clusters were joined from."""

    fit: Fit
    basis: Basis
    score: float | None = None
    patches: Fit | None = None


def choose_partition(search: Search, start: Fit | None = None) -> Choice:
    """Take the shortest description, or else faint communities, or else the components.

    A `start` takes the place of the search's own starts.
    """
    description = search.description
    whole = description.fit(components(description.csr))
    if description.n_edges < 3:
        return Choice(whole, "none")
    best = search.find_shortest() if start is None else search.finish(start)
    choice = _choose_between_kinds(search, whole, best)
    choice = choice._replace(fit=_attach_single_nodes(description, choice.fit))
    if choice.basis != "none" and has_patches(description, choice.fit.labels):
        clusters = description.fit(join_patches(description, choice.fit.labels, search.draw_seed()))
        if clusters.n_communities == whole.n_communities and choice.basis == "prediction":
            return Choice(whole, "none")
        if clusters.n_communities < choice.fit.n_communities:
            return Choice(clusters, "clusters", patches=choice.fit)
    return choice


def _choose_between_kinds(search: Search, whole: Fit, best: Fit) -> Choice:
    """Where the description saves little, look for faint communities: as a better start, or in its place."""
    description = search.description
    is_described = whole.length - best.length >= LEAST_SAVING
    settled = Choice(best, "description") if is_described else Choice(whole, "none")
    if _is_clear(whole, best, description):
        return settled
    has_remainder = is_described and _has_remainder(best, description)
    faint = _divide_remainder(search, best) if has_remainder else find_faint_communities(search)
    if faint is None:
        return settled
    sampled = description.fit(_keep_to_components(faint.labels, whole.labels))
    shortened = search.finish(sampled) if search.is_thorough else search.shorten(sampled)
    if settled.fit.length - shortened.length >= LEAST_SAVING:
        keeps_most = shortened.n_communities >= _MOST * sampled.n_communities
        if (
            keeps_most
            or _is_clear(whole, shortened, description)
            or not _has_remainder(shortened, description)
        ):
            return Choice(shortened, "description")
        if not has_remainder:
            return _choose_between_kinds(search, whole, shortened)
    if (has_remainder or not is_described) and sampled.n_communities > settled.fit.n_communities:
        return Choice(sampled, "prediction", faint.score)
    return settled


def _attach_single_nodes(description: Description, fit: Fit) -> Fit:
    """Put each single node where most of its neighbors are. It may be cheaper alone, but is no group."""
    singles = np.flatnonzero(description.is_linked & (np.bincount(fit.labels)[fit.labels] == 1))
    if not singles.size:
        return fit
    labels, csr = fit.labels.copy(), description.csr
    for node in singles:
        around = labels[csr.neighbors[csr.indptr[node] : csr.indptr[node + 1]]]
        if labels[node] not in around:
            candidates, counts = np.unique(around, return_counts=True)
            labels[node] = candidates[counts.argmax()]
    return description.fit(np.unique(labels, return_inverse=True)[1])


def _is_clear(whole: Fit, fit: Fit, description: Description) -> bool:
    saving = (whole.length - fit.length) / description.n_linked
    return saving >= _CLEAR_SAVING * (2 if _has_remainder(fit, description) else 1)


def _has_remainder(fit: Fit, description: Description) -> bool:
    """A description puts together all the nodes whose own communities would cost more than they save."""
    share = np.bincount(fit.labels).max() / description.n_linked
    return bool(share > _MOST or (share > _MANY and fit.outer_rate > _LOOSE))


def _divide_remainder(search: Search, fit: Fit) -> Faint | None:
    nodes = np.flatnonzero(fit.labels == np.bincount(fit.labels).argmax()).astype(np.uint32)
    part = search.description.of_part(nodes)
    if not part.n_edges or not (faint := find_faint_communities(search.on(part))):
        return None
    labels = fit.labels.astype(np.int64)
    labels[nodes[part.is_linked]] = labels.size + faint.labels[part.is_linked].astype(np.int64)
    return faint._replace(labels=np.unique(labels, return_inverse=True)[1].astype(np.uint32))


def _keep_to_components(labels: Ids, pieces: Ids) -> Array:
    """Split communities along components, and leave whole those that are too small to hold faint ones."""
    is_large = np.bincount(pieces)[pieces] ** 2 > pieces.size
    return overlay_labels(pieces, labels * is_large).pieces
