"""A chart as a Plotly figure, in plain data. A colour is a CSS variable, which charts.js resolves."""

import base64
import html
import zlib
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from framepath.reports.page import Axis, Chart, FrameLine, Line, Marker, Panel
from framepath.reports.text import printable, shortened

Settings: TypeAlias = dict[str, Any]

MAX_HOVER_NAME = 60
# An axis with fewer whole numbers than this gets a tick for each, and none between.
FEW_TICKS = 12
# zoom.js has the same two.
TICKS_A_SECOND = 10_000
US_PER_MS = 1000
# Heights of stacked panels, each with its title.
PANEL_PX, FRAMES_PANEL_PX, SIDE_PANEL_PX, TITLE_PX, MARGINS_PX = 170, 250, 110, 30, 60
# A panel of frames spans at least these multiples of the typical time, so that chance is no cliff.
CALM_SPAN = (0.95, 1.1)
# A frame this many times the typical one would flatten every other spike on an even scale.
FLATTENING = 20


def figure(chart: Chart) -> Settings:
    lines = [line for panel in chart.panels for line in panel.lines]
    count, zooms = len(chart.panels), any(isinstance(line, FrameLine) for line in lines)
    stacked = zooms or count > 1
    scattered = any(isinstance(line, Line) and line.style == "points" for line in lines)
    heights = [
        FRAMES_PANEL_PX if _frames_ms(panel).size else SIDE_PANEL_PX if zooms else PANEL_PX
        for panel in chart.panels
    ]
    layout: Settings = {
        "height": MARGINS_PX + sum(heights) if stacked else 280,
        # Hovering by x shows the bare number, which means nothing where the ticks have words.
        "hovermode": "closest" if stacked or scattered or chart.x.ticks else "x",
        "hoverdistance": 40,
        "xaxis": _axis(chart.x) | {"anchor": "free", "position": 0, "zeroline": False},
        "annotations": [_text(each.text, each.x, 1, "x", "top") for each in chart.markers if each.text],
        "shapes": [_shape(marker) for marker in chart.markers],
    }
    places = {x for line in lines if isinstance(line, Line) and line.style != "guide" for x in line.x}
    if not (zooms or chart.x.log or chart.x.ticks) and places <= set(range(FEW_TICKS)):
        layout["xaxis"]["dtick"] = 1
    traces = []
    for index, panel in enumerate(chart.panels):
        number, axis = index + 1 if index else "", _y_axis(panel)
        if stacked:
            bottom = sum(heights[index + 1 :]) / sum(heights)
            top = bottom + (heights[index] - TITLE_PX) / sum(heights)
            title = panel.y.title + (" (log scale)" if axis["type"] == "log" else "")
            axis |= {"title": {"text": ""}, "domain": [bottom, top], "nticks": 5, "fixedrange": True}
            layout["annotations"].append(_text(title, 0, top, "paper", "bottom"))
        layout[f"yaxis{number}"] = axis
        traces += [_trace(line, panel.y.unit) | {"yaxis": f"y{number}"} for line in panel.lines]
    for trace, line in zip(traces, lines, strict=True):
        trace["meta"] = list(chart.legend).index(line.name) if line.name else None
    return {"data": traces, "layout": layout}


def _label(text: str) -> str:
    """Plotly reads some HTML in its labels, and never wraps them."""
    return html.escape(shortened(printable(text), MAX_HOVER_NAME), quote=False)


def _text(text: str, x: float, y: float, xref: str, yanchor: str) -> Settings:
    place = {"x": x, "y": y, "xref": xref, "yref": "paper", "xanchor": "left", "yanchor": yanchor}
    return {"text": _label(text), "showarrow": False, "bgcolor": "--panel", **place}


def _shape(marker: Marker) -> Settings:
    place = {"x0": marker.x, "x1": marker.x, "y0": 0, "y1": 1, "yref": "paper", "layer": "below"}
    if marker.end is None:
        return place | {"type": "line", "line": {"color": "--muted", "dash": "3px,3px", "width": 1}}
    return place | {"x1": marker.end, "fillcolor": "--band", "opacity": 0.5, "line": {"width": 0}}


