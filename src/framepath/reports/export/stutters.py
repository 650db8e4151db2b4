"""A traced capture in Perfetto: its frames, its stutters, and who held each of those up."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from framepath.analysis.capture.causes import stored_stutters
from framepath.analysis.capture.summary import stutter_rows
from framepath.errors import FramepathError
from framepath.reports.export.trace import Slice, TraceWriter
from framepath.reports.pages.causes import KIND_NAMES
from framepath.reports.text import printable
from framepath.results.marks import MISSING, NS_PER_MS, Table
from framepath.results.records import Result
from framepath.results.trace import CULPRIT_KINDS, GAME, PROCESS, STUTTER_SPANS, STUTTER_TABLES, Holder

FLUSH_SLICES = 10_000


def _frame_slices(result: Result) -> Iterator[Slice]:
    presents, found = result.blocks[0].tables["presents"], stutter_rows(result)
    frames = np.column_stack([presents["time_ns"], presents["frame_time_ns"]])
    for end_ns, length_ns in frames[frames[:, 1] > 0].tolist():
        yield Slice(end_ns - length_ns, end_ns, "frame", "Frames", {}, [])
    for end_ns, length_ms in zip(presents["time_ns"][found.rows].tolist(), found.length_ms, strict=True):
        yield Slice(end_ns - round(length_ms * NS_PER_MS), end_ns, "stutter", "Stutters", {}, [])


def _held_slices(spans: Table, holders: list[Holder], game: str) -> Iterator[Slice]:
    rows = np.column_stack([spans[column] for column in STUTTER_TABLES[STUTTER_SPANS]])
    for _, start_ns, end_ns, cpu, place in rows[spans["end"] > spans["start"]].tolist():
        holder = holders[place]
        if holder.kind in CULPRIT_KINDS:
            process = {PROCESS: holder.name, GAME: game}.get(holder.kind) or KIND_NAMES[holder.kind]
            thread = holder.detail or holder.name if holder.kind == PROCESS else holder.name
            name = f"{holder.name}: {holder.detail}" if holder.detail else holder.name
            arguments = {} if cpu == MISSING else {"cpu": cpu}
            yield Slice(
                start_ns, end_ns, printable(name), printable(thread), arguments, [], printable(process)
            )


def write_stutters(result: Result, file: BinaryIO) -> None:
    if not result.capture or not (stored := stored_stutters(result.blocks[0])):
        raise FramepathError(
            "A capture has no marks to draw, unless it was traced. Export it as CSV or Parquet."
        )
    _, spans, holders = stored
    untrimmed = np.isin(spans["frame"], result.blocks[0].tables["presents"]["time_ns"])
    spans = {name: column[untrimmed] for name, column in spans.items()}
    slices = [*_frame_slices(result), *_held_slices(spans, holders, result.capture.application or "The game")]
    slices.sort(key=lambda piece: piece.start_ns)
    writer = TraceWriter(file, f"framepath {printable(result.label)}".strip())
    # The first frame ends at zero, and Perfetto takes no time before that.
    shift_ns = max(-slices[0].start_ns, 0) if slices else 0
    for count, piece in enumerate(slices, 1):
        writer.add(piece._replace(start_ns=piece.start_ns + shift_ns, end_ns=piece.end_ns + shift_ns))
        if count % FLUSH_SLICES == 0:
            writer.flush()
    writer.flush()
