"""The flags for runs that nobody watches: JSON output, a log, and failing on a verdict."""

import json
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from coterie.cli.files import Use
from coterie.cli.flags import FlagGroup
from coterie.cli.messages import say
from coterie.cli.writing import ResultOutput, summarize
from coterie.core.remedies import as_flag, respelled

if TYPE_CHECKING:
    from coterie.cli.reading import Reading
    from coterie.ensemble.assessment.verdict import Assessment
    from coterie.graphs.graph import Graph

FORMAT_VERSION = 1
FAILED_VERDICT = 3  # The exit status.
_FAILING_VERDICTS = {None: (), "chance": ("chance",), "unstable": ("chance", "unstable")}
_PANEL = "Scheduled jobs"


@dataclass(frozen=True)
class Unattended(FlagGroup):
    """How a command reports to a program, and when it fails."""

    as_json: Annotated[
        bool,
        Use.WRITE,
        typer.Option("--json", help="Print the summary, notes and verdict as JSON.", rich_help_panel=_PANEL),
    ] = False
    fail_on: Annotated[
        Literal["chance", "unstable"] | None,
        typer.Option(help="Exit with status 3 if the verdict is this or worse.", rich_help_panel=_PANEL),
    ] = None
    log: Annotated[
        bool,
        typer.Option("--log", help="Log the time and notes of each step to stderr.", rich_help_panel=_PANEL),
    ] = False
    started: float = field(default_factory=time.perf_counter, init=False)

    @contextmanager
    def logging_steps(self) -> Iterator[None]:
        """Within the block, send coterie's log to standard error if that is asked for."""
        logger, handler = logging.getLogger("coterie"), logging.StreamHandler()
        level = logger.level
        if self.log:
            handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
            logger.addHandler(handler)
            logger.setLevel(logging.INFO)
        try:
            yield
        finally:
            logger.removeHandler(handler)
            logger.setLevel(level)

    def fails(self, assessment: "Assessment | None") -> bool:
        return assessment is not None and assessment.verdict in _FAILING_VERDICTS[self.fail_on]

    def print_json(self, facts: dict[str, Any], assessment: "Assessment | None") -> None:
        """Print a command's own facts, together with those that all of these commands have."""
        shared = {
            "version": FORMAT_VERSION,
            "verdict": None if assessment is None else assessment.verdict,
            "failed": self.fails(assessment),
            "seconds": round(time.perf_counter() - self.started, 3),
            "notes": [respelled(note, as_flag) for note in facts["notes"]],
        }
        print(json.dumps(facts | shared, indent=2))

    def exit_on(self, assessment: "Assessment | None", consequence: str = "") -> None:
        """End the command with its own status if the verdict fails the job."""
        if assessment is not None and self.fails(assessment):
            say(f"coterie: The verdict is {assessment.verdict}, so the job fails{consequence}.")
            raise typer.Exit(FAILED_VERDICT)


@dataclass(frozen=True)
class UnattendedDetection(Unattended):
    """The same for a command that finds communities, and that assesses them only if it is asked to."""

    assess: Annotated[
        bool,
        typer.Option(
            "--assess", help="Test the communities against chance, as --fail-on does.", rich_help_panel=_PANEL
        ),
    ] = False

    def assessment_of(
        self, found: Any, graph: "Graph", seed: int, threads: int | None
    ) -> "Assessment | None":
        if not (self.assess or self.fail_on):
            return None
        from coterie import evaluation

        return evaluation.assess(graph, found, seed=seed, threads=threads)

    def finish(
        self,
        found: Any,
        graph: "Graph",
        assessment: "Assessment | None",
        output: ResultOutput,
        reading: "Reading",
        **further_facts: Any,
    ) -> None:
        """Write a result unless its verdict fails the job, and report on it."""
        places = [] if self.fails(assessment) or (self.as_json and not output.output) else output.places
        output.save(found, reading, places)
        if self.as_json:
            facts = _facts_of(found, graph, assessment) | {"written": places} | further_facts
            self.print_json(facts, assessment)
        else:
            summarize(found, output.quiet)
            if assessment is not None:
                say(repr(assessment))
        self.exit_on(assessment, ", and nothing was written")


def summary_without_notes(found: Any) -> str:
    return found.summary().partition("\nNote: ")[0]


def _facts_of(result: Any, graph: "Graph", assessment: "Assessment | None") -> dict[str, Any]:
    from coterie.readwrite.values import encode, encode_scalars
    from coterie.results.coerce import as_clustering

    found = as_clustering(result)
    return {
        "summary": summary_without_notes(result),
        "notes": [*found.notes, *(assessment.notes if assessment else ())],
        "method": found.method_name,
        "parameters": encode_scalars(found.method_parameters),
        "graph": {name: getattr(graph, name) for name in ("n_nodes", "n_edges", "directed", "weighted")},
        "n_communities": found.n_communities,
        "objective": found.details.get("objective"),
        "quality": encode(found.details.get("quality")),
        "assessment": None if assessment is None else assessment.to_dict(),
    }
