"""Write a table in the format that its file name asks for."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from nvspec.core import limits
from nvspec.core.display import listed
from nvspec.core.errors import NvspecError
from nvspec.core.files import write_whole

_SUFFIXES = (".csv", ".xlsx", ".parquet", ".json")
_SHEET_ROWS = 1_048_576
# A spreadsheet would run such a cell of a CSV file, unless an apostrophe goes first.
_FORMULA_START, _SIGNED_NUMBER = r"^\s*[-+=@]", r"^\s*[-+][0-9.,]*([eE][-+]?[0-9]+)?%?\s*$"


def check_format(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise NvspecError(
            f"Cannot tell the format of '{path}'. End it in {listed(_SUFFIXES, 'or')}."
        )


def check_room(rows: int, path: Path) -> None:
    """A workbook and JSON are put together in memory."""
    most = {".xlsx": _SHEET_ROWS - 1, ".json": limits.ROWS.most}.get(path.suffix.lower(), rows)
    if rows > most:
        raise NvspecError(f"{rows:,} rows do not fit a {path.suffix} file. Write .parquet or .csv.")


def write_table(frame: pl.DataFrame, path: Path) -> None:
    check_format(path)
    check_room(frame.height, path)
    content = io.BytesIO()
    match path.suffix.lower():
        case ".csv":
            content.write(as_csv(frame).encode())
        case ".json":
            content.write(as_json(frame).encode())
        case ".parquet":
            frame.write_parquet(content)
        case ".xlsx":
            _write_workbook(frame, content)
    write_whole(path, content.getvalue())


def as_csv(frame: pl.DataFrame, *, with_header: bool = True) -> str:
    # polars would quote an empty string, to tell it from a null.
    text = pl.col(pl.String).replace("", None)
    is_formula = text.str.contains(_FORMULA_START) & ~text.str.contains(_SIGNED_NUMBER)
    cells = _in_plain_cells(frame).with_columns(
        pl.when(is_formula).then(text.str.replace("^", "'")).otherwise(text)
    )
    header = csv_lines([frame.columns]) if with_header else ""
    return header + cells.write_csv(include_header=False)


def csv_lines(rows: Iterable[Iterable[object]]) -> str:
    def inert(cell: object) -> object:
        is_formula = (
            isinstance(cell, str)
            and re.match(_FORMULA_START, cell)
            and not re.match(_SIGNED_NUMBER, cell)
        )
        return f"'{cell}" if is_formula else cell

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(inert, row) for row in rows)
    return text.getvalue()


def as_json(frame: pl.DataFrame) -> str:
    return f'{{"rows": {_in_plain_cells(frame).write_json()}}}\n'


def _in_plain_cells(frame: pl.DataFrame) -> pl.DataFrame:
    """Parquet also holds lists, times with zones and more; elsewhere those go as text."""

    def plain(column: pl.Series) -> pl.Series:
        if column.dtype.is_numeric() or column.dtype in (pl.String, pl.Boolean):
            return column
        if column.dtype in (pl.Categorical, pl.Enum):
            return column.cast(pl.String)
        cells = [None if cell is None else str(cell) for cell in column.to_list()]
        return pl.Series(column.name, cells, pl.String)

    return pl.DataFrame([plain(column) for column in frame.get_columns()])


def _write_workbook(frame: pl.DataFrame, content: io.BytesIO) -> None:
    import xlsxwriter

    # A cell that starts with "=" is the user's text, not a formula.
    options = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    with xlsxwriter.Workbook(content, options | {"in_memory": True}) as workbook:
        # Plain cells, because an Excel table drops all rows if two headings differ only in case.
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, frame.columns, workbook.add_format({"bold": True}))
        for number, row in enumerate(_in_plain_cells(frame).iter_rows(), start=1):
            sheet.write_row(number, 0, row)
        sheet.freeze_panes(1, 0)
        sheet.autofit()
