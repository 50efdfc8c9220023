"""Settle what each figure of a document is a claim about, by judging its readings as table rows.

A false alarm costs more than a miss. So a figure is wrong only if every reading that the text
allows is, and the text leaves no doubt which is meant.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import polars as pl

from nvspec.audit.judgement import Judgement
from nvspec.audit.tables import Entry, judge_tables
from nvspec.catalog.claim_tables import CLAIM_COLUMNS
from nvspec.catalog.figures import in_network_style
from nvspec.catalog.specset import SpecSet
from nvspec.catalog.vocabulary import STRANGER_PREFIX, Vocabulary
from nvspec.catalog.working import both_ways
from nvspec.core.directions import TWO_WAY
from nvspec.core.display import lower_first
from nvspec.core.units import parse_unit
from nvspec.extract import clues
from nvspec.extract.readings import FAR, NEAR, Reading, Statement
from nvspec.tables.read import Table, table_of

_MOST_TRIED, _AS_LIKELY = 4, 0.6
# Wider than any rounding, so that no match is left unjudged.
_ROUGHLY = 1.16
_TELLING = (
    "bits_bytes",
    "aggregate_as_bisection",
    "fast_memory_as_hbm",
    "truncation",
    "sparse_as_dense",
)
_AFTER_OVERHEAD = 0.9
# The share of a link's nominal one-way rate that measurements commonly reach.
_ACHIEVED = (0.55, 1.0)
_TRUE_SOMEHOW = ("kind", "rounding", "dimension", "direction")
_DOUBTS = {
    "measurement": ("measurement", "The text may be giving a measurement, which can differ."),
    "usable": ("measurement", "The text may be giving a usable rate, which is lower."),
    "share": ("scope", "The text may be about a part of it, or one that is cut down."),
    "slot": ("scope", "That is the figure for 16 lanes, and the text names a narrower slot."),
    "multiple": ("scope", "It is a whole multiple, so the text may be adding up several."),
    "metric": ("metric", "The text does not say clearly which figure it means."),
    "subject": ("subject", "The text does not say nearby which hardware it means."),
    "build": ("build", "Power differs from one build and setting to the next."),
    "ratio": ("baseline", "The text does not say exactly which two figures it compares."),
    "duplex": (
        "direction",
        "Of a network, the word may only mean that both directions run at once.",
    ),
    "separator": ("unit", "The point may be a separator of thousands."),
    "clock": ("edition", "Compute differs with the clock and the variant."),
}


class Row(NamedTuple):
    """A claim as a table would hold it."""

    subject: str
    metric: str
    value: str
    unit: str
    direction: str
    kind: str
    baseline_subject: str
    baseline_metric: str


@dataclass(frozen=True)
class Settled:
    statement: Statement
    entry: Entry


def as_table(rows: Sequence[Row], file: str = "", lines: Sequence[int] = ()) -> Table:
    frame = pl.DataFrame(rows, dict.fromkeys(Row._fields, pl.String), orient="row")
    table = table_of(frame, CLAIM_COLUMNS, file)
    return replace(table, lines=pl.Series(lines, dtype=pl.Int64)) if lines else table


def settle(statements: Sequence[Statement], specs: SpecSet) -> list[Settled | None]:
    """None for a figure that is no claim."""
    vocabulary = specs.evidence.vocabulary
    tried = [list(_worth_judging(each, vocabulary)) for each in statements]
    rows = list(dict.fromkeys(row for each in tried for _, row in each))
    entries = judge_tables([as_table(rows)], specs, cross_check=False)[0] if rows else []
    judged = dict(zip(rows, entries, strict=True))
    verdicts = (
        _verdict(s, [(r, judged[row]) for r, row in each])
        for s, each in zip(statements, tried, strict=True)
    )
    settled = [
        Settled(s, entry) if entry else None for s, entry in zip(statements, verdicts, strict=True)
    ]
    true = {
        _topic(each) for each in settled if each and each.entry.judgement.verdict == "confirmed"
    }
    return [each and _unless_another(each, true) for each in settled]


def _topic(claim: Settled) -> tuple[object, ...]:
    figure = claim.entry.claim
    return claim.statement.sentence, figure and figure.key, claim.statement.direction


def _unless_another(claim: Settled, true: set[tuple[object, ...]]) -> Settled:
    """A sentence that has given a figure rightly means something else by a second one."""
    statement = claim.statement
    is_restated = any(
        statement.sentence.restates(each)
        for each in statement.sentence.peers(statement.quantity.dimension)
    )
    if claim.entry.judgement.verdict != "wrong" or _topic(claim) not in true or is_restated:
        return claim
    return replace(claim, entry=doubted(claim.entry, *_DOUBTS["subject"]))


def _worth_judging(statement: Statement, vocabulary: Vocabulary) -> Iterator[tuple[Reading, Row]]:
    """The cheapest few readings, and the cheapest few whose figure is about the printed one."""
    quantity = statement.quantity
    readings = [each for each in statement.readings if each.metric]
    allowed = [each for each in readings if each.cost <= statement.readings[0].cost + FAR]
    likely = [each for each in allowed if each.cost <= statement.readings[0].cost + NEAR]
    fitting = [each for each in allowed if _may_match(statement, each)][:_MOST_TRIED]
    chosen = fitting if statement.is_incidental else [*likely[:_MOST_TRIED], *fitting]
    for reading in sorted(dict.fromkeys(chosen), key=lambda each: each.cost):
        metric = vocabulary.metrics[reading.metric]
        for unit in quantity.units or ("count",):
            subject = reading.subject.removeprefix(STRANGER_PREFIX)
            direction = statement.direction if metric.direction else ""
            kind = statement.kind if metric.kinds == "sparsity" else ""
            yield (
                reading,
                Row(subject, metric.id, quantity.figure, unit, direction, kind, *reading.baseline),
            )


def _may_match(statement: Statement, reading: Reading) -> bool:
    quantity = statement.quantity
    if (
        quantity.number is None
        or not quantity.figure.removeprefix("about ")
        .removeprefix("up to ")
        .replace(".", "")
        .isdigit()
    ):
        return bool(reading.sizes)
    printed = (
        quantity.number * parse_unit(unit).in_base_units for unit in quantity.units or ("count",)
    )
    ways = (1, 2) if quantity.dimension in ("bandwidth", "bytes") else (1,)
    return any(
        1 / _ROUGHLY < each / (size * n) < _ROUGHLY
        for each in printed
        for size in reading.sizes
        for n in ways
    )


def _verdict(statement: Statement, judged: Sequence[tuple[Reading, Entry]]) -> Entry | None:
    if not judged:
        return None
    judged = [(reading, _less_overhead(statement, entry)) for reading, entry in judged]
    cheapest = statement.readings[0]
    likely = [(r, entry) for r, entry in judged if r.cost <= cheapest.cost + NEAR]
    for verdict in ("confirmed",) if statement.is_incidental else ("confirmed", "ambiguous"):
        for _, entry in likely:
            is_true_somehow = (
                entry.judgement.gap in (None, *_TRUE_SOMEHOW) and not entry.judgement.causes
            )
            if entry.judgement.verdict == verdict and is_true_somehow:
                return (
                    doubted(entry, *_DOUBTS["slot"])
                    if _is_of_a_wider_slot(statement, entry)
                    else entry
                )
    if statement.is_incidental or not cheapest.metric or not likely:
        return None
    if likely[0][1].judgement.verdict == "unchecked":
        return likely[0][1]
    refuted = [
        (r, entry) for r, entry in likely if entry.judgement.verdict in ("wrong", "ambiguous")
    ]
    reading, entry = max(
        (each for each in refuted if each[0].cost <= refuted[0][0].cost + _AS_LIKELY),
        key=lambda each: (
            _is_telling(each[1]),
            bool(each[1].judgement.causes) and each[0].subject == refuted[0][0].subject,
        ),
    )
    if entry.judgement.verdict != "wrong":
        return entry
    if other := next(
        (
            e
            for r, e in judged
            if e.judgement.verdict == "confirmed" and (reading.is_loose or not r.is_loose)
        ),
        None,
    ):
        assert other.claim
        what = f"{other.claim.subject.name} {lower_first(other.claim.metric.label)}"
        is_same = entry.claim and other.claim.metric == entry.claim.metric
        return doubted(
            entry,
            "subject" if is_same else "metric",
            f"It is true of {what}, which the text may mean.",
        )
    if _may_add_up_ports(statement, entry):
        return doubted(entry, *_DOUBTS["multiple"])
    if doubt := _doubt(statement, reading, entry):
        return doubted(entry, *_DOUBTS[doubt])
    return entry


def _is_of_a_wider_slot(statement: Statement, entry: Entry) -> bool:
    claim = entry.claim
    return (
        claim is not None
        and (claim.subject.kind, claim.metric.id) == ("bus", "link_bandwidth")
        and len(statement.sentence.peers("bandwidth")) == 1
        and clues.is_a_narrow_slot(statement.sentence)
    )


def _may_add_up_ports(statement: Statement, entry: Entry) -> bool:
    """A server's eight 400 Gb/s ports look like one port's figure with bits and bytes mixed up."""
    claim, truth, sentence = entry.claim, entry.judgement.truth, statement.sentence
    return (
        claim is not None
        and truth is not None
        and claim.subject.kind == "network"
        and claim.interval.value > 3 * truth.interval.value
        and (claim.in_bits or clues.is_for_each_system(sentence))
        and not clues.scope(sentence, statement.quantity).firm & {"lane", "link", "gpu"}
    )


def _less_overhead(statement: Statement, entry: Entry) -> Entry:
    """A rate that is called usable is true if line coding and headers account for the gap."""
    claim, truth = entry.claim, entry.judgement.truth
    if (
        statement.doubt != "usable"
        or entry.judgement.verdict == "confirmed"
        or not (claim and truth and truth.has_direction)
    ):
        return entry
    for reading in claim.readings:
        if _AFTER_OVERHEAD <= (share := claim.one_way(reading).value / truth.interval.value) <= 1:
            reason = (
                f"It is {share:.0%} of the nominal {both_ways(truth, reading, claim.in_bits)}, as"
                " a usable rate is."
            )
            judgement = Judgement(
                "confirmed",
                (reason,),
                truth,
                reading,
                grounds=entry.judgement.grounds,
                expected=entry.judgement.expected,
            )
            return replace(entry, judgement=judgement)
    return entry


def doubted(entry: Entry, gap: str, reason: str) -> Entry:
    reasons = (*entry.judgement.reasons, reason)
    return replace(
        entry,
        judgement=replace(
            entry.judgement, verdict="ambiguous", gap=gap, reasons=reasons, causes=()
        ),
    )


def _is_telling(entry: Entry) -> bool:
    """Whether the slip fits too well for chance. Nobody gives a GPU's total in bits by mistake."""
    claim, causes = entry.claim, {cause.name for cause in entry.judgement.causes}
    if claim and not (claim.in_bits or in_network_style(claim.subject, claim.metric)):
        causes.discard("bits_bytes")
    return not causes.isdisjoint(_TELLING)


