"""The answer for a folder of repeats: the figures, and how well the runs agree."""

from typing import TYPE_CHECKING

from framepath.analysis.comparison.focus import LATENCIES
from framepath.analysis.figures import FPS, MEDIAN, MS, SCORE
from framepath.reports.text import ABSENT, printable
from framepath.reports.wording import capture, run
from framepath.reports.wording.answer import Answer, Cell, Finding, NextStep, Table, Tile
from framepath.reports.wording.cautions import cautions_of
from framepath.reports.wording.names import counted, figure_name, figure_phrase, machine_of, value_text
from framepath.results.machine import System

if TYPE_CHECKING:
    from framepath.analysis.repeats.spread import FigureSpread, Spread

TILES = 4


def leading_figures(spread: "Spread") -> "list[FigureSpread]":
    measured = [each for each in spread.figures.values() if each.measured]
    if spread.kind == "capture":
        latencies = [each for each in measured if each.figure.series in LATENCIES]
        return [each for each in measured if each.figure.unit is FPS] + latencies[:1]
    latencies = [each for each in measured if each.figure.mode in ("baseline", "loaded")]
    wholes = [each for each in latencies if not each.figure.is_stage_median]
    wholes.sort(key=lambda each: each.figure.statistic is not MEDIAN)
    return wholes + [each for each in measured if each.figure is SCORE] or measured


def repeats_answer(spread: "Spread", system: System | None = None) -> Answer:
    leading, runs = leading_figures(spread), counted(spread.runs, "run")
    cautions = cautions_of(spread.warnings)
    drifts = [caution for caution in cautions if caution.code == "runs_disagree"]
    findings = []
    if spread.score_reason:
        findings.append(Finding("Score", run.no_score(spread.score_reason), essential=False))
    return Answer(
        title=f"{printable(spread.label)}: {runs}" if spread.label.strip() else runs,
        machine=machine_of(system) if system else "",
        headline=_headline(leading[0], spread) if leading else f"No figure was measured in {runs}.",
        tiles=[_tile(each) for each in leading[:TILES]],
        table=_table(leading, spread.runs) if leading else None,
        findings=findings,
        # The table has every figure's variation, so one warning of it is enough.
        cautions=[caution for caution in cautions if caution not in drifts[1:]],
        next_step=NextStep(
            "Change one setting, measure the same way into another folder, and compare the two.",
            "framepath compare before after",
        ),
        key=capture.KEY if spread.kind == "capture" else run.KEY,
        of_games=spread.kind == "capture",
    )


def _headline(first: "FigureSpread", spread: "Spread") -> str:
    figure = first.figure
    said = f"{figure_phrase(figure)} is {value_text(first.mean or 0, figure, unit=figure.unit is MS)}"
    if first.variation is None:
        return f"In one run, {said}. One run can't show how much the next would differ."
    boots = f" and {spread.boots} restarts" if (spread.boots or 1) > 1 else ""
    varies = f"it varies by {_percent(first.variation)} between runs"
    return f"Over {first.measured} runs{boots}, {said}, and {varies}."


def _percent(share: float) -> str:
    return f"{share:.{1 if share >= 0.001 else 2}%}"


def _tile(each: "FigureSpread") -> Tile:
    note = "one run" if each.variation is None else f"varies by {_percent(each.variation)}"
    return Tile(figure_name(each.figure), value_text(each.mean or 0, each.figure), note)


def _table(figures: "list[FigureSpread]", runs: int) -> Table:
    def row(each: "FigureSpread") -> list[Cell]:
        figure = each.figure
        name = figure_name(figure) + (f" ({each.measured} of {runs} runs)" if each.measured < runs else "")
        values = (value_text(v or 0, figure, unit=figure.unit is MS) for v in (each.mean, each.min, each.max))
        variation = ABSENT if each.variation is None else f"{_percent(each.variation)}"
        return [Cell(text) for text in (name, *values, variation)]

    return Table(
        ["", "Average", "Lowest run", "Highest run", "Varies by"], list(map(row, figures)), range(1, 5)
    )
