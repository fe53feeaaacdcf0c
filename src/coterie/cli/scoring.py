"""What the commands `evaluate` and `compare` share."""

import json
import sys
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from coterie.cli.messages import say

if TYPE_CHECKING:
    import polars as pl

    from coterie.evaluation.results import Report

Scores: TypeAlias = Annotated[
    list[str] | None,
    typer.Option(
        "--score", "-s", metavar="NAME", help="Compute only this score, however long; may be repeated."
    ),
]
AsJson: TypeAlias = Annotated[bool, typer.Option("--json", help="Print JSON in place of a table.")]
Output: TypeAlias = Annotated[
    str | None,
    typer.Option(
        "--output", "-o", metavar="FILE", help="Also write the table, as csv, tsv, parquet or xlsx."
    ),
]


def check_table_output(output: str | None, *inputs: str) -> None:
    """Refuse an output that could not be written, before the work is done."""
    if output is not None:
        from coterie.cli.writing import check_output
        from coterie.readwrite.output import output_format
        from coterie.readwrite.table_output import TABLE_FORMATS

        check_output(output, *inputs)
        output_format(output, None, TABLE_FORMATS)


def show(report: "Report", communities: "pl.DataFrame | None", as_json: bool, output: str | None) -> None:
    """Print the scores, or the table with a row a community if there is one; JSON holds both."""
    from coterie.evaluation.results import as_text
    from coterie.readwrite.table_output import write_table

    table = report.to_frame() if communities is None else communities
    notes = [] if output is None else write_table(table, output)
    if as_json and output != "-":
        rows = {} if communities is None else {"communities": communities.to_dicts()}
        print(json.dumps(report.to_dict() | rows, indent=2))
    else:
        if output != "-":
            say(as_text(table.to_dicts()), sys.stdout)
        notes = report.notes + notes
    for note in notes:
        say(f"Note: {note}")
