"""A sweep on several threads.

The nodes are visited in batches. Threads propose a batch's moves against labels that do not change meanwhile,
and one thread then commits them in order. Batches depend on the graph alone, so the thread count cannot
change the result. While one batch is committed, the other threads collect the nodes of the next that are
awake.

The order is cut into blocks, whose rows can stay in the cache. Each batch takes nodes from all over its
block, because nodes that follow each other are often neighbours, which should not move at once.
"""

from typing import NamedTuple, Self

import numpy as np

from coterie.core.arrays import Array, Floats, Ids, Ints
from coterie.optimiser.engine.level import Level
from coterie.optimiser.engine.moves import Partition, Proposals, Visit, commit_moves, find_moves
from coterie.optimiser.engine.objective import Objective
from coterie.optimiser.engine.ordering import WINDOW
from coterie.optimiser.engine.workspace import Scratch
from coterie.runtime.intrinsics import keep_rolled
from coterie.runtime.jit import inline, tight_kernel
from coterie.runtime.tickets import NO_TICKET, Tickets, claim_ticket, finish_and_claim
from coterie.runtime.work import threshold
from coterie.runtime.workers import Workers

_BATCHES_PER_BLOCK = 16
_TURN = 16  # The batches of a block take this many of its nodes in turn, which fills a cache line.
_MAX_BLOCK_WINDOWS = 64
# The columns of `Batch.counts`, whose rows fill a cache line.
_N_AWAKE, _N_PROPOSED, _N_ARCS, _N_COLUMNS = 0, 1, 2, 16


class Batch(NamedTuple):
    """The current batch, cut into one chunk per row of `counts`. `sums` holds the gain and the arcs read.

    An objective that is not linear needs exact weights. For it, `marks` holds each node's latest batch, so
    that a proposal can tell whether a neighbour may move in the same one.
    """

    nodes: Ids
    proposals: Proposals
    counts: Ints
    marks: Array
    sums: Floats

    @classmethod
    def empty(cls, n_nodes: int, workers: Workers, n_marks: int) -> Self:
        """Make room for a batch of a sweep over this many nodes."""
        n_windows = min(max(2, n_nodes // WINDOW // _BATCHES_PER_BLOCK), _MAX_BLOCK_WINDOWS)
        size = _TURN * max(1, threshold(n_windows * WINDOW // _BATCHES_PER_BLOCK) // _TURN)
        counts = np.zeros((workers.count_chunks(size), _N_COLUMNS), np.int64)
        return cls(
            np.empty(size, np.uint32), Proposals.empty(size), counts, np.zeros(n_marks, np.uint8), np.zeros(2)
        )

    def count(self, n_nodes: int) -> int:
        """Return the number of batches in a sweep over this many nodes."""
        return _BATCHES_PER_BLOCK * -(-n_nodes // (_BATCHES_PER_BLOCK * self.nodes.size))

    def issue_tickets(self, n_batches: int) -> Tickets:
        """Stages take turns to collect and to propose. Each has one ticket per chunk and one to commit."""
        return Tickets.issue(2 * n_batches + 1, 1 + self.counts.shape[0])


@tight_kernel
def sweep_in_batches(
    level: Level,
    objective: Objective,
    partition: Partition,
    order: Ids,
    visit: Visit,
    batch: Batch,
    first_number: int,
    tickets: Tickets,
    scratch: Scratch,
) -> None:
    """Do a share of the work on the batches from `first_number` on."""
    ticket = claim_ticket(tickets)
    while ticket != NO_TICKET:
        stage, chunk = ticket // tickets.per_stage, ticket % tickets.per_stage - 1
        number, is_proposing = first_number + stage // 2, stage % 2 == 1
        mark = np.uint8(1 + number % 255)
        if chunk < 0:
            if stage and not is_proposing:
                _commit_batch(level, objective, partition, visit, batch)
        elif is_proposing:
            _propose_chunk(level, objective, partition, visit, batch, chunk, mark, scratch)
        elif stage < tickets.n_stages - 1:
            _collect_chunk(partition, order, visit, batch, number, chunk, mark)
        ticket = finish_and_claim(tickets)


@inline
def _chunk_start(batch: Batch, chunk: int) -> int:
    return batch.nodes.size * chunk // batch.counts.shape[0]


@inline
def _collect_chunk(
    partition: Partition, order: Ids, visit: Visit, batch: Batch, number: int, chunk: int, mark: np.uint8
) -> None:
    block_start = number // _BATCHES_PER_BLOCK * _BATCHES_PER_BLOCK * batch.nodes.size
    first_position, turn = np.uint64(block_start + number % _BATCHES_PER_BLOCK * _TURN), np.uint64(_TURN)
    first = end = np.uint64(_chunk_start(batch, chunk))
    for member in range(first, np.uint64(_chunk_start(batch, chunk + 1))):
        position = first_position + member // turn * turn * np.uint64(_BATCHES_PER_BLOCK) + member % turn
        if position >= np.uint64(order.size):
            break
        batch.nodes[end] = node = order[position]
        end += np.uint64(partition.awake[node])
    for slot in range(first, end):
        if visit.wakes:
            partition.awake[batch.nodes[slot]] = False
        if batch.marks.size:
            batch.marks[batch.nodes[slot]] = mark
    batch.counts[chunk, _N_AWAKE] = end - first


@inline
def _propose_chunk(
    level: Level,
    objective: Objective,
    partition: Partition,
    visit: Visit,
    batch: Batch,
    chunk: int,
    mark: np.uint8,
    scratch: Scratch,
) -> None:
    first, proposals = _chunk_start(batch, chunk), batch.proposals
    nodes = batch.nodes[first : first + batch.counts[chunk, _N_AWAKE]]
    _, n_arcs, n_proposed = find_moves(level, objective, partition, nodes, visit, proposals, first, scratch)
    batch.counts[chunk, _N_ARCS], batch.counts[chunk, _N_PROPOSED] = n_arcs, n_proposed
    for slot in range(first, first + (n_proposed if batch.marks.size else 0)):
        node, has_neighbor_in_batch = proposals.nodes[slot], False
        for arc in range(level.starts[node], level.ends[node]):
            keep_rolled()
            has_neighbor_in_batch |= batch.marks[level.neighbors[arc]] == mark
        if has_neighbor_in_batch:
            proposals.own_weights[slot] = np.nan


@inline
def _commit_batch(
    level: Level, objective: Objective, partition: Partition, visit: Visit, batch: Batch
) -> None:
    proposed_empty, gained = partition.first_unused[0], batch.sums[0]
    for chunk in range(batch.counts.shape[0]):
        first = _chunk_start(batch, chunk)
        span = first, first + batch.counts[chunk, _N_PROPOSED]
        gained = commit_moves(
            level, objective, partition, visit.noise, batch.proposals, span, proposed_empty, gained
        )
        batch.sums[1] += batch.counts[chunk, _N_ARCS]
    batch.sums[0] = gained
