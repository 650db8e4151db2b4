"""Slow frames, and the strikes that they belong to. One strike may delay several frames in a row."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from framepath.results.marks import Floats, Ints

SLOW_SHARE, MAX_SLOW_SHARE = 0.01, 0.2
# A program that shares a CPU takes turns on it, and so spares some of the frames within its strike.
NEIGHBOURS = 5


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
