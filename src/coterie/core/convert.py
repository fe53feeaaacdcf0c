"""`as_graph`: the door through which every kind of input becomes a `Graph`."""

import sys
from pkgutil import resolve_name
from typing import Any, TypeAlias

from coterie.core.errors import InputError
from coterie.core.graph import OWN_WEIGHTS, Graph, Weight

GraphLike: TypeAlias = Any

# (module, class, adapter). Both go by name, so that a library is imported only by a caller who
# uses it. An adapter takes the object and the weight's name, which a table needs to pick columns.
_ADAPTERS = (
    ("builtins", "str", "coterie.readwrite.graphs:from_path"),
    ("os", "PathLike", "coterie.readwrite.graphs:from_path"),
    ("io", "IOBase", "coterie.readwrite.graphs:from_path"),
    ("networkx", "Graph", "coterie.interop.networkx:from_networkx"),
    ("igraph", "Graph", "coterie.interop.igraph:from_igraph"),
    ("scipy.sparse", "sparray", "coterie.interop.scipy:from_scipy"),
    ("scipy.sparse", "spmatrix", "coterie.interop.scipy:from_scipy"),
    ("collections.abc", "Iterable", "coterie.interop.pairs:from_iterable"),
)
_KEPT_AS_GIVEN = ("networkx", "igraph")


def _is_instance(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def convert(source: GraphLike, weight: Weight = OWN_WEIGHTS) -> Graph:
    """Return `source` as a graph with its own weights, which are not yet checked."""
    if isinstance(source, Graph):
        return source
    for module, name, adapter in _ADAPTERS:
        if _is_instance(source, module, name):
            weight_name = weight if weight is None or isinstance(weight, str) else OWN_WEIGHTS
            return resolve_name(adapter)(source, weight_name)
    raise InputError(
        f"A {type(source).__name__} is not a graph; pass a path, a table or list of edges, "
        "a matrix, or a graph from networkx or igraph."
    )


def as_graph(source: GraphLike, *, weight: Weight = OWN_WEIGHTS) -> Graph:
    """Convert once, to reuse in many calls. A `Graph` is returned as it is.

    Parameters
    ----------
    source
        A graph object, a matrix, a table or list of edges, or the path of a file.
    weight
        The edge attribute or column of weights, a list in the order of the edges, or None.
    """
    return convert(source, weight).weighted_by(weight).checked()


def shown_graph(source: GraphLike, graph: Graph) -> GraphLike:
    """Return what a result gives as its `graph`: the caller's own graph object, or ours."""
    return source if any(_is_instance(source, module, "Graph") for module in _KEPT_AS_GIVEN) else graph
