"""`coterie warm-up`."""

import io
import time
from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, Annotated, Any

import typer

import coterie
from coterie.cli.messages import say
from coterie.core.errors import counted

if TYPE_CHECKING:
    from coterie.graphs.graph import Graph
    from coterie.registry.entries import Method

_N_CLIQUES, _CLIQUE_SIZE = 8, 6
_FILES = {
    "edgelist": "1 2\n2  3\n",
    "sif": "a likes b\n",
    "gml": 'graph [ node [ id 1 label "a" ] edge [ source 1 target 1 ] ]',
}


def warm_up(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[METHOD]...", help="By default all methods, and all else that compiles."),
    ] = None,
) -> None:
    """Compile now and not on first use, as for a container image."""
    from coterie.registry.methods import all_methods, find_method
    from coterie.runtime.kernel_cache import cache_folder
    from coterie.runtime.progress import Progress

    started = time.monotonic()
    methods = list(map(find_method, names)) if names else list(filter(_can_run, all_methods()))
    graphs = _small_graphs()
    jobs: list[Callable[[list[Graph]], None]] = [partial(_run, method) for method in methods]
    if not names:
        jobs += [_score, _read, _draw, _generate, _build, _combine]
    with Progress("Compiling", len(jobs)) as progress:
        for job in jobs:
            job(graphs)
            progress.advance()
    ready = counted(len(methods), "method") + ("" if names else " and all the rest")
    say(f"{ready} ready after {time.monotonic() - started:.0f} s; the compiled code is in {cache_folder()}.")


def _can_run(method: "Method") -> bool:
    """Another package's method may need an argument for which it gives no example."""
    required = {name for name, parameter in method.parameters.items() if parameter.required}
    return method.installed and required <= method.example_arguments([]).keys()


def _run(method: "Method", graphs: list["Graph"]) -> None:
    further = [(_band(run.nodes, run.reach), run.arguments) for run in method.warm_up]
    for graph, arguments in [*((graph, {}) for graph in graphs), *further]:
        example = method.example_arguments(graph.nodes, n_groups=3)
        found = method(method.example(graph), seed=0, **{**example, **arguments})
        found.summary()
        found.to_frame()


def _score(graphs: list["Graph"]) -> None:
    for graph in graphs:
        partition = coterie.algorithms.leiden(graph, seed=0)
        for found in (partition, coterie.algorithms.ego_networks(graph)):
            coterie.evaluation.evaluate(found)
            coterie.evaluation.compare(found, [node % 2 for node in range(graph.n_nodes)])


def _read(_: list["Graph"]) -> None:
    for format, text in _FILES.items():
        coterie.read_graph(io.StringIO(text), format=format)
    coterie.read_graph(io.StringIO("source,target\n" + 2**17 * "a,b\n"))  # So long a table is compacted.


def _draw(graphs: list["Graph"]) -> None:
    from coterie.description.ties import Ties
    from coterie.viz.page.edges import EdgeLimits, choose_arcs

    found = coterie.algorithms.leiden(graphs[0], seed=0)
    coterie.viz.report_html(found)
    choose_arcs(Ties(None, found), EdgeLimits(budget=1, most_members=1, seed=0))  # As for a large graph.
    coterie.algorithms.greedy_modularity(graphs[0]).dendrogram.to_linkage()


def _generate(_: list["Graph"]) -> None:
    coterie.benchmark.LFR(300, 3, 1.5, 0.2, average_degree=8, seed=0)
    coterie.benchmark.ABCD(300, 3, 1.5, 0.2, average_degree=8, seed=0)
    coterie.benchmark.PP(3, 10, 0.5, 0.1, seed=0)


def _build(graphs: list["Graph"]) -> None:
    coterie.build.backbone(graphs[1], k=2)
    coterie.build.correlation(graphs[1].to_scipy())
    coterie.build.projection(graphs[0].to_frame(), nodes=0, via=1)


def _combine(graphs: list["Graph"]) -> None:
    coterie.ensemble.update(coterie.ensemble.consensus(graphs[0], seed=0), graphs[1], seed=0)
    coterie.ensemble.update(coterie.ensemble.hierarchy(graphs[0], 3, seed=0), graphs[1], seed=0)
    coterie.evaluation.assess(graphs[1], coterie.algorithms.leiden(graphs[1], seed=0), seed=0)


def _small_graphs() -> list["Graph"]:
    """Read a ring of cliques as plain, weighted and directed, with a repeat and a loop to merge."""
    n_nodes = _N_CLIQUES * _CLIQUE_SIZE
    pairs = [(0, 0), (0, 1)]
    for first in range(0, n_nodes, _CLIQUE_SIZE):
        pairs += [*combinations(range(first, first + _CLIQUE_SIZE), 2), (first, (first - 1) % n_nodes)]
    text = "".join(f"n{source},n{target},{1 + target % 3}\n" for source, target in pairs)
    forms: list[dict[str, Any]] = [{"weight": None}, {}, {"directed": True}]
    return [coterie.read_graph(io.StringIO(text), **form) for form in forms]


def _band(n_nodes: int, reach: int) -> "Graph":
    """Join each node of a path to the next few."""
    import scipy.sparse

    offsets = [offset for offset in range(-reach, reach + 1) if offset]
    band = scipy.sparse.diags_array([1.0] * len(offsets), offsets=offsets, shape=(n_nodes, n_nodes))
    return coterie.as_graph(band)
