"""`as_clustering`, which turns plain lists, labels, mappings and tables into a clustering."""

from collections.abc import Collection, Iterable
from itertools import repeat
from typing import Any, TypeAlias

import numpy as np

from coterie.core.arrays import Array, Ints, frozen
from coterie.core.errors import InputError
from coterie.core.remedies import without_options
from coterie.graphs.convert import GraphLike, convert, is_instance
from coterie.graphs.groups import Groups
from coterie.graphs.nodes import Nodes, is_missing, plain_integers
from coterie.results.clustering import Clustering, NodeClustering
from coterie.results.hierarchy import Hierarchy
from coterie.results.memberships import order_by_size

ClusteringLike: TypeAlias = Any

_FORMS = "pass lists of nodes, one label per node, or a mapping from node to community"


def as_clustering(
    given: ClusteringLike,
    graph: GraphLike = None,
    *,
    order: Nodes | None = None,
    node: str | int | None = None,
    community: str | int | None = None,
    level: int | None = None,
) -> Clustering:
    """Convert communities once, to reuse them in many calls. A `Clustering` is returned as it is.

    Parameters
    ----------
    given
        Lists or sets of nodes; one label per node, in the order of the graph's nodes; a mapping or a
        pandas series from a node to its label or to a list of labels; a table of nodes and their
        communities; or a partition of igraph or leidenalg. The labels None, NaN and -1 mean no community.
        Tables of the result show whole numbers as they were given, and `community_names` keeps other labels.
    graph
        The graph that the nodes belong to.
    order
        Without a graph, the nodes that plain labels stand for; by default 0, 1, 2 and so on.
    node, community, level
        For a table, its columns of nodes and of communities, and the level to read from a hierarchy.

    Examples
    --------
    >>> found = as_clustering({"a": "x", "b": "y", "c": "y"})
    >>> found.communities, found.community_names
    ([['b', 'c'], ['a']], ['y', 'x'])
    >>> as_clustering([7, 3, 3, -1]).communities
    [[1, 2], [0]]
    """
    if isinstance(given, Clustering):
        return given
    if isinstance(given, Hierarchy):
        return given.leaves
    snapshot = None if graph is None else convert(graph)
    nodes = None if snapshot is None else snapshot.nodes
    if _is_of_igraph(given):
        from coterie.interop.igraph import labelled_communities

        given = labelled_communities(given, order if nodes is None else nodes)
    given = getattr(given, "communities", given)  # A result of CDlib.
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise InputError(
            f"A {type(given).__name__} is not a clustering; {_FORMS}. Files are read by coterie.readwrite."
        )
    if hasattr(given, "columns"):
        from coterie.interop.frames import memberships_in

        with without_options("Such options are those of coterie.as_clustering."):
            members, labels, named = memberships_in(given, node, community, level)
        found = _from_memberships(members, labels, named, nodes)
    elif hasattr(given, "items"):
        found = _from_mapping(given, nodes)
    else:
        if is_instance(given, "numpy.ma", "MaskedArray"):  # A masked label is no community.
            given = np.ma.asarray(given).tolist()
        values = np.asarray(given) if hasattr(given, "__array__") else list(given)
        if isinstance(values, np.ndarray) and values.ndim != 1:
            raise InputError(f"An array of shape {values.shape} is not a clustering; {_FORMS}.")
        if not len(values) or _is_group(values[0]):
            found = NodeClustering(values, snapshot)
            found.overlap = found.shares_nodes
        else:
            found = _from_labels(values, order if nodes is None else nodes)
    if snapshot is not None:
        found.origin = found.origin.with_graph(snapshot, graph)
    return found


def refuse_single_result(given: object, owner: str) -> None:
    """Refuse one result where several are expected. Its communities would each pass for a list of labels."""
    if isinstance(given, Clustering | Hierarchy):
        raise InputError(f"{owner} takes a list of clusterings, but it got a single one; put it in a list.")


def order_of(clusterings: Collection[ClusteringLike]) -> Nodes | None:
    """Return the nodes that plain labels stand for: those of the first clustering that knows its nodes."""
    for each in clusterings:
        if isinstance(each, Clustering | Hierarchy):
            return each.nodes
    for each in filter(_is_of_igraph, clusterings):
        from coterie.interop.igraph import nodes_of

        return nodes_of(each.graph)
    return None


