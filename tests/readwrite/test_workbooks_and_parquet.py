import datetime
import io
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from coterie import InputError, read_graph
from coterie.readwrite import read_clustering, size_limit

EDGES = [("Source", "Target", "Weight"), ("007", 8, 1e-12), (8, "=x", 0.1234567890123)]
OLD_WORKBOOK = Path(__file__).with_name("workbook.xls")


def workbook(corner=(0, 0), **sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"strings_to_formulas": False}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for offset, row in enumerate(rows):
                sheet.write_row(corner[0] + offset, corner[1], row)
    return io.BytesIO(file.getvalue())


def test_cells_keep_their_spelling_and_precision():
    graph = read_graph(workbook((2, 1), Sheet1=[("My network",), (), *EDGES]))
    assert graph.to_frame().rows() == [("007", "8", 1e-12), ("8", "=x", 0.1234567890123)]
    assert read_graph(workbook(Sheet1=[(1, 2), (2, 12345678901234)])).nodes == [1, 2, 12345678901234]


def test_the_sheet_of_edges_is_found_or_asked_for():
    nodes = [("id", "label"), (1, "a")]
    assert "'Second'" in read_graph(workbook(First=nodes, Second=EDGES, Empty=[])).notes[0]
    with pytest.raises(InputError, match=r"'Y2023', 'Y2024'.* sheet="):
        read_graph(workbook(Y2023=EDGES, Y2024=EDGES[:2]))
    assert read_graph(workbook(Y2023=EDGES, Y2024=EDGES[:2]), sheet="Y2024").n_edges == 1
    assert read_clustering(workbook(First=EDGES, Second=[("node", "group"), (1, 0)])).communities == [[1]]


def test_the_older_workbook_is_read_like_the_newer():
    graph = read_graph(OLD_WORKBOOK, sheet="Edges")
    assert graph.to_frame().rows() == [("007", "8", 1e-12), ("8", "=x", 0.1234567890123)]
    assert graph.records.columns["Sent"].tolist() == ["2024-01-05 00:00:00", "2024-02-09 12:30:00"]
    assert graph.records.columns["Read"].tolist() == ["true", "false"]
    assert read_clustering(OLD_WORKBOOK).communities == [["ann", "zoë"], ["cy"]]


def test_a_large_older_workbook_is_read_whole(shrink, monkeypatch):
    monkeypatch.setattr("coterie.readwrite.parts._HEAD_LINES", 1)
    shrink(500)
    assert read_graph(OLD_WORKBOOK, sheet="Edges").n_edges == 2


def test_an_older_workbook_with_an_error_or_too_many_cells_or_cut_short_is_refused():
    with pytest.raises(InputError, match="line 2: the weight '#DIV/0!'"):
        read_graph(OLD_WORKBOOK, sheet="Faulty")
    with size_limit(20_000), pytest.raises(InputError, match="more than its limit"):
        read_graph(OLD_WORKBOOK, sheet="Edges")
    with pytest.raises(InputError, match=r"\.xls workbook.* save it as \.xlsx"):
        read_graph(io.BytesIO(OLD_WORKBOOK.read_bytes()[:2000]))


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda sheet: sheet.write_formula(1, 2, "=1/0", value="#DIV/0!"), "line 2: the weight '#DIV/0!'"),
        (lambda sheet: sheet.write("XFD1048576", 1), "more than its limit"),
    ],
)
def test_a_bad_cell_is_refused(write, message, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, EDGES[0])
        sheet.write_row(1, 0, "ab")
        write(sheet)
    with pytest.raises(InputError, match=message):
        read_graph(tmp_path / "book.xlsx")


def test_a_long_string_counts_in_every_cell_that_shares_it(tmp_path):
    rows = [("source", "target", "note"), *((0, 1, "x" * 10_000) for _ in range(100))]
    pl.DataFrame(rows[1:], rows[0], orient="row").write_parquet(tmp_path / "edges.parquet")
    for file in (workbook(Sheet1=rows), tmp_path / "edges.parquet"):
        with size_limit(500_000), pytest.raises(InputError, match="more than its limit"):
            read_graph(file)


def test_parquet_keeps_types_and_other_columns(tmp_path):
    frame = pd.DataFrame({"src": ["1", "2"], "dst": ["2", "3"], "year": [2020, 2021]}, index=[5, 2])
    frame.to_parquet(tmp_path / "edges")
    graph = read_graph(tmp_path / "edges", time="year")
    assert graph.nodes == ["1", "2", "3"]
    assert graph.records.columns["time"].tolist() == [2020, 2021]


def test_moments_in_nanoseconds_stay_moments(tmp_path):
    moments = pl.Series([datetime.datetime(2024, 1, 2, 3)], dtype=pl.Datetime("ns"))
    pl.DataFrame({"source": [0], "target": [1], "sent": moments}).write_parquet(tmp_path / "edges")
    assert read_graph(tmp_path / "edges").records.columns["sent"].tolist() == moments.to_list()


@pytest.mark.parametrize(
    "arrange",
    [
        lambda matrix: matrix,
        lambda matrix: matrix.rename_axis("who"),
        lambda matrix: matrix.reset_index(),
        lambda matrix: matrix.reset_index(drop=True),
    ],
)
def test_a_matrix_in_parquet_keeps_its_fractions(arrange, tmp_path):
    matrix = pd.DataFrame([[0, 1.5, 0], [1.5, 0, 0.5], [0, 0.5, 0]], list("abc"), list("abc"))
    arrange(matrix).to_parquet(path := tmp_path / "matrix.parquet")
    assert read_graph(path, format="matrix").to_frame().rows() == [("a", "b", 1.5), ("b", "c", 0.5)]


def test_parquet_is_refused_by_the_size_that_it_declares(tmp_path):
    pl.DataFrame({"source": [0] * 100_000, "target": 1}).write_parquet(tmp_path / "edges.parquet")
    with size_limit(100_000), pytest.raises(InputError, match="more than its limit"):
        read_graph(tmp_path / "edges.parquet")


@pytest.mark.parametrize("name", ["edges.parquet", "edges.xlsx"])
def test_a_truncated_file_is_refused(name, tmp_path):
    frame, path = pl.DataFrame({"source": [0], "target": [1]}), tmp_path / name
    (frame.write_excel if name.endswith("x") else frame.write_parquet)(path)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match="whole"):
        read_graph(path)
