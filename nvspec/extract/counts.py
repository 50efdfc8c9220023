"""Numbers that count something, and words that are a metric's value."""

from dataclasses import replace

from nvspec.extract import clues, grammar
from nvspec.extract.bearers import Bearer, Bearers
from nvspec.extract.grids import HEADER
from nvspec.extract.lexicon import FABRIC, NETWORK, Mention
from nvspec.extract.measures import channels
from nvspec.extract.quantities import Quantity
from nvspec.extract.readings import Reading, Statement, cheapest_first
from nvspec.extract.sentence import Sentence
from nvspec.extract.subjects import named, readings_of

_MOST_MODIFIERS = 2
_ENDS_A_PHRASE = (
    grammar.PREPOSITIONS | grammar.CONTRASTING | {"and", "or", "per", "is", "are", "the"}
)
_PARTLY = {"between", "to", "per", "down", "failed", "from", "for", "out", "of"}
_LARGEST = "max_domain_gpus"


def count_statement(
    sentence: Sentence, quantity: Quantity, bearers: Bearers, *, is_open: bool = False
) -> Statement | None:
    """`quantity` is a bare number, or the 8 of "8x H100". An open one may count anything."""
    metrics, end = _counted(sentence, quantity, bearers)
    is_labelled = False
    if not metrics and (metrics := _labelled(sentence, quantity)):
        is_labelled = True
    is_open = is_open or _is_factor(sentence, quantity) or _leaves_out_its_noun(sentence, quantity)
    if not (metrics or is_open):
        return None
    spoken_of, scope = channels(sentence, quantity, bearers), clues.scope(sentence, quantity)
    if quantity.number is None:
        return _vague(sentence, quantity, metrics, bearers)

    def metric_cost(bearer: Bearer) -> float | None:
        if bearer.metric.id not in metrics and not (is_open and not metrics and bearer.metric.noun):
            return None
        is_of_a_network = bearers.kind_channel(bearer.key.owner) == NETWORK
        side, other = (NETWORK, FABRIC) if is_of_a_network else (FABRIC, NETWORK)
        is_elsewhere = bearer.metric.rollup != "count" and spoken_of.get(other, 9) < spoken_of.get(
            side, 9
        )
        is_at_a_switch = bool({"switch", "tray"} & scope.named) or (
            bearers.subjects[bearer.subject].kind != "gpu"
            and bearer.relation == "own"
            and bearer.metric.scope == "switch"
        )
        if {"links_per_gpu", "switch_ports"} <= metrics and (
            bearer.metric.scope == "switch"
        ) != is_at_a_switch:
            return 1.2
        return 2.5 * is_elsewhere + 0.5 * (bearer.metric.id == _LARGEST)

    readings = cheapest_first(readings_of(sentence, quantity, "count", scope, bearers, metric_cost))
    is_asserted = (
        bool(metrics)
        and bool(readings)
        and (is_labelled or _is_asserted(sentence, quantity, end, readings[0], bearers))
    )
    if (
        is_asserted
        and min(spoken_of.get(FABRIC, 9), 3)
        > min(spoken_of.get(each, 9) for each in (NETWORK, "bus"))
        < 1.5
    ):
        is_asserted = (
            bearers.metrics[readings[0].metric].rollup == "count" if readings[0].metric else False
        )
    is_a_word = not quantity.printed[-1].isdigit()
    is_bound = quantity.figure.startswith(("over", "under"))
    if (
        not is_asserted
        and readings
        and (quantity.number == 1 or is_bound or (is_a_word and readings[0].is_loose))
    ):
        return None
    counted = replace(quantity, units=())
    return Statement(
        sentence,
        counted,
        readings,
        is_incidental=not is_asserted or clues.is_difference(sentence, quantity),
    )


