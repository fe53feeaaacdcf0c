"""The published results: the latest run of each benchmark command, with the tables that it printed."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.log import LOG

RESULTS = Path(__file__).parents[1] / "results.json"


def load() -> dict[str, dict]:
    return json.loads(RESULTS.read_text(encoding="utf-8"))


def save(results: dict[str, dict]) -> None:
    """Write one line per command, so that a change to one run is a change to one line."""
    lines = [f"{json.dumps(command)}: {json.dumps(results[command])}" for command in sorted(results)]
    RESULTS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def latest_runs(log: Path = LOG) -> dict[str, dict]:
    """Return the last run of each command in the log. Its `load` is the highest that the machine had."""
    runs: dict[str, dict] = {}
    for entry in map(json.loads, log.read_text(encoding="utf-8").splitlines()):
        run = runs.get(entry["command"])
        if run is None or run["started"] != entry["started"]:
            run = {key: entry[key] for key in ("started", "version", "processor")} | {"load": 0, "tables": []}
            runs[entry["command"]] = run
        run["load"] = max(run["load"], entry["load"])
        if "header" in entry:
            run["tables"].append([entry["header"]])
        else:
            run["tables"][-1].append(entry["row"])
    return runs


def records(table: list[list[str]]) -> Iterator[dict[str, str]]:
    """Yield each row by the names of its columns. An empty first cell repeats the one above."""
    header, first = table[0], ""
    for row in table[1:]:
        first = row[0] or first
        yield dict(zip(header, [first, *row[1:]], strict=False))


def number(cell: str) -> float:
    """Read a cell such as `1,049,866`, `over 3.1` or `9.6x`."""
    return float(cell.removeprefix("over ").removesuffix("x").replace(",", ""))
