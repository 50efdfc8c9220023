"""The nearest value of an input, on each side, at which another option wins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nvspec.catalog.specset import SpecSet
from nvspec.core.display import significant
from nvspec.decide.assess import assess, winners
from nvspec.decide.scenario import Key, Scenario

_REACH, _STEPS = 100.0, 32
_FINER_STEPS, _REFINEMENTS = 12, 4
# A layout has to divide these, so they are only doubled and halved.
_DOUBLED = ("gpus", "global_batch", "seq_len", "tp", "pp", "cp", "ep", "vpp", "micro_batch")


@dataclass(frozen=True)
class Crossing:
    value: float
    winner: str


@dataclass(frozen=True)
class BreakEven:
    """With no crossing on a side, the winner holds as far as `searched_from` or `searched_to`."""

    input: str
    value: float
    below: Crossing | None
    above: Crossing | None
    searched_from: float
    searched_to: float


def break_evens(
    scenario: Scenario, values: Mapping[Key, float], winner: str, specs: SpecSet
) -> list[BreakEven]:
    paths = {
        (key, side): _path(scenario, key, value, side)
        for key, value in values.items()
        for side in (-1, 1)
    }
    reached: dict[tuple[Key, int], float] = {}
    crossings: dict[tuple[Key, int], Crossing] = {}
    for refinement in range(_REFINEMENTS + 1):
        found = winners_along(scenario, [(key, path) for (key, _), path in paths.items()], specs)
        finer = {}
        for (side, path), names in zip(paths.items(), found, strict=True):
            at = next((n for n, name in enumerate(names) if name not in (None, winner)), None)
            if not refinement:
                reached[side] = next(
                    v for v, name in zip(path[::-1], names[::-1], strict=True) if name
                )
            if at:
                crossings[side] = Crossing(significant(path[at], 4), str(names[at]))
                if not _is_doubled(scenario, side[0]):
                    finer[side] = _possible(
                        scenario, side[0], np.linspace(path[at - 1], path[at], _FINER_STEPS + 1)
                    )
        paths = finer
    return [
        BreakEven(
            str(key),
            value,
            crossings.get((key, -1)),
            crossings.get((key, 1)),
            reached[key, -1],
            reached[key, 1],
        )
        for key, value in values.items()
    ]


def one_at_a_time(paths: Sequence[tuple[Key, Sequence[float]]]) -> pl.DataFrame:
    """Variants in which one input takes each of its values, and the others stay."""
    frames = [pl.DataFrame({str(key): pl.Series(path, dtype=pl.Float64)}) for key, path in paths]
    return pl.concat(frames, how="diagonal").with_row_index("variant")


def winners_along(
    scenario: Scenario, paths: Sequence[tuple[Key, Sequence[float]]], specs: SpecSet
) -> list[list[str | None]]:
    found = winners(assess(scenario, one_at_a_time(paths), specs)) if paths else {}
    variants = iter(range(sum(len(path) for _, path in paths)))
    return [[found.get(next(variants)) for _ in path] for _, path in paths]


def _is_doubled(scenario: Scenario, key: Key) -> bool:
    return key.name in _DOUBLED and scenario.kind.name in ("training", "decode")


def _path(scenario: Scenario, key: Key, value: float, side: int) -> list[float]:
    """Outwards from the value."""
    if _is_doubled(scenario, key):
        return _possible(scenario, key, value * 2.0 ** (side * np.arange(7)))
    if not value:
        return _possible(scenario, key, np.append(0, side * np.geomspace(1e-4, 1e6, _STEPS)))
    return _possible(scenario, key, value * _REACH ** (side * np.linspace(0, 1, _STEPS + 1)))


def _possible(scenario: Scenario, key: Key, values: NDArray[np.float64]) -> list[float]:
    field = scenario.number(key.name)
    return list(dict.fromkeys(map(field.nearest, values.tolist())))
