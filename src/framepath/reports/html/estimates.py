"""Figures and changes with their intervals, in rows that share an axis. estimates.html draws them."""

from collections.abc import Sequence
from typing import NamedTuple

from framepath.analysis.comparison.change import Change, StageChange
from framepath.analysis.comparison.result import Comparison, Contrast, SideSummary
from framepath.analysis.figures import FPS, MEDIAN, SCORE, Figure, figure_at
from framepath.analysis.names import STATISTIC_NAMES
from framepath.reports.html.axis import Axis, axis_around, axis_from_zero, axis_through_zero
from framepath.reports.wording import MODE_NAMES, Cell, figure_name, plain, stage_name, value_text
from framepath.reports.wording.comparison import VERDICTS, shown_figures
from framepath.reports.wording.names import change_text, change_unit
from framepath.results.stages import CONSECUTIVE, SCREEN_STAGES

PARTS = {
    **dict.fromkeys(("core_latency", *CONSECUTIVE), "latency and its steps"),
    **dict.fromkeys(SCREEN_STAGES, "on to the screen"),
}
NO_VERDICT = Cell("not compared", "quiet")


class Row(NamedTuple):
    name: str
    text: str
    value: float | None = None
    half_width: float | None = None
    verdict: Cell = Cell("")
    note: str = ""
    runs: Sequence[float | None] = ()
    band: tuple[float, ...] = ()
    """What is too small a change to count."""
    key: str = ""

    @property
    def ends(self) -> tuple[float, ...]:
        known = self.value is not None and self.half_width is not None
        return tuple((self.value or 0) + sign * (self.half_width or 0) for sign in (-1, 1)) if known else ()

    @property
    def drawn(self) -> list[float | None]:
        return [self.value, *self.ends, *self.runs, *self.band]


class Plot(NamedTuple):
    title: str
    rows: list[Row]
    scale: Axis
    unit: tuple[str, int]
    """The axis's, and how many of it make one of the rows'."""
    better: str = ""
    signed: bool = False
    key: str = ""


class Bars(NamedTuple):
    """Figures of one unit, a bar each, for every side."""

    figures: list[Figure]
    sides: list[list[Row]]
    scale: Axis


def verdict_of(change: Change | None) -> Cell:
    if change is None or change.verdict is None:
        return NO_VERDICT
    return Cell("real, small") if change.real and not change.changed else VERDICTS[change.verdict]


def _unit(figure: Figure, sizes: Sequence[tuple[float | None, float | None]]) -> tuple[str, int]:
    return change_unit(figure, [max(abs(delta or 0), half_width or 0) for delta, half_width in sizes])


def _change_row(name: str, change: Change | None, unit: tuple[str, int]) -> Row:
    if change is None or change.verdict is None or change.delta is None:
        return Row(name, "", verdict=NO_VERDICT, note=plain(change.reason or "") if change else "")
    figure, threshold = change.figure, change.threshold
    note = f"{value_text(change.a or 0, figure, unit=False)} → {value_text(change.b or 0, figure)}"
    if change.delta_percent is not None:
        note += f" ({change.delta_percent:+z.1f}%)"
    return Row(
        name,
        change_text(change.delta, change.half_width, figure, unit),
        change.delta,
        change.half_width,
        verdict_of(change),
        note,
        band=(-threshold, threshold) if threshold else (),
        key=figure.key,
    )


def _signed(title: str, rows: list[Row], figure: Figure, unit: tuple[str, int]) -> Plot:
    scale = axis_through_zero(value for row in rows for value in row.drawn)
    return Plot(title, rows, scale, unit, "right" if figure.higher_is_better else "left", True, figure.key)


def change_plot(comparison: Comparison, figure: Figure) -> Plot:
    """Every side's change from the reference, the best first."""
    changes = [each.changes[figure.key] for each in comparison.contrasts if figure.key in each.changes]
    unit = _unit(figure, [(change.delta, change.half_width) for change in changes if change.verdict])
    band = next(((-each.threshold, each.threshold) for each in changes if each.threshold), ())
    rows = []
    for side, contrast, _, _ in comparison.ranking:
        if contrast:
            rows.append(_change_row(side.name, contrast.changes.get(figure.key), unit)._replace(note=""))
        else:
            value = side.figures[figure.key].value
            text = "not measured" if value is None else value_text(value, figure)
            at = None if value is None else 0
            rows.append(Row(side.name, text, at, verdict=Cell("the reference", "quiet"), band=band))
    return _signed(f"{figure_name(figure)}: change from {comparison.reference.name}", rows, figure, unit)


