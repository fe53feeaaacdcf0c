"""`coterie update`."""

from pathlib import Path
from typing import Annotated

import typer

from coterie.cli.choosing import RecordedChoice
from coterie.cli.flags import SeedFlag, ThreadsFlag
from coterie.cli.messages import say
from coterie.cli.reading import GraphFile, Memberships, Reading
from coterie.cli.writing import ResultOutput, TableOutput
from coterie.core.errors import InputError


def update(
    previous: Annotated[
        str, typer.Argument(metavar="PREVIOUS", help="An earlier result or hierarchy, best as JSON.")
    ],
    file: GraphFile,
    *,
    inertia: Annotated[
        float, typer.Option(metavar="NUMBER", help="What a node must gain to move, from 0 to 1 edge.")
    ] = 0.1,
    changes: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write a table of what happened to each community.")
    ] = None,
    output: ResultOutput,
    seed: SeedFlag = 0,
    threads: ThreadsFlag = None,
    memberships: Memberships,
    reading: Reading,
    choice: RecordedChoice,
) -> None:
    """Carry communities and their ids over to a graph that has changed."""
    from coterie import ensemble

    table = TableOutput(changes)
    for each in (output, table):
        each.check(file, previous, *choice.files)
    if changes and Path(changes).expanduser().resolve() == Path(output.output).expanduser().resolve():
        raise InputError("The result and the changes cannot go to the same place; name another file.")
    before = memberships.read(previous, None)
    graph, arguments = choice.read(file, reading)
    if reading.weight is not None or reading.unweighted:
        arguments["weight"] = "weight" if reading.weight else None
    found = ensemble.update(
        before, graph, method=choice.name, inertia=inertia, seed=seed, threads=threads, **arguments
    )
    found.notes += table.write(found.changes.to_frame())
    output.write(found)
    if not output.quiet:
        say(repr(found.changes))
