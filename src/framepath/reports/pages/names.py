"""Figures' names and sizes, as a page gives them."""

import re
from collections.abc import Sequence

from framepath.analysis.comparison.result import SideSummary
from framepath.analysis.figures import MS, SCORE, Figure
from framepath.analysis.names import SERIES_NAMES, capitalized, series_name
from framepath.findings import Reason, action_of
from framepath.reports.verdict.amounts import MIN_MS, US_PER_MS, rounded_up
from framepath.version import __version__

_TRADEMARKS = re.compile(r"\((?:R|TM)\)", re.IGNORECASE)


def stage_name(stage: str, mode: str = "") -> str:
    """For a heading or a legend: "CPU work", "Wake-up"."""
    return capitalized(series_name(stage, mode))


def figure_name(figure: Figure) -> str:
    """For a heading: "Idle latency", "Slowest-1% latency under load", "1% low"."""
    return capitalized(figure.bare_phrase)


def duration(value_ms: float) -> str:
    if abs(value_ms) >= US_PER_MS:
        return f"{value_ms / 1000:,.1f} s"
    if abs(value_ms) < MIN_MS / 10:
        return f"{value_ms * US_PER_MS:z.1f} µs"
    size_ms = abs(value_ms)
    decimals = 3 if size_ms < MIN_MS else 2 if size_ms < 9.995 else 1 if size_ms < 99.95 else 0
    return f"{value_ms:.{decimals}f} ms"


def value_text(value: float, figure: Figure, half_width: float | None = None, *, unit: bool = True) -> str:
    """A side's own figure, such as "1.356 ms" or "143.2 ± 0.4 FPS"."""
    decimals = figure.decimals if value < 10 or figure.unit is not MS else 2
    interval = "" if half_width is None else f" ± {rounded_up(half_width, decimals)}"
    return f"{value:.{decimals}f}{interval}{f' {figure.unit.symbol}' if unit else ''}"


def change_unit(figure: Figure, sizes: Sequence[float]) -> tuple[str, int]:
    """One unit for a column of changes, and how many of it make one of the figure's own."""
    small = figure.unit is MS and min(sizes, default=MIN_MS) < MIN_MS and max(sizes) < 1
    return ("µs", US_PER_MS) if small else (figure.unit.symbol, 1)


def change_text(delta: float, half_width: float | None, figure: Figure, unit: tuple[str, int]) -> str:
    symbol, scale = unit
    decimals = figure.decimals if scale == 1 else 1
    interval = "" if half_width is None else f" ± {rounded_up(half_width * scale, decimals)}"
    return f"{delta * scale:+z.{decimals}f}{interval}{'' if figure is SCORE else f' {symbol}'}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def because(opening: str, reason: str | None) -> str:
    """The two as one text, which keeps the reason's action for the renderer."""
    return Reason(f"{opening} {reason or ''}".strip(), action_of(reason))


def hardware(*parts: str | None) -> str:
    return ", ".join(_TRADEMARKS.sub("", part) for part in parts if part)


def measured_on(sides: Sequence[SideSummary], *, with_game: bool = True) -> str:
    """The game, the resolution and the machine, as far as they are known."""

    def values(field: str, noun: str) -> str:
        known = list(dict.fromkeys(filter(None, (getattr(side, field) for side in sides))))
        return " / ".join(known) if len(known) <= 2 else counted(len(known), noun)

    game = values("application", "program") if with_game else ""
    return hardware(game, values("resolution", "resolution"), values("cpu", "CPU"), values("gpu", "GPU"))


def credit(measured_with: str) -> str:
    """Which release a shared answer comes from."""
    other = f" (the result is from {measured_with})" if measured_with not in ("", __version__) else ""
    return f"framepath {__version__}{other}."


def fact_name(field: str) -> str:
    """A recorded fact, without the record that holds it."""
    own = field.partition(".")[2] or field
    return SERIES_NAMES.get(own, own).replace("_", " ").replace(".", " ") if own != "gpu" else "GPU"
