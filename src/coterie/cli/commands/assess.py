"""`coterie assess`."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from coterie.cli.choosing import RecordedChoice
from coterie.cli.flags import SeedFlag, ThreadsFlag
from coterie.cli.messages import say
from coterie.cli.reading import EarlierResult, GraphFile, Memberships, Reading
from coterie.cli.unattended import Unattended, summary_without_notes
from coterie.cli.writing import TableOutput

if TYPE_CHECKING:
    from coterie.results.clustering import Clustering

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

    memberships.require_file(clustering)
    with job.logging_steps():
        graph, arguments = choice.read(file, reading)
        if clustering is None:
            found, rerun = choice.method(graph, seed=seed, threads=threads, **arguments), None
        else:
            found = memberships.read(clustering, graph)
            rerun = _method_to_rerun(found, choice, arguments) if choice.is_made else None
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


def _method_to_rerun(found: "Clustering", choice: RecordedChoice, arguments: dict[str, Any]) -> partial[Any]:
    """Return the recorded method with the flags in place of its settings, unless `-a` names another."""
    from coterie.execution.reruns import method_of

    recorded = method_of(found)
    if recorded is None or (choice.name is not None and choice.method.name != recorded.name):
        return partial(choice.method, **arguments)
    return partial(recorded.function, **{**recorded.arguments, **arguments})
