"""Page one."""

from collections.abc import Iterator, Sequence

from nvspec.catalog.prices import ITEMS
from nvspec.catalog.working import sentence
from nvspec.core.display import listed, lower_first, quantity
from nvspec.decide.values import CLAIMED, UsedInput
from nvspec.report.decision import accuracy
from nvspec.report.decision.argument import argument
from nvspec.report.decision.case import Case
from nvspec.report.decision.labels import label, some_of
from nvspec.report.decision.ledger import Ledger
from nvspec.report.decision.model import Row, Section, Summary, Table
from nvspec.report.decision.recommendation import reason, recommendation
from nvspec.report.decision.tables import MOST_COLUMNS, full_name, named_rows, option_row, turned
from nvspec.report.decision.traced import Piece, Text, Traced, all_of, say
from nvspec.report.decision.turning import Turn, conditions, margin, turns
from nvspec.report.figures import is_money

_BESIDE_THE_RESULT = {
    "serving": (
        "systems",
        "usd_per_year",
        "capacity_tokens_per_s",
        "usd_per_million_tokens",
        "site_kw",
    ),
    "training": ("days", "cost_usd", "systems", "capital_usd", "site_kw"),
    "ownership": ("systems", "capital_usd", "energy_usd_per_year", "site_kw"),
    "collective": ("busbw_gb_per_s", "modelled_exposed_s"),
    "decode": ("tokens_per_s_per_gpu", "memory_bytes"),
    "dispatch": (),
}
_MOST_BREAK_EVENS, _MOST_TURNED_COLUMNS = 4, 4
_MAIN_PRICES = ("usd_per_gpu_hour", "purchase_usd")


def summary(case: Case, corrections: Sequence[Text]) -> Summary:
    return Summary(
        recommendation=recommendation(case),
        placeholders=_placeholder_warning(case),
        options=Section(tables=(_options(case),), remarks=tuple(_unranked(case))),
        chart=argument(case),
        mind_changers=tuple(_mind_changers(case)),
        corrections=tuple(corrections),
        confidence=tuple(_confidence(case)),
        next_step=_next_step(case),
    )


def _options(case: Case) -> Table:
    options, objective = case.options, case.scenario.objective
    is_bought = all(each.values.get("pricing") == "own" for each in options)
    beside = [
        name
        for name in _BESIDE_THE_RESULT[case.kind]
        if name != objective and (is_bought or name not in ("capital_usd", "energy_usd_per_year"))
    ]

    def outcome(option: Ledger) -> Piece | None:
        if option.result.rank:
            return option[objective]
        return say("{}, not ranked", option[objective]) if option[objective] else "not ranked"

    def share(option: Ledger) -> Piece | None:
        return case.share(option) if case.has_draws and option.result.rank else None

    rows = [
        *option_row(label(objective), options, outcome, is_key=True),
        *option_row("80% band of the model", options, Ledger.band),
        *option_row("Chance of coming first", options, share),
        *named_rows(beside, options),
        *_hardware(options),
    ]
    is_wide = len(options) > MOST_COLUMNS
    shown = rows[:_MOST_TURNED_COLUMNS] if is_wide else rows
    table = Table(((), *map(full_name, options)), tuple(shown), "options")
    return turned(table) if is_wide else table


def _hardware(options: Sequence[Ledger]) -> Iterator[Row]:
    yield from named_rows(["gpus_per_domain"], options)
    yield from option_row("Per GPU inside a domain, one-way", options, inside_rate)
    yield from option_row("Per GPU between domains, one-way", options, outside_rate)


def inside_rate(option: Ledger) -> Traced | None:
    if option.amount("gpus_per_domain") == 1:
        return None
    return option.hardware(
        "host_bandwidth" if option.values.get("via") == "pcie" else "gpu_bandwidth"
    )


def outside_rate(option: Ledger) -> Traced | None:
    """In bytes like the fabric's, so that the two can be compared."""
    name = "nic_gbit_per_gpu"
    if not (rate := option[name]):
        return None
    return Traced(
        quantity(option.amount(name) / CLAIMED[name][1], "bandwidth"), rate.basis, rate.working
    )


def _unranked(case: Case) -> Iterator[Text]:
    by_reason: dict[str, list[Ledger]] = {}
    for option in case.options:
        if not option.result.rank:
            by_reason.setdefault(reason(option).text, []).append(option)
    for group in by_reason.values():
        yield say(
            "{} {} not ranked. {}.",
            listed([each.short for each in group]),
            "is" if len(group) == 1 else "are",
            reason(group[0]),
        )


def _is_placeholder(used: UsedInput, case: Case) -> bool:
    """A price of prices.csv is real only if a vendor gave it."""
    source = case.specs.evidence.vocabulary.sources.get(used.source or "")
    is_a_price = is_money(used.name) and (used.name in ITEMS or used.name in _MAIN_PRICES)
    return is_a_price and source is not None and source.kind != "vendor"


