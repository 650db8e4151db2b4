"""How well repeats agree, and the likely reason when they don't."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from framepath.analysis.comparison.focus import LATENCIES, cpu_figures
from framepath.analysis.figures import FIGURES, MEAN, MEDIAN, SCORE, Figure, figure_at, figures_of
from framepath.analysis.names import series_name
from framepath.analysis.public import Json, as_json
from framepath.analysis.repeats.facts import unlike_labels, usable_repeats
from framepath.analysis.repeats.run_figures import Run
from framepath.analysis.repeats.sides import Side
from framepath.analysis.repeats.warnings import about_the_repeats
from framepath.analysis.run.score import COMPONENTS
from framepath.analysis.run.warnings import BUSY_CORES, STEAL_CORES
from framepath.findings import Finding
from framepath.findings import repeats as findings
from framepath.findings.history import labels_differ
from framepath.results.modes import BASELINE, LOAD_MODES
from framepath.results.records import Result
from framepath.results.stages import CONSECUTIVE

MAX_VARIATION = 0.01
# A reading explains a figure if it moves at least this much between runs, and in step with the figure.
MIN_CLOCK_CHANGE = 0.01
MIN_CORRELATION = 0.7


class FigureSpread(NamedTuple):
    """In the figure's own unit, over the runs that have it."""

    figure: Figure
    measured: int
    mean: float | None
    stdev: float | None
    min: float | None
    max: float | None
    runs: list[float | None]

    @property
    def variation(self) -> float | None:
        return self.stdev / self.mean if self.stdev is not None and self.mean else None

    def as_json(self) -> Json:
        names = "mean", "stdev", "min", "max", "runs"
        in_own_unit = {name + self.figure.unit.suffix: getattr(self, name) for name in names}
        return {"count": self.measured, "variation": self.variation, **in_own_unit}


@dataclass
class Spread:
    kind: str
    label: str
    runs: int
    boots: int | None
    figures: dict[str, FigureSpread]
    score_reason: str | None
    warnings: list[Finding]

    def as_json(self) -> Json:
        return as_json(vars(self) | {"figures": {key: each.as_json() for key, each in self.figures.items()}})


def spread_of(results: Sequence[Result]) -> Spread:
    """Results that are not repeats are refused."""
    repeats = usable_repeats(results)
    side = Side("", [Run(result) for result in repeats.results], None, repeats.incomplete, repeats.copies)
    spreads = {figure.key: _spread(side, figure) for figure in _figures(side.first)}
    # A tail rests on a few samples, so it always varies more; it counts through the score.
    disagreements = [
        _disagreement(side, each.figure, each.variation)
        for each in spreads.values()
        if each.variation
        and each.variation > MAX_VARIATION
        and each.figure.statistic in (MEDIAN, MEAN)
        and not each.figure.is_stage_median
    ]
    unscored = SCORE.key in spreads and not side.values(SCORE)
    labels = unlike_labels(repeats.results)
    return Spread(
        kind=side.first.kind,
        label=f"{labels[0]} to {labels[-1]}" if labels else side.first.label,
        runs=len(side.runs),
        boots=len({run.result.system.boot_id for run in side.runs} - {None}) or None,
        figures=spreads,
        score_reason=side.runs[0].samples.score.reason if unscored else None,
        warnings=[
            *([labels_differ(len(labels))] if labels else []),
            *disagreements,
            *about_the_repeats(side),
        ],
    )


def _figures(result: Result) -> list[Figure]:
    """The main figures, the other medians and means that the score is made of, and a game's latency."""
    figures = [
        figure
        for figure in figures_of(result.kind, result.settings.modes)
        if figure.main or (figure.key in COMPONENTS and not figure.statistic.is_tail)
    ]
    if result.kind == "capture":
        figures += [figure_at("capture", series, MEAN) for series in LATENCIES]
    without_gpu = result.capture is None and result.workload.backend == "none"
    return figures[:1] + (cpu_figures(BASELINE.key) if without_gpu else []) + figures[1:]


