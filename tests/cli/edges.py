from pathlib import Path


def write_edges(name, graph):
    """Write a networkx graph as a table in which the node 7 is called n7."""
    Path(name).write_text("source,target\n" + "".join(f"n{u},n{v}\n" for u, v in graph.edges))
