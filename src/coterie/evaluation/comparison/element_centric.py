"""Element-centric similarity."""

from collections.abc import Callable
from typing import Annotated, NamedTuple, Self

import numpy as np
from annotated_types import Gt, Lt

from coterie.core.arrays import Array, Floats, Ints
from coterie.core.errors import InputError
from coterie.evaluation.contingency import Contingency, Side, classes_of
from coterie.evaluation.registry import comparison
from coterie.graphs.csr import Csr
from coterie.graphs.groups import Groups, number_by_size
from coterie.kernels.structure.components import components
from coterie.runtime.machine import require_memory
from coterie.runtime.progress import Progress
from coterie.runtime.work import split, values_per_block

_SOLVER_ROUNDS = 40
_STEPS_A_PAIR = 10


class _Cover(NamedTuple):
    """A cover as some nodes see it.

    Attributes
    ----------
    shared
        For each node, those of its communities that also hold nodes of other patterns.
    n_private
        How many more it is in. A step through one of these only returns to the node's own pattern.
    sizes
        The size of each shared community.
    """

    shared: Groups
    n_private: Ints
    sizes: Ints

    @classmethod
    def of(cls, side: Side, nodes: Ints, pattern_sizes: Ints) -> Self:
        held = side.by_node.take(nodes)
        shared = held.where(side.sizes[held.members] > pattern_sizes[held.owners()])
        communities, numbers = np.unique(shared.members, return_inverse=True)
        return cls(Groups.of(shared.starts, numbers), held.sizes() - shared.sizes(), side.sizes[communities])

    def take(self, picked: Ints) -> Self:
        return self._replace(shared=self.shared.take(picked), n_private=self.n_private[picked])

    def holders(self) -> Groups:
        return self.shared.inverted(self.sizes.size)

    def links(self) -> float:
        """Bound the number of pairs of shared communities that meet."""
        return min(np.square(self.shared.sizes(), dtype=float).sum(), self.sizes.size**2)

    def stays(self, alpha: float) -> Floats:
        """Return the expected steps through private communities in a row, the first taken for certain."""
        return self.n_private / (self.shared.sizes() + (1 - alpha) * self.n_private)


def _kinds(table: Contingency) -> tuple[Ints, list[_Cover]]:
    """Return the kind of each pattern, and both covers as a node of each kind sees them.

    Patterns of one kind differ only in which private communities they are in, so their walks are alike.
    """
    nodes, pattern_sizes = table.patterns
    covers = [_Cover.of(side, nodes, pattern_sizes) for side in (table.first, table.second)]
    by_count = [Groups.from_labels(cover.n_private, cover.n_private.max() + 1) for cover in covers]
    classes = classes_of([*(cover.holders() for cover in covers), *by_count], nodes.size)
    _, examples, kinds = np.unique(classes, return_index=True, return_inverse=True)
    return kinds, [cover.take(examples) for cover in covers]


def _islands(covers: list[_Cover]) -> Groups:
    """Group the kinds that a walk in either cover can lead between."""
    n_kinds, holders = covers[0].n_private.size, Groups.joined([cover.holders() for cover in covers])
    # Each community is a node after the kinds, with arcs to its own.
    arcs = Csr.of(np.append(np.zeros(n_kinds, np.int64), holders.starts), holders.members)
    return Groups.from_labels(*number_by_size(components(arcs)[:n_kinds]))


def _steps(table: Contingency) -> float:
    if table.kind != "overlapping" or not table.same_nodes:
        return 0
    covers = _kinds(table)[1]
    islands, links = _islands(covers), sum(cover.links() for cover in covers)
    return float(islands.sizes().max()) * (_SOLVER_ROUNDS * links + _STEPS_A_PAIR * islands.members.size)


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
    quadratic in the number of distinct sets of communities that nodes are in, as far as overlaps link
    them. A community that no other divides, such as a single node, adds nothing to that number.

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
    (kinds, covers), pattern_sizes = _kinds(table), table.patterns[1]
    distance, own_gaps = _compare_walks(covers, np.bincount(kinds, pattern_sizes), alpha)
    # A walk's own pattern also holds what has never left it, which the others of its kind lack.
    own_gaps = own_gaps[kinds] * pattern_sizes
    stay_gaps = (1 - alpha) * (covers[0].stays(alpha) - covers[1].stays(alpha))[kinds]
    distance += pattern_sizes @ (np.abs(own_gaps + stay_gaps) - np.abs(own_gaps))
    return 1 - distance / (2 * table.n_nodes)


def _compare_walks(covers: list[_Cover], weights: Array, alpha: float) -> tuple[float, Floats]:
    """Sum the gaps between the two walks over all pairs of nodes, and return those within each kind."""
    first, second = (_walk(cover, weights, alpha) for cover in covers)
    # Walks on different islands never meet, so they share a column: that of their place on the island.
    islands, distance, own_gaps = _islands(covers), 0.0, np.empty(weights.size)
    owners, n_columns = islands.owners(), int(islands.sizes().max())
    places, island_of = np.arange(owners.size) - islands.starts[owners], owners[np.argsort(islands.members)]
    with Progress("Walking from each node", n_columns) as progress:
        for start, end in split(n_columns, weights.size * n_columns // values_per_block()):
            entries = np.flatnonzero((start <= places) & (places < end))
            origins, columns = islands.members[entries], places[entries] - start
            origin_weights = np.zeros((islands.n_groups, end - start))
            origin_weights[owners[entries], columns] = weights[origins]
            gaps = first(origins, columns) - second(origins, columns)
            own_gaps[origins] = gaps[origins, columns]
            distance += float((weights @ (np.abs(gaps) * origin_weights[island_of])).sum())
            progress.advance(end - start)
    return distance, own_gaps


def _walk(cover: _Cover, weights: Array, alpha: float) -> Callable[[Array, Array], Floats]:
    """Return a function that gives the chance of ending at a node of each kind, from kinds in columns.

    It counts the walks that pass a shared community, and is solved over these and not over nodes.
    Scaled by the root of their sizes, the system is symmetric with eigenvalues from 1 - alpha to 1,
    so conjugate gradients converge quickly.
    """
    from scipy import sparse
    from scipy.sparse.linalg import LinearOperator, cg

    require_memory(36 * cover.links(), "ecs on these covers", "use omega or f1.")
    (starts, communities), shape = cover.shared, (weights.size, cover.sizes.size)
    member = sparse.csr_array((cover.sizes[communities] ** -0.5, communities, starts), shape=shape)
    arrival = sparse.diags_array(1 + alpha * cover.stays(alpha)) @ member
    choice = sparse.diags_array(1 / (cover.shared.sizes() + cover.n_private)) @ arrival
    system = (sparse.eye_array(shape[1]) - alpha * member.T @ sparse.diags_array(weights) @ choice).tocsr()

    def chances(origins: Array, columns: Array) -> Floats:
        placed = sparse.csr_array((np.ones(columns.size), (np.arange(columns.size), columns)))
        first_steps = (1 - alpha) * (choice[origins].T @ placed).toarray()
        operator = LinearOperator(
            (first_steps.size,) * 2,
            lambda flat: (system @ flat.reshape(first_steps.shape)).ravel(),
            dtype=float,
        )
        return arrival @ cg(operator, first_steps.ravel(), rtol=1e-12)[0].reshape(first_steps.shape)

    return chances
