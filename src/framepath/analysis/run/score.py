"""PC Score, model framepath-1. A change to a weight or a reference value makes a new model."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import scipy
from msgspec import Struct

from framepath.analysis.distribution import PERCENTILES, Distribution, levels, present, samples_needed
from framepath.analysis.run.clock import possible_shift_ms, too_coarse_for_a_score
from framepath.analysis.run.performance import failed_tests, performance_blocks, unit_times_ms
from framepath.analysis.run.timeline import Timeline
from framepath.findings import score as no_score
from framepath.findings.run import output_was_wrong
from framepath.results.marks import MISSING, NS_PER_MS, PERFORMANCE_TESTS, Floats
from framepath.results.modes import SCORED_LATENCY_MODES
from framepath.results.records import Result

MODEL = "framepath-1"
REFERENCE_SCORE = 1000
CONFIDENCE = 0.95
# The display paces the frames when its swap chain holds this share of the signals for this long.
PACED_SHARE = 0.1
PACED_HOLD_MS = 1


class Component(NamedTuple):
    series: str
    statistic: str
    weight: float
    reference_ms: float


COMPONENTS = {
    f"{component.series}.{component.statistic}": component
    for component in (
        Component("performance.cpu_single", "p50", 0.125, 0.2),
        Component("performance.cpu_multi", "p50", 0.125, 0.02),
        Component("performance.gpu", "p50", 0.125, 1.0),
        Component("performance.combined", "mean", 0.125, 1.4),
        Component("baseline.core_latency", "p50", 0.15, 0.5),
        Component("loaded.core_latency", "p50", 0.15, 8.75),
        Component("baseline.core_latency", "p99", 0.2 / 3, 0.8),
        Component("loaded.core_latency", "p99", 0.2 / 3, 10.0),
        Component("performance.combined", "p99", 0.2 / 3, 1.8),
    )
}


class MeasuredComponent(Struct):
    value_ms: float | None
    reference_ms: float
    weight: float


class Score(Struct, kw_only=True):
    """`reason` says why `value` is None."""

    value: float | None
    model: str = MODEL
    reason: str | None
    ci_low: float | None
    ci_high: float | None
    components: dict[str, MeasuredComponent]


def score_of(figures_ms: Mapping[str, float]) -> float:
    logs = (part.weight * math.log(part.reference_ms / figures_ms[key]) for key, part in COMPONENTS.items())
    return REFERENCE_SCORE * math.exp(sum(logs))


def series_by_block(result: Result, timeline: Timeline) -> dict[str, list[Floats]]:
    """The samples that the score is made of, in ms, one array a block."""
    series = {
        f"{mode}.core_latency": [
            block.samples_ms("core_latency") for block in timeline.of_mode(mode).by_block()
        ]
        for mode in SCORED_LATENCY_MODES
    }
    for test in PERFORMANCE_TESTS:
        series[f"performance.{test}"] = [unit_times_ms([block], test) for block in performance_blocks(result)]
    return {name: [present(samples) for samples in blocks] for name, blocks in series.items()}


def held_by_display_share(result: Result, timeline: Timeline) -> float:
    """The share of signals that waited for the swap chain after the GPU had finished."""
    if result.presentation.present_mode is None:
        return 0.0
    shares = [0.0]
    for mode in SCORED_LATENCY_MODES:
        held = []
        for block in timeline.of_mode(mode).blocks:
            previous_end_ns = np.append(MISSING, block.frames["gpu_end"])[block.frame_rows]
            hold_ns = block.signals["ready_at"] - np.maximum(block.signals["signal"], previous_end_ns)
            held.append((previous_end_ns != MISSING) & (hold_ns > PACED_HOLD_MS * NS_PER_MS))
        if held:
            shares.append(float(np.concatenate(held).mean()))
    return max(shares)


def describe_score(result: Result, timeline: Timeline) -> Score:
    series = series_by_block(result, timeline)
    pooled = {
        name: Distribution.of(np.concatenate([np.empty(0), *blocks])) for name, blocks in series.items()
    }
    figures_ms = {key: pooled[part.series].statistic_ms(part.statistic) for key, part in COMPONENTS.items()}
    reason = reason_withheld(result, timeline) or _missing_components(figures_ms, pooled)
    value = None if reason else score_of({key: ms for key, ms in figures_ms.items() if ms})
    low, high = _interval(value, series, _clock_error(figures_ms, timeline)) if value else (None, None)
    components = {
        key: MeasuredComponent(figures_ms[key], part.reference_ms, part.weight)
        for key, part in COMPONENTS.items()
    }
    return Score(value=value, reason=reason, ci_low=low, ci_high=high, components=components)


def reason_withheld(result: Result, timeline: Timeline) -> str | None:
    if result.settings.inject_ms:
        return no_score.DELAY_INJECTED
    if not result.complete:
        return no_score.RUN_INCOMPLETE
    if result.workload.backend == "none":
        return no_score.GPU_NOT_MEASURED
    if failed := failed_tests(result):
        return output_was_wrong(failed)
    if result.presentation.present_mode == "fifo":
        return no_score.paced_by_display()
    if result.calibration.status in ("too_slow", "too_fast"):
        return no_score.load_off_target(result.calibration)
    if reason := too_coarse_for_a_score(timeline):
        return reason
    if (share := held_by_display_share(result, timeline)) > PACED_SHARE:
        return no_score.paced_by_display(share)
    return None


def _missing_components(
    figures_ms: Mapping[str, float | None], pooled: Mapping[str, Distribution]
) -> str | None:
    if all(figure_ms and figure_ms > 0 for figure_ms in figures_ms.values()):
        return None
    if not all(figures.count for figures in pooled.values()):
        return no_score.MODES_MISSING
    return no_score.tests_too_short(samples_needed(99))


def _jackknife_logs(series: Mapping[str, list[Floats]]) -> list[float]:
    """The score's logarithm with each round of blocks left out in turn; empty where that leaves no score."""
    rounds = min(len(blocks) for blocks in series.values())
    if rounds < 2:
        return []
    # Beyond ten groups the interval gains little, and each costs a pass over all samples.
    groups = min(rounds, 10)
    logs = []
    for left_out in range(groups):
        kept = {
            name: np.concatenate([samples for i, samples in enumerate(blocks) if i % groups != left_out])
            for name, blocks in series.items()
        }
        if not all(len(samples) and samples.min() > 0 for samples in kept.values()):
            return []
        statistics = {name: _statistics(samples) for name, samples in kept.items()}
        figures_ms = {key: statistics[part.series][part.statistic] for key, part in COMPONENTS.items()}
        logs.append(math.log(score_of(figures_ms)))
    return logs


