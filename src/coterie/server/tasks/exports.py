"""The tasks that convert a stored result to the format that a client asks for."""

import io
import json
from collections.abc import Callable
from typing import Any, NamedTuple

import polars as pl

import coterie
from coterie.description.output import TABLES
from coterie.evaluation.results import Report
from coterie.readwrite.clusterings import OUTPUT_FORMATS
from coterie.readwrite.result_formats.table_output import TABLE_FORMATS
from coterie.server.models import CLUSTERING_KINDS, NETWORK_KINDS
from coterie.server.tasks import summaries
from coterie.server.tasks.running import StoredNetwork, TaskSpec
from coterie.wire.analyses import unpack_analysis
from coterie.wire.descriptions import unpack_description
from coterie.wire.results import unpack_clustering
from coterie.wire.scores import unpack_scores


class Export(NamedTuple):
    """The task that converts one kind of result, its formats, and the further tables that it has."""

    task: Callable[..., bytes] | None
    formats: tuple[str, ...]
    tables: tuple[str, ...] = ()


def export_network(spec: TaskSpec, stored: StoredNetwork) -> bytes:
    return _encoded_table(stored.graph.to_frame(), spec)


def export_clustering(spec: TaskSpec, stored: StoredNetwork, data: bytes) -> bytes:
    found = unpack_clustering(data, stored.network)
    if spec.options["format"] == "html":
        return _report(found, spec.options["assess"], spec)
    file = io.BytesIO()
    coterie.readwrite.write_clustering(found, file, format=spec.options["format"])
    return file.getvalue()


def export_assessment(spec: TaskSpec, stored: StoredNetwork, data: bytes) -> bytes:
    assessment = unpack_analysis(data, stored.network)
    if spec.options["format"] == "html":
        return _report(assessment.clustering, assessment, spec)
    if spec.options["format"] == "json":
        return json.dumps(assessment.to_dict()).encode()
    return _encoded_table(assessment.to_frame(), spec)


def export_sweep(spec: TaskSpec, stored: StoredNetwork, data: bytes) -> bytes:
    sweep = unpack_analysis(data, stored.network)
    if spec.options["format"] == "json":
        steps = json.loads(sweep.to_frame().write_json())
        return json.dumps(summaries.of_sweep(sweep) | {"steps": steps}).encode()
    return _encoded_table(sweep.to_frame(), spec)


def export_description(spec: TaskSpec, stored: StoredNetwork, data: bytes) -> bytes:
    description = unpack_description(data, stored.network)
    if spec.options["format"] == "json":
        return json.dumps(description.to_dict()).encode()
    file = io.BytesIO()
    description.write(file, table=spec.options["table"], format=spec.options["format"])
    return file.getvalue()


def export_scores(spec: TaskSpec, data: bytes) -> bytes:
    scores = unpack_scores(data)
    if spec.options["format"] == "json":
        return json.dumps(summaries.scores_as_json(scores)).encode()
    if spec.options["table"] is not None:
        frame = scores.matches("first") if spec.options["table"] == "matches" else scores.per_community()
    elif isinstance(scores, Report):
        frame = scores.to_frame()
    else:
        frame = pl.DataFrame({"score": scores} if isinstance(scores, list) else [scores._asdict()])
    return _encoded_table(frame, spec)


def _report(found: Any, assess: Any, spec: TaskSpec) -> bytes:
    return coterie.viz.report_html(found, assess=assess, threads=spec.threads).encode()


def _encoded_table(frame: Any, spec: TaskSpec) -> bytes:
    file = io.BytesIO()
    coterie.readwrite.write_table(frame, file, format=spec.options["format"])
    return file.getvalue()


_TABLE_OR_JSON = (*TABLE_FORMATS, "json")

EXPORTS: dict[str, Export] = {
    "file": Export(None, ()),
    **dict.fromkeys(NETWORK_KINDS, Export(export_network, (*TABLE_FORMATS,))),
    **dict.fromkeys(CLUSTERING_KINDS, Export(export_clustering, (*OUTPUT_FORMATS, "html"))),
    "assessment": Export(export_assessment, (*_TABLE_OR_JSON, "html")),
    "sweep": Export(export_sweep, _TABLE_OR_JSON),
    "description": Export(export_description, _TABLE_OR_JSON, TABLES),
    "evaluation": Export(export_scores, _TABLE_OR_JSON, ("communities",)),
    "comparison": Export(export_scores, _TABLE_OR_JSON, ("matches",)),
    "score": Export(export_scores, _TABLE_OR_JSON),
}
