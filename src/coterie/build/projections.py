"""`projection`: link the things of one kind that occur together."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import polars as pl
from annotated_types import Ge, MinLen

from coterie.build.incidence import PROJECTION_NOTE, Recipe, projected_records
from coterie.build.list_cells import Lists, choose_delimiters, list_labels
from coterie.build.shared_items import Weighting
from coterie.build.sources import opened, table_in
from coterie.core.arrays import Ids, Ints
from coterie.core.errors import InputError, counted
from coterie.graphs.adjacency import merge_records
from coterie.graphs.convert import is_table
from coterie.graphs.csr import UNIT_WEIGHTS
from coterie.graphs.graph import OWN_WEIGHTS, Graph
from coterie.graphs.groups import Groups
from coterie.graphs.nodes import Nodes
from coterie.interop.frames import table_of
from coterie.readwrite.source import Source
from coterie.registry.parameters import NonNegative, Threads, checked
from coterie.runtime.machine import require_memory
from coterie.tables.columns import find_column
from coterie.tables.spelling import read_nodes
from coterie.tables.table import Table
from coterie.tables.totals import refuse_totals

MAX_PAIRS = 10**9
_BYTES_PER_ENTRY = 48


@checked
def projection(
    table: Any,
    *,
    nodes: str | int,
    via: str | int | None = None,
    weighting: Weighting = "count",
    threshold: NonNegative = 0.0,
    max_size: Annotated[int, Ge(2)] | None = None,
    lists: Lists | None = None,
    delimiter: Annotated[str, MinLen(1)] | None = None,
    verbatim: bool = False,
    threads: Threads = None,
    **reading: Any,
) -> Graph:
    """Link the things that occur together, such as the keywords of a paper or the products in a basket.

    Parameters
    ----------
    table
        A pandas, Polars or Arrow table, or the path of one. A cell holds one label, a list of labels, or text
        such as "a; b; c".
    nodes
        The column of the things that become nodes, by name or by position from 0.
    via
        The column of the items that they share. By default each row is an item.
    weighting
        For two nodes that share c of their a and b items, "count" is c, "cosine" is c / sqrt(ab), "jaccard"
        is c / (a + b - c) and "association" is c / ab [1]_. With "newman", an item of s nodes adds
        1 / (s - 1) [2]_.
    threshold
        The least weight of an edge.
    max_size
        Items with more nodes than this are left out.
    lists
        Which of the two columns hold text to split. By default the cells tell, and a doubt is refused.
    delimiter
        What stands between the labels in a cell. By default it is ";" or "|".
    verbatim
        Whether labels stay just as they are written, so that NA is a name.

    Returns
    -------
    Graph
        An undirected, weighted graph of all the nodes. It remembers the table, so that `evaluation.assess`
        compares it with the projections of random tables.

    Notes
    -----
    The time grows with the number of pairs, which is s(s - 1) / 2 for an item of s nodes. More than a billion
    pairs are refused before any is made.

    References
    ----------
    .. [1] van Eck and Waltman (2009). How to normalize cooccurrence data? An analysis of some well-known
       similarity measures. Journal of the American Society for Information Science and Technology 60,
       1635-1651.
    .. [2] Newman (2001). Scientific collaboration networks. II. Shortest paths, weighted networks, and
       centrality. Physical Review E 64, 016132.

    Examples
    --------
    >>> import polars as pl
    >>> papers = pl.DataFrame({"paper": [1, 2], "keywords": ["ants; bees", "ants; bees; cats"]})
    >>> projection(papers, nodes="keywords", via="paper").to_frame().rows()
    [('ants', 'bees', 2.0), ('ants', 'cats', 1.0), ('bees', 'cats', 1.0)]
    """
    cells, node_cells, item_cells = _two_columns(table, nodes, via, verbatim, reading)
    notes = [PROJECTION_NOTE, *cells.notes]
    node_mark, item_mark = choose_delimiters(cells, node_cells, item_cells, lists, delimiter)
    labels, members, member_rows = _read_labels(cells, node_cells, node_mark, "node", verbatim, notes)
    names, items, item_rows = _read_labels(cells, item_cells, item_mark, "item", verbatim, notes)
    members, items = _pair_within_rows(members, member_rows, items, item_rows, len(node_cells))

    n_nodes, n_vertices = len(labels), len(labels) + len(names)
    incidence, _, n_repeats = merge_records(
        n_vertices, members, items + n_nodes, UNIT_WEIGHTS, directed=False
    )
    if n_repeats:
        notes.append(f"{counted(n_repeats, 'repeat')} of a node in one item counted once.")
    sizes = incidence.degrees()[n_nodes:]
    if n_nodes > 1 and sizes.max(initial=0) < 2:
        raise cells.error(
            "no two nodes share an item; name the column of shared items with via=, or, if a cell holds "
            "several labels, what stands between them with delimiter=."
        )
    if max_size is not None and (is_large := sizes > max_size).any():
        notes.append(f"Left out {counted(int(is_large.sum()), 'item')} of more than {max_size:,} nodes.")
        kept = ~is_large[items]
        incidence = merge_records(
            n_vertices, members[kept], items[kept] + n_nodes, UNIT_WEIGHTS, directed=False
        ).csr
    _refuse_hubs(incidence.degrees()[n_nodes:], names, is_row=via is None)
    recipe = Recipe(incidence, n_nodes, weighting, threshold)
    records = projected_records(recipe.rows(threads), recipe)
    return Graph(labels, records, weight_column=OWN_WEIGHTS, source_notes=tuple(notes))


def _two_columns(
    data: Any, nodes: str | int, via: str | int | None, verbatim: bool, reading: dict[str, Any]
) -> tuple[Table, pl.Series, pl.Series]:
    """Return a table without its cells, for the places in messages, and the columns of nodes and items."""
    if not is_table(data):
        raise InputError(f"A {type(data).__name__} is not a table; pass a data frame or the path of a file.")
    data = opened(data, reading)
    table = table_in(data, reading, source=nodes, target=via) if isinstance(data, Source) else table_of(data)
    frame = table.frame
    node_cells = frame[find_column(frame.columns, nodes, "nodes")]
    item_cells = (
        pl.Series(np.arange(frame.height)) if via is None else frame[find_column(frame.columns, via, "via")]
    )
    if via is not None and item_cells.name == node_cells.name:
        raise InputError("nodes and via are the same column; leave out via if each row lists its nodes.")
    if via is not None and not verbatim:
        refuse_totals(table, (node_cells.name, item_cells.name))
    lines = np.arange(frame.height) if table.lines is None else table.lines
    return replace(table, frame=pl.DataFrame(), lines=lines), node_cells, item_cells


def _read_labels(
    table: Table, column: pl.Series, mark: str | None, role: str, verbatim: bool, notes: list[str]
) -> tuple[Nodes, Ids, Ints]:
    """Return a column's distinct labels, and for each entry its position among them and its row."""
    entries, rows = list_labels(column, mark)
    if mark is not None:
        notes.append(f"The cells of {column.name!r} were split at {mark!r}.")
    if n_empty := len(column) - np.count_nonzero(np.diff(rows, prepend=-1)):
        notes.append(f"{column.name!r} is empty in {counted(int(n_empty), 'row')}.")
    assert table.lines is not None
    by_entry = replace(table, lines=table.lines[rows])
    labels, (positions,) = read_nodes(by_entry, {role: entries}, verbatim, notes)
    return labels, positions, rows


