"""CapFrameX's own format: facts, and one or more runs, each of parallel arrays."""

import re
from typing import TypeAlias

import msgspec
import numpy as np
from msgspec import Struct

from framepath.errors import FramepathError
from framepath.importers.cells import GENERATED_TYPES, MAX_DURATION_MS
from framepath.importers.clock import steadied_ms
from framepath.importers.log import Log, check_row_count, one_stream, resolution, shareable
from framepath.importers.recorded import stated_time
from framepath.results.capture import Capture
from framepath.results.machine import System
from framepath.results.marks import Floats

# It is decoded whole, into objects several times its size.
MAX_BYTES = 2**28
MAX_RUNS = 1000
# By its EPresentMode.
PRESENT_MODES = (
    "",
    "Hardware: Legacy Flip",
    "Hardware: Legacy Copy to front buffer",
    "Hardware: Independent Flip",
    "Composed: Flip",
    "Composed: Copy with GPU GDI",
    "Composed: Copy with CPU GDI",
    "Composed: Composition Atlas",
    "Hardware Composed: Independent Flip",
    "Other",
)
# A sensor's type and name in SensorData2, and its array in the older SensorData.
SENSORS = {
    "gpu_power_w": ("Power", "GPU (Power|Total|TDP|TBP)", "GpuPower"),
    "gpu_clock_mhz": ("Clock", "GPU Core", "GpuClock"),
    "gpu_memory_clock_mhz": ("Clock", "GPU Memory", None),
    "gpu_temperature_c": ("Temperature", "GPU Core", "GpuTemp"),
    "gpu_load_percent": ("Load", "GPU Core", "GpuUsage"),
    "cpu_power_w": ("Power", "CPU Package", "CpuPower"),
    "cpu_clock_mhz": ("Clock", "CPU Max", "CpuMaxClock"),
    "cpu_temperature_c": ("Temperature", "CPU Package", "CpuTemp"),
}
SWITCH = {"enabled": True, "disabled": False}

# Decoded leniently, so that "NaN" and "Infinity", which it writes as strings, are numbers.
Numbers: TypeAlias = list[float | None] | None


class Arrays(Struct, rename="pascal"):
    time_in_seconds: Numbers = None
    ms_between_presents: Numbers = None
    ms_between_display_change: Numbers = None
    ms_until_displayed: Numbers = None
    pc_latency: Numbers = None
    gpu_active: Numbers = None
    cpu_active: Numbers = None
    animation_error: Numbers = None
    present_mode: Numbers = None
    sync_interval: Numbers = None
    dropped: list[bool | None] | None = None
    frame_type: list[str | int | None] | None = None


class Sensor(Struct, rename="pascal"):
    name: str | None = None
    type: str | None = None
    values: Numbers = None


class CapFrameXRun(Struct, rename="pascal"):
    capture_data: Arrays | None = None
    sensor_data: msgspec.Raw = msgspec.Raw(b"null")
    sensor_data2: msgspec.Raw = msgspec.Raw(b"null")


class Info(Struct, rename="pascal"):
    """Comment and Id are private, and are never decoded."""

    process_name: str | None = None
    processor: str | None = None
    gpu: str | None = msgspec.field(default=None, name="GPU")
    os: str | None = msgspec.field(default=None, name="OS")
    gpu_driver_version: str | None = msgspec.field(default=None, name="GPUDriverVersion")
    base_driver_version: str | None = None
    hags: str | bool | None = msgspec.field(default=None, name="HAGS")
    win_game_mode: str | bool | None = None
    resolution_info: str | None = None
    creation_date: object = None


class CapFrameXRecord(Struct, rename="pascal"):
    runs: list[CapFrameXRun | None]
    info: Info | None = None


