"""Fast switching is blind to a setting that acts late. The long visits show whether one did."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from framepath.analysis.comparison.threshold import Threshold
from framepath.analysis.experiment.visits import Visits
from framepath.analysis.figures import MS, Figure, figure_at
from framepath.analysis.welch import Estimate
from framepath.results.experiment import ExperimentRecord
from framepath.results.marks import Floats
from framepath.results.modes import LATENCY_MODES
from framepath.results.stages import CONSECUTIVE

# A long visit is cut into this many parts, and its last quarter shows the setting at work.
PARTS, LATE_PARTS = 16, 4
# A false alarm here costs a verdict, and a miss gives a wrong one. The stages are several, so each gets less.
FALSE_ALARM, STAGE_FALSE_ALARM = 0.05, 0.002
SETTLE_STEP_S = 0.5


class LateEffect(NamedTuple):
    figure: Figure
    in_slices_ms: float
    in_long_visits_ms: float
    settle_s: float
    """The `--settle` that would let slices see it."""


def suspects(primary: Sequence[Figure]) -> Iterator[tuple[Figure, Figure, float]]:
    """A median to look at, the one whose threshold it must pass, and its false-alarm rate."""
    for figure in primary:
        if figure.mode in LATENCY_MODES and figure.unit is MS:
            whole = figure_at(figure.mode, figure.series)
            yield whole, whole, FALSE_ALARM
            if whole.sums_stages:
                yield from (
                    (figure_at(figure.mode, stage), whole, STAGE_FALSE_ALARM) for stage in CONSECUTIVE
                )


def find_late_effect(
    reference: Visits, side: Visits, primary: Sequence[Figure], threshold: Threshold, record: ExperimentRecord
) -> LateEffect | None:
    for figure, whole, false_alarm in suspects(primary):
        in_slices, level_ms = side.difference(reference, figure), reference.value(whole)
        theirs, ours = reference.long_samples_ms(figure), side.long_samples_ms(figure)
        pairs = [
            (theirs[n], ours[n]) for n in ours if n in theirs and min(len(theirs[n]), len(ours[n])) >= PARTS
        ]
        if not (pairs and in_slices and level_ms):
            continue
        by_part_ms = np.mean([_parts_ms(visit) - _parts_ms(other) for other, visit in pairs], axis=0)
        late_ms = float(by_part_ms[-LATE_PARTS:].mean())
        error_ms = math.hypot(
            _drift_ms((reference, side), figure, record) / math.sqrt(len(pairs)), in_slices.error
        )
        gap = Estimate(late_ms - in_slices.delta, error_ms, in_slices.degrees)
        if gap.p_value < false_alarm and abs(gap.delta) > threshold.of_figure(whole, level_ms):
            return LateEffect(
                figure, in_slices.delta, late_ms, _settle_s(by_part_ms - in_slices.delta, record)
            )
    return None


def _parts_ms(visit_ms: Floats) -> Floats:
    return np.array([np.median(part) for part in np.array_split(visit_ms, PARTS)])


def _drift_ms(sides: Sequence[Visits], figure: Figure, record: ExperimentRecord) -> float:
    """How much two like visits differ that are a long round apart. The long rounds are too few to say."""
    steps_ms = []
    for side in sides:
        medians_ms = np.array(list(side.values(figure).values()))
        apart = round((record.long_visit_s or 0) / (record.visit_s + record.settle_s or 1))
        lag = max(min(apart, len(medians_ms) // 2), 1)
        steps_ms.append(medians_ms[lag:] - medians_ms[:-lag])
    return float(np.sqrt(np.mean(np.concatenate(steps_ms) ** 2)))


def _settle_s(gap_by_part_ms: Floats, record: ExperimentRecord) -> float:
    """A step beyond the moment that best splits the long visit into before and after the setting acted."""
    share = gap_by_part_ms / gap_by_part_ms[-LATE_PARTS:].mean()
    parts_before = 1 + int(np.argmax(np.cumsum(0.5 - np.clip(share, 0, 1))))
    acted_s = record.settle_s + (record.long_visit_s or 0) * parts_before / PARTS
    return SETTLE_STEP_S * (math.ceil(acted_s / SETTLE_STEP_S) + 1)
