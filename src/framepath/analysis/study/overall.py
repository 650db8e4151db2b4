"""A setting against the reference across games: the geometric mean of its ratios, with an interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, variance

from framepath.analysis.comparison.change import Verdict
from framepath.analysis.figures import Figure
from framepath.analysis.welch import Estimate


@dataclass
class Ratio:
    figure: Figure
    ratio: float
    logarithm: Estimate | None
    """None where a cell has one pass, which can't show how much the next would differ."""
    verdict: Verdict = "inconclusive"

    @property
    def ci_low(self) -> float | None:
        return self.ratio * math.exp(-self.logarithm.half_width) if self.logarithm else None

    @property
    def ci_high(self) -> float | None:
        return self.ratio * math.exp(self.logarithm.half_width) if self.logarithm else None


def geometric_mean(figure: Figure, games: Sequence[tuple[Sequence[float], Sequence[float]]]) -> Ratio:
    """`games` holds each game's passes: the reference's, and the setting's.

    The interval is for these games, and rests on how their passes scatter. A mean's logarithm has about its
    relative error, and Satterthwaite's formula gives the degrees of freedom of those errors' sum.
    """
    mean = fmean(math.log(fmean(own) / fmean(reference)) for reference, own in games)
    cells = [cell for game in games for cell in game]
    if min(map(len, cells)) < 2:
        return Ratio(figure, math.exp(mean), None)
    squares = [variance(cell) / len(cell) / fmean(cell) ** 2 for cell in cells]
    spread = sum(square**2 / (len(cell) - 1) for square, cell in zip(squares, cells, strict=True))
    degrees = sum(squares) ** 2 / spread if spread else 1
    return Ratio(figure, math.exp(mean), Estimate(mean, math.sqrt(sum(squares)) / len(games), degrees))
