"""The events of a life cycle as JSON, in CDlib's layout with a few more keys."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from coterie.core.errors import InputError
from coterie.readwrite.output import write_bytes
from coterie.readwrite.result_formats.json_files import dump_json, refusing_malformed
from coterie.readwrite.source import PathLike, open_source
from coterie.readwrite.values import decode, encode, parse_json, plain_label, tuples_for_lists
from coterie.tracking.community_event import CommunityEvent
from coterie.tracking.event_table import EventTable
from coterie.tracking.index import CommunityIndex
from coterie.tracking.life_cycle import LifeCycle

FORMAT = "coterie-life-cycle"
VERSION = 1
_FLOWS = ("in_flow", "out_flow")


def write_lifecycle_json(lifecycle: LifeCycle, path: PathLike, compress: bool = False) -> None:
    """Write the events of a life cycle, with the nodes of their flows. CDlib can read the file.

    Parameters
    ----------
    lifecycle
        A life cycle whose events have been computed.
    path
        A path, "-" for standard output, or an open file.
    compress
        Whether to compress the file with gzip. A path that ends in .gz is always compressed.
    """
    if not isinstance(lifecycle, LifeCycle):
        raise InputError(f"A {type(lifecycle).__name__} is not a LifeCycle; use write_community_json.")
    write_bytes(f"{dump_json(to_document(lifecycle))}\n".encode(), path, compress)


def read_lifecycle_json(path: PathLike, compress: bool = False) -> LifeCycle:
    """Read the events that coterie or CDlib wrote. The life cycle has no clustering.

    Parameters
    ----------
    path
        A path, "-" for standard input, or an open file.
    compress
        This has no effect, because compression is recognised from the content.
    """
    file = open_source(path)
    document = parse_json(file)
    if not (isinstance(document, dict) and "events" in document):
        raise file.error("this JSON has no key 'events'; write it with write_lifecycle_json.")
    if (document.get("format", FORMAT), document.get("version", VERSION)) != (FORMAT, VERSION):
        raise file.error(
            f"it has the format {document.get('format')!r} in version {document.get('version')!r}, which "
            "this coterie cannot read; upgrade coterie."
        )
    with refusing_malformed(file, "life cycle"):
        return _from_document(document)


def to_document(cycle: LifeCycle) -> dict[str, Any]:
    events = {name: event.to_json() for name, event in cycle.events.items()}
    for event in events.values():
        for field in _FLOWS:
            event[field] = {other: _encode_labels(nodes) for other, nodes in event[field].items()}
    return {
        "format": FORMAT,
        "version": VERSION,
        "algorithm": cycle.algo,
        "event_types": list(cycle.event_types),
        "snapshots": [] if cycle._table is None else _store_index(cycle._table.index),
        "events": events,
    }


def _encode_labels(nodes: list[Any]) -> list[Any]:
    return nodes if set(map(type, nodes)) <= {int, str} else encode(list(map(plain_label, nodes)))


def _store_index(index: CommunityIndex) -> list[dict[str, Any]]:
    spans = map(slice, index.starts[:-1].tolist(), index.starts[1:].tolist())
    return [
        {
            "time": encode(time),
            "ids": index.names[span],
            "sizes": index.sizes[span].tolist(),
            "community_ids": index.lasting_ids[span].tolist(),
        }
        for time, span in zip(index.times, spans, strict=True)
    ]


def _from_document(document: dict[str, Any]) -> LifeCycle:
    events = {name: _restore_event(name, stored) for name, stored in document["events"].items()}
    snapshots = document["snapshots"] if "snapshots" in document else _infer_snapshots(events)
    table = EventTable.of_events(_restore_index(snapshots), events)
    if (table.index.snapshots[table.links.earlier] >= table.index.snapshots[table.links.later]).any():
        raise ValueError("a flow does not go forward in time")
    algorithm = document.get("algorithm")
    types = list(map(str, document.get("event_types", [])))
    return LifeCycle._of_table(table, None if algorithm is None else str(algorithm), types)


def _restore_event(name: str, stored: dict[str, Any]) -> CommunityEvent:
    for weight in (*stored["from_event"].values(), *stored["to_event"].values()):
        if not (isinstance(weight, int | float) and 0 <= weight < math.inf):
            raise InputError(
                f"an event of {name[:40]!r} has the weight {weight!r:.40}; give a number from 0."
            )
    event = CommunityEvent(name)
    event.set_from_event(stored["from_event"])
    event.set_to_event(stored["to_event"])
    event.in_flow, event.out_flow = (
        {other: _decode_labels(nodes) for other, nodes in stored[field].items()} for field in _FLOWS
    )
    return event


def _decode_labels(stored: Any) -> set[Any]:
    if not isinstance(stored, list):
        raise TypeError(f"a list of nodes is expected, not a {type(stored).__name__}")
    labels = decode(stored)
    return set(map(tuples_for_lists, labels) if list in map(type, labels) else labels)


def _infer_snapshots(events: dict[str, CommunityEvent]) -> list[dict[str, Any]]:
    """Group the ids of one of CDlib's files by the time that each starts with. It records no sizes."""
    linked = (other for event in events.values() for other in (*event.in_flow, *event.out_flow))
    by_time: dict[Any, list[str]] = {}
    for name in dict.fromkeys([*events, *linked]):
        by_time.setdefault(name.rpartition("_")[0], []).append(name)
    by_time = {time: sorted(ids, key=lambda name: (len(name), name)) for time, ids in by_time.items()}
    for number in (int, float):
        with suppress(ValueError):
            by_time = {number(time): by_time[time] for time in sorted(by_time, key=number)}
            break
    return [
        {"time": time, "ids": ids, "sizes": [-1] * len(ids), "community_ids": [-1] * len(ids)}
        for time, ids in by_time.items()
    ]


def _restore_index(snapshots: list[dict[str, Any]]) -> CommunityIndex:
    names = [str(name) for each in snapshots for name in each["ids"]]
    if len(set(names)) < len(names):
        raise ValueError("an id is listed twice")
    sizes, lasting_ids = (
        np.array([value for each in snapshots for value in each[key]], np.int64).reshape(len(names))
        for key in ("sizes", "community_ids")
    )
    starts = np.cumsum([0, *(len(each["ids"]) for each in snapshots)])
    return CommunityIndex([decode(each["time"]) for each in snapshots], starts, names, sizes, lasting_ids, [])
