"""The one chart that carries the argument."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from nvspec.core.display import lower_first
from nvspec.decide.assess import assess
from nvspec.decide.break_even import one_at_a_time
from nvspec.decide.scenario import Key
from nvspec.report.decision.case import Case
from nvspec.report.decision.labels import DERIVED_DIGITS, label, rounded, unit, worded
from nvspec.report.decision.ledger import Ledger
from nvspec.report.decision.model import Exhibit
from nvspec.report.decision.plots import Axis, Point, Series, Span, line_chart, span_chart
from nvspec.report.decision.traced import Text, plain, say

_SPEED = "tokens_per_s_per_user"
_STEPS, _MOST_LINES = 40, 4
# The input that a time is drawn against, and how far to each side.
_SIZES = {"collective": ("size_bytes", 1e-6, 4), "dispatch": ("batch_per_gpu", 1 / 128, 16)}


def argument(case: Case) -> Exhibit | None:
    if case.kind == "serving" and case.ranked:
        return _partly_idle(case) or _by_speed(case)
    if case.kind in _SIZES and case.ranked:
        return _by_size(case)
    shown = case.ranked or [each for each in case.options if each[case.scenario.objective]]
    return _ranking(case, shown) if shown else None


def axis_of(name: str, title: str = "", *, is_log: bool = False) -> Axis:
    """A unit stands in the title, unless each tick carries its own."""
    title = title or label(name)
    if unit(name):
        unit_words = "" if title.startswith(unit(name)) else f", {unit(name)}"
        return Axis(title + unit_words, partial(rounded, digits=DERIVED_DIGITS), is_log)
    return Axis(title, partial(worded, name, digits=DERIVED_DIGITS), is_log)


def along(case: Case, name: str, values: Sequence[float], outcome: str) -> dict[str, list[Point]]:
    """By option, the outcome at each value of an input at which the option can run."""
    rows = assess(case.scenario, one_at_a_time([(Key("", name), values)]), case.specs)
    usable = rows.filter(pl.col("problem").is_null(), pl.col(outcome) > 0).sort("variant")
    found: dict[str, list[Point]] = {}
    for variant, option, value in usable.select("variant", "option", outcome).rows():
        found.setdefault(option, []).append((values[variant], value))
    return found


def leading(series: Sequence[Series]) -> tuple[Sequence[Series], str]:
    """As many lines as can be told apart, and a sentence if there are more."""
    return series[:_MOST_LINES], "Only the leading options are drawn." * (len(series) > _MOST_LINES)


def _partly_idle(case: Case) -> Exhibit | None:
    """Where the demand is too small for the option that is cheapest when full."""
    best, full, served = case.ranked[0], "usd_per_million_tokens", "usd_per_million_served"
    rival = min(case.ranked, key=lambda each: each.amount(full))
    if case.scenario.objective != "usd_per_year" or rival.amount(full) == best.amount(full):
        return None
    headline = say(
        "At this demand a million tokens cost {} on {}. {} would cost {} if it were full, but"
        " partly idle it costs {}.",
        best[served],
        best.short,
        rival.short,
        rival[full],
        rival[served],
    )
    return replace(_ranking(case, case.ranked), headline=headline)


def _by_speed(case: Case) -> Exhibit:
    best = case.ranked[0]
    target, is_priced = best.amount(_SPEED), case.scenario.objective == "usd_per_year"
    outcome = "usd_per_million_tokens" if is_priced else "tokens_per_s_per_gpu"
    measured = {
        each.id: [speed for speed, _ in each.option.curve.points]
        for each in case.options
        if each.option.curve
    }
    known = [speed for speeds in measured.values() for speed in speeds] or [target / 4, target * 2]
    grid = np.linspace(min(*known, target), max(*known, target), _STEPS).tolist()
    lines = along(case, _SPEED, sorted({*grid, *known, target}), outcome)
    series: Sequence[Series] = [
        Series(each.short, points, [p for p in points if p[0] in measured.get(each.id, ())])
        for each in case.options
        if (points := lines.get(each.id))
    ]
    series, left_out = leading(series)
    headline = _contrast(
        case, outcome, "a million tokens cost" if is_priced else "a GPU gives", _SPEED
    )
    title = "Cost per million tokens" if is_priced else ""
    axes = axis_of(_SPEED), axis_of(outcome, title, is_log=is_priced)
    marker = target, f"Target: {worded(_SPEED, target)}"
    dots = "Dots are the measured curve’s points." if measured else ""
    modelled = "A line without dots is modelled." if any(not s.dots for s in series) else ""
    caption = " ".join(
        filter(None, (left_out, dots, modelled, "Costs are at capacity." * is_priced))
    )
    return Exhibit(headline, line_chart(series, axes, plain(headline), marker), (caption,))


def _by_size(case: Case) -> Exhibit:
    name, least, most = _SIZES[case.kind]
    size = case.ranked[0].amount(name)
    lines = along(
        case,
        name,
        np.geomspace(max(size * least, min(size, 1)), size * most, _STEPS).tolist(),
        "time_s",
    )
    series: Sequence[Series] = [
        Series(each.short, lines[each.id]) for each in case.options if each.id in lines
    ]
    series, left_out = leading(series)
    headline = _contrast(case, "time_s", "it takes", name)
    axes = axis_of(name, is_log=True), axis_of("time_s", is_log=True)
    chart = line_chart(series, axes, plain(headline), (size, f"This job: {worded(name, size)}"))
    return Exhibit(
        headline,
        chart,
        (f"Modelled. A ratio of these times is not a speed-up of the job. {left_out}",),
    )


def _contrast(case: Case, outcome: str, verb: str, name: str) -> Text:
    best, *others = case.ranked
    where = say("At {}" if name != "batch_per_gpu" else "At {} tokens per GPU", best[name])
    first = say("{}, {} {} on {}", where, verb, best[outcome], best.short)
    rival = say(" and {} on {}", others[0][outcome], others[0].short) if others else ()
    return (*first, *rival, ".")


def _ranking(case: Case, options: Sequence[Ledger]) -> Exhibit:
    name = case.scenario.objective
    spans = [
        Span(
            each.short,
            0,
            each.amount(name),
            plain(say("{}", each[name])),
            each.result.rank == 1,
            (each.result.value_low or 0, each.result.value_high or 0) if each.band() else None,
        )
        for each in options
    ]
    has_bands = any(each.whisker for each in spans)
    if not case.ranked:
        headline = f"{label(name)}, though no option meets the requirements."
    elif case.report.too_close == "bands":
        headline = f"{options[0].short} leads, but not by more than the model’s error."
    else:
        headline = f"{label(name)} is least with {options[0].short}."
    caption = (
        "Modelled. Each line is the model’s 80% band." if has_bands else "Derived from the prices."
    )
    description = "; ".join(f"{each.name}: {each.label}" for each in spans)
    chart = span_chart(spans, axis_of(name), f"The {lower_first(label(name))}. {description}")
    return Exhibit((headline,), chart, (caption,))
