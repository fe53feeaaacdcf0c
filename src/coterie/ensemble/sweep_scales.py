"""What a sweep knows of scales: where they end, and which of its steps is the best."""

from collections.abc import Sequence

import numpy as np

from coterie.algorithms.automatic.choice import LEAST_SAVING, choose_partition
from coterie.algorithms.automatic.description import Description, Fit
from coterie.algorithms.automatic.search import Search, by_length
from coterie.evaluation.comparison.pair_counting import adjusted_rand_index
from coterie.graphs.graph import Graph
from coterie.kernels.structure.components import components
from coterie.optimiser.constraints.demands import alone_where_missing
from coterie.results.clustering import Clustering, NodeClustering

_GIANT = 0.9
_DUST_SAVING = 0.5  # As a share of what the shortest description saves.
_DUST_OUTER_RATE = 0.5  # About the share of the edges that lie between communities.
_DUST_OUTER_RATE_OF_NOISE = 0.85


class Scales:
    """Measures the steps of one sweep. Where `auto` cannot describe the graph, it only counts."""

    def __init__(self, graph: Graph, threads: int | None, *, is_describable: bool) -> None:
        self._graph, pieces = graph, components(graph.csr)
        sizes = np.bincount(pieces)
        self._n_components = int(np.count_nonzero(sizes))
        self._n_isolated = int(np.count_nonzero(sizes == 1))
        self._n_linked = graph.n_nodes - self._n_isolated
        self._description = Description.of(graph, threads) if is_describable else None
        self._whole_length = self._description.fit(pieces).length if self._description else 0.0
        self._shortest: Fit | None = None
        self._fits: dict[int, tuple[float, float]] = {}

    def add(self, found: Clustering) -> None:
        """Measure a step's communities. The caller must keep them alive."""
        if self._description is not None:
            fit = self._description.fit(alone_where_missing(found.labels))
            self._fits[id(found)] = self._whole_length - fit.length, fit.outer_rate
            self._shortest = min(self._shortest or fit, fit, key=by_length)

    def saving(self, found: Clustering) -> float:
        """Return the nats by which a step's description is shorter than that of the components."""
        return self._fits.get(id(found), (0.0,))[0]

    def is_whole(self, found: Clustering) -> bool:
        return found.n_communities <= self._n_components

    def is_giant(self, found: Clustering) -> bool:
        return self.is_whole(found) or found.sizes[0] > _GIANT * self._n_linked

    def is_trivial(self, found: Clustering) -> bool:
        return self.is_tiny(found) or found.sizes[0] > _GIANT * self._n_linked

    def is_dust(self, found: Clustering) -> bool:
        """Tell whether communities have lost most of their edges, and most of what coarser ones saved."""
        if self.is_tiny(found) or self._shortest is None:
            return self.is_tiny(found)
        (saving, outer_rate), most = self._fits[id(found)], self._whole_length - self._shortest.length
        if self.is_giant(found):
            return False
        if most < LEAST_SAVING:
            return outer_rate > _DUST_OUTER_RATE_OF_NOISE
        return outer_rate > _DUST_OUTER_RATE and saving < _DUST_SAVING * most

    def is_tiny(self, found: Clustering) -> bool:
        if not (found.n_communities and self._n_linked):
            return True
        return 2 * (found.n_communities - self._n_isolated) > self._n_linked

    def find_best(self, results: Sequence[Clustering], seed: int) -> int | None:
        """Continue the search of `auto` from the shortest step, and return the step most like its answer."""
        if self._description is None or self._shortest is None:
            return None
        search = Search(self._description, seed, self._description.threads)
        answer = NodeClustering.from_labels(self._graph, choose_partition(search, self._shortest).fit.labels)
        merits = [(round(adjusted_rand_index(answer, each).score, 3), self.saving(each)) for each in results]
        tied = [at for at, merit in enumerate(merits) if np.allclose(merit, max(merits), rtol=1e-9)]
        return tied[len(tied) // 2]
