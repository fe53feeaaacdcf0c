"""The flags of the commands that read a graph, or a file of communities."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeAlias

import typer

import coterie
from coterie.cli.files import Use
from coterie.cli.flags import FlagGroup
from coterie.cli.messages import other_file
from coterie.core.errors import InputError

if TYPE_CHECKING:
    from coterie.graphs.graph import Graph
    from coterie.results.clustering import Clustering

GraphFile: TypeAlias = Annotated[
    str,
    Use.READ,
    typer.Argument(
        metavar="FILE", help="An edge list, matrix, workbook or graph file; - for standard input."
    ),
]
GraphFiles: TypeAlias = Annotated[
    list[str],
    Use.READ,
    typer.Argument(
        metavar="FILE...",
        help="An edge list, matrix, workbook or graph file; - for standard input. "
        "Several files, a folder or a pattern are one table.",
    ),
]
EarlierResult: TypeAlias = Annotated[
    str | None,
    Use.READ,
    typer.Argument(metavar="[CLUSTERING]", help="An earlier result; without one, the method runs now."),
]


def _option(flag: str, help: str, metavar: str | None = None, panel: str = "Reading the graph") -> Any:
    return typer.Option(flag, help=help, metavar=metavar, show_default=False, rich_help_panel=panel)


_of_communities = partial(_option, panel="Reading the file of communities")
_of_nodes = partial(_option, panel="Reading the table of nodes")


@dataclass(frozen=True)
class Reading(FlagGroup):
    """The options of `read_graph`, as flags."""

    source: Annotated[
        str | None, _option("--source", "Where edges start: a name, or a position from 0.", "COLUMN")
    ] = None
    target: Annotated[str | None, _option("--target", "Where edges end.", "COLUMN")] = None
    weight: Annotated[str | None, _option("--weight", "The column or attribute of weights.", "COLUMN")] = None
    unweighted: Annotated[bool, _option("--unweighted", "Ignore weights.")] = False
    directed: Annotated[
        bool | None, _option("--directed/--undirected", "By default as the file states, or else undirected.")
    ] = None
    time: Annotated[str | None, _option("--time", "The column of times.", "COLUMN")] = None
    layer: Annotated[str | None, _option("--layer", "The column of layers.", "COLUMN")] = None
    duplicates: Annotated[str | None, _option("--duplicates", "Count every repeat of a pair.", "sum")] = None
    format: Annotated[str | None, _option("--format", "Such as csv, matrix, gml or metis.", "NAME")] = None
    header: Annotated[
        bool | None, _option("--header/--no-header", "Whether the first row names columns.")
    ] = None
    comments: Annotated[
        bool | None, _option("--comments/--no-comments", "Whether lines that start with # or % are skipped.")
    ] = None
    separator: Annotated[str | None, _option("--separator", "A character, tab or space.", "TEXT")] = None
    decimal: Annotated[str | None, _option("--decimal", "The decimal mark: a point or a comma.", "TEXT")] = (
        None
    )
    encoding: Annotated[str | None, _option("--encoding", "If not UTF-8; such as windows-1252.", "NAME")] = (
        None
    )
    sheet: Annotated[str | None, _option("--sheet", "The sheet of a workbook.", "NAME")] = None
    verbatim: Annotated[
        bool, _option("--verbatim", "Keep labels as written: NA is a name, 2.0 is not 2.")
    ] = False
    nodes: Annotated[
        str | None,
        Use.READ,
        _of_nodes("--nodes", "A table with one row per node, and its attributes.", "FILE"),
    ] = None
    no_nodes: Annotated[bool, _of_nodes("--no-nodes", "Leave out a workbook's sheet of nodes.")] = False
    name: Annotated[str | None, _of_nodes("--name", "The column to show in place of ids.", "COLUMN")] = None
    node_id: Annotated[
        str | None, _of_nodes("--node-id", "The column with the ids that the edges use.", "COLUMN")
    ] = None
    nodes_sheet: Annotated[str | None, _of_nodes("--nodes-sheet", "The sheet of a workbook.", "NAME")] = None
    nodes_header: Annotated[
        bool | None, _of_nodes("--nodes-header/--no-nodes-header", "Whether the first row names columns.")
    ] = None
    nodes_separator: Annotated[
        str | None, _of_nodes("--nodes-separator", "A character, tab or space.", "TEXT")
    ] = None
    nodes_comments: Annotated[
        bool | None,
        _of_nodes("--nodes-comments/--no-nodes-comments", "Whether lines with # or % are skipped."),
    ] = None
    nodes_encoding: Annotated[str | None, _of_nodes("--nodes-encoding", "If not UTF-8.", "NAME")] = None

    def graph(self, path: str | list[str]) -> "Graph":
        """Read a file. The graph is weighted as asked, so later calls need no `weight`."""
        path = path[0] if isinstance(path, list) and len(path) == 1 else path
        options = {name: value for name, value in asdict(self).items() if value is not None}
        if options.pop("unweighted"):
            if self.weight is not None:
                raise InputError("--weight and --unweighted contradict each other; give one of them.")
            options["weight"] = None
        if options.pop("no_nodes"):
            if self.nodes is not None:
                raise InputError("--nodes and --no-nodes contradict each other; give one of them.")
            options["nodes"] = False
        graph = coterie.read_graph(path, **options)
        if self.weight is not None and graph.weight_column is None:  # In Python, "weight" means "if present".
            files = path if isinstance(path, str) else ", ".join(path)
            raise InputError(f"{files}: there is no column {self.weight!r}; leave out --weight.")
        return graph

    def lasting_options(self) -> dict[str, Any]:
        """Return the flags that hold for a later file of the same graph too, as options of `as_graph`."""
        from coterie.results.origin import LASTING_OPTIONS

        given = {name: value for name in LASTING_OPTIONS if (value := getattr(self, name)) is not None}
        return given | ({"weight": None} if self.unweighted else {})

    def completed_by(self, earlier: Mapping[str, Any], *, weighted: bool) -> Self:
        """Fill in the flags that are not given from the lasting options of an earlier file."""
        if self.weight is not None and self.unweighted:  # `graph` refuses this.
            return self
        given = self.lasting_options()
        options = {**earlier, **given}
        if not weighted and "weight" not in given:  # The method would refuse the earlier weights.
            options.pop("weight", None)
        return replace(self, **options, unweighted=options.get("weight", "") is None)


@dataclass(frozen=True)
class Memberships(FlagGroup):
    """The options of `read_clustering`, as flags. Those that `read_graph` has too get a prefix."""

    node: Annotated[str | None, _of_communities("--node", "The column of nodes.", "COLUMN")] = None
    community: Annotated[
        str | None, _of_communities("--community", "The column or attribute of communities.", "COLUMN")
    ] = None
    drop_unknown: Annotated[
        bool,
        _of_communities("--drop-unknown", "Leave out nodes that the graph lacks, and do not refuse them."),
    ] = False
    communities_level: Annotated[
        int | None, _of_communities("--communities-level", "The level to read from a hierarchy.", "N")
    ] = None
    communities_format: Annotated[
        str | None, _of_communities("--communities-format", "Such as table, lines or labels.", "NAME")
    ] = None
    communities_header: Annotated[
        bool | None,
        _of_communities(
            "--communities-header/--no-communities-header", "Whether the first row names columns."
        ),
    ] = None
    communities_separator: Annotated[
        str | None, _of_communities("--communities-separator", "A character, tab or space.", "TEXT")
    ] = None
    communities_comments: Annotated[
        bool | None,
        _of_communities(
            "--communities-comments/--no-communities-comments", "Whether lines with # or % are skipped."
        ),
    ] = None
    communities_encoding: Annotated[
        str | None, _of_communities("--communities-encoding", "If not UTF-8.", "NAME")
    ] = None
    communities_sheet: Annotated[
        str | None, _of_communities("--communities-sheet", "The sheet of a workbook.", "NAME")
    ] = None
    communities_verbatim: Annotated[
        bool, _of_communities("--communities-verbatim", "Keep the labels of nodes as written.")
    ] = False

    def read(self, path: str, graph: "Graph | None") -> "Clustering":
        flags = {name.removeprefix("communities_"): name for name in asdict(self)}
        options = {option: getattr(self, flag) for option, flag in flags.items()}
        with other_file(flags):
            return coterie.readwrite.read_clustering(path, graph, **options)

    def require_file(self, path: str | None) -> None:
        """Refuse flags that would be ignored, as if a user's own communities had been read."""
        if path is None and self != Memberships():
            raise InputError(
                "Flags such as --node and --community describe a second file; name it after the graph, "
                "or name the graph's file twice if the communities are in it."
            )