def placeholders(case: Case) -> dict[str, list[Ledger]]:
    """The options by each price of theirs that stands in for a quote."""
    found: dict[str, list[Ledger]] = {}
    for option in case.ranked:
        for used in option.inputs.values():
            if _is_placeholder(used, case):
                found.setdefault(used.name, []).append(option)
    return dict(sorted(found.items(), key=lambda item: item[0] not in _MAIN_PRICES))


def _placeholder_warning(case: Case) -> Text:
    def told(name: str, options: Sequence[Ledger]) -> Text:
        values = {number.text: number for each in options if (number := each[name])}
        if name not in _MAIN_PRICES or len(values) > MOST_COLUMNS:
            return (f"the {lower_first(label(name))}",)
        return say("the {} ({})", lower_first(label(name)), all_of(values.values()))

    prices = [told(name, options) for name, options in placeholders(case).items()]
    return (
        say("Estimates or assumptions, not quotes, stand in for {}.", all_of(prices))
        if prices
        else ()
    )


def _mind_changers(case: Case) -> Iterator[Text]:
    groups: dict[tuple[object, ...], list[Turn]] = {}
    for turn in turns(case):
        groups.setdefault((turn.key, turn.winner.id), []).append(turn)
    for group in list(groups.values())[:_MOST_BREAK_EVENS]:
        key, winner = group[0].key, group[0].winner
        subject = case.label(key)
        yield say(
            "{} wins if {}, now {}, is {}.",
            winner.short,
            subject,
            case.input(key),
            conditions(group),
        )
    if (
        len(groups) < _MOST_BREAK_EVENS
        and len(case.ranked) > 1
        and case.report.too_close != "margin"
    ):
        yield say("{} would draw level if {}.", case.ranked[1].short, margin(case))
    if case.ranked and "site_kw" in (best := case.ranked[0]).result.outcomes and not best.is_rented:
        yield say(
            "The site may not be able to supply and cool the {} of {}.", best["site_kw"], best.short
        )
    else:
        yield ("A measurement of your own job overrules every figure here.",)


def _confidence(case: Case) -> Iterator[Text]:
    if case.has_draws:
        best = case.ranked[0]
        is_stated = any(each.is_stated for each in case.report.sensitivity)
        drawn = ["the inputs’ ranges"] * is_stated + ["the model’s error"] * (
            case.basis == "modelled"
        )
        yield say(
            "{} comes first in {} of random draws from {}.",
            best.short,
            case.share(best),
            listed(drawn),
        )
        if not is_stated:
            yield ("No input was given a range, so that is too high.",)
    elif len(case.ranked) > 1:
        yield ("No input was given a range, so there are no odds.",)
    undrawn = [
        case.label(case.scenario.key(each.input))
        for each in case.report.sensitivity
        if not each.is_stated and {each.winner_at_low, each.winner_at_high} != {case.report.winner}
    ]
    if undrawn:
        yield say(
            "A change of a fifth in {}, which has no range, would overturn the result.", undrawn[0]
        )
    if measured := [each for each in case.ranked if each.option.curve]:
        count = len({each.option.curve.source for each in measured if each.option.curve})
        whose = (
            "The throughput"
            if len(measured) == len(case.ranked)
            else f"The throughput of {_named(measured)}"
        )
        yield say(
            "{} is measured, by {}.",
            whose,
            "a single source" if count == 1 else "different sources, whose methods may differ",
        )
    if case.basis == "modelled":
        yield accuracy.headline(case)
    if borrowing := [each for each in case.ranked if "borrows" in each.result.basis]:
        yield say("The hardware of {} was never measured for this job.", _named(borrowing))
    if case.kind == "ownership":
        yield ("The options are taken to do the same work: speed is not compared.",)
    if not case.ranked:
        yield ("With no option ranked, there is nothing to be sure of yet.",)


def _next_step(case: Case) -> Text:
    if not case.ranked:
        return ("Settle which requirement can give, and brief again.",)
    finalists, steps = case.ranked[:2], []
    if doubtful := next((turn for turn in turns(case) if turn.is_in_range), None):
        steps.append(f"settle {case.label(doubtful.key)}, which could go either way")
    priced = placeholders(case)
    unquoted = [each for each in finalists if any(each in priced.get(n, ()) for n in _MAIN_PRICES)]
    if unquoted and is_money(case.scenario.objective):
        steps.append(f"get a written quote for {_named(unquoted)}")
    if case.kind != "ownership" and "benchmarks" not in case.scenario.evidence:
        is_said = steps and len(finalists) > 1 and unquoted == finalists and "quote" in steps[-1]
        steps.append(f"run your own job on {'both' if is_said else _named(finalists)}")
    steps = steps or [f"confirm the terms and the delivery date of {finalists[0].short}"]
    return (" ".join(map(sentence, steps)),)


def _named(options: Sequence[Ledger]) -> str:
    return some_of([each.short for each in options])
