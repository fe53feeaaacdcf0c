"""Everything, on inputs that nothing was tuned to: `width [PART ...] [KIND ...] [JOB ...] [SECONDS] [all]`.

Prints the gaps, worst first; `all` prints every run before them. A part is methods, measures, files,
plots, commands or server, a job is a word of its name, and SECONDS replaces the limit on a run. Times
are processor times, so other work on the machine matters little. It needs Linux.
"""

import gc
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.harness import print_header, print_row
from benchmarks.walk.jobs import PARTS
from benchmarks.walk.kinds import KINDS, Sample
from benchmarks.walk.server import walk_server
from benchmarks.walk.watch import in_child, observe
from coterie import InputError

TINY, MEDIUM, LARGE = SIZES = (300, 30_000, 300_000)
LIMIT_SECONDS = 2
COMPILING_SECONDS = 90


def _runs(job, samples, folder, limit):
    """In the child: each kind from tiny to large, as far as its runs finish."""
    for sizes in samples:
        for sample in sizes:
            allowed = COMPILING_SECONDS if sample.size == TINY else limit
            yield allowed + 1
            try:
                call = job(sample, folder)
            except InputError:
                yield observe(partial(job, sample, folder), allowed)
                break
            outcome = observe(call, allowed, lines=sample.size < LARGE)
            yield outcome
            if outcome.end != "done":
                break


def walk(job, samples, folder, limit):
    """Return the outcomes of a job by kind, from tiny to large. A new child follows a killed one."""
    outcomes, waiting = {}, list(samples)
    while waiting:
        for outcome in in_child(partial(_runs, job, [samples[kind] for kind in waiting], folder, limit)):
            so_far = outcomes.setdefault(waiting[0], [])
            so_far.append(outcome)
            if outcome.end != "done" or len(so_far) == len(SIZES):
                waiting.pop(0)
    return outcomes


def gaps(outcomes):
    """Yield the rank of each fault of a job on one kind, how bad it is, and words for it."""
    last, at = outcomes[-1], f"at {SIZES[len(outcomes) - 1]:,} edges"
    if last.end in ("failed", "killed"):
        yield 0, last.seconds, f"{last.end} {at} after {last.seconds:.1f} s: {last.message}"
    if last.deaf > 1:
        yield 1, last.deaf, f"deaf to Ctrl-C for {last.deaf:.1f} s {at}"
    if last.end == "stopped" and len(outcomes) < len(SIZES):
        yield 2, last.seconds, f"over the limit {at}"
    if len(outcomes) == len(SIZES) and last.end in ("done", "stopped"):
        medium, over = outcomes[1], "over " * (last.end == "stopped")
        growth = last.seconds / medium.seconds
        if growth > 25 and last.seconds > 0.25:
            yield 3, growth, f"time grows {over}{growth:.0f}x, to {over}{last.seconds:.2g} s"
        elif over:
            yield 3, medium.seconds, f"over the limit {at}, after {medium.seconds:.2g} s on a tenth"
    if last.megabytes > 300:
        yield 4, last.megabytes, f"{last.megabytes:,.0f} MB {at}"
    if last.silent > 1.5 and last.deaf <= 1:
        yield 5, last.silent, f"no progress for {last.silent:.1f} s {at}"
    if len(outcomes) > 1 and outcomes[0].lines and (lines := outcomes[1].lines - outcomes[0].lines) > MEDIUM:
        yield 6, lines, f"{lines / MEDIUM:.0f} lines of Python an edge"
    if outcomes[0].seconds > 1:
        yield 7, outcomes[0].seconds, f"{outcomes[0].seconds:.1f} s on the tiny input, with loading"
    if last.end == "refused":
        yield 8, 0, f"refused {at}: {last.message[:100]}"


def _shown(outcome):
    facts = f"{outcome.seconds:.2g} s, {outcome.megabytes:.0f} MB"
    return facts if outcome.end == "done" else f"{outcome.end}: {facts}"


def main(*arguments):
    limit = next((int(each) for each in arguments if each.isdigit()), LIMIT_SECONDS)
    words = {each for each in arguments if not each.isdigit()} - {"all", "server", *PARTS, *KINDS}
    kinds = [kind for kind in KINDS if kind in arguments] or KINDS
    samples = {kind: [Sample(kind, size) for size in SIZES] for kind in kinds}
    for sizes in samples.values():
        for sample in sizes:
            _ = sample.cover
    parts, found = [part for part in (*PARTS, "server") if part in arguments] or [*PARTS, "server"], []
    if "all" in arguments:
        print_header("Job", "Kind", *(f"{size:,} edges" for size in SIZES))
    with tempfile.TemporaryDirectory() as folder:
        for part in filter(PARTS.__contains__, parts):
            for name, job in PARTS[part]().items():
                if words and words.isdisjoint(name.replace(",", "").split()):
                    continue
                gc.freeze()  # Each run collects garbage first, which need not visit all of Numba.
                for kind, outcomes in walk(job, samples, Path(folder), limit).items():
                    found += [(rank, -badness, name, kind, gap) for rank, badness, gap in gaps(outcomes)]
                    if "all" in arguments:
                        print_row(name, kind, *map(_shown, outcomes))
        if "server" in parts:  # Last, as its client starts threads, after which a fork may hang.
            walk_server(samples, Path(folder))
    print_header("Job", "Kind", "Gap")
    for _, _, *cells in sorted(found):
        print_row(*cells)
