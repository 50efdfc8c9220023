"""Split a text file into rows, whatever its encoding and delimiter."""

import codecs
import csv
import io
import re
from itertools import islice

from nvspec.core.errors import NvspecError, unusable
from nvspec.tables.header import HEADER_SEARCH_ROWS, Columns

Row = tuple[int, list[str]]

_DELIMITERS = ",;\t|"
_EXCEL_HINT = re.compile(r'"?sep=([^"\r\n])"?(?=[\r\n])')
_OPENING_LETTERS = 1_000_000


def decode(content: bytes, file: str) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings = ["utf-16"]
    else:
        encodings = ["utf-8-sig", "cp1252"]
    for encoding in encodings:
        try:
            text = content.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text
    raise unusable(
        file, "The file is in no format that nvspec reads.", "Save it again as text, CSV or xlsx."
    )


def with_delimiter(text: str, columns: Columns) -> tuple[str, str]:
    """The text less Excel's hint, and its delimiter."""
    if hint := _EXCEL_HINT.match(text):
        return text[hint.end() :], hint[1]
    return text, _likeliest_delimiter(text[:_OPENING_LETTERS], columns)


def split_rows(text: str, delimiter: str, columns: Columns, file: str) -> list[Row]:
    """Each row with the line that it starts on."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    rows: list[Row] = []
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and _swallowed_rows(cells, delimiter, columns):
                raise _stray_quote(file, line)
            rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error) and '"' not in text:
            cause = f"A cell may have at most {csv.field_size_limit():,} characters."
            raise unusable(file, cause, "Shorten it.", line) from error
        raise _stray_quote(file, line) from error
    return rows


def _likeliest_delimiter(text: str, columns: Columns) -> str:
    first_lines = list(islice(io.StringIO(text, newline=""), HEADER_SEARCH_ROWS))

    def columns_found(delimiter: str) -> int:
        rows = (line.replace('"', "").split(delimiter) for line in first_lines)
        return max(map(columns.count_known, rows), default=0)

    return max(_DELIMITERS, key=columns_found)


def _swallowed_rows(cells: list[str], delimiter: str, columns: Columns) -> bool:
    """Two stray quotes pair up into one valid cell, which then holds something like a row."""
    fewest = max(len(cells), len(columns.required)) - 1
    return any(re.search(r"[\r\n]", cell) and cell.count(delimiter) >= fewest for cell in cells)


def _stray_quote(file: str, line: int) -> NvspecError:
    cause = "A quotation mark opens a cell here and does not close at that cell's end."
    return unusable(file, cause, 'Close it, remove it, or write "" for a mark inside a cell.', line)
