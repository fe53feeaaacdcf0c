"""Going on from an earlier partition, where leaving one's community has a price.

Without it, a search that resumes moves a tenth of the nodes among partitions that are all but equal.
Each earlier community gets an anchor: a node of no mass, with a light edge to each member.
"""

from typing import Any

import numpy as np

from coterie.algorithms.multilevel.demands import alone_where_missing
from coterie.algorithms.multilevel.optimiser.level import Level, weight_of
from coterie.algorithms.multilevel.optimiser.objective import padded
from coterie.algorithms.multilevel.optimiser.search import optimise
from coterie.core.arrays import Array, Floats32, Ids, Ints, Offsets
from coterie.core.clustering import NodeClustering
from coterie.core.csr import Csr
from coterie.core.groups import Groups
from coterie.core.jit import tight_kernel
from coterie.kernels.components import components


class Earlier(NodeClustering):
    """As an `initial_membership`, communities that a node leaves only for a real gain.

    The detail `inertia` is that gain, as a share of the mean weight of the node's edges.
    """


def resume(level: Level, objective: Any, *, start: Array, inertia: float, **options: Any) -> Ids:
    """Like `optimise` by Leiden, for a linear objective. `start` has labels below the number of nodes."""
    n_nodes, is_shared = start.size, np.bincount(start) > 1
    home_of = np.where(is_shared, np.cumsum(is_shared) - 1, -1)[start]
    homes = Groups.from_labels(home_of, int(is_shared.sum()))
    n_anchored, n_arcs = n_nodes + homes.n_groups, level.n_arcs + 2 * homes.members.size
    indptr = np.zeros(n_anchored + 1, np.uint64)
    neighbors, weights = np.empty(n_arcs, np.uint32), np.empty(n_arcs, np.float32)
    _add_anchors(level, home_of, homes, inertia, indptr, neighbors, weights)
    masses = padded(objective.masses, n_anchored)
    labels = optimise(
        Level.of(indptr[:-1], indptr[1:], neighbors, weights, n_arcs),
        objective._replace(masses=masses, totals=masses),
        start=alone_where_missing(np.append(home_of, np.arange(homes.n_groups))),
        **options | {"refined": True},
    )
    labels[n_nodes:] = n_anchored  # An anchor must not hold pieces together.
    return components(Csr.of(indptr, neighbors), labels)[:n_nodes]


@tight_kernel
def _add_anchors(
    level: Level,
    home_of: Ints,
    homes: Groups,
    inertia: float,
    indptr: Offsets,
    neighbors: Ids,
    weights: Floats32,
) -> None:
    slot, one = np.uint64(0), np.uint64(1)
    for node in range(home_of.size):
        strength = 0.0
        for arc in range(level.starts[node], level.ends[node]):
            neighbors[slot], weights[slot] = level.neighbors[arc], weight_of(level, arc)
            strength += abs(weights[slot])
            slot += one
        if home_of[node] >= 0:
            degree = max(level.ends[node] - level.starts[node], one)
            neighbors[slot], weights[slot] = home_of.size + home_of[node], inertia * strength / degree
            slot += one
        indptr[node + 1] = slot
    for home in range(homes.starts.size - 1):
        for member in homes.members[homes.starts[home] : homes.starts[home + 1]]:
            neighbors[slot], weights[slot] = member, weights[indptr[member + 1] - one]
            slot += one
        indptr[home_of.size + home + 1] = slot
