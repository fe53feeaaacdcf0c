"""The page that lists all methods by job, with their cost and measured recovery."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from benchmarks.harness import markdown_table
from benchmarks.planted import DESCRIPTIONS
from coterie.registry.entries import Method
from coterie.registry.jobs import HEADINGS
from coterie.registry.methods import all_methods

PAGE = Path(__file__).parents[2] / "docs" / "methods.md"
N_GROUPS, N_GRAPHS, SECONDS_PER_RUN = 16, 5, 5

_INTRODUCTION = """# All methods, by job

Each is a function of `coterie.algorithms`, and a value of `coterie detect -a`. **Try the bold ones first.**
`coterie algorithms` and `coterie.catalog()` give the same list. `python -m benchmarks recovery` measures the
figures and writes this page.

| Column | Meaning |
| --- | --- |
| Uses | What the method reads besides the edges |
| Time | How its time usually grows with n nodes, m edges and k groups. With "local", it does not |
| Planted | The [kind of graph](#the-planted-graphs) that it was tested on. Compare within one kind |
| Clear | Its recovery: the mean F1 score of the best match to each planted community. 1 is perfect |
| Noisy | Its recovery with as many random edges again, which have the weights of random old ones |
| Found | How many communities it found per planted one in the noisy graphs. Many guesses match easily |"""

_METHOD = f"""## The planted graphs

Each figure is the mean over {N_GRAPHS} graphs with {N_GROUPS} communities. A method runs at its defaults.
If it needs them, it gets the true number of groups, up to three members of the one community that it must
find, or attributes that tell the communities apart. "Slow" marks a run that took over {SECONDS_PER_RUN}
seconds.

The graphs are small, and their communities are equal in size. So the figures show which methods stand up to
noise, and not which is best for your graph; [test the result](choosing.md) for that."""


def render() -> str:
    return "\n\n".join(_blocks()) + "\n"


def _blocks() -> Iterator[str]:
    yield _INTRODUCTION
    for job, methods in groupby((each for each in all_methods() if each.built_in), lambda method: method.job):
        yield f"## {HEADINGS[job]}"
        yield markdown_table(
            ["Method", "Purpose", "Uses", "Time", "Planted", "Clear", "Noisy", "Found"], map(_row, methods)
        )
    yield _METHOD
    yield markdown_table(["Planted", "Graph"], DESCRIPTIONS.items())


def _row(method: Method) -> list[str]:
    link = f"[`{method.name}`](reference/methods.md#{method.name.lower()})"
    clear, noisy, found = method.recovery
    figures = ["slow" if each is None else f"{each:.2f}" for each in (clear, noisy)]
    return [
        f"**{link}**" if method.try_first else link,
        method.purpose,
        ", ".join(method.uses),
        method.cost,
        method.recovers,
        *figures,
        "" if found is None else f"{found:g}",
    ]