def _doubt(statement: Statement, reading: Reading, entry: Entry) -> str:
    """Why a figure that its likeliest reading refutes may still not be wrong."""
    claim, judgement, truth = entry.claim, entry.judgement, entry.judgement.truth
    assert claim
    causes, is_telling = {cause.name for cause in judgement.causes}, _is_telling(entry)
    if reading.baseline[0]:
        return "" if causes else "ratio"
    rivals = (r for r in statement.readings if r.cost <= reading.cost + NEAR / 2)
    if any(not r.metric or r.subject.startswith(STRANGER_PREFIX) for r in rivals):
        return "subject" if all(r.metric for r in statement.readings[:3]) else "metric"
    if statement.doubt == "measurement" and not (
        is_telling and (claim.in_bits or "bits_bytes" not in causes)
    ):
        return "measurement"
    if statement.doubt == "share" or (
        statement.doubt and not (is_telling or (causes and statement.doubt == "usable"))
    ):
        return statement.doubt
    if reading.is_loose and not is_telling and not ("direction" in causes and claim.direction):
        return "subject"
    if truth is None or truth.comparison != "=" or claim.metric.dimension == "text":
        return ""
    return _doubt_of_its_size(statement, entry, claim.interval.value / truth.interval.value, causes)


def _doubt_of_its_size(statement: Statement, entry: Entry, share: float, causes: set[str]) -> str:
    """`share` is the printed figure over the true one-way figure."""
    claim = entry.claim
    assert claim
    dimension, ways = claim.metric.dimension, (1, 2) if claim.metric.direction else (1,)
    if "prefix" in causes and len(statement.quantity.printed.partition(".")[2]) == 3:
        return "separator"
    if (
        claim.in_bits
        and claim.direction == TWO_WAY
        and claim.subject.kind == "network"
        and "direction" in causes
    ):
        return "duplex"
    counts = [n for n in statement.multiples if n > (2 if dimension == "bandwidth" else 1)]
    if not _is_telling(entry) and any(
        math.isclose(share, n * way, rel_tol=0.03) for n in counts for way in ways
    ):
        return "multiple"
    if causes:
        return ""
    if dimension == "flops":
        return "clock"
    if dimension == "power" and 0.85 < share < 1.2:
        return "build"
    if (
        dimension == "bandwidth"
        and claim.metric.direction
        and claim.direction != TWO_WAY
        and _ACHIEVED[0] < share < _ACHIEVED[1]
    ):
        return "usable"
    if (
        dimension == "count"
        and share < 1
        and not statement.sentence.labels
        and claim.metric.rollup != "count"
    ):
        return "share"
    return "metric" if not 0.08 < share < 12 else ""
