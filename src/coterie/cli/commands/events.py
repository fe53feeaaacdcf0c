"""`coterie events`."""

import inspect
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import typer

from coterie.cli.choosing import Choice
from coterie.cli.files import Use
from coterie.cli.flags import SeedFlag, ThreadsFlag, output_flag
from coterie.cli.messages import say, say_notes
from coterie.cli.method_flags import value_of
from coterie.cli.reading import GraphFile, Reading
from coterie.cli.writing import TableOutput
from coterie.core.errors import InputError, counted

if TYPE_CHECKING:
    import polars as pl

    from coterie.graphs.graph import Graph
    from coterie.registry.entries import Method
    from coterie.results.sliced import TemporalClustering

_DEFAULT_METHOD = "temporal_leiden"


class TemporalChoice(Choice):
    """The choice of a method that is `temporal_leiden` without `-a`."""

    shown_default = _DEFAULT_METHOD

    @classmethod
    def flags(cls, line: Sequence[str], taken: Collection[str]) -> list[inspect.Parameter]:
        return super().flags(["-a", _DEFAULT_METHOD, *line], taken)

    @classmethod
    def of(cls, algorithm: str | None = None, **values: Any) -> Self:
        return super().of(algorithm or _DEFAULT_METHOD, **values)


def events(
    file: GraphFile,
    *,
    window: Annotated[
        str | None,
        typer.Option(
            metavar="LENGTH",
            help="The length of a snapshot: a number in the unit of the times, or for dates 1h, 1d, 1w, 1mo.",
            show_default="each distinct time",
        ),
    ] = None,
    rule: Annotated[
        Literal["ids", "facets", "greene", "asur"],
        typer.Option(help="ids gives one row per event; the others one row per community and direction."),
    ] = "ids",
    min_size: Annotated[
        int, typer.Option(min=1, metavar="N", help="The fewest nodes that count as a community or a branch.")
    ] = 2,
    threshold: Annotated[
        float | None,
        typer.Option(min=0, max=1, metavar="NUMBER", help="For greene and asur.", show_default="0.5"),
    ] = None,
    output: Annotated[
        str, Use.WRITE, output_flag("The table of events, as csv, tsv, parquet or xlsx.", "standard output")
    ] = "-",
    picture: Annotated[
        str | None, Use.WRITE, typer.Option(metavar="FILE", help="Also draw the flows, as png, svg or pdf.")
    ] = None,
    history: Annotated[
        str | None,
        Use.WRITE,
        typer.Option(metavar="FILE", help="Also write the communities, as json or as a table."),
    ] = None,
    seed: SeedFlag = 0,
    threads: ThreadsFlag = None,
    reading: Reading,
    choice: TemporalChoice,
) -> None:
    """Follow communities through edges with times, and list their births, merges, splits and deaths."""
    from coterie.readwrite.clusterings import write_clustering

    if threshold is not None and rule not in ("greene", "asur"):
        raise InputError("--threshold is for --rule greene and --rule asur; leave it out.")
    table_output = TableOutput(output)
    _check_formats(picture, history)
    graph, arguments = choice.read(file, reading)
    found = _follow(graph, choice.method, window, {"seed": seed, "threads": threads, **arguments})
    table = _list_events(found, rule, min_size, threshold)
    notes = found.notes + table_output.write(table)
    if history is not None:
        notes += write_clustering(found, history)
    counts = table["event"].value_counts().sort("count", "event", descending=[True, False]).rows()
    listed = ", ".join(f"{name} {count:,}" for name, count in counts) or "no events"
    say(f"{counted(len(found.slices), 'snapshot')}: {listed}")
    say_notes(notes)
    if picture is not None:
        found.plot(min_size=min_size, path=picture)


def _check_formats(picture: str | None, history: str | None) -> None:
    from coterie.readwrite.clusterings import OUTPUT_FORMATS
    from coterie.readwrite.output import output_format

    if history is not None:
        output_format(history, None, OUTPUT_FORMATS)
    if picture is not None:
        from coterie.viz.canvas import picture_format

        picture_format(picture)


def _follow(
    graph: "Graph", method: "Method", window: str | None, arguments: dict[str, Any]
) -> "TemporalClustering":
    """Run a method for snapshots or streams on all edges, and any other on each snapshot."""
    from coterie.graphs.graph import OWN_WEIGHTS
    from coterie.registry.methods import find_method
    from coterie.results.sliced import TemporalClustering
    from coterie.runtime.progress import Progress
    from coterie.tables.layers import read_snapshots

    parameter = find_method(_DEFAULT_METHOD).parameters["window"]
    length = None if window is None else value_of(window, parameter, "coterie events")
    if method.takes in ("snapshots", "stream"):
        name = "obs" if method.takes == "stream" else "window"
        if length is not None and name in arguments:
            raise InputError(f"--window sets the {name} of {method.name}; give only one of them.")
        found = method(graph, **arguments, **({} if length is None else {name: length}))
        if not isinstance(found, TemporalClustering):
            raise InputError(f"{method.name} gave communities without times; choose another method.")
        return found
    if method.takes != "graph":
        raise InputError(
            f"{method.name} needs {method.takes}, which a snapshot lacks; choose another method."
        )
    layers, found = read_snapshots(graph, OWN_WEIGHTS, {"window": length}), TemporalClustering()
    notes = dict.fromkeys(layers.stacked.notes)
    with Progress("Clustering snapshots", len(layers.names)) as progress:
        for position, time in enumerate(layers.names):
            part = method(layers.graph_at(position), **arguments)
            found.add_clustering(part, time)
            notes |= dict.fromkeys(part.notes)
            progress.advance()
    found.method_name, found.notes = method.name, list(notes)
    return found


def _list_events(
    found: "TemporalClustering", rule: str, min_size: int, threshold: float | None
) -> "pl.DataFrame":
    import polars as pl

    from coterie.tracking.life_cycle import LifeCycle

    if rule == "ids":
        ids = pl.col("before", "after")
        return found.events(min_size).with_columns(ids.cast(pl.List(pl.String)).list.join(" "))
    cycle = LifeCycle(found)
    cycle.compute_events(
        rule, {"min_branch_size": min_size} | ({} if threshold is None else {"threshold": threshold})
    )
    # A spreadsheet would read a lone sign as the start of a formula.
    direction = pl.col("direction").replace({"-": "back", "+": "forward"})
    return cycle.to_frame().filter(pl.col("size") >= min_size).with_columns(direction)
