"""`coterie sweep`."""

import sys
from typing import Annotated, Any

import typer

from coterie.cli import detecting
from coterie.cli.flags import Command
from coterie.cli.messages import say
from coterie.cli.method_flags import node_arguments, node_files
from coterie.cli.reading import GraphFile, Reading, reads_graph
from coterie.cli.scoring import Output, check_table_output


def tailored(arguments: list[str]) -> Command:
    return detecting.for_named_method(sweep, arguments)


@reads_graph
def sweep(
    file: GraphFile,
    *,
    algorithm: detecting.Algorithm = detecting.DEFAULT_METHOD,
    resolutions: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="Where to look.", show_default="at every scale")
    ] = None,
    runs: Annotated[int, typer.Option(metavar="N", help="How many seeds to try at each resolution.")] = 4,
    output: Output = None,
    seed: detecting.SeedFlag = 0,
    threads: detecting.ThreadsFlag = None,
    reading: Reading,
    texts: dict[str, Any],
) -> None:
    """Find the resolutions at which communities are stable. The table of -o has a row a resolution."""
    from coterie import ensemble, readwrite

    method, arguments = detecting.method_and_arguments(algorithm, texts, reading)
    check_table_output(output, file, *node_files(texts))
    graph = reading.graph(file)
    arguments |= node_arguments(texts, graph)
    values: Any = None if resolutions is None else resolutions.split(",")
    found = ensemble.resolution_sweep(
        graph, method, values, runs=runs, seed=seed, threads=threads, **arguments
    )
    if output is not None:
        found.notes.extend(readwrite.write_table(found.to_frame(), output))
    say(repr(found), sys.stderr if output == "-" else sys.stdout)