def _is_of_igraph(given: ClusteringLike) -> bool:
    return is_instance(given, "igraph", "VertexClustering") or is_instance(given, "igraph", "VertexCover")


def _is_group(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _from_labels(labels: Collection[Any], nodes: Nodes | None) -> NodeClustering:
    codes, names = _codes(labels)
    found = NodeClustering.from_ids(Nodes(range(len(labels))) if nodes is None else nodes, codes)
    return _with_names(found, names)


def _with_names(found: NodeClustering, names: list[Any] | None) -> NodeClustering:
    """If the ids of a clustering are positions in `names`, keep those names and reset the ids."""
    if names is not None:
        found.details["community_names"] = [names[code] for code in found.community_ids.tolist()]
        del found.community_ids
    return found


def _from_mapping(mapping: Any, nodes: Nodes | None) -> NodeClustering:
    """Read a mapping, or a series, whose index may repeat a node that is in several communities."""
    keys = list(mapping.keys())
    rows = [value if _is_group(value) else (value,) for _, value in mapping.items()]
    labels = [label for row in rows for label in row]
    may_be_inverted = len(labels) > len(mapping) and (nodes is None or len(mapping) < len(nodes))
    if may_be_inverted and np.unique(_codes(labels)[0]).size > len(mapping):
        raise InputError(
            "A mapping goes from each node to its communities, but this one has more communities than "
            "nodes. If it goes from each community to its nodes, pass list(mapping.values())."
        )
    members = [node for node, row in zip(keys, rows, strict=True) for _ in row]
    return _from_memberships(members, labels, keys, nodes)


def _from_memberships(
    members: list[Any], labels: list[Any], named: Iterable[Any], nodes: Nodes | None
) -> NodeClustering:
    """Build a clustering from one node and one label per membership. `named` also has nodes in none."""
    nodes = Nodes.sorted_from(named) if nodes is None else nodes
    codes, names = _codes(labels)
    ids, communities = np.unique(codes[codes >= 0], return_inverse=True)
    groups = Groups.from_pairs(communities, nodes.positions(members)[codes >= 0])
    found = NodeClustering.from_groups(nodes, groups)
    found.community_ids = frozen(ids[order_by_size(groups)])
    return _with_names(found, names)


def _codes(labels: Collection[Any] | Array) -> tuple[Ints, list[Any] | None]:
    """Return one integer per label, or -1 for none. Unless the labels are ids, also return their names."""
    if isinstance(labels, np.ndarray) and labels.dtype != bool and np.can_cast(labels.dtype, np.int64):
        integers: Ints | None = labels.astype(np.int64, copy=False)
    else:
        labels = labels.tolist() if isinstance(labels, np.ndarray) else labels
        integers = plain_integers(labels)
    if integers is not None and integers.min(initial=0) >= -1:
        return integers, None
    try:
        codes, names = _categories(labels, absent=-1)
    except TypeError as error:
        raise InputError(f"A community's label must be text or a number ({error}); {_FORMS}.") from None
    if all(map(_is_id, names)):  # NumPy's integers, or those that a missing value has turned into floats.
        return np.array([*map(int, names), -1], np.int64)[codes], None
    return codes, names


def _is_id(label: Any) -> bool:
    is_number = isinstance(label, int | float | np.integer | np.floating) and not isinstance(label, bool)
    return is_number and 0 <= label < 2**63 and label == int(label)


def category_codes(values: Collection[Any]) -> Ints:
    """Number hashable values in the order of their first appearance. Missing values get -1."""
    return _categories(values)[0]


def _categories(values: Collection[Any], absent: object = None) -> tuple[Ints, list[Any]]:
    """Return the code of each value and the distinct values. A missing or `absent` value has the code -1."""
    listed = values.tolist() if isinstance(values, np.ndarray) else values
    present = [value for value in dict.fromkeys(listed) if not is_missing(value) and value != absent]
    codes = {value: code for code, value in enumerate(present)}
    return np.fromiter(map(codes.get, listed, repeat(-1)), np.int64, len(listed)), present
