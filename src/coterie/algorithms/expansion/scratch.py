"""Scratch space with one entry per node, for queries whose time must not grow with the graph."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from coterie.core.arrays import Flags, Ids
from coterie.graphs.graph import Graph
from coterie.kernels.containers.tally import Tally

Space = TypeVar("Space")

_idle: WeakKeyDictionary[Graph, dict[object, list[Any]]] = WeakKeyDictionary()


@contextmanager
def borrow(graph: Graph, make: Callable[[Graph], Space]) -> Iterator[Space]:
    """Lend what `make` returns for a graph, so that only the first query pays for making it.

    The block must leave the space as it was made. If the block fails, the space is thrown away.
    """
    idle = _idle.setdefault(graph, {}).setdefault(make, [])
    try:
        space = idle.pop()
    except IndexError:
        space = make(graph)
    yield space
    idle.append(space)


def make_flags(graph: Graph) -> Flags:
    return np.zeros(graph.n_nodes, np.bool_)


def make_zeros(graph: Graph) -> Ids:
    return np.zeros(graph.n_nodes, np.uint32)


def make_tally(graph: Graph) -> Tally:
    return Tally.empty(graph.n_nodes)
