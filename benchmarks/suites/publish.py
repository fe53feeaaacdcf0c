"""Rewrite the manual's tables and charts from `benchmarks/results.json`.

Arguments: the first words of commands, such as `multilevel speed`. The latest run of each such command on
this machine first replaces its published results.
"""

import sys

from benchmarks.log import LOG
from benchmarks.publishing import charts, pages, results


def main(*words):
    published = results.load()
    if words:
        runs = results.latest_runs().items() if LOG.exists() else ()
        chosen = {command: run for command, run in runs if command.split()[: len(words)] == list(words)}
        if not chosen:
            sys.exit(
                f"No run of `{' '.join(words)}` is in the log; run `python -m benchmarks` with it first."
            )
        published |= chosen
        results.save(published)
    for path, text in pages.render(published).items():
        path.write_text(text, encoding="utf-8")
    charts.draw(published)
