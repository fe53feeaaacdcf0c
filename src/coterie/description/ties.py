"""The weight between nodes and communities, from which roles, links and pictures are derived."""

from functools import cached_property

import numpy as np
from scipy.sparse import csc_array, csr_array

from coterie.core.arrays import Array, Floats, Ints
from coterie.core.errors import InputError
from coterie.description.reach import BYTES_PER_ENTRY, as_rows, links_between, weights_to_communities
from coterie.evaluation.arithmetic import ratio
from coterie.evaluation.registry import find_measure
from coterie.evaluation.statistics import Statistics
from coterie.graphs.convert import GraphLike
from coterie.graphs.csr import Csr
from coterie.graphs.graph import OWN_WEIGHTS
from coterie.graphs.groups import Groups
from coterie.graphs.names import shown_names
from coterie.results.clustering import Clustering
from coterie.results.leaders import Ranking, rank_members
from coterie.runtime.machine import require_memory
from coterie.runtime.progress import checkpoint

# The most pairs of a node's own community and a neighbor's that are added up; it takes some seconds.
MOST_LINK_STEPS = 1_000_000_000


class Ties:
    """A clustering on its graph. Only positive weights count, and loops do not.

    Attributes
    ----------
    stats
        The same pair as the fitness scores see it.
    """

    def __init__(self, graph: GraphLike, found: Clustering) -> None:
        is_own = graph is None or graph is found.graph
        self.stats = Statistics(graph, found, found.origin.weight_used if is_own else OWN_WEIGHTS)
        self.graph, self.found, self.groups = self.stats.graph, found, self.stats.groups

    def names(self, nodes: Array) -> list[str]:
        """Return the shown names of the nodes at these positions."""
        return shown_names(self.graph.nodes, self.graph, nodes)

    @cached_property
    def ranking(self) -> Ranking:
        return rank_members(self.graph, self.groups)

    @cached_property
    def densities(self) -> Floats:
        """The share of each community's pairs that are connected, whatever their weights."""
        return ratio(self.stats.inner_edge_counts, self.stats.possible_edges(self.stats.sizes))

    @cached_property
    def conductances(self) -> Floats:
        """Each community's conductance, or NaN if there are negative weights."""
        if self.graph.negative_edge:
            return np.full(self.groups.n_groups, np.nan)
        return find_measure("conductance").function(self.stats)

    @cached_property
    def outgoing(self) -> Csr:
        """The arcs that leave each node."""
        rows = self.graph.csr
        return as_rows(rows.to_scipy().maximum(0)) if self.graph.negative_edge else rows

    @cached_property
    def adjacency(self) -> Csr:
        """The arcs without direction, so that each counts for both its ends."""
        if not self.graph.directed:
            return self.outgoing
        matrix = self.outgoing.to_scipy()
        checkpoint()
        incoming = matrix.T if self.graph.negative_edge else self.graph.in_csr.to_scipy()
        checkpoint()
        return as_rows(matrix + incoming)

    @cached_property
    def degrees(self) -> Ints:
        """The number of each node's neighbors."""
        return self.adjacency.degrees()

    @cached_property
    def strengths(self) -> Floats:
        return self.adjacency.strengths()

    def by_community(self, groups: Groups, values: Floats) -> csc_array:
        """Arrange a value per entry of `groups` with one row per node and one column per community."""
        index = np.int32 if groups.members.size < 2**31 else np.int64  # Wider ones would widen a product's.
        parts = values, groups.members.astype(index), groups.starts.astype(index)
        return csc_array(parts, (self.graph.n_nodes, groups.n_groups))

    @cached_property
    def shares(self) -> csr_array:
        """Each node's share in each community. A node in several is split among them."""
        return self.by_community(*self.stats.allocation).tocsr()

    @cached_property
    def to_communities(self) -> Csr:
        """Each node's weight to each community, in both directions."""
        return self._weights_along(self.adjacency)

    @cached_property
    def between(self) -> csr_array:
        """The weight from each community to each. Without direction, the matrix is symmetric."""
        reach, n_communities = self.to_communities, self.groups.n_groups
        n_steps = float((np.diff(self.shares.indptr) * reach.degrees()).sum())
        if n_steps > MOST_LINK_STEPS:
            raise InputError(
                f"These communities overlap so much that the links between them would take {n_steps:.1g} "
                f"steps to add up, and the limit is {MOST_LINK_STEPS:.0g}; keep only the larger communities."
            )
        n_bytes = BYTES_PER_ENTRY * min(int(n_steps), n_communities**2)
        require_memory(n_bytes, "The links between communities", "use communities that overlap less.")
        return links_between(
            self.shares, self._weights_along(self.outgoing) if self.graph.directed else reach
        )

    def _weights_along(self, rows: Csr) -> Csr:
        return weights_to_communities(rows, as_rows(self.shares), self.groups.n_groups)
