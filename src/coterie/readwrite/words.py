"""Lines of numbers between spaces, as in METIS, Matrix Market, KONECT and Pajek files."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from coterie.core.arrays import Array, Floats, Ints, objects
from coterie.core.errors import InputError
from coterie.core.nodes import MAX_NODES, Nodes
from coterie.interop.columns import ReadOptions
from coterie.interop.matrices import graph_from_entries
from coterie.readwrite.source import Source

# A header may declare this many nodes, and one more for each byte of its file.
FREE_NODES = 5_000_000


@dataclass(frozen=True)
class Lines:
    """Trimmed lines of a file, with their `numbers` in it. Their words are numbered straight through."""

    file: Source
    texts: pl.Series
    numbers: Ints

    @classmethod
    def of(cls, file: Source) -> "Lines":
        text = file.text().replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")
        texts = pl.Series([text]).str.split("\n").explode().str.strip_chars()
        return cls(file, texts, np.arange(1, len(texts) + 1))

    def __len__(self) -> int:
        return self.numbers.size

    def __getitem__(self, rows: slice) -> "Lines":
        return Lines(self.file, self.texts[rows], self.numbers[rows])

    def where(self, kept: pl.Series) -> "Lines":
        return (
            self if kept.all() else Lines(self.file, self.texts.filter(kept), self.numbers[kept.to_numpy()])
        )

    def without_comments(self, *, blanks: bool = False) -> "Lines":
        """Drop the lines that start with %, and unless `blanks` the empty ones."""
        return self.where(~self.texts.str.starts_with("%") & ((self.texts != "") | blanks))

    def error(self, message: str, row: int) -> InputError:
        """Return an error at the line of a row, or of the last row if there is no such row."""
        return self.file.error(message, int(self.numbers[min(row, len(self) - 1)]) if len(self) else 1)

    @cached_property
    def _split(self) -> tuple[pl.Series, Ints]:
        lists = self.texts.str.replace_all("\t", " ", literal=True).str.split(" ")
        words, ends = lists.explode(empty_as_null=False), lists.list.len().cast(pl.Int64).cum_sum().to_numpy()
        if not (filled := words != "").all():
            words, ends = words.filter(filled), np.cumsum(filled.to_numpy())[ends - 1]
        return words, np.concatenate(([0], ends))

    @property
    def words(self) -> pl.Series:
        return self._split[0]

    @property
    def starts(self) -> Ints:
        """The number of each line's first word."""
        return self._split[1][:-1]

    @cached_property
    def widths(self) -> Ints:
        return np.diff(self._split[1])

    def require(self, satisfied: Array, expected: str) -> None:
        """Refuse the first line that is not `satisfied`."""
        if not satisfied.all():
            row = int(satisfied.argmin())
            raise self.error(
                f"expected {expected}, not {self.texts[row][:60]!r}; correct it, or get a whole copy.",
                row,
            )

    def positions(self, picked: Array, n_nodes: int) -> Array:
        """Read words as numbers of nodes from 1, and return them counted from 0."""
        numbers = self.words.gather(picked).cast(pl.Int64, strict=False)
        self._check(numbers.is_between(1, n_nodes), picked, f"a node's number from 1 to {n_nodes:,}")
        return numbers.to_numpy() - 1

    def reals(self, picked: Array) -> Floats:
        numbers = self.words.gather(picked).cast(pl.Float64, strict=False)
        self._check(numbers.is_finite(), picked, "a finite number such as 2 or 0.5")
        return numbers.to_numpy()

    def _check(self, valid: pl.Series, picked: Array, expected: str) -> None:
        if not valid.all(ignore_nulls=False):
            word = int(picked[(~valid.fill_null(False)).arg_true()[0]])
            row = int(np.searchsorted(self.starts, word, "right")) - 1
            raise self.error(f"{self.words[word][:60]!r} is not {expected}; correct it.", row)

    def counts(self, fewest: int, most: int, expected: str) -> list[int]:
        """Read the first line as so many whole numbers."""
        words = self.texts[0].split() if len(self) else []
        if not (fewest <= len(words) <= most and all(word.isdecimal() and len(word) < 30 for word in words)):
            raise self.error(f"expected {expected} here; check that the file is whole, and its format.", 0)
        return list(map(int, words))

    def check_declared(self, n_nodes: int) -> None:
        """Refuse the number of nodes that the first line declares, if the file is too small for it."""
        limit = min(MAX_NODES, FREE_NODES + len(self.file.data))
        if n_nodes > limit:
            raise self.error(
                f"the header declares {n_nodes:,} nodes, and a file of this size may have {limit:,}; "
                "correct the header, or give the edges as a plain list.",
                0,
            )


def distinct_entries(
    n_nodes: int, rows: Ints, columns: Ints, values: Floats, options: ReadOptions
) -> tuple[bool, Array]:
    """Tell whether a square matrix is directed, and which entries are edges: one triangle, if it is not."""
    kept = values != 0
    entries = (rows[kept], columns[kept], values[kept])
    directed = options.directed or graph_from_entries(Nodes(range(n_nodes)), *entries).directed
    return directed, kept if directed else kept & (rows <= columns)


def two_sides(prefixes: str, first: Ints, second: Ints) -> tuple[Nodes, dict[str, Array]]:
    """Name apart the nodes of two sides, given their numbers from 0, and return their attribute too."""
    sides = [
        prefix + pl.Series(side + 1).cast(pl.String)
        for prefix, side in zip(prefixes, (first, second), strict=True)
    ]
    return Nodes(objects(pl.concat(sides).to_list())), {
        "bipartite": np.repeat([0, 1], (first.size, second.size))
    }
