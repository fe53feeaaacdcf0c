"""The tree of merges that a hierarchical method leaves in `result.dendrogram`."""

import numbers
from dataclasses import dataclass, field

import numpy as np

from coterie.core.arrays import Array, Floats, Ids, Ints, frozen
from coterie.core.errors import InputError, counted
from coterie.graphs.groups import Groups, number_by_size
from coterie.results.clustering import Clustering, NodeClustering
from coterie.results.edge import EdgeClustering
from coterie.runtime.jit import tight_kernel

_CUT_NOTE, _JOINED_NOTE = "This is the dendrogram's cut into", "The merges end at"


@dataclass(frozen=True, eq=False, repr=False)
class Dendrogram:
    """Clusters that merge two at a time. If the merges end before one cluster is left, it is a forest.

    Parameters
    ----------
    leaves
        What each leaf stands for, as positions in the result's `nodes`. A leaf is a node, or a row with the
        two ends of an edge. A node that the method has split has several leaves.
    merges
        One row per merge, with its two clusters. A cluster is named by the number of one of its leaves, and
        the merged cluster takes the name of the first of the two.
    heights
        The height of each merge. Heights are never negative and never fall.
    scores
        The method's own quality after 0, 1, 2, ... merges. It is empty if the method has none.
    n_unordered
        How many of the first merges only gather the communities at which a divisive method stopped.
        The dendrogram cannot be cut among those merges.
    result
        The result that this belongs to. Reading `result.dendrogram` sets it.
    """

    leaves: Ids
    merges: Ids
    heights: Floats
    scores: Floats = field(default_factory=lambda: np.empty(0))
    n_unordered: int = 0
    result: Clustering | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "leaves", frozen(self.leaves, np.uint32))
        object.__setattr__(self, "merges", frozen(self.merges, np.uint32).reshape(-1, 2))
        object.__setattr__(self, "heights", frozen(self.heights, np.float64))
        object.__setattr__(self, "scores", frozen(self.scores, np.float64))
        if self.heights.size != len(self.merges) or not _is_forest(self.merges, np.ones(self.n_leaves, bool)):
            raise InputError("Each merge of a dendrogram needs a height, and two clusters that are apart.")

    @property
    def n_leaves(self) -> int:
        return len(self.leaves)

    @property
    def n_trees(self) -> int:
        """The number of clusters after the last merge."""
        return self.n_leaves - len(self.merges)

    def labels(self, n_communities: int) -> Ints:
        """Return the cluster of each leaf at a cut. The largest cluster has the number 0.

        Parameters
        ----------
        n_communities
            The number of clusters at the cut.
        """
        most = self.n_leaves - self.n_unordered
        if not (isinstance(n_communities, numbers.Integral) and min(1, most) <= n_communities <= most):
            remedy = " For more, let the method divide further." if self.n_unordered else ""
            raise InputError(
                f"This dendrogram cuts into 1 to {most:,} communities, not {n_communities!r}.{remedy}"
            )
        merges = self.merges if n_communities >= self.n_trees else self._merges_to_one_tree()
        labels = np.arange(self.n_leaves)
        _name_clusters(merges[: self.n_leaves - n_communities], labels)
        return number_by_size(labels)[0]

    def groups(self, n_communities: int) -> Groups:
        """Return the nodes of each cluster at a cut, as positions.

        Parameters
        ----------
        n_communities
            The number of clusters at the cut.
        """
        # Copies of a node may share a cluster, and edges share their ends.
        return Groups.from_pairs(self.labels(n_communities), self.leaves.T)

    def cut(self, n_communities: int) -> Clustering:
        """Return the communities at a cut, as a result of the same kind.

        Parameters
        ----------
        n_communities
            The number of clusters at the cut.
        """
        whole = self.result
        if whole is None:
            raise InputError("This dendrogram belongs to no result; use labels(), or result.dendrogram.")
        found: Clustering
        if self.leaves.ndim == 2:
            sources, targets = self.leaves.T
            found = EdgeClustering.from_labels(whole.nodes, sources, targets, self.labels(n_communities))
        else:
            found = NodeClustering.from_groups(whole.nodes, self.groups(n_communities))
        found._derive_from(whole)
        found.overlap, found.details = whole.overlap, {"dendrogram": whole.details["dendrogram"]}
        # The whole may be a cut itself, whose notes do not hold for this one.
        found.notes = [note for note in whole.notes if not note.startswith((_CUT_NOTE, _JOINED_NOTE))]
        found.notes.append(f"{_CUT_NOTE} {counted(n_communities, 'community', 'communities')}.")
        if n_communities < self.n_trees:
            found.notes.append(f"{_JOINED_NOTE} {self.n_trees:,} trees, so the smallest were joined.")
        return found

    def to_linkage(self) -> Floats:
        """Return a SciPy linkage matrix. The trees of a forest are joined at the top, the smallest first."""
        merges = self._merges_to_one_tree()
        linkage = np.empty((len(merges), 4))
        _fill_linkage(merges, np.arange(self.n_leaves), np.ones(self.n_leaves, np.int64), linkage)
        top = self.heights.max(initial=0) or 1.0
        above = top * (1 + np.linspace(0.1, 0.2, len(merges) - len(self.merges)))
        linkage[:, 2] = np.concatenate((self.heights, above))
        return linkage

    def _merges_to_one_tree(self) -> Ids:
        trees = np.arange(self.n_leaves)
        _name_clusters(self.merges, trees)
        roots, sizes = np.unique(trees, return_counts=True)
        roots = roots[np.argsort(sizes, kind="stable")]
        return frozen(np.concatenate((self.merges, np.column_stack((roots[1:], roots[:-1])))), np.uint32)

    def __reduce__(self) -> tuple[object, ...]:
        return Dendrogram, (
            self.leaves,
            self.merges,
            self.heights,
            self.scores,
            self.n_unordered,
            self.result,
        )

    def __repr__(self) -> str:
        return f"<Dendrogram: {self.n_leaves:,} leaves, {len(self.merges):,} merges>"


@tight_kernel
def _is_forest(merges: Ids, is_cluster: Array) -> bool:
    for step in range(len(merges)):
        kept, absorbed = merges[step, 0], merges[step, 1]
        if kept == absorbed or max(kept, absorbed) >= is_cluster.size:
            return False
        if not (is_cluster[kept] and is_cluster[absorbed]):
            return False
        is_cluster[absorbed] = False
    return True


@tight_kernel
def _name_clusters(merges: Ids, names: Ints) -> None:
    for step in range(len(merges) - 1, -1, -1):
        names[merges[step, 1]] = names[merges[step, 0]]


@tight_kernel
def _fill_linkage(merges: Ids, scipy_ids: Ints, sizes: Ints, linkage: Floats) -> None:
    for step in range(len(merges)):
        kept, absorbed = merges[step, 0], merges[step, 1]
        sizes[kept] += sizes[absorbed]
        linkage[step, 0] = min(scipy_ids[kept], scipy_ids[absorbed])
        linkage[step, 1] = max(scipy_ids[kept], scipy_ids[absorbed])
        linkage[step, 3] = sizes[kept]
        scipy_ids[kept] = sizes.size + step
