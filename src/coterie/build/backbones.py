"""`backbone`: the edges of a dense, weighted graph that matter to their nodes."""

from dataclasses import replace
from functools import partial
from typing import Annotated

import numpy as np
from annotated_types import Gt, Le

from coterie.build.incidence import projected_records, recipe_of
from coterie.build.strongest import replace_weakest
from coterie.core.arrays import Flags, Floats, Ids
from coterie.core.errors import InputError, counted
from coterie.graphs.convert import GraphLike, as_graph
from coterie.graphs.csr import Csr
from coterie.graphs.graph import OWN_WEIGHTS, Graph, Weight
from coterie.graphs.records import MatrixRecords, Records
from coterie.kernels.draws import random_below
from coterie.registry.parameters import Count, checked
from coterie.runtime.jit import tight_kernel

_USUAL_ALPHA = 0.05


@checked
def backbone(
    graph: GraphLike,
    alpha: Annotated[float, Gt(0), Le(1)] | None = None,
    *,
    k: Count | None = None,
    weight: Weight = OWN_WEIGHTS,
) -> Graph:
    """Keep the edges that stand out at one of their ends, so that weak nodes keep their ties too.

    Parameters
    ----------
    alpha
        The level of the disparity filter [1]_. An edge stays if its share of an end's strength is less likely
        than this under a random division of that strength. It is 0.05 unless `k` is given.
    k
        Keep each node's k strongest edges; a negative weight counts by its size. With `alpha` too, an edge
        stays if either rule keeps it.

    Returns
    -------
    Graph
        All the nodes with their attributes and loops, and the edges that stay with their weights.

    Notes
    -----
    It takes O(m log k) time. In a directed graph, an arc is judged among those that leave its source and
    among those that enter its target. An edge that is the only one at both its ends has nothing to stand
    out from, and stays. Ties for the last of the k places fall in a fixed but scattered way.

    References
    ----------
    .. [1] Serrano, Boguñá and Vespignani (2009). Extracting the multiscale backbone of complex weighted
       networks. Proceedings of the National Academy of Sciences 106, 6483-6488.

    Examples
    --------
    >>> backbone([("a", "b", 9), ("b", "c", 1), ("a", "c", 2)], k=1).to_frame().rows()
    [('a', 'b', 9.0), ('a', 'c', 2.0)]
    """
    whole = as_graph(graph, weight=weight)
    if whole.csr.neighbors.size and not whole.csr.weights.size:
        raise InputError(
            "A backbone keeps the strong edges, but this graph has no weights; name them with weight=."
        )
    alpha = _USUAL_ALPHA if alpha is None and k is None else alpha
    if alpha is not None and whole.negative_edge:
        raise InputError(
            f"{whole.negative_edge} has a negative weight, which is no share of a node's strength; "
            "keep each node's strongest edges with k= alone."
        )
    keep_strong = partial(strong_rows, alpha=alpha, k=k, directed=whole.directed)
    rows = keep_strong(whole.csr)
    records: Records = MatrixRecords.of(rows, OWN_WEIGHTS, one_way=whole.directed)
    if recipe := recipe_of(whole):
        records = projected_records(rows, recipe._replace(filters=(*recipe.filters, keep_strong)))
    elif (looped := np.flatnonzero(whole.loops)).size:
        weights = np.append(records.columns.get(OWN_WEIGHTS, []), whole.loops[looped])
        records = Records(
            np.append(records.sources, looped), np.append(records.targets, looped), {OWN_WEIGHTS: weights}
        )
    weight_column = OWN_WEIGHTS if rows.weights.size or whole.loops.any() else None
    thinned = Graph(
        whole.nodes, records, whole.directed, weight_column, node_attributes=whole.node_attributes
    )
    note = f"The backbone has {thinned.n_edges:,} of {counted(whole.n_edges, 'edge')}."
    n_cut_off = int(np.count_nonzero(whole.strengths) - np.count_nonzero(thinned.strengths))
    if n_cut_off and k is None:
        note += f" It leaves {counted(n_cut_off, 'node')} without any; k=1 keeps the strongest of each."
    return replace(thinned, source_notes=(*whole.notes, note))


def strong_rows(rows: Csr, alpha: float | None, k: int | None, directed: bool) -> Csr:
    """Return the arcs that one of their ends keeps."""
    reverse = rows.transposed() if directed else rows
    kept = _kept_at_source(rows, alpha, k)
    kept_by_target = _kept_at_source(reverse, alpha, k) if directed else kept
    # Reversing the flags as if they were weights brings them into the order of `rows`.
    kept = kept | (Csr.of(reverse.indptr, reverse.neighbors, kept_by_target).transposed().weights > 0)
    degrees = rows.degrees()
    lone_arcs = rows.indptr[:-1][degrees == 1]
    kept[lone_arcs[reverse.degrees()[rows.neighbors[lone_arcs]] == 1]] = True
    return rows.take(np.flatnonzero(kept))


def _kept_at_source(rows: Csr, alpha: float | None, k: int | None) -> Flags:
    degrees, kept = rows.degrees(), np.zeros(rows.neighbors.size, bool)
    if alpha is not None:
        # The filter's test, (1 - share) ** (degree - 1) < alpha, solved for the weight.
        least_shares = np.where(degrees > 1, -np.expm1(np.log(alpha) / np.maximum(degrees - 1, 1)), 2)
        kept = rows.weights > np.repeat(least_shares * rows.strengths(), degrees)
    if k is not None and kept.size:
        room = min(k, int(degrees.max()))
        _mark_strongest(rows, np.empty(room), np.empty(room, np.uint32), kept)
    return kept


@tight_kernel
def _mark_strongest(rows: Csr, values: Floats, places: Ids, kept: Flags) -> None:
    for node in range(rows.indptr.size - 1):
        first = np.int64(rows.indptr[node])
        degree = np.int64(rows.indptr[node + 1]) - first
        room = min(int(degree), values.size)
        for slot in range(room):
            values[slot] = 0.0
        # The first edge wins a tie. If every row began at its start, the first nodes would become hubs.
        place = int(np.int64(random_below(0, node, degree)))
        for _ in range(degree):
            if abs(rows.weights[first + place]) > abs(values[0]):
                replace_weakest(values[:room], places, rows.weights[first + place], place)
            place = place + 1 if place + 1 < degree else 0
        for slot in range(room):
            kept[first + places[slot]] = True