def _spread(side: Side, figure: Figure) -> FigureSpread:
    values = side.values(figure)
    return FigureSpread(
        figure,
        measured=len(values),
        mean=float(np.mean(values)) if values else None,
        stdev=float(np.std(values, ddof=1)) if len(values) > 1 else None,
        min=min(values, default=None),
        max=max(values, default=None),
        runs=[run.value(figure) for run in side.runs],
    )


def _disagreement(side: Side, figure: Figure, variation: float) -> Finding:
    runs = [run for run in side.runs if run.value(figure) is not None]
    part = _varying_component(runs) if figure is SCORE else figure
    stage = _varying_stage(runs, part)
    places = [
        *([part.phrase] if figure is SCORE else []),
        *([series_name(stage, part.mode)] if stage else []),
    ]
    return findings.runs_disagree(figure, variation, places, _explanation(side, runs, part, stage))


def _largest_share(parts: dict[str, list[float]]) -> str:
    """Of parts that add up, the one that brings most of the total's variance."""
    total = np.sum(list(parts.values()), axis=0)
    return max(parts, key=lambda name: float(np.cov(parts[name], total)[0, 1]))


def _varying_component(runs: list[Run]) -> Figure:
    logs = {
        key: [part.weight * np.log(run.value(FIGURES[key]) or np.nan) for run in runs]
        for key, part in COMPONENTS.items()
    }
    return FIGURES[_largest_share(logs)]


def _varying_stage(runs: list[Run], figure: Figure) -> str | None:
    if not figure.sums_stages:
        return None
    keys = {stage: (figure.mode, stage, "typical") for stage in CONSECUTIVE}
    parts = {
        stage: [run.stage_means_ms[key][0] for run in runs]
        for stage, key in keys.items()
        if all(key in run.stage_means_ms for run in runs)
    }
    return _largest_share(parts) if parts else None


def _explanation(side: Side, runs: list[Run], figure: Figure, stage: str | None) -> findings.Explanation:
    mode, series = figure.mode, figure.series
    times_ms = [run.value(figure) or 0.0 for run in runs]

    def span(name: str, sign: int) -> tuple[float, float] | None:
        """A reading's range, if it moves with the figure (1) or against it (-1)."""
        readings = [reading for run in runs if (reading := run.reading(name, mode)) is not None]
        if len(readings) < len(runs) or min(readings) == max(readings):
            return None
        in_step = sign * np.corrcoef(readings, times_ms)[0, 1] >= MIN_CORRELATION
        return (min(readings), max(readings)) if in_step else None

    if mode in LOAD_MODES and stage == "gpu_execution" and len(side.complexities) > 1:
        return findings.calibrated_apart(side.complexities)
    for name, least in ("other_cpu_cores", BUSY_CORES / 2), ("steal_cores", STEAL_CORES / 2):
        if (cores := span(name, 1)) and cores[1] - cores[0] >= least:
            return findings.cores_taken(*cores, by_host=name == "steal_cores")

    on_gpu = (stage or series) in ("gpu_execution", "gpu")
    on_cpu = (stage or series) in (*CONSECUTIVE[:3], "cpu_single", "cpu_multi")
    throttled = [any(block.telemetry.gpu_throttling for block in run.result.blocks) for run in runs]
    if not on_cpu and any(throttled) and throttled[int(np.argmax(times_ms))]:
        return findings.throttled(sum(throttled), len(runs))
    for name, applies in ("gpu_clock_mhz", not on_cpu), ("cpu_mhz", not on_gpu):
        if applies and (mhz := span(name, -1)) and mhz[1] - mhz[0] >= MIN_CLOCK_CHANGE * mhz[1]:
            return findings.clock_varied(*mhz, gpu=name == "gpu_clock_mhz")

    if figure.statistic.is_tail:
        return findings.few_slow_samples()
    if mode == "capture":
        return findings.state_not_logged()
    boots = len({run.result.system.boot_id for run in runs})
    virtual_cpu = on_cpu and bool(side.first.system.virtual_machine)
    return findings.unexplained("gpu_execution" if on_gpu else stage, boots, virtual_cpu=virtual_cpu)
