"""A figure, and everything that it could be a claim about, each with the cost of believing it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from nvspec.extract.quantities import Quantity
from nvspec.extract.sentence import Sentence

# A reading within NEAR of the cheapest is as good as it. Past FAR, the text does not allow it.
NEAR, FAR = 1.6, 2.7
UNLIKELY = 2.2


@dataclass(frozen=True)
class Reading:
    """A reading with no `metric` is of something that the spec set does not cover.

    `is_loose`: the text does not name the subject nearby, or names only a relative of it.
    """

    subject: str
    metric: str
    cost: float
    is_loose: bool = False
    sizes: tuple[float, ...] = ()
    baseline: tuple[str, str] = ("", "")


@dataclass(frozen=True)
class Statement:
    """A figure and its readings, the cheapest first.

    With a `doubt` it is never wrong. If it `is_incidental`, it is a claim only where it is true.
    `multiples` are the counts near it, by which it may be a total.
    """

    sentence: Sentence
    quantity: Quantity
    readings: tuple[Reading, ...]
    direction: str = ""
    kind: str = ""
    doubt: str = ""
    is_incidental: bool = False
    multiples: tuple[float, ...] = ()

    @property
    def span(self) -> tuple[int, int]:
        tokens = self.sentence.tokens
        return tokens[self.quantity.first].start, tokens[self.quantity.last - 1].end


def cheapest_first(readings: Iterable[Reading]) -> tuple[Reading, ...]:
    best: dict[tuple[object, ...], Reading] = {}
    for each in sorted(readings, key=lambda reading: reading.cost):
        first = best.setdefault(key := (each.subject, each.metric, each.baseline), each)
        if first.is_loose and not each.is_loose:
            best[key] = replace(first, is_loose=False)
    return tuple(best.values())
