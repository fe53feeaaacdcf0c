"""`coterie consensus`."""

from typing import Annotated, Any

import typer

from coterie.cli import detecting
from coterie.cli.flags import Command
from coterie.cli.method_flags import node_arguments, node_files
from coterie.cli.reading import GraphFile, Reading, reads_graph


def tailored(arguments: list[str]) -> Command:
    return detecting.for_named_method(consensus, arguments)


@reads_graph
def consensus(
    file: GraphFile,
    *,
    algorithm: detecting.Algorithm = detecting.DEFAULT_METHOD,
    runs: Annotated[int, typer.Option(metavar="N", help="How many runs to combine.")] = 20,
    output: detecting.ResultOutput = "-",
    output_format: detecting.OutputFormat = None,
    seed: detecting.SeedFlag = 0,
    threads: detecting.ThreadsFlag = None,
    quiet: detecting.Quiet = False,
    reading: Reading,
    texts: dict[str, Any],
) -> None:
    """Find the communities that many runs agree on, with each node's confidence."""
    from coterie import ensemble

    method, arguments = detecting.method_and_arguments(algorithm, texts, reading)
    format = detecting.result_format(output, output_format, file, *node_files(texts))
    graph = reading.graph(file)
    arguments |= node_arguments(texts, graph)
    found = ensemble.consensus(graph, method, runs, seed=seed, threads=threads, **arguments)
    detecting.deliver(found, output, format, quiet)
