"""Infomap: the modules that describe a random walk most briefly."""

import argparse
import math
import random
from typing import Any, NoReturn

import numpy as np

from coterie.algorithms.flow.module_tree import TreeSearch, build_two_level_tree
from coterie.algorithms.flow.random_walk import RandomWalk
from coterie.core.arrays import Flags
from coterie.core.errors import InputError
from coterie.graphs.graph import Graph, Weight
from coterie.graphs.groups import number_by_size
from coterie.kernels.structure.components import components
from coterie.registry.methods import algorithm, find_method
from coterie.registry.parameters import Count, Seed, Threads
from coterie.results.clustering import NodeClustering
from coterie.runtime.progress import Progress


@algorithm(directed=True, try_first=True, cost="O(m)")
def infomap(
    graph: Graph,
    flags: str = "",
    weight: Weight = "weight",
    *,
    two_level: bool = False,
    n_trials: Count = 1,
    n_iterations: Count = 2,
    seed: Seed = None,
    threads: Threads = None,
) -> NodeClustering:
    """Find the modules in which a random walk stays for long. Choose it where edges carry a flow.

    Parameters
    ----------
    flags
        Options as the Infomap program takes them, which override the parameters below: `--two-level`
        (`-2`), `--num-trials` (`-N`) and `--seed` (`-s`). `--directed` (`-d`) and `--silent` are accepted
        but change nothing, because the direction comes from the graph.
    two_level
        Whether to forbid modules inside modules. If they are allowed, `communities` holds the top
        modules, which on a large graph are few and coarse.
    n_trials
        How many independent searches to run. The shortest code wins.
    n_iterations
        How many iterations of Leiden a search makes. Each starts from the result of the last.

    Returns
    -------
    NodeClustering
        The top modules, with their `codelength` in bits per step. `levels` has one row of labels per
        depth, from the top down. A module without submodules is repeated in the rows below it.

    Notes
    -----
    The map equation [1]_ is minimised by Leiden, which takes O(m) time per level. That is repeated for
    each depth of nested modules [2]_. A directed walk teleports in 15% of its steps, which the code does
    not describe. A self-loop is one way out of its node, so it counts once in the flow.

    References
    ----------
    .. [1] Rosvall and Bergstrom (2008). Maps of random walks on complex networks reveal community
       structure. Proceedings of the National Academy of Sciences 105, 1118-1123.
       doi:10.1073/pnas.0706851105
    .. [2] Rosvall and Bergstrom (2011). Multilevel compression of random walks on networks reveals
       hierarchical organization in large integrated systems. PLoS ONE 6, e18209.
       doi:10.1371/journal.pone.0018209

    Examples
    --------
    >>> triangles = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (3, 5)]
    >>> infomap(triangles, seed=0).communities
    [[0, 1, 2], [3, 4, 5]]
    """
    options = {"two_level": two_level, "n_trials": n_trials, "seed": seed}
    return search_with_flags(graph, flags, options, n_iterations, threads)


def search_with_flags(
    graph: Graph,
    flags: str,
    options: dict[str, Any],
    n_iterations: int,
    threads: Threads,
    is_coded: Flags | None = None,
) -> NodeClustering:
    """Run Infomap with options that the flags override. The code names only the nodes of `is_coded`."""
    options = find_method("infomap").check(options | _parse_flags(flags)) if flags else options
    found = _search(
        graph, options["two_level"], options["n_trials"], n_iterations, options["seed"], threads, is_coded
    )
    found.method_parameters = {name: options[name] for name in ("two_level", "n_trials", "seed")}
    return found


def _search(
    graph: Graph,
    two_level: bool,
    n_trials: int,
    n_iterations: int,
    seed: int,
    threads: Threads,
    is_coded: Flags | None,
) -> NodeClustering:
    if not graph.n_edges:
        alone = np.arange(graph.n_nodes)
        return NodeClustering.from_labels(graph, alone, codelength=0.0, levels=alone[np.newaxis])
    walk, seeds = RandomWalk(graph, threads), random.Random(seed)
    if is_coded is not None:
        walk.nodes = walk.nodes._replace(visits=walk.nodes.visits * is_coded)
    # The components are the result to beat. Their code is never longer than that of a single module.
    best = build_two_level_tree(walk, components(graph.csr))
    with Progress("Infomap", n_trials) as progress:
        for _ in range(n_trials):
            search = TreeSearch(walk, n_iterations, seeds.getrandbits(63), threads)
            tree = search.find_two_levels() if two_level else search.find_nested_modules()
            if tree.length < best.length * (1 - 1e-9):
                best = tree
            progress.advance()
    codelength = max(best.length, 0) / walk.nodes.visits.sum() / math.log(2)
    levels = np.array([number_by_size(labels)[0] for labels in best.depths])
    return NodeClustering.from_labels(graph, levels[0], codelength=float(codelength), levels=levels)


class _FlagParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(
            f"infomap cannot use these flags: {message}. It accepts -2, -N, -s, -d and --silent."
        )


def _parse_flags(flags: str) -> dict[str, Any]:
    parser = _FlagParser(add_help=False, argument_default=argparse.SUPPRESS)
    parser.add_argument("-2", "--two-level", action="store_true")
    parser.add_argument("-N", "--num-trials", dest="n_trials")
    parser.add_argument("-s", "--seed")
    parser.add_argument("-d", "--directed", "--silent", action="store_true", dest="ignored")
    options = vars(parser.parse_args(flags.split()))
    options.pop("ignored", None)
    return options
