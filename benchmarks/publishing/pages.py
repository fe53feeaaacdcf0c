"""The page of all measurements, and the passages of other pages that quote figures."""

import ast
import re
import statistics
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from benchmarks.harness import markdown_table
from benchmarks.publishing.results import number, records

ROOT = Path(__file__).parents[2]
_LEAD_WANTED = 2
_CORES = 2
_PASSAGE = re.compile(r"(<!-- figures: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def render(results: dict[str, dict]) -> dict[Path, str]:
    """Return the text that each page with figures should have."""
    passages = {"headline": _headline, "cores": _cores, "quality": _quality, "losses": _losses}
    pages = {ROOT / "docs/measurements.md": "\n\n".join(_measurements(results)) + "\n"}
    for path in (ROOT / "README.md", ROOT / "docs/speed.md"):
        pages[path] = _PASSAGE.sub(
            lambda found: f"{found[1]}\n{_markdown(passages[found[2]](results))}\n\n{found[3]}",
            path.read_text(encoding="utf-8"),
        )
    return pages


def _shorten(cell: str) -> str:
    """Round ratios to three digits, and other fractions to four, which tells qualities apart."""

    def rounded(found: re.Match) -> str:
        return f"{float(f'{number(found[0]):.{3 if found[1] else 4}g}'):,.10g}{found[1]}"

    return re.sub(r"(?<![\w.-])\d[\d,]*\.\d+(?:e[+-]\d+)?(x?)(?![\w.])", rounded, cell)


def _markdown(table: list[list[str]]) -> str:
    return markdown_table(table[0], (map(_shorten, row) for row in table[1:]))


def _measurements(results: dict[str, dict]) -> Iterator[str]:
    yield "# Measurements"
    yield (
        "`python -m benchmarks publish` writes this page from `benchmarks/results.json`. "
        "[Speed](speed.md) has the conclusions, and says how to read the tables."
    )
    for suite, commands in groupby(sorted(results), lambda command: command.split()[0]):
        source = (ROOT / f"benchmarks/suites/{suite}.py").read_text(encoding="utf-8")
        yield f"## {suite}"
        yield " ".join(ast.get_docstring(ast.parse(source)).split("\n\n")[0].split())
        for command in commands:
            run = results[command]
            beside = ", beside other work" if run["load"] > _CORES + 0.5 else ""
            processor = f" on {run['processor']}" if "processor" in run else ""
            yield f"`python -m benchmarks {command}`, with coterie {run['version']}{processor}{beside}:"
            yield from map(_markdown, run["tables"])


def _headline(results: dict[str, dict]) -> list[list[str]]:
    table = [["Method", "Threads", "A million edges", "Ten million edges", "Lead over the fastest peer"]]
    for position, method in ((1, "leiden"), (0, "louvain")):
        for threads in (1, 2):
            rows = {
                row[method]: row
                for row in records(results[f"multilevel speed {threads}"]["tables"][position])
            }
            leads = [number(row["Ratio"]) for row in rows.values()]
            seconds = [f"{number(rows[name]['coterie s']):.2g} s" for name in ("com-dblp", "lfr-1000000-0.4")]
            lead = f"{statistics.geometric_mean(leads):.1f}x ({min(leads):.1f}x to {max(leads):.1f}x)"
            table.append([f"`{method}`", str(threads), *seconds, lead])
    return table


def _cores(results: dict[str, dict]) -> list[list[str]]:
    gains: dict[str, list[str]] = {}
    for row in records(results["span"]["tables"][0]):
        gains.setdefault(row["Job"], []).append(row["Gain"])
    header = ["Simulated gain on 16 cores", "A million edges", "Ten million edges"]
    return [
        header,
        *(["From file to file" if job == "file" else f"`{job}`", *each] for job, each in gains.items()),
    ]


def _quality(results: dict[str, dict]) -> list[list[str]]:
    rows = list(records(results["quality"]["tables"][0]))
    table = [[f"Modularity as a share of igraph's, on {len(rows)} graphs", "Lowest", "Mean"]]
    for method in ("Leiden", "Louvain"):
        shares = [float(row[f"{method}: share of igraph's"].removesuffix("%")) for row in rows]
        table.append([f"`{method.lower()}`", f"{min(shares):.1f}%", f"{statistics.mean(shares):.0f}%"])
    return table


def _losses(results: dict[str, dict]) -> list[list[str]]:
    """List, for each command, the cases in which some peer is less than twice as slow as coterie."""
    table = [["Benchmark", "Cases, with the peer's time over ours"]]
    for command, run in sorted(results.items()):
        leads: dict[str, float] = {}
        for each in run["tables"]:
            for case, lead in _leads(each):
                leads[case] = min(lead, leads.get(case, _LEAD_WANTED))
        if short := [f"{case} ({lead:.1f}x)" for case, lead in leads.items() if lead < _LEAD_WANTED]:
            table.append([f"[`{command}`](measurements.md#{command.split()[0]})", "; ".join(short)])
    return table


def _leads(table: list[list[str]]) -> Iterator[tuple[str, float]]:
    """Yield each case with a peer's ratio. Some cases compare only settings of coterie, and have none."""
    naming_columns = dict.fromkeys([table[0][0], "Graph"])
    for case, group in groupby(records(table), lambda row: [*filter(None, map(row.get, naming_columns))]):
        rows = list(group)
        if rows[0].get("Contender", "coterie").startswith("coterie"):
            for row in rows:
                is_peer = not row.get("Contender", "").startswith("coterie")
                if is_peer and re.fullmatch(r"[\d.]+x", row.get("Ratio", "")):
                    yield ", ".join(case), number(row["Ratio"])
