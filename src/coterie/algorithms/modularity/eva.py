"""Louvain on nodes that have categories."""

from typing import Any

import numpy as np

from coterie.core.arrays import Array, Ints
from coterie.core.errors import InputError, counted
from coterie.graphs.graph import Graph, Weight
from coterie.optimiser.engine.options import SearchOptions
from coterie.optimiser.engine.search import optimise
from coterie.optimiser.objectives.purity import PureModularity
from coterie.optimiser.problem import Problem
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Fraction, Resolution, Seed, Threads
from coterie.registry.roles import NodeAttributes
from coterie.results.coerce import category_codes
from coterie.results.labelled import AttrNodeClustering
from coterie.tables.categories import read_categories

_LEAST_SHARE = 1e-9  # Of modularity, which at alpha=1 still chooses among moves that keep purity.


@algorithm(takes="attributes", cost="O(m)")
def eva(
    graph: Graph,
    labels: NodeAttributes = None,
    weight: Weight = "weight",
    resolution: Resolution = 1.0,
    alpha: Fraction = 0.5,
    *,
    seed: Seed = None,
    threads: Threads = None,
) -> AttrNodeClustering:
    """Find dense communities whose members also share categories, such as a topic or a party.

    Parameters
    ----------
    labels
        Names of node attributes, a mapping from node to value or to {attribute: value}, or a table
        with one row per node. By default, all node attributes.
    resolution
        Larger values give smaller communities.
    alpha
        The share of purity in the objective; the rest is modularity.

    Returns
    -------
    AttrNodeClustering
        A partition; `quality` is alpha times its `purity()`, plus the rest times its modularity.

    Notes
    -----
    It uses Louvain's levels, in which a node moves only to a neighbour's community [1]_. Memory is O(m),
    and a level takes O(m) times the number of values that occur in a community. Purity is a mean
    over communities, so many small pure ones can outweigh a large mixed one.

    References
    ----------
    .. [1] Citraro and Rossetti (2019). Eva: attribute-aware network segmentation. Complex Networks and
       Their Applications VIII, 141-151.

    Examples
    --------
    >>> square = [(0, 1), (1, 2), (2, 3), (3, 0)]
    >>> eva(square, {0: "red", 1: "blue", 2: "blue", 3: "red"}, seed=0).coms_labels
    {0: {'label': {'red': 2}}, 1: {'label': {'blue': 2}}}
    """
    categories = read_categories(graph, labels)
    codes = [_codes(name, values) for name, values in categories.items()]
    problem = Problem(graph)
    total = graph.total_weight / problem.unit or 1.0
    purity_scale = total * alpha / max(1 - alpha, _LEAST_SHARE)
    objective: Any = PureModularity.of(
        graph.strengths / problem.unit, resolution / (2 * total), codes if alpha else [], purity_scale
    )
    options = SearchOptions(1, seed, threads, refine=False, label="Raising purity and modularity")
    communities = optimise(problem.level, objective, options)

    purity, cost = objective.purity_and_cost(communities)
    inner = (problem.inner(communities).sum() + graph.loops.sum()) / problem.unit
    quality = float(alpha * purity + (1 - alpha) * (inner - cost) / total)
    found = AttrNodeClustering.from_labels(
        graph, communities, objective="purity and modularity", quality=quality
    )
    found.categories = categories
    for name, each in zip(categories, codes, strict=True):
        if n_missing := int(np.count_nonzero(each < 0)):
            found.notes.append(f"{name!r} is missing for {counted(n_missing, 'node')}, which lowers purity.")
        elif each.max(initial=0) + 1 == each.size > 1:
            found.notes.append(f"No two nodes share a {name!r}; name the attributes to use with labels=.")
    return found


def _codes(name: str, values: Array) -> Ints:
    try:
        return category_codes(values)
    except TypeError:
        raise InputError(
            f"The attribute {name!r} does not hold categories; name those that do with labels=."
        ) from None
