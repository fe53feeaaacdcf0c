"""`coterie evaluate`."""

from typing import Annotated

import typer

from coterie.cli.detecting import ThreadsFlag
from coterie.cli.reading import GraphFile, Memberships, Reading, reads_clustering, reads_graph
from coterie.cli.scoring import AsJson, Output, Scores, check_table_output, show


@reads_graph
@reads_clustering
def evaluate(
    file: GraphFile,
    clustering: Annotated[str, typer.Argument(metavar="CLUSTERING", help="A result or a ground truth.")],
    *,
    per_community: Annotated[bool, typer.Option("--per-community", help="Give a row a community.")] = False,
    scores: Scores = None,
    as_json: AsJson = False,
    output: Output = None,
    threads: ThreadsFlag = None,
    memberships: Memberships,
    reading: Reading,
) -> None:
    """Score a clustering on its graph, by every measure that is valid for it."""
    from coterie import evaluation

    check_table_output(output, file, clustering)
    graph = reading.graph(file)
    found = memberships.read(clustering, graph)
    report = evaluation.evaluate(graph, found, scores=scores or None, threads=threads)
    report.notes[:0] = [note for note in found.notes if note not in report.notes]
    show(report, report.per_community() if per_community else None, as_json, output)
