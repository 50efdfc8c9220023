"""Dates as spreadsheets write them in different countries, turned into ISO 8601."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta
from typing import Literal

import polars as pl

DATE_COLUMNS = ("as_of", "date", "software_date")
DateOrder = Literal["day first", "month first", "unknown"]

_MONTHS = "january february march april may june july august september october november december"
_TIME = re.compile(r"(?:T|,? )\d\d?:\d\d.*")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b")
_ISO = re.compile(r"(\d{4}(-\d\d){0,2})?")
_SERIAL_ZERO = date(1899, 12, 30)
# From 1995 to 2064, which no year and no other spelling can be taken for.
_SERIALS = range(34_700, 60_000)


def date_order(cells: Iterable[str]) -> DateOrder:
    """03/04/2026 proves nothing, but 13/04/2026 in the same table does."""
    dates = [found for cell in cells if (found := _YEAR_LAST.match(cell.strip()))]
    day_first, month_first = (any(int(each[n]) > 12 for each in dates) for n in (1, 3))
    return "unknown" if day_first == month_first else "day first" if day_first else "month first"


def iso_dates(cells: pl.Series, order: DateOrder) -> pl.Series:
    """A cell that is no date, or could be two, is left as it is for the schema to report."""
    others = {cell: iso_date(cell, order) for cell in cells.unique() if not _ISO.fullmatch(cell)}
    return cells.replace(others) if others else cells


def iso_date(cell: str, order: DateOrder = "unknown") -> str:
    with suppress(ValueError):
        year, *rest = _numbers(_TIME.sub("", cell).lower(), order)
        day = date(year + 2000 * (year < 100), *(*rest, 1)[:2])
        return day.isoformat()[: 4 + 3 * len(rest)]
    return cell


def _numbers(text: str, order: DateOrder) -> tuple[int, ...]:
    """The year, the month and perhaps the day."""
    if found := _YEAR_LAST.fullmatch(text):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        if (
            first > 12
            or first == second
            or found[2] == "."
            or (order == "day first" and second <= 12)
        ):
            return year, second, first
        if second > 12 or order == "month first":
            return year, first, second
    elif re.fullmatch(r"\d{5}(\.\d+)?", text) and int(text[:5]) in _SERIALS:
        return (_SERIAL_ZERO + timedelta(int(text[:5]))).timetuple()[:3]
    elif found := (
        re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", text)
        or re.fullmatch(r"(\d{4})[-/](\d\d?)", text)
        or re.fullmatch(r"(20\d\d)(\d\d)(\d\d)", text)
    ):
        return tuple(map(int, found.groups()))
    elif found := re.fullmatch(r"(\d\d?)[-/.](\d{4})", text):
        return int(found[2]), int(found[1])
    return _with_a_named_month(text)


def _with_a_named_month(text: str) -> tuple[int, ...]:
    """As in 20 Jul 2026, July 20, 2026, and the Jul-26 that Excel makes of 2026-07."""
    words = re.findall(r"[^\W\d]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    numbers = re.findall(r"\d+", text)
    months = [
        number
        for number, name in enumerate(_MONTHS.split(), 1)
        if len(words) == 1 and len(words[0]) >= 3 and name.startswith(words[0])
    ]
    if numbers and len(numbers[0]) == 4:
        numbers.reverse()
    has_year = bool(numbers) and (
        len(numbers[-1]) == 4 or (len(numbers[-1]) == 2 and (len(numbers) == 2 or "-" in text[3:4]))
    )
    if not (months and has_year and len(numbers) <= 2 and len(numbers[0]) <= 4):
        raise ValueError(text)
    return int(numbers[-1]), months[0], *map(int, numbers[:-1])
