"""Plotly figures, as plain data. A colour is a CSS variable, which charts.js resolves for the theme."""

import html
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from framepath.analysis.distribution import percentile
from framepath.analysis.public import Json
from framepath.reports.html.packing import packed, percentile_curve
from framepath.reports.text import printable, shortened
from framepath.results.marks import Floats, Ints
from framepath.results.records import Calibration

SERIES_COLOURS = 6
# Lines differ in dash as well as colour. The two cycles have unlike lengths, so 30 series stay distinct.
DASHES = ("", "7px,4px", "2px,3px", "7px,3px,2px,3px", "13px,4px")
MAX_HOVER_NAME = 60
# A frame's hover says which step slowed it, where it is slower than this share of the frames.
SLOW_PERCENT = 90


class Line(NamedTuple):
    name: str
    colour: str
    dash: str = ""
    width: float = 2


class Chart(NamedTuple):
    figure: Json
    legend: list[Line]
    """The page draws it, because Plotly's own would cut long names."""


class Frames(NamedTuple):
    """A value for each frame. NaN leaves a gap."""

    time_s: Floats
    values_ms: Floats
    parts_ms: Mapping[str, Floats]
    """By name, the steps that may have made a frame slow."""


class Panel(NamedTuple):
    title: str
    traces: list[Json]


def nth_line(name: str, index: int) -> Line:
    return Line(name, f"--series-{index % SERIES_COLOURS}", DASHES[index % len(DASHES)])


def _label(text: str) -> str:
    """Plotly reads some HTML in its labels, and never wraps them."""
    return html.escape(shortened(printable(text), MAX_HOVER_NAME), quote=False)


def _trace(line: Line, x: Sequence[float], y: Sequence[float | None], **more: object) -> Json:
    return {
        "type": "scatter",
        "mode": "lines",
        "name": _label(line.name),
        "x": x,
        "y": y,
        "line": {"color": line.colour, "dash": line.dash or "solid", "width": line.width},
        **more,
    }


def _dots(line: Line, size: float) -> Json:
    """A line alone would hide a value whose neighbours are missing."""
    return {"mode": "lines+markers", "marker": {"size": size, "color": line.colour}}


def _from_zero(title: str = "") -> Json:
    """Plotly's own `tozero` pads an axis to below zero."""
    return {"title": {"text": title}, "autorangeoptions": {"minallowed": 0}}


def _rounded(values: Floats) -> list[float]:
    rounded: list[float] = np.round(values, 6).tolist()
    return rounded


def percentile_chart(series: Iterable[tuple[Line, Floats]]) -> Chart | None:
    traces, legend = [], []
    for line, values_ms in series:
        one_in, levels_ms = percentile_curve(values_ms)
        if len(one_in):
            shares = [f"{100 - 100 / n:.{max(math.ceil(math.log10(n)), 1)}f}%" for n in one_in]
            hover = "%{text} under %{y:.3f} ms"
            traces.append(
                _trace(line, _rounded(one_in), _rounded(levels_ms), text=shares, hovertemplate=hover)
            )
            legend.append(line)
    ticks = [2, *(10**power for power in range(1, 8))]
    layout = {
        "height": 280,
        "hovermode": "x",
        "xaxis": {
            "type": "log",
            "title": {"text": "share of frames that were faster"},
            "tickvals": ticks,
            "ticktext": [f"{100 - 100 / n:.8g}%" for n in ticks],
        },
        "yaxis": _from_zero("ms"),
    }
    return Chart({"data": traces, "layout": layout}, legend) if traces else None


def rounds_chart(
    series: Sequence[tuple[Line, Sequence[float | None]]], unit: str, *, signed: bool = False
) -> Chart:
    hover = f"%{{y:{'+' if signed else ''}.4~g}} {unit}"
    traces = [
        _trace(line, list(range(1, len(values) + 1)), values, hovertemplate=hover, **_dots(line, 4))
        for line, values in series
    ]
    rounds = max(len(values) for _, values in series)
    own_range = (
        {"rangemode": "tozero", "zerolinecolor": "--muted"} if signed else {"rangemode": "nonnegative"}
    )
    layout = {
        "height": 280,
        "hovermode": "x",
        "xaxis": {"title": {"text": "round"}, "zeroline": False, "dtick": 1 if rounds < 12 else None},
        "yaxis": {"title": {"text": unit}, **own_range},
    }
    return Chart({"data": traces, "layout": layout}, [line for line, _ in series])


