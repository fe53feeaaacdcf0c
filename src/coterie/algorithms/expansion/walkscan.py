"""WalkSCAN: several communities around some nodes, from the first steps of a random walk."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Gt, Le

from coterie.algorithms.expansion.dbscan import dbscan
from coterie.algorithms.expansion.scratch import borrow, make_tally
from coterie.core.arrays import Floats, Ids
from coterie.core.errors import InputError
from coterie.graphs.graph import Graph, Weight
from coterie.graphs.groups import Groups
from coterie.kernels.walks.steps import step_walk
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Count, Seed
from coterie.registry.roles import Role
from coterie.results.clustering import NodeClustering
from coterie.results.memberships import order_by_size
from coterie.runtime.machine import require_memory

Mass = Annotated[float, Gt(0), Le(1e30)]


@algorithm(kind="local", isolated="uncovered", cost="local")
def walkscan(
    graph: Graph,
    weight: Weight = "weight",
    nb_steps: Annotated[int, Ge(1), Le(100)] = 2,
    eps: Mass = 0.1,
    min_samples: Count = 3,
    init_vector: Annotated[dict[Any, Mass] | list[Any] | None, Role.SEED_NODES] = None,
    *,
    seed: Seed = None,
) -> NodeClustering:
    """Group the nodes around some seeds by how likely a short walk is to be there at each step.

    Choose it if the seeds may lie in several communities. The result depends strongly on `eps`.

    Parameters
    ----------
    graph
        An undirected graph. Self-loops are ignored.
    nb_steps
        The length of the walk.
    eps
        The radius of DBSCAN. It must be below the typical probability of a member, which is about 1 over the
        size of the community. A larger radius puts all nodes that the walk reaches in one group.
    min_samples
        The fewest points within the radius, itself included, that make a point part of a core.
    init_vector
        Where the walk starts: a mapping from node to mass, or a list of nodes that share a mass of 1. By
        default it starts at one random node.

    Returns
    -------
    NodeClustering
        Communities that may overlap. `ranking` lists their positions from the closest to the seeds to the
        farthest, and `seeds` lists the nodes at which the walk started.

    Notes
    -----
    Each node that the walk reaches becomes a point, with its probability after each step as coordinates.
    DBSCAN clusters the points into cores, and each core takes the outliers among its neighbors. Cores are
    ranked by their mean point, first coordinate first [1]_. The time is about O(v log v) for the volume v
    that the walk reaches.

    References
    ----------
    .. [1] Hollocou, Bonald and Lelarge (2016). Improving PageRank for local community detection.
       arXiv:1610.08722.

    Examples
    --------
    >>> import networkx as nx
    >>> found = walkscan(nx.barbell_graph(6, 0), init_vector=[0], seed=0)
    >>> found.communities[found.ranking[0]]
    [0, 1, 2, 3, 4, 5, 6]
    """
    starts, mass = _starting_mass(graph, init_vector, seed)
    nodes, points = _embed(graph, starts, mass, nb_steps)
    labels = dbscan(points, eps, min_samples)
    cores = Groups.from_labels(labels, nodes.size)
    cores = cores.take(cores.sizes() > 0)
    means = np.add.reduceat(points[cores.members], cores.starts[:-1]) / cores.sizes()[:, None]
    groups = _add_outliers(graph, nodes, cores, nodes[labels < 0])
    by_size = order_by_size(groups)
    ranking = np.lexsort(-means[by_size].astype(np.float32).T[::-1]).tolist()
    return NodeClustering.from_groups(graph, groups, ranking=ranking, seeds=graph.nodes.take(starts))


def _starting_mass(
    graph: Graph, given: Mapping[Any, float] | list[Any] | None, seed: Seed
) -> tuple[Ids, Floats]:
    if given is None or not (given or graph.n_nodes):
        n_starts = min(graph.n_nodes, 1)
        starts = np.random.default_rng(seed).choice(graph.n_nodes, n_starts).astype(np.uint32)
        return starts, np.ones(n_starts)
    if not given:
        raise InputError("init_vector is empty; give at least one node of the graph to start from.")
    starts, firsts = np.unique(graph.nodes.positions(list(given)), return_index=True)
    if isinstance(given, Mapping):
        return starts, np.array(list(given.values()), np.float64)[firsts]
    return starts, np.full(starts.size, 1 / starts.size)


def _embed(graph: Graph, nodes: Ids, mass: Floats, n_steps: int) -> tuple[Ids, Floats]:
    """Return the nodes that the walk reaches, in ascending order, and their mass after each step."""
    steps = []
    with borrow(graph, make_tally) as tally:
        for _ in range(n_steps):
            nodes, mass = step_walk(graph.csr, nodes, mass, tally)
            steps.append((nodes, mass))
            require_memory(64 * n_steps * nodes.size, "Holding the steps of the walk", "lower nb_steps.")
    reached = np.unique(np.concatenate([nodes for nodes, _ in steps]))
    points = np.zeros((reached.size, n_steps))
    for column, (nodes, mass) in enumerate(steps):
        # The mass is rounded, so that the unit of the weights cannot decide a tie.
        points[np.searchsorted(reached, nodes), column] = mass.astype(np.float32)
    return reached, points


def _add_outliers(graph: Graph, nodes: Ids, cores: Groups, outliers: Ids) -> Groups:
    """Return the nodes of each core, whose members are positions in `nodes`, with the outliers next to it."""
    core_of = np.full(nodes.size, -1)
    core_of[cores.members] = cores.owners()
    rows = Groups(graph.csr.indptr.view(np.int64), graph.csr.neighbors).take(outliers)
    positions = np.searchsorted(nodes[:-1], rows.members)
    joins = (nodes[positions] == rows.members) & (core_of[positions] >= 0)
    owners = np.append(cores.owners(), core_of[positions[joins]])
    return Groups.from_pairs(owners, np.append(nodes[cores.members], outliers[rows.owners()[joins]]))
