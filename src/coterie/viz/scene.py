"""A clustering on its graph, prepared for drawing: which communities show, where and in what colour."""

from functools import cached_property
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge
from scipy.sparse import csr_array

from coterie.core.arrays import Floats, Ints
from coterie.core.errors import InputError, counted
from coterie.description.reach import as_rows, links_between, weights_to_communities
from coterie.description.ties import Ties
from coterie.graphs.convert import GraphLike
from coterie.graphs.groups import Groups
from coterie.graphs.names import has_names
from coterie.registry.parameters import Parameter
from coterie.results.clustering import Clustering
from coterie.results.coerce import ClusteringLike, as_clustering
from coterie.results.summary import count_in_words, is_isolated_node
from coterie.runtime.seeds import resolve_seed
from coterie.viz.layout import place_discs, with_margins
from coterie.viz.palette import NEUTRAL, colors_of, spread_colors
from coterie.viz.stress import Points

MOST_COMMUNITIES = 500


def check_count(name: str, value: int | None) -> int | None:
    """Refuse what is neither None nor a whole number from 1."""
    return Parameter(name, Annotated[int, Ge(1)] | None, None, "").check(value, "A plot")


def count_communities(count: int) -> str:
    return counted(count, "community", "communities")


class Scene:
    """The largest communities get a place each, in order; the last place holds all other nodes.

    Attributes
    ----------
    shown
        The position in the clustering of the community at each place.
    notes
        Which communities have no place.
    """

    def __init__(
        self,
        graph: GraphLike,
        clustering: ClusteringLike,
        *,
        top_k: int | None = None,
        min_size: int | None = None,
        cmap: Any = None,
        seed: int = 0,
    ) -> None:
        if clustering is None:
            graph, clustering = None, graph
        if isinstance(graph, Clustering) or (graph is None and getattr(clustering, "graph", None) is None):
            raise InputError("Pass the graph and then its clustering, or only a result that has its graph.")
        self.found = found = as_clustering(clustering, graph)
        if not (found.n_communities and found.sizes.all()):
            raise InputError("There is nothing to draw: the clustering has no community, or an empty one.")
        self.ties = Ties(graph, found)
        self.stats, self.graph, self.seed = self.ties.stats, self.ties.graph, resolve_seed(seed)
        top_k, min_size = check_count("top_k", top_k), check_count("min_size", min_size)
        large = np.argsort(-found.sizes, kind="stable")[: np.count_nonzero(found.sizes >= (min_size or 1))]
        if not large.size:
            raise InputError(f"No community has {min_size:,} nodes; lower min_size to {found.sizes.max():,}.")
        # Isolated nodes are drawn together in grey, or they would use up the room and the colours.
        is_isolated = is_isolated_node(found)
        self.n_isolated = 0 if is_isolated.all() else int(is_isolated.sum())
        large = large[~is_isolated[large]] if self.n_isolated else large
        self.shown: Ints = large[: min(top_k or MOST_COMMUNITIES, MOST_COMMUNITIES)]
        self.n_shown = self.shown.size
        self.sizes = found.sizes[self.shown]
        self.palette = colors_of(cmap, self.n_shown)

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    @property
    def title(self) -> str:
        by = f" ({self.found.method_name})" if self.found.method_name else ""
        return f"{count_in_words(self.found)} among {counted(self.graph.n_nodes, 'node')}{by}"

    @property
    def notes(self) -> list[str]:
        if self.n_shown == self.found.n_communities - self.n_isolated:
            return []
        covered = (
            np.count_nonzero(np.bincount(self.stats.groups.take(self.shown).members)) / self.graph.n_nodes
        )
        return [
            f"Shown: the {self.n_shown:,} largest of {count_in_words(self.found)}, "
            f"with {np.floor(1000 * covered) / 10:g}% of the nodes."
        ]

    @cached_property
    def names(self) -> list[str]:
        """The name of every community of the clustering, or else its number."""
        given = self.found.details.get("community_names")
        return list(map(str, self.found.community_ids.tolist() if given is None else given))

    @cached_property
    def leaders(self) -> list[str]:
        """The name of the first leader of the community at each place."""
        ranked = self.ties.ranking.groups
        return self.ties.names(ranked.members[ranked.starts[self.shown]])

    @cached_property
    def has_text_names(self) -> bool:
        """Whether the nodes' names mean something to a reader, as mere numbers do not."""
        return has_names(self.graph) or self.graph.nodes.array.dtype == object

    @cached_property
    def shares(self) -> csr_array:
        """One row per node and one column per place, with the node's share in that community."""
        return self._by_place(*self.stats.allocation)

    def _by_place(self, groups: Groups, values: Floats) -> csr_array:
        return self.ties.by_community(groups, values)[:, self.shown].tocsr()

    @cached_property
    def ranks(self) -> Ints:
        """Each node's place among the leaders of the community that it is drawn in, from 0."""
        ranked = self.ties.ranking.groups.take(self.shown)
        places = ranked.owners()
        is_home = self.homes[ranked.members] == places
        ranks = np.full(self.graph.n_nodes, self.graph.n_nodes)
        ranks[ranked.members[is_home]] = (np.arange(places.size) - ranked.starts[places])[is_home]
        return ranks

    @cached_property
    def homes(self) -> Ints:
        """The place at which each node is drawn: where its share is largest, then its weight."""
        entries = self.shares.tocoo()
        pulls = np.zeros(entries.nnz)
        if np.diff(self.shares.indptr).max() > 1:
            ranked, inside = self.ties.ranking
            inside = np.maximum(inside, np.finfo(float).tiny)  # A member beats a mere share.
            pulls = self._by_place(ranked, inside)[entries.row, entries.col]
        order = np.lexsort((-pulls, -entries.data, entries.row))
        best = order[np.unique(entries.row[order], return_index=True)[1]]
        homes = np.full(self.graph.n_nodes, self.n_shown)
        homes[entries.row[best]] = entries.col[best]
        return homes

    @cached_property
    def arcs(self) -> Floats:
        """The weight from each place to each other. An edge is split as its ends' shares are."""
        if np.diff(self.ties.shares.indptr).max() <= 1:
            arcs = self.ties.between[self.shown][:, self.shown].toarray()
        else:  # The links among all communities could be far more work.
            reach = weights_to_communities(self.ties.outgoing, as_rows(self.shares), self.n_shown)
            arcs = links_between(self.shares, reach).toarray()
        np.fill_diagonal(arcs, 0)
        return arcs

    @cached_property
    def links(self) -> Floats:
        """The weight between each two places, in both directions."""
        return self.arcs + self.arcs.T if self.graph.directed else self.arcs

    def discs(self, sizes: Ints) -> tuple[Points, Floats]:
        """Return a centre and a radius for so many nodes at each place, and perhaps at the last."""
        radii = np.sqrt(sizes)
        links = np.pad(self.links, (0, sizes.size - self.n_shown))
        centers = np.zeros(sizes.size, complex)
        used = sizes > 0
        centers[used] = place_discs(radii[used], links[np.ix_(used, used)], self.rng())
        return centers, radii

    def colors(self, centers: Points | None = None, radii: Floats | None = None) -> list[str]:
        """Return a colour a place. Communities that touch differ first of all, then linked ones."""
        closeness = self.links / (self.links.sum(axis=1, keepdims=True) + np.finfo(float).tiny)
        closeness += (self.shares.T @ self.shares).toarray() > 0
        if centers is None or radii is None:
            closeness += 10 * np.eye(self.n_shown, k=-1)
        else:
            centers, reach = centers[: self.n_shown], with_margins(radii[: self.n_shown])
            gaps = np.abs(np.subtract.outer(centers, centers)) / np.add.outer(reach, reach)
            closeness += 10 / np.maximum(gaps, 1) ** 8
        return [*(self.palette[each] for each in spread_colors(closeness, len(self.palette))), NEUTRAL]

    def strongest_links(self, most: int) -> tuple[Ints, Ints]:
        """Return at most so many pairs of linked places, favouring the strongest of each place."""
        first, second = np.nonzero(np.triu(self.links))
        ranks = np.argsort(np.argsort(-self.links, axis=1, kind="stable"), axis=1)
        rank = np.minimum(ranks[first, second], ranks[second, first])
        kept = np.lexsort((-self.links[first, second], rank))[:most]
        return first[kept], second[kept]
