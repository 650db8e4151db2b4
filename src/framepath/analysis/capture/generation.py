"""Whether frame generation was on. Where the log doesn't say, it is a guess, and changes no figure."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from framepath.analysis.distribution import present
from framepath.results.capture import Capture
from framepath.results.marks import Floats

# A group's longest frame over its shortest. A window that ripples with the desktop reaches 1.3.
MIN_DEPTH, MIN_DEPTH_WITHOUT_SCREEN = 1.5, 5
# Display intervals that vary under this share as much as the presents do were paced by something.
PACED_SHARE = 0.5
# Whatever paces generated frames shows them all.
MAX_NOT_DISPLAYED_SHARE = 0.02
FIRST_RELEASED = "2022-10"


def stated_generation(capture: Capture, generated_frames: int) -> str | None:
    if generated_frames:
        return "marked"
    return "stated" if (capture.generation_multiplier or 1) > 1 else None


def generation_is_evident(
    capture: Capture,
    period: int,
    frame_time_ms: Floats,
    interval_ms: Floats,
    not_displayed_share: float | None,
) -> bool:
    """Of frames that have a rhythm of this period."""
    # V-Sync and the compositor even out any presents, and make a game's own presents alternate.
    paced_anyway = capture.vsync or (capture.present_mode or "").startswith("Composed")
    if paced_anyway or (capture.recorded or FIRST_RELEASED) < FIRST_RELEASED:
        return False
    frame_time_ms, interval_ms = present(frame_time_ms), present(interval_ms)
    groups_ms = sliding_window_view(frame_time_ms, period)
    depth = np.median(groups_ms.max(axis=1) / groups_ms.min(axis=1))
    if len(interval_ms) < 2:
        return bool(depth >= MIN_DEPTH_WITHOUT_SCREEN)
    paced = _jitter_ms(interval_ms) <= PACED_SHARE * _jitter_ms(frame_time_ms)
    return bool(depth >= MIN_DEPTH and paced and (not_displayed_share or 0) <= MAX_NOT_DISPLAYED_SHARE)


def _jitter_ms(times_ms: Floats) -> float:
    return float(np.quantile(np.abs(np.diff(times_ms)), 0.75))
