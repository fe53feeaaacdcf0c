"""What the commands that run a method share."""

import argparse
import sys
from typing import Annotated, Any, TypeAlias

import typer

from coterie.cli.flags import Command
from coterie.cli.messages import say
from coterie.cli.method_flags import plain_arguments, with_method_flags
from coterie.cli.reading import Reading
from coterie.cli.writing import check_output
from coterie.core.errors import InputError
from coterie.core.registry import Method, find_method

DEFAULT_METHOD = "leiden"
_BINARY_FORMATS = ("parquet", "xlsx")

Algorithm: TypeAlias = Annotated[
    str,
    typer.Option(
        "--algorithm", "-a", metavar="NAME", help="One of `coterie algorithms`. With --help, shows its flags."
    ),
]
RecordedAlgorithm: TypeAlias = Annotated[
    str | None,
    typer.Option(
        "--algorithm",
        "-a",
        metavar="NAME",
        help="The method that found the communities.",
        show_default=f"that of a JSON result, else {DEFAULT_METHOD}",
    ),
]
ResultOutput: TypeAlias = Annotated[
    str,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="A .csv, .tsv, .json, .parquet, .xlsx, .graphml or .gexf file.",
        show_default="standard output",
    ),
]
OutputFormat: TypeAlias = Annotated[
    str | None, typer.Option(metavar="NAME", help="In place of what the extension says.")
]
SeedFlag: TypeAlias = Annotated[int, typer.Option(metavar="N", help="Fixes the random choices.")]
ThreadsFlag: TypeAlias = Annotated[
    int | None, typer.Option(metavar="N", help="The result does not depend on it.", show_default="all cores")
]
Quiet: TypeAlias = Annotated[
    bool, typer.Option("--quiet", "-q", help="Show only the notes, not the summary.")
]


def for_named_method(command: Command, arguments: list[str]) -> Command:
    """Return the command with the flags of the method that the arguments name."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("-a", "--algorithm", nargs="?", default=DEFAULT_METHOD, const=DEFAULT_METHOD)
    return with_method_flags(command, find_method(parser.parse_known_args(arguments)[0].algorithm))


def method_and_arguments(name: str, texts: dict[str, Any], reading: Reading) -> tuple[Method, dict[str, Any]]:
    """Return a method and the arguments that need no graph, so that a slip is told before a long read."""
    method = find_method(name)
    arguments = plain_arguments(method, texts)
    if reading.weight is not None and not method.weighted:
        raise InputError(
            f"{method.name} has no weighted form; leave out --weight, or use a method such as leiden."
        )
    return method, arguments


def result_format(output: str, asked: str | None, *inputs: str) -> str:
    """Return the format in which to write a result, or refuse the output before the work is done."""
    from coterie.readwrite.clusterings import OUTPUT_FORMATS
    from coterie.readwrite.output import output_format

    check_output(output, *inputs)
    format = output_format(output, asked, OUTPUT_FORMATS)
    if output == "-" and format in _BINARY_FORMATS and sys.stdout.isatty():
        raise InputError(f"{format} is not text; write it to a file with -o.")
    return format


def deliver(found: Any, output: str, format: str, quiet: bool) -> None:
    """Write a result, and tell its summary or only its notes."""
    from coterie.readwrite.clusterings import write_clustering

    found.notes += write_clustering(found, output, format=format)
    if not quiet:
        say(found.summary())
    elif found.notes:
        say("\n".join(f"Note: {note}" for note in found.notes))