def _clock_error(figures_ms: Mapping[str, float | None], timeline: Timeline) -> float:
    """How far a coarse GPU clock could move the score's logarithm."""
    shifts_ms = {
        f"{mode}.core_latency": possible_shift_ms(timeline.of_mode(mode)) for mode in SCORED_LATENCY_MODES
    }
    return sum(
        part.weight * shifts_ms.get(part.series, 0) / (figures_ms[key] or math.inf)
        for key, part in COMPONENTS.items()
    )


def _interval(
    value: float, series: Mapping[str, list[Floats]], clock_error: float
) -> tuple[float, float] | tuple[None, None]:
    """A jackknife over rounds of blocks. It can't see what varies from one run to the next."""
    if not (logs := _jackknife_logs(series)):
        return None, None
    degrees = len(logs) - 1
    half_width = clock_error + float(scipy.special.stdtrit(degrees, (1 + CONFIDENCE) / 2)) * math.sqrt(
        degrees * np.var(logs)
    )
    return value * math.exp(-half_width), value * math.exp(half_width)


def scores_by_round(value: float, result: Result, timeline: Timeline) -> list[float]:
    """The jackknife's pseudo-values: they scatter as rounds would, if a round were long enough to score."""
    logs = _jackknife_logs(series_by_block(result, timeline))
    return [value * (1 + (len(logs) - 1) * (sum(logs) / len(logs) - log)) for log in logs]


def _statistics(samples_ms: Floats) -> dict[str, float]:
    """Unlike a Distribution, it gives a p99 of however few samples are left."""
    levels_ms = levels(samples_ms, list(PERCENTILES.values()))
    return {"mean": float(samples_ms.mean()), **dict(zip(PERCENTILES, levels_ms, strict=True))}
