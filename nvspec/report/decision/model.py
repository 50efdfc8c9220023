"""A scenario's briefing, finished and frozen. Templates only present it."""

from collections.abc import Mapping
from dataclasses import dataclass

from nvspec.catalog.vocabulary import Source
from nvspec.report.briefing import Chart
from nvspec.report.decision.traced import Note, Text, Topic
from nvspec.report.imprint import Imprint


@dataclass(frozen=True)
class Cell:
    """`bar` is the share of the cell's width that a bar behind the number takes."""

    text: Text
    bar: float | None = None


@dataclass(frozen=True)
class Row:
    label: Text
    cells: tuple[Cell, ...]
    is_key: bool = False


@dataclass(frozen=True)
class Table:
    """`headings` start with that of the labels. `style` is options, figures or prose."""

    headings: tuple[Text, ...]
    rows: tuple[Row, ...]
    style: str


@dataclass(frozen=True)
class Exhibit:
    headline: Text
    chart: Chart
    caption: Text = ()


@dataclass(frozen=True)
class Section:
    paragraphs: tuple[Text, ...] = ()
    exhibit: Exhibit | None = None
    tables: tuple[Table, ...] = ()
    remarks: tuple[Text, ...] = ()


@dataclass(frozen=True)
class Recommendation:
    """Three sentences. The first opens with `verdict`."""

    verdict: str
    sentences: tuple[Text, Text, Text]


@dataclass(frozen=True)
class Summary:
    recommendation: Recommendation
    placeholders: Text
    options: Section
    chart: Exhibit | None
    mind_changers: tuple[Text, ...]
    corrections: tuple[Text, ...]
    confidence: tuple[Text, ...]
    next_step: Text


@dataclass(frozen=True)
class Details:
    """A section that the scenario has nothing for is None."""

    outcomes: Section | None
    time: Section | None
    demand: Section | None
    sensitivity: Section | None
    topology: tuple[Exhibit, ...]
    cash: Section | None
    assumptions: Section
    accuracy: Section
    unverified: Section
    checklist: Section


@dataclass(frozen=True)
class Decision:
    imprint: Imprint
    title: str
    question: str
    summary: Summary
    details: Details
    notes: tuple[Note, ...]
    note_numbers: Mapping[Topic, int]
    sources: tuple[Source, ...]
