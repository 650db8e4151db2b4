"""Sizes of changes, as a sentence gives them."""

import math
from typing import NamedTuple

from framepath.analysis.comparison.change import Change
from framepath.analysis.figures import MS, Figure

# A shorter time is given in microseconds.
MIN_MS = 0.1
US_PER_MS = 1000


class Notation(NamedTuple):
    factor: int
    symbol: str
    most_decimals: int


def _notation(value: float, figure: Figure) -> Notation:
    if figure.unit is not MS:
        return Notation(1, figure.unit.symbol, figure.decimals)
    return Notation(1, MS.symbol, 3) if abs(value) >= MIN_MS else Notation(US_PER_MS, "µs", 1)


def _decimals(value: float, digits: int, most: int) -> int:
    size = float(f"{abs(value):.{digits}g}")
    return min(max(digits - 1 - math.floor(math.log10(size)), 0), most) if size else most


def rounded_up(half_width: float, decimals: int) -> str:
    """So that an interval never reads narrower than it is."""
    return f"{math.ceil(round(half_width * 10**decimals, 6)) / 10**decimals:.{decimals}f}"


def size(value: float, figure: Figure) -> str:
    factor, symbol, most = _notation(value, figure)
    return f"{abs(value) * factor:.{_decimals(value * factor, 2, most)}f} {symbol}"


def bound(value: float, figure: Figure) -> str:
    factor, symbol, most = _notation(value, figure)
    return f"±{rounded_up(value * factor, _decimals(value * factor, 2, most))} {symbol}"


def _share(change: Change, value: float) -> str:
    percent = change.percent(value)
    return "" if percent is None else f" ({abs(percent):.{_decimals(percent, 2, 1)}f}%)"


def amount(change: Change, value: float) -> str:
    """Such as "0.21 ms (39%)"."""
    return size(value, change.figure) + _share(change, value)


def amount_with_interval(change: Change) -> str:
    """Such as "0.210 ± 0.004 ms (39%)"."""
    delta, figure = change.delta or 0.0, change.figure
    if change.half_width is None:
        return amount(change, delta)
    factor, symbol, most = _notation(max(abs(delta), change.half_width), figure)
    centre, half_width = abs(delta) * factor, change.half_width * factor
    decimals = max(_decimals(centre, 2, most), _decimals(half_width, 1, most))
    return f"{centre:.{decimals}f} ± {rounded_up(half_width, decimals)} {symbol}{_share(change, delta)}"
