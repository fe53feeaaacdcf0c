"""A result in words."""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from coterie.core.arrays import Flags
from coterie.core.errors import InputError, counted
from coterie.core.notebook import ROWS_SHOWN, notebook_table
from coterie.graphs.graph import Graph
from coterie.graphs.names import shown_names
from coterie.results.leaders import N_LEADERS, first_members, rank_members

if TYPE_CHECKING:
    from coterie.results.clustering import Clustering


def is_isolated_node(found: "Clustering") -> Flags:
    """Mark each community that is a single node without neighbors. Summaries count those separately."""
    is_single = found.sizes == 1
    if found.snapshot is None or found.member_noun != "node" or not is_single.any():
        return np.zeros(is_single.size, bool)
    graph = graph_used(found, found.snapshot)
    nodes = found.groups.members[found.groups.starts[:-1][is_single]]
    is_isolated = is_single.copy()
    for rows in (graph.csr, graph.in_csr):
        is_isolated[is_single] &= rows.indptr[nodes] == rows.indptr[nodes + 1]
    return is_isolated


def count_in_words(found: "Clustering") -> str:
    """Return a phrase such as "6 communities", or "6 communities and 19 isolated nodes"."""
    n_isolated = int(is_isolated_node(found).sum())
    communities = counted(found.n_communities - n_isolated, "community", "communities")
    return f"{communities} and {counted(n_isolated, 'isolated node')}" if n_isolated else communities


def summarize(found: "Clustering", top: int) -> str:
    """Describe the method, the graph, the sizes, the largest communities and the notes."""
    sizes = found.sizes[~is_isolated_node(found)]
    lines = [f"{found.get_description() or 'The clustering'}: {count_in_words(found)}"]
    graph = None if found.snapshot is None else graph_used(found, found.snapshot)
    if graph is not None:
        weights = f"weights from {graph.weight_column!r}" if graph.weight_column else "no weights"
        direction = "directed" if graph.directed else "undirected"
        size = f"{counted(graph.n_nodes, 'node')}, {counted(graph.n_edges, 'edge')}"
        lines.append(f"Graph: {size}, {direction}, {weights}")
    if (sentence := found.details.get("sentence")) and sentence not in found.notes:
        lines.append(str(sentence))
    if "quality" in found.details:
        lines.append(
            f"Objective ({found.details.get('objective', 'quality')}): {found.details['quality']:.6g}"
        )
    if sizes.size:
        lines.append(f"Sizes: largest {sizes.max():,}, median {np.median(sizes):g}, smallest {sizes.min():,}")
        if found.node_coverage < 1:
            lines.append(f"Coverage: {found.node_coverage:.1%} of the {found.member_noun}s")
        lines.append("Community     Size  Leaders")
        lines += [
            f"{number:>9} {size:>8,}  {names}" for number, size, names in _largest_communities(found, top)
        ]
        lines += _count_unlisted(found, top)
    return "\n".join([*lines, *(f"Note: {note}" for note in found.notes)])


def graph_used(found: "Clustering", graph: Graph) -> Graph:
    """Return the graph with the weights that the method read."""
    if found.origin.records_call and "weight" not in found.method_parameters:
        return graph.weighted_by(None)
    return _with_usable_weights(found, graph)


def _with_usable_weights(found: "Clustering", graph: Graph) -> Graph:
    try:
        return graph.weighted_by(found.origin.weight_used).checked()
    except InputError:  # Bad weights that nothing has read must not keep a result from being printed.
        return graph.weighted_by(None)


def _largest_communities(found: "Clustering", top: int) -> list[tuple[int, int, str]]:
    """Return the id, the size and the leaders of each of the `top` largest communities."""
    listed = np.flatnonzero(~is_isolated_node(found))[: max(top, 0)]
    groups = found.groups.take(listed)
    if found.snapshot is not None:
        # Weights make a leader even if the method ignored them, as they do in descriptions and pictures.
        groups = rank_members(_with_usable_weights(found, found.snapshot), groups).groups
    leaders = first_members(groups, np.full(listed.size, N_LEADERS))
    names = list(map(on_one_line, shown_names(found.nodes, found.snapshot, leaders.members)))
    return [
        (found.community_ids[community], found.sizes[community], ", ".join(names[start:end]))
        for community, (start, end) in zip(listed, pairwise(leaders.starts), strict=True)
    ]


def on_one_line(text: str) -> str:
    """Spell out control characters, which could drive a terminal."""
    return (
        text
        if text.isprintable()
        else "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    )


def _count_unlisted(found: "Clustering", top: int) -> list[str]:
    n_more = np.count_nonzero(~is_isolated_node(found)) - top
    return [f"... and {n_more:,} more"] if n_more > 0 else []


def as_html(found: "Clustering") -> str:
    """Return the small table that a notebook shows."""
    largest = _largest_communities(found, ROWS_SHOWN)
    rows = [dict(zip(("Community", "Size", "Leaders"), row, strict=True)) for row in largest]
    n_more = int(np.count_nonzero(~is_isolated_node(found))) - ROWS_SHOWN
    return notebook_table(repr(found).splitlines()[0].strip("<>"), rows, found.notes, n_more=n_more)
