"""The charts of one result, for its template."""

import numpy as np

from framepath.analysis.capture.summary import CaptureSummary, capture_series_ms, capture_time_s
from framepath.analysis.distribution import percentile
from framepath.analysis.run.summary import RunSummary, first_signal_ns
from framepath.analysis.run.timeline import Timeline, build_timeline
from framepath.reports.html import charts
from framepath.reports.html.charts import Chart, Frames, Line, Panel
from framepath.reports.html.spikes import extra_time, worst_frames
from framepath.reports.wording import MODE_NAMES, MODE_PHRASES, measured_modes, series_name, stage_name
from framepath.results.marks import NS_PER_S, Floats, span_ms
from framepath.results.modes import LATENCY_MODES
from framepath.results.records import Result
from framepath.results.stages import CONSECUTIVE

MODE_LINES: dict[str, Line] = {
    mode: charts.nth_line(MODE_NAMES[mode], index) for index, mode in enumerate(LATENCY_MODES)
}
STAGE_LINES = {
    "core_latency": Line(stage_name("core_latency"), "--ink", width=3),
    **{s: Line(stage_name(s), f"--stage-{i}", charts.DASHES[i]) for i, s in enumerate(CONSECUTIVE)},
}
TYPICAL = Line("Typical", "--ink", width=1.5)
CAPTURE_CURVES = {
    "Frame times": ("frame_time", "display_interval", "cpu_busy", "gpu_busy"),
    "Latency": ("present_to_screen_time", "input_to_screen_time", "click_to_screen_time", "pc_latency"),
}
CAPTURE_PANELS = ("frame_time", "display_interval", "present_to_screen_time")


def result_context(result: Result, summary: RunSummary | CaptureSummary) -> dict[str, object]:
    return (
        _run_context(result, summary)
        if isinstance(summary, RunSummary)
        else _capture_context(result, summary)
    )


def drawn(named: dict[str, Chart | None]) -> dict[str, Chart]:
    return {title: chart for title, chart in named.items() if chart}


def _run_context(result: Result, summary: RunSummary) -> dict[str, object]:
    timeline = build_timeline(result)
    modes = {mode: timeline.of_mode(mode) for mode in measured_modes(summary)}
    curves = {
        f"Each step {MODE_PHRASES[mode]}": charts.percentile_chart(
            (line, signals.stage_ms(stage)) for stage, line in STAGE_LINES.items()
        )
        for mode, signals in modes.items()
    }
    curves[stage_name("signal_to_first_display")] = charts.percentile_chart(
        (MODE_LINES[mode], signals.stage_ms("signal_to_first_display")) for mode, signals in modes.items()
    )
    origin_ns = first_signal_ns(timeline)
    panels = [_latency_panel(summary, mode, signals, origin_ns) for mode, signals in modes.items()]
    legend = [*(MODE_LINES[mode]._replace(dash="") for mode in modes), TYPICAL]
    return {
        "summary": summary,
        "modes": list(modes),
        "curves": drawn(curves),
        "over_time": charts.time_chart(panels + _gpu_clock_panels(summary), legend),
        "worst": {mode: worst_frames(summary, mode) for mode in modes},
        "extra_time": {mode: extra_time(summary.causes.of_mode(mode)) for mode in modes},
        "calibration_steps": charts.calibration_chart(summary.calibration),
    }


def _latency_panel(summary: RunSummary, mode: str, signals: Timeline, origin_ns: int) -> Panel:
    """Over the same span as the worst frames, so that each of them is a spike here."""
    span = summary.tails[mode].to_show.span
    start, _, end = ("signal_to_gpu_end" if span == "core_latency" else span).partition("_to_")
    stages = [*(["timer_lateness"] if start == "deadline" else []), *CONSECUTIVE]
    time_s, latency_ms = (signals["signal"] - origin_ns) / NS_PER_S, span_ms(signals[start], signals[end])
    edges = np.cumsum([len(block.column("signal")) for block in signals.blocks])

    def with_gaps(values: Floats) -> Floats:
        return np.insert(values, edges, np.nan)

    frames = Frames(
        np.insert(time_s, edges, time_s[edges - 1]),
        with_gaps(latency_ms),
        {series_name(stage): with_gaps(signals.stage_ms(stage)) for stage in stages},
    )
    blocks = zip(np.split(time_s, edges[:-1]), np.split(latency_ms, edges[:-1]), strict=True)
    medians = [(float(s[0]), float(s[-1]), percentile(ms, 50)) for s, ms in blocks]
    traces = [
        charts.frames_trace(MODE_LINES[mode]._replace(dash=""), frames),
        charts.levels_trace(TYPICAL, medians, ""),
    ]
    name = stage_name("core_latency" if end == "gpu_end" else "signal_to_submit_start")
    late = f" with {series_name('timer_lateness')}" if start == "deadline" else ""
    return Panel(f"{name}{late} {MODE_PHRASES[mode]}, ms", traces)


def _gpu_clock_panels(summary: RunSummary) -> list[Panel]:
    traces = []
    for mode, line in MODE_LINES.items():
        blocks = (block for block in summary.blocks if block.mode == mode)
        levels = [(block.start_s or 0, block.end_s or 0, block.telemetry.gpu_clock_mhz) for block in blocks]
        traces.append(charts.levels_trace(Line(line.name, line.colour, width=4), levels, "MHz"))
    return [Panel("The GPU's clock, MHz", traces)] if any(trace["x"] for trace in traces) else []


def own_frames_ms(result: Result, name: str) -> Floats:
    """A capture's series as its figures count it: generated frames are in the display intervals alone."""
    generated = (result.blocks[0].tables["presents"]["generated"] == 1) & (name != "display_interval")
    return np.where(generated, np.nan, capture_series_ms(result, name))


def _capture_context(result: Result, summary: CaptureSummary) -> dict[str, object]:
    time_s = capture_time_s(result)
    panels: list[Panel] = []
    legend = []
    for index, name in enumerate(CAPTURE_PANELS):
        values_ms = own_frames_ms(result, name)
        if not (known := ~np.isnan(values_ms)).any():
            continue
        parts = ("cpu_busy", "gpu_busy") if name == "frame_time" else ()
        frames = Frames(
            time_s[known], values_ms[known], {series_name(p): own_frames_ms(result, p)[known] for p in parts}
        )
        line = charts.nth_line(stage_name(name), index)._replace(dash="")
        median = (float(frames.time_s[0]), float(frames.time_s[-1]), summary.capture.series[name].p50_ms)
        traces = [
            charts.frames_trace(line, frames, counted=not panels),
            charts.levels_trace(TYPICAL, [median], ""),
        ]
        panels.append(Panel(f"{line.name}, ms", traces))
        legend.append(line)
    curves = {
        title: charts.percentile_chart(
            (charts.nth_line(stage_name(name), index), own_frames_ms(result, name))
            for index, name in enumerate(names)
        )
        for title, names in CAPTURE_CURVES.items()
    }
    return {
        "summary": summary,
        "curves": drawn(curves),
        "over_time": charts.time_chart(panels, [*legend, TYPICAL]),
    }
