"""Workflow commands, which GitHub Actions shows on the lines of a pull request."""

from nvspec.core.display import visible
from nvspec.core.findings import Finding
from nvspec.report.ci.paths import from_root
from nvspec.report.ci.run import Run

_SHOWN_FOR_EACH_SEVERITY = 10


def as_annotations(run: Run) -> str:
    lines = [_of_finding(finding) for finding in run.findings]
    lines += (_command("notice", n.file, n.line, n.rule, n.message) for n in run.notices)
    if len(lines) > _SHOWN_FOR_EACH_SEVERITY:
        lines.append(f"GitHub shows {_SHOWN_FOR_EACH_SEVERITY} of each severity; this log has all.")
    return "".join(f"{line}\n" for line in (*lines, run.summary))


def _of_finding(finding: Finding) -> str:
    message = f"{finding.message} {finding.remedy}"
    return _command(finding.severity, finding.file, finding.line, finding.rule, message)


def _command(level: str, file: str, line: int, title: str, message: str) -> str:
    path = from_root(file)
    properties = f"file={_property(path)},line={line},title={_property(f'nvspec {title}')}"
    # The log shows the message without its properties.
    return f"::{level} {properties}::{_data(f'{path}:{line}: {message}')}"


def _data(text: str) -> str:
    return visible(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
