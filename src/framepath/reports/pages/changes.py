"""Sides' figures and their changes, with intervals, in rows that share an axis."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

from framepath.analysis.comparison.change import Change
from framepath.analysis.comparison.result import Comparison, Contrast, Rank
from framepath.analysis.figures import FPS, JOULES, MS, PER_MINUTE, SCORE, WATTS, Figure
from framepath.reports.page import Cell, Form, Group, Interval, Intervals, Section
from framepath.reports.pages.names import change_text, change_unit, figure_name, value_text
from framepath.reports.text import ABSENT

VERDICTS = {
    "faster": Cell("better", "good"),
    "slower": Cell("worse", "bad"),
    "equivalent": Cell("the same"),
    "inconclusive": Cell("can't tell", "unsure"),
}
REFERENCE = Cell("the reference", "quiet")
UNIT_TITLES = {FPS: "Frame rates", MS: "Times", PER_MINUTE: "Stutters", WATTS: "Power", JOULES: "Energy"}
NOT_MEASURED = "not measured"


def shown_figures(comparison: Comparison) -> list[Figure]:
    """What a first screen and a bar chart give for each side: what is judged, and what is watched."""
    focus = comparison.focus
    moved = {c.figure for each in comparison.contrasts for c in each.of(focus.watched) if c.changed}
    # Stutters have a line of their own, and a tail is news only where it moved.
    figures = [
        *focus.primary,
        *(f for f in focus.watched if f.unit is FPS or not f.statistic.is_tail or (f in moved and f.stage)),
    ]
    # Unless it was named, the median frame time says little beside the average FPS.
    figures = [
        f for f in figures if f.key != "capture.frame_time.p50" or (focus.named and f in focus.primary)
    ]
    return [
        figure
        for figure in figures
        if any(side.figures[figure.key].value is not None for side in comparison.sides)
    ]


def judged(contrast: Contrast | None, figure: Figure) -> Change | None:
    change = contrast.changes.get(figure.key) if contrast else None
    return change if change and change.verdict and change.delta is not None else None


def verdict_of(change: Change | None) -> Cell:
    if change is None or change.verdict is None:
        return Cell("no verdict", "quiet")
    return Cell("real, small") if change.real and not change.changed else VERDICTS[change.verdict]


def place_of(rank: Rank) -> str:
    """With a star for the best, and for a side that can't be told from it."""
    return f"{rank.place or ABSENT}{'*' if rank.among_best else ''}"


def better_way(figure: Figure) -> Literal["higher", "lower"]:
    return "higher" if figure.higher_is_better else "lower"


def unit_for(figure: Figure, changes: Iterable[Change | None]) -> tuple[str, int]:
    return change_unit(figure, [max(abs(c.delta or 0), c.half_width or 0) for c in changes if c])


def change_words(change: Change, unit: tuple[str, int]) -> str:
    return change_text(change.delta or 0, change.half_width, change.figure, unit)


def band_around(centre: float | None, changes: Iterable[Change | None]) -> tuple[float, ...]:
    threshold = next((change.threshold for change in changes if change and change.threshold), None)
    return (centre - threshold, centre + threshold) if threshold and centre is not None else ()


def change_row(name: str, change: Change, unit: tuple[str, int], note: str) -> Interval:
    text, band = change_words(change, unit), band_around(0, [change])
    return Interval(
        name, text, change.delta, change.half_width, verdict_of(change), note, (), band, change.figure.key
    )


def change_plot(
    rows: Sequence[Interval], figure: Figure, unit: tuple[str, int], title: str, note: str
) -> Intervals:
    return Intervals(rows, unit=unit[0], factor=unit[1], better=better_way(figure), title=title, note=note)


def own_row(rank: Rank, figure: Figure) -> Interval:
    value, half_width, runs = rank.side.figures[figure.key]
    if value is None:
        return Interval(rank.side.name, NOT_MEASURED)
    verdict = verdict_of(judged(rank.contrast, figure)) if rank.contrast else REFERENCE
    text = value_text(value, figure, half_width, unit=figure is not SCORE)
    return Interval(rank.side.name, text, value, half_width, verdict, samples=runs, key=figure.key)


def change_plots(comparison: Comparison) -> Iterator[Section]:
    """Every side's change from the reference, the best first."""
    plots, many = [], len(comparison.contrasts) > 1
    note = "A dot is the change, and its line the 95% interval. The grey band is too small to matter."
    note += " * The best, or too close to it to tell." if many else ""
    for figure in shown_figures(comparison):
        changes = [judged(rank.contrast, figure) for rank in comparison.ranking]
        unit, rows = unit_for(figure, changes), []
        for rank, change in zip(comparison.ranking, changes, strict=True):
            name, value = rank.side.name, rank.side.figures[figure.key].value
            name = f"{place_of(rank)} {name}" if many and figure is comparison.ranked_by else name
            if rank.contrast and change:
                rows.append(change_row(name, change, unit, _where(rank.contrast, change)))
            elif rank.contrast or value is None:
                rows.append(Interval(name, NOT_MEASURED if value is None else "", verdict=verdict_of(None)))
            else:
                rows.append(
                    Interval(
                        name, value_text(value, figure), 0, None, REFERENCE, band=band_around(0, changes)
                    )
                )
        if any(changes):
            title = f"{figure_name(figure)}: change from {comparison.reference.name}"
            plots.append(replace(change_plot(rows, figure, unit, title, note), half=True))
    yield Group(plots, id="changes", forms=Form.HTML | Form.PICTURE)


def _where(contrast: Contrast, change: Change) -> str:
    """Beside the change that the answer rests on, because a picture has no table."""
    moved = contrast.stage if change is contrast.advice.change and change.real else None
    return f"in {moved.name}" if moved else ""


def game_bars(comparison: Comparison) -> Iterator[Section]:
    """Reviewers' bars: the figures of each unit on an axis of their own, from zero."""
    shown, plots = shown_figures(comparison), []
    note = (
        "A bar is the average of a side's runs, and its line the 95% interval. "
        f"Better and worse are against the reference, {comparison.reference.name}."
    )
    for own_unit, title in UNIT_TITLES.items():
        if figures := [figure for figure in shown if figure.unit is own_unit]:
            rows = [
                own_row(rank, figure)._replace(name=figure_name(figure), group=rank.side.name, samples=())
                for rank in comparison.ranking
                for figure in figures
            ]
            unit, better = figures[0].unit.symbol, better_way(figures[0])
            plots.append(Intervals(rows, scale="bars", unit=unit, better=better, title=title, note=note))
    yield Group(plots, id="bars", forms=Form.HTML | Form.PICTURE)
