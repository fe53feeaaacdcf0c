"""Scores of a whole cover by its communities' densities, taken without direction, weights and loops."""

import numpy as np

from coterie.core.arrays import Array, Floats, Ints, frozen
from coterie.evaluation.arithmetic import pairs, ratio
from coterie.evaluation.registry import COVERS, Terms, fitness
from coterie.evaluation.statistics import Statistics
from coterie.graphs.csr import Csr, arc_range
from coterie.graphs.groups import Groups
from coterie.kernels.containers.tally import Tally, add, take
from coterie.results.edge import EdgeClustering, pair_keys, refuse_absent_edges
from coterie.runtime.jit import tight_kernel
from coterie.runtime.progress import Progress
from coterie.runtime.work import spans_of_work


@fitness("higher", kinds=(*COVERS, "edge"), per_community=True)
def partition_density(stats: Statistics) -> Terms:
    """How far communities are from trees (0) towards cliques (1), as a mean over the edges.

    Ahn, Bagrow and Lehmann (2010). A community of nodes is taken with all edges between them, so
    a disconnected one can be negative, and heavy overlap can take the score past 1.
    """
    if isinstance(stats.clustering, EdgeClustering):
        n_edges, n_nodes = _edges_and_ends(stats, stats.clustering)
    else:
        n_edges, n_nodes = stats.sums(stats.induced.degrees()) / 2, stats.sizes
    densities = ratio(n_edges - n_nodes + 1, np.where(n_edges > 0, pairs(n_nodes - 1), 0))
    return Terms(densities, float(ratio(n_edges @ densities, stats.simple.neighbors.size / 2)))


def _edges_and_ends(stats: Statistics, found: EdgeClustering) -> tuple[Array, Array]:
    """Count each community's distinct pairs of nodes, and the nodes that these touch."""
    edges, owners = found.edge_groups.members, found.edge_groups.owners()
    sources, targets = stats.located(found.sources[edges]), stats.located(found.targets[edges])
    if found.snapshot is not stats.graph:
        refuse_absent_edges(stats.graph, sources, targets)
    proper = sources != targets
    owners, sources, targets = owners[proper], sources[proper], targets[proper]

    def count_distinct(communities: Ints, keys: Array) -> Ints:
        order = np.lexsort((keys, communities))
        new = (np.diff(communities[order], prepend=-1) != 0) | (np.diff(keys[order], prepend=-1) != 0)
        return np.bincount(communities[order][new], minlength=found.n_communities)

    return (
        count_distinct(owners, pair_keys(sources, targets, stats.graph.n_nodes)),
        count_distinct(np.tile(owners, 2), np.concatenate((sources, targets))),
    )


def _steps_between_communities(stats: Statistics) -> Ints:
    """Count, for each community, the memberships of its members' neighbors."""
    groups, simple = stats.allocation[0], stats.simple
    around = simple.degrees()
    if groups.members.size > stats.graph.n_nodes:
        memberships = np.bincount(groups.members, minlength=stats.graph.n_nodes)
        around = np.diff(np.concatenate(([0], np.cumsum(memberships[simple.neighbors])))[simple.indptr])
    return np.bincount(groups.owners(), around[groups.members], groups.n_groups).astype(np.int64)


@fitness(
    "higher",
    per_community=True,
    steps=lambda stats: _steps_between_communities(stats).sum() if stats.kind != "partition" else 0,
)
def overlapping_modularity_density(stats: Statistics) -> Terms:
    """Modularity weighted by density, less a penalty for edges between communities.

    Chen, Nguyen and Szymanski (2013), and for overlapping and fuzzy communities Chen and Szymanski
    (2015). An edge costs the product of its ends' numbers of memberships.
    """
    (groups, shares), simple = stats.allocation, stats.simple
    owners, n_groups, n_arcs = groups.owners(), groups.n_groups, simple.neighbors.size
    starts, entries = Groups.from_labels(groups.members, stats.graph.n_nodes)
    by_node = Groups.of(starts, owners[entries]), frozen(shares[entries])
    sizes = np.bincount(owners, shares, n_groups)
    tally, inside, split = Tally.empty(n_groups), np.zeros(n_groups), np.zeros(n_groups)
    with Progress("Weighing edges between communities", n_groups) as progress:
        for first, last in spans_of_work(_steps_between_communities(stats)):
            _weigh_links(simple, groups, shares, *by_node, sizes, first, last, tally, inside, split)
            progress.advance(last - first)
    densities = ratio(inside, sizes**2 - np.bincount(owners, shares**2, n_groups))
    volumes = np.bincount(owners, shares * simple.degrees()[groups.members], n_groups)
    terms = ratio(densities * inside - split, n_arcs) - ratio(densities * volumes, n_arcs) ** 2
    return Terms(terms[: stats.sizes.size], float(terms.sum()))


@tight_kernel
def _weigh_links(
    csr: Csr,
    groups: Groups,
    shares: Floats,
    by_node: Groups,
    shares_by_node: Floats,
    sizes: Floats,
    first: int,
    last: int,
    tally: Tally,
    inside: Floats,
    split: Floats,
) -> None:
    for community in range(first, last):
        n_keys = np.uint64(0)
        for entry in range(groups.starts[community], groups.starts[community + 1]):
            share = shares[entry]
            for arc in range(*arc_range(csr, groups.members[entry])):
                neighbor = np.uint64(csr.neighbors[arc])
                start, end = by_node.starts[neighbor], by_node.starts[neighbor + np.uint64(1)]
                for other in range(np.uint64(start), np.uint64(end)):
                    n_keys = add(tally, n_keys, by_node.members[other], share * shares_by_node[other])
        for key in tally.keys[:n_keys]:
            links = take(tally, key)
            if key == community:
                inside[community] = links
            else:
                split[community] += (links / sizes[community]) * (links / sizes[key])