def _leaves_out_its_noun(sentence: Sentence, quantity: Quantity) -> bool:
    """As in "eight of them", and "A100 has 12 links and V100 has six"."""
    after = sentence.lows(quantity.last, quantity.last + 2)
    is_second = any(
        m.last < quantity.first and sentence.low(m.last - 1).endswith("s")
        for m in sentence.having("noun")
    )
    ends = not after or after[0] in (".", ",", ";", ")", "on", "for", "in", "and")
    return after in (["of", "them"], ["of", "these"]) or (is_second and ends and not quantity.units)


def _is_factor(sentence: Sentence, quantity: Quantity) -> bool:
    at = quantity.last + (sentence.low(quantity.last) in grammar.TIMES)
    is_times = quantity.units == ("x",) or at > quantity.last
    return is_times and any(each.first == at for each in sentence.quantities)


def _counted(sentence: Sentence, quantity: Quantity, bearers: Bearers) -> tuple[set[str], int]:
    """The metrics that count the noun after a number, as in "18 NVLink 100 GB/s links"."""
    nouns = {m.first: m for m in sentence.having("noun")}
    names = {m.first: m for m in sentence.having("name", "family")}
    rates = {
        each.first: each for each in sentence.quantities if each.units and each is not quantity
    }
    at, modifiers = (
        quantity.last + (quantity.number is None and sentence.low(quantity.last) == "of"),
        0,
    )
    found: tuple[set[str], int] = set(), at
    while at < len(sentence.tokens) and modifiers <= _MOST_MODIFIERS:
        if at in nouns and not (at in names and names[at].last > nouns[at].last):
            # NVSwitch chips are switches still.
            is_bare = sentence.low(at).startswith("chip") and bool(found[0])
            found = found[0] if is_bare else set(nouns[at].values), nouns[at].last
            if sentence.low(nouns[at].last - 1).endswith("s") or sentence.tokens[at].has_hyphen:
                break
            at = nouns[at].last
        elif at in names:
            found = _counting(names[at], sentence, bearers), names[at].last
            inner = [n for n in nouns if at < n < names[at].last]
            at = inner[0] if inner else names[at].last + (sentence.low(names[at].last) == "s")
        elif at in rates:
            at = rates[at].last
        elif (
            sentence.tokens[at].kind == "word"
            and sentence.low(at) not in _ENDS_A_PHRASE
            and not (found[0] and not sentence.tokens[at].text.isupper())
        ):
            at, modifiers = at + 1, modifiers + 1
        elif sentence.tokens[at].is_glued and sentence.tokens[at].kind == "number":
            at += 1
        else:
            break
    return found


def _counting(name: Mention, sentence: Sentence, bearers: Bearers) -> set[str]:
    """Eight H100 are eight GPUs, and 18 NVLink are 18 links."""
    kinds = {bearers.subjects[each].kind for each in name.values[:1] if each in bearers.subjects}
    return {
        m.id
        for m in bearers.metrics.values()
        if m.dimension == "count" and (m.part in kinds if m.rollup == "count" else m.noun in kinds)
    }


def _labelled(sentence: Sentence, quantity: Quantity) -> set[str]:
    """As in "Ports: 64", and a cell under "Links"."""
    if quantity.units or sentence.low(quantity.last) not in ("", ",", "(", ".", ";", ")"):
        return set()
    if sentence.low(quantity.first - 1) in (":", "=", "|", "-", "–", "—", "→"):
        start = max(
            (each.last for each in sentence.quantities if each.last < quantity.first), default=0
        )
        labels = [
            (
                sentence,
                [
                    m
                    for m in sentence.having("noun")
                    if start <= m.first < quantity.first and quantity.first - m.last <= 6
                ],
            )
        ]
    else:
        labels = [(each, each.having("noun")) for each in sentence.labels if quantity.first == 0]
    for label, nouns in labels:
        heads = [
            m
            for m in nouns
            if label.low(m.last - 1).endswith("s")
            or label.low(m.last) == "count"
            or m.last - m.first > 1
        ]
        if heads and label.low(heads[0].first - 1) not in ("per", "/", "all"):
            return set(heads[0].values)
    return set()


