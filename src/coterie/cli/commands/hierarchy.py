"""`coterie hierarchy`."""

from typing import Annotated

import typer

from coterie.cli import detecting
from coterie.cli.reading import GraphFile, Reading, reads_graph


@reads_graph
def hierarchy(
    file: GraphFile,
    *,
    max_size: Annotated[int, typer.Option(metavar="N", help="A larger community is split again.")] = 50,
    resolution: Annotated[
        float, typer.Option(metavar="NUMBER", help="Larger values give smaller communities.")
    ] = 1.0,
    output: detecting.ResultOutput = "-",
    output_format: detecting.OutputFormat = None,
    seed: detecting.SeedFlag = 0,
    threads: detecting.ThreadsFlag = None,
    quiet: detecting.Quiet = False,
    reading: Reading,
) -> None:
    """Find communities inside communities, down to a size. Write JSON to `update` them later."""
    from coterie import ensemble

    format = detecting.result_format(output, output_format, file)
    tree = ensemble.hierarchy(
        reading.graph(file), max_size, resolution=resolution, seed=seed, threads=threads
    )
    detecting.deliver(tree, output, format, quiet)
