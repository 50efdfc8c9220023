"""How far each input moves the winner's lead, as a chart and a table."""

from collections.abc import Iterator
from dataclasses import replace

from nvspec.core.display import listed
from nvspec.decide.sensitivity import USUAL_SWING, Sensitivity
from nvspec.report.decision import methods
from nvspec.report.decision.case import Case
from nvspec.report.decision.labels import (
    DERIVED_DIGITS,
    label,
    worded,
)
from nvspec.report.decision.model import Cell, Exhibit, Row, Section, Table
from nvspec.report.decision.plots import Axis, Span, span_chart
from nvspec.report.decision.rows import row_of
from nvspec.report.decision.traced import Origin, Topic, Traced, Working, say

_MOST_INPUTS = 6
_IN_STEPS = (
    "Counts of boxes and racks move in steps, so a result can turn between the ends of a range"
    " too. The break-evens on page one are searched for separately."
)
_SWING = Topic(
    "Sensitivity",
    "The ranking again, with one input at an end of its range: the best other option’s result ÷"
    " the winner’s. With no rival, the new result ÷ the present one.",
)
_RANGE = Topic("Ranges", f"An input without a range in the scenario moves by ±{USUAL_SWING:.0%}.")


def sensitivity_section(case: Case) -> Section | None:
    shown = case.report.sensitivity[:_MOST_INPUTS]
    if not shown:
        return None
    best, *others = case.ranked
    if not others:
        shown = tuple(map(_inverted, shown))
    name = case.scenario.objective
    lead = others[0].amount(name) / best.amount(name) if others else 1.0
    spans = [span for each in shown for span in _spans(each, lead, case)]
    flips = [each for each in shown if {each.winner_at_low, each.winner_at_high} != {best.id}]
    names = [case.label(case.scenario.key(each.input)) for each in flips]
    headline = (
        f"On its own, {listed(names, 'or')} can change the result."
        if flips
        else "No single input changes the winner within its range."
    )
    title = "Best other option ÷ winner" if others else "New result ÷ present one"
    axis = Axis(title, lambda ratio: f"{ratio:.3g}x", is_log=True)
    chart = span_chart(spans, axis, headline, (1.0, "Break-even" if others else "Now"))
    noun = "Lead" if others else "Result"
    caption = f"Bars start at the present {noun.lower()}: dark to the low end, pale to the high."
    headings = (("Input",), ("Range",), *((f"{noun} at its {end} end",) for end in ("low", "high")))
    table = Table(
        headings,
        tuple(Row((_title(each, case),), tuple(_cells(each, case))) for each in shown),
        "figures",
    )
    reading = (
        say(
            "The lead is the result of the best other option over that of {}. Left of the"
            " break-even, another option wins.",
            best.short,
        )
        if others
        else say(
            "{} has no ranked rival, so the bars show how far its own result moves.", best.short
        )
    )
    paragraphs = (reading, (_IN_STEPS,)) if case.kind == "serving" else (reading,)
    return Section(paragraphs, Exhibit((headline,), chart, (caption,)), (table,))


def _inverted(found: Sensitivity) -> Sensitivity:
    """With no rival, a bar shows the new result over the present one."""
    low, high = (1 / each if each else None for each in (found.ratio_at_low, found.ratio_at_high))
    return replace(found, ratio_at_low=low, ratio_at_high=high)


def _spans(found: Sensitivity, lead: float, case: Case) -> Iterator[Span]:
    for end, ratio, winner, is_low in _ends(found):
        text = worded(case.scenario.key(found.input).name, end, DERIVED_DIGITS)
        remark = "" if ratio else f": {_upshot(winner, case)}"
        yield Span(_title(found, case), lead, ratio or lead, text + remark, is_low)


def _ends(found: Sensitivity) -> Iterator[tuple[float, float | None, str | None, bool]]:
    yield found.low, found.ratio_at_low, found.winner_at_low, True
    yield found.high, found.ratio_at_high, found.winner_at_high, False


def _title(found: Sensitivity, case: Case) -> str:
    key = case.scenario.key(found.input)
    return f"{label(key.name)}, {case.option(key.option).short}" if key.option else label(key.name)


def _upshot(winner: str | None, case: Case) -> str:
    if winner == case.report.winner:
        return "no rival can run"
    return f"{case.option(winner).short} wins" if winner else "none can run"


def _cells(found: Sensitivity, case: Case) -> Iterator[Cell]:
    key, title = case.scenario.key(found.input), _title(found, case)
    ends = [worded(key.name, end, DERIVED_DIGITS) for end in (found.low, found.high)]
    line = case.scenario.lines.get(key)
    origins = (Origin(row_of(case.scenario.file, line, case.specs)),) if line else ()
    span = Working(
        _RANGE, title, say("{}, around {}.", methods.span(*ends), case.input(key)), origins
    )
    leads = [
        case.times(ratio) if ratio else _upshot(winner, case)
        for _, ratio, winner, _ in _ends(found)
    ]
    swing = Working(_SWING, title, (f"{leads[0]} at {ends[0]}; {leads[1]} at {ends[1]}.",))
    yield Cell((Traced(methods.span(*ends), "assumed", span),))
    for lead, (_, ratio, winner, _) in zip(leads, _ends(found), strict=True):
        flip = (f"{_upshot(winner, case)}: ",) if ratio and winner != case.report.winner else ()
        yield Cell((*flip, Traced(lead, case.basis, swing)))
