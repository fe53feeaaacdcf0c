"""Seed set expansion by Whang, Gleich and Dhillon: filter, seed, expand and propagate."""

import math
from typing import Annotated, Literal, TypeAlias

import numpy as np
from annotated_types import Ge, Gt, Le
from pydantic import AllowInfNan

from coterie.algorithms.expansion.cores import Cores, find_cores
from coterie.algorithms.expansion.pagerank_growth import Expander, GrowthOptions
from coterie.algorithms.expansion.seed_nodes import seed_positions
from coterie.core.arrays import Flags, Floats, Ids, frozen
from coterie.core.errors import counted
from coterie.graphs.csr import Csr
from coterie.graphs.graph import Graph
from coterie.graphs.groups import Groups
from coterie.kernels.sets.operations import flag_dissimilar
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Fraction, Threads
from coterie.registry.roles import SeedNodes
from coterie.results.clustering import NodeClustering
from coterie.runtime.machine import require_memory
from coterie.runtime.progress import Progress
from coterie.runtime.work import split, threshold
from coterie.runtime.workers import Workers

_MULTIPLIERS = frozen(np.outer(10.0 ** np.arange(7), (2, 3, 4, 5, 10, 15)).ravel())
_NODES_PER_HUB_IN_BATCH = 2000
_LARGEST_BATCH = 64

_Cuts: TypeAlias = list[tuple[Groups, Floats]]


@algorithm(kind="overlapping", recovers="groups", cost="O(m) per seed at worst")
def overlapping_seed_set_expansion(
    graph: Graph,
    seeds: SeedNodes | None = None,
    ninf: bool = False,
    expansion: Literal["ppr", "vppr"] = "ppr",
    stopping: Literal["cond", "ncut"] | None = None,
    nworkers: Threads = None,
    nruns: Annotated[int, Ge(1), Le(len(_MULTIPLIERS))] = 13,
    alpha: Annotated[float, Gt(0), Le(0.9999)] = 0.99,
    maxexpand: Annotated[float, Gt(0), AllowInfNan()] | None = None,
    delta: Fraction = 0.2,
    *,
    threads: Threads = None,
) -> NodeClustering:
    """Grow a community of low conductance around each of some seeds, by personalized PageRank.

    Choose it for the communities of given nodes, or without seeds for large, well separated
    communities that overlap.

    Parameters
    ----------
    graph
        An undirected graph. Self-loops and repeated edges are ignored.
    seeds
        The labels of the nodes that each get a community. By default, the seeds are uncovered nodes in the
        order of falling degree, until every node has been in a community.
    ninf
        Whether the walk restarts from a seed's whole neighborhood. For the default seeds it always does.
    expansion
        Rank nodes by PageRank over degree ("ppr"), or by PageRank itself ("vppr").
    stopping
        How to choose among the sets: "cond" takes the least conductance, and is the default for given
        seeds. "ncut" takes the least normalized cut that beats chance, with a slight preference for small
        sets. It is the default otherwise, as the least conductance around a hub is often that of half the
        graph.
    nworkers
        Another name for `threads`.
    nruns
        How many tolerances to try, each finer than the last. More let the communities grow larger.
    alpha
        The probability that the walk continues at each step, rather than restarting.
    maxexpand
        The largest volume to aim for, which bounds the work. By default, it is the number of edges.
    delta
        A community is dropped if it meets one of lower conductance, and at most this share of the
        smaller of the two lies outside the other.

    Returns
    -------
    NodeClustering
        The communities that are left. `notes` counts the given seeds whose community was dropped.

    Notes
    -----
    Walks run on the core of a component, which is its largest piece without bridges. A whisker, which is
    attached to the core by a bridge, then joins the communities at that bridge [1]_. A given seed outside
    the core is expanded in the whole component.

    Finding the cores takes O(n + m) time once for a `Graph`. After that a seed takes
    O(volume / (1 - alpha)) time for the largest volume aimed for, whatever the size of the graph.

    References
    ----------
    .. [1] Whang, Gleich and Dhillon (2013). Overlapping community detection using seed set expansion.
       Proceedings of the 22nd ACM International Conference on Information and Knowledge Management
       (CIKM), 2099-2108. doi:10.1145/2505515.2505535

    Examples
    --------
    >>> import networkx as nx
    >>> overlapping_seed_set_expansion(nx.ring_of_cliques(3, 4), seeds=[6]).communities
    [[4, 5, 6, 7]]
    """
    given = None if seeds is None else seed_positions(graph, seeds)
    largest_volume = min(maxexpand or math.inf, graph.csr.neighbors.size / 2)
    cores, stopping = find_cores(graph), stopping or ("ncut" if given is None else "cond")
    options = GrowthOptions(
        from_neighborhood=ninf or given is None,
        by_degree=expansion == "ppr",
        by_normalized_cut=stopping == "ncut",
        multipliers=_MULTIPLIERS[:nruns],
        alpha=float(alpha),
        largest_volume=float(largest_volume),
    )
    with Workers(threads or nworkers) as workers:
        cuts = (
            _cover_from_hubs(cores, options, workers)
            if given is None
            else _expand_given(given, graph, cores, options, workers)
        )
    conductances = np.concatenate([np.empty(0), *(each for _, each in cuts)])
    groups = Groups.joined([sets for sets, _ in cuts]).take(np.argsort(conductances, kind="stable"))
    # The members are renumbered, so that comparing the groups needs no array of the size of the graph.
    kept = flag_dissimilar(
        Groups.of(groups.starts, np.unique(groups.members, return_inverse=True)[1]), 1 - delta
    )
    found = NodeClustering.from_groups(graph, groups.take(kept))
    found.method_parameters |= {
        "stopping": stopping,
        "maxexpand": None if maxexpand == math.inf else maxexpand,
    }
    if given is not None and not kept.all():
        dropped = counted(int((~kept).sum()), "seed")
        found.notes.append(f"The communities of {dropped} nearly repeat others and were dropped; see delta.")
    return found


