"""Every figure that can be compared, declared once.

Comparing, the gate, tables and charts take Figures. They never parse a key, or ask a result's kind.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from typing import NamedTuple

import numpy as np

from framepath.analysis.capture.series import low_fps
from framepath.analysis.capture.stutters import stutters_per_minute
from framepath.analysis.distribution import PERCENTILES, percentile, samples_needed
from framepath.analysis.names import capitalized, series_name, time_phrase
from framepath.analysis.run.performance import MEANINGS
from framepath.analysis.run.score import scores_by_round
from framepath.analysis.samples import CPU_PATH, FRAME_INTERVAL, Samples
from framepath.errors import UsageError
from framepath.findings.repeats import side_has_no_score, side_lacks, too_few_samples
from framepath.results.capture import CAPTURE_SERIES
from framepath.results.marks import PERFORMANCE_TESTS, Floats
from framepath.results.modes import LATENCY_MODES, MODES, PERFORMANCE, Mode
from framepath.results.stages import CONSECUTIVE, STAGES, Stage

# A percentage of a stage that is nearly zero is less than a clock's tick.
MIN_STAGE_CHANGE_MS = 0.001


class Unit(NamedTuple):
    symbol: str
    suffix: str
    """What ends the name of a JSON key or a CSV column that holds such a value."""
    higher_is_better: bool


MS = Unit("ms", "_ms", higher_is_better=False)
FPS = Unit("FPS", "", higher_is_better=True)
PER_MINUTE = Unit("a minute", "", higher_is_better=False)
WATTS = Unit("W", "_w", higher_is_better=False)
JOULES = Unit("J", "_j", higher_is_better=False)
POINTS = Unit("points", "", higher_is_better=True)


class Statistic(NamedTuple):
    key: str
    name: str
    of: Callable[[Floats], float | None]
    """Of durations in ms, none missing, and at least `samples_needed` of them."""
    samples_needed: int = 1
    is_tail: bool = False
    """It rests on the few slowest samples."""
    low_percent: float | None = None


def _percentile(key: str, name: str) -> Statistic:
    percent = PERCENTILES[key]
    return Statistic(key, name, partial(percentile, percent=percent), samples_needed(percent), percent > 50)


def _low(percent: float) -> Statistic:
    name = f"{percent:g}% low"
    return Statistic(
        "low", name, partial(low_fps, percent=percent), samples_needed(100 - percent), True, percent
    )


MEDIAN, P99 = _percentile("p50", "median"), _percentile("p99", "p99")
MEAN = Statistic("mean", "mean", lambda samples_ms: float(samples_ms.mean()))
MAXIMUM = Statistic("max", "maximum", lambda samples_ms: float(samples_ms.max()), is_tail=True)
RATE = Statistic("rate", "average", lambda samples_ms: 1000 / float(samples_ms.mean()))
STATISTICS = (
    MEDIAN,
    P99,
    MEAN,
    _percentile("p90", "p90"),
    _percentile("p95", "p95"),
    _percentile("p99_9", "p99.9"),
    MAXIMUM,
)


@dataclass(frozen=True, eq=False)
class Figure:
    """A statistic of one series of durations. It equals the figure that `show` gives."""

    key: str
    name: str
    """In plain words: "Baseline Core Latency, median"."""
    phrase: str
    """As it ends "slower in": "idle latency", "the 1% low", "average FPS"."""
    meaning: str
    mode: str
    """The blocks that it is read from: a mode's key, or capture."""
    series: str
    """A stage, a Performance test, or a capture's series."""
    statistic: Statistic
    unit: Unit = MS
    decimals: int = 3
    least_change: float = 0.0
    """A smaller change never matters, whatever share of the figure it is."""
    listed: bool = True
    """Every comparison has it. The others are compared when --metric names them."""
    main: bool = False
    """Each side also gives it by itself, with its own interval: in the CSV and the report's charts."""

    @property
    def kind(self) -> str:
        return "capture" if self.mode == "capture" else "benchmark"

    @property
    def bare_phrase(self) -> str:
        """Without an article: "1% low"."""
        return self.phrase.removeprefix("the ")

    @property
    def title(self) -> str:
        """Its name and unit, for a column or an axis."""
        return self.name if self.name.endswith(self.unit.symbol) else f"{self.name}, {self.unit.symbol}"

    @property
    def higher_is_better(self) -> bool:
        return self.unit.higher_is_better

    @property
    def stage(self) -> Stage | None:
        return STAGES.get(self.series) if self.mode in LATENCY_MODES else None

    @property
    def is_stage_median(self) -> bool:
        return self.series in CONSECUTIVE and self.statistic is MEDIAN

    @property
    def sums_stages(self) -> bool:
        """Its change can be split among the consecutive stages."""
        return self.series in ("core_latency", CPU_PATH.name) and self.statistic in (MEDIAN, MEAN)

    def of(self, samples_ms: Floats) -> float | None:
        """None where the samples are too few."""
        return self.statistic.of(samples_ms) if len(samples_ms) >= self.statistic.samples_needed else None

    def samples_by_block_ms(self, samples: Samples) -> list[Floats]:
        return samples.by_block_ms(self.mode, self.series)

    def read(self, samples: Samples) -> float | None:
        return self.of(samples.pooled_ms(self.mode, self.series))

    def read_by_block(self, samples: Samples) -> list[float]:
        """Neighbouring blocks count as one where a block is too short for the figure."""
        groups = _groups(self.samples_by_block_ms(samples), self.statistic.samples_needed)
        return [value for group in groups if (value := self.of(group)) is not None]

    def why_missing(self, samples: Samples, side: str) -> str | None:
        """For a figure that can't be read. None if its series was not measured at all."""
        if not any(map(len, self.samples_by_block_ms(samples))):
            return None
        return too_few_samples(self.phrase, self.statistic.samples_needed)