def _axis(axis: Axis) -> Settings:
    settings: Settings = {"title": {"text": _label(axis.title)}, "type": "log" if axis.log else "linear"}
    if axis.ticks:
        settings |= {"tickvals": [at for at, _ in axis.ticks], "ticktext": [_label(t) for _, t in axis.ticks]}
    return settings | ({"rangemode": "tozero"} if axis.zero else {})


def _frames_ms(panel: Panel) -> NDArray[Any]:
    series = (line.values_ms for line in panel.lines if isinstance(line, FrameLine))
    values_ms = np.concatenate([[], *series])
    return np.asarray(values_ms[~np.isnan(values_ms)])


def _y_axis(panel: Panel) -> Settings:
    settings, (least, most) = _axis(panel.y), panel.extent
    if (frames_ms := _frames_ms(panel)).size:
        # It fits the frames in view, so that the spikes get the height.
        typical_ms = float(np.median(frames_ms))
        span = {"include": [share * typical_ms for share in CALM_SPAN]}
        if most > FLATTENING * typical_ms and least * FLATTENING > typical_ms > 0:
            return settings | {"type": "log", "dtick": "D2", "tickformat": "~r"}
        return settings | {"rangemode": "normal" if least < 0 else "nonnegative", "autorangeoptions": span}
    if panel.y.zero and least < 0:
        return settings | {"zerolinecolor": "--muted"}
    if panel.y.zero:
        # Plotly's own `tozero` pads an axis to below zero.
        return settings | {"rangemode": "normal", "autorangeoptions": {"minallowed": 0}}
    rangemode = "normal" if least < 0 else "nonnegative"
    return settings | {"rangemode": rangemode, "autorangeoptions": {"include": [least, most]}}


def _trace(line: Line | FrameLine, unit: str) -> Settings:
    colour, dash = f"--{line.look}", ",".join(f"{length}px" for length in line.dashes) or "solid"
    trace = {
        "type": "scatter",
        "name": _label(line.name),
        "line": {"color": colour, "dash": dash, "width": line.width},
    }
    if isinstance(line, FrameLine):
        # zoom.js fills in its points. A line alone would hide a frame whose neighbours are missing.
        hover = "%{y:.3f} ms %{text}<extra></extra>"
        dots = {"mode": "lines+markers", "marker": {"size": 2.5, "color": colour}}
        return trace | dots | {"x": [], "y": [], "samples": _samples(line), "hovertemplate": hover}
    hover = f"{'%{text} ' if line.labels else ''}%{{y:{'.3f' if unit == 'ms' else ',.4~r'}}} {_label(unit)}"
    return trace | {
        "mode": {"dots": "lines+markers", "points": "markers+text"}.get(line.style, "lines"),
        "marker": {"size": 9 if line.style == "points" else 4 if len(line.x) > 30 else 7, "color": colour},
        "x": np.asarray(line.x, float).tolist(),
        "y": np.asarray(line.y, float).tolist(),
        "text": [_label(label) for label in line.labels],
        "textposition": "top center",
        "cliponaxis": line.style != "points",
        "customdata": list(line.links),
        **({"hoverinfo": "skip"} if line.style == "guide" else {"hovertemplate": hover}),
    }


def _samples(line: FrameLine) -> Settings:
    """Every frame, in about three bytes, so that zooming in can draw them all. zoom.js unpacks them.

    Three rows of float32: the ticks since the frame before, the value in µs, and the number of its note.
    Their first bytes come first, then their second bytes and so on, which deflates far better.
    """
    order, known_ms = np.argsort(line.time_s, kind="stable"), line.values_ms[~np.isnan(line.values_ms)]
    steps = np.diff(np.round(line.time_s[order] * TICKS_A_SECOND), prepend=0)
    notes = np.zeros(len(order)) if line.note_of is None else line.note_of[order]
    rows = np.concatenate([steps, np.round(line.values_ms[order] * US_PER_MS), notes]).astype("<f4")
    deflate = zlib.compressobj(strategy=zlib.Z_RLE)
    packed = deflate.compress(rows.view(np.uint8).reshape(-1, 4).T.tobytes()) + deflate.flush()
    return {
        "packed": base64.b64encode(packed).decode(),
        "notes": ["", *(f", {_label(note)}" for note in line.notes)],
        "typical_ms": float(np.median(known_ms)) if len(known_ms) else None,
        "counted": line.counted,
        "stretches": list(line.stretches),
    }
