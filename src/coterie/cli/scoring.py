"""What the commands `evaluate` and `compare` share."""

import json
import sys
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from coterie.cli.files import Use
from coterie.cli.messages import say, say_notes
from coterie.cli.writing import TableOutput

if TYPE_CHECKING:
    import polars as pl

    from coterie.evaluation.results import Report

Scores: TypeAlias = Annotated[
    list[str] | None,
    typer.Option(
        "--score", "-s", metavar="NAME", help="Compute only this score, however long; may be repeated."
    ),
]
AsJson: TypeAlias = Annotated[bool, Use.WRITE, typer.Option("--json", help="Print JSON in place of a table.")]


def show(report: "Report", communities: "pl.DataFrame | None", as_json: bool, output: TableOutput) -> None:
    """Print the scores, or the table with one row per community if there is one; JSON holds both."""
    from coterie.evaluation.results import as_text

    table = report.to_frame() if communities is None else communities
    notes = output.write(table)
    if as_json:
        rows = {} if communities is None else {"communities": communities.to_dicts()}
        print(json.dumps(report.to_dict() | rows, indent=2))
    else:
        if not output.takes_stdout:
            say(as_text(table.to_dicts()), sys.stdout)
        notes = report.notes + notes
    say_notes(notes)
