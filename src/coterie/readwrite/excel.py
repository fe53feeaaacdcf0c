"""Excel workbooks. A sheet is read as the CSV file that it would be saved as, at full precision."""

import io
import re
import zipfile
import zlib
from contextlib import suppress

import fastexcel
import polars as pl

from coterie.core.errors import suggest
from coterie.readwrite.source import OLD_WORKBOOK, Source, check_expansion
from coterie.readwrite.text.layout import EDGES, Subject

_BROKEN = (
    fastexcel.FastExcelError,
    pl.exceptions.PanicException,
    zipfile.BadZipFile,
    zlib.error,
    OSError,
    EOFError,
    RuntimeError,
)
_BYTES_PER_CELL = 8
_HEADER_ROWS = 30
_STRING_CELL = r"""\bt\s*=\s*["']s["'][^>]*>\s*<[^>]*>\s*[0-9]+"""
_CELL_ADDRESS = r"""\br\s*=\s*["']\$?[A-Za-z]*\$?[0-9]+"""


def sheet_as_text(file: Source, sheet: str | None, subject: Subject) -> Source:
    """Return a sheet as text with tabs, whose lines are its rows."""
    try:
        book = fastexcel.read_excel(_checked_archive(file))
        name = _choose_sheet(book, file, subject) if sheet is None else sheet
        if name not in book.sheet_names:
            raise file.error(f"there is no sheet {name!r}; {suggest(str(name), book.sheet_names)}")
        cells = _cells(book, name)
    except _BROKEN as error:
        reason = str(error).partition("\n")[0]
        raise file.error(f"this is not a whole workbook ({reason}); save it again as .xlsx.") from None
    text = cells.write_csv(include_header=False, separator="\t") if cells.width else ""
    is_guess = sheet is None and len(book.sheet_names) > 1
    notes = (f"The sheet {name!r} was read; sheet= picks another.",) if is_guess else ()
    return Source(f"{file.name}, sheet {name!r}", file.file_name, text.encode(), is_sheet=True, notes=notes)


def sheet_names(file: Source) -> list[str]:
    """Name the sheets of a workbook. A broken one has none; reading it tells the cause."""
    with suppress(*_BROKEN):
        return fastexcel.read_excel(_checked_archive(file)).sheet_names
    return []


def further_sheet(file: Source, edge_sheet: str | None, subject: Subject) -> str | None:
    """Name the sheet that has rows and is called like the subject, in a workbook whose edges were read."""
    # The sheets of .xlsx are parsed on demand, and the archive was checked with the edges.
    book = fastexcel.read_excel(_checked_archive(file) if file.data.startswith(OLD_WORKBOOK) else file.data)
    named = [name for name in book.sheet_names if re.search(subject.sheet_name, name, re.IGNORECASE)]
    taken = edge_sheet or (named and _choose_sheet(book, file, EDGES))
    return next((name for name in named if name != taken and _load(book, name, "string", 2).height > 1), None)


def _checked_archive(file: Source) -> bytes:
    """Return the workbook with errors such as #DIV/0! as text, which the parser would take for empty."""
    data = file.data
    if data.startswith(OLD_WORKBOOK):
        from coterie.readwrite.xls import as_xlsx

        data = as_xlsx(file)
    archive = zipfile.ZipFile(io.BytesIO(data))
    if "[Content_Types].xml" not in archive.namelist() or "xl/workbook.bin" in archive.namelist():
        raise file.error("only .xlsx, .xlsm and .xls workbooks can be read; save it as .xlsx or CSV.")
    check_expansion(sum(member.file_size for member in archive.infolist()), file)
    strings = [archive.read(member) for member in archive.namelist() if "sharedstrings" in member.lower()]
    string_sizes = pl.Series(map(len, re.split(rb"<(?:\w+:)?si\b", b"".join(strings))[1:]), dtype=pl.Int64)
    with zipfile.ZipFile(copied := io.BytesIO(), "w") as copy:
        for member in dict.fromkeys(archive.namelist()):
            content = archive.read(member)
            if b"sheetData" in content:
                check_expansion(_bytes_in_memory(content, string_sizes), file)
                content = content.replace(b' t="e"', b' t="str"')
            copy.writestr(member, content)
    return copied.getvalue()


def _bytes_in_memory(sheet: bytes, string_sizes: pl.Series) -> int:
    """The parser lays out every cell up to the farthest one, and copies a shared string into each."""
    text = pl.Series([sheet.decode("latin-1")])
    addresses, strings = (
        text.str.extract_all(each).explode().drop_nulls() for each in (_CELL_ADDRESS, _STRING_CELL)
    )
    used = strings.str.extract(r"([0-9]{1,18})$").cast(pl.Int64)
    n_characters = int(string_sizes.gather(used.filter(used < len(string_sizes))).sum())
    rows = addresses.str.extract(r"([0-9]{1,18})$").cast(pl.Int64).unique()
    columns = addresses.str.extract(r"([A-Za-z]+)\$?[0-9]+$").drop_nulls().unique()
    return n_characters + _BYTES_PER_CELL * max(rows, default=1) * max(
        map(_column_number, columns), default=1
    )


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("@")) * 26**place for place, letter in enumerate(letters.upper()[:-9:-1]))


def _choose_sheet(book: fastexcel.ExcelReader, file: Source, subject: Subject) -> str:
    """Take the only sheet with content, or the only one with the usual header or the usual name."""
    if len(book.sheet_names) == 1:
        return book.sheet_names[0]
    tops = {name: _load(book, name, "string", _HEADER_ROWS).fill_null("") for name in book.sheet_names}
    filled = [name for name, top in tops.items() if not top.is_empty()]
    headed = [name for name in filled if any(map(subject.is_header, tops[name].rows()))]
    named = [name for name in headed or filled if re.search(subject.sheet_name, name, re.IGNORECASE)]
    for candidates in (filled, headed, named):
        if len(candidates) == 1:
            return candidates[0]
    raise file.error(f"cannot tell which of the sheets {book.sheet_names} to read; name it with sheet=.")


def _load(
    book: fastexcel.ExcelReader, name: str, dtype: fastexcel.DType, n_rows: int | None = None
) -> pl.DataFrame:
    return book.load_sheet(name, header_row=None, skip_rows=0, n_rows=n_rows, dtypes=dtype).to_polars()


def _cells(book: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    # As text, the parser rounds numbers to nine places; as numbers, it drops text and leading zeros.
    texts, numbers = _load(book, name, "string"), _load(book, name, "float")
    return pl.DataFrame(
        [
            number.cast(pl.String).zip_with(
                (text.cast(pl.Float64, strict=False) != number).fill_null(False), text
            )
            for text, number in zip(texts, numbers, strict=True)
        ]
    )
