"""The rounds of a game as a comparison, the same one that captures and the benchmark's rounds give."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from framepath.analysis.comparison.conclusion import conclude
from framepath.analysis.comparison.contrasts import build_contrast, measure_change, summarize_side
from framepath.analysis.comparison.focus import focus_on
from framepath.analysis.comparison.result import Comparison, Contrast, Focus
from framepath.analysis.comparison.threshold import Threshold, parse_threshold
from framepath.analysis.experiment.breaks import Breaks, sort_out_breaks
from framepath.analysis.experiment.game_visits import AVERAGE_FPS, GameVisits, series_by_round_ms, thirds_fps
from framepath.analysis.experiment.visits import change_in
from framepath.analysis.figures import Figure
from framepath.findings import Finding
from framepath.findings import experiment as found
from framepath.results.experiment import ExperimentRecord, StoredExperiment
from framepath.results.records import Result

LATE_FALSE_ALARM = 0.01
# A setting was still acting at a visit's end, so the next try waits this many visits for it.
SETTLE_VISITS = 2


class Played(NamedTuple):
    comparison: Comparison | None
    """None while no round is left to compare."""
    first: Result | None
    """The reference's visits as one capture, which describes the game and the machine."""
    set_aside: int
    warnings: list[Finding]


def compare_play(experiment: StoredExperiment, warnings: Sequence[Finding]) -> Played:
    record, results, rounds = experiment.record, experiment.results, experiment.rounds
    breaks = sort_out_breaks({name: series_by_round_ms(each, "frame_time") for name, each in results.items()})
    warnings = [*warnings, *_about(breaks, len(rounds))]
    if not (kept := set(rounds) - breaks.set_aside):
        return Played(None, None, len(breaks.set_aside), warnings)
    named = {
        name: GameVisits(name, [visit for visit in visits if visit.blocks[0].round in kept])
        for name, visits in results.items()
    }
    reference, *others = sides = list(named.values())
    threshold, focus = parse_threshold(record.threshold), _focus(sides, record.metrics)
    summary = summarize_side(reference, focus.main)
    summary.complete = record.complete
    contrasts = [build_contrast(reference, side, focus) for side in others]
    for side, contrast in zip(others, contrasts, strict=True):
        _doubt_breaks(reference.name, contrast, breaks)
        _doubt_late(reference, side, contrast, threshold, record)
    comparison = conclude(
        summary,
        contrasts,
        focus=focus,
        threshold=threshold,
        between=lambda figure, first, second: measure_change(figure, named[first], named[second]).evidence,
        kind="capture",
        unit="round",
        # The play that one usable round took.
        round_s=record.duration_s / max(record.planned_rounds, 1) * len(rounds) / len(kept),
        warnings=warnings,
    )
    return Played(comparison, reference.side.first, len(breaks.set_aside), comparison.warnings)


def _focus(sides: Sequence[GameVisits], metrics: Sequence[str]) -> Focus:
    """A capture's, but with no low that rests on too few frames for an interval, unless it was named."""
    focus = focus_on([side.runs for side in sides], metrics)

    def known(figures: list[Figure]) -> list[Figure]:
        return [f for f in figures if not f.statistic.is_tail or all(s.value(f) is not None for s in sides)]

    return focus._replace(
        primary=focus.primary if metrics else known(focus.primary), watched=known(focus.watched)
    )


def _about(breaks: Breaks, rounds: int) -> Iterator[Finding]:
    yield from (_freezes(name, breaks) for name in (*breaks.caused_by, *breaks.suspected))
    if breaks.set_aside:
        yield found.rounds_set_aside(len(breaks.set_aside), rounds)


def _freezes(name: str, breaks: Breaks) -> Finding:
    fewest = min(breaks.counts.values())
    return found.side_freezes(name, breaks.counts[name], fewest, counted=name in breaks.caused_by)


def _doubt_breaks(reference: str, contrast: Contrast, breaks: Breaks) -> None:
    """If the breaks were a side's own doing, setting them aside flattered it. Only its losses then stand."""
    for name, way in (contrast.side.name, 1), (reference, -1):
        for change in contrast.changes.values() if name in breaks.suspected else ():
            if way * change.worsening <= (change.half_width or 0):
                contrast.overrule(change, _freezes(name, breaks), warn=False)


def _doubt_late(
    reference: GameVisits,
    side: GameVisits,
    contrast: Contrast,
    threshold: Threshold,
    record: ExperimentRecord,
) -> None:
    """A setting that takes seconds to act, or to wear off, changes the end of a visit more than its start."""
    theirs, ours = (thirds_fps(each.samples_ms(AVERAGE_FPS)) for each in (reference, side))
    rises = [{number: last[number] - first[number] for number in first} for first, last in (theirs, ours)]
    gap, whole = change_in(*rises), contrast.changes[AVERAGE_FPS.key]
    if not (gap and whole.a and record.switching == "slice"):
        return
    least = threshold.of_figure(AVERAGE_FPS, whole.a)
    # A clear change the same way can only have been understated.
    clear = (whole.delta or 0) * math.copysign(1, gap.delta) - (whole.half_width or 0) > least
    if gap.p_value < LATE_FALSE_ALARM and abs(gap.delta) > least and not clear:
        reason = found.too_slow_to_switch(math.ceil(record.settle_s + SETTLE_VISITS * record.visit_s))
        # Harm that was seen stands, whatever would have followed.
        for change in contrast.changes.values():
            if change.worsening - (change.half_width or 0) <= threshold.of_figure(
                change.figure, change.a or 0
            ):
                change.reason = change.reason or reason
