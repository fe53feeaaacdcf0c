"""`report` and `report_html`."""

import base64
import hashlib
import json
import os
from collections.abc import Collection, Iterable
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import polars as pl

from coterie import evaluation
from coterie.core.errors import InputError
from coterie.description.description import Description
from coterie.ensemble.assessment.assess import quick_runs
from coterie.ensemble.assessment.verdict import Assessment
from coterie.evaluation.registry import THREADS
from coterie.graphs.convert import GraphLike
from coterie.graphs.graph import Graph
from coterie.graphs.names import has_names
from coterie.readwrite.output import write_bytes
from coterie.readwrite.result_formats.table_output import encoded_table
from coterie.registry.parameters import Parameter
from coterie.results.coerce import ClusteringLike
from coterie.results.sliced import SlicedClustering
from coterie.runtime.progress import Progress, checkpoint
from coterie.viz.page.content import content_of
from coterie.viz.page.packing import Packer, as_letters
from coterie.viz.page.slices import graph_of_all_slices
from coterie.viz.page.wording import method_facts, summary_of
from coterie.viz.scene import Scene

MOST_MEMBERSHIPS = 5_000_000
MOST_EDGES_ASSESSED = 5_000_000
_MOST_BYTES_IN_NOTEBOOK = 3_000_000  # A notebook keeps what it shows in its own file.
_SCRIPTS = ("text", "data", "labels", "scenes", "map", "lists", "details", "search", "table", "page")
_ASSESS = Parameter("assess", bool, True, "")


class ReportFile(type(Path())):  # type: ignore[misc]
    """The path of a report. A notebook shows the report itself, in a sandboxed frame."""

    def _repr_html_(self) -> str | None:
        if (
            self.suffix not in (".html", ".htm")
            or not self.is_file()
            or self.stat().st_size > _MOST_BYTES_IN_NOTEBOOK
        ):
            return None
        page = escape(self.read_text("utf-8"))
        return (
            '<iframe title="Report" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: 900px; border: 0" srcdoc="{page}"></iframe>'
        )


