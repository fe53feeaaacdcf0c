"""A table with one row per membership: a node, or an edge, and its community."""

from dataclasses import replace

import numpy as np
import polars as pl

from coterie.core.arrays import Flags, Floats, Ints, frozen
from coterie.graphs.groups import Groups
from coterie.graphs.nodes import Nodes
from coterie.results.clustering import Clustering, NodeClustering
from coterie.results.edge import EdgeClustering
from coterie.results.fuzzy import IS_MEMBER, FuzzyNodeClustering
from coterie.results.memberships import order_by_size
from coterie.tables.columns import (
    COMMUNITY_WORDS,
    MEMBERS_WORDS,
    NODE_WORDS,
    ReadOptions,
    find_column,
    listing,
    usual_column,
)
from coterie.tables.labels import number_as_seen, number_labels, typed_labels
from coterie.tables.members import NodeType, read_members
from coterie.tables.missing import MISSING_OR_NAME, lacks_name
from coterie.tables.spelling import (
    notes_on_spelling,
    without_float_spelling,
    without_unseen,
)
from coterie.tables.table import Table, as_text, check_first_row, find_margins
from coterie.tables.totals import refuse_totals

_TRUTH = {"true": True, "false": False, "1": True, "0": False}
_NAME_THE_COLUMNS = "name them with node= and community="


def clustering_from_table(table: Table, options: ReadOptions, nodetype: NodeType = None) -> Clustering:
    """Read the columns that are named or have the usual names, and any `share` and `is_member`.

    `nodetype` turns the text of each node into its label, in place of the rules for labels.
    """
    table, ends, community = one_row_per_membership(table, options)
    notes = list(table.notes)
    frame = table.frame
    # A number beside Total is its community, and no sum.
    if frame.height and not options.verbatim and not str(frame[community][-1]).isdecimal():
        refuse_totals(table, (*ends, community))
    nodes, positions = read_members(table, ends, nodetype, options.verbatim)
    rows, codes, names = _communities(frame[community], notes)
    if frame.height and names.is_empty():
        raise table.error(f"the column {community!r} is empty; name the right one with community=.")
    members = np.column_stack([column[rows] for column in positions]).astype(np.int64)
    shares = _shares(table)[rows] if "share" in frame.columns else None

    keys = members[:, 0] if len(ends) == 1 else members[:, 0] * len(nodes) + members[:, 1]
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    entries = np.unique(codes * firsts.size + numbers, return_index=True)[1]
    sizes = np.bincount(codes[entries], minlength=len(names))
    groups, shares = Groups.from_sizes(sizes, keys[entries]), None if shares is None else shares[entries]
    found: Clustering
    if len(ends) == 2:
        groups = Groups.from_sizes(sizes, numbers[entries])
        found = EdgeClustering.from_groups(nodes, members[firsts, 0], members[firsts, 1], groups, shares)
    elif shares is None:
        found = NodeClustering.from_groups(nodes, groups)
    else:
        listed = are_members(table)[rows][entries] if IS_MEMBER in frame.columns else shares > 0
        found = FuzzyNodeClustering.from_shares(nodes, groups.members, groups.owners(), shares, listed=listed)
        groups = groups.where(listed)
    found.notes += notes
    return named(found, names.gather(order_by_size(groups)))


def one_row_per_membership(table: Table, options: ReadOptions) -> tuple[Table, list[str], str]:
    """Return the table without lists and other levels, and its columns of members and of communities."""
    table, options = _with_modules_of_infomap(table, options)
    ends, community = _choose_columns(table, options)
    if table.header is None and options.header is None:
        check_first_row(table, [community], max_lone_share=1)
    is_our_hierarchy = table.header == ["node", "level", "community", "parent"]
    used = {*ends, community, "share", IS_MEMBER, "level"}
    table = replace(table, frame=pl.DataFrame([column for column in table.frame if column.name in used]))
    for name in (*ends, community):
        table = _with_one_entry_per_row(table, name)
    return _at_one_level(table, ends[0], options.level, keeps_all=is_our_hierarchy), ends, community


def clustering_from_values(nodes: Nodes, names: pl.Series, owners: Ints) -> Clustering:
    """Read the names of communities, each given for the node at its position in `owners`."""
    notes: list[str] = []
    entries, codes, names = _communities(names, notes)
    groups = Groups.from_pairs(codes, owners[entries])
    found = NodeClustering.from_groups(nodes, groups)
    found.notes += notes
    return named(found, names.gather(order_by_size(groups)))


