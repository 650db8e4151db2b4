"""The details of a run: every frame, its spikes, its steps, and then its tables."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framepath.analysis.distribution import percentile
from framepath.analysis.run.summary import RunSummary, first_signal_ns
from framepath.analysis.run.timeline import Timeline, build_timeline
from framepath.reports.page import (
    Axis,
    Bar,
    Bars,
    Chart,
    Form,
    FrameLine,
    Group,
    Line,
    Marker,
    Panel,
    Paragraph,
    Section,
    Segment,
)
from framepath.reports.pages import charts
from framepath.reports.pages.glossary import MEANINGS
from framepath.reports.pages.missing import leading_stages, measured_modes, why_missing, why_not_run
from framepath.reports.pages.names import duration, stage_name
from framepath.reports.pages.run_game import step_means_ms
from framepath.reports.pages.run_tables import run_tables
from framepath.reports.pages.spikes import culprits_section, stacked, worst_frames_section
from framepath.results.marks import NS_PER_S, span_ms
from framepath.results.modes import DEFAULT_MODES, LATENCY_MODES, MODES
from framepath.results.records import Result
from framepath.results.stages import CONSECUTIVE

SHOWN = "signal_to_first_display"
# On the chart of every frame, a block takes this much of its length, which leaves a small gap.
BLOCK_SPACING = 1.01
# By a tail's span: its two marks, and its name.
SPANS = {
    "core_latency": ("signal", "gpu_end", "Latency"),
    "deadline_to_gpu_end": ("deadline", "gpu_end", "Latency with timer delay"),
    "signal_to_submit_start": ("signal", "submit_start", "CPU latency"),
    "deadline_to_submit_start": ("deadline", "submit_start", "CPU latency with timer delay"),
}


def run_details(summary: RunSummary, result: Result) -> list[Section]:
    if not (modes := measured_modes(summary)):
        return [run_tables(summary)]
    timeline = build_timeline(result)
    steps = [_average_frame(summary, mode) for mode in modes]
    expected = [mode for mode in LATENCY_MODES if mode in DEFAULT_MODES or mode in summary.settings.modes]
    absent = [Paragraph(why_not_run(summary, mode), "quiet") for mode in expected if mode not in modes]
    return [
        _every_frame(summary, timeline),
        *culprits_section(summary),
        worst_frames_section(summary),
        Group(
            steps,
            title="Step by step",
            note="The steps follow one another, so their averages add up to the average latency. "
            "Each panel has its own scale.",
            id="path",
            forms=Form.HTML,
        ),
        *absent,
        _to_the_screen(summary),
        _percentiles({mode: timeline.of_mode(mode) for mode in modes}),
        run_tables(summary),
    ]


def _mode_look(mode: str) -> str:
    return charts.nth_look(LATENCY_MODES.index(mode))


def _every_frame(summary: RunSummary, timeline: Timeline) -> Section:
    """The modes take turns, so on the run's own clock each panel would be mostly empty."""
    modes, origin_ns = measured_modes(summary), first_signal_ns(timeline)
    times_s = {
        mode: [(block.column("signal") - origin_ns) / NS_PER_S for block in timeline.of_mode(mode).blocks]
        for mode in modes
    }
    rounds = zip_longest(*([np.ptp(each) for each in blocks] for blocks in times_s.values()), fillvalue=0)
    starts_s = [0.0, *accumulate(float(max(lengths_s)) * BLOCK_SPACING for lengths_s in rounds)]
    panels, clocks = [], []
    for mode, blocks in times_s.items():
        signals = timeline.of_mode(mode)
        drawn_s = [each - each[0] + start_s for each, start_s in zip(blocks, starts_s, strict=False)]
        stretches = [(float(drawn[0]), float(true[0])) for drawn, true in zip(drawn_s, blocks, strict=True)]
        panels.append(_latency_panel(summary, mode, signals, drawn_s, stretches))
        clocks_mhz = {block.block: block.telemetry.gpu_clock_mhz for block in summary.blocks}
        clock = charts.levels_line(
            (float(drawn[0]), float(drawn[-1]), clocks_mhz[block.number])
            for drawn, block in zip(drawn_s, signals.blocks, strict=True)
        )
        if len(clock.x):
            clocks.append(Line(MODES[mode].name, clock.x, clock.y, _mode_look(mode), width=4))
    if clocks:
        panels.append(Panel(clocks, Axis("The GPU's clock, MHz", "MHz", zero=True)))
    x, markers = Axis("seconds measured", "s"), [Marker(start_s) for start_s in starts_s[1:-1]]
    return Group(
        [Chart(panels, x, markers, title="Latency over time")],
        title="Every frame",
        note="Each test's blocks stand end to end, with a dashed line where the run did something else. "
        "A frame's own time counts from the start of the run.",
        id="time",
        forms=Form.HTML,
    )


