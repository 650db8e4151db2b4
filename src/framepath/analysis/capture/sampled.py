"""What can be had from a log in which a timer wrote the latest frame every so often."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from framepath.analysis.capture.stutters import STUTTER_EXCESS_MS, STUTTER_RATIO
from framepath.results.marks import Floats

ESTIMATE_DEFINITION = "estimated: 1000 / mean ms of the samples, each weighted by the rate of those around it"
MIN_SAMPLES = 10
NEIGHBOURS = 5
# The most that the order of the frames, which samples don't show, may move an estimate.
MAX_ORDER_SHARE = 0.1
# Samples that keep switching between two lengths are most likely of frames that alternate: the worst order.
MAX_ALTERNATING_SHARE, MIN_SWITCHING_SHARE = 0.02, 0.03
# Kurtosis less squared skewness is 1 for two values, 1.8 for an even spread and 3 for a normal one.
TWO_VALUED = 1.6
MAX_ALTERNATING_SKEWNESS = 2
Z_95 = 1.96


class Estimate(NamedTuple):
    fps: float
    margin_fps: float


class SampledFrames(Struct, frozen=True):
    count: int
    typical_ms: float
    longest_ms: float
    slow_count: int
    """Those that are as long, beside the typical one, as a stutter is."""
    slow_shortest_ms: float | None = None
    slow_from_s: float | None = None
    slow_to_s: float | None = None


def describe_samples(samples_ms: Floats, time_s: Floats) -> SampledFrames | None:
    if not len(samples_ms):
        return None
    typical_ms = float(np.median(samples_ms))
    slow = samples_ms > max(STUTTER_RATIO * typical_ms, typical_ms + STUTTER_EXCESS_MS)
    where = (samples_ms[slow].min(), time_s[slow][0], time_s[slow][-1]) if slow.any() else ()
    return SampledFrames(
        len(samples_ms), typical_ms, float(samples_ms.max()), int(slow.sum()), *map(float, where)
    )


def estimate_fps(samples_ms: Floats) -> Estimate | None:
    """None where the samples are too few or too uneven.

    A frame is sampled for as long as the next one takes, so its right weight is 1 over that frame's time. The
    samples around it stand in for that. Where a frame's length depends on the one before, this errs by at
    most the samples' relative variance about their surroundings.
    """
    if len(samples_ms) < MIN_SAMPLES:
        return None
    sums = np.pad(np.append(0, np.cumsum(1 / samples_ms)), NEIGHBOURS, "edge")
    counts = np.pad(np.arange(len(samples_ms) + 1), NEIGHBOURS, "edge")
    span = 2 * NEIGHBOURS + 1
    weights = (sums[span:] - sums[:-span] - 1 / samples_ms) / (counts[span:] - counts[:-span] - 1)
    ratios = samples_ms * weights
    fps = 1000 * float(weights.sum() / ratios.sum())
    order_share = abs(float(np.mean(1000 / samples_ms)) / fps - 1)
    if order_share > MAX_ORDER_SHARE or _may_alternate(samples_ms):
        return None
    chance_share = Z_95 * float(ratios.std() / ratios.mean()) / len(ratios) ** 0.5
    return Estimate(fps, fps * (order_share + chance_share))


def _may_alternate(samples_ms: Floats) -> bool:
    # A stray spike would hide the shape of the rest.
    samples_ms = samples_ms.clip(*np.quantile(samples_ms, [0.02, 0.98]))
    if samples_ms.var() <= MAX_ALTERNATING_SHARE * samples_ms.mean() ** 2:
        return False
    scores = (samples_ms - samples_ms.mean()) / samples_ms.std()
    skewness, kurtosis = np.mean(scores**3), np.mean(scores**4)
    two_valued = kurtosis - skewness**2 < TWO_VALUED and abs(skewness) < MAX_ALTERNATING_SKEWNESS
    middle_ms = (samples_ms.min() + samples_ms.max()) / 2
    return bool(two_valued and np.diff(samples_ms > middle_ms).mean() > MIN_SWITCHING_SHARE)
