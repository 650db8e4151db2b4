"""A capture's columns as times, and the rates that are read from them."""

import numpy as np

from framepath.analysis.distribution import present
from framepath.results.marks import NS_PER_MS, NS_PER_S, Floats, Table
from framepath.results.records import Result

# By the percentage. At 1,000 frames the 0.1% low is the single slowest one, as other tools give it.
FRAMES_FOR_LOW = {1: 500, 0.1: 1000}


def presents_of(result: Result) -> Table:
    return result.blocks[0].tables["presents"]


def capture_series_ms(result: Result, name: str) -> Floats:
    """One of CAPTURE_SERIES, a value for each row, with NaN for what is missing."""
    values_ns = presents_of(result)[f"{name}_ns"]
    known = values_ns >= 0 if name == "animation_error" else values_ns > 0
    return np.where(known, values_ns / NS_PER_MS, np.nan)


def counted_ms(result: Result, name: str) -> Floats:
    """A series in the rows that its figures count. Generated frames count on the screen alone."""
    presents = presents_of(result)
    # A frame that never reached the screen has no interval there, so it is not a missing one.
    rows = presents["displayed"] != 0 if name == "display_interval" else presents["generated"] != 1
    values_ms: Floats = capture_series_ms(result, name)[rows]
    return values_ms


def capture_time_s(result: Result) -> Floats:
    """Each row's time, on the axis of --from and --to."""
    return presents_of(result)["time_ns"] / NS_PER_S


def duration_s(result: Result) -> float | None:
    """From the first frame to the last, less what was cut from between them."""
    time_s = capture_time_s(result)
    if not len(time_s):
        return None
    cuts_s = result.capture.cuts_s if result.capture else []
    steps_s, frame_time_ms = np.diff(time_s), capture_series_ms(result, "frame_time")
    after_cuts = {int(np.searchsorted(time_s, end_s)) for _, end_s in cuts_s} - {0, len(time_s)}
    cut_s = sum(steps_s[row - 1] - np.nan_to_num(frame_time_ms[row]) / 1000 for row in after_cuts)
    return float(time_s[-1] - time_s[0] - cut_s)


def low_fps(frame_time_ms: Floats, percent: float) -> float | None:
    """The frame rate over the slowest `percent` of frames. None where there are too few."""
    samples_ms = present(frame_time_ms)
    if len(samples_ms) < FRAMES_FOR_LOW[percent]:
        return None
    slowest = round(len(samples_ms) * percent / 100)
    return 1000 / float(np.partition(samples_ms, -slowest)[-slowest:].mean())
