"""Set the options side by side."""

from collections.abc import Callable, Iterator, Sequence

from nvspec.report.decision.labels import label
from nvspec.report.decision.ledger import Ledger
from nvspec.report.decision.model import Cell, Row, Table
from nvspec.report.decision.traced import Piece, Text, say

MOST_COLUMNS = 4
NOTHING = Cell(("–",))


def option_row(
    title: str,
    options: Sequence[Ledger],
    content: Callable[[Ledger], Piece | None],
    *,
    is_key: bool = False,
) -> Iterator[Row]:
    """No row if no option has anything in it."""
    pieces = list(map(content, options))
    if any(pieces):
        cells = (Cell(say("{}", piece)) if piece else NOTHING for piece in pieces)
        yield Row((title,), tuple(cells), is_key)


def named_rows(
    names: Sequence[str], options: Sequence[Ledger], keys: Sequence[str] = ()
) -> Iterator[Row]:
    def row(name: str) -> Iterator[Row]:
        return option_row(label(name), options, lambda each: each[name], is_key=name in keys)

    return (each for name in names for each in row(name))


def full_name(option: Ledger) -> Text:
    """With the short name, where the charts and the later pages use one."""
    return (option.name if option.short == option.name else f"{option.short}: {option.name}",)


def side_by_side(options: Sequence[Ledger], rows: Sequence[Row]) -> tuple[Table, ...]:
    """As many tables as it takes to give each option room."""
    count = -(-len(options) // MOST_COLUMNS)
    size = -(-len(options) // max(count, 1))
    return tuple(
        Table(
            ((), *((each.short,) for each in options[start : start + size])),
            tuple(Row(r.label, r.cells[start : start + size], r.is_key) for r in rows),
            "options",
        )
        for start in range(0, len(options) if rows else 0, size or 1)
    )


def turned(table: Table) -> Table:
    """A row for each option, where there are too many for columns."""
    rows = (
        Row(name, tuple(row.cells[n] for row in table.rows), is_key=n == 0)
        for n, name in enumerate(table.headings[1:])
    )
    return Table(((), *(row.label for row in table.rows)), tuple(rows), "figures")
