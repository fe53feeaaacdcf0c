"""`coterie detect`."""

import argparse
import sys
from typing import Annotated, Any

import typer

from coterie.cli.flags import Command
from coterie.cli.messages import say
from coterie.cli.method_flags import node_arguments, plain_arguments, with_method_flags
from coterie.cli.reading import GraphFile, Reading, reads_graph
from coterie.cli.writing import check_output
from coterie.core.errors import InputError
from coterie.core.registry import find_method

_DEFAULT_METHOD = "leiden"
_BINARY_FORMATS = ("parquet", "xlsx")


def tailored(arguments: list[str]) -> Command:
    """Return the command with the flags of the method that the arguments name."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("-a", "--algorithm", nargs="?", default=_DEFAULT_METHOD, const=_DEFAULT_METHOD)
    name = parser.parse_known_args(arguments)[0].algorithm
    return with_method_flags(detect, find_method(name))


@reads_graph
def detect(
    file: GraphFile,
    *,
    algorithm: Annotated[
        str,
        typer.Option(
            "--algorithm",
            "-a",
            metavar="NAME",
            help="One of `coterie algorithms`. With --help, shows its flags.",
        ),
    ] = _DEFAULT_METHOD,
    output: Annotated[
        str,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A .csv, .tsv, .json, .parquet, .xlsx, .graphml or .gexf file.",
            show_default="standard output",
        ),
    ] = "-",
    output_format: Annotated[
        str | None, typer.Option(metavar="NAME", help="In place of what the extension says.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Fixes the random choices.")] = 0,
    threads: Annotated[
        int | None,
        typer.Option(metavar="N", help="The result does not depend on it.", show_default="all cores"),
    ] = None,
    quiet: Annotated[
        bool, typer.Option("--quiet", "-q", help="Show only the notes, not the summary.")
    ] = False,
    reading: Reading,
    texts: dict[str, Any],
) -> None:
    """Find communities. The result goes to standard output or a file, and a summary to standard error."""
    from coterie.readwrite import clusterings
    from coterie.readwrite import output as destinations

    method = find_method(algorithm)
    arguments = plain_arguments(method, texts)
    if reading.weight is not None and not method.weighted:
        raise InputError(
            f"{method.name} has no weighted form; leave out --weight, or use a method such as leiden."
        )
    check_output(output, file)
    format = destinations.output_format(output, output_format, clusterings.OUTPUT_FORMATS)
    if output == "-" and format in _BINARY_FORMATS and sys.stdout.isatty():
        raise InputError(f"{format} is not text; write it to a file with -o.")

    graph = reading.graph(file)
    found = method(graph, seed=seed, threads=threads, **arguments, **node_arguments(texts, graph))
    found.notes += clusterings.write_clustering(found, output, format=format)
    if not quiet:
        say(found.summary())
    elif found.notes:
        say("\n".join(f"Note: {note}" for note in found.notes))
