"""`coterie update`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from coterie.cli import detecting
from coterie.cli.flags import Command
from coterie.cli.messages import say
from coterie.cli.method_flags import node_arguments, node_files
from coterie.cli.reading import GraphFile, Reading, reads_graph
from coterie.cli.scoring import check_table_output
from coterie.core.errors import InputError


def tailored(arguments: list[str]) -> Command:
    return detecting.for_named_method(update, arguments)


@reads_graph
def update(
    previous: Annotated[
        str, typer.Argument(metavar="PREVIOUS", help="An earlier result or hierarchy, best as JSON.")
    ],
    file: GraphFile,
    *,
    algorithm: detecting.RecordedAlgorithm = None,
    inertia: Annotated[
        float, typer.Option(metavar="NUMBER", help="What a node must gain to move, from 0 to 1 edge.")
    ] = 0.1,
    changes: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write a table of what happened to each community.")
    ] = None,
    output: detecting.ResultOutput = "-",
    output_format: detecting.OutputFormat = None,
    seed: detecting.SeedFlag = 0,
    threads: detecting.ThreadsFlag = None,
    quiet: detecting.Quiet = False,
    reading: Reading,
    texts: dict[str, Any],
) -> None:
    """Carry communities and their ids over to a graph that has changed."""
    from coterie import ensemble, readwrite

    _, arguments = detecting.method_and_arguments(algorithm or detecting.DEFAULT_METHOD, texts, reading)
    format = detecting.result_format(output, output_format, file, previous, *node_files(texts))
    check_table_output(changes, file, previous, *node_files(texts))
    if changes is not None and Path(changes).expanduser().resolve() == Path(output).expanduser().resolve():
        raise InputError("The result and the changes cannot go to the same place; name another file.")
    before, graph = readwrite.read_clustering(previous), reading.graph(file)
    arguments |= node_arguments(texts, graph)
    if reading.weight is not None or reading.unweighted:
        arguments["weight"] = "weight" if reading.weight else None
    found = ensemble.update(
        before, graph, method=algorithm, inertia=inertia, seed=seed, threads=threads, **arguments
    )
    if changes is not None:
        found.notes += readwrite.write_table(found.changes.to_frame(), changes)
    detecting.deliver(found, output, format, quiet)
    if not quiet:
        say(repr(found.changes))
