"""A table that is read in blocks, on threads and into files, is the table that is read at once."""

import csv
import gzip
import io
import random
import tempfile

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coterie import InputError, read_graph
from coterie.readwrite import size_limit
from coterie.runtime.threads import allowing_threads
from coterie.runtime.work import shrink_thresholds
from coterie.tables.gathering import _Compactor
from tests.readwrite.graphs import outcome

N_ROWS = 240


def lines(form, header=None, seed=0):
    rng = random.Random(seed)
    rows = [form.format(*rng.sample(range(60), 2), w=rng.randint(1, 99), i=i) for i in range(N_ROWS)]
    return rows if header is None else [header, *rows]


def late(rows, *added):
    return [*rows[:200], *added, *rows[200:]]


PLAIN, WEIGHTED = lines("{},{}", "source,target"), lines("{},{},0.{w}", "source,target,weight")
NAMES = [row.translate(str.maketrans("0123456789", "abcdefghij")) for row in lines("x{},x{}")]
TABLES = {
    "integers": (PLAIN, {}),
    "far apart": (lines("{}000000000000,-1{}", "source,target"), {}),
    "names and columns": (lines("u{},u{},{w},k{w},", "from,to,score,kind,empty"), {}),
    "codes": (
        late(lines("{},{},0{w},0{w},1000000000000000{w}", "from,to,weight,zip,post"), "1,2,3,4,NA"),
        {},
    ),
    "a late name": (late(PLAIN, "ann,7"), {}),
    "a late huge id": (late(PLAIN, f"{10**30},7", f"{10**12},7"), {}),
    "a late float": (late(PLAIN, "7.0,8"), {}),
    "a late invisible character": (late(lines("u{},u{}", "source,target"), "u1\u200b,é"), {}),
    "a late missing end": (late(PLAIN, "1,NA"), {}),
    "a late empty end": (late(PLAIN, "", "#", ",4"), {}),
    "a late short row": (late(PLAIN, "1"), {}),
    "a late long row": (late(PLAIN, "1,2,3"), {}),
    "a late comment": (late(PLAIN, "#1,2"), {}),
    "a late hashtag": (late(lines("u{},u{}", "source,target"), "#tag,u2"), {}),
    "the header again": (late(WEIGHTED, WEIGHTED[0]), {}),
    "a late missing weight": (late(WEIGHTED, "1,2,NA", "2,3,"), {}),
    "a late fraction": (late(lines("{},{},{w}", "source,target,weight"), "1,2,0.5"), {}),
    "a late bad weight": (late(WEIGHTED, "1,2,heavy"), {}),
    "a late decimal comma": (late(lines("{}\t{}\t1.2{w:02}", "source\ttarget\tweight"), "1\t2\t1.250,5"), {}),
    "a late word among numbers": (late(lines("{},{},1.{w}0", "source,target,note"), "1,2,none"), {}),
    "a late column": (late(lines("{},{},"), "1,2,3"), {}),
    "a late undirected edge": (late(lines("{},{},Directed", "Source,Target,Type"), "1,2,Undirected"), {}),
    "a late open quote": (late(PLAIN, '"1,2'), {}),
    "lines in quotes": (lines('{},{},"a\n1,2\n""b{w}"""', "source,target,note"), {}),
    "row numbers that stop": (late(lines("{i},{},{}", ",source,target"), "x,1,2"), {}),
    "a first row that never comes again": (["payer,payee", *NAMES], {}),
    "a first row that comes again late": (late(["payer,payee", *NAMES], "xb,payee"), {}),
    "a count": ([f"60 {N_ROWS}", *lines("{} {}")], {}),
    "times": (lines("{} {} 17000000{w:02}"), {}),
    "times that stop": (late(lines("{} {} 17000000{w:02}"), "1 2 3"), {}),
    "dictionaries": (lines("{} {} {{'weight': {w}}}"), {}),
    "roles": (lines("{w},{},{},0{w}", "t,a,b,kind"), {"source": "b", "target": 1, "time": 0, "layer": 3}),
    "an end as the layer": (PLAIN, {"layer": "source"}),
    "verbatim": (late(PLAIN, "NA,2.0"), {"verbatim": True}),
    "SNAP": (["# Directed graph", "# FromNodeId\tToNodeId", *lines("{}\t{}")], {}),
}


