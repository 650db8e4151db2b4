"""A whole log's frame times as the outline that the trimming page draws."""

from typing import NamedTuple

import numpy as np

from framepath.analysis.capture.breaks import Break
from framepath.analysis.capture.parts import breaks_in
from framepath.analysis.capture.series import capture_series_ms, capture_time_s, presents_of
from framepath.results.capture import SAMPLED_COLUMN
from framepath.results.marks import NS_PER_MS
from framepath.results.records import Result
from framepath.results.trimming import trimmed

WIDTH, HEIGHT = 1000, 100
# A loading screen's frames would flatten all of play, so the scale ends at this many usual frames.
TOP_IN_MEDIANS = 4


class FrameChart(NamedTuple):
    end_s: float
    top_ms: float
    outline: str
    """An SVG path through the shortest and the longest frame of each column."""
    breaks: list[Break]

    def x(self, time_s: float) -> float:
        return round(WIDTH * time_s / self.end_s, 2)


def frame_chart(result: Result) -> FrameChart:
    whole = trimmed(result)
    time_s, times_ms = capture_time_s(whole), capture_series_ms(whole, "frame_time")
    if (sampled_ns := presents_of(whole).get(SAMPLED_COLUMN)) is not None:
        times_ms = sampled_ns / NS_PER_MS
    end_s, known = max(float(np.ceil(10 * time_s.max())) / 10, 0.1), times_ms > 0
    if not known.any():
        return FrameChart(end_s, 0, "", [])
    top_ms = float(np.ceil(TOP_IN_MEDIANS * np.median(times_ms[known])))
    y = HEIGHT * (1 - np.minimum(times_ms[known] / top_ms, 1))
    columns, starts = np.unique((WIDTH * time_s[known] / end_s).astype(int), return_index=True)
    spans = zip(columns, np.maximum.reduceat(y, starts), np.minimum.reduceat(y, starts), strict=True)
    outline = "M" + " ".join(f"{x},{low:.1f} {x},{high:.1f}" for x, low, high in spans)
    return FrameChart(end_s, top_ms, outline, breaks_in(whole))
