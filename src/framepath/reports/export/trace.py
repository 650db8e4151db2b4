"""A Perfetto trace: a slice between each two marks, and flows that follow a frame from signal to screen.

A traced run also has a track for each program's thread and each interrupt that was on a signal's path.
"""

from collections.abc import Iterator
from itertools import count
from typing import Any, BinaryIO, Literal, NamedTuple

import numpy as np
from msgspec import Struct
from perfetto.protos.perfetto.trace import perfetto_trace_pb2  # type: ignore[import-untyped]

from framepath.analysis.causes.charges import stored_spans
from framepath.analysis.run.timeline import TimedBlock, build_timeline
from framepath.errors import FramepathError
from framepath.reports.pages.causes import KIND_NAMES
from framepath.reports.text import printable
from framepath.results.marks import MISSING, ScreenState
from framepath.results.records import Result
from framepath.results.trace import CULPRIT_KINDS, PROCESS, SPAN_COLUMNS, TimedRole

Event = perfetto_trace_pb2.TrackEvent
# Processes and threads are numbered from here, since a result keeps no real ids.
FIRST_UUID = 1000
OWN_THREADS = ("Generator", "Consumer")
TRACKS = (
    "Blocks",
    "Generator",
    "Waiting signals",
    "Consumer",
    "GPU queue",
    "GPU",
    "Screen",
    "Frames",
    "Stutters",
)
# A flow is a chain, so a frame's two branches each have their own, and so has each signal that it serves.
FLOWS = {"signal": "signal_id", "gpu": "frame_id", "screen": "frame_id"}


class Span(NamedTuple):
    name: str
    track: str
    start: str
    end: str
    rows: Literal["signals", "frames", "discarded"] = "frames"
    flows: tuple[str, ...] = ()


SPANS = (
    Span("generator_wake_lateness", "Generator", "deadline", "generator_wake", "signals"),
    Span("send_signal", "Generator", "generator_wake", "signal", "signals", ("signal",)),
    Span("signal_to_consumer_wake", "Waiting signals", "signal", "consumer_wake", "signals", ("signal",)),
    Span("cpu_processing", "Consumer", "consumer_wake", "cpu_end", flows=("signal", "gpu")),
    Span("cpu_end_to_submit_start", "Consumer", "cpu_end", "submit_start"),
    Span("workload_submit_cpu_span", "Consumer", "submit_start", "submit_end", flows=("gpu", "screen")),
    Span("present_call", "Consumer", "present_start", "present_end", flows=("screen",)),
    Span("wait_for_fence", "Consumer", "fence_wait", "fence_seen"),
    Span("wait_for_swap_chain", "Consumer", "fence_seen", "slot_ready"),
    Span("submit_start_to_gpu_begin", "GPU queue", "submit_start", "gpu_begin"),
    Span("gpu_execution", "GPU", "gpu_begin", "gpu_end", flows=("gpu",)),
    Span("present_to_screen_time", "Screen", "present_start", "screen_time", flows=("screen",)),
    Span("discarded", "Screen", "present_start", "present_start", "discarded", ("screen",)),
)


class Slice(NamedTuple):
    start_ns: int
    end_ns: int
    name: str
    track: str
    arguments: dict[str, int]
    flow_ids: list[int]
    process: str | None = None
    """None for framepath. Another's `track` is one of its threads."""


def _slices(block: TimedBlock, span: Span) -> Iterator[Slice]:
    start_ns, end_ns = block.column(span.start), block.column(span.end)
    # A slice can't run backwards, as submit_start → gpu_begin may within the clock's uncertainty.
    drawn = (start_ns >= 0) & (end_ns >= start_ns)
    firsts = block.column("first_of_frame") == 1
    if span.rows != "signals":
        drawn &= firsts
    if span.rows == "discarded":
        drawn &= block.column("screen_state") == ScreenState.DISCARDED
    names = ("frame_id", "signal_id", "backlog") if span.rows == "signals" else ("frame_id",)
    columns = {name: block.column(name).tolist() for name in {*names, "signal_id"}}
    frame_starts = np.append(np.flatnonzero(firsts), len(firsts))
    next_frame = frame_starts[np.cumsum(firsts)].tolist()
    for row in np.flatnonzero(drawn).tolist():
        served = range(row, row + 1 if span.rows == "signals" else next_frame[row])
        flow_ids = [
            1 + kind + len(FLOWS) * columns[key][owner]
            for kind, (flow, key) in enumerate(FLOWS.items())
            if flow in span.flows
            for owner in (served if key == "signal_id" else [row])
        ]
        arguments = {name: columns[name][row] for name in names}
        yield Slice(int(start_ns[row]), int(end_ns[row]), span.name, span.track, arguments, flow_ids)


def _slices_without_signals(block: TimedBlock, span: Span) -> Iterator[Slice]:
    """A game loop makes frames that serve no signal, and those take their turn in the queue too."""
    if span.rows != "frames":
        return
    first_id = int(block.column("frame_id")[0] - block.frame_rows[0])
    for row in np.setdiff1d(np.arange(block.frame_rows.max()), block.frame_rows).tolist():
        start_ns, end_ns = int(block.frames[span.start][row]), int(block.frames[span.end][row])
        if 0 <= start_ns <= end_ns:
            yield Slice(start_ns, end_ns, span.name, span.track, {"frame_id": first_id + row}, [])


