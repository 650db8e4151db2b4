"""The figures of an imported capture."""

import numpy as np
from msgspec.structs import asdict, replace

from framepath.analysis.capture.causes import CaptureCauses, describe_stutter_causes
from framepath.analysis.capture.figures import AVERAGE_DEFINITION, CaptureFigures
from framepath.analysis.capture.generation import generation_is_evident, stated_generation
from framepath.analysis.capture.pacing import rhythm
from framepath.analysis.capture.parts import breaks_in, other_programs, part_of, without_breaks
from framepath.analysis.capture.sampled import ESTIMATE_DEFINITION, describe_samples, estimate_fps
from framepath.analysis.capture.series import (
    FRAMES_FOR_LOW,
    capture_series_ms,
    capture_time_s,
    counted_ms,
    duration_s,
    low_fps,
    presents_of,
)
from framepath.analysis.capture.stutters import MS_PER_MINUTE, StutterRows, describe_stutters, locate_stutters
from framepath.analysis.capture.warnings import warnings_of
from framepath.analysis.distribution import Distribution
from framepath.analysis.public import Json, as_json
from framepath.analysis.summary_head import Summary, head_of
from framepath.findings import Finding
from framepath.findings import capture as log
from framepath.findings.frames import too_few_frames
from framepath.results.capture import CAPTURE_SERIES, SAMPLED_COLUMN, Capture, Sensors
from framepath.results.marks import NS_PER_MS
from framepath.results.records import Result
from framepath.results.row_facts import has_row_facts
from framepath.results.trimming import TRIMMED

POWER_FIGURES = ("gpu_power_w", "cpu_power_w", "gpu_energy_per_frame_j")


class CaptureSummary(Summary, kw_only=True):
    capture: CaptureFigures
    causes: CaptureCauses
    warnings: list[Finding]

    def as_json(self) -> Json:
        fields = as_json(self)
        return fields | {"capture": fields["capture"].pop("series") | fields["capture"]}


def describe_capture(result: Result) -> CaptureSummary:
    presents, capture = presents_of(result), result.capture or Capture()
    own = presents["generated"] != 1
    displayed, discarded = presents["displayed"] == 1, presents["displayed"] == 0
    series = {name: Distribution.of(counted_ms(result, name)) for name in CAPTURE_SERIES}
    frame_time_ms, time_s = counted_ms(result, "frame_time"), capture_time_s(result)
    interval_ms = counted_ms(result, "display_interval")
    tracked, sampled = int((own & (displayed | discarded)).sum()), SAMPLED_COLUMN in presents
    period = rhythm(frame_time_ms)
    not_displayed_share = int((own & discarded).sum()) / tracked if tracked else None
    generation = stated_generation(capture, int((~own).sum()))
    if (
        not generation
        and period
        and generation_is_evident(capture, period, frame_time_ms, interval_ms, not_displayed_share)
    ):
        generation = "evident"
    seen_ms = interval_ms if generation else interval_ms[:0]
    # Unmarked generation presents in bursts, so only the screen shows what a player felt.
    on_screen = generation == "stated" and series["display_interval"].count > 0
    felt_ms = capture_series_ms(result, "display_interval" if on_screen else "frame_time")
    busy_ms = capture_series_ms(result, "cpu_busy"), capture_series_ms(result, "gpu_busy")
    found = locate_stutters(felt_ms, time_s)
    stutters = (
        None if np.isnan(felt_ms).all() else describe_stutters(found, time_s, *busy_ms, on_screen=on_screen)
    )
    sampled_rows = presents[SAMPLED_COLUMN] > 0 if sampled else np.zeros(len(own), bool)
    samples_ms = presents.get(SAMPLED_COLUMN, presents["time_ns"])[sampled_rows] / NS_PER_MS
    estimate = estimate_fps(samples_ms)
    average_fps = estimate.fps if estimate else _rate(series["frame_time"])
    error_ms = counted_ms(result, "animation_error")
    mistimed_ms = error_ms[error_ms > (series["frame_time"].p50_ms or np.inf) / 2]
    sensors, breaks = Sensors() if _sensors_are_stale(result) else capture.sensors, breaks_in(result)
    figures = CaptureFigures(
        **asdict(capture),
        series=series,
        frames=None if sampled else int(own.sum()),
        generated_frames=int((~own).sum()),
        trimmed_rows=max(capture.rows - len(own), 0),
        duration_s=duration_s(result),
        average_fps=average_fps,
        average_fps_margin=estimate.margin_fps if estimate else None,
        average_fps_definition=ESTIMATE_DEFINITION if sampled else AVERAGE_DEFINITION,
        displayed_fps=_rate(series["display_interval"]),
        one_percent_low_fps=low_fps(frame_time_ms, 1),
        point_one_percent_low_fps=low_fps(frame_time_ms, 0.1),
        not_displayed_share=not_displayed_share,
        choice=log.why_chosen(capture),
        generation=generation,
        rhythm=period,
        displayed_one_percent_low_fps=low_fps(seen_ms, 1),
        displayed_point_one_percent_low_fps=low_fps(seen_ms, 0.1),
        stutters=stutters,
        stutters_per_minute=stutters.count * MS_PER_MINUTE / float(np.nansum(felt_ms)) if stutters else None,
        mistimed_frames=len(mistimed_ms) if series["animation_error"].count else None,
        mistimed_mean_ms=float(mistimed_ms.mean()) if len(mistimed_ms) else None,
        gpu_power_w=sensors.gpu_power_w,
        cpu_power_w=sensors.cpu_power_w,
        gpu_energy_per_frame_j=sensors.gpu_power_w / average_fps
        if sensors.gpu_power_w and average_fps
        else None,
        samples=describe_samples(samples_ms, time_s[sampled_rows]),
        breaks=breaks,
        steady=part_of(without_breaks(result, breaks)) if breaks else None,
        other_programs=other_programs(result),
        missing={},
    )
    figures = replace(figures, missing=_missing(figures, result))
    causes = describe_stutter_causes(result.blocks[0], found, busy_ms[1])
    return CaptureSummary(
        **head_of(result), capture=figures, causes=causes, warnings=warnings_of(result, figures)
    )


