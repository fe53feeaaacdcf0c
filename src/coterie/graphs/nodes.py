"""The user's node labels, and the way between them and the positions that kernels use."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from coterie.core.arrays import Array, Ids, Ints, frozen, objects
from coterie.core.errors import InputError
from coterie.runtime.work import threshold

if TYPE_CHECKING:
    import polars as pl

MAX_NODES = 2**31 - 1
_TABLE_SLOTS_A_LABEL = 4
_MANY_TEXTS = 2**17


def plain_integers(labels: Collection[Any]) -> Ints | None:
    """Return the labels as an array if all are Python integers that fit one."""
    if set(map(type, labels)) <= {int}:
        with suppress(OverflowError):
            return np.fromiter(labels, np.int64, len(labels))
    return None


def is_missing(label: Any) -> bool:
    """Tell the marks that libraries leave in an empty cell: None, NaN, NaT and pandas' NA."""
    try:
        return label is None or bool(label != label)
    except TypeError:  # NA has no truth value.
        return True


def unhashable_label(cause: TypeError) -> InputError:
    """Return the error for a label that no set or dictionary takes."""
    return InputError(f"Node labels must be hashable, such as text or tuples ({cause}).")


class Nodes(Sequence[Any]):
    """A read-only list of distinct labels, held as `array`: int64, or else objects."""

    def __init__(self, labels: Collection[Hashable] | Array) -> None:
        if len(labels) > MAX_NODES:
            raise InputError(f"A graph holds at most {MAX_NODES:,} nodes, not {len(labels):,}.")
        if isinstance(labels, range):
            labels = np.arange(labels.start, labels.stop, labels.step, dtype=np.int64)
        elif not (isinstance(labels, np.ndarray) and labels.dtype in (np.int64, object)):
            listed = labels.tolist() if isinstance(labels, np.ndarray) else labels
            integers = plain_integers(listed)
            labels = objects(listed) if integers is None else integers
        self.array = frozen(labels)

    @classmethod
    def sorted_from(cls, labels: Iterable[Hashable]) -> Self:
        """Collect distinct labels in an order that does not depend on how they came."""
        try:
            distinct: set[Any] = set(labels)
        except TypeError as error:
            raise unhashable_label(error) from None
        if not any(issubclass(kind, frozenset) for kind in set(map(type, distinct))):
            with suppress(TypeError):
                return cls(sorted(distinct))
        return cls(sorted(distinct, key=_order_of_any_label))

    @staticmethod
    def from_series(labels: "pl.Series") -> "Nodes":
        """Take distinct labels of Int64 or String. Text is kept as a column too, for tables of results."""
        if labels.dtype.is_integer():
            return Nodes(labels.to_numpy())
        texts = labels + ""  # A copy in this order, which lets go of the column that they were picked from.
        if len(texts) >= threshold(_MANY_TEXTS):
            return _TextNodes(texts)
        nodes = Nodes(texts.to_numpy())
        nodes._texts = texts
        return nodes

    @property
    def are_integers(self) -> bool:
        return self.array.dtype == np.int64

    def __len__(self) -> int:
        return self.array.size

    def __getitem__(self, position: Any) -> Any:
        return self.array[position].tolist() if isinstance(position, slice) else self.array.item(position)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.array.tolist())

    def __contains__(self, label: object) -> bool:
        return label in self._position_of

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Nodes):
            return self is other or np.array_equal(self.array, other.array)
        return isinstance(other, list | tuple | range) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(self[:]) if len(self) <= 100 else f"{repr(self[:10])[:-1]}, ... {len(self):,} in all]"

    def __reduce__(self) -> tuple[Any, ...]:
        return Nodes, (self.array,)

    @cached_property
    def _position_of(self) -> dict[Hashable, int]:
        return dict(zip(self, range(len(self)), strict=True))

    @cached_property
    def _ascending(self) -> bool:
        return self.are_integers and len(self) > 0 and bool((self.array[1:] > self.array[:-1]).all())

    @cached_property
    def _texts(self) -> "pl.Series | None":
        import polars as pl

        labels = self.array.tolist()
        are_texts = all(issubclass(kind, str) for kind in set(map(type, labels)))
        return pl.Series(labels, dtype=pl.String) if are_texts else None

    def index(self, value: Any, *_: Any) -> int:
        """Return the position of one label."""
        return int(self.positions([value])[0])

    def take(self, positions: Array) -> list[Any]:
        """Return the labels at these positions."""
        return self.array[positions].tolist()

    def find(self, labels: Collection[Any]) -> Ints:
        """Return the position of each label, or -1 where it is not a node."""
        if labels is self:
            return np.arange(len(self))
        if isinstance(labels, Nodes):
            labels = labels.array
        # Integers need no dictionary of every node. Without order, one pays only over many small calls.
        if self._ascending or (self.are_integers and len(labels) >= len(self) > 0):
            is_array = isinstance(labels, np.ndarray) and labels.dtype == np.int64
            integers: Any = labels if is_array else plain_integers(labels)
            if integers is not None:
                return self._find_integers(integers)
        try:
            return np.fromiter(map(self._position_of.get, labels, repeat(-1)), np.int64, len(labels))
        except TypeError as error:
            raise unhashable_label(error) from None

    def _find_integers(self, labels: Ints) -> Ints:
        lowest, highest = (
            (self[0], self[-1]) if self._ascending else (int(self.array.min()), int(self.array.max()))
        )
        span = highest - lowest + 1
        if self._ascending and span == len(self):
            guess = labels - lowest
        elif span <= _TABLE_SLOTS_A_LABEL * labels.size:
            table = np.zeros(span, np.int64)
            table[self.array - lowest] = np.arange(len(self))
            guess = table.take(labels - lowest, mode="clip")
        elif self._ascending:
            guess = np.searchsorted(self.array, labels)
        else:
            order = np.argsort(self.array)
            guess = order.take(np.searchsorted(self.array[order], labels), mode="clip")
        return np.where(self.array.take(guess, mode="clip") == labels, guess, -1)

    def positions(self, labels: Collection[Any]) -> Ids:
        """Return the position of each label, refusing one that is not a node."""
        found = self.find(labels)
        if found.size and found.min() < 0:
            stranger = list(labels)[int(found.argmin())]
            hint = f"its nodes look like {self[0]!r}" if len(self) else "it has no nodes"
            raise InputError(f"Node {stranger!r} is not in the graph; {hint}.")
        return found.astype(np.uint32)

    def series(self, name: str, positions: Array) -> "pl.Series":
        """Return the labels at these positions as a column; mixed labels and tuples stay objects."""
        import polars as pl

        if self.are_integers:
            return pl.Series(name, self.array[positions])
        if self._texts is not None:
            return self._texts[positions].alias(name)  # Unlike gather, it is safe after a fork.
        kinds = set(map(type, self.array))
        if kinds == {float} or (len(kinds) == 1 and issubclass(kinds.pop(), np.number)):
            return pl.Series(name, np.array(self.take(positions)))
        return pl.Series(name, self.take(positions), pl.Object)


