"""The local fitness method of Lancichinetti, Fortunato and Kertész."""

from typing import Annotated, TypeAlias

import numpy as np
from annotated_types import Gt, Le, MaxLen

from coterie.algorithms.expansion.natural_communities import natural_cover
from coterie.graphs.graph import Graph, Weight
from coterie.kernels.draws import shuffle
from coterie.kernels.sets.operations import sort_members
from coterie.kernels.structure.scaling import scale_weights
from coterie.registry.entries import WarmUp
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Seed, Threads
from coterie.results.clustering import NodeClustering
from coterie.runtime.workers import Workers

Alpha: TypeAlias = Annotated[float, Gt(0), Le(100)]


@algorithm(
    kind="overlapping", try_first=True, cost="O(m log m)", warm_up=[WarmUp(arguments={"alphas": [0.5, 2]})]
)
def lfm(
    graph: Graph,
    alpha: Alpha = 1.0,
    weight: Weight = "weight",
    *,
    alphas: Annotated[list[Alpha], MaxLen(10_000)] | None = None,
    seed: Seed = None,
    threads: Threads = None,
) -> NodeClustering:
    """Cover the graph with communities that each grow from a node to a peak of local fitness.

    Choose it for overlapping groups in a weighted network, in a dense or noisy one that `slpa` floods, or to
    see groups at several scales.

    Parameters
    ----------
    graph
        An undirected graph.
    alpha
        The resolution: a larger value gives smaller communities. Useful values lie between 0.5 and 2.
    alphas
        Further resolutions at which to build a hierarchy, with one cover for each.
    threads
        How many covers of the hierarchy to build at once. The result does not depend on it.

    Returns
    -------
    NodeClustering
        The cover at `alpha`. With `alphas`, `levels` lists their covers from the finest to the
        coarsest, each with its own `alpha`.

    Notes
    -----
    The fitness of a set is twice its inner weight, divided by its total strength to the power `alpha`. A
    community starts from a random node that is not covered yet. It adds the neighbor that raises the fitness
    most, expels members while that raises the fitness, and repeats [1]_.

    A starting node that is expelled and joins no other community gets a second attempt, in which it must
    stay and keep a neighbor. So every node is covered. If that attempt finds an earlier community again,
    only the new form is kept. Once such expulsions have wasted several passes over the graph, as they can
    around hubs, every starting node must stay from its first attempt.

    A community of s nodes and volume v takes O(v log v + s √n) time at most. Above an `alpha` of 1, each
    leaf of a hub can get a large community of its own; a cover that would not fit in memory is refused.

    References
    ----------
    .. [1] Lancichinetti, Fortunato and Kertész (2009). Detecting the overlapping and hierarchical community
       structure in complex networks. New Journal of Physics 11(3), 033015. doi:10.1088/1367-2630/11/3/033015

    Examples
    --------
    >>> import networkx as nx
    >>> found = lfm(nx.ring_of_cliques(4, 6), alphas=[0.1, 1], seed=0)
    >>> [(level.alpha, level.n_communities) for level in found.levels]
    [(1.0, 4), (0.1, 1)]
    """
    csr, loops, _ = scale_weights(graph)
    order = np.arange(graph.n_nodes, dtype=np.uint32)
    shuffle(order, seed)
    resolutions = sorted({alpha, *(alphas or ())}, reverse=True)
    with Workers(threads) as workers:
        grown = workers.map(
            lambda each, _: natural_cover(csr, loops, each, order)[0], resolutions, "Growing communities"
        )
    covers = {each: sort_members(groups) for each, groups in zip(resolutions, grown, strict=True)}
    found = NodeClustering.from_groups(graph, covers[alpha])
    if alphas is not None:
        found.details["levels"] = levels = []
        for each in sorted(set(alphas), reverse=True):
            level = NodeClustering.from_groups(graph, covers[each], alpha=each)
            level.method_name, level.overlap = "lfm", True
            level.method_parameters = {"alpha": each, "weight": weight, "seed": seed}
            levels.append(level)
    return found
