"""What a CI format is told of a `check` or an `audit`."""

from collections.abc import Mapping
from dataclasses import dataclass

from nvspec.core.findings import Finding


@dataclass(frozen=True)
class Run:
    """`passed` and `skipped` name what held and what could not be checked, if there is any.

    `notices` are findings of no severity, for the formats that have a place for them.
    """

    name: str
    findings: tuple[Finding, ...]
    summary: str
    counts: Mapping[str, int]
    passed: str = ""
    skipped: tuple[str, str] | None = None
    notices: tuple[Finding, ...] = ()
