"""The units that a cell may add to a number whose name already gives one."""

import re
from functools import lru_cache

from nvspec.core.units import parse_unit

# The end or part of a name, the unit that it means, and the others that a cell may use.
_MEASURES = (
    (r"_bytes$", "B", "B bytes kB KB MB GB TB KiB MiB GiB TiB"),
    (r"(?<!_per)_s$", "s", "s sec ms us \N{MICRO SIGN}s \N{GREEK SMALL LETTER MU}s ns"),
    (r"_gbit_", "Gb/s", "G Gb/s Gbps Gbit/s GB/s Tb/s Tbps"),
    (r"(?<!_per)_kw$", "kW", "W kW MW"),
    (r"_w_", "W", "W kW"),
    (r"_share$|^(utilisation|discount_rate)$", "x", "%"),
)
_PER = {
    "usd": ("",),
    "gpu_hour": ("", "/h", "/hr", "/hour", "/GPU-hour"),
    "kwh": ("", "/kWh"),
    "kw": ("", "/kW"),
    "gpu": ("", "/GPU"),
}
_WORDS = {
    r"years$": ("year", "years"),
    r"_days$": ("day", "days"),
    r"tokens_per_s": ("tokens/s", "tok/s"),
    r"gpus$": ("GPUs",),
}


@lru_cache(maxsize=256)
def units_for(name: str) -> dict[str, float]:
    """Each unit, without its spaces, and what a figure in it is multiplied by."""
    if "usd" in name:
        spellings = _PER.get(name.rpartition("_per_")[2], _PER["usd"])
        return {money + per: 1.0 for money in ("$", "US$", "USD") for per in spellings}
    for pattern, own, others in _MEASURES:
        if re.search(pattern, name):
            size = parse_unit(own).in_base_units
            return {unit: parse_unit(unit).in_base_units / size for unit in others.split()}
    return {
        word: 1.0 for pattern, words in _WORDS.items() if re.search(pattern, name) for word in words
    }
