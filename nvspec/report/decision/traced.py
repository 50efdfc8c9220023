"""Numbers that know where they come from, and sentences that are made of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass

from nvspec.catalog.vocabulary import Source

# What a number is, and the letters that say so beside it.
MARKS = {
    "vendor": "V",
    "third-party": "T",
    "measured": "Me",
    "derived": "D",
    "modelled": "Mo",
    "assumed": "A",
}


@dataclass(frozen=True)
class Topic:
    """What one note is about. `method` is the formula that all its entries share."""

    title: str
    method: str = ""


@dataclass(frozen=True)
class Origin:
    """A row of the spec set or a line of the scenario, and the source that it cites."""

    row: str
    source: Source | None = None
    locator: str = ""


@dataclass(frozen=True)
class Working:
    topic: Topic
    who: str
    words: "Text"
    origins: tuple[Origin, ...] = ()


@dataclass(frozen=True)
class Traced:
    text: str
    basis: str
    working: Working


Text = tuple[str | Traced, ...]
Piece = str | Traced | Text


@dataclass(frozen=True)
class Note:
    """Options with the same working share an entry."""

    topic: Topic
    entries: tuple[Working, ...]


def say(pattern: str, *pieces: Piece | None) -> Text:
    """Each {} takes a piece. Users' text goes into a piece, never into the pattern."""
    first, *rest = pattern.split("{}")
    parts: list[str | Traced] = [first]
    for piece, after in zip(pieces, rest, strict=True):
        parts += (*(piece if isinstance(piece, tuple) else [piece or "unknown"]), after)
    return tuple(filter(None, parts))


def joined(pieces: Iterable[Piece], separator: str = ", ", last: str | None = None) -> Text:
    items = list(pieces)
    between = [separator] * (len(items) - 2) + [last or separator] * (len(items) > 1)
    return say("".join(f"{{}}{each}" for each in (*between, "")), *items) if items else ()


def all_of(pieces: Iterable[Piece]) -> Text:
    return joined(pieces, last=" and ")


def plain(text: Text) -> str:
    return "".join(part.text if isinstance(part, Traced) else part for part in text)


def numbers_in(content: object) -> Iterator[Traced]:
    if isinstance(content, Traced):
        yield content
    elif isinstance(content, tuple):
        for each in content:
            yield from numbers_in(each)
    elif is_dataclass(content):
        for field in fields(content):
            yield from numbers_in(getattr(content, field.name))


def notes_for(content: object, options: Sequence[str]) -> tuple[Note, ...]:
    """In the order of reading: those that the pages cite, then those that the notes do."""
    workings = list(dict.fromkeys(each.working for each in numbers_in(content)))
    seen = set(workings)
    for working in workings:
        inner = dict.fromkeys(each.working for each in numbers_in(working.words))
        workings += (each for each in inner if each not in seen)
        seen.update(inner)
    by_topic: dict[Topic, list[Working]] = {}
    for working in workings:
        by_topic.setdefault(working.topic, []).append(working)
    return tuple(Note(topic, _merged(each, options)) for topic, each in by_topic.items())


def _merged(workings: Sequence[Working], options: Sequence[str]) -> tuple[Working, ...]:
    alike: dict[tuple[object, ...], list[Working]] = {}
    for each in sorted(
        workings, key=lambda w: options.index(w.who) if w.who in options else len(options)
    ):
        alike.setdefault((plain(each.words), each.origins), []).append(each)

    def who(group: Sequence[Working]) -> str:
        names = dict.fromkeys(each.who for each in group)
        is_common = len(alike) == 1 and set(names) >= set(options)
        return "" if is_common else ", ".join(filter(None, names))

    return tuple(Working(g[0].topic, who(g), g[0].words, g[0].origins) for g in alike.values())
