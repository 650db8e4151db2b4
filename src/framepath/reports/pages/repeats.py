"""The page of a folder of repeats: the figures, how well the runs agree, and the middle run in full."""

from collections.abc import Iterator, Sequence

import numpy as np

from framepath.actions import Compare, Experiment, NextStep
from framepath.analysis.capture.summary import CaptureSummary
from framepath.analysis.comparison.focus import LATENCIES
from framepath.analysis.figures import FPS, MEDIAN, MS, SCORE, Figure, RateFigure
from framepath.analysis.repeats.facts import usable_repeats
from framepath.analysis.repeats.sides import sample_of
from framepath.analysis.repeats.spread import FigureSpread, Spread
from framepath.analysis.run.summary import RunSummary, describe_result
from framepath.findings import gravest_first
from framepath.findings.history import labels_differ
from framepath.reports.page import (
    Cell,
    Fact,
    FactList,
    Form,
    Group,
    Interval,
    Intervals,
    Page,
    Paragraph,
    Section,
    Table,
)
from framepath.reports.pages import charts
from framepath.reports.pages.capture import capture_page
from framepath.reports.pages.changes import better_way
from framepath.reports.pages.glossary import GAME_GLOSSARY, GAME_KEY, GLOSSARY, MS_KEY, modes_key
from framepath.reports.pages.missing import measured_modes, why_missing, why_no_test, why_not_run
from framepath.reports.pages.names import (
    because,
    counted,
    credit,
    figure_name,
    hardware,
    value_text,
)
from framepath.reports.pages.run import run_page
from framepath.reports.pages.stutters import repeats_causes
from framepath.reports.text import ABSENT
from framepath.results.modes import LATENCY_MODES
from framepath.results.records import Result

# The runs' chart spans at least this share of the mean each way.
MIN_REACH = 0.01


def _leading_figures(spread: Spread) -> list[FigureSpread]:
    measured = [each for each in spread.figures.values() if each.measured]
    if spread.kind == "capture":
        latencies = [each for each in measured if each.figure.series in LATENCIES]
        return [each for each in measured if each.figure.unit is FPS] + latencies[:1]
    latencies = [each for each in measured if each.figure.mode in LATENCY_MODES]
    wholes = [each for each in latencies if not each.figure.is_stage_median]
    wholes.sort(key=lambda each: each.figure.statistic is not MEDIAN)
    return wholes + [each for each in measured if each.figure is SCORE] or measured


def repeats_page(spread: Spread, results: Sequence[Result]) -> Page:
    leading, runs, games = _leading_figures(spread), counted(spread.runs, "run"), spread.kind == "capture"
    answer: list[Section] = [_table(leading, spread.runs), *map(_average, leading)] if leading else []
    if causes := list(repeats_causes(results)):
        answer.append(FactList(causes))
    if spread.score_reason:
        answer.append(FactList([Fact("Score", because("None.", spread.score_reason), essential=False)]))
    unlike = next((each for each in spread.warnings if each.code == labels_differ.__name__), None)
    return Page(
        f"{spread.label}: {runs}" if spread.label.strip() else runs,
        _measured_on(results[0]) if results else "",
        _headline(leading[0], spread) if leading else f"No figure was measured in {runs}.",
        answer,
        lambda: _details(spread, usable_repeats(results).results),
        gravest_first(spread.warnings),
        NextStep(unlike.next_step, unlike.action)
        if unlike
        else NextStep("Capture another setting as often, taking turns with this one, and compare.", Compare())
        if games
        else NextStep("To test a setting, let an experiment switch it off and on.", Experiment()),
        key=GAME_KEY if games else f"{modes_key(each.figure.mode for each in leading)} {MS_KEY}".strip(),
        terms=GAME_GLOSSARY if games else GLOSSARY,
        names=[spread.label] if spread.label.strip() else [],
        credit=credit(results[0].framepath_version if results else ""),
    )


def _measured_on(result: Result) -> str:
    game = (result.capture.application, result.capture.resolution) if result.capture else ()
    return hardware(*game, result.system.cpu, result.system.gpu)


def _headline(first: FigureSpread, spread: Spread) -> str:
    figure = first.figure
    said = f"{figure.bare_phrase} is {value_text(first.mean or 0, figure, unit=figure.unit is MS)}"
    if first.variation is None:
        return f"In one run, {said}. One run can't show how much the next would differ."
    boots = f" and {spread.boots} restarts" if (spread.boots or 1) > 1 else ""
    varies = f"it varies by {_percent(first.variation)} between runs"
    return f"Over {first.measured} runs{boots}, {said}, and {varies}."


