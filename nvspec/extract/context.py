"""Walk through a document, and give each sentence the mentions that stand around it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from nvspec.extract.blocks import Block, Span
from nvspec.extract.grids import Grid, flattened, with_headers
from nvspec.extract.lexicon import Lexicon, Mention
from nvspec.extract.sentence import Sentence, Weighed
from nvspec.extract.tokens import sentences_of, tokens_of

# The costs of what is named in a line that leads into a list, in the sentence before, and so on.
LEAD, BEFORE, HEADING, AFTER, DOCUMENT = 2.4, 2.9, 3.6, 4.0, 5.0
_EACH_FURTHER, _MOST_REMEMBERED = 0.35, 6
_NAMING = ("name", "family")
_LEADING = (*_NAMING, "cue", "direction", "level", "kind", "doubt", "other", "socket")
_FOLLOWED = (*_NAMING, "cue", "other", "socket")


def sentences_in(blocks: Sequence[Block], plain: str, lexicon: Lexicon) -> Iterator[Sentence]:
    """Those that hold a figure, in order."""

    def prose(block: Block) -> list[Sentence]:
        return [Sentence.of(each, lexicon) for each in sentences_of(tokens_of(plain, *block.span))]

    grids: dict[int, Grid] = {}
    texts = {n: prose(block) for n, block in enumerate(blocks) if block.kind != "table"}
    for n, block in enumerate(blocks):
        if block.kind == "table":
            grids[n] = [[_whole(plain, span, lexicon) for span in row] for row in block.rows]
    memory = _Memory(each for text in texts.values() for each in text)
    n = 0
    while n < len(blocks):
        lines = _lines_from(n, blocks, texts)
        grid = grids.get(n) or flattened(lines, lexicon)
        around = memory.around(blocks[n])
        if grid:
            yield from with_headers(grid, around)
            memory.passed(blocks[n], [each for row in grid[:1] for each in row])
        else:
            yield from _in_a_paragraph(texts[n], around)
            memory.passed(blocks[n], texts[n])
        n += len(grid) if grid and n not in grids else 1


def _whole(plain: str, span: Span, lexicon: Lexicon) -> Sentence:
    parts = list(sentences_of(tokens_of(plain, *span)))
    return Sentence.of([token for part in parts[:2] for token in part], lexicon)


def _lines_from(
    start: int, blocks: Sequence[Block], texts: dict[int, list[Sentence]]
) -> Iterator[Sentence]:
    """The run of lines from here that could be the rows of a table."""
    for n in range(start, len(blocks)):
        is_a_line = blocks[n].kind in ("title", "paragraph") and len(texts[n]) == 1
        if (
            not is_a_line
            or blocks[n].group != blocks[start].group
            or texts[n][0].tokens[-1].text in ".:"
        ):
            return
        yield texts[n][0]


def _in_a_paragraph(sentences: Sequence[Sentence], around: list[Weighed]) -> Iterator[Sentence]:
    for n, sentence in enumerate(sentences):
        if sentence.quantities or sentence.having("word"):
            earlier = (
                m for each in sentences[max(n - 6, 0) : n][::-1] for m in each.having(*_NAMING)
            )
            later = (m for each in sentences[n + 1 : n + 4] for m in each.having("name"))
            topics = sentences[n - 1].having("cue") if n else []
            sentence.around = [
                *_fading(earlier, BEFORE),
                *_fading(topics, BEFORE),
                *_fading(later, AFTER),
                *around,
            ]
            yield sentence


def _fading(mentions: Iterable[Mention], cost: float) -> list[Weighed]:
    """The first few that differ, each a little further than the one before."""
    distinct: dict[tuple[object, ...], Mention] = {}
    for mention in mentions:
        distinct.setdefault((mention.role, mention.values), mention)
        if len(distinct) == _MOST_REMEMBERED:
            break
    return [(mention, cost + n * _EACH_FURTHER) for n, mention in enumerate(distinct.values())]


class _Memory:
    """What a reader still has in mind at the start of a block."""

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        names = Counter(m.values for each in sentences for m in each.having("name"))
        self._commonest = [
            (Mention(0, 0, "name", values), DOCUMENT + 0.3) for values, _ in names.most_common(3)
        ]
        self._recent: list[Mention] = []
        self._heading: list[Weighed] = []
        # The lines that lead into what follows: each with its block and its mentions.
        self._leads: list[tuple[Block, list[Mention]]] = []
        self._last: Block | None = None

    def around(self, block: Block) -> list[Weighed]:
        self._leads = [
            (lead, mentions)
            for lead, mentions in self._leads
            if _leads_into(lead, block, self._last)
        ]
        leads = [
            (m, LEAD + _EACH_FURTHER * n)
            for n, (_, each) in enumerate(self._leads[::-1])
            for m in each
        ]
        is_next_line = self._last is not None and self._last.group == block.group
        recent = _fading(self._recent, AFTER if is_next_line else DOCUMENT)
        heading = [] if block.kind == "heading" else self._heading
        return [*leads, *heading, *recent, *self._commonest]

    def passed(self, block: Block, sentences: Sequence[Sentence]) -> None:
        named = [m for each in sentences[::-1] for m in each.having(*_NAMING)]
        self._recent = [m for m, _ in _fading([*named, *self._recent], 0)]
        is_alone = self._last is None or self._last.group != block.group
        self._last = block
        if not sentences or block.kind == "table":
            return
        last = sentences[-1]
        has_figures = any(each.units for each in last.quantities)
        is_leading = last.tokens[-1].text == ":" or (
            block.kind in ("title", "item")
            and not has_figures
            and (is_alone or block.kind == "item" or bool(last.having("name")))
        )
        if block.kind == "heading" or (
            block.kind == "title" and is_alone and not has_figures and last.tokens[-1].text != ":"
        ):
            self._heading = [(m, HEADING) for m in last.having(*_FOLLOWED)] or [
                (m, cost + _EACH_FURTHER) for m, cost in self._heading if cost < AFTER
            ]
        if block.kind == "heading" or is_leading:
            self._leads = [
                *(
                    e
                    for e in self._leads[-2:]
                    if e[0].kind != block.kind or e[0].indent < block.indent
                ),
                (block, last.having(*_LEADING)),
            ]


def _leads_into(lead: Block, block: Block, last: Block | None) -> bool:
    """A line leads into the lines right under it, and into a list or table that follows."""
    if block.kind == "heading" or last is None:
        return False
    if lead.kind == "item":
        return block.kind == "item" and block.indent > lead.indent
    return last.group == block.group or (
        block.kind in ("item", "table") and (last is lead or last.kind == "item")
    )
