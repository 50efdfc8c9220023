"""How often each option wins, when the uncertain inputs and the model's error are drawn."""

from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nvspec.catalog.specset import SpecSet
from nvspec.decide.assess import assess, winners
from nvspec.decide.kinds import SERVING_SPEED, TRAINING_SPEED
from nvspec.decide.rows import LUCK
from nvspec.decide.scenario import Key, Scenario

DRAWS = 2_000
# Each value of these inputs needs a search of its own, so together they get about this many.
_SEARCHED = {"training": TRAINING_SPEED, "serving": SERVING_SPEED}
_MOST_SEARCHES, _MOST_LEVELS = 64, 16


def searched_inputs(scenario: Scenario) -> Collection[str]:
    return _SEARCHED.get(scenario.kind.name, ())


def odds(scenario: Scenario, values: Mapping[Key, float], specs: SpecSet) -> dict[str, float]:
    """By option. What is missing from 1 is the share of draws in which none can run."""
    random = np.random.default_rng(scenario.seed)
    searched = [key for key in scenario.uncertainty if key.name in searched_inputs(scenario)]
    levels = min(max(int(_MOST_SEARCHES ** (1 / max(len(searched), 1))), 3), _MOST_LEVELS)
    draws = {}
    for key, (low, high) in scenario.uncertainty.items():
        field, shares = scenario.number(key.name), random.random(DRAWS)
        if key in searched:
            shares = (np.floor(shares * levels) + 0.5) / levels
        if key in searched and field.whole:
            # A layout may divide no count between the ends.
            draws[str(key)] = np.select([shares < 0.25, shares > 0.75], [low, high], values[key])
        else:
            drawn = _triangular(shares, low, values[key], high)
            draws[str(key)] = drawn.round() if field.whole else drawn

    # The model errs alike for two options on one system.
    vocabulary = specs.evidence.vocabulary
    systems = {
        each.id: vocabulary.subject_id(str(each.inputs["system"])) for each in scenario.options
    }
    errors = {system: random.standard_normal(DRAWS) for system in dict.fromkeys(systems.values())}
    draws |= {str(Key(option, LUCK)): errors[system] for option, system in systems.items()}
    wins = Counter(
        winners(assess(scenario, pl.DataFrame(draws).with_row_index("variant"), specs)).values()
    )
    return {option.id: wins[option.id] / DRAWS for option in scenario.options}


def _triangular(
    shares: NDArray[np.float64], low: float, likeliest: float, high: float
) -> NDArray[np.float64]:
    """The values below which these shares of a triangular distribution lie."""
    below, above, width = likeliest - low, high - likeliest, high - low
    rising, falling = (
        low + np.sqrt(shares * width * below),
        high - np.sqrt((1 - shares) * width * above),
    )
    return np.where(shares * width < below, rising, falling)