def named(found: Clustering, names: pl.Series) -> Clustering:
    """Give the communities, in their order, the names or the numbers that a file has for them."""
    if names.dtype == pl.String:
        found.details["community_names"] = names.to_list()
    else:
        found.community_ids = frozen(names.to_numpy(), np.int64)
    return found


def _with_modules_of_infomap(table: Table, options: ReadOptions) -> tuple[Table, ReadOptions]:
    """Infomap gives each node a path such as 2:1:7, of a module at each level and then its own rank."""
    frame = table.frame
    if options.community is not None or not {"path", "flow", "name"} <= set(frame.columns):
        return table, options
    frame = frame.with_columns(path=as_text(frame["path"]))  # In memory, a path is a tuple.
    steps = pl.col("path").str.extract_all(r"[0-9]+")
    # As in Infomap, the top level is 1. Where a branch ends sooner, its last module stays.
    depths = (steps.list.len() - 1).clip(1, max(options.level or 1, 1))
    frame = frame.with_columns(path=steps.list.head(depths).list.join(":"))
    node = "name" if options.node is None else options.node
    return replace(table, frame=frame), replace(options, node=node, community="path", level=None)


def _choose_columns(table: Table, options: ReadOptions) -> tuple[list[str], str]:
    """Return the column of nodes, or the two of an edge's ends, and the column of communities."""
    names = table.frame.columns
    given = {role: find_column(names, column, role) for role, column in options.asked_columns().items()}
    node = given.get("node")
    if len(names) > 2:
        margins = find_margins(table) - set(given.values())
        names = [name for name in names if name not in margins]
    others = [name for name in names if name != node]
    sure = given.get("community") or usual_column(others, COMMUNITY_WORDS)
    community = sure or (usual_column(others, ["label"]) if usual_column(names, NODE_WORDS[:-1]) else None)
    others = [name for name in names if name != community]
    ends = [usual_column(others, [word]) for word in ("source", "target")]
    if node is None and community is not None and all(ends):
        return list(map(str, ends)), community
    node = node or usual_column(others, (*MEMBERS_WORDS, *NODE_WORDS))
    if len(names) == 2 and not all(ends):
        node = node or others[0]
        community = community or names[1 - names.index(node)]
    if node is None or community is None or node == community:
        raise table.error(
            f"cannot tell which of the columns {listing(names)} hold the nodes and their communities; "
            f"{_NAME_THE_COLUMNS}."
        )
    is_stated = sure and (
        "node" in given or len(names) == 2 or usual_column([node], ("node", *MEMBERS_WORDS))
    )
    if table.header is not None and not is_stated:
        _check_communities_repeat(table, node, community, is_sure=bool(sure))
    return [node], community


def _check_communities_repeat(table: Table, node: str, community: str, is_sure: bool) -> None:
    """Refuse a table of communities as one of nodes, and the nodes' own names as their communities."""
    cells = table.sample(community)
    # A few namesakes do not make a column of names one of communities.
    most = len(cells) - 1 if is_sure or table.is_numeric(community) else 0.8 * len(cells)
    if len(cells) > 2 and cells.n_unique() > most and not table.frame[node].dtype.is_nested():
        raise table.error(
            f"nearly every row has a {community!r} of its own, so {node!r} and {community!r} may not be the "
            f"nodes and their communities; {_NAME_THE_COLUMNS}, from {listing(table.frame.columns)}."
        )


def _with_one_entry_per_row(table: Table, name: str) -> Table:
    """Repeat each row for every entry of a column whose cells are lists, or lists written as text."""
    lists = table.frame[name]
    if lists.dtype == pl.Object and all(isinstance(cell, list | set | np.ndarray) for cell in lists):
        lists = pl.Series(name, [pl.Series(list(cell)).to_list() for cell in lists], strict=False)
    elif lists.dtype == pl.String and lists.count() and name != "node":
        lists = _lists_in_text(lists)
    if lists.dtype not in (pl.List, pl.Array):
        return table
    lists = lists.arr.to_list() if lists.dtype == pl.Array else lists
    sizes = lists.list.len().fill_null(0).to_numpy()
    entries = lists.filter(sizes > 0).explode(empty_as_null=False)
    table = replace(table, frame=table.frame.with_columns(pl.lit(None).alias(name)))
    table = table.take(np.repeat(np.arange(sizes.size), sizes))
    return replace(table, frame=table.frame.with_columns(entries))