def _own_row(side: SideSummary, contrast: Contrast | None, figure: Figure) -> Row:
    value, half_width, runs = side.figures[figure.key]
    if value is None:
        return Row(side.name, "not measured")
    verdict = verdict_of(contrast.changes.get(figure.key)) if contrast else Cell("the reference", "quiet")
    text = value_text(value, figure, half_width, unit=figure is not SCORE)
    return Row(side.name, text, value, half_width, verdict, runs=runs, key=figure.key)


def own_plots(comparison: Comparison) -> list[Plot]:
    """Each side's own value of each main figure that any side has."""
    focus, plots = comparison.focus, []
    for figure in dict.fromkeys([*focus.primary, *focus.watched, *focus.main]):
        # On a scale that hugs the points, a change too small to matter would look large.
        changes = (each.changes.get(figure.key) for each in comparison.contrasts)
        threshold = next((change.threshold for change in changes if change and change.threshold), None)
        centre = comparison.reference.figures[figure.key].value
        band = (centre - threshold, centre + threshold) if threshold and centre is not None else ()
        rows = [_own_row(side, other, figure)._replace(band=band) for side, other, _, _ in comparison.ranking]
        if any(row.value is not None for row in rows):
            scale = axis_around(value for row in rows for value in row.drawn)
            better = "right" if figure.higher_is_better else "left"
            plots.append(
                Plot(figure_name(figure), rows, scale, (figure.unit.symbol, 1), better, key=figure.key)
            )
    return plots


def game_bars(comparison: Comparison) -> list[Bars]:
    """The rates on one axis from zero, and the times on another."""
    shown, groups = shown_figures(comparison), []
    for figures in [f for f in shown if f.unit is FPS], [f for f in shown if f.unit is not FPS]:
        sides = [
            [_own_row(side, contrast, figure)._replace(runs=()) for figure in figures]
            for side, contrast, _, _ in comparison.ranking
        ]
        scale = axis_from_zero(value for rows in sides for row in rows for value in row.drawn)
        groups += [Bars(figures, sides, scale)] if figures else []
    return groups


def _group_of(figure: Figure) -> str:
    if figure.unit is FPS:
        return "Frame rates"
    statistic = STATISTIC_NAMES.get(figure.statistic.key, figure.statistic.name)
    if figure.mode == "capture":
        return f"Times, {statistic}"
    part = "" if figure.mode == "performance" else f": {PARTS.get(figure.series, 'other steps')}"
    return f"{MODE_NAMES[figure.mode]}{part}, {statistic}"


class Group(NamedTuple):
    """Changes of like size, which can share a scale."""

    plot: Plot
    leading: bool
    unjudged: dict[str, list[str]]
    """Figures' names, by the reason that they have no verdict."""
    partly_measured: bool


def change_groups(contrast: Contrast) -> list[Group]:
    named: dict[str, list[Change]] = {}
    for change in contrast.changes.values():
        if change.figure is not SCORE:
            named.setdefault(_group_of(change.figure), []).append(change)
    groups = []
    for title, changes in named.items():
        figure, rows = changes[0].figure, []
        unit = _unit(figure, [(change.delta, change.half_width) for change in changes if change.verdict])
        unjudged: dict[str, list[str]] = {}
        for change in changes:
            name = figure_name(change.figure) if figure.unit is FPS else stage_name(change.figure.series)
            if (row := _change_row(name, change, unit)).value is None:
                unjudged.setdefault(row.note, []).append(name)
            else:
                rows.append(
                    row._replace(note=f"{row.note}. {plain(change.reason)}") if change.reason else row
                )
        leading = figure.unit is FPS or (figure.statistic is MEDIAN and figure.sums_stages)
        measured = any(change.a is not None or change.b is not None for change in changes)
        groups.append(Group(_signed(title, rows, figure, unit), leading and bool(rows), unjudged, measured))
    return groups


def attribution_plot(mode: str, stages: Sequence[StageChange]) -> Plot:
    figure = figure_at(mode, "core_latency")
    unit = _unit(figure, [(stage.delta_mean_ms, stage.margin_mean_ms) for stage in stages])
    rows = [
        Row(stage_name(each.stage), change_text(delta_ms, margin_ms, figure, unit), delta_ms, margin_ms)
        for each in stages
        for delta_ms, margin_ms in [(each.delta_mean_ms, each.margin_mean_ms)]
    ]
    return _signed(f"{MODE_NAMES[mode]}: each step's average, which add up", rows, figure, unit)
