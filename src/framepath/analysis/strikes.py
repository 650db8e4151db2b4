"""Slow frames, and the strikes that they belong to. One strike may delay several frames in a row."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from framepath.results.marks import Floats, Ints

SLOW_SHARE, MAX_SLOW_SHARE = 0.01, 0.2
# A program that shares a CPU takes turns on it, and so spares some of the frames within its strike.
NEIGHBOURS = 5
# A freeze is one of a few strikes that each lost this long, and so many times more than any other.
MAX_FREEZES, MIN_FREEZE_MS, FREEZE_RATIO = 3, 5, 4


def slowest_frames(times_ms: Floats) -> Ints:
    """The slowest 1%, slowest first. Neighbours count as one, so that a single strike can't fill the list."""
    order = np.argsort(-times_ms, kind="stable")
    rank = np.argsort(order)
    nearby = sliding_window_view(np.pad(rank, NEIGHBOURS, "edge"), 2 * NEIGHBOURS + 1)
    peaks = np.sort(rank[rank == nearby.min(axis=1)])
    count = math.ceil(SLOW_SHARE * len(order))
    # A drift, or a slow stretch, has few peaks among many slow frames. It is no strike.
    if len(peaks) >= count and peaks[count - 1] < MAX_SLOW_SHARE * len(order):
        count = peaks[count - 1] + 1
    slowest: Ints = order[:count]
    return slowest


def strikes_of(frames: Ints) -> list[Ints]:
    """The frames' rows in order, split wherever they are not neighbours."""
    frames = np.sort(frames)
    return np.split(frames, np.flatnonzero(np.diff(frames) > NEIGHBOURS) + 1) if len(frames) else []


def find_freezes(frames: Ints, lost_ms: Floats, at_most: int = MAX_FREEZES) -> list[Ints]:
    """Among these frames, each strike that dwarfs the rest, and would otherwise stand for them."""
    strikes = sorted(strikes_of(frames), key=lambda strike: -lost_ms[strike].max())
    worst_ms = [lost_ms[strike].max() for strike in strikes[: at_most + 1]]
    for count in range(len(worst_ms) - 1, 0, -1):
        if worst_ms[count - 1] >= max(MIN_FREEZE_MS, FREEZE_RATIO * worst_ms[count]):
            return strikes[:count]
    return []
