"""Reading a graph from text, and what it holds in a form that compares with ==."""

import io

from coterie import InputError, read_graph


def read(text, **options):
    return read_graph(io.StringIO(text), **options)


def edges(graph):
    return sorted(graph.to_frame().rows())


def contents(graph):
    def listed(columns):
        return [(name, values.dtype, values.tolist()) for name, values in columns.items()]

    return {
        "nodes": [(type(node), node) for node in graph.nodes],
        "ends": (graph.records.sources.tolist(), graph.records.targets.tolist(), graph.end_columns),
        "columns": listed(graph.records.columns),
        "attributes": listed(graph.node_attributes),
        "kind": (graph.directed, graph.weighted, graph.weight_column, graph.multigraph),
        "rows": [each.tolist() for each in (*graph.csr, graph.loops)],
        "notes": graph.notes,
    }


def outcome(path, **options):
    try:
        return contents(read_graph(path, **options))
    except InputError as error:
        return str(error)
