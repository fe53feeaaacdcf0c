"""Several graphs, or one with a column of layers or times, as `Layers`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from coterie.core.arrays import Array, Ids, objects
from coterie.core.errors import InputError, counted
from coterie.graphs.convert import GraphLike, convert, is_table
from coterie.graphs.graph import OWN_WEIGHTS, Graph, Weight
from coterie.graphs.groups import Groups
from coterie.graphs.layers import Layers, united
from coterie.graphs.nodes import Nodes
from coterie.graphs.records import Records, describe_row
from coterie.tables.columns import Column, listing
from coterie.tables.from_table import with_arcs_each_way
from coterie.tables.labels import number_labels
from coterie.tables.times import number_times, read_times

TIME, REMOVES = "time", "removes the edge"  # The columns of a stream.


def read_layers(source: GraphLike, weight: Weight, arguments: Mapping[str, Any]) -> Layers:
    """A column's layers come in sorted order, and given graphs in their own."""
    source = _rereadable(source)
    if _are_graphs(source):
        return _from_graphs(source, weight, "layer", arguments)
    graph, column = _with_column(source, weight, "layer", arguments.get("layer"))
    if column.dtype.kind in "iu":
        names, (codes,) = number_labels(pl.Series(np.asarray(column)))
    else:
        values = column.tolist()
        names = Nodes.sorted_from(values)
        codes = names.positions(values)
    return _from_codes(graph, weight, list(names), codes)


def read_snapshots(source: GraphLike, weight: Weight, arguments: Mapping[str, Any]) -> Layers:
    source = _rereadable(source)
    if _are_graphs(source):
        if isinstance(source, Mapping) and not any(isinstance(time, str) for time in source):
            source = {time: source[time] for time in Nodes.sorted_from(source)}
        return _from_graphs(source, weight, "time", arguments)
    graph, column = _with_column(source, weight, "time", arguments.get("time"))
    describe = partial(describe_row, graph.records, graph.nodes)
    return _from_codes(graph, weight, *number_times(column, arguments.get("window"), describe))


def read_stream(source: GraphLike, weight: Weight, arguments: Mapping[str, Any]) -> Graph | Layers:
    """Return a graph whose column `TIME` holds numbers or moments, or else the snapshots that were given."""
    source = _rereadable(source)
    if hasattr(source, "stream_interactions"):
        graph = _from_dynetx(source)
        column = graph.records.columns[TIME]
    elif _are_graphs(source):
        return read_snapshots(source, weight, arguments)
    else:
        graph, column = _with_column(source, weight, "time", arguments.get("time"))
    times = read_times(column, partial(describe_row, graph.records, graph.nodes))
    return replace(graph, records=replace(graph.records, columns={**graph.records.columns, TIME: times}))


def _rereadable(source: GraphLike) -> GraphLike:
    return list(source) if isinstance(source, Iterator) and not is_table(source) else source


def _from_dynetx(source: Any) -> Graph:
    """List the events of a DyNetX graph. Two nodes stay joined while an arc in either direction lasts."""
    nodes, arcs, directed = Nodes(list(source)), set(), source.is_directed()
    rows = {}  # Only the last event of a pair at a time counts.
    for first, second, sign, time in source.stream_interactions():
        if sign == "+":
            arcs.add((first, second))
        else:
            arcs.difference_update([(first, second)] if directed else [(first, second), (second, first)])
        has_ended = (first, second) not in arcs and (second, first) not in arcs
        rows[frozenset((first, second)), time] = first, second, time, has_ended
    sources, targets, times, removes = zip(*rows.values(), strict=True) if rows else ((),) * 4
    columns = {TIME: objects(times), REMOVES: np.array(removes, np.bool_)}
    return Graph(nodes, Records(nodes.positions(sources), nodes.positions(targets), columns), directed)


def _are_graphs(source: GraphLike) -> bool:
    """Tell graphs from edges, which can have a layer or a time only in a dictionary at their end."""
    if not isinstance(source, list | tuple):
        return isinstance(source, Mapping)
    return not (
        source and isinstance(source[0], list | tuple) and source[0] and isinstance(source[0][-1], Mapping)
    )