def in_blocks(path, threads=3, ceiling=100, **options):
    with shrink_thresholds(ceiling), allowing_threads(threads):
        return outcome(path, **options)


@pytest.mark.parametrize("name", TABLES)
def test_text_reads_the_same_in_blocks(name, tmp_path):
    rows, options = TABLES[name]
    (path := tmp_path / "edges.csv").write_text("\n".join(rows), encoding="utf-8")
    assert in_blocks(path, **options) == outcome(path, **options)


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: gzip.compress(text.encode())[:-9],
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode() + b"\n\xe9,1\n",
    ],
)
def test_a_long_file_reads_the_same_however_it_was_saved(encode, tmp_path):
    (path := tmp_path / "edges.csv").write_bytes(encode("\n".join([*PLAIN, *5 * PLAIN[1:]])))
    assert in_blocks(path, threads=1, ceiling=500) == outcome(path)


@pytest.mark.parametrize(
    "change",
    [
        pl.all(),
        pl.col("source").cast(pl.UInt8),
        pl.col("source", "target").cast(pl.UInt64) * 2**58,
        pl.col("source", "target").cast(pl.String).cast(pl.Categorical),
        pl.col("source").cast(pl.String),
        pl.col("source", "target").cast(pl.Float64),
        pl.when(pl.int_range(N_ROWS) != 200).then("target"),
        pl.when(pl.int_range(N_ROWS) > 200).then("weight"),
        pl.date(2024, 1, 1 + pl.col("source") % 9),
    ],
)
def test_parquet_reads_the_same_in_blocks(change, tmp_path):
    frame = pl.read_csv("\n".join(WEIGHTED).encode()).with_columns(change)
    frame.write_parquet(path := tmp_path / "edges.parquet", row_group_size=70)
    assert in_blocks(path) == outcome(path)


@given(st.lists(st.tuples(*[st.text('ab,"\n\r', min_size=1, max_size=9)] * 2), min_size=1, max_size=25))
def test_pieces_may_end_anywhere_inside_quotes(rows):
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([("source", "target"), *rows])
    with shrink_thresholds(16), allowing_threads(2):
        graph = read_graph(io.StringIO(text.getvalue()), verbatim=True)
    ends = map(graph.nodes.take, (graph.records.sources, graph.records.targets))
    assert list(zip(*ends, strict=True)) == rows


def test_a_long_table_keeps_neither_its_text_nor_its_edges_in_memory(tmp_path, monkeypatch, shrink):
    tables, finish = [], _Compactor.table
    monkeypatch.setattr(_Compactor, "table", lambda self: tables.append(finish(self)) or tables[-1])
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (path := tmp_path / "edges.csv").write_text("\n".join(lines("u{},u{},0.{w}", "source,target,weight")))
    shrink(100)
    records = read_graph(path).records
    assert tables[0].frame.height < N_ROWS == len(records)
    assert len(tables[0].body.labels) == 60
    for array in (records.sources, records.targets, records.columns["weight"]):
        while isinstance(array, np.ndarray):
            array = array.base
        assert isinstance(array, memoryview)
    assert list(tmp_path.iterdir()) == [path]


def test_without_a_temporary_folder_the_edges_stay_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    (path := tmp_path / "edges.csv").write_text("\n".join(WEIGHTED))
    assert in_blocks(path) == outcome(path)


def test_a_size_limit_holds_for_a_file_that_is_read_in_pieces(tmp_path, shrink):
    (path := tmp_path / "edges.csv.gz").write_bytes(gzip.compress("\n".join(PLAIN[1:] * 10).encode()))
    shrink(500)
    with size_limit(10_000), pytest.raises(InputError, match="limit of 10,000 bytes"):
        read_graph(path)
