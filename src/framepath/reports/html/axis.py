"""The scale of the bars and intervals that the templates draw in CSS, where their labels can wrap."""

import math
from collections.abc import Iterable
from typing import NamedTuple

MAX_TICKS = 6


class Axis(NamedTuple):
    low: float
    high: float

    def at(self, value: float) -> str:
        return f"left:{self._percent(value):.3f}%"

    def between(self, start: float, end: float) -> str:
        left, right = sorted((self._percent(start), self._percent(end)))
        return f"left:{left:.3f}%;width:{right - left:.3f}%"

    def ticks(self, scale: float = 1, *, signed: bool = False) -> list[tuple[float, str]]:
        """Round values and their labels, in a unit `scale` times smaller than the axis's."""
        rough = (self.high - self.low) * scale / MAX_TICKS
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        decimals = max(-math.floor(math.log10(step)), 0)
        counts = range(math.ceil(self.low * scale / step), math.floor(self.high * scale / step) + 1)
        return [
            (n * step / scale, f"{n * step:{'+' if signed else ''}.{decimals}f}" if n else "0")
            for n in counts
        ]

    def _percent(self, value: float) -> float:
        return min(max(100 * (value - self.low) / (self.high - self.low), 0), 100)


def axis_from_zero(values: Iterable[float | None]) -> Axis:
    return Axis(0, max((value for value in values if value is not None and value > 0), default=1))


def axis_through_zero(values: Iterable[float | None]) -> Axis:
    """For changes, which have either sign."""
    known = [0, *(value for value in values if value is not None)]
    margin = 0.06 * (max(known) - min(known)) or 1
    return Axis(min(known) - margin, max(known) + margin)


def axis_around(values: Iterable[float | None]) -> Axis:
    """For points, not bars: it need not hold zero. It stops there, whatever an interval says."""
    known = [value for value in values if value is not None] or [0]
    margin = 0.05 * (max(known) - min(known)) or 0.02 * abs(known[0]) or 1
    return Axis(max(min(known) - margin, 0), max(*known, 0) + margin)
