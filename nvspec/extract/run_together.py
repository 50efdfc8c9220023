"""Part the cells of a table that was copied without its spaces: "NVLink 3.050 GB/s12600 GB/s"."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from nvspec.core.units import parse_unit
from nvspec.extract.quantities import unit_at
from nvspec.extract.tokens import Token


def is_run_together(tokens: Sequence[Token]) -> bool:
    return any(
        (slash.text, unit.text, digits.kind, digits.is_glued) == ("/", "s", "number", True)
        for slash, unit, digits in zip(tokens, tokens[1:], tokens[2:], strict=False)
    )


def without_generations(tokens: Sequence[Token]) -> list[Token]:
    """The 3.0 of 3.050 ends a name."""
    parted = list(tokens[:1])
    for before, token in pairwise(tokens):
        is_both = (
            before.kind == "word"
            and not token.is_glued
            and re.fullmatch(r"[0-9]\.0[1-9][0-9,]*", token.text)
        )
        parted += (
            _cut(token, 3)
            if is_both
            else [token._replace(is_glued=token.is_glued and before.text != "s")]
        )
    return parted


def without_counts(tokens: Sequence[Token], known: Sequence[float]) -> Iterator[Token]:
    """A rate is the longest end of its digits that is one of the `known`, in either direction."""
    for n, token in enumerate(tokens):
        units = unit_at(tokens, n + 1)[0] if token.kind == "number" else ()
        cut = (
            _start_of_a_rate(token.text, parse_unit(units[0]).in_base_units, known) if units else 0
        )
        yield from _cut(token, cut) if cut else [token]


def _start_of_a_rate(digits: str, scale: float, known: Sequence[float]) -> int:
    for start in range(len(digits)):
        if re.fullmatch(r"[1-9][0-9,]*(\.[0-9]+)?", digits[start:]) and digits[:start][-1:] not in (
            ",",
            ".",
        ):
            size = float(digits[start:].replace(",", "")) * scale
            if any(
                math.isclose(size, each * ways, rel_tol=0.02) for each in known for ways in (1, 2)
            ):
                return start
    return 0


def _cut(token: Token, at: int) -> list[Token]:
    def piece(first: int, last: int) -> Token:
        text = token.text[first:last]
        return Token(
            text,
            text.removesuffix(".0"),
            "number",
            token.start + first,
            token.start + last,
            False,
            False,
        )

    return [piece(0, at), piece(at, len(token.text))]
