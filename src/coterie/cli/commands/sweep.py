"""`coterie sweep`."""

from typing import Annotated, Any

import typer

from coterie.cli.choosing import Choice
from coterie.cli.flags import SeedFlag, ThreadsFlag
from coterie.cli.messages import say
from coterie.cli.reading import GraphFile, Reading
from coterie.cli.writing import TableOutput


def sweep(
    file: GraphFile,
    *,
    resolutions: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="Where to look.", show_default="at every scale")
    ] = None,
    runs: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="How many seeds to try at each resolution.",
            show_default="4, or 1 on a large graph",
        ),
    ] = None,
    output: TableOutput,
    seed: SeedFlag = 0,
    threads: ThreadsFlag = None,
    reading: Reading,
    choice: Choice,
) -> None:
    """Find the best resolution, and the stable ones. The table of -o has one row per resolution."""
    from coterie import ensemble

    graph, arguments = choice.read(file, reading)
    values: Any = None if resolutions is None else resolutions.split(",")
    found = ensemble.resolution_sweep(
        graph, choice.method, values, runs=runs, seed=seed, threads=threads, **arguments
    )
    found.notes.extend(output.write(found.to_frame()))
    say(repr(found), output.stream_for_text)
