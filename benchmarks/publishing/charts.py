"""The charts of the README and the page on speed."""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.publishing.results import number, records

IMAGES = Path(__file__).parents[2] / "docs" / "images"
_OURS, _THEIRS = "#3b5bdb", "#adb5bd"


def draw(results: dict[str, dict]) -> None:
    _seconds_beside_libraries(results).savefig(IMAGES / "seconds.png", dpi=130)
    _lead_by_size(results).savefig(IMAGES / "lead.png", dpi=130)


def _seconds_beside_libraries(results: dict[str, dict]) -> Figure:
    tables = results["multilevel libraries"]["tables"]
    figure = Figure(figsize=(9, 2.9), layout="constrained")
    for axes, table in zip(figure.subplots(1, len(tables)), tables, strict=True):
        rows = sorted(records(table), key=lambda row: -number(row["Seconds"]))
        names, seconds = [row["Contender"] for row in rows], [number(row["Seconds"]) for row in rows]
        bars = axes.barh(names, seconds, color=[_OURS if name == "coterie" else _THEIRS for name in names])
        labels = [
            f"{float(f'{time:.2g}'):g} s, modularity {number(row['Modularity']):.3f}"
            for time, row in zip(seconds, rows, strict=True)
        ]
        texts = axes.bar_label(bars, labels, padding=4, fontsize=9)
        texts[names.index("coterie")].set(color=_OURS, fontweight="bold")  # Its bar is too thin to see.
        axes.set(xlim=(0, 2.1 * max(seconds)), xticks=[])
        axes.set_title(rows[0]["Case"], loc="left", fontsize=10)
        axes.tick_params(length=0)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    return figure


def _lead_by_size(results: dict[str, dict]) -> Figure:
    figure = Figure(figsize=(9, 3), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for command, run in results.items():
        words = command.split()
        if " ".join(words[:3]) not in ("multilevel speed 1", "multilevel speed 2"):
            continue
        has_one_thread = words[2] == "1"
        style = {"color": _OURS, "marker": "o"} if has_one_thread else {"color": "#e8590c", "marker": "x"}
        label = ("One thread" if has_one_thread else "Two threads") if len(words) == 3 else None
        for axes, table in zip(panels, reversed(run["tables"]), strict=True):
            points = [(number(row["Edges"]), number(row["Ratio"])) for row in records(table)]
            axes.scatter(*zip(*points, strict=True), label=label, **style)
            axes.set(xscale="log", xlabel="Edges")
            axes.set_title(table[0][0].capitalize(), loc="left", fontsize=10)
    for axes in panels:
        axes.axhline(1, color=_THEIRS, linewidth=1)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set(ylabel="Fastest peer's time over ours", ylim=(0, None))
    panels[0].legend(frameon=False)
    return figure
