"""Sums that a text spells out, such as "18 × 50 GB/s = 900 GB/s"."""

from collections.abc import Iterator
from dataclasses import dataclass

from nvspec.extract import grammar
from nvspec.extract.quantities import Quantity
from nvspec.extract.sentence import Sentence

_MOST_WORDS = 3
_BREAKS = {"+", "-", "−", ")", "^", "%"}


@dataclass(frozen=True)
class Sum:
    """`factors` multiply and `divisors` divide."""

    sentence: Sentence
    factors: tuple[Quantity, ...]
    divisors: tuple[Quantity, ...]
    result: Quantity


def sums_in(sentence: Sentence) -> Iterator[Sum]:
    """Only products and quotients: with a bracket or a plus, a part would be taken for all."""
    figures = [each for each in sentence.quantities if each.number]
    for n, result in enumerate(figures):
        is_result = n and bool(
            grammar.EQUALS & set(sentence.lows(result.first - 1, result.first + 1))
        )
        if not is_result or result.units == ("x",) or _operator_after(sentence, result):
            continue
        factors: list[Quantity] = []
        divisors: list[Quantity] = []
        at = n - 1
        if result.first - figures[at].last > _MOST_WORDS + 1 or _BREAKS & set(
            sentence.lows(figures[at].last, result.first)
        ):
            continue
        while at and (operator := _operator(sentence, figures[at - 1], figures[at])):
            (factors if operator == "×" else divisors).append(figures[at])
            at -= 1
        start = figures[at].first
        is_whole = not (_BREAKS | grammar.TIMES | grammar.DIVIDED) & set(
            sentence.lows(start - 1, start)
        )
        if at < n - 1 and is_whole:
            yield Sum(sentence, (figures[at], *factors[::-1]), tuple(divisors[::-1]), result)


def _operator_after(sentence: Sentence, quantity: Quantity) -> bool:
    later = [each for each in sentence.quantities if each.first >= quantity.last]
    return bool(later and _operator(sentence, quantity, later[0]))


def _operator(sentence: Sentence, left: Quantity, right: Quantity) -> str:
    between = sentence.lows(left.last, right.first)
    if not between:
        return "×" if left.units == ("x",) else ""
    if len(between) > _MOST_WORDS + 1 or (_BREAKS | grammar.EQUALS | {",", "("}) & set(between):
        return ""
    return "×" if between[-1] in grammar.TIMES else "÷" if between[-1] in grammar.DIVIDED else ""
