"""`coterie convert`."""

from typing import Annotated

from coterie.cli.files import Use, check_outputs
from coterie.cli.flags import ThreadsFlag, output_flag
from coterie.cli.messages import say, say_notes
from coterie.cli.reading import GraphFiles, Reading
from coterie.core.errors import InputError, counted


def convert(
    files: GraphFiles,
    *,
    output: Annotated[
        str | None, Use.WRITE, output_flag("The .coterie file; or name it last, without -o.")
    ] = None,
    threads: ThreadsFlag = None,
    reading: Reading,
) -> None:
    """Save a graph as a .coterie file, which all commands open at once and without options."""
    from coterie.readwrite.graph_formats.saved import SUFFIX, check_name

    if output is None:
        *files, output = files
        if not files:
            raise InputError(f"Name the file to write, such as -o graph{SUFFIX}.")
        check_outputs([output], [*files, reading.nodes])
    check_name(output)
    graph = reading.graph(files)
    graph.save(output)
    say(f"Saved {counted(graph.n_nodes, 'node')} and {counted(graph.n_edges, 'edge')} to {output}.")
    say_notes(graph.notes)
