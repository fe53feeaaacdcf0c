"""What the fitness scores need to know of a clustering on a graph, each part computed once."""

from functools import cached_property

import numpy as np

from coterie.core.arrays import Array, Floats, Ids, Ints, frozen
from coterie.core.errors import InputError
from coterie.evaluation.arithmetic import pairs
from coterie.graphs.convert import GraphLike, convert
from coterie.graphs.csr import Csr
from coterie.graphs.graph import OWN_WEIGHTS, Weight
from coterie.graphs.groups import Groups
from coterie.kernels.structure.member_weights import split_weights
from coterie.kernels.structure.subgraphs import induce_subgraphs
from coterie.results.bipartite import graph_for
from coterie.results.clustering import Clustering
from coterie.results.coerce import ClusteringLike, as_clustering
from coterie.results.hierarchy import Hierarchy


def refuse_empty(clustering: Clustering) -> None:
    """Refuse what no measure is defined on."""
    if not clustering.n_communities:
        raise InputError("This clustering has no communities, so there is nothing to score.")
    if not clustering.sizes.all():
        raise InputError("This clustering has an empty community, which has no score; leave it out.")


class Statistics:
    """A clustering on a graph. An array has one value per community, or one an entry of `groups.members`.

    Attributes
    ----------
    graph
        The graph with the chosen weights; if None was given, the clustering's own.
    clustering
        The clustering as given. `labels` and `groups` follow the graph's order of nodes instead.
    """

    def __init__(
        self,
        graph: GraphLike,
        clustering: ClusteringLike,
        weight: Weight = OWN_WEIGHTS,
        threads: int | None = None,
    ) -> None:
        if isinstance(graph, Clustering | Hierarchy):
            raise InputError("A fitness score takes the graph first and the clustering second.")
        clustering = clustering.leaves if isinstance(clustering, Hierarchy) else clustering
        if graph is None and isinstance(clustering, Clustering):
            graph = clustering.snapshot or clustering.graph  # A script may have set `graph` itself.
        if graph is None:
            raise InputError(
                "This clustering has no graph to be scored on; pass one, as in "
                "evaluation.conductance(graph, clustering)."
            )
        self.graph = graph_for(clustering, convert(graph, weight)).weighted_by(weight).checked()
        self.clustering = as_clustering(clustering, self.graph)
        self.threads = threads
        refuse_empty(self.clustering)
        self.sizes = self.clustering.sizes
        self._positions: Ints | None = None
        if self.clustering.nodes != self.graph.nodes:
            self._positions = self.graph.nodes.find(self.clustering.nodes)
            self.located(self.clustering.groups.members)

    def located(self, members: Ids) -> Ids:
        """Turn positions in the clustering's nodes into positions in the graph's."""
        if self._positions is None:
            return members
        positions = self._positions[members]
        if positions.min(initial=0) < 0:
            self.graph.nodes.index(self.clustering.nodes[members[positions.argmin()]])  # Words the refusal.
        return positions.astype(np.uint32)

    @cached_property
    def kind(self) -> str:
        return "edge" if self.clustering.member_noun == "edge" else self.kind_as_nodes

    @property
    def kind_as_nodes(self) -> str:
        if self.clustering.shares_nodes:
            return "overlapping"
        return "partition" if self.sizes.sum() == self.graph.n_nodes else "partial"

    @cached_property
    def groups(self) -> Groups:
        starts, members = self.clustering.groups
        return Groups.of(starts, self.located(members))

    @cached_property
    def allocation(self) -> tuple[Groups, Floats]:
        """The nodes that have a share in each community, and those shares."""
        (starts, members), shares = self.clustering.allocation
        return Groups.of(starts, self.located(members)), frozen(shares)

    @cached_property
    def labels(self) -> Ints:
        """The community of each node of the graph, or -1. Only for communities that share no node."""
        if self._positions is None:
            return self.clustering.labels
        labels = np.full(self.graph.n_nodes, -1)
        labels[self.groups.members] = self.groups.owners()
        return frozen(labels)

    def sums(self, of_members: Array) -> Array:
        """Add up the members' values in each community."""
        return np.add.reduceat(of_members, self.groups.starts[:-1], dtype=np.float64)

    def means(self, of_members: Array) -> Floats:
        return self.sums(of_members) / self.sizes

    def maxima(self, of_members: Array) -> Array:
        return np.maximum.reduceat(of_members, self.groups.starts[:-1])

    def possible_edges(self, n_nodes: Array | int) -> Array:
        """Count the edges, or arcs, that so many nodes can have without loops."""
        return np.multiply(pairs(n_nodes), 2.0 if self.graph.directed else 1.0)

    def split(self, groups: Groups, shares: Floats, *, weighted: bool = True) -> tuple[Floats, Floats]:
        """Return each member's weight to other members, times their shares, and to the other nodes."""
        directions = [self.graph.csr, self.graph.in_csr] if self.graph.directed else [self.graph.csr]
        return split_weights((rows if weighted else rows.unweighted() for rows in directions), groups, shares)

    @cached_property
    def _split(self) -> tuple[Floats, Floats]:
        return self.split(self.groups, np.ones(self.groups.members.size))

    @property
    def to_others_inside(self) -> Floats:
        """Each member's weight to the other members."""
        return self._split[0]

    @property
    def outside(self) -> Floats:
        """Each member's weight to nodes outside its community."""
        return self._split[1]

    @cached_property
    def inside(self) -> Floats:
        """Each member's weight within its community; its loop counts twice."""
        loops = self.graph.loops
        return (
            self.to_others_inside + 2 * loops[self.groups.members] if loops.any() else self.to_others_inside
        )

    @cached_property
    def strengths(self) -> Floats:
        return self.inside + self.outside

    @cached_property
    def inner_weights(self) -> Floats:
        return self.sums(self.inside) / 2

    @cached_property
    def loopless_inner_weights(self) -> Floats:
        return self.sums(self.to_others_inside) / 2

    @cached_property
    def cut_weights(self) -> Floats:
        return self.sums(self.outside)

    @cached_property
    def inner_edge_counts(self) -> Floats:
        """The number of joined pairs, or of arcs, in each community."""
        if not self.graph.csr.weights.size:
            return self.loopless_inner_weights
        return self.sums(self.split(self.groups, np.ones(self.groups.members.size), weighted=False)[0]) / 2

    @property
    def edge_count(self) -> float:
        """The number of joined pairs, or of arcs, in the graph."""
        return self.graph.csr.neighbors.size / (1 if self.graph.directed else 2)

    @cached_property
    def loopless_weight(self) -> float:
        weights = self.graph.csr.weights
        return float(weights.mean()) * self.edge_count if weights.size else self.edge_count

    @property
    def total_strength(self) -> float:
        """The sum of each of the graph's `out_and_in_strengths`."""
        return self.graph.total_weight * (1 if self.graph.directed else 2)

    @cached_property
    def simple(self) -> Csr:
        """The graph without direction, weights and loops."""
        graph = self.graph.unweighted().undirected() if self.graph.directed else self.graph
        return graph.csr.unweighted()

    @cached_property
    def induced(self) -> Csr:
        """The communities' simple subgraphs side by side: a node for each entry of `groups.members`."""
        subgraphs = induce_subgraphs(self.simple, self.groups, "score fewer communities at once.")
        return subgraphs.transposed()  # This sorts the rows.
