"""Seed set expansion by Whang, Gleich and Dhillon: filter, seed, expand and propagate."""

import math
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from annotated_types import Ge, Gt, Le
from pydantic import AllowInfNan

from coterie.algorithms.local.cores import Cores, cores_of
from coterie.algorithms.local.seeds import seed_positions
from coterie.core.arrays import Floats, Ids, Offsets
from coterie.core.clustering import NodeClustering
from coterie.core.csr import Csr
from coterie.core.errors import counted
from coterie.core.graph import Graph
from coterie.core.groups import Groups
from coterie.core.parameters import Fraction, Threads
from coterie.core.progress import Progress
from coterie.core.registry import algorithm
from coterie.core.workers import Workers, require_memory
from coterie.kernels.push import PushPageRank
from coterie.kernels.sets import novel
from coterie.kernels.sweep import first_least, ranked, sweep

_MULTIPLIERS = (
    2,
    3,
    4,
    5,
    10,
    15,
    *(step * 10**power for power in range(1, 7) for step in (2, 3, 4, 5, 10, 15)),
)
_NODES_A_HUB_IN_A_BATCH = 2000
_LARGEST_BATCH = 64
_SIZE_PENALTY = 0.05


class _Cut(NamedTuple):
    conductance: float
    members: Ids


class _Expansion(NamedTuple):
    graph: Graph
    cores: Cores
    from_neighborhood: bool
    by_degree: bool
    by_normalized_cut: bool
    n_runs: int
    alpha: float
    largest_volume: float

    def around(self, seed: int) -> _Cut:
        """Return the set of least conductance that holds the seed, with its whiskers."""
        cores = self.cores
        in_core = cores.is_core[seed]
        csr, volumes = (
            (cores.csr, cores.core_volumes) if in_core else (self.graph.csr.unweighted(), cores.volumes)
        )
        alone = np.array([seed], np.uint32)
        sources = np.append(alone, _row(csr, seed)) if self.from_neighborhood else alone
        source_degrees = _degrees(csr, sources)
        largest_degree = int(source_degrees.max())
        walk, best = PushPageRank(csr, sources, self.alpha), _Cut(math.inf, alone)
        total_volume, least_cost = volumes[cores.component[seed]], math.inf
        for multiplier in _MULTIPLIERS[: self.n_runs if largest_degree else 0]:
            volume = min(multiplier * sources.size + largest_degree, self.largest_volume)
            nodes, ranks, degrees = walk.refine(1 / max(10 * volume, 100))
            others = nodes != seed
            order = np.append(
                alone, ranked(nodes[others], (ranks / degrees if self.by_degree else ranks)[others])
            )
            conductances = sweep(csr, order, total_volume)
            costs = conductances
            if self.by_normalized_cut:
                costs = _normalized_cuts(
                    conductances, _degrees(csr, order), total_volume, source_degrees.sum()
                )
            last = first_least(costs)
            if costs[last] < least_cost:
                best, least_cost = _Cut(conductances[last], order[: last + 1]), costs[last]
            if volume == self.largest_volume:
                break
        hanging = cores.whiskers.members[cores.whiskers.entries_of(best.members)] if in_core else alone[:0]
        return _Cut(best.conductance, np.sort(np.append(best.members, hanging)))


