"""Run `coterie ARGUMENT ...`, and print as JSON its processor time, longest silence and peak memory.

Each step is named on standard error as it begins.
"""

import json
import sys
import time

from benchmarks.harness import status_megabytes
from coterie.cli import main
from coterie.runtime.progress import listening

started = latest = time.perf_counter()
steps, silence = [], 0.0


def listen(label, *_):
    global latest, silence
    now = time.perf_counter()
    if now - latest > 5:
        print(f"{now - started:7.1f} s, after a silence of {now - latest:.0f} s: {label}", file=sys.stderr)
    silence, latest = max(silence, now - latest), now
    if not steps or steps[-1][0] != label:
        steps.append((label, now - started, status_megabytes("VmHWM")))
        print(
            f"{now - started:7.1f} s, peak so far {steps[-1][2]:,.0f} MB: {label}",
            file=sys.stderr,
            flush=True,
        )


try:
    with listening(listen):
        main(sys.argv[1:])
finally:
    listen("Done")
    print(json.dumps({"cpu": time.process_time(), "silence": silence, "megabytes": steps[-1][2]}))
