"""From measured changes to a decision. Runs and an experiment's rounds both come through here."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from framepath.analysis.comparison.advice import advise
from framepath.analysis.comparison.change import Change, StageChange
from framepath.analysis.comparison.gate import decide
from framepath.analysis.comparison.ranking import Between, rank, ranking_figure
from framepath.analysis.comparison.result import Comparison, Contrast, Focus, Repetition, SideSummary
from framepath.analysis.comparison.threshold import Threshold
from framepath.analysis.comparison.verdicts import judge
from framepath.analysis.figures import figure_at
from framepath.findings import Finding
from framepath.findings.comparison import whom
from framepath.findings.imitations import gpu_clock_explains
from framepath.results.modes import LATENCY_MODES, LOAD_MODES

MIN_CLOCK_RATIO = 1.1
# A slow clock delays the GPU's start as well as its work.
GPU_STAGES = ("submit_start_to_gpu_begin", "gpu_execution")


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
    judge([contrast.changes for contrast in contrasts], focus.primary, threshold, focus.main)
    for contrast in contrasts:
        _check_gpu_clock(reference, contrast, focus)
        contrast.stage = _stage(contrast, focus)
        contrast.advice = advise(contrast, focus, round_s)
        contrast.gate = decide(reference, contrast, focus)
    figure = ranking_figure(contrasts, focus)
    ranking = rank(reference, contrasts, figure, focus, between)
    sides = [reference, *(contrast.side for contrast in contrasts)]
    shared = [
        *warnings,
        *_once({contrast.side.name: contrast.warnings for contrast in contrasts}, of_pairs=True),
        *_once({side.name: side.warnings for side in sides}, of_pairs=False),
    ]
    return Comparison(kind, unit, threshold, focus, reference, list(contrasts), figure, ranking, shared)


def _check_gpu_clock(reference: SideSummary, contrast: Contrast, focus: Focus) -> None:
    """An idle GPU slows its clock, so whatever keeps it busy looks like a gain that no game would get."""
    for mode in (mode for mode in LATENCY_MODES if mode not in LOAD_MODES and not focus.named):
        a_mhz, b_mhz = (side.gpu_clock_mhz.get(mode) for side in (reference, contrast.side))
        whole = contrast.changes.get(figure_at(mode, "core_latency").key)
        if not (a_mhz and b_mhz and whole and whole.changed) or reference.gpu != contrast.side.gpu:
            continue
        on_gpu_ms = sum(s.delta_typical_ms for s in contrast.attribution[mode] if s.stage in GPU_STAGES)
        ratio = a_mhz / b_mhz if whole.worsening > 0 else b_mhz / a_mhz
        if ratio > MIN_CLOCK_RATIO and on_gpu_ms / whole.worsening > 0.5:
            has_load = any(figure.mode in LOAD_MODES for figure in focus.primary)
            doubt = gpu_clock_explains(reference.name, a_mhz, contrast.side.name, b_mhz, has_load=has_load)
            for change in contrast.of(figure for figure in focus.stated if figure.mode == mode):
                # A figure that moved the other way is no effect of the clock.
                if change.changed and change.verdict == whole.verdict and change is not whole:
                    _withdraw(contrast, change, doubt)
            _withdraw(contrast, whole, doubt)


def _withdraw(contrast: Contrast, change: Change, doubt: Finding) -> None:
    contrast.overrule(change, doubt)
    change.verdict, change.real = "inconclusive", False


def _real_stages(contrast: Contrast, mode: str) -> list[StageChange]:
    """The stages whose own median has really changed, by more than a clock's tick."""
    return [
        stage
        for stage in contrast.attribution.get(mode, [])
        for change in contrast.of([figure_at(mode, stage.stage)])
        if change.real and abs(change.worsening) > change.figure.least_change
    ]


def moved_stage(contrast: Contrast, change: Change) -> StageChange | None:
    """Of the stages that really moved the way that a sum of stages did, the one that moved most."""
    stages = _real_stages(contrast, change.figure.mode) if change.figure.sums_stages else []
    alike = (stage for stage in stages if stage.delta_typical_ms * (change.delta or 0) > 0)
    return max(alike, key=lambda stage: abs(stage.delta_typical_ms), default=None)


def _stage(contrast: Contrast, focus: Focus) -> StageChange | None:
    """That of the first real change in a primary figure; failing that, any stage that really moved."""
    for change in contrast.of(focus.primary):
        if change.real and (stage := moved_stage(contrast, change)):
            return stage
    stages = (stage for mode in contrast.attribution for stage in _real_stages(contrast, mode))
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
