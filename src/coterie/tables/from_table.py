"""A table with one row per edge, from any file or library, as a graph."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from coterie.core.arrays import Array, objects
from coterie.core.errors import InputError, counted
from coterie.graphs.graph import OWN_WEIGHTS, Graph
from coterie.graphs.records import Records
from coterie.registry.inputs import SLICE_COLUMNS
from coterie.tables.columns import ReadOptions, listing, plain_name, usual_ends
from coterie.tables.gathering import Plan
from coterie.tables.labels import TEXT_TYPES, number_as_seen, number_labels, typed_labels
from coterie.tables.roles import Roles, choose_roles
from coterie.tables.spelling import notes_on_labels, read_nodes
from coterie.tables.table import Table, as_text, with_kept_columns
from coterie.tables.totals import refuse_totals

_CODE = r"^(0[0-9]+|[0-9]{16,})$"  # As a float, it would lose its leading zeros or its last digits.
_GEPHI_ONE_WAY = {"directed": True, "undirected": False, "mutual": False}


def graph_from_table(table: Table, options: ReadOptions) -> Graph:
    """Build a graph from the columns that `options` names, or that have the usual names."""
    if options.source is None and options.target is None:
        table = _with_ends_from_cytoscape(table)
    roles = choose_roles(table, options)
    if table.body is not None and tuple(table.body.ends) != _plain_ends(table, roles):
        return graph_from_table(table.whole(), options)
    if not options.verbatim:
        refuse_totals(table, (roles.source, roles.target))
    notes = [*table.notes, *roles.notes]
    ends = {"source": table.frame[roles.source], "target": table.frame[roles.target]}
    nodes, (sources, targets) = read_nodes(table, ends, options.verbatim, notes)

    cells = {name: _read_column(table, name, roles, options.decimal) for name in roles.others}
    weight = roles.weight
    if weight is not None and not roles.has_names and options.weight == OWN_WEIGHTS:
        cells[OWN_WEIGHTS], weight = cells.pop(weight), OWN_WEIGHTS
    elif weight is not None and weight not in cells:
        cells[weight] = table.column(weight)
    if weight is None and options.weight is not None:
        notes += _notes_on_unused_numbers(cells, roles)
    kept = {role: cells.get(name, table.column(name)) for role, name in roles.kept.items()}
    cells = with_kept_columns(cells, kept, weight)
    records = Records(sources, targets, {name: _kept_values(table, column) for name, column in cells.items()})

    directed = _direction_in_comments(table) if options.directed is None else options.directed
    if options.directed is not False and (one_way := _one_way_rows(table, options.directed)) is not None:
        directed = options.directed or bool(one_way.any())
        records = with_arcs_each_way(records, one_way, notes)
    multigraph = options.duplicates == "sum"
    return Graph(nodes, records, bool(directed), weight, multigraph, {}, tuple(notes), roles[:2])


def plan_for_edges(head: Table, options: ReadOptions) -> Plan | None:
    """Tell from the first rows of a long table how to compact it, or None if it must be read whole."""
    if "interaction" in head.frame.columns and not usual_ends(head.frame.columns):  # It may be Cytoscape's.
        return None
    # The rules on the first row and on the weights need all rows, and are applied once those are read.
    weight = None if options.weight == OWN_WEIGHTS else options.weight
    roles = choose_roles(head, replace(options, header=bool(options.header), weight=weight))
    if (ends := _plain_ends(head, roles)) is None:
        return None
    numbers = [name for name in roles.others if head.is_text and _is_read_as_numbers(head, name, roles)]
    return Plan(ends, frozenset(numbers), options.decimal)


def _plain_ends(table: Table, roles: Roles) -> tuple[str, str] | None:
    """Return the ends if they serve as nothing else, and no rule on their types needs their cells."""
    ends = roles.source, roles.target
    dtypes = [table.frame.schema[end] for end in ends]
    are_texts = all(dtype in TEXT_TYPES for dtype in dtypes)
    are_alike = table.is_text or are_texts or all(dtype.is_integer() for dtype in dtypes)
    return ends if are_alike and {roles.weight, *roles.kept.values()}.isdisjoint(ends) else None


def graph_from_texts(edges: pl.DataFrame, more_nodes: pl.Series, directed: bool) -> Graph:
    """Build a graph from the columns `source` and `target` of a format that leaves nothing to be guessed."""
    nodes, (sources, targets, _) = number_labels(*typed_labels(edges["source"], edges["target"], more_nodes))
    columns = {column.name: column_values(column) for column in edges.drop("source", "target")}
    return Graph(
        nodes, Records(sources, targets, columns), directed, source_notes=tuple(notes_on_labels(nodes))
    )


def _with_ends_from_cytoscape(table: Table) -> Table:
    """Cytoscape's table of edges has no columns for the ends, but names each edge "ann (knows) bob"."""
    frame = table.frame
    if table.header is None or "interaction" not in frame.columns or usual_ends(frame.columns):
        return table
    kinds = " (" + as_text(frame["interaction"]).fill_null("") + ") "
    for name in sorted({"name", "shared name"}.intersection(frame.columns)):
        parts = as_text(frame[name]).str.split(kinds)
        is_split = (parts.list.len() == 2).fill_null(False)
        if is_split.all():
            ends = {"source": parts.list.first(), "target": parts.list.last()}
            added = [end.alias(role) for role, end in ends.items()]
            return replace(table, frame=frame.hstack(added), header=[*table.header, *ends])
        if is_split.any():
            raise table.error(
                f"the {name} of the edge is not of the form 'ann (interaction) bob' that Cytoscape gives it; "
                "correct it, or export the network and not its table.",
                is_split.arg_min(),
            )
    return table


