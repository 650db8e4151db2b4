"""Each kind of section on a sheet. Words repeat whatever a colour says."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from framepath.reports.page import Bars, Chart, FrameLine, Interval, Intervals, Line, Tiles
from framepath.reports.picture.sheet import FAINT, GUTTER, INK, INNER, LINE_CHARACTERS, MARGIN, RULE, Sheet
from framepath.reports.text import printable

BLUE, GREY = "#2f6fb5", "#8b949e"
TONES = {"": BLUE, "good": "#1a7f4b", "bad": "#c2352b", "unsure": "#9a6700", "quiet": GREY}
COLOURS = {
    **{f"series-{n}": c for n, c in enumerate((BLUE, "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"))},
    **{f"step-{n}": c for n, c in enumerate(("#e69f00", "#56b4e9", GREY, "#cc79a7", BLUE))},
    "ink": INK,
    "muted": FAINT,
    "queue": "#d55e00",
    "late": "#009e73",
    "program": "#d55e00",
    "system": "#009e73",
    "unknown": RULE,
}
ROW = 0.5
ACROSS = 5
MAX_ROWS = 24


def draw_tiles(sheet: Sheet, section: Tiles) -> None:
    width = INNER / max(len(section.tiles[:ACROSS]), 3)
    for place, tile in enumerate(section.tiles[:ACROSS]):
        x = MARGIN + place * width
        sheet.put(x, sheet.y, tile.name, 9, colour=FAINT)
        sheet.put(x, sheet.y + 0.17, tile.value, 21, bold=True)
        for line, note in enumerate(tile.note.split("; ")):
            sheet.put(x, sheet.y + 0.55 + 0.17 * line, note, 9, colour=FAINT)
    sheet.y += 1.1 if section.tiles else 0


def _keys(sheet: Sheet, keys: Sequence[tuple[str, str]]) -> None:
    for first in range(0, len(keys), ACROSS):
        for place, (look, text) in enumerate(keys[first : first + ACROSS]):
            x = MARGIN + place * INNER / ACROSS
            sheet.put(x, sheet.y, "■" if look else "", 9.5, colour=COLOURS.get(look, INK))
            sheet.put(
                x + 0.17,
                sheet.y + 0.01,
                sheet.fitted(text, INNER / ACROSS - 0.2, 9.5, [name for _, name in keys]),
                9.5,
            )
        sheet.y += 0.24


def draw_bars(sheet: Sheet, section: Bars) -> None:
    sheet.write(section.title, 10.5, bold=True)
    _keys(sheet, section.legend)
    for bar in section.bars[:MAX_ROWS]:
        sheet.put(
            MARGIN,
            sheet.y + 0.03,
            sheet.fitted(bar.name, INNER - 2, 9.5, [each.name for each in section.bars]),
            9.5,
        )
        sheet.put(MARGIN + INNER, sheet.y + 0.03, bar.text, 9.5, right=True)
        axes = sheet.axes(MARGIN, sheet.y + 0.23, INNER, 0.27)
        for piece in bar.pieces:
            length = max(piece.end - piece.start, 0)
            axes.barh(0, length, 1, piece.start, color=COLOURS[piece.look], edgecolor="white")
        ends = (piece.end for each in ([bar] if section.shares else section.bars) for piece in each.pieces)
        axes.set(xlim=(0, max([0, *ends]) or 1), ylim=(-0.5, 0.5))
        axes.set_axis_off()
        sheet.y += 0.55
        _keys(sheet, [(p.look, f"{p.name} {p.text}") for p in bar.pieces] if section.shares else [])
    sheet.y += 0.15


def draw_chart(sheet: Sheet, chart: Chart) -> None:
    sheet.write(chart.title, 10.5, bold=True)
    _keys(sheet, [(line.look, name) for name, line in chart.legend.items()] if len(chart.legend) > 1 else [])
    first = None
    for panel in chart.panels:
        axes = sheet.axes(MARGIN + 0.6, sheet.y + 0.1, INNER - 0.6, 1.7)
        if first:
            axes.sharex(first)
        first = first or axes
        for line in panel.lines:
            _draw_line(axes, line)
        for x, text, end in chart.markers:
            axes.axvspan(x, x if end is None else end, color=FAINT if end is None else RULE, lw=0.8, zorder=0)
            axes.annotate(printable(text), (x, 1), xycoords=("data", "axes fraction"), size=9, va="top")
        axes.update_datalim([(0, y) for y in panel.extent], updatex=False)
        for own, axis in (axes.xaxis, chart.x), (axes.yaxis, panel.y):
            axes.set(**{f"{own.axis_name}scale": "log" if axis.log else "linear"})  # type: ignore[attr-defined, unused-ignore]
            own.set_label_text(printable(axis.title), color=FAINT, size=9)
            if axis.ticks:
                own.set_ticks([at for at, _ in axis.ticks], [printable(text) for _, text in axis.ticks])
        axes.margins(x=0 if any(isinstance(line, FrameLine) for line in panel.lines) else 0.05)
        axes.autoscale()
        if panel.y.zero and panel.extent[0] >= 0:
            axes.set_ylim(bottom=0)
        axes.grid(axis="y", color=RULE, linewidth=0.6)
        sheet.y += 2.35


def _draw_line(axes: Axes, line: Line | FrameLine) -> None:
    colour = COLOURS[line.look]
    if isinstance(line, FrameLine):
        axes.plot(line.time_s, line.values_ms, color=colour, lw=0.8)
        return
    x, y = np.asarray(line.x, float), np.asarray(line.y, float)
    marker, named = "o" if line.style in ("dots", "points") else "", line.style == "points"
    style = "" if named else (0, line.dashes)
    axes.plot(x, y, color=colour, lw=0.7 * line.width, ls=style, marker=marker, ms=6 if named else 3)
    for label, *point in zip(line.labels if named else (), x, y, strict=False):
        axes.annotate(printable(label), tuple(point), (0, 6), textcoords="offset points", ha="center", size=9)


def _plots(section: Intervals) -> list[Intervals]:
    """Rows that stand in groups become a plot for each name, with a row a group."""
    if not any(row.group for row in section.rows):
        return [section]
    return [
        replace(
            section,
            rows=[row._replace(name=row.group) for row in section.rows if row.name == name],
            title=name,
            half=True,
        )
        for name in dict.fromkeys(row.name for row in section.rows)
    ]


def _label(row: Interval) -> str:
    return ", ".join(filter(None, [row.text, row.verdict.text, row.note]))


def _fits(sheet: Sheet, row: Interval, width: float) -> bool:
    return sheet.width_of(f"{row.name[:LINE_CHARACTERS]}{_label(row)}", 9.5) + 0.2 <= width


def draw_intervals(sheet: Sheet, sections: Sequence[Intervals]) -> None:
    """Neighbours. They stand two abreast where their names and labels leave room."""
    plots = [plot for section in sections for plot in _plots(section)]
    narrow = all(
        plot.half
        and (plot.scale == "bars" or plot.unit == "%")
        and all(_fits(sheet, row, (INNER - GUTTER) / 2) for row in plot.rows[:MAX_ROWS])
        for plot in plots
    )
    columns = 2 if len(plots) > 1 and narrow else 1
    width = (INNER - GUTTER * (columns - 1)) / columns
    for first in range(0, len(plots), columns):
        abreast = plots[first : first + columns]
        for place, plot in enumerate(abreast):
            _draw_plot(sheet, plot, MARGIN + place * (width + GUTTER), width)
        sheet.y += 0.7 + ROW * min(max(len(plot.rows) for plot in abreast), MAX_ROWS)


def _draw_plot(sheet: Sheet, plot: Intervals, x: float, width: float) -> None:
    rows, top, factor = list(plot.rows), sheet.y + 0.27, plot.factor
    if len(rows) > MAX_ROWS:
        rows[MAX_ROWS - 2 : -1] = [Interval(f"and {len(rows) - MAX_ROWS + 1} more", "")]
    unit = f", {plot.unit}" if plot.unit not in plot.title.replace(",", " ").split() else ""
    title = f"{plot.title}{unit}{f' ({plot.better} is better)' if plot.better else ''}"
    sheet.put(x, sheet.y, sheet.fitted(title, width, 11), 10, bold=True)
    axes = sheet.axes(x, top, width, ROW * len(rows))
    for place, row in enumerate(rows):
        tone, label = row.verdict.tone, _label(row)
        room, ink = width - sheet.width_of(label, 9.5) - 0.2, TONES[tone] if tone in ("good", "bad") else INK
        sheet.put(
            x, top + ROW * place + 0.03, sheet.fitted(row.name, room, 9.5, [each.name for each in rows]), 9.5
        )
        sheet.put(x + width, top + ROW * place + 0.03, label, 9.5, colour=ink, right=True)
        if row.value is None:
            continue
        y, value, colour = place + 0.68, row.value * factor, TONES[tone]
        if plot.scale == "bars":
            axes.barh(y, value, 0.42, color=colour)
        else:
            axes.axhline(y, color=RULE, linewidth=0.6, zorder=0)
            axes.plot(value, y, "o", color=colour, markersize=7, zorder=3)
        if row.band:
            axes.barh(
                y, (row.band[1] - row.band[0]) * factor, 0.42, row.band[0] * factor, color=RULE, zorder=0
            )
        ticks = [each * factor for each in row.samples if each is not None] + [0] * (plot.scale == "change")
        axes.vlines(ticks, y - 0.22, y + 0.22, FAINT, linewidth=1)
        if row.half_width is not None:
            whisker = INK if plot.scale == "bars" else colour
            axes.errorbar(value, y, xerr=row.half_width * factor, color=whisker, capsize=3, lw=1.4)
    low, high = plot.limits
    axes.set(xlim=(low * factor, high * factor * 1.02), ylim=(len(rows), 0), yticks=[])
