"""The main job in NetworKit alone, so that a process of its own imports nothing of coterie's."""

import sys

import networkit


def detect(edges, groups, labels):
    """Read edges, run PLM, its fastest method for modularity, and write a node and its community a row."""
    reader = networkit.graphio.EdgeListReader("\t", 0, continuous=labels == "integers")
    found = networkit.community.PLM(reader.read(edges)).run().getPartition().getVector()
    nodes = (
        ((node, node) for node in range(len(found))) if labels == "integers" else reader.getNodeMap().items()
    )
    with open(groups, "w") as file:
        file.write("node,community\n" + "".join([f"{label},{found[node]}\n" for label, node in nodes]))


if __name__ == "__main__":
    detect(*sys.argv[1:])
