"""How well a run's GPU marks are placed on the CPU's clock."""

import numpy as np
from msgspec import Struct

from framepath.analysis.distribution import percentile
from framepath.analysis.run.timeline import Timeline
from framepath.findings.marks import NO_FRAME_PLACED
from framepath.findings.score import clock_too_coarse
from framepath.results.marks import MISSING, NS_PER_MS, to_ms
from framepath.results.modes import MODES, SCORED_LATENCY_MODES
from framepath.results.records import Result

COARSEST_FIRST = ("bracketed", "per_frame", "driver")
# An error of this share in both Core Latencies moves the score by about 4%; in Baseline alone, by 2%.
MAX_UNCERTAINTY_SHARE = 0.1


class Clock(Struct, kw_only=True):
    method: str | None
    uncertainty_ms: float | None
    offset_ms: float | None = None
    causality_failures: int | None
    frames_without_gpu_marks: int
    reason: str | None


def describe_clock(result: Result, timeline: Timeline) -> Clock:
    placements = [block.placement for block in timeline.blocks]
    method = next((name for name in COARSEST_FIRST if any(one.method == name for one in placements)), None)
    offsets_ns = [one.offset_ns for one in placements if one.offset_ns is not None]
    frames = timeline["first_of_frame"] == 1
    reason = None
    if method is None:
        reason = result.workload.no_gpu_reason or NO_FRAME_PLACED
    return Clock(
        method=method,
        uncertainty_ms=float(timeline["clock_uncertainty_ns"].max()) / NS_PER_MS if method else None,
        offset_ms=float(np.median(offsets_ns)) / NS_PER_MS if offsets_ns else None,
        causality_failures=int(timeline["causality_violation"][frames].sum()) if result.gpu_clock else None,
        frames_without_gpu_marks=int((timeline["gpu_end"][frames] == MISSING).sum()),
        reason=reason,
    )


def possible_shift_ms(timeline: Timeline) -> float:
    """How far a whole block's GPU marks may be off together. The driver's own pairs err at random."""
    coarse = [block for block in timeline.blocks if block.placement.method != "driver"]
    return max(
        (percentile(to_ms(block.placement.uncertainty_ns), 50) or 0.0 for block in coarse), default=0.0
    )


def too_coarse_for_a_score(timeline: Timeline) -> str | None:
    for mode in SCORED_LATENCY_MODES:
        signals = timeline.of_mode(mode)
        shift_ms, latency_ms = possible_shift_ms(signals), percentile(signals.stage_ms("core_latency"), 50)
        if shift_ms and latency_ms is not None and shift_ms > MAX_UNCERTAINTY_SHARE * latency_ms:
            bracketed = any(block.placement.method == "bracketed" for block in signals.blocks)
            return clock_too_coarse(MODES[mode], shift_ms, MAX_UNCERTAINTY_SHARE, bracketed=bracketed)
    return None
