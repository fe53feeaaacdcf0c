"""The weight from nodes to communities, and from communities to each other."""

import numpy as np
from scipy.sparse import csr_array

from coterie.core.arrays import Floats, Ids, Offsets
from coterie.graphs.csr import Csr, arc_range, arc_weight
from coterie.kernels.containers.tally import Tally, add, take
from coterie.runtime.intrinsics import prefetch
from coterie.runtime.jit import tight_kernel
from coterie.runtime.machine import require_memory
from coterie.runtime.progress import checkpoint
from coterie.runtime.work import spans_of_work

BYTES_PER_ENTRY = 40
_AHEAD = np.uint64(16)


def as_rows(matrix: csr_array) -> Csr:
    weights = () if (matrix.data == 1).all() else (matrix.data,)
    return Csr.of(matrix.indptr, matrix.indices, *weights)


def weights_to_communities(rows: Csr, shares: Csr, n_communities: int) -> Csr:
    """Return one row per node, in no order, with the communities that it has weight to.

    `shares` has each node's communities. An edge is split as the neighbor's shares are.
    """
    counts = shares.degrees()
    steps = rows.degrees()
    if counts.max() > 1:
        running = np.append(0, np.cumsum(counts[rows.neighbors]))
        steps = np.diff(running[rows.indptr])
    most_entries = int(np.minimum(steps, n_communities).sum())
    require_memory(
        BYTES_PER_ENTRY * most_entries,
        "The ties of nodes to communities",
        "use communities that overlap less.",
    )
    # Where each node is in one community, a node's position is that of its entry, which saves a look-up.
    are_single, tally = bool((counts == 1).all()), Tally.empty(n_communities)
    indptr = np.zeros(rows.n_nodes + 1, np.uint64)
    communities, weights = np.empty(most_entries, np.uint32), np.empty(most_entries)
    for span in spans_of_work(steps):
        _add_up(rows, shares, are_single, tally, *span, indptr, communities, weights)
        checkpoint()
    return Csr.of(indptr, communities[: indptr[-1]], weights[: indptr[-1]])


def links_between(shares: csr_array, reach: Csr) -> csr_array:
    """Add up the rows that `weights_to_communities` gave, each by the node's own shares."""
    index = np.int32 if reach.neighbors.size < 2**31 else np.int64
    parts = reach.weights, reach.neighbors.view(np.int32), reach.indptr.astype(index)
    return shares.T.tocsr() @ csr_array(parts, shares.shape)


@tight_kernel
def _add_up(
    rows: Csr,
    shares: Csr,
    are_single: bool,
    tally: Tally,
    first: int,
    end: int,
    indptr: Offsets,
    communities: Ids,
    weights: Floats,
) -> None:
    for node in range(first, end):
        n_keys = np.uint64(0)
        for arc in range(*arc_range(rows, node)):
            neighbor, weight = rows.neighbors[arc], arc_weight(rows, arc)
            later = rows.neighbors[arc + _AHEAD] if arc + _AHEAD < rows.neighbors.size else neighbor
            if are_single:
                prefetch(shares.neighbors, later)
                n_keys = add(tally, n_keys, shares.neighbors[neighbor], weight * arc_weight(shares, neighbor))
            else:
                prefetch(shares.indptr, later)
                for entry in range(*arc_range(shares, neighbor)):
                    n_keys = add(tally, n_keys, shares.neighbors[entry], weight * arc_weight(shares, entry))
        n_entries = indptr[node]
        for key in range(n_keys):
            communities[n_entries] = tally.keys[key]
            weights[n_entries] = take(tally, tally.keys[key])
            n_entries += np.uint64(weights[n_entries] > 0)
        indptr[node + 1] = n_entries