def _is_asserted(
    sentence: Sentence, quantity: Quantity, end: int, reading: Reading, bearers: Bearers
) -> bool:
    """Whether the text says that its subject has so many, and not that a job uses so many."""
    if not reading.metric or (
        reading.is_loose and bearers.metrics[reading.metric].rollup == "count"
    ):
        return False
    metric, following = bearers.metrics[reading.metric], sentence.lows(end, end + 2)
    if following[:1] == ["per"]:
        return following[1:] == [metric.scope] or (
            metric.scope == "switch" and following[1:] in (["chip"], ["asic"])
        )
    is_rated = following[:1] == ["of"] and any(
        each.first == end + 1 for each in sentence.quantities
    )
    if (
        set(following[:1]) & _PARTLY and not is_rated and following[:1] != ["for"]
    ) or quantity.number == 1:
        return False
    at = quantity.first - 1
    at -= sentence.low(at) in grammar.ARTICLES
    if metric.rollup != "count":
        return sentence.low(at) in grammar.HAVING - {"of", "is"} or (
            bool(sentence.labels) and at < 0
        )
    # The whole stands before its parts, with a verb and at most a list of other parts between.
    holders = [
        m
        for m in sentence.having("name")
        if reading.subject in m.values and m.last <= quantity.first
    ]
    between = sentence.lows(holders[-1].last, quantity.first) if holders else []
    verbs = [
        n
        for n, word in enumerate(between[:4])
        if word in grammar.HAVING - {"of", "is", "are", ",", "(", "uses", "supports"}
    ]
    is_one = (
        not any(each.last == holders[-1].first for each in sentence.quantities)
        if holders
        else False
    )
    is_listed = bool(verbs) and (len(between) - verbs[0] <= 2 or between[-1] in ("and", ","))
    # In "18 compute trays and 9 switch trays" the first trays hold nothing.
    holding = between[:-2] if between[-2:] == ["trays", "and"] else between
    is_several = bool(
        {"racks", "nodes", "systems", "servers", "cluster", "s", "trays", "tray"} & set(holding)
    )
    return (
        is_listed
        and len(between) <= 12
        and ((is_one and not is_several) or "each" in between[:3])
        and "up to" not in quantity.figure
    )


def _vague(
    sentence: Sentence, quantity: Quantity, metrics: set[str], bearers: Bearers
) -> Statement | None:
    """As in "thousands of chips in a single domain"."""
    after = sentence.lows(quantity.last, quantity.last + 14)
    if "gpu_count" not in metrics or "domain" not in after or not {"single", "one"} & set(after):
        return None
    links = {
        s: cost
        for s, cost in named(sentence, quantity, bearers).items()
        if s in bearers.subjects and bearers.subjects[s].kind == "link"
    }
    return Statement(
        sentence,
        quantity,
        cheapest_first(Reading(s, "gpu_count", cost) for s, cost in links.items()),
    )


def word_statement(sentence: Sentence, mention: Mention, bearers: Bearers) -> Statement | None:
    """PAM4 is a claim where it follows a rate, or a subject and its verb."""
    word = "".join(token.text for token in sentence.tokens[mention.first : mention.last])
    quantity = Quantity(mention.first, mention.last, word, None, word, ("text",))
    own = replace(sentence, quantities=[*sentence.quantities, quantity])

    def metric_cost(bearer: Bearer) -> float | None:
        return 0.0 if bearer.metric.id in mention.values else None

    readings = cheapest_first(
        readings_of(own, quantity, "text", clues.scope(own, quantity), bearers, metric_cost)
    )
    follows_a_rate = any(each.last == mention.first for each in sentence.peers("bandwidth"))
    is_alone = len({own.low(m.first) for m in sentence.having("word")}) == 1
    is_tight = bool(readings) and readings[0].cost <= HEADER + 0.1
    if is_alone and (follows_a_rate or is_tight):
        return Statement(sentence, quantity, readings, is_incidental=not is_tight)
    return None