def _expand_given(seeds: Ids, graph: Graph, cores: Cores, options: GrowthOptions, workers: Workers) -> _Cuts:
    """Expand each seed in its core, or if it lies outside that, in its whole component."""
    cuts, whole = [], graph.csr.unweighted()
    with Progress("Expanding seeds", seeds.size) as progress:
        for in_core, csr, volumes in (True, cores.csr, cores.core_volumes), (False, whole, cores.volumes):
            expander, own = Expander(csr, options, workers), seeds[cores.is_core[seeds] == in_core]
            for start, end in split(own.size, own.size // (_LARGEST_BATCH * workers.count)):
                sets, conductances = expander.expand(own[start:end], volumes[cores.component[own[start:end]]])
                cuts.append((_add_whiskers(sets, cores.whiskers if in_core else None), conductances))
                progress.advance(end - start)
    return cuts


def _add_whiskers(sets: Groups, whiskers: Groups | None) -> Groups:
    """Add to each set the whiskers that hang off its members, and sort it."""
    owners, members = sets.owners(), sets.members
    if whiskers is not None:
        hanging = whiskers.take(members)
        owners, members = (
            np.append(owners, np.repeat(owners, hanging.sizes())),
            np.append(members, hanging.members),
        )
    return Groups.from_pairs(owners, members)


def _cover_from_hubs(cores: Cores, options: GrowthOptions, workers: Workers) -> _Cuts:
    """Expand uncovered core nodes by falling degree, in batches of hubs that are not adjacent."""
    csr, expander = cores.csr, Expander(cores.csr, options, workers)
    hubs = np.argsort(-csr.degrees(), kind="stable")
    waiting = hubs[cores.is_core[hubs]].tolist()[::-1]
    batch_size = min(csr.n_nodes // threshold(_NODES_PER_HUB_IN_BATCH) + 1, _LARGEST_BATCH)
    covered, n_held, cuts = np.zeros(csr.n_nodes, np.bool_), 0, []
    with Progress("Expanding seeds", csr.n_nodes) as progress:
        while (batch := _take_hubs(csr, waiting, covered, batch_size)).size:
            sets, conductances = expander.expand(batch, cores.core_volumes[cores.component[batch]])
            sets = _add_whiskers(sets, cores.whiskers)
            progress.advance(np.unique(sets.members[~covered[sets.members]]).size)
            covered[sets.members] = True
            cuts.append((sets, conductances))
            n_held += sets.members.size
            require_memory(48 * n_held, "A cover that overlaps this much", "lower nruns, or give seeds.")
    return cuts


def _take_hubs(csr: Csr, waiting: list[int], covered: Flags, count: int) -> Ids:
    """Take uncovered nodes from the end of `waiting`. A neighbor of a taken node stays on the list."""
    batch: list[int] = []
    postponed: list[int] = []
    adjacent: set[int] = set()
    while waiting and len(batch) < count and len(postponed) < count:
        if covered[hub := waiting.pop()]:
            continue
        if hub in adjacent:
            postponed.append(hub)
        else:
            batch.append(hub)
            adjacent.update(csr.neighbors[csr.indptr[hub] : csr.indptr[hub + 1]].tolist())
    waiting += postponed[::-1]
    return np.array(batch, np.uint32)
