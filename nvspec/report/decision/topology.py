"""Draw each option's GPUs, switches and network from the spec set's figures."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, product

from markupsafe import escape

from nvspec.report.briefing import Chart
from nvspec.report.charts import ACCENT, FONT, INK, MUTED, PALE, WASH, titled
from nvspec.report.decision.case import Case
from nvspec.report.decision.ledger import Ledger
from nvspec.report.decision.model import Exhibit
from nvspec.report.decision.summary import inside_rate, outside_rate
from nvspec.report.decision.traced import Text, joined, plain, say

Place = tuple[float, float]

_WIDTH, _HEIGHT = 300, 142
_LEFT, _RIGHT = 12, 280
_SWITCH_Y, _GPU_Y, _NETWORK_Y = 30, 82, 131
_MOST_GPUS, _MOST_SWITCHES, _MOST_ON_A_RING = 72, 36, 16
_MANY_LINKS = 200
_DIRECT = {
    "mesh": "every pair linked directly",
    "cube-mesh": "direct links between some pairs",
    "torus": "links to their neighbours, in a torus",
    "other": "links of their own",
}


def topologies(case: Case) -> tuple[Exhibit, ...]:
    return tuple(_exhibit(each) for each in case.options if each.amount("domain_gpus"))


def _exhibit(option: Ledger) -> Exhibit:
    subject = option.specs.evidence.vocabulary.subject(option.result.system)
    gpus = round(option.amount("domain_gpus"))
    domain = min(round(option.amount("gpus_per_domain")) or gpus, gpus)
    switches = option.specs.evidence.default(subject.id, "switch_count")
    if option.values.get("via") == "pcie":
        wiring, words = "host", say("that talk through the host")
    elif domain == 1:
        wiring, words = "none", say("with no fabric between them")
    elif subject.topology == "switch":
        chips = option.hardware("switch_count")
        wiring, words = (
            "switch",
            say("switched through {}", chips) if chips else say("on a switch"),
        )
    else:
        wiring = subject.topology or "other"
        words = say("with {}", _DIRECT[wiring])
    caption = joined(_facts(option, words, domain < gpus), " ")
    hubs = round(switches.interval.value) if switches and wiring == "switch" else 0
    parts = [
        *_frame(is_one_of_many=option.amount("systems") > 1),
        *(_direct(gpus, wiring) if wiring in _DIRECT else _in_rows(gpus, domain, hubs, wiring)),
        *_network(option),
    ]
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{_HEIGHT}"'
        f' viewBox="0 0 {_WIDTH} {_HEIGHT}" font-family="{FONT}" font-size="11">'
        f"{''.join(parts)}</svg>"
    )
    name = option.short if subject.name in option.short else f"{option.short} ({subject.name})"
    return Exhibit((name,), Chart(titled(svg, plain(caption)), plain(caption)), caption)


def _facts(option: Ledger, wiring: Text, is_divided: bool) -> Iterator[Text]:
    domains = (
        say(", in domains of {}", option["gpus_per_domain"])
        if is_divided and option.amount("gpus_per_domain") > 1
        else ()
    )
    yield say("{} GPUs {}{}.", option["domain_gpus"], wiring, domains)
    if inside := inside_rate(option):
        yield say("One-way, each has {} inside a domain.", inside)
    if outside := outside_rate(option):
        yield say("To other domains it has {}.", outside)
    if option.amount("systems") > 1:
        yield say("The option has {} of these.", option["systems"])


def _frame(*, is_one_of_many: bool) -> Iterator[str]:
    for shift in (6, 3, 0) if is_one_of_many else (0,):
        yield (
            f'<rect x="{2 + shift}" y="{7 - shift}" width="{_WIDTH - 10}" height="101" rx="3"'
            f' fill="white" stroke="{MUTED}" stroke-width="0.6"/>'
        )


def _in_rows(gpus: int, domain: int, hubs: int, wiring: str) -> Iterator[str]:
    places = _row(min(gpus, _MOST_GPUS), _GPU_Y)
    # Room that is left for less than a whole domain is spare.
    used = gpus // domain * domain
    size = min(14, (_RIGHT - _LEFT) / len(places) - 1.4)
    if wiring != "none":
        chips = _row(min(hubs, _MOST_SWITCHES) or 1, _SWITCH_Y + 4)
        # With no count of chips, one wide box stands for them all.
        ends = (
            product(places[:used], chips)
            if hubs
            else ((p, (p[0], _SWITCH_Y + 4)) for p in places[:used])
        )
        links = [((x, y - 5), end) for (x, y), end in ends]
        yield _lines(links, *((0.7, MUTED) if len(links) < _MANY_LINKS else (0.2, PALE)))
        width = min(26, (_RIGHT - _LEFT) / len(chips) - 3) if hubs else _RIGHT - _LEFT
        yield from (_box((x, y - 4), width, 9, PALE, INK) for x, y in chips)
        yield _label(
            "PCIe switches and CPUs"
            if wiring == "host"
            else f"Switch chips{_in_part(hubs, _MOST_SWITCHES)}",
            _SWITCH_Y - 9,
        )
    for n, place in enumerate(places):
        yield _box(place, size, 11, *((ACCENT, "none") if n < used else ("white", ACCENT)))
    if 1 < domain < gpus:
        step = (_RIGHT - _LEFT) / len(places)
        cuts = (_LEFT + n * step for n in range(domain, len(places), domain))
        yield _lines([((x, _GPU_Y - 9), (x, _GPU_Y + 10)) for x in cuts], 1, INK)
    spares = ", hollow if spare" if used < gpus else ""
    yield _label(f"GPUs{spares}{_in_part(gpus, _MOST_GPUS)}", _GPU_Y + 20)


def _in_part(count: int, most: int) -> str:
    return ", not all drawn" if count > most else ""


def _direct(gpus: int, wiring: str) -> Iterator[str]:
    """The spec set has no list of links, so only a mesh is drawn as it is wired."""
    count = min(gpus, _MOST_ON_A_RING)
    places: Sequence[Place]
    lines: list[tuple[Place, Place]]
    if wiring == "torus":
        places = [(86 + 40 * (n % 4), 22 + 20 * (n // 4)) for n in range(count)]
        lines = [((66, y), (226, y)) for _, y in places[::4]]
        lines += [((x, 11), (x, places[-1][1] + 11)) for x, _ in places[:4]]
    else:
        angles = (2 * math.pi * (n + 0.5) / count for n in range(count))
        places = [(146 + 105 * math.cos(a), 51 + 34 * math.sin(a)) for a in angles]
        ring = zip(places, [*places[1:], places[0]], strict=True)
        lines = list(combinations(places, 2)) if wiring == "mesh" else list(ring)
    yield _lines(lines, 0.7)
    yield from (_box(place, 14, 11, ACCENT, ACCENT) for place in places)
    is_exact = wiring == "mesh" and count == gpus
    yield _label("GPUs" if is_exact else "GPUs; a sketch, not the whole wiring", _GPU_Y + 21)


def _network(option: Ledger) -> Iterator[str]:
    if rate := outside_rate(option):
        yield _lines([((x, 108), (x, _NETWORK_Y - 8)) for x, _ in _row(8, 0)], 1)
        yield _box(((_LEFT + _RIGHT) / 2, _NETWORK_Y), _RIGHT - _LEFT, 16, WASH, MUTED)
        yield _label(f"Network: {rate.text} per GPU, one-way", _NETWORK_Y + 4)
    else:
        yield _label("No network rate is on record", _NETWORK_Y)


def _row(count: int, y: float) -> list[Place]:
    return [(_LEFT + (n + 0.5) * (_RIGHT - _LEFT) / count, y) for n in range(count)]


def _lines(pairs: Sequence[tuple[Place, Place]], width: float, colour: str = MUTED) -> str:
    path = "".join(f"M{a[0]:.1f} {a[1]:.1f}L{b[0]:.1f} {b[1]:.1f}" for a, b in pairs)
    return f'<path d="{path}" stroke="{colour}" stroke-width="{width:.2f}" fill="none"/>'


def _box(centre: Place, width: float, height: float, fill: str, edge: str) -> str:
    return (
        f'<rect x="{centre[0] - width / 2:.1f}" y="{centre[1] - height / 2:.1f}"'
        f' width="{width:.1f}" height="{height}" fill="{fill}" stroke="{edge}" stroke-width="0.4"/>'
    )


def _label(text: str, y: float) -> str:
    middle = (_LEFT + _RIGHT) / 2
    return f'<text x="{middle}" y="{y}" text-anchor="middle" fill="{INK}">{escape(text)}</text>'
