"""The CSV of PresentMon and its capture app, OCAT, CapFrameX and FrameView, with many programs' rows."""

from collections import Counter
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from framepath.errors import FramepathError
from framepath.importers.cells import Cells
from framepath.importers.columns import CLOCKS, DURATIONS, IDENTITY, OPTIONAL_NAMES, key
from framepath.importers.layout import Layout
from framepath.importers.log import SHORTEN, Log, gather, program_name, resolution, shareable
from framepath.importers.recorded import stated_time
from framepath.importers.rows import LOSSES, Rows
from framepath.importers.sensors import ROLES as SENSORS
from framepath.results.capture import Capture, Stream
from framepath.results.machine import System
from framepath.results.marks import MISSING, Floats, Ints

MAX_STREAMS = 10_000
NUMBERS = (*DURATIONS, "dropped", "generation_multiplier")
READINGS = [role for role in OPTIONAL_NAMES if role != "resolution"]
# Fields of System, from FrameView's and OCAT's columns or CapFrameX's preamble.
# Nothing else is kept: comments and titles are where people put their names and paths.
HARDWARE = {
    "cpu": ("Processor", "CPU"),
    "gpu": ("GPU",),
    "os": ("OS",),
    "driver": ("Base Driver Version",),
}


def read(rows: Rows, _path: Path) -> Log:
    log = _Collector(rows)
    columns = gather(rows, log.columns_of)
    counts = np.bincount(columns["stream"].astype(np.int64)).tolist()
    streams = [replace(stream, rows=count) for stream, count in zip(log.streams, counts, strict=True)]
    # The counters run on through the log, and belong to no one program.
    counters = {role: np.nan_to_num(columns.pop(role), posinf=0) for role in LOSSES if role in columns}
    losses = rows.losses | Counter({role: int(values.max()) for role, values in counters.items()})
    stated = _stated_facts(rows.layout)
    facts = Capture(
        log_format="presentmon",
        cut_last_row=rows.cut_last_row,
        may_mix_programs=rows.layout.positions.keys().isdisjoint(IDENTITY),
        resolution=resolution(stated.get("resolution") or stated.get("resolutioninfo")),
        recorded=stated_time(f"{stated.get('creationdate')}T{stated.get('creationtime')}"),
    )
    facts = replace(facts, **{role: min(count, 2**53) for role, count in losses.items()})
    hardware = {
        field: value
        for field, names in HARDWARE.items()
        for name in names
        if (value := shareable(stated.get(key(name))))
    }
    return Log(columns, log.clock_role, streams, list(log.modes), msgspec.convert(hardware, System), facts)


def _stated_facts(layout: Layout) -> dict[str, str]:
    """From the `//Name=Value` lines above the header, and the columns that hold text in the first row."""
    pairs = (line.strip(' ",;\t').lstrip("/").partition("=")[::2] for line in layout.preamble)
    first_row = [pair for pair in layout.first_row.items() if key(pair[0]) != "resolution"]
    return {key(name): value for name, value in [*first_row, *pairs]}


def _width_and_height(cell: str) -> list[float]:
    size = resolution(cell)
    return [float(side) for side in size.split("x")] if size else [np.nan, np.nan]


class _Collector:
    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.clock_role = next((role for role in CLOCKS if role in rows.layout.positions), None)
        self.stream_numbers: dict[tuple[int | str, int], int] = {}
        self.streams: list[Stream] = []
        self.modes: dict[str, int] = {}

    def columns_of(self, cells: Cells) -> dict[str, Floats]:
        batch = {role: cells.numbers(role) for role in NUMBERS if role in cells}
        batch |= {role: cells.readings(role, grouped=role in SENSORS) for role in READINGS if role in cells}
        if "resolution" in cells:
            sizes, size_index = cells.labels("resolution", _width_and_height)
            batch["width"], batch["height"] = np.array(sizes)[size_index].T
        modes, mode_index = cells.labels("present_mode", lambda mode: shareable(mode) or "")
        mode_numbers = np.array([self.modes.setdefault(mode, len(self.modes)) for mode in modes], np.int64)
        labels = {"stream": self._streams(cells), "mode": mode_numbers[mode_index]}
        batch |= {name: values.astype(np.float64) for name, values in labels.items()}
        # The clock only checks the intervals, so one that isn't numbers (--date_time) is done without.
        clock = cells.readings(self.clock_role or "")
        return batch | {"clock": clock, "generated": cells.generated().astype(np.float64)}

    def _streams(self, cells: Cells) -> Ints:
        names, name_index = cells.labels("application", program_name)
        process_ids, chains = cells.integers("process_id"), cells.swap_chains()
        combined = name_index
        for values in process_ids, chains:
            combined = combined * cells.rows + np.unique(values, return_inverse=True)[1]
        _, rows, index = np.unique(combined, return_index=True, return_inverse=True)
        numbers = np.empty(len(rows), np.int64)
        for position in np.argsort(rows):
            row = rows[position]
            numbers[position] = self._stream(names[name_index[row]], int(process_ids[row]), int(chains[row]))
        return numbers[index]

    def _stream(self, name: str | None, process_id: int, chain: int) -> int:
        # A process's name may be unknown in its first rows, so the ID identifies it where there is one.
        key = ((name or "").casefold() if process_id == MISSING else process_id, chain)
        number = self.stream_numbers.setdefault(key, len(self.streams))
        if number == MAX_STREAMS:
            raise FramepathError(
                f"{self.rows.name} has over {MAX_STREAMS:,} swap chains, the limit for a log. {SHORTEN}"
            )
        if number == len(self.streams):
            self.streams.append(
                Stream(
                    process_id=None if process_id == MISSING else process_id,
                    swap_chain=None if chain == MISSING else f"0x{chain % 2**64:X}",
                )
            )
        if self.streams[number].application is None:
            self.streams[number] = replace(self.streams[number], application=name)
        return number
