"""What the report says in words."""

import reprlib

import numpy as np

import coterie
from coterie import evaluation
from coterie.core.errors import counted
from coterie.ensemble.assessment.verdict import Assessment
from coterie.results.sliced import SlicedClustering
from coterie.results.summary import count_in_words, is_isolated_node
from coterie.viz.scene import Scene


def summary_of(scene: Scene, assessment: Assessment | None) -> list[str]:
    """Describe the network and the communities for a reader who knows neither."""
    graph, found, sizes = scene.graph, scene.found, scene.found.sizes[~is_isolated_node(scene.found)]
    kind = "directed " * graph.directed + "weighted " * graph.weighted
    of_edges = " of connections" * (found.member_noun == "edge")
    finder = f"The method {found.method_name} found" if found.method_name else "There are"
    sentences = [
        f"This {kind}network has {counted(graph.n_nodes, 'node')}",
        f"and {counted(graph.n_edges, 'connection')}.",
        f"{finder} {count_in_words(found)}{of_edges} in it.",
    ]
    if isinstance(found, SlicedClustering):
        slices = counted(len(found.slices), found.slice_column)
        sentences.append(f"It has {slices}, and a node counts as a member if it was one in any of them.")
    if np.unique(sizes).size == 1:
        sentences.append(
            f"{'Each' if sizes.size > 1 else 'The'} community has {counted(sizes[0], 'member')}."
        )
    elif sizes.size:
        sentences.append(
            f"The largest, around {scene.leaders[0]}, has {sizes.max():,} members "
            f"({sizes.max() / graph.n_nodes:.0%} of the nodes); a typical one has "
            f"{np.quantile(sizes, 0.5, method='lower'):,} and the smallest {sizes.min():,}."
        )
    counts = np.bincount(scene.stats.groups.members, minlength=graph.n_nodes)
    for count, where in ((np.sum(counts > 1), "more than one"), (np.sum(counts == 0), "no")):
        if count:
            sentences.append(f"{counted(int(count), 'node is', 'nodes are')} in {where} community.")
    return [" ".join(sentences), *_cohesion(scene, assessment)]


def _cohesion(scene: Scene, assessment: Assessment | None) -> list[str]:
    """Say how much stays inside the communities. A verdict has the modularity, so it is not said twice."""
    stats, graph = scene.stats, scene.graph
    if stats.kind not in ("partition", "partial") or graph.negative_edge or not graph.n_edges:
        return []
    inside = stats.inner_weights.sum() / graph.total_weight
    stays = f"{inside:.0%} of the connections{', by weight,' * graph.weighted} stay inside a community"
    if assessment is not None and not assessment.significant:
        return [f"{stays}. That is no sign of groups here, as the method does as well on random networks."]
    if assessment is not None:
        return [f"{stays}."]
    is_modularity = scene.found.details.get("objective") == "modularity"
    resolution = scene.found.method_parameters.get("resolution", 1) if is_modularity else 1
    modularity = evaluation.newman_girvan_modularity(graph, stats.labels, resolution=resolution).score
    at = "" if resolution == 1 else f" at resolution {resolution:g}"
    return [f"{stays} (modularity {modularity:.3f}{at}). That alone does not show that the groups are real."]


def method_facts(scene: Scene) -> list[tuple[str, str]]:
    """List what is needed to find these communities again."""
    parameters = scene.found.method_parameters
    unset = ", ".join(name for name, value in parameters.items() if value is None)
    return [
        ("method", scene.found.method_name or "not recorded"),
        *((name, reprlib.repr(value)) for name, value in parameters.items() if value is not None),
        *([("not set", unset)] if unset else []),
        ("made with", f"coterie {coterie.__version__}"),
    ]
