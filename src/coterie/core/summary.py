"""A result in words."""

from typing import TYPE_CHECKING

import numpy as np

from coterie.core.arrays import Floats
from coterie.core.errors import counted
from coterie.core.graph import Graph

if TYPE_CHECKING:
    from coterie.core.clustering import Clustering

_MEMBERS_SHOWN = 5


def summarize(found: "Clustering", top: int) -> str:
    """Describe the method, the graph, the sizes, the largest communities and the notes."""
    sizes = found.groups.sizes()
    method = found.get_description() or "The clustering"
    lines = [f"{method}: {counted(sizes.size, 'community', 'communities')}"]
    graph = None if found.snapshot is None else _graph_used(found, found.snapshot)
    if graph is not None:
        weights = f"weights from {graph.weight_column!r}" if graph.weight_column else "no weights"
        direction = "directed" if graph.directed else "undirected"
        size = f"{counted(graph.n_nodes, 'node')}, {counted(graph.n_edges, 'edge')}"
        lines.append(f"Graph: {size}, {direction}, {weights}")
    if "quality" in found.details:
        lines.append(
            f"Objective ({found.details.get('objective', 'quality')}): {found.details['quality']:.6g}"
        )
    if sizes.size:
        lines.append(f"Sizes: largest {sizes.max():,}, median {np.median(sizes):g}, smallest {sizes.min():,}")
        if found.node_coverage < 1:
            lines.append(f"Coverage: {found.node_coverage:.1%} of the {found.member_noun}s")
        lines += _largest_communities(
            found, np.zeros(len(found.nodes)) if graph is None else graph.strengths, top
        )
    return "\n".join([*lines, *(f"Note: {note}" for note in found.notes)])


def _graph_used(found: "Clustering", graph: Graph) -> Graph:
    if found.method_parameters and "weight" not in found.method_parameters:
        return graph.weighted_by(None)
    return graph.weighted_by(found.method_parameters.get("weight", "weight"))


def _largest_communities(found: "Clustering", centrality: Floats, top: int) -> list[str]:
    lines = ["Community     Size  Best-connected members"]
    starts, members = found.groups
    for community in range(min(top, found.n_communities)):
        inside = members[starts[community] : starts[community + 1]]
        central = inside[np.argsort(-centrality[inside], kind="stable")[:_MEMBERS_SHOWN]]
        # Control characters in a name could drive the terminal.
        names = (name if name.isprintable() else ascii(name) for name in map(str, found.nodes.take(central)))
        lines.append(f"{found.community_ids[community]:>9} {inside.size:>8,}  {', '.join(names)}")
    if found.n_communities > top:
        lines.append(f"... and {found.n_communities - top:,} more")
    return lines
