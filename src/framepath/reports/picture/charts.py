"""The picture's charts. Words repeat whatever a colour says."""

import numpy as np

from framepath.analysis.names import MODE_NAMES
from framepath.reports.picture.panels import Panel
from framepath.reports.picture.sheet import FAINT, GUTTER, INK, INNER, MARGIN, RULE, Sheet
from framepath.reports.wording.answer import Step, Tile
from framepath.reports.wording.names import duration
from framepath.results.marks import MISSING, NS_PER_MS, NS_PER_S
from framepath.results.records import Result

BLUE = "#2f6fb5"
TONES = {"": BLUE, "good": "#1a7f4b", "bad": "#c2352b", "unsure": "#9a6700", "quiet": "#8b949e"}
STEP_COLOURS = ("#e69f00", "#56b4e9", "#8b949e", "#cc79a7", BLUE)
ROW = 0.5
TILES_A_ROW = 5


def draw_tiles(sheet: Sheet, tiles: list[Tile]) -> None:
    width = INNER / max(len(tiles[:TILES_A_ROW]), 3)
    for place, tile in enumerate(tiles[:TILES_A_ROW]):
        x = MARGIN + place * width
        sheet.put(x, sheet.y, tile.name, 9, colour=FAINT)
        sheet.put(x, sheet.y + 0.17, tile.value, 21, bold=True)
        for line, note in enumerate(tile.note.split("; ")):
            sheet.put(x, sheet.y + 0.55 + 0.17 * line, note, 9, colour=FAINT)
    sheet.y += 1.1 if tiles else 0


def draw_steps(sheet: Sheet, steps: dict[str, list[Step]]) -> None:
    for mode, found in steps.items():
        total_ms = sum(step.mean_ms for step in found)
        sheet.write(
            f"{MODE_NAMES[mode]}: where the average frame's {duration(total_ms)} goes", 10.5, bold=True
        )
        axes = sheet.axes(MARGIN, sheet.y + 0.04, INNER, 0.3)
        lengths_ms = np.maximum([step.mean_ms for step in found], 0)
        axes.barh(0, lengths_ms, 1, np.cumsum(lengths_ms) - lengths_ms, color=STEP_COLOURS, edgecolor="white")
        axes.set(xlim=(0, lengths_ms.sum() or 1), ylim=(-0.5, 0.5))
        axes.set_axis_off()
        for place, (step, colour) in enumerate(zip(found, STEP_COLOURS, strict=False)):
            x = MARGIN + place * INNER / len(STEP_COLOURS)
            sheet.put(x, sheet.y + 0.39, "■", 9.5, colour=colour)
            sheet.put(x + 0.17, sheet.y + 0.4, f"{step.name} {duration(step.mean_ms)}", 9.5)
        sheet.y += 0.78


def draw_frame_times(sheet: Sheet, capture: Result) -> None:
    presents = capture.blocks[0].tables["presents"]
    known = (presents["frame_time_ns"] != MISSING) & (presents["time_ns"] != MISSING)
    if not known.any():
        return
    sheet.write("Each frame's time, ms (lower and flatter is better)", 10.5, bold=True)
    axes = sheet.axes(MARGIN + 0.4, sheet.y + 0.1, INNER - 0.4, 1.7)
    axes.plot(
        presents["time_ns"][known] / NS_PER_S, presents["frame_time_ns"][known] / NS_PER_MS, BLUE, lw=0.8
    )
    axes.set_ylim(bottom=0)
    axes.margins(x=0)
    axes.grid(axis="y", color=RULE, linewidth=0.6)
    axes.xaxis.set_major_formatter("{x:g} s")
    sheet.y += 2.25


def draw_panels(sheet: Sheet, panels: list[Panel]) -> None:
    columns = 1 if len(panels) == 1 or any(panel.changes for panel in panels) else 2
    width = (INNER - GUTTER * (columns - 1)) / columns
    for first in range(0, len(panels), columns):
        row = panels[first : first + columns]
        for place, panel in enumerate(row):
            _draw_panel(sheet, panel, MARGIN + place * (width + GUTTER), width)
        sheet.y += 0.7 + ROW * max(len(panel.bars) for panel in row)


def _draw_panel(sheet: Sheet, panel: Panel, x: float, width: float) -> None:
    top, count = sheet.y + 0.27, len(panel.bars)
    sheet.put(x, sheet.y, sheet.fitted(panel.title, width, 11), 10, bold=True)
    axes = sheet.axes(x, top, width, ROW * count)
    reach = [0.0]
    for place, (name, label, value, half_width, tone) in enumerate(panel.bars):
        room = width - sheet.width_of(label, 9.5) - 0.2
        sheet.put(x, top + ROW * place + 0.03, sheet.fitted(name, room, 9.5), 9.5)
        colour = TONES[tone] if tone in ("good", "bad") else INK
        sheet.put(x + width, top + ROW * place + 0.03, label, 9.5, colour=colour, right=True)
        if value is None:
            continue
        y, margin = place + 0.68, half_width or 0
        reach += [value - margin, value + margin]
        if panel.changes:
            axes.axhline(y, color=RULE, linewidth=0.6, zorder=0)
            axes.vlines(0, y - 0.22, y + 0.22, FAINT, linewidth=1)
            axes.plot(value, y, "o", color=TONES[tone], markersize=7, zorder=3)
        else:
            axes.barh(y, value, 0.42, color=TONES[tone])
        if half_width is not None:
            axes.errorbar(
                value, y, xerr=margin, color=TONES[tone] if panel.changes else INK, capsize=3, lw=1.4
            )
    pad = 0.04 * (max(reach) - min(reach)) or 1
    axes.set(xlim=(min(reach) - pad if panel.changes else 0, max(reach) + pad), ylim=(count, 0), yticks=[])