def _percent(share: float) -> str:
    return f"{share:.{1 if share >= 0.001 else 2}%}"


def _average(each: FigureSpread) -> Section:
    figure, values = each.figure, [value for value in each.runs if value is not None]
    half_width = sample.half_width if (sample := sample_of(values, values)) else None
    row = Interval(
        "Average, with its 95% interval",
        value_text(each.mean or 0, figure, half_width),
        each.mean,
        half_width,
    )
    return Intervals(
        [row],
        scale="bars",
        unit=figure.unit.symbol,
        better=better_way(figure),
        title=figure_name(figure),
        half=True,
        forms=Form.PICTURE,
    )


def _table(figures: list[FigureSpread], runs: int) -> Table:
    def row(each: FigureSpread) -> list[str]:
        figure = each.figure
        name = figure_name(figure) + (f" ({each.measured} of {runs} runs)" if each.measured < runs else "")
        values = (value_text(v or 0, figure, unit=figure.unit is MS) for v in (each.mean, each.min, each.max))
        variation = ABSENT if each.variation is None else _percent(each.variation)
        return [name, *values, variation]

    return Table(
        ["", "Average", "Lowest run", "Highest run", "Varies by"], list(map(row, figures)), range(1, 5)
    )


def _details(spread: Spread, runs: Sequence[Result]) -> list[Section]:
    ranked_by = next((each for each in _leading_figures(spread) if each.measured == len(runs)), None)
    middle = int(np.argsort(np.array(ranked_by.runs))[(len(runs) - 1) // 2]) if ranked_by else 0
    run, summary = [runs[middle]], describe_result(runs[middle])
    page = run_page(summary, run) if isinstance(summary, RunSummary) else capture_page(summary, run)
    curves = charts.pooled_curves((f"Run {number}", [each]) for number, each in enumerate(runs, 1))
    which = f", the middle one by {ranked_by.figure.phrase}" if ranked_by else ""
    return [
        Group(list(_across_the_runs(spread, summary)), title="Across the runs", id="spread"),
        charts.percentiles(curves, anchor="run-percentiles"),
        Group(
            [each for each in page.answer if isinstance(each, FactList)],
            title=f"Run {middle + 1} in detail",
            note=f"Everything below is this one run{which}.",
            forms=Form.HTML,
        ),
        Group(page.details(), forms=Form.HTML),
    ]


def _across_the_runs(spread: Spread, run: RunSummary | CaptureSummary) -> Iterator[Section]:
    rows, missing = [], dict[str, list[str]]()
    for each in spread.figures.values():
        figure, mean = each.figure, each.mean
        if mean:
            lowest, highest = (value_text(v or 0, figure, unit=False) for v in (each.min, each.max))
            some = f" in {each.measured} of {spread.runs} runs" if each.measured < spread.runs else ""
            row = Interval(
                figure_name(figure),
                value_text(mean, figure, unit=figure is not SCORE),
                0,
                verdict=Cell(
                    "" if each.variation is None else f"varies by {_percent(each.variation)}", "quiet"
                ),
                note=f"{lowest} to {highest}{some}",
                samples=[value / mean - 1 for value in each.runs if value is not None],
                key=figure.key,
            )
            rows.append(row)
        elif not each.measured and figure is not SCORE:
            missing.setdefault(_why_missing(figure, run), []).append(figure.bare_phrase)
    if rows:
        title, note = "How far each run is from the average", "A dot is the average, and each tick one run."
        yield Intervals(rows, unit="%", factor=100, reach=MIN_REACH, title=title, note=note)
    yield from (Paragraph(f"No {', '.join(names)}. {reason}", "quiet") for reason, names in missing.items())


def _why_missing(figure: Figure, run: RunSummary | CaptureSummary) -> str:
    """No run has the figure, so any one of them knows why."""
    too_few = "No run has enough frames for it."
    if isinstance(run, CaptureSummary):
        own = run.capture.missing.get(figure.field) if isinstance(figure, RateFigure) else None
        return own or run.capture.missing.get(figure.series, too_few)
    if figure.mode not in LATENCY_MODES:
        return too_few if run.performance.tests[figure.series].count else why_no_test(run)
    if figure.mode not in measured_modes(run):
        return why_not_run(run, figure.mode)
    if figure.stage and not run.stage(figure.mode, figure.series).count:
        return why_missing(run, figure.mode, figure.series)
    return too_few
