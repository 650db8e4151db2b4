"""Where ScreenTime comes from."""

from typing import Literal

import numpy as np

from framepath.results.marks import MISSING, ScreenState, Table
from framepath.screen.feedback import FeedbackRequest

X11_IS_SILENT = (
    "X11 tells a Vulkan program when its frames appear only through VK_EXT_present_timing, which the driver "
    "doesn't offer here. A Wayland session tells it with any driver."
)
NO_FEEDBACK = "This compositor lacks the wp_presentation protocol."
TRY_PRESENT_WAIT = "In the fifo present mode, a driver that has VK_KHR_present_wait gives an upper bound."
OUT_OF_VIEW = "the window is hidden, or the screen is off or locked. Keep the window in view during a run."


class Source:
    """The base of every source. Used by itself, it gives no ScreenTime, and `failure` says why."""

    name: Literal["wayland", "present_timing", "present_wait", "presentmon"] | None = None
    upper_bound = False
    feedback = FeedbackRequest()
    presentmon_running = False
    presentmon_mode: str | None = None
    presentmon_version: str | None = None
    cross_gpu: bool | None = None
    keeps_reports = False
    """Whether `fill` can still complete a block after later ones have run."""

    def __init__(self, failure: str | None = None) -> None:
        self.failure = failure

    @property
    def reports_late(self) -> bool:
        """Whether a block must go on presenting until its last frame has been reported."""
        return self.failure is None

    def begin_block(self) -> None:
        """What is known of earlier frames may be forgotten."""

    def attend(self) -> None:
        """On the main thread, many times a second."""

    def fill(self, frames: Table, first_number: int) -> None:
        """Writes what is known so far into the screen columns of consecutive frames."""

    def give_up(self, waited_s: float) -> None:
        """A block's last frame was never reported as displayed."""

    def finish(self) -> None:
        """After the last block. It may still find that the figures can't be trusted."""

    def abort(self) -> None:
        """On every way out, from any thread."""


class PresentTiming(Source):
    """VK_EXT_present_timing. The frame loop reads the driver's reports into the frames."""

    name = "present_timing"

    def give_up(self, waited_s: float) -> None:
        self.failure = f"The driver timed no displayed frame for {waited_s} s: {OUT_OF_VIEW}"


class PresentWait(Source):
    """VK_KHR_present_wait. The frame loop stamps its return, which is some time after the display changed."""

    name = "present_wait"
    upper_bound = True
    reports_late = False

    def fill(self, frames: Table, first_number: int) -> None:
        frames["screen_state"] = np.where(frames["screen_time"] == MISSING, MISSING, ScreenState.DISPLAYED)
