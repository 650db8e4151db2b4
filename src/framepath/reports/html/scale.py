"""The scale of the bars and intervals that the templates draw in CSS, where their labels can wrap."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from framepath.reports.page import Bar

MAX_TICKS = 6


class Scale(NamedTuple):
    low: float
    high: float

    def at(self, value: float) -> str:
        return f"left:{self._percent(value):.3f}%"

    def between(self, start: float, end: float) -> str:
        left, right = sorted((self._percent(start), self._percent(end)))
        return f"left:{left:.3f}%;width:{right - left:.3f}%"

    def ticks(self, factor: float, signed: bool) -> list[tuple[float, str]]:
        """Round values and their labels, in a unit `factor` times smaller than the scale's."""
        rough = (self.high - self.low) * factor / MAX_TICKS
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * multiple for multiple in (1, 2, 5, 10) if power * multiple >= rough)
        decimals = max(-math.floor(math.log10(step)), 0)
        counts = range(math.ceil(self.low * factor / step), math.floor(self.high * factor / step) + 1)
        return [
            (n * step / factor, f"{n * step:{'+' if signed else ''}.{decimals}f}" if n else "0")
            for n in counts
        ]

    def _percent(self, value: float) -> float:
        return min(max(100 * (value - self.low) / (self.high - self.low), 0), 100)


def of_bars(bars: Iterable[Bar]) -> Scale:
    return Scale(0, max((piece.end for bar in bars for piece in bar.pieces if piece.end > 0), default=1))
