"""From a user's graph and options to the optimiser's input, and from its labels to a result."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, TypeAlias

import numpy as np
from annotated_types import Ge, Le

from coterie.algorithms.multilevel.arcs import inner_weights, largest_weight, level_of
from coterie.algorithms.multilevel.optimiser.level import Level
from coterie.algorithms.multilevel.optimiser.objective import Objective
from coterie.algorithms.multilevel.optimiser.search import optimise
from coterie.core.arrays import Floats, Ints
from coterie.core.clustering import NodeClustering
from coterie.core.coerce import ClusteringLike, as_clustering
from coterie.core.errors import InputError, suggest
from coterie.core.graph import Graph

Iterations: TypeAlias = Annotated[int, Ge(-1), Le(1_000_000)]
NodeSizes: TypeAlias = Any


class Problem:
    """A graph as the optimiser sees it: symmetric, without loops, with weights in units of `unit`."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.unit = largest_weight(graph.csr)

    @cached_property
    def level(self) -> Level:
        return level_of(self.graph.csr, self.graph.in_csr if self.graph.directed else None, self.unit)

    def solve(
        self, objective: Objective, name: str, start: ClusteringLike, **options: Any
    ) -> tuple[NodeClustering, float]:
        """Optimise, with the options of `optimise`. Return the result and the objective's value."""
        labels = optimise(
            self.level, objective, start=self._starting_labels(start), label=f"Raising {name}", **options
        )
        found = NodeClustering.from_labels(self.graph, labels, objective=name)
        inner = inner_weights(self.graph.csr, labels)
        return found, objective.value(labels, inner / (self.unit if self.graph.directed else 2 * self.unit))

    def _starting_labels(self, given: ClusteringLike) -> Ints | None:
        """Match an earlier result to the nodes by label; those that it lacks start alone."""
        if given is None:
            return None
        nodes = self.graph.nodes
        earlier = as_clustering(given, order=nodes)
        if earlier.shares_nodes:
            raise InputError("The communities of initial_membership overlap; give each node at most one.")
        positions = earlier.nodes.find(nodes)
        if len(nodes) and len(earlier.nodes) and positions.max() < 0:
            raise InputError(
                f"initial_membership shares no node with the graph: it has {earlier.nodes[0]!r} "
                f"where the graph has {nodes[0]!r}."
            )
        labels = np.append(earlier.labels, -1)[positions]
        # A community takes the number of one of its members, so that no lone node has it too.
        own = np.arange(len(nodes))
        founders = np.empty(earlier.n_communities + 1, np.int64)
        founders[labels] = own
        return np.where(labels < 0, own, founders[labels])

    def sizes(self, given: NodeSizes) -> Floats:
        """Read `node_sizes`: a list in the order of the nodes, a mapping, or an attribute's name."""
        graph = self.graph
        if given is None:
            return np.ones(graph.n_nodes)
        if isinstance(given, str):
            if given not in graph.node_attributes:
                raise InputError(
                    f"The nodes have no attribute {given!r}; {suggest(given, graph.node_attributes)}"
                )
            given = graph.node_attributes[given]
        elif isinstance(given, Mapping):
            given = [given.get(node) for node in graph.nodes]
        try:
            sizes = np.array(given, np.float64)
        except (TypeError, ValueError):
            sizes = np.empty((0, 0))
        if sizes.shape != (graph.n_nodes,) or not ((sizes > 0) & (sizes < 1e100)).all():
            raise InputError(
                f"node_sizes must give a positive number for each of the {graph.n_nodes:,} nodes."
            )
        return sizes

    def n_pairs(self, size: float) -> float:
        """Count the places for an edge among this many nodes."""
        return size * (size - 1) / (1 if self.graph.directed else 2)

    @property
    def weight_between_nodes(self) -> float:
        """The total weight without loops."""
        return self.graph.total_weight - float(self.graph.loops.sum())
