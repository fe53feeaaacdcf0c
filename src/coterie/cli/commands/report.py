"""`coterie report`."""

from pathlib import Path
from typing import Annotated

import typer

from coterie.cli.attributes import Attributes
from coterie.cli.choosing import Choice, given_or_found, refuse_both
from coterie.cli.files import Use
from coterie.cli.flags import QuietFlag, SeedFlag, ThreadsFlag, output_flag
from coterie.cli.messages import say_notes
from coterie.cli.reading import EarlierResult, GraphFile, Memberships, Reading
from coterie.cli.writing import summarize
from coterie.core.errors import InputError


def report(
    file: GraphFile,
    clustering: EarlierResult = None,
    *,
    output: Annotated[str, Use.WRITE, output_flag("The HTML file, or - for standard output.")],
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The heading.", show_default="from the file's name")
    ] = None,
    assess: Annotated[
        bool | None,
        typer.Option(
            help="Test the communities against chance, which reruns the method many times.",
            show_default="up to 5 million edges",
        ),
    ] = None,
    quiet: QuietFlag = False,
    seed: SeedFlag = 0,
    threads: ThreadsFlag = None,
    attributes: Attributes,
    memberships: Memberships,
    reading: Reading,
    choice: Choice,
) -> None:
    """Write one HTML file that shows and explains the communities, and works offline."""
    from coterie import viz
    from coterie.readwrite.clusterings import OUTPUT_FORMATS
    from coterie.viz.page.document import why_untested

    refuse_both(clustering, memberships, choice)
    if Path(output).suffix.lower().removeprefix(".") in OUTPUT_FORMATS:  # It may be an earlier result.
        raise InputError(f"A report is a page, and {output!r} names a file of data; end the name in .html.")
    found = given_or_found(file, clustering, memberships, reading, choice, seed, threads)
    title = title or ("Communities" if file == "-" else f"Communities in {Path(file).name}")
    viz.report(found, output, title=title, assess=assess, seed=seed, threads=threads, **attributes.options())
    summarize(found, quiet)
    if assess is None and found.snapshot is not None and (reason := why_untested(found.snapshot)):
        say_notes([reason])