class ScoreFigure(Figure):
    """The score is made of several series."""

    def read(self, samples: Samples) -> float | None:
        return samples.score.value

    def read_by_block(self, samples: Samples) -> list[float]:
        value = self.read(samples)
        return scores_by_round(value, samples.result, samples.timeline) if value else []

    def samples_by_block_ms(self, samples: Samples) -> list[Floats]:
        return []

    def why_missing(self, samples: Samples, side: str) -> str | None:
        return side_has_no_score(side, samples.score.reason)


@dataclass(frozen=True, eq=False)
class RateFigure(Figure):
    """A rate that a capture's summary gives, which knows when a log can't support it."""

    field: str = ""

    def read(self, samples: Samples) -> float | None:
        rate: float | None = getattr(samples.capture.capture, self.field) if samples.capture else None
        return rate

    def why_missing(self, samples: Samples, side: str) -> str | None:
        reason = samples.capture.capture.missing.get(self.field) if samples.capture else None
        return reason and side_lacks(side, reason)


class PowerFigure(RateFigure):
    """Power, or energy a frame. Its `series` is a sensor."""

    def read_by_block(self, samples: Samples) -> list[float]:
        return (
            samples.power_by_block(self.series, per_frame=self.unit is JOULES) if self.read(samples) else []
        )

    def samples_by_block_ms(self, samples: Samples) -> list[Floats]:
        return []

    def why_missing(self, samples: Samples, side: str) -> str | None:
        logged = samples.result.capture and getattr(samples.result.capture.sensors, self.series)
        return super().why_missing(samples, side) if logged else None


def _groups(blocks: list[Floats], needed: int) -> list[Floats]:
    groups: list[Floats] = []
    pending: Floats = np.empty(0)
    for samples in blocks:
        pending = np.append(pending, samples)
        if len(pending) >= needed:
            groups.append(pending)
            pending = np.empty(0)
    return [*groups[:-1], np.append(groups[-1], pending)] if groups else []


# These are also read as frames a second, which is the inverse of a mean.
FRAME_TIMES = ("combined", "frame_time")
# Most frames have none, so its mean says more than its median.
ANIMATION_ERROR = "animation_error"
MAIN_TIMES = {
    *(f"{mode}.core_latency.{statistic}" for mode in LATENCY_MODES for statistic in ("p50", "p99")),
    "performance.gpu.p50",
    *(f"capture.frame_time.{statistic}" for statistic in ("p50", "mean", "p99")),
}


def _times(mode: str, series: str, meaning: str) -> Iterator[Figure]:
    plain = "Core Latency" if series == "core_latency" else series_name(series, mode)
    subject = capitalized(plain) if mode == "capture" else f"{MODES[mode].title} {plain}"
    for statistic in STATISTICS:
        key = f"{mode}.{series}.{statistic.key}"
        usual = statistic in (MEDIAN, P99) or (
            statistic is MEAN and series in (*FRAME_TIMES, ANIMATION_ERROR)
        )
        yield Figure(
            key,
            f"{subject}, {statistic.name}",
            time_phrase(mode, series, statistic.key),
            meaning,
            mode,
            series,
            statistic,
            decimals=4 if mode == PERFORMANCE.key else 3,
            least_change=0 if mode == PERFORMANCE.key else MIN_STAGE_CHANGE_MS,
            listed=usual and series != CPU_PATH.name,
            main=key in MAIN_TIMES,
        )


