"""`coterie report`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from coterie.cli.detecting import (
    DEFAULT_METHOD,
    Algorithm,
    SeedFlag,
    ThreadsFlag,
    for_named_method,
    method_and_arguments,
)
from coterie.cli.flags import Command
from coterie.cli.messages import say
from coterie.cli.method_flags import node_arguments, node_files
from coterie.cli.reading import EarlierResult, GraphFile, Memberships, Reading, reads_clustering, reads_graph
from coterie.cli.writing import check_output
from coterie.core.errors import InputError


def tailored(arguments: list[str]) -> Command:
    return for_named_method(report, arguments)


@reads_graph
@reads_clustering
def report(
    file: GraphFile,
    clustering: EarlierResult = None,
    *,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="The HTML file, or - for standard output.")
    ],
    algorithm: Algorithm = DEFAULT_METHOD,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The heading.", show_default="from the file's name")
    ] = None,
    assess: Annotated[
        bool, typer.Option(help="Test the communities against chance, which reruns the method many times.")
    ] = True,
    seed: SeedFlag = 0,
    threads: ThreadsFlag = None,
    memberships: Memberships,
    reading: Reading,
    texts: dict[str, Any],
) -> None:
    """Write one HTML file that shows and explains the communities, and works offline."""
    from coterie import viz

    if clustering is not None and (texts or algorithm != DEFAULT_METHOD):
        raise InputError("Give either a file of communities or a method with its flags, not both.")
    memberships.require_file(clustering)
    method, arguments = method_and_arguments(algorithm, texts, reading)
    check_output(output, file, clustering or file, *node_files(texts))
    graph = reading.graph(file)
    if clustering is None:
        found = method(graph, seed=seed, threads=threads, **arguments, **node_arguments(texts, graph))
    else:
        found = memberships.read(clustering, graph)
    title = title or ("Communities" if file == "-" else f"Communities in {Path(file).name}")
    viz.report(found, output, title=title, assess=assess, seed=seed, threads=threads)
    say(found.summary())
