"""`coterie hierarchy`."""

from typing import Annotated

import typer

from coterie.cli.flags import SeedFlag, ThreadsFlag
from coterie.cli.reading import GraphFile, Reading
from coterie.cli.writing import ResultOutput


def hierarchy(
    file: GraphFile,
    *,
    max_size: Annotated[int, typer.Option(metavar="N", help="A larger community is split again.")] = 50,
    soft: Annotated[
        bool,
        typer.Option("--soft", help="Leave a community whole if no split improves it, even above the size."),
    ] = False,
    resolution: Annotated[
        float, typer.Option(metavar="NUMBER", help="Larger values give smaller communities.")
    ] = 1.0,
    output: ResultOutput,
    seed: SeedFlag = 0,
    threads: ThreadsFlag = None,
    reading: Reading,
) -> None:
    """Find communities inside communities, down to a size. Write JSON to `update` them later."""
    from coterie import ensemble

    graph = reading.graph(file)
    found = ensemble.hierarchy(graph, max_size, soft=soft, resolution=resolution, seed=seed, threads=threads)
    output.write(found, reading)
