"""The search for the shortest description, from several starts."""

import random
from operator import attrgetter

import numpy as np

from coterie.algorithms.automatic.description import Description, Fit
from coterie.algorithms.automatic.sampling import Chain
from coterie.algorithms.automatic.views import View
from coterie.core.arrays import Ids
from coterie.kernels.structure.components import components
from coterie.optimiser.engine.level import Level
from coterie.optimiser.engine.objective import Objective
from coterie.optimiser.engine.options import SearchOptions
from coterie.optimiser.engine.search import optimise

# A smaller graph takes so little time that it gets more starts and rounds.
_THOROUGH_BELOW_EDGES, _THOROUGH_IF_PLAIN_BELOW_EDGES = 100_000, 30_000
# Communities that save this many nats per node are found from any start. Loose ones must save more.
_PLAIN_SAVING, _PLAIN_SAVING_IF_LOOSE, _LOOSE_OUTER_RATE = 2.0, 6.0, 0.45

_MELTING_SWEEPS, _MELTED_FROM_SIZE = 20, 30
_MOST_MELTS, _LEAST_MELTING_PROGRESS = 4, 0.05

by_length = attrgetter("length")


def _by_promise(fit: Fit) -> tuple[bool, float]:
    """A single community is a dead end, though other partitions may still be longer."""
    return fit.n_communities == 1, fit.length


class Search:
    """Runs the optimiser on one graph, each time with another seed."""

    def __init__(self, description: Description, seed: int, threads: int | None) -> None:
        self.description, self.threads, self._random = description, threads, random.Random(seed)
        self.is_thorough = description.n_edges < _THOROUGH_BELOW_EDGES

    def draw_seed(self) -> int:
        return self._random.getrandbits(62)

    def on(self, description: Description) -> "Search":
        """Return a search of a graph that derives from this one, with no more effort than this."""
        search = Search(description, self.draw_seed(), self.threads)
        search.is_thorough = self.is_thorough
        return search

    def find_shortest(self) -> Fit:
        """Start from modularity, which finds large communities, and from single nodes, for small ones."""
        first = self.start_at(1.0)
        starts, fits = [first], []
        if 1 < first.n_communities < self.description.n_linked:
            view, objective = self.description.objective_near(first)
            fits.append(self.description.fit(self.sketch(view.level, objective)))
            del view, objective
        best = min([first, *fits], key=by_length)
        if self._is_plain(best) and self.description.n_edges >= _THOROUGH_IF_PLAIN_BELOW_EDGES:
            self.is_thorough = False
            return self.finish(best)
        if self.is_thorough:
            starts += [self.start_at(each) for each in (0.5, first.resolution, 3 * first.resolution)]
        else:
            view = self.description.objective_near(first)[0]
            starts.append(self.description.fit(self.raise_modularity(view, first.resolution)))
        fits += map(self.shorten, starts)
        fits.sort(key=_by_promise)
        best = min(map(self.finish, fits[: 3 if self.is_thorough else 1]), key=by_length)
        return self._melt(best)

    def _melt(self, fit: Fit) -> Fit:
        """Greedy moves freeze the boundaries of large, loose communities. Sampling sets them free again."""
        for _ in range(_MOST_MELTS):
            is_small = self.description.n_linked < _MELTED_FROM_SIZE * fit.n_communities
            if fit.length >= 0 or is_small or self._is_plain(fit):
                break
            chain = Chain(self.description.plain_view, fit.labels, self.draw_seed(), is_sized=True)
            melted = self.shorten(self.description.fit(chain.run(_MELTING_SWEEPS)))
            before, fit = fit.length, min(fit, melted, key=by_length)
            if before - fit.length < _LEAST_MELTING_PROGRESS * abs(fit.length):
                break
        return fit

    def start_at(self, resolution: float) -> Fit:
        """Raise modularity with the weights' ranks, and unless that is a plain success, in other ways too."""
        description = self.description
        fit = description.fit(self.raise_modularity(description.ranked_view(), resolution))
        if description.classes is None or (self._is_plain(fit) and not self.is_thorough):
            return fit
        views = [description.plain_view, *([description.given_view()] if self.is_thorough else [])]
        others = (description.fit(self.raise_modularity(view, resolution)) for view in views)
        return min(fit, *others, key=by_length)

    def raise_modularity(self, view: View, resolution: float, *, is_final: bool = False) -> Ids:
        options = self._options()._replace(n_iterations=2) if is_final else self._options_of_a_start()
        return optimise(view.level, view.modularity(resolution), options._replace(anneal=True))

    def sketch(self, level: Level, objective: Objective) -> Ids:
        """Make one search from single nodes."""
        return optimise(level, objective, self._options_of_a_start())

    def shorten(self, fit: Fit) -> Fit:
        """Make one iteration of Leiden on the length, and fit the model again.

        Leiden's communities are connected. A start whose communities are not, as after sampling, is never
        returned, even if it is shorter.
        """
        if fit.n_communities == 1:
            return fit
        view, objective = self.description.objective_near(fit)
        moved = self.description.fit(optimise(view.level, objective, self._options(), fit.labels))
        return fit if fit.length <= moved.length and self._is_connected(fit) else moved

    def finish(self, fit: Fit) -> Fit:
        """Shorten the description until a round adds little to what has been saved."""
        n_rounds, least_progress = (
            (6, 0.001) if self.is_thorough else (2, 0.03) if self._is_plain(fit) else (3, 0.02)
        )
        for _ in range(n_rounds):
            before, fit = fit.length, self.shorten(fit)
            # While nothing is saved, a large graph gets another round only if that may change.
            bar = (
                fit.length / 3
                if fit.length > 0 and not self.is_thorough
                else least_progress * abs(fit.length)
            )
            if before - fit.length <= bar:
                break
        return fit

    def _is_connected(self, fit: Fit) -> bool:
        n_pieces = np.count_nonzero(np.bincount(components(self.description.csr, within=fit.labels)))
        return bool(n_pieces == np.count_nonzero(np.bincount(fit.labels)))

    def _is_plain(self, fit: Fit) -> bool:
        saving = -fit.length / self.description.n_linked
        return saving > (_PLAIN_SAVING if fit.outer_rate < _LOOSE_OUTER_RATE else _PLAIN_SAVING_IF_LOOSE)

    def _options(self) -> SearchOptions:
        return SearchOptions(1, self.draw_seed(), self.threads, label="Shortening the description")

    def _options_of_a_start(self) -> SearchOptions:
        """On a large graph a start is made by Louvain, since the later rounds refine it."""
        return self._options()._replace(refine=self.is_thorough)
