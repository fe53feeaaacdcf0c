"""SCAN beside CDlib's."""

from benchmarks.crisp import LFR_GRAPHS, Case, nmi, ours
from benchmarks.peers import cdlib_method

_SETTINGS = {"football": {"epsilon": 0.5, "mu": 2}}


def scan(data):
    options = _SETTINGS.get(data.name, {"epsilon": 0.25, "mu": 3})
    return [
        ours(data, "scan", nmi(data), **options),
        cdlib_method(data, "scan", nmi(data), 25, **options),
        ours(data, "scan", nmi(data), "coterie, defaults"),
    ]


CASES = {"scan": Case(scan, (*LFR_GRAPHS, "football", "cora"), "NMI")}
