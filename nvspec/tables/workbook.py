"""Read the rows of an xlsx workbook as text."""

import zipfile
import zlib

from nvspec.core.errors import unusable
from nvspec.tables.delimited import Row
from nvspec.tables.header import HEADER_SEARCH_ROWS, Columns
from nvspec.tables.sheet_xml import prepared

_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def workbook_rows(content: bytes, columns: Columns, file: str) -> list[Row]:
    """The rows of the one sheet that holds the table, numbered as the spreadsheet shows them."""
    import fastexcel

    try:
        workbook = fastexcel.read_excel(prepared(content, file))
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
