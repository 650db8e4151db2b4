"""The charts that several kinds of page have: every frame over time, and percentile curves."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from framepath.analysis.capture.series import capture_series_ms
from framepath.analysis.distribution import MIN_SAMPLES_BEYOND, percentile, present
from framepath.analysis.names import series_name
from framepath.analysis.run.timeline import build_timeline
from framepath.reports.page import Axis, Chart, Form, FrameLine, Group, Line, Look, Panel
from framepath.reports.pages.names import stage_name
from framepath.results.marks import Floats
from framepath.results.modes import LATENCY_MODES, MODES
from framepath.results.records import Result
from framepath.results.stages import CONSECUTIVE

SERIES_LOOKS = 6
STAGE_LOOKS = {
    "timer_lateness": "late",
    "queue": "queue",
    **{stage: f"step-{n}" for n, stage in enumerate(CONSECUTIVE)},
}
SECONDS = Axis("seconds", "s")
CURVE_POINTS_A_DECADE = 30
RARITY = Axis(
    "share of frames that were faster",
    log=True,
    ticks=[(n, f"{100 - 100 / n:.8g}%") for n in (2, *(10**power for power in range(1, 8)))],
)
# A frame's note says which step slowed it, where it is slower than this share of the frames.
SLOW_PERCENT = 90


def nth_look(index: int) -> Look:
    return f"series-{index % SERIES_LOOKS}"


def own_frames_ms(result: Result, name: str) -> Floats:
    """A capture's series as its figures count it: generated frames are in the display intervals alone."""
    generated = (result.blocks[0].tables["presents"]["generated"] == 1) & (name != "display_interval")
    return np.where(generated, np.nan, capture_series_ms(result, name))


def with_slowing_steps(line: FrameLine, steps_ms: Mapping[str, Floats], mode: str = "") -> FrameLine:
    """Notes, for each slow frame, the step that is furthest above its own median."""
    typical_ms = percentile(line.values_ms, 50)
    if typical_ms is None or not steps_ms:
        return line
    slow = line.values_ms > (percentile(line.values_ms, SLOW_PERCENT) or typical_ms)
    excess_ms = [ms[slow] - (percentile(ms, 50) or 0) for ms in steps_ms.values()]
    # A step that explains less than this would be blamed for time that went elsewhere.
    least_ms = (line.values_ms[slow] - typical_ms) / (len(excess_ms) + 1)
    note_of = np.zeros(len(slow), np.int64)
    note_of[slow] = np.nan_to_num([least_ms, *excess_ms], nan=-np.inf).argmax(axis=0)
    return line._replace(
        notes=[f"slowed most by {series_name(step, mode)}" for step in steps_ms], note_of=note_of
    )


def levels_line(levels: Iterable[tuple[float | None, float | None, float | None]]) -> Line:
    """The typical level, from each start to its end."""
    known = [each for each in levels if None not in each]
    x = [time_s for start_s, end_s, _ in known for time_s in (start_s, end_s, None)]
    y = [value for _, _, level in known for value in (level, level, None)]
    return Line("Typical", x, y, "ink", width=1.5, style="guide")


def curve(name: str, values_ms: Floats, index: int) -> Line:
    """The level that one sample in N exceeds, as far as there are percentiles; then the slowest few."""
    samples_ms = np.sort(present(values_ms))
    if (furthest := len(samples_ms) / MIN_SAMPLES_BEYOND) < 2:
        return Line(name, [], [])
    steps = np.arange(math.ceil(math.log10(furthest) * CURVE_POINTS_A_DECADE))
    one_in = np.unique([2, *10 ** (steps / CURVE_POINTS_A_DECADE), furthest])
    levels_ms = np.interp((1 - 1 / one_in) * (len(samples_ms) - 1), np.arange(len(samples_ms)), samples_ms)
    labels = [f"{100 - 100 / n:.{max(math.ceil(math.log10(n)), 1)}f}% under" for n in one_in]
    # A few stutters would otherwise lie past the end of a flat line.
    ranks = np.arange(MIN_SAMPLES_BEYOND - 1, 0, -1)
    one_in, levels_ms = np.append(one_in, len(samples_ms) / ranks), np.append(levels_ms, samples_ms[-ranks])
    labels += [f"the {rank} slowest took at least" if rank > 1 else "the slowest" for rank in ranks]
    return Line(name, one_in, levels_ms, nth_look(index), index, labels=labels)


def percentiles(curves: Mapping[str, Sequence[Line]], about: str = "", anchor: str = "percentiles") -> Group:
    """A chart for each title that has a line to draw."""
    charts = [
        Chart([Panel(drawn, Axis("ms", "ms", zero=True))], RARITY, title=title, half=True)
        for title, lines in curves.items()
        if (drawn := [line for line in lines if len(line.x)])
    ]
    note = (
        "Each step to the right is ten times rarer, so a flat line means a steady PC. "
        f"A line's last four points are its slowest single frames, which vary from run to run. {about}"
    )
    return Group(
        charts, title="From typical frames to the slowest", note=note.strip(), id=anchor, forms=Form.HTML
    )


def _headline_samples_ms(result: Result) -> dict[str, Floats]:
    if result.kind == "capture":
        return {stage_name(s): own_frames_ms(result, s) for s in ("frame_time", "present_to_screen_time")}
    timeline = build_timeline(result)
    return {
        f"{stage_name(stage)} {MODES[mode].phrase}": timeline.of_mode(mode).stage_ms(stage)
        for stage in ("core_latency", "signal_to_first_display")
        for mode in LATENCY_MODES
    }


def pooled_curves(groups: Iterable[tuple[str, Sequence[Result]]]) -> dict[str, list[Line]]:
    """For each headline series, a line for each group's pooled samples."""
    curves: dict[str, list[Line]] = {}
    for index, (name, results) in enumerate(groups):
        runs = [_headline_samples_ms(result) for result in results]
        for title in runs[0]:
            pooled_ms = np.concatenate([run[title] for run in runs])
            curves.setdefault(title, []).append(curve(name, pooled_ms, index))
    return curves
