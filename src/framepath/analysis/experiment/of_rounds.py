"""An experiment's rounds as a comparison, the same one that runs give."""

import math
from collections.abc import Sequence

from framepath.analysis.comparison.conclusion import conclude
from framepath.analysis.comparison.contrasts import build_contrast, measure_change, summarize_side
from framepath.analysis.comparison.focus import focus_on
from framepath.analysis.comparison.result import Comparison, Contrast, Focus
from framepath.analysis.comparison.threshold import Threshold, parse_threshold
from framepath.analysis.experiment.late import find_late_effect
from framepath.analysis.experiment.lingering import Spill, find_spill
from framepath.analysis.experiment.visits import Visits
from framepath.findings import Finding
from framepath.findings import experiment as found
from framepath.results.experiment import ExperimentRecord, SideRecord
from framepath.results.records import Result

# Options that a game has too. The others act on framepath's own test alone.
IN_GAMES = (
    "backend",
    "adapter",
    "monitor",
    "windowed",
    "present_mode",
    "fps_cap",
    "frames_in_flight",
    "just_in_time",
)


def compare_rounds(
    sides: Sequence[Visits],
    record: ExperimentRecord,
    warnings: Sequence[Finding],
    openings: Sequence[Result] = (),
) -> Comparison:
    reference, *others = sides
    threshold = parse_threshold(record.threshold)
    focus = focus_on([side.runs for side in sides], record.metrics)
    named = {side.name: side for side in sides}
    summary = summarize_side(reference, focus.main)
    summary.complete = record.complete
    contrasts = [_contrast(reference, side, focus, threshold, record) for side in others]
    if spill := find_spill(openings, sides, focus.primary, threshold, record):
        warnings = [*warnings, found.lingers(reference.name, spill.figure.phrase, *spill[1:])]
        for contrast in contrasts:
            _overrule(contrast, spill, threshold)
    return conclude(
        summary,
        contrasts,
        focus=focus,
        threshold=threshold,
        between=lambda figure, first, second: measure_change(figure, named[first], named[second]).evidence,
        unit="round",
        round_s=_round_s(record),
        warnings=warnings,
    )


def _overrule(contrast: Contrast, spill: Spill, threshold: Threshold) -> None:
    """Unless the side clearly differs the same way even so: the spill can only understate that."""
    change = contrast.changes.get(spill.figure.key)
    if change and change.evidence and change.a:
        least_ms = change.evidence.delta * math.copysign(1, spill.shift_ms) - change.evidence.half_width
        if least_ms > threshold.of_figure(change.figure, change.a):
            return
    for change in contrast.changes.values():
        change.reason = change.reason or found.spills_over(spill.settle_s)


def _round_s(record: ExperimentRecord) -> float | None:
    if record.switching == "boot":
        return None
    # A round of slices has one mode, and a round of runs has them all.
    rounds = (record.planned_rounds - record.long_rounds) / (
        len(record.modes) or 1 if record.switching == "slice" else 1
    )
    return record.duration_s / max(rounds, 1)


def _contrast(a: Visits, b: Visits, focus: Focus, threshold: Threshold, record: ExperimentRecord) -> Contrast:
    contrast = build_contrast(a, b, focus)
    plans = {side.name: side for side in record.sides}
    contrast.side.keepable, contrast.side.keeping = _keeping(plans[a.name], plans[b.name])
    overruled = found.NO_LONG_VISIT if record.long_rounds and not b.long_runs else None
    if late := find_late_effect(a, b, focus.primary, threshold, record):
        contrast.warnings.insert(0, found.acts_late(b.name, late.figure.phrase, *late[1:]))
        overruled = found.too_slow_to_switch(late.settle_s)
    for change in contrast.changes.values():
        change.reason = change.reason or overruled
    return contrast


def _keeping(reference: SideRecord, side: SideRecord) -> tuple[bool, str]:
    """Whether the user can keep what this side does, and how."""
    if side.manual != reference.manual:
        return True, found.KEEP_BY_HAND
    if side.run != reference.run or side.hold != reference.hold:
        return (
            True,
            found.KEEP_COMMAND if side.run else found.KEEP_RUNNING if side.hold else found.KEEP_WITHOUT,
        )
    if side.env != reference.env:
        return True, found.KEEP_ENVIRONMENT
    differing = {name for name, _ in side.options.items() ^ reference.options.items()}
    if differing <= set(IN_GAMES):
        return True, found.KEEP_IN_GAME if differing else ""
    return False, found.TRY_ON_A_GAME if differing & {"pin_consumer", "priority"} else found.NOT_A_SETTING