def _rate(field: str, name: str, phrase: str, meaning: str, series: str, statistic: Statistic) -> Figure:
    key = f"capture.{field}"
    return RateFigure(
        key, name, phrase, meaning, "capture", series, statistic, FPS, 1, main=True, field=field
    )


def _power(field: str, name: str, meaning: str, sensor: str, unit: Unit) -> Figure:
    decimals = 1 if unit is WATTS else 3
    return PowerFigure(
        f"capture.{field}", name, name, meaning, "capture", sensor, MEAN, unit, decimals, field=field
    )


def _frame_rate(mode: Mode) -> Figure:
    names = f"{mode.title} FPS", mode.time_phrase.format("FPS"), "Frames a second."
    return Figure(f"{mode.key}.fps", *names, mode.key, FRAME_INTERVAL, RATE, FPS, decimals=1, main=True)


def _lows(field: str, percent: float) -> Iterator[Figure]:
    name, meaning = f"{percent:g}% low", f"The rate over the slowest {percent:g}% of"
    yield _rate(field, name, f"the {name}", f"{meaning} frames.", "frame_time", _low(percent))
    yield Figure(
        f"capture.displayed_{field}",
        f"Displayed {name}",
        f"the displayed {name}",
        f"{meaning} the intervals on the screen.",
        "capture",
        "display_interval",
        _low(percent),
        FPS,
        decimals=1,
        listed=False,
    )


SCORE = ScoreFigure(
    "score",
    "PC Score",
    "PC Score",
    "Speed, latency and tails together. Higher is better.",
    mode="score",
    series="score",
    statistic=MEAN,
    unit=POINTS,
    decimals=1,
    main=True,
)

STUTTERS = RateFigure(
    "capture.stutters_per_minute",
    "Stutters a minute",
    "stutters",
    "Frames that took much longer than those around them, in a minute.",
    "capture",
    "frame_time",
    Statistic("stutters", "stutters", stutters_per_minute, is_tail=True),
    PER_MINUTE,
    decimals=1,
    least_change=1,
    main=True,
    field="stutters_per_minute",
)

_TABLE = (
    SCORE,
    *(
        f
        for mode in LATENCY_MODES
        for s in (*STAGES.values(), CPU_PATH)
        for f in _times(mode, s.name, s.meaning)
    ),
    *(_frame_rate(mode) for mode in MODES.values() if mode.has_rate),
    *(f for test in PERFORMANCE_TESTS for f in _times(PERFORMANCE.key, test, MEANINGS[test])),
    _rate("average_fps", "Average FPS", "average FPS", "Frames a second.", "frame_time", RATE),
    *_lows("one_percent_low_fps", 1),
    *_lows("point_one_percent_low_fps", 0.1),
    _rate(
        "displayed_fps",
        "Displayed FPS",
        "displayed FPS",
        "Frames a second on the screen.",
        "display_interval",
        RATE,
    ),
    STUTTERS,
    _power("gpu_power_w", "GPU power", "The GPU's mean power.", "gpu_power_w", WATTS),
    _power("cpu_power_w", "CPU power", "The CPU's mean power.", "cpu_power_w", WATTS),
    _power(
        "gpu_energy_per_frame_j",
        "GPU energy a frame",
        "The GPU's power over average FPS.",
        "gpu_power_w",
        JOULES,
    ),
    *(f for series, meaning in CAPTURE_SERIES.items() for f in _times("capture", series, meaning)),
)
FIGURES = {figure.key: figure for figure in _TABLE}
ALIASES = {
    "power": "capture.gpu_power_w",
    "energy": "capture.gpu_energy_per_frame_j",
    "animation_error": "capture.animation_error.mean",
    "fps": "capture.average_fps",
}


def figures_of(kind: str, modes: Collection[str] = ()) -> list[Figure]:
    """What every comparison of such results has. A mode that is not a default one must be in `modes`."""
    absent = [key for key, mode in MODES.items() if not mode.default and key not in modes]
    return [f for f in FIGURES.values() if f.kind == kind and f.listed and f.mode not in absent]


def figure_at(mode: str, series: str, statistic: Statistic = MEDIAN) -> Figure:
    return FIGURES[f"{mode}.{series}.{statistic.key}"]


def find_figure(text: str, kind: str) -> Figure:
    """The figure that a user names with --metric."""
    known = {key: figure for key, figure in FIGURES.items() if figure.kind == kind}
    if figure := known.get(ALIASES.get(text, text).replace("p99.9", "p99_9")):
        return figure
    nearest = get_close_matches(text, known, n=1, cutoff=0)[0]
    raise UsageError(
        f"A {kind} has no figure {text!r}; the nearest is {nearest}. "
        "`framepath compare --json` lists them under metrics and rates."
    )
