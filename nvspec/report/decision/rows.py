"""Trace a figure to the rows of the spec set, and an input to its row or line."""

from pathlib import PurePosixPath

from nvspec.catalog.figures import Claim, Figure
from nvspec.catalog.profile import basis
from nvspec.catalog.specset import SpecSet
from nvspec.catalog.working import amount, as_printed, sentence, steps
from nvspec.core.directions import ONE_WAY
from nvspec.core.files import shown
from nvspec.decide.values import UsedInput
from nvspec.report.decision.labels import label, worded
from nvspec.report.decision.traced import Origin, Topic, Traced, Working, say

_MOST_ORIGINS = 4


def row_of(file: str, line: int, specs: SpecSet) -> str:
    """Without the folders above the spec set, which differ from machine to machine."""
    for layer in specs.layers:
        if file.startswith(folder := f"{shown(layer.folder)}/"):
            return f"{layer.prefix}{file.removeprefix(folder)}:{line}"
    return f"{file if ':' in file[2:] else PurePosixPath(file).name}:{line}"


def origin_of(claim: Claim, specs: SpecSet) -> Origin:
    return Origin(row_of(claim.file, claim.line, specs), claim.source, claim.locator)


def traced_figure(
    figure: Figure, who: str, specs: SpecSet, text: str = "", title: str = ""
) -> Traced:
    """A rate is one-way and in bytes, unless `text` says otherwise."""
    if claim := figure.claim:
        subject = "" if claim.subject.name == who else f" for {claim.subject.name}"
        words = f"{as_printed(claim)}, as printed{subject}."
    else:
        words = sentence("; ".join(steps(figure, ONE_WAY, in_bits=False)))
    claims = specs.evidence.grounds(figure)[:_MOST_ORIGINS]
    origins = tuple(origin_of(each, specs) for each in claims)
    method = "A two-way figure is halved, and 8 bits are a byte." if figure.has_direction else ""
    about = Topic(title) if title else Topic(figure.metric.label, method)
    text = text or amount(figure, ONE_WAY, in_bits=False)
    return Traced(text, basis(figure), Working(about, who, (words,), origins))


def traced_input(used: UsedInput, who: str, specs: SpecSet) -> Traced:
    text = worded(used.name, used.value)
    source = specs.evidence.vocabulary.sources.get(used.source or "")
    row = row_of(used.file, used.line, specs) if used.file and used.line else ""
    mark = "assumed"
    if source and used.basis == "sourced":
        mark = "vendor" if source.kind == "vendor" else "third-party"
        words = say("{}, as of {}.", text, used.as_of)
    elif source:
        words, source = say("{}, assumed.", text), None
    elif used.basis == "given":
        words = say("{}, as the scenario says." if row else "{}, set for this briefing.", text)
    else:
        words = say("{}, by default.", text)
    words += (f" {used.note.rstrip('.')}.",) if used.note else ()
    origins = (Origin(row, source),) if row else ()
    return Traced(text, mark, Working(Topic(label(used.name)), who, words, origins))
