"""Splits each frame's path into phases, and charges each span to the frames that it held up.

A frame's path is that of its first signal, which waited longest.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from framepath.analysis.run.timeline import TimedBlock
from framepath.results.marks import MISSING, Ints, Mask, Table
from framepath.results.modes import MODES
from framepath.results.trace import SPAN_COLUMNS, SPANS_TABLE, Holder, TimedRole, path_end_ns

# A span lies on one frame's path, or in a stall on a few. More is a damaged file.
MAX_CHARGES_PER_ROW, MAX_CHARGES_ANYWAY = 20, 2_000_000


class Phase(IntEnum):
    """In the order of a frame's path."""

    TIMER_WAKE = 0
    BACKLOG = 1
    CONSUMER_WAKE = 2
    WORK = 3
    GPU = 4
    PRESENT = 5
    FENCE = 6


class Charges(NamedTuple):
    """A row for each span and frame that overlap."""

    frame: Ints
    phase: Ints
    holder: Ints
    length_ns: Ints
    end_ns: Ints


class BlockCharges(NamedTuple):
    edges_ns: Ints
    """For each frame, the start of each phase and the end of the last."""
    charges: Charges
    holders: list[Holder]
    signals: Ints | None = None
    """How many signals each frame served, where it has any."""


def stored_spans(block: TimedBlock) -> tuple[Table, list[Holder]] | None:
    """None where the block has none, or they make no sense: a result may be a stranger's."""
    trace, spans = block.record.trace, block.record.tables.get(SPANS_TABLE, {})
    if trace is None or trace.reason or not spans.keys() >= set(SPAN_COLUMNS):
        return None
    if not ((spans["holder"] >= 0) & (spans["holder"] < len(trace.holders))).all():
        return None
    if not np.isin(spans["thread"], list(TimedRole)).all():
        return None
    for role in TimedRole:
        edges_ns = np.column_stack([spans["start"], spans["end"]])[spans["thread"] == role].ravel()
        if (edges_ns < np.append(0, edges_ns[:-1])).any():
            return None
    return spans, trace.holders


def _gpu_wait_ns(frames: Table) -> tuple[Ints, Ints]:
    """From the submission, or the GPU's start if that is sooner. A frame that was not placed has none."""
    end_ns = path_end_ns(frames)
    placed = (frames["gpu_end"] != MISSING) & (frames["submit_end"] != MISSING)
    submitted_ns = np.where(frames["submit_end"] == MISSING, end_ns, frames["submit_end"])
    start_ns = np.where(placed, np.minimum(submitted_ns, frames["gpu_begin"]), submitted_ns)
    start_ns = np.clip(start_ns, frames["submit_start"], end_ns)
    return start_ns, np.clip(frames["gpu_end"], start_ns, end_ns)


def _phase_edges_ns(block: TimedBlock) -> Ints:
    rows, wake_ns = block.frame_rows, block.column("consumer_wake")
    gpu_start_ns, gpu_end_ns = _gpu_wait_ns(block.frames)
    end_ns = path_end_ns(block.frames)[rows]
    if MODES[block.record.mode].queues:
        # Its fence is looked at only when the loop comes round to it.
        end_ns = np.where(block.column("gpu_end") == MISSING, end_ns, gpu_end_ns[rows])
    edges = (
        block.column("deadline"),
        block.column("signal"),
        np.minimum(block.column("ready_at"), wake_ns),
        wake_ns,
        gpu_start_ns[rows],
        gpu_end_ns[rows],
        np.minimum(block.column("present_end"), end_ns),
        end_ns,
    )
    edges_ns: Ints = np.maximum.accumulate(np.column_stack(edges), axis=1)
    return edges_ns


def _time_within(starts_ns: Ints, ends_ns: Ints, until_ns: Ints) -> Ints:
    """How much of these intervals, which are in order, lies before each time."""
    begun = np.searchsorted(starts_ns, until_ns)
    whole_ns = np.append(0, np.cumsum(ends_ns - starts_ns))[begun]
    within_ns: Ints = whole_ns - np.maximum(np.append(0, ends_ns)[begun] - until_ns, 0)
    return within_ns


def charge_block(block: TimedBlock, *, software_gpu: bool) -> BlockCharges | None:
    """While a real GPU works, the CPU holds nothing up. A software GPU's work is the CPU's."""
    stored = stored_spans(block)
    firsts = np.flatnonzero(block.signals["first_of_frame"])
    edges_ns = _phase_edges_ns(block)[firsts]
    if stored is None or (edges_ns[:, 0] < 0).any():
        return None
    spans, holders = stored
    made = slice(int(block.frame_rows.max()) + 1)
    on_gpu = [column[made] for column in _gpu_wait_ns(block.frames)]
    found = []
    for phase in Phase:
        role = TimedRole.GENERATOR if phase == Phase.TIMER_WAKE else TimedRole.CONSUMER
        theirs: Mask = spans["thread"] == role
        start_ns, end_ns, holder = (spans[name][theirs] for name in ("start", "end", "holder"))
        since_ns, until_ns = edges_ns[:, phase], edges_ns[:, phase + 1]
        first = np.searchsorted(end_ns, since_ns, "right")
        counts = np.maximum(np.searchsorted(start_ns, until_ns) - first, 0) * (until_ns > since_ns)
        if counts.sum() > max(MAX_CHARGES_PER_ROW * len(start_ns), MAX_CHARGES_ANYWAY):
            return None
        frame = np.repeat(np.arange(len(counts)), counts)
        span = np.arange(len(frame)) - (np.cumsum(counts) - counts - first)[frame]
        from_ns, to_ns = (
            np.maximum(start_ns[span], since_ns[frame]),
            np.minimum(end_ns[span], until_ns[frame]),
        )
        length_ns = to_ns - from_ns
        if not software_gpu and MODES[block.record.mode].queues:
            # A frame is made while the GPU draws earlier ones, and can be held up until it is submitted.
            length_ns *= phase != Phase.GPU
        elif not software_gpu:
            # In a backlog this is the previous frame's time on the GPU.
            hidden_ns = _time_within(on_gpu[0], on_gpu[1], to_ns) - _time_within(
                on_gpu[0], on_gpu[1], from_ns
            )
            length_ns -= hidden_ns * (role == TimedRole.CONSUMER)
        columns = frame, np.full_like(frame, phase), holder[span], length_ns, end_ns[span]
        found.append([column[length_ns > 0] for column in columns])
    charges = Charges(*map(np.concatenate, zip(*found, strict=True)))
    return BlockCharges(edges_ns, charges, holders, np.diff(firsts, append=len(block.frame_rows)))
