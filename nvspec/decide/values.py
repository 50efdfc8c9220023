"""The value that each input has in a scenario, and where that comes from."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from nvspec.catalog.prices import ITEMS
from nvspec.catalog.specset import SpecSet
from nvspec.core.errors import NvspecError
from nvspec.core.units import BITS_PER_BYTE
from nvspec.decide.scenario import Key, Option, Scenario, Value
from nvspec.decide.unused import warning_for, why_unused
from nvspec.engine.inputs import Number
from nvspec.engine.ownership import HOURLY

# Inputs that a claim supplies, with the factor from its base unit.
CLAIMED = {
    "system_kw": ("power", 1e-3),
    "nic_gbit_per_gpu": ("nic_bandwidth", BITS_PER_BYTE / 1e9),
    "gpus_per_domain": ("gpu_count", 1.0),
}


@dataclass(frozen=True)
class UsedInput:
    """`basis` is given (by the scenario), default, assumed or sourced. `source` is an id.

    `file` and `line` are those of a price, or of an input that the scenario's file gives.
    """

    option: str
    name: str
    value: Value
    basis: str
    source: str | None = None
    as_of: str | None = None
    note: str = ""
    file: str | None = None
    line: int | None = None


def used_inputs(scenario: Scenario, specs: SpecSet) -> list[UsedInput]:
    return [each for option in scenario.options for each in _of_option(scenario, option, specs)]


def value_of(scenario: Scenario, key: Key, specs: SpecSet) -> float:
    """The number that a range or a break-even starts from."""
    if not isinstance(scenario.kind.inputs[key.name], Number):
        raise NvspecError(f"{key} is no number, so it has no range and no break-even.")
    if idle := warning_for(scenario, key, only_if_wholly=True):
        raise NvspecError(idle)
    used = (
        each for option in scenario.options_of(key) for each in _of_option(scenario, option, specs)
    )
    values = {float(each.value) for each in used if each.name == key.name}
    if len(values) > 1:
        raise NvspecError(
            f"The options differ in {key}. Name one, as in {scenario.options[0].id}.{key}."
        )
    if not values:
        raise NvspecError(
            f"{key} has no value in {scenario.file}. Give it one, there or with --set."
        )
    return values.pop()


def overridden(scenario: Scenario, key: Key, value: Value, specs: SpecSet) -> Scenario:
    """A range moves with its input, in proportion: also a price's, when `pricing` is set."""
    changed, ranges = scenario.with_value(key, value), dict(scenario.uncertainty)
    for other, ends in scenario.uncertainty.items():
        if other.name == key.name and key.option and not other.option:
            # The range was for a value that the options no longer share.
            del ranges[other]
            ranges |= {
                Key(each.id, key.name): ends for each in scenario.options if each.id != key.option
            }
            continue
        # A range that has no one value to move with is dealt with when the scenario is studied.
        with suppress(NvspecError):
            old, new = (value_of(each, other, specs) for each in (scenario, changed))
            if old and old != new:
                low, high = (scenario.number(other.name).nearest(end * new / old) for end in ends)
                ranges[other] = low, high
    return replace(changed, uncertainty=ranges)


def _of_option(scenario: Scenario, option: Option, specs: SpecSet) -> Iterator[UsedInput]:
    system = specs.evidence.vocabulary.subject_id(str(option.inputs["system"])) or ""
    for name, field in scenario.kind.inputs.items():
        item = _item(name, option) if "pricing" in scenario.kind.inputs else None
        if why_unused(option, name) and "pricing" in scenario.kind.inputs:
            continue
        if name in option.inputs:
            line = option.lines.get(name)
            file = scenario.file if line else None
            yield UsedInput(option.id, name, option.inputs[name], "given", file=file, line=line)
        elif item and (price := specs.prices.of(system, item)):
            basis = "assumed" if price.source.evidence == "assumed" else "sourced"
            origin = (price.source.id, price.as_of, price.note, price.file, price.line)
            yield UsedInput(option.id, name, price.value, basis, *origin)
        elif name in CLAIMED and (figure := specs.evidence.default(system, CLAIMED[name][0])):
            source = next((claim.source.id for claim in figure.claims if claim.source), None)
            yield UsedInput(
                option.id, name, figure.interval.value * CLAIMED[name][1], "sourced", source
            )
        elif (default := getattr(field, "default", None)) is not None:
            yield UsedInput(option.id, name, default, "default")


def _item(name: str, option: Option) -> str | None:
    """The item of prices.csv behind an input."""
    hourly = HOURLY.get(str(option.inputs.get("pricing")))
    return hourly if name == "usd_per_gpu_hour" else name if name in ITEMS else None
