"""The details of a game's capture."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from framepath.analysis.capture.figures import CaptureFigures
from framepath.analysis.capture.series import capture_time_s
from framepath.analysis.capture.summary import CaptureSummary
from framepath.analysis.distribution import percentile
from framepath.analysis.public import as_json
from framepath.reports.page import (
    Axis,
    Cell,
    Chart,
    Form,
    FrameLine,
    Group,
    Panel,
    Paragraph,
    Section,
    Table,
)
from framepath.reports.pages import charts
from framepath.reports.pages.names import stage_name
from framepath.reports.pages.stutters import stutter_details
from framepath.reports.pages.tables import record_table, times_table
from framepath.results.capture import CAPTURE_SERIES
from framepath.results.records import Result

# Each with the steps that may have made it slow.
OVER_TIME = {"frame_time": ("cpu_busy", "gpu_busy"), "display_interval": (), "present_to_screen_time": ()}
CURVES = {
    "Frame times": ("frame_time", "display_interval", "cpu_busy", "gpu_busy"),
    "Latency": ("present_to_screen_time", "input_to_screen_time", "click_to_screen_time", "pc_latency"),
}
LOG_FACTS = (
    *("application", "log_format", "run", "process_id", "swap_chain", "resolution", "vsync"),
    *("present_modes", "rows", "trimmed_rows", "from_s", "to_s"),
)


def capture_details(summary: CaptureSummary, result: Result) -> list[Section]:
    capture, panels = summary.capture, frames_panels(result, OVER_TIME)
    curves = {
        title: [charts.curve(stage_name(s), charts.own_frames_ms(result, s), n) for n, s in enumerate(series)]
        for title, series in CURVES.items()
    }
    times = times_table("Time", capture.series, CAPTURE_SERIES, lambda name: capture.missing.get(name, ""))
    figures = [
        Group([_rates(capture)], title="Frame rates", id="rates", fold="open"),
        Group([times], title="Times", note="with each one's key in the JSON", id="capture", fold="closed"),
        Group(list(_source(summary)), title="The log and the machine", id="machine", fold="closed"),
    ]
    return [
        Group(
            [Chart(panels, charts.SECONDS, title="Frame times over time")] if panels else [],
            title="Every frame",
            note="A flat line is a smooth game, and a tall spike is a stutter.",
            id="time",
            forms=Form.HTML,
        ),
        *stutter_details(summary),
        charts.percentiles(curves),
        Group(figures, title="Every figure", id="figures"),
    ]


def frames_panels(result: Result, series: Mapping[str, Sequence[str]]) -> list[Panel]:
    panels: list[Panel] = []
    for index, (name, steps) in enumerate(series.items()):
        values_ms = charts.own_frames_ms(result, name)
        if not (known := ~np.isnan(values_ms)).any():
            continue
        time_s, look = capture_time_s(result)[known], charts.nth_look(index)
        line = FrameLine(stage_name(name), time_s, values_ms[known], look, counted=not panels)
        line = charts.with_slowing_steps(line, {s: charts.own_frames_ms(result, s)[known] for s in steps})
        typical = charts.levels_line([(float(time_s[0]), float(time_s[-1]), percentile(values_ms, 50))])
        panels.append(Panel([line, typical], Axis(f"{line.name}, ms", "ms", zero=True)))
    return panels


def _rates(capture: CaptureFigures) -> Table:
    on_screen = "the same, of the times between displayed frames"
    rates = {
        "average_fps": ("Average FPS", capture.average_fps_definition),
        "one_percent_low_fps": ("1% low", capture.one_percent_low_definition),
        "point_one_percent_low_fps": ("0.1% low", capture.point_one_percent_low_definition),
        "displayed_fps": ("Displayed FPS", on_screen),
        "displayed_one_percent_low_fps": ("Displayed 1% low", on_screen),
        "displayed_point_one_percent_low_fps": ("Displayed 0.1% low", on_screen),
        "not_displayed_share": (
            "Not displayed",
            "the share of the game's frames that never reached the screen",
        ),
    }
    rows: list[list[str | Cell]] = []
    for key, (name, definition) in rates.items():
        if (value := getattr(capture, key)) is not None:
            rows.append([name, format(value, ".1%" if key == "not_displayed_share" else ".1f"), definition])
        elif key in capture.missing:
            rows.append([name, Cell(capture.missing[key], "quiet")])
    return Table([], rows, range(1, 2))


def _source(summary: CaptureSummary) -> Iterator[Section]:
    capture = summary.capture
    yield Paragraph(capture.choice)
    for other in capture.other_programs:
        rate = f"{other.average_fps or 0:.1f} FPS over {other.duration_s or 0:,.1f} s"
        yield Paragraph(
            f"Also kept: {other.application or 'a program'}, swap chain {other.swap_chain}, at {rate}."
        )
    facts = (*LOG_FACTS, "generation", "generated_frames") if capture.generation else LOG_FACTS
    log = {name: getattr(capture, name) for name in facts}
    yield record_table("The log", log, "Not set or not reported", Form.ALL)
    for title, record in ("Power, clocks and heat, on average", capture.sensors), ("System", summary.system):
        if any(value is not None for value in as_json(record).values()):
            yield record_table(title, as_json(record), forms=Form.ALL)
