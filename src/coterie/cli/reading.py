"""The flags of the commands that read a graph, or a file of communities."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

import coterie
from coterie.cli.flags import FlagGroup
from coterie.core.errors import InputError

if TYPE_CHECKING:
    from coterie.core.clustering import Clustering
    from coterie.core.graph import Graph

GraphFile: TypeAlias = Annotated[
    str,
    typer.Argument(
        metavar="FILE", help="An edge list, matrix, workbook or graph file; - for standard input."
    ),
]
EarlierResult: TypeAlias = Annotated[
    str | None,
    typer.Argument(metavar="[CLUSTERING]", help="An earlier result; without one, the method runs now."),
]


def _option(flag: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(
        flag, help=help, metavar=metavar, show_default=False, rich_help_panel="Reading the graph"
    )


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

    def graph(self, path: str) -> "Graph":
        """Read a file. The graph is weighted as asked, so later calls need no `weight`."""
        options = {name: value for name, value in asdict(self).items() if value is not None}
        if options.pop("unweighted"):
            if self.weight is not None:
                raise InputError("--weight and --unweighted contradict each other; give one of them.")
            options["weight"] = None
        graph = coterie.read_graph(path, **options)
        if self.weight is not None and graph.weight_column is None:  # In Python, "weight" means "if present".
            raise InputError(f"{path} has no column {self.weight!r}; leave out --weight.")
        return graph


@dataclass(frozen=True)
class Memberships(FlagGroup):
    """The options of `read_clustering`, as flags."""

    node: Annotated[
        str | None, typer.Option("--node", metavar="COLUMN", help="The second file's column of nodes.")
    ] = None
    community: Annotated[
        str | None,
        typer.Option(
            "--community", metavar="COLUMN", help="The second file's column or attribute of communities."
        ),
    ] = None
    drop_unknown: Annotated[
        bool,
        typer.Option(
            "--drop-unknown", help="Leave out nodes that the graph lacks, in place of refusing them."
        ),
    ] = False

    def read(self, path: str, graph: "Graph | None") -> "Clustering":
        return coterie.readwrite.read_clustering(path, graph, **asdict(self))

    def require_file(self, path: str | None) -> None:
        """Refuse flags that would be ignored, as if a user's own communities had been read."""
        if path is None and self != Memberships():
            raise InputError(
                "--node, --community and --drop-unknown describe a second file; name it after the graph, "
                "or name the graph's file twice if the communities are in it."
            )
