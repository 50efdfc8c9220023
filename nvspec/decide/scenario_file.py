"""Read a scenario's TOML file, and tell each of its faults at its line."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nvspec.catalog.specset import SpecSet
from nvspec.core import limits
from nvspec.core.display import listed
from nvspec.core.errors import NvspecError, unusable
from nvspec.core.files import shown
from nvspec.core.findings import Finding, in_file_order
from nvspec.core.names import did_you_mean
from nvspec.decide.curves import read_curve
from nvspec.decide.kinds import KINDS, Kind
from nvspec.decide.scenario import (
    CHECKLIST,
    Key,
    Option,
    RatioClaim,
    Scenario,
    Value,
    checked,
    no_such_input,
)
from nvspec.engine.hardware import systems_named
from nvspec.engine.inputs import Input, Number
from nvspec.engine.shapes import find_model
from nvspec.tables.settings import read_text, read_toml, refuse_newer_format

FORMAT = 1
_TABLES = ("workload", "site", "options", "uncertainty", "sweep", "evidence")
_SETTINGS = ("format", "title", "question", "minimise", "notes", "seed", "claims", *_TABLES)
_CLAIM_FIELDS = {"text": str, "outcome": str, "higher": str, "lower": str, "ratio": int | float}
_MOST_STEPS = 10_000_000


def read_scenario(path: Path, specs: SpecSet) -> Scenario:
    reader = _Reader(path, specs)
    scenario = reader.scenario()
    if reader.findings or scenario is None:
        raise NvspecError(
            f"Could not use {shown(path)}.", in_file_order(dict.fromkeys(reader.findings))
        )
    return scenario


def located(name: str, value: Value, specs: SpecSet, folder: Path) -> Value:
    """Check that a system or a model exists. A config.json gets a path that holds anywhere."""
    if name == "model":
        model = find_model(str(value), specs, folder)
        return value if model.source else model.id
    if name == "system" and (
        problem := systems_named([str(value)], specs.evidence)["system_problem"][0]
    ):
        raise NvspecError(problem)
    return value


class _Reader:
    def __init__(self, path: Path, specs: SpecSet) -> None:
        self.path, self.specs = path, specs
        self.given = read_toml(path)
        self.code = [text.partition("#")[0] for text in read_text(path).split("\n")]
        self.findings: list[Finding] = []

    def scenario(self) -> Scenario | None:
        self._check_format()
        kind = self._kind()
        if kind is None or self.findings:
            return None
        limits.OPTIONS.check(len(self.given["options"]), shown(self.path), self._line("options"))
        shared = {
            name: value
            for table in ("workload", "site")
            for name, value in self._inputs(self.given.get(table, {}), kind, table).items()
        }
        for name in self.given["workload"].keys() & self.given.get("site", {}).keys():
            with self._at("site", name):
                raise NvspecError(f"{name} is under both [workload] and [site].")
        options = tuple(
            self._option(name, table, shared, kind) for name, table in self.given["options"].items()
        )
        notes, seed = self.given.get("notes", []), self.given.get("seed", 0)
        with self._at("seed"):
            _demand(isinstance(seed, int) and seed >= 0, "seed must be a whole number, 0 or more.")
        word = str(self.given.get("minimise", next(iter(kind.objectives)))).strip().lower()
        with self._at("minimise"):
            _demand(
                word in kind.objectives,
                f"minimise must be {listed(list(kind.objectives), 'or')}.",
            )
        scenario = Scenario(
            file=shown(self.path),
            title=str(self.given.get("title", self.path.stem)),
            question=str(self.given.get("question", "")),
            kind=kind,
            objective=kind.objectives.get(word, ""),
            options=options,
            notes=tuple(map(str, notes if isinstance(notes, list) else [notes])),
            seed=seed,
            evidence=dict(self._evidence()),
        )
        ranges = dict(self._uncertainty(scenario))
        lines = {key: self._line("uncertainty", *filter(None, key)) for key in ranges}
        return replace(
            scenario,
            uncertainty=ranges,
            lines=lines,
            sweep=dict(self._sweep(scenario)),
            claims=tuple(self._claims(scenario)),
        )

    @contextmanager
    def _at(self, *keys: str) -> Iterator[None]:
        """Note a fault at the line of these keys, and read on."""
        try:
            yield
        except NvspecError as error:
            own = Finding(
                rule="bad-value",
                file=shown(self.path),
                line=self._line(*keys),
                message=error.message,
                remedy="Correct it.",
            )
            self.findings += error.findings or [own]

    def _line(self, *keys: str) -> int:
        """The first by which these keys have all appeared, in order. tomllib keeps no lines."""
        code, line = self.code, 0
        for key in keys:
            word = re.compile(rf"(?<![\w-]){re.escape(key)}[\"']?\s*[=.\]]")
            line = next((n for n in range(line, len(code)) if word.search(code[n])), line)
        return line + 1

    def _check_format(self) -> None:
        """Before all else, since a newer format's settings are not mistakes."""
        given, file, line = self.given.get("format", FORMAT), shown(self.path), self._line("format")
        refuse_newer_format("scenario", given, FORMAT, file, line)
        if given not in (FORMAT, str(FORMAT)):
            raise unusable(file, f"There is no format {given}.", f"Write: format = {FORMAT}", line)

    def _kind(self) -> Kind | None:
        for name, value in self.given.items():
            with self._at(name):
                _demand(
                    name in _SETTINGS,
                    f"There is no setting '{name}'.{did_you_mean(name, _SETTINGS)}",
                )
                _demand(
                    name not in _TABLES or isinstance(value, dict),
                    f"{name} must be a table: [{name}].",
                )
        with self._at("options"):
            _demand(
                bool(self.given.get("options")), "There is no option. Add one as [options.NAME]."
            )
        with self._at("workload", "kind"):
            workload = self.given.get("workload")
            name = (
                str(workload.pop("kind", "")).strip().lower() if isinstance(workload, dict) else ""
            )
            _demand(name in KINDS, f"[workload] needs a kind: {listed(list(KINDS), 'or')}.")
            return KINDS[name]
        return None

    def _inputs(self, table: Mapping[str, Any], kind: Kind, *place: str) -> dict[str, Value]:
        inputs: dict[str, Value] = {}
        for name, given in table.items():
            # A value that is at fault is not missing as well.
            inputs[name] = ""
            with self._at(*place, name):
                _demand(name in kind.inputs, no_such_input(name, kind))
                inputs[name] = self._value(kind.inputs[name], given)
        return inputs

    def _value(self, field: Input, given: object) -> Value:
        return located(field.name, checked(field, given), self.specs, self.path.parent)

    def _option(
        self, option: str, table: object, shared: Mapping[str, Value], kind: Kind
    ) -> Option:
        own = dict(table) if isinstance(table, dict) else {}
        name, points, curve = str(own.pop("name", option)), own.pop("curve", None), None
        action = str(own.pop("action", ""))
        inputs = {**shared, **self._inputs(own, kind, "options", option)}
        with self._at("options", option, "curve"):
            _demand(
                points is None or kind.name == "serving", "Only a serving scenario takes a curve."
            )
            curve = None if points is None else read_curve(points, self.path.parent)
        # A measured curve has its model and its context in it.
        spared = ("model", "context_len") if points is not None else ()
        missing = [
            n for n, each in kind.inputs.items() if each.required and n not in (*inputs, *spared)
        ]
        with self._at("options", option):
            _demand(isinstance(table, dict), f"{option} must be a table: [options.{option}].")
            _demand("." not in option, "An option's id may have no dot. Put the dot in its name.")
            _demand(
                not missing, f"{option} has no {listed(missing, 'or')}, here or under [workload]."
            )
        lines = {
            key: self._line(table, key)
            for table in ("workload", "site")
            for key in self.given.get(table, {})
        } | {key: self._line("options", option, key) for key in (*own, "curve")}
        return Option(option, name, inputs, curve, action, lines)

    def _evidence(self) -> Iterator[tuple[str, str]]:
        for item, text in self.given.get("evidence", {}).items():
            with self._at("evidence", item):
                _demand(item in CHECKLIST, f"[evidence] takes {listed(CHECKLIST, 'or')}.")
                _demand(isinstance(text, str), f"Write {item} as a sentence in quotation marks.")
                yield item, text

    def _keyed(self, table: str, scenario: Scenario) -> Iterator[tuple[str, Any]]:
        """TOML makes a table of `rack.pue`."""
        ids = {option.id for option in scenario.options}
        for name, given in self.given.get(table, {}).items():
            is_nested = isinstance(given, dict) and (name in ids or "from" not in given)
            yield from (
                ((f"{name}.{inner}", each) for inner, each in given.items())
                if is_nested
                else [(name, given)]
            )

    def _uncertainty(self, scenario: Scenario) -> Iterator[tuple[Key, tuple[float, float]]]:
        for text, given in self._keyed("uncertainty", scenario):
            with self._at("uncertainty", *text.split(".")):
                key = scenario.key(text)
                field = scenario.kind.inputs[key.name]
                _demand(isinstance(field, Number), f"{key} is no number. Sweep it instead.")
                _demand(isinstance(given, list) and len(given) == 2, f"Write {key} = [low, high].")
                low, high = sorted(float(checked(field, end)) for end in given)
                yield key, (low, high)

    def _sweep(self, scenario: Scenario) -> Iterator[tuple[Key, list[Value]]]:
        swept = dict(self._keyed("sweep", scenario))
        rows = len(scenario.options) * math.prod(map(_length, swept.values()))
        limits.SWEEP.check(rows, shown(self.path), self._line("sweep"))
        for text, given in swept.items():
            with self._at("sweep", *text.split(".")):
                key = scenario.key(text)
                field = scenario.kind.inputs[key.name]
                is_list = isinstance(given, list) and given
                yield (
                    key,
                    [self._value(field, each) for each in given]
                    if is_list
                    else _steps(field, given),
                )

    def _claims(self, scenario: Scenario) -> Iterator[RatioClaim]:
        ids, claims = [option.id for option in scenario.options], self.given.get("claims", [])
        for claim in claims if isinstance(claims, list) else [claims]:
            with self._at("claims"):
                is_whole = isinstance(claim, dict) and all(
                    isinstance(claim.get(n), t) for n, t in _CLAIM_FIELDS.items()
                )
                _demand(
                    is_whole and claim["ratio"] > 0,
                    f"A claim needs {listed(list(_CLAIM_FIELDS))}, the last above 0.",
                )
                _demand(
                    {claim["higher"], claim["lower"]} <= set(ids),
                    f"A claim's higher and lower are options: {listed(ids, 'or')}.",
                )
                yield RatioClaim(**{name: claim[name] for name in _CLAIM_FIELDS})


def _length(given: object) -> int:
    steps = given.get("steps") if isinstance(given, dict) else None
    return len(given) if isinstance(given, list) else steps if isinstance(steps, int) else 1


def _steps(field: Input, given: object) -> list[Value]:
    form = f"Write {field.name} as a list, or as {{ from = 1, to = 8, steps = 4, log = true }}."
    if not (
        isinstance(field, Number)
        and isinstance(given, dict)
        and given.keys() - {"log"} == {"from", "to", "steps"}
    ):
        raise NvspecError(form)
    ends = [float(checked(field, given[end])) for end in ("from", "to")]
    _demand(
        isinstance(given["steps"], int) and 2 <= given["steps"] <= _MOST_STEPS,
        f"steps must be from 2 to {_MOST_STEPS:,}.",
    )
    _demand(not given.get("log") or min(ends) > 0, "A sweep with log = true cannot reach 0.")
    values = (np.geomspace if given.get("log") else np.linspace)(ends[0], ends[1], given["steps"])
    return list(dict.fromkeys((values.round() if field.whole else values).tolist()))


def _demand(holds: bool, otherwise: str) -> None:
    if not holds:
        raise NvspecError(otherwise)
