"""The window and the screen."""

from framepath.actions import Measure
from framepath.findings import Severity, Wording, warning
from framepath.results.modes import Mode


def _in_the_background(what: str, count: int, blocks: int) -> Wording:
    return Wording(
        f"The window {what} in {count} of {blocks} blocks.",
        "The system gives such a window less priority, and may present it another way.",
        "Leave the machine alone during a run.",
        Measure(),
        count,
    )


@warning(Severity.CARE, rank=4)
def occluded(count: int, blocks: int) -> Wording:
    """The window was hidden or covered."""
    return _in_the_background("was hidden or covered", count, blocks)


@warning(Severity.CARE, rank=4)
def lost_focus(count: int, blocks: int) -> Wording:
    """The window lost the focus."""
    return _in_the_background("did not have the focus", count, blocks)


@warning(Severity.NOTE)
def window_copy(mode: Mode, wait_ms: float) -> Wording:
    """A mode's p99 of `window_copy_wait` is over 2% of its p99 of Core Latency."""
    return Wording(
        f"The slowest frames waited {wait_ms:.2f} ms for a copy to the window.",
        f"The GPU must show one frame before it starts the next, and that wait is in latency {mode.phrase}.",
        "A run with no window is free of it.",
        Measure({"headless": True}),
        wait_ms,
    )


@warning(Severity.CARE)
def mailbox_paced(share: float) -> Wording:
    """The mode is mailbox, yet no frame is known to have been replaced, and the swap chain held over 10% of
    the signals."""
    return Wording(
        f"V-Sync or a frame limit held up {share:.0%} of the inputs.",
        "The driver or the desktop forces vertical sync, or limits the frame rate.",
        "Turn that off, or read these figures as V-Sync's.",
        value=share,
    )


@warning(Severity.NOTE)
def cross_gpu() -> Wording:
    """PresentMon saw frames copied to another GPU, as on a laptop whose screen is wired to the integrated
    one."""
    return Wording(
        "Each frame was copied to another GPU to be shown, which adds to the time to the screen.",
        "The monitor is wired to another GPU than the one measured, as on most laptops.",
        "Switch the laptop to its discrete GPU alone, or use a port that is wired to that.",
    )


@warning(Severity.CARE)
def screen_time_impossible(share: float, frames: int, source: str | None) -> Wording:
    """Over 2% of the signals lost their ScreenTime to the check for sense."""
    return Wording(
        f"{share:.0%} of the inputs have no time to the screen: {frames} frames got an impossible one.",
        f"{source} gave several frames one time, put them out of order, or timed them before they were "
        "finished.",
        "Update it. Latency is unaffected.",
        value=share,
    )


@warning(Severity.CARE)
def screen_time_unmatched(share: float, source: str | None) -> Wording:
    """For over 2% of the signals, it is unknown whether their frame was displayed. The screen's figures
    miss those."""
    return Wording(
        f"{share:.0%} of the inputs have no word on whether their frame was displayed.",
        f"{source} left those presents out.",
        "Close overlays and other capture tools, and run again.",
        Measure(),
        share,
    )


@warning(Severity.NOTE, rank=7)
def hags_presentmon() -> Wording:
    """Hardware-accelerated GPU scheduling is on. PresentMon's GPU times may read high, and `gpu_execution`
    does not."""
    return Wording(
        "PresentMon's GPU times can read high, by some 0.5 ms.",
        "Hardware-accelerated GPU scheduling is on.",
        "framepath's own GPU times are unaffected.",
    )
