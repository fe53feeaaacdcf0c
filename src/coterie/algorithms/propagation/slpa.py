"""Speaker-listener label propagation."""

import numpy as np

from coterie.algorithms.propagation.votes import most_voted, prefetch_rows
from coterie.core.arrays import Array, Ids, Ints
from coterie.graphs.csr import Csr, arc_range
from coterie.graphs.graph import Graph
from coterie.graphs.groups import Groups
from coterie.kernels.containers.tally import Tally, add, take
from coterie.kernels.draws import random_below, random_bits, shuffle
from coterie.kernels.sets.operations import drop_subsets
from coterie.kernels.structure.components import connected_pieces
from coterie.kernels.structure.locality import waits_for_memory
from coterie.registry.methods import algorithm
from coterie.registry.parameters import Count, Fraction, Seed
from coterie.results.clustering import NodeClustering
from coterie.runtime.intrinsics import prefetch
from coterie.runtime.jit import inline, tight_kernel
from coterie.runtime.machine import require_memory
from coterie.runtime.progress import Progress
from coterie.runtime.work import split, threshold

_ARCS_PER_STREAM = 2**24  # Each span of this many arcs has its own random stream, so results depend on it.
_TURNS_AHEAD, _ARCS_AHEAD = 3, np.uint64(6)
_FLOODED_SHARE, _SMALL_COMMUNITY = 2 / 3, 100  # A community above both is noted as a likely flood.


@algorithm(kind="overlapping", try_first=True, cost="O(m)")
def slpa(graph: Graph, t: Count = 21, r: Fraction = 0.1, *, seed: Seed = None) -> NodeClustering:
    """Find overlapping communities by letting nodes remember the labels that they hear most.

    In each round every node, in random order, hears one label from the memory of each neighbor and
    remembers the most frequent. Choose it as a first overlapping method: it covers every node and
    needs no triangles. Like all label propagation, it can flood a dense or noisy graph with one label; a
    note then says so, and `lfm` usually does better.

    Parameters
    ----------
    t
        The number of rounds. More rounds leave fewer stray communities.
    r
        The share of its memory that a label must fill for a node to keep it. Lower values give more
        overlap, and values above 0.5 give none. A node always keeps its most frequent label.

    Returns
    -------
    NodeClustering
        A cover of all nodes by connected communities, none of which lies within another.

    Notes
    -----
    SLPA [1]_ takes O(tm) time and O(tn) memory. It uses one thread, as each listener depends on those
    before it.

    References
    ----------
    .. [1] Xie, Szymanski and Liu (2011). SLPA: uncovering overlapping communities in social networks via a
       speaker-listener interaction dynamic process. IEEE 11th International Conference on Data Mining
       Workshops (ICDMW), 344-349. doi:10.1109/ICDMW.2011.154

    Examples
    --------
    >>> import networkx as nx
    >>> slpa(nx.caveman_graph(2, 4), seed=0).communities
    [[0, 1, 2, 3], [4, 5, 6, 7]]
    """
    csr, n_nodes = graph.csr, graph.n_nodes
    require_memory(8 * (t + 1) * n_nodes, f"slpa with t={t:,}", "lower t.")
    order = np.arange(n_nodes, dtype=np.uint32)
    memories, lengths = np.empty((t + 1, n_nodes), np.uint32), np.ones(n_nodes, np.uint32)
    memories[0] = order
    tally, heard = Tally.empty(n_nodes), np.empty(n_nodes, np.uint32)
    rng = np.random.default_rng(seed)
    with Progress("Propagating labels", t * n_nodes) as progress:
        for _ in range(t):
            shuffle(order, int(rng.integers(2**63)))
            for start, end in split(n_nodes, csr.neighbors.size // threshold(_ARCS_PER_STREAM)):
                draws = int(rng.integers(2**63))
                _listen(csr, order[start:end], draws, memories, lengths, heard, tally, waits_for_memory(csr))
                progress.advance(end - start)
    starts, kept = np.zeros(n_nodes + 1, np.int64), np.empty(memories.size, np.uint32)
    _keep_frequent(memories, r, tally, starts, kept)
    by_label = Groups.of(starts, kept[: starts[-1]]).inverted(n_nodes)
    found = NodeClustering.from_groups(graph, drop_subsets(connected_pieces(csr, by_label)))
    if (largest := found.sizes.max(initial=0)) > max(_FLOODED_SHARE * n_nodes, _SMALL_COMMUNITY):
        found.notes.append(
            f"One label reached {largest / n_nodes:.0%} of the nodes, and may have flooded smaller groups; "
            "try lfm or egonet_splitter."
        )
    return found


@inline
def _prefetch_labels(csr: Csr, listener: int, seed: int, memories: Array, lengths: Ids) -> None:
    """Load the first labels that a later listener will hear. A short row alone overlaps too few loads."""
    start, end = arc_range(csr, listener)
    prefetch(memories, lengths[listener] * lengths.size + listener)
    for arc in range(start, min(end, start + _ARCS_AHEAD)):
        speaker = csr.neighbors[arc]
        prefetch(memories, random_below(seed, arc, lengths[speaker]) * lengths.size + speaker)


@tight_kernel
def _listen(
    csr: Csr,
    listeners: Ids,
    seed: int,
    memories: Array,
    lengths: Ids,
    heard: Ids,
    tally: Tally,
    looks_ahead: bool,
) -> None:
    """Let each listener hear one label from every neighbor, and remember the most frequent."""
    for turn in range(listeners.size):
        listener = listeners[turn]
        prefetch_rows(csr, listeners, turn)
        if looks_ahead and turn + _TURNS_AHEAD < listeners.size:
            _prefetch_labels(csr, listeners[turn + _TURNS_AHEAD], seed, memories, lengths)
        start, end = arc_range(csr, listener)
        # Hearing is kept apart from counting, so that the cache misses overlap.
        for arc in range(start, end):
            speaker = csr.neighbors[arc]
            heard[arc - start] = memories[random_below(seed, arc, lengths[speaker]), speaker]
        n_labels = np.uint64(0)
        for entry in range(end - start):
            n_labels = add(tally, n_labels, heard[entry], np.float32(1))
        bits = random_bits(seed, csr.neighbors.size + turn)
        memories[lengths[listener], listener] = most_voted(tally, n_labels, bits)[0] if n_labels else listener
        lengths[listener] += 1


@tight_kernel
def _keep_frequent(memories: Array, least_share: float, tally: Tally, starts: Ints, kept: Ids) -> None:
    length, n_nodes = memories.shape
    size = 0
    for node in range(n_nodes):
        n_labels = np.uint64(0)
        for slot in range(length - 1, -1, -1):  # Backwards, so that the newer of tied labels is first.
            n_labels = add(tally, n_labels, memories[slot, node], np.float32(1))
        favorite = tally.keys[0]
        for label in tally.keys[:n_labels]:
            if tally.sums[label] > tally.sums[favorite]:
                favorite = label
        for label in tally.keys[:n_labels]:
            if np.float64(take(tally, label)) / length >= least_share or label == favorite:
                kept[size] = label
                size += 1
        starts[node + 1] = size
