"""Whether unlike lengths could explain a change: the same few hitches weigh less in a longer capture."""

import math
from collections.abc import Iterator
from functools import cached_property
from statistics import fmean

import numpy as np
from msgspec.structs import replace

from framepath.analysis.capture.series import capture_time_s
from framepath.analysis.comparison.change import Change
from framepath.analysis.figures import MAXIMUM
from framepath.analysis.repeats.run_figures import Run, mean_of
from framepath.analysis.repeats.sides import Side
from framepath.analysis.samples import Samples
from framepath.findings import Finding
from framepath.findings import imitations as found

MAX_LENGTH_RATIO = 1.25
MAX_STRETCHES = 8


class UnlikeLengths:
    def __init__(self, a: Side, b: Side) -> None:
        self.sides = a, b
        times_s = [[capture_time_s(run.result) for run in side.runs if run.result.capture] for side in (a, b)]
        self.lengths_s = [mean_of([float(np.ptp(each)) for each in side]) or 0 for side in times_s]
        frames = [mean_of(list(map(len, side))) or 0 for side in times_s]
        # A demo of so many frames is one scene, however fast it is played.
        self.unlike = _are_unlike(*self.lengths_s) and _are_unlike(*frames)
        self.longer = self.sides[int(np.argmax(self.lengths_s))]

    def doubt(self, change: Change, limit: float) -> Finding | None:
        (a, b), figure = self.sides, change.figure
        if self.unlike:
            # Would a stretch of the longer side have given another answer than the whole did?
            whole, margin = mean_of(self.longer.values(figure)) or 0, max(limit, abs(change.delta or 0) / 2)
            values = (mean_of([figure.read(each) for each in stretch]) for stretch in self._stretches)
            if any(value is None or abs(value - whole) > margin for value in values):
                return found.unlike_lengths(a.name, self.lengths_s[0], b.name, self.lengths_s[1])
        if figure.statistic is MAXIMUM:
            in_a, in_b = (
                round(fmean(len(run.samples.pooled_ms(figure.mode, figure.series)) for run in side.runs))
                for side in self.sides
            )
            return found.unlike_counts(a.name, in_a, b.name, in_b) if _are_unlike(in_a, in_b) else None
        return None

    @cached_property
    def _stretches(self) -> list[tuple[Samples, ...]]:
        """Each as long as the shorter side's captures, and of all the longer side's runs."""
        count = min(math.ceil(max(self.lengths_s) / min(self.lengths_s)), MAX_STRETCHES)
        return list(zip(*(_cut(run, min(self.lengths_s), count) for run in self.longer.runs), strict=True))


def _are_unlike(a: float, b: float) -> bool:
    return bool(a and b and max(a / b, b / a) > MAX_LENGTH_RATIO)


def _cut(run: Run, length_s: float, count: int) -> Iterator[Samples]:
    time_s, block = capture_time_s(run.result), run.result.blocks[0]
    for start_s in np.linspace(time_s[0], max(time_s[-1] - length_s, time_s[0]), count):
        rows = (time_s >= start_s) & (time_s <= start_s + length_s)
        presents = {name: column[rows] for name, column in block.tables["presents"].items()}
        yield Samples(run.result, [replace(block, tables=block.tables | {"presents": presents})])
