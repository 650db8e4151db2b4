"""What a log says of its rows besides their times, kept so that it can be counted again for any stretch.

Each fact is a table of the capture's block, found by `time_ns`. `rows:NAME` lists the rows that have a fault.
`steps:NAME` holds a reading wherever it changes, in thousandths.
"""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
from msgspec.structs import replace

from framepath.results.capture import SAMPLED_COLUMN, Capture, Sensors
from framepath.results.marks import MISSING, Floats, Ints, Mask, Table

Tables: TypeAlias = dict[str, Table]

ROWS, STEPS = "rows:", "steps:"
IMPOSSIBLE, MODE = "impossible:", "mode:"
FAULTS = ("gaps", "contradicted_rows", "early_screen_times")
SCALE = 1000
# A resolution is one reading: its width times this, plus its height.
WIDTH_UNIT = 2**20


def row_facts(time_ns: Ints, faults: Mapping[str, Mask], readings: Mapping[str, Floats]) -> Tables:
    """`faults` are by FAULTS, or IMPOSSIBLE and a column. `readings` are NaN where there is none."""
    tables = {ROWS + name: {"time_ns": time_ns[rows]} for name, rows in faults.items() if rows.any()}
    tables.setdefault(ROWS + "gaps", {"time_ns": time_ns[:0]})
    for name, values in readings.items():
        if (known := ~np.isnan(values)).any():
            stored = np.where(known, np.rint(np.nan_to_num(values) * SCALE).astype(np.int64), MISSING)
            changed = np.append(True, stored[1:] != stored[:-1])
            tables[STEPS + name.replace("/", " ")] = {"time_ns": time_ns[changed], "value": stored[changed]}
    return tables


def has_row_facts(tables: Tables) -> bool:
    """Releases up to 1.1.0 kept only the totals."""
    return ROWS + "gaps" in tables


def reading(tables: Tables, name: str) -> Floats:
    """Its value in each row of `presents`, or NaN."""
    time_ns, steps = tables["presents"]["time_ns"], tables.get(STEPS + name, {})
    if not {"time_ns", "value"} <= steps.keys():
        return np.full(len(time_ns), np.nan)
    values = np.append(np.nan, np.where(steps["value"] == MISSING, np.nan, steps["value"] / SCALE))
    return np.asarray(values[np.searchsorted(steps["time_ns"], time_ns, "right")])


def row_weights(presents: Table) -> Floats:
    """The time that each row stands for: slow frames have fewer rows, and last as long."""
    if SAMPLED_COLUMN in presents:
        return np.ones(len(presents["time_ns"]))
    return presents["frame_time_ns"].clip(0).astype(np.float64)


def mean_reading(values: Floats, weights: Floats) -> float | None:
    known = ~np.isnan(values) & (weights > 0)
    return round(float(np.average(values[known], weights=weights[known])), 3) if known.any() else None


def recounted(capture: Capture, tables: Tables) -> Capture:
    """With its counts, means and settings taken from the rows in `presents`."""
    if not has_row_facts(tables):
        return capture
    time_ns, weights = tables["presents"]["time_ns"], row_weights(tables["presents"])

    def count(fault: str) -> int:
        faulty_ns = tables.get(ROWS + fault, {}).get("time_ns", time_ns[:0])
        # Rows that are absent before the first that is kept are no loss.
        return int(np.isin(faulty_ns, time_ns[fault == "gaps" :]).sum()) if len(faulty_ns) else 0

    def named(prefix: str) -> list[str]:
        return sorted(name.removeprefix(prefix) for name in tables if name.startswith(prefix))

    def nonzero(counts: dict[str, int]) -> dict[str, int]:
        return {name: rows for name, rows in sorted(counts.items(), key=lambda pair: -pair[1]) if rows}

    faults = {fault: count(fault) for fault in FAULTS}
    if (capture.saved_parts or 1) > 1:
        faults["gaps"] = capture.gaps
    multipliers = reading(tables, "generation_multiplier")
    size, sync_interval = (
        _commonest(reading(tables, "resolution")),
        _commonest(reading(tables, "sync_interval")),
    )
    sensors = {name: mean_reading(reading(tables, name), weights) for name in Sensors.__struct_fields__}
    return replace(
        capture,
        **faults,
        impossible_values=nonzero({name: count(IMPOSSIBLE + name) for name in named(ROWS + IMPOSSIBLE)}),
        present_modes=nonzero(
            {name: int((reading(tables, MODE + name) == 1).sum()) for name in named(STEPS + MODE)}
        ),
        generation_multiplier=None if np.isnan(multipliers).all() else float(np.nanmax(multipliers)),
        resolution=_resolution(size) if STEPS + "resolution" in tables else capture.resolution,
        vsync=None if sync_interval is None else sync_interval > 0,
        sensors=Sensors(**sensors),
    )


def _commonest(values: Floats) -> int | None:
    """None where most rows have no value."""
    known = values[~np.isnan(values)]
    if 2 * len(known) < max(len(values), 1):
        return None
    distinct, counts = np.unique(known, return_counts=True)
    return round(float(distinct[counts.argmax()]))


def _resolution(size: int | None) -> str | None:
    return None if size is None else "{}x{}".format(*divmod(size, WIDTH_UNIT))
