"""JUnit XML, for the test reports of GitLab, Jenkins and Azure Pipelines."""

from collections import Counter
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from nvspec.core.display import visible
from nvspec.report.ci.paths import from_root
from nvspec.report.ci.run import Run


def as_junit(run: Run, *, strict: bool) -> str:
    """A case for each finding, one for the checks that held, and a skipped one for the rest."""
    suite = Element("testsuite", name=run.name)
    # Readers merge cases that have one name.
    names: Counter[str] = Counter()
    for finding in run.findings:
        file = visible(from_root(finding.file))
        name = f"{file}:{finding.line} {finding.rule}"
        names[name] += 1
        case = _case(suite, name if names[name] == 1 else f"{name} ({names[name]})")
        case.attrib |= {"file": file, "line": str(finding.line)}
        message = visible(finding.message)
        if strict or finding.severity == "error":
            outcome = SubElement(case, "failure", message=message, type=finding.rule)
        else:
            outcome = SubElement(case, "system-out")
        outcome.text = f"{finding.severity}: {message} {visible(finding.remedy)}"
    if run.passed:
        SubElement(_case(suite, run.passed), "system-out").text = run.summary
    if run.skipped:
        SubElement(_case(suite, run.skipped[0]), "skipped", message=run.skipped[1])

    counts = {
        "tests": str(len(suite)),
        "failures": str(len(suite.findall("*/failure"))),
        "errors": "0",
    }
    suite.attrib |= counts | {"skipped": str(len(suite.findall("*/skipped")))}
    suites = Element("testsuites", counts, name="nvspec")
    suites.append(suite)
    ElementTree.indent(suites)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(suites, "unicode")}\n'


def _case(suite: Element, name: str) -> Element:
    return SubElement(suite, "testcase", classname="nvspec", name=name)
