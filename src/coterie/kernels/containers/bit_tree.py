"""Sorting distinct numbers below a known bound, in time that hardly depends on that bound."""

from typing import NamedTuple, Self

import numpy as np

from coterie.core.arrays import Array, Ids
from coterie.runtime.intrinsics import count_ones
from coterie.runtime.jit import inline

_ONE, _SHIFT, _MASK = np.uint64(1), np.uint64(6), np.uint64(63)


class BitTree(NamedTuple):
    """`leaves` has one bit per number, and each further layer has one bit per word of the layer before.

    All bits are 0 between sorts. Each thread needs its own tree.
    """

    leaves: Array
    branches: Array
    roots: Array

    @classmethod
    def empty(cls, bound: int) -> Self:
        return cls(*(np.zeros((bound >> shift) + 1, np.uint64) for shift in (6, 12, 18)))


@inline
def sort_distinct(tree: BitTree, numbers: Ids) -> None:
    for number in numbers:
        _set_bit(tree.roots, _set_bit(tree.branches, _set_bit(tree.leaves, np.uint64(number))))
    place = np.uint64(0)
    for root in range(np.uint64(tree.roots.size)):
        while tree.roots[root]:
            branch = _pop_lowest_bit(tree.roots, root)
            while tree.branches[branch]:
                leaf = _pop_lowest_bit(tree.branches, branch)
                while tree.leaves[leaf]:
                    numbers[place] = _pop_lowest_bit(tree.leaves, leaf)
                    place += _ONE


@inline
def _set_bit(words: Array, position: np.uint64) -> np.uint64:
    """Set a bit, and return the index of its word."""
    words[position >> _SHIFT] |= _ONE << (position & _MASK)
    return position >> _SHIFT


@inline
def _pop_lowest_bit(words: Array, index: np.uint64) -> np.uint64:
    """Clear the lowest bit of a word, and return its position in the whole array."""
    bits = words[index]
    words[index] = bits & (bits - _ONE)
    return index << _SHIFT | np.uint64(count_ones(~bits & (bits - _ONE)))
