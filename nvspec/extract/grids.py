"""Give each cell of a table its headers, also where the table has lost its borders."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from nvspec.extract.lexicon import Lexicon
from nvspec.extract.quantities import stray_unit
from nvspec.extract.sentence import Sentence, Weighed
from nvspec.extract.tokens import Token

Grid = list[list[Sentence]]

HEADER, _SAME_ROW = 0.5, 0.9
_NAMING = ("name", "family")


def with_headers(grid: Grid, around: Sequence[Weighed]) -> Iterator[Sentence]:
    width = max(map(len, grid))
    depth = (
        1 + sum(1 for _ in takewhile(_continues_a_header, grid[1:2]))
        if _is_a_header(grid[0])
        else 0
    )
    # A header often has no cell above the labels.
    columns = [
        [row[n - width] for row in grid[:depth] if width - n <= len(row)] for n in range(width)
    ]
    for row in grid[depth:]:
        # A row such as "Architecture" names the columns too.
        if (
            len(row) == width > 2
            and all(cell.having("name") and not cell.quantities for cell in row[1:])
            and not row[0].having("name")
        ):
            for headers, cell in zip(columns[1:], row[1:], strict=True):
                headers.append(cell)
    names_columns = sum(any(cell.having("name") for cell in column) for column in columns[1:]) > 1
    corner = [
        (m, _SAME_ROW + 1) for cell in columns[0] for m in cell.having("family", "cue", "name")
    ]
    for n, row in enumerate(grid):
        # With cells missing, nobody can tell which column a figure stands in.
        is_aligned, is_header = len(row) == width, n < depth
        for column, cell in enumerate(row):
            others = [] if names_columns else [each for each in row[1:] if each is not cell]
            others += [] if is_aligned else [each for cells in columns for each in cells]
            cell.labels = (
                []
                if is_header
                else [*(columns[column] if is_aligned else ()), *row[: bool(column)]]
            )
            cell.around = [
                *((m, HEADER) for each in cell.labels for m in each.mentions),
                *((m, _SAME_ROW) for each in others if not is_header for m in each.having("name")),
                *corner,
                *around,
            ]
            _lend_unit(cell, cell.labels)
            if cell.quantities or cell.having("word"):
                yield cell


def _is_a_header(row: Sequence[Sentence]) -> bool:
    return not any(
        len(cell.tokens) <= 4
        and any(each.units != ("x",) for each in cell.quantities)
        and not cell.having(*_NAMING)
        for cell in row[1:]
    )


def _continues_a_header(row: Sequence[Sentence]) -> bool:
    """As where "NVLink" spans "each way" and "both ways"."""
    telling = [cell for cell in row[1:] if cell.having("direction", "level", "kind")]
    return len(telling) > 1 and not any(cell.quantities for cell in row)


def _lend_unit(cell: Sentence, labels: Iterable[Sentence]) -> None:
    """A header such as "Bandwidth (GB/s)" gives its unit to the bare numbers under it."""
    for label in labels:
        if unit := stray_unit(label.tokens, label.quantities):
            cell.quantities = [
                each if each.units or cell.low(each.last).isalpha() else replace(each, units=unit)
                for each in cell.quantities
            ]
            return


def flattened(lines: Iterator[Sentence], lexicon: Lexicon) -> Grid | None:
    """A table that was pasted as lines: a header of names, and rows with a figure for each."""
    header = next(lines, None)
    starts = _column_starts(header) if header else []
    if header is None or len(starts) < 2:
        return None
    rows = [(line, _cell_starts(line)) for line, _ in zip(lines, range(100), strict=False)]
    if not any(len(found) == len(starts) for _, found in rows):
        return None

    def cut(line: Sentence, at: Sequence[int]) -> list[Sentence]:
        ends = pairwise([0, *at, len(line.tokens)])
        return [Sentence.of(line.tokens[first:last], lexicon) for first, last in ends]

    return [
        cut(header, starts),
        *(cut(line, at if len(at) == len(starts) else []) for line, at in rows),
    ]


def _outside_brackets(tokens: Sequence[Token]) -> set[int]:
    depth, outside = 0, set()
    for n, token in enumerate(tokens):
        depth = max(depth + (token.text == "(") - (token.text == ")"), 0)
        if not depth:
            outside.add(n)
    return outside


def _column_starts(header: Sentence) -> list[int]:
    """Names that touch are one column if they can be one thing, as in "Hopper H100"."""
    outside = _outside_brackets(header.tokens)
    if any(
        each.first in outside and each.units and each.dimension != "bytes"
        for each in header.quantities
    ):
        return []
    names = [m for m in header.having(*_NAMING) if m.first in outside]
    return [
        name.first
        for before, name in zip([None, *names], names, strict=False)
        if before is None
        or not (
            header.lows(before.last, name.first) == ["/"]
            or (before.last == name.first and set(before.values) & set(name.values))
        )
    ]


def _cell_starts(line: Sentence) -> list[int]:
    outside = _outside_brackets(line.tokens)
    figures = [each.first for each in line.quantities if line.low(each.first - 1) != "/"]
    blanks = [n for n in range(len(line.tokens)) if line.lows(n, n + 3) == ["n", "/", "a"]]
    return sorted(n for n in (*figures, *blanks) if n in outside and n)
