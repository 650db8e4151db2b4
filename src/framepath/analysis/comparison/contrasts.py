"""Each side against the reference, whatever the independent units are: runs, or an experiment's rounds."""

from collections.abc import Sequence
from typing import Protocol, Self, TypeVar

from framepath.analysis.comparison.change import Change, Evidence, StageChange
from framepath.analysis.comparison.culprits import culprit_changes
from framepath.analysis.comparison.differences import (
    about_the_pair,
    clock_bias_ms,
    is_left_out,
    list_differences,
    loads_differ,
    reason_withheld,
)
from framepath.analysis.comparison.result import Contrast, Focus, Repetition, SideFigure, SideSummary
from framepath.analysis.figures import MAXIMUM, Figure, figure_at
from framepath.analysis.repeats.run_figures import mean_of
from framepath.analysis.repeats.sides import Side
from framepath.analysis.welch import MIN_RUNS
from framepath.findings import Finding
from framepath.findings import comparison as found
from framepath.results.modes import LATENCY_MODES, MODES
from framepath.results.stages import CONSECUTIVE, SCREEN_STAGES

# Inputs fall anywhere within a refresh, so a median time to the screen is seldom known to within 2%.
SCREEN_SLACK_MS = 1.0

# A mode, a consecutive stage, and `mean` or `typical`.
StageKey = tuple[str, str, str]


class Units(Protocol):
    """A side as the units that a verdict rests on. A difference is this side less the reference."""

    side: Side

    def unit_against(self, reference: Self) -> Repetition: ...
    def value(self, figure: Figure) -> float | None: ...
    def own(self, figure: Figure) -> SideFigure: ...
    def has_throughout(self, figure: Figure) -> bool: ...
    def difference(self, reference: Self, figure: Figure, bias_ms: float) -> Evidence | None: ...

    def why_missing(self, figure: Figure) -> str | None:
        """For a figure without a value. None if its series was not measured at all."""

    def stage_difference_ms(
        self, reference: Self, key: StageKey, bias_ms: float
    ) -> tuple[float, float | None] | None:
        """With its interval's half-width."""

    def warnings(self) -> list[Finding]: ...


SameUnits = TypeVar("SameUnits", bound=Units)


def summarize_side(units: Units, figures: Sequence[Figure]) -> SideSummary:
    side = units.side
    complexity = side.complexities[0] if len(side.complexities) == 1 else None
    return SideSummary(
        name=side.name,
        runs=len(side.runs),
        figures={figure.key: units.own(figure) for figure in figures},
        letter=side.letter,
        label=side.label or side.name,
        source=side.source,
        cpu=side.first.system.cpu,
        gpu=side.first.system.gpu,
        application=side.first.capture.application if side.first.capture else None,
        resolution=side.first.capture.resolution if side.first.capture else None,
        complexity=int(complexity) if complexity and complexity % 1 == 0 else complexity,
        gpu_clock_mhz={m: mean_of([run.reading("gpu_clock_mhz", m) for run in side.runs]) for m in MODES},
        longest_frame_ms=mean_of(
            [run.value(figure_at("capture", "frame_time", MAXIMUM)) for run in side.runs]
        ),
        origin=side.origin,
        complete=all(run.result.complete for run in side.runs),
        warnings=units.warnings(),
    )


def build_contrast(a: SameUnits, b: SameUnits, focus: Focus) -> Contrast:
    kept = [figure for figure in focus.compared if not is_left_out(figure, a.side, b.side)]
    modes = [mode for mode in LATENCY_MODES if any(figure.mode == mode for figure in kept)]
    provisional = b.unit_against(a) == "block"
    changes = {figure.key: measure_change(figure, a, b) for figure in kept}
    for change in changes.values():
        if change.figure.stage and change.figure.series in SCREEN_STAGES and not focus.named:
            change.slack = SCREEN_SLACK_MS
    return Contrast(
        summarize_side(b, focus.main),
        changes,
        attribution={mode: _attribute(a, b, mode) for mode in modes},
        differences=list_differences(a.side, b.side),
        culprits=culprit_changes(a.side.causes, b.side.causes),
        warnings=list(about_the_pair(a.side, b.side, provisional=provisional)),
        left_out=[figure.key for figure in focus.compared if figure not in kept],
        provisional=provisional,
    )


def measure_change(figure: Figure, a: SameUnits, b: SameUnits) -> Change:
    throughout = a.has_throughout(figure) and b.has_throughout(figure)
    change = Change(figure, a.value(figure), b.value(figure), in_every_run=throughout)
    if lacking := [units for units, value in ((a, change.a), (b, change.b)) if value is None]:
        change.reason = lacking[0].why_missing(figure) or found.not_measured_by(
            [u.side.name for u in lacking]
        )
    elif reason := reason_withheld(figure, a.side, b.side):
        change.reason, change.withheld = reason, True
    elif evidence := b.difference(a, figure, clock_bias_ms(figure, a.side, b.side)):
        change.evidence = evidence
    else:
        unit = b.unit_against(a)
        change.reason = found.too_few_units(unit, 2 if unit == "block" else MIN_RUNS)
    return change


def _attribute(a: SameUnits, b: SameUnits, mode: str) -> list[StageChange]:
    """The change in each consecutive stage's mean, largest first."""
    if loads_differ(a.side, b.side, mode):
        return []
    stages = []
    for stage in CONSECUTIVE:
        bias_ms = clock_bias_ms(figure_at(mode, stage), a.side, b.side)
        mean, typical = (b.stage_difference_ms(a, (mode, stage, of), bias_ms) for of in ("mean", "typical"))
        if mean and typical:
            stages.append(StageChange(stage, *mean, *typical, mode))
    return sorted(stages, key=lambda change: -abs(change.delta_mean_ms))
