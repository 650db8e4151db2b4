"""The samples that figures are read from: each series of a result, block by block."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from framepath.analysis.capture.series import counted_ms
from framepath.analysis.capture.summary import CaptureSummary, describe_capture
from framepath.analysis.distribution import present
from framepath.analysis.run.game import frame_intervals_ms
from framepath.analysis.run.performance import performance_blocks, unit_times_ms
from framepath.analysis.run.score import Score, describe_score
from framepath.analysis.run.timeline import Timeline, build_timeline
from framepath.results.capture import SAMPLED_COLUMN
from framepath.results.marks import NS_PER_S, Floats
from framepath.results.modes import PERFORMANCE
from framepath.results.records import Block, Result
from framepath.results.row_facts import reading, row_weights
from framepath.results.stages import Stage

# A capture has no blocks of its own, so it is cut into this many stretches.
CAPTURE_BLOCKS = 10
MIN_CAPTURE_BLOCK_FRAMES = 20
CPU_PATH = Stage("signal_to_submit_start", "signal", "submit_start", "The CPU's three stages together.")
FRAME_INTERVAL = "frame_interval"


class Samples:
    """Of a whole result, or of some of its blocks, such as an experiment's slices."""

    def __init__(self, result: Result, blocks: Iterable[Block] | None = None) -> None:
        self.result = result if blocks is None else replace(result, blocks=list(blocks))
        self._series_ms: dict[tuple[str, str], list[Floats]] = {}

    @cached_property
    def timeline(self) -> Timeline:
        return build_timeline(self.result)

    @cached_property
    def score(self) -> Score:
        return describe_score(self.result, self.timeline)

    @cached_property
    def capture(self) -> CaptureSummary | None:
        return describe_capture(self.result) if self.result.kind == "capture" else None

    @property
    def generation(self) -> str | None:
        """How a capture's frame generation is known, if its log says so. A guess changes no comparison."""
        generation = self.capture.capture.generation if self.capture else None
        return None if generation == "evident" else generation

    @property
    def alternates(self) -> bool:
        """A capture's frames are short and long in turn, so their median says little."""
        return bool(self.capture and self.capture.capture.rhythm)

    def power_by_block(self, sensor: str, *, per_frame: bool) -> list[float]:
        """A capture's mean power in each of its stretches, in W, or its energy a frame, in J."""
        tables = self.result.blocks[0].tables
        watts, weights_ns = reading(tables, sensor), row_weights(tables["presents"])
        if per_frame and SAMPLED_COLUMN in tables["presents"]:
            return []
        stretches = np.array_split(np.flatnonzero((weights_ns > 0) & ~np.isnan(watts)), self._stretches)
        return [
            float(
                watts[rows]
                @ weights_ns[rows]
                / (len(rows) * NS_PER_S if per_frame else weights_ns[rows].sum())
            )
            for rows in stretches
            if len(rows)
        ]

    @property
    def _stretches(self) -> int:
        frames = len(counted_ms(self.result, "frame_time"))
        return min(max(frames // MIN_CAPTURE_BLOCK_FRAMES, 1), CAPTURE_BLOCKS)

    def by_block_ms(self, mode: str, series: str) -> list[Floats]:
        """An array for each block of that mode, in order, without the missing samples."""
        if (mode, series) not in self._series_ms:
            self._series_ms[mode, series] = [present(block) for block in self._read_ms(mode, series)]
        return self._series_ms[mode, series]

    def pooled_ms(self, mode: str, series: str) -> Floats:
        return np.concatenate([np.empty(0), *self.by_block_ms(mode, series)])

    def _read_ms(self, mode: str, series: str) -> list[Floats]:
        if mode == PERFORMANCE.key:
            return [unit_times_ms([block], series) for block in performance_blocks(self.result)]
        if series == CPU_PATH.name:
            return [block.stage_ms(CPU_PATH) for block in self.timeline.of_mode(mode).blocks]
        if series == FRAME_INTERVAL:
            return [frame_intervals_ms(block) for block in self.timeline.of_mode(mode).blocks]
        if mode != "capture":
            return [block.samples_ms(series) for block in self.timeline.of_mode(mode).by_block()]
        if self.result.kind != "capture":
            return []
        return np.array_split(counted_ms(self.result, series), self._stretches)