def _latency_panel(
    summary: RunSummary,
    mode: str,
    signals: Timeline,
    drawn_s: Sequence[NDArray[Any]],
    stretches: Sequence[tuple[float, float]],
) -> Panel:
    """Over the same span as the worst frames, so that each of them is a spike here."""
    start, end, name = SPANS[summary.tails[mode].to_show.span]
    stages = [*(["timer_lateness"] if start == "deadline" else []), *CONSECUTIVE]
    time_s, latency_ms = np.concatenate(drawn_s), span_ms(signals[start], signals[end])
    # A missing value after each block leaves a gap there.
    edges = np.cumsum([len(each) for each in drawn_s])
    line = FrameLine(
        MODES[mode].name,
        np.insert(time_s, edges, time_s[edges - 1]),
        np.insert(latency_ms, edges, np.nan),
        _mode_look(mode),
        stretches=stretches,
    )
    steps_ms = {stage: np.insert(signals.stage_ms(stage), edges, np.nan) for stage in stages}
    blocks = zip(drawn_s, np.split(latency_ms, edges[:-1]), strict=True)
    typical = charts.levels_line((float(s[0]), float(s[-1]), percentile(ms, 50)) for s, ms in blocks)
    axis = Axis(f"{name} {MODES[mode].phrase}, ms", "ms", zero=True)
    return Panel([charts.with_slowing_steps(line, steps_ms, mode), typical], axis)


def _means_ms(summary: RunSummary, mode: str, *stages: str) -> dict[str, float]:
    return {stage: ms for stage in stages if (ms := summary.stage(mode, stage).mean_ms) is not None}


def _average_frame(summary: RunSummary, mode: str) -> Section:
    leading, total_ms = leading_stages(summary, mode), summary.stage(mode, "core_latency").mean_ms
    pieces, bars = stacked(step_means_ms(summary, mode, leading)), []
    for stage, mean_ms in step_means_ms(summary, mode, list(CONSECUTIVE)).items():
        name, share = stage_name(stage), f" ({mean_ms / total_ms:z.0%})" if total_ms else ""
        own = [piece for piece in pieces if piece.name == name]
        bars.append(Bar(name, duration(mean_ms) + share, own, MEANINGS[name]))
    if total_ms is not None:
        bars.append(Bar(stage_name("core_latency"), duration(total_ms), [Segment(0, total_ms)], total=True))
    gap = CONSECUTIVE[len(leading) :]
    note = f"The steps end early. {why_missing(summary, mode, gap[0])}" if gap else ""
    return Bars(bars, title=f"The average frame {MODES[mode].phrase}", note=note, half=True)


def _to_the_screen(summary: RunSummary) -> Section:
    modes, shown = measured_modes(summary), summary.presentation
    if not any(summary.stage(mode, SHOWN).count for mode in modes):
        reasons = " ".join(dict.fromkeys(why_missing(summary, mode, SHOWN) for mode in modes))
        return Paragraph(f"There is no time to the screen. {reasons}", "quiet")
    refresh = f" at {shown.refresh_hz:.5g} Hz" if shown.refresh_hz else ""
    note = (
        f"Averages, each counted from the input. Source: {shown.source}{refresh}: {shown.displayed} frames "
        f"displayed, {shown.discarded} discarded, {shown.unmatched} unknown."
        f"{' Its times are upper bounds.' if shown.upper_bound else ''}"
    )
    return Group(list(_screen_bars(summary)), title="On to the screen", note=note, id="screen")


def _screen_bars(summary: RunSummary) -> Iterator[Section]:
    for mode in measured_modes(summary):
        means_ms = _means_ms(summary, mode, "signal_to_present", "signal_to_screen_time", SHOWN)
        bars = [
            Bar(stage_name(s), duration(ms), [Segment(0, ms)], total=s == SHOWN) for s, ms in means_ms.items()
        ]
        copy, wait, note = summary.stage(mode, "window_copy"), summary.stage(mode, "window_copy_wait"), ""
        if copy.mean_ms is not None:
            note = f"Copying a frame to the window took the GPU {duration(copy.mean_ms)} on average."
        if note and wait.mean_ms is not None and wait.max_ms is not None:
            note += (
                f" The next frame waited {duration(wait.mean_ms)} for that, and {duration(wait.max_ms)} at "
                "worst, which counts in its latency."
            )
        if bars:
            yield Bars(bars, title=f"To the screen {MODES[mode].phrase}", note=note, half=True)


def _percentiles(modes: dict[str, Timeline]) -> Section:
    def stage_curve(mode: str, stage: str, dash: int) -> Line:
        line = charts.curve(stage_name(stage, mode), modes[mode].stage_ms(stage), dash)
        return line._replace(
            look=charts.STAGE_LOOKS.get(stage, "ink"), width=2 if stage in CONSECUTIVE else 3
        )

    curves = {
        f"Each step {MODES[mode].phrase}": [
            stage_curve(mode, "core_latency", 0),
            *(stage_curve(mode, stage, dash) for dash, stage in enumerate(CONSECUTIVE)),
        ]
        for mode in modes
    }
    curves[stage_name(SHOWN)] = [
        charts.curve(MODES[mode].name, signals.stage_ms(SHOWN), LATENCY_MODES.index(mode))
        for mode, signals in modes.items()
    ]
    return charts.percentiles(curves, "Steps are ranked separately, so their lines don't add up.")