def _read_column(table: Table, name: str, roles: Roles, decimal: str | None) -> pl.Series:
    """Return a column, with text read as numbers where it is meant so."""
    column = table.column(name)
    if table.is_text and name == roles.weight:
        return table.numbers(column, decimal)
    if table.is_text and _is_read_as_numbers(table, name, roles):
        with suppress(InputError):  # It stays text, as nothing says that it must be numbers.
            return table.numbers(column, decimal)
    return column


def _is_read_as_numbers(table: Table, name: str, roles: Roles) -> bool:
    if name == roles.kept.get("layer") or not table.is_numeric(name):
        return False
    return not table.sample(name).str.contains(_CODE).any()


def _kept_values(table: Table, column: pl.Series) -> Array:
    """A long table's numbers already lie in an array of their own, which may be in a file."""
    array = None if table.body is None else table.body.arrays.get(column.name)
    return column_values(column) if array is None else array


def _notes_on_unused_numbers(cells: dict[str, pl.Series], roles: Roles) -> list[str]:
    unused = [
        name
        for name, column in cells.items()
        if column.dtype.is_numeric() and column.count()
        if name not in roles.kept.values() and name.lower() not in SLICE_COLUMNS.values()
    ]
    note = f"No weights were used; to use the numbers in {listing(unused)}, name one with weight=."
    return [note] if unused else []


def column_values(column: pl.Series) -> Array:
    """Copy a column into the form that a graph keeps: a missing value is masked, or None."""
    if column.dtype.is_decimal() or column.dtype in (pl.Int128, pl.UInt128):
        column = column.cast(pl.Float64)
    if isinstance(column.dtype, pl.Datetime) and column.dtype.time_unit == "ns":
        coarser = column.dt.cast_time_unit("us")  # NumPy lists nanoseconds as integers, and not as moments.
        column = coarser if coarser.dt.cast_time_unit("ns").equals(column) else column
    if column.dtype.is_numeric() and column.has_nulls():
        return np.ma.masked_array(column.fill_null(0).to_numpy(), column.is_null().to_numpy())
    if column.dtype.is_numeric() or (column.dtype in (pl.Date, pl.Datetime) and not column.has_nulls()):
        return column.to_numpy(writable=True)
    if column.dtype == pl.String:  # Most cells repeat, and then share one object.
        codes, firsts = number_as_seen(column)
        return column.gather(firsts).to_numpy()[codes]
    return objects(column.to_list())


def _direction_in_comments(table: Table) -> bool | None:
    """Read SNAP's "# Directed graph: ..."."""
    for comment in table.comments:
        if stated := re.match(r"(un)?directed( (graph|network)\b|$)", comment, re.IGNORECASE):
            return not stated[1]
    return None


def _one_way_rows(table: Table, directed: bool | None) -> Array | None:
    """Read Gephi's column `Type`, if there is one. As in Gephi, an edge without a type is directed."""
    for name, dtype in table.frame.schema.items():
        if plain_name(name) != "type" or dtype not in TEXT_TYPES:
            continue
        written = as_text(table.column(name)).fill_null("")
        kinds = {kind: kind.strip().lower() for kind in written.unique(maintain_order=True)}
        if {"directed", "undirected"}.isdisjoint(kinds.values()) and set(kinds.values()) != {"mutual"}:
            continue
        unknown = [kind for kind, word in kinds.items() if word and word not in _GEPHI_ONE_WAY]
        if unknown and directed is None:
            raise table.error(
                f"the {name} {unknown[0]!r} is neither Directed nor Undirected, as in other rows; "
                "correct it, or choose with directed=True or directed=False.",
                written.index_of(unknown[0]),
            )
        return written.is_in(
            [kind for kind, word in kinds.items() if _GEPHI_ONE_WAY.get(word, True)]
        ).to_numpy()
    return None


def with_arcs_each_way(records: Records, one_way: Array, notes: list[str]) -> Records:
    """Where only some records are `one_way`, add the reverses of the others, and note it."""
    if one_way.all() or not one_way.any():
        return records
    notes.append(f"{counted(int((~one_way).sum()), 'undirected edge')} became an arc each way.")
    mirrored = np.flatnonzero(~one_way & (records.sources != records.targets))
    return Records(
        np.concatenate((records.sources, records.targets[mirrored])),
        np.concatenate((records.targets, records.sources[mirrored])),
        records.take(np.concatenate((np.arange(len(records)), mirrored))).columns,
    )
