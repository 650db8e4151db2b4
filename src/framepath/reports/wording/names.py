"""Figures' names and sizes, as a first screen gives them."""

import re
from collections.abc import Sequence

from framepath.analysis.comparison.amounts import rounded_up
from framepath.analysis.figures import FIGURES, MS, Figure
from framepath.analysis.names import SERIES_NAMES, capitalized, series_name
from framepath.reports.text import printable
from framepath.results.machine import System
from framepath.version import __version__

US_PER_MS = 1000
# Below this, a time in ms would begin 0.0.
SMALL_MS = 0.1
_KEY = re.compile(r"(?<![\w=./-])[a-z0-9]+(?:[._][a-z0-9]+)+(?![\w=-])")
_TRADEMARKS = re.compile(r"\((?:R|TM)\)", re.IGNORECASE)
_TERMS = {
    "Core Latency": "latency",
    "ScreenTime": "time to the screen",
    "Baseline": "the idle test",
    "Loaded": "the test under load",
    "signals": "inputs",
    "p99": "slowest-1% figure",
    "headless": "without a window",
}
_TERM = re.compile(rf"(?<![\w.-])(?:{'|'.join(_TERMS)})(?![\w-])")


def stage_name(stage: str) -> str:
    """For a heading or a legend: "CPU work", "Wake-up"."""
    return capitalized(series_name(stage))


def figure_phrase(figure: Figure) -> str:
    return figure.phrase.removeprefix("the ")


def figure_name(figure: Figure) -> str:
    """For a heading: "Idle latency", "Slowest-1% latency under load", "1% low"."""
    return capitalized(figure_phrase(figure))


def decimals_of(value_ms: float) -> int:
    """Three digits, from a tenth of a millisecond up."""
    return 3 if abs(value_ms) < 0.9995 else 2 if abs(value_ms) < 9.995 else 1 if abs(value_ms) < 99.95 else 0


def duration(value_ms: float) -> str:
    if abs(value_ms) >= US_PER_MS:
        return f"{value_ms / 1000:,.1f} s"
    if abs(value_ms) < SMALL_MS / 10:
        return f"{value_ms * US_PER_MS:z.1f} µs"
    return f"{value_ms:.{min(decimals_of(value_ms), 2 if abs(value_ms) >= SMALL_MS else 3)}f} ms"


def value_text(value: float, figure: Figure, half_width: float | None = None, *, unit: bool = True) -> str:
    """A side's own figure, such as "1.356 ms" or "143.2 ± 0.4 FPS"."""
    decimals = figure.decimals if value < 10 or figure.unit is not MS else 2
    interval = "" if half_width is None else f" ± {rounded_up(half_width, decimals)}"
    return f"{value:.{decimals}f}{interval}{f' {figure.unit.symbol}' if unit else ''}"


def change_unit(figure: Figure, sizes: Sequence[float]) -> tuple[str, int]:
    """One unit for a column of changes, and how many of it make one of the figure's own."""
    small = figure.unit is MS and min(sizes, default=SMALL_MS) < SMALL_MS and max(sizes) < 1
    return ("µs", US_PER_MS) if small else (figure.unit.symbol, 1)


def change_text(delta: float, half_width: float | None, figure: Figure, unit: tuple[str, int]) -> str:
    symbol, scale = unit
    decimals = figure.decimals if scale == 1 else 1
    interval = "" if half_width is None else f" ± {rounded_up(half_width * scale, decimals)}"
    return f"{delta * scale:+z.{decimals}f}{interval} {symbol}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def hardware(*parts: str | None) -> str:
    return printable(", ".join(_TRADEMARKS.sub("", part) for part in parts if part))


def credit(measured_with: str) -> str:
    """Which release a shared answer comes from."""
    other = f" (the result is from {measured_with})" if measured_with not in ("", __version__) else ""
    return f"framepath {__version__}{other}."


def machine_of(system: System, *more: str | None) -> str:
    return hardware(system.cpu, system.gpu, *more)


def plain(text: str) -> str:
    """One of the analysis's own sentences, with its keys and terms of art put into plain words."""

    def name(key: re.Match[str]) -> str:
        if figure := FIGURES.get(key[0]) or FIGURES.get(f"{key[0]}.p50"):
            return figure_phrase(figure)
        return SERIES_NAMES.get(key[0], key[0])

    def term(found: re.Match[str]) -> str:
        return _TERMS[found[0]]

    def sentence(words: str) -> str:
        said = _TERM.sub(term, _KEY.sub(name, words))
        return capitalized(said) if said[:1] != words[:1] or _KEY.match(words) else said

    quoted = re.sub(r"`([^`]*)`", r'"\1"', printable(text))
    return " ".join(map(sentence, re.split(r"(?<=\.) ", quoted)))