class DeferredNodes(Nodes):
    """Labels that are not all integers, and that are loaded when one is first needed."""

    are_integers = False

    def __init__(self, size: int, load: Callable[[], Array]) -> None:
        self._size, self._load = size, load

    def __len__(self) -> int:
        return self._size

    @cached_property
    def array(self) -> Array:  # type: ignore[override]
        if (labels := self._load()).size != self._size:
            raise InputError(f"The graph has {self._size:,} nodes and {labels.size:,} labels; save it again.")
        return frozen(labels)


class _TextNodes(DeferredNodes):
    """Many texts, which stay a column. As Python's strings they would take 70 bytes more each."""

    def __init__(self, texts: "pl.Series") -> None:
        super().__init__(len(texts), texts.to_numpy)
        self._texts = self._column = texts

    def take(self, positions: Array) -> list[Any]:
        is_few = 8 * len(positions) < len(self) and "array" not in vars(self)
        if is_few and np.asarray(positions).dtype.kind in "iu":
            return self._column[np.asarray(positions)].to_list()
        return super().take(positions)


def _order_of_any_label(label: Any) -> tuple[str, Any]:
    """Order labels that do not compare, without relying on hash order."""
    if isinstance(label, tuple):
        return "tuple", [_order_of_any_label(part) for part in label]
    if isinstance(label, frozenset):
        return "frozenset", sorted(map(_order_of_any_label, label))
    if isinstance(label, int | float):
        return " number", label
    return type(label).__name__, label if isinstance(label, str) else repr(label)
