"""A run's warnings about its window, and about what the display said of its frames."""

from collections.abc import Iterator

from framepath.analysis.distribution import percentile
from framepath.analysis.run.score import PACED_SHARE, held_by_display_share
from framepath.analysis.run.timeline import Timeline
from framepath.findings import Finding, window
from framepath.results.marks import MISSING, ScreenState
from framepath.results.modes import LATENCY_MODES, MODES
from framepath.results.records import Result

MAX_UNMATCHED_SHARE = 0.02
# Of Core Latency, each at its 99th percentile.
MAX_COPY_WAIT_SHARE = 0.02


def about_the_window(result: Result, timeline: Timeline) -> Iterator[Finding]:
    if count := sum(bool(block.telemetry.occluded) for block in result.blocks):
        yield window.occluded(count, len(result.blocks))
    if count := sum(bool(block.telemetry.lost_focus) for block in result.blocks):
        yield window.lost_focus(count, len(result.blocks))
    if result.presentation.present_mode and len(timeline):
        yield from _about_presenting(result, timeline)
    if result.presentation.status == "ok" and len(timeline):
        yield from _about_screen_time(result, timeline)


def _about_presenting(result: Result, timeline: Timeline) -> Iterator[Finding]:
    waits_ms = {}
    for mode in LATENCY_MODES:
        signals = timeline.of_mode(mode)
        wait_ms = percentile(signals.stage_ms("window_copy_wait"), 99)
        core_ms = percentile(signals.stage_ms("core_latency"), 99)
        if wait_ms and core_ms and wait_ms > MAX_COPY_WAIT_SHARE * core_ms:
            waits_ms[MODES[mode]] = wait_ms
    if waits_ms:
        yield window.window_copy(*max(waits_ms.items(), key=lambda item: item[1]))
    replaced_none = not (timeline["screen_state"] == ScreenState.DISCARDED).any()
    mailbox = result.presentation.present_mode == "mailbox"
    if mailbox and replaced_none and (share := held_by_display_share(result, timeline)) > PACED_SHARE:
        yield window.mailbox_paced(share)
    if result.presentation.cross_gpu:
        yield window.cross_gpu()


def _about_screen_time(result: Result, timeline: Timeline) -> Iterator[Finding]:
    source = result.presentation.source
    refused = timeline["screen_time_refused"] == 1
    if (share := float(refused.mean())) > MAX_UNMATCHED_SHARE:
        count = int(timeline["screen_time_impossible"][timeline["first_of_frame"] == 1].sum())
        yield window.screen_time_impossible(share, count, result.presentation.compositor or source)
    if (share := float(((timeline["screen_state"] == MISSING) & ~refused).mean())) > MAX_UNMATCHED_SHARE:
        yield window.screen_time_unmatched(share, source)
    if source == "presentmon" and result.system.hags:
        yield window.hags_presentmon()
