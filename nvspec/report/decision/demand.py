"""Cost against demand, in whole boxes and racks."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from nvspec.decide.rows import outcomes
from nvspec.engine.counting import rounded_up
from nvspec.report.decision.argument import along, axis_of, leading
from nvspec.report.decision.case import Case
from nvspec.report.decision.labels import (
    DERIVED_DIGITS,
    MODELLED_DIGITS,
    rounded,
)
from nvspec.report.decision.ledger import Ledger
from nvspec.report.decision.model import Exhibit, Section
from nvspec.report.decision.plots import Point, Series, line_chart
from nvspec.report.decision.recommendation import fleet
from nvspec.report.decision.traced import Text, plain, say
from nvspec.report.decision.turning import DEMAND, conditions, turns

_STEPS = 300


def demand_section(case: Case) -> Section | None:
    options = [each for each in case.ranked if each["usd_per_year"]]
    if not options or case.kind not in ("serving", "training", "ownership"):
        return None
    best = options[0]
    if case.kind == "serving":
        now, axis = best.amount(DEMAND), axis_of(DEMAND)
        lines = along(case, DEMAND, _demands(now), "usd_per_year")
        method = "Each step is one more box or rack, at the target speed."
    else:
        rates = {each.id: each.amount("tokens_per_s_per_gpu") or 1.0 for each in options}
        now = rates[best.id] * best.amount("gpus")
        is_training = case.kind == "training"
        axis = (
            axis_of("tokens_per_s_per_gpu", "Training pace")
            if is_training
            else axis_of("gpus", "GPUs needed")
        )
        lines = {each.id: _by_gpus(each, _demands(now), rates[each.id]) for each in options}
        method = "Each step is one more box or rack." + is_training * (
            " Each GPU is taken to keep the throughput of its layout above, so the lines are"
            " modelled."
        )
    series: Sequence[Series] = [
        Series(each.short, _stepped(lines[each.id])) for each in case.options if lines.get(each.id)
    ]
    series, left_out = leading(series)
    crossings = [turn for turn in turns(case) if turn.key.name == DEMAND]
    headline: Text = ("Cost a year rises in steps, since systems are bought whole.",)
    if crossings:
        same = [each for each in crossings if each.winner is crossings[0].winner]
        headline = say("{} wins at a demand {}.", same[0].winner.short, conditions(same))
    chart = line_chart(
        series,
        (axis, axis_of("usd_per_year")),
        plain(headline),
        (
            now,
            "This plan:"
            f" {rounded(now, DERIVED_DIGITS if case.kind != 'training' else MODELLED_DIGITS)}",
        ),
        has_steps=True,
    )
    return Section(
        exhibit=Exhibit(headline, chart, (f"{method} {left_out}",)),
        paragraphs=tuple(_spare(each) for each in options[:3]),
    )


def _spare(option: Ledger) -> Text:
    room = (
        say(", and carries up to {}", option["capacity_tokens_per_s"])
        if option.kind == "serving"
        else ()
    )
    return say(
        "{} takes {} of {} GPUs, for {} a year{}.",
        option.short,
        fleet(option),
        option["domain_gpus"],
        option["usd_per_year"],
        room,
    )


def _demands(now: float) -> list[float]:
    return sorted({now, *np.linspace(0, 2 * now, _STEPS + 1)[1:].tolist()})


def _by_gpus(option: Ledger, demands: Sequence[float], rate: float) -> list[Point]:
    assert option.bill
    cases = pl.DataFrame({"demand": demands}).with_columns(
        **{name: pl.lit(value) for name, value in option.bill.case.items()}
    )
    costs = outcomes(
        "ownership", cases.with_columns(gpus=rounded_up(pl.col("demand") / rate)), option.specs
    )
    return [(at, usd) for at, usd in zip(demands, costs["usd_per_year"], strict=True) if usd]


def _stepped(points: Sequence[Point]) -> list[Point]:
    """The corners of a staircase whose steps end at these points."""
    corners = [(0.0, points[0][1])]
    for (before, level), (_, usd) in pairwise(points):
        if usd != level:
            corners += [(before, level), (before, usd)]
    return [*corners, points[-1]]
