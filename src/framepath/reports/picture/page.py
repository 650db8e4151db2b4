"""The picture, from top to bottom: the answer, its charts, its findings, the machine and the version."""

import warnings

import matplotlib.style
from matplotlib.font_manager import fontManager

from framepath.analysis.capture.summary import CaptureSummary
from framepath.analysis.repeats.spread import Spread
from framepath.reports.picture import charts
from framepath.reports.picture.panels import comparison_panels, spread_panels
from framepath.reports.picture.sheet import FAINT, INK, MARGIN, Sheet
from framepath.reports.subject import Subject
from framepath.reports.wording.answer import Answer, Severity
from framepath.reports.wording.names import counted, credit

# Matplotlib brings the first. The others, where the system has them, hold the scripts that it lacks.
FONTS = (
    *("DejaVu Sans", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Segoe UI Symbol"),
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "WenQuanYi Micro Hei"),
)
INDENT = 0.85
CAUTIONS_SHOWN = 4
FINDINGS_SHOWN = 12


def picture(subject: Subject) -> bytes:
    installed = {font.name for font in fontManager.ttflist}
    style = {"text.parse_math": False, "font.family": [name for name in FONTS if name in installed]}
    # From the defaults, because a user's own settings could hand labels to TeX.
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        return draw(subject).png(subject.answer.headline)


def draw(subject: Subject) -> Sheet:
    sheet, answer = Sheet(), subject.answer
    sheet.write(answer.title, 11, colour=FAINT, most=2)
    sheet.write(answer.headline, 15, bold=True, most=6)
    sheet.y += 0.22
    legend = _charts(sheet, subject)
    _findings(sheet, answer)
    sheet.y += 0.14
    for text in legend, answer.key, "  ·  ".join(filter(None, [answer.machine, credit(answer.version)])):
        sheet.write(text, 8.5, colour=FAINT)
    return sheet


def _charts(sheet: Sheet, subject: Subject) -> str:
    """Gives their legend."""
    whiskers = "Whiskers and ± are 95% intervals."
    if comparison := subject.comparison:
        charts.draw_panels(sheet, comparison_panels(comparison))
        if comparison.kind == "capture":
            return f"{whiskers} Better and worse are against the reference, in grey."
        return f"{whiskers} The upright mark is no change. * The best, or too close to it to tell."
    if isinstance(subject.summary, Spread):
        charts.draw_panels(sheet, spread_panels(subject.summary))
        return whiskers
    charts.draw_tiles(sheet, subject.answer.tiles)
    charts.draw_steps(sheet, subject.answer.steps)
    if isinstance(subject.summary, CaptureSummary):
        charts.draw_frame_times(sheet, subject.results[0])
    return ""


def _findings(sheet: Sheet, answer: Answer) -> None:
    def line(topic: str, text: str, colour: str = INK) -> None:
        sheet.put(MARGIN, sheet.y, topic, 10, bold=True)
        sheet.write(text, 10, indent=INDENT, colour=colour, most=3)
        sheet.y += 0.03

    previous = None
    for topic, text, _ in answer.findings[:FINDINGS_SHOWN]:
        line("" if topic == previous else topic, text)
        previous = topic
    tones = {Severity.UNSOUND: charts.TONES["bad"], Severity.CARE: charts.TONES["unsure"]}
    line("Trust", answer.trust, INK if answer.severity is None else tones.get(answer.severity, INK))
    for caution in answer.cautions[:CAUTIONS_SHOWN]:
        line("", caution.finding)
    if (more := len(answer.cautions) - CAUTIONS_SHOWN) > 0:
        line("", f"And {counted(more, 'more warning')}.")
