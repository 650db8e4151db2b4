"""The charts of a comparison, and of an experiment."""

from collections.abc import Sequence
from typing import NamedTuple

from framepath.analysis.comparison.result import Comparison, Contrast
from framepath.analysis.experiment.summary import ExperimentSummary
from framepath.analysis.figures import MS
from framepath.analysis.repeats.facts import usable_repeats
from framepath.reports.html import charts, estimates
from framepath.reports.html.repeats import pooled_curves
from framepath.reports.wording import figure_name
from framepath.reports.wording.comparison import shown_figures
from framepath.reports.wording.names import US_PER_MS
from framepath.results.reader import Runs, load_runs

# More lines than this can't be told apart.
MAX_LINES = 12
# A side's details are about 50 kB.
MAX_DETAILED = 32


class Details(NamedTuple):
    contrast: Contrast
    groups: list[estimates.Group]
    attribution: list[estimates.Plot]


def _best_and_worst(comparison: Comparison, count: int) -> list[Contrast]:
    ranked = [rank.contrast for rank in comparison.ranking if rank.contrast]
    return ranked if len(ranked) <= count else ranked[: count // 2] + ranked[-(count - count // 2) :]


def _details(contrast: Contrast) -> Details:
    modes = contrast.attribution.items()
    attribution = [estimates.attribution_plot(mode, stages) for mode, stages in modes if stages]
    return Details(contrast, estimates.change_groups(contrast), attribution)


def _sides_context(comparison: Comparison) -> dict[str, object]:
    games = comparison.kind == "capture"
    plots = [] if games else [estimates.change_plot(comparison, each) for each in shown_figures(comparison)]
    return {
        "comparison": comparison,
        "game_bars": estimates.game_bars(comparison) if games else [],
        "change_plots": [plot for plot in plots if any(row.key for row in plot.rows)],
        "details": [_details(contrast) for contrast in _best_and_worst(comparison, MAX_DETAILED)],
    }


def comparison_context(comparison: Comparison, sources: Sequence[Runs]) -> dict[str, object]:
    shown = {comparison.reference.name, *(c.side.name for c in _best_and_worst(comparison, MAX_LINES - 1))}
    groups = (
        (side.name, usable_repeats(load_runs(source)).results)
        for side, source in zip(comparison.sides, sources, strict=False)
        if side.name in shown
    )
    return _sides_context(comparison) | {
        "own_plots": estimates.own_plots(comparison),
        "side_curves": pooled_curves(groups),
    }


def experiment_context(summary: ExperimentSummary) -> dict[str, object]:
    comparison = summary.comparison
    context = _sides_context(comparison) if comparison else {"comparison": None}
    return context | {"summary": summary, "rounds": _rounds(comparison) if comparison else {}}


def _rounds(comparison: Comparison) -> dict[str, charts.Chart]:
    """One visit has too few frames for a tail, so where only tails are judged, a median stands in."""
    reference = comparison.reference
    measured = [f for f in comparison.focus.main if any(v is not None for v in reference.figures[f.key].runs)]
    sides = [reference, *(contrast.side for contrast in _best_and_worst(comparison, MAX_LINES - 1))]
    lines = [charts.nth_line(side.name, index)._replace(width=1.5) for index, side in enumerate(sides)]
    found = {}
    for figure in [each for each in shown_figures(comparison) if each in measured] or measured[:1]:
        name, series = figure_name(figure), [side.figures[figure.key].runs for side in sides]
        found[f"{name} in each round"] = charts.rounds_chart(
            list(zip(lines, series, strict=True)), figure.unit.symbol
        )
        unit, scale = ("µs", US_PER_MS) if figure.unit is MS else (figure.unit.symbol, 1)
        changes = [
            (
                line,
                [
                    None if a is None or b is None else (b - a) * scale
                    for a, b in zip(series[0], own, strict=True)
                ],
            )
            for line, own in zip(lines[1:], series[1:], strict=True)
            if len(own) == len(series[0])
        ]
        if changes:
            found[f"{name}: change within each round"] = charts.rounds_chart(changes, unit, signed=True)
    return found