def read(text: str, name: str) -> list[Log | FramepathError]:
    """A run that can't be read is its error, so that the others are kept."""
    try:
        record = msgspec.json.decode(text, type=CapFrameXRecord, strict=False)
    except msgspec.ValidationError as error:
        raise FramepathError(
            f"{name} is JSON, but not a CapFrameX record ({str(error)[:200]}). Give the file that CapFrameX "
            "saved for the capture; of CapFrameX for Linux, give the CSV."
        ) from error
    except (msgspec.DecodeError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise FramepathError(
            f"{name} is damaged or cut short ({cause}). Import the original file."
        ) from error
    if not 1 <= len(record.runs) <= MAX_RUNS:
        raise FramepathError(f"{name} has {len(record.runs):,} runs. Give a record with 1 to {MAX_RUNS:,}.")
    logs: list[Log | FramepathError] = []
    for number, run in enumerate(record.runs, 1):
        try:
            logs.append(
                _log(
                    run or CapFrameXRun(),
                    record.info or Info(),
                    name,
                    number if len(record.runs) > 1 else None,
                )
            )
        except FramepathError as error:
            logs.append(error)
    return logs


def _log(run: CapFrameXRun, info: Info, name: str, number: int | None) -> Log:
    name = f"{name}, run {number}," if number else name
    arrays = run.capture_data or Arrays()
    if not (rows := len(arrays.ms_between_presents or [])):
        raise FramepathError(f"{name} has no frame times. Capture again while the game is drawing.")
    check_row_count(rows, name)
    for field in msgspec.structs.fields(arrays):
        if (count := len(getattr(arrays, field.name) or [])) not in (0, rows):
            raise FramepathError(
                f"{name} has {rows:,} frame times but {count:,} of {field.encode_name}, so they can't be "
                "paired. Import the original file."
            )
    columns = _columns(arrays, rows)
    columns |= _sensors(
        run, np.cumsum(np.nan_to_num(columns["between_presents"]).clip(0, MAX_DURATION_MS)) / 1000
    )
    system = System(
        cpu=shareable(info.processor),
        gpu=shareable(info.gpu),
        os=shareable(info.os),
        driver=shareable(info.gpu_driver_version) or shareable(info.base_driver_version),
        hags=_switch(info.hags),
        game_mode=_switch(info.win_game_mode),
    )
    facts = Capture(
        log_format="capframex",
        run=number,
        resolution=resolution(info.resolution_info),
        recorded=stated_time(info.creation_date),
    )
    return one_stream(columns, info.process_name, system, facts, PRESENT_MODES)


def _columns(arrays: Arrays, rows: int) -> dict[str, Floats]:
    def numbers(values: Numbers | list[bool | None]) -> Floats:
        return np.array(values, np.float64) if values else np.full(rows, np.nan)

    def durations_ms(values: Numbers) -> Floats:
        values_ms = numbers(values)
        return np.where((values_ms > 0) & (values_ms <= MAX_DURATION_MS), values_ms, np.nan)

    frame_time_ms, mode = durations_ms(arrays.ms_between_presents), numbers(arrays.present_mode)
    until_ms, interval_ms = (
        durations_ms(arrays.ms_until_displayed),
        durations_ms(arrays.ms_between_display_change),
    )
    types = (str(kind).casefold() for kind in arrays.frame_type or [""] * rows)
    generated = np.array([any(word in kind for word in GENERATED_TYPES) for kind in types])
    columns = {
        "between_presents": frame_time_ms,
        "pc_latency": numbers(arrays.pc_latency),
        "gpu_busy": numbers(arrays.gpu_active),
        "cpu_busy": numbers(arrays.cpu_active),
        "animation_error": numbers(arrays.animation_error),
        "sync_interval": numbers(arrays.sync_interval),
        "mode": np.where(np.isin(mode, range(len(PRESENT_MODES))), mode, 0),
    }
    as_logged = numbers(arrays.ms_until_displayed), numbers(arrays.ms_between_display_change)
    if _holds_v2_columns(frame_time_ms, until_ms, interval_ms):
        generated |= np.isnan(frame_time_ms) & ~np.isnan(until_ms)
        frame_time_ms[generated] = 0
        columns |= {"display_latency": as_logged[0], "displayed_time": as_logged[1]}
    else:
        dropped = np.nan_to_num(numbers(arrays.dropped))
        columns |= {"until_displayed": as_logged[0], "between_displays": as_logged[1], "dropped": dropped}
    clock_ms = _clock_ms(numbers(arrays.time_in_seconds).clip(-1e9, 1e9) * 1000, frame_time_ms)
    # The cells that can't be true go on to be counted.
    columns["between_presents"] = np.where(
        np.isnan(frame_time_ms), numbers(arrays.ms_between_presents), frame_time_ms
    )
    return columns | {"clock": clock_ms, "generated": generated.astype(np.float64)}


def _misfit_ms(differences_ms: Floats) -> float:
    known_ms = differences_ms[~np.isnan(differences_ms)]
    return float(np.quantile(np.abs(known_ms), 0.75)) if len(known_ms) else np.inf


def _holds_v2_columns(frame_time_ms: Floats, until_ms: Floats, interval_ms: Floats) -> bool:
    """Some releases store DisplayLatency and DisplayedTime, which looks ahead, under the older names."""
    later_ms = np.diff(until_ms)
    ahead_ms = _misfit_ms(np.nan_to_num(frame_time_ms[:-1]) + later_ms - interval_ms[:-1])
    return 10 * ahead_ms + 0.01 < _misfit_ms(frame_time_ms[1:] + later_ms - interval_ms[1:]) < np.inf


def _clock_ms(time_ms: Floats, frame_time_ms: Floats) -> Floats:
    """TimeInSeconds is each frame's end, or its start; in a file of several runs it is only a sum."""
    step_ms = np.diff(time_ms)
    from_end_ms, from_start_ms = (
        _misfit_ms(step_ms - frame_time_ms[1:]),
        _misfit_ms(step_ms - frame_time_ms[:-1]),
    )
    if not (step_ms > 0).any() or (step_ms < 0).any():
        return np.full(len(time_ms), np.nan)
    if from_start_ms < from_end_ms:
        time_ms = time_ms + np.nan_to_num(frame_time_ms)
    return steadied_ms(time_ms, frame_time_ms)


def _switch(value: str | bool | None) -> bool | None:
    return value if isinstance(value, bool) else SWITCH.get((value or "").casefold())


def _sensors(run: CapFrameXRun, time_s: Floats) -> dict[str, Floats]:
    """Each sensor's reading at each frame. Their form has changed often, and no figure depends on them."""
    try:
        named = msgspec.json.decode(run.sensor_data2, type=dict[str, Sensor] | None, strict=False) or {}
        old = {} if named else msgspec.json.decode(run.sensor_data, type=dict[str, msgspec.Raw] | None) or {}
        wanted = {"MeasureTime", *(array for _, _, array in SENSORS.values())} & old.keys()
        arrays = {key: msgspec.json.decode(old[key], type=Numbers, strict=False) for key in wanted if key}
    except (msgspec.DecodeError, RecursionError):
        return {}
    measured = named["MeasureTime"].values if "MeasureTime" in named else arrays.get("MeasureTime")
    measured_s = np.array(measured or [], np.float64)
    if not len(measured_s) or not (np.abs(measured_s) < 1e9).all():
        return {}
    # In a file of several runs, the sensors' time runs on from one to the next.
    reading = np.searchsorted(measured_s - measured_s[0], time_s).clip(0, len(measured_s) - 1)
    columns = {}
    for role, (kind, pattern, array) in SENSORS.items():
        found = (
            one.values for one in named.values() if one.type == kind and re.match(pattern, one.name or "")
        )
        values = next(found, arrays.get(array or ""))
        if values and len(values) == len(measured_s):
            columns[role] = np.array(values, np.float64)[reading]
    return columns
