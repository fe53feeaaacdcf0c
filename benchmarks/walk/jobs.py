"""What the walk runs, by part. A job takes a sample and a folder, prepares, and returns the call to time."""

import contextlib
import io
import pkgutil
from functools import partial

import numpy as np

from benchmarks.suites import formats
from coterie import InputError, LifeCycle, algorithms, evaluation, read_graph, readwrite, viz
from coterie.evaluation import registry
from coterie.readwrite.clusterings import OUTPUT_FORMATS
from coterie.readwrite.detection import FORMATS
from coterie.readwrite.result_formats.table_output import TABLE_FORMATS
from coterie.registry.methods import all_methods, find_method

_PROJECTION = "--nodes source --via target --max-size 100"  # An item of s nodes makes s² / 2 edges.


def _method(name, sample, _):
    method = find_method(name)
    required = method.example_arguments(sample.graph.nodes, n_groups=8)
    return partial(method, method.example(sample.graph), seed=0, threads=1, **required)


def methods():
    return {method.name: partial(_method, method.name) for method in all_methods()}


def _measure(measure, overlapping, sample, _):
    found = sample.cover if overlapping else sample.partitions[0]
    if measure.role == "comparison":
        return partial(measure, found, sample.partitions[1])
    return partial(measure, sample.graph, found, threads=1)


def measures():
    jobs = {
        "evaluate": lambda sample, _: partial(evaluation.evaluate, sample.graph, sample.cover, threads=1),
        "compare": lambda sample, _: partial(evaluation.compare, *sample.partitions),
    }
    for measure in registry.measures():
        jobs[measure.name] = partial(_measure, measure, False)
        if "overlapping" in measure.kinds:
            jobs[f"{measure.name}, cover"] = partial(_measure, measure, True)
    return jobs


def _graph_file(sample, folder, format="csv"):
    suffix = {"edgelist": "tsv", "matrix": "txt"}.get(
        format, (*FORMATS[format].suffixes, "csv")[0].lstrip(".")
    )
    path = folder / f"{sample.kind}-{sample.size}.{suffix}"
    if path.exists():
        return path
    if format == "matrix":
        if sample.graph.n_nodes > 1000:
            raise InputError("Too many nodes for a full matrix.")
        np.savetxt(path, sample.graph.to_scipy().toarray(), "%.4g")
    elif format == "coterie":
        sample.graph.save(path)
    elif suffix in TABLE_FORMATS:
        readwrite.write_table(sample.graph.to_frame(), path)
    else:
        formats.write_graph(sample.graph, path)
    return path


def _writer(format):
    return readwrite.write_community_csv if format == "cmty" else readwrite.write_clustering


def _result_file(sample, folder, format="csv", which=0):
    path = folder / f"{sample.kind}-{sample.size}-result-{which}.{format}"
    if not path.exists():
        _writer(format)(sample.partitions[which], path)
    return path


def _read_graph(format, sample, folder):
    return partial(read_graph, _graph_file(sample, folder, format), format=format)


def _write_result(format, sample, folder):
    return partial(_writer(format), sample.partitions[0], folder / f"written.{format}")


def _read_result(format, sample, folder):
    layout = "lines" if format == "cmty" else None
    return partial(
        readwrite.read_clustering, _result_file(sample, folder, format), sample.graph, format=layout
    )


def files():
    return {
        f"{job.__name__.strip('_')} {format}": partial(job, format)
        for job, known in (
            (_read_graph, FORMATS),
            (_write_result, (*OUTPUT_FORMATS, "cmty")),
            (_read_result, (*OUTPUT_FORMATS, "cmty")),
        )
        for format in known
    }


def _plot(name, sample, folder):
    found, history = sample.partitions[0], _method("temporal_leiden", sample, folder)
    if name in ("plot_flow", "typicality_distribution"):  # Plotly's figures, which take no path.
        return partial(getattr(viz, name), LifeCycle(history()), *(() if name == "plot_flow" else ("+",)))
    arguments = {
        "plot_alluvial": lambda: (history(),),
        "plot_event_radar": lambda: (LifeCycle(history()), "0_0", "+"),
        "plot_event_radars": lambda: (LifeCycle(history()), "0_0"),
        "plot_com_properties_relation": lambda: (found, evaluation.size, evaluation.conductance),
        "plot_com_stat": lambda: (sample.partitions, evaluation.size),
        "plot_dendrogram": lambda: (algorithms.greedy_modularity(sample.graph),),
        "plot_sim_matrix": lambda: (sample.partitions, evaluation.adjusted_mutual_information),
    }.get(name, lambda: (sample.graph, found))()
    path = folder / ("report.html" if name == "report" else "plot.png")
    return partial(getattr(viz, name), *arguments, path=path)


def plots():
    """The plots whose cost depends on a graph; those of a study see only its table of scores."""
    of_studies = ("critical_difference", "runs", "scoring", "resolution_sweep", "report_html")
    return {name: partial(_plot, name) for name in viz.__all__ if not name.endswith(of_studies)}


def _run_command(arguments):
    from coterie import cli

    said = io.StringIO()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(said):
        try:
            cli.main(list(map(str, arguments)))
        except SystemExit as end:
            if end.code:
                raise InputError(said.getvalue().strip()) from None


def _file_with_times(sample, folder):
    """Deal the edges out to three snapshots."""
    path = folder / f"{sample.kind}-{sample.size}-times.csv"
    if not path.exists():
        sample.graph.to_frame().with_columns(time=np.arange(sample.graph.n_edges) % 3).write_csv(path)
    return path


def _command(name, sample, folder):
    graph, result = _graph_file(sample, folder), _result_file(sample, folder)
    study = folder / "study.toml"
    study.write_text(f'methods = [{{method = "leiden"}}]\ngraphs = [{{file = "{graph.name}"}}]\n')
    arguments = {
        "benchmark": [study],
        "build": ["projection", graph, *_PROJECTION.split(), "-o", folder / "built.csv"],
        "compare": [result, _result_file(sample, folder, which=1)],
        "convert": [graph, "-o", folder / "converted.coterie"],
        "detect": [graph, "-o", folder / "found.csv"],
        "evaluate": [graph, result],
        "events": [_file_with_times(sample, folder), "--picture", folder / "events.png"],
        "plot": [graph, "-o", folder / "plot.png"],
        "report": [graph, "-o", folder / "report.html"],
        "update": [_result_file(sample, folder, "json"), graph],
    }.get(name, [graph])
    return partial(_run_command, [name, *arguments])


def commands():
    """The commands that read a graph or a result."""
    from coterie.cli import commands

    names = {module.name for module in pkgutil.iter_modules(commands.__path__)}
    return {name: partial(_command, name) for name in sorted(names - {"algorithms", "serve", "warm_up"})}


PARTS = {part.__name__: part for part in (methods, measures, files, plots, commands)}
