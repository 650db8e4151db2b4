"""This PC's latency over time, laid out for a chart. Places are percentages, so it fits any width."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from framepath.app.entry import Entry
from framepath.app.library import ADDED
from framepath.reports.pages.names import duration, fact_name
from framepath.results.modes import LATENCY_MODES, MODES

MAX_RUNS = 60
LEFT, RIGHT, TOP, BOTTOM = 3, 97, 20, 90
# The scale covers at least this share of the latency, so that chance does not look like a cliff.
LEAST_SPAN = 0.1
MARKED = ("system.", "settings.", "presentation.", "workload.backend", "workload.revision")


class Point(NamedTuple):
    x: float
    y: float
    entry: Entry
    value: str


class Panel(NamedTuple):
    title: str
    points: list[Point]
    ticks: list[tuple[float, str]]


class Mark(NamedTuple):
    x: float
    entry: Entry
    """The first run after the change."""
    changes: list[tuple[str, str, str]]
    """Each fact's name, what it was, and what it became."""


class History(NamedTuple):
    runs: list[Entry]
    panels: list[Panel]
    marks: list[Mark]


def own_runs(entries: Sequence[Entry], cpu: str | None = None) -> list[Entry]:
    """In the order given. A result names no PC, so this one is known by its processor."""
    runs = [entry for entry in entries if entry.kind == "run" and not entry.key.startswith(f"{ADDED}/")]
    # The app's own runs are the surest sign of which processor that is.
    likeliest = sorted(runs, key=lambda entry: not entry.by_app)
    cpu = cpu or next((entry.facts.get("system.cpu") for entry in likeliest), None)
    return [entry for entry in runs if entry.facts.get("system.cpu") == cpu and entry.complete]


def history_of(entries: Sequence[Entry], cpu: str | None) -> History | None:
    """`entries` come newest first. Runs are evenly spaced, since they come in bursts."""
    runs = [entry for entry in own_runs(entries, cpu) if entry.latency_ms][:MAX_RUNS][::-1]
    if len(runs) < 2:
        return None
    gap = (RIGHT - LEFT) / (len(runs) - 1)
    placed = [(LEFT + gap * index, entry) for index, entry in enumerate(runs)]
    marks = [
        Mark(round(x - gap / 2, 2), after, changes)
        for (_, before), (x, after) in pairwise(placed)
        if (changes := _changes(before, after))
    ]
    return History(runs, [panel for mode in LATENCY_MODES if (panel := _panel(mode, placed))], marks)


def _changes(before: Entry, after: Entry) -> list[tuple[str, str, str]]:
    """A fact that one of them does not know is no change."""
    return [
        (fact_name(name), before.facts[name], value)
        for name, value in after.facts.items()
        if name.startswith(MARKED) and before.facts.get(name, value) != value
    ]


def _panel(mode: str, placed: Sequence[tuple[float, Entry]]) -> Panel | None:
    values = [(x, entry, entry.latency_ms[mode]) for x, entry in placed if mode in entry.latency_ms]
    if not values:
        return None
    least_ms, most_ms = (pick(value_ms for *_, value_ms in values) for pick in (min, max))
    span_ms = max(most_ms - least_ms, LEAST_SPAN * abs(most_ms)) or 1
    low_ms = (least_ms + most_ms - span_ms) / 2

    def y(value_ms: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (value_ms - low_ms) / span_ms, 2)

    return Panel(
        f"Latency {MODES[mode].phrase}",
        [Point(round(x, 2), y(value_ms), entry, duration(value_ms)) for x, entry, value_ms in values],
        [(y(tick_ms), duration(tick_ms)) for tick_ms in (low_ms, low_ms + span_ms / 2, low_ms + span_ms)],
    )