def _lists_in_text(texts: pl.Series) -> pl.Series:
    """Split cells such as "['a', 'b']" or, under a name such as "members", "a; b". Others stay."""
    if all(part.str.contains(r"(?s)^\[.*\]$").all() for part in (texts.head(100), texts)):
        entries = texts.str.extract_all(r"""'[^']*'|"[^"]*"|[^\[\]\s,'"]+""")
        return entries.list.eval(pl.element().str.strip_chars("'\""))
    if usual_column([texts.name], (*MEMBERS_WORDS, "communities", "clusters", "groups")):
        are_numbers = texts.str.contains(r"^[0-9 ]+$").all()
        return texts.str.extract_all(r"[0-9]+" if are_numbers else r"[^,;|\s]([^,;|]*[^,;|\s])?")
    return texts


def _at_one_level(table: Table, node: str, level: int | None, keeps_all: bool) -> Table:
    """Keep one level of a hierarchy that has the communities of all its levels in one table."""
    frame = table.frame
    if "level" not in frame.columns or not frame["level"].dtype.is_integer():
        if level is not None:
            raise table.error("the table has no column 'level' of integers; leave out level=.")
        return table
    levels = frame["level"].drop_nulls().unique().sort().to_list()
    if level in levels:
        return table.take((frame["level"] == level).arg_true().to_numpy())
    if level is None and (keeps_all or len(levels) < 2 or not as_text(frame[node]).is_duplicated().any()):
        return table
    raise table.error(
        f"the table has communities at the levels {listing(levels)}; "
        f"pick one, such as level={min(levels, default=0)}."
    )


def _communities(column: pl.Series, notes: list[str]) -> tuple[Ints, Ints, pl.Series]:
    """Return the row and the community of each membership, and the communities' sorted names."""
    typed = column if column.dtype == pl.Int64 else typed_labels(as_text(column))[0]
    if typed.dtype == pl.Int64:
        rows = (typed != -1).arg_true()
        typed = typed.gather(rows)
    else:
        rows, typed = _names(as_text(column))
    distinct, (codes,) = number_labels(typed)
    names = pl.Series(distinct[:], dtype=typed.dtype)
    if names.dtype == pl.String:
        notes += notes_on_spelling(names, "community name")
        doubtful = names.filter(names.is_in(MISSING_OR_NAME))
        notes += [f"{name!r} was read as the name of a community, and not as missing." for name in doubtful]
    return rows.cast(pl.Int64).to_numpy(), codes.astype(np.int64), names


def _names(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Return the row and the name of each community in cells that are not all plain integers."""
    codes, firsts = number_as_seen(texts)  # Few cells differ, and only those are cleaned.
    distinct = without_float_spelling(without_unseen(texts.gather(firsts)).str.normalize("NFKC"))
    is_named = ~lacks_name(distinct) & (distinct != "-1")
    are_numbers = distinct.filter(is_named).str.contains(r"^[0-9 ]+$").all()
    if not are_numbers:
        is_named |= distinct.is_in(MISSING_OR_NAME)
    entries = (
        pl.DataFrame({"name": distinct.gather(codes)}).with_row_index("row").filter(is_named.gather(codes))
    )
    if are_numbers:  # LFR lists several in a cell.
        entries = entries.with_columns(pl.col("name").str.split(" ")).explode("name", empty_as_null=False)
    typed = typed_labels(entries["name"])[0]
    return entries["row"], entries["name"] if typed.dtype == pl.Object else typed


def _shares(table: Table) -> Floats:
    column = table.frame["share"]
    texts = as_text(column).str.replace(",", ".", literal=True)  # A share has no thousands.
    shares = texts.cast(pl.Float64, strict=False)
    if (bad := ~shares.is_between(0, 1 + 1e-9).fill_null(False)).any():
        row = bad.arg_true()[0]
        raise table.error(f"the share {column[row]!r} is not a number from 0 to 1; correct it.", row)
    return shares.to_numpy()


def are_members(table: Table) -> Flags:
    column = table.frame[IS_MEMBER]
    flags = as_text(column).str.to_lowercase().replace_strict(_TRUTH, default=None)
    if flags.has_nulls():
        row = flags.is_null().arg_true()[0]
        raise table.error(f"{IS_MEMBER} is 1 or 0, not {column[row]!r}; correct it.", row)
    return flags.to_numpy().astype(bool)
