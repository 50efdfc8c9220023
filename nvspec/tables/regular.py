"""A quick way through a large text table whose every line is one well-formed row."""

import polars as pl

# Python's reader stops at a longer cell, and both ways must give one result.
_LONGEST_LINE = 100_000


def regular_rows(text: str, delimiter: str) -> tuple[pl.DataFrame, pl.Series] | None:
    """The rows that are not empty, with their lines. None if the careful reader has to look."""
    text = text.replace("\r\n", "\n")
    if "\r" in text or "\N{ZERO WIDTH NO-BREAK SPACE}" in text or not delimiter.isascii():
        return None
    between = f"\\x{ord(delimiter):02x}"
    cell, line = f'(?:"(?:[^"]|"")*"|[^"{between}]*)', pl.col("text")
    empty = rf'(?:"\s*"|[\s&&[^{between}]]*)'
    lines = (
        pl.DataFrame({"text": text.split("\n")})
        .with_row_index("line", offset=1)
        .filter(~line.str.contains(f"^{empty}(?:{between}{empty})*$"))
    )
    is_regular = line.str.contains(f"^{cell}(?:{between}{cell})*$") & (
        line.str.len_bytes() < _LONGEST_LINE
    )
    if lines.is_empty() or not lines.select(is_regular.all()).item():
        return None
    try:
        cells = pl.read_csv(
            lines["text"].str.join("\n").item().encode(),
            has_header=False,
            separator=delimiter,
            infer_schema=False,
        )
    except pl.exceptions.PolarsError:
        return None
    return cells.fill_null(""), lines["line"].cast(pl.Int64)
