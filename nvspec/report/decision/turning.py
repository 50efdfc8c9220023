"""What would have to change for another option to win."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from nvspec.decide.break_even import BreakEven, Crossing
from nvspec.decide.scenario import Key
from nvspec.report.decision.case import Case
from nvspec.report.decision.labels import percent, worded
from nvspec.report.decision.ledger import Ledger
from nvspec.report.decision.traced import Text, Topic, Traced, joined, say

DEMAND = "demand_tokens_per_s"
_BREAK_EVEN = Topic(
    "Break-even",
    "The whole ranking is worked out again while one input moves and the others stay. This is the"
    " nearest value, within 100 times its own, at which another option wins.",
)
_MARGIN = Topic("Margin", "1 − the winner’s result ÷ the next best’s.")
_NOUNS = {"usd_per_year": "cost", "cost_usd": "cost", "gpus_per_demand": "need for GPUs"}


@dataclass(frozen=True)
class Turn:
    """`distance` is the factor between the input and its break-even."""

    key: Key
    side: str
    at: Traced
    winner: Ledger
    is_in_range: bool
    distance: float


def turns(case: Case) -> list[Turn]:
    """Those within an input's stated range first. Of each sort the demand, then the nearest."""
    found = (turn for each in case.report.break_evens for turn in turns_of(each, case))
    return sorted(
        found, key=lambda turn: (not turn.is_in_range, turn.key.name != DEMAND, turn.distance)
    )


def turns_of(found: BreakEven, case: Case) -> Iterator[Turn]:
    key = case.scenario.key(found.input)
    low, high = case.scenario.uncertainty.get(key, (found.value, found.value))
    for side, crossing in (("below", found.below), ("above", found.above)):
        if crossing:
            ends = sorted((crossing.value, found.value))
            yield Turn(
                key,
                side,
                _traced(key, side, crossing, found.value, case),
                case.option(crossing.winner),
                low <= crossing.value <= high,
                ends[1] / ends[0] if ends[0] else math.inf,
            )


def conditions(group: Sequence[Turn]) -> Text:
    """Of one input."""
    return joined((say("{} {}", turn.side, turn.at) for turn in group), last=" or ")


def margin(case: Case) -> Text:
    """How much better the next best would have to be. It has a break-even if no input does."""
    name, (best, second) = case.scenario.objective, case.ranked[:2]
    text = percent(1 - best.amount(name) / second.amount(name)) if second.amount(name) else "0%"
    number = case.computed(_MARGIN, text, say("1 − {} ÷ {} = {}", best[name], second[name], text))
    return say("its {} fell by {}", _NOUNS.get(name, "time"), number)


def _traced(key: Key, side: str, crossing: Crossing, value: float, case: Case) -> Traced:
    # A break-even must not read the same as the input that it is set against.
    text = next(
        each
        for digits in range(case.digits, 8)
        if (each := worded(key.name, crossing.value, digits)) != worded(key.name, value, digits)
        or digits == 7
    )
    words = say(
        "{} wins {} {}, where {} is now {}.",
        case.option(crossing.winner).short,
        side,
        text,
        case.label(key),
        case.input(key),
    )
    return case.computed(_BREAK_EVEN, text, words)
