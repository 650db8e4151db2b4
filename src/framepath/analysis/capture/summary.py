"""The figures of an imported capture."""

import numpy as np
from msgspec.structs import asdict, replace

from framepath.analysis.capture.causes import CaptureCauses, describe_stutter_causes
from framepath.analysis.capture.figures import AVERAGE_DEFINITION, CaptureFigures
from framepath.analysis.capture.pacing import rhythm
from framepath.analysis.capture.stutters import MS_PER_MINUTE, StutterRows, describe_stutters, locate_stutters
from framepath.analysis.capture.warnings import warnings_of
from framepath.analysis.distribution import Distribution, present
from framepath.analysis.public import Json, as_json
from framepath.analysis.summary_head import Summary, head_of
from framepath.findings import Finding
from framepath.findings import capture as log
from framepath.findings.frames import too_few_frames
from framepath.results.capture import CAPTURE_SERIES, SAMPLED_COLUMN, Capture
from framepath.results.marks import NS_PER_MS, NS_PER_S, Floats, Table
from framepath.results.records import Result

ESTIMATE_DEFINITION = "estimated: the mean, over each ten sampled frames, of 1000 / their mean ms"
SAMPLES_AT_A_TIME = 10
ESTIMATE_AGREEMENT = 0.1
# By the percentage. At 1,000 frames the 0.1% low is the single slowest one, as other tools give it.
FRAMES_FOR_LOW = {1: 500, 0.1: 1000}
# Display intervals that vary under this share as much as the presents do were paced by something.
PACED_SHARE = 0.5


class CaptureSummary(Summary, kw_only=True):
    capture: CaptureFigures
    causes: CaptureCauses
    warnings: list[Finding]

    def as_json(self) -> Json:
        fields = as_json(self)
        return fields | {"capture": fields["capture"].pop("series") | fields["capture"]}


def _presents(result: Result) -> Table:
    return result.blocks[0].tables["presents"]


def capture_series_ms(result: Result, name: str) -> Floats:
    """One of CAPTURE_SERIES, a value for each row, with NaN for what is missing."""
    values_ns = _presents(result)[f"{name}_ns"]
    return np.where(values_ns > 0, values_ns / NS_PER_MS, np.nan)


def counted_ms(result: Result, name: str) -> Floats:
    """A series in the rows that its figures count. Generated frames count on the screen alone."""
    presents = _presents(result)
    # A frame that never reached the screen has no interval there, so it is not a missing one.
    rows = presents["displayed"] != 0 if name == "display_interval" else presents["generated"] != 1
    values_ms: Floats = capture_series_ms(result, name)[rows]
    return values_ms


def capture_time_s(result: Result) -> Floats:
    """Each row's time, on the axis of --from and --to."""
    return _presents(result)["time_ns"] / NS_PER_S


def low_fps(frame_time_ms: Floats, percent: float) -> float | None:
    """The frame rate over the slowest `percent` of frames. None where there are too few."""
    samples_ms = present(frame_time_ms)
    if len(samples_ms) < FRAMES_FOR_LOW[percent]:
        return None
    slowest = round(len(samples_ms) * percent / 100)
    return 1000 / float(np.partition(samples_ms, -slowest)[-slowest:].mean())