def report(
    graph: GraphLike,
    clustering: ClusteringLike = None,
    path: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Path:
    """Write one HTML file that explains a clustering, works offline, and holds the nodes' names and edges.

    Call it as `report(clustering, path)` or `report(graph, clustering, path)`. The options are those
    of `report_html`.
    """
    if path is None and isinstance(clustering, str | os.PathLike):
        clustering, path = None, clustering
    if not isinstance(path, str | os.PathLike):
        raise InputError("Say where the report goes, as in viz.report(found, 'report.html').")
    write_bytes(report_html(graph, clustering, **options).encode(), path)
    return ReportFile(path)


def report_html(
    graph: GraphLike,
    clustering: ClusteringLike = None,
    *,
    title: str = "Communities",
    assess: bool | Assessment | None = None,
    attributes: Any = None,
    categorical: Collection[str] | str = (),
    numeric: Collection[str] | str = (),
    seed: int = 0,
    threads: int | None = None,
) -> str:
    """Return the page that `report` writes.

    Parameters
    ----------
    graph, clustering
        A clustering alone is shown on its own graph.
    title
        The heading.
    assess
        True runs `evaluation.assess`, which takes most of the time, and False leaves the verdict out. By
        default it is left out above 5 million edges, where it takes minutes. The result of `assess`
        for this clustering may be passed too.
    attributes, categorical, numeric
        The node attributes whose findings are shown, as in `Clustering.describe`. An empty list shows none.
    seed
        Fixes the map and the assessment.
    threads
        How many threads the assessment may use; by default, all cores.
    """
    if clustering is None and (united := graph_of_all_slices(graph)) is not None:
        graph, clustering = united, graph
    scene = Scene(graph, clustering, seed=seed)
    found = scene.found
    parts = [found, *found.slices.values()] if isinstance(found, SlicedClustering) else [found]
    if (size := max(scene.graph.n_nodes, sum(int(part.sizes.sum()) for part in parts))) > MOST_MEMBERSHIPS:
        raise InputError(
            f"A report holds at most {MOST_MEMBERSHIPS:,} nodes or memberships, and this has {size:,}; use "
            "plot_community_graph and write_clustering."
        )
    description = Description(scene.ties, attributes, categorical, numeric)
    verdict, assessment = _verdict(scene, assess, threads)
    notes, packer = [*found.notes, *description.notes, *(assessment.notes if assessment else [])], Packer()
    if (sentence := found.details.get("sentence")) and sentence not in notes:
        notes.insert(0, str(sentence))
    with Progress("Writing the report"):
        table, changes = encoded_table(_memberships(scene), "csv")
        checkpoint()
        content = content_of(scene, description, assessment, packer, notes)
        text = json.dumps(content, separators=(",", ":"), allow_nan=False).encode()
        data = {"content": as_letters(text), "arrays": as_letters(packer.data), "table": as_letters(table)}
    script, citation = "".join(_asset(f"scripts/{name}.js") for name in _SCRIPTS), found.cite()
    headline, _, evidence = verdict.partition(". ")
    return Template(_asset("page.html")).substitute(
        title=_text(title),
        summary=_each("p", summary_of(scene, assessment)),
        verdict_kind="untested" if assessment is None else assessment.verdict,
        verdict=f"<strong>{_text(headline.removesuffix('.'))}.</strong> {_text(evidence)}",
        facts="".join(_each("dt", [name]) + _each("dd", [value]) for name, value in method_facts(scene)),
        notes=_each("li", notes + changes),
        citation=_each("p", [citation.text, *citation.references]) + _each("pre", [citation.bibtex]),
        style=_asset("page.css"),
        script=script,
        script_hash=_hash_source(script),
        **data,
    )


def _memberships(scene: Scene) -> pl.DataFrame:
    """Return the result's table, with the names by which the page shows nodes and communities."""
    table, graph = scene.found.to_frame(), scene.graph
    if has_names(graph) and "node" in table.columns:
        positions = graph.nodes.find(table["node"].to_list())
        if positions.min(initial=0) >= 0:  # A two-sided result may list each side's own ids.
            table = table.with_columns(name=pl.Series(scene.ties.names(positions), dtype=pl.String))
    if "community_names" in scene.found.details:
        names = pl.col("community").replace_strict(scene.found.community_ids, scene.names, default=None)
        table = table.with_columns(community_name=table.select("community").select(names).to_series())
    return table


def why_untested(graph: Graph) -> str | None:
    """Say why a report of this graph has no verdict by default, if it has none."""
    if graph.n_edges <= MOST_EDGES_ASSESSED:
        return None
    return f"Above {MOST_EDGES_ASSESSED:,} edges the test takes minutes; ask for it with assess=True."


def _verdict(
    scene: Scene, assess: bool | Assessment | None, threads: int | None
) -> tuple[str, Assessment | None]:
    untested = "Whether these communities could be chance was not tested."
    threads = THREADS.check(threads, "report")
    if isinstance(assess, Assessment):
        if assess.clustering.communities != scene.found.communities:
            raise InputError("This assessment is of other communities; pass their own, or assess=True.")
        return assess.sentence, assess
    if assess is None and (reason := why_untested(scene.graph)):
        return f"{untested} {reason}", None
    if assess is not None and not _ASSESS.check(assess, "report"):
        return untested, None
    try:
        runs = quick_runs(scene.graph.n_edges)
        assessment = evaluation.assess(scene.graph, scene.found, runs=runs, seed=scene.seed, threads=threads)
    except InputError as refusal:  # The rest of the report holds without it.
        return f"{untested} {refusal}", None
    return assessment.sentence, assessment


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _text(text: str) -> str:
    return escape(str(text).encode(errors="replace").decode())


def _each(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{_text(text)}</{tag}>" for text in texts)


def _hash_source(script: str) -> str:
    """Name a script in the page's content security policy, which lets no other run."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
