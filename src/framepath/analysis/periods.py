"""Whether something recurs at a fixed period.

Spikes have rough times and strays among them, so they are counted at every lag. A traced culprit's bursts
have exact times, but signals meet only some, so the gaps between them are fitted as multiples. Each method
misses most periods in the other's data.
"""

import numpy as np
import scipy

from framepath.analysis.run.timeline import Timeline
from framepath.results.marks import NS_PER_MS, Floats, Ints

# Signals sample time every 8–12 ms, so a spike's start is known no better than this.
PERIOD_TOLERANCE_MS = 12
MIN_PERIOD_MS, MAX_PERIOD_MS = 50, 5000
MIN_RECURRENCES = 4
# The first so many are plenty to show a period, and each is tried at every lag.
MAX_SPIKES = 1000
MIN_RECURRING_SHARE = 0.4
PERIOD_FALSE_ALARM = 0.01

MIN_BURST_PERIOD_MS = 14
# Of the period. A program that sleeps between its bursts drifts a little with each.
BURST_TOLERANCE = 0.05
MAX_MULTIPLE = 8
MIN_FITTING, MIN_FITTING_SHARE = 4, 0.6
BURST_FALSE_ALARM = 0.001
MAX_GAPS = 500


def period_of_ms(timeline: Timeline, spikes: Ints) -> float | None:
    """`spikes` are rows of the timeline."""
    signal_ns = timeline["signal"]
    measured_ms = sum(float(np.ptp(block.signals["signal"])) for block in timeline.blocks) / NS_PER_MS
    return find_period_ms((signal_ns[spikes] - signal_ns[:1]) / NS_PER_MS, measured_ms)


def find_period_ms(spike_times_ms: Floats, measured_ms: float) -> float | None:
    """The lag at which spikes follow one another far more often than chance, if there is one."""
    times_ms = np.sort(spike_times_ms)
    # One stall delays several signals in a row: its first stands for it.
    events_ms = times_ms[np.diff(times_ms, prepend=-np.inf) > 2 * PERIOD_TOLERANCE_MS][:MAX_SPIKES]
    if len(events_ms) <= MIN_RECURRENCES or measured_ms <= 0:
        return None
    lags_ms = np.arange(MIN_PERIOD_MS, MAX_PERIOD_MS, PERIOD_TOLERANCE_MS / 3)
    earliest_ms = events_ms + lags_ms[:, None] - PERIOD_TOLERANCE_MS
    successor_ms = np.append(events_ms, np.inf)[np.searchsorted(events_ms, earliest_ms)]
    recurs = successor_ms <= earliest_ms + 2 * PERIOD_TOLERANCE_MS
    counts = recurs.sum(axis=1)

    # Multiples of a period recur too, so take the first peak that is nearly as high as any.
    first = int(np.argmax(counts >= 0.8 * counts.max()))
    best = first + int(np.argmax(counts[first : first + 7]))
    # Spikes that come in bursts recur at every short lag, so chance is also judged from the lags nearby.
    nearby = counts[(lags_ms > lags_ms[best] / 2) & (lags_ms < lags_ms[best] * 1.5)]
    chance = max(2 * PERIOD_TOLERANCE_MS / measured_ms * len(events_ms), nearby.mean() / len(events_ms))
    tried = (MAX_PERIOD_MS - MIN_PERIOD_MS) / PERIOD_TOLERANCE_MS
    p_value = tried * scipy.special.bdtrc(counts[best] - 1, len(events_ms), min(chance, 1))
    if (
        counts[best] < max(MIN_RECURRENCES, MIN_RECURRING_SHARE * len(events_ms))
        or p_value > PERIOD_FALSE_ALARM
    ):
        return None
    return float((successor_ms[best] - events_ms)[recurs[best]].mean())


def burst_period_ms(ends_by_block_ms: list[Floats]) -> float | None:
    """From the ends of a culprit's spans: a span ends when its burst does, whenever the signal came."""
    gaps = [np.empty(0)]
    for ends_ms in map(np.sort, ends_by_block_ms):
        # One burst may be several spans: its last stands for it.
        gaps.append(
            np.diff(ends_ms[np.diff(ends_ms, append=np.inf) > MIN_BURST_PERIOD_MS * (1 - BURST_TOLERANCE)])
        )
    gaps_ms = np.concatenate(gaps)[:MAX_GAPS]
    if len(gaps_ms) < MIN_FITTING:
        return None
    # Each gap is tried as the period.
    ratios = gaps_ms / gaps_ms[:, None]
    multiples = np.round(ratios)
    tried = multiples <= MAX_MULTIPLE
    fits = tried & (multiples >= 1) & (np.abs(ratios - multiples) <= BURST_TOLERANCE)
    # The gap that was tried fits by itself, so it is no evidence.
    fitting, others = fits.sum(axis=1) - 1, tried.sum(axis=1) - 1
    p_values = len(gaps_ms) * scipy.special.bdtrc(fitting - 1, others, 2 * BURST_TOLERANCE)
    convincing = (
        (fitting + 1 >= MIN_FITTING)
        & (fitting >= MIN_FITTING_SHARE * others)
        & (p_values < BURST_FALSE_ALARM)
    )
    convincing &= fitting >= len(gaps_ms) / 3
    if not convincing.any():
        return None
    best = int(np.argmax(np.where(convincing, fitting, -1)))
    return float(gaps_ms[fits[best]].sum() / multiples[best][fits[best]].sum())