def describe_capture(result: Result) -> CaptureSummary:
    presents, capture = _presents(result), result.capture or Capture()
    own = presents["generated"] != 1
    displayed, discarded = presents["displayed"] == 1, presents["displayed"] == 0
    series = {name: Distribution.of(counted_ms(result, name)) for name in CAPTURE_SERIES}
    frame_time_ms, time_s = counted_ms(result, "frame_time"), capture_time_s(result)
    interval_ms = counted_ms(result, "display_interval")
    tracked, sampled = int((own & (displayed | discarded)).sum()), SAMPLED_COLUMN in presents
    period = rhythm(frame_time_ms)
    generation = _generation(capture, int((~own).sum()), period, frame_time_ms, interval_ms)
    seen_ms = interval_ms if generation else interval_ms[:0]
    # Unmarked generation presents in bursts, so only the screen shows what a player felt.
    on_screen = generation in ("stated", "evident") and series["display_interval"].count > 0
    felt_ms = capture_series_ms(result, "display_interval" if on_screen else "frame_time")
    busy_ms = capture_series_ms(result, "cpu_busy"), capture_series_ms(result, "gpu_busy")
    found = locate_stutters(felt_ms, time_s)
    stutters = (
        None if np.isnan(felt_ms).all() else describe_stutters(found, time_s, *busy_ms, on_screen=on_screen)
    )
    figures = CaptureFigures(
        **asdict(capture),
        series=series,
        frames=None if sampled else int(own.sum()),
        generated_frames=int((~own).sum()),
        trimmed_rows=max(capture.rows - len(own), 0),
        duration_s=float(time_s[-1] - time_s[0]) if len(time_s) else None,
        average_fps=_estimated_fps(presents) if sampled else _rate(series["frame_time"]),
        average_fps_definition=ESTIMATE_DEFINITION if sampled else AVERAGE_DEFINITION,
        displayed_fps=_rate(series["display_interval"]),
        one_percent_low_fps=low_fps(frame_time_ms, 1),
        point_one_percent_low_fps=low_fps(frame_time_ms, 0.1),
        not_displayed_share=int((own & discarded).sum()) / tracked if tracked else None,
        choice=log.why_chosen(capture),
        generation=generation,
        displayed_one_percent_low_fps=low_fps(seen_ms, 1),
        displayed_point_one_percent_low_fps=low_fps(seen_ms, 0.1),
        stutters=stutters,
        stutters_per_minute=stutters.count * MS_PER_MINUTE / float(np.nansum(felt_ms)) if stutters else None,
        missing={},
    )
    figures = replace(figures, missing=_missing(figures))
    causes = describe_stutter_causes(result.blocks[0], found, busy_ms[1])
    return CaptureSummary(
        **head_of(result), capture=figures, causes=causes, warnings=warnings_of(result, figures, period)
    )


def stutter_rows(result: Result) -> StutterRows:
    stutters = describe_capture(result).capture.stutters
    series = "display_interval" if stutters and stutters.on_screen else "frame_time"
    return locate_stutters(capture_series_ms(result, series), capture_time_s(result))


def _rate(intervals: Distribution) -> float | None:
    return 1000 / intervals.mean_ms if intervals.mean_ms else None


def _estimated_fps(presents: Table) -> float | None:
    """A timer's samples fall more often in slow scenes, so scenes' rates are averaged and not their times.

    Within a scene, the mean time and the mean rate agree only if its frames are alike. If they aren't, the
    answer depends on which frames the timer tends to catch, and there is none.
    """
    samples_ms = presents[SAMPLED_COLUMN][presents[SAMPLED_COLUMN] > 0] / NS_PER_MS
    if len(samples_ms) < SAMPLES_AT_A_TIME:
        return None
    starts = np.arange(0, len(samples_ms), SAMPLES_AT_A_TIME)
    counts = np.diff(starts, append=len(samples_ms))
    fps = float(np.average(1000 * counts / np.add.reduceat(samples_ms, starts), weights=counts))
    return fps if np.mean(1000 / samples_ms) < fps * (1 + ESTIMATE_AGREEMENT) else None


def _generation(
    capture: Capture, generated: int, period: int | None, frame_time_ms: Floats, interval_ms: Floats
) -> str | None:
    if generated:
        return "marked"
    if (capture.generation_multiplier or 1) > 1:
        return "stated"
    if not period:
        return None

    def jitter_ms(times_ms: Floats) -> float:
        return float(np.quantile(np.abs(np.diff(present(times_ms))), 0.75))

    # A rhythm that reaches the screen too is plain judder, as of 40 FPS at 60 Hz.
    judder = len(present(interval_ms)) > 1 and jitter_ms(interval_ms) > PACED_SHARE * jitter_ms(frame_time_ms)
    return None if judder else "evident"


def _missing(figures: CaptureFigures) -> dict[str, str]:
    untimed = log.series_not_logged(figures.log_format)
    reasons: dict[str, str] = {name: untimed for name, series in figures.series.items() if not series.count}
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
            reasons["average_fps"] = log.SAMPLES_TOO_UNEVEN
    return reasons
