"""The short accounts of results that finished jobs carry, and that the workbench shows."""

import json
from typing import Any

import numpy as np

from coterie.core.remedies import respelled
from coterie.evaluation.results import Comparison, Report
from coterie.graphs.graph import Graph
from coterie.graphs.names import shown_names
from coterie.readwrite.values import encode, encode_scalars
from coterie.results.coerce import as_clustering
from coterie.results.hierarchy import Hierarchy
from coterie.results.summary import count_in_words
from coterie.server.failures import as_upload_option
from coterie.viz.palette import PALETTE
from coterie.wire.graphs import Network

Summary = dict[str, Any]

_MOST_BYTES_PER_FACT = 2**14
_N_EDGES_SHOWN, _N_MATCHES_SHOWN = 5, 8
_GRAPH_FACTS = ("n_nodes", "n_edges", "directed", "weighted", "notes")


def of_network(network: Network) -> Summary:
    if not isinstance(network, Graph):
        return {"n_graphs": len(network), "n_edges": sum(graph.n_edges for graph in network.values())}
    facts = {name: getattr(network, name) for name in _GRAPH_FACTS}
    source, target = network.end_columns or (None, None)
    facts |= {
        "edge_attributes": list(network.records.columns),
        "node_attributes": list(network.node_attributes),
        "columns": {"source": source, "target": target, "weight": network.weight_column},
        "first_edges": _first_edges(network),
    }
    return shortened(facts)


def _first_edges(graph: Graph) -> list[list[str]]:
    records = graph.records
    columns = [
        shown_names(graph.nodes, graph, ends[:_N_EDGES_SHOWN]) for ends in (records.sources, records.targets)
    ]
    if graph.weight_column is not None:
        columns.append(list(map(str, records.columns[graph.weight_column][:_N_EDGES_SHOWN].tolist())))
    return list(map(list, zip(*columns, strict=True)))


def of_clustering(result: Any) -> Summary:
    found = as_clustering(result)
    sizes = np.sort(found.sizes)[::-1].tolist()
    facts = {
        "n_communities": found.n_communities,
        "count": count_in_words(found),
        "sentence": found.details.get("sentence"),
        "n_memberships": sum(sizes),
        "largest": [{"size": size, "color": color} for size, color in zip(sizes, PALETTE, strict=False)],
        "parameters": encode_scalars(found.method_parameters),
        "notes": found.notes,
    }
    return shortened(facts | ({"n_levels": result.n_levels} if isinstance(result, Hierarchy) else {}))


def of_scores(scores: Any) -> Summary:
    facts = scores_as_json(scores)
    if isinstance(scores, Comparison):
        facts["matches"] = scores.matches("first").head(_N_MATCHES_SHOWN).to_dicts()
    return shortened(facts)


def scores_as_json(scores: Any) -> Summary:
    if isinstance(scores, Report):
        return scores.to_dict()
    return encode({"values": scores} if isinstance(scores, list) else scores._asdict())


def shortened(facts: Summary) -> Summary:
    """Leave out long facts, as the server holds every summary in memory, and spell notes for HTTP."""
    if "notes" in facts:
        facts["notes"] = [respelled(note, as_upload_option) for note in facts["notes"]]
    return {name: fact for name, fact in facts.items() if len(json.dumps(fact)) <= _MOST_BYTES_PER_FACT}


def of_sweep(sweep: Any) -> Summary:
    shown = ("start", "end", "resolution", "n_communities", "stability")
    plateaus = [{name: getattr(plateau, name) for name in shown} for plateau in sweep.plateaus]
    return {
        "best_resolution": sweep.best.resolution,
        "plateaus": encode(plateaus),
        "seed": sweep.seed,
        "notes": sweep.notes,
    }
