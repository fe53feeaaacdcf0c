"""Names under which CDlib offers a method that coterie has, with the parameters of those names."""

import inspect
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge

from coterie.algorithms.complexes.graph_entropy import lower_entropy
from coterie.algorithms.edges.hierarchical_link_community import (
    find_link_communities,
    hierarchical_link_community,
)
from coterie.algorithms.ego.egonet_splitter import egonet_splitter
from coterie.algorithms.expansion.clauset import grow_sharply
from coterie.algorithms.expansion.diffusions import Continuation, Tolerance, l1_ppr
from coterie.algorithms.expansion.queries import MaxCommunitySize, MinCommunitySize, one_community
from coterie.algorithms.expansion.seed_nodes import seed_positions
from coterie.algorithms.flow.infomap import search_with_flags
from coterie.algorithms.modularity.bipartite import bipartite_leiden
from coterie.core.arrays import frozen
from coterie.graphs.graph import Graph, Weight
from coterie.registry.inputs import SIDE
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Count, Fraction, Resolution, Seed, Threads
from coterie.registry.roles import Iterations, SeedNode, SeedNodes
from coterie.results.bipartite import BiNodeClustering
from coterie.results.clustering import NodeClustering
from coterie.results.edge import EdgeClustering

hierarchical_link_community_w = hierarchical_link_community  # That method uses weights by itself.
splitter = egonet_splitter


@algorithm(kind="edge", isolated="uncovered", cost="O(Σ degree²)")
def hierarchical_link_community_full(
    graph: Graph,
    weight: Weight = "weight",
    simthr: Fraction | None = None,
    hcmethod: Literal["single"] = "single",
    min_edges: Annotated[float, Ge(0)] | None = None,
    verbose: Literal[False] = False,
) -> EdgeClustering:
    """Run `hierarchical_link_community` with a least similarity and a least size.

    Parameters
    ----------
    simthr
        Edges that are less similar than this are never joined.
    hcmethod
        The linkage. The method is defined by single linkage, so any other is refused.
    min_edges
        Communities with fewer edges are dropped.
    verbose
        CDlib's switch for writing its steps to files, which coterie does not do.

    Returns
    -------
    EdgeClustering
        `quality` is the partition density of the cut before any community is dropped, and `threshold` is the
        lowest similarity that was joined.

    Notes
    -----
    The time and memory are those of `hierarchical_link_community` [1]_: O(Σ k²) for degrees k, and O(m).

    References
    ----------
    .. [1] Ahn, Bagrow and Lehmann (2010). Link communities reveal multiscale complexity in networks.
       Nature 466, 761. doi:10.1038/nature09182

    Examples
    --------
    >>> triangle_with_tail = [(0, 1), (1, 2), (0, 2), (2, 3)]
    >>> hierarchical_link_community_full(triangle_with_tail, min_edges=2).communities
    [[(0, 1), (0, 2), (1, 2)]]
    """
    return find_link_communities(graph, simthr or 0.0, min_edges or 0.0)


@algorithm(takes="sides", cost="O(m)")
def bi_louvain(
    graph: Graph,
    resolution: Resolution = 1.0,
    *,
    weight: Weight = "weight",
    n_iterations: Iterations = 2,
    seed: Seed = None,
    threads: Threads = None,
) -> BiNodeClustering:
    """Run `bipartite_leiden`, under CDlib's name for a search for Barber's modularity.

    Returns
    -------
    BiNodeClustering
        The result of `bipartite_leiden`; `quality` is Barber's modularity [1]_ at this resolution.

    Notes
    -----
    The search is Leiden's and not Louvain's, and takes O(m) time per level.

    References
    ----------
    .. [1] Barber (2007). Modularity and community detection in bipartite networks. Physical Review E 76,
       066102. doi:10.1103/PhysRevE.76.066102

    Examples
    --------
    >>> bi_louvain([("ann", "tea"), ("bob", "tea"), ("eve", "jam")], seed=0).left_communities
    [['ann', 'bob'], ['eve']]
    """
    return inspect.unwrap(bipartite_leiden)(
        graph, resolution=resolution, n_iterations=n_iterations, seed=seed, threads=threads
    )