@algorithm(kind="overlapping")
def overlapping_seed_set_expansion(
    graph: Graph,
    seeds: list[Any] | None = None,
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
        Undirected graph. Self-loops and repeats of an edge play no part.
    seeds
        Node labels, each of which gets a community. By default hubs that lie apart are taken, by
        falling degree, until every node has been in a community.
    ninf
        Restart the walk from a seed's whole neighborhood. Hubs taken by default always do.
    expansion
        Rank nodes by PageRank over degree ("ppr"), or by PageRank itself ("vppr").
    stopping
        How to choose among the sets: "cond" takes the least conductance, and is the default for given
        seeds. "ncut", the default for hubs, takes the least normalized cut with a slight preference for
        small sets, as the least conductance around a hub is often that of half the graph or more.
    nworkers
        Another name for `threads`.
    nruns
        How many ever finer tolerances to try; more lets communities grow larger.
    alpha
        The probability that the walk goes on.
    maxexpand
        The largest volume to aim for; by default the number of edges. It bounds the work.
    delta
        A community is dropped if it meets one of lower conductance, and at most this share of the
        smaller of the two lies outside the other.

    Returns
    -------
    NodeClustering
        The communities that are left; `notes` counts the seeds whose own was dropped.

    Notes
    -----
    Walks run on the core of a component, its largest piece without bridges, and what hangs off a
    bridge then joins the communities at its other end [1]_. A given seed outside the core is expanded
    in the whole component.

    Finding the cores takes O(n + m) time once for a `Graph`. After that a seed takes
    O(volume / (1 - alpha)) time for the largest volume aimed for, whatever the size of the graph.

    References
    ----------
    .. [1] Whang, Gleich and Dhillon (2013). doi:10.1145/2505515.2505535

    Examples
    --------
    >>> import networkx as nx
    >>> overlapping_seed_set_expansion(nx.ring_of_cliques(3, 4), seeds=[6]).communities
    [[4, 5, 6, 7]]
    """
    given = None if seeds is None else seed_positions(graph, seeds).tolist()
    largest_volume = min(maxexpand or math.inf, graph.csr.neighbors.size / 2)
    cores, stopping = cores_of(graph), stopping or ("ncut" if given is None else "cond")
    rule = _Expansion(
        graph,
        cores,
        ninf or given is None,
        expansion == "ppr",
        stopping == "ncut",
        nruns,
        alpha,
        largest_volume,
    )
    total = graph.n_nodes if given is None else len(given)
    with Workers(threads or nworkers) as workers, Progress("Expanding seeds", total) as progress:
        if given is None:
            cuts = _cover_from_hubs(rule, workers, progress)
        else:
            cuts = workers.map(lambda seed, _: rule.around(seed), given, progress)
    cuts.sort(key=lambda cut: cut.conductance)
    members = np.concatenate([np.empty(0, np.uint32), *(cut.members for cut in cuts)])
    groups = Groups.from_sizes([cut.members.size for cut in cuts], members)
    # Numbered among themselves, so that comparing them costs nothing of the size of the graph.
    kept = novel(Groups.of(groups.starts, np.unique(members, return_inverse=True)[1]), 1 - delta)
    found = NodeClustering.from_groups(graph, groups.take(kept))
    found.method_parameters |= {
        "stopping": stopping,
        "maxexpand": None if maxexpand == math.inf else maxexpand,
    }
    if given is not None and not kept.all():
        dropped = counted(int((~kept).sum()), "seed")
        found.notes.append(f"The communities of {dropped} nearly repeat others and were dropped; see delta.")
    return found


def _normalized_cuts(conductances: Floats, degrees: Offsets, total: float, source_volume: float) -> Floats:
    """Weigh each prefix's cut against chance, and against its size: a union of communities is cut no
    better than each of them. A prefix far beyond both the sources and half of all is ruled out."""
    volumes = np.cumsum(degrees, dtype=np.float64)
    shares = volumes / total
    cuts = conductances / np.where(shares < 1, np.maximum(shares, 1 - shares), 0.5)
    return np.where(volumes <= max(total / 2, 2 * source_volume), cuts * volumes**_SIZE_PENALTY, np.inf)


def _degrees(csr: Csr, nodes: Ids) -> Offsets:
    return csr.indptr[nodes + 1] - csr.indptr[nodes]


def _row(csr: Csr, node: int) -> Ids:
    return csr.neighbors[csr.indptr[node] : csr.indptr[node + 1]]


def _cover_from_hubs(rule: _Expansion, workers: Workers, progress: Progress) -> list[_Cut]:
    """Expand uncovered core nodes by falling degree, in batches of hubs that are not adjacent."""
    csr, n_nodes = rule.cores.csr, rule.graph.n_nodes
    hubs = np.argsort(-csr.degrees(), kind="stable")
    waiting = hubs[rule.cores.is_core[hubs]].tolist()[::-1]
    batch_size = min(n_nodes // _NODES_A_HUB_IN_A_BATCH + 1, _LARGEST_BATCH)
    covered, n_held = np.zeros(n_nodes, np.bool_), 0
    cuts: list[_Cut] = []
    while waiting:
        batch: list[int] = []
        put_off: list[int] = []
        adjacent: set[int] = set()
        while waiting and len(batch) < batch_size and len(put_off) < batch_size:
            if covered[hub := waiting.pop()]:
                continue
            if hub in adjacent:
                put_off.append(hub)
            else:
                batch.append(hub)
                adjacent.update(_row(csr, hub).tolist())
        waiting += put_off[::-1]
        for cut in workers.map(lambda seed, _: rule.around(seed), batch):
            progress.advance(int(np.count_nonzero(~covered[cut.members])))
            covered[cut.members] = True
            cuts.append(cut)
            n_held += cut.members.size
        require_memory(48 * n_held, "A cover that overlaps this much", "lower nruns, or give seeds.")
    return cuts
