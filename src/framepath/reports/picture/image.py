"""A page's first screen as a picture that stands alone. It leaves out advice, and lessons."""

import warnings
from itertools import groupby

import matplotlib.style
from matplotlib.font_manager import fontManager

from framepath.findings import Severity
from framepath.reports.page import (
    Bars,
    Chart,
    FactList,
    Form,
    Group,
    Intervals,
    Page,
    Paragraph,
    Tiles,
    flattened,
)
from framepath.reports.picture.sections import TONES, draw_bars, draw_chart, draw_intervals, draw_tiles
from framepath.reports.picture.sheet import FAINT, INK, MARGIN, Sheet

# Matplotlib brings the first. The others, where the system has them, hold the scripts that it lacks.
FONTS = (
    *("DejaVu Sans", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Segoe UI Symbol"),
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "WenQuanYi Micro Hei"),
)
INDENT = 0.85
WARNINGS_SHOWN = 4
FACTS_SHOWN = 12
TRUST_COLOURS = {
    None: INK,
    Severity.NOTE: INK,
    Severity.CARE: TONES["unsure"],
    Severity.UNSOUND: TONES["bad"],
}


def picture(page: Page) -> bytes:
    installed = {font.name for font in fontManager.ttflist}
    style = {"text.parse_math": False, "font.family": [name for name in FONTS if name in installed]}
    # From the defaults, because a user's own settings could hand labels to TeX.
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        return draw(page).png(page.headline)


def draw(page: Page) -> Sheet:
    """From top to bottom: the headline, the warnings, the charts, the facts, and the small print."""
    sheet, sections = Sheet(), list(flattened(page.answer, Form.PICTURE))
    if page.title_leads:
        sheet.write(page.title, 17, bold=True, most=2)
        sheet.write(page.headline, 11.5, most=6)
    else:
        sheet.write(page.title, 11, colour=FAINT, most=2)
        sheet.write(page.headline, 15, bold=True, most=6)
    sheet.write(page.machine, 10.5, colour=FAINT, most=3)
    sheet.y += 0.08

    def line(topic: str, text: str, colour: str = INK) -> None:
        sheet.put(MARGIN, sheet.y, topic, 10, bold=True)
        sheet.write(text, 10, indent=INDENT, colour=colour, most=3)
        sheet.y += 0.03

    line("Trust", page.trust, TRUST_COLOURS[page.severity])
    for warning in page.warnings[:WARNINGS_SHOWN]:
        line("", warning.title)
    if (more := len(page.warnings) - WARNINGS_SHOWN) > 0:
        line("", f"And {more} more warning{'s' if more > 1 else ''}.")
    sheet.y += 0.14
    for _, alike in groupby(sections, type):
        neighbours = list(alike)
        draw_intervals(sheet, [each for each in neighbours if isinstance(each, Intervals)])
        for section in neighbours:
            if isinstance(section, Tiles):
                draw_tiles(sheet, section)
            elif isinstance(section, Bars):
                draw_bars(sheet, section)
            elif isinstance(section, Chart):
                draw_chart(sheet, section)
            elif isinstance(section, Group | Paragraph):
                sheet.write(section.title, 12, bold=True)
                sheet.write(section.text if isinstance(section, Paragraph) else section.note, 10)
                sheet.y += 0.08 if section.title else 0

    facts = [fact for each in sections if isinstance(each, FactList) for fact in each.facts][:FACTS_SHOWN]
    for place, fact in enumerate(facts):
        line("" if place and fact.topic == facts[place - 1].topic else fact.topic, fact.text)
    sheet.y += 0.14
    notes = dict.fromkeys(each.note for each in sections if isinstance(each, Bars | Chart | Intervals))
    # A run's title, PC latency, is not the figure of that name.
    words = sheet.words.removeprefix(page.title)
    captions = " ".join(term.caption for term in page.terms_in(words) if term.caption)
    for text in *notes, captions, page.credit:
        sheet.write(text, 8.5, colour=FAINT)
    return sheet
