"""No output is lost or cut short without an error."""

import io
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from coterie import algorithms, readwrite


@pytest.fixture
def ring(run):
    Path("ring.csv").write_text("".join(f"{node},{(node + 1) % 500}\n" for node in range(500)))
    return "ring.csv"


def test_each_of_several_outputs_is_written(run, ring):
    outcome = run("detect", ring, "-o", "a.csv", "--output=b.json", "-o", "-")
    assert (
        outcome.out == Path("a.csv").read_text() == readwrite.read_clustering("b.json").to_frame().write_csv()
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["detect", "-o", "a.csv", "-o", "ring.csv"], "replace the input"),
        (["detect", "-o", "a.csv", "-o", "b.csv", "--output-format", "tsv"], "for one output"),
        (["detect", "-o", "a.csv", "-a", "louvain", "-ainfomap"], "--algorithm takes one value"),
        (["detect", "-o", "a.csv", "--resolution", 1, "--resolution", 2], "--resolution takes one value"),
        (["sweep", "-o", "a.csv", "-o", "b.csv"], "--output takes one value"),
        (["report", "-o", "a.html", "-o", "b.html"], "--output takes one value"),
    ],
)
def test_a_value_that_would_be_dropped_is_refused(run, ring, arguments, message):
    outcome = run(*arguments, ring)
    assert (bool(outcome.status), message in outcome.err, os.listdir()) == (True, True, [ring])


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"{name} ring.csv --initial-membership kept.csv -o kept.csv"
            for name in ("detect", "describe", "assess", "sweep", "consensus")
        ),
        "plot ring.csv --fixed kept.png -o kept.png",
        "report ring.csv --fixed kept.html -o kept.html",
        "events ring.csv -a leiden --fixed kept.csv --history kept.csv",
        "events ring.csv --nodes kept.png --picture kept.png",
        "update old.json ring.csv --nodes kept.csv -o new.json --changes kept.csv",
        "update kept.csv ring.csv -o new.json --changes kept.csv",
        "build backbone ring.csv --nodes kept.csv -o kept.csv",
        "convert ring.csv kept.coterie --nodes kept.coterie",
        "hierarchy ring.csv --nodes kept.csv -o ./kept.csv",
        "evaluate ring.csv kept.csv -o kept.csv",
        "compare ring.csv ring.csv --graph kept.csv -o kept.csv",
    ],
)
def test_no_input_is_replaced(run, ring, line):
    kept = Path(line.split()[-1])
    kept.write_text("node,community\n0,0\n")
    assert "would replace the input" in run(*line.split()).err
    assert kept.read_text() == "node,community\n0,0\n"


@pytest.mark.parametrize(
    "line",
    [
        "evaluate ring.csv a.csv --json -o -",
        "describe ring.csv --json -o -",
        "update a.json ring.csv --changes -",
        "update a.json ring.csv -o b.csv --changes ./b.csv",
    ],
)
def test_two_outputs_do_not_share_a_place(run, ring, line):
    assert "Two outputs would go to" in run(*line.split()).err


@pytest.mark.parametrize(
    "line", ["describe -o a.xlsx", "plot -o a.svg --kind adjacency", "report -o a.html --no-assess"]
)
def test_a_quiet_command_shows_only_its_notes(run, line):
    Path("twice.csv").write_text("source,target\na,b\nb,c\na,b\n")
    status, out, err = run(*line.split(), "twice.csv", "-q")
    assert (status, out, [each[:6] for each in err.splitlines()]) == (0, "", ["Note: "])


@pytest.mark.parametrize("arguments", [["detect", "ring.csv"], ["algorithms"]])
def test_a_short_write_to_standard_output_is_an_error(run, ring, arguments):
    assert run(*arguments).status == 0  # This compiles, which the limit below would not let it keep.
    with open("output", "wb") as output:
        done = subprocess.run(
            [sys.executable, "-u", "-m", "coterie", *arguments],
            stdout=output,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        )
    assert (done.returncode, done.stderr.count(b"\n"), b"File too large" in done.stderr) == (1, 1, True)


def test_a_stream_that_takes_a_part_at_a_time_gets_all():
    class Slow(io.RawIOBase):
        taken = b""

        def write(self, data):
            self.taken += data[:3]
            return len(data[:3])

    readwrite.write_clustering(algorithms.leiden([("a", "b")]), stream := Slow())
    assert stream.taken == b"node,community\na,0\nb,0\n"
