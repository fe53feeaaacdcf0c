"""Parquet tables, read in slices of rows."""

import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import polars as pl

from coterie.core.errors import InputError
from coterie.readwrite.folders import Part
from coterie.readwrite.parts import PARQUET, Parts, differing_columns, with_folder_columns
from coterie.readwrite.source import Source, open_source, reading
from coterie.runtime.work import threshold
from coterie.runtime.workers import Workers
from coterie.tables.columns import listing
from coterie.tables.gathering import Batch, Input
from coterie.tables.labels import TEXT_TYPES
from coterie.tables.table import Table

# A cell takes 8 bytes or more in memory, and about half that in the text that the limit is set for.
_BYTES_PER_CELL = 4
_CELLS_PER_SLICE = 2**20
_CELLS_PER_STEP = 8


class _File(NamedTuple):
    name: str
    rows: pl.LazyFrame
    schema: pl.Schema
    n_rows: int
    part: Part | None


def parquet_input(source: Source) -> Input:
    """Prepare to read a table, if the size that it declares is within the limit."""
    parts = source.parts if isinstance(source, Parts) else [None]
    files = [_open_rows(source, part) for part in parts]
    files = [file for file in files if file.n_rows] or files[:1]
    _check_alike(files)
    n_cells = sum(file.n_rows * len(file.schema) for file in files)
    source.check_expansion(_BYTES_PER_CELL * n_cells)
    return Input(source.name, n_cells // _CELLS_PER_STEP, partial(_batches, source, files))


def _open_rows(source: Source, part: Part | None) -> _File:
    name = source.name if part is None else part.name
    with _refusing_damage(name):
        if part is None:
            rows = pl.scan_parquet(source.data)
        else:
            with reading(name), open(name, "rb") as file:
                is_plain = file.read(len(PARQUET) - 1) == PARQUET[:-1]
            content = os.path.abspath(name) if is_plain else open_source(name).data
            rows = pl.scan_parquet(content, glob=False, hive_partitioning=False)
        return _File(name, rows, rows.collect_schema(), rows.select(pl.len()).collect().item(), part)


def _check_alike(files: list[_File]) -> None:
    """Refuse parts with other columns, or with a column of another kind. Widths of numbers may differ."""
    first_with: dict[str, _File] = {}
    for file in files:
        if set(file.schema) != set(files[0].schema):
            named = (f"the columns {listing(list(each.schema))}" for each in (file, files[0]))
            raise differing_columns(file.name, files[0].name, *named)
        for column, dtype in file.schema.items():
            if dtype != pl.Null and _kind(dtype) != _kind(first_with.setdefault(column, file).schema[column]):
                other = first_with[column]
                raise differing_columns(file.name, other.name, f"{column!r} as {dtype}", other.schema[column])


def _kind(dtype: pl.DataType) -> object:
    return "number" if dtype.is_numeric() else "text" if dtype in TEXT_TYPES else dtype


def _batches(source: Source, files: list[_File], workers: Workers) -> Generator[Batch, None, None]:
    height = max(threshold(_CELLS_PER_SLICE) // max(len(files[0].schema), 1), 1)
    slices = [(file, start) for file in files for start in range(0, max(file.n_rows, 1), height)]
    # Every block gets the type that a column has over all parts.
    schema = pl.concat([pl.DataFrame(schema=file.schema) for file in files], how="diagonal_relaxed").schema

    def read(task: tuple[_File, int], _: int) -> tuple[Table, int]:
        file, start = task
        with _refusing_damage(file.name):
            frame = file.rows.slice(start, height).collect()
            if frame.schema != schema:
                frame = frame[list(schema)].cast(schema)
        # Equal strings share their bytes here, but not once they are a graph's attributes.
        texts = (column.cast(pl.String) for column in frame if column.dtype in TEXT_TYPES)
        n_bytes = sum(int(text.str.len_bytes().cast(pl.Int64).sum()) for text in texts)
        return with_folder_columns(
            Table(frame, frame.columns, file.name, first_line=start), file.part
        ), n_bytes

    n_rows, n_done, n_text_bytes = sum(file.n_rows for file in files), 0, 0
    for first in range(0, len(slices), workers.count):
        blocks, sizes = zip(*workers.map(read, slices[first : first + workers.count]), strict=True)
        source.check_expansion(n_text_bytes := n_text_bytes + sum(sizes))
        n_done += sum(block.frame.height for block in blocks)
        yield Batch(list(blocks), n_done / n_rows if n_rows else 1.0)


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"{name}: this is not a whole Parquet file ({reason}); write or copy it again."
        ) from None
