"""`coterie evaluate`."""

from typing import Annotated

import typer

from coterie.cli.files import Use
from coterie.cli.flags import ThreadsFlag
from coterie.cli.reading import GraphFile, Memberships, Reading
from coterie.cli.scoring import AsJson, Scores, show
from coterie.cli.writing import TableOutput


def evaluate(
    file: GraphFile,
    clustering: Annotated[
        str, Use.READ, typer.Argument(metavar="CLUSTERING", help="A result or a ground truth.")
    ],
    *,
    per_community: Annotated[
        bool, typer.Option("--per-community", help="Give one row per community.")
    ] = False,
    scores: Scores = None,
    as_json: AsJson = False,
    output: TableOutput,
    threads: ThreadsFlag = None,
    memberships: Memberships,
    reading: Reading,
) -> None:
    """Score a clustering on its graph, by every measure that is valid for it."""
    from coterie import evaluation

    graph = reading.graph(file)
    found = memberships.read(clustering, graph)
    report = evaluation.evaluate(graph, found, scores=scores or None, threads=threads)
    report.notes[:0] = [note for note in found.notes if note not in report.notes]
    show(report, report.per_community() if per_community else None, as_json, output)
