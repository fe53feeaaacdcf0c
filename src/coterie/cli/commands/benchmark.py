"""`coterie benchmark`."""

from pathlib import Path
from typing import Annotated

import typer

from coterie.cli.files import Use, check_outputs
from coterie.cli.messages import other_file, say, say_notes
from coterie.cli.writing import TableOutput
from coterie.core.errors import InputError


def benchmark(
    study: Annotated[
        str, Use.READ, typer.Argument(metavar="STUDY", help="A TOML file of methods, graphs and scores.")
    ],
    *,
    output: TableOutput,
    ranks: Annotated[
        str | None,
        Use.WRITE,
        typer.Option(metavar="FILE", help="Write the ranks by the first score, as .md or .tex."),
    ] = None,
    store: Annotated[
        str | None,
        typer.Option(
            metavar="FOLDER", help="Keeps finished runs, to resume from.", show_default="the study's"
        ),
    ] = None,
    retry: Annotated[bool, typer.Option("--retry", help="Run again what the store holds as failed.")] = False,
    threads: Annotated[
        int | None, typer.Option(metavar="N", help="How many runs go at once.", show_default="all cores")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster of this scheduler.")
    ] = None,
) -> None:
    """Run methods on graphs, score them and print their ranks. The table of -o has one row per run."""
    from coterie.benchmark.runner import run
    from coterie.benchmark.study_file import StudyFile
    from coterie.execution.running import check_address

    file = StudyFile(study)
    check_outputs([output.output, ranks], file.inputs)
    if ranks is not None and Path(ranks).suffix not in (".md", ".tex"):
        raise InputError(f"Cannot write ranks to {ranks!r}; name a file that ends in .md or .tex.")
    if scheduler is not None:
        check_address(scheduler)
    with other_file():  # Its reading options are in the study.
        arguments = file.arguments()
    arguments["store"] = store or arguments["store"]
    try:
        runs = run(**arguments, retry=retry, threads=threads, executor=scheduler)
    except (KeyboardInterrupt, ConnectionError) as stop:
        say_notes(getattr(stop, "__notes__", ()))
        # A part must not replace the whole table of an earlier study.
        is_free = output.output is not None and not Path(output.output).expanduser().exists()
        if is_free and (finished := getattr(stop, "runs", None)):
            say_notes([*output.write(finished.to_frame()), "The output holds only the finished runs."])
        raise

    say(repr(runs))
    say_notes(output.write(runs.to_frame()))
    if runs.to_frame()["seconds"].is_null().all():
        raise InputError("Every run failed.")
    for score in runs.scores:
        try:
            say(runs.rank(score).to_markdown(), output.stream_for_text)
        except InputError as error:
            say_notes([str(error)])
    if ranks is not None:
        first = runs.rank()
        (first.to_latex if ranks.endswith(".tex") else first.to_markdown)(ranks)
