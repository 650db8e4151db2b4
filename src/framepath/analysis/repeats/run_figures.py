"""One run's figures, and the same figures block by block."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from framepath.analysis.figures import Figure
from framepath.analysis.run.timeline import Timeline
from framepath.analysis.run.warnings import find_warnings
from framepath.analysis.samples import Samples
from framepath.findings import Finding
from framepath.results.marks import NS_PER_MS
from framepath.results.modes import LATENCY_MODES
from framepath.results.records import Result
from framepath.results.stages import CONSECUTIVE

MIN_BLOCKS_TO_MERGE = 8
MAX_BLOCK_CORRELATION = 0.3


class Run:
    def __init__(self, result: Result, name: str = "A run") -> None:
        self.result, self.name = result, name
        self.samples = Samples(result)
        self._values: dict[Figure, float | None] = {}

    def value(self, figure: Figure) -> float | None:
        if figure not in self._values:
            self._values[figure] = figure.read(self.samples)
        return self._values[figure]

    def block_values(self, figure: Figure) -> list[float]:
        """Neighbouring blocks count as one where they correlate."""
        return _merge_correlated(figure.read_by_block(self.samples))

    @cached_property
    def stage_means_ms(self) -> dict[tuple[str, str, str], list[float]]:
        """By mode, consecutive stage, and `mean` or `typical`: the run's, then each block's."""
        means_ms: dict[tuple[str, str, str], list[float]] = {}
        for mode in LATENCY_MODES:
            signals = self.samples.timeline.of_mode(mode)
            stages = [stage for stage in CONSECUTIVE if len(self.samples.pooled_ms(mode, stage))]
            for part in (signals, *signals.by_block()) if stages else ():
                for (stage, which), mean_ms in stage_means_ms(part, stages).items():
                    means_ms.setdefault((mode, stage, which), []).append(mean_ms)
        return means_ms

    @cached_property
    def warnings(self) -> list[Finding]:
        if capture := self.samples.capture:
            return capture.warnings
        return find_warnings(self.result, self.samples.timeline)

    @cached_property
    def bracket_uncertainty_ms(self) -> float:
        """0 where the driver's own calibration placed the GPU's marks."""
        blocks = [block for block in self.samples.timeline.blocks if block.placement.method == "bracketed"]
        return float(Timeline(blocks)["clock_uncertainty_ns"].max(initial=0)) / NS_PER_MS

    def reading(self, name: str, mode: str | None = None) -> float | None:
        """The mean of a telemetry field, over one mode's blocks or all."""
        blocks = (block for block in self.result.blocks if mode in (None, block.mode))
        return mean_of([getattr(block.telemetry, name) for block in blocks])


def mean_of(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(value / len(known) for value in known) if known else None


def _merge_correlated(figures: list[float]) -> list[float]:
    while len(figures) >= MIN_BLOCKS_TO_MERGE:
        centred = np.array(figures) - np.mean(figures)
        if centred[1:] @ centred[:-1] <= MAX_BLOCK_CORRELATION * (centred @ centred):
            break
        figures = [float(pair.mean()) for pair in np.array_split(np.array(figures), len(figures) // 2)]
    return figures


def stage_means_ms(signals: Timeline, stages: Sequence[str]) -> dict[tuple[str, str], float]:
    """Over the signals that have every stage, so that the means add up.

    One long stall moves a mean by more than most settings do. So `typical` is the mean over the middle
    half of the signals, ranked by their total: it adds up too, to nearly the median.
    """
    table_ms = np.column_stack([signals.stage_ms(stage) for stage in stages])
    table_ms = table_ms[~np.isnan(table_ms).any(axis=1)]
    if not (count := len(table_ms)):
        return {}
    middle_ms = table_ms[np.argsort(table_ms.sum(axis=1), kind="stable")[count // 4 : count - count // 4]]
    return {
        (stage, name): float(mean_ms)
        for name, rows_ms in (("mean", table_ms), ("typical", middle_ms))
        for stage, mean_ms in zip(stages, rows_ms.mean(axis=0), strict=True)
    }
