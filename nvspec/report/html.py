"""Render a briefing as one HTML file that needs nothing else."""

import base64
import io
import re
from html import unescape

import font_source_sans_pro
from fontTools import subset
from fontTools.ttLib import TTFont

from nvspec.report import charts
from nvspec.report.acceptance import Acceptance
from nvspec.report.briefing import Briefing
from nvspec.report.comparison import Comparison
from nvspec.report.decision.model import Decision
from nvspec.report.decision.traced import MARKS
from nvspec.report.fact_check import FactCheck
from nvspec.report.style import Style
from nvspec.report.templates import filled, template

Report = Acceptance | Briefing | Comparison | Decision | FactCheck

_TEMPLATES = {
    Acceptance: "acceptance.html.j2",
    Briefing: "nvlink.html.j2",
    Comparison: "comparison.html.j2",
    Decision: "scenario.html.j2",
    FactCheck: "fact-check.html.j2",
}
# The page carries its own font, so that it breaks into the same pages on every machine.
_FACES = {400: "SourceSansPro", 600: "SourceSansProSemibold"}
# The style sheet adds these: page numbers, list numbers and bullets.
_ALWAYS_EMBEDDED = "".join(map(chr, range(0x20, 0x7F))) + "\N{NO-BREAK SPACE}\N{BULLET}"
_FONTS_GO_HERE = "/* fonts */"
_CHART_COLOURS = {charts.ACCENT: "accent", charts.PALE: "pale", charts.WASH: "wash"}


def render_html(briefing: Report, style: Style | None = None) -> str:
    style = style or Style()
    page = template(_TEMPLATES[type(briefing)], style.templates)
    html = filled(page, {"briefing": briefing, "style": style, "marks": MARKS}, style.templates)
    colours = {drawn: style.colours[name] for drawn, name in _CHART_COLOURS.items()}
    html = re.sub(r'(?<=fill=")#\w+|(?<=stroke=")#\w+', lambda c: colours.get(c[0], c[0]), html)
    characters = unescape(html) + _ALWAYS_EMBEDDED
    faces = (
        f'@font-face {{ font-family: "Briefing Sans"; font-weight: {weight};'
        f' src: url(data:font/woff;base64,{_embedded(face, characters)}) format("woff"); }}\n'
        for weight, face in _FACES.items()
    )
    return html.replace(_FONTS_GO_HERE, "".join(faces), 1)


def _embedded(face: str, characters: str) -> str:
    """The face as base64 WOFF, cut down to the characters that the page uses."""
    path = font_source_sans_pro.font_files_ttf[face]
    with TTFont(path, lazy=True, recalcBBoxes=False, recalcTimestamp=False) as font:
        # Without ligatures, "fi" is still found by a search of the PDF.
        options = subset.Options(layout_features=["kern"], hinting=False)
        options.drop_tables += ["GSUB"]
        subsetter = subset.Subsetter(options)
        subsetter.populate(text=characters)
        subsetter.subset(font)
        font.flavor = "woff"
        content = io.BytesIO()
        font.save(content)
    return base64.b64encode(content.getvalue()).decode()
