"""An experiment's rounds as a comparison, the same one that runs give."""

from collections.abc import Sequence

from framepath.analysis.comparison.advice import Effort
from framepath.analysis.comparison.change import Change, StageChange
from framepath.analysis.comparison.conclusion import conclude
from framepath.analysis.comparison.culprits import culprit_changes
from framepath.analysis.comparison.differences import (
    check_comparable,
    clock_bias_ms,
    is_left_out,
    list_differences,
    loads_differ,
    reason_withheld,
)
from framepath.analysis.comparison.focus import focus_on
from framepath.analysis.comparison.of_runs import summarize_side
from framepath.analysis.comparison.result import Comparison, Contrast, Focus, SideFigure, SideSummary
from framepath.analysis.comparison.threshold import Threshold, parse_threshold
from framepath.analysis.comparison.warnings import about_the_pair
from framepath.analysis.experiment.late import find_late_effect
from framepath.analysis.experiment.paired import MIN_ROUNDS
from framepath.analysis.experiment.visits import Visits, change_in
from framepath.analysis.experiment.warnings import NO_LONG_VISIT, about_a_late_effect
from framepath.analysis.figures import Figure
from framepath.analysis.warning import ResultWarning
from framepath.analysis.welch import Estimate
from framepath.errors import FramepathError
from framepath.results.experiment import ExperimentRecord
from framepath.results.modes import LATENCY_MODES
from framepath.results.stages import CONSECUTIVE

TOO_NOISY = "The machine is too noisy for more rounds to settle it. Close programs, or raise --threshold."
# Rounds cancel drift, and pool their samples, so these warnings about a single run don't apply.
OF_SINGLE_RUNS = ("blocks_disagree", "few_samples")


def compare_rounds(
    sides: Sequence[Visits], record: ExperimentRecord, warnings: Sequence[ResultWarning]
) -> Comparison:
    reference, *others = sides
    threshold = parse_threshold(record.threshold)
    focus = focus_on([side.runs for side in sides], record.metrics)
    named = {side.name: side for side in sides}
    return conclude(
        _summarize(reference, focus, record),
        [_contrast(reference, side, focus, threshold, record) for side in others],
        focus=focus,
        threshold=threshold,
        between=lambda figure, first, second: _change(figure, named[first], named[second]).evidence,
        effort=_effort(record),
        unit="round",
        warnings=warnings,
    )


def _effort(record: ExperimentRecord) -> Effort:
    if record.switching == "boot":
        return Effort(TOO_NOISY)
    # A round of slices has one mode, and a round of runs has them all.
    rounds = (record.planned_rounds - record.long_rounds) / (
        len(record.modes) or 1 if record.switching == "slice" else 1
    )
    return Effort(TOO_NOISY, record.duration_s / max(rounds, 1))


def _summarize(visits: Visits, focus: Focus, record: ExperimentRecord) -> SideSummary:
    summary = summarize_side(visits.side, [])
    for figure in focus.main:
        own, values = visits.estimate(figure), visits.values(figure)
        by_round = [values.get(number) for number in visits.samples_ms(figure) or values]
        summary.figures[figure.key] = SideFigure(
            visits.value(figure), own.half_width if own else None, by_round
        )
    summary.complete = record.complete
    summary.warnings = [warning for warning in summary.warnings if warning.code not in OF_SINGLE_RUNS]
    return summary


def _contrast(a: Visits, b: Visits, focus: Focus, threshold: Threshold, record: ExperimentRecord) -> Contrast:
    kept = [figure for figure in focus.compared if not is_left_out(figure, a.side, b.side)]
    contrast = Contrast(
        _summarize(b, focus, record),
        {figure.key: _change(figure, a, b) for figure in kept},
        attribution={mode: _attribute(a, b, mode) for mode in LATENCY_MODES},
        differences=list_differences(a.side, b.side),
        culprits=culprit_changes(a.side.causes, b.side.causes),
        warnings=list(about_the_pair(a.side, b.side, provisional=False)),
        left_out=[figure.key for figure in focus.compared if figure not in kept],
    )
    overruled = NO_LONG_VISIT if record.long_rounds and not b.long_runs else None
    if late := find_late_effect(a, b, focus.primary, threshold, record):
        warning = about_a_late_effect(b.name, late)
        contrast.warnings.insert(0, warning)
        overruled = f"{warning.cause} {warning.next_step}"
    for change in contrast.changes.values():
        change.reason = change.reason or overruled
    return contrast


def _change(figure: Figure, a: Visits, b: Visits) -> Change:
    change = Change(figure, a.value(figure), b.value(figure))
    if change.a is None or change.b is None:
        change.reason = _reason_missing(figure, [side for side in (a, b) if side.value(figure) is None])
    elif reason := _reason_withheld(figure, a, b):
        change.reason, change.withheld = reason, True
    elif found := b.change_from(a, figure):
        change.evidence = _widened(found, clock_bias_ms(figure, a.side, b.side))
    else:
        change.reason = f"An interval needs {MIN_ROUNDS} rounds that have this figure."
    return change


def _widened(found: Estimate, bias_ms: float) -> Estimate:
    """By an error of the instrument, which no number of rounds averages out."""
    return found._replace(error=found.error + bias_ms / found._replace(error=1).half_width)


def _reason_withheld(figure: Figure, a: Visits, b: Visits) -> str | None:
    try:
        check_comparable(a.side, b.side)
    except FramepathError as unlike:
        return str(unlike)
    return reason_withheld(figure, a.side, b.side)


def _reason_missing(figure: Figure, lacking: list[Visits]) -> str:
    if lacking[0].samples_ms(figure):
        needed = figure.statistic.samples_needed
        return f"A {figure.statistic.name} needs {needed:,} signals a side. Give a longer --for."
    return "Neither side measured it." if len(lacking) > 1 else f"{lacking[0].name} did not measure it."


def _attribute(a: Visits, b: Visits, mode: str) -> list[StageChange]:
    """The change in each consecutive stage's mean, largest first."""
    if mode == "loaded" and loads_differ(a.side, b.side):
        return []
    stages = []
    for stage in CONSECUTIVE:
        mean, typical = (
            change_in(*(side.stage_means_ms.get((mode, stage, which), {}) for side in (a, b)))
            for which in ("mean", "typical")
        )
        if mean and typical:
            stages.append(StageChange(stage, mean.delta, mean.half_width, typical.delta, typical.half_width))
    return sorted(stages, key=lambda change: -abs(change.delta_mean_ms))
