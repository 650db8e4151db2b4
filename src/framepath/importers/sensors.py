"""A log's power, clocks and temperatures, and what they say of which GPU drew.

FrameView's `GPU` column names the first adapter, which on a laptop is the integrated one. Its sensor columns
come from NVIDIA's or AMD's driver, and its summary names both adapters.
"""

import csv
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from framepath.importers.log import shareable
from framepath.results.capture import Sensors
from framepath.results.marks import Floats, Mask
from framepath.results.row_facts import mean_reading

# The most that a sensor can read, by the end of its name. Memory clocks may be given as data rates.
MAX_READINGS = {"_power_w": 2500, "_memory_clock_mhz": 50_000, "_mhz": 10_000, "_c": 150, "_percent": 110}
MIN_FRACTIONAL_MHZ = 10
IDLE_PERCENT = 10
MAX_SUMMARY_BYTES, MAX_SUMMARIES = 2**24, 20
NAME_BY_POWER = {"nvidia_power_w": "(?i)nvidia|geforce|quadro|rtx", "amd_power_w": "(?i)amd|radeon"}
GPU_FIELDS = [field for field in Sensors.__struct_fields__ if field.startswith("gpu_")]
ROLES = (*Sensors.__struct_fields__, *NAME_BY_POWER, *(f"second_{field}" for field in GPU_FIELDS))


class Hardware(NamedTuple):
    gpu: str | None
    other_gpu: str | None
    roles: dict[str, str]
    """For each field of Sensors that the log has, the column that holds it."""


def rule_out_readings(columns: dict[str, Floats]) -> dict[str, Mask]:
    """Makes what is no reading NaN, in place. Gives, by role, the rows whose reading can't be true."""
    impossible = {}
    for role in columns.keys() & ROLES:
        values, most = columns[role], next(most for end, most in MAX_READINGS.items() if role.endswith(end))
        impossible[role] = (values > most) | ((values < 0) & (values != -1))
        if role.endswith("_mhz"):
            # Among decimal commas, 2,400 reads as 2.4. An idle GPU may report a few MHz, but whole ones.
            impossible[role] |= (values < MIN_FRACTIONAL_MHZ) & (values != np.floor(values))
        # Tools write 0 or -1 for a sensor that they can't read.
        values[impossible[role] | ((values < 0) if role.endswith("_percent") else (values <= 0))] = np.nan
        if not (values > 0).any():
            values[:] = np.nan
    return impossible


def hardware_used(columns: dict[str, Floats], weights: Floats, named: str | None, log: Path) -> Hardware:
    """`weights` is the time that each row stands for."""
    means = {
        role: mean for role in ROLES if role in columns and (mean := mean_reading(columns[role], weights))
    }
    roles = {field: field for field in Sensors.__struct_fields__}
    if second := means.get("second_gpu_load_percent", 0) > means.get("gpu_load_percent", 0):
        roles |= {field: f"second_{field}" for field in GPU_FIELDS if field != "gpu_power_w"}
    gpu = named
    if power := max(NAME_BY_POWER.keys() & means, key=means.__getitem__, default=None):
        roles["gpu_power_w"] = "gpu_power_w" if "gpu_power_w" in means else power
        if named and not re.search(NAME_BY_POWER[power], named):
            if means.get(roles["gpu_load_percent"], 0) < IDLE_PERCENT and "gpu_load_percent" in columns:
                # The named GPU drew, and the sensors are those of one that slept.
                return Hardware(
                    named, None, {role: role for role in roles.keys() - GPU_FIELDS if role in columns}
                )
            gpus = _summary_gpus(log, named)
            gpu = next((name for name in gpus if re.search(NAME_BY_POWER[power], name)), None)
    if second and gpu == named:
        gpu = next(iter(_summary_gpus(log, named)[1:]), None)
    roles = {field: role for field, role in roles.items() if role in columns}
    return Hardware(gpu, None if gpu == named else named, roles)


def _summary_gpus(log: Path, named: str | None) -> list[str]:
    """The adapters that a summary beside the log lists for it.

    For a log that was renamed, they are those of every row that begins with its GPU, if these all agree.
    """
    alike: set[tuple[str, ...]] = set()
    with suppress(OSError, csv.Error):
        for summary in islice(log.parent.glob("*FrameView_Summary.csv"), MAX_SUMMARIES):
            if not summary.is_file() or summary.stat().st_size > MAX_SUMMARY_BYTES:
                continue
            with summary.open(encoding="utf-8-sig", errors="replace", newline="") as text:
                for row in csv.DictReader(text):
                    gpus = [name for column in ("GPU0", "GPU1") if (name := shareable(row.get(column)))]
                    if (row.get("Log Name") or "").strip().casefold() == log.name.casefold():
                        return gpus
                    if gpus[:1] == [named]:
                        alike.add(tuple(gpus))
    return list(alike.pop()) if len(alike) == 1 else []
