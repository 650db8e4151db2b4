"""Turns one run of a frame log into a result of kind `capture`."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec.structs import asdict, replace

from framepath.actions import Import
from framepath.errors import FramepathError
from framepath.importers.frames import Frames
from framepath.importers.log import Log
from framepath.importers.recorded import time_in_name
from framepath.importers.sensors import Hardware, hardware_used, rule_out_readings
from framepath.importers.streams import (
    LISTED,
    address_option,
    busiest_first,
    choose_stream,
    join_replaced,
    likely_games,
)
from framepath.results.capture import SAMPLED_COLUMN, Stream
from framepath.results.marks import MISSING, Floats
from framepath.results.records import Block, Result
from framepath.results.row_facts import IMPOSSIBLE, MODE, WIDTH_UNIT, Tables, row_facts, row_weights
from framepath.results.trimming import beside, check_range, trimmed

MAX_KEPT_STREAMS = 3
MAX_MULTIPLIER = 20
MIN_SIDE, MAX_SIDE = 10, 99_999


@dataclass(frozen=True)
class Choice:
    """Which frames to keep. The times count from the swap chain's first row, and include both ends."""

    process: str | int | None = None
    """Given a number, as a recording gives it, the result keeps nothing of any other process."""
    swap_chain: str | None = None
    from_s: float | None = None
    to_s: float | None = None

    def __post_init__(self) -> None:
        check_range(self.from_s, self.to_s)
        if self.swap_chain is not None:
            address_option(self.swap_chain)


def capture_of(log: Log, path: Path, choice: Choice, label: str = "") -> Result:
    """It empties the log's columns as it goes, to hold a long log only once."""
    name = f"{path}, run {log.facts.run}," if log.facts.run else str(path)
    address = None if choice.swap_chain is None else address_option(choice.swap_chain)
    process = None if choice.process is None else str(choice.process)
    streams = join_replaced(log) if address is None else log.streams
    stream, chosen_by = choose_stream(streams, name, process, address)
    ranked, numbers = busiest_first(streams), log.columns.pop("stream")
    games = likely_games(ranked)
    others = [
        other
        for other in ranked
        if other is not stream and _may_be_named(other, stream, games, alone=isinstance(choice.process, int))
    ][:LISTED]
    kept: Tables = {}
    for other in [game for game in games if game in others][:MAX_KEPT_STREAMS]:
        theirs = numbers == streams.index(other)
        with suppress(FramepathError):
            frames = Frames(
                {role: values[theirs] for role, values in log.columns.items()}, log.clock_role, name
            )
            kept |= beside(other, _tables(frames, other, log, path)[0])
    ours = numbers == streams.index(stream)
    frames = Frames({role: log.columns.pop(role)[ours] for role in list(log.columns)}, log.clock_role, name)
    tables, hardware = _tables(frames, stream, log, path)
    capture = replace(
        log.facts,
        **asdict(stream),
        chosen_by=chosen_by,
        recorded=log.facts.recorded or time_in_name(path.stem),
        other_streams=others,
        other_stream_count=len(ranked) - 1,
        other_gpu=hardware.other_gpu,
        may_mix_programs=log.facts.may_mix_programs and not frames.clock_agrees,
    )
    whole = Result(
        kind="capture",
        label=label.encode(errors="replace").decode(),
        complete=True,
        system=replace(log.system, gpu=hardware.gpu),
        capture=capture,
        blocks=[Block(mode="capture", tables=tables | kept)],
    )
    return trimmed(whole, choice.from_s, choice.to_s, name=name)


def _may_be_named(other: Stream, chosen: Stream, games: list[Stream], *, alone: bool) -> bool:
    """What else the user had open is no part of a result, which may be shared."""
    if (other.application, other.process_id) == (chosen.application, chosen.process_id):
        return True
    return not alone and (other in games if games else other.may_be_game)


def _tables(frames: Frames, stream: Stream, log: Log, path: Path) -> tuple[Tables, Hardware]:
    sampled = log.facts.sample_interval_ms is not None
    presents, faults = frames.samples() if sampled else frames.table()
    if (presents[SAMPLED_COLUMN if sampled else "frame_time_ns"] == MISSING).all():
        raise FramepathError(
            f"{frames.name} has no frame time for {stream}. Capture for longer, or take another program.",
            Import({"process": "NAME"}),
        )
    wild = rule_out_readings(frames.columns)
    hardware = hardware_used(frames.columns, row_weights(presents), log.system.gpu, path)
    impossible = frames.impossible | {field: wild[role] for field, role in hardware.roles.items()}
    multipliers = frames["generation_multiplier"]
    impossible["generation_multiplier"] = (multipliers < 0) | (multipliers > MAX_MULTIPLIER)
    width, height = (np.rint(_within(frames[side], MIN_SIDE, MAX_SIDE)) for side in ("width", "height"))
    readings = {field: frames[role] for field, role in hardware.roles.items()} | {
        "generation_multiplier": _within(multipliers, 0, MAX_MULTIPLIER),
        "resolution": width * WIDTH_UNIT + height,
        # PresentMon's -1 is none.
        "sync_interval": _within(frames["sync_interval"], 0, MAX_SIDE),
    }
    for index in np.argsort(-np.bincount(frames["mode"].astype(np.int64)), kind="stable")[:LISTED]:
        if log.modes[index]:
            readings[MODE + log.modes[index]] = np.where(frames["mode"] == index, 1.0, np.nan)
    faults |= {IMPOSSIBLE + column: rows for column, rows in impossible.items()}
    return {"presents": presents} | row_facts(presents["time_ns"], faults, readings), hardware


def _within(values: Floats, least: float, most: float) -> Floats:
    return np.where((values >= least) & (values <= most), values, np.nan)
