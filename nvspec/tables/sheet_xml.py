"""Look into a workbook's XML for what its reader would choke on, or take for an empty cell."""

import io
import re
import zipfile
from collections import defaultdict
from functools import reduce

from nvspec.core import limits

_FILLED_CELL = re.compile(
    rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]{1,9})(\d{1,12})["'][^<>]*(?<!/)>"""
)
_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"([^<>]*?)(?:/>|>((?:(?!<c ).)*?)</c>)', re.DOTALL)
_MERGED = re.compile(rb'<mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
_MAY_HIDE = re.compile(rb't="e"|<f[ >]|<mergeCell ')


def prepared(content: bytes, file: str) -> bytes:
    """The workbook, within the limits, and with no cell that only seems empty.

    A small file can unpack to gigabytes, and one far cell makes a sheet of all before it.
    """
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.UNPACKED.check(sum(each.file_size for each in archive.infolist()), file)
        # Reading also holds each member to the size that it declares.
        members = {
            each.filename: archive.open(each).read(each.file_size + 1)
            for each in archive.infolist()
        }
    mended = io.BytesIO()
    with zipfile.ZipFile(mended, "w") as archive:
        for name, given in members.items():
            xml = _spelled_out(given) if _MAY_HIDE.search(given) else given
            limits.SHEET.check(_extent(xml), file)
            archive.writestr(name, xml)
    return mended.getvalue()


def _extent(xml: bytes) -> int:
    letters, last_row = {b"A"}, 0
    for cell in _FILLED_CELL.finditer(xml):
        letters.add(cell[1])
        last_row = max(last_row, int(cell[2]))
    return last_row * max(map(_column_number, letters))


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def _spelled_out(xml: bytes) -> bytes:
    """An empty cell takes a default, which #N/A or the lower part of a merged cell must not."""
    ends: dict[bytes, dict[int, int]] = defaultdict(dict)
    for column, first, last in _MERGED.findall(xml):
        ends[column][int(first)] = int(last)
    merged: dict[bytes, tuple[int, bytes, bytes]] = {}

    def mend(cell: re.Match[bytes]) -> bytes:
        column, row, marks, body = cell[1], int(cell[2]), cell[3], cell[4] or b""
        is_unworked = b"<f" in body and b't="str"' not in marks and not re.search(rb"<v>[^<]", body)
        if is_unworked:
            marks, body = b' t="str"', b"<v>#FORMULA-NOT-CALCULATED</v>"
        marks = marks.replace(b't="e"', b't="str"')
        if row in ends[column]:
            merged[column] = ends[column][row], marks, body
        elif column in merged and row <= merged[column][0]:
            _, marks, body = merged[column]
        return b'<c r="%b%d"%b%b' % (column, row, marks, b">%b</c>" % body if body else b"/>")

    return _CELL.sub(mend, xml)
