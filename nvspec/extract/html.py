"""The text of a web page, with its headings, lists and tables written as Markdown has them."""

import re
from html.parser import HTMLParser

_UNSEEN = {"script", "style", "svg", "template", "noscript", "select"}
_BLOCKS = {"p", "div", "section", "article", "blockquote", "pre", "table", "caption", "dl", "dt"}
_BLOCKS |= {"ul", "ol", "header", "footer", "nav", "aside", "main", "figure", "figcaption", "hr"}
_OPENINGS = {f"h{n}": "#" * n + " " for n in range(1, 7)} | {"title": "# ", "li": "- "}
_MOST_SPANNED = 20


def text_of_html(
    page: str, *, keeps_lines: bool = False
) -> tuple[str, tuple[tuple[int, int], ...]]:
    """The text, and the file's line for each piece of it. Markdown `keeps_lines` as they are."""
    reader = _Reader(keeps_lines)
    # The parser gives up on a marked section that it does not know.
    reader.feed(page.replace("<![", "<!-"))
    reader.close()
    return "".join(reader.pieces), tuple(reader.sources)


class _Reader(HTMLParser):
    def __init__(self, keeps_lines: bool) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.sources: list[tuple[int, int]] = []
        self._length, self._keeps_lines = 0, keeps_lines
        self._in_table = False
        self._unseen, self._in_pre, self._in_row, self._is_raised = "", False, False, False
        # Cells that reach into later columns and rows: for each column, its text and rows left.
        self._cell: list[str] | None = None
        self._column, self._spans = 0, (1, 1)
        self._from_above: dict[int, tuple[str, int]] = {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._unseen or tag in _UNSEEN:
            self._unseen = self._unseen or tag
        elif tag == "tr":
            self._end_row()
            self._in_row, self._column = True, 0
            self._write("\n|")
        elif tag in ("td", "th") and self._in_row:
            self._end_cell()
            self._cell, self._spans = [], (_count(attrs, "colspan"), _count(attrs, "rowspan"))
        else:
            self._in_pre |= tag == "pre"
            self._in_table |= tag == "table"
            self._is_raised = tag == "sup"
            self._break(tag, _OPENINGS.get(tag, ""))

    def handle_endtag(self, tag: str) -> None:
        if self._unseen:
            self._unseen = "" if tag == self._unseen else self._unseen
            return
        self._in_pre &= tag != "pre"
        self._is_raised = False
        if tag in ("tr", "table"):
            self._end_row()
        if tag == "table":
            self._in_table = False
            self._from_above.clear()
        if tag not in ("li", "br", "dd", "dt"):
            self._break(tag, "")

    def handle_data(self, data: str) -> None:
        # A raised number is a footnote's, and would join the figure before it.
        if self._unseen or (self._is_raised and data.strip().strip("[],").isdigit()):
            return
        is_verbatim = (self._in_pre or self._keeps_lines) and not self._in_row
        if self._in_table and self._cell is None and not data.strip():
            return
        for n, line in enumerate(data.split("\n")):
            text = ("\n" if is_verbatim else " ") * bool(n) + line
            if not is_verbatim:
                text = re.sub(r"[ \t]+", " ", text).replace("|", "/" if self._in_row else "|")
                is_spaced = not self.pieces or self.pieces[-1].endswith((" ", "\n"))
                text = text.lstrip(" ") if is_spaced else text
            self._write(text, n)

    def _break(self, tag: str, opening: str) -> None:
        if tag not in (*_BLOCKS, *_OPENINGS, "br", "dd"):
            return
        if self._in_row or tag == "dd":
            self._write("; " if self._cell and tag != "dd" else ": " * (tag == "dd"))
        else:
            self._write(("\n" if tag in ("li", "br") else "\n\n") + opening)

    def _end_cell(self) -> None:
        if self._cell is not None:
            text, (columns, rows) = "".join(self._cell), self._spans
            self._cell = None
            # Only a name is repeated. A figure is one claim, wherever it reaches.
            again = "" if re.search(r"(?<![\w.-])\d[\d.,]*\s?[A-Za-z]+/s", text) else text
            self._write("|" + f"{again}|" * (columns - 1))
            for _ in range(columns):
                self._from_above[self._column] = again, rows - 1
                self._column += 1
        while (above := self._from_above.get(self._column)) and above[1]:
            self._write(f"{above[0]}|")
            self._from_above[self._column] = above[0], above[1] - 1
            self._column += 1

    def _end_row(self) -> None:
        if self._in_row:
            self._end_cell()
        self._in_row = False

    def _write(self, text: str, lines_on: int = 0) -> None:
        if text:
            self.sources.append((self._length, self.getpos()[0] + lines_on))
            self.pieces.append(text)
            self._length += len(text)
            if self._cell is not None:
                self._cell.append(text)


def _count(attrs: list[tuple[str, str | None]], name: str) -> int:
    given = (dict(attrs).get(name) or "").strip()
    return min(int(given), _MOST_SPANNED) or 1 if re.fullmatch("[0-9]{1,4}", given) else 1
