"""Lists of ids, held flat."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from coterie.core.arrays import Array, Ids, Ints, frozen
from coterie.core.jit import tight_kernel


class Groups(NamedTuple):
    """Group `g` holds `members[starts[g]:starts[g + 1]]`. Build one with `Groups.of`."""

    starts: Ints
    members: Ids

    @classmethod
    def of(cls, starts: Array, members: Array) -> Self:
        return cls(frozen(starts, np.int64), frozen(members, np.uint32))

    @classmethod
    def from_sizes(cls, sizes: Array | Sequence[int], members: Array) -> Self:
        starts = np.zeros(len(sizes) + 1, np.int64)
        np.cumsum(sizes, out=starts[1:], dtype=np.int64)
        return cls.of(starts, members)

    @classmethod
    def from_labels(cls, labels: Array, n_groups: int) -> Self:
        """Group positions by their label in `range(n_groups)`; a negative label is in no group."""
        starts, members = np.zeros(n_groups + 2, np.int64), np.empty(labels.size, np.uint32)
        _group(frozen(labels, np.int64), starts, members)
        return cls.of(starts[:-1], members[: starts[-1]])

    @classmethod
    def joined(cls, parts: "Sequence[Groups]") -> Self:
        """List the groups of several parts one after another."""
        sizes = np.concatenate([np.empty(0, np.int64), *(part.sizes() for part in parts)])
        return cls.from_sizes(
            sizes, np.concatenate([np.empty(0, np.uint32), *(part.members for part in parts)])
        )

    def __reduce__(self) -> tuple[object, ...]:
        return Groups.of, tuple(self)

    @property
    def n_groups(self) -> int:
        return self.starts.size - 1

    def sizes(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    def owners(self) -> Ints:
        """Return the group of each entry of `members`."""
        return np.repeat(np.arange(self.n_groups), self.sizes())

    def entries_of(self, picked: Array) -> Ints:
        """Return the positions in `members` of the picked groups, one group after another."""
        firsts = self.starts[:-1][picked]
        sizes = self.starts[1:][picked] - firsts
        shifts = firsts - (np.cumsum(sizes) - sizes)
        return np.repeat(shifts, sizes) + np.arange(sizes.sum())

    def take(self, picked: Array) -> "Groups":
        """Keep the groups that a mask or an index array picks."""
        sizes = self.starts[1:][picked] - self.starts[:-1][picked]
        return Groups.from_sizes(sizes, self.members[self.entries_of(picked)])

    def inverted(self, n_ids: int) -> "Groups":
        """List, for each id in `range(n_ids)`, the groups that hold it, ascending."""
        entries = Groups.from_labels(self.members, n_ids)
        return Groups.of(entries.starts, self.owners()[entries.members])


def number_by_size(labels: Array) -> tuple[Ints, int]:
    """Renumber labels from 0, largest group first and then by first member; negatives become -1."""
    labels = frozen(labels, np.int64)
    bound = int(labels.max(initial=-1)) + 1
    if bound > 2 * labels.size:
        dense = np.unique(labels, return_inverse=True)[1]
        return number_by_size(np.where(labels < 0, -1, dense))
    numbered = np.empty(labels.size, np.int64)
    sizes = np.zeros(bound, np.int64)
    n_groups = _number_by_first_member(labels, np.full(bound, -1), numbered, sizes)
    ranks = np.full(n_groups + 1, -1)  # Its last entry keeps -1 as it is.
    ranks[np.argsort(-sizes[:n_groups], kind="stable")] = np.arange(n_groups)
    return ranks[numbered], n_groups


@tight_kernel
def _number_by_first_member(labels: Ints, numbers: Ints, numbered: Ints, sizes: Ints) -> int:
    n_groups = 0
    for position in range(labels.size):
        label = labels[position]
        if label < 0:
            numbered[position] = -1
            continue
        if numbers[label] < 0:
            numbers[label] = n_groups
            n_groups += 1
        numbered[position] = numbers[label]
        sizes[numbers[label]] += 1
    return n_groups


@tight_kernel
def _group(labels: Ints, starts: Ints, members: Ids) -> None:
    for label in labels:
        if label >= 0:
            starts[label + 2] += 1
    for group in range(2, starts.size):
        starts[group] += starts[group - 1]
    for position in range(labels.size):
        label = labels[position]
        if label >= 0:
            members[starts[label + 1]] = position
            starts[label + 1] += 1
