"""What the caller asks of a reader, and what the names of columns say about their roles."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from coterie.core.errors import InputError
from coterie.graphs.graph import OWN_WEIGHTS, Duplicates, check_duplicates

Column: TypeAlias = str | int

# All words are as `plain_name` leaves them, and each list is in order of preference.
_USUAL_ENDS = [
    tuple(pair.split("/"))
    for pair in """source/target from/to src/dst src/dest src/tgt src/trg src/target source/destination
    source/dest source/sink origin/destination node1/node2 nodea/nodeb vertex1/vertex2 protein1/protein2
    gene1/gene2 sender/receiver sender/recipient subject/object head/tail ego/alter citing/cited
    bait/prey u/v i/j""".split()  # noqa: SIM905
]
WEIGHT_WORDS = (
    {"weight", "weights", "edgeweight"},
    {"combinedscore"},
    {"value", "score", "count", "strength", "similarity", "rating", "frequency", "freq", "w", "wt"},
)
NODE_WORDS = ("node", "vertex", "id", "name", "member", "gene", "protein", "user", "label")
MEMBERS_WORDS = ("members", "nodes", "nodeids", "memberids", "entityids", "genes", "proteins")
COMMUNITY_WORDS = (
    *("community", "communities", "cluster", "modularityclass", "module", "partition", "membership"),
    *("groundtruth", "truth", "gt", "group", "block", "complex", "class", "club", "category"),
    *("clusters", "groups"),
)
_ATTRIBUTE_WORDS = """time timestamp date year layer type label interaction relation predicate relationship
    note notes remarks comment comments description""".split()  # noqa: SIM905
# Kinds of node that head a column, and that no node is likely to be called.
_KIND_WORDS = """actor author character city column company country customer employee entity film follower
    followee following friend item manager movie paper parent child person product student v word
    """.split()  # noqa: SIM905
_OF_EDGES = frozenset(_ATTRIBUTE_WORDS).union(*WEIGHT_WORDS)
_OF_ANY_COLUMN = _OF_EDGES.union(*_USUAL_ENDS, NODE_WORDS, COMMUNITY_WORDS, _KIND_WORDS)
_TWIN_MARKS = [
    pair.split("/") for pair in ("1/2", "0/1", "a/b", "x/y", "from/to", "source/target", "src/dst")
]
_COLUMNS_LISTED = 30
# The end of the note on ends without usual names, which the two-sided methods leave out.
ONE_SET_OF_NODES = (
    "were taken as one set of nodes; if they hold two kinds, such as papers and keywords, "
    "use a two-sided method such as bipartite_leiden."
)


@dataclass(frozen=True)
class ReadOptions:
    """What the caller asked of a reader; `read_graph` and `read_clustering` explain each."""

    directed: bool | None = None
    source: Column | None = None
    target: Column | None = None
    weight: Column | None = OWN_WEIGHTS
    time: Column | None = None
    layer: Column | None = None
    duplicates: Duplicates = None
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    comments: bool | None = None
    verbatim: bool = False
    node: Column | None = None
    community: Column | None = None
    level: int | None = None

    def __post_init__(self) -> None:
        check_duplicates(self.duplicates)
        for name in ("directed", "header", "comments", "verbatim"):
            if getattr(self, name) not in (None, True, False):
                raise InputError(f"{name} is True, False or None, not {getattr(self, name)!r}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal is '.' or ',', not {self.decimal!r}.")

    def kept_columns(self) -> dict[str, Column]:
        """The columns asked for as time and layer."""
        return {role: name for role, name in (("time", self.time), ("layer", self.layer)) if name is not None}

    def asked_columns(self) -> dict[str, Column]:
        """The columns that the caller has named, by their roles."""
        asked = {role: getattr(self, role) for role in ("source", "target", "node", "community")}
        asked |= self.kept_columns() | ({} if self.weight == OWN_WEIGHTS else {"weight": self.weight})
        return {role: column for role, column in asked.items() if column is not None}


def plain_name(name: str) -> str:
    """Reduce "Source Node ID" or ":from_id" to the word that tells its role."""
    # R rewrites a byte order mark before the first name as "ï..", and # as "X.".
    letters = re.sub(r"[\W_]+", "", re.sub(r"^(ï\.\.|X\.U\.FEFF\.|X\.(?=\D))", "", name).lower())
    return re.sub(r"(?<=.)(node|vertex)?(id|name)?$", "", letters, count=1)


def is_usual_name(name: str) -> bool:
    """Tell whether a cell is a word that heads columns, and too long to be a likely node."""
    word = plain_name(name)
    return len(word) > 1 and not _OF_ANY_COLUMN.isdisjoint((word, word.removesuffix("s")))


def names_attribute(name: str) -> bool:
    """Tell whether a column is named like a weight, a time or another attribute of edges."""
    return len(word := plain_name(name)) > 1 and word in _OF_EDGES


def usual_column(names: Sequence[str], words: Sequence[str]) -> str | None:
    """Return the name that comes first among the usual words."""
    named = {plain_name(name): name for name in reversed(names)}
    return next((named[word] for word in words if word in named), None)


def usual_ends(names: Sequence[str]) -> list[tuple[str, str]]:
    """Return each pair of columns that are named like the ends of an edge."""
    spellings: dict[str, list[str]] = {}
    for name in names:
        spellings.setdefault(plain_name(name), []).append(name)
    pairs = [
        (source, target)
        for source_word, target_word in _USUAL_ENDS
        for source in spellings.get(source_word, ())[:2]
        for target in spellings.get(target_word, ())[:2]
    ]
    return [pair for pair in pairs if tuple(map(str.lower, pair)) == ("source", "target")] or pairs


def are_twins(first: str, second: str) -> bool:
    """Tell whether two names are like `person1` and `person2`, or `from_city` and `to_city`."""
    first, second = first.lower(), second.lower()
    return any(
        (first.endswith(one) and second == first.removesuffix(one) + other)
        or (first.startswith(one) and second == other + first.removeprefix(one))
        for one, other in _TWIN_MARKS
    )


def names_ends(names: Sequence[str]) -> bool:
    """Tell whether names hold the usual ones of an edge's ends, or start like `person1` and `person2`."""
    named = [name for name in names if name]
    twins = len(named) > 1 and are_twins(*named[:2]) and plain_name(named[0][:-1]) in _OF_ANY_COLUMN
    return twins or bool(usual_ends(named))


