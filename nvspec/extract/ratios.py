"""Ratios: of two figures, as in "14x PCIe Gen5", or of outcomes, as in "4x faster training"."""

from collections.abc import Iterator
from itertools import product

from nvspec.extract import grammar
from nvspec.extract.bearers import Bearer, Bearers
from nvspec.extract.context import AFTER, BEFORE
from nvspec.extract.lexicon import BUS, FABRIC, NETWORK
from nvspec.extract.quantities import Quantity
from nvspec.extract.readings import Reading, Statement, cheapest_first
from nvspec.extract.sentence import Sentence
from nvspec.extract.subjects import POSSIBLE, named

_REACH = 12
_MOST_SUBJECTS = 4
# What stands for an interconnect, or for a GPU's memory, when it is compared.
_COMPARED = {
    FABRIC: ("gpu_bandwidth",),
    BUS: ("link_bandwidth", "host_bandwidth"),
    NETWORK: ("link_bandwidth", "nic_bandwidth"),
    "hbm_bandwidth": ("hbm_bandwidth",),
}


def ratio_statement(sentence: Sentence, quantity: Quantity, bearers: Bearers) -> Statement | None:
    after = sentence.lows(quantity.last, quantity.last + _REACH)
    end = quantity.last + next(
        (n for n, word in enumerate(after) if word in (";", ",", "while", "but", ")", "—", "and")),
        len(after),
    )
    outcome = _outcome(sentence, quantity, bearers)
    speaks_of_rates = "bandwidth" in sentence.lows(quantity.first - 5, end)
    # One GPU that is "faster" than another is so at some job.
    is_of_products = not any(
        bearers.kind_channel(m.values[0]) for m in sentence.having("name", "family")
    ) and not sentence.having("cue")
    if (
        is_of_products
        and after[:1] == ["faster"]
        and sentence.having("name")
        and "speedup" in bearers.metrics
    ):
        outcome = "speedup"
    if outcome and (not speaks_of_rates or quantity.units == ("%",)):
        subjects = named(sentence, quantity, bearers)
        outright = {s for m, _ in sentence.weighed(quantity, "name") for s in m.values}
        baselines = {
            s
            for m in sentence.having("name", "family")
            if quantity.last <= m.first < end
            for s in m.values
        }
        return Statement(
            sentence,
            quantity,
            cheapest_first(
                Reading(
                    s,
                    outcome,
                    cost
                    + 9
                    * (
                        s in baselines
                        or s not in outright
                        or bearers.kind_channel(s) in (BUS, NETWORK)
                    ),
                )
                for s, cost in subjects.items()
            ),
        )
    if quantity.units == ("%",):
        return None
    is_comparison = bool(
        set(after[:3])
        & (grammar.COMPARATIVES | {"the", "what", "its", "that", "over", "of", "as", "bandwidth"})
    ) or any(m.first == quantity.last for m in sentence.having("name", "family"))
    if not is_comparison:
        return None
    own, other = (
        _sides(sentence, quantity, end, bearers, is_baseline=False),
        _sides(sentence, quantity, end, bearers, is_baseline=True),
    )
    if not other and any(quantity.last <= m.first < end for m in sentence.having("earlier")):
        other = [
            (b, cost)
            for each, cost in own
            if (s := bearers.subjects[each.key.owner].predecessor)
            for b in bearers.of(s, "bandwidth")
            if b.metric == each.metric
        ]
    is_lesser = bool(set(after[:2]) & grammar.LESSER)
    readings = []
    for (one, one_cost), (two, two_cost) in product(own, other):
        is_like = (one.channel == "hbm_bandwidth") == (two.channel == "hbm_bandwidth")
        if one.key != two.key and is_like and one.sizes and two.sizes:
            high, low = (two, one) if is_lesser else (one, two)
            sizes = tuple(a / b for a, b in product(high.sizes, low.sizes))
            readings.append(
                Reading(
                    high.subject,
                    high.metric.id,
                    one_cost + two_cost,
                    True,
                    sizes,
                    (low.subject, low.metric.id),
                )
            )
    is_named = any(m.last <= quantity.first for m in sentence.having("name", "family")) or bool(
        sentence.labels
    )
    is_about_rates = (
        speaks_of_rates
        or any(r.metric != r.baseline[1] for r in cheapest_first(readings)[:1])
        or bool(sentence.peers("bandwidth"))
    )
    return Statement(
        sentence,
        quantity,
        cheapest_first(readings),
        is_incidental=not (is_about_rates and is_named),
    )


def _outcome(sentence: Sentence, quantity: Quantity, bearers: Bearers) -> str | None:
    """A metric that no figure can settle, such as a speed-up."""
    found = [
        (cost + 0.3 * (metric.id == "speedup"), metric.id)
        for mention, cost in sentence.weighed(quantity, "cue")
        for each in mention.values
        if (metric := bearers.metrics.get(each))
        and metric.dimension == "ratio"
        and cost
        <= (
            2.8
            if sentence.low(quantity.last) == "faster"
            and quantity.last < mention.first < quantity.last + _REACH
            else 1.0
        )
        if quantity.units != ("%",) or metric.id == "efficiency_advantage"
    ]
    return min(found)[1] if found else None


def _sides(
    sentence: Sentence, quantity: Quantity, end: int, bearers: Bearers, *, is_baseline: bool
) -> list[tuple[Bearer, float]]:
    """The figures that the words after a ratio, or those before it, may stand for."""
    mentions = [
        m
        for m in sentence.mentions
        if (quantity.last <= m.first < end) == is_baseline
        and (is_baseline or m.last <= quantity.first or m.first >= end)
    ]
    # What is not named on this side is still known from the rest of the sentence.
    rest = [
        (m, BEFORE)
        for m in sentence.having("name")
        if m not in mentions and bearers.kind_channel(m.values[0]) is None
    ]
    side = Sentence(sentence.tokens, mentions, [quantity], [*rest, *sentence.around])
    spoken_of = dict(_channels(side, quantity, bearers, is_baseline))
    is_named = any(m.role == "name" for m in mentions)
    if is_baseline and not (spoken_of or is_named):
        return []
    subjects = sorted(named(side, quantity, bearers).items(), key=lambda each: each[1])
    found = [
        (
            bearer,
            cost
            + spoken_of.get(
                bearer.channel,
                3.0
                if spoken_of or bearer.metric.scope == "host"
                else 0.5 * (bearer.channel != FABRIC),
            ),
        )
        for subject, cost in subjects
        if subject in bearers.subjects and cost < AFTER + 2
        for bearer in bearers.of(subject, "bandwidth")
        if bearer.relation == "own" and bearer.metric.id in _COMPARED.get(bearer.channel, ())
    ]
    least = min((cost for _, cost in found), default=0)
    likely = (each for each in found if each[1] < least + POSSIBLE - 0.15)
    return sorted(likely, key=lambda each: each[1])[: 2 * _MOST_SUBJECTS]


def _channels(
    side: Sentence, quantity: Quantity, bearers: Bearers, is_baseline: bool
) -> Iterator[tuple[str, float]]:
    for mention, cost in side.weighed(quantity, "cue", "name", "family")[::-1]:
        if cost < BEFORE or not is_baseline:
            values = (
                mention.values
                if mention.role == "cue"
                else [bearers.kind_channel(mention.values[0])]
            )
            yield from ((each, min(cost, 2.0)) for each in values if each and each in _COMPARED)
