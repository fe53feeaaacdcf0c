"""The definitions in plain Python and dense matrices, sharing no code with the package."""

import math
from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np


def share(part, whole):
    return part / whole if whole else 0.0


def community_scores(graph, members):
    """Every score of one community, from the list of edges."""
    members, both_ways = set(members), 2 if graph.is_directed() else 1
    inside, outside, loopless = Counter(), Counter(), 0
    for u, v, weight in graph.edges(data="weight", default=1):
        for end, other in ((u, v), (v, u)):
            (inside if other in members else outside)[end] += weight
        loopless += weight * (u != v and {u, v} <= members)
    n, size, total = len(graph), len(members), graph.size("weight")
    inner, cut = sum(inside[node] for node in members) / 2, sum(outside[node] for node in members)
    degree = dict(graph.degree(weight="weight"))
    leaving = [share(outside[node], degree[node]) for node in members]
    simple = nx.Graph(graph.subgraph(members))
    simple.remove_edges_from(list(nx.selfloop_edges(simple)))
    return {
        "size": size,
        "edges_inside": inner,
        "average_internal_degree": 2 * inner / size,
        "internal_edge_density": share(loopless, both_ways * math.comb(size, 2)),
        "fraction_over_median_degree": np.mean([inside[v] > np.median([*degree.values()]) for v in members]),
        "avg_embeddedness": np.mean([share(inside[node], degree[node]) for node in members]),
        "expansion": cut / size,
        "cut_ratio": share(cut, both_ways * size * (n - size)),
        "conductance": share(cut, 2 * inner + cut),
        "normalized_cut": share(cut, 2 * inner + cut) + share(cut, 2 * (total - inner) + cut),
        "max_odf": max(leaving),
        "avg_odf": np.mean(leaving),
        "flake_odf": np.mean([inside[node] < degree[node] / 2 for node in members]),
        "triangle_participation_ratio": np.mean([count > 0 for count in nx.triangles(simple).values()]),
        "avg_transitivity": nx.average_clustering(simple, weight=None),
        "hub_dominance": max(dict(simple.degree).values()) / (size - 1) if size > 1 else math.nan,
        "avg_distance": nx.average_shortest_path_length(simple) if nx.is_connected(simple) else math.nan,
    }


def incidence(cover, nodes):
    return np.array([[node in community for community in cover] for node in nodes], float)


def equal_shares(graph, cover):
    member = incidence(cover, graph)
    return member / np.maximum(member.sum(axis=1, keepdims=True), 1)


def link_modularity(graph, shares):
    arcs = nx.to_numpy_array(graph)
    arcs += 0 if graph.is_directed() else np.diag(arcs.diagonal())
    arcs /= arcs.sum()
    return sum(
        s @ arcs @ s - s.mean() ** 2 * (s @ arcs.sum(axis=1)) * (s @ arcs.sum(axis=0))
        for s in (1 / (1 + np.exp(30 - 60 * shares))).T
    )


def overlapping_modularity_density(graph, shares):
    arcs = nx.to_numpy_array(nx.Graph(graph), weight=None)
    np.fill_diagonal(arcs, 0)
    links, sizes, total, score = shares.T @ arcs @ shares, shares.sum(axis=0), arcs.sum(), 0
    for own, column in enumerate(shares.T):
        density = share(links[own, own], sizes[own] ** 2 - column @ column)
        split = sum(links[own, r] ** 2 / (sizes[own] * sizes[r]) for r in range(len(sizes)) if r != own)
        volume = share(density * column @ arcs.sum(axis=1), total)
        score += share(density * links[own, own] - split, total) - volume**2
    return score


def universe(first, second):
    return sorted(set().union(*first, *second))


def omega(first, second):
    counts = [
        [sum(u in each and v in each for each in cover) for u, v in combinations(universe(first, second), 2)]
        for cover in (first, second)
    ]
    if counts[0] == counts[1]:
        return 1
    observed = np.mean(np.equal(*counts))
    chance = sum(counts[0].count(j) * counts[1].count(j) for j in set(counts[0])) / len(counts[0]) ** 2
    return (observed - chance) / (1 - chance)


def overlapping_nmis(first, second):
    """The scores of Lancichinetti et al. and of McDaid et al."""
    if set(map(frozenset, first)) == set(map(frozenset, second)):
        return 1, 1
    n = len(universe(first, second))

    def h(*counts):
        return sum(-count / n * math.log2(count / n) for count in counts if count)

    def left(a, cover):
        tables = [(len(a & b), n - len(a | b), len(a - b), len(b - a), len(b)) for b in cover]
        fitting = [h(*t[:4]) - h(t[4], n - t[4]) for t in tables if h(*t[:2]) > h(*t[2:4])]
        return min(fitting, default=h(len(a), n - len(a)))

    sides = [
        [(h(len(a), n - len(a)), left(a, other)) for a in own]
        for own, other in ((first, second), (second, first))
    ]
    lfk = 1 - sum(np.mean([rest / own if own else 1 for own, rest in side]) for side in sides) / 2
    explained = sum(own - rest for side in sides for own, rest in side) / 2
    return lfk, explained / max(sum(own for own, _ in side) for side in sides)


def ecs(first, second, alpha):
    def walk(cover):
        member = incidence(cover, universe(first, second))
        steps = (member / member.sum(axis=1, keepdims=True)) @ (member / member.sum(axis=0)).T
        return (1 - alpha) * np.linalg.inv(np.eye(len(member)) - alpha * steps)

    return 1 - np.abs(walk(first) - walk(second)).sum(axis=1).mean() / (2 * alpha)


def f1(first, second):
    matches = [max(second, key=lambda b, a=a: (len(a & b), -len(b))) for a in first]
    return np.mean([2 * len(a & b) / (len(a) + len(b)) for a, b in zip(first, matches, strict=True)])
