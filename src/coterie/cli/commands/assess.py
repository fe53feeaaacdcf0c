"""`coterie assess`."""

import json
import sys
from functools import partial
from typing import Annotated, Any

import typer

from coterie.cli.detecting import (
    DEFAULT_METHOD,
    RecordedAlgorithm,
    SeedFlag,
    ThreadsFlag,
    for_named_method,
    method_and_arguments,
)
from coterie.cli.flags import Command
from coterie.cli.messages import say
from coterie.cli.method_flags import node_arguments, node_files
from coterie.cli.reading import EarlierResult, GraphFile, Memberships, Reading, reads_clustering, reads_graph
from coterie.cli.scoring import AsJson, Output, check_table_output

_ROWS_SHOWN = 20


def tailored(arguments: list[str]) -> Command:
    return for_named_method(assess, arguments)


@reads_graph
@reads_clustering
def assess(
    file: GraphFile,
    clustering: EarlierResult = None,
    *,
    algorithm: RecordedAlgorithm = None,
    runs: Annotated[int, typer.Option(metavar="N", help="Random graphs, and as many perturbed copies.")] = 50,
    level: Annotated[float, typer.Option(metavar="P", help="The largest p that is significant.")] = 0.05,
    perturbation: Annotated[
        float, typer.Option(metavar="SHARE", help="How much of the edges a perturbed copy rewires.")
    ] = 0.05,
    as_json: AsJson = False,
    output: Output = None,
    seed: SeedFlag = 0,
    threads: ThreadsFlag = None,
    memberships: Memberships,
    reading: Reading,
    texts: dict[str, Any],
) -> None:
    """Tell whether communities are more than chance, and which of them are stable."""
    from coterie import evaluation, readwrite
    from coterie.evaluation.results import as_text
    from coterie.execution.reruns import method_of

    memberships.require_file(clustering)
    method, arguments = method_and_arguments(algorithm or DEFAULT_METHOD, texts, reading)
    check_table_output(output, file, clustering or file, *node_files(texts))
    graph = reading.graph(file)
    arguments |= node_arguments(texts, graph)
    rerun = None
    if clustering is None:
        found = method(graph, seed=seed, threads=threads, **arguments)
    else:
        found = memberships.read(clustering, graph)
        if algorithm or arguments:
            recorded = method_of(found)
            settings = recorded.arguments if recorded and recorded.name == method.name else {}
            rerun = partial(method, **{**settings, **arguments})
    options: dict[str, Any] = {"runs": runs, "level": level, "perturbation": perturbation}
    trust = evaluation.assess(graph, found, method=rerun, seed=seed, threads=threads, **options)
    trust.notes[:0] = found.notes
    table = trust.to_frame()
    if output is not None:
        trust.notes.extend(readwrite.write_table(table, output))
    if as_json and output != "-":
        print(json.dumps(trust.to_dict(), indent=2))
        return
    say(repr(trust), sys.stderr if output == "-" else sys.stdout)
    if output != "-":
        say(as_text(table.head(_ROWS_SHOWN).to_dicts()), sys.stdout)
        if table.height > _ROWS_SHOWN:
            say(f"... and {table.height - _ROWS_SHOWN:,} more; -o writes all.", sys.stdout)
