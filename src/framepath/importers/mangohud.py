"""MangoHud's CSV, of every version. It has no display times, and only its file's name says the game."""

import re
from collections.abc import Set
from itertools import pairwise
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from framepath.errors import FramepathError
from framepath.importers.cells import IMPOSSIBLE, MAX_DURATION_MS, Cells
from framepath.importers.clock import IMPOSSIBLE_RATIO, steadied_ms
from framepath.importers.columns import Dialect, key
from framepath.importers.layout import Layout, fields, is_blank
from framepath.importers.log import Log, gather, one_stream, shareable
from framepath.importers.rows import Rows
from framepath.results.capture import Capture
from framepath.results.machine import System
from framepath.results.marks import NS_PER_MS, Floats

NAMES = {"fps": ("fps",), "frametime": ("frametime",), "elapsed_ticks": ("elapsed",)}
SENSORS = {
    "gpu_power_w": ("gpu_power",),
    "gpu_clock_mhz": ("gpu_core_clock",),
    "gpu_memory_clock_mhz": ("gpu_mem_clock",),
    "gpu_temperature_c": ("gpu_temp",),
    "gpu_load_percent": ("gpu_load",),
    "cpu_power_w": ("cpu_power",),
    "cpu_clock_mhz": ("cpu_mhz",),
    "cpu_temperature_c": ("cpu_temp",),
}
FILE_NAME = re.compile(r"(.+)_\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d")
# Gamescope's overlay writes the log, under its own name.
NOT_THE_GAME = "mangoapp"
US_PER_MS = 1000
KB_PER_GIB = 2**20
MAX_ELAPSED_MS = 1e10
SAMPLED_STEP_RATIO = 1.2
STALE_FIRST_FRAME_RATIO = 10
# A row is written a little after its frame. A sample may be of a frame that began before the log did.
LATE_ROW_MS, EARLY_SAMPLE_MS = 1000, 10_000
MAX_IMPOSSIBLE_SHARE = 0.1


def _lacks(roles: Set[str]) -> str | None:
    return None if {"fps", "elapsed_ticks"} <= roles else "fps, or no column elapsed, which MangoHud writes"


def _implied_header(lines: list[str]) -> tuple[int, list[str]] | None:
    """Before 0.5, the rows follow the machine's facts at once."""
    if len(lines) > 2 and lines[0].startswith("os,cpu,gpu,ram") and re.fullmatch(r"\d[\d.,e+]*", lines[2]):
        between = lines[2].count(",") - 1
        # From 0.6 there is a header, and a log that has lost it doesn't say its units.
        if 0 <= between <= 8:
            return 2, ["fps", *["unnamed"] * between, "elapsed"]
    return None


DIALECT = Dialect(NAMES, _lacks, SENSORS, ("fps", "frametime"), _implied_header)


def read(rows: Rows, path: Path) -> Log:
    columns = gather(rows, _columns_of)
    # A spreadsheet's totals have no time, and its sorting is undone.
    timed = np.flatnonzero(np.abs(columns["elapsed_ticks"]) < MAX_ELAPSED_MS * NS_PER_MS)
    if len(timed) < 2:
        raise FramepathError(f"{rows.name} has under two rows with a value for elapsed. Log for longer.")
    order = timed[np.argsort(columns["elapsed_ticks"][timed], kind="stable")]
    columns = {role: values[order] for role, values in columns.items()}
    logged = np.nan_to_num(columns.get("frametime", columns["fps"])) != 0
    fps, elapsed = _within(columns.pop("fps"), 1000 / MAX_DURATION_MS, 1e9), columns.pop("elapsed_ticks")
    if "frametime" in columns:
        clock_ms, frame_time_ms = (
            elapsed / NS_PER_MS,
            _frame_time_ms(columns.pop("frametime"), fps, rows.name),
        )
    else:
        clock_ms, frame_time_ms = elapsed / US_PER_MS, 1000 / fps
    frame_time_ms[1:][frame_time_ms[1:] > clock_ms[1:] - clock_ms[0] + EARLY_SAMPLE_MS] = np.nan
    impossible = logged & np.isnan(frame_time_ms)
    facts = Capture(log_format="mangohud", cut_last_row=rows.cut_last_row)
    # Without `frametime`, even a row a frame holds only a smoothed rate.
    if "frametime" not in rows.layout.positions or _is_sampled(np.diff(clock_ms), frame_time_ms[1:]):
        facts = replace(facts, sample_interval_ms=round(float(np.median(np.diff(clock_ms))), 3))
    else:
        too_long = np.append(False, frame_time_ms[1:] > np.diff(clock_ms) + LATE_ROW_MS)
        if too_long.mean() <= MAX_IMPOSSIBLE_SHARE:
            frame_time_ms[too_long], impossible[too_long] = np.nan, True
        _check_one_window(clock_ms, frame_time_ms, rows.name)
        # While its overlay is hidden it times no frames, so the first can span all of that while.
        if frame_time_ms[0] > max(clock_ms[0], STALE_FIRST_FRAME_RATIO * float(np.nanmedian(frame_time_ms))):
            frame_time_ms[0] = np.nan
        clock_ms = steadied_ms(clock_ms, frame_time_ms)
    named = FILE_NAME.match(path.stem)
    program = named[1] if named and named[1] != NOT_THE_GAME else None
    columns |= {"between_presents": np.where(impossible, IMPOSSIBLE, frame_time_ms), "clock": clock_ms}
    return one_stream(columns, program, _system(rows.layout), facts)


