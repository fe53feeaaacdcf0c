"""`coterie detect`."""

from typing import Any

from coterie.cli.detecting import (
    DEFAULT_METHOD,
    Algorithm,
    OutputFormat,
    Quiet,
    ResultOutput,
    SeedFlag,
    ThreadsFlag,
    deliver,
    for_named_method,
    method_and_arguments,
    result_format,
)
from coterie.cli.flags import Command
from coterie.cli.method_flags import node_arguments, node_files
from coterie.cli.reading import GraphFile, Reading, reads_graph


def tailored(arguments: list[str]) -> Command:
    return for_named_method(detect, arguments)


@reads_graph
def detect(
    file: GraphFile,
    *,
    algorithm: Algorithm = DEFAULT_METHOD,
    output: ResultOutput = "-",
    output_format: OutputFormat = None,
    seed: SeedFlag = 0,
    threads: ThreadsFlag = None,
    quiet: Quiet = False,
    reading: Reading,
    texts: dict[str, Any],
) -> None:
    """Find communities. The result goes to standard output or a file, and a summary to standard error."""
    method, arguments = method_and_arguments(algorithm, texts, reading)
    format = result_format(output, output_format, file, *node_files(texts))
    graph = reading.graph(file)
    found = method(graph, seed=seed, threads=threads, **arguments, **node_arguments(texts, graph))
    deliver(found, output, format, quiet)
