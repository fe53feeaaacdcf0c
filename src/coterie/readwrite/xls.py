"""Excel's older format, rewritten as .xlsx.

The parser of workbooks would read it too, but takes an error such as #DIV/0! for an empty cell, and
lays out all sheets before their size can be checked.
"""

import io
from typing import Any

import xlrd
import xlsxwriter

from coterie.core.errors import InputError
from coterie.readwrite.source import Source, check_expansion

_BYTES_A_CELL = 100


def as_xlsx(file: Source) -> bytes:
    try:
        return _rewritten(file)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # xlrd lets through whatever a broken record causes.
        raise file.error(
            f"this .xls workbook is broken or has a password ({error}); save it as .xlsx or CSV."
        ) from None


def _rewritten(file: Source) -> bytes:
    old = xlrd.open_workbook(file_contents=file.data, logfile=io.StringIO(), on_demand=True, ragged_rows=True)
    n_cells = 0
    with xlsxwriter.Workbook(written := io.BytesIO(), {"in_memory": True}) as new:
        dates = new.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        for number, sheet in enumerate(old):
            n_cells += sum(map(sheet.row_len, range(sheet.nrows)))
            check_expansion(_BYTES_A_CELL * n_cells, file)
            _copy_cells(sheet, new.add_worksheet(sheet.name), dates)
            old.unload_sheet(number)
    return written.getvalue()


def _copy_cells(sheet: Any, copy: Any, dates: Any) -> None:
    for row in range(sheet.nrows):
        for column, (kind, value) in enumerate(zip(sheet.row_types(row), sheet.row_values(row), strict=True)):
            if kind == xlrd.XL_CELL_NUMBER:
                copy.write_number(row, column, value)
            elif kind == xlrd.XL_CELL_DATE:
                copy.write_datetime(row, column, xlrd.xldate_as_datetime(value, sheet.book.datemode), dates)
            elif kind == xlrd.XL_CELL_BOOLEAN:
                copy.write_boolean(row, column, value)
            elif kind == xlrd.XL_CELL_ERROR:
                copy.write_string(row, column, xlrd.error_text_from_code[value])
            elif value:
                copy.write_string(row, column, value)
