"""`coterie detect`."""

from coterie.cli.choosing import Choice
from coterie.cli.flags import SeedFlag, ThreadsFlag
from coterie.cli.reading import GraphFiles, Reading
from coterie.cli.unattended import UnattendedDetection
from coterie.cli.writing import ResultOutput


def detect(
    files: GraphFiles,
    *,
    output: ResultOutput,
    seed: SeedFlag = 0,
    threads: ThreadsFlag = None,
    job: UnattendedDetection,
    reading: Reading,
    choice: Choice,
) -> None:
    """Find communities. The result goes to standard output or a file, and a summary to standard error."""
    with job.logging_steps():
        graph, arguments = choice.read(files, reading)
        found = choice.method(graph, seed=seed, threads=threads, **arguments)
        assessment = job.assessment_of(found, graph, seed, threads)
    job.finish(found, graph, assessment, output, reading)
