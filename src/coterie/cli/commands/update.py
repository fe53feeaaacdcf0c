"""`coterie update`."""

from pathlib import Path
from typing import Annotated

import typer

from coterie.cli.choosing import RecordedChoice
from coterie.cli.files import Use, check_outputs
from coterie.cli.flags import SeedFlag, ThreadsFlag
from coterie.cli.messages import say
from coterie.cli.reading import GraphFile, Memberships, Reading
from coterie.cli.unattended import UnattendedDetection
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
    max_vanished: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="The share of the earlier nodes that the new graph may lack.",
            show_default="0.5, from 100 nodes up",
        ),
    ] = None,
    changes: Annotated[
        str | None,
        Use.WRITE,
        typer.Option(metavar="FILE", help="Write a table of what happened to each community."),
    ] = None,
    output: ResultOutput,
    seed: SeedFlag = 0,
    threads: ThreadsFlag = None,
    job: UnattendedDetection,
    memberships: Memberships,
    reading: Reading,
    choice: RecordedChoice,
) -> None:
    """Carry communities and their ids over to a graph that has changed.

    The graph is read with the columns and the direction that a JSON result records, unless flags differ.
    With -o, the new result may replace an earlier one in JSON.
    """
    from coterie import ensemble
    from coterie.graphs.graph import OWN_WEIGHTS
    from coterie.readwrite.detection import options_that_apply

    table = TableOutput(changes)
    output.check_state(previous)
    check_outputs([changes, None if output.output else "-"], [previous])
    state = _State(previous) if output.replaces(previous) else None
    with job.logging_steps():
        before = memberships.read(previous, None)
        if state and not (before.origin.is_restored and memberships == Memberships()):
            raise InputError(
                f"Writing {previous!r} would replace the input, which is only safe for a JSON result that is "
                "read whole; choose another name."
            )
        has_weight_flag = reading.weight is not None or reading.unweighted
        remembered, weighted = before.origin.graph_reading, choice.method.weighted
        applying = options_that_apply(remembered, file, reading.format)
        graph, arguments = choice.read(file, reading.completed_by(applying, weighted=weighted))
        reading = reading.completed_by(remembered, weighted=weighted)  # A later table needs all of them.
        if has_weight_flag:  # It replaces the weight that the method was given.
            arguments["weight"] = None if reading.unweighted else OWN_WEIGHTS
        arguments |= {"inertia": inertia, "max_vanished": max_vanished, "seed": seed, "threads": threads}
        found = ensemble.update(before, graph, method=choice.name, **arguments)
        assessment = job.assessment_of(found, graph, seed, threads)
    if state:
        state.check_unchanged()
    if not job.fails(assessment):
        found.notes += table.write(found.changes.to_frame())
    job.finish(found, graph, assessment, output, reading, changes=found.changes.counts)
    if not (output.quiet or job.as_json):
        say(repr(found.changes))


class _State:
    """The file of an earlier result that this run will replace."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._version_read = self._version()

    def check_unchanged(self) -> None:
        """Refuse to undo another run, which may already have given out the same new ids."""
        if self._version() != self._version_read:
            raise InputError(
                f"{self._file!r} was changed by another run; nothing was written. Run this again."
            )

    def _version(self) -> tuple[int, ...]:
        status = Path(self._file).expanduser().stat()
        return status.st_ino, status.st_mtime_ns, status.st_size