def levels_trace(line: Line, levels: Iterable[tuple[float, float, float | None]], unit: str) -> Json:
    """A level from each start to its end, in seconds."""
    known = [(start_s, end_s, level) for start_s, end_s, level in levels if level is not None]
    x = [time_s for start_s, end_s, _ in known for time_s in (start_s, end_s, math.nan)]
    y = [level for _, _, level in known for _ in range(3)]
    return _trace(line, x, y, **({"hovertemplate": f"%{{y:.4~g}} {unit}"} if unit else {"hoverinfo": "skip"}))


def _slowing_parts(frames: Frames) -> Ints:
    """For a slow frame, the part furthest above its own median, counted from 1. For the others, 0."""
    notes = np.zeros(len(frames.values_ms), np.int64)
    level_ms = percentile(frames.values_ms, SLOW_PERCENT) or percentile(frames.values_ms, 50)
    if level_ms is not None and frames.parts_ms:
        slow = frames.values_ms > level_ms
        excess_ms = [ms[slow] - (percentile(ms, 50) or 0) for ms in frames.parts_ms.values()]
        # A part that explains less than this would be blamed for time that went elsewhere.
        least_ms = (frames.values_ms[slow] - (percentile(frames.values_ms, 50) or 0)) / (len(excess_ms) + 1)
        notes[slow] = np.nan_to_num([least_ms, *excess_ms], nan=-np.inf).argmax(axis=0)
    return notes


def frames_trace(line: Line, frames: Frames, *, counted: bool = True) -> Json:
    """zoom.js fills in its points. It is not `counted` if another trace holds the same frames."""
    order = np.argsort(frames.time_s, kind="stable")
    samples = {
        "packed": packed(frames.time_s[order], frames.values_ms[order], _slowing_parts(frames)[order]),
        "notes": ["", *(f", slowed most by {name}" for name in frames.parts_ms)],
        "typical_ms": percentile(frames.values_ms, 50),
        "counted": counted,
    }
    hover = "%{y:.3f} ms at %{x:.3f} s%{text}<extra></extra>"
    return _trace(line._replace(width=0.7), [], [], samples=samples, hovertemplate=hover, **_dots(line, 2.5))


def time_chart(panels: Sequence[Panel], legend: list[Line]) -> Chart | None:
    """Panels one above another, on one time axis."""
    if not panels:
        return None
    layout: Json = {
        "height": 90 + 160 * len(panels),
        "xaxis": {"title": {"text": "seconds"}, "anchor": "free", "position": 0, "zeroline": False},
        "annotations": [],
    }
    place = {"x": 0, "xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
    traces = []
    for index, panel in enumerate(panels):
        number = index + 1 if index else ""
        bottom, top = (len(panels) - index - 1) / len(panels), (len(panels) - index - 0.18) / len(panels)
        layout[f"yaxis{number}"] = _from_zero() | {"domain": [bottom, top], "nticks": 5, "fixedrange": True}
        layout["annotations"].append({"text": panel.title, "showarrow": False, "y": top, **place})
        traces += [trace | {"yaxis": f"y{number}"} for trace in panel.traces]
    return Chart({"data": traces, "layout": layout}, legend)


def calibration_chart(calibration: Calibration) -> Chart | None:
    steps = calibration.steps
    if not steps:
        return None
    target, tried = Line("target", "--muted", DASHES[1], 1), nth_line("each load tried", 0)
    traces = [
        _trace(target, [0.5, len(steps) + 0.5], [calibration.target_ms] * 2, hoverinfo="skip"),
        _trace(
            tried,
            list(range(1, len(steps) + 1)),
            [step.gpu_ms for step in steps],
            text=[_label(f"{step.phase}, complexity {step.complexity:g}") for step in steps],
            hovertemplate="%{text}: %{y:.3f} ms<extra></extra>",
            **_dots(tried, 8),
        ),
    ]
    layout = {
        "height": 240,
        "xaxis": {"title": {"text": "try"}, "dtick": math.ceil(len(steps) / 10), "showgrid": False},
        "yaxis": _from_zero("GPU work, ms"),
    }
    return Chart({"data": traces, "layout": layout}, [target, tried])
