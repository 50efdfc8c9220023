"""Cost against demand, in whole boxes and racks."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from nvspec.decide.rows import outcomes
from nvspec.engine.counting import rounded_up
from nvspec.report.decision.argument import along, axis_of, leading
from nvspec.report.decision.case import Case
from nvspec.report.decision.ledger import Ledger
from nvspec.report.decision.model import Exhibit, Section
from nvspec.report.decision.plots import Point, Series, line_chart
from nvspec.report.decision.recommendation import fleet
from nvspec.report.decision.traced import Text, plain, say
from nvspec.report.decision.turning import DEMAND, conditions, turns

_STEPS, _MOST_TOLD = 300, 4
_WHOLE = "Boxes and racks are bought whole"
_METHODS = {
    "serving": f"{_WHOLE}, and run at the target speed.",
    "training": f"Modelled. {_WHOLE}, and each GPU keeps the throughput of its layout above.",
    "ownership": f"{_WHOLE}.",
}
_AXES = {
    "training": ("tokens_per_s_per_gpu", "Training pace"),
    "ownership": ("gpus", "GPUs needed"),
}


def demand_section(case: Case) -> Section | None:
    options = [each for each in case.ranked if each["usd_per_year"]]
    if not options or case.kind not in _METHODS:
        return None
    best = options[0]
    if case.kind == "serving":
        now, axis = best.amount(DEMAND), axis_of(DEMAND)
        lines = along(case, DEMAND, _demands(now), "usd_per_year")
    else:
        rates = {each.id: each.amount("tokens_per_s_per_gpu") or 1.0 for each in options}
        now, axis = rates[best.id] * best.amount("gpus"), axis_of(*_AXES[case.kind])
        lines = {each.id: _by_gpus(each, _demands(now), rates[each.id]) for each in options}
    series, left_out = leading(
        [
            Series(each.short, _stepped(lines[each.id]))
            for each in case.options
            if lines.get(each.id)
        ]
    )
    headline = _headline(case, lines, now)
    marker = f"Pace of {best.short}" if case.kind == "training" else f"Now: {axis.write(now)}"
    axes = axis, axis_of("usd_per_year")
    chart = line_chart(series, axes, plain(headline), (now, marker), has_steps=True)
    exhibit = Exhibit(headline, chart, (f"{_METHODS[case.kind]} {left_out}",))
    return Section(tuple(map(_as_planned, options[:_MOST_TOLD])), exhibit)


def _headline(case: Case, lines: Mapping[str, Sequence[Point]], now: float) -> Text:
    if crossings := [turn for turn in turns(case) if turn.key.name == DEMAND]:
        same = [each for each in crossings if each.winner is crossings[0].winner]
        return say("{} wins at a demand {}.", same[0].winner.short, conditions(same))
    costs = {option: usd for option, points in lines.items() for at, usd in points if at == now}
    cheapest = [option for option, usd in costs.items() if usd == min(costs.values())]
    if len(cheapest) != 1 or len(costs) == 1:
        return ("The cost rises a whole box or rack at a time.",)
    return say("For the same work, {} costs least a year.", case.option(cheapest[0]).short)


def _as_planned(option: Ledger) -> Text:
    told = say(
        "As planned, {} takes {} of {} GPUs, for {} a year",
        option.short,
        fleet(option),
        option["domain_gpus"],
        option["usd_per_year"],
    )
    if option.kind == "serving":
        return say("{}, and carries up to {}.", told, option["capacity_tokens_per_s"])
    if option.kind == "training":
        return say("{}, and is done in {}.", told, option["days"])
    return (*told, ".")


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
    if len({usd for _, usd in points}) > _STEPS / 2:
        # The steps are finer than the points, and would be drawn too large.
        return list(points)
    corners = [(0.0, points[0][1])]
    for (before, level), (_, usd) in pairwise(points):
        if usd != level:
            corners += [(before, level), (before, usd)]
    return [*corners, points[-1]]
