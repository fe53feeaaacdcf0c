"""The search for a flat or a nested model, made of descents from several starts."""

import math

import numpy as np

from coterie.algorithms.inference.blockmodel.descent import (
    CAREFUL,
    FINAL,
    Descent,
    Fit,
    Session,
    overlay,
)
from coterie.algorithms.inference.blockmodel.network import Network
from coterie.algorithms.inference.blockmodel.state import Levels, under_root
from coterie.algorithms.multilevel.objectives.potts import Potts
from coterie.algorithms.multilevel.optimiser.search import optimise
from coterie.algorithms.multilevel.problem import Problem
from coterie.core.arrays import Ints
from coterie.core.graph import Graph

N_FLAT_STAGES, N_SPLITS = 3, 4
_MIN_SPLIT_GAIN = 0.002  # Of the nats that the blocks save.


class Search:
    """One call's search. It keeps the fine partitions that it passes, to split blocks with later."""

    def __init__(self, graph: Graph, network: Network, session: Session, bounds: tuple[int, int]) -> None:
        self._graph, self._network, self._session, self._bounds = graph, network, session, bounds
        self._flat = Descent(network, session, False, bounds)
        self._one_block = self._flat.measured(under_root(np.zeros(network.n_nodes, np.int64)))
        self._passed: list[list[Fit]] = []

    def flat(self) -> Levels:
        """Descend from single nodes, from dense groups, and from where those two results agree."""
        descent, progress = self._flat, self._session.progress
        found = []
        for start in (np.arange(self._network.n_nodes), self._dense_groups()):
            self._passed.append(descent.leaps(under_root(start), 2, self._one_block.nats))
            found.append(descent.narrowed(self._passed[-1]))
            progress.advance()
        best = descent.shorter(*found)
        pieces = overlay(found[0].levels[0], found[1].levels[0])[0]
        best = descent.shorter(
            best, descent.narrowed(descent.leaps(under_root(pieces), best.n_blocks, math.inf))
        )
        progress.advance()
        return descent.shorter(self._one_block, descent.swept(best.levels, FINAL)).levels

    def nested(self) -> Levels:
        """Start from the flat model; then split its blocks, which upper levels make cheaper, and refit."""
        descent = Descent(self._network, self._session, True, self._bounds)
        best = self._restacked(descent, descent.measured(self.flat()))
        for attempt in range(N_SPLITS):
            # The coarsest partition that is much finer than the blocks, from each start in turn.
            passed = self._passed[attempt % 2]
            finer = [fit for fit in passed if fit.n_blocks >= 3 * best.n_blocks] or passed[:1]
            pieces, owners = overlay(best.levels[0], finer[-1].levels[0])
            split = descent.leaps([pieces, best.levels[1][owners], *best.levels[2:]], best.n_blocks, math.inf)
            before, best = best, descent.shorter(best, self._restacked(descent, descent.narrowed(split)))
            self._session.progress.advance()
            if attempt and before.nats - best.nats <= _MIN_SPLIT_GAIN * (self._one_block.nats - best.nats):
                break
        return descent.shorter(self._one_block, descent.swept(best.levels, FINAL)).levels

    def _dense_groups(self) -> Ints:
        """Return Leiden's communities at a resolution that gives more of them than a flat model keeps."""
        problem, n_edges = Problem(self._graph), max(self._graph.total_weight, 1)
        resolution, strengths = max(2, math.sqrt(n_edges) / 30), np.array(self._graph.strengths)
        labels = optimise(
            problem.level,
            Potts(strengths, strengths, resolution / (2 * n_edges * problem.unit)),
            n_iterations=1,
            seed=self._session.random.getrandbits(63),
            threads=self._session.workers.count,
        )
        return labels.astype(np.int64)

    def _restacked(self, descent: Descent, fit: Fit) -> Fit:
        """Fit the upper levels anew, keep them if they are better, and let the lowest adapt."""
        lowest = fit.levels[0]
        stacked = descent.swept([lowest, *_stack(self._network.of_blocks(lowest), self._session)], CAREFUL)
        return descent.shorter(fit, stacked)


def _stack(network: Network, session: Session) -> Levels:
    """Find a hierarchy for a graph of blocks: halve it level by level, drop levels, and tune the rest."""
    first = descent = Descent(network, session, True)
    levels: list[Ints] = []
    while descent.network.n_nodes > 3:
        alone = descent.measured(under_root(np.arange(descent.network.n_nodes)))
        levels.append(descent.halved(alone, CAREFUL).levels[0])
        descent = Descent(descent.network.of_blocks(levels[-1]), session, True)
    levels.append(np.zeros(descent.network.n_nodes, np.int64))
    return _pruned(first, _tuned(first, _pruned(first, levels)))


def _pruned(descent: Descent, levels: Levels) -> Levels:
    """Drop the level that costs most, while there is one that does not pay."""
    best = descent.measured(levels)
    while len(levels) > 1:
        shorter = min(
            (
                descent.measured(
                    [*levels[:dropped], levels[dropped + 1][levels[dropped]], *levels[dropped + 2 :]]
                )
                for dropped in range(len(levels) - 1)
            ),
            key=lambda fit: fit.nats,
        )
        if shorter.nats > best.nats:
            break
        best, levels = shorter, shorter.levels
    return levels


def _tuned(descent: Descent, levels: Levels) -> Levels:
    """Improve each level under those above it, from the lowest up."""
    if len(levels) == 1:
        return levels
    lowest, *above = descent.stepped(descent.swept(levels, FINAL)).levels
    return [lowest, *_tuned(Descent(descent.network.of_blocks(lowest), descent.session, True), above)]
