"""`coterie describe`."""

import json
from typing import Annotated

import typer

from coterie.cli.attributes import Attributes
from coterie.cli.choosing import Choice, given_or_found, refuse_both
from coterie.cli.flags import QuietFlag, SeedFlag, ThreadsFlag
from coterie.cli.messages import say, say_notes
from coterie.cli.reading import EarlierResult, GraphFile, Memberships, Reading
from coterie.cli.scoring import AsJson
from coterie.cli.writing import TableOutput
from coterie.core.errors import InputError


def describe(
    file: GraphFile,
    clustering: EarlierResult = None,
    *,
    output: TableOutput,
    table: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The table for -o: communities, attributes, nodes or links.",
            show_default="all in a workbook, else communities",
        ),
    ] = None,
    fdr: Annotated[float, typer.Option(metavar="X", help="The largest false discovery rate.")] = 0.05,
    top: Annotated[int, typer.Option(metavar="N", help="How many communities to print.")] = 10,
    cite: Annotated[bool, typer.Option("--cite", help="Also print a methods paragraph and BibTeX.")] = False,
    as_json: AsJson = False,
    quiet: QuietFlag = False,
    seed: SeedFlag = 0,
    threads: ThreadsFlag = None,
    attributes: Attributes,
    memberships: Memberships,
    reading: Reading,
    choice: Choice,
) -> None:
    """Say who is in each community, what sets it apart, and how it is linked to the others."""
    refuse_both(clustering, memberships, choice)
    if table is not None and output.output is None:
        raise InputError("--table chooses what -o writes; add -o FILE, or -o - for standard output.")
    found = given_or_found(file, clustering, memberships, reading, choice, seed, threads)
    told = found.describe(**attributes.options(), fdr=fdr)
    notes = [] if output.output is None else told.write(output.output, table=table)
    if as_json:
        print(json.dumps(told.to_dict() | ({"citation": vars(found.cite())} if cite else {}), indent=2))
    elif not quiet:
        say(told.summary(top) + (f"\n\n{found.cite()}" if cite else ""), output.stream_for_text)
    else:
        notes = told.notes + notes
        if cite:
            say(str(found.cite()), output.stream_for_text)
    say_notes([*found.notes, *notes])
