"""How each option does the job, and where its time goes."""

from collections.abc import Sequence
from dataclasses import replace

from nvspec.core.display import lower_first
from nvspec.decide.study import standings
from nvspec.report.decision import methods
from nvspec.report.decision.case import Case, ledgers
from nvspec.report.decision.labels import (
    label,
    percent,
)
from nvspec.report.decision.ledger import Ledger
from nvspec.report.decision.model import Cell, Row, Section
from nvspec.report.decision.tables import NOTHING, named_rows, option_row, side_by_side
from nvspec.report.decision.traced import Text, Topic, Traced, Working, say

_OUTCOMES = (
    *("tp", "pp", "cp", "ep", "vpp", "micro_batch", "sharding", "recompute_used", "batch_per_gpu"),
    *("memory_bytes", "mfu", "tokens_per_s_per_gpu", "systems", "gpus_paid", "site_kw"),
    *("energy_kwh", "usd_per_year", "usd_per_million_served"),
)


def outcomes_section(case: Case) -> Section | None:
    options = case.ranked
    if case.kind not in ("training", "serving") or not options:
        return None
    shown = [
        name
        for name in _OUTCOMES
        if any(each.values.get(name) != 1 for each in options) or name == "systems"
    ]
    memory = option_row(
        "GPU memory of one system", options, lambda each: each.hardware("hbm_capacity")
    )
    return Section(tables=side_by_side(options, [*named_rows(shown, options), *memory]))


def time_section(case: Case) -> Section | None:
    if case.kind == "ownership" or not case.ranked:
        return None
    options, remarks = [each for each in case.ranked if each.is_modelled], []
    if not options:
        options = _as_modelled(case)
        remarks.append(_about_the_curves(case, options))
    if not options:
        return Section(tuple(remarks))
    longest = max(each.amount("time_s") for each in options)

    def row(name: str) -> Row:
        cells = (
            Cell(say("{}", each[name]), each.amount(name) / longest)
            if each.amount(name)
            else NOTHING
            for each in options
        )
        title = f"Time of {methods.STEPS[case.kind]}" if name == "time_s" else label(name)
        return Row((title,), tuple(cells), is_key=name == "time_s")

    parts = [
        name for name in methods.PARTS[case.kind] if any(each.amount(name) for each in options)
    ]
    tables = side_by_side(options, [*map(row, parts), row("time_s")])
    return Section((*remarks, _largest_part(case, options)), tables=tables)


def _as_modelled(case: Case) -> list[Ledger]:
    """The ranked options without their curves, if the scenario says enough for the model."""
    options = tuple(
        replace(each.option, curve=None, inputs={**each.option.inputs, "tokens_counted": "output"})
        for each in case.ranked
        if {"model", "context_len"} <= each.option.inputs.keys()
    )
    if not options:
        return []
    scenario = replace(case.scenario, options=options)
    found = {
        each.id: each for each in ledgers(scenario, standings(scenario, case.specs), case.specs)
    }
    for each in found.values():
        each.short, each.aside = case.option(each.id).short, ", in the model"
    return [found[each.id] for each in options if found[each.id].is_modelled]


def _about_the_curves(case: Case, modelled: Sequence[Ledger]) -> Text:
    opening = "A measured curve does not say where its time goes."
    if not modelled:
        is_named = all(
            {"model", "context_len"} <= each.option.inputs.keys() for each in case.ranked
        )
        lack = (
            "finds no layout for this speed"
            if is_named
            else "needs the model and the context length"
        )
        return (f"{opening} The decode model, which would, {lack}.",)
    told = say(
        "{} This is the decode model’s split at the same speed, which the ranking does not use.",
        opening,
    )
    if len(modelled) < 2:
        return told

    def gap(first: Ledger, second: Ledger, source: Case) -> Traced:
        name = "tokens_per_s_per_gpu"
        text = source.times(first.amount(name) / second.amount(name))
        words = say("{} ÷ {} = {}", first[name], second[name], text)
        return source.computed(Topic("Ratio of throughputs"), text, words)

    first, second = modelled[:2]
    return told + say(
        " The model, which leaves out prompts and speculative decoding, gives {} {} the"
        " throughput per GPU of {}; the curves give it {}.",
        first.short,
        gap(first, second, replace(case, options=tuple(modelled))),
        second.short,
        gap(case.option(first.id), case.option(second.id), case),
    )


def _largest_part(case: Case, options: Sequence[Ledger]) -> Text:
    if case.kind == "collective":
        return (
            "The bars set the modelled time against a ring at nominal rates, and against the"
            " floor that no algorithm beats.",
        )
    first = options[0]
    largest = max(methods.PARTS[case.kind], key=first.amount)
    told = say("On {} the largest part is {}.", first.short, lower_first(label(largest)))
    return (*told, *traffic(first, " ")) if case.kind != "dispatch" else told


def traffic(option: Ledger, before: str = "") -> Text:
    """The share of the time that a quicker interconnect could take away."""
    parts = [n for n in methods.PARTS[option.kind] if n.endswith("_exposed_s") and option.amount(n)]
    text = percent(sum(map(option.amount, parts)) / option.amount("time_s"))
    about = Topic("Share of traffic", "The traffic that compute does not hide ÷ the whole time.")
    sums = say(" + ".join(["{}"] * len(parts)) or "0", *(option[name] for name in parts))
    share = Traced(
        text,
        "modelled",
        Working(about, option.short, say("({}) ÷ {} = {}", sums, option["time_s"], text)),
    )
    return say(
        "{}Traffic between GPUs takes {} of the time on {}, which is the most that a quicker"
        " interconnect could save in this layout.",
        (before,),
        share,
        option.short,
    )
