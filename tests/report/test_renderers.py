"""A page that no kind of result has today, in every form."""

import numpy as np
import pytest

from framepath.actions import Doctor, NextStep
from framepath.findings.repeats import doubtful_runs
from framepath.reports import page as model
from framepath.reports.html.document import html_page
from framepath.reports.markdown import markdown
from framepath.reports.page import Axis, Bar, Chart, Interval, Line, Marker, Panel, Segment
from framepath.reports.picture.image import draw, picture
from framepath.reports.terminal.screen import first_screen, whole_page

POINTS = Line("Caps", [120, 116, 90], [29, 16, None], style="points", labels=["no cap", "cap <b>116", "lost"])
SECTIONS = [
    model.Paragraph("A paragraph."),
    model.FactList([model.Fact("Topic", "A fact.")]),
    model.Bars([Bar("a stutter", "9 ms", [Segment(1, 4, "program"), Segment(4, 9, "system")])]),
    model.Group(
        [model.Intervals([Interval("a game", "+3 ± 1", 3, 1), Interval("a gap", "none")])], title="Games"
    ),
    Chart([Panel([POINTS], Axis("ms"))], Axis("FPS"), [Marker(118, "a step"), Marker(100, "a range", 105)]),
]
PAGE = model.Page(
    "Caps",
    "A PC",
    "Cap at 116.",
    SECTIONS,
    warnings=[doubtful_runs(1, 3)],
    next_step=NextStep("Check.", Doctor()),
)
FORMS = {
    "screen": lambda: first_screen(PAGE).plain,
    "full": lambda: whole_page(PAGE).plain,
    "markdown": lambda: markdown(PAGE),
    "html": lambda: html_page(PAGE).partition("<footer>")[0],
    "picture": lambda: " ".join(text.get_text() for text in draw(PAGE).figure.texts),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_new_kind_of_page_needs_no_change_to_a_renderer(form):
    text = FORMS[form]()
    parts = (
        "Cap at 116.",
        "A paragraph.",
        "A fact.",
        "a stutter",
        "9 ms",
        "Games",
        "+3 ± 1",
        "a gap",
        PAGE.trust,
    )
    assert [part for part in (*parts, "1 of the 3 runs") if part not in text] == []
    assert ("framepath doctor" in text) == (form in ("screen", "full", "html"))


def test_a_picture_names_its_points_and_markers_and_leaves_a_missing_point_out():
    axes = draw(PAGE).figure.axes[-1]
    assert {"no cap", "cap <b>116", "a step", "a range"} <= {text.get_text() for text in axes.texts}
    np.testing.assert_equal(axes.lines[0].get_ydata(), [29, 16, np.nan])
    assert picture(PAGE).startswith(b"\x89PNG")


def test_a_users_name_is_never_linked_as_a_term():
    terms = [model.Term("Idle", "With an empty frame.", r"\bidle\b")]
    page = model.Page("", "", "no idle states wins when idle.", terms=terms, names=["no idle states"])
    assert 'no idle states wins when <a class="term" href="#term-0">idle</a>.' in html_page(page)
