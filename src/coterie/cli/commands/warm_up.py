"""`coterie warm-up`."""

import io
import time
from itertools import combinations
from typing import TYPE_CHECKING, Annotated, Any

import typer

import coterie
from coterie.cli.messages import say
from coterie.core.errors import counted

if TYPE_CHECKING:
    from coterie.core.graph import Graph
    from coterie.core.parameters import Parameter

_N_CLIQUES, _CLIQUE_SIZE = 8, 6
# These have kernels that only a graph of a million edges reaches.
_WITH_LARGE_PATHS = ("leiden", "louvain")
_LARGE_NODES, _LARGE_REACH = 200_000, 5
# A value for each parameter that has no default, by name or else by type.
_EXAMPLES: dict[str, Any] = {"seeds": ["n0", "n1", "n2"], "seed_node": "n0"}


def warm_up(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[METHOD]...", help="By default, all methods.")
    ] = None,
) -> None:
    """Compile the methods now and not on first use, as for a container image."""
    from coterie.core.kernel_cache import cache_folder
    from coterie.core.progress import Progress
    from coterie.core.registry import find_method, method_names

    started = time.monotonic()
    methods = [find_method(name) for name in names or method_names()]
    graphs = _small_graphs()
    with Progress("Compiling", len(methods)) as progress:
        for method in methods:
            required = {name: _example(each) for name, each in method.parameters.items() if each.required}
            for graph in [*graphs, _large_graph()] if method.name in _WITH_LARGE_PATHS else graphs:
                found = method(method.example(graph), seed=0, **required)
                found.summary()
                found.to_frame()
            progress.advance()
    ready = f"{counted(len(methods), 'method')} ready after {time.monotonic() - started:.0f} s"
    say(f"{ready}; the compiled code is in {cache_folder()}.")


def _small_graphs() -> list["Graph"]:
    """Read a ring of cliques as plain, weighted and directed, with a repeat and a loop to merge."""
    n_nodes = _N_CLIQUES * _CLIQUE_SIZE
    pairs = [(0, 0), (0, 1)]
    for first in range(0, n_nodes, _CLIQUE_SIZE):
        pairs += [*combinations(range(first, first + _CLIQUE_SIZE), 2), (first, (first - 1) % n_nodes)]
    text = "".join(f"n{source},n{target},{1 + target % 3}\n" for source, target in pairs)
    forms: list[dict[str, Any]] = [{"weight": None}, {}, {"directed": True}]
    return [coterie.read_graph(io.StringIO(text), **form) for form in forms]


def _large_graph() -> "Graph":
    """Join each node of a path to the next few."""
    import scipy.sparse

    offsets = [offset for offset in range(-_LARGE_REACH, _LARGE_REACH + 1) if offset]
    band = scipy.sparse.diags_array([1.0] * len(offsets), offsets=offsets, shape=(_LARGE_NODES, _LARGE_NODES))
    return coterie.as_graph(band)


def _example(parameter: "Parameter") -> Any:
    return _EXAMPLES.get(parameter.name, 0.5 if "float" in repr(parameter.annotation) else 3)
