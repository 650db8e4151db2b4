"""From measured changes to a decision. Runs and an experiment's rounds both come through here."""

import math
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from framepath.analysis.comparison.advice import advise
from framepath.analysis.comparison.change import Change, StageChange
from framepath.analysis.comparison.gate import decide
from framepath.analysis.comparison.ranking import Between, rank, ranking_figure
from framepath.analysis.comparison.result import Comparison, Contrast, Focus, Repetition, SideSummary
from framepath.analysis.comparison.threshold import Threshold
from framepath.analysis.comparison.verdicts import judge
from framepath.findings import Finding
from framepath.findings.comparison import whom


def conclude(
    reference: SideSummary,
    contrasts: Sequence[Contrast],
    *,
    focus: Focus,
    threshold: Threshold,
    between: Between,
    kind: str = "benchmark",
    unit: Repetition = "run",
    round_s: float | None = None,
    warnings: Sequence[Finding] = (),
) -> Comparison:
    """Judges the contrasts in place, and ranks the sides. `warnings` are about the whole comparison."""
    judge([contrast.changes for contrast in contrasts], focus.primary, threshold)
    for contrast in contrasts:
        contrast.stage = _stage(contrast, focus)
        contrast.advice = advise(contrast, focus, round_s)
        contrast.gate = decide(reference, contrast, focus.primary)
    figure = ranking_figure(contrasts, focus.primary)
    ranking = rank(reference, contrasts, figure, between)
    sides = [reference, *(contrast.side for contrast in contrasts)]
    shared = [
        *warnings,
        *_once({contrast.side.name: contrast.warnings for contrast in contrasts}, of_pairs=True),
        *_once({side.name: side.warnings for side in sides}, of_pairs=False),
    ]
    return Comparison(kind, unit, threshold, focus, reference, list(contrasts), figure, ranking, shared)


def moved_stage(contrast: Contrast, change: Change) -> StageChange | None:
    """The stage that clearly moved most, the way that a sum of stages did."""
    if not change.figure.sums_stages:
        return None
    clear = (
        stage
        for stage in contrast.attribution.get(change.figure.mode, [])
        if stage.margin_typical_ms is not None
        and stage.delta_typical_ms * math.copysign(1, change.delta or 0) > stage.margin_typical_ms
    )
    return max(clear, key=lambda stage: abs(stage.delta_typical_ms), default=None)


def _stage(contrast: Contrast, focus: Focus) -> StageChange | None:
    """That of the first real change in a primary figure; failing that, a stage whose own median is real."""
    for figure in focus.primary:
        change = contrast.changes.get(figure.key)
        if change and change.real and (stage := moved_stage(contrast, change)):
            return stage
    moved = {
        (change.figure.mode, change.figure.series)
        for change in contrast.changes.values()
        if change.figure.is_stage_median
        and change.real
        and abs(change.worsening) > change.figure.least_change
    }
    stages = (s for mode, stages in contrast.attribution.items() for s in stages if (mode, s.stage) in moved)
    return max(stages, key=lambda stage: abs(stage.delta_typical_ms), default=None)


def _once(by_side: Mapping[str, Sequence[Finding]], *, of_pairs: bool) -> Iterator[Finding]:
    """Each code once, in its worst case, for all the sides that have it."""
    groups: dict[str, dict[str, Finding]] = {}
    for name, warnings in by_side.items():
        for warning in warnings:
            groups.setdefault(warning.code, {}).setdefault(name, warning)
    for group in groups.values():
        worst = min(group, key=lambda name: (group[name].severity, -(group[name].value or 0)))
        alike, everyone = all(each == group[worst] for each in group.values()), len(group) == len(by_side)
        about = whom(list(group), everyone=everyone, example=None if alike else worst)
        yield replace(group[worst], about="" if of_pairs and everyone and alike else about)
