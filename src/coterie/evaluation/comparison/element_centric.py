"""Element-centric similarity."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
from annotated_types import Gt, Lt

from coterie.core.arrays import Array, Floats
from coterie.core.csr import Csr
from coterie.core.errors import InputError
from coterie.core.groups import Groups, number_by_size
from coterie.core.progress import Progress
from coterie.core.workers import require_memory, spans
from coterie.evaluation.contingency import Contingency, Side
from coterie.evaluation.registry import comparison
from coterie.kernels.components import components

_VALUES_AT_ONCE = 2**18
_SOLVER_ROUNDS = 40
_STEPS_A_PAIR = 10


def _links(table: Contingency, side: Side) -> float:
    """Bound the number of pairs of communities that share a node."""
    return min(np.square(side.memberships[table.patterns[0]], dtype=float).sum(), side.sizes.size**2)


def _islands(table: Contingency) -> Groups:
    """Group the patterns that a walk in either cover can lead between."""
    nodes = table.patterns[0]
    holders = Groups.joined(
        [side.by_node.take(nodes).inverted(side.sizes.size) for side in (table.first, table.second)]
    )
    # Each community is a node after the patterns, with arcs to its own.
    arcs = Csr.of(np.append(np.zeros(nodes.size, np.int64), holders.starts), holders.members)
    return Groups.from_labels(*number_by_size(components(arcs)[: nodes.size]))


def _steps(table: Contingency) -> float:
    if table.kind != "overlapping" or not table.same_nodes:
        return 0
    n_patterns = table.patterns[0].size
    links = _links(table, table.first) + _links(table, table.second)
    return float(_islands(table).sizes().max()) * (_SOLVER_ROUNDS * links + _STEPS_A_PAIR * n_patterns)


@comparison("higher", kinds=("partition", "overlapping"), aliases=["element_centric"], steps=_steps)
def ecs(
    table: Contingency,
    alpha: Annotated[float, Gt(0), Lt(1)] = 0.9,
    r: float = 1.0,
    r2: float | None = None,
    rescale_path_type: str = "max",
    ppr_implementation: str = "prpack",
) -> float:
    """How alike a walk through shared communities sees the other nodes, as a mean over the nodes.

    Gates, Wood, Hetrick and Ahn (2019). It takes linear time on partitions; on covers it is
    quadratic in the number of distinct sets of communities that nodes are in, as far as overlaps link them.

    Parameters
    ----------
    alpha
        The chance that the walk goes on. It plays no part on partitions.
    r, r2, rescale_path_type, ppr_implementation
        Without effect: they concern hierarchies and the choice of a solver.
    """
    if not table.same_nodes:
        raise InputError("ecs needs two clusterings of the same nodes; use omega or f1.")
    if table.kind == "partition":
        rows, columns, counts = table.cells
        larger = np.maximum(table.first.sizes[rows], table.second.sizes[columns])
        return (counts**2 / larger).sum() / table.n_nodes
    _, weights = table.patterns
    first, second = (_walk(table, side, alpha) for side in (table.first, table.second))
    # Walks on different islands never meet, so they share a column: that of their place on the island.
    islands, distance = _islands(table), 0.0
    owners, n_columns = islands.owners(), int(islands.sizes().max())
    places, island_of = np.arange(owners.size) - islands.starts[owners], owners[np.argsort(islands.members)]
    with Progress("Walking from each node", n_columns) as progress:
        for start, end in spans(n_columns, weights.size * n_columns // _VALUES_AT_ONCE):
            entries = np.flatnonzero((start <= places) & (places < end))
            origins, columns = islands.members[entries], places[entries] - start
            origin_weights = np.zeros((islands.n_groups, end - start))
            origin_weights[owners[entries], columns] = weights[origins]
            gaps = np.abs(first(origins, columns) - second(origins, columns))
            distance += float((weights @ (gaps * origin_weights[island_of])).sum())
            progress.advance(end - start)
    return 1 - distance / (2 * table.n_nodes)


def _walk(table: Contingency, side: Side, alpha: float) -> Callable[[Array, Array], Floats]:
    """Return a function that gives the chance of ending at a node of each pattern, from patterns in columns.

    The walk is solved over communities and not nodes. Scaled by the root of their sizes, the system
    is symmetric with eigenvalues from 1 - alpha to 1, so conjugate gradients converge quickly.
    """
    from scipy import sparse
    from scipy.sparse.linalg import LinearOperator, cg

    require_memory(36 * _links(table, side), "ecs on these covers", "use omega or f1.")
    nodes, weights = table.patterns
    starts, communities = side.by_node.take(nodes)
    shape = nodes.size, side.sizes.size
    member = sparse.csr_array((side.sizes[communities] ** -0.5, communities, starts), shape=shape)
    choice = sparse.diags_array(1 / side.memberships[nodes]) @ member
    system = (
        sparse.eye_array(shape[1]) - alpha * member.T @ sparse.diags_array(weights * 1.0) @ choice
    ).tocsr()

    def chances(origins: Array, columns: Array) -> Floats:
        placed = sparse.csr_array((np.ones(columns.size), (np.arange(columns.size), columns)))
        first_steps = (1 - alpha) * (choice[origins].T @ placed).toarray()
        operator = LinearOperator(
            (first_steps.size,) * 2,
            lambda flat: (system @ flat.reshape(first_steps.shape)).ravel(),
            dtype=float,
        )
        return member @ cg(operator, first_steps.ravel(), rtol=1e-12)[0].reshape(first_steps.shape)

    return chances
