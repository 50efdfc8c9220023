"""A studied scenario with its options' ledgers: what every section of the briefing starts from."""

import string
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from nvspec.catalog.specset import SpecSet
from nvspec.core.display import lower_first, significant
from nvspec.decide.bills import bills
from nvspec.decide.break_even import BreakEven, break_evens
from nvspec.decide.odds import DRAWS, searched_inputs
from nvspec.decide.scenario import Key, Scenario
from nvspec.decide.study import OptionResult, ScenarioReport, study
from nvspec.decide.values import value_of
from nvspec.report.decision.labels import DERIVED_DIGITS, MODELLED_DIGITS, label
from nvspec.report.decision.ledger import Ledger
from nvspec.report.decision.traced import Piece, Topic, Traced, Working, say

_LONGEST_SHORT_NAME = 30
_MOST_ADDED_BREAK_EVENS = 3
_ODDS = Topic(
    "Chance of coming first",
    f"{DRAWS:,} seeded draws. Each input with a range is drawn from a triangle between its ends"
    " that peaks at its value, and the model’s error from its band, once for each system.",
)


@dataclass(frozen=True)
class Case:
    """`options` are in the order of rank."""

    scenario: Scenario
    report: ScenarioReport
    options: tuple[Ledger, ...]
    specs: SpecSet

    @cached_property
    def ranked(self) -> list[Ledger]:
        return [each for each in self.options if each.result.rank]

    @property
    def kind(self) -> str:
        return self.scenario.kind.name

    @property
    def basis(self) -> str:
        """Of a result that draws on all ranked options."""
        return "modelled" if any(each.is_modelled for each in self.ranked) else "derived"

    @property
    def digits(self) -> int:
        return MODELLED_DIGITS if self.basis == "modelled" else DERIVED_DIGITS

    def option(self, option_id: str) -> Ledger:
        return next(each for each in self.options if each.id == option_id)

    def label(self, key: Key) -> str:
        """An input as a sentence names it."""
        owner = f" of {self.option(key.option).short}" if key.option else ""
        return f"the {lower_first(label(key.name))}{owner}"

    def input(self, key: Key) -> Traced | None:
        owners = [self.option(key.option)] if key.option else self.options
        return next((each[key.name] for each in owners if key.name in each.inputs), None)

    def computed(self, topic: Topic, text: str, words: Piece, who: str = "") -> Traced:
        return Traced(text, self.basis, Working(topic, who, say("{}", words)))

    def times(self, ratio: float, unlike: float = 1) -> str:
        digits = self.digits + (significant(ratio, self.digits) == unlike)
        return f"{significant(ratio, digits):,.12g}x"

    def share(self, option: Ledger) -> Traced:
        won = option.result.win_share or 0
        text = "over 99%" if 0.99 < won < 1 else "under 1%" if 0 < won < 0.01 else f"{won:.0%}"
        words = f"{round(won * DRAWS):,} of {DRAWS:,}."
        return self.computed(_ODDS, text, words, option.short)

    @property
    def has_draws(self) -> bool:
        """Without a range or a model, every draw is the same."""
        is_stated = any(each.is_stated for each in self.report.sensitivity)
        return len(self.ranked) > 1 and (is_stated or self.basis == "modelled")


def studied(scenario: Scenario, specs: SpecSet) -> Case:
    # Only a scenario's claims need its sweep here.
    report = study(scenario if scenario.claims else replace(scenario, sweep={}), (), specs)
    report = replace(
        report, break_evens=report.break_evens + _more_break_evens(scenario, report, specs)
    )
    return Case(scenario, report, ledgers(scenario, report.options, specs), specs)


def ledgers(
    scenario: Scenario, results: Sequence[OptionResult], specs: SpecSet
) -> tuple[Ledger, ...]:
    costs, names = bills(scenario, results, specs), [each.name for each in scenario.options]
    is_clear = max(map(len, names)) <= _LONGEST_SHORT_NAME and len(set(names)) == len(names)
    shorts = {
        each.id: each.name
        if is_clear
        else f"Option {string.ascii_uppercase[n] if n < 26 else n + 1}"
        for n, each in enumerate(scenario.options)
    }
    return tuple(Ledger(scenario, r, costs.get(r.id), shorts[r.id], specs) for r in results)


def _more_break_evens(
    scenario: Scenario, report: ScenarioReport, specs: SpecSet
) -> tuple[BreakEven, ...]:
    """Of the inputs that matter most, though they have no range. None may need a new search."""
    if report.winner is None:
        return ()
    names = ["demand_tokens_per_s"] * (report.kind == "serving")
    names += (each.input for each in report.sensitivity[:_MOST_ADDED_BREAK_EVENS])
    known = {each.input for each in report.break_evens}
    values = {
        key: value
        for key in map(scenario.key, names)
        if str(key) not in known
        and key.name not in searched_inputs(scenario)
        and (value := _shared_value(scenario, key, specs))
    }
    return tuple(break_evens(scenario, values, report.winner, specs))


def _shared_value(scenario: Scenario, key: Key, specs: SpecSet) -> float | None:
    given = {each.inputs.get(key.name) for each in scenario.options_of(key)}
    return value_of(scenario, key, specs) if len(given) == 1 else None
