"""Turns one run of a frame log into a result of kind `capture`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec.structs import asdict, replace

from framepath.errors import FramepathError, UsageError
from framepath.importers.frames import Frames, to_ns
from framepath.importers.log import Log, resolution
from framepath.importers.recorded import time_in_name
from framepath.importers.sensors import hardware_used
from framepath.importers.streams import LISTED, address_option, busiest_first, choose_stream
from framepath.results.capture import CAPTURE_TABLES, SAMPLED_COLUMN
from framepath.results.marks import MISSING, NS_PER_S, Floats, Ints, Mask, Table, empty_table
from framepath.results.records import Block, Result


@dataclass(frozen=True)
class Choice:
    """Which frames to keep. The times count from the swap chain's first row, and include both ends."""

    process: str | int | None = None
    swap_chain: str | None = None
    from_s: float | None = None
    to_s: float | None = None

    def __post_init__(self) -> None:
        for option, value_s in ("--from", self.from_s), ("--to", self.to_s):
            if value_s is not None and not 0 <= value_s < math.inf:
                raise UsageError(
                    f"{option} is {value_s:g}. Give the seconds since the capture's first frame."
                )
        if self.to_s is not None and self.to_s <= (start_s := self.from_s or 0):
            raise UsageError(f"--to {self.to_s:g} is not after the start, {start_s:g} s. Give a later time.")
        if self.swap_chain is not None:
            address_option(self.swap_chain)


def capture_of(log: Log, path: Path, choice: Choice, label: str = "") -> Result:
    """It empties the log's columns as it goes, to hold a long log only once."""
    name = f"{path}, run {log.facts.run}," if log.facts.run else str(path)
    address = None if choice.swap_chain is None else address_option(choice.swap_chain)
    process = None if choice.process is None else str(choice.process)
    stream, chosen_by = choose_stream(log.streams, name, process, address)
    ours = log.columns.pop("stream") == log.streams.index(stream)
    frames = Frames({role: log.columns.pop(role)[ours] for role in list(log.columns)}, log.clock_role, name)
    sampled = log.facts.sample_interval_ms is not None
    table, faults = _samples(frames) if sampled else frames.table()
    if (table[SAMPLED_COLUMN if sampled else "frame_time_ns"] == MISSING).all():
        raise FramepathError(
            f"{name} has no frame time for {stream}. Capture for longer, or choose another with --process."
        )
    kept = _trim(table["time_ns"], choice.from_s, choice.to_s, name)
    if not sampled:
        # Rows that are absent before the first that is kept are no loss.
        faults["gaps"][kept.start] = False
    presents = {column: values[kept] for column, values in table.items()}
    columns = {role: values[kept] for role, values in frames.columns.items()}
    weights = np.ones(len(presents["time_ns"])) if sampled else presents["frame_time_ns"].astype(np.float64)
    hardware = hardware_used(columns, weights, log.system.gpu, path)
    multipliers = frames["generation_multiplier"][kept]
    multipliers = multipliers[np.isfinite(multipliers)]
    others = [other for other in busiest_first(log.streams) if other is not stream]
    size = _commonest(frames["width"][kept], frames["height"][kept])
    sync_interval = _commonest(frames["sync_interval"][kept])
    capture = replace(
        log.facts,
        **asdict(stream),
        **{fault: int(rows[kept].sum()) for fault, rows in faults.items()},
        chosen_by=chosen_by,
        recorded=log.facts.recorded or time_in_name(path.stem),
        other_streams=others[:LISTED],
        other_stream_count=len(others),
        from_s=choice.from_s,
        to_s=choice.to_s,
        present_modes=_count_modes(log.modes, columns["mode"]),
        generation_multiplier=float(multipliers.max()) if len(multipliers) else None,
        resolution=resolution("x".join(map(str, size))) or log.facts.resolution,
        vsync=sync_interval[0] > 0 if sync_interval else None,
        sensors=hardware.sensors,
        other_gpu=hardware.other_gpu,
    )
    return Result(
        kind="capture",
        label=label.encode(errors="replace").decode(),
        complete=True,
        system=replace(log.system, gpu=hardware.gpu),
        capture=capture,
        blocks=[Block(mode="capture", tables={"presents": presents})],
    )


def _samples(frames: Frames) -> tuple[Table, dict[str, Mask]]:
    clock_ms = frames["clock"]
    table = empty_table(CAPTURE_TABLES["presents"], len(clock_ms))
    table |= {"time_ns": to_ns(clock_ms - clock_ms[0]), SAMPLED_COLUMN: to_ns(frames["between_presents"])}
    return table, {}


def _commonest(*columns: Floats) -> tuple[int, ...]:
    """The values that most rows have, or nothing where most rows have none. PresentMon's -1 is none."""
    rows = np.column_stack(columns)
    known = rows[((rows >= 0) & (rows < 2**20)).all(axis=1)].astype(np.int64)
    if 2 * len(known) < len(rows):
        return ()
    _, first, counts = np.unique(
        known @ 2 ** (20 * np.arange(len(columns))), return_index=True, return_counts=True
    )
    return tuple(known[first[counts.argmax()]].tolist())


def _trim(time_ns: Ints, from_s: float | None, to_s: float | None, name: str) -> slice:
    time_s = time_ns / NS_PER_S
    kept = np.flatnonzero((time_s >= (from_s or 0)) & (time_s <= (to_s or math.inf)))
    if not len(kept):
        raise FramepathError(
            f"No frame of {name} lies within --from and --to. Its frames run from 0 to {time_s[-1]:.3f} s."
        )
    return slice(kept[0], kept[-1] + 1)


def _count_modes(modes: Sequence[str], mode_index: Floats) -> dict[str, int]:
    counts = np.bincount(mode_index.astype(np.int64))
    commonest = np.argsort(-counts, kind="stable")[:LISTED]
    return {modes[index]: int(counts[index]) for index in commonest if counts[index] and modes[index]}
