"""The recommendation in three sentences: what to do, against what, and unless what."""

from nvspec.core.display import lower_first
from nvspec.decide.study import overlapping
from nvspec.report.decision.case import Case
from nvspec.report.decision.labels import some_of
from nvspec.report.decision.ledger import Ledger
from nvspec.report.decision.methods import STEPS
from nvspec.report.decision.model import Recommendation
from nvspec.report.decision.traced import Text, Topic, Traced, Working, joined, say
from nvspec.report.decision.turning import DEMAND, margin, turns

TOO_CLOSE = "Too close to call"
_RESULTS = {"usd_per_year": "{} a year", "cost_usd": "{} for the run"}
_RATIO = Topic("Lead", "The next best’s result ÷ the winner’s.")
_REQUIREMENTS = Topic("Why an option is not ranked")


def recommendation(case: Case) -> Recommendation:
    if not case.ranked:
        nearest = case.options[0]
        return Recommendation(
            "Choose none",
            (
                (": no option meets the requirements.",),
                say("{} is ruled out ({}).", nearest.short, reason(nearest, is_inside=True)),
                ("Relax a requirement, supply what is missing or add an option, then ask again.",),
            ),
        )
    best = case.ranked[0]
    if case.report.too_close:
        return Recommendation(TOO_CLOSE, (_close(case), _leaning(case), _unless(case)))
    action = f"{best.option.action.rstrip('.')}, and choose" if best.option.action else "Choose"
    first = say(": it {}.", _job(best, case))
    return Recommendation(f"{action} {_introduced(best)}", (first, _next_best(case), _unless(case)))


def _introduced(option: Ledger) -> str:
    return option.name if option.short == option.name else f"{option.short} ({option.name})"


def reason(option: Ledger, *, is_inside: bool = False) -> Traced:
    """Why it is not ranked, as a sentence or to go inside one. The note has the remedy too."""
    problem = option.result.problem or ""
    text = problem.partition(". ")[0].rstrip(".")
    text = lower_first(text) if is_inside else text
    basis = "modelled" if "layout" in problem or option.is_modelled else "derived"
    return Traced(text, basis, Working(_REQUIREMENTS, option.short, (problem,)))


def result(option: Ledger) -> Text:
    name = option.scenario.objective
    return say(_RESULTS.get(name, "{}"), option[name])


def fleet(option: Ledger) -> Text:
    subject = option.specs.evidence.vocabulary.subject(option.result.system)
    noun = {"server": "box", "rack": "rack"}.get(subject.kind, "system")
    plural = noun if option.amount("systems") == 1 else {"box": "boxes"}.get(noun, f"{noun}s")
    return say("{} {}", option["systems"], plural)


def _job(option: Ledger, case: Case) -> Text:
    objective = case.scenario.objective
    if case.kind == "serving":
        demand = say(
            "carries {} at {} per user",
            option["demand_tokens_per_s"],
            option["tokens_per_s_per_user"],
        )
        if objective == "usd_per_year":
            return say("{} on {}, for {}", demand, fleet(option), result(option))
        return say("{} on {}", demand, result(option))
    if case.kind == "training":
        cost = say(", for {}", option["cost_usd"]) if option["cost_usd"] else ()
        return say("trains the model in {}{}", option["days"], cost)
    if case.kind == "ownership":
        return say("costs {}", result(option))
    return say("takes {} for {}", result(option), STEPS[case.kind])


def _next_best(case: Case) -> Text:
    best, *others = case.ranked
    if not others and len(case.options) == 1:
        return ("No other option was put forward.",)
    if not others:
        other, *rest = case.options[1:]
        more = (f", as {'is' if len(rest) == 1 else 'are'} {some_of([o.short for o in rest])}",)
        return say(
            "{} is ruled out ({}){}.",
            other.short,
            reason(other, is_inside=True),
            more if rest else (),
        )
    name, second = case.scenario.objective, others[0]
    text = case.times(second.amount(name) / best.amount(name))
    ratio = case.computed(_RATIO, text, say("{} ÷ {} = {}", second[name], best[name], text))
    needs = (
        say("{} and ", fleet(second)) if (case.kind, name) == ("serving", "usd_per_year") else ()
    )
    return say(
        "The next best, {}, takes {}{}, {} as much.", second.short, needs, result(second), ratio
    )


def _close(case: Case) -> Text:
    best, second = case.ranked[:2]
    both = say(
        ": {} takes {}, against {} for {}",
        _introduced(best),
        result(best),
        second[case.scenario.objective],
        second.short,
    )
    if case.report.too_close == "margin":
        return say("{}, a gap too small for the inputs to show.", both)
    if case.report.too_close == "draws":
        return say("{}, but the inputs’ ranges often reverse that.", both)
    rivals = [case.option(each.id).short for each in overlapping([o.result for o in case.ranked])]
    if rivals == [second.short]:
        return say("{}, but their bands overlap.", both)
    return say("{}, but the leader’s band overlaps that of {}.", both, some_of(rivals))


def _leaning(case: Case) -> Text:
    likeliest = max(case.ranked, key=lambda each: each.result.win_share or 0)
    if case.report.too_close == "margin" or not case.has_draws:
        return (
            "Decide on what this comparison leaves out, such as delivery, cooling and support.",
        )
    action = (
        f" ({lower_first(likeliest.option.action.rstrip('.'))})" if likeliest.option.action else ""
    )
    lean = say("If you must choose now, lean to {}", likeliest.short + action)
    if case.report.too_close == "bands" and len({each.result.system for each in case.ranked}) == 1:
        return say("{}, which is ahead as long as the model errs alike for each.", lean)
    return say("{}, which comes first in {} of the draws.", lean, case.share(likeliest))


def _unless(case: Case) -> Text:
    if found := turns(case):
        first = found[0]
        others = [
            turn
            for turn in found
            if turn.winner is first.winner and turn.key != first.key
            if turn.is_in_range or turn.key.name == DEMAND
        ]
        clauses = (
            say("{} is {} {}", case.label(t.key), t.side, t.at) for t in (first, *others[:1])
        )
        return say("{} wins instead if {}.", first.winner.short, joined(clauses, last=", or if "))
    if len(case.ranked) == 1:
        return ("There is no break-even, since no other option won at any value tried.",)
    if case.ranked[0].result.value == case.ranked[1].result.value:
        return ("The two are at their break-even as the inputs stand.",)
    return say("{} would break even only if {}.", case.ranked[1].short, margin(case))
