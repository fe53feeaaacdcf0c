"""`as_graph`: the door through which every kind of input becomes a `Graph`."""

import sys
from pkgutil import resolve_name
from typing import Any, TypeAlias

from coterie.core.errors import InputError
from coterie.core.graph import OWN_WEIGHTS, Duplicates, Graph, Weight

GraphLike: TypeAlias = Any

# (module, class, adapter). Both go by name, so that a library is imported only by a caller who
# uses it. An adapter takes the object and the weight's name, which a table needs to pick columns.
_TABLE_ADAPTERS = (
    ("builtins", "str", "coterie.readwrite.graphs:from_path"),
    ("os", "PathLike", "coterie.readwrite.graphs:from_path"),
    ("io", "IOBase", "coterie.readwrite.graphs:from_path"),
    ("polars", "DataFrame", "coterie.interop.frames:from_polars"),
    ("polars", "LazyFrame", "coterie.interop.frames:from_polars"),
    ("pandas", "DataFrame", "coterie.interop.frames:from_pandas"),
    ("pyarrow", "Table", "coterie.interop.frames:from_arrow"),
    ("pyarrow", "RecordBatch", "coterie.interop.frames:from_arrow"),
    ("pyarrow", "RecordBatchReader", "coterie.interop.frames:from_arrow"),
)
_ADAPTERS = (
    ("networkx", "Graph", "coterie.interop.networkx:from_networkx"),
    ("igraph", "Graph", "coterie.interop.igraph:from_igraph"),
    ("networkit", "Graph", "coterie.interop.networkit:from_networkit"),
    ("rustworkx", "PyGraph", "coterie.interop.rustworkx:from_rustworkx"),
    ("rustworkx", "PyDiGraph", "coterie.interop.rustworkx:from_rustworkx"),
    ("scipy.sparse", "sparray", "coterie.interop.scipy:from_scipy"),
    ("scipy.sparse", "spmatrix", "coterie.interop.scipy:from_scipy"),
    ("numpy", "ndarray", "coterie.interop.matrices:from_array"),
    *_TABLE_ADAPTERS,
    ("collections.abc", "Iterable", "coterie.interop.pairs:from_iterable"),
)
_KEPT_AS_GIVEN = ("networkx", "igraph")


def is_instance(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_table(source: object) -> bool:
    """Tell a data frame or a file, which have columns to choose from."""
    return any(is_instance(source, module, name) for module, name, _ in _TABLE_ADAPTERS)


def convert(source: GraphLike, weight: Weight = OWN_WEIGHTS, /, **choices: Any) -> Graph:
    """Return `source` as a graph with its own weights, which are not yet checked."""
    if choices and not is_table(source):
        raise InputError(
            f"Only a table or a file takes {', '.join(choices)}; a {type(source).__name__} does not."
        )
    if isinstance(source, Graph):
        return source
    for module, name, adapter in _ADAPTERS:
        if is_instance(source, module, name):
            weight_name = weight if weight is None or isinstance(weight, str) else OWN_WEIGHTS
            return resolve_name(adapter)(source, weight_name, **choices)
    raise InputError(
        f"A {type(source).__name__} is not a graph; pass a path, a table or list of edges, "
        "a matrix, or a graph from networkx, igraph, NetworKit or rustworkx."
    )


def as_graph(
    graph: GraphLike,
    *,
    weight: Weight = OWN_WEIGHTS,
    directed: bool | None = None,
    source: str | int | None = None,
    target: str | int | None = None,
    time: str | int | None = None,
    layer: str | int | None = None,
    duplicates: Duplicates = None,
) -> Graph:
    """Convert once, to reuse in many calls. A `Graph` is returned as it is.

    Parameters
    ----------
    graph
        A graph object, a matrix, a table or list of edges, or the path of a file.
    weight
        The edge attribute or column of weights, a list in the order of the edges, or None.
    directed, source, target, time, layer, duplicates
        For a table or a file, as in `read_graph`.
    """
    choices = {
        "directed": directed,
        "source": source,
        "target": target,
        "time": time,
        "layer": layer,
        "duplicates": duplicates,
    }
    given = {name: value for name, value in choices.items() if value is not None}
    return convert(graph, weight, **given).weighted_by(weight).checked()


def shown_graph(source: GraphLike, graph: Graph) -> GraphLike:
    """Return what a result gives as its `graph`: the caller's own graph object, or ours."""
    is_kept = source is graph or any(is_instance(source, module, "Graph") for module in _KEPT_AS_GIVEN)
    return source if is_kept else graph
