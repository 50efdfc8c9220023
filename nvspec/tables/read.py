"""Read a table from CSV, TSV, xlsx or Parquet."""

import io
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from nvspec.core.errors import unusable
from nvspec.core.files import read_bytes, shown
from nvspec.core.findings import Finding
from nvspec.tables.delimited import Row, decode, split_rows
from nvspec.tables.header import HEADER_SEARCH_ROWS, Columns, check_header, column_name
from nvspec.tables.numbers import DecimalMark, decimal_mark, plain_number
from nvspec.tables.workbook import workbook_rows


@dataclass(frozen=True)
class Table:
    """A table under its own headings. Cells of text files and workbooks are left as text."""

    file: str
    frame: pl.DataFrame
    lines: pl.Series
    may_have_decimal_commas: bool = False
    left_out: tuple[Finding, ...] = ()
    decimal_mark: DecimalMark | None = None

    @classmethod
    def empty(cls) -> "Table":
        return cls("", pl.DataFrame(), pl.Series(dtype=pl.Int64))

    def rows_at(self, positions: pl.Series) -> "Table":
        return replace(self, frame=self.frame[positions], lines=self.lines.gather(positions))

    def heading(self, name: str) -> str | None:
        return next((h for h in self.frame.columns if column_name(h) == name), None)

    def text(self, names: tuple[str, ...]) -> pl.DataFrame:
        """The named columns as trimmed text, with `file` and `line`. What is absent is empty."""

        def cells(name: str) -> pl.Expr:
            heading = self.heading(name)
            if heading is None:
                return pl.lit("")
            return pl.col(heading).cast(pl.String).str.strip_chars().fill_null("")

        columns = {name: cells(name) for name in names}
        return self.frame.select(**columns, line=self.lines, file=pl.lit(self.file))

    def numbers(self, name: str) -> pl.Series:
        """A column by its own convention of commas and points; null where a cell is no number."""
        cells = self.text((name,))
        mark = pl.lit(decimal_mark(cells[name], may_be_comma=self.may_have_decimal_commas))
        return cells.select(
            plain_number(pl.col(name), mark).cast(pl.Float64, strict=False)
        ).to_series()


def read_table(path: Path, columns: Columns) -> Table:
    return table_from(read_bytes(path), columns, shown(path))


def table_from(content: bytes, columns: Columns, file: str) -> Table:
    if content.startswith(b"PAR1"):
        try:
            frame = pl.read_parquet(io.BytesIO(content))
        except pl.exceptions.PolarsError as error:
            raise unusable(file, "The Parquet file is damaged.", "Write it again.") from error
        return table_of(frame, columns, file)
    if content.startswith(b"PK\x03\x04"):
        return _from_rows(workbook_rows(content, columns, file), columns, file, delimiter=",")
    rows, delimiter = split_rows(decode(content, file), columns, file)
    return _from_rows(rows, columns, file, delimiter)


def table_of(frame: pl.DataFrame, columns: Columns, file: str) -> Table:
    """Wrap a frame that has no lines of its own: its header counts as line 1."""
    check_header(frame.columns, columns, file, line=1)
    return Table(file, frame, pl.int_range(2, frame.height + 2, eager=True))


def _from_rows(rows: list[Row], columns: Columns, file: str, delimiter: str) -> Table:
    rows = [(line, cells) for line, cells in rows if "".join(cells).strip()]
    if not rows:
        remedy = f"Start it with the header: {','.join(columns.required)}"
        raise unusable(file, "The file is empty.", remedy)
    candidates = range(min(len(rows), HEADER_SEARCH_ROWS))
    start = max(candidates, key=lambda index: columns.count_known(rows[index][1]))
    header_line, headings = rows[start]
    check_header(headings, columns, file, header_line)

    width = len(headings)
    lines, body, left_out = [], [], []
    for line, cells in rows[start + 1 :]:
        if "".join(cells[width:]).strip() or (
            len(cells) > width and _has_split_figure(headings, cells)
        ):
            left_out.append(_too_many_cells(file, line, len(cells), width, delimiter))
        else:
            lines.append(line)
            body.append(cells[:width] + [""] * (width - len(cells)))

    cells_by_column = zip(*body, strict=True) if body else [()] * width
    data = {
        heading if heading.strip() else f"column_{position}": list(cells)
        for position, (heading, cells) in enumerate(zip(headings, cells_by_column, strict=True), 1)
        if heading.strip() or any(cells)
    }
    frame = pl.DataFrame(data, schema=dict.fromkeys(data, pl.String))
    return Table(file, frame, pl.Series(lines, dtype=pl.Int64), delimiter != ",", tuple(left_out))


def _has_split_figure(headings: list[str], cells: list[str]) -> bool:
    """An unquoted 14,400 pushes its last digits into the unit, and an empty cell off the end."""
    return any(
        column_name(h) == "unit" and c.isdigit() for h, c in zip(headings, cells, strict=False)
    )


def _too_many_cells(file: str, line: int, cells: int, width: int, delimiter: str) -> Finding:
    return Finding(
        rule="too-many-cells",
        file=file,
        line=line,
        message=f"The row has {cells} cells, but the header has {width}.",
        remedy=f"Put quotation marks around a cell that holds a {delimiter!r}.",
    )