def stutter_rows(result: Result) -> StutterRows:
    stutters = describe_capture(result).capture.stutters
    series = "display_interval" if stutters and stutters.on_screen else "frame_time"
    return locate_stutters(capture_series_ms(result, series), capture_time_s(result))


def _rate(intervals: Distribution) -> float | None:
    return 1000 / intervals.mean_ms if intervals.mean_ms else None


def _sensors_are_stale(result: Result) -> bool:
    """A release up to 1.1.0 kept only their means, which a trim can't follow."""
    tables = result.blocks[0].tables
    return TRIMMED in tables and not has_row_facts(tables)


def _missing(figures: CaptureFigures, result: Result) -> dict[str, str]:
    untimed = log.series_not_logged(figures.log_format)
    reasons: dict[str, str] = {name: untimed for name, series in figures.series.items() if not series.count}
    no_power = log.POWER_OF_THE_WHOLE if _sensors_are_stale(result) else log.NO_POWER
    reasons |= {name: no_power for name in POWER_FIGURES if getattr(figures, name) is None}
    if figures.displayed_fps is None:
        reasons["displayed_fps"] = log.NO_SCREEN_TIMES
    if figures.not_displayed_share is None:
        reasons["not_displayed_share"] = log.NO_SCREEN_STATES
    for prefix, name in ("", "frame_time"), ("displayed_", "display_interval"):
        count = figures.series[name].count
        for low, needed in ("one_percent", FRAMES_FOR_LOW[1]), ("point_one_percent", FRAMES_FOR_LOW[0.1]):
            if count < needed and (figures.generation or not prefix):
                reasons[f"{prefix}{low}_low_fps"] = reasons.get(f"{prefix}fps", too_few_frames(count, needed))
    if figures.frames is None:
        lost = "frames", "frame_time", "one_percent_low_fps", "point_one_percent_low_fps", "stutters"
        reasons |= dict.fromkeys([*lost, "stutters_per_minute"], log.ONLY_SAMPLED)
        if figures.average_fps is None:
            reasons["average_fps"] = reasons["gpu_energy_per_frame_j"] = log.SAMPLES_TOO_UNEVEN
    return reasons