def _held_slices(block: TimedBlock) -> Iterator[Slice]:
    if not (stored := stored_spans(block)):
        return
    spans, holders = stored
    for role, start_ns, end_ns, cpu, place in np.column_stack(
        [spans[name] for name in SPAN_COLUMNS]
    ).tolist():
        holder = holders[place]
        if holder.kind in CULPRIT_KINDS:
            process = printable(holder.name) if holder.kind == PROCESS else KIND_NAMES[holder.kind]
            thread = printable(holder.detail or holder.name if holder.kind == PROCESS else holder.name)
            name = printable(f"{holder.name}: {holder.detail}" if holder.detail else holder.name)
            arguments = {"cpu": cpu, "held_up_the_consumer": int(role == TimedRole.CONSUMER)}
            yield Slice(start_ns, end_ns, name, thread, arguments, [], process)


def _block_slices(block: TimedBlock) -> list[Slice]:
    slices = [*(piece for span in SPANS for piece in _slices(block, span)), *_held_slices(block)]
    slices += [piece for span in SPANS for piece in _slices_without_signals(block, span)]
    slices.sort(key=lambda piece: piece.start_ns)
    if not slices:
        return []
    end_ns = max(piece.end_ns for piece in slices)
    return [
        Slice(slices[0].start_ns, end_ns, block.record.mode, "Blocks", {"block": block.number}, []),
        *slices,
    ]


class Lane(Struct):
    uuid: int
    busy_until_ns: int = MISSING


class TraceWriter:
    """Slices that overlap go on further tracks of the same name, since Perfetto only nests them."""

    def __init__(self, file: BinaryIO, title: str) -> None:
        self.file, self.title = file, title
        self.trace = perfetto_trace_pb2.Trace()
        self.uuids = count(FIRST_UUID)
        self.processes: dict[str | None, int] = {}
        self.lanes: dict[tuple[str | None, str], list[Lane]] = {}

    def _packet(self) -> Any:
        return self.trace.packet.add(trusted_packet_sequence_id=1)

    def _descriptor(self, name: str) -> Any:
        track = self._packet().track_descriptor
        track.uuid, track.name = next(self.uuids), name
        return track

    def _process_uuid(self, process: str | None) -> int:
        if process not in self.processes:
            track = self._descriptor(self.title if process is None else process)
            track.process.pid, track.process.process_name = track.uuid, track.name
            track.child_ordering = track.EXPLICIT
            self.processes[process] = track.uuid
        return self.processes[process]

    def _new_lane(self, piece: Slice, first: bool) -> Lane:
        process_uuid, track = self._process_uuid(piece.process), self._descriptor(piece.track)
        if first and (piece.process is not None or piece.track in OWN_THREADS):
            track.thread.pid, track.thread.tid, track.thread.thread_name = (
                process_uuid,
                track.uuid,
                piece.track,
            )
        else:
            track.parent_uuid = process_uuid
        if piece.process is None:
            track.sibling_order_rank = TRACKS.index(piece.track)
        return Lane(track.uuid)

    def _track_uuid(self, piece: Slice) -> int:
        lanes = self.lanes.setdefault((piece.process, piece.track), [])
        lane = next((lane for lane in lanes if lane.busy_until_ns <= piece.start_ns), None)
        if lane is None:
            lane = self._new_lane(piece, first=not lanes)
            lanes.append(lane)
        lane.busy_until_ns = piece.end_ns
        return lane.uuid

    def _event(self, time_ns: int, kind: int, track_uuid: int) -> Any:
        packet = self._packet()
        packet.timestamp = time_ns
        event = packet.track_event
        event.type, event.track_uuid = kind, track_uuid
        return event

    def add(self, piece: Slice) -> None:
        """Slices come in the order of their starts. Perfetto sorts the ends in when it loads the file."""
        uuid = self._track_uuid(piece)
        begin = self._event(piece.start_ns, Event.TYPE_SLICE_BEGIN, uuid)
        begin.name = piece.name
        begin.flow_ids.extend(piece.flow_ids)
        for name, value in piece.arguments.items():
            begin.debug_annotations.add(name=name, int_value=value)
        self._event(piece.end_ns, Event.TYPE_SLICE_END, uuid)

    def flush(self) -> None:
        """Traces written one after another are one trace."""
        self.file.write(self.trace.SerializeToString())
        self.trace = perfetto_trace_pb2.Trace()


def write_trace(result: Result, file: BinaryIO) -> None:
    timeline = build_timeline(result)
    if not len(timeline):
        raise FramepathError("The result has no signals to draw as a trace. Run a latency mode.")
    writer = TraceWriter(file, f"framepath {printable(result.label)}".strip())
    for block in timeline.blocks:
        for piece in _block_slices(block):
            writer.add(piece)
        writer.flush()