def _columns_of(cells: Cells) -> dict[str, Floats]:
    numbers = {role: cells.numbers(role) for role in NAMES if role in cells}
    return numbers | {role: cells.readings(role, grouped=True) for role in SENSORS if role in cells}


def _within(values: Floats, least: float, most: float) -> Floats:
    return np.where((values >= least) & (values <= most), values, np.nan)


def _frame_time_ms(frametime: Floats, fps: Floats, name: str) -> Floats:
    """It is in µs up to 0.6.8 and in ms after, under one header. Only its product with `fps` tells."""
    frametime = _within(frametime, 1e-6, MAX_DURATION_MS * US_PER_MS)
    products = (frametime * fps)[~np.isnan(frametime * fps)]
    units_per_ms = float(np.median(products)) / 1000 if len(products) else 0
    for unit in 1, US_PER_MS:
        # Before 0.6.7 `fps` is smoothed, so the product is only near its unit.
        if unit / 3 < units_per_ms < unit * 3:
            return _within(frametime / unit, 1e-6, MAX_DURATION_MS)
    raise FramepathError(
        f"{name} has a frametime that fits its fps neither as ms nor as µs. A spreadsheet may have moved its "
        "decimal marks; import the original file."
    )


def _is_sampled(step_ms: Floats, frame_time_ms: Floats) -> bool:
    """With `log_interval`, a timer writes the rows, and `elapsed` follows it and not the frames."""
    known = ~np.isnan(frame_time_ms)
    if not known.any():
        return True
    step_ms, frame_time_ms = step_ms[known], frame_time_ms[known]
    off_timer_ms = np.median(np.abs(step_ms - np.median(step_ms)))
    off_frames_ms = np.median(np.abs(step_ms - frame_time_ms))
    # Under a frame cap both are nearly nothing, and the frames get the benefit of the doubt.
    follows_timer = off_frames_ms > max(3 * off_timer_ms, 0.01 * np.median(frame_time_ms))
    return bool(
        follows_timer
        or (
            step_ms.sum() > SAMPLED_STEP_RATIO * frame_time_ms.sum()
            and np.median(step_ms / frame_time_ms) > SAMPLED_STEP_RATIO
        )
    )


def _check_one_window(clock_ms: Floats, frame_time_ms: Floats, name: str) -> None:
    if np.nansum(frame_time_ms[1:]) > IMPOSSIBLE_RATIO * (clock_ms[-1] - clock_ms[0]):
        raise FramepathError(
            f"{name} has frame times that add up to far more than its own clock says passed. It mixes two "
            "windows' frames, or joins two logs. Log a game with one window, and import the original file."
        )


def _system(layout: Layout) -> System:
    lines = [line for line in layout.preamble if not is_blank(line)]
    for names_line, values_line in pairwise(lines):
        names = [key(name) for name in fields(names_line, layout.separator)]
        if names[:2] != ["os", "cpu"]:
            continue
        values = fields(values_line, layout.separator)
        if layout.separator == "," and ", " not in names_line and '"' not in values_line:
            # Nothing is quoted, and names hold commas: "llvmpipe (LLVM 15.0.6, 256 bits)".
            values = re.split(r",(?! )", values_line)
        stated = {name: shareable(value) for name, value in zip(names, values, strict=False)}
        # If memory isn't a number, a comma has moved the values, and none is known.
        if ram_kb := re.fullmatch(r"[0-9]{1,12}", stated.get("ram") or "0"):
            return System(
                os=stated.get("os"),
                cpu=stated.get("cpu"),
                gpu=stated.get("gpu"),
                memory_gib=round(int(ram_kb[0]) / KB_PER_GIB) or None,
                kernel=stated.get("kernel"),
                driver=stated.get("driver"),
                governor=stated.get("cpuscheduler"),
            )
    return System()
