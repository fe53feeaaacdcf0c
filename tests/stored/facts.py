"""What a user can read from a result, as plain text."""

import io

import numpy as np
import polars as pl
from scipy import sparse

import coterie

_ATTRIBUTES = (
    "communities community_ids method_name method_parameters overlap notes node_coverage nodes labels "
    "allocation_matrix left_communities right_communities coms_labels named_communities confidence "
    "n_levels levels dendrogram changes leaves merges scores sizes counts"
)
_CALLS = "to_frame get_observation_ids events get_explicit_community_match to_linkage"
# These names are written out, and not taken from the classes, so that a renamed field is a lost fact.
_ATTRIBUTES_OF = {
    "Assessment": "clustering method_name p_value level modularity null_modularities stability seed notes "
    "stable_from significant verdict",
    "Sweep": "steps plateaus best seed notes",
    "Step": "resolution clustering stability",
    "Plateau": "start end resolution n_communities stability clustering",
    "Description": "communities attributes nodes links",
    "Graph": "nodes notes directed weighted",
}


def facts(value):
    """Return the attributes, details and tables of a result, and those of the results inside it."""
    kind = type(value).__name__
    if _is_ours(value) and kind in _ATTRIBUTES_OF:
        found = {name: facts(getattr(value, name)) for name in _ATTRIBUTES_OF[kind].split()}
        table = {"to_frame()": _as_text(value.to_frame())} if hasattr(value, "to_frame") else {}
        return {"class": kind} | found | table
    if isinstance(value, list | tuple) and any(map(_is_ours, value)):
        return list(map(facts, value))
    if not _is_ours(value):
        return _as_text(value)
    if not hasattr(value, "to_frame") and hasattr(value, "__iter__"):
        return _as_text(dict(value) if hasattr(value, "keys") else list(value))
    found = {"class": kind}
    for name in [*_ATTRIBUTES.split(), *getattr(value, "details", ())]:
        try:
            found[name] = facts(getattr(value, name))
        except (AttributeError, coterie.InputError):
            continue
    for name in _CALLS.split():
        if hasattr(value, name):
            found[f"{name}()"] = _as_text(getattr(value, name)())
    for name in value.get_observation_ids() if hasattr(value, "get_observation_ids") else ():
        found[f"at {name}"] = facts(value.get_clustering_at(name))
    return found


def facts_of_graph(graph):
    """Return the facts of a graph, with its attributes and the matrix that methods and measures read."""
    attributes = {name: _as_text(values) for name, values in graph.node_attributes.items()}
    columns = {name: _as_text(values) for name, values in graph.records.columns.items()}
    return facts(graph) | {"attributes": attributes, "columns": columns, "matrix": _as_text(graph.to_scipy())}


def facts_of_life_cycle(cycle):
    """Return the events and their flows, with each set of nodes in sorted order."""
    found = {"types": repr(cycle.get_event_types()), "table": _as_text(cycle.to_frame(every_event=True))}
    for name, event in cycle.get_events().items():
        flows = [
            {other: sorted(nodes) for other, nodes in flow.items()}
            for flow in (event.in_flow, event.out_flow)
        ]
        found[name] = repr((event.from_event, event.to_event, *flows))
    return found


def _is_ours(value):
    return type(value).__module__.startswith("coterie.") and not isinstance(value, str | float | dict)


def _as_text(value):
    if isinstance(value, io.BytesIO):
        value = value.name, value.getvalue()
    if sparse.issparse(value):
        value = value.toarray()
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, pl.DataFrame):  # A later release may add a column.
        return {column.name: repr(column.to_list()) for column in value}
    return repr(dict(value) if isinstance(value, dict) else value)


def differences(earlier, now, path=""):
    """Return the facts of an earlier release that are missing or have changed. New facts do not count."""
    if isinstance(earlier, dict) and isinstance(now, dict):
        return [line for key in earlier for line in differences(earlier[key], now.get(key), f"{path}/{key}")]
    if isinstance(earlier, list) and isinstance(now, list) and len(earlier) == len(now):
        return [
            line for at, part in enumerate(earlier) for line in differences(part, now[at], f"{path}/{at}")
        ]
    return [] if earlier == now else [f"{path}: {earlier} became {now}"]
