"""A run's warnings about its window, and about what the display said of its frames."""

from collections.abc import Iterator

from framepath.analysis.distribution import percentile
from framepath.analysis.run.score import PACED_SHARE, held_by_display_share
from framepath.analysis.run.timeline import Timeline
from framepath.analysis.warning import ResultWarning
from framepath.results.marks import MISSING, ScreenState
from framepath.results.modes import LATENCY_MODES
from framepath.results.records import Result

MAX_UNMATCHED_SHARE = 0.02
# Of Core Latency, each at its 99th percentile.
MAX_COPY_WAIT_SHARE = 0.02


def about_the_window(result: Result, timeline: Timeline) -> Iterator[ResultWarning]:
    for code, what in ("lost_focus", "did not have the focus"), ("occluded", "was hidden or covered"):
        if count := sum(bool(getattr(block.telemetry, code)) for block in result.blocks):
            yield ResultWarning(
                code,
                count,
                f"The window {what} in {count} of {len(result.blocks)} blocks.",
                "The system gives such a window less priority, and may present it another way.",
                "Leave the machine alone during a run.",
            )
    if result.presentation.present_mode and len(timeline):
        yield from _about_presenting(result, timeline)
    if result.presentation.status == "ok" and len(timeline):
        yield from _about_screen_time(result, timeline)


def _about_presenting(result: Result, timeline: Timeline) -> Iterator[ResultWarning]:
    for mode in LATENCY_MODES:
        signals = timeline.of_mode(mode)
        wait_ms = percentile(signals.stage_ms("window_copy_wait"), 99)
        core_ms = percentile(signals.stage_ms("core_latency"), 99)
        if wait_ms and core_ms and wait_ms > MAX_COPY_WAIT_SHARE * core_ms:
            yield ResultWarning(
                "window_copy",
                wait_ms,
                f"{mode.title()}'s slowest frames waited {wait_ms:.2f} ms for a copy to the window.",
                "The GPU must show one frame before it starts the next, and that wait is in Core Latency.",
                "Use --headless for figures without it.",
            )
    replaced_none = not (timeline["screen_state"] == ScreenState.DISCARDED).any()
    mailbox = result.presentation.present_mode == "mailbox"
    if mailbox and replaced_none and (share := held_by_display_share(result, timeline)) > PACED_SHARE:
        yield ResultWarning(
            "mailbox_paced",
            share,
            f"The present mode is mailbox, but it held up {share:.0%} of the signals, as FIFO does.",
            "The driver or the desktop forces vertical sync, or limits the frame rate.",
            "Turn that off, or read these figures as FIFO's.",
        )
    if result.presentation.cross_gpu:
        yield ResultWarning(
            "cross_gpu",
            None,
            "Each frame was copied to another GPU to be shown, which adds to the time to the screen.",
            "The monitor is wired to another GPU than the one measured, as on most laptops.",
            "Switch the laptop to its discrete GPU alone, or use a port that is wired to that.",
        )


def _about_screen_time(result: Result, timeline: Timeline) -> Iterator[ResultWarning]:
    source = result.presentation.source
    refused = timeline["screen_time_refused"] == 1
    if (share := float(refused.mean())) > MAX_UNMATCHED_SHARE:
        count = int(timeline["screen_time_impossible"][timeline["first_of_frame"] == 1].sum())
        yield ResultWarning(
            "screen_time_impossible",
            share,
            f"{share:.0%} of the signals have no time to the screen: {count} frames got an impossible one.",
            f"{result.presentation.compositor or source} gave several frames one time, put them out of "
            "order, or timed them before they were finished.",
            "Update it. Core Latency is unaffected.",
        )
    if (share := float(((timeline["screen_state"] == MISSING) & ~refused).mean())) > MAX_UNMATCHED_SHARE:
        yield ResultWarning(
            "screen_time_unmatched",
            share,
            f"{share:.0%} of the signals have no word on whether their frame was displayed.",
            f"{source} left those presents out.",
            "Close overlays and other capture tools, and run again.",
        )
    if source == "presentmon" and result.system.hags:
        yield ResultWarning(
            "hags_presentmon",
            None,
            "PresentMon's GPU times can read high, by some 0.5 ms.",
            "Hardware-accelerated GPU scheduling is on.",
            "Use gpu_execution, which is unaffected.",
        )
