"""The classic crisp methods beside their peers: `crisp [METHOD [INPUT ...] [alone]]`.

`alone` leaves the peers out. The cases are in `benchmarks/crisp`.
"""

import pkgutil

from benchmarks import crisp
from benchmarks.harness import compare, print_comparisons
from benchmarks.inputs import load


def main(method=None, *arguments):
    cases = {}
    for module in pkgutil.iter_modules(crisp.__path__):
        cases |= pkgutil.resolve_name(f"benchmarks.crisp.{module.name}:CASES")
    inputs = [name for name in arguments if name != "alone"]
    picked = slice(1 if "alone" in arguments else None)
    for name in [method] if method else sorted(cases):
        case = cases[name]
        print(f"\n## {name}")
        rows = (
            (each, compare(case.contenders(load(each))[picked], case.repeats))
            for each in inputs or case.inputs
        )
        print_comparisons(rows, case.quality)