def heads_edges(names: Sequence[str]) -> bool:
    """Tell whether a row is beyond doubt the header of a table of edges."""
    return any(tuple(map(plain_name, pair)) in _USUAL_ENDS[:2] for pair in usual_ends(names))


def heads_memberships(names: Sequence[str]) -> bool:
    """Tell whether a row is beyond doubt the header of a table of nodes, or edges, and communities."""
    words = set(map(plain_name, names))
    grouping = words & {*COMMUNITY_WORDS, "label", "path"}
    naming = words & {*NODE_WORDS, *MEMBERS_WORDS, "source", ""}  # pandas leaves its index without a name.
    return any(naming - {word} for word in grouping) or {"id", "name"} <= words


def listing(names: Sequence[object], most: int = _COLUMNS_LISTED) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more


def same_name(first: str, second: str) -> bool:
    """Compare the names of columns in any letter case, and without the mark that may open a header."""
    return first.lstrip("#% ").lower() == second.lstrip("#% ").lower()


def find_column(names: Sequence[str], column: Column, role: str) -> str:
    """Return the name of a column given by name, or by position from 0."""
    if isinstance(column, str):
        alike = [name for name in names if same_name(name, column)]
        if column in names or len(alike) == 1:
            return column if column in names else alike[0]
    if str(column).isdecimal() and int(column) < len(names):
        return names[int(column)]
    raise InputError(
        f"There is no column {column!r} to use as {role}; the columns are {listing(names)}, "
        "and positions count from 0."
    )
