"""From a clustering to a file. Arguments: `network [INPUT [LIMIT]]`, `large`, `report`."""

import tempfile
import time
from pathlib import Path

import matplotlib

from benchmarks.harness import (
    Contender,
    compare,
    measure,
    print_comparisons,
    print_header,
    print_row,
    run_part,
)
from benchmarks.inputs import load
from coterie import algorithms, viz

matplotlib.use("agg")


def network(folder, name="pgp", limit=45):
    """Both sides start from a networkx graph, lay it out and write a PNG of the same resolution."""
    import cdlib
    import cdlib.viz
    from matplotlib import pyplot

    graph = load(name).networkx
    communities, path = algorithms.leiden(graph, seed=1).communities, folder / "network.png"

    def theirs(_):
        cdlib.viz.plot_network_clusters(graph, cdlib.NodeClustering(communities, graph, "leiden"))
        pyplot.savefig(path, dpi=200)

    contenders = [
        Contender(
            "coterie", lambda seed: viz.plot_network_clusters(graph, communities, seed=seed, path=path)
        ),
        Contender("CDlib", theirs, limit=float(limit)),
    ]
    print_comparisons([(name, compare(contenders))], "")


def large(folder, name="com-dblp"):
    found = algorithms.leiden(load(name).coterie, seed=1)
    print_header("Input", "Plot", "Seconds", "Peak MB")
    for plot in (viz.plot_community_graph, viz.plot_adjacency, viz.plot_network_clusters):
        plot(algorithms.leiden([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4)]), path=folder / "warm.png")
        result = measure(Contender("", lambda _, plot=plot: plot(found, path=folder / "large.png")))
        print_row(name, plot.__name__, f"{result.seconds:.3g}", f"{result.megabytes or 0:,.0f}")


def report(folder, name="com-dblp"):
    found, path = algorithms.leiden(load(name).coterie, seed=1), folder / "report.html"
    print_header("Input", "Verdict", "Seconds", "Peak MB", "File MB")
    for assess in (False, True):
        result = measure(Contender("", lambda _, assess=assess: viz.report(found, path, assess=assess)))
        figures = f"{result.seconds:.3g}", f"{result.megabytes or 0:,.0f}", f"{path.stat().st_size / 1e6:.1f}"
        print_row(name, "yes" if assess else "no", *figures)
    _time_in_browser(path)


def _time_in_browser(path):
    from tests.viz.browser import chromium

    with chromium() as browser:
        page = browser.new_page()
        steps = {
            "open the file": lambda: (page.goto(path.as_uri()), page.wait_for_selector("body[data-ready]")),
            "first search": lambda: page.fill("#search", "12"),
            "next search": lambda: page.fill("#search", "1234"),
            "open the match's community": lambda: page.press("#search", "Enter"),
            "back to all communities": lambda: page.dispatch_event("#back", "click"),
            "open the largest": lambda: page.locator("#entries button").first.dispatch_event("click"),
            "sort the table": lambda: page.locator("th button").nth(3).dispatch_event("click"),
        }
        print_header("In headless Chromium, until painted", "Seconds")
        for label, step in steps.items():
            start = time.perf_counter()
            step()
            page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
            print_row(label, f"{time.perf_counter() - start:.2f}")


def main(part="network", *arguments):
    with tempfile.TemporaryDirectory() as folder:
        run_part((network, large, report), part, Path(folder), *arguments)
