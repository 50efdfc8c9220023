"""Split a document into headings, paragraphs and tables."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

Span = tuple[int, int]

# Each is blanked, so that every word keeps its place.
_MARKUP = re.compile(
    r"<!--.{0,2000}?-->|\]\([^()\s]{0,2000}\)|\[\^?\d{1,3}\]|https?://[^\s|)]+|&nbsp;|</?[a-z][^<>\n]{0,200}>"
    r"|^[ ]*(?:```|~~~)\w*$|\*{2,3}|(?<![\w)]"
    r" )(?<![\w)])\*(?=\w)|(?<=[a-zA-Z])\*(?!\w)|[`®™†‡\\\[\]]|~~|__",
    re.MULTILINE | re.DOTALL,
)
_DECORATION = re.compile(r"\*\*|`+|!?\[(?=[^\]\n]{0,300}\]\()|\]\([^()\s]{0,2000}\)")
_LOOKALIKES = str.maketrans("‐‑−’‘“”∕∼\u200b\xad", "---''\"\"/~  ")  # noqa: RUF001
_OPENING = re.compile(
    r"[ \t]*(?:(?://+|>+|/\*+)[ ]*)?(?P<mark>#{1,6} |[-*+•·▪◦–] |\d{1,2}[.)] )?[ ]*"
)
_RULE = re.compile(r"[\s|:+=─━┼├┤-]*")
_CELL_BORDER = {"|": re.compile(r"[|│]"), "\t": re.compile(r"\t"), " ": re.compile(r" {2,}")}
_SHORTEST_WRAPPED_LINE, _LONGEST_TITLE = 50, 110


@dataclass(frozen=True)
class Line:
    """`mark` is a bullet, a number or a heading's hashes."""

    start: int
    end: int
    mark: str
    indent: int


@dataclass(frozen=True)
class Block:
    """A heading, an item of a list or a paragraph has one row of one cell.

    `group` counts the runs of lines that no empty line divides.
    """

    kind: str
    rows: tuple[tuple[Span, ...], ...]
    group: int
    indent: int = 0

    @property
    def span(self) -> Span:
        return self.rows[0][0][0], self.rows[-1][-1][1]


def without_markup(text: str) -> str:
    plain = _MARKUP.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text.translate(_LOOKALIKES))
    # A row of dots leads from a label to its figure.
    return re.sub(r"\.{4,}", lambda found: ":".ljust(len(found[0])), plain)


def for_reading(text: str) -> str:
    """With a zero byte for each character of emphasis and of a link, which a page then drops."""
    return _DECORATION.sub(lambda found: "\0" * len(found[0]), text)


def blocks_of(text: str, plain: str) -> Iterator[Block]:
    """`plain` is the text without its markup."""
    lines = [_line(found, plain) for found in re.finditer(r"(?m)^.*$", text)]
    runs = groupby(lines, key=lambda line: bool(text[line.start : line.end].strip()))
    for group, (has_text, run) in enumerate(runs):
        if has_text:
            kept = [line for line in run if not _RULE.fullmatch(plain, line.start, line.end)]
            for border, alike in groupby(kept, key=lambda line: _border(line, text)):
                yield from _of_lines(list(alike), border, text, plain, group)


def _line(found: re.Match[str], plain: str) -> Line:
    opening = _OPENING.match(plain, found.start(), found.end())
    assert opening
    mark, indent = (opening["mark"] or "").strip(), len(found[0]) - len(found[0].lstrip(" "))
    # A row of a table may start with an empty cell.
    start = found.start() if "\t" in found[0].lstrip() or "|" in found[0] else opening.end()
    return Line(
        opening.end() if mark else start, found.start() + len(found[0].rstrip()), mark, indent
    )


def _border(line: Line, text: str) -> str:
    found = (name for name, each in _CELL_BORDER.items() if each.search(text, line.start, line.end))
    return "" if line.mark else next(found, "")


def _of_lines(
    lines: Sequence[Line], border: str, text: str, plain: str, group: int
) -> Iterator[Block]:
    rows = tuple(_cells(line, border, text) for line in lines) if border else ()
    is_even = border != " " or max(map(len, rows)) - min(map(len, rows)) <= 1
    is_prose = border == " " and any(
        re.search(r"[.!?]  |  (#|//)", text[n.start : n.end]) for n in lines
    )
    if len(rows) > 1 and is_even and not is_prose:
        yield Block("table", rows, group)
        return
    first = lines[0]
    for line, following in zip(lines, [*lines[1:], None], strict=True):
        if following and _runs_on(line, following, plain):
            continue
        words = plain[first.start : line.end].strip()
        is_title = len(words) <= _LONGEST_TITLE and not words.endswith((".", "?", "!", ",", ";"))
        kind = (
            "heading"
            if "#" in first.mark
            else "item"
            if first.mark
            else "title"
            if is_title
            else "paragraph"
        )
        yield Block(kind, (((first.start, max(line.end, first.start)),),), group, first.indent)
        first = following or first


def _runs_on(line: Line, following: Line, plain: str) -> bool:
    """Whether a line break only wraps a sentence. Lines of labels and figures stand alone."""
    words, more = (plain[each.start : each.end].strip() for each in (line, following))
    if following.mark or "#" in line.mark or words.endswith(":"):
        return False
    if re.match(r"[^:.,]{1,40}: ", more) or not words:
        return False
    # A data sheet often has each label on the line above its figure.
    if len(words) < 40 and re.match(r"(?i)(up to |[~≈])?[0-9][0-9.,]* ?[A-Za-z/]{0,7}$", more):
        return not re.search(r"(?<![\w.])[0-9][0-9.,]* ?(W|[GT][Bb])", words)
    ends_open = re.search(r"([,(]|\b(the|an?|of|and|to|at|with|is|has|for|in|by|per|or))$", words)
    is_wrapped = len(words) >= _SHORTEST_WRAPPED_LINE and len(words) < 130
    ends_closed = re.search(r"(/s|ps|[GT]B|W|\))$", words) and more[:1].isupper()
    return bool(
        ends_open or (is_wrapped and not ends_closed) or (more[:1].islower() and len(words) > 30)
    )


def _cells(line: Line, border: str, text: str) -> tuple[Span, ...]:
    start, end = line.start, line.end
    if border == "|":
        row = text[start:end]
        start += len(row) - len(row.lstrip()[1:]) if row.lstrip()[:1] in "|│" else 0
        end -= row.endswith(("|", "│")) and end > start
    cuts = [found.span() for found in _CELL_BORDER[border].finditer(text, start, end)]
    return tuple(zip([start, *(b for _, b in cuts)], [*(a for a, _ in cuts), end], strict=True))
