"""Write results as they are worked out, so that a table of any length takes the same memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from nvspec.catalog.specset import SpecSet
from nvspec.engine.cases import evaluate_cases, spellings_in
from nvspec.tables.stream import TableSource, write_parts
from nvspec.tables.write import check_room

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class WrittenRows:
    """`problems` counts the rows that have one."""

    path: Path
    rows: int
    problems: int
    columns: tuple[str, ...]


def evaluated_parts(source: TableSource, specs: SpecSet) -> Iterator[pl.DataFrame]:
    """Every part has the columns of all the table's workloads."""
    workloads = spellings_in(source.different("workload"))["workload"].to_list()
    return (evaluate_cases(part, specs, also=workloads) for part in source.parts())


def write_rows(
    parts: Iterator[pl.DataFrame], total: int, path: Path, progress: Progress | None
) -> WrittenRows:
    check_room(total, path)
    written = WrittenRows(path, 0, 0, ())

    def counted() -> Iterator[pl.DataFrame]:
        nonlocal written
        for part in parts:
            rows, problems = written.rows + part.height, written.problems + part["problem"].count()
            written = WrittenRows(path, rows, problems, tuple(part.columns))
            if progress:
                progress(rows, total)
            yield part

    write_parts(counted(), path)
    return written
