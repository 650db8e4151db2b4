"""Long series, made small enough for a page."""

import base64
import math
import zlib

import numpy as np

from framepath.analysis.distribution import MIN_SAMPLES_BEYOND, present
from framepath.results.marks import Floats, Ints

CURVE_POINTS_A_DECADE = 30
# zoom.js has the same two.
TICKS_A_SECOND = 10_000
US_PER_MS = 1000


def packed(time_s: Floats, values_ms: Floats, notes: Ints) -> str:
    """Every sample, in about three bytes, so that zooming in can draw them all. zoom.js unpacks it.

    Three rows of float32: the ticks since the sample before, the value in µs, and the number of its note.
    Their first bytes come first, then their second bytes and so on, which deflates far better.
    """
    steps = np.diff(np.round(time_s * TICKS_A_SECOND), prepend=0)
    rows = np.concatenate([steps, np.round(values_ms * US_PER_MS), notes]).astype("<f4")
    planes = rows.view(np.uint8).reshape(-1, 4).T.tobytes()
    deflate = zlib.compressobj(strategy=zlib.Z_RLE)
    return base64.b64encode(deflate.compress(planes) + deflate.flush()).decode()


def percentile_curve(values_ms: Floats) -> tuple[Floats, Floats]:
    """N, and the level that one sample in N exceeds, as far out as the samples support a percentile."""
    samples_ms = np.sort(present(values_ms))
    furthest = len(samples_ms) / MIN_SAMPLES_BEYOND
    if furthest < 2:
        return np.empty(0), np.empty(0)
    steps = np.arange(math.ceil(math.log10(furthest) * CURVE_POINTS_A_DECADE))
    one_in = np.unique([2, *10 ** (steps / CURVE_POINTS_A_DECADE), furthest])
    position = (1 - 1 / one_in) * (len(samples_ms) - 1)
    return one_in, np.interp(position, np.arange(len(samples_ms)), samples_ms)
