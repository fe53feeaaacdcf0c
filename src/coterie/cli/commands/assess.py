"""`coterie assess`."""

import sys
from functools import partial
from typing import Annotated, Any

import typer

from coterie.cli.choosing import RecordedChoice
from coterie.cli.flags import SeedFlag, ThreadsFlag
from coterie.cli.messages import say
from coterie.cli.reading import EarlierResult, GraphFile, Memberships, Reading
from coterie.cli.unattended import Unattended, summary_without_notes
from coterie.cli.writing import TableOutput

_ROWS_SHOWN = 20


def assess(
    file: GraphFile,
    clustering: EarlierResult = None,
    *,
    runs: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="How many random graphs to cluster, and how many perturbed copies.",
            show_default="50, or fewer for a large graph",
        ),
    ] = None,
    level: Annotated[float, typer.Option(metavar="P", help="The largest p that is significant.")] = 0.05,
    perturbation: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of the edges that a perturbed copy rewires.")
    ] = 0.05,
    output: TableOutput,
    seed: SeedFlag = 0,
    threads: ThreadsFlag = None,
    job: Unattended,
    memberships: Memberships,
    reading: Reading,
    choice: RecordedChoice,
) -> None:
    """Tell whether communities are stable, unstable or chance, and which of them to rely on."""
    from coterie import evaluation
    from coterie.evaluation.results import as_text
    from coterie.execution.reruns import method_of

    memberships.require_file(clustering)
    with job.logging_steps():
        graph, arguments = choice.read(file, reading)
        method = choice.method
        rerun = None
        if clustering is None:
            found = method(graph, seed=seed, threads=threads, **arguments)
        else:
            found = memberships.read(clustering, graph)
            if choice.is_made:
                recorded = method_of(found)
                settings = recorded.arguments if recorded and recorded.name == method.name else {}
                rerun = partial(method, **{**settings, **arguments})
        options: dict[str, Any] = {"runs": runs, "level": level, "perturbation": perturbation}
        trust = evaluation.assess(graph, found, method=rerun, seed=seed, threads=threads, **options)
    trust.notes[:0] = found.notes
    table = trust.to_frame()
    trust.notes.extend(output.write(table))
    if job.as_json:
        job.print_json(trust.to_dict() | {"summary": summary_without_notes(found)}, trust)
    else:
        say(repr(trust), output.stream_for_text)
    if not (job.as_json or output.takes_stdout):
        say(as_text(table.head(_ROWS_SHOWN).to_dicts()), sys.stdout)
        if table.height > _ROWS_SHOWN:
            say(f"... and {table.height - _ROWS_SHOWN:,} more; -o writes all.", sys.stdout)
    job.exit_on(trust)
