"""What is wrong and where, as values that any format can print."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning"]

NO_TEXT = "page-without-text"

_PLACE = re.compile(r" as .+:[0-9]+\.$")


@dataclass(frozen=True, order=True)
class Location:
    """A line of a file."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    @classmethod
    def parse(cls, text: str) -> "Location":
        file, _, line = text.rpartition(":")
        return cls(file, int(line))


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One fault. `line` is 1 where the fault is the file's as a whole."""

    rule: str
    severity: Severity = "error"
    file: str
    line: int = 1
    message: str
    remedy: str
    subject: str | None = None
    metric: str | None = None
    cause: str | None = None
    expected: str | None = None
    related: tuple[Location, ...] = ()


def in_file_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: (finding.file, finding.line, finding.rule)))


def identity(finding: Finding) -> tuple[str, ...]:
    """What stays the same of a finding when rows move, within a table or between tables."""
    if finding.subject:
        return finding.subject, finding.metric or ""
    return finding.rule, _PLACE.sub("", finding.message)


def errors_among(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(finding for finding in findings if finding.severity == "error")
