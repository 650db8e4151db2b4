"""Reasons to read a capture with care: what its log says against itself, and what its frames show."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from framepath.analysis.capture.figures import CaptureFigures
from framepath.analysis.distribution import samples_needed
from framepath.analysis.names import series_name
from framepath.analysis.run.warnings import BUSY_CORES
from framepath.findings import Finding, frames
from framepath.findings import capture as log
from framepath.findings.machine import busy_machine
from framepath.findings.run import software_adapter
from framepath.results.capture import Capture
from framepath.results.records import Result

LONG_FRAME_MS = 1000
SOFTWARE_GPU = re.compile("llvmpipe|lavapipe|softpipe|swiftshader|basic render", re.IGNORECASE)
COMPOSITOR = "dwm.exe"
MOSTLY = 0.5
# A window's first frames are often composed before Windows grants it a flip of its own.
MIN_MODE_SHARE = 0.05


def warnings_of(result: Result, figures: CaptureFigures) -> list[Finding]:
    return [
        *_about_the_choice(figures, result.system.gpu),
        *_about_the_machine(result),
        *_about_the_rows(figures),
        *_about_the_frames(figures, result),
        *_about_generation(figures),
    ]


def _about_the_choice(capture: CaptureFigures, gpu: str | None) -> Iterator[Finding]:
    desktop = (capture.application or "").casefold() == COMPOSITOR
    if capture.chosen_by == "most_frames":
        rivals = [(other.application, other.average_fps or 0) for other in capture.other_programs]
        yield log.several_streams(capture, rivals[0] if rivals else None, desktop=desktop)
    has_game = any(one.may_be_game for one in [capture, *capture.other_streams])
    if capture.chosen_by != "option" and not has_game:
        yield log.no_game(capture.application, desktop=desktop)
    if capture.swap_chains > 1:
        yield log.swap_chain_replaced(capture.swap_chains)
    if capture.may_mix_programs:
        yield log.may_mix_programs()
    if capture.other_gpu and not gpu:
        yield log.other_gpu()


def _about_the_machine(result: Result) -> Iterator[Finding]:
    if SOFTWARE_GPU.search(result.system.gpu or ""):
        yield software_adapter(result.system.gpu)
    if (cores := result.blocks[0].telemetry.other_cpu_cores or 0) > BUSY_CORES:
        yield replace(busy_machine(cores), action=None)


def _about_the_rows(capture: Capture) -> Iterator[Finding]:
    if capture.cut_last_row:
        yield log.cut_last_row()
    if capture.gaps:
        yield log.gaps(capture.gaps)
    if capture.lost_events or capture.lost_buffers or capture.lost_presents:
        yield log.lost_events(capture.lost_events, capture.lost_buffers, capture.lost_presents)
    if counts := capture.impossible_values:
        yield log.impossible_values({series_name(column): count for column, count in counts.items()})
    if stated := capture.stated_rows or capture.stated_s:
        yield log.incomplete_log(stated, in_frames=bool(capture.stated_rows))
    if capture.sample_interval_ms is not None:
        yield log.sampled_log(capture.sample_interval_ms)
    if (parts := capture.saved_parts or 1) > 1:
        yield log.saved_in_parts(parts)
    if capture.contradicted_rows:
        yield log.contradicted_rows(capture.contradicted_rows)
    if capture.early_screen_times:
        yield log.early_screen_times(capture.early_screen_times)


def _about_the_frames(figures: CaptureFigures, result: Result) -> Iterator[Finding]:
    if not result.complete:
        yield log.ended_early(figures.duration_s, result.stop_reason)
    frame_time = figures.series["frame_time"]
    if frame_time.count < samples_needed(99) and figures.frames is not None:
        yield frames.few_frames(frame_time.count)
    if figures.steady:
        breaks = [(one.kind, one.length_s, one.to_s) for one in figures.breaks]
        yield frames.not_all_play(breaks, figures.steady.average_fps)
    elif (longest_ms := frame_time.max_ms or 0) >= LONG_FRAME_MS and not figures.steady_only:
        yield frames.long_frame(longest_ms)
    if (share := figures.not_displayed_share or 0) > MOSTLY:
        yield frames.mostly_undisplayed(share, any_displayed=bool(figures.displayed_fps))
    modes = figures.present_modes
    usual = [mode for mode, rows in modes.items() if rows >= MIN_MODE_SHARE * sum(modes.values())]
    if len({mode.startswith("Composed") for mode in usual if mode != "Other"}) > 1:
        yield frames.present_mode_changed(len(usual))


def _about_generation(figures: CaptureFigures) -> Iterator[Finding]:
    period = figures.rhythm
    if figures.generation == "marked":
        yield frames.generated_frames(figures.generated_frames)
    elif figures.generation == "stated" and figures.generation_multiplier:
        yield frames.unlabelled_generation(figures.generation_multiplier)
    elif figures.generation == "evident" and period:
        yield frames.evident_generation(period)
    elif period:
        yield frames.uneven_pacing(period)
