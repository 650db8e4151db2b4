"""One row a measured signal, with its frame's marks on the CPU's axis."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from framepath.analysis.run.window_marks import window_columns
from framepath.clocks import Placement, execution_ns, place
from framepath.results.marks import MISSING, Floats, Ints, Mask, Table, span_ms, to_ms
from framepath.results.modes import LATENCY_MODES
from framepath.results.records import Block, Result
from framepath.results.stages import STAGES, Stage

# The marks that the CPU reads itself. The GPU's and the screen's have checks of their own.
CORE_MARKS = ("signal", "consumer_wake", "cpu_end", "submit_start", "submit_end")
CORE_CHAINS = (
    ("generator_wake", *CORE_MARKS, "present_start"),
    ("deadline", *CORE_MARKS, "present_end"),
    ("submit_end", "fence_seen"),
)
# Two of these out of order cost their own stages alone, since they must not reach the score.
OUTER_CHAINS = ("deadline", "generator_wake"), ("present_start", "present_end")


class TimedBlock(NamedTuple):
    number: int
    """The block's place in the run, counting Performance blocks too."""
    record: Block
    signals: Table
    frames: Table
    frame_rows: Ints
    """For each signal, its row in `frames`."""
    placement: Placement

    def column(self, name: str) -> Ints:
        return self.signals[name] if name in self.signals else self.frames[name][self.frame_rows]

    def stage_ms(self, stage: Stage) -> Floats:
        end = self.column(stage.end)
        values_ms = to_ms(end) if stage.start is None else span_ms(self.column(stage.start), end)
        outer = any(mark in chain for mark in (stage.start, stage.end) for chain in OUTER_CHAINS)
        values_ms[self.signals["out_of_order" if outer else "core_out_of_order"] == 1] = np.nan
        return values_ms


@dataclass(frozen=True)
class Timeline:
    """`timeline[name]` is a mark or any other column, a row a signal, with MISSING where there is none.

    Beside the stored columns it has `block`, `signal_id` and `frame_id` (both unique in the run), `backlog`,
    `first_of_frame`, `out_of_order`, `gpu_begin`, `gpu_end`, `gpu_execution_ns` and `first_display`.
    """

    blocks: list[TimedBlock]

    def __len__(self) -> int:
        return sum(len(block.frame_rows) for block in self.blocks)

    def __getitem__(self, name: str) -> Ints:
        return np.concatenate([np.empty(0, np.int64), *(block.column(name) for block in self.blocks)])

    def by_frame(self, name: str) -> Ints:
        """A row a frame, up to each block's last signal. In the Game mode, some frames serve no signal."""
        parts = (block.frames[name][: block.frame_rows.max() + 1] for block in self.blocks)
        return np.concatenate([np.empty(0, np.int64), *parts])

    def of_mode(self, mode: str) -> "Timeline":
        return Timeline([block for block in self.blocks if block.record.mode == mode])

    def by_block(self) -> list["Timeline"]:
        return [Timeline([block]) for block in self.blocks]

    def stage_ms(self, name: str) -> Floats:
        """A stage in every row; NaN where it is missing."""
        return np.concatenate([np.empty(0), *(block.stage_ms(STAGES[name]) for block in self.blocks)])

    def samples_ms(self, name: str) -> Floats:
        """A stage in the rows that it covers: what its distribution is made of."""
        only = STAGES[name].only
        return self.stage_ms(name) if only is None else self.stage_ms(name)[self[only] == 1]


def build_timeline(result: Result) -> Timeline:
    blocks = []
    first_signal_id = first_frame_id = 0
    for number, block in enumerate(result.blocks):
        if block.mode not in LATENCY_MODES:
            continue
        signals, frames = block.tables["signals"], block.tables["frames"]
        pairs = block.tables["driver_pairs"], block.tables["bracket_pairs"]
        placement = place(result.gpu_clock, frames, *pairs, block.tables.get("frame_pairs"))
        frames = frames | _gpu_columns(result, frames, placement)
        frames |= window_columns(result, frames)
        rows = signals["frame_id"]
        backlog = signals["signal"] < signals["ready_at"]
        first_of_frame = np.diff(rows, prepend=-1) != 0
        # A frame with no gpu_end counts as awaited, so that it shows up as missing.
        awaited = (frames["fence_wait"] <= frames["gpu_end"]) | (frames["gpu_end"] == MISSING)
        core_wrong = _out_of_order(CORE_CHAINS, signals, frames)
        outer_wrong = _out_of_order(OUTER_CHAINS, signals, frames)
        signals = signals | {
            "block": np.full(len(rows), number, np.int64),
            "signal_id": first_signal_id + np.arange(len(rows), dtype=np.int64),
            "frame_id": first_frame_id + rows,
            "backlog": backlog.astype(np.int64),
            "no_backlog": (~backlog).astype(np.int64),
            "first_of_frame": first_of_frame.astype(np.int64),
            "core_out_of_order": core_wrong.astype(np.int64),
            "out_of_order": (core_wrong | outer_wrong).astype(np.int64),
            "awaited_fence": (first_of_frame & awaited[rows]).astype(np.int64),
        }
        blocks.append(TimedBlock(number, block, signals, frames, rows, placement))
        first_signal_id += len(rows)
        first_frame_id += int(rows.max()) + 1
    return Timeline(blocks)


def _out_of_order(chains: tuple[tuple[str, ...], ...], signals: Table, frames: Table) -> Mask:
    rows = signals["frame_id"]
    wrong = np.zeros(len(rows), bool)
    for chain in chains:
        latest_ns = np.full(len(rows), MISSING)
        for mark in chain:
            time_ns = signals[mark] if mark in signals else frames[mark][rows]
            wrong |= (time_ns != MISSING) & (time_ns < latest_ns)
            latest_ns = np.maximum(latest_ns, time_ns)
    return wrong


def _gpu_columns(result: Result, frames: Table, placement: Placement) -> Table:
    clock = result.gpu_clock
    return {
        "gpu_begin": placement.gpu_begin_ns,
        "gpu_end": placement.gpu_end_ns,
        "clock_uncertainty_ns": placement.uncertainty_ns,
        "causality_violation": placement.violations.astype(np.int64),
        "gpu_execution_ns": execution_ns(clock, frames) if clock else placement.gpu_end_ns,
    }
