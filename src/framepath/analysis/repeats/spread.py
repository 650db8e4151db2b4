"""How well repeats agree, and the likely reason when they don't."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from framepath.analysis.comparison.focus import LATENCIES, cpu_figures
from framepath.analysis.figures import FIGURES, MEAN, MEDIAN, SCORE, Figure, figure_at, figures_of
from framepath.analysis.public import Json, as_json
from framepath.analysis.repeats.facts import fact_text, usable_repeats
from framepath.analysis.repeats.run_figures import Run
from framepath.analysis.repeats.sides import Side
from framepath.analysis.repeats.warnings import about_the_repeats
from framepath.analysis.run.score import COMPONENTS
from framepath.analysis.run.warnings import BUSY_CORES, STEAL_CORES
from framepath.analysis.warning import ResultWarning
from framepath.results.records import Result
from framepath.results.stages import CONSECUTIVE

MAX_VARIATION = 0.01
# A reading explains a figure if it moves at least this much between runs, and in step with the figure.
MIN_CLOCK_CHANGE = 0.01
MIN_CORRELATION = 0.7
STAGE_ADVICE = {
    "signal_to_consumer_wake": "Try --pin-consumer, and look at the CPU's idle states.",
    "cpu_processing": "Hold the CPU's clock steady, and try --pin-consumer.",
    "submit_start_to_gpu_begin": "Look at the power saving of the GPU and its bus, and try --pin-consumer.",
    "gpu_execution": "Check the GPU's cooling and power limit, and close other GPU programs.",
}
BARE_METAL_ADVICE = "Measure on bare metal."
GENERAL_ADVICE = "Let the machine settle, or use a longer preset."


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
    warnings: list[ResultWarning]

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
    return Spread(
        kind=side.first.kind,
        label=side.first.label,
        runs=len(side.runs),
        boots=len({run.result.system.boot_id for run in side.runs} - {None}) or None,
        figures=spreads,
        score_reason=side.runs[0].samples.score.reason if unscored else None,
        warnings=[*disagreements, *about_the_repeats(side)],
    )


def _figures(result: Result) -> list[Figure]:
    """The main figures, the other medians and means that the score is made of, and a game's latency."""
    figures = [
        figure
        for figure in figures_of(result.kind)
        if figure.main or (figure.key in COMPONENTS and not figure.statistic.is_tail)
    ]
    if result.kind == "capture":
        figures += [figure_at("capture", series, MEAN) for series in LATENCIES]
    without_gpu = result.capture is None and result.workload.backend == "none"
    return figures[:1] + (cpu_figures("baseline") if without_gpu else []) + figures[1:]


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


def _disagreement(side: Side, figure: Figure, variation: float) -> ResultWarning:
    runs = [run for run in side.runs if run.value(figure) is not None]
    finding = f"{'The score' if figure is SCORE else figure.key} varies by {variation:.1%} between runs"
    part = _varying_component(runs) if figure is SCORE else figure
    stage = _varying_stage(runs, part)
    if places := [place for place in (part.key if figure is SCORE else None, stage) if place]:
        finding += f", most of all in {' and there in '.join(places)}"
    cause, next_step = _explanation(side, runs, part, stage)
    return ResultWarning("runs_disagree", variation, f"{finding}.", cause, next_step, figure=figure.key)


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


def _explanation(side: Side, runs: list[Run], figure: Figure, stage: str | None) -> tuple[str, str]:
    """The likely cause and the next step."""
    mode, series = figure.mode, figure.series
    times_ms = [run.value(figure) or 0.0 for run in runs]

    def span(name: str, sign: int) -> tuple[float, float] | None:
        """A reading's range, if it moves with the figure (1) or against it (-1)."""
        readings = [reading for run in runs if (reading := run.reading(name, mode)) is not None]
        if len(readings) < len(runs) or min(readings) == max(readings):
            return None
        in_step = sign * np.corrcoef(readings, times_ms)[0, 1] >= MIN_CORRELATION
        return (min(readings), max(readings)) if in_step else None

    if mode == "loaded" and stage == "gpu_execution" and len(side.complexities) > 1:
        return (
            f"The runs were calibrated apart, to complexity {fact_text(*side.complexities)}.",
            "Give them one load with --runs or --load-from.",
        )
    for name, least, who, next_step in (
        ("other_cpu_cores", BUSY_CORES / 2, "Other processes used", "Close them and run again."),
        ("steal_cores", STEAL_CORES / 2, "The hypervisor withheld", BARE_METAL_ADVICE),
    ):
        if (cores := span(name, 1)) and cores[1] - cores[0] >= least:
            return f"{who} {cores[0]:.2f} to {cores[1]:.2f} cores, more in the slower runs.", next_step

    on_gpu = (stage or series) in ("gpu_execution", "gpu")
    on_cpu = (stage or series) in (*CONSECUTIVE[:3], "cpu_single", "cpu_multi")
    throttled = [any(block.telemetry.gpu_throttling for block in run.result.blocks) for run in runs]
    if not on_cpu and any(throttled) and throttled[int(np.argmax(times_ms))]:
        cause = f"The GPU was throttled in {sum(throttled)} of {len(runs)} runs."
        return cause, STAGE_ADVICE["gpu_execution"]
    for name, applies, chip, next_step in (
        ("gpu_clock_mhz", not on_cpu, "GPU", "Let it warm up, or lock its clock."),
        ("cpu_mhz", not on_gpu, "CPU", "Check its cooling, and the governor or power plan."),
    ):
        if applies and (mhz := span(name, -1)) and mhz[1] - mhz[0] >= MIN_CLOCK_CHANGE * mhz[1]:
            return f"The {chip} ran at {mhz[0]:.0f} to {mhz[1]:.0f} MHz, lower in the slower runs.", next_step

    if figure.statistic.is_tail:
        return "A p99 rests on a run's few slowest samples.", "Use a longer preset."
    if mode == "capture":
        return "A capture records nothing about the machine's state.", "Capture the same scene for longer."
    boots = len({run.result.system.boot_id for run in runs})
    cause = "No recorded clock or load moves with it" + (
        f"; the runs span {boots} boots." if boots > 1 else "."
    )
    if on_cpu and side.first.system.virtual_machine:
        return f"{cause} A virtual machine's host can slow its CPUs unseen.", BARE_METAL_ADVICE
    return cause, STAGE_ADVICE.get("gpu_execution" if on_gpu else stage or "", GENERAL_ADVICE)
