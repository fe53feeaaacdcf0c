"""`coterie consensus`."""

from typing import Annotated

import typer

from coterie.cli.choosing import Choice
from coterie.cli.flags import SeedFlag, ThreadsFlag
from coterie.cli.reading import GraphFile, Reading
from coterie.cli.writing import ResultOutput


def consensus(
    file: GraphFile,
    *,
    runs: Annotated[int, typer.Option(metavar="N", help="How many runs to combine.")] = 20,
    output: ResultOutput,
    seed: SeedFlag = 0,
    threads: ThreadsFlag = None,
    reading: Reading,
    choice: Choice,
) -> None:
    """Find the communities that many runs agree on, with each node's confidence."""
    from coterie import ensemble

    graph, arguments = choice.read(file, reading)
    found = ensemble.consensus(graph, choice.method, runs, seed=seed, threads=threads, **arguments)
    output.write(found, reading)
