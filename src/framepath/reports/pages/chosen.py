"""Figures that the user names for a page that compares nothing: a result's, or its repeats'."""

from collections.abc import Sequence
from dataclasses import replace

from framepath.analysis.comparison.of_runs import SideRuns
from framepath.analysis.figures import find_figure
from framepath.analysis.repeats.sides import load_sides
from framepath.reports.page import Form, Interval, Intervals, Page
from framepath.reports.pages.changes import NOT_MEASURED, better_way
from framepath.reports.pages.names import counted, figure_name, value_text
from framepath.results.records import Result


def with_figures(page: Page, results: Sequence[Result], metrics: Sequence[str]) -> Page:
    """They come first, and take the place of the bars that a picture of repeats has."""
    (side,) = load_sides([results])
    plots, runs = [], counted(len(side.runs), "run")
    for figure in dict.fromkeys(find_figure(text, side.first.kind) for text in metrics):
        value, half_width, _ = SideRuns(side).own(figure)
        text = NOT_MEASURED if value is None else value_text(value, figure, half_width)
        plots.append(
            Intervals(
                [Interval(runs, text, value, half_width, key=figure.key)],
                scale="bars",
                unit=figure.unit.symbol,
                better=better_way(figure),
                title=figure_name(figure),
                note="A bar is the average of the runs, and its line the 95% interval.",
                half=True,
            )
        )
    others = [
        each for each in page.answer if not (isinstance(each, Intervals) and each.forms is Form.PICTURE)
    ]
    return replace(page, answer=[*plots, *others])
