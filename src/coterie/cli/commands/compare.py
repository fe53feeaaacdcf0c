"""`coterie compare`."""

from typing import TYPE_CHECKING, Annotated

import typer

from coterie.cli.files import Use
from coterie.cli.messages import other_file
from coterie.cli.reading import Memberships, Reading
from coterie.cli.scoring import AsJson, Scores, show
from coterie.cli.writing import TableOutput
from coterie.core.errors import InputError

if TYPE_CHECKING:
    from coterie.graphs.nodes import Nodes


def compare(
    first: Annotated[str, Use.READ, typer.Argument(metavar="FIRST", help="A result.")],
    second: Annotated[
        str,
        Use.READ,
        typer.Argument(
            metavar="SECOND", help="Another result, or the ground truth; --node and the like describe it."
        ),
    ],
    *,
    partial: Annotated[
        bool, typer.Option("--partial", help="The second is an incomplete truth: score only what it knows.")
    ] = False,
    matches: Annotated[
        bool, typer.Option("--matches", help="Give each of the second's communities with its best match.")
    ] = False,
    scores: Scores = None,
    as_json: AsJson = False,
    output: TableOutput,
    graph_file: Annotated[
        str | None,
        Use.READ,
        typer.Option("--graph", metavar="FILE", help="The graph, for a file of one label per node."),
    ] = None,
    memberships: Memberships,
    reading: Reading,
) -> None:
    """Compare two clusterings, by every measure that is valid for them."""
    from coterie import evaluation, readwrite

    if graph_file is None and reading != Reading():
        raise InputError(
            "The flags that read a graph are for the file of --graph; "
            "for the second file, use --communities-format and the like."
        )
    graph = None if graph_file is None else reading.graph(graph_file)
    with other_file({"drop_unknown": "drop_unknown"}):
        found = readwrite.read_clustering(first, graph, drop_unknown=memberships.drop_unknown)
    truth = memberships.read(second, graph)
    truth.nodes = _typed_like(truth.nodes, found.nodes)
    report = evaluation.compare(found, truth, partial, scores=scores or None)
    report.notes[:0] = dict.fromkeys(found.notes + truth.notes)
    show(report, report.matches() if matches else None, as_json, output)


def _typed_like(nodes: "Nodes", others: "Nodes") -> "Nodes":
    """Give labels the type that they have in the other file, where `8` may have been read as text."""
    from coterie.graphs.nodes import Nodes
    from coterie.readwrite.alignment import match_labels

    if nodes.array.dtype == others.array.dtype != object:
        return nodes
    positions = match_labels(nodes, others).tolist()
    return Nodes([label if at < 0 else others[at] for label, at in zip(nodes, positions, strict=True)])
