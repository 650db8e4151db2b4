"""A comparison whose independent units are runs, or their blocks where the runs are too few."""

from collections.abc import Sequence

from framepath.analysis.comparison.advice import Effort
from framepath.analysis.comparison.change import Change, Evidence, StageChange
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
from framepath.analysis.comparison.result import Comparison, Contrast, Focus, SideFigure, SideSummary
from framepath.analysis.comparison.threshold import Threshold
from framepath.analysis.comparison.warnings import about_the_pair
from framepath.analysis.figures import Figure, figure_at
from framepath.analysis.repeats.run_figures import mean_of
from framepath.analysis.repeats.sides import Side, sample_of
from framepath.analysis.repeats.warnings import about_the_repeats
from framepath.analysis.welch import MIN_RUNS, Difference
from framepath.results.modes import LATENCY_MODES, MODES
from framepath.results.stages import CONSECUTIVE

EFFORTS = {
    "benchmark": Effort(
        "These runs differ too much for more of them to settle it. `framepath experiment` switches between "
        "settings fast enough to cancel that."
    ),
    "capture": Effort(
        "These captures differ too much for more of them to settle it. Capture a longer, more repeatable "
        "scene, or raise --threshold."
    ),
}


def compare_sides(sides: Sequence[Side], metrics: Sequence[str], threshold: Threshold) -> Comparison:
    """Each side against the first."""
    reference, *others = sides
    for side in others:
        check_comparable(reference, side)
    focus = focus_on([[run.samples for run in side.runs] for side in sides], metrics)
    named = {side.name: side for side in sides}

    def between(figure: Figure, first: str, second: str) -> Evidence | None:
        return measure_change(figure, named[first], named[second]).evidence

    contrasts = [_contrast(reference, side, focus) for side in others]
    return conclude(
        summarize_side(reference, focus.main),
        contrasts,
        focus=focus,
        threshold=threshold,
        between=between,
        effort=EFFORTS[reference.first.kind],
        kind=reference.first.kind,
        unit="block" if any(contrast.provisional for contrast in contrasts) else "run",
    )


def _is_provisional(*sides: Side) -> bool:
    return any(len(side.runs) < MIN_RUNS for side in sides)


def _contrast(a: Side, b: Side, focus: Focus) -> Contrast:
    kept = [figure for figure in focus.compared if not is_left_out(figure, a, b)]
    modes = [mode for mode in LATENCY_MODES if any(figure.mode == mode for figure in kept)]
    return Contrast(
        summarize_side(b, focus.main),
        {figure.key: measure_change(figure, a, b) for figure in kept},
        attribution={mode: _attribute(a, b, mode) for mode in modes},
        differences=list_differences(a, b),
        culprits=culprit_changes(a.causes, b.causes),
        warnings=list(about_the_pair(a, b, provisional=_is_provisional(a, b))),
        left_out=[figure.key for figure in focus.compared if figure not in kept],
        provisional=_is_provisional(a, b),
    )


def summarize_side(side: Side, figures: Sequence[Figure]) -> SideSummary:
    def own(figure: Figure) -> SideFigure:
        sample = side.sample(figure, by_block=_is_provisional(side))
        values = [run.value(figure) for run in side.runs]
        return SideFigure(mean_of(values), sample.half_width if sample else None, values)

    complexity = side.complexities[0] if len(side.complexities) == 1 else None
    return SideSummary(
        name=side.name,
        runs=len(side.runs),
        figures={figure.key: own(figure) for figure in figures},
        letter=side.letter,
        label=side.label or side.name,
        source=side.source,
        cpu=side.first.system.cpu,
        gpu=side.first.system.gpu,
        complexity=int(complexity) if complexity and complexity % 1 == 0 else complexity,
        gpu_clock_mhz={m: mean_of([run.reading("gpu_clock_mhz", m) for run in side.runs]) for m in MODES},
        complete=all(run.result.complete for run in side.runs),
        warnings=about_the_repeats(side),
    )


def measure_change(figure: Figure, a: Side, b: Side) -> Change:
    in_a, in_b = a.values(figure), b.values(figure)
    change = Change(
        figure, mean_of(in_a), mean_of(in_b), in_every_run=len(in_a + in_b) == len(a.runs + b.runs)
    )
    change.reason = _reason_missing(figure, a, b) or reason_withheld(figure, a, b)
    if change.reason:
        change.withheld = bool(in_a and in_b)
        return change
    by_block = _is_provisional(a, b)
    sample_a, sample_b = a.sample(figure, by_block=by_block), b.sample(figure, by_block=by_block)
    if sample_a and sample_b and (by_block or min(len(in_a), len(in_b)) >= MIN_RUNS):
        change.evidence = Difference(sample_a, sample_b, clock_bias_ms(figure, a, b))
    else:
        change.reason = f"Too few {'blocks' if by_block else 'runs'} have this figure for an interval."
    return change


def _reason_missing(figure: Figure, a: Side, b: Side) -> str | None:
    lacking = [side for side in (a, b) if not side.values(figure)]
    if not lacking:
        return None
    side = lacking[0]
    if reason := next(filter(None, (figure.why_missing(run.samples, side.name) for run in side.runs)), None):
        return reason
    return "Neither side measured it." if len(lacking) == 2 else f"{side.name} did not measure it."


def _attribute(a: Side, b: Side, mode: str) -> list[StageChange]:
    """The change in each consecutive stage's mean, largest first."""
    if mode == "loaded" and loads_differ(a, b):
        return []
    stages = []
    for stage in CONSECUTIVE:
        mean, typical = (_stage_change_ms(a, b, mode, stage, which) for which in ("mean", "typical"))
        if mean and typical:
            stages.append(StageChange(stage, *mean, *typical))
    return sorted(stages, key=lambda change: -abs(change.delta_mean_ms))


def _stage_change_ms(
    a: Side, b: Side, mode: str, stage: str, which: str
) -> tuple[float, float | None] | None:
    key = mode, stage, which
    sides = [[run.stage_means_ms[key] for run in side.runs if key in run.stage_means_ms] for side in (a, b)]
    if not all(sides):
        return None
    in_a, in_b = of_runs = [[means[0] for means in side] for side in sides]
    of_blocks = [[mean for means in side for mean in means[1:]] for side in sides]
    sample_a, sample_b = map(sample_of, of_runs, of_blocks if _is_provisional(a, b) else of_runs)
    bias_ms = clock_bias_ms(figure_at(mode, stage), a, b)
    margin_ms = Difference(sample_a, sample_b, bias_ms).half_width if sample_a and sample_b else None
    return sum(in_b) / len(in_b) - sum(in_a) / len(in_a), margin_ms
