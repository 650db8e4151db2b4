"""A run's warnings about its clocks and its signals."""

from collections.abc import Iterator

import numpy as np

from framepath.analysis.distribution import percentile, samples_needed
from framepath.analysis.run.clock import describe_clock
from framepath.analysis.run.lateness import find_late_signals
from framepath.analysis.run.timeline import Timeline
from framepath.analysis.warning import ResultWarning
from framepath.results.marks import MISSING, span_ms
from framepath.results.modes import LATENCY_MODES
from framepath.results.records import Result

# A Loaded frame outlasts the shortest intervals, so some backlog is part of the method.
MAX_BACKLOG_SHARE = {"baseline": 0.05, "loaded": 0.5}
COARSE_TIMER_MS = 1.0
STALL_MS = 250


def about_the_clock(result: Result, timeline: Timeline) -> Iterator[ResultWarning]:
    if result.workload.backend == "none":
        return
    clock = describe_clock(result, timeline)
    if clock.method == "bracketed":
        cause = "The driver's clock calibration is absent or failed the causality check."
        if clock.offset_ms is not None:
            cause = f"The driver's clock calibration is a constant {abs(clock.offset_ms):,.1f} ms off."
        yield ResultWarning(
            "clock_bracketed",
            clock.uncertainty_ms,
            f"GPU marks are only known to ±{clock.uncertainty_ms:.3f} ms.",
            cause,
            "Update the driver; gpu_execution and the CPU's stages are unaffected.",
        )
    if clock.method == "per_frame":
        yield ResultWarning(
            "clock_per_frame",
            clock.uncertainty_ms,
            f"GPU marks are only known to ±{clock.uncertainty_ms:.3f} ms.",
            "The GPU's clock stops while it is idle, so it was read again after every frame.",
            "Compare with care across GPUs; gpu_execution and the CPU's stages are unaffected.",
        )
    if lost := int((timeline["gpu_end"] == MISSING).sum()):
        yield ResultWarning(
            "gpu_marks_missing",
            lost,
            f"{lost} of {len(timeline)} signals have no GPU marks, and no Core Latency.",
            "The GPU's clock jumped or stopped, or its timestamps failed the causality check.",
            "Update the driver, and run `framepath selftest`.",
        )


def about_the_signals(timeline: Timeline) -> Iterator[ResultWarning]:
    in_order = timeline["out_of_order"] == 0
    if count := int((~in_order).sum()):
        yield ResultWarning(
            "marks_out_of_order",
            count,
            f"{count} of {len(timeline)} signals have marks that are out of order, and count as missing.",
            "The CPU's clock stepped back or differs between cores, or the file was changed.",
            "Run `framepath selftest`; if that fails, try another clock source.",
        )
    yield from _about_lateness(timeline)
    for mode in LATENCY_MODES:
        signals = timeline.of_mode(mode)
        if not len(signals):
            continue
        if (share := float(signals["backlog"].mean())) > MAX_BACKLOG_SHARE[mode]:
            yield ResultWarning(
                "backlog",
                share,
                f"{share:.0%} of {mode.title()}'s signals waited for the previous frame.",
                "The GPU or the display is slower than the signals, and that wait counts as wake time.",
                "Read wake_without_backlog for the scheduler alone.",
            )
        if len(signals) < samples_needed(99):
            yield ResultWarning(
                "few_samples",
                len(signals),
                f"{mode.title()} has {len(signals)} signals, and a p99 needs {samples_needed(99)}.",
                "The run was short.",
                "Use a preset's own counts, or raise --signals.",
            )
    lateness_ms = percentile(timeline.stage_ms("generator_wake_lateness"), 50)
    if lateness_ms is not None and lateness_ms > COARSE_TIMER_MS:
        yield ResultWarning(
            "coarse_timer",
            lateness_ms,
            f"The timer woke a median of {lateness_ms:.1f} ms late, which bunches the signals.",
            "The system gave us no high-resolution timer, or it is overloaded.",
            "Use Windows 10 1803 or later, or a kernel with high-resolution timers.",
        )
    last_ns = np.maximum(timeline["submit_start"], timeline["fence_seen"])
    stall_ms = float(np.nanmax(span_ms(timeline["deadline"], last_ns)[in_order], initial=0))
    if stall_ms > STALL_MS:
        yield ResultWarning(
            "stall",
            stall_ms,
            f"The run stalled for {stall_ms:.0f} ms in a block, and those signals are in the figures.",
            "The process was stopped, the machine slept, or a driver hung.",
            "Run it again; if it recurs, the worst frames show the stage.",
        )


def _about_lateness(timeline: Timeline) -> Iterator[ResultWarning]:
    """For the mode that has it worst, so that the warning agrees with that mode's tail."""
    found = {mode: late for mode in LATENCY_MODES if (late := find_late_signals(timeline.of_mode(mode)))}
    if not found:
        return
    mode, late = max(found.items(), key=lambda item: (item[1].period_ms is not None, item[1].share))
    recurring = f" It recurs every {late.period_ms:.0f} ms." if late.period_ms else ""
    yield ResultWarning(
        "late_signals",
        late.max_ms,
        f"{late.count} of {mode.title()}'s {len(timeline.of_mode(mode))} signals were sent late, by a "
        f"median of {late.median_ms:.1f} ms and up to {late.max_ms:.1f} ms.{recurring}",
        "Something stalled the PC, and Core Latency misses that, because it starts at the signal.",
        "Read deadline_to_gpu_end, which counts the delay; a run with --trace names the cause.",
    )