@algorithm(takes="sides", cost="O(m)")
def infomap_bipartite(
    graph: Graph,
    flags: str = "",
    *,
    weight: Weight = "weight",
    two_level: bool = False,
    n_trials: Count = 1,
    seed: Seed = None,
    threads: Threads = None,
) -> BiNodeClustering:
    """Run `infomap` with a code that names only the nodes of the left side.

    The walk passes through the right side, whose nodes join modules but need no codewords.

    Parameters
    ----------
    flags, two_level, n_trials
        As in `infomap`.

    Returns
    -------
    BiNodeClustering
        The top modules, with the `codelength` in bits per visit to the left side, and `levels`.

    Notes
    -----
    This is how the Infomap program treats a graph with two sides [1]_. It takes O(m) time per level.

    References
    ----------
    .. [1] Kheirkhahzadeh, Lancichinetti and Rosvall (2016). Efficient community detection of network flows
       for varying Markov times and bipartite networks. Physical Review E 93, 032309.

    Examples
    --------
    >>> infomap_bipartite([("ann", "tea"), ("bob", "tea"), ("eve", "jam")], seed=0).left_communities
    [['ann', 'bob'], ['eve']]
    """
    sides, options = graph.node_attributes[SIDE], {"two_level": two_level, "n_trials": n_trials, "seed": seed}
    modules = search_with_flags(graph, flags, options, 2, threads, sides == 0)
    found = BiNodeClustering.from_labels(graph, modules.labels, **modules.details)
    found.sides, found.method_parameters = frozen(sides), modules.method_parameters
    return found


@algorithm(kind="local", isolated="uncovered", cost="local")
def ppr_sweep(
    graph: Graph,
    seeds: SeedNodes,
    min_comm_size: MinCommunitySize = 3,
    max_comm_size: MaxCommunitySize = 50,
    alpha: Continuation = 0.85,
    tol: Tolerance = 1e-6,
    *,
    weight: Weight = "weight",
) -> NodeClustering:
    """Run `l1_ppr` with a tighter tolerance.

    Parameters
    ----------
    alpha
        The probability that the walk goes on, and does not return to the seeds.
    tol
        The `epsilon` of `l1_ppr`: the mass per neighbor that may be left unspread at a node.

    Returns
    -------
    NodeClustering
        One community, which holds the seeds, and its `conductance`.

    Notes
    -----
    The push method [1]_ takes O(1 / (`tol` (1 - `alpha`))) time, whatever the size of the graph.

    References
    ----------
    .. [1] Andersen, Chung and Lang (2006). Local graph partitioning using PageRank vectors. 47th Annual IEEE
       Symposium on Foundations of Computer Science (FOCS), 475-486. doi:10.1109/FOCS.2006.44

    Examples
    --------
    >>> import networkx as nx
    >>> ppr_sweep(nx.ring_of_cliques(9, 8), [10], max_comm_size=12).communities
    [[8, 9, 10, 11, 12, 13, 14, 15]]
    """
    return inspect.unwrap(l1_ppr)(graph, seeds, min_comm_size, max_comm_size, alpha, tol)


@algorithm(kind="local", isolated="uncovered", cost="local")
def mod_r(graph: Graph, query_node: SeedNode, *, weight: Weight = "weight") -> NodeClustering:
    """Run `clauset` from one node, up to the first step that does not raise the local modularity R.

    Returns
    -------
    NodeClustering
        One community, which holds the node, and its `local_modularity`.

    Notes
    -----
    R is the share of the edges of the community's boundary that stay inside [1]_. A community of s nodes with
    degrees of about d takes O(s² d) time.

    References
    ----------
    .. [1] Clauset (2005). Finding local community structure in networks. Physical Review E 72, 026132.
       doi:10.1103/PhysRevE.72.026132

    Examples
    --------
    >>> import networkx as nx
    >>> mod_r(nx.barbell_graph(6, 0), 0).communities
    [[0, 1, 2, 3, 4, 5]]
    """
    order, sharpness, _ = grow_sharply(
        graph, seed_positions(graph, [query_node]), graph.n_nodes, to_peak=True
    )
    return one_community(graph, order, local_modularity=float(sharpness[-1]))


@algorithm(kind="partial", isolated="uncovered", job="dense", cost="O(Σ degree²)")
def ebgc(graph: Graph, *, weight: Weight = "weight") -> NodeClustering:
    """Run `graph_entropy` without overlaps, and with the seeds in the order of falling degree.

    Returns
    -------
    NodeClustering
        Disjoint communities of two or more nodes. A node may be in none.

    Notes
    -----
    The entropy is that of [1]_. Nothing is random, and the time is about O(Σ degree²).

    References
    ----------
    .. [1] Kenley and Cho (2011). Entropy-based graph clustering: application to biological and social
       networks. IEEE International Conference on Data Mining, 1116-1121. doi:10.1109/ICDM.2011.64

    Examples
    --------
    >>> import networkx as nx
    >>> sorted(ebgc(nx.barbell_graph(4, 0)).communities)
    [[0, 1, 2, 3], [4, 5, 6, 7]]
    """
    order = np.argsort(-graph.csr.degrees(), kind="stable").astype(np.uint32)
    return NodeClustering.from_groups(graph, lower_entropy(graph, order, overlap=False))
