"""From a user's graph and options to the optimiser's input, and from its labels to a result."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from coterie.core.arrays import Array, Floats, Ids
from coterie.core.errors import InputError, suggest
from coterie.graphs.csr import weight_unit
from coterie.graphs.graph import Graph
from coterie.optimiser.arcs import inner_weights, level_of
from coterie.optimiser.constraints.demands import (
    NO_DEMANDS,
    Demands,
    alone_where_missing,
    labels_by_node,
    notes_on,
)
from coterie.optimiser.constraints.resolution_search import find_resolution_factor
from coterie.optimiser.constraints.search import optimise_within
from coterie.optimiser.engine.level import Level
from coterie.optimiser.engine.objective import Objective
from coterie.optimiser.engine.options import SearchOptions
from coterie.optimiser.engine.search import improve_by_levels
from coterie.optimiser.engine.state import State
from coterie.optimiser.evolution import Effort, evolve
from coterie.optimiser.resuming import Earlier, Start
from coterie.registry.roles import NodeSizes
from coterie.results.clustering import NodeClustering
from coterie.results.coerce import ClusteringLike

_START = "initial_membership"


class Problem:
    """A graph as the optimiser sees it: symmetric, without loops, with weights in units of `unit`."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.unit = weight_unit(graph.csr, graph.loops)
        self.arcs_per_edge = 1 if graph.directed else 2

    @cached_property
    def level(self) -> Level:
        return level_of(self.graph.csr, self.graph.in_csr if self.graph.directed else None, self.unit)

    def fit_resolution(
        self,
        objective_at: Callable[[float], Objective],
        resolution: float,
        start: ClusteringLike,
        options: SearchOptions,
        demands: Demands,
    ) -> float:
        """Return the resolution, raised as far as needed if it gives fewer communities than are demanded.

        At too low a resolution, the cheapest way to reach the count is to split off single nodes.
        """
        if demands.n_communities is None or isinstance(start, Earlier):
            return resolution
        demands.limits_on(self.graph, None if start is None else labels_by_node(self.graph, start, _START))
        others = Demands(max_size=demands.max_size, fixed=demands.fixed)
        lowest = resolution or self.unit / self.graph.n_nodes**2  # No factor would raise 0.

        def count_at(factor: float) -> int:
            objective = objective_at(resolution if factor == 1 else lowest * factor)
            return self.solve(objective, "the resolution", start, options, others).n_communities

        factor = find_resolution_factor(count_at, demands.n_communities)
        return resolution if factor == 1 else lowest * factor

    def solve(
        self,
        objective: Objective,
        name: str,
        start: ClusteringLike,
        options: SearchOptions,
        demands: Demands = NO_DEMANDS,
        effort: Effort | None = None,
    ) -> NodeClustering:
        """Raise the objective, which has this name, from the user's start and within the user's demands."""
        given = None if start is None else labels_by_node(self.graph, start, _START)
        limits = demands.limits_on(self.graph, given)
        inertia = start.details["inertia"] if isinstance(start, Earlier) and objective.linear else None
        origin = Start() if given is None else Start(alone_where_missing(given), inertia)
        anneal = given is None and limits is None and hasattr(objective, "is_plain")
        options = options._replace(label=f"Raising {name}", anneal=anneal)
        value_of = partial(self.value, objective)
        parts_by_level: list[Ids] = []  # The other searches end in labels that no levels lead up to.
        if limits is None and inertia is None and effort is None:
            state = State.from_labels(self.level, objective, origin.labels)
            (labels, _), parts_by_level = improve_by_levels(self.level, state, options)
        elif limits is None:
            labels = origin.search(self.level, objective, options)
        else:
            labels = optimise_within(limits, self.graph.csr, self.level, objective, origin, value_of, options)
        if effort is not None and self.graph.n_edges:
            labels = evolve(self.level, objective, labels, value_of, effort, options.seed, options.threads)
        found = NodeClustering.from_labels(self.graph, labels, objective=name)
        found.parts_by_level = tuple(parts_by_level)
        if limits is not None:
            found.notes += notes_on(self.graph, found.labels)
        return found

    def value(self, objective: Objective, labels: Array, threads: int | None = 1) -> float:
        """Return an objective's value for a partition, from the weights in full precision."""
        return objective.value(labels, self.inner(labels, threads) / self.unit)

    def inner(self, labels: Array, threads: int | None = 1) -> Floats:
        """Return the weight of the edges inside each community, without loops."""
        return inner_weights(self.graph.csr, labels, threads) / self.arcs_per_edge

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
        elif hasattr(given, "items"):  # A pandas series goes by its index too.
            given = list(map(dict(given.items()).get, graph.nodes))
        try:
            sizes = np.array(given, np.float64)
        except (TypeError, ValueError):
            sizes = np.empty((0, 0))
        if sizes.shape != (graph.n_nodes,) or not ((sizes > 0) & (sizes < 1e100)).all():
            raise InputError(
                f"node_sizes must give a positive number for each of the {graph.n_nodes:,} nodes."
            )
        return sizes

    def n_pairs(self, size: Any) -> Any:
        """Count the places for an edge among this many nodes."""
        return size * (size - 1) / self.arcs_per_edge

    @property
    def weight_between_nodes(self) -> float:
        """The total weight without loops."""
        arcs = self.graph.csr
        total = float(arcs.weights.sum()) if arcs.weights.size else arcs.neighbors.size
        return total / self.arcs_per_edge
