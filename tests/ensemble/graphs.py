"""Inputs and checks that the tests of ensembles share."""

from collections import defaultdict

import networkx as nx
import numpy as np

from tests.support import as_sets


def two_levels(seed=1):
    """Four groups of four groups of 25 nodes, with both partitions."""
    chances = 0.003 + 0.15 * np.kron(np.eye(4), np.ones((4, 4))) + 0.6 * np.eye(16)
    graph = nx.Graph(nx.stochastic_block_model([25] * 16, chances, seed=seed))
    return graph, *(as_sets(np.arange(400).reshape(-1, size).tolist()) for size in (100, 25))


def check_tree(tree, graph, max_size):
    members, parents = defaultdict(set), {}
    for node, level, community, parent in tree.to_frame().rows():
        members[community].add(node)
        assert parents.setdefault(community, (level, parent)) == (level, parent)
    split = {parent for _, parent in parents.values()} - {None}
    assert split == {community for community, nodes in members.items() if len(nodes) > max_size}
    for parent in split:
        children = [
            members[each] for each, link in parents.items() if link == (parents[parent][0] + 1, parent)
        ]
        assert len(children) > 1
        assert sorted(node for child in children for node in child) == sorted(members[parent])
    leaves = dict(zip(tree.leaves.community_ids.tolist(), map(set, tree.leaves.communities), strict=True))
    assert leaves == {community: nodes for community, nodes in members.items() if community not in split}
    assert all(nx.is_connected(graph.subgraph(nodes).to_undirected()) for nodes in members.values())
    assert all(nx.community.is_partition(graph, level.communities) for level in tree.levels)
