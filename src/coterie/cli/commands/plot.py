"""`coterie plot`."""

from typing import Annotated, Any, Literal

import typer

from coterie.cli.choosing import Choice, given_or_found, refuse_both
from coterie.cli.files import Use
from coterie.cli.flags import QuietFlag, SeedFlag, ThreadsFlag, output_flag
from coterie.cli.reading import EarlierResult, GraphFile, Memberships, Reading
from coterie.cli.writing import summarize
from coterie.core.errors import InputError

_PLOTS = {
    "network": "plot_network_clusters",
    "outlines": "plot_network_highlighted_clusters",
    "communities": "plot_community_graph",
    "adjacency": "plot_adjacency",
}


def plot(
    file: GraphFile,
    clustering: EarlierResult = None,
    *,
    output: Annotated[str, Use.WRITE, output_flag("A .png, .pdf or .svg file.")],
    kind: Annotated[
        Literal["network", "outlines", "communities", "adjacency"], typer.Option(help="What to draw.")
    ] = "network",
    labels: Annotated[
        bool | None,
        typer.Option("--labels/--no-labels", help="Name all that fit, or none.", show_default=False),
    ] = None,
    label: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Name only this node or community; may be repeated."),
    ] = None,
    label_by: Annotated[
        str | None, typer.Option(metavar="NAME", help="The node attribute to label by.")
    ] = None,
    top: Annotated[int | None, typer.Option(metavar="N", help="Draw only the largest communities.")] = None,
    size: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="WIDTH HEIGHT", help="In inches.", show_default=False),
    ] = None,
    quiet: QuietFlag = False,
    seed: SeedFlag = 0,
    threads: ThreadsFlag = None,
    memberships: Memberships,
    reading: Reading,
    choice: Choice,
) -> None:
    """Draw the network by its communities, the graph of the communities, or the adjacency matrix."""
    from coterie import viz
    from coterie.viz.canvas import picture_format

    refuse_both(clustering, memberships, choice)
    picture_format(output)
    namings = [each for each in (labels, label or None, label_by) if each is not None]
    if len(namings) > 1:
        raise InputError("Give only one of --labels, --label and --label-by.")
    if kind == "adjacency" and (namings or top is not None):
        raise InputError(
            "The adjacency matrix has all nodes and no labels; leave out --top and the flags of labels."
        )
    options: dict[str, Any] = {"figsize": size, "top_k": top, "plot_labels": next(iter(namings), None)}
    options["seed"] = None if kind == "adjacency" else seed
    found = given_or_found(file, clustering, memberships, reading, choice, seed, threads)
    getattr(viz, _PLOTS[kind])(
        found, path=output, **{name: each for name, each in options.items() if each is not None}
    )
    summarize(found, quiet)
