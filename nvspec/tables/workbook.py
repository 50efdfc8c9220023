"""Read the rows of an xlsx workbook as text."""

import io
import re
import zipfile
import zlib
from functools import reduce

from nvspec.core import limits
from nvspec.core.errors import unusable
from nvspec.tables.delimited import Row
from nvspec.tables.header import HEADER_SEARCH_ROWS, Columns

_FILLED_CELL = re.compile(
    rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]{1,9})(\d{1,12})["'][^<>]*(?<!/)>"""
)
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def workbook_rows(content: bytes, columns: Columns, file: str) -> list[Row]:
    """The rows of the one sheet that holds the table, numbered as the spreadsheet shows them."""
    import fastexcel

    try:
        _check_size(content, file)
        workbook = fastexcel.read_excel(content)
        sheets = {
            name: workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            .to_polars()
            .fill_null("")
            .rows()
            for name in workbook.sheet_names
        }
    except (fastexcel.FastExcelError, *_DAMAGED) as error:
        raise unusable(file, "The workbook cannot be read.", "Save it again as xlsx.") from error

    def columns_found(name: str) -> int:
        return max(map(columns.count_known, sheets[name][:HEADER_SEARCH_ROWS]), default=0)

    tables = [name for name in sheets if columns_found(name) >= max(len(columns.required), 2)]
    if len(tables) > 1:
        cause = f"The sheets '{tables[0]}' and '{tables[1]}' both hold such a table."
        raise unusable(file, cause, "Join them, or save each as a file of its own.")
    rows = sheets[max(sheets, key=columns_found)] if sheets else []
    return [(line, list(cells)) for line, cells in enumerate(rows, start=1)]


def _check_size(content: bytes, file: str) -> None:
    """A small file can unpack to gigabytes, and one far cell makes a sheet of all before it."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        limits.UNPACKED.check(sum(member.file_size for member in members), file)
        for member in members:
            # Reading also holds each member to the size that it declares.
            with archive.open(member) as stream:
                unpacked = stream.read(member.file_size + 1)
            letters, last_row = {b"A"}, 0
            for cell in _FILLED_CELL.finditer(unpacked):
                letters.add(cell[1])
                last_row = max(last_row, int(cell[2]))
            limits.SHEET.check(last_row * max(map(_column_number, letters)), file)


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)
