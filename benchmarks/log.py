"""A log of every table that a suite prints. `python -m benchmarks publish` takes its figures from here."""

import json
import time
from collections.abc import Sequence
from pathlib import Path

import psutil
from llvmlite.binding import get_host_cpu_name

import coterie

LOG = Path(__file__).parents[1] / ".cache" / "benchmarks.jsonl"
_STARTED = time.strftime("%Y-%m-%dT%H:%M:%S")
_command: list[str] = []


def start(command: Sequence[str]) -> None:
    """Log all further rows under this suite and its arguments."""
    _command[:] = command
    LOG.parent.mkdir(exist_ok=True)


def add(kind: str, cells: Sequence[object]) -> None:
    """Log a header or a row at once, so that a run that is cut short keeps its figures."""
    if _command:
        entry = {"command": " ".join(_command), "started": _STARTED, "version": coterie.__version__}
        entry |= {"processor": get_host_cpu_name(), "load": round(psutil.getloadavg()[0], 1)}
        entry[kind] = list(map(str, cells))
        with LOG.open("a", encoding="utf-8") as log:
            print(json.dumps(entry), file=log)
