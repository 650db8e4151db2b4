"""Stalls that held up the signal itself. Core Latency starts at the signal, so it can't show them."""

import numpy as np
from msgspec import Struct

from framepath.analysis.distribution import percentile
from framepath.analysis.periods import period_of_ms
from framepath.analysis.run.timeline import Timeline

# Beyond the timer's usual lateness, and well above the jitter of Windows's timers.
LATE_MS = 2.0
MIN_LATE_SIGNALS = 3
MIN_LATE_SHARE = 0.01


class LateSignals(Struct, kw_only=True):
    count: int
    share: float
    median_ms: float
    max_ms: float
    period_ms: float | None


def find_late_signals(timeline: Timeline) -> LateSignals | None:
    """None unless they recur at a period, or are enough to reach a p99."""
    lateness_ms = timeline.stage_ms("timer_lateness")
    late = np.flatnonzero(lateness_ms > (percentile(lateness_ms, 50) or 0) + LATE_MS)
    if len(late) < MIN_LATE_SIGNALS:
        return None
    median_ms, share = float(np.median(lateness_ms[late])), len(late) / len(timeline)
    # Many small delays can hide the period of the large ones.
    period_ms = period_of_ms(timeline, late) or period_of_ms(timeline, late[lateness_ms[late] >= median_ms])
    if share < MIN_LATE_SHARE and period_ms is None:
        return None
    max_ms = float(lateness_ms[late].max())
    return LateSignals(count=len(late), share=share, median_ms=median_ms, max_ms=max_ms, period_ms=period_ms)
