"""Markov clustering beside the `mcl` program, which is timed with its start and its reading of a matrix."""

import subprocess
import tempfile
from pathlib import Path

import igraph
import numpy as np

from benchmarks.crisp import Case, labels_of
from benchmarks.harness import Contender
from coterie import algorithms


def _contenders(data):
    folder = tempfile.TemporaryDirectory()  # It lives as long as the functions below.

    def call(command):
        subprocess.run(command.split(), cwd=folder.name, check=True, capture_output=True)

    def ours(_):
        return algorithms.markov_clustering(data.coterie, weight=None, threads=1)

    def agreement(_):
        labels = np.zeros(data.n_nodes, np.int64)
        rows = Path(folder.name, "clusters").read_text().partition("begin")[2].split("$")[:-1]
        for label, row in enumerate(rows):
            labels[list(map(int, row.split()[1:]))] = label
        return igraph.compare_communities(labels_of(ours(0)), labels.tolist(), "nmi")

    np.savetxt(Path(folder.name, "edges"), np.column_stack(data.coterie.edge_arrays()[:2]), "%d")
    call("mcxload -123 edges --stream-mirror --write-binary -o matrix")
    return [Contender("coterie", ours), Contender("mcl", lambda _: call("mcl matrix -o clusters"), agreement)]


CASES = {
    "markov_clustering": Case(
        _contenders,
        ("lfr-1000", "lfr-10000", "power-grid", "pgp", "ca-condmat", "ego-facebook"),
        "NMI with coterie",
        repeats=1,
    )
}
