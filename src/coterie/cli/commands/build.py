"""`coterie build`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from inspect import Parameter
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import typer

from coterie.cli.files import Use
from coterie.cli.flags import FlagGroup, output_flag
from coterie.cli.messages import say, say_notes
from coterie.cli.reading import Reading
from coterie.core.errors import InputError

if TYPE_CHECKING:
    from coterie.graphs.graph import Graph

_TABLE_FLAGS = ("header", "comments", "separator", "decimal", "encoding", "sheet")


def _flag(name: str, kind: Any, help: str, metavar: str | None = None, default: Any = None) -> Parameter:
    short = ["-k"] if name == "k" else []
    option = typer.Option(*short, help=help, metavar=metavar, show_default=False)
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind | None, option])


_NODES = _flag("nodes", str, "The column with the names of the rows.", "COLUMN")
_COLUMNS = _flag("columns", str, "The columns of numbers, with commas between them; by default all.", "LIST")
_THREADS = _flag("threads", int, "By default all cores. The result does not depend on it.", "N")
_FLAGS = {
    "neighbors": [
        _flag("k", int, "How many neighbors each point has; by default 15.", "N"),
        _flag("kind", str, "nearest (the default), mutual or shared.", "NAME"),
        _flag("metric", str, "euclidean (the default), cosine, or precomputed for distances.", "NAME"),
        _flag("exact", bool, "By default, a large search is approximate."),
        _NODES,
        _COLUMNS,
        _THREADS,
    ],
    "correlation": [
        _flag("threshold", float, "The least correlation that makes an edge.", "NUMBER"),
        _flag("k", int, "Keep each variable's strongest; 15 unless there is a threshold.", "N"),
        _flag("method", str, "pearson (the default) or spearman.", "NAME"),
        _flag("negative", str, "drop (the default), keep or absolute.", "NAME"),
        _flag("variables", str, "Whether they are the columns (the default) or the rows.", "NAME"),
        _NODES,
        _COLUMNS,
    ],
    "projection": [
        _flag("nodes", str, "The column of the things that become nodes.", "COLUMN", default=Parameter.empty),
        _flag("via", str, "The column of the items that they share; by default, the rows.", "COLUMN"),
        _flag("weighting", str, "count (the default), cosine, jaccard, association or newman.", "NAME"),
        _flag("threshold", float, "The least weight of an edge.", "NUMBER"),
        _flag("max_size", int, "Leave out items with more nodes.", "N"),
        _flag("lists", str, "Which columns hold lists: nodes, via, both or neither.", "NAME"),
        _flag("delimiter", str, "What stands between the labels in a cell; by default ; or |.", "TEXT"),
        _flag("assess", bool, "Also test Leiden's communities against random tables."),
        _THREADS,
    ],
    "backbone": [
        _flag("alpha", float, "The level of the disparity filter; 0.05 unless -k is given.", "P"),
        _flag("k", int, "Keep each node's strongest edges.", "N"),
    ],
}


@dataclass(frozen=True)
class Settings(FlagGroup):
    """The flags of the kind of graph that the command line names, and those that read its file."""

    given: dict[str, Any]

    @classmethod
    def flags(cls, line: Sequence[str], taken: Collection[str]) -> list[Parameter]:
        what = next(filter(_FLAGS.__contains__, line), None)
        if what is None:
            return []
        of_table = (*_TABLE_FLAGS, *["verbatim"] * (what == "projection"))
        reading = [flag for flag in Reading.flags(line, taken) if what == "backbone" or flag.name in of_table]
        return [*_FLAGS[what], *reading]

    @classmethod
    def of(cls, **values: Any) -> Self:
        return cls({name: value for name, value in values.items() if value is not None})


def build(
    what: Annotated[
        Literal["neighbors", "correlation", "projection", "backbone"],
        typer.Argument(metavar="KIND", help="With --help after it, its own flags are shown."),
    ],
    file: Annotated[
        str,
        Use.READ,
        typer.Argument(metavar="FILE", help="A table, an .npy array, or for a backbone a graph."),
    ],
    *,
    output: Annotated[
        str,
        Use.WRITE,
        output_flag("A .coterie file, or the edges as csv, tsv, parquet or xlsx.", "standard output"),
    ] = "-",
    settings: Settings,
) -> None:
    """Make a graph from vectors, measurements or a table of two kinds of thing, or thin a dense one."""
    import coterie
    from coterie.readwrite.output import output_format
    from coterie.readwrite.result_formats.table_output import TABLE_FORMATS, write_table

    is_saved_whole = output_format(output, None, [*TABLE_FORMATS, "coterie"]) == "coterie"
    options = dict(settings.given)
    wants_verdict = options.pop("assess", False)
    if "columns" in options:
        options["columns"] = options["columns"].split(",")
    if what == "backbone":
        rules = {name: options.pop(name, None) for name in ("alpha", "k")}
        graph = coterie.build.backbone(Reading(**options).graph(file), **rules)
    else:
        graph = getattr(coterie.build, what)(file, **options)
    if not graph.n_nodes:
        raise InputError(f"{file} has no rows to build a graph from.")
    notes = graph.notes
    if is_saved_whole:
        graph.save(output)
    else:
        notes += write_table(_edge_table(graph), output)
    say(repr(graph).strip("<>"))
    if wants_verdict:
        threads = options.get("threads")
        found = coterie.algorithms.leiden(graph, seed=0, threads=threads)
        say(repr(coterie.evaluation.assess(graph, found, seed=0, threads=threads)))
    elif what == "projection":
        notes.append(
            "Even a random table has a projection with communities, and `coterie assess` cannot see "
            "the table behind these edges; test them here, with --assess."
        )
    say_notes(notes)


def _edge_table(graph: "Graph") -> Any:
    """List the edges so that they read back as this graph. An isolated node gets a loop of weight 0."""
    import numpy as np
    import polars as pl

    sources, targets, weights = graph.edge_arrays()
    is_isolated = np.ones(graph.n_nodes, bool)
    is_isolated[sources] = is_isolated[targets] = False
    isolated = np.flatnonzero(is_isolated)
    table = pl.DataFrame(
        [
            graph.nodes.series("source", np.append(sources, isolated)),
            graph.nodes.series("target", np.append(targets, isolated)),
            pl.Series("weight", np.append(weights, np.zeros(isolated.size))),
        ]
    )
    return table.with_columns(type=pl.lit("Directed")) if graph.directed else table
