"""Help for tests that start and kill processes."""

import os
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

import coterie


def eventually(condition, seconds=90):
    """Wait until `condition()` holds, or fail."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came to hold"
        time.sleep(0.02)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def start_script(folder, code):
    """Start a Python script in `folder`."""
    (folder / "script.py").write_text(textwrap.dedent(code))
    environment = os.environ | {"PYTHONPATH": str(Path(coterie.__file__).parents[1])}
    return subprocess.Popen([sys.executable, "script.py"], cwd=folder, env=environment)


@contextmanager
def local_cluster(port=0):
    """Yield a client of a real scheduler and two worker processes, on loopback and without dashboards."""
    from distributed import Client, LocalCluster

    # The scheduler serves its health routes even without a dashboard, so their address is given too.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            scheduler_port=port,
            dashboard_address=None,
            scheduler_kwargs=scheduler,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
