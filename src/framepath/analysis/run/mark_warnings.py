"""A run's warnings about its clocks and its signals."""

from collections.abc import Iterator

import numpy as np

from framepath.analysis.distribution import percentile, samples_needed
from framepath.analysis.run.clock import describe_clock
from framepath.analysis.run.lateness import find_late_signals
from framepath.analysis.run.timeline import Timeline
from framepath.findings import Finding, marks
from framepath.results.marks import MISSING, span_ms
from framepath.results.modes import LATENCY_MODES, MODES
from framepath.results.records import Result

COARSE_TIMER_MS = 1.0
STALL_MS = 250


def about_the_clock(result: Result, timeline: Timeline) -> Iterator[Finding]:
    if result.workload.backend == "none":
        return
    clock = describe_clock(result, timeline)
    if clock.method == "bracketed":
        yield marks.clock_bracketed(clock.uncertainty_ms or 0, clock.offset_ms)
    if clock.method == "per_frame":
        yield marks.clock_per_frame(clock.uncertainty_ms or 0)
    if lost := int((timeline["gpu_end"] == MISSING).sum()):
        yield marks.gpu_marks_missing(lost)


def about_the_signals(result: Result, timeline: Timeline) -> Iterator[Finding]:
    """Each is given once, for the mode that has it worst."""
    in_order = timeline["out_of_order"] == 0
    if count := int((~in_order).sum()):
        yield marks.marks_out_of_order(count)
    modes = {MODES[key]: signals for key in LATENCY_MODES if len(signals := timeline.of_mode(key))}
    if found := {mode: late for mode, signals in modes.items() if (late := find_late_signals(signals))}:
        mode, late = max(found.items(), key=lambda item: (item[1].period_ms is not None, item[1].share))
        yield marks.late_signals(mode, late.count, late.max_ms, late.period_ms, traced=result.settings.trace)
    shares = {mode: float(signals["backlog"].mean()) for mode, signals in modes.items()}
    if behind := {mode: share for mode, share in shares.items() if share > mode.max_backlog_share}:
        yield marks.backlog(*max(behind.items(), key=lambda item: item[1]))
    if modes and (fewest := min(map(len, modes.values()))) < samples_needed(99):
        yield marks.few_samples(fewest, samples_needed(99))
    lateness_ms = percentile(timeline.stage_ms("generator_wake_lateness"), 50)
    if lateness_ms is not None and lateness_ms > COARSE_TIMER_MS:
        yield marks.coarse_timer(lateness_ms)
    last_ns = np.maximum(timeline["submit_start"], timeline["fence_seen"])
    stall_ms = float(np.nanmax(span_ms(timeline["deadline"], last_ns)[in_order], initial=0))
    if stall_ms > STALL_MS:
        yield marks.stall(stall_ms)