def _with_column(source: GraphLike, weight: Weight, role: str, name: Column | None) -> tuple[Graph, Array]:
    if name is not None and is_table(source):
        graph, name = convert(source, weight, **{role: name}), role
    else:
        graph = convert(source, weight)
    columns, name = graph.records.columns, role if name is None else str(name)
    alike = [each for each in columns if each.lower() == name.lower()]
    if name not in columns and len(alike) != 1:
        others = f"they have {listing(list(columns))}" if columns else "they have no further columns"
        raise InputError(
            f"The edges have no column {name!r}; {others}. Name the column with {role}=, "
            f"or pass a list or mapping with a graph a {role}."
        )
    column = columns[name if name in columns else alike[0]]
    missing = np.ma.getmaskarray(column) | np.asarray(column != column)
    if column.dtype == object:
        missing |= np.equal(column, np.array(None)) | (column == "")
    if missing.any():
        row = describe_row(graph.records, graph.nodes, int(missing.argmax()))
        raise InputError(f"{row} has no {role}; fill it in, or remove the row.")
    return graph, column


def _from_codes(graph: Graph, weight: Weight, names: list[Any], codes: Ids) -> Layers:
    """Give each end of an edge a copy in the edge's slice."""
    records, n_nodes, notes = graph.records, graph.n_nodes, graph.source_notes
    occurs = np.zeros(n_nodes, bool)
    occurs[records.sources] = occurs[records.targets] = True
    if n_lone := n_nodes - int(occurs.sum()):
        names = names or [0]
        notes += (f"{counted(n_lone, 'node')} without any edge counted as present in {names[0]} only.",)
    offsets = codes * np.int64(n_nodes)
    keys = (offsets + records.sources, offsets + records.targets, np.flatnonzero(~occurs))
    distinct, (sources, targets, _) = number_labels(*map(pl.Series, keys))
    slices, members = np.divmod(distinct.array, max(n_nodes, 1))
    stacked = replace(
        graph,
        nodes=Nodes(graph.nodes.array[members]),
        records=Records(sources, targets, records.columns),
        node_attributes={},
        source_notes=notes,
    )
    copies = Groups.from_sizes(np.bincount(slices, minlength=len(names)), members)
    return Layers(names, graph, copies, stacked.weighted_by(weight))


def _from_graphs(source: Any, weight: Weight, role: str, arguments: Mapping[str, Any]) -> Layers:
    for option in (role, "window"):
        if arguments.get(option) is not None:
            raise InputError(f"{option} is for one table of edges; leave it out with a graph a {role}.")
    if not isinstance(weight, str | None):
        raise InputError(f"With a graph a {role}, weights go by the name of an attribute and not as a list.")
    named = source if isinstance(source, Mapping) else dict(enumerate(source))
    graphs = [_one_graph(given, weight, f"{role.title()} {name!r}") for name, given in named.items()]
    nodes, positions = united([graph.nodes for graph in graphs])
    copies = Groups.from_sizes(
        list(map(len, positions)), np.concatenate([np.empty(0, np.uint32), *positions])
    )

    edges = [graph.edge_arrays() for graph in graphs]
    sizes = [ends.size for ends, _, _ in edges]
    sources, targets, weights = (
        np.concatenate([np.empty(0, np.uint32), *(each[part] for each in edges)]) for part in range(3)
    )
    offsets = copies.starts[:-1].astype(np.uint32).repeat(sizes)
    column = weight or OWN_WEIGHTS
    weighted = column != OWN_WEIGHTS or any(graph.weighted for graph in graphs)
    records = Records(sources + offsets, targets + offsets, {column: weights} if weighted else {})
    notes = _merged_notes(graphs, objects(named), role)
    one_way = np.array([graph.directed for graph in graphs], bool).repeat(sizes)
    records = with_arcs_each_way(records, one_way, notes)
    stacked = Graph(
        Nodes(nodes.array[copies.members]),
        records,
        bool(one_way.any()),
        column if weighted else None,
        multigraph=True,
        source_notes=tuple(notes),
    )
    ends = copies.members[records.sources], copies.members[records.targets]
    return Layers(
        list(named), replace(stacked, nodes=nodes, records=Records(*ends, records.columns)), copies, stacked
    )


def _one_graph(given: GraphLike, weight: str | None, place: str) -> Graph:
    try:
        graph = convert(given, weight)
        return (graph.weighted_by(weight) if len(graph.records) else graph).checked()
    except InputError as error:
        raise InputError(f"{place} cannot be read as a graph. {error}") from None


def _merged_notes(graphs: list[Graph], names: Array, role: str) -> list[str]:
    """Give the notes of the first graph that has any, and count the others."""
    noted = [index for index, graph in enumerate(graphs) if graph.notes]
    notes = [
        f"{role.title()} {names[index]!r}: {note}" for index in noted[:1] for note in graphs[index].notes
    ]
    if len(noted) > 1:
        notes.append(
            f"{counted(len(noted) - 1, 'more graph')} came with notes; as_graph(graph).notes has them."
        )
    return notes