def _pair_within_rows(
    members: Ids, member_rows: Ints, items: Ids, item_rows: Ints, n_rows: int
) -> tuple[Ids, Ids]:
    """Pair each node of a row with each item of that row."""
    items_by_row = Groups.from_sizes(np.bincount(item_rows, minlength=n_rows), items)
    counts = items_by_row.sizes()[member_rows]
    n_entries = int(counts.sum())
    require_memory(_BYTES_PER_ENTRY * n_entries, f"A table of {n_entries:,} entries", "use shorter lists.")
    return np.repeat(members, counts), items[items_by_row.entries_of(member_rows)]


def _refuse_hubs(sizes: Ints, names: Nodes, is_row: bool) -> None:
    pairs = sizes * (sizes - 1.0) / 2
    if pairs.sum() > MAX_PAIRS:
        ordered = np.sort(sizes)
        first_refused = ordered[np.searchsorted(np.cumsum(np.sort(pairs)), MAX_PAIRS, side="right")]
        raise InputError(
            f"The projection would make {pairs.sum():,.0f} pairs, and the limit is {MAX_PAIRS:,}. The "
            f"largest {'row' if is_row else 'item'}, {names[int(sizes.argmax())]!r}, has {sizes.max():,} "
            f"nodes. Leave out large items with max_size={first_refused - 1} or less, or cluster the table "
            "itself with bipartite_leiden."
        )
