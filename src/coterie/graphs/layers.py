"""A network in slices: the layers of a multiplex, or snapshots in time."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from coterie.core.arrays import Ids
from coterie.graphs.graph import OWN_WEIGHTS, Graph
from coterie.graphs.groups import Groups
from coterie.graphs.nodes import Nodes
from coterie.graphs.records import Records


class Layers(NamedTuple):
    """A node has a copy in each slice in which it occurs, so memory follows the sum of the slices.

    Attributes
    ----------
    names
        The name or time of each slice.
    whole
        All slices' edges in one graph.
    copies
        The nodes of each slice, as positions in `whole`. Each has at least one copy.
    stacked
        The slices side by side, with a node for each entry of `copies.members`. Its labels repeat.
    """

    names: list[Any]
    whole: Graph
    copies: Groups
    stacked: Graph

    def nodes_at(self, index: int) -> Nodes:
        return Nodes(self.stacked.nodes.array[self.copies.starts[index] : self.copies.starts[index + 1]])

    def graph_at(self, index: int) -> Graph:
        """Return one slice as a graph of its own."""
        stacked, (first, end) = self.stacked, self.copies.starts[index : index + 2]
        indptr, neighbors, weights = stacked.csr
        arcs = slice(indptr[first], indptr[end])
        own = np.arange(end - first)
        sources = np.append(own.repeat(np.diff(indptr[first : end + 1]).view(np.int64)), own)
        targets = np.append(neighbors[arcs] - first, own)
        amounts = weights[arcs] if weights.size else np.ones(sources.size - own.size)
        amounts = np.append(amounts, stacked.loops[first:end])
        records = Records(sources, targets, {OWN_WEIGHTS: amounts} if stacked.weighted else {})
        records = records.take((amounts != 0) & (stacked.directed | (sources <= targets)))
        nodes = self.copies.members[first:end]
        attributes = {name: values[nodes] for name, values in self.whole.node_attributes.items()}
        weight = next(iter(records.columns), None)
        return Graph(self.nodes_at(index), records, stacked.directed, weight, node_attributes=attributes)


def united(parts: Sequence[Nodes]) -> tuple[Nodes, list[Ids]]:
    """Return the labels of all parts, sorted unless the parts are equal, and each part's positions."""
    if parts and all(part == parts[0] for part in parts):
        return parts[0], [np.arange(len(parts[0]), dtype=np.uint32)] * len(parts)
    if parts and all(part.are_integers for part in parts):
        nodes = Nodes(np.unique(np.concatenate([part.array for part in parts])))
    else:
        nodes = Nodes.sorted_from(chain.from_iterable(parts))
    return nodes, [nodes.positions(part) for part in parts]
