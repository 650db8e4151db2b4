"""A kind of result is a summary and a page. The renderers know no kind."""

from dataclasses import dataclass
from pathlib import Path

import pytest

import framepath.reports
from framepath.actions import Measure, NextStep
from framepath.reports import page as parts
from framepath.reports.picture.image import draw
from framepath.reports.subject import PAGES, Subject
from framepath.reports.terminal.screen import first_screen, whole_page
from framepath.reports.write import render

from support.answers import KINDS, subject


@dataclass
class Weather:
    degrees: list[float]


def weather_page(summary, _sources):
    days = range(len(summary.degrees))
    chart = parts.Chart(
        [parts.Panel([parts.Line("Noon", days, summary.degrees)], parts.Axis("degrees"))],
        parts.Axis("day"),
        title="Each day",
    )
    answer = [
        parts.Table(["Day", "Degrees"], [["Monday", f"{summary.degrees[0]:.1f}"]], range(1, 2)),
        parts.FactList([parts.Fact("Wind", "It was calm.")]),
        parts.Intervals([parts.Interval("Warming", "+2.5 ± 0.5", 2.5, 0.5)], title="Since last week"),
        chart,
    ]
    rain = parts.Bars([parts.Bar("Tuesday", "4 mm", [parts.Segment(0, 4)])], title="Rainfall")
    step = NextStep("Look again tomorrow.", Measure())
    return parts.Page("Weather", "A roof", "It grew warmer.", answer, lambda: [rain], next_step=step)


def test_a_new_kind_of_result_needs_only_its_page(monkeypatch):
    monkeypatch.setitem(PAGES, Weather, weather_page)
    weather = Subject(Weather([17.5, 19, 20]))
    figure = draw(weather.page).figure
    forms = {
        "first screen": (first_screen(weather.page).plain, "17.5", "Look again tomorrow."),
        "full": (whole_page(weather.page).plain, "17.5", "Rainfall", "4 mm"),
        "markdown": (render(weather, ".md").decode(), "17.5"),
        "html": (render(weather, ".html").decode(), "17.5", "Each day", "Rainfall", "4 mm"),
        "picture": (" ".join(text.get_text() for text in figure.texts), "Each day"),
    }
    for form, (text, *own) in forms.items():
        expected = ["It grew warmer.", "It was calm.", "+2.5 ± 0.5", *own]
        assert [part for part in expected if part not in text] == [], form
    assert [17.5, 19, 20] in [list(line.get_ydata()) for axes in figure.axes for line in axes.lines]
    assert render(weather, ".png").startswith(b"\x89PNG")


def test_no_renderer_knows_a_summary():
    folder = Path(framepath.reports.__file__).parent
    renderers = [path for name in ("html", "picture") for path in (folder / name).glob("*.py")]
    renderers += [folder / "terminal" / "screen.py", folder / "terminal" / "sections.py"]
    assert len(renderers) > 4
    assert [path.name for path in renderers if "framepath.analysis" in path.read_text(encoding="utf-8")] == []


@pytest.mark.parametrize("kind", KINDS)
def test_a_pages_anchors_are_unique(kind):
    page = subject(kind).page
    anchors = [
        each.id for each in parts.flattened([*page.answer, *page.details()], parts.Form.HTML) if each.id
    ]
    assert len(set(anchors)) == len(anchors) > 2
